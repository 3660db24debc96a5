//! What demarc reads from certificates.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;
use x509_parser::parse_x509_certificate;

pub type Der = CertificateDer<'static>;

#[derive(Clone, Copy)]
pub struct Validity {
    pub from: Timestamp,
    pub until: Timestamp,
}

pub fn validity(certificate: &[u8]) -> Option<Validity> {
    let (_, parsed) = parse_x509_certificate(certificate).ok()?;
    let time = |time: x509_parser::time::ASN1Time| {
        Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX)
    };
    Some(Validity {
        from: time(parsed.validity().not_before),
        until: time(parsed.validity().not_after),
    })
}

pub fn common_name(certificate: &[u8]) -> Option<String> {
    let (_, parsed) = parse_x509_certificate(certificate).ok()?;
    parsed
        .subject()
        .iter_common_name()
        .next()?
        .as_str()
        .ok()
        .map(str::to_owned)
}

/// Whether `issuer` is `certificate` itself, or signed it.
pub fn is_vouched_for(certificate: &[u8], issuer: &[u8]) -> bool {
    let parsed = parse_x509_certificate(certificate)
        .ok()
        .zip(parse_x509_certificate(issuer).ok());
    certificate == issuer
        || parsed
            .is_some_and(|((_, it), (_, by))| it.verify_signature(Some(by.public_key())).is_ok())
}

/// The certificates in PEM text, passing over whatever else it holds.
pub fn certificates(pem: &[u8]) -> Vec<Der> {
    CertificateDer::pem_slice_iter(pem).flatten().collect()
}

/// The `caBundle` of one webhook of a configuration.
pub fn ca_bundle(webhook: &Value) -> Vec<Der> {
    let encoded = webhook
        .pointer("/clientConfig/caBundle")
        .and_then(Value::as_str)
        .unwrap_or_default();
    certificates(&STANDARD.decode(encoded).unwrap_or_default())
}

pub fn encode_ca_bundle(certificates: &[Der]) -> String {
    let blocks: Vec<pem::Pem> = certificates
        .iter()
        .map(|der| pem::Pem::new("CERTIFICATE", der.as_ref()))
        .collect();
    STANDARD.encode(pem::encode_many_config(
        &blocks,
        pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF),
    ))
}
