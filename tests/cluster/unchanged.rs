//! The API server does not call demarc for a write that changes nothing, unless demarc would patch or refuse it.

mod other_webhook;
mod property;
mod writes;

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use self::writes::{DATA, Loop, PLATFORM, SHOP, UNREVIEWED, WEB, path, shapes};
use crate::harness::{Api, Cluster, Options, Writer, run};
use crate::objects::{bare_route, merged, namespace, object, route, service, with_metadata};
use crate::plant::plant;
use crate::support::{assert_has, committed, eventually};

const COMMIT: &str = "main@sha1:1111111aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
const NAMESPACES: [&str; 4] = ["shop", "web-a", "istio-system", "elsewhere"];

/// The policy of these tests, with further lines in its Mesh.
fn policy(mesh: &str) -> TempDir {
    let text = committed("tests/cluster/unchanged/policy/policy.yaml");
    let folder = tempfile::tempdir().unwrap();
    let text = text.replacen("spec:\n", &format!("spec:\n  {mesh}\n"), 1);
    fs::write(folder.path().join("policy.yaml"), text).unwrap();
    folder
}

/// A cluster with the namespaces and the loops, whose demarc has its cache.
fn start(policy: &TempDir) -> Cluster {
    let mut cluster = Cluster::exclusive(Options {
        policy: policy.path().to_str().unwrap(),
        discovery: false,
        registration: &[],
    });
    plant(&cluster, NAMESPACES.map(namespace));
    plant(&cluster, [namespace("flux-system")]);
    for one in [SHOP, WEB, PLATFORM, DATA] {
        one.plant(&cluster, COMMIT);
    }
    cluster.start_cache();
    cluster
}

fn calls(cluster: &Cluster) -> u64 {
    let count = |webhook| {
        let series = format!("demarc_review_duration_seconds_count{{webhook=\"{webhook}\"}}");
        cluster.demarc.metric(&series)
    };
    count("mutate") + count("validate")
}

