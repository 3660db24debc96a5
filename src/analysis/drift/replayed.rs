//! What a team would lose, found by replaying its manifest onto the stored object.

use jiff::Timestamp;
use serde_json::Value;

use crate::admission::LostFields;
use crate::analysis::replay::LoopApply;
use crate::engine::{Declarations, Writer};
use crate::gitops::{Loops, PlayedLoop};
use crate::inventory::ClusterInventory;
use crate::k8s::{Kind, ObjectId, Resource, managed_fields};
use crate::policy::{Policy, TeamId};
use crate::source::Manifest;

/// A custom kind's schema. It is null where the CRD cannot be read, and the kind's defaults are
/// then not known.
pub async fn schema_of(kind: Kind<'_>, cluster: &ClusterInventory) -> Value {
    if !kind.is_built_in()
        && let Ok(Some(served)) = cluster.reader.find(kind).await
    {
        return cluster.reader.schema(&served).await.unwrap_or_default();
    }
    Value::Null
}

/// What the team would lose if its loop applied the manifest now.
pub fn lost_by(
    policy: &Policy,
    loops: &Loops,
    team: TeamId,
    manifest: &Manifest,
    stored: &Resource<'_>,
    schema: &Value,
) -> Option<LostFields> {
    let writer = Writer::Team(team);
    let manifest = manifest.tree.to_json();
    let object: Value = stored.json.parse().ok()?;
    let mut lost = None;
    // A repository does not say which of its team's loops applies it, so a loss counts only if each
    // would have one.
    for applier in &loops_of(policy, loops, team, stored) {
        let apply = LoopApply {
            policy,
            id: &stored.id,
            writer,
            applier,
            manifest: &manifest,
            schema,
        };
        lost = Some(LostFields::of(
            &apply.onto(Some(&object), Timestamp::now()).findings,
        )?);
    }
    lost
}

/// The loops through which the team applies the object, as demarc's record or else the loops'
/// inventories say.
fn loops_of(
    policy: &Policy,
    loops: &Loops,
    team: TeamId,
    stored: &Resource<'_>,
) -> Vec<PlayedLoop> {
    let managers = managed_fields::read(stored.json).unwrap_or_default();
    let record = Declarations::read(policy, stored.id.kind(), stored.root(), &managers);
    let recorded = record
        .0
        .iter()
        .filter(|entry| entry.team_id() == Some(team));
    let mut ids: Vec<&ObjectId> = recorded
        .filter_map(|entry| entry.source.as_loop())
        .collect();
    if ids.is_empty() {
        let listed = loops
            .declaring(&stored.id)
            .filter(|one| policy.team_of_loop(one) == Some(team));
        ids.extend(listed.filter_map(|one| one.id.as_ref()));
    }
    if ids.is_empty() {
        return vec![PlayedLoop::of_repository(0)];
    }
    ids.into_iter().cloned().map(PlayedLoop).collect()
}
