//! The accounts as which the loops in some files apply their manifests.

use std::collections::HashMap;

use serde_json::json;

use crate::cluster::argo_projects::{self, SETTINGS, Settings};
use crate::gitops::{argocd, flux};
use crate::k8s::names::account_user;
use crate::k8s::{Node, ObjectRef, Resource, kinds};
use crate::policy::Policy;
use crate::source::{Applier, Manifest, Tree};

pub struct Accounts<'a> {
    policy: &'a Policy,
    /// The JSON of Argo CD's AppProjects, by name.
    projects: HashMap<&'a str, String>,
    /// Argo CD's settings, if the files hold them.
    settings: Option<Settings>,
}

impl<'a> Accounts<'a> {
    pub fn new(policy: &'a Policy, manifests: impl Iterator<Item = &'a Manifest>) -> Self {
        let home: &str = &policy.provenance.argo_namespace;
        let mut projects: Vec<&Manifest> = Vec::new();
        let mut settings: Option<Settings> = None;
        for manifest in manifests {
            if manifest.kind() == kinds::ARGO_PROJECT {
                projects.push(manifest);
            } else if manifest.target() == ObjectRef::new(kinds::CONFIG_MAP, home, SETTINGS) {
                let data = manifest.tree.get("data").map(Tree::to_json);
                let data = data.filter(|it| !it.is_null()).unwrap_or(json!({}));
                settings = serde_json::from_value(data).ok();
            }
        }
        // Argo CD reads only its own namespace, but a file may leave that to `kubectl -n`.
        projects.sort_by_key(|it| it.namespace == home);
        Self {
            policy,
            projects: HashMap::from_iter(projects.iter().map(|it| (it.name.as_str(), it.json()))),
            settings,
        }
    }

    /// The user who writes a manifest. `None` if no loop applies it, or the files do not tell.
    pub fn of(&self, manifest: &Manifest) -> Option<String> {
        let Applier { id, object, .. } = manifest.applier.as_deref()?;
        let json = object.to_string();
        let resource = Resource::declared(id.clone(), &json);
        let one = resource.root();
        if id.kind() == kinds::ARGO_APPLICATION {
            return self.of_application(one).filter(|_| argocd::is_here(one));
        }
        if id.kind().name == "ApplicationSet" && self.settings.is_some() {
            let home: &str = &self.policy.provenance.argo_namespace;
            return Some(account_user(home, argocd::SET_ACCOUNT));
        }
        if !kinds::FLUX_LOOPS.contains(&id.kind()) {
            return None;
        }
        let (namespace, name) = match flux::service_account_name(one) {
            Some(name) => (id.namespace.as_str(), name),
            // The user is the one in the kubeconfig.
            None if flux::is_remote(one) => return None,
            None => self.policy.provenance.default_account(id),
        };
        Some(account_user(namespace, name))
    }

    /// Without the settings, a project that names accounts is taken for a sign that they are used.
    fn of_application(&self, application: Node<'_>) -> Option<String> {
        let home: &str = &self.policy.provenance.argo_namespace;
        let project = |name: &str| self.projects.get(name).map(String::as_str);
        match &self.settings {
            Some(settings) => argo_projects::user(application, home, settings, project),
            None => argo_projects::impersonated(application, &Settings::new(), project),
        }
    }
}

/// Whether Argo CD applies a manifest, and would leave it in the cluster once it is gone from Git.
pub fn is_kept_by_argo(manifest: &Manifest) -> bool {
    let applier = manifest.applier.as_deref();
    let Some(applier) = applier.filter(|it| it.id.kind() == kinds::ARGO_APPLICATION) else {
        return false;
    };
    let (json, loop_json) = (manifest.json(), applier.object.to_string());
    let object = Resource::declared(manifest.id(), &json);
    let application = Resource::declared(applier.id.clone(), &loop_json);
    argocd::outlives(object.root(), &object.id, application.root())
}

/// Whether Flux applies a manifest that tells it, or Helm, not to delete the object.
pub fn is_kept_by_flux(manifest: &Manifest) -> bool {
    let json: String = manifest.json();
    let resource = Resource::declared(manifest.id(), &json);
    let object: Node<'_> = resource.root();
    match manifest.applier.as_deref().map(|it| it.id.kind()) {
        Some(kinds::FLUX_KUSTOMIZATION) => object.marks().any(|mark| {
            mark.key() == "kustomize.toolkit.fluxcd.io/prune"
                && mark.peek_text() == Some("disabled")
        }),
        Some(kinds::FLUX_HELM_RELEASE) => {
            object.annotation("helm.sh/resource-policy").peek_text() == Some("keep")
        }
        _ => false,
    }
}
