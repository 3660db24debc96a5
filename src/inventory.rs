//! What the loops produce together: the objects in a cluster or in several repositories, and who declares each.
//! Everything here only reads.

mod cache;
mod facts;
mod live;
mod loops;
pub mod merge;
mod repos;
mod revisions;
pub mod secrets;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub use self::cache::keep_facts;
pub use self::facts::{Summary, facts};
pub use self::live::Live;
pub use self::loops::{Loop, Loops, Unmanaged};
pub use self::repos::{RepoArgs, Repos};
pub use self::revisions::argo_sources;
use crate::engine::{Request, Revision, Writer};
use crate::k8s::{Kind, kinds};
use crate::policy::{Claim, ObjectRef, Operation, Policy};

/// An object's identity. A Namespace is in itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId {
    pub namespace: String,
    kind: String,
    pub name: String,
}

impl ObjectId {
    pub fn new(kind: Kind<'_>, namespace: &str, name: &str) -> Self {
        let namespace = if kind == kinds::NAMESPACE { name } else { namespace };
        Self { namespace: namespace.to_owned(), kind: kind.to_string(), name: name.to_owned() }
    }

    pub fn kind(&self) -> Kind<'_> {
        Kind::parse(&self.kind)
    }

    pub fn target(&self) -> ObjectRef<'_> {
        ObjectRef::new(self.kind(), &self.namespace, &self.name)
    }

    /// The question whether `writer` could create the object as it is.
    pub fn creation<'a>(&'a self, writer: Writer<'a>, json: &'a str) -> Request<'a> {
        let (kind, namespace, name) = (self.kind(), &self.namespace, &self.name);
        Request {
            writer,
            operation: Operation::Create,
            kind,
            subresource: "",
            namespace,
            name,
            new: Some(json),
            old: None,
            facts: None,
            revision: Revision::Unread,
        }
    }

    /// The claims in force on the object, highest first.
    pub fn claims<'p>(&self, policy: &'p Policy, metadata: &Metadata) -> Vec<&'p Claim> {
        policy.claims_in_force(self.target(), |claim| claim.objects.selects(|key| metadata.label(key)))
    }
}

impl Display for ObjectId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.target().fmt(f)
    }
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    #[serde(deserialize_with = "or_absent")]
    pub name: String,
    #[serde(deserialize_with = "or_absent")]
    pub namespace: String,
    #[serde(deserialize_with = "or_absent")]
    pub uid: String,
    #[serde(deserialize_with = "or_absent")]
    pub generation: i64,
    pub deletion_timestamp: Option<String>,
    #[serde(deserialize_with = "marks")]
    pub labels: BTreeMap<String, String>,
    #[serde(deserialize_with = "marks")]
    pub annotations: BTreeMap<String, String>,
    #[serde(deserialize_with = "or_absent")]
    owner_references: Vec<Owner>,
}

/// A key with nothing after it, as rendered charts often have, is null.
fn or_absent<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn marks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, String>, D::Error> {
    let marks: BTreeMap<String, Option<String>> = or_absent(deserializer)?;
    Ok(marks.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Owner {
    api_version: String,
    kind: String,
    #[serde(deserialize_with = "or_absent")]
    controller: bool,
}

/// As much of an object's `metadata` as `T` has. Empty where it cannot be read.
pub fn metadata_of<T: Default + DeserializeOwned>(object_json: &str) -> T {
    #[derive(Deserialize)]
    struct Envelope<T> {
        metadata: T,
    }
    serde_json::from_str::<Envelope<T>>(object_json).map(|object| object.metadata).unwrap_or_default()
}

impl Metadata {
    /// Empty where it cannot be read. The engine then says why.
    pub fn of(object_json: &str) -> Self {
        metadata_of(object_json)
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key).map(String::as_str)
    }

    /// Whether Istio only logs what this AuthorizationPolicy would do. It reads the value with Go's ParseBool.
    pub fn is_dry_run(&self) -> bool {
        let value = self.annotations.get("istio.io/dry-run");
        value.is_some_and(|value| matches!(value.as_str(), "1" | "t" | "T" | "true" | "True" | "TRUE"))
    }

    pub fn controller(&self) -> Option<Kind<'_>> {
        self.owner_references
            .iter()
            .find(|owner| owner.controller)
            .map(|owner| Kind::of(&owner.api_version, &owner.kind))
    }
}

/// An object of the cluster or of a repository.
pub struct Resource<'a> {
    pub id: ObjectId,
    pub metadata: Metadata,
    pub json: &'a str,
    is_stored: bool,
    value: OnceCell<Value>,
}

impl<'a> Resource<'a> {
    pub fn new(kind: Kind<'_>, json: &'a str) -> Self {
        let metadata = Metadata::of(json);
        Self {
            id: ObjectId::new(kind, &metadata.namespace, &metadata.name),
            metadata,
            json,
            is_stored: true,
            value: OnceCell::new(),
        }
    }

    pub fn declared(id: ObjectId, json: &'a str) -> Self {
        Self { id, metadata: Metadata::of(json), json, is_stored: false, value: OnceCell::new() }
    }

    pub fn creation<'r>(&'r self, writer: Writer<'r>) -> Request<'r> {
        let revision = if self.is_stored { Revision::Unread } else { Revision::ToCome };
        Request { revision, ..self.id.creation(writer, self.json) }
    }

    /// What keeps the object, where that is a controller and not a person or a loop.
    pub fn controller(&self) -> Option<&str> {
        // istiod makes its GatewayClasses with no owner or label.
        let is_istiods = self.id.kind() == kinds::GATEWAY_CLASS
            && crate::json::text(self.value(), "/spec/controllerName").starts_with("istio.io/");
        self.metadata.controller().map(|owner| owner.name).or(is_istiods.then_some("istiod"))
    }

    pub fn value(&self) -> &Value {
        self.value.get_or_init(|| self.json.parse().unwrap_or_default())
    }
}
