//! From objects to the engine's facts.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::workload::workload;
use crate::engine::{Contents, Facts, Relatives, Workload, lifecycle_owner};
use crate::gitops::Loops;
use crate::k8s::{Kind, ObjectId, Resource, kinds};
use crate::mesh::relative::{self, Relative};
use crate::policy::{Policy, TeamId, Zone};
use crate::source::Manifest;

/// What the facts need of an object.
#[derive(Clone, PartialEq)]
pub struct Summary {
    pub id: ObjectId,
    labels: BTreeMap<String, String>,
    workload: Option<Arc<Workload>>,
    pub relative: Option<Arc<Relative>>,
}

impl Summary {
    /// The workloads that count against a quota.
    pub const WORKLOADS: [Kind<'static>; 2] = [kinds::DEPLOYMENT, kinds::STATEFUL_SET];

    pub fn of(resource: &Resource<'_>) -> Self {
        let workload = Self::WORKLOADS
            .contains(&resource.id.kind())
            .then(|| workload(&resource.id, resource.root().peek("spec")).into());
        let labels = resource.root().at("metadata.labels").children();
        let labels = labels
            .filter_map(|label| Some((label.key().to_owned(), label.plain()?)))
            .collect();
        Self {
            id: resource.id.clone(),
            labels,
            workload,
            relative: Relative::of(&resource.id, resource.root()).map(Arc::new),
        }
    }
}

pub fn facts<'s>(
    policy: &Policy,
    loops: &Loops,
    objects: impl IntoIterator<Item = &'s Summary>,
) -> Facts {
    Facts {
        namespaces: contents(policy, loops, objects, &|_| true).collect(),
        ..Facts::default()
    }
}

/// The facts that say only which relatives there are.
pub fn of_relatives(policy: &Policy, all: impl IntoIterator<Item = Relative>) -> Facts {
    Facts {
        relatives: Arc::new(Relatives::new(policy, all.into_iter().map(Arc::new))),
        ..Facts::default()
    }
}

/// The relative that a manifest declares.
pub fn declared_relative(manifest: &Manifest) -> Option<Relative> {
    let id = manifest.id();
    let is_read = matches!(id.kind(), kinds::CONFIG_MAP | kinds::NETWORK_POLICY);
    if !relative::KINDS.contains(&id.kind()) && !is_read {
        return None;
    }
    let json = manifest.json();
    Relative::for_rules(&Resource::declared(id, &json))
}

/// The facts of the namespaces that are wanted, and have any.
pub(super) fn contents<'s, I: IntoIterator<Item = &'s Summary>>(
    policy: &Policy,
    loops: &Loops,
    objects: I,
    is_wanted: &dyn Fn(&str) -> bool,
) -> impl Iterator<Item = (String, Arc<Contents>)> + use<I> {
    let mut facts: HashMap<String, Contents> = HashMap::new();
    let is_namespaced = |id: &ObjectId| {
        is_wanted(&id.namespace) && !id.namespace.is_empty() && id.kind() != kinds::NAMESPACE
    };
    for one in &loops.all {
        let Some(team) = policy.team_of_loop(one) else {
            continue;
        };
        for id in one
            .inventory
            .iter()
            .flatten()
            .filter(|id| is_namespaced(id))
        {
            add_object(&mut facts, id, &policy.team(team).name);
        }
    }
    for Summary {
        id,
        labels,
        workload,
        ..
    } in objects
        .into_iter()
        .filter(|summary| is_namespaced(&summary.id))
    {
        let claims = policy.claims_in_force(id.target(), |objects| {
            objects.selects(|key| Some(labels.get(key)?))
        });
        let owner: Option<TeamId> = lifecycle_owner(policy, &claims)
            .owner()
            .map(|claim| claim.owner);
        if let Some(team) = owner {
            add_object(&mut facts, id, &policy.team(team).name);
        }
        let contents = facts.entry(id.namespace.clone()).or_default();
        contents.has_limit_range |= id.kind() == kinds::LIMIT_RANGE;
        let Some(workload) = workload else { continue };
        let tenant = || {
            if let Zone::Tenant(team, _) = policy.zone(&id.namespace) {
                Some(team.id)
            } else {
                None
            }
        };
        // Where several declare it, the higher ones add their few fields to the lowest one's
        // workload.
        let declarers = loops
            .declaring(id)
            .filter_map(|one| policy.team_of_loop(one));
        let team = owner
            .or_else(|| declarers.max_by_key(|team| policy.team(*team).rank))
            .or_else(tenant);
        contents.workloads.push((
            workload.clone(),
            team.map(|team| policy.team(team).name.clone()),
        ));
    }
    facts
        .into_iter()
        .map(|(namespace, contents)| (namespace, Arc::new(contents)))
}

fn add_object(facts: &mut HashMap<String, Contents>, id: &ObjectId, team: &str) {
    let objects_by_team = &mut facts
        .entry(id.namespace.clone())
        .or_default()
        .objects_by_team;
    objects_by_team
        .entry(team.to_owned())
        .or_default()
        .insert(format!("{} {}", id.kind().name, id.name));
}
