//! A tenant's namespace that is deleted and rebuilt from its manifests, after the rehearsal's offers were accepted.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::scene::SHOP;
use super::{rules, serve};
use crate::harness::{Cluster, Options, Outcome, Writer, run};
use crate::objects::{bare_route, deployment, merged, namespace, object, pod, with_metadata};
use crate::plant::{plant, plant_loop};
use crate::starter::{self, CONTROLLER};
use crate::support::{assert_has, assert_lacks};

const SECURITY: Writer = Writer::ServiceAccount("flux-system", "security");
const ALICE: Writer = Writer::User("alice", &["shop-developers"]);
const BOB: Writer = Writer::User("bob", &["shop-developers"]);
const WRITERS: &str = "--writer manager/shop/*=alice,shop-developers";
const AS_LOOP: &str = "apply --server-side --field-manager=kustomize-controller";

const POLICY: &str = r#"
apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: test}
spec:
  platform: {authority: platform, namespaces: [istio-system]}
  precedence: [security, platform]
  enrollment: [{istio-injection: enabled}]
  rules: {route/timeout: {max: 5m}}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: platform}]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: security}
spec:
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: security}]
---
apiVersion: demarc.dev/v1
kind: Claim
metadata: {name: tier}
spec:
  authority: security
  match: {kinds: [Deployment.apps]}
  labels: [tier]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec:
  namespaces: [shop]
  egress: [api.partner.example]
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: shop}
    - {kind: Group, name: shop-developers}
"#;

fn manifests() -> Vec<Value> {
    let without_sidecar = json!({
        "metadata": {"labels": {"sidecar.istio.io/inject": "false"}},
        "spec": merged(pod("", "")["spec"].clone(), json!({"restartPolicy": "Never"})),
    });
    let job = json!({"schedule": "@daily", "jobTemplate": {"spec": {"template": without_sidecar}}});
    let entry = json!({
        "hosts": ["api.partner.example"],
        "resolution": "DNS",
        "ports": [{"number": 443, "name": "tls", "protocol": "TLS"}],
    });
    let network = json!({"labels": {"topology.istio.io/network": "east"}});
    vec![
        with_metadata(namespace("shop"), network),
        object("batch/v1", "CronJob", "shop", "backup", job),
        object(
            "networking.istio.io/v1",
            "ServiceEntry",
            "shop",
            "partner",
            entry,
        ),
        bare_route("shop", "web"),
        deployment("shop", "web"),
    ]
}

fn by_hand() -> Value {
    let spec = json!({"spec": {"template": {"spec": {"hostNetwork": true}}}});
    merged(deployment("shop", "probe"), spec)
}

fn build(cluster: &Cluster, person: Writer) {
    for manifest in manifests() {
        cluster
            .kubectl(SHOP)
            .send(AS_LOOP, &manifest)
            .assert_succeeded();
    }
    let kubectl = cluster.kubectl(person);
    kubectl
        .send("create --field-manager=by-hand", &by_hand())
        .assert_succeeded();
}

/// What others add to the loop's objects: a label that the loop may not set, and a value that its manifest needs.
fn add_to(cluster: &Cluster) {
    let security = cluster.kubectl(SECURITY);
    security
        .run("label deployment web probe -n shop tier=gold")
        .assert_succeeded();
    let export = json!({"spec": {"exportTo": ["."]}});
    cluster
        .kubectl(ALICE)
        .patch("serviceentry partner -n shop", &export)
        .assert_succeeded();
}

/// No controller runs here, so this does the namespace controller's work too.
fn delete_namespace(cluster: &Cluster) {
    let kubectl = cluster.kubectl(CONTROLLER);
    for target in [
        "cronjob,serviceentry,virtualservice,deployment --all -n shop",
        "namespace shop",
    ] {
        kubectl
            .run(&format!("delete {target} --wait=false"))
            .assert_succeeded();
    }
    let finalized = merged(
        kubectl.get("namespace shop"),
        json!({"spec": {"finalizers": []}}),
    );
    kubectl
        .send(
            "replace --validate=false --raw /api/v1/namespaces/shop/finalize",
            &finalized,
        )
        .assert_succeeded();
    assert_eq!(kubectl.get("namespace shop"), Value::Null);
}

