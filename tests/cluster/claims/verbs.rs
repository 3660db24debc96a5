//! No way of writing changes a claimed value: it is refused, or put back.

use serde_json::{Value, json};

use super::{FIELD, REPLICAS, SECURITY, corpus, force, kubectl, labelled, replicated, stored};
use crate::harness::{Outcome, Writer};
use crate::objects::{merged, namespace, service};
use crate::starter::{PLATFORM, SHOP};

/// `write` sends a Deployment of the platform's with other replicas and a new label.
fn assert_cannot_change_replicas(test: &str, write: impl Fn(&str, &Value) -> Outcome) {
    let attempt = |name: String| {
        force(PLATFORM, "platform", &replicated(&name, 3)).assert_admitted();
        let wanted = labelled(replicated(&name, 9), json!({"release": "2"}));
        let outcome = write(&format!("deployment/{name} -n shop"), &wanted);
        let now = stored(&wanted);
        assert_eq!(now["spec"]["replicas"], 3, "{outcome}");
        (outcome, now["metadata"]["labels"]["release"] == "2")
    };
    let (outcome, has_label) = attempt(format!("denied-{test}"));
    outcome
        .assert_denied(REPLICAS)
        .assert_says("platform owns this by claim fixed-capacity");
    assert!(!has_label);
    let (outcome, has_label) = attempt(format!("restored-{test}"));
    outcome
        .assert_warned(REPLICAS)
        .assert_says("platform owns this by claim capacity");
    assert!(has_label);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn client_side_apply_cannot_change_a_claimed_value() {
    assert_cannot_change_replicas("apply", |_, wanted| kubectl(SHOP).send("apply", wanted));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_cluster_admins_forced_apply_cannot_change_a_claimed_value() {
    assert_cannot_change_replicas("force", |_, wanted| {
        force(Writer::Admin, "platform", wanted)
    });
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn replace_cannot_change_a_claimed_value() {
    assert_cannot_change_replicas("replace", |_, wanted| kubectl(SHOP).send("replace", wanted));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn no_type_of_patch_can_change_a_claimed_value() {
    let labels = json!({"release": "2"});
    let set = |path: &str, value: Value| json!({"op": "add", "path": path, "value": value});
    for (test, style, patch) in [
        (
            "merge",
            "merge",
            json!({"metadata": {"labels": labels}, "spec": {"replicas": 9}}),
        ),
        (
            "removal",
            "strategic",
            json!({"metadata": {"labels": labels}, "spec": {"replicas": null}}),
        ),
        (
            "json",
            "json",
            json!([
                set("/metadata/labels", labels.clone()),
                set("/spec/replicas", json!(9))
            ]),
        ),
        (
            "erasure",
            "merge",
            json!({"metadata": {"labels": labels, "managedFields": [{}]}, "spec": {"replicas": 9}}),
        ),
    ] {
        let patch = |target: &str, _: &Value| {
            kubectl(SHOP).run(&format!("patch {target} --type={style} -p {patch}"))
        };
        assert_cannot_change_replicas(test, patch);
    }
}

fn scale(writer: Writer, object: &Value, replicas: u32) -> Outcome {
    kubectl(writer).send(&format!("scale --replicas={replicas}"), object)
}

/// In a Scale, zero is an absent value.
fn assert_cannot_scale(object: &Value, verdict: impl Fn(&Outcome)) {
    force(PLATFORM, "platform", object).assert_admitted();
    for (from, to) in [(3, 9), (3, 0), (0, 2)] {
        force(
            PLATFORM,
            "platform",
            &merged(object.clone(), json!({"spec": {"replicas": from}})),
        )
        .assert_admitted();
        let before = stored(object);
        verdict(&scale(SHOP, object, to));
        assert_eq!(stored(object), before, "from {from} to {to}");
    }
    for replicas in [4, 0] {
        scale(PLATFORM, object, replicas).assert_admitted();
        assert_eq!(stored(object)["spec"]["replicas"], replicas);
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_scaling_to_and_from_zero() {
    assert_cannot_scale(&replicated("denied-scale", 3), |outcome| {
        _ = outcome.assert_denied(REPLICAS)
    });
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn restores_scaling_to_and_from_zero() {
    assert_cannot_scale(&replicated("restored-scale", 3), |outcome| {
        _ = outcome.assert_warned(REPLICAS)
    });
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_scaling_a_custom_kind() {
    assert_cannot_scale(&corpus("denied-scale", json!({"replicas": 3})), |outcome| {
        _ = outcome.assert_denied(REPLICAS)
    });
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn restores_scaling_a_custom_kind() {
    let corpus = corpus("restored-scale", json!({"replicas": 3}));
    assert_cannot_scale(&corpus, |outcome| _ = outcome.assert_warned(REPLICAS));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_the_autoscaler_on_claimed_replicas() {
    let deployment = replicated("denied-autoscaler", 3);
    force(PLATFORM, "platform", &deployment).assert_admitted();
    scale(
        Writer::ServiceAccount("kube-system", "horizontal-pod-autoscaler"),
        &deployment,
        9,
    )
    .assert_denied(REPLICAS);
}

/// Writes a Namespace's labels through `status`, then through `finalize`.
fn through_subresources(name: &str, labels: &Value) -> [Outcome; 2] {
    let admin = kubectl(Writer::Admin);
    let status = admin.patch(
        &format!("namespace {name} --subresource=status"),
        &json!({"metadata": {"labels": labels}}),
    );
    let changed = labelled(stored(&namespace(name)), labels.clone());
    [
        status,
        admin.send(
            &format!("replace --raw /api/v1/namespaces/{name}/finalize"),
            &changed,
        ),
    ]
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn restores_a_label_sent_through_namespace_status_or_finalize() {
    let key = "pod-security.kubernetes.io/enforce";
    let namespace = labelled(namespace("archive"), json!({key: "restricted"}));
    force(SECURITY, "security", &namespace).assert_admitted();
    for outcome in through_subresources("archive", &json!({key: "privileged", "team": "other"})) {
        outcome.assert_warned(&[(FIELD, &format!("metadata.labels[{key}]"))]);
    }
    let labels = &stored(&namespace)["metadata"]["labels"];
    assert_eq!([&labels[key], &labels["team"]], ["restricted", "other"]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_label_sent_through_status_or_finalize() {
    let (audited, unaudited) = (json!({"audited": "yes"}), json!({"audited": null}));
    for object in [namespace("strict-vault"), service("shop", "strict-web")] {
        force(SECURITY, "security", &labelled(object, audited.clone())).assert_admitted();
    }
    let patch = json!({"metadata": {"labels": unaudited}});
    let service = kubectl(SHOP).patch("service strict-web -n shop --subresource=status", &patch);
    for outcome in through_subresources("strict-vault", &unaudited)
        .into_iter()
        .chain([service])
    {
        outcome.assert_denied(&[(FIELD, "metadata.labels[audited]")]);
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_a_deployments_status_but_restores_an_annotation_sent_with_it() {
    let tier = |tier: &str| json!({"metadata": {"annotations": {"tier": tier}}});
    let deployment = merged(replicated("restored-status", 3), tier("gold"));
    force(PLATFORM, "platform", &deployment).assert_admitted();
    let patch = merged(tier("tin"), json!({"status": {"replicas": 2}}));
    kubectl(SHOP)
        .patch(
            "deployment restored-status -n shop --subresource=status",
            &patch,
        )
        .assert_warned(&[(FIELD, "metadata.annotations[tier]")]);
    let now = stored(&deployment);
    assert_eq!(now["metadata"]["annotations"]["tier"], "gold");
    assert_eq!(now["status"]["replicas"], 2);
}
