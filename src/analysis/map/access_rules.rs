//! The rules of an AuthorizationPolicy, as tests that the page can make.

use serde::Serialize;

use super::conditions::Comparison;
use crate::analysis::audience::WITHHELD;
use crate::k8s::Node;

/// A rule holds if one entry of `from`, one of `to`, and all of `when` do. An empty list holds.
#[derive(Serialize)]
pub struct AccessRule {
    from: Vec<Vec<Test>>,
    to: Vec<Vec<Test>>,
    when: Vec<Test>,
}

/// What a test reads.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Attribute {
    /// The caller's identity, as `DOMAIN/ns/NAMESPACE/sa/ACCOUNT`.
    Principal,
    /// The port of the pod.
    Port,
    Method,
    Path,
    Host,
    Header,
    /// A token, or something else of a request that the page does not know.
    OtherOfRequest,
    /// An address, or something else of a connection that the page does not know.
    OtherOfConnection,
}

/// A test holds if one of its values matches, or, where it is negated, if none does.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    attribute: Attribute,
    /// The name of the header, or of the field that the page does not know.
    name: String,
    is_negated: bool,
    values: Vec<Pattern>,
}

#[derive(Serialize)]
struct Pattern {
    comparison: Comparison,
    value: String,
}

pub struct RuleReader<'a> {
    /// The namespace of the policy.
    pub namespace: &'a str,
    pub trust_domain: &'a str,
}

impl RuleReader<'_> {
    pub fn rule(&self, rule: Node<'_>) -> AccessRule {
        let mut when: Vec<Test> = Vec::new();
        for condition in rule.each("when") {
            let key: &str = condition.text_at("key");
            when.extend(self.test(key, false, condition.peek("values")));
            when.extend(self.test(key, true, condition.peek("notValues")));
        }
        let (from, to) = (rule.each("from"), rule.each("to"));
        AccessRule {
            from: from.map(|it| self.fields(it.peek("source"))).collect(),
            to: to.map(|it| self.fields(it.peek("operation"))).collect(),
            when,
        }
    }

    fn fields(&self, holder: Node<'_>) -> Vec<Test> {
        let mut tests: Vec<Test> = Vec::new();
        for list in holder.children() {
            let field: String = list.key().to_ascii_lowercase();
            match field.strip_prefix("not") {
                Some(positive) => tests.extend(self.test(positive, true, list)),
                None => tests.extend(self.test(&field, false, list)),
            }
        }
        tests
    }

    /// `key` is a field's name in lower case, or the key of a condition.
    fn test(&self, key: &str, is_negated: bool, list: Node<'_>) -> Option<Test> {
        let header: Option<&str> = key
            .strip_prefix("request.headers[")
            .and_then(|rest| rest.strip_suffix(']'));
        let attribute: Attribute = match key {
            "principals"
            | "namespaces"
            | "serviceaccounts"
            | "source.principal"
            | "source.namespace"
            | "source.serviceAccount" => Attribute::Principal,
            "ports" | "destination.port" => Attribute::Port,
            "methods" => Attribute::Method,
            "paths" => Attribute::Path,
            "hosts" => Attribute::Host,
            _ if header.is_some() => Attribute::Header,
            _ if key.starts_with("request") => Attribute::OtherOfRequest,
            _ => Attribute::OtherOfConnection,
        };
        let written = list.children().filter_map(Node::plain);
        let values = Vec::from_iter(written.map(|value| self.pattern(key, attribute, &value)));
        (!values.is_empty()).then(|| Test {
            attribute,
            name: header.unwrap_or(key).to_ascii_lowercase(),
            is_negated,
            values,
        })
    }

    fn pattern(&self, key: &str, attribute: Attribute, value: &str) -> Pattern {
        let (comparison, value): (Comparison, String) = match (key, attribute) {
            // A `*` in a namespace also runs over slashes, as it does in Istio's regex.
            ("namespaces" | "source.namespace", _) => (Comparison::Glob, format!("*/ns/{value}/*")),
            ("serviceaccounts" | "source.serviceAccount", _) => {
                let (namespace, account) = value.split_once('/').unwrap_or((self.namespace, value));
                (Comparison::Suffix, format!("/ns/{namespace}/sa/{account}"))
            }
            (_, Attribute::Principal) => match value.strip_prefix("cluster.local/") {
                Some(rest) => at_edges(&format!("{}/{rest}", self.trust_domain)),
                None => at_edges(value),
            },
            (_, Attribute::Host) => at_edges(&value.to_ascii_lowercase()),
            // A withheld caller or host is never on the page, but a withheld path may be asked for.
            _ if value == WITHHELD => (Comparison::Unknown, String::new()),
            (_, Attribute::Path) if value.contains("{*") => {
                (Comparison::Template, value.to_owned())
            }
            _ => at_edges(value),
        };
        Pattern { comparison, value }
    }
}

/// Istio reads a `*` only at the start or the end of a value.
fn at_edges(value: &str) -> (Comparison, String) {
    if value == "*" {
        (Comparison::Present, String::new())
    } else if let Some(end) = value.strip_prefix('*') {
        (Comparison::Suffix, end.to_owned())
    } else if let Some(start) = value.strip_suffix('*') {
        (Comparison::Prefix, start.to_owned())
    } else {
        (Comparison::Exact, value.to_owned())
    }
}
