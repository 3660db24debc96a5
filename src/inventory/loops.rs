//! The GitOps loops, and which objects each says are its own.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::revisions::Revisions;
use super::{Metadata, ObjectId, Resource};
use crate::json::{items, text};
use crate::k8s::{Kind, kinds};
use crate::policy::{Policy, TeamId, account_user};
use crate::text::listed;

#[derive(Clone, PartialEq)]
pub struct Loop {
    /// Such as `Kustomization flux-system/apps`, or a repository's path.
    pub label: String,
    pub is_kustomization: bool,
    /// An Argo CD Application whose destination does not say that it is this cluster.
    pub may_be_elsewhere: bool,
    /// The user that it writes as, where it says.
    pub account: Option<String>,
    /// Set for a repository, whose team is given.
    pub team: Option<TeamId>,
    /// `None` until it has applied something.
    pub inventory: Option<Vec<ObjectId>>,
    /// For a Kustomization of this cluster, and an Argo CD Application.
    pub revisions: Option<Revisions>,
}

/// An object that no loop is known to declare.
pub enum Unmanaged {
    Orphan,
    /// Why it cannot be told.
    Unknown(String),
}

impl Unmanaged {
    pub fn among(loops: &Loops) -> Self {
        match loops.unread.as_slice() {
            [] => Self::Orphan,
            unread => Self::Unknown(format!(
                "whether it is in Git cannot be told, since {} could not be read",
                listed(unread)
            )),
        }
    }
}

impl Loop {
    pub const KINDS: [Kind<'static>; 3] =
        [kinds::FLUX_KUSTOMIZATION, kinds::FLUX_HELM_RELEASE, kinds::ARGO_APPLICATION];

    pub fn read(kind: Kind<'_>, object: &Value) -> Self {
        let namespace = text(object, "/metadata/namespace");
        let account = Some(text(object, "/spec/serviceAccountName")).filter(|name| !name.is_empty());
        let of_flux = |entry: &Value| {
            let [namespace, rest] = text(entry, "/id").splitn(2, '_').collect::<Vec<_>>()[..] else { return None };
            let [name, group, rest] = rest.rsplitn(3, '_').collect::<Vec<_>>()[..] else { return None };
            // Flux writes the colons in the names of RBAC objects as two underscores.
            Some(ObjectId::new(Kind { name, group }, namespace, &rest.replace("__", ":")))
        };
        let of_argo = |entry: &Value| {
            ObjectId::new(
                Kind { name: text(entry, "/kind"), group: text(entry, "/group") },
                text(entry, "/namespace"),
                text(entry, "/name"),
            )
        };
        let inventory = if kind == kinds::ARGO_APPLICATION {
            // Argo CD also lists what has left Git and is not pruned yet.
            let is_in_git = |entry: &&Value| entry.get("requiresPruning") != Some(&Value::Bool(true));
            object
                .pointer("/status/resources")
                .map(|list| items(list, "").iter().filter(is_in_git).map(of_argo).collect())
        } else if object.pointer("/spec/kubeConfig").is_some() {
            // Its objects are in another cluster.
            Some(Vec::new())
        } else {
            object
                .pointer("/status/inventory")
                .map(|inventory| items(inventory, "/entries").iter().filter_map(of_flux).collect())
        };
        let may_be_elsewhere = kind == kinds::ARGO_APPLICATION
            && !(matches!(text(object, "/spec/destination/name"), "" | "in-cluster")
                && matches!(text(object, "/spec/destination/server"), "" | "https://kubernetes.default.svc"));
        Self {
            label: format!("{} {namespace}/{}", kind.name, text(object, "/metadata/name")),
            account: account.map(|name| account_user(namespace, name)),
            is_kustomization: kind == kinds::FLUX_KUSTOMIZATION,
            may_be_elsewhere,
            team: None,
            inventory,
            revisions: Revisions::read(kind, object).filter(|_| !may_be_elsewhere),
        }
    }

    /// The highest team that it acts as.
    pub fn team(&self, policy: &Policy) -> Option<TeamId> {
        self.team.or_else(|| Some(policy.highest(&policy.teams_of(self.account.as_ref()?))?.id))
    }
}

#[derive(Default)]
pub struct Loops {
    pub all: Vec<Loop>,
    /// Namespace and name of each Helm release. Without them, Helm's annotations are taken at their word.
    pub helm_releases: Option<HashSet<(String, String)>>,
    /// The sources that could not be read.
    pub unread: Vec<String>,
    by_object: HashMap<ObjectId, Vec<usize>>,
    by_label: HashMap<String, usize>,
}

impl Loops {
    pub fn add(&mut self, one: Loop) {
        for id in one.inventory.iter().flatten() {
            let loops = self.by_object.entry(id.clone()).or_default();
            loops.extend((loops.last() != Some(&self.all.len())).then_some(self.all.len()));
        }
        self.by_label.insert(one.label.clone(), self.all.len());
        self.all.push(one);
    }

    pub fn declaring(&self, id: &ObjectId) -> impl Iterator<Item = &Loop> + use<'_> {
        self.by_object.get(id).into_iter().flatten().filter_map(|index| self.all.get(*index))
    }

    pub fn objects(&self) -> impl Iterator<Item = &ObjectId> {
        self.by_object.keys()
    }

    /// The Flux loop that an object's labels name. Anyone can write those, so it accounts for nothing.
    pub fn labelled(&self, metadata: &Metadata) -> Option<&Loop> {
        let named = |kind: Kind<'_>| {
            let label = |key: &str| metadata.label(&format!("{}/{key}", kind.group));
            self.by_label.get(&format!("{} {}/{}", kind.name, label("namespace")?, label("name")?))
        };
        self.all.get(*named(kinds::FLUX_KUSTOMIZATION).or_else(|| named(kinds::FLUX_HELM_RELEASE))?)
    }

    /// `None` if a loop or a Helm release accounts for the object.
    pub fn unmanaged(&self, resource: &Resource<'_>) -> Option<Unmanaged> {
        if self.declaring(&resource.id).next().is_some() || self.has_release_of(&resource.metadata) {
            return None;
        }
        Some(match (Unmanaged::among(self), self.labelled(&resource.metadata)) {
            (Unmanaged::Orphan, Some(Loop { label, inventory: None, .. })) => {
                Unmanaged::Unknown(format!("its labels name {label}, which has no inventory yet"))
            }
            (unmanaged, _) => unmanaged,
        })
    }

    fn has_release_of(&self, metadata: &Metadata) -> bool {
        let annotation = |key: &str| metadata.annotations.get(key).cloned();
        let release = annotation("meta.helm.sh/release-namespace").zip(annotation("meta.helm.sh/release-name"));
        release.is_some_and(|release| self.helm_releases.as_ref().is_none_or(|all| all.contains(&release)))
    }
}
