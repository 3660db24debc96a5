use crate::engine::finding::{Action, Finding};
use crate::engine::rules::prelude::*;
use crate::k8s::{Content, Object, Path};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "request/malformed",
        summary: "What cannot be read is not admitted.",
        mode: Mode::Enforce,
        reach: Reach::Fixed,
        kinds: &[],
        parameters: &[],
    },
    explanation: r#"
Refuses an object that cannot be judged: it is missing, is not a map, is past a limit of size or nesting, or has
`metadata`, a name, labels or annotations of the wrong type. No mode and no Exception changes that.

Any other value of the wrong type is a finding of the rule that reads it.
"#,
    check: Check::Engine,
};

pub fn finding(path: Path, message: String) -> Box<Finding> {
    Box::new(Finding::new(RULE.spec.id, Action::Deny, path, message))
}

pub fn wrong_type(node: Node<'_>, wanted: &str) -> String {
    let found = node.content().map_or("nothing", Content::describe);
    match node.content() {
        Some(Content::Number(_) | Content::Flag(_)) if wanted == "text" => {
            format!("expected text, but found {}. Put it in quotes, with its unit if it has one.", node.to_json())
        }
        Some(Content::Text(text)) if wanted == "a list" => {
            format!("expected a list, but found text. Write [{}].", quoted(text))
        }
        Some(Content::Text(text)) if wanted != "a map" => {
            format!("expected {wanted}, but found the text {}. Write it without quotes.", quoted(text))
        }
        _ => format!("expected {wanted}, but found {found}."),
    }
}

/// Reads what zones, claims and exceptions go by.
pub fn check_metadata(object: &Object<'_>) -> Result<(), Box<Finding>> {
    object.root().get("metadata").get("name").text();
    // The rules about Istio's own keys report those, and say more.
    for mark in object.root().marks().filter(|mark| !mark.key().contains("istio.io/")) {
        mark.text();
    }
    check_types(object)
}

/// Fails if a value has been read as the wrong type.
pub fn check_types(object: &Object<'_>) -> Result<(), Box<Finding>> {
    match object.take_mistyped().first().map(|(slot, wanted)| (object.node(*slot), wanted)) {
        Some((node, wanted)) => Err(finding(node.path(), wrong_type(node, wanted))),
        None => Ok(()),
    }
}
