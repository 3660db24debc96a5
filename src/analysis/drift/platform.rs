//! Hand edits in the platform zone. Only mesh objects have stamps, so these are told from
//! `managedFields`.

use anyhow::Context;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;

use super::managers;
use super::report::{ObjectState, ObjectStatus, blank};
use super::scope::NamespaceFilter;
use crate::cluster::Served;
use crate::gitops::Loops;
use crate::inventory::ClusterInventory;
use crate::k8s::managed_fields::{self, Manager};
use crate::k8s::{FieldsV1, ObjectId, Path, Resource, kinds};
use crate::policy::{PLATFORM_WORKLOADS, Policy, Zone, is_istio_config_map};
use crate::text::{listed, quoted};

/// How the managers of the clients that people use start. A browser's is `Mozilla`.
const PEOPLES_MANAGERS: [&str; 6] = ["kubectl", "k9s", "oc", "Mozilla", "dashboard", "node-fetch"];
/// How the managers of Kubernetes' and Istio's own controllers start.
const CONTROLLERS_MANAGERS: [&str; 5] = [
    "kube-",
    "cloud-controller-manager",
    "pilot-discovery",
    "istio.io/",
    "before-first-apply",
];
/// What kubectl writes beside an edit, and for a restart, which changes nothing that Git has.
const HARMLESS_KEYS: [&str; 7] = [
    "f:kubectl.kubernetes.io/last-applied-configuration",
    "f:kubectl.kubernetes.io/restartedAt",
    "f:kubernetes.io/change-cause",
    "f:deployment.kubernetes.io/revision",
    "f:finalizers",
    "f:status",
    ".",
];
/// An edit names this many fields.
const MAX_FIELDS: usize = 5;

/// The platform's workloads, Services and Istio's ConfigMaps that someone has changed beside the tool
/// that installs them.
pub async fn survey(
    policy: &Policy,
    scope: &NamespaceFilter,
    intent: &Loops,
    served: &[Served],
    cluster: &mut ClusterInventory,
) -> Vec<ObjectState> {
    let mut objects: Vec<ObjectState> = Vec::new();
    let mut zone = policy.platform_namespaces.iter();
    if !zone.any(|glob| scope.meets(glob)) {
        return objects;
    }
    let mut scaled: Vec<(ObjectId, u64)> = Vec::new();
    let mut visit = |resource: Resource<'_>| {
        if !scope.has(&resource.id.namespace) {
            return;
        }
        if let Some(replicas) = unowned_replicas(policy, &resource) {
            scaled.push((resource.id.clone(), replicas));
        }
        if let Some((status, detail)) = edit(policy, &resource) {
            objects.push(ObjectState {
                status,
                detail: Some(detail),
                ..blank(policy, &resource.id, intent)
            });
        }
    };
    let mut workloads: Vec<Served> = served.to_vec();
    workloads.retain(|it| PLATFORM_WORKLOADS.contains(&it.kind()));
    cluster.each(&workloads, &mut visit).await;
    let root: &str = &policy.root_namespace;
    if scope.has(root) {
        let maps = istios_config_maps(cluster, root).await;
        for json in cluster
            .checked("Istio's ConfigMaps", maps)
            .unwrap_or_default()
        {
            visit(Resource::stored(kinds::CONFIG_MAP, &json));
        }
    }
    for (id, replicas) in scaled {
        let is_automatic = is_autoscaled(cluster, &id).await;
        if cluster.checked("HorizontalPodAutoscalers", is_automatic) != Some(false) {
            continue;
        }
        let own: String =
            format!("scaled to {replicas}, and no HorizontalPodAutoscaler targets it");
        let earlier = objects.iter().position(|it| it.id == id);
        let detail: String = match earlier.and_then(|at| objects.remove(at).detail) {
            Some(earlier) => format!("{earlier}; {own}"),
            None => own,
        };
        objects.push(ObjectState {
            status: ObjectStatus::Edited,
            detail: Some(detail),
            ..blank(policy, &id, intent)
        });
    }
    objects
}

/// The replicas of a workload whose installer sets none, if they are not the default. The API
/// server records no manager for a write to the `scale` of such a workload.
fn unowned_replicas(policy: &Policy, resource: &Resource<'_>) -> Option<u64> {
    if !matches!(policy.zone(&resource.id.namespace), Zone::Platform) {
        return None;
    }
    let replicas: u64 = resource.root().at("spec.replicas").to_json().as_u64()?;
    let all: Vec<Manager> = managed_fields::read(resource.json).unwrap_or_default();
    let mut owned: Vec<Path> = Vec::new();
    for manager in &all {
        add_leaves(&manager.fields_v1, &Path::default(), &mut owned);
    }
    let is_owned: bool = owned.contains(&Path::of(&["spec", "replicas"]));
    (replicas != 1 && !all.is_empty() && !is_owned).then_some(replicas)
}

