//! `registration --minimal` calls `/mutate` only for what the policy can patch.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Cluster, Options, Writer, run};
use crate::objects::{bare_route, merged, namespace, object, route};
use crate::plant::plant;
use crate::starter::SHOP;
use crate::support::{assert_has, eventually};

fn policy(rules: Value) -> tempfile::TempDir {
    let document = |kind: &str, name: &str, spec: Value| json!({"apiVersion": "demarc.dev/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    let documents = json!([
        document(
            "Mesh",
            "mesh",
            json!({"platform": {"authority": "platform"}, "precedence": ["platform"]})
        ),
        document("Authority", "platform", json!({})),
        document(
            "Tenant",
            "shop",
            json!({"namespaces": ["shop"], "egress": ["*"], "rules": rules})
        ),
    ]);
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("policy.yaml"), documents.to_string()).unwrap();
    folder
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn mutate_gets_only_objects_with_a_gap_and_doctor_sees_when_it_needs_more() {
    let defaulting = policy(
        json!({"route/timeout": {"default": "15s"}, "isolation/export": {"default": "private"}}),
    );
    let (patching_nothing, policy) = (policy(json!({})), defaulting.path().to_str().unwrap());
    let cluster = Cluster::exclusive(Options {
        policy,
        discovery: false,
        registration: &[],
    });
    plant(&cluster, [namespace("shop")]);
    let (url, pem) = (
        format!("--minimal --url {}", cluster.demarc.url()),
        &cluster.demarc.certificate_pem,
    );
    cluster.register(&url, Some(pem));
    let calls = || {
        cluster
            .demarc
            .metric("demarc_review_duration_seconds_count{webhook=\"mutate\"}")
    };
    let write = |object: &Value| {
        let before = calls();
        (
            cluster
                .kubectl(SHOP)
                .send("create --dry-run=server --validate=false -o json", object),
            calls() > before,
        )
    };
    let private = |object: Value| merged(object, json!({"spec": {"exportTo": ["."]}}));
    eventually("a complete route is only validated", || {
        !write(&private(route("shop", "web"))).1
    });
    assert!(!write(&bare_route("default", "web")).1);

    assert_eq!(
        write(&private(bare_route("shop", "web"))).0.json()["spec"]["http"][0]["timeout"],
        "15s"
    );
    // A setting that would crash istiod can wait for the rest of a Kustomization's commit.
    let rule = private(object(
        "networking.istio.io/v1",
        "DestinationRule",
        "shop",
        "web",
        json!({"host": "web"}),
    ));
    let of_flux = json!({"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}});
    assert!(!write(&rule).1);
    assert!(write(&merged(rule, of_flux)).1);

    let entry = object(
        "networking.istio.io/v1",
        "ServiceEntry",
        "shop",
        "api",
        json!({"hosts": ["api.example.org"], "resolution": "DNS"}),
    );
    assert_eq!(write(&entry).0.json()["spec"]["exportTo"], json!(["."]));
    let http_route = |rule: Value| {
        let rule = merged(json!({"backendRefs": [{"name": "web", "port": 80}]}), rule);
        object(
            "gateway.networking.k8s.io/v1",
            "HTTPRoute",
            "shop",
            "web",
            json!({"rules": [rule]}),
        )
    };
    assert!(!write(&http_route(json!({"timeouts": {"request": "1s"}}))).1);
    assert_eq!(
        write(&http_route(json!({"timeouts": {}}))).0.json()["spec"]["rules"][0]["timeouts"]["request"],
        "15s"
    );
    for spec in [
        json!("text"),
        json!({"http": "text"}),
        json!({"http": ["text"]}),
    ] {
        let outcome = write(&merged(route("shop", "web"), json!({"spec": spec}))).0;
        assert!(!outcome.stderr.contains("expression"), "{outcome}");
    }

    let doctor = |policy: &str| {
        run(&format!(
            "doctor --policy {policy} {}",
            cluster.kubeconfig_flag()
        ))
        .stdout
    };
    assert_has(&doctor(policy), "0 errors");
    let narrow = patching_nothing.path().to_str().unwrap();
    let registration = run(&format!("registration --policy {narrow} {url}")).stdout;
    cluster
        .kubectl(Writer::Admin)
        .exec(["replace", "-f", "-"], &registration)
        .assert_succeeded();
    assert_eq!(
        cluster
            .kubectl(Writer::Admin)
            .get("mutatingwebhookconfiguration demarc")["webhooks"][0]["rules"][0]["resources"],
        json!(["destinationrules"])
    );
    assert!(!doctor(narrow).contains("[registration]"));
    assert_has(
        &doctor(policy),
        "MutatingWebhookConfiguration demarc does not cover",
    );
}
