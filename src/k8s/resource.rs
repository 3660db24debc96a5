//! An object of a cluster or of a repository, with its name.

use std::sync::Arc;

use super::kinds::{self, Kind};
use super::object::{Node, Object};
use super::parse::Extent;
use super::reference::ObjectId;

pub struct Resource<'a> {
    pub id: ObjectId,
    pub json: &'a str,
    /// Whether it comes from a cluster, and not from a manifest.
    pub is_stored: bool,
    /// What its Namespace's labels say, where those were read and name a mode.
    pub is_in_ambient_mode: Option<bool>,
    /// Its Namespace as a Rule reads it, where that was read.
    pub namespace_object: Option<Arc<str>>,
    object: Object<'a>,
}

impl<'a> Resource<'a> {
    pub fn stored(kind: Kind<'_>, json: &'a str) -> Self {
        let object = Self::parse(json);
        let metadata: Node = object.root().peek("metadata");
        let id = ObjectId::new(
            kind,
            metadata.text_at("namespace"),
            metadata.text_at("name"),
        );
        Self {
            id,
            json,
            is_stored: true,
            is_in_ambient_mode: None,
            namespace_object: None,
            object,
        }
    }

    pub fn declared(id: ObjectId, json: &'a str) -> Self {
        Self {
            id,
            json,
            is_stored: false,
            is_in_ambient_mode: None,
            namespace_object: None,
            object: Self::parse(json),
        }
    }

    /// An object that is past a limit still needs its name, for the finding that says so.
    fn parse(json: &'a str) -> Object<'a> {
        Object::parse(json, Extent::WithStatus)
            .or_else(|_| Object::parse(json, Extent::Metadata))
            .unwrap_or_default()
    }

    pub fn root(&self) -> Node<'_> {
        self.object.root()
    }

    /// The controller that keeps the object, if it is not kept by a person or a loop.
    pub fn controller(&self) -> Option<&str> {
        if let Some(owner) = self.root().controlling_owner() {
            return Some(owner.text_at("kind"));
        }
        if self.has_gateway_owner() {
            return Some(kinds::GATEWAY.name);
        }
        // istiod makes its GatewayClasses with no owner or label.
        let controller = self.root().text_at("spec.controllerName");
        (self.id.kind() == kinds::GATEWAY_CLASS && controller.starts_with("istio.io/"))
            .then_some("istiod")
    }

    /// Whether a Gateway owns the object. istiod does not mark that reference as controlling.
    pub fn has_gateway_owner(&self) -> bool {
        let mut owners = self.root().at("metadata.ownerReferences").children();
        owners.any(|it| Kind::of(it.text_at("apiVersion"), it.text_at("kind")) == kinds::GATEWAY)
    }
}
