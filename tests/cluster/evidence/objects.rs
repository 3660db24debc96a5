//! `demarc drift`: the cluster against its intent.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::flux::Flux;
use super::{
    FIRST, PERSON, POLICY, SECOND, annotated, assert_has, cluster, digest, drift, kubectl, report,
    statuses, stored, target, with_timeout,
};
use crate::harness::{Writer, run};
use crate::objects::{bare_route, merged, namespace, object, route};
use crate::plant::plant;
use crate::starter::CONTROLLER;

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn tells_each_kind_of_drift_from_flux() {
    let (flux, only) = (
        Flux::new(cluster(), "shop-drift"),
        "--objects-only --only shop-drift",
    );
    let [clean, edited, gone, old, unseen, stray, owned] =
        ["clean", "edited", "gone", "old", "unseen", "stray", "owned"]
            .map(|name| route("shop-drift", name));
    Flux {
        account: CONTROLLER,
        ..flux
    }
    .apply(&old, "")
    .assert_succeeded();
    flux.reconcile(FIRST, &[&clean, &edited, &gone, &old, &unseen]);
    assert_eq!(report(only, 0)["inEffect"], true);

    kubectl(PERSON)
        .edit(&target(&edited), "s/5s$/9s/")
        .assert_admitted();
    kubectl(CONTROLLER)
        .edit(&target(&unseen), "s/5s$/9s/")
        .assert_succeeded();
    kubectl(PERSON)
        .run(&format!("delete {}", target(&gone)))
        .assert_admitted();
    kubectl(PERSON)
        .send("create", &flux.labelled(&stray))
        .assert_admitted();
    let owner = json!({"apiVersion": "example.com/v1", "kind": "Canary", "name": "web", "uid": "1", "controller": true});
    plant(
        cluster(),
        [merged(
            owned,
            json!({"metadata": {"ownerReferences": [owner]}}),
        )],
    );

    let found = report(only, 1);
    let expected = [
        "edited edited",
        "unseen edited",
        "gone missing",
        "stray orphaned",
        "old unknown",
        "clean in-sync",
        "owned in-sync",
    ];
    assert_eq!(
        statuses(&found["objects"], "object"),
        expected.map(|it| format!("VirtualService shop-drift/{it}"))
    );
    assert_eq!(
        found["obstacles"],
        json!(["objects: 2 edited, 1 missing, 1 orphaned"])
    );
    let expected = json!({
        "object": "VirtualService shop-drift/edited", "kind": "VirtualService.networking.istio.io", "tenant": "shop",
        "status": "edited", "detail": "edited by hand: shop wrote this spec with no commit", "commit": null,
        "authority": "shop", "digest": digest(&stored(&edited)), "declaredBy": ["Kustomization shop-drift/apps"],
    });
    assert_eq!(found["objects"][0], expected);
    assert_eq!(
        [
            &found["objects"][1]["commit"],
            &found["objects"][5]["commit"]
        ],
        [&Value::Null, &json!(FIRST)]
    );
    assert_has(
        &json!(drift(only).exits(1).stdout),
        "edited by hand: shop wrote this spec",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn many_objects_with_no_stamps_share_a_row() {
    let (flux, only) = (
        Flux::new(cluster(), "shop-unstamped"),
        "--objects-only --only shop-unstamped",
    );
    let routes = ["a", "b", "c", "d", "e", "f"].map(|name| route("shop-unstamped", name));
    plant(cluster(), routes.iter().map(|it| flux.labelled(it)));
    flux.reconcile(FIRST, &Vec::from_iter(&routes));
    assert_eq!(report(only, 0)["objects"].as_array().unwrap().len(), 6);
    let table = drift(only).exits(0).stdout;
    assert_eq!(table.matches("older than stamping").count(), 1, "{table}");
    assert_has(&json!(table), "6 objects  unknown");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_commit_counts_once_every_loop_of_its_source_has_applied_it() {
    let (apps, web) = (
        Flux::new(cluster(), "shop-commit"),
        route("shop-commit", "web"),
    );
    let jobs = Flux {
        name: "jobs",
        ..apps
    }
    .create(json!({}));
    let obstacles = |commit: &str, exit: i32| {
        report(
            &format!("--objects-only --only shop-commit --commit {commit}"),
            exit,
        )["obstacles"]
            .clone()
    };
    apps.reconcile(FIRST, &[&web]);
    jobs.reconcile(FIRST, &[]);
    assert_eq!(
        [obstacles("1111111", 0), obstacles(FIRST, 0)],
        [json!([]), json!([])]
    );
    assert_has(&obstacles("2222222", 1)[0], "no loop is at commit 2222222");

    assert_eq!(apps.reconcile(SECOND, &[&web]), 0);
    assert_eq!(
        obstacles("2222222", 1),
        json!(["commit 2222222 is yet to be applied by Kustomization shop-commit/jobs"])
    );
    jobs.set_status(json!({"lastAttemptedRevision": SECOND}));
    assert_eq!(obstacles("2222222", 1)[1], "loops: 1 behind");
    jobs.reconcile(SECOND, &[]);
    assert_eq!(obstacles("2222222", 0), json!([]));
    assert_eq!(
        report(
            "--objects-only --only shop-commit --only shop-pr-* --only shop-comit",
            1
        )["obstacles"],
        json!(["there is nothing in shop-comit"])
    );
    assert_eq!(
        report("--objects-only --only shop-pr-*", 1)["obstacles"],
        json!(["there is nothing in shop-pr-*"])
    );
    drift("--commit 222")
        .exits(2)
        .assert_says("at least 7 characters");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn reads_argo_cd_and_helm() {
    plant(cluster(), [namespace("shop-argo")]);
    let of_helm =
        json!({"meta.helm.sh/release-name": "gone", "meta.helm.sh/release-namespace": "shop-argo"});
    let web = annotated(
        &route("shop-argo", "web"),
        json!({"demarc.dev/commit": "abcdef0"}),
    );
    for object in [
        &web,
        &route("shop-argo", "plain"),
        &annotated(&route("shop-argo", "chart"), of_helm),
    ] {
        kubectl(Writer::ServiceAccount("shop-argo", "deployer"))
            .send("create", object)
            .assert_admitted();
    }
    let resource = |name: &str| json!({"group": "networking.istio.io", "kind": "VirtualService", "namespace": "shop-argo", "name": name});
    let status = json!({"sync": {"status": "Synced", "revision": "fedcba9876"}, "resources": [resource("web"), resource("plain")]});
    plant(
        cluster(),
        [merged(
            object(
                "argoproj.io/v1alpha1",
                "Application",
                "shop-argo",
                "shop",
                json!({}),
            ),
            json!({"status": status}),
        )],
    );

    let far = object(
        "argoproj.io/v1alpha1",
        "Application",
        "shop-argo",
        "far",
        json!({"destination": {"name": "other"}}),
    );
    plant(
        cluster(),
        [merged(
            far,
            json!({"status": {"resources": [resource("far")]}}),
        )],
    );

    let found = report("--objects-only --only shop-argo", 1);
    let expected = ["chart orphaned", "plain unknown", "web in-sync"];
    assert_eq!(
        statuses(&found["objects"], "object"),
        expected.map(|it| format!("VirtualService shop-argo/{it}"))
    );
    assert_eq!(
        statuses(&found["loops"], "loop"),
        ["Application shop-argo/shop applied"]
    );
    for commit in ["fedcba9", "abcdef0123456789"] {
        report(
            &format!("--objects-only --only shop-argo --no-secrets --commit {commit}"),
            0,
        );
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn compares_specs_with_a_repository_after_all_defaults() {
    let (flux, folder) = (Flux::new(cluster(), "shop-repo"), TempDir::new().unwrap());
    let [edited, ahead, gone, stray] =
        ["edited", "ahead", "gone", "stray"].map(|name| route("shop-repo", name));
    let rule = json!({"backendRefs": [{"name": "web", "port": 80}], "timeouts": {"request": "5s"}});
    let spec = json!({"parentRefs": [{"name": "public", "namespace": "istio-system"}], "hostnames": ["shop.example.com"], "rules": [rule]});
    let (http, bare) = (
        object(
            "gateway.networking.k8s.io/v1",
            "HTTPRoute",
            "shop-repo",
            "web",
            spec,
        ),
        bare_route("shop-repo", "bare"),
    );
    flux.reconcile(FIRST, &[&edited, &ahead, &stray, &http]);
    flux.apply(&bare, "").assert_succeeded();
    assert_eq!(
        stored(&http)["spec"]["parentRefs"][0]["group"],
        "gateway.networking.k8s.io",
        "the CRD has defaults"
    );
    kubectl(PERSON)
        .patch(&target(&edited), &json!({"spec": {"exportTo": ["."]}}))
        .assert_admitted();

    let manifests = [edited, with_timeout(&ahead, "9s"), gone, http, bare]
        .map(|it| format!("# A comment\r\n{it}\r\n---\r\n"));
    fs::write(
        folder.path().join("all.yaml"),
        format!("\u{feff}{}", manifests.concat()),
    )
    .unwrap();
    let arguments = format!(
        "--objects-only --only shop-repo --repo shop={}",
        folder.path().display()
    );
    let found = report(&arguments, 1);
    let route = |it: &str| format!("VirtualService shop-repo/{it}");
    let expected = [
        "edited edited",
        "ahead differs",
        "gone missing",
        "stray orphaned",
    ]
    .map(route);
    let in_sync = [
        "HTTPRoute shop-repo/web in-sync".to_owned(),
        route("bare in-sync"),
    ];
    assert_eq!(
        statuses(&found["objects"], "object"),
        [&expected[..], &in_sync].concat()
    );
    assert_has(&found["objects"][0]["detail"], "spec.exportTo is not as in");
    assert_has(
        &found["objects"][1]["detail"],
        "spec.http[0].timeout is not as in",
    );

    fs::write(folder.path().join("broken.yaml"), "apiVersion: [").unwrap();
    let found = report(&format!("{arguments} --wait"), 2);
    assert!(
        statuses(&found["objects"], "object").contains(&route("stray unknown")),
        "it may be in the broken file"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_field_that_flux_leaves_in_place_still_shows_after_its_next_commit() {
    let (flux, web) = (
        Flux::new(cluster(), "shop-leftover"),
        route("shop-leftover", "web"),
    );
    let hotfix = json!({"spec": {"exportTo": ["."]}});
    flux.reconcile(FIRST, &[&web]);
    plant(cluster(), [route("shop-leftover", "made")]);
    kubectl(PERSON)
        .patch(
            &format!("{} --field-manager=console", target(&web)),
            &hotfix,
        )
        .assert_admitted();
    flux.reconcile(SECOND, &[&with_timeout(&web, "9s")]);
    let found = report("--objects-only --only shop-leftover", 1);
    assert_eq!(
        found["objects"][0]["detail"],
        r#"edited by hand: spec.exportTo was set with "console", and Flux leaves it"#
    );
    assert_has(
        &found["objects"][1]["detail"],
        "which Exception operator allows",
    );

    flux.reconcile(SECOND, &[&merged(with_timeout(&web, "9s"), hotfix.clone())]);
    flux.reconcile(SECOND, &[&merged(with_timeout(&web, "8s"), hotfix)]);
    assert_has(
        &json!(drift("--objects-only --only shop-leftover").exits(0).stdout),
        "Of 1 object, nothing can be told.",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_artifact_has_its_commit_and_a_suspended_or_stale_loop_has_not_applied() {
    let (flux, only) = (
        Flux::new(cluster(), "shop-oci"),
        "--objects-only --only shop-oci --commit 1111111",
    );
    flux.reconcile(&format!("latest@sha256:{}", "a".repeat(64)), &[]);
    flux.set_status(json!({"lastAppliedOriginRevision": FIRST, "observedGeneration": 1}));
    assert_eq!(report(only, 0)["loops"][0]["origin"], FIRST);
    for (spec, status) in [
        (json!({"suspend": true}), "suspended"),
        (json!({"suspend": false}), "behind"),
    ] {
        kubectl(CONTROLLER)
            .patch("kustomization apps -n shop-oci", &json!({"spec": spec}))
            .assert_succeeded();
        assert_eq!(
            report(only, 1)["obstacles"],
            json!([format!("loops: 1 {status}")])
        );
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_route_that_is_older_than_the_default_is_in_sync_and_is_never_patched() {
    let (flux, folder, old) = (
        Flux::new(cluster(), "shop-old"),
        TempDir::new().unwrap(),
        bare_route("shop-old", "old"),
    );
    flux.reconcile(FIRST, &[]);
    Flux {
        account: CONTROLLER,
        ..flux
    }
    .apply(&old, "")
    .assert_succeeded();
    flux.apply(&old, "").assert_succeeded();
    assert_eq!(stored(&old)["spec"], old["spec"]);
    fs::write(folder.path().join("old.yaml"), old.to_string()).unwrap();
    let found = report(
        &format!(
            "--objects-only --only shop-old --repo shop={}",
            folder.path().display()
        ),
        0,
    );
    assert_eq!(found["objects"][0]["status"], "in-sync");
    let shared = format!(
        "--repo shop={0} --repo platform={0}",
        folder.path().display()
    );
    assert_eq!(
        report(&format!("--objects-only --only shop-old {shared}"), 0)["objects"][0]["status"],
        "in-sync"
    );

    let audit = run(&format!(
        "audit --policy {POLICY} {} -o json",
        cluster().kubeconfig_flag()
    ))
    .report();
    let is_it = |it: &&Value| {
        it["object"] == "VirtualService shop-old/old" && it["rule"] == "route/timeout"
    };
    let finding = audit["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(is_it)
        .unwrap();
    assert_eq!(finding["action"], "warn");
    assert_has(&finding["message"], "has no timeout. Add one");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_loop_that_fails_before_its_attempt_is_behind() {
    let flux = Flux::new(cluster(), "shop-failing");
    flux.reconcile(FIRST, &[]);
    let unready = json!({"type": "Ready", "status": "False", "reason": "ArtifactFailed", "message": "path not found", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    flux.set_status(json!({"conditions": [unready]}));
    let found = &report("--objects-only --only shop-failing", 1)["loops"][0];
    assert_eq!(
        [&found["status"], &found["detail"]],
        ["behind", "ArtifactFailed: path not found"]
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_upgrade_of_a_chart_that_names_no_commit_is_no_hand_edit() {
    plant(cluster(), [namespace("shop-chart")]);
    let release =
        json!({"meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "shop-chart"});
    let [plain, edited, named] = ["plain", "edited", "named"]
        .map(|name| annotated(&route("shop-chart", name), release.clone()));
    for web in [
        &plain,
        &edited,
        &annotated(&named, json!({"demarc.dev/commit": "aaaaaaa"})),
    ] {
        for timeout in ["1s", "5s"] {
            kubectl(PERSON)
                .send(
                    "apply --server-side --field-manager=helm",
                    &with_timeout(web, timeout),
                )
                .assert_admitted();
        }
    }
    kubectl(PERSON)
        .edit(&target(&edited), "s/5s$/9s/")
        .assert_admitted();
    let found = report("--objects-only --only shop-chart --no-secrets", 1);
    let expected = ["edited edited", "named edited", "plain unknown"];
    assert_eq!(
        statuses(&found["objects"], "object"),
        expected.map(|it| format!("VirtualService shop-chart/{it}"))
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn istiods_own_gateway_class_is_no_orphan() {
    let class = |name: &str, controller: &str| json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "GatewayClass", "metadata": {"name": name}, "spec": {"controllerName": controller}});
    plant(
        cluster(),
        [
            class("istio", "istio.io/gateway-controller"),
            class("other", "example.com/other"),
        ],
    );
    let mut found = statuses(&report("--objects-only", 1)["objects"], "object");
    found.retain(|line| line.starts_with("GatewayClass"));
    assert_eq!(
        found,
        ["GatewayClass other orphaned", "GatewayClass istio in-sync"]
    );
}
