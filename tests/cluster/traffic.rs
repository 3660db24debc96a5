//! The page of a cluster against a real mesh's answers. Only a cluster gives objects their ages.

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Kubectl, Lease, Writer};
use crate::support::page_model::Source;
use crate::support::recorded::{Tally, estates, manifests};

/// The objects by the second in which they were created, without that time. Those with none come first.
fn by_age(estate: &Value) -> BTreeMap<String, Vec<Value>> {
    let mut batches: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    let mut objects = estate["objects"].as_array().unwrap().clone();
    objects.retain(|object| object["kind"] != "Secret");
    objects.sort_by_key(|object| object["kind"] != "Namespace");
    for mut object in objects {
        let time = object["metadata"]
            .as_object_mut()
            .unwrap()
            .remove("creationTimestamp");
        let time = time.as_ref().and_then(Value::as_str).unwrap_or_default();
        batches.entry(time.to_owned()).or_default().push(object);
    }
    batches
}

#[test]
#[ignore = "needs a control plane and node: run `make test`"]
fn no_definite_answer_differs_from_the_meshs_and_nine_in_ten_are_definite() {
    let mut tally = Tally::default();
    for (name, estate) in estates() {
        let batches = by_age(&estate);
        if batches.len() == 1 {
            tally.compare(&name, &estate, Source::Manifests(&manifests(&estate)));
            continue;
        }
        let plane = Lease::borrow();
        for objects in batches.into_values() {
            let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
            Kubectl::new(&plane.dir, Writer::Admin)
                .send("create", &list)
                .assert_succeeded();
            sleep(Duration::from_secs(1));
        }
        let kubeconfig = plane.dir.join("kubeconfig");
        tally.compare(
            &name,
            &estate,
            Source::Cluster(kubeconfig.to_str().unwrap()),
        );
    }
    let (definite, total) = tally.without_differences();
    assert!(total >= 1000 && definite * 10 >= total * 9);
}
