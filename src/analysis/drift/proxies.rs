//! Each proxy's status, from what the replicas report and which pods should have one.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use kube::api::ListParams;

use super::replicas::ReplicaReply;
use super::report::{ObjectState, Proxy, ProxyStatus, Replica, ReplicaStatus, namespace_of};
use super::scope::NamespaceFilter;
use super::serving::{Servers, Serving, proxy_name};
use crate::cluster::istiod::Delivery;
use crate::cluster::{self, Reader, Served};
use crate::k8s::{Node, Resource, kinds};
use crate::policy::Policy;
use crate::text::{counted, listed};

const NO_POD: &str =
    "this cluster has no such pod; for VMs and other clusters, give --outside-proxies";

/// The pods in scope, and the proxies that serve them from outside it.
pub struct Pods {
    /// By `pod.namespace`, whether it should be connected to a replica.
    expected: HashMap<String, bool>,
    serving: Serving,
}

pub async fn pods(reader: &Reader, scope: &NamespaceFilter) -> anyhow::Result<Pods> {
    let mut expected = HashMap::new();
    let mut servers = Servers::default();
    let params = ListParams::default().fields(cluster::UNFINISHED_PODS);
    let add = |pod: Resource<'_>| {
        servers.add_pod(scope, &pod);
        let is_leaving = pod.root().at("metadata.deletionTimestamp").exists();
        expected.insert(proxy_name(&pod), has_proxy(pod.root()) && !is_leaving);
    };
    reader
        .list(&Served::core(kinds::POD), params, true, add)
        .await?;
    let serving = servers.find(reader, scope).await?;
    expected.retain(|pod, _| scope.has(namespace_of(pod)) || serving.contains_key(pod));
    Ok(Pods { expected, serving })
}

/// Whether the pod has a proxy, by the marks of the injector, of istiod's gateways and waypoints,
/// and of Istio's charts.
fn has_proxy(pod: Node<'_>) -> bool {
    pod.annotation("sidecar.istio.io/status").exists()
        || pod.label("gateway.istio.io/managed").is_some()
        || pod.label("app") == Some("ztunnel")
        || matches!(
            pod.label("operator.istio.io/component"),
            Some("IngressGateways" | "EgressGateways")
        )
}

/// The state of each proxy, gravest first.
pub fn join(
    policy: &Policy,
    scope: &NamespaceFilter,
    objects: &[ObjectState],
    replies: &[ReplicaReply],
    pods: Pods,
    has_outsiders: bool,
) -> Vec<Proxy> {
    let Pods {
        expected: pods,
        serving,
    } = pods;
    let mut states: HashMap<&str, (ProxyStatus, Option<String>, Option<&Replica>)> =
        HashMap::with_capacity(pods.len());
    for ReplicaReply {
        replica,
        connections,
    } in replies
    {
        for connection in connections
            .iter()
            .filter(|it| scope.has(namespace_of(&it.proxy)) || serving.contains_key(&it.proxy))
        {
            let (status, detail) = state(
                &connection.delivery,
                replica,
                has_outsiders || pods.contains_key(&connection.proxy),
            );
            // A proxy that has just moved is on two replicas for a while.
            if states
                .get(connection.proxy.as_str())
                .is_none_or(|(other, ..)| status < *other)
            {
                states.insert(&connection.proxy, (status, detail, Some(replica)));
            }
        }
    }
    let is_any_unheard = replies
        .iter()
        .any(|it| it.replica.status == ReplicaStatus::Unreachable);
    let absence = if is_any_unheard {
        "no replica that answered reports this pod"
    } else {
        "no replica reports this pod"
    };
    for (pod, _) in pods.iter().filter(|(_, has_proxy)| **has_proxy) {
        states
            .entry(pod)
            .or_insert_with(|| (ProxyStatus::Unknown, Some(absence.to_owned()), None));
    }
    let mut commits: HashMap<&str, Vec<Option<&String>>> = HashMap::new();
    for object in objects.iter().filter(|object| object.version.is_some()) {
        commits
            .entry(&object.id.namespace)
            .or_default()
            .push(object.commit.as_ref());
    }
    let mut origins: HashMap<BTreeSet<&str>, Commits> = HashMap::new();
    let mut proxies: Vec<Proxy> = Vec::with_capacity(states.len());
    for (proxy, (status, mut detail, replica)) in states {
        let namespace = namespace_of(proxy);
        let mut inferred_commits = None;
        if status == ProxyStatus::Converged {
            let mut sources = BTreeSet::from([namespace, &policy.root_namespace]);
            sources.extend(serving.get(proxy).into_iter().flatten().map(String::as_str));
            let origin = origins
                .entry(sources)
                .or_insert_with_key(|sources| origin(&commits, sources));
            inferred_commits = Some(origin.known.clone());
            detail.clone_from(&origin.remark);
        }
        let tenant = policy.zone_owner(namespace).to_owned();
        let replica = replica.map(|it| it.replica.clone());
        proxies.push(Proxy {
            proxy: proxy.to_owned(),
            tenant,
            status,
            detail,
            replica,
            inferred_commits,
        });
    }
    proxies.sort_unstable_by(|a, b| {
        (a.status, namespace_of(&a.proxy), &a.proxy).cmp(&(
            b.status,
            namespace_of(&b.proxy),
            &b.proxy,
        ))
    });
    proxies
}

fn state(delivery: &Delivery, replica: &Replica, has_pod: bool) -> (ProxyStatus, Option<String>) {
    let (status, detail) = match delivery {
        Delivery::Rejected(kind, error) => (ProxyStatus::Rejected, format!("{kind}: {error}")),
        _ if replica.status != ReplicaStatus::Current => (
            ProxyStatus::Pending,
            "its replica lags the cluster".to_owned(),
        ),
        Delivery::Awaited(kinds) if kinds.is_empty() => {
            (ProxyStatus::Pending, "it has been sent nothing".to_owned())
        }
        Delivery::Awaited(kinds) => (
            ProxyStatus::Pending,
            format!("it has not acknowledged {}", listed(kinds)),
        ),
        Delivery::Acknowledged if has_pod => return (ProxyStatus::Converged, None),
        Delivery::Acknowledged => (ProxyStatus::Unknown, NO_POD.to_owned()),
    };
    (status, Some(detail))
}

/// The commits behind the objects of the namespaces that configure a proxy.
struct Commits {
    known: Rc<[String]>,
    /// A remark on the objects that have no commit.
    remark: Option<String>,
}

fn origin(commits: &HashMap<&str, Vec<Option<&String>>>, namespaces: &BTreeSet<&str>) -> Commits {
    let all = namespaces
        .iter()
        .filter_map(|namespace| commits.get(namespace))
        .flatten();
    let known: BTreeSet<&String> = all.clone().flatten().copied().collect();
    let without = all.filter(|commit| commit.is_none()).count();
    let remark = (without > 0).then(|| format!("({} with no commit)", counted(without, "object")));
    Commits {
        known: known.into_iter().cloned().collect(),
        remark,
    }
}
