//! What the objects of a cluster or of some repositories do together, which shows only once all are
//! read.

use jiff::Timestamp;
use serde_json::json;

use super::audience::{Audience, Place};
use crate::engine::{self, Finding};
use crate::gitops::Loops;
use crate::inventory;
use crate::k8s::{ObjectId, Resource};
use crate::mesh::relative::Relative;

/// The relatives so far, each with its labels as an object, for the Exceptions that have a
/// selector.
#[derive(Default)]
pub struct Together(Vec<(Relative, String)>);

impl Together {
    pub fn add(&mut self, resource: &Resource<'_>) {
        let object = resource.root();
        if let Some(relative) = Relative::of(&resource.id, object) {
            let labels = object.at("metadata.labels").to_json();
            self.0.push((
                relative,
                json!({"metadata": {"labels": labels}}).to_string(),
            ));
        }
    }

    /// The findings on each object that the audience may see.
    pub fn findings(
        self,
        audience: &Audience<'_>,
        loops: &Loops,
        now: Timestamp,
    ) -> Vec<(ObjectId, Vec<Finding>)> {
        let policy = audience.policy;
        let facts =
            inventory::of_relatives(policy, self.0.iter().map(|(relative, _)| relative.clone()));
        let mut all = Vec::new();
        for (relative, metadata) in self.0 {
            if audience.place(&relative.id.namespace) != Place::Own {
                continue;
            }
            let mut findings = engine::beside(policy, &facts, &relative, &metadata, now);
            if !findings.is_empty() {
                audience.reword(&mut findings, &metadata, loops);
                all.push((relative.id, findings));
            }
        }
        all
    }
}
