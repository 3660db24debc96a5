//! AuthorizationPolicies and PeerAuthentications.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::access_rules::{AccessRule, RuleReader};
use crate::k8s::{Node, ObjectId, kinds};
use crate::mesh::authorization;
use crate::text::non_empty;

pub type Labels = BTreeMap<String, String>;

pub fn labels(map: Node<'_>) -> Labels {
    map.children()
        .filter_map(|label| Some((label.key().to_owned(), label.plain()?)))
        .collect()
}

/// A text by which the oldest object sorts first, and those of one second as Istio sorts them.
/// It starts with the time of creation, and is empty for a manifest.
pub fn age(id: &ObjectId, object: Node<'_>) -> String {
    let ObjectId {
        namespace, name, ..
    } = id;
    match object.text_at("metadata.creationTimestamp") {
        "" => String::new(),
        time if id.kind() == kinds::HTTP_ROUTE => format!("{time} {namespace} {name}"),
        time => format!("{time} {name} {namespace}"),
    }
}

pub fn selects(selector: &Labels, labels: &Labels) -> bool {
    selector
        .iter()
        .all(|(key, value)| labels.get(key) == Some(value))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Authorization {
    pub object: String,
    #[serde(skip)]
    pub namespace: String,
    pub action: String,
    pub scope: String,
    /// The sources of all its rules, whatever else those require.
    pub sources: Vec<String>,
    pub is_dry_run: bool,
    pub selector: Labels,
    /// Its targets, each as `KIND NAME`.
    pub targets: Vec<String>,
    /// Its rules as they are written.
    pub rules: Vec<Value>,
    /// Its rules as the page tests them.
    pub tests: Vec<AccessRule>,
}

impl Authorization {
    pub fn of(id: &ObjectId, object: Node<'_>, trust_domain: &str) -> Self {
        let spec = object.peek("spec");
        let reader = RuleReader {
            namespace: &id.namespace,
            trust_domain,
        };
        let sources = spec.each("rules").flat_map(|rule| {
            let from = rule.peek("from");
            from.items()
                .map(source)
                .chain((!from.has_items()).then(String::new))
        });
        let selector = labels(spec.at("selector.matchLabels"));
        let target = |it: Node<'_>| format!("{} {}", it.text_at("kind"), it.text_at("name"));
        let targets = Vec::from_iter(authorization::targets(spec).map(target));
        Self {
            object: id.to_string(),
            namespace: id.namespace.clone(),
            tests: spec.each("rules").map(|rule| reader.rule(rule)).collect(),
            action: spec
                .peek("action")
                .plain()
                .unwrap_or_else(|| "ALLOW".to_owned()),
            scope: non_empty(&scope(&selector, &targets))
                .unwrap_or("every workload")
                .to_owned(),
            sources: sources
                .map(|source| {
                    if source.is_empty() {
                        "anyone".to_owned()
                    } else {
                        source
                    }
                })
                .collect(),
            is_dry_run: authorization::is_dry_run(object),
            rules: spec.each("rules").map(Node::to_json).collect(),
            selector,
            targets,
        }
    }
}

#[derive(Serialize)]
pub struct PeerAuthentication {
    pub object: String,
    /// Its [`age`]. Of several that apply equally, Istio takes the oldest.
    #[serde(skip)]
    pub age: String,
    pub selector: Labels,
    /// The mode of mutual TLS. `None` where it is inherited.
    pub mode: Option<String>,
    pub ports: Labels,
}

impl PeerAuthentication {
    pub fn of(id: &ObjectId, object: Node<'_>) -> Self {
        let spec = object.peek("spec");
        let mode = |holder: Node<'_>| holder.peek("mode").plain().filter(|mode| mode != "UNSET");
        Self {
            object: id.to_string(),
            age: age(id, object),
            selector: labels(spec.at("selector.matchLabels")),
            mode: mode(spec.peek("mtls")),
            ports: spec
                .peek("portLevelMtls")
                .children()
                .filter_map(|it| Some((it.key().to_owned(), mode(it)?)))
                .collect(),
        }
    }

    pub fn as_override(&self) -> String {
        let ports = self
            .ports
            .iter()
            .map(|(port, mode)| format!("port {port} {mode}"));
        let modes = Vec::from_iter(self.mode.clone().into_iter().chain(ports)).join(", ");
        format!(
            "{}: {}",
            scope(&self.selector, &[]),
            non_empty(&modes).unwrap_or("none")
        )
    }
}

fn scope(selector: &Labels, targets: &[String]) -> String {
    let labels = selector.iter().map(|(key, value)| format!("{key}={value}"));
    Vec::from_iter(labels.chain(targets.iter().cloned())).join(", ")
}

fn values(list: Node<'_>) -> String {
    Vec::from_iter(list.children().filter_map(Node::peek_text)).join(", ")
}

/// One source in words. All of its conditions must hold, and any one source is enough.
fn source(from: Node<'_>) -> String {
    let conditions = from
        .peek("source")
        .children()
        .map(|list| format!("{} {}", list.key(), values(list)));
    conditions.collect::<Vec<_>>().join(" and ")
}
