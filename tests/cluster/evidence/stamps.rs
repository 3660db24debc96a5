//! The stamps that each kind of writer leaves.

use std::fs;
use std::net::TcpListener;

use serde_json::{Value, json};

use super::flux::Flux;
use super::{
    FIRST, OPTIONS, PERSON, SECOND, annotated, cluster, digest, kubectl, stamps, stored, target,
    with_timeout,
};
use crate::harness::{Cluster, Writer};
use crate::objects::{bare_route, namespace, route};
use crate::plant::plant;

const NONE: Value = Value::Null;
const NO_COMMIT: &[(&str, &str)] = &[(
    "provenance/commit",
    "metadata.annotations[demarc.dev/commit]",
)];

#[track_caller]
fn assert_stamped(object: &Value, commit: impl Into<Value>, authority: &str) {
    let stored = stored(object);
    assert_eq!(
        stamps(&stored),
        [commit.into(), digest(&stored), json!(authority)]
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn flux_stamps_its_commit_and_the_next_one_rewrites_only_what_it_changes() {
    let flux = Flux::new(cluster(), "shop-flux");
    let (web, api) = (route("shop-flux", "web"), route("shop-flux", "api"));
    assert_eq!(flux.reconcile(FIRST, &[&web, &api]), 2);
    assert_stamped(&web, FIRST, "shop");

    let before = stored(&web);
    assert_eq!(
        flux.reconcile(SECOND, &[&web, &with_timeout(&api, "9s")]),
        1
    );
    assert_stamped(&api, SECOND, "shop");
    flux.apply(&web, "").assert_admitted();
    assert_eq!(stored(&web), before, "even a real apply writes nothing");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_digest_is_of_the_spec_with_its_defaults() {
    let (flux, web) = (
        Flux::new(cluster(), "shop-default"),
        bare_route("shop-default", "web"),
    );
    let apply = |revision: &str| {
        flux.set_status(json!({"lastAttemptedRevision": revision}));
        flux.apply(&web, "")
            .assert_warned(&[("route/timeout", "spec.http[0].timeout")]);
        stored(&web)
    };
    let first = apply(FIRST);
    assert_eq!(first["spec"]["http"][0]["timeout"], "15s");
    assert_stamped(&web, FIRST, "shop");
    assert_eq!(apply(SECOND), first);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn labels_that_name_anothers_kustomization_gain_nothing() {
    let (neighbour, own) = (
        Flux::new(cluster(), "bank-neighbour"),
        Flux::new(cluster(), "shop-impostor"),
    );
    let remote = Flux {
        name: "remote",
        ..own
    }
    .create(json!({"serviceAccountName": "flux", "kubeConfig": {"secretRef": {"name": "other"}}}));
    let unnamed = Flux {
        name: "unnamed",
        ..own
    }
    .create(json!({}));
    [neighbour, own, remote, unnamed]
        .iter()
        .for_each(|flux| flux.set_status(json!({"lastAttemptedRevision": FIRST})));
    let account = |name: &'static str| Writer::ServiceAccount("shop-impostor", name);
    let impostors = [
        Flux {
            account: own.account,
            ..neighbour
        },
        Flux {
            account: account("other"),
            ..own
        },
        Flux {
            account: PERSON,
            ..own
        },
        Flux {
            account: account("kustomize-controller"),
            ..unnamed
        },
        Flux {
            name: "absent",
            ..own
        },
        remote,
    ];
    for (number, impostor) in impostors.iter().enumerate() {
        let web = annotated(
            &route("shop-impostor", &format!("web-{number}")),
            json!({"demarc.dev/commit": SECOND}),
        );
        impostor.apply(&web, "").assert_admitted();
        assert_stamped(&web, NONE, "shop");
    }

    let web = route("shop-impostor", "by-controller");
    Flux {
        account: Writer::ServiceAccount("flux-system", "kustomize-controller"),
        ..unnamed
    }
    .apply(&web, "")
    .assert_admitted();
    assert_stamped(&web, FIRST, "platform");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_hand_edit_loses_the_commit_until_flux_undoes_it() {
    let (flux, web) = (Flux::new(cluster(), "shop-edit"), route("shop-edit", "web"));
    flux.reconcile(FIRST, &[&web]);
    kubectl(PERSON)
        .edit(&target(&web), "s/5s$/9s/")
        .assert_admitted();
    assert_stamped(&web, NONE, "shop");

    assert!(flux.take_over_from_kubectl(&stored(&web)));
    assert_stamped(&web, NONE, "shop");
    assert_eq!(flux.reconcile(FIRST, &[&web]), 1);
    assert_eq!(stored(&web)["spec"], web["spec"]);
    assert_stamped(&web, FIRST, "shop");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_hand_edit_gains_a_commit_once_git_declares_all_of_it() {
    let (flux, mut web) = (
        Flux::new(cluster(), "shop-hotfix"),
        route("shop-hotfix", "web"),
    );
    flux.reconcile(FIRST, &[&web]);
    let hotfix = json!({"spec": {"exportTo": ["."]}});
    kubectl(PERSON)
        .patch(
            &format!("{} --field-manager=console", target(&web)),
            &hotfix,
        )
        .assert_admitted();
    assert_eq!(
        flux.reconcile(FIRST, &[&web]),
        0,
        "Flux leaves a field that it never declared"
    );
    assert_stamped(&web, NONE, "shop");

    json_patch::merge(&mut web, &hotfix);
    assert_eq!(
        [
            flux.reconcile(SECOND, &[&web]),
            flux.reconcile(SECOND, &[&web])
        ],
        [1, 0]
    );
    assert_stamped(&web, SECOND, "shop");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn another_pipeline_supplies_its_commit() {
    plant(cluster(), [namespace("shop-helm")]);
    let pipeline = kubectl(Writer::ServiceAccount("shop-helm", "deployer"));
    for (name, apply) in [("server", "apply --server-side"), ("client", "apply")] {
        let web = route("shop-helm", name);
        let deploy = |commit: &str, timeout: &str| {
            pipeline
                .send(
                    apply,
                    &annotated(
                        &with_timeout(&web, timeout),
                        json!({"demarc.dev/commit": commit}),
                    ),
                )
                .assert_admitted();
            stored(&web)
        };
        let first = deploy("aaaaaaa", "1s");
        assert_stamped(&web, "aaaaaaa", "shop");
        let second = deploy("bbbbbbb", "1s");
        assert_stamped(&web, "aaaaaaa", "shop");
        // A client-side apply also rewrites its copy of the manifest.
        assert!(
            name == "client" || second == first,
            "{first} was rewritten as {second}"
        );
        deploy("ccccccc", "2s");
        assert_stamped(&web, "ccccccc", "shop");
        deploy("ccccccc", "3s");
        assert_stamped(&web, NONE, "shop");
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn nobody_can_forge_or_remove_a_stamp() {
    plant(cluster(), [namespace("shop-forge")]);
    let forged = json!({"demarc.dev/digest": "sha256:0", "demarc.dev/authority": "platform"});
    let web = route("shop-forge", "web");
    kubectl(PERSON)
        .send("create", &annotated(&web, forged.clone()))
        .assert_admitted();
    assert_stamped(&web, NONE, "shop");
    for annotations in [
        forged.clone(),
        json!({"demarc.dev/commit": "aaaaaaa"}),
        NONE,
    ] {
        kubectl(PERSON)
            .patch(
                &target(&web),
                &json!({"metadata": {"annotations": annotations}}),
            )
            .assert_admitted();
        assert_stamped(&web, NONE, "shop");
    }

    let old = route("shop-forge", "old");
    plant(cluster(), [old.clone()]);
    kubectl(PERSON)
        .patch(&target(&old), &json!({"metadata": {"annotations": forged}}))
        .assert_admitted();
    assert_eq!(stamps(&stored(&old)), [NONE; 3]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_claim_on_every_annotation_leaves_the_stamps_alone() {
    let (flux, shared) = (
        Flux::new(cluster(), "shop-shared"),
        route("shop-shared", "shared"),
    );
    flux.reconcile(FIRST, &[&shared]);
    assert_stamped(&shared, FIRST, "shop");

    let mut retried = shared.clone();
    retried["spec"]["http"][0]["retries"] = json!({"attempts": 2});
    let before = stored(&shared);
    flux.set_status(json!({"lastAttemptedRevision": SECOND}));
    flux.apply(&retried, "")
        .assert_warned(&[("ownership/field", "spec.http[0].retries.attempts")]);
    assert_eq!(
        stored(&shared),
        before,
        "a write that is taken back changes no stamp"
    );

    flux.reconcile(SECOND, &[&with_timeout(&shared, "9s")]);
    assert_stamped(&shared, SECOND, "shop");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_commit_rule_refuses_hand_edits_and_spares_old_objects() {
    let (flux, web) = (
        Flux::new(cluster(), "bank-strict"),
        route("bank-strict", "web"),
    );
    flux.reconcile(FIRST, &[&web]);
    let edit = json!({"spec": with_timeout(&web, "9s")["spec"]});
    kubectl(PERSON)
        .patch(&target(&web), &edit)
        .assert_denied(NO_COMMIT)
        .assert_says("make the change in Git");
    let disguised = json!({"spec": edit["spec"], "metadata": {"labels": null, "annotations": {"demarc.dev/commit": "aaaaaaa"}}});
    kubectl(PERSON)
        .patch(&target(&web), &disguised)
        .assert_denied(NO_COMMIT);
    kubectl(PERSON)
        .send("create", &route("bank-strict", "new"))
        .assert_denied(NO_COMMIT);
    kubectl(PERSON)
        .run(&format!("label {} a=b", target(&web)))
        .assert_admitted();

    let old = route("bank-strict", "old");
    plant(cluster(), [old.clone()]);
    kubectl(PERSON)
        .run(&format!("label {} a=b", target(&old)))
        .assert_warned(NO_COMMIT);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_read_that_stalls_gives_no_commit_and_the_next_apply_does() {
    let (mut cluster, silent) = (
        Cluster::exclusive(OPTIONS),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let kubeconfig = cluster.kubeconfig().with_file_name("silent.kubeconfig");
    let config = json!({
        "current-context": "silent",
        "clusters": [{"name": "silent", "cluster": {"server": format!("http://{}", silent.local_addr().unwrap())}}],
        "contexts": [{"name": "silent", "context": {"cluster": "silent"}}],
    });
    fs::write(&kubeconfig, config.to_string()).unwrap();
    cluster
        .demarc
        .restart(&format!("--cluster --kubeconfig={}", kubeconfig.display()));

    let web = route("shop-stall", "web");
    let flux = Flux::new(&cluster, "shop-stall");
    flux.set_status(json!({"lastAttemptedRevision": FIRST}));
    for flags in ["--dry-run=server", ""] {
        flux.apply(&web, flags)
            .assert_warned(&[("isolation/cost", "")])
            .assert_says("stale");
    }
    let commit =
        |flux: Flux| stamps(&flux.cluster.kubectl(Writer::Admin).get(&target(&web)))[0].clone();
    assert_eq!(commit(flux), NONE);
    assert!(
        cluster
            .demarc
            .metrics()
            .contains("demarc_revision_reads_total{result=\"failed\"} 2")
    );

    let Flux {
        namespace,
        name,
        account,
        ..
    } = flux;
    cluster.start_cache();
    let flux = Flux {
        cluster: &cluster,
        namespace,
        name,
        account,
    };
    let reads = || {
        Vec::from_iter(
            cluster
                .demarc
                .metrics()
                .lines()
                .filter(|it| it.contains("revision_reads"))
                .map(str::to_owned),
        )
    };
    assert_eq!(flux.reconcile(FIRST, &[&web]), 1);
    let before = reads();
    assert_eq!(
        (flux.reconcile(SECOND, &[&web]), reads()),
        (0, before),
        "a settled object costs no read"
    );
    assert_eq!(commit(flux), FIRST);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn on_a_shared_object_each_loop_stamps_its_own_commit() {
    let (tenant, joint) = (
        Flux::new(cluster(), "bank-joint"),
        route("bank-joint", "joint"),
    );
    plant(cluster(), [namespace("flux-system")]);
    let account = Writer::ServiceAccount("flux-system", "platform");
    let platform = Flux {
        namespace: "flux-system",
        account,
        ..tenant
    }
    .create(json!({"serviceAccountName": "platform"}));
    platform.set_status(json!({"lastAttemptedRevision": SECOND}));
    tenant.reconcile(FIRST, &[&joint]);
    let mut part = joint.clone();
    part["spec"] = json!({"exportTo": ["."]});
    platform.apply(&part, "").assert_succeeded();
    assert_stamped(&joint, SECOND, "platform");

    let settled = stored(&joint);
    assert_eq!(
        settled["metadata"]["labels"],
        tenant.labelled(&joint)["metadata"]["labels"]
    );
    tenant.apply(&joint, "").assert_succeeded();
    platform.apply(&part, "").assert_succeeded();
    assert_eq!(stored(&joint), settled);
    tenant
        .apply(&with_timeout(&joint, "9s"), "")
        .assert_succeeded();
    assert_stamped(&joint, FIRST, "bank");
}
