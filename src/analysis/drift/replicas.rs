//! Whether each replica of istiod holds what the cluster does.

use std::collections::{HashMap, HashSet};

use futures_util::future::join_all;

use super::report::{self, ObjectState, ReplicaStatus};
use super::scope::NamespaceFilter;
use crate::cluster::istiod::{Connection, Istiod, Replica, Version};
use crate::inventory::ClusterInventory;
use crate::k8s::{Kind, ObjectId, kinds};
use crate::text::listed;

/// How a replica's store differs from the cluster, if it does, or why it could not be read.
pub type Lag = Result<Option<String>, String>;

pub struct ReplicaReply {
    pub replica: report::Replica,
    pub connections: Vec<Connection>,
}

pub async fn lags(
    istiod: &Istiod,
    objects: &[ObjectState],
    scope: &NamespaceFilter,
    cluster: &ClusterInventory,
) -> Vec<Lag> {
    let stores = join_all(istiod.replicas.iter().map(|replica| istiod.store(replica))).await;
    let served_anywhere = revisions(stores.iter().flatten().flatten());
    let lag = |replica: &Replica, store: &[(ObjectId, Version)]| {
        let served = revisions(store);
        // An address does not tell the revision, so a replica's is told from the objects that it
        // holds.
        let serves = |revision: &str| match &replica.revision {
            Some(own) => own == revision,
            None => served.contains(revision) || !served_anywhere.contains(revision),
        };
        let is_compared = |id: &ObjectId| {
            id.kind().is_mesh() && scope.has(&id.namespace) && cluster.could_list(id.kind())
        };
        let held = store
            .iter()
            .filter(|(id, _)| is_compared(id))
            .map(|(id, version)| (id, version))
            .collect();
        differences(objects, held, serves)
    };
    let all = istiod.replicas.iter().zip(&stores);
    all.map(|(replica, store)| {
        store
            .as_ref()
            .map(|store| lag(replica, store))
            .map_err(String::clone)
    })
    .collect()
}

/// The revisions that a store shows. Gateways of the Gateway API do not count, since istiod holds
/// them all.
fn revisions<'s>(store: impl IntoIterator<Item = &'s (ObjectId, Version)>) -> HashSet<&'s str> {
    let filtered = store
        .into_iter()
        .filter(|(id, _)| id.kind() != kinds::GATEWAY);
    filtered
        .filter_map(|(_, version)| version.revision.as_deref())
        .collect()
}

fn differences(
    objects: &[ObjectState],
    mut held: HashMap<&ObjectId, &Version>,
    serves: impl Fn(&str) -> bool,
) -> Option<String> {
    let mut differences = Vec::new();
    let held_kinds: HashSet<Kind> = held.keys().copied().map(ObjectId::kind).collect();
    let is_read = |kind: Kind<'_>| is_always_read(kind) || held_kinds.contains(&kind);
    for (id, version) in objects
        .iter()
        .filter_map(|object| Some((&object.id, object.version.as_ref()?)))
    {
        let is_wanted = is_read(id.kind())
            && (id.kind() == kinds::GATEWAY || version.revision.as_deref().is_none_or(&serves));
        match held.remove(id) {
            None if is_wanted => differences.push(format!("lacks {id}")),
            Some(copy)
                if copy.uid.is_empty() && copy.resource_version == version.resource_version => {}
            Some(copy) if copy.uid.is_empty() => {
                differences.push(format!("has another version of {id}"))
            }
            Some(copy) if copy.uid != version.uid => {
                differences.push(format!("has an earlier {id}"))
            }
            Some(copy) if copy.generation != version.generation => {
                differences.push(format!(
                    "has {id} at generation {}, not {}",
                    copy.generation, version.generation
                ));
            }
            _ => {}
        }
    }
    let mut deleted: Vec<&ObjectId> = held.into_keys().collect();
    deleted.sort();
    differences.extend(deleted.into_iter().map(|id| format!("still has {id}")));
    (!differences.is_empty()).then(|| format!("it {}", listed(differences)))
}

/// Whether every istiod keeps the kind in its store. For the others, that depends on its version
/// and on the CRD's.
fn is_always_read(kind: Kind<'_>) -> bool {
    let stable = [
        kinds::GATEWAY_CLASS,
        kinds::GATEWAY,
        kinds::HTTP_ROUTE,
        kinds::GRPC_ROUTE,
        kinds::REFERENCE_GRANT,
    ];
    (kind.is_known() && kind.is_istio()) || stable.contains(&kind)
}

/// Asks each replica whose store could be read for its proxies.
pub async fn ask(istiod: &Istiod, lags: Vec<Lag>) -> Vec<ReplicaReply> {
    let replicas = istiod.replicas.iter().zip(lags);
    join_all(replicas.map(|(replica, lag)| reply(istiod, replica, lag))).await
}

async fn reply(istiod: &Istiod, replica: &Replica, lag: Lag) -> ReplicaReply {
    let answers = async { Ok((lag?, istiod.connections(replica).await?)) };
    let (status, detail, connections) = match answers.await {
        Ok((None, connections)) => (ReplicaStatus::Current, None, connections),
        Ok((lag, connections)) => (ReplicaStatus::Lagging, lag, connections),
        Err(why) => (ReplicaStatus::Unreachable, Some(why), Vec::new()),
    };
    let replica = report::Replica {
        replica: replica.name.clone(),
        status,
        detail,
        proxies: connections.len(),
    };
    ReplicaReply {
        replica,
        connections,
    }
}
