//! How the names of Kubernetes objects are spelt.

fn is_of_name_characters(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.'))
}

/// One that passes is safe as a segment of a URL.
pub fn is_name(text: &str) -> bool {
    is_of_name_characters(text) && !text.starts_with('.')
}

/// Reads `NAMESPACE/NAME`.
pub fn namespaced(text: &str) -> Result<(String, String), &'static str> {
    let (namespace, name) = text.split_once('/').unwrap_or_default();
    let is_sound = is_of_name_characters(namespace) && !namespace.contains('.') && is_of_name_characters(name);
    is_sound.then(|| (namespace.to_owned(), name.to_owned())).ok_or("expected NAMESPACE/NAME")
}
