//! Names an object. A Namespace is in itself, and any other cluster-scoped object is in no
//! namespace.

use std::fmt::{self, Display, Formatter};

use super::kinds::{self, Kind};
use crate::text::non_empty;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ObjectRef<'a> {
    pub kind: Kind<'a>,
    pub namespace: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> ObjectRef<'a> {
    /// An empty `namespace` is none.
    pub fn new(kind: Kind<'a>, namespace: &'a str, name: &'a str) -> Self {
        Self {
            kind,
            namespace: non_empty(namespace),
            name,
        }
    }
}

impl Display for ObjectRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self {
            kind,
            namespace,
            name,
        } = self;
        match namespace {
            Some(namespace) if *kind != kinds::NAMESPACE => {
                write!(f, "{} {namespace}/{name}", kind.name)
            }
            _ => write!(f, "{} {name}", kind.name),
        }
    }
}

/// The owned form of an [`ObjectRef`].
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct ObjectId {
    pub namespace: String,
    kind: String,
    pub name: String,
}

impl ObjectId {
    pub fn new(kind: Kind<'_>, namespace: &str, name: &str) -> Self {
        let namespace = if kind == kinds::NAMESPACE {
            name
        } else {
            namespace
        };
        Self {
            namespace: namespace.to_owned(),
            kind: match kind.group {
                "" => kind.name.to_owned(),
                group => [kind.name, group].join("."),
            },
            name: name.to_owned(),
        }
    }

    pub fn kind(&self) -> Kind<'_> {
        Kind::parse(&self.kind)
    }

    pub fn target(&self) -> ObjectRef<'_> {
        ObjectRef::new(self.kind(), &self.namespace, &self.name)
    }
}

impl Display for ObjectId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.target().fmt(f)
    }
}
