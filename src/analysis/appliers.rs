//! The accounts as which the loops in some files apply their manifests.

use std::collections::HashMap;

use crate::gitops::{argocd, flux};
use crate::k8s::names::account_user;
use crate::k8s::{Resource, kinds};
use crate::policy::Policy;
use crate::source::{Applier, Manifest};

pub struct Accounts<'a> {
    policy: &'a Policy,
    /// Argo CD's AppProjects, by name.
    projects: HashMap<&'a str, &'a Manifest>,
}

impl<'a> Accounts<'a> {
    pub fn new(policy: &'a Policy, manifests: impl Iterator<Item = &'a Manifest>) -> Self {
        let projects = manifests.filter(|it| it.kind() == kinds::ARGO_PROJECT);
        Self {
            policy,
            projects: projects.map(|it| (it.name.as_str(), it)).collect(),
        }
    }

    /// The user who writes a manifest. `None` if no loop applies it, or the files do not tell.
    pub fn of(&self, manifest: &Manifest) -> Option<String> {
        let Applier { id, object, .. } = manifest.applier.as_deref()?;
        let json = object.to_string();
        let resource = Resource::declared(id.clone(), &json);
        let one = resource.root();
        if id.kind() == kinds::ARGO_APPLICATION {
            let project = self.projects.get(one.text_at("spec.project"))?;
            let json = project.json();
            let project = Resource::declared(project.id(), &json);
            return argocd::impersonated(one, project.root()).filter(|_| argocd::is_here(one));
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
}
