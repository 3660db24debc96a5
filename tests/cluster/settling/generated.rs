//! A canary's VirtualService, written as Flagger writes it.

use serde_json::{Value, json};

use super::{command, kubectl, stored};
use crate::harness::Writer;
use crate::objects::{bare_route, namespace, route, with_metadata};

const FLAGGER: Writer = Writer::ServiceAccount("shop", "flagger");

fn of_canary(route: Value, weight: u32) -> Value {
    let owner = json!({"apiVersion": "flagger.app/v1beta1", "kind": "Canary", "name": "web", "uid": "1", "controller": true});
    let mut route = with_metadata(route, json!({"ownerReferences": [owner]}));
    route["spec"]["http"][0]["route"] = json!([
        {"destination": {"host": "web-primary"}, "weight": 100 - weight},
        {"destination": {"host": "web-canary"}, "weight": weight},
    ]);
    route
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn every_step_is_stored_as_it_was_written() {
    kubectl(FLAGGER)
        .send("create", &namespace("shop-canary"))
        .assert_admitted();
    for (verb, weight) in [("create", 0), ("replace", 25), ("replace", 50)] {
        let written = of_canary(route("shop-canary", "web"), weight);
        kubectl(FLAGGER).send(verb, &written).assert_admitted();
        let stored = stored(&written);
        assert_eq!(
            [&stored["spec"], &stored["metadata"]["annotations"]],
            [&written["spec"], &Value::Null]
        );
    }
    let report = command("drift --objects-only --only shop-canary -o json")
        .exits(0)
        .report();
    assert_eq!(
        report["objects"][0]["detail"],
        "it is kept by its owner: Canary"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_missing_timeout_is_refused_with_the_canarys_name() {
    let written = of_canary(bare_route("shop", "untimed"), 0);
    let outcome = kubectl(FLAGGER).send("create", &written);
    outcome
        .assert_denied(&[("route/timeout", "spec.http[0].timeout")])
        .assert_says("Canary web");
}
