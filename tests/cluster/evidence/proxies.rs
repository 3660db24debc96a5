//! `demarc drift`: istiod's replicas and their proxies against the cluster.

use std::fs;
use std::net::TcpListener;
use std::process::Stdio;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::flux::Flux;
use super::istiod::{Istiod, proxy};
use super::{
    FIRST, SECOND, assert_has, cluster, drift, drift_command, kubectl, report, statuses, stored,
    with_timeout,
};
use crate::objects::{merged, namespace, pod, route, service, with_metadata};
use crate::plant::plant;
use crate::starter::CONTROLLER;
use crate::support::eventually;

/// A route, a pod with no proxy, and the meshed pods `a` and `b`, each on a replica of its own.
struct Mesh {
    flux: Flux<'static>,
    web: Value,
    replicas: [Istiod; 2],
}

pub fn meshed_pod(namespace: &str, name: &str) -> Value {
    with_metadata(
        pod(namespace, name),
        json!({"annotations": {"sidecar.istio.io/status": "{}"}}),
    )
}

impl Mesh {
    fn new(namespace: &'static str) -> Self {
        let (flux, web) = (Flux::new(cluster(), namespace), route(namespace, "web"));
        flux.reconcile(FIRST, &[&web]);
        plant(
            cluster(),
            [
                meshed_pod(namespace, "a"),
                meshed_pod(namespace, "b"),
                pod(namespace, "plain"),
            ],
        );
        let replicas = ["a", "b"].map(|pod| {
            Istiod::start(
                &[stored(&web)],
                &[proxy(&format!("{pod}.{namespace}"), json!({}))],
            )
        });
        Self {
            flux,
            web,
            replicas,
        }
    }

    fn scope(&self) -> String {
        format!("--only {} --debounce 0s", self.flux.namespace)
    }

    fn arguments(&self) -> String {
        format!(
            "{} {} {}",
            self.scope(),
            self.replicas[0].flag(),
            self.replicas[1].flag()
        )
    }

    fn proxy(&self, pod: &str, listener: Value) -> Value {
        proxy(&format!("{pod}.{}", self.flux.namespace), listener)
    }

    /// Checks each proxy, as `pod status`, and each replica's status.
    #[track_caller]
    fn expect(&self, arguments: &str, proxies: &[&str], replicas: &[&str]) -> Value {
        let is_in_effect = proxies.iter().all(|it| it.ends_with("converged"))
            && replicas.iter().all(|it| *it == "current");
        let found = report(arguments, (!is_in_effect).into());
        let suffix = format!(".{}", self.flux.namespace);
        assert_eq!(
            Vec::from_iter(
                statuses(&found["proxies"], "proxy")
                    .iter()
                    .map(|it| it.replace(&suffix, ""))
            ),
            proxies
        );
        assert_eq!(
            Vec::from_iter(
                found["replicas"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|it| it["status"].clone())
            ),
            replicas
        );
        found
    }
}

