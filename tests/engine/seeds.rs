//! The fuzzer's seeds reach the code that they are meant for.

use std::path::Path;

use demarc::Webhook;
use serde_json::{Value, json};

use crate::api_server::{patched, response};

#[test]
fn a_seed_reaches_precedence() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let webhook = Webhook::load(&root.join("tests/cases/precedence/policy")).unwrap();
    let seed = std::fs::read(root.join("fuzz/seeds/precedence.json")).unwrap();
    let mutation = response(webhook.mutate(&seed));
    assert!(
        mutation["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with("[ownership/unclaimed]"),
        "{mutation}"
    );

    let review: Value = serde_json::from_slice(&seed).unwrap();
    let stored = &patched(&review["request"], &mutation)["object"];
    let container = &stored["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(container["image"], "app:1");
    assert_eq!(
        container["env"],
        json!([{"name": "THEME", "value": "dark"}, {"name": "POOL", "value": "20"}])
    );
}
