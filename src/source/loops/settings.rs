//! Reads the YAML of a loop's settings. Unlike in a manifest, a list in it is one value.

use serde_json::Value;

use crate::source::tool::Failure;

/// The first document, or null. `name` says in a message what the text is.
pub fn parsed(text: &str, name: &str) -> Result<Value, Failure> {
    let options = serde_saphyr::options! { with_snippet: false, legacy_octal_numbers: true };
    match serde_saphyr::from_str_multiple_with_options::<Value, Vec<Value>>(text, options) {
        Ok(documents) => Ok(documents.into_iter().next().unwrap_or_default()),
        Err(error) => Err(Failure::Broken(format!(
            "{name} is not valid YAML: {error}"
        ))),
    }
}
