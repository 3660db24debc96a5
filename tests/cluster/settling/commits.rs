//! The commits of a HelmRelease's and an Application's objects.

use serde_json::{Value, json};

use super::loops::{Loop, Tool, flux, on};
use super::{OPTIONS, PERSON, cluster, command, config_map, kubectl, prepared, stored};
use crate::harness::Cluster;
use crate::objects::{merged, namespace, object, route};
use crate::plant::plant;
use crate::starter::CONTROLLER;

const HASH: &str = "3333333ccccccccccccccccccccccccccccccccc";

/// The commit that a new route gets from this loop.
#[track_caller]
fn commit_of(one: Loop, name: &str) -> Value {
    one.apply(&route("shop", name)).assert_admitted().json()["metadata"]["annotations"]["demarc.dev/commit"].take()
}

fn helm_release(name: &'static str, source_kind: &str) -> Loop<'static> {
    let source = json!({"kind": source_kind, "name": "charts"});
    let spec = json!({"interval": "1m", "serviceAccountName": "flux", "chart": {"spec": {"chart": "web", "sourceRef": source}}});
    let status = json!({"artifact": {"revision": "1.2.0"}, "observedSourceArtifactRevision": format!("main@sha1:{HASH}")});
    let chart = object(
        "source.toolkit.fluxcd.io/v1",
        "HelmChart",
        "shop",
        name,
        json!({"sourceRef": source}),
    );
    plant(
        cluster(),
        [
            object(
                "helm.toolkit.fluxcd.io/v2",
                "HelmRelease",
                "shop",
                name,
                spec,
            ),
            merged(chart, json!({"status": status})),
        ],
    );
    set_status(
        name,
        json!({"lastAttemptedRevision": "1.2.0", "helmChart": format!("shop/{name}")}),
    );
    Loop {
        tool: Tool::HelmRelease,
        name,
        ..flux("shop")
    }
}

fn set_status(release: &str, status: Value) {
    let target = format!("helmrelease {release} -n shop --subresource=status");
    kubectl(CONTROLLER)
        .patch(&target, &json!({"status": status}))
        .assert_succeeded();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_helm_release_gives_its_commit_or_else_its_charts_version() {
    let from_git = helm_release("from-git", "GitRepository");
    assert_eq!(commit_of(from_git, "helm-git"), format!("main@sha1:{HASH}"));
    assert_eq!(
        commit_of(helm_release("packaged", "HelmRepository"), "helm-packaged"),
        "1.2.0"
    );
    assert_eq!(
        commit_of(
            Loop {
                account: ("shop", "other"),
                ..from_git
            },
            "helm-forged"
        ),
        Value::Null
    );

    let message = "Running 'rollback' action with timeout of 5m0s";
    let condition = json!({"type": "Reconciling", "status": "True", "reason": "Progressing", "message": message, "lastTransitionTime": "2026-01-01T00:00:00Z"});
    set_status("from-git", json!({"conditions": [condition]}));
    assert_eq!(commit_of(from_git, "helm-rolled-back"), Value::Null);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_application_gives_the_commit_that_it_is_syncing() {
    let accounts = json!([{"server": "*", "namespace": "sh*", "defaultServiceAccount": "flux"}]);
    let project = object(
        "argoproj.io/v1alpha1",
        "AppProject",
        "argocd",
        "shop",
        json!({"destinationServiceAccounts": accounts}),
    );
    let spec = json!({"project": "shop", "source": {"path": "."}, "destination": {"name": "in-cluster", "namespace": "shop"}});
    plant(
        cluster(),
        [
            project,
            object(
                "argoproj.io/v1alpha1",
                "Application",
                "argocd",
                "syncing",
                spec,
            ),
        ],
    );
    let operate = |phase: &str, revision: &str| {
        let state = json!({"phase": phase, "operation": {"sync": {"revision": revision}}});
        kubectl(CONTROLLER)
            .patch(
                "application syncing -n argocd",
                &json!({"status": {"operationState": state}}),
            )
            .assert_succeeded();
    };
    let application = Loop {
        tool: Tool::Application,
        name: "syncing",
        ..flux("shop")
    };
    operate("Running", HASH);
    assert_eq!(commit_of(application, "argo-synced"), HASH);
    assert_eq!(
        commit_of(
            Loop {
                account: ("shop", "other"),
                ..application
            },
            "argo-forged"
        ),
        Value::Null
    );
    operate("Running", "main");
    assert_eq!(commit_of(application, "argo-branch"), Value::Null);
    operate("Succeeded", HASH);
    assert_eq!(commit_of(application, "argo-idle"), Value::Null);

    let edit = json!({"spec": {"hosts": ["api"]}});
    kubectl(PERSON)
        .patch("virtualservice argo-synced -n shop", &edit)
        .assert_admitted();
    assert_eq!(
        stored(&route("shop", "argo-synced"))["metadata"]["annotations"]["demarc.dev/commit"],
        Value::Null
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_object_that_the_first_release_stamped_is_in_sync() {
    let stamps = json!({
        "demarc.dev/authority": "shop",
        "demarc.dev/commit": "main@sha1:1111111",
        "demarc.dev/digest": "sha256:5e5c63e3f02eee604087d9b89a4522ae703e07643cf0a2dbc50a8a55527b492c",
    });
    let (declared, id) = (
        route("shop-released", "web"),
        "shop-released_web_networking.istio.io_VirtualService",
    );
    plant(
        cluster(),
        [
            namespace("shop-released"),
            merged(
                declared.clone(),
                json!({"metadata": {"annotations": stamps}}),
            ),
        ],
    );
    let one = flux("shop").named("released").created(&[id]);
    let status = || {
        command("drift --objects-only --only shop-released -o json")
            .exits(0)
            .report()["objects"][0]["status"]
            .take()
    };
    assert_eq!(status(), "in-sync");
    one.apply(&declared).assert_admitted();
    assert_eq!(
        stored(&declared)["metadata"]["annotations"]["demarc.dev/digest"],
        stamps["demarc.dev/digest"]
    );
    assert_eq!(status(), "in-sync");
}

fn application_with(name: &str, spec: Value, status: Value) -> Value {
    let application = object("argoproj.io/v1alpha1", "Application", "argocd", name, spec);
    merged(application, json!({"status": status}))
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_application_may_have_its_account_from_a_global_project() {
    let mut cluster = prepared(Cluster::exclusive(OPTIONS));
    cluster.start_cache();
    let project = |name: &str, account: &str| {
        let accounts = json!([{"server": "*", "namespace": "*", "defaultServiceAccount": account}]);
        let spec = json!({"destinationServiceAccounts": accounts});
        object("argoproj.io/v1alpha1", "AppProject", "argocd", name, spec)
    };
    let own = json!({"metadata": {"labels": {"tier": "tenant"}}, "spec": {"destinationServiceAccounts": null}});
    let setting = "- {projectName: of-admins, labelSelector: {matchLabels: {tier: admin}}}\n\
        - {projectName: of-tenants, labelSelector: {matchExpressions: [{key: tier, operator: In, values: [tenant]}]}}";
    let spec = json!({"project": "own", "source": {"path": "."}, "destination": {"name": "in-cluster", "namespace": "shop"}});
    let state = json!({"phase": "Running", "operation": {"sync": {"revision": HASH}}});
    plant(
        &cluster,
        [
            merged(project("own", ""), own),
            project("of-admins", "other"),
            project("of-tenants", "flux"),
            config_map("argocd", "argocd-cm", json!({"globalProjects": setting})),
            application_with("heir", spec, json!({"operationState": state})),
        ],
    );
    let heir = Loop {
        tool: Tool::Application,
        name: "heir",
        ..on(&cluster, "shop")
    };
    assert_eq!(commit_of(heir, "inherited"), HASH);
    assert_eq!(
        commit_of(
            Loop {
                account: ("shop", "other"),
                ..heir
            },
            "not-inherited"
        ),
        Value::Null
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_dry_commit_is_applied_once_each_application_has_synced_what_was_made_of_it() {
    let [dry, live, test, older] = ["a", "b", "c", "d"].map(|digit| digit.repeat(40));
    let hydrated = |name: &str, repository: &str, synced: &str, made: [&str; 2]| {
        let source = json!({"repoURL": repository, "path": name, "targetRevision": "main"});
        let hydrator =
            json!({"drySource": source, "syncSource": {"targetBranch": name, "path": name}});
        let status = json!({
            "resources": [{"kind": "ConfigMap", "namespace": "shop-hydrated", "name": name}],
            "sync": {"status": "Synced", "revision": synced},
            "sourceHydrator": {"lastSuccessfulOperation": {"drySHA": made[0], "hydratedSHA": made[1]}},
        });
        application_with(name, json!({"sourceHydrator": hydrator}), status)
    };
    plant(
        cluster(),
        [
            namespace("shop-hydrated"),
            hydrated(
                "wet-live",
                "https://git.example.com/shop",
                &live,
                [&dry, &live],
            ),
            hydrated(
                "wet-test",
                "https://git.example.com/shop",
                &test,
                [&older, &test],
            ),
            hydrated(
                "wet-other",
                "https://git.example.com/other",
                HASH,
                [HASH, HASH],
            ),
        ],
    );
    let obstacles = |commit: &str| {
        let flags = format!("--objects-only --only shop-hydrated --commit {commit} -o json");
        command(&format!("drift {flags}")).report()["obstacles"].to_string()
    };
    let set_status = |status: Value| {
        let patch = json!({"status": {"sourceHydrator": status}});
        kubectl(CONTROLLER)
            .patch("application wet-test -n argocd", &patch)
            .assert_succeeded();
    };
    let late = format!("[\"commit {dry} is yet to be applied by Application argocd/wet-test\"]");
    assert_eq!([obstacles(&live), obstacles(&dry)], ["[]", &late]);
    set_status(json!({"lastComparedDryRevision": dry, "currentOperation": {"phase": "Hydrating"}}));
    assert_eq!(obstacles(&dry), late);
    set_status(json!({"currentOperation": {"phase": "Hydrated"}}));
    // So far that is also how Argo CD looks just before it starts to hydrate.
    assert_eq!(obstacles(&dry), late);
    let paths = json!({"argocd.argoproj.io/manifest-generate-paths": "."});
    kubectl(CONTROLLER)
        .patch(
            "application wet-test -n argocd",
            &json!({"metadata": {"annotations": paths}}),
        )
        .assert_succeeded();
    assert_eq!(obstacles(&dry), "[]");
}
