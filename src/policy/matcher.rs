//! Which objects a document is about.

use std::collections::BTreeMap;

use super::field::Field;
use super::format::{self, Operator, Requirement, Selector};
use crate::glob::{Glob, GlobIndex};
use crate::k8s::{Kind, ObjectRef, kinds};

/// A compiled `match`, in which an empty list matches anything.
#[derive(Clone, Default, PartialEq)]
pub struct Matcher {
    pub kinds: Vec<String>,
    pub namespaces: Vec<Glob>,
    pub names: Vec<Glob>,
    pub selector: Vec<Requirement>,
}

impl Matcher {
    pub(super) fn compile(written: &format::Match, at: &Field<'_>) -> Self {
        let mut selector = Vec::new();
        if let Some(written) = &written.selector {
            selector.extend(written.match_labels.iter().map(|(key, value)| Requirement {
                key: key.clone(),
                operator: Operator::In,
                values: vec![value.clone()],
            }));
            for (requirement, at) in at
                .key("selector")
                .each("matchExpressions", &written.match_expressions)
            {
                let needs_values = matches!(requirement.operator, Operator::In | Operator::NotIn);
                if needs_values == requirement.values.is_empty()
                    && !at.key("operator").is_replaced()
                {
                    at.key("values")
                        .error("In and NotIn need `values`; Exists and DoesNotExist take none");
                }
                selector.push(requirement.clone());
            }
        }
        let namespaces = at.narrowing("namespaces", &written.namespaces);
        Self {
            kinds: at
                .narrowing("kinds", &written.kinds)
                .iter()
                .map(|(kind, at)| at.kind(kind))
                .collect(),
            namespaces: namespaces
                .iter()
                .map(|(name, at)| at.namespace_glob(name))
                .collect(),
            names: at
                .narrowing("names", &written.names)
                .iter()
                .map(|(n, at)| Glob::new(at.non_blank(n)))
                .collect(),
            selector,
        }
    }

    /// The globs that the namespace of such an object must match. A Namespace is in itself, so its
    /// names will do.
    pub(super) fn namespaces_for(&self, kind: Kind<'_>) -> &[Glob] {
        if kind == kinds::NAMESPACE && self.namespaces.is_empty() {
            &self.names
        } else {
            &self.namespaces
        }
    }

    /// The globs of the namespaces that it is kept to. With none, it matches in all.
    pub fn only_namespaces(&self) -> &[Glob] {
        match self.kinds.as_slice() {
            [kind] => self.namespaces_for(Kind::parse(kind)),
            _ => &self.namespaces,
        }
    }

    /// Whether all but the selector holds.
    pub fn names(&self, target: ObjectRef<'_>) -> bool {
        let any = |globs: &[Glob], name: Option<&str>| {
            globs.is_empty() || name.is_some_and(|name| globs.iter().any(|glob| glob.matches(name)))
        };
        (self.kinds.is_empty()
            || self
                .kinds
                .iter()
                .any(|kind| Kind::parse(kind) == target.kind))
            && any(&self.namespaces, target.namespace)
            && any(&self.names, Some(target.name))
    }

    /// Whether it matches every object that `inner` does. In doubt it does not.
    pub fn contains(&self, inner: &Self) -> bool {
        let Self {
            kinds,
            namespaces,
            names,
            selector,
        } = self;
        let listed = [selector.as_slice(), &inner.selector].concat();
        let is_implied = |wide: &Requirement| {
            accepted(&inner.selector, &listed, &wide.key).all(|it| wide.accepts(it))
        };
        // No glob of namespaces matches an object that is in none.
        let is_in_namespace =
            |kind: Kind<'_>| kind == kinds::NAMESPACE || !kind.is_cluster_scoped();
        let has_namespace = !inner.namespaces.is_empty()
            || (!inner.kinds.is_empty()
                && inner
                    .kinds
                    .iter()
                    .all(|kind| is_in_namespace(Kind::parse(kind))));
        (kinds.is_empty()
            || (!inner.kinds.is_empty() && inner.kinds.iter().all(|kind| kinds.contains(kind))))
            && (namespaces.is_empty() || (has_namespace && contain(namespaces, &inner.namespaces)))
            && contain(names, &inner.names)
            && selector.iter().all(is_implied)
    }

