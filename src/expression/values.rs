//! The variables of an expression. Their text is borrowed from the review.

use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString,
};
use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;

use super::completion::{Entries, completed};
use super::library::quantity::stored;
use super::shared::shared;
use crate::k8s::defaults::{Form, METADATA, POD};
use crate::k8s::{Content, Node, quantity};

pub const NAMES: [&str; 4] = ["object", "oldObject", "request", "tenant"];

/// The API groups whose quantities the API server spells anew. A custom resource keeps its own.
const GROUPS_WITH_QUANTITIES: [&str; 6] = [
    "",
    "apps",
    "autoscaling",
    "batch",
    "node.k8s.io",
    "storage.k8s.io",
];

pub struct Variables<'a> {
    /// The variables' values, in the order of [`NAMES`].
    values: [Box<dyn Val + 'a>; 4],
    /// Whether `object` stands for the old object too.
    pub are_of_old_object: bool,
}

impl<'a> Variables<'a> {
    /// An absent object is `null`.
    pub fn new(object: Node<'a>, old_object: Node<'a>, request: Node<'a>, tenant: &'a str) -> Self {
        let group: Option<&str> = request.peek("kind").peek("group").peek_text();
        let has_quantities: bool = GROUPS_WITH_QUANTITIES.contains(&group.unwrap_or_default());
        let values = [
            placed(object, request, has_quantities),
            placed(old_object, request, has_quantities),
            value(request, false),
            Box::new(CelString::from(tenant)),
        ];
        Self {
            values,
            are_of_old_object: false,
        }
    }

    /// For the creation of a Pod from a workload's template. `pod` is what the template lacks.
    pub fn of_template(
        template: Node<'a>,
        pod: Node<'a>,
        request: Node<'a>,
        tenant: &'a str,
    ) -> Self {
        let mut metadata: Entries<'a> =
            completed(template.peek("metadata"), &METADATA, |it| value(it, false));
        metadata.extend(entries(pod.peek("metadata"), false));
        let mut object: Entries<'a> = completed(template, &POD, |it| value(it, true));
        object.extend(entries(pod, false));
        object.insert("metadata".into(), shared(CelMap::from(metadata)));
        let values: [Box<dyn Val + 'a>; 4] = [
            shared(CelMap::from(object)),
            Box::new(CelNull),
            value(request, false),
            Box::new(CelString::from(tenant)),
        ];
        Self {
            values,
            are_of_old_object: false,
        }
    }
}

impl VariableResolver for Variables<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        let name = if self.are_of_old_object && name == "object" {
            "oldObject"
        } else {
            name
        };
        let (_, value) = NAMES
            .iter()
            .zip(&self.values)
            .find(|(known, _)| **known == name)?;
        Some(CowVal::Borrowed(value.as_ref()))
    }
}

fn value<'a>(node: Node<'a>, has_quantities: bool) -> Box<dyn Val + 'a> {
    if has_quantities && let Some(text) = as_stored_quantity(node) {
        return Box::new(CelString::from(text));
    }
    match node.content() {
        None | Some(Content::Null) => Box::new(CelNull),
        Some(Content::Flag(flag)) => Box::new(CelBool::from(*flag)),
        Some(Content::Text(text)) => Box::new(CelString::from(text.as_ref())),
        Some(Content::Number(number)) => match number.as_i64() {
            Some(whole) => Box::new(CelInt::from(whole)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or_default())),
        },
        Some(Content::List) => {
            let items = node.children().map(|child| value(child, has_quantities));
            shared(CelList::from(Vec::from_iter(items)))
        }
        Some(Content::Map) => shared(CelMap::from(entries(node, has_quantities))),
    }
}

/// The object, in the request's namespace if its manifest names none.
fn placed<'a>(object: Node<'a>, request: Node<'a>, has_quantities: bool) -> Box<dyn Val + 'a> {
    let (written, namespace) = (object.peek("metadata"), request.peek("namespace"));
    if !written.is_map() {
        return value(object, has_quantities);
    }
    let mut whole: Entries<'a> = match Form::of(object) {
        Some(form) if has_quantities => completed(object, form, |it| value(it, true)),
        Some(form) => completed(object, form, |it| value(it, false)),
        None => entries(object, has_quantities),
    };
    // The first copy goes before the second is built.
    whole.remove(&CelMapKey::from("metadata"));
    let mut metadata: Entries<'a> = completed(written, &METADATA, |it| value(it, false));
    let is_namespace: bool = object.peek("kind").peek_text() == Some("Namespace");
    if !is_namespace && namespace.peek_text().is_some() && !written.peek("namespace").exists() {
        metadata.insert("namespace".into(), value(namespace, false));
    }
    whole.insert("metadata".into(), shared(CelMap::from(metadata)));
    shared(CelMap::from(whole))
}

fn entries<'a>(map: Node<'a>, has_quantities: bool) -> Entries<'a> {
    let entry = |child: Node<'a>| (CelMapKey::from(child.key()), value(child, has_quantities));
    map.children().map(entry).collect()
}

/// The API server's text for a quantity that a manifest spells otherwise, as in `cpu: 0.5`.
fn as_stored_quantity(node: Node<'_>) -> Option<String> {
    match node.content()? {
        Content::Number(number) if quantity::is_quantity(node) => {
            let text: String = number.to_string();
            Some(stored(&text).unwrap_or(text))
        }
        // Under other keys, text that looks like a quantity may be a user's own.
        Content::Text(text) if matches!(node.parent()?.key(), "limits" | "requests" | "hard") => {
            stored(text)
        }
        _ => None,
    }
}
