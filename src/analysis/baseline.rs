//! Divides the baseline among the teams that may apply it. A Claim can reserve a kind, such as all
//! quotas, for another Authority than the platform, and one refused object would stop the
//! platform's whole loop.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::Value;

use crate::baseline::{Manifest, Modes, Plan, ROLE_NAME};
use crate::engine::{self, Action, Finding, Request, Revision, Writer};
use crate::inventory::ClusterInventory;
use crate::k8s::{ObjectId, kinds};
use crate::mesh::DataPlane;
use crate::policy::{Policy, Team};
use crate::text::listed;

/// One team's part of the baseline.
pub struct Share {
    pub objects: Vec<Value>,
    /// What its reader must know: what is left to other teams, and what no team may apply.
    pub notes: Vec<String>,
}

/// `without` has the tenant namespaces that get no object.
pub fn share(plan: &Plan<'_>, team: &Team, without: &BTreeSet<&str>) -> Share {
    let policy = plan.policy;
    let mut objects = Vec::new();
    let mut notes = Vec::new();
    let mut of_others: BTreeMap<&str, Vec<ObjectId>> = BTreeMap::new();
    let mut bound = BTreeSet::new();
    for manifest in plan.manifests() {
        if without.contains(manifest.id.namespace.as_str()) {
            continue;
        }
        if manifest.id.kind() == kinds::ROLE_BINDING && manifest.id.name == ROLE_NAME {
            bound.insert(manifest.id.namespace.clone());
        }
        let applier = applier(policy, &manifest).unwrap_or_else(|refusal| {
            notes.push(format!("no team may create {}: {refusal}", manifest.id));
            policy.platform()
        });
        if applier.id == team.id {
            objects.push(manifest.to_json());
        } else {
            of_others
                .entry(&applier.name)
                .or_default()
                .push(manifest.id);
        }
    }
    for (name, ids) in of_others {
        notes.push(format!(
            "the policy leaves {} to {name}. Print that part with `--authority {name}`.",
            listed(ids)
        ));
    }
    let unbound = plan
        .scopes
        .values()
        .filter(|it| !bound.contains(it.namespace) && !without.contains(it.namespace));
    let unbound = BTreeSet::from_iter(unbound.map(|scope| &scope.team.name));
    if !unbound.is_empty() {
        notes.push(format!(
            "no RoleBinding is made for {}. Name the service account of each one's loop in its \
             `subjects`.",
            listed(unbound)
        ));
    }
    Share { objects, notes }
}

/// The platform if it may create the object, and otherwise the highest Authority that may. The
/// error is why the platform may not.
fn applier<'p>(policy: &'p Policy, manifest: &Manifest) -> Result<&'p Team, Box<Finding>> {
    let Some(why) = refusal(policy, policy.platform(), manifest) else {
        return Ok(policy.platform());
    };
    let authorities = policy.teams().iter().filter(|team| team.tenant.is_none());
    authorities
        .filter(|team| refusal(policy, team, manifest).is_none())
        .min_by_key(|team| team.rank)
        .ok_or(Box::new(why))
}

fn refusal(policy: &Policy, team: &Team, manifest: &Manifest) -> Option<Finding> {
    let json = manifest.to_json().to_string();
    let request = Request {
        revision: Revision::ToCome,
        ..Request::create(Writer::Team(team.id), &manifest.id, &json)
    };
    let findings = engine::admit(policy, &request, Timestamp::now());
    // A patch that a claim makes takes a field away from this team.
    findings.into_iter().find(|finding| {
        finding.action == Action::Deny
            || (finding.action == Action::Patch && finding.conflict.is_some())
    })
}

/// The cluster's namespaces, but for those that are being deleted and take no new object.
pub async fn namespaces(cluster: &ClusterInventory) -> anyhow::Result<Modes> {
    let mut modes = Modes::new();
    let listing = cluster.reader.each(kinds::NAMESPACE, |namespace| {
        if !namespace.root().at("metadata.deletionTimestamp").exists() {
            let mode = DataPlane::of_namespace(namespace.root());
            modes.insert(namespace.id.name.clone(), mode);
        }
    });
    listing.await?;
    Ok(modes)
}