fn annotation<'a>(object: &'a Value, name: &str) -> &'a Value {
    &object["metadata"]["annotations"][format!("demarc.dev/{name}")]
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_settled_loop_makes_no_call_and_an_outage_stops_only_its_changes() {
    for mesh in ["", "unclaimed: precedence"] {
        let policy = policy(mesh);
        let mut cluster = start(&policy);
        let mut objects: Vec<(Loop, Value)> = Vec::new();
        for (one, namespace) in [(SHOP, "shop"), (WEB, "web-a"), (PLATFORM, "istio-system")] {
            let is_by_writer = |it: &Value| it["kind"] == "Service" && namespace == "web-a";
            let shapes = shapes(namespace, namespace, 1).into_iter();
            objects.extend(shapes.filter(|it| !is_by_writer(it)).map(|it| (one, it)));
        }
        for (one, object) in &objects {
            one.apply(&cluster, object, "").unwrap();
        }
        // A second spec has another generation than the first.
        let (_, first) = &mut objects[0];
        first["spec"]["http"][0]["timeout"] = json!("9s");
        SHOP.apply(&cluster, first, "").unwrap();
        // The API server would give an apply in the same second the same time.
        std::thread::sleep(std::time::Duration::from_secs(1));

        for (one, object) in &objects {
            let before = calls(&cluster);
            one.apply(&cluster, object, "dryRun=All").unwrap();
            one.apply(&cluster, object, "").unwrap();
            assert_eq!(calls(&cluster), before, "{mesh}: {object}");
        }

        cluster.demarc.kill();
        let owner = json!({"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "1"});
        for (one, object) in &objects {
            one.apply(&cluster, object, "dryRun=All").unwrap();
            for change in [
                json!({"labels": {"a": "b"}}),
                json!({"annotations": {"a": "b"}}),
                json!({"finalizers": ["example.com/hold"]}),
                json!({"ownerReferences": [owner]}),
            ] {
                let changed = with_metadata(object.clone(), change);
                let refusal = one.apply(&cluster, &changed, "").unwrap_err();
                assert_has(&refusal.message, "failed calling webhook");
            }
            let api = Api::new(&cluster.kubeconfig(), &one.user());
            let shared = api.apply(&path(object), "fieldManager=another", &one.marked(object));
            assert_has(&shared.unwrap_err().message, "failed calling webhook");
        }
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn stamps_that_an_outage_left_behind_are_repaired_by_the_next_apply() {
    let policy = policy("");
    let cluster = start(&policy);
    let first = route("shop", "web");
    let digest = annotation(&SHOP.apply(&cluster, &first, "").unwrap(), "digest").clone();
    let mut second = first.clone();
    second["spec"]["http"][0]["timeout"] = json!("9s");
    let unreviewed = SHOP.apply_unreviewed(&cluster, &second);
    assert_eq!(annotation(&unreviewed, "digest"), &digest);

    let stamps = json!({"demarc.dev/commit": "old", "demarc.dev/digest": digest});
    let copy = with_metadata(second.clone(), json!({"name": "copy"}));
    let forged = with_metadata(copy.clone(), json!({"annotations": stamps}));
    plant(&cluster, [SHOP.marked(&forged)]);
    SHOP.apply_unreviewed(&cluster, &copy);

    for object in [&second, &copy] {
        let repaired = SHOP.apply(&cluster, object, "").unwrap();
        assert_ne!(annotation(&repaired, "digest"), &digest);
        assert_eq!(annotation(&repaired, "commit"), COMMIT);
    }
    let before = calls(&cluster);
    SHOP.apply(&cluster, &second, "dryRun=All").unwrap();
    assert_eq!(calls(&cluster), before);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_gateway_is_not_rewritten_for_its_generation_alone() {
    let policy = policy("");
    let cluster = start(&policy);
    let gateway = |port: u16| {
        let listener = json!({"name": "http", "port": port, "protocol": "HTTP"});
        let spec = json!({"gatewayClassName": "istio", "listeners": [listener]});
        object(
            "gateway.networking.k8s.io/v1",
            "Gateway",
            "istio-system",
            "public",
            spec,
        )
    };
    PLATFORM.apply(&cluster, &gateway(80), "").unwrap();
    let edited = PLATFORM.apply(&cluster, &gateway(81), "").unwrap();
    assert_eq!(annotation(&edited, "generation"), "2");

    let older = json!({"metadata": {"annotations": {"demarc.dev/generation": null}}});
    let unreviewed = Api::new(&cluster.kubeconfig(), UNREVIEWED);
    let stored = unreviewed.patch(&path(&edited), &older).unwrap();
    assert_eq!(
        PLATFORM.apply(&cluster, &gateway(81), "").unwrap()["metadata"]["annotations"],
        stored["metadata"]["annotations"]
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_later_webhooks_change_of_an_unchanged_apply_is_not_refused() {
    let policy = policy("");
    let cluster = start(&policy);
    let web = route("shop", "web");
    SHOP.apply(&cluster, &web, "").unwrap();
    let pipeline = Api::new(&cluster.kubeconfig(), "system:serviceaccount:shop:ci");
    let by_hand = route("shop", "by-hand");
    let apply_by_hand = || pipeline.apply(&path(&by_hand), "fieldManager=kubectl", &by_hand);
    apply_by_hand().unwrap();
    let patch = json!([{"op": "add", "path": "/spec/exportTo", "value": ["."]}]);
    other_webhook::register(&cluster, "virtualservices", &patch);
    eventually("the other webhook patches", || {
        SHOP.apply(&cluster, &web, "dryRun=All").unwrap()["spec"]["exportTo"] == json!(["."])
    });
    let stored = SHOP.apply(&cluster, &web, "").unwrap();
    assert_eq!(stored["spec"]["exportTo"], json!(["."]));
    assert_eq!(apply_by_hand().unwrap()["spec"]["exportTo"], json!(["."]));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_trial_still_warns_of_an_unchanged_write() {
    let apply = "apply --server-side --dry-run=server";
    let shop = Writer::ServiceAccount("shop", "flux");
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "shop", "name": "trial"}, "data": {"a": "b"}});
    for (mesh, object, warning) in [
        ("", settings, "Warning: [ownership/field]"),
        (
            r#"rules: {"*": {mode: warn}}"#,
            bare_route("shop", "web"),
            "Warning: [route/timeout]",
        ),
    ] {
        let policy = policy(mesh);
        let cluster = start(&policy);
        let controller = cluster.kubectl(crate::starter::CONTROLLER);
        controller
            .send("apply --server-side", &object)
            .assert_succeeded();
        let outcome = cluster.kubectl(shop).send(apply, &object);
        outcome.assert_succeeded().assert_says(warning);
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_condition_stays_within_the_api_servers_limits() {
    let policy = policy("unclaimed: precedence");
    let tenant = |number: usize| {
        let account = json!({"kind": "ServiceAccount", "namespace": "flux-system", "name": format!("t{number}")});
        let subjects = json!([account, {"kind": "Group", "name": format!("team-{number}-*")}]);
        let spec = json!({"namespaces": [format!("t{number}"), format!("t{number}-*")], "subjects": subjects});
        json!({"apiVersion": "demarc.dev/v1", "kind": "Tenant", "metadata": {"name": format!("t{number}")}, "spec": spec})
    };
    let tenants = Value::from_iter((0..1000).map(tenant));
    fs::write(policy.path().join("tenants.yaml"), tenants.to_string()).unwrap();
    let cluster = start(&policy);
    let registration = cluster.demarc.registration(&[]).stdout;
    let admin = cluster.kubectl(Writer::Admin);
    admin
        .exec(["apply", "-f", "-"], &registration)
        .assert_succeeded();

    plant(&cluster, ["t999-a", "t99"].map(namespace));
    let last = Api::new(
        &cluster.kubeconfig(),
        "system:serviceaccount:flux-system:t999",
    );
    let [own, anothers] = ["t999-a", "t99"].map(|namespace| service(namespace, "web"));
    plant(&cluster, [own.clone(), anothers.clone()]);
    let before = calls(&cluster);
    last.patch(&path(&own), &json!({})).unwrap();
    assert_eq!(calls(&cluster), before);
    assert_has(
        &last
            .patch(&path(&anothers), &json!({}))
            .unwrap_err()
            .message,
        "zone/tenant",
    );

    let api = Api::new(&cluster.kubeconfig(), &PLATFORM.user());
    let pool = json!({"apiVersion": "compute.example.com/v1", "kind": "Pool", "metadata": {"name": "wide"}});
    let keys = Value::from_iter((0..20_000).map(|number| (format!("k{number}"), json!(1))));
    let wide = merged(keys, pool.clone());
    api.create("/apis/compute.example.com/v1/pools", &wide)
        .unwrap();
    api.patch(&path(&wide), &json!({})).unwrap();
    let crowded = with_metadata(pool, json!({"name": "crowded"}));
    for manager in (0..40).chain(0..1) {
        let labelled = with_metadata(crowded.clone(), json!({"labels": {"a": "b"}}));
        api.apply(
            &path(&crowded),
            &format!("fieldManager=m{manager}"),
            &labelled,
        )
        .unwrap();
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn doctor_warns_of_a_condition_that_lacks_a_tenant() {
    let policy = policy("");
    let cluster = start(&policy);
    let doctor = || {
        let (folder, kubeconfig) = (policy.path().display(), cluster.kubeconfig_flag());
        run(&format!("doctor --policy {folder} {kubeconfig}")).stdout
    };
    assert!(!doctor().contains("unchanged writes"));
    let tenant = "{apiVersion: demarc.dev/v1, kind: Tenant, metadata: {name: bank}, spec: {namespaces: [bank]}}";
    fs::write(policy.path().join("bank.yaml"), tenant).unwrap();
    assert_has(&doctor(), "skips other unchanged writes");
}
