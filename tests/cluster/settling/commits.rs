//! The commits of a HelmRelease's and an Application's objects.

use serde_json::{Value, json};

use super::loops::{Loop, Tool, flux};
use super::{PERSON, cluster, command, kubectl, stored};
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
