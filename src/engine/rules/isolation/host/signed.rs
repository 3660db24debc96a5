//! The names inside a distinguished name or a signing request.
//!
//! Each function returns what is wrong with a value, and what to write instead.

use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use x509_parser::prelude::{
    FromDer, GeneralName, ParsedCriAttribute, ParsedExtension, X509CertificationRequest,
};

use super::published;
use crate::engine::prelude::*;

/// Judges the common names of a distinguished name, such as `CN=shop.example.com,O=Shop`.
pub fn subject(tenancy: Tenancy<'_>, text: &str) -> Option<String> {
    // A separator counts even where it is escaped, which can only find more names.
    for attribute in text.split([',', '+', ';']) {
        let Some((key, value)) = attribute.split_once('=') else {
            continue;
        };
        if !may_be_common_name(key.trim()) {
            continue;
        }
        let name = value.trim().trim_end_matches('\\');
        if name.starts_with('#') || name.contains('\\') {
            return Some(format!(
                "{} is encoded, and may be anyone's name. Write it as plain text.",
                quoted(name)
            ));
        }
        if let Some(problem) = published::certificate(tenancy, name) {
            return Some(problem);
        }
    }
    None
}

/// Whether the key is `CN`, that attribute's number 2.5.4.3, or written with escapes.
fn may_be_common_name(key: &str) -> bool {
    let numbers = key.split('.').map(|it| it.trim_start_matches(['+', '0']));
    key.eq_ignore_ascii_case("CN") || key.contains('\\') || numbers.eq(["2", "5", "4", "3"])
}

/// Judges the names in the base64 of a PKCS #10 request in PEM.
pub fn request(tenancy: Tenancy<'_>, encoded: &str) -> Option<String> {
    let Some(names) = requested_names(encoded) else {
        let message = "the names in this request cannot be read. Write the base64 of one \
                       certificate request in PEM, or use a Certificate.";
        return Some(message.to_owned());
    };
    let mut names = names.iter();
    names.find_map(|name| published::certificate(tenancy, name))
}

/// The common names and the alternative names. It is `None` if a signer might find others.
fn requested_names(encoded: &str) -> Option<Vec<String>> {
    let bytes = STANDARD.decode(encoded.replace(['\r', '\n'], "")).ok()?;
    let text = String::from_utf8(bytes).ok()?;
    // Readers of PEM differ in which blocks they skip.
    if text.matches("-----BEGIN").count() != 1 {
        return None;
    }
    let block = pem::parse(text).ok()?;
    let (_, request) = X509CertificationRequest::from_der(block.contents()).ok()?;
    let info = &request.certification_request_info;

    let mut names = Vec::new();
    for common in info.subject.iter_common_name() {
        names.push(common.as_str().ok()?.to_owned());
    }
    for attribute in info.iter_attributes() {
        if let ParsedCriAttribute::ExtensionRequest(requested) = attribute.parsed_attribute() {
            for extension in &requested.extensions {
                names.extend(alternative_names(extension.parsed_extension())?);
            }
        }
    }
    Some(names)
}

fn alternative_names(extension: &ParsedExtension<'_>) -> Option<Vec<String>> {
    let all = match extension {
        ParsedExtension::SubjectAlternativeName(names) => &names.general_names,
        ParsedExtension::ParseError { .. } => return None,
        _ => return Some(Vec::new()),
    };
    let mut names = Vec::new();
    for name in all {
        match name {
            GeneralName::DNSName(text) | GeneralName::URI(text) => names.push((*text).to_owned()),
            GeneralName::IPAddress(bytes) => names.push(address(bytes)?.to_string()),
            GeneralName::Invalid(..) => return None,
            _ => {}
        }
    }
    Some(names)
}

fn address(bytes: &[u8]) -> Option<IpAddr> {
    if let Ok(four) = <[u8; 4]>::try_from(bytes) {
        return Some(four.into());
    }
    <[u8; 16]>::try_from(bytes).ok().map(IpAddr::from)
}
