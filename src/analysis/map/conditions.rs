//! What a route's match asks of a request, besides its path.

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::k8s::Node;
use crate::text::clipped;

/// The part of a request, or of its sender, that a condition reads.
#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Subject {
    Headers,
    /// A header that must not match.
    WithoutHeaders,
    QueryParams,
    Method,
    Authority,
    Scheme,
    /// The port of the listener.
    Port,
    SourceLabels,
    SourceNamespace,
    /// The server names of a TLS route, with spaces between them.
    SniHosts,
    /// Anything else, of which the page cannot tell whether it holds.
    Other,
}

/// How a text is compared.
#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Comparison {
    Exact,
    Prefix,
    Suffix,
    /// The whole text matches a regular expression.
    Regex,
    /// The whole text matches a pattern in which `*` stands for any text.
    Glob,
    /// The path fits a template, in which `{*}` stands for one segment and `{**}` for several.
    Template,
    /// There is such a text.
    Present,
    /// The page cannot make the comparison.
    Unknown,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Condition {
    pub subject: Subject,
    /// The name of the header, parameter or label.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub comparison: Comparison,
    pub value: String,
}

/// The conditions of one match, all of which must hold. They are written twice: in words as
/// `conditions`, and as data as `tests`.
#[derive(Clone, Default)]
pub struct Conditions(pub Vec<Condition>);

impl Condition {
    pub fn exact(subject: Subject, name: &str, value: String) -> Self {
        Self {
            subject,
            name: name.to_owned(),
            comparison: Comparison::Exact,
            value,
        }
    }

    pub fn other(words: String) -> Self {
        Self {
            comparison: Comparison::Unknown,
            ..Self::exact(Subject::Other, "", words)
        }
    }

    /// A condition from Istio's StringMatch. An empty one, and the regex `*`, ask only for presence.
    fn of_string_match(subject: Subject, name: &str, written: Node<'_>) -> Self {
        let (comparison, value): (Comparison, String) = match written.children().next() {
            None => (Comparison::Present, String::new()),
            Some(only) => match (only.key(), only.plain().unwrap_or_default()) {
                ("exact", text) => (Comparison::Exact, text),
                ("prefix", text) => (Comparison::Prefix, text),
                ("regex", text) if text == "*" => (Comparison::Present, String::new()),
                ("regex", text) => (Comparison::Regex, text),
                (_, text) => (Comparison::Unknown, text),
            },
        };
        Self {
            comparison,
            ..Self::exact(subject, name, value)
        }
    }
}

impl Conditions {
    /// The conditions of an entry of a VirtualService's `match`.
    pub fn of_istio(one: Node<'_>) -> Self {
        let mut all: Vec<Condition> = Vec::new();
        for part in one.children() {
            match part.key() {
                "uri" | "name" | "gateways" | "ignoreUriCase" | "statPrefix" => {}
                "headers" => all.extend(string_matches(Subject::Headers, part)),
                "withoutHeaders" => all.extend(string_matches(Subject::WithoutHeaders, part)),
                "queryParams" => all.extend(string_matches(Subject::QueryParams, part)),
                "method" => all.push(Condition::of_string_match(Subject::Method, "", part)),
                "authority" => all.push(Condition::of_string_match(Subject::Authority, "", part)),
                "scheme" => all.push(Condition::of_string_match(Subject::Scheme, "", part)),
                "port" if part.number() == Some(0.0) => {}
                "port" => all.push(Condition::exact(Subject::Port, "", words(part))),
                "sourceNamespace" => {
                    all.push(Condition::exact(Subject::SourceNamespace, "", words(part)))
                }
                "sourceLabels" => all.extend(
                    part.children()
                        .map(|it| Condition::exact(Subject::SourceLabels, it.key(), words(it))),
                ),
                "sniHosts" => {
                    let names = Vec::from_iter(part.children().filter_map(Node::peek_text));
                    all.push(Condition::exact(Subject::SniHosts, "", names.join(" ")));
                }
                key => all.push(Condition::other(format!("{key} {}", words(part)))),
            }
        }
        Self(all)
    }

    /// The conditions of an entry of `matches` in the Gateway API. A GRPCRoute's method may be a
    /// part of the path instead.
    pub fn of_gateway_api(one: Node<'_>, has_method_in_path: bool) -> Self {
        let mut all: Vec<Condition> = Vec::new();
        let method = one.peek("method");
        if let Some(name) = method.peek_text() {
            all.push(Condition::exact(Subject::Method, "", name.to_owned()));
        } else if method.exists() && !has_method_in_path {
            all.push(Condition::other(format!("method {}", words(method))));
        }
        for (list, subject) in [
            ("headers", Subject::Headers),
            ("queryParams", Subject::QueryParams),
        ] {
            for entry in one.each(list) {
                let value: String = entry.peek("value").plain().unwrap_or_default();
                let mut condition = Condition::exact(subject, entry.text_at("name"), value);
                if entry.text_at("type") == "RegularExpression" {
                    condition.comparison = Comparison::Regex;
                }
                all.push(condition);
            }
        }
        Self(all)
    }

    pub fn find(&self, subject: Subject, name: &str) -> Option<&Condition> {
        self.0
            .iter()
            .find(|it| it.subject == subject && it.name == name)
    }
}

fn string_matches(subject: Subject, map: Node<'_>) -> impl Iterator<Item = Condition> {
    map.children()
        .map(move |it| Condition::of_string_match(subject, it.key(), it))
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (subject, name) = (self.subject, &self.name);
        let value = clipped(&self.value, 300);
        let text: String = match subject {
            Subject::Other => value.into_owned(),
            Subject::SniHosts => format!("{subject} {}", value.replace(' ', " or ")),
            Subject::Port | Subject::SourceNamespace => format!("{subject} {value}"),
            Subject::SourceLabels => format!("{subject} {name} {value}"),
            _ if name.is_empty() => format!("{subject} {} {value}", self.comparison),
            _ => format!("{subject} {name} {} {value}", self.comparison),
        };
        f.write_str(text.trim_end())
    }
}

impl Serialize for Conditions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        if !self.0.is_empty() {
            let in_words = Vec::from_iter(self.0.iter().map(ToString::to_string));
            map.serialize_entry("conditions", &in_words)?;
            map.serialize_entry("tests", &self.0)?;
        }
        map.end()
    }
}

/// A small part of a spec, in the API's own words and of bounded length.
pub fn words(node: Node<'_>) -> String {
    let text = if node.is_map() {
        Vec::from_iter(
            node.children()
                .map(|child| format!("{} {}", child.key(), words(child))),
        )
        .join(", ")
    } else if node.is_list() {
        Vec::from_iter(node.children().map(words)).join(" or ")
    } else {
        node.plain().unwrap_or_default()
    };
    clipped(&text, 300).into_owned()
}
