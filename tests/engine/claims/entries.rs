//! Weights are claimed, and another team reorders, adds and removes nameless routes and their destinations.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use demarc::Webhook;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::subsequence;
use serde_json::{Value, json};

use crate::api_server::{Outcome, admit, object, request};

static WEBHOOK: LazyLock<Webhook> = LazyLock::new(|| {
    Webhook::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/arbitration/policy"))
        .unwrap()
});

/// A route's path, and the host and weight of each of its destinations.
type Routes = Vec<(&'static str, Vec<(&'static str, u64)>)>;

fn routes() -> impl Strategy<Value = Routes> {
    let hosts = subsequence(vec!["a", "b", "c"], 1..=3).prop_shuffle();
    let destinations = (hosts, vec(1..4_u64, 3))
        .prop_map(|(hosts, weights)| hosts.into_iter().zip(weights).collect());
    let paths = subsequence(vec!["/x", "/y", "/z"], 1..=3).prop_shuffle();
    (paths, vec(destinations, 3))
        .prop_map(|(paths, destinations)| paths.into_iter().zip(destinations).collect())
}

fn virtual_service(routes: &Routes) -> Value {
    let destination =
        |(host, weight): &(&str, u64)| json!({"destination": {"host": host}, "weight": weight});
    let http = routes.iter().map(|(path, destinations)| {
        json!({"match": [{"uri": {"prefix": path}}], "timeout": "5s", "route": Value::from_iter(destinations.iter().map(destination))})
    });
    let mut object = object(
        "VirtualService",
        json!({"hosts": ["web"], "http": Value::from_iter(http)}),
    );
    object["metadata"]["namespace"] = "books".into();
    object
}

fn weights(object: &Value) -> BTreeMap<String, Value> {
    let mut weights = BTreeMap::new();
    for route in object["spec"]["http"].as_array().unwrap() {
        for one in route["route"].as_array().unwrap() {
            weights.insert(
                format!("{} {}", route["match"], one["destination"]),
                one["weight"].clone(),
            );
        }
    }
    weights
}

fn write(old: &Routes, new: &Routes) -> Outcome {
    admit(
        &WEBHOOK,
        &request("books/flux", &virtual_service(old), &virtual_service(new)),
    )
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn an_entry_that_stays_keeps_the_weight_that_its_owner_gave_it(old in routes(), new in routes()) {
        let outcome = write(&old, &new);
        let (before, written) = (weights(&virtual_service(&old)), weights(&virtual_service(&new)));
        if outcome.is_allowed() {
            let stored = weights(&outcome.stored);
            prop_assert!(stored.keys().eq(written.keys()), "the writer's entries did not stand: {stored:?}");
            for (entry, weight) in before.iter().filter(|(entry, _)| written.contains_key(*entry)) {
                prop_assert_eq!(&stored[entry], weight, "{}", entry);
            }
        } else {
            prop_assert!(outcome.message().contains("not clear which"), "{}", outcome.message());
            prop_assert!(!before.keys().eq(written.keys()), "refused, though every entry was there");
        }
    }

    #[test]
    fn reordering_alone_changes_no_value(old in routes(), turns in 0..3_usize) {
        let mut new = old.clone();
        new.rotate_left(turns % old.len());
        new.iter_mut().for_each(|(_, destinations)| destinations.reverse());
        let outcome = write(&old, &new);
        prop_assert!(outcome.is_allowed() && outcome.warnings().is_empty(), "{}", outcome.message());
        prop_assert_eq!(outcome.stored, virtual_service(&new));
    }
}
