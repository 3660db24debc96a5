//! Keeps the values of Secrets out of what is published.

use serde_json::Value;

use crate::k8s::{ObjectId, kinds};
use crate::source::{Diagnostic, UNPARSED};
use crate::text::clipped;

const MAX_SHOWN: usize = 200;

/// Whether it is a Secret of any group, since a mistyped `apiVersion` makes the data no less
/// secret.
pub fn is_secret(id: &ObjectId) -> bool {
    id.kind().name == kinds::SECRET.name
}

/// A value as it may be published. A Secret's labels and annotations are hidden too: tools keep
/// copies of the whole object there.
pub fn shown(id: &ObjectId, value: &Value) -> String {
    if is_secret(id) {
        return "(hidden)".to_owned();
    }
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    let start = clipped(&text, MAX_SHOWN);
    if start == text {
        return text;
    }
    // Values that differ only further on must not look equal.
    format!(
        "{start} ({} bytes, {})",
        text.len(),
        clipped(&crate::digest::sha256(text.as_bytes()), 20)
    )
}

/// An error on one line, without the text that the parser quotes: a file that cannot be parsed may
/// be a Secret.
pub fn without_quotes(error: &Diagnostic) -> String {
    let message = if error.message.starts_with(UNPARSED) {
        UNPARSED
    } else {
        &error.message
    };
    Diagnostic::error(message.to_owned(), error.location.clone()).to_line()
}
