//! The modes of the Namespaces that have been read, for judging the objects in them one by one.

use std::collections::HashMap;

use crate::k8s::{Resource, kinds};
use crate::mesh::DataPlane;
use crate::source::Manifest;

#[derive(Default)]
pub struct NamespaceModes(HashMap<String, DataPlane>);

impl NamespaceModes {
    pub fn of_manifests<'m>(all: impl IntoIterator<Item = &'m Manifest>) -> Self {
        let mut modes = Self::default();
        for manifest in all {
            let id = manifest.id();
            if id.kind() == kinds::NAMESPACE {
                modes.note(&Resource::declared(id, &manifest.json()));
            }
        }
        modes
    }

    /// Remembers the mode of a Namespace, and passes over any other object.
    pub fn note(&mut self, resource: &Resource<'_>) {
        if resource.id.kind() == kinds::NAMESPACE
            && let Some(mode) = DataPlane::of_namespace(resource.root())
        {
            self.0.insert(resource.id.name.clone(), mode);
        }
    }

    /// The object with the mode of its namespace.
    pub fn place<'r>(&self, mut resource: Resource<'r>) -> Resource<'r> {
        let mode = self.0.get(&resource.id.namespace);
        resource.is_in_ambient_mode = mode.map(|mode| *mode == DataPlane::Ambient);
        resource
    }
}
