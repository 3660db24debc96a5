//! What can be written while demarc is down.

use serde_json::json;

use crate::harness::{Cluster, Options, Writer};
use crate::objects::{bare_route, deployment, object, pod, route, service};
use crate::starter::{self, CONTROLLER, PLATFORM, SHOP};

const RESPONDER: Writer = Writer::User("responder", &["on-call"]);
const NO_TIMEOUT: &[(&str, &str)] = &[("route/timeout", "spec.http[0].timeout")];

/// A cluster with demarc down.
fn outage() -> Cluster {
    let mut cluster = starter::exclusive(starter::OPTIONS);
    cluster.demarc.kill();
    cluster
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_mesh_writes_until_demarc_is_back() {
    let mut cluster = outage();
    let route = route("shop", "waiting");
    for writer in [SHOP, PLATFORM, Writer::Admin] {
        cluster
            .kubectl(writer)
            .send("create", &route)
            .assert_failed_closed();
    }
    cluster.demarc.restart("");
    cluster
        .kubectl(SHOP)
        .send("create", &route)
        .assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_pods_from_controllers_only() {
    let cluster = outage();
    let replica_sets = Writer::ServiceAccount("kube-system", "replicaset-controller");
    for (writer, name) in [(replica_sets, "replica"), (CONTROLLER, "managed")] {
        cluster
            .kubectl(writer)
            .send("create", &pod("shop", name))
            .assert_admitted();
    }
    let neighbour = Writer::ServiceAccount("kube-system", "argocd-manager");
    for writer in [SHOP, neighbour] {
        cluster
            .kubectl(writer)
            .send("create", &pod("shop", "bare"))
            .assert_failed_closed();
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_writes_by_nodes_and_istiod() {
    let cluster = outage();
    cluster
        .kubectl(CONTROLLER)
        .send("create", &pod("shop", "running"))
        .assert_admitted();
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
fn accepts_what_a_cni_notes_on_a_pod_and_nothing_that_a_rule_reads() {
    let cluster = outage();
    cluster
        .kubectl(CONTROLLER)
        .send("create", &pod("shop", "starting"))
        .assert_admitted();
    let mark = |writer: Writer, map: &str, key: &str| {
        cluster.kubectl(writer).patch(
            "pod starting -n shop --subresource=status",
            &json!({"metadata": {map: {key: "a"}}}),
        )
    };
    let istio = Writer::ServiceAccount("istio-system", "istio-cni");
    let calico = Writer::ServiceAccount("calico-system", "calico-cni-plugin");
    mark(SHOP, "annotations", "cni.projectcalico.org/podIP").assert_failed_closed();
    mark(calico, "annotations", "cni.projectcalico.org/podIP").assert_admitted();
    mark(istio, "annotations", "ambient.istio.io/redirection").assert_admitted();
    mark(istio, "labels", "app").assert_failed_closed();
    for key in [
        "sidecar.istio.io/inject",
        "k8s.v1.cni.cncf.io/networks",
        "prometheus.io/port",
    ] {
        mark(istio, "annotations", key).assert_failed_closed();
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn lets_only_the_autoscaler_scale_a_gateway() {
    let cluster = outage();
    cluster
        .kubectl(CONTROLLER)
        .send("create", &deployment("istio-ingress", "gateway"))
        .assert_admitted();
    let scale = |writer: Writer| {
        cluster
            .kubectl(writer)
            .run("scale deployment/gateway -n istio-ingress --replicas=3")
    };
    scale(SHOP).assert_failed_closed();
    scale(Writer::ServiceAccount(
        "kube-system",
        "horizontal-pod-autoscaler",
    ))
    .assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_leases_in_every_zone() {
    let cluster = outage();
    for namespace in ["shop", "istio-system", "kube-system"] {
        let spec = json!({"holderIdentity": "replica-1"});
        let lease = object("coordination.k8s.io/v1", "Lease", namespace, "leader", spec);
        cluster
            .kubectl(Writer::Admin)
            .send("create", &lease)
            .assert_admitted();
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_all_but_mesh_kinds_in_kube_system() {
    let cluster = outage();
    let admin = cluster.kubectl(Writer::Admin);
    for build in [deployment, pod, service] {
        admin
            .send("create", &build("kube-system", "dns"))
            .assert_admitted();
    }
    admin
        .run("scale deployment/dns -n kube-system --replicas=2")
        .assert_admitted();
    admin
        .send("create", &route("kube-system", "dns"))
        .assert_failed_closed();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_break_glass_whether_demarc_is_down_or_up() {
    let mut cluster = outage();
    cluster
        .kubectl(RESPONDER)
        .send("create", &bare_route("shop", "during"))
        .assert_admitted();
    cluster.demarc.restart("");
    cluster
        .kubectl(RESPONDER)
        .send("create", &bare_route("shop", "after"))
        .assert_warned(NO_TIMEOUT);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn fills_in_defaults_for_break_glass_while_demarc_is_up() {
    let mut cluster = outage();
    cluster.demarc.restart("");
    cluster
        .kubectl(RESPONDER)
        .send("create", &bare_route("payments", "patched"))
        .assert_warned(NO_TIMEOUT);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_anything_during_an_outage_with_failure_policy_ignore() {
    let mut cluster = starter::exclusive(Options {
        registration: &["--failure-policy", "Ignore"],
        ..starter::OPTIONS
    });
    let route = bare_route("shop", "unreviewed");
    cluster
        .kubectl(SHOP)
        .send("create", &route)
        .assert_denied(NO_TIMEOUT);
    cluster.demarc.kill();
    cluster
        .kubectl(SHOP)
        .send("create", &route)
        .assert_admitted();
}
