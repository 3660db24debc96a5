//! Paths with wildcards and filters. A pattern covers everything below the values that it matches.

use serde_json::Value;

use super::kinds::{self, Kind};
use super::object::Node;
use super::path::{Path, Step};
use crate::glob::Glob;

#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    /// The values of a map under matching keys.
    Key(Glob),
    /// Every value of a map, and every entry of a list.
    Any,
    /// Those of them in which a key has a value. The key is held as the pattern that names it.
    Where(Box<Segment>, Value),
    /// One entry of a list. A claim cannot name a position, but `demarc who` can.
    Index(usize),
}

pub type Pattern = Vec<Segment>;

impl Segment {
    pub fn name(name: &str) -> Self {
        Self::Key(Glob::literal(name))
    }

    pub fn accepts_key(&self, key: &str) -> bool {
        matches!(self, Self::Key(glob) if glob.matches(key))
    }

    pub fn matches(&self, node: Node<'_>) -> bool {
        match self {
            Self::Key(glob) => !node.is_list_entry() && glob.matches(node.key()),
            Self::Any => true,
            Self::Where(key, value) => {
                node.is_map()
                    && node
                        .children()
                        .any(|child| key.accepts_key(child.key()) && child.to_scalar() == *value)
            }
            Self::Index(index) => node.is_list_entry() && node.index() == *index,
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Index(index) => index.to_string(),
            Self::Key(glob) => glob.to_string(),
            Self::Any => "*".to_owned(),
            Self::Where(key, value) => format!("?@.{}=={value}", key.describe()),
        }
    }

    /// Something that both match.
    fn common(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Key(a), Self::Key(b)) => a.overlap(b).map(|name| Self::name(&name)),
            (Self::Where(a, x), Self::Where(b, y)) if a == b && x != y => None,
            (Self::Any | Self::Where(..), Self::Key(_)) | (Self::Any, _) => Some(other.clone()),
            _ => Some(self.clone()),
        }
    }

    fn contains(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Key(a), Self::Key(b)) => a.contains(b),
            _ => self == other || *self == Self::Any,
        }
    }
}

pub fn label(key: Glob) -> Pattern {
    vec![
        Segment::name("metadata"),
        Segment::name("labels"),
        Segment::Key(key),
    ]
}

pub fn annotation(key: Glob) -> Pattern {
    vec![
        Segment::name("metadata"),
        Segment::name("annotations"),
        Segment::Key(key),
    ]
}

/// Metadata that the server keeps, or that any controller must be able to change.
pub const FREE_METADATA: [&str; 12] = [
    "name",
    "generateName",
    "namespace",
    "uid",
    "selfLink",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "finalizers",
];

/// Says whether no claim can cover the value at these keys from the root.
pub type IsFree<'f> = &'f dyn Fn(&[&str]) -> bool;

/// Whether no claim covers the value at these keys from the root.
pub fn is_free(kind: Kind<'_>, keys: &[&str]) -> bool {
    match keys {
        ["apiVersion" | "kind" | "status", ..] => true,
        // A Namespace's spec holds only its finalizers.
        ["spec", ..] => kind == kinds::NAMESPACE,
        ["metadata", "labels", key] => *key == "kubernetes.io/metadata.name",
        ["metadata", "annotations", key] => {
            *key == "kubectl.kubernetes.io/last-applied-configuration"
        }
        ["metadata", key, ..] => FREE_METADATA.contains(key),
        _ => false,
    }
}

/// A value that both patterns cover, as a pattern.
pub fn common(a: &[Segment], b: &[Segment]) -> Option<Pattern> {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    long.iter()
        .enumerate()
        .map(|(depth, segment)| segment.common(short.get(depth).unwrap_or(segment)))
        .collect()
}

pub fn contains(outer: &[Segment], inner: &[Segment]) -> bool {
    contains_common(outer, inner, &[])
}

/// Whether `outer` covers every value that both `a` and `b` cover. In doubt it does not.
pub fn contains_common(outer: &[Segment], a: &[Segment], b: &[Segment]) -> bool {
    let at = |depth: usize| a.get(depth).into_iter().chain(b.get(depth));
    outer
        .iter()
        .enumerate()
        .all(|(depth, segment)| at(depth).any(|inner| segment.contains(inner)))
}

/// The names with which a pattern starts.
pub fn leading_names(pattern: &[Segment]) -> Vec<&str> {
    let globs = pattern.iter().map_while(|segment| {
        if let Segment::Key(glob) = segment {
            Some(glob)
        } else {
            None
        }
    });
    globs.map(Glob::as_str).collect()
}

/// As Kubernetes writes paths, with `[*]` and `[?@.key==value]` where it matches many.
pub fn describe(pattern: &[Segment]) -> String {
    if pattern.is_empty() {
        return "the whole object".to_owned();
    }
    to_path(pattern).to_string()
}

pub fn to_path(pattern: &[Segment]) -> Path {
    let step = |segment: &Segment| match segment {
        Segment::Index(index) => Step::Index(*index),
        _ => Step::Key(segment.describe()),
    };
    Path(pattern.iter().map(step).collect())
}

/// Whether the pattern matches a value below `node` that passes `test`.
pub fn finds(node: Node<'_>, pattern: &[Segment], test: fn(Node<'_>) -> bool) -> bool {
    let Some((segment, rest)) = pattern.split_first() else {
        return test(node);
    };
    node.children()
        .any(|child| segment.matches(child) && finds(child, rest, test))
}

/// The values below `node` that the pattern matches.
pub fn select<'a>(node: Node<'a>, pattern: &[Segment]) -> Vec<Node<'a>> {
    let Some((segment, rest)) = pattern.split_first() else {
        return vec![node];
    };
    node.children()
        .filter(|child| segment.matches(*child))
        .flat_map(|child| select(child, rest))
        .collect()
}

/// Whether `node` is at or below a value that the pattern matches. It may be absent.
pub fn covers(pattern: &[Segment], node: Node<'_>) -> bool {
    let mut lineage: Vec<Node> = node.lineage().collect();
    let mut missing = node.missing_keys();
    pattern.iter().all(|segment| match lineage.pop() {
        Some(step) => segment.matches(step),
        None => missing
            .next()
            .is_some_and(|key| *segment == Segment::Any || segment.accepts_key(key)),
    })
}
