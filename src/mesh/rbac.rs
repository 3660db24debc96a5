//! What istiod makes of an AuthorizationPolicy's values for Envoy's RBAC filter.

use crate::k8s::Node;

/// The part of a request that a value is compared with, where that changes the matcher.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    Namespace,
    Principal,
    ServiceAccount,
    TrustDomain,
    Path,
    /// A part of a JWT, or another filter's metadata.
    Metadata,
    Other,
}

impl Attribute {
    fn of_field(name: &str) -> Self {
        match name {
            "namespaces" | "notNamespaces" => Self::Namespace,
            "principals" | "notPrincipals" => Self::Principal,
            "serviceAccounts" | "notServiceAccounts" => Self::ServiceAccount,
            "trustDomains" | "notTrustDomains" => Self::TrustDomain,
            "paths" | "notPaths" => Self::Path,
            "requestPrincipals" | "notRequestPrincipals" => Self::Metadata,
            _ => Self::Other,
        }
    }

    fn of_condition(key: &str) -> Self {
        match key {
            "source.namespace" => Self::Namespace,
            "source.principal" => Self::Principal,
            "source.serviceAccount" => Self::ServiceAccount,
            "source.trustDomain" => Self::TrustDomain,
            _ if key.starts_with("request.auth.") || key.starts_with(FILTER_PREFIX) => {
                Self::Metadata
            }
            _ => Self::Other,
        }
    }
}

const FILTER_PREFIX: &str = "experimental.envoy.filters.";

/// One entry of a list such as `paths` or `notValues`.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub node: Node<'a>,
    pub text: &'a str,
    pub attribute: Attribute,
}

impl Value<'_> {
    /// The regex that istiod makes of it, if it makes one.
    pub fn regex(&self) -> Option<String> {
        let text = self.text;
        match self.attribute {
            Attribute::Namespace => {
                let parts: Vec<String> = text.split('*').map(escaped).collect();
                Some(format!(".*/ns/{}/.*", parts.join(".*")))
            }
            Attribute::ServiceAccount => {
                let (namespace, name) = text.split_once('/').unwrap_or(("", text));
                let (namespace, name) = (escaped(namespace), escaped(name));
                Some(format!("spiffe://.+/ns/{namespace}/(.+/|)sa/{name}(/.+)?"))
            }
            _ if text == "*" => Some(".+".to_owned()),
            Attribute::Principal => {
                Some(format!("spiffe://.*{}", escaped(text.strip_prefix('*')?)))
            }
            Attribute::TrustDomain => {
                let (start, end) = text.split_once('*')?;
                let (start, end) = (escaped(start), escaped(end));
                Some(format!("spiffe://{start}[^/]*{end}/.*"))
            }
            _ => None,
        }
    }

    /// Whether istiod makes a URI template of it.
    pub fn is_template(&self) -> bool {
        self.attribute == Attribute::Path
            && (self.text.contains("{*}") || self.text.contains("{**}"))
    }
}

fn escaped(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for letter in text.chars() {
        if r"\.+*?()|[]{}^$".contains(letter) {
            pattern.push('\\');
        }
        pattern.push(letter);
    }
    pattern
}

fn values(list: Node<'_>, attribute: Attribute) -> impl Iterator<Item = Value<'_>> {
    list.items().filter_map(move |node| {
        let text = node.text()?;
        Some(Value {
            node,
            text,
            attribute,
        })
    })
}

/// The values of a rule's sources and operations.
pub fn field_values(rule: Node<'_>) -> impl Iterator<Item = Value<'_>> {
    let sources = rule.each("from").map(|from| from.get("source"));
    let operations = rule.each("to").map(|to| to.get("operation"));
    sources
        .chain(operations)
        .flat_map(Node::entries)
        .filter(|list| list.is_list())
        .flat_map(|list| values(list, Attribute::of_field(list.key())))
}

/// The values of one entry of `when`.
pub fn condition_values(condition: Node<'_>) -> impl Iterator<Item = Value<'_>> {
    let attribute = Attribute::of_condition(condition.text_at("key"));
    values(condition.get("values"), attribute).chain(values(condition.get("notValues"), attribute))
}

/// Whether istiod copies a condition into each of a rule's operations, and not into each source.
pub fn is_about_operation(key: &str) -> bool {
    let of_operations = ["destination.", "connection.", FILTER_PREFIX];
    of_operations.iter().any(|prefix| key.starts_with(prefix))
}

/// The name in `request.headers[name]`.
pub fn header_name(key: &str) -> Option<&str> {
    key.strip_prefix("request.headers[")?.strip_suffix(']')
}

/// The steps into metadata that a key names: `a` and `b` in `request.auth.claims[a][b]`.
pub fn metadata_steps(key: &str) -> Vec<&str> {
    let Some((name, rest)) = key.strip_suffix(']').and_then(|key| key.split_once('[')) else {
        return Vec::new();
    };
    if name.starts_with(FILTER_PREFIX) {
        return vec![rest];
    }
    if name != "request.auth.claims" {
        return Vec::new();
    }
    let steps: Vec<&str> = rest.split("][").collect();
    // istiod takes brackets that do not pair up for part of a single name.
    if steps.iter().any(|step| step.contains(['[', ']'])) {
        return vec![rest];
    }
    steps
}