async fn is_autoscaled(cluster: &ClusterInventory, id: &ObjectId) -> anyhow::Result<bool> {
    let client = cluster.reader.client.clone();
    let api = Api::<HorizontalPodAutoscaler>::namespaced(client, &id.namespace);
    let listing = api.list(&Default::default()).await;
    let all = listing.with_context(|| {
        format!(
            "cannot list the HorizontalPodAutoscalers of {}",
            id.namespace
        )
    })?;
    let mut targets = all.items.iter().map(|it| &it.spec.scale_target_ref);
    Ok(targets.any(|it| it.kind == id.kind().name && it.name == id.name))
}

async fn istios_config_maps(cluster: &ClusterInventory, root: &str) -> anyhow::Result<Vec<String>> {
    let api = Api::<ConfigMap>::namespaced(cluster.reader.client.clone(), root);
    let listing = api.list(&Default::default()).await;
    let mut maps = listing
        .with_context(|| format!("cannot list the ConfigMaps of {root}"))?
        .items;
    maps.retain(|map| {
        map.metadata
            .name
            .as_deref()
            .is_some_and(is_istio_config_map)
    });
    Ok(maps
        .iter()
        .map(serde_json::to_string)
        .collect::<Result<_, _>>()?)
}

/// What has been set in an object of the platform zone beside its installer, and by whom. A manager
/// that may be an operator's makes the object `Unknown`, and not `Edited`.
pub fn edit(policy: &Policy, resource: &Resource<'_>) -> Option<(ObjectStatus, String)> {
    if !matches!(policy.zone(&resource.id.namespace), Zone::Platform) {
        return None;
    }
    let all: Vec<Manager> = managed_fields::read(resource.json).unwrap_or_default();
    let mut others: Vec<(&str, Vec<Path>)> = Vec::new();
    let mut has_installer: bool = false;
    for manager in &all {
        let mut fields: Vec<Path> = Vec::new();
        add_leaves(&manager.fields_v1, &Path::default(), &mut fields);
        let name: &str = &manager.manager;
        if managers::is_installer(name) || name.starts_with("istio.io/") {
            has_installer = true;
        } else if !fields.is_empty() && !is_controller(policy, name) {
            others.push((name, fields));
        }
    }
    others.sort_by_key(|(_, fields)| fields.len());
    if !has_installer {
        // Whoever has set the most made the object.
        others.pop();
    }
    let (people, unknown): (Vec<_>, Vec<_>) = others.iter().partition(|(name, _)| is_persons(name));
    if !people.is_empty() {
        Some((
            ObjectStatus::Edited,
            format!("edited by hand: {}", describe(&people)),
        ))
    } else if !unknown.is_empty() {
        let detail: String = format!("{}, which may be an operator", describe(&unknown));
        Some((ObjectStatus::Unknown, detail))
    } else {
        None
    }
}

fn is_persons(manager: &str) -> bool {
    let client: &str = manager.split('-').next().unwrap_or(manager);
    PEOPLES_MANAGERS.contains(&client) || PEOPLES_MANAGERS.contains(&manager)
}

fn is_controller(policy: &Policy, manager: &str) -> bool {
    let mut operators = policy
        .integrations
        .0
        .iter()
        .flat_map(|it| &it.field_managers);
    CONTROLLERS_MANAGERS
        .iter()
        .any(|it| manager.starts_with(it))
        || operators.any(|glob| glob.matches(manager))
}

fn add_leaves(fields: &FieldsV1, path: &Path, leaves: &mut Vec<Path>) {
    for (key, below) in fields.entries() {
        if HARMLESS_KEYS.contains(&&**key) {
            continue;
        }
        let name: &str = key.split_once(':').map_or(key, |(_, name)| name);
        let path: Path = path.key(&entry_name(name));
        if below.is_empty() {
            leaves.push(path);
        } else {
            add_leaves(below, &path, leaves);
        }
    }
}

/// An entry of a list is known by a JSON object of its keys. Their values say enough.
fn entry_name(key: &str) -> String {
    match serde_json::from_str::<serde_json::Map<String, serde_json::Value>>(key) {
        Ok(keys) => {
            let values = keys.values().map(|it| it.to_string().replace('"', ""));
            Vec::from_iter(values).join("/")
        }
        Err(_) => key.to_owned(),
    }
}

fn describe(edits: &[&(&str, Vec<Path>)]) -> String {
    let mut parts: Vec<String> = Vec::new();
    for (manager, fields) in edits {
        let more: &str = if fields.len() > MAX_FIELDS {
            " and more"
        } else {
            ""
        };
        let named: String = listed(fields.iter().take(MAX_FIELDS));
        parts.push(format!("{} set {named}{more}", quoted(manager)));
    }
    parts.join("; ")
}
