//! What can be written while demarc is down.

use serde_json::json;

use crate::harness::{Cluster, Options, Writer};
use crate::objects::{bare_route, deployment, object, pod, route, service};
use crate::starter::{self, CONTROLLER, PLATFORM, SHOP};

const RESPONDER: Writer = Writer::User("responder", &["on-call"]);
const NO_TIMEOUT: &[(&str, &str)] = &[("route/timeout", "spec.http[0].timeout")];

/// A cluster with demarc down.
fn outage() -> Cluster {
    let mut cluster = starter::exclusive(Options { registration: &["--bypass-group", "on-call"], ..starter::OPTIONS });
    cluster.demarc.kill();
    cluster
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_mesh_writes_until_demarc_is_back() {
    let mut cluster = outage();
    let route = route("shop", "waiting");
    for writer in [SHOP, PLATFORM, Writer::Admin] {
        cluster.kubectl(writer).send("create", &route).assert_failed_closed();
    }
    cluster.demarc.restart("");
    cluster.kubectl(SHOP).send("create", &route).assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_pods_from_controllers_only() {
    let cluster = outage();
    let replica_sets = Writer::ServiceAccount("kube-system", "replicaset-controller");
    for (writer, name) in [(replica_sets, "replica"), (CONTROLLER, "managed")] {
        cluster.kubectl(writer).send("create", &pod("shop", name)).assert_admitted();
    }
    let neighbour = Writer::ServiceAccount("kube-system", "argocd-manager");
    for writer in [SHOP, neighbour] {
        cluster.kubectl(writer).send("create", &pod("shop", "bare")).assert_failed_closed();
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_writes_by_nodes_and_istiod() {
    let cluster = outage();
    cluster.kubectl(CONTROLLER).send("create", &pod("shop", "running")).assert_admitted();
    let running = json!({"status": {"phase": "Running"}});
    cluster
        .kubectl(Writer::User("system:node:worker", &["system:nodes"]))
        .patch("pod running -n shop --subresource=status", &running)
        .assert_admitted();
    cluster
        .kubectl(Writer::ServiceAccount("istio-system", "istiod"))
        .run("create configmap istio-ca-root-cert -n istio-system")
        .assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_leases_in_every_zone() {
    let cluster = outage();
    for namespace in ["shop", "istio-system", "kube-system"] {
        let spec = json!({"holderIdentity": "replica-1"});
        let lease = object("coordination.k8s.io/v1", "Lease", namespace, "leader", spec);
        cluster.kubectl(Writer::Admin).send("create", &lease).assert_admitted();
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_all_but_mesh_kinds_in_kube_system() {
    let cluster = outage();
    let admin = cluster.kubectl(Writer::Admin);
    for build in [deployment, pod, service] {
        admin.send("create", &build("kube-system", "dns")).assert_admitted();
    }
    admin.run("scale deployment/dns -n kube-system --replicas=2").assert_admitted();
    admin.send("create", &route("kube-system", "dns")).assert_failed_closed();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_the_bypass_group_only_while_demarc_is_down() {
    let mut cluster = outage();
    cluster.kubectl(RESPONDER).send("create", &bare_route("shop", "during")).assert_admitted();
    cluster.demarc.restart("");
    cluster.kubectl(RESPONDER).send("create", &bare_route("shop", "after")).assert_denied(NO_TIMEOUT);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn patches_for_the_bypass_group_while_demarc_is_up() {
    let mut cluster = outage();
    cluster.demarc.restart("");
    cluster.kubectl(RESPONDER).send("create", &bare_route("payments", "patched")).assert_warned(NO_TIMEOUT);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_anything_during_an_outage_with_failure_policy_ignore() {
    let mut cluster = starter::exclusive(Options { registration: &["--failure-policy", "Ignore"], ..starter::OPTIONS });
    let route = bare_route("shop", "unreviewed");
    cluster.kubectl(SHOP).send("create", &route).assert_denied(NO_TIMEOUT);
    cluster.demarc.kill();
    cluster.kubectl(SHOP).send("create", &route).assert_admitted();
}