fn audit(cluster: &Cluster, policy: &Path, flags: &str) -> Outcome {
    let (policy, access) = (policy.display(), cluster.kubeconfig_flag());
    let security = "--writer manager/shop/kubectl-label=system:serviceaccount:flux-system:security";
    run(&format!(
        "audit --policy {policy} {access} {security} {flags}"
    ))
}

/// Each denial in the tenant's namespace, as `KIND RULE`.
fn denials(cluster: &Cluster, policy: &Path, flags: &str) -> BTreeSet<String> {
    let report = audit(cluster, policy, &format!("{flags} -o json")).report();
    let findings = report["findings"].as_array().unwrap().iter();
    let denials = findings.filter(|it| it["action"] == "deny" && it["tenant"] == "shop");
    let kind = |it: &Value| {
        it["object"]
            .as_str()
            .unwrap()
            .split(' ')
            .next()
            .unwrap()
            .to_owned()
    };
    denials
        .map(|it| format!("{} {}", kind(it), it["rule"].as_str().unwrap()))
        .collect()
}

/// What the webhook refuses to create. It is asked before the API server finds that the object exists.
fn refused_creations(cluster: &Cluster) -> BTreeSet<String> {
    let writes = manifests().into_iter().map(|it| (SHOP, it));
    let mut refused = BTreeSet::new();
    for (writer, manifest) in writes.chain([(ALICE, by_hand())]) {
        let outcome = cluster
            .kubectl(writer)
            .send("create --dry-run=server", &manifest);
        let kind = manifest["kind"].as_str().unwrap();
        refused.extend(
            rules(&outcome, "[")
                .iter()
                .map(|rule| format!("{kind} {rule}")),
        );
    }
    refused
}

