//! A mesh with both modes, whose objects come faster than the cache hears of them.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::harness::{Cluster, Options, Writer, run};
use crate::objects::{deployment, merged, namespace, object, service, with_metadata};
use crate::plant::plant;
use crate::starter::CONTROLLER;
use crate::support::{assert_has, assert_lacks, eventually};

const POLICY: &str = "tests/cases/ambient/policy";
const BOOKS: Writer = Writer::ServiceAccount("books", "flux");
const PLATFORM: Writer = Writer::ServiceAccount("flux-system", "platform");
const EFFECT: &str = "baseline/effect";

fn cluster() -> &'static Cluster {
    static SHARED: LazyLock<Cluster> = LazyLock::new(|| {
        let mut cluster = Cluster::shared(Options {
            policy: POLICY,
            discovery: false,
            registration: &[],
        });
        let root =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "istio-system"}});
        let mesh_config = json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "istio-stable", "namespace": "istio-system"},
            "data": {"mesh": "accessLogFile: /dev/stdout"},
        });
        plant(
            &cluster,
            [root, mesh_config, ambient("books"), ambient("films")],
        );
        cluster.start_cache();
        cluster
    });
    &SHARED
}

fn ambient(name: &str) -> Value {
    let labels = json!({"istio-injection": null, "istio.io/dataplane-mode": "ambient"});
    with_metadata(namespace(name), json!({"labels": labels}))
}

fn waypoint(namespace: &str) -> Value {
    let listener = json!({"name": "mesh", "port": 15008, "protocol": "HBONE"});
    let spec = json!({"gatewayClassName": "istio-waypoint", "listeners": [listener]});
    object(
        "gateway.networking.k8s.io/v1",
        "Gateway",
        namespace,
        "waypoint",
        spec,
    )
}

fn behind_waypoint(object: Value) -> Value {
    with_metadata(
        object,
        json!({"labels": {"istio.io/use-waypoint": "waypoint"}}),
    )
}

/// A DENY of a path, for whatever `scope` names.
fn no_admin(namespace: &str, scope: Value) -> Value {
    let spec = json!({"action": "DENY", "rules": [{"to": [{"operation": {"paths": ["/admin"]}}]}]});
    object(
        "security.istio.io/v1",
        "AuthorizationPolicy",
        namespace,
        "no-admin",
        merged(spec, scope),
    )
}

fn on_cart() -> Value {
    json!({"targetRefs": [{"kind": "Service", "group": "", "name": "cart"}]})
}

fn list<const N: usize>(items: [Value; N]) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": Vec::from(items)})
}

