//! What is wrong with a name. An expression can read these faults, so they are worded as in
//! Kubernetes 1.34.

const LABEL: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const NAME: &str = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
const ENDS: &str = "and must start and end with an alphanumeric character";
const NAME_CHARACTERS: &str = "consist of alphanumeric characters, '-', '_' or '.'";

/// Whether it has letters and digits, with `inner` only between them.
fn is_word(text: &str, inner: &[char]) -> bool {
    !text.is_empty()
        && text.trim_matches(inner) == text
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || inner.contains(&c))
}

fn is_lower_word(text: &str) -> bool {
    is_word(text, &['-']) && !text.bytes().any(|c| c.is_ascii_uppercase())
}

fn is_name(text: &str) -> bool {
    is_word(text, &['-', '_', '.'])
}

fn too_long(text: &str, most: usize) -> Vec<String> {
    Vec::from_iter((text.len() > most).then(|| format!("must be no more than {most} characters")))
}

fn explained(rule: &str, examples: &[&str], pattern: &str) -> String {
    let examples: String = examples.join("',  or '");
    format!("{rule} (e.g. '{examples}', regex used for validation is '{pattern}')")
}

pub fn label(text: &str) -> Vec<String> {
    let mut faults: Vec<String> = too_long(text, 63);
    if !text.split('.').all(is_lower_word) {
        let rule: String = format!(
            "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', {ENDS}"
        );
        faults.push(explained(&rule, &["my-name", "123-abc"], LABEL));
    } else if text.contains('.') {
        faults.push("must not contain dots".to_owned());
    }
    faults
}

pub fn label_1035(text: &str) -> Vec<String> {
    let mut faults: Vec<String> = too_long(text, 63);
    if !is_lower_word(text) || !text.starts_with(|c: char| c.is_ascii_lowercase()) {
        let rule: &str = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', \
            start with an alphabetic character, and end with an alphanumeric character";
        faults.push(explained(
            rule,
            &["my-name", "abc-123"],
            "[a-z]([-a-z0-9]*[a-z0-9])?",
        ));
    }
    faults
}

pub fn subdomain(text: &str) -> Vec<String> {
    let mut faults: Vec<String> = too_long(text, 253);
    if !text.split('.').all(is_lower_word) {
        let rule: String = format!(
            "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', {ENDS}"
        );
        faults.push(explained(
            &rule,
            &["example.com"],
            &format!(r"{LABEL}(\.{LABEL})*"),
        ));
    }
    faults
}

pub fn label_value(text: &str) -> Vec<String> {
    let mut faults: Vec<String> = too_long(text, 63);
    if !text.is_empty() && !is_name(text) {
        let rule: String =
            format!("a valid label must be an empty string or {NAME_CHARACTERS}, {ENDS}");
        faults.push(explained(
            &rule,
            &["MyValue", "my_value", "12345"],
            &format!("({NAME})?"),
        ));
    }
    faults
}

pub fn qualified(text: &str) -> Vec<String> {
    let (of_prefix, name): (Vec<String>, &str) = match text.split_once('/') {
        Some((_, name)) if name.contains('/') => {
            return vec![format!(
                "a qualified name {} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')",
                name_rule()
            )];
        }
        Some(("", name)) => (vec!["must be non-empty".to_owned()], name),
        Some((prefix, name)) => (subdomain(prefix), name),
        None => (Vec::new(), text),
    };
    let mut of_name: Vec<String> = too_long(name, 63);
    if name.is_empty() {
        of_name.push("must be non-empty".to_owned());
    }
    if !is_name(name) {
        of_name.push(name_rule());
    }
    let faults = of_prefix.iter().map(|it| format!("prefix part {it}"));
    faults
        .chain(of_name.iter().map(|it| format!("name part {it}")))
        .collect()
}

fn name_rule() -> String {
    explained(
        &format!("must {NAME_CHARACTERS}, {ENDS}"),
        &["MyName", "my.name", "123-abc"],
        NAME,
    )
}
