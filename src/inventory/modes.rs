//! What is kept of the Namespaces that have been read, for judging the objects in them one by one.

use std::collections::HashMap;
use std::sync::Arc;

use crate::k8s::{Resource, kinds, namespace_object};
use crate::mesh::DataPlane;
use crate::source::Manifest;

#[derive(Default)]
pub struct NamespaceModes(HashMap<String, Known>);

struct Known {
    mode: Option<DataPlane>,
    object: Arc<str>,
}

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

    /// Remembers a Namespace, and passes over any other object.
    pub fn note(&mut self, resource: &Resource<'_>) {
        if let Some(object) = namespace_object::of(resource) {
            // A second manifest of the Namespace that names no mode leaves the first one's.
            let earlier = || self.0.get(&resource.id.name)?.mode;
            let mode: Option<DataPlane> = DataPlane::of_namespace(resource.root()).or_else(earlier);
            self.0
                .insert(resource.id.name.clone(), Known { mode, object });
        }
    }

    /// The object with its Namespace and the mode of that.
    pub fn place<'r>(&self, mut resource: Resource<'r>) -> Resource<'r> {
        if let Some(Known { mode, object }) = self.0.get(&resource.id.namespace) {
            resource.is_in_ambient_mode = mode.map(|mode| mode == DataPlane::Ambient);
            resource.namespace_object = Some(object.clone());
        }
        resource
    }
}
