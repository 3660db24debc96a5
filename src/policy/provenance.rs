//! The stamps that say where a mesh object's spec came from, and which account may supply a commit.

use super::field::Field;
use super::format;
use crate::gitops::{argocd, flux};
use crate::k8s::names::{is_name, service_account};
use crate::k8s::{ObjectId, kinds};

pub const COMMIT: &str = "demarc.dev/commit";
pub const DIGEST: &str = "demarc.dev/digest";
pub const AUTHORITY: &str = "demarc.dev/authority";
pub const STAMPS: [&str; 3] = [COMMIT, DIGEST, AUTHORITY];
/// The last `metadata.generation` at which a Kustomization's write had a commit and the right digest. It is left
/// out where that is 1.
pub const GENERATION: &str = "demarc.dev/generation";

/// Whether demarc writes this annotation where stamps are on.
pub fn is_stamp(key: &str) -> bool {
    STAMPS.contains(&key) || key == GENERATION
}

pub struct Provenance {
    pub stamps: bool,
    /// The namespace of the account that applies a loop of Flux which names none. `None` is the
    /// loop's own.
    pub flux_namespace: Option<String>,
    pub flux_account: String,
    pub argo_namespace: String,
}

impl Provenance {
    pub(super) fn compile(written: &format::Provenance, at: &Field<'_>) -> Self {
        let account = written
            .flux_account
            .as_deref()
            .unwrap_or("flux-system/kustomize-controller");
        let (namespace, name) = account
            .split_once('/')
            .map_or((None, account), |(namespace, name)| (Some(namespace), name));
        if !(namespace.is_none_or(is_name) && is_name(name)) {
            at.key("fluxAccount")
                .error("expected a service account, as NAMESPACE/NAME or NAME");
        }
        let argo_namespace = written
            .argo_namespace
            .as_deref()
            .unwrap_or(argocd::NAMESPACE)
            .to_owned();
        if !is_name(&argo_namespace) {
            at.key("argoNamespace")
                .error("expected the name of a namespace");
        }
        let flux_namespace = namespace.map(str::to_owned);
        let flux_account = name.to_owned();
        Self {
            stamps: written.stamp,
            flux_namespace,
            flux_account,
            argo_namespace,
        }
    }

    /// The namespace and name of the account that applies this loop of Flux, if it has no
    /// `serviceAccountName`.
    pub fn default_account<'a>(&'a self, id: &'a ObjectId) -> (&'a str, &'a str) {
        let is_other_controller =
            id.kind() == kinds::FLUX_HELM_RELEASE && self.flux_account == flux::MANAGER;
        let name = if is_other_controller {
            flux::HELM_MANAGER
        } else {
            self.flux_account.as_str()
        };
        (
            self.flux_namespace.as_deref().unwrap_or(&id.namespace),
            name,
        )
    }

    /// Whether `user` applies this loop of Flux, which has this `serviceAccountName`.
    pub fn applies(&self, user: &str, id: &ObjectId, account: Option<&str>) -> bool {
        service_account(user)
            == Some(account.map_or(self.default_account(id), |name| (&id.namespace, name)))
    }

    /// Whether `user` could be the loop's account, as far as can be told without reading the loop.
    pub fn may_apply(&self, user: &str, id: &ObjectId) -> bool {
        let Some((namespace, _)) = service_account(user) else {
            return false;
        };
        // An AppProject can name an account of any namespace.
        id.kind() == kinds::ARGO_APPLICATION
            || namespace == id.namespace
            || self.applies(user, id, None)
    }
}
