//! Claims with `when: held`.

use serde_json::{Value, json};

use super::loops::{flux, settle};
use super::{FIELD, PERSON, config_map, kubectl, stored};
use crate::harness::Writer;
use crate::objects::{deployment, merged};

const AUTOSCALER: Writer = Writer::ServiceAccount("kube-system", "horizontal-pod-autoscaler");
const KEDA: Writer = Writer::ServiceAccount("keda", "keda-operator");

fn replicated(name: &str, replicas: u32) -> Value {
    merged(
        deployment("shop", name),
        json!({"spec": {"replicas": replicas}}),
    )
}

#[track_caller]
fn scale(writer: Writer, manager: &str, name: &str, replicas: u32) {
    let target = format!("deployment {name} -n shop --subresource=scale --field-manager={manager}");
    kubectl(writer)
        .patch(&target, &json!({"spec": {"replicas": replicas}}))
        .assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn replicas_are_the_autoscalers_only_where_it_has_scaled() {
    for (name, scaler, manager, replicas) in [
        ("by-hpa", AUTOSCALER, "kube-controller-manager", 5),
        ("by-keda", KEDA, "keda", 0),
    ] {
        settle(&[(flux("shop"), &replicated(name, 1))]);
        assert_eq!(
            settle(&[(flux("shop"), &replicated(name, 2))])["spec"]["replicas"],
            2
        );

        scale(scaler, manager, name, replicas);
        flux("shop")
            .apply(&replicated(name, 2))
            .assert_warned(&[(FIELD, "spec.replicas")]);
        assert_eq!(
            settle(&[(flux("shop"), &replicated(name, 2))])["spec"]["replicas"],
            replicas,
            "{name}"
        );

        kubectl(PERSON)
            .run(&format!(
                "annotate deployment {name} -n shop demarc.dev/release=autoscaler"
            ))
            .assert_admitted();
        assert_eq!(
            settle(&[(flux("shop"), &replicated(name, 2))])["spec"]["replicas"],
            2,
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_person_may_scale_what_an_autoscaler_holds() {
    flux("shop")
        .apply(&replicated("by-person", 1))
        .assert_admitted();
    scale(AUTOSCALER, "kube-controller-manager", "by-person", 5);
    scale(PERSON, "kubectl", "by-person", 9);
    assert_eq!(stored(&replicated("by-person", 1))["spec"]["replicas"], 9);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_value_that_its_owner_patched_in_is_held() {
    let shops = config_map("shop", "shared-tuned", json!({"tuned": "1"}));
    settle(&[(flux("shop"), &shops)]);
    kubectl(flux("data").writer())
        .patch(
            "configmap shared-tuned -n shop",
            &json!({"data": {"tuned": "7"}}),
        )
        .assert_admitted();
    assert_eq!(settle(&[(flux("shop"), &shops)])["data"]["tuned"], "7");
}