fn write_policy(folder: &Path, text: &str) {
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("policy.yaml"), text).unwrap();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_namespace_can_be_rebuilt_once_the_offers_are_accepted() {
    let folder = tempfile::tempdir().unwrap();
    let [live, strict, offers, accepted, personal] =
        ["live", "strict", "offers", "accepted", "personal"].map(|it| folder.path().join(it));
    write_policy(
        &live,
        &POLICY.replace("route/timeout: {max: 5m}", r#""*": {mode: audit}"#),
    );
    write_policy(&strict, POLICY);
    let mut cluster = Cluster::exclusive(Options {
        policy: live.to_str().unwrap(),
        discovery: false,
        registration: &[],
    });
    plant(&cluster, [namespace("flux-system")]);
    build(&cluster, ALICE);
    add_to(&cluster);
    let inventory = [
        "_shop__Namespace",
        "shop_backup_batch_CronJob",
        "shop_partner_networking.istio.io_ServiceEntry",
        "shop_web_networking.istio.io_VirtualService",
        "shop_web_apps_Deployment",
    ];
    plant_loop(&cluster, "shop", &inventory);

    // With `--enforce` or without, the audit names just what the webhook refuses to create.
    serve(&mut cluster, &strict, "enforce");
    let refused = refused_creations(&cluster);
    let expected = [
        "CronJob baseline/injection",
        "Deployment baseline/injection",
        "Namespace zone/platform",
        "ServiceEntry isolation/export",
        "VirtualService route/timeout",
    ];
    assert_eq!(Vec::from_iter(&refused), expected);
    let rehearsal = format!("--enforce {WRITERS}");
    assert_eq!(denials(&cluster, &strict, &rehearsal), refused);
    assert_eq!(denials(&cluster, &strict, WRITERS), refused);
    let text = audit(&cluster, &strict, &rehearsal).exits(1).stdout;
    assert_has(&text, "inject]: could not be created again: ");
    assert_has(&text, "a value here that another writer has added");
    for text in [&text, &audit(&cluster, &strict, WRITERS).stdout] {
        assert_has(
            text.lines().find(|it| it.starts_with("Audited")).unwrap(),
            ": 5 would be refused",
        );
    }

    // Defaults come before Exceptions, and the team before its loop or a person.
    let offered = &text[text.find("\n# ").unwrap()..];
    assert_has(offered, "route/timeout: {default: 5m}");
    assert_has(offered, "isolation/export: {default: private}");
    assert_eq!(offered.matches("kind: Exception").count(), 3, "{offered}");
    assert_eq!(
        offered.matches(r#"authorities: ["shop"]"#).count(),
        3,
        "{offered}"
    );
    assert_eq!(
        offered.matches("operations: [CREATE]").count(),
        1,
        "{offered}"
    );
    write_policy(&offers, offered);
    let layers = format!(
        "--policy {} --policy {}",
        strict.display(),
        offers.display()
    );
    write_policy(&accepted, &run(&format!("render {layers}")).exits(0).stdout);
    assert_has(
        &audit(&cluster, &accepted, &rehearsal).exits(0).stdout,
        "timeout: only when this part is changed, or the object is created again: ",
    );

    // An object is approved for every command, whether its Exception names a team or its writer.
    let of_writers = fs::read_to_string(accepted.join("policy.yaml")).unwrap();
    let documents: Vec<Value> = serde_saphyr::from_multiple(&of_writers).unwrap();
    let documents = Vec::from_iter(documents.into_iter().map(for_writer));
    write_policy(&personal, &documents.join("\n---\n"));
    for policy in [&accepted, &personal] {
        assert_approved(&cluster, policy);
    }

    serve(&mut cluster, &accepted, "enforce");
    delete_namespace(&cluster);
    build(&cluster, BOB);
}

/// The document, with an Exception's team replaced by the one user who wrote its object.
fn for_writer(document: Value) -> String {
    if document["kind"] != "Exception" {
        return document.to_string();
    }
    let subject = if document["spec"]["match"]["names"] == json!(["probe"]) {
        json!({"kind": "User", "name": "alice"})
    } else {
        json!({"kind": "ServiceAccount", "namespace": "flux-system", "name": "shop"})
    };
    merged(
        document,
        json!({"spec": {"authorities": null, "subjects": [subject]}}),
    )
    .to_string()
}

fn assert_approved(cluster: &Cluster, policy: &Path) {
    assert_eq!(denials(cluster, policy, ""), BTreeSet::new());
    let reports = audit(cluster, policy, "-o openreports").stdout;
    let reports: Vec<Value> = serde_saphyr::from_multiple(&reports).unwrap();
    let report = reports
        .iter()
        .find(|it| it["metadata"]["namespace"] == "shop");
    assert_eq!(report.unwrap()["summary"]["fail"], 0);

    let (flag, access) = (
        format!("--policy {}", policy.display()),
        cluster.kubeconfig_flag(),
    );
    let map = run(&format!("map {flag} {access} -o json"))
        .report()
        .to_string();
    assert_has(&map, "lifts this");
    assert_lacks(&map, r#""action":"deny""#);

    let files = tempfile::tempdir().unwrap();
    for (index, manifest) in manifests().into_iter().chain([by_hand()]).enumerate() {
        fs::write(
            files.path().join(format!("{index}.json")),
            manifest.to_string(),
        )
        .unwrap();
    }
    run(&format!("check {flag} {}", files.path().display())).exits(0);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_namespace_that_two_loops_declare_raises_no_alarm() {
    let cluster = starter::exclusive(starter::OPTIONS);
    plant(&cluster, [namespace("flux-system")]);
    let labels = json!({"istio-injection": null, "pod-security.kubernetes.io/enforce": "baseline"});
    let of_security = with_metadata(namespace("shop-pr-1"), json!({"labels": labels}));
    for (name, writer, manifest) in [
        ("platform", starter::PLATFORM, namespace("shop-pr-1")),
        ("security", SECURITY, of_security),
    ] {
        cluster
            .kubectl(writer)
            .send(AS_LOOP, &manifest)
            .assert_succeeded();
        plant_loop(&cluster, name, &["_shop-pr-1__Namespace"]);
    }
    let named = super::rehearse(&cluster, Path::new("policies"), "");
    let is_named = named
        .iter()
        .any(|[object, ..]| object == "Namespace shop-pr-1");
    assert!(!is_named, "{named:#?}");
}
