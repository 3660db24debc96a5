//! What the objects of a cluster or of some repositories do together, which shows only once all are
//! read.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::audience::{Audience, Place};
use crate::engine::{self, Facts, Finding};
use crate::gitops::Loops;
use crate::inventory;
use crate::k8s::{Node, ObjectId, Resource, kinds};
use crate::mesh::relative::{Relative, Shape};
use crate::mesh::{DataPlane, conditions};
use crate::policy::{Policy, Zone};

/// The relatives so far. Each has a summary as JSON: its labels, for the Exceptions that have a
/// selector, and the conditions that istiod finds unmet.
#[derive(Default)]
pub struct Together(Vec<(Relative, String)>);

/// The namespaces whose move to the other mode is rehearsed.
#[derive(Clone, Copy, PartialEq)]
pub enum Moves {
    /// Those in a mode that the policy does not enrol.
    Forced,
    /// Those too that have sidecars, if the policy enrols ambient mode.
    Possible,
}

impl Together {
    pub fn add(&mut self, resource: &Resource<'_>) {
        let object = resource.root();
        if let Some(relative) = Relative::of(&resource.id, object) {
            let labels = object.at("metadata.labels").to_json();
            let unmet = Value::from_iter(conditions::unmet(object).map(Node::to_json));
            let summary = json!({"metadata": {"labels": labels}, "status": {"conditions": unmet}});
            self.0.push((relative, summary.to_string()));
        }
    }

    fn facts(&self, policy: &Policy) -> Facts {
        inventory::of_relatives(policy, self.0.iter().map(|(relative, _)| relative.clone()))
    }

    /// The findings on each object that the audience may see.
    pub fn findings(
        self,
        audience: &Audience<'_>,
        loops: &Loops,
        moves: Moves,
        now: Timestamp,
    ) -> Vec<(ObjectId, Vec<Finding>)> {
        let policy = audience.policy;
        let facts = self.facts(policy);
        let mut all = Vec::new();
        for (relative, summary) in self.0 {
            if audience.place(&relative.id.namespace) != Place::Own {
                continue;
            }
            let mut findings = engine::beside(policy, &facts, &relative, &summary, now);
            if let Shape::Namespace(Some(mode)) = relative.shape
                && moves.includes(policy, &relative.id.name, mode)
            {
                findings.extend(engine::moved(policy, &facts, &relative.id, mode, now));
            }
            if !findings.is_empty() {
                audience.reword(&mut findings, &summary, loops);
                all.push((relative.id, findings));
            }
        }
        all
    }

    /// What would stop holding in each namespace that `new` lets move, or makes move, and `old`
    /// does not. A namespace whose labels were not read is in the one mode that `old` enrols.
    pub fn moves(&self, [old, new]: [&Policy; 2], now: Timestamp) -> Vec<(ObjectId, Vec<Finding>)> {
        let modes = [DataPlane::Sidecar, DataPlane::Ambient];
        let only_mode = modes.into_iter().find(|mode| !old.enrols(mode.other()));
        let mut namespaces: BTreeMap<&str, Option<DataPlane>> = BTreeMap::new();
        for (relative, _) in &self.0 {
            let mode = namespaces
                .entry(&relative.id.namespace)
                .or_insert(only_mode);
            if let Shape::Namespace(labelled) = relative.shape {
                *mode = labelled;
            }
        }
        let facts = self.facts(new);
        let mut all = Vec::new();
        for (name, mode) in namespaces {
            let Some(mode) = mode else { continue };
            let is_new =
                |moves: Moves| moves.includes(new, name, mode) && !moves.includes(old, name, mode);
            if is_new(Moves::Forced) || is_new(Moves::Possible) {
                let id = ObjectId::new(kinds::NAMESPACE, "", name);
                let findings = engine::moved(new, &facts, &id, mode, now);
                all.push((id, findings));
            }
        }
        all
    }
}

impl Moves {
    fn includes(self, policy: &Policy, namespace: &str, mode: DataPlane) -> bool {
        let is_wanted =
            !policy.enrols(mode) || (self == Self::Possible && mode == DataPlane::Sidecar);
        is_wanted
            && !policy.enrollment.is_empty()
            && policy.enrols(mode.other())
            && matches!(policy.zone(namespace), Zone::Tenant(..))
    }
}
