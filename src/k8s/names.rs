//! How the names of Kubernetes objects and service accounts are spelt.

fn is_of_name_characters(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.'))
}

/// A name that passes is safe as a segment of a URL.
pub fn is_name(text: &str) -> bool {
    is_of_name_characters(text) && !text.starts_with('.')
}

pub fn is_label_value(text: &str) -> bool {
    let is_inner = |c: char| "-_.".contains(c);
    text.len() <= 63
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || is_inner(c))
        && text.trim_matches(is_inner) == text
}

/// The form of a namespace's name.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && !text.contains('.') && is_dns_subdomain(text)
}

/// The form of most objects' names.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253
        && is_name(text)
        && text
            .split('.')
            .all(|it| !it.is_empty() && it.trim_matches('-') == it)
}

pub fn is_label_key(text: &str) -> bool {
    let (is_prefix, name) = text
        .split_once('/')
        .map_or((true, text), |(it, name)| (is_dns_subdomain(it), name));
    is_prefix && !name.is_empty() && is_label_value(name)
}

/// Unlike a label's key, it may have capitals in its prefix.
pub fn is_annotation_key(text: &str) -> bool {
    is_label_key(&text.to_ascii_lowercase())
}

/// The form of a key in the `data` of a ConfigMap or Secret.
pub fn is_data_key(text: &str) -> bool {
    (1..=253).contains(&text.len())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && text != "."
        && !text.starts_with("..")
}

/// The least that the API server asks of any object's name.
pub fn is_url_segment(text: &str) -> bool {
    !matches!(text, "" | "." | "..") && !text.contains(['/', '%'])
}

/// Reads `NAMESPACE/NAME`.
pub fn namespaced(text: &str) -> Result<(String, String), &'static str> {
    let (namespace, name) = text.split_once('/').unwrap_or_default();
    let is_sound =
        is_of_name_characters(namespace) && !namespace.contains('.') && is_of_name_characters(name);
    is_sound
        .then(|| (namespace.to_owned(), name.to_owned()))
        .ok_or("expected NAMESPACE/NAME")
}

pub const SERVICE_ACCOUNT: &str = "system:serviceaccount:";

/// The user name of a service account.
pub fn account_user(namespace: &str, name: &str) -> String {
    format!("{SERVICE_ACCOUNT}{namespace}:{name}")
}

/// The namespace and name in a service account's user name.
pub fn service_account(user: &str) -> Option<(&str, &str)> {
    user.strip_prefix(SERVICE_ACCOUNT)?.split_once(':')
}

/// The groups that the API server puts a user in by itself.
pub fn implied_groups(user: &str) -> Vec<String> {
    let of_account = service_account(user).map(|(namespace, _)| {
        [
            "system:serviceaccounts".to_owned(),
            format!("system:serviceaccounts:{namespace}"),
        ]
    });
    of_account
        .into_iter()
        .flatten()
        .chain(["system:authenticated".to_owned()])
        .collect()
}

/// The last part of an image's repository, without its tag or digest.
pub fn image_name(image: &str) -> &str {
    let last = image.rsplit('/').next().unwrap_or_default();
    last.split([':', '@']).next().unwrap_or_default()
}
