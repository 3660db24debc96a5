//! From objects to the engine's facts.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::engine::{Contents, Facts, Workload, lifecycle_owner};
use crate::gitops::Loops;
use crate::k8s::{Kind, Node, ObjectId, Resource, kinds, quantity};
use crate::policy::{Policy, TeamId, Zone};

/// What the facts need of an object.
#[derive(Clone, PartialEq)]
pub struct Summary {
    pub id: ObjectId,
    labels: BTreeMap<String, String>,
    workload: Option<Arc<Workload>>,
}

impl Summary {
    /// The kinds of which more than the metadata is read.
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
        // Where several declare it, the higher ones add their few fields to the lowest one's workload.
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

fn workload(id: &ObjectId, spec: Node<'_>) -> Workload {
    let replicas = spec
        .peek("replicas")
        .plain()
        .and_then(|count| count.parse::<u64>().ok())
        .unwrap_or(1);
    let unavailable = spec
        .at("strategy.rollingUpdate.maxUnavailable")
        .plain()
        .unwrap_or("25%".to_owned());
    let may_stop_one_first = match unavailable.strip_suffix('%') {
        Some(percent) => percent
            .parse::<u64>()
            .is_ok_and(|percent| percent.saturating_mul(replicas) >= 100),
        None => unavailable != "0",
    };
    let has_no_surge = matches!(
        spec.at("strategy.rollingUpdate.maxSurge")
            .plain()
            .as_deref(),
        Some("0" | "0%")
    );
    let is_rolling: bool =
        id.kind() == kinds::DEPLOYMENT && spec.text_at("strategy.type") != "Recreate";
    let surges = is_rolling && !may_stop_one_first && !has_no_surge;

    // A pod is charged for what runs together, or for its largest init container if that is more.
    let mut charges: BTreeMap<String, i128> = BTreeMap::from([("pods".to_owned(), 1_000_000_000)]);
    let (mut at_start, mut unset) = (Vec::new(), BTreeSet::new());
    for list in ["containers", "initContainers"] {
        for container in spec.at("template.spec").each(list) {
            let own = container_charges(container);
            let required = [
                "requests.cpu",
                "requests.memory",
                "limits.cpu",
                "limits.memory",
            ];
            unset.extend(
                required
                    .into_iter()
                    .filter(|name| !own.contains_key(*name))
                    .map(str::to_owned),
            );
            for (name, amount) in own {
                if list == "containers" || container.text_at("restartPolicy") == "Always" {
                    let sum: &mut i128 = charges.entry(name).or_default();
                    *sum = sum.saturating_add(amount);
                } else {
                    at_start.push((name, amount));
                }
            }
        }
    }
    for (name, amount) in at_start {
        charges
            .entry(name)
            .and_modify(|sum| *sum = amount.max(*sum))
            .or_insert(amount);
    }
    Workload {
        object: id.to_string(),
        replicas: replicas.try_into().unwrap_or(u32::MAX),
        surges,
        charges,
        unset,
    }
}

/// A limit with no request is the request too.
fn container_charges(container: Node<'_>) -> BTreeMap<String, i128> {
    let lists = [
        ("limits", "limits"),
        ("limits", "requests"),
        ("requests", "requests"),
    ];
    let of_list = |(list, charged): (&'static str, &'static str)| {
        let amounts = container.peek("resources").peek(list).children();
        amounts.filter_map(move |it| {
            Some((
                format!("{charged}.{}", it.key()),
                quantity::nanos(&it.plain()?)?,
            ))
        })
    };
    lists.into_iter().flat_map(of_list).collect()
}