const CONVERGED: &[&str] = &["a converged", "b converged"];
const CURRENT: &[&str] = &["current", "current"];

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_proxies_of_two_replicas_converge_on_an_inferred_commit() {
    let mesh = Mesh::new("shop-two");
    let found = mesh.expect(&mesh.arguments(), CONVERGED, CURRENT);
    assert_eq!(found["proxies"][1]["inferredCommits"], json!([FIRST]));
    assert_eq!(
        found["proxies"][1]["replica"],
        mesh.replicas[1].address.to_string()
    );
    assert_has(&found["inference"], "inferred");
    let table = json!(drift(&mesh.arguments()).exits(0).stdout);
    [
        "INFERRED COMMITS",
        "main@sha1:1111111aaaaa\n",
        "proxies: 2 converged",
        "In effect.",
    ]
    .iter()
    .for_each(|part| assert_has(&table, part));

    let one = format!("{} {}", mesh.scope(), mesh.replicas[0].flag());
    mesh.expect(&one, &["b unknown", "a converged"], &["current"]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_update_is_pending_until_it_is_acknowledged_and_rejected_with_envoys_error() {
    let mesh = Mesh::new("shop-nack");
    for listener in [json!({"sent": "new"}), json!({"sent": null, "acked": null})] {
        mesh.replicas[0].connect(&[mesh.proxy("a", listener)]);
        let found = mesh.expect(&mesh.arguments(), &["a pending", "b converged"], CURRENT);
        assert_eq!(
            found["proxies"][0]["detail"],
            "it has not acknowledged Listener"
        );
        assert_eq!(found["proxies"][0]["inferredCommits"], json!([]));
    }

    let error = "Error adding/updating listener(s) 0.0.0.0_80: duplicate\n\u{1b}[2Jfilter chain";
    mesh.replicas[0].connect(&[mesh.proxy("a", json!({"sent": "new", "lastError": error}))]);
    // A proxy that is on two replicas has the worse of its two statuses.
    mesh.replicas[1].connect(&[mesh.proxy("a", json!({})), mesh.proxy("b", json!({}))]);
    let found = mesh.expect(&mesh.arguments(), &["a rejected", "b converged"], CURRENT);
    assert_eq!(found["proxies"][0]["detail"], format!("Listener: {error}"));
    assert_has(
        &json!(drift(&mesh.arguments()).exits(1).stdout),
        r"duplicate\n\u{1b}[2Jfilter",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_rejection_names_the_invalid_object_or_else_the_latest_changes() {
    let mesh = Mesh::new("shop-suspect");
    mesh.replicas[0].connect(&[mesh.proxy(
        "a",
        json!({"sent": "new", "lastError": "Incorrect configuration"}),
    )]);
    let suspects = || {
        mesh.expect(&mesh.arguments(), &["a rejected", "b converged"], CURRENT)["suspects"].clone()
    };
    let times = Vec::from_iter(
        suspects()
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["reason"].as_str().unwrap().to_owned()),
    );
    assert!(
        times[0].starts_with("it changed at 20") && times.iter().rev().is_sorted(),
        "{times:?}"
    );

    let mut invalid = route("shop-culprit", "web");
    invalid["spec"]["http"][0]["headers"] = json!({"response": {"set": {"x-name": "a%20b%20c"}}});
    plant(
        cluster(),
        [crate::objects::namespace("shop-culprit"), invalid],
    );
    let found = suspects();
    assert_eq!(
        [&found[0]["object"], &found[0]["tenant"], &found[1]],
        [
            &json!("VirtualService shop-culprit/web"),
            &json!("shop"),
            &Value::Null
        ]
    );
    assert_has(
        &json!(drift(&mesh.arguments()).exits(1).stdout),
        "shop  [route/valid] spec.http[0].headers",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_istiod_that_gives_no_uids_is_compared_by_resource_versions() {
    let mesh = Mesh::new("shop-older");
    let as_of_1_25 = || with_metadata(stored(&mesh.web), json!({"uid": null, "generation": null}));
    mesh.replicas
        .iter()
        .for_each(|replica| replica.hold(&[as_of_1_25()]));
    mesh.expect(&mesh.arguments(), &["a converged", "b converged"], CURRENT);
    mesh.flux
        .reconcile(SECOND, &[&with_timeout(&mesh.web, "9s")]);
    mesh.replicas[0].hold(&[as_of_1_25()]);
    mesh.expect(
        &mesh.arguments(),
        &["b pending", "a converged"],
        &["current", "lagging"],
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_lagging_store_leaves_its_proxies_pending() {
    let mesh = Mesh::new("shop-lag");
    let first = stored(&mesh.web);
    mesh.flux
        .reconcile(SECOND, &[&with_timeout(&mesh.web, "9s")]);
    let second = stored(&mesh.web);
    mesh.replicas[0].hold(std::slice::from_ref(&second));
    let changed = |metadata: Value| with_metadata(second.clone(), metadata);
    for (store, detail) in [
        (
            vec![first],
            "it has VirtualService shop-lag/web at generation 1, not 2",
        ),
        (vec![], "it lacks VirtualService shop-lag/web"),
        (
            vec![changed(json!({"uid": "other"}))],
            "it has an earlier VirtualService shop-lag/web",
        ),
        (
            vec![second.clone(), changed(json!({"name": "gone"}))],
            "it still has VirtualService shop-lag/gone",
        ),
    ] {
        mesh.replicas[1].hold(&store);
        let found = mesh.expect(
            &mesh.arguments(),
            &["b pending", "a converged"],
            &["current", "lagging"],
        );
        assert_eq!(found["replicas"][1]["detail"], detail);
        assert_eq!(found["proxies"][1]["inferredCommits"], json!([SECOND]));
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_replica_that_is_down_hung_or_garbled_leaves_its_proxies_unknown() {
    let mesh = Mesh::new("shop-down");
    let expect = |arguments: &str, detail: &str| {
        let found = mesh.expect(
            arguments,
            &["b unknown", "a converged"],
            &["current", "unreachable"],
        );
        assert_has(&found["replicas"][1]["detail"], detail);
    };
    // A socket that is bound but not listening refuses connections, and no other test can take its port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let down = format!("--istiod=http://{}", closed.local_addr().unwrap());
    expect(
        &format!("{} {} {down}", mesh.scope(), mesh.replicas[0].flag()),
        "refused",
    );
    mesh.expect(
        &format!("{} {down}", mesh.arguments()),
        CONVERGED,
        &["current", "current", "unreachable"],
    );

    mesh.replicas[1].state().syncz = "<html>".to_owned();
    expect(
        &mesh.arguments(),
        "/debug/syncz: this is not istiod's reply",
    );
    // istiod sends an empty reply until it has a store.
    mesh.replicas[1].state().configz = String::new();
    expect(
        &mesh.arguments(),
        "/debug/configz: this is not istiod's reply",
    );
    mesh.replicas[1].state().is_hung = true;
    expect(
        &format!("{} --istiod-timeout 3s", mesh.arguments()),
        "no answer within 3s",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_replica_that_answers_401_needs_the_token() {
    let (mesh, folder) = (Mesh::new("shop-token"), TempDir::new().unwrap());
    mesh.replicas
        .iter()
        .for_each(|replica| replica.state().token = Some("right"));
    let with_token = |token: &str| {
        fs::write(folder.path().join("token"), token).unwrap();
        format!(
            "{} --istiod-token-file {}",
            mesh.arguments(),
            folder.path().join("token").display()
        )
    };
    for arguments in [mesh.arguments(), with_token("wrong")] {
        let found = mesh.expect(
            &arguments,
            &["a unknown", "b unknown"],
            &["unreachable", "unreachable"],
        );
        assert_has(
            &found["replicas"][0]["detail"],
            "401 Unauthorized. Give --istiod-token-file",
        );
    }
    mesh.expect(&with_token("\u{feff}right\r\n"), CONVERGED, CURRENT);
    drift(&with_token("\n"))
        .exits(2)
        .assert_says("does not hold one token");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_proxy_with_no_pod_is_unknown_unless_outside_proxies_count() {
    let mesh = Mesh::new("shop-vm");
    plant(cluster(), [meshed_pod("shop-vm", "done")]);
    let finished = json!({"status": {"phase": "Succeeded"}});
    kubectl(CONTROLLER)
        .patch("pod done -n shop-vm --subresource=status", &finished)
        .assert_succeeded();
    mesh.replicas[0].connect(&[
        mesh.proxy("a", json!({})),
        mesh.proxy("vm.1", json!({})),
        proxy("other.elsewhere", json!({})),
    ]);
    mesh.expect(
        &mesh.arguments(),
        &["vm.1 unknown", "a converged", "b converged"],
        CURRENT,
    );
    mesh.expect(
        &format!("{} --outside-proxies", mesh.arguments()),
        &["a converged", "b converged", "vm.1 converged"],
        CURRENT,
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn finds_the_replicas_by_their_pods_and_holds_each_to_its_revision() {
    let mesh = Mesh::new("shop-pods");
    let arguments = format!("{} --istiod-namespace shop-pods", mesh.scope());
    assert_has(
        &mesh.expect(&arguments, &["a unknown", "b unknown"], &[])["obstacles"][0],
        "no pod has the label app=istiod",
    );

    let add = |name: &str, revision: &str, port: u16| {
        let mut pod = with_metadata(
            pod("shop-pods", name),
            json!({"labels": {"app": "istiod", "istio.io/rev": revision}}),
        );
        pod["spec"]["containers"][0]["ports"] =
            json!([{"name": "http-monitoring", "containerPort": port}]);
        plant(cluster(), [pod]);
    };
    for (replica, revision) in mesh.replicas.iter().zip(["blue", "green"]) {
        add(
            &format!("istiod-{revision}"),
            revision,
            replica.address.port(),
        );
        let running = json!({"status": {"phase": "Running", "podIP": "127.0.0.1"}});
        kubectl(CONTROLLER)
            .patch(
                &format!("pod istiod-{revision} -n shop-pods --subresource=status"),
                &running,
            )
            .assert_succeeded();
    }
    let green = with_metadata(
        route("shop-pods", "green"),
        json!({"labels": {"istio.io/rev": "green"}}),
    );
    mesh.flux.reconcile(SECOND, &[&mesh.web, &green]);
    mesh.expect(
        &arguments,
        &["b pending", "a converged"],
        &["current", "lagging"],
    );
    mesh.expect(
        &mesh.arguments(),
        &["a pending", "b pending"],
        &["lagging", "lagging"],
    );
    mesh.replicas[1].hold(&[stored(&mesh.web), stored(&green)]);
    mesh.expect(&arguments, CONVERGED, CURRENT);
    mesh.expect(&mesh.arguments(), CONVERGED, CURRENT);

    let unused = TcpListener::bind("127.0.0.1:0").unwrap();
    add(
        "istiod-starting",
        "blue",
        unused.local_addr().unwrap().port(),
    );
    assert_has(
        &mesh.expect(
            &arguments,
            CONVERGED,
            &["current", "current", "unreachable"],
        )["replicas"][2]["detail"],
        "no IP",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn wait_returns_once_the_commit_is_in_effect_or_fails_at_its_limit() {
    let mesh = Mesh::new("shop-wait");
    mesh.flux
        .reconcile(SECOND, &[&with_timeout(&mesh.web, "9s")]);
    let arguments = format!("{} --commit 2222222", mesh.arguments());
    assert_has(
        &json!(drift(&format!("{arguments} --wait 1s")).exits(1).stdout),
        "Not in effect:\n  replicas: 2 lagging",
    );

    let asked = mesh.replicas[0].state().asked;
    let gate = drift_command(&format!("{arguments} --wait 2m"))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("it has asked twice", || {
        mesh.replicas[0].state().asked >= asked + 2
    });
    mesh.replicas
        .iter()
        .for_each(|replica| replica.hold(&[stored(&mesh.web)]));
    let output = gate.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    assert_has(
        &json!(String::from_utf8_lossy(&output.stderr)),
        "waiting: replicas: 2 lagging; proxies: 2 pending",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_ambient_namespace_is_checked_at_the_ztunnel_and_waypoint_that_serve_it() {
    let (home, outside) = ("shop-ambient", "shop-ambient-proxies");
    let (flux, web) = (Flux::new(cluster(), home), route(home, "web"));
    flux.reconcile(FIRST, &[&web]);
    let on = |node: &str, namespace: &str, name: &str, metadata: Value| {
        merged(
            pod(namespace, name),
            json!({"metadata": metadata, "spec": {"nodeName": node}}),
        )
    };
    let ztunnel = json!({"labels": {"app": "ztunnel"}});
    let waypoint = |name: &str| {
        json!({"labels": {
            "gateway.istio.io/managed": "istio.io-mesh-controller",
            "gateway.networking.k8s.io/gateway-name": name,
        }})
    };
    let uses = json!({"labels": {"istio.io/use-waypoint": "used", "istio.io/use-waypoint-namespace": outside}});
    plant(
        cluster(),
        [
            namespace(outside),
            on(
                "near",
                home,
                "web",
                json!({"annotations": {"ambient.istio.io/redirection": "enabled"}}),
            ),
            with_metadata(service(home, "web"), uses),
            on("near", outside, "near", ztunnel.clone()),
            on("far", outside, "far", ztunnel),
            on("far", outside, "used", waypoint("used")),
            on("far", outside, "unused", waypoint("unused")),
        ],
    );
    let connected =
        ["near", "far", "unused"].map(|pod| proxy(&format!("{pod}.{outside}"), json!({})));
    let replica = Istiod::start(&[stored(&web)], &connected);
    let found = report(
        &format!("--only {home} --debounce 0s {}", replica.flag()),
        1,
    );
    assert_eq!(
        statuses(&found["proxies"], "proxy"),
        [
            format!("used.{outside} unknown"),
            format!("near.{outside} converged")
        ]
    );
    assert_eq!(found["proxies"][1]["inferredCommits"], json!([FIRST]));
    kubectl(CONTROLLER)
        .run(&format!("delete pods --all -n {outside} --force"))
        .assert_succeeded();
}
