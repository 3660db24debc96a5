//! Keeps the facts current for `serve --cluster`: one list and watch for each kind, of which it
//! keeps a summary.

mod raw_object;
mod stores;

use std::collections::{BTreeSet, HashMap};
use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use futures_util::StreamExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, PartialObjectMeta};
use kube::core::DynamicResourceScope;
use kube::runtime::watcher;
use kube::{Api, Client};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout_at};

use self::raw_object::RawObject;
use self::stores::{Kept, Stores, WatchEvent};
use super::facts::Summary;
use crate::cluster::{self, Reader, Served};
use crate::engine::Facts;
use crate::gitops::{self, Loop};
use crate::k8s::{Kind, ObjectId, Resource, kinds};
use crate::mesh::DataPlane;
use crate::mesh::relative::{self, Relative};
use crate::policy::{CustomRule, Policy};

/// Changes are gathered this long before the facts are built again.
const BATCH: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_secs(2);
/// How often a kind with no CRD is looked for again.
const REDISCOVERY: Duration = Duration::from_secs(30);

/// The name of the store for the ConfigMaps of istiod's revisions. The root namespace follows it.
const MESH_CONFIGS: &str = "MeshConfigs of ";

type WatchSender = mpsc::Sender<(String, WatchEvent)>;

/// Watches the cluster for ever. `policy` gives the one in force, and `publish` takes each new set
/// of facts.
pub async fn keep_facts(client: Client, policy: impl Fn() -> Arc<Policy>, publish: impl Fn(Facts)) {
    loop {
        let watched = kinds_to_watch(&policy());
        let is_for_rules: bool = has_namespace_rule(&policy());
        let (sender, mut events) = mpsc::channel(1024);
        // Dropping it ends the watches.
        let _tasks: JoinSet<()> = watched
            .iter()
            .map(|kind| follow(client.clone(), kind.clone(), is_for_rules, sender.clone()))
            .collect();
        let mut stores = Stores::new(&watched);
        let mut latest = policy();
        loop {
            stores.changed_facts(&latest).into_iter().for_each(&publish);
            let deadline = Instant::now() + BATCH;
            while let Ok(Some((kind, event))) = timeout_at(deadline, events.recv()).await {
                stores.apply(&kind, event);
            }
            let earlier = std::mem::replace(&mut latest, policy());
            if earlier.digest != latest.digest
                && (kinds_to_watch(&latest) != watched
                    || has_namespace_rule(&latest) != is_for_rules)
            {
                break;
            }
        }
    }
}

/// A Namespace's labels and annotations are kept only for a Rule that reads them.
fn has_namespace_rule(policy: &Policy) -> bool {
    policy.rules.iter().any(CustomRule::reads_namespace)
}

/// The namespaced kinds whose lifecycle a Claim owns.
pub(super) fn claimed_kinds(policy: &Policy) -> impl Iterator<Item = Kind<'_>> {
    let claims = policy
        .claims
        .documents
        .iter()
        .filter(|claim| claim.lifecycle);
    claims
        .flat_map(|claim| &claim.objects.kinds)
        .map(|kind| Kind::parse(kind))
        .filter(|kind| !kind.is_cluster_scoped())
}

fn kinds_to_watch(policy: &Policy) -> BTreeSet<String> {
    let always = gitops::loop_kinds()
        .chain([kinds::LIMIT_RANGE])
        .collect::<Vec<Kind<'_>>>();
    claimed_kinds(policy)
        .chain(always)
        .chain(Summary::WORKLOADS)
        .chain(relative::KINDS)
        .chain(
            policy
                .enrols(DataPlane::Ambient)
                .then_some(kinds::NETWORK_POLICY),
        )
        .map(|kind| kind.to_string())
        .chain(mesh_config_namespace(policy).map(|root| format!("{MESH_CONFIGS}{root}")))
        .collect()
}

/// The namespace whose MeshConfigs the cache reads. Only ambient mode depends on them.
pub(super) fn mesh_config_namespace(policy: &Policy) -> Option<&str> {
    let is_needed = policy.enrols(DataPlane::Ambient);
    is_needed.then_some(policy.root_namespace.as_str())
}

/// Whether the facts need more of such an object than its metadata.
fn is_read_whole(kind: Kind<'_>) -> bool {
    let mut kinds = gitops::loop_kinds()
        .chain(Summary::WORKLOADS)
        .chain(relative::KINDS);
    kinds.any(|it| it == kind)
}

