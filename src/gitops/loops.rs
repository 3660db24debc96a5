//! An index of loops, by the objects that each declares.

use std::collections::{HashMap, HashSet};

use super::helm;
use super::tool::Loop;
use crate::k8s::{Kind, Node, ObjectId, Resource, kinds};
use crate::text::listed;

/// An object that no loop is known to declare.
pub enum Unmanaged {
    Orphan,
    /// Why it cannot be told.
    Unknown(String),
}

#[derive(Default)]
pub struct Loops {
    pub all: Vec<Loop>,
    /// Namespace and name of each Helm release. Without them, Helm's annotations are taken at their
    /// word.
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
            if loops.last() != Some(&self.all.len()) {
                loops.push(self.all.len());
            }
        }
        self.by_label.insert(one.label.clone(), self.all.len());
        self.all.push(one);
    }

    pub fn declaring(&self, id: &ObjectId) -> impl Iterator<Item = &Loop> + use<'_> {
        self.by_object
            .get(id)
            .into_iter()
            .flatten()
            .filter_map(|index| self.all.get(*index))
    }

    /// The loop with this label.
    pub fn named(&self, label: &str) -> Option<&Loop> {
        self.all.get(*self.by_label.get(label)?)
    }

    pub fn objects(&self) -> impl Iterator<Item = &ObjectId> {
        self.by_object.keys()
    }

    /// The Flux loop that an object's labels name. Anyone can write those, so they are no proof.
    pub fn labelled(&self, object: Node<'_>) -> Option<&Loop> {
        let named = |kind: Kind<'_>| {
            let label = |key: &str| object.label(&format!("{}/{key}", kind.group));
            self.by_label.get(&format!(
                "{} {}/{}",
                kind.name,
                label("namespace")?,
                label("name")?
            ))
        };
        self.all
            .get(*named(kinds::FLUX_KUSTOMIZATION).or_else(|| named(kinds::FLUX_HELM_RELEASE))?)
    }

    /// What to make of an object that none of these loops declares.
    pub fn undeclared(&self) -> Unmanaged {
        if self.unread.is_empty() {
            return Unmanaged::Orphan;
        }
        let unread = listed(&self.unread);
        Unmanaged::Unknown(format!(
            "whether it is in Git cannot be told, since {unread} could not be read"
        ))
    }

    /// `None` if a loop or a Helm release accounts for the object.
    pub fn unmanaged(&self, resource: &Resource<'_>) -> Option<Unmanaged> {
        let exists = |release| {
            self.helm_releases
                .as_ref()
                .is_none_or(|all| all.contains(&release))
        };
        if self.declaring(&resource.id).next().is_some()
            || helm::release(resource.root()).is_some_and(exists)
        {
            return None;
        }
        Some(match (self.undeclared(), self.labelled(resource.root())) {
            (
                Unmanaged::Orphan,
                Some(Loop {
                    label,
                    inventory: None,
                    ..
                }),
            ) => Unmanaged::Unknown(format!(
                "its labels name {label}, which has no inventory yet"
            )),
            (unmanaged, _) => unmanaged,
        })
    }
}