    /// Whether one write can match both. Selectors are no obstacle, since a write can change a
    /// label.
    pub fn may_meet(&self, other: &Self) -> bool {
        (self.kinds.is_empty()
            || other.kinds.is_empty()
            || self.kinds.iter().any(|kind| other.kinds.contains(kind)))
            && overlap(&self.namespaces, &other.namespaces)
            && overlap(&self.names, &other.names)
    }

    pub fn selects<'v>(&self, label: impl Fn(&str) -> Option<&'v str>) -> bool {
        self.selector
            .iter()
            .all(|requirement| requirement.accepts(label(&requirement.key)))
    }
}

pub(super) fn or_any(globs: &[Glob]) -> Vec<Glob> {
    if globs.is_empty() {
        vec![Glob::new("*")]
    } else {
        globs.to_vec()
    }
}

fn contain(outer: &[Glob], inner: &[Glob]) -> bool {
    outer.is_empty()
        || or_any(inner)
            .iter()
            .all(|glob| outer.iter().any(|wide| wide.contains(glob)))
}

/// Whether one name can fit both lists, of which an empty one takes any.
pub(super) fn overlap(ours: &[Glob], theirs: &[Glob]) -> bool {
    ours.is_empty()
        || theirs.is_empty()
        || ours
            .iter()
            .any(|a| theirs.iter().any(|b| a.overlap(b).is_some()))
}

/// The values of a label that `selector` accepts, among absence, one unlisted value, and all that
/// `listed` lists.
pub(super) fn accepted<'a>(
    selector: &'a [Requirement],
    listed: &'a [Requirement],
    key: &'a str,
) -> impl Iterator<Item = Option<&'a str>> {
    let values = listed
        .iter()
        .flat_map(|requirement| &requirement.values)
        .map(|value| Some(value.as_str()));
    let on_key = move || {
        selector
            .iter()
            .filter(move |requirement| requirement.key == key)
    };
    let candidates = values.chain([None, Some("(any other)")]);
    candidates.filter(move |value| on_key().all(|requirement| requirement.accepts(*value)))
}

impl Selector {
    pub fn accepts(&self, labels: &BTreeMap<String, String>) -> bool {
        let mut wanted = self.match_labels.iter();
        wanted.all(|(key, value)| labels.get(key) == Some(value))
            && self
                .match_expressions
                .iter()
                .all(|it| it.accepts(labels.get(&it.key).map(String::as_str)))
    }
}

impl Requirement {
    pub fn accepts(&self, value: Option<&str>) -> bool {
        let is_listed =
            || value.is_some_and(|value| self.values.iter().any(|listed| listed == value));
        match self.operator {
            Operator::In => is_listed(),
            Operator::NotIn => !is_listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
        }
    }
}

/// Positions in a list of documents, by the namespaces that they match.
#[derive(Default)]
pub(super) struct ByNamespace {
    anywhere: Vec<usize>,
    somewhere: GlobIndex<usize>,
}

impl ByNamespace {
    pub fn insert(&mut self, namespaces: &[Glob], position: usize) {
        if namespaces.is_empty() {
            self.anywhere.push(position);
        }
        namespaces
            .iter()
            .for_each(|glob| self.somewhere.insert(glob.clone(), position));
    }

    /// The positions of the documents that match a namespace: in no order, and with a repeat where
    /// two of a document's globs match.
    pub fn candidates(&self, namespace: Option<&str>) -> impl Iterator<Item = usize> {
        self.anywhere
            .iter()
            .chain(
                namespace
                    .into_iter()
                    .flat_map(|name| self.somewhere.matching(name)),
            )
            .copied()
    }
}
