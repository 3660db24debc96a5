//! `demarc audit`.

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::harness::{Outcome, Writer, run};
use crate::inventory::{BULK, INVENTORY, POLICY, findings, policy_with};
use crate::objects::{deployment, route};
use crate::starter::CONTROLLER;
use crate::support::{assert_has, eventually};

static REPORT: LazyLock<Value> = LazyLock::new(|| audit("-o json").exits(1).report());

fn audit(options: &str) -> Outcome {
    run(&format!(
        "audit --policy {POLICY} {} {options}",
        INVENTORY.auditor
    ))
}

fn audit_with(old: &str, new: &str) -> Value {
    let policy = policy_with(old, new);
    run(&format!(
        "audit --policy {} {} -o json",
        policy.path().display(),
        INVENTORY.auditor
    ))
    .exits(1)
    .report()
}

fn objects<'a>(report: &'a Value, rule: &str, containing: &str) -> Vec<&'a str> {
    findings(report, rule)
        .into_iter()
        .map(|(object, _)| object)
        .filter(|it| it.contains(containing))
        .collect()
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn groups_findings_by_tenant() {
    let outcome = audit("").exits(1);
    let groups: Vec<&str> = outcome.stdout.split("\n\n").collect();
    let names: Vec<&str> = groups
        .iter()
        .filter_map(|group| group.split([',', ':']).next())
        .collect();
    assert_eq!(names[..4], ["(no zone)", "payments", "platform", "shop"]);
    assert_has(
        groups[1],
        "payments, 3 objects: 3 would be refused, 0 would be patched, 1 with warnings\n",
    );
    assert_has(
        groups[3],
        "  VirtualService shop/bare\n    deny  [route/timeout] spec.http[0].timeout: ",
    );
    assert_eq!(
        groups[2].matches("  Namespace istio-system\n").count(),
        1,
        "{}",
        groups[2]
    );
    outcome
        .assert_says("Widget.example.com")
        .assert_says("note: the cluster has no CRD for");
    outcome.assert_says("Deployment.apps: 2 objects");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn prints_each_format_of_check() {
    let all = REPORT["findings"].as_array().unwrap();
    let bare = all
        .iter()
        .find(|finding| finding["object"] == "VirtualService shop/bare")
        .unwrap();
    assert_eq!(
        [&bare["tenant"], &bare["action"], &bare["path"]],
        ["shop", "deny", "spec.http[0].timeout"]
    );

    let sarif = audit("-o sarif").exits(1).report();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    assert_eq!(results.len(), all.len());
    assert_eq!(
        results[0]["locations"][0]["logicalLocations"][0]["fullyQualifiedName"],
        all[0]["object"]
    );

    let github = audit("-o github").exits(1).stdout;
    assert_eq!(github.lines().count(), all.len());
    assert_has(
        &github,
        "::error title=route/timeout::VirtualService shop/bare spec.http[0].timeout: ",
    );

    let junit = audit("-o junit").exits(1).stdout;
    assert_has(
        &junit,
        r#"<testcase name="VirtualService shop/bare" classname="shop">"#,
    );
    assert_eq!(junit.matches("<failure ").count(), BULK + 5);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn reads_every_page_once() {
    let mut bulk = objects(&REPORT, "route/timeout", "shop-bulk/");
    assert_eq!(bulk.len(), 2 * BULK);
    bulk.dedup();
    assert_eq!(bulk.len(), BULK);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn its_reports_can_be_applied_and_are_capped() {
    let admin = INVENTORY.cluster.kubectl(Writer::Admin);
    admin
        .exec(
            ["apply", "--validate=strict", "-f", "-"],
            &audit("-o openreports").exits(1).stdout,
        )
        .assert_admitted();

    let shop = admin.get("reports.openreports.io demarc -n shop");
    assert_eq!(
        shop["summary"],
        json!({"pass": 5, "fail": 1, "warn": 5, "skip": 1, "error": 0})
    );
    let first = &shop["results"][0];
    assert_eq!(
        [
            &first["policy"],
            &first["result"],
            &first["resources"][0]["name"]
        ],
        ["route/timeout", "fail", "bare"]
    );
    assert_eq!(first["message"], findings(&REPORT, "route/timeout")[0].1);

    let bulk = admin.get("reports.openreports.io demarc -n shop-bulk");
    let left_out = bulk["metadata"]["annotations"]["demarc.dev/results-left-out"]
        .as_str()
        .unwrap();
    assert_ne!(left_out, "0");
    assert_eq!(
        bulk["results"].as_array().unwrap().len() + left_out.parse::<usize>().unwrap(),
        REPORT["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["object"].as_str().unwrap().contains(" shop-bulk"))
            .count()
    );
    assert_eq!(bulk["summary"]["fail"], 2 * BULK);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn reports_each_missing_part_of_the_baseline_once() {
    let parts = ["STRICT PeerAuthentication", "deny-all", "REGISTRY_ONLY"];
    for (root, missing) in [
        ("istio-system", &parts[..]),
        ("istio-nearly", &parts),
        ("istio-configured", &parts[..2]),
        ("istio-complete", &[]),
    ] {
        let report = audit_with(
            "rootNamespace: istio-system",
            &format!("rootNamespace: {root}"),
        );
        let found = findings(&report, "baseline/missing");
        assert_eq!(found.len(), missing.len(), "{root}: {found:?}");
        for ((object, message), part) in found.into_iter().zip(missing) {
            assert_eq!(object, format!("Namespace {root}"));
            assert_has(message, part);
        }
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_orphan_is_what_no_source_accounts_for() {
    assert_eq!(
        objects(&REPORT, "provenance/orphan", " shop"),
        [
            "NetworkPolicy shop/stray",
            "VirtualService shop/stray",
            "VirtualService shop/uninstalled",
            "VirtualService shop/unpruned"
        ]
    );
    assert!(
        findings(&REPORT, "provenance/orphan")
            .iter()
            .all(|(_, message)| message.starts_with("orphaned: "))
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn with_repositories_an_object_must_be_in_one_too() {
    let repo = tempfile::tempdir().unwrap();
    for (name, object) in [
        ("a", route("shop", "flux")),
        ("b", route("shop", "stray")),
        ("c", deployment("shop", "web")),
    ] {
        fs::write(repo.path().join(format!("{name}.json")), object.to_string()).unwrap();
    }
    let options = format!("-o json --repo security={}", repo.path().display());
    let message = |report: &Value, name: &str| {
        let found = findings(report, "provenance/orphan");
        found
            .iter()
            .find(|(object, _)| object.ends_with(name))
            .map_or("", |(_, message)| message)
            .to_owned()
    };
    let whole = audit(&options).exits(1).report();
    assert_eq!(
        message(&whole, "shop/flux") + &message(&whole, "shop/bare"),
        ""
    );
    assert_has(
        &message(&whole, "shop/argo"),
        "orphaned: it is in none of the given repositories",
    );
    assert_has(
        &message(&whole, "VirtualService shop/stray"),
        "no loop of this cluster applies it",
    );
    // The cluster has the label on shop/web, but its owner's repository does not.
    assert_has(findings(&whole, "ownership/unset")[0].1, "on 2 objects");

    fs::write(repo.path().join("broken.yaml"), "apiVersion: [").unwrap();
    assert_has(
        &message(&audit(&options).exits(2).report(), "shop/argo"),
        "unknown: ",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_forbidden_list_is_an_error_and_proves_nothing() {
    let outcome = run(&format!(
        "audit --policy {POLICY} {} -o json",
        INVENTORY.outsider
    ))
    .exits(2);
    outcome
        .assert_says("cannot list PeerAuthentication.security.istio.io: ")
        .assert_says("is forbidden");
    outcome.assert_says("cannot list the ConfigMaps of istio-system: configmaps is forbidden");
    let report = outcome.report();
    assert_has(&report["errors"].to_string(), "cannot list Kustomization");
    assert_eq!(objects(&report, "route/timeout", "shop/bare").len(), 1);
    assert_eq!(objects(&report, "provenance/orphan", "shop/flux").len(), 1);
    assert!(
        findings(&report, "provenance/orphan")
            .iter()
            .all(|(_, message)| message.starts_with("unknown: "))
    );
    assert_eq!(
        [
            findings(&report, "baseline/missing"),
            findings(&report, "exception/unused")
        ],
        [[], []]
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn reports_a_claimed_label_that_its_owner_never_set() {
    let [(claim, message)] = findings(&REPORT, "ownership/unset")[..] else {
        panic!("{:#}", *REPORT)
    };
    assert_eq!(claim, "Claim tier");
    assert_has(
        message,
        "metadata.labels[security.example.com/tier] on 1 object, such as Deployment shop/worker,",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn reports_only_the_exceptions_that_lift_nothing() {
    assert_eq!(
        objects(&REPORT, "exception/unused", ""),
        ["Exception needless"]
    );
    for (replacement, unused) in [
        (
            "[baseline/missing]\n  match: {namespaces: [istio-system]}",
            0,
        ),
        ("[provenance/orphan]\n  match: {namespaces: [shop]}", 0),
        ("[provenance/orphan]\n  match: {namespaces: [payments]}", 1),
        ("[zone/tenant]\n  match: {namespaces: [shop]}", 0),
        (
            "[zone/tenant]\n  match: {namespaces: [shop]}\n  expires: 2020-01-01",
            1,
        ),
    ] {
        let report = audit_with(
            "[route/retries]\n  match: {namespaces: [shop]}",
            replacement,
        );
        assert_eq!(
            findings(&report, "exception/unused").len(),
            unused,
            "{replacement}"
        );
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn what_kyverno_generates_is_no_orphan_and_is_approved_once() {
    let (cluster, layer) = (crate::inventory::exclusive(), tempfile::tempdir().unwrap());
    let mesh = "{apiVersion: demarc.dev/v1, kind: Mesh, metadata: {name: test}, spec: {integrations: [kyverno]}}";
    fs::write(layer.path().join("mesh.yaml"), mesh).unwrap();
    let labels = json!({"app.kubernetes.io/managed-by": "kyverno", "generate.kyverno.io/policy-name": "strict"});
    let generated = json!({
        "apiVersion": "security.istio.io/v1",
        "kind": "PeerAuthentication",
        "metadata": {"name": "strict", "namespace": "shop", "labels": labels},
        "spec": {"mtls": {"mode": "STRICT"}},
    });
    cluster
        .kubectl(CONTROLLER)
        .send("create --field-manager=background-controller", &generated)
        .assert_succeeded();
    let report = run(&format!(
        "audit --policy {POLICY} --policy {} -o json {}",
        layer.path().display(),
        cluster.kubeconfig_flag()
    ))
    .report();
    for (rule, exception) in [
        ("provenance/orphan", "no-orphan"),
        ("zone/platform", "generate"),
    ] {
        let mut found = findings(&report, rule);
        found.retain(|(object, _)| *object == "PeerAuthentication shop/strict");
        assert_eq!(found.len(), 1, "{found:?}");
        assert_has(
            found[0].1,
            &format!("integration/kyverno/{exception} lifts"),
        );
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn reports_a_namespace_that_another_loop_recreated() {
    let [(object, message)] = findings(&REPORT, "seam/namespace")[..] else {
        panic!("{:#}", *REPORT)
    };
    assert_eq!(object, "Namespace shop-recreated");
    assert_has(
        message,
        "by Kustomization flux-system/security, but Kustomization flux-system/platform declares it",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn attempts_no_write() {
    audit("-o openreports").exits(1);
    // The log records refused writes too, so this marker shows when it has caught up.
    let cluster = &INVENTORY.cluster;
    cluster
        .kubectl(Writer::User("auditor", &[]))
        .run("create configmap marker -n shop")
        .exits(1);
    let written = || {
        let log = cluster.audit_log();
        let own = log
            .iter()
            .filter(|event| event["impersonatedUser"]["username"] == "auditor");
        let resources = own.map(|event| event["objectRef"]["resource"].clone());
        // The set-up asks whether the role is in force.
        Vec::from_iter(resources.filter(|resource| resource != "selfsubjectaccessreviews"))
    };
    eventually("the marker is logged", || !written().is_empty());
    assert_eq!(written(), ["configmaps"]);
}