/// Where one watch sends its events.
struct Store<'a> {
    name: &'a str,
    /// Whether it keeps what a Rule reads of a Namespace.
    is_for_rules: bool,
    events: &'a WatchSender,
}

impl Store<'_> {
    /// It cannot fail, since a watch is dropped with the receiver.
    async fn send(&self, event: WatchEvent) {
        self.events.send((self.name.to_owned(), event)).await.ok();
    }
}

async fn follow(client: Client, kind: String, is_for_rules: bool, events: WatchSender) {
    let store = Store {
        name: &kind,
        is_for_rules,
        events: &events,
    };
    loop {
        let reader = Reader::new(client.clone());
        let namespace = kind.strip_prefix(MESH_CONFIGS);
        let wanted = namespace.map_or(Kind::parse(&kind), |_| kinds::CONFIG_MAP);
        let outcome = match reader.find(wanted).await {
            Ok(Some(served)) if namespace.is_some() || is_read_whole(served.kind()) => {
                watch::<RawObject>(&client, &served, namespace, &store).await
            }
            Ok(Some(served)) => {
                watch::<PartialObjectMeta<DynamicObject>>(&client, &served, None, &store).await
            }
            Ok(None) => {
                store.send(WatchEvent::Unserved).await;
                sleep(REDISCOVERY).await;
                Ok(())
            }
            Err(error) => Err(error),
        };
        if let Err(error) = outcome {
            store
                .send(WatchEvent::Failed(cluster::explain(&error)))
                .await;
            sleep(RETRY).await;
        }
    }
}

/// Returns at the first error, since the watcher does not say when it has recovered from one.
async fn watch<K>(
    client: &Client,
    served: &Served,
    namespace: Option<&str>,
    store: &Store<'_>,
) -> anyhow::Result<()>
where
    K: kube::Resource<DynamicType = ApiResource, Scope = DynamicResourceScope>
        + Clone
        + Debug
        + Serialize
        + DeserializeOwned
        + Send
        + 'static,
{
    let kind = served.kind();
    let gvk = GroupVersionKind::gvk(kind.group, served.version(), kind.name);
    let resource = ApiResource::from_gvk_with_plural(&gvk, &served.plural);
    let api = match namespace {
        Some(namespace) => Api::<K>::namespaced_with(client.clone(), namespace, &resource),
        None => Api::<K>::all_with(client.clone(), &resource),
    };
    let keep = |object: K| {
        serde_json::to_string(&object)
            .map(|json| keep(Resource::stored(kind, &json), store.is_for_rules))
    };
    let mut stream = pin!(watcher(api, watcher::Config::default().timeout(60)));
    let mut listed = HashMap::new();
    while let Some(event) = stream.next().await {
        let event = match event {
            Ok(watcher::Event::Init) => continue,
            Ok(watcher::Event::InitApply(object)) => {
                listed.extend([keep(object)?]);
                continue;
            }
            Ok(watcher::Event::InitDone) => WatchEvent::Listed(std::mem::take(&mut listed)),
            Ok(watcher::Event::Apply(object)) => {
                keep(object).map(|(id, kept)| WatchEvent::Changed(id, Some(kept)))?
            }
            Ok(watcher::Event::Delete(object)) => WatchEvent::Changed(keep(object)?.0, None),
            Err(watcher::Error::WatchError(status)) if status.code == 410 => break,
            Err(watcher::Error::InitialListFailed(error)) => {
                return Err(error).context(format!("cannot list {kind}"));
            }
            Err(error) => return Err(error).context(format!("cannot watch {kind}")),
        };
        store.send(event).await;
    }
    Ok(())
}

fn keep(resource: Resource<'_>, is_for_rules: bool) -> (ObjectId, Kept) {
    let kept = match gitops::read_loop(&resource) {
        // A new revision changes no fact.
        Some(one) => Kept::Loop(Box::new(Loop {
            revisions: None,
            running: None,
            ..one
        })),
        None => {
            let mut summary = Summary::of(&resource);
            if is_for_rules && resource.id.kind() == kinds::NAMESPACE {
                summary.relative = Relative::for_rules(&resource).map(Arc::new);
            }
            Kept::Object(Box::new(summary))
        }
    };
    (resource.id, kept)
}
