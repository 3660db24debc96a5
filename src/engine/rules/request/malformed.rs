use crate::engine::memory::{self, MAX_PER_REVIEW};
use crate::engine::prelude::*;
use crate::k8s::{Content, Extent};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "request/malformed",
        summary: "What cannot be read is not admitted.",
        mode: Mode::Enforce,
        reach: Reach::Fixed,
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Refuses an object that cannot be judged: it is missing, is not a map, is past a limit of size or nesting, or has
`metadata`, a name, labels or annotations of the wrong type. No mode and no Exception changes that. An update that
changes nothing is only warned.

Any other value of the wrong type is a finding of the rule that reads it.
"#,
    check: Check::Parse,
};

/// Parses the review's `field`, and checks the types of what zones, claims and Exceptions go by.
pub fn read<'a>(
    field: &str,
    json: Option<&'a str>,
    request: &Request<'_>,
    extent: Extent,
) -> Result<Object<'a>, Box<Finding>> {
    let finding = |path: Path, message: String| {
        Box::new(Finding::new(RULE.spec.id, Action::Deny, path, message))
    };
    let unreadable = |why: &str| {
        finding(
            Path::default(),
            format!("the review's `{field}` cannot be read: {why}."),
        )
    };
    if !memory::fits(request) {
        return Err(unreadable(&format!(
            "to judge so many values could take more than {} MiB; make the object smaller",
            MAX_PER_REVIEW >> 20
        )));
    }
    let object = Object::parse(json.ok_or_else(|| unreadable("it is missing"))?, extent)
        .map_err(|why| unreadable(&why))?;
    if !object.root().is_map() {
        return Err(unreadable("it is not a map"));
    }
    object.root().get("metadata").get("name").text();
    // The rules about Istio's own keys report those, and say more.
    for mark in object
        .root()
        .marks()
        .filter(|mark| !mark.key().contains("istio.io/"))
    {
        mark.text();
    }
    if request.is_scale() {
        object.root().get("spec").get("replicas");
    }
    match object.take_mistyped().first() {
        Some((slot, wanted)) => Err(finding(
            object.node(*slot).path(),
            wrong_type(object.node(*slot), wanted),
        )),
        None => Ok(object),
    }
}

pub fn wrong_type(node: Node<'_>, wanted: &str) -> String {
    let found = node.content().map_or("nothing", Content::describe);
    match node.content() {
        Some(Content::Number(_) | Content::Flag(_)) if wanted == "text" => {
            format!(
                "expected text, but found {}. Put it in quotes, with its unit if it has one.",
                node.to_json()
            )
        }
        Some(Content::Text(text)) if wanted == "a list" => {
            format!("expected a list, but found text. Write [{}].", quoted(text))
        }
        Some(Content::Text(text)) if wanted != "a map" => {
            format!(
                "expected {wanted}, but found the text {}. Write it without quotes.",
                quoted(text)
            )
        }
        _ => format!("expected {wanted}, but found {found}."),
    }
}
