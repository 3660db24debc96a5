//! demarc's own certificate authority: making one, issuing from it, and which CAs a bundle should
//! hold.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};

use super::tls::Certificate;
use crate::cluster::x509::{self, Der, Validity};

/// Certificates start this long ago, for clocks that run behind.
const BACKDATING: SignedDuration = SignedDuration::from_mins(5);
const MAX_OVERLAP: SignedDuration = SignedDuration::from_hours(1);

pub struct Ca {
    pub certificate_pem: String,
    pub key_pem: String,
    pub der: Der,
    pub validity: Validity,
}

fn params(
    names: Vec<String>,
    common_name: &str,
    now: Timestamp,
    until: Timestamp,
) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(names)?;
    params
        .distinguished_name
        .push(DnType::CommonName, common_name);
    params.not_before = SystemTime::from(now.checked_sub(BACKDATING)?).into();
    params.not_after = SystemTime::from(until).into();
    Ok(params)
}

fn lifetime(validity: Validity) -> SignedDuration {
    validity.until.duration_since(validity.from) - BACKDATING
}

/// A certificate is renewed with a third of its life to go, which leaves time to fix whatever
/// prevents it.
pub fn is_due(validity: Validity, now: Timestamp) -> bool {
    validity.until.duration_since(now) <= lifetime(validity) / 3
}

impl Ca {
    pub fn make(now: Timestamp, lifetime: Duration) -> Result<Self> {
        let mut params = params(
            Vec::new(),
            &format!("demarc CA {now:.3}"),
            now,
            now.checked_add(lifetime)?,
        )?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let key = KeyPair::generate()?;
        Self::read(params.self_signed(&key)?.pem(), key.serialize_pem())
            .context("the new CA cannot be read back")
    }

    /// Reads a CA from PEM, if the key is the certificate's.
    pub fn read(certificate_pem: String, key_pem: String) -> Option<Self> {
        let der = x509::certificates(certificate_pem.as_bytes())
            .into_iter()
            .next()?;
        let ca = Self {
            validity: x509::validity(&der)?,
            certificate_pem,
            key_pem,
            der,
        };
        let trial = CertificateParams::default()
            .signed_by(&KeyPair::generate().ok()?, &ca.issuer().ok()?)
            .ok()?;
        x509::is_vouched_for(trial.der(), &ca.der).then_some(ca)
    }

    fn issuer(&self) -> Result<Issuer<'static, KeyPair>, rcgen::Error> {
        Issuer::from_ca_cert_der(&self.der, KeyPair::from_pem(&self.key_pem)?)
    }

    pub fn is_due(&self, now: Timestamp) -> bool {
        is_due(self.validity, now)
    }

    pub fn issue(
        &self,
        names: &[String],
        now: Timestamp,
        lifetime: Duration,
    ) -> Result<(Certificate, Validity)> {
        let mut params = params(
            names.to_vec(),
            "demarc",
            now,
            now.checked_add(lifetime)?.min(self.validity.until),
        )?;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let leaf = params.signed_by(&key, &self.issuer()?)?;
        let validity: Validity =
            x509::validity(leaf.der()).context("the new certificate cannot be read back")?;
        Ok((Certificate::new(&leaf, &key), validity))
    }

    /// `current` with this CA added. Older ones stay for a while, since other replicas still serve
    /// from them. A newer one always stays: this replica may be the one that is behind.
    pub fn bundle(&self, mut current: Vec<Der>, now: Timestamp) -> Vec<Der> {
        let age = now.duration_since(self.validity.from) - BACKDATING;
        let is_overlapping = age < MAX_OVERLAP.min(lifetime(self.validity) / 4);
        let is_kept = |other: Validity| {
            other.until > now && (is_overlapping || other.from >= self.validity.from)
        };
        current.retain(|other| *other == self.der || x509::validity(other).is_some_and(is_kept));
        if !current.contains(&self.der) {
            current.push(self.der.clone());
        }
        current
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: Duration = Duration::from_secs(86_400);

    fn day(number: u32) -> Timestamp {
        Timestamp::from_second(1_800_000_000).unwrap() + number * DAY
    }

    #[test]
    fn a_ca_is_due_with_a_third_of_its_life_left() {
        let ca = Ca::make(day(0), 90 * DAY).unwrap();
        assert_eq!(
            [59, 60, 91].map(|number| ca.is_due(day(number))),
            [false, true, true]
        );
    }

    #[test]
    fn a_leaf_never_outlives_its_ca() {
        let (_, validity) = Ca::make(day(0), 90 * DAY)
            .unwrap()
            .issue(&["a.example".into()], day(80), 30 * DAY)
            .unwrap();
        assert_eq!(validity.until, day(90));
    }

    #[test]
    fn the_old_ca_overlaps_the_new_and_then_goes() {
        let [old, new] = [0, 60].map(|number| Ca::make(day(number), 90 * DAY).unwrap());
        let both = vec![old.der.clone(), new.der.clone()];
        assert_eq!(new.bundle(vec![old.der.clone()], day(60)), both);
        assert_eq!(new.bundle(both.clone(), day(61)), both[1..]);
        assert_eq!(
            old.bundle(both.clone(), day(61)),
            both,
            "a replica that is behind took the new CA out"
        );
    }

    #[test]
    fn another_cas_key_is_refused() {
        let [one, other] = [0, 1].map(|number| Ca::make(day(number), DAY).unwrap());
        assert!(Ca::read(one.certificate_pem, other.key_pem).is_none());
    }
}
