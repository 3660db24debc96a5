//! The record of who declares what says only what is so, and causes no write of its own.

use serde_json::{Value, json};

use super::loops::{Loop, Tool, flux, settle};
use super::{DECLARED, PERSON, cluster, config_map, kubectl, stored};
use crate::harness::Writer;
use crate::objects::{deployment, merged, route, with_metadata};
use crate::plant::plant;

const ADOPTED: &str = "kustomize.toolkit.fluxcd.io/reconcile";
const MARK: &str = "kustomize.toolkit.fluxcd.io/name";

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn what_was_written_on_a_generated_object_counts_for_nothing() {
    let forged =
        json!([{"team": "security", "loop": "Kustomization a/b", "fields": {"f:data": {"f:a": {}}}}]).to_string();
    let declared = |value: &str| config_map("shop", "shared-forged", json!({"a": value}));
    let annotations = json!({"annotations": {ADOPTED: "disabled", DECLARED: forged}});
    kubectl(PERSON)
        .send("create", &with_metadata(declared("shop"), annotations))
        .assert_admitted();
    kubectl(PERSON)
        .run(&format!(
            "annotate configmap shared-forged -n shop {ADOPTED}-"
        ))
        .assert_admitted();
    assert_eq!(
        settle(&[(flux("platform"), &declared("platform"))])["data"]["a"],
        "platform"
    );

    let stamps = json!({ADOPTED: "disabled", "demarc.dev/authority": "security", "demarc.dev/commit": "1234567"});
    let stamped = with_metadata(route("shop", "forged"), json!({"annotations": stamps}));
    kubectl(PERSON).send("create", &stamped).assert_admitted();
    kubectl(PERSON)
        .run(&format!(
            "annotate virtualservice forged -n shop {ADOPTED}-"
        ))
        .assert_admitted();
    assert!(
        !stored(&stamped)["metadata"]["annotations"]
            .to_string()
            .contains("demarc.dev")
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_object_that_is_older_than_the_record_keeps_its_marks_until_they_are_released() {
    let declared = |team: &str| config_map("shop", "shared-older", json!({team: "own"}));
    let marks = json!({"labels": {MARK: "platform", "kustomize.toolkit.fluxcd.io/namespace": "flux-system"}});
    plant(cluster(), [with_metadata(declared("platform"), marks)]);
    let settled = settle(&[
        (flux("shop"), &declared("shop")),
        (flux("platform"), &declared("platform")),
    ]);
    assert_eq!(settled["metadata"]["labels"][MARK], "platform");

    let release = "annotate configmap shared-older -n shop demarc.dev/release";
    kubectl(PERSON)
        .run(&format!("{release}=platfrom"))
        .assert_says("Did you mean `platform`?");
    kubectl(PERSON)
        .run(&format!("{release}=platform"))
        .assert_admitted();
    assert_eq!(
        settle(&[(flux("shop"), &declared("shop"))])["metadata"]["labels"][MARK],
        "shop"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_lone_team_neither_gains_nor_loses_fields_by_the_writes_of_others() {
    let declared = |data: Value| config_map("shop", "shared-lone", data);
    flux("security")
        .apply(&declared(json!({"a": "security"})))
        .assert_admitted();
    let marked = with_metadata(
        declared(json!({"b": "pinned"})),
        json!({"annotations": {"meta.helm.sh/release-name": "x"}}),
    );
    kubectl(Writer::User("outsider", &[]))
        .send("apply --server-side --field-manager=me", &marked)
        .assert_succeeded();
    kubectl(PERSON)
        .patch(
            "configmap shared-lone -n shop",
            &json!({"data": {"a": "by hand"}}),
        )
        .assert_admitted();
    kubectl(PERSON)
        .run(&format!(
            "annotate configmap shared-lone -n shop --overwrite --field-manager=helm-controller {DECLARED}=[]"
        ))
        .assert_admitted();
    let platforms = declared(json!({"a": "platform", "b": "platform"}));
    assert_eq!(
        flux("platform").apply(&platforms).json()["data"],
        json!({"a": "by hand", "b": "platform"})
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_manifest_cannot_pass_for_a_settled_write() {
    let declared = |team: &str| config_map("shop", "shared-generation", json!({"a": team}));
    let shops = with_metadata(declared("shop"), json!({"generation": -1}));
    assert_eq!(
        settle(&[
            (flux("security"), &declared("security")),
            (flux("shop"), &shops)
        ])["data"]["a"],
        "security"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_patch_that_changes_nothing_and_a_second_tool_cause_no_write() {
    let shops = merged(
        deployment("shop", "untouched"),
        json!({"spec": {"replicas": 2}}),
    );
    let settled = settle(&[(flux("shop"), &shops)]);
    let scaler = kubectl(Writer::ServiceAccount("keda", "keda-operator"));
    scaler
        .patch(
            "deployment untouched -n shop",
            &json!({"spec": {"replicas": 2}}),
        )
        .assert_admitted();
    assert_eq!(stored(&shops), settled);

    let declared = |key: &str| config_map("shop", "shared-two-tools", json!({key: "1"}));
    settle(&[
        (flux("shop"), &declared("a")),
        (
            Loop {
                tool: Tool::Application,
                ..flux("shop")
            },
            &declared("b"),
        ),
    ]);
}
