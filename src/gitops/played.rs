//! What a loop adds to the manifests that it applies, for the commands that play a loop.

use serde_json::{Value, json};

use super::marks::manager_of;
use super::{argocd, flux};
use crate::k8s::names::namespaced;
use crate::k8s::{Kind, ObjectId, kinds};

const KINDS: [Kind; 3] = [
    kinds::FLUX_KUSTOMIZATION,
    kinds::FLUX_HELM_RELEASE,
    kinds::ARGO_APPLICATION,
];

/// A Kustomization, HelmRelease or Application.
#[derive(Clone)]
pub struct PlayedLoop(pub ObjectId);

impl PlayedLoop {
    /// Reads `KIND NAMESPACE/NAME`, such as `Kustomization shop/apps`.
    pub fn parse(text: &str) -> Option<Self> {
        let (kind, name) = text.split_once(' ')?;
        let kind = KINDS.into_iter().find(|known| known.name == kind)?;
        let (namespace, name) = namespaced(name).ok()?;
        Some(Self(ObjectId::new(kind, &namespace, &name)))
    }

    /// Stands for the loop of a repository, where the real one is not known.
    pub fn of_repository(position: usize) -> Self {
        Self(ObjectId::new(
            kinds::FLUX_KUSTOMIZATION,
            "repositories",
            &format!("repository-{position}"),
        ))
    }

    pub fn field_manager(&self) -> &'static str {
        manager_of(self.0.kind()).unwrap_or(flux::MANAGER)
    }

    /// The loop's tracking marks for an object, as a JSON merge patch. Argo CD runs in
    /// `argo_namespace`.
    pub fn marks(&self, object: &ObjectId, argo_namespace: &str) -> Value {
        let ObjectId {
            namespace, name, ..
        } = &self.0;
        if self.0.kind() != kinds::ARGO_APPLICATION {
            let group = self.0.kind().group;
            let labels =
                json!({format!("{group}/name"): name, format!("{group}/namespace"): namespace});
            return json!({"metadata": {"labels": labels}});
        }
        let application = if namespace == argo_namespace {
            name.clone()
        } else {
            format!("{namespace}_{name}")
        };
        let kind = object.kind();
        let id = format!(
            "{application}:{}/{}:{}/{}",
            kind.group, kind.name, object.namespace, object.name
        );
        json!({"metadata": {"annotations": {argocd::TRACKING_ID: id}}})
    }
}
