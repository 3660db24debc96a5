//! Keeps the facts current for `serve --cluster`: one list and watch for each kind, of which it keeps a summary.

use std::collections::{BTreeSet, HashMap};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use kube::Client;
use kube::api::{ListParams, WatchEvent, WatchParams};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::facts::Summary;
use super::loops::{Loop, Loops};
use super::{ObjectId, Resource};
use crate::cluster::{self, Reader, Served};
use crate::engine::Facts;
use crate::json::text;
use crate::k8s::{Kind, kinds};
use crate::policy::Policy;

/// Changes are gathered this long before the facts are built again.
const BATCH: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_secs(2);
/// How often a kind with no CRD is looked for again.
const REDISCOVERY: Duration = Duration::from_secs(30);

#[derive(PartialEq)]
enum Kept {
    Object(Box<Summary>),
    Loop(Box<Loop>),
}

enum Event {
    Listed(HashMap<ObjectId, Kept>),
    Changed(ObjectId, Option<Kept>),
    Failed(String),
}

/// Each kind's objects, or why there are none to trust.
type Stores = HashMap<String, Result<HashMap<ObjectId, Kept>, String>>;

/// Runs for ever. `policy` gives the one in force, and `publish` takes each new set of facts.
pub async fn keep_facts(client: Client, policy: impl Fn() -> Arc<Policy>, publish: impl Fn(Facts)) {
    loop {
        let watched = kinds_to_watch(&policy());
        let (sender, mut events) = mpsc::channel(1024);
        // Dropping it ends the watches.
        let _tasks: JoinSet<()> =
            watched.iter().map(|kind| follow(client.clone(), kind.clone(), sender.clone())).collect();
        let mut stores: Stores =
            watched.iter().map(|kind| (kind.clone(), Err("it is still being filled".to_owned()))).collect();
        let mut built_for = None;
        while kinds_to_watch(&policy()) == watched {
            let policy = policy();
            if built_for.as_ref() != Some(&policy.digest) {
                publish(build(&policy, &stores));
                built_for = Some(policy.digest.clone());
            }
            let deadline = tokio::time::Instant::now() + BATCH;
            while let Ok(Some((kind, event))) = tokio::time::timeout_at(deadline, events.recv()).await {
                if apply(&mut stores, kind, event) {
                    built_for = None;
                }
            }
        }
    }
}

fn kinds_to_watch(policy: &Policy) -> BTreeSet<String> {
    let with_lifecycle =
        policy.claims.documents.iter().filter(|claim| claim.lifecycle).flat_map(|claim| &claim.objects.kinds);
    let claimed = with_lifecycle.map(|kind| Kind::parse(kind)).filter(|kind| !kind.is_cluster_scoped());
    let always =
        [kinds::LIMIT_RANGE, kinds::FLUX_KUSTOMIZATION, kinds::FLUX_HELM_RELEASE].into_iter().chain(Summary::WORKLOADS);
    claimed.map(|kind| kind.to_string()).chain(always.map(|kind| kind.to_string())).collect()
}

/// Returns whether anything that is kept has changed. Most events are about a status, and change nothing.
fn apply(stores: &mut Stores, kind: String, event: Event) -> bool {
    match (event, stores.get_mut(&kind)) {
        (Event::Listed(objects), Some(store)) => *store = Ok(objects),
        (Event::Failed(why), Some(store)) if store.as_ref().err() != Some(&why) => {
            tracing::warn!(kind, error = why, "the cluster cache is stale");
            *store = Err(why);
        }
        (Event::Changed(id, Some(kept)), Some(Ok(store))) if store.get(&id) != Some(&kept) => {
            drop(store.insert(id, kept))
        }
        (Event::Changed(id, None), Some(Ok(store))) => drop(store.remove(&id)),
        _ => return false,
    }
    true
}

fn build(policy: &Policy, stores: &Stores) -> Facts {
    if let Some(why) = stores.values().filter_map(|store| store.as_ref().err()).min() {
        return Facts { stale: Some(why.clone()), ..Facts::default() };
    }
    let (mut loops, mut objects) = (Loops::default(), Vec::new());
    for kept in stores.values().flatten().flat_map(HashMap::values) {
        match kept {
            Kept::Loop(one) => loops.add(Loop::clone(one)),
            Kept::Object(summary) => objects.push(summary.as_ref()),
        }
    }
    super::facts(policy, &loops, objects)
}

async fn follow(client: Client, kind: String, events: mpsc::Sender<(String, Event)>) {
    // The receiver goes only together with this task.
    let send = async |event: Event| drop(events.send((kind.clone(), event)).await);
    loop {
        let reader = Reader::new(client.clone());
        let outcome = match reader.find(Kind::parse(&kind)).await {
            Ok(Some(served)) => watch(&reader, &served, &kind, &events).await,
            Ok(None) => {
                send(Event::Listed(HashMap::new())).await;
                tokio::time::sleep(REDISCOVERY).await;
                Ok(())
            }
            Err(error) => Err(error),
        };
        if let Err(error) = outcome {
            send(Event::Failed(cluster::explain(&error))).await;
            tokio::time::sleep(RETRY).await;
        }
    }
}

fn keep(kind: Kind<'_>, json: &str) -> (ObjectId, Kept) {
    let resource = Resource::new(kind, json);
    let kept = if Loop::KINDS.contains(&kind) {
        // A new revision changes no fact.
        Kept::Loop(Box::new(Loop { revisions: None, ..Loop::read(kind, resource.value()) }))
    } else {
        Kept::Object(Box::new(Summary::of(&resource)))
    };
    (resource.id, kept)
}

/// Returns when the kind has to be listed anew.
async fn watch(
    reader: &Reader,
    served: &Served,
    name: &str,
    events: &mpsc::Sender<(String, Event)>,
) -> anyhow::Result<()> {
    let (kind, mut objects) = (served.kind(), HashMap::new());
    let is_metadata_enough = !Loop::KINDS.contains(&kind) && !Summary::WORKLOADS.contains(&kind);
    let mut version = reader
        .list(served, ListParams::default(), is_metadata_enough, |json| objects.extend([keep(kind, json)]))
        .await?;
    let mut listed = Some(objects);
    loop {
        let (request, params) = (kube::core::Request::new(served.path()), WatchParams::default().timeout(60));
        let request = if is_metadata_enough {
            request.watch_metadata(&params, &version)
        } else {
            request.watch(&params, &version)
        }?;
        let mut stream = pin!(reader.client.request_events::<Value>(request).await?);
        if let Some(objects) = listed.take() {
            events.send((name.to_owned(), Event::Listed(objects))).await.ok();
        }
        while let Some(event) = stream.try_next().await? {
            let (object, exists) = match event {
                WatchEvent::Added(object) | WatchEvent::Modified(object) => (object, true),
                WatchEvent::Deleted(object) => (object, false),
                WatchEvent::Bookmark(bookmark) => {
                    version = bookmark.metadata.resource_version;
                    continue;
                }
                WatchEvent::Error(status) if status.code == 410 => return Ok(()),
                WatchEvent::Error(status) => anyhow::bail!("cannot watch {kind}: {}", status.message),
            };
            text(&object, "/metadata/resourceVersion").clone_into(&mut version);
            let (id, kept) = keep(kind, &object.to_string());
            events.send((name.to_owned(), Event::Changed(id, exists.then_some(kept)))).await.ok();
        }
    }
}
