//! The places where a tenant steers an operator.

use std::borrow::Cow;

use super::format::{self, Use};
use crate::glob::Glob;
use crate::k8s::pattern::{self, Pattern};
use crate::k8s::{Kind, Node, kinds};
use crate::policy::field::Field;
use crate::policy::parts::parts;

impl Use {
    /// The rule that judges such a value. It is `None` where all the rules about pods do.
    pub fn rule(self) -> Option<&'static str> {
        match self {
            Self::Gateway => Some("isolation/gateway"),
            Self::PodMetadata => None,
            _ => Some("isolation/host"),
        }
    }
}

/// What an operator reads of an object.
#[derive(Clone, Copy)]
pub enum Carrier<'a> {
    /// An object or a pod template.
    Object(Node<'a>),
    /// A map of annotations that is copied to an object.
    Annotations(Node<'a>),
}

/// Some annotations and fields that an operator puts to one use.
pub struct Input {
    kinds: Vec<String>,
    places: Places,
    condition: Option<Places>,
    exemption: Option<Places>,
    is_for_templates_only: bool,
    pub usage: Use,
    /// What the operator does with a value that is refused.
    pub effect: String,
}

/// A value of an object that an operator acts on.
pub struct Steering<'a> {
    pub input: &'a Input,
    pub node: Node<'a>,
}

impl Input {
    pub(super) fn compile(written: &format::Input, at: &Field<'_>) -> Self {
        let kinds = at.each("kinds", &written.kinds);
        let condition = written.when.as_ref();
        let exemption = written.unless.as_ref();
        Self {
            kinds: kinds.map(|(kind, at)| at.kind(kind)).collect(),
            places: Places::compile(&written.reads, &at.key("reads")),
            condition: condition.map(|places| Places::compile(places, &at.key("when"))),
            exemption: exemption.map(|places| Places::compile(places, &at.key("unless"))),
            is_for_templates_only: written.templates_only,
            usage: written.usage,
            effect: written.effect.clone(),
        }
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind<'_>> {
        self.kinds.iter().map(|kind| Kind::parse(kind))
    }

    pub fn is_for(&self, kind: Kind<'_>) -> bool {
        !self.is_for_templates_only && self.kinds().any(|own| own == kind)
    }

    pub(super) fn is_for_templates(&self) -> bool {
        self.kinds().any(|own| own == kinds::POD)
    }

    /// The globs of the annotations that it reads, those of its conditions included.
    pub fn annotations(&self) -> impl Iterator<Item = &Glob> {
        let conditions = self.condition.iter().chain(&self.exemption);
        let of_conditions = conditions.flat_map(|it| &it.annotations);
        self.places.annotations.iter().chain(of_conditions)
    }

    /// The values that meet its condition.
    pub fn causes<'a>(&self, carrier: Carrier<'a>) -> Vec<Node<'a>> {
        let condition = self.condition.as_ref();
        condition.map_or_else(Vec::new, |places| places.select(carrier))
    }

    pub(super) fn values<'a>(&self, carrier: Carrier<'a>) -> Vec<Node<'a>> {
        if self.condition.is_some() && self.causes(carrier).is_empty() {
            return Vec::new();
        }
        if let Some(exemption) = &self.exemption
            && !exemption.select(carrier).is_empty()
        {
            return Vec::new();
        }
        self.places.select(carrier)
    }
}

struct Places {
    annotations: Vec<Glob>,
    fields: Vec<Pattern>,
    /// The keys to read below each field, in upper case.
    keys: Vec<String>,
    values: Vec<Glob>,
}

impl Places {
    fn compile(written: &format::Places, at: &Field<'_>) -> Self {
        Self {
            annotations: globs(&written.annotations),
            fields: parts([&None, &None, &written.fields], at).0,
            keys: written.keys.iter().map(|key| key.to_uppercase()).collect(),
            values: globs(&written.values),
        }
    }

    fn select<'a>(&self, carrier: Carrier<'a>) -> Vec<Node<'a>> {
        let (annotations, mut found) = match carrier {
            Carrier::Object(object) => (object.at("metadata.annotations"), self.fields_of(object)),
            Carrier::Annotations(map) => (map, Vec::new()),
        };
        let read = annotations.children();
        found.extend(read.filter(|node| matches_any(&self.annotations, node.key())));
        if !self.values.is_empty() {
            found.retain(|node| matches_any(&self.values, &scalar(*node)));
        }
        found
    }

    fn fields_of<'a>(&self, object: Node<'a>) -> Vec<Node<'a>> {
        let fields = self.fields.iter();
        let selected = fields.flat_map(|field| pattern::select(object, field));
        if self.keys.is_empty() {
            return selected.collect();
        }
        let entries = selected.flat_map(Node::children);
        entries.filter_map(|entry| self.keyed(entry)).collect()
    }

    /// The value of a map's entry, or of a list's `{name, value}`, if it has one of the keys.
    ///
    /// Case does not count, as in a header's name, and as when Go decodes a plugin's settings.
    fn keyed<'a>(&self, entry: Node<'a>) -> Option<Node<'a>> {
        let (key, value) = if entry.is_list_entry() {
            (entry.text_at("name"), entry.peek("value"))
        } else {
            (entry.key(), entry)
        };
        self.keys.contains(&key.to_uppercase()).then_some(value)
    }
}

/// The text of a string, a number or a flag. It is empty for anything else.
fn scalar(node: Node<'_>) -> Cow<'_, str> {
    if let Some(text) = node.peek_text() {
        return text.into();
    }
    if node.is_map() || node.is_list() {
        return "".into();
    }
    let value = node.to_json();
    if value.is_null() {
        return "".into();
    }
    value.to_string().into()
}

pub(super) fn globs(texts: &[String]) -> Vec<Glob> {
    texts.iter().map(|text| Glob::new(text)).collect()
}

fn matches_any(globs: &[Glob], text: &str) -> bool {
    globs.iter().any(|glob| glob.matches(text))
}
