//! What is valid in a policy, but probably not meant.

use jiff::{SignedDuration, Timestamp};

use super::Policy;
use crate::source::{Diagnostic, Severity};

const SOON: SignedDuration = SignedDuration::from_hours(14 * 24);

pub fn advice(policy: &Policy, now: Timestamp) -> Vec<Diagnostic> {
    let expiring = policy.exceptions.all.iter().filter_map(|exception| {
        let (name, expires) = (&exception.name, exception.expires?);
        let message = if exception.has_expired(now) {
            format!("exception {name} expired at {expires}, and lifts nothing. Remove or renew it.")
        } else if expires.duration_since(now) < SOON {
            format!("exception {name} expires at {expires}. What it allows will then be refused.")
        } else {
            return None;
        };
        Some(Diagnostic::new(Severity::Warning, message, Some(exception.spot.clone())))
    });
    expiring.collect()
}