fn audit(flags: &str) -> String {
    let access = cluster().kubeconfig_flag();
    run(&format!("audit --policy {POLICY} {access} {flags}")).stdout
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_new_namespace_has_its_mode_at_once() {
    let as_proxy =
        json!({"spec": {"template": {"spec": {"securityContext": {"runAsUser": 1337}}}}});
    let workload = |namespace| merged(deployment(namespace, "web"), as_proxy.clone());
    let kubectl = cluster().kubectl(BOOKS);
    kubectl
        .send(
            "create",
            &list([ambient("books-new"), workload("books-new")]),
        )
        .assert_admitted();
    kubectl
        .send(
            "create",
            &list([namespace("books-old"), workload("books-old")]),
        )
        .assert_denied(&[(
            "baseline/capture",
            "spec.template.spec.securityContext.runAsUser",
        )]);
    assert_lacks(&audit(""), "Deployment books-new/web");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_waypoint_and_what_it_enforces_may_come_together() {
    let name = "books-together";
    let cart = behind_waypoint(service(name, "cart"));
    let commit = list([
        ambient(name),
        waypoint(name),
        cart,
        no_admin(name, on_cart()),
    ]);
    cluster()
        .kubectl(BOOKS)
        .send("create", &commit)
        .assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_audit_reports_a_policy_for_as_long_as_it_waits() {
    let name = "books-waiting";
    let kubectl = cluster().kubectl(BOOKS);
    let commit = list([
        ambient(name),
        service(name, "cart"),
        no_admin(name, on_cart()),
    ]);
    kubectl
        .send("apply", &commit)
        .assert_warned(&[(EFFECT, "spec.targetRefs[0]")]);
    assert_has(
        &audit(""),
        "until Service books-waiting/cart is behind a waypoint",
    );

    let commit = list([waypoint(name), behind_waypoint(service(name, "cart"))]);
    kubectl.send("apply", &commit).assert_admitted();
    assert_lacks(&audit(""), "books-waiting/cart is behind a waypoint");

    let condition = json!({"type": "istio.io/WaypointBound", "status": "False", "reason": "WaypointIsNotReady",
        "message": "the waypoint has no address", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    let target = format!("service cart -n {name} --subresource status");
    let status = json!({"status": {"conditions": [condition]}});
    cluster()
        .kubectl(CONTROLLER)
        .patch(&target, &status)
        .assert_succeeded();
    assert_has(
        &audit(""),
        "istio.io/WaypointBound says \"the waypoint has no address\"",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_waypoint_stays_once_the_platform_has_put_a_namespace_behind_it() {
    let name = "books-bound";
    plant(cluster(), [behind_waypoint(ambient(name)), waypoint(name)]);
    let deletion = cluster().kubectl(BOOKS).send("delete", &waypoint(name));
    deletion.assert_denied(&[("baseline/waypoint", "")]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_entry_for_a_neighbours_host_follows_the_mesh_config() {
    let spec = json!({"hosts": ["api.partner.example"], "exportTo": ["."], "resolution": "DNS"});
    let entry = object(
        "networking.istio.io/v1",
        "ServiceEntry",
        "books",
        "partner",
        spec,
    );
    let create = || {
        cluster()
            .kubectl(BOOKS)
            .send("create --dry-run=server", &entry)
    };
    create().assert_denied(&[("isolation/entry", "spec.hosts[0]")]);

    let hidden =
        json!({"data": {"mesh": "serviceEntryVisibility: {defaultVisibility: NAMESPACE}"}});
    let platform = cluster().kubectl(PLATFORM);
    platform
        .patch("configmap istio-stable -n istio-system", &hidden)
        .assert_admitted();
    eventually("the cache has the setting", || create().stderr.is_empty());
    create().assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_move_is_rehearsed_and_keeps_its_deny() {
    let name = "books-moving";
    let for_pods = json!({"selector": {"matchLabels": {"app": "cart"}}});
    plant(cluster(), [namespace(name), no_admin(name, for_pods)]);
    assert_has(
        &audit("--enforce"),
        "after a move, in AuthorizationPolicy books-moving/no-admin",
    );
    assert_lacks(&audit(""), "after a move");

    let labels = json!({"metadata": {"labels": {"istio-injection": null, "istio.io/dataplane-mode": "ambient"}}});
    let target = format!("namespace {name} --dry-run=server");
    let relabel = || cluster().kubectl(PLATFORM).patch(&target, &labels);
    relabel().assert_says("AuthorizationPolicy books-moving/no-admin");
    relabel().assert_says("only a NetworkPolicy does");
    relabel().assert_says("denied the request");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_service_may_be_the_last_part_of_what_a_shared_waypoint_holds() {
    let name = "books-costly";
    let shared =
        json!({"istio.io/use-waypoint": "shared", "istio.io/use-waypoint-namespace": "edge"});
    plant(
        cluster(),
        [with_metadata(ambient(name), json!({"labels": shared}))],
    );
    let callers = Vec::from_iter((0..300).map(|number| format!("team-{number}")));
    let rules = json!({"spec": {"rules": [{"from": [{"source": {"namespaces": callers}}]}]}});
    let ports =
        Vec::from_iter((1..=60).map(|port| json!({"name": format!("http-{port}"), "port": port})));
    let cart = merged(service(name, "cart"), json!({"spec": {"ports": ports}}));
    let kubectl = cluster().kubectl(BOOKS);
    eventually("the cache has the Namespace", || {
        let trial = kubectl.send(
            "create --dry-run=server",
            &behind_waypoint(service(name, "cart")),
        );
        trial.stderr.contains("edge/shared")
    });
    let commit = list([merged(no_admin(name, on_cart()), rules), cart]);
    kubectl
        .send("create", &commit)
        .assert_says("on 60 ports of a shared waypoint");
}
