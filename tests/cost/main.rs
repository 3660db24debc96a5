//! A review's memory and work are linear in its bytes. Work is counted as the bytes that are allocated, not by the clock.

mod shapes;

use std::path::Path;

use base64::Engine;
use demarc::Webhook;
use serde_json::{Value, json};

/// The constants that the manual states.
const FIXED: u64 = 24 << 20;
const PEAK_PER_BYTE: u64 = 160;
const WORK_PER_BYTE: u64 = 2000;

fn webhook() -> Webhook {
    Webhook::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cost/policy")).unwrap()
}

/// The peak and the sum of what one webhook's answer allocates, whichever takes more.
fn cost(webhook: &Webhook, review: &[u8]) -> [u64; 2] {
    let [a, b] = [Webhook::mutate, Webhook::validate]
        .map(|answer| allocation_counter::measure(|| drop(answer(webhook, review).unwrap())));
    [
        a.bytes_max.max(b.bytes_max),
        a.bytes_total.max(b.bytes_total),
    ]
}

/// It tries every third shape, which takes each value to each place in some write. `COST_KIB` tries all at that size.
#[test]
fn no_shape_costs_more_than_the_stated_constants() {
    let (size, step): (usize, _) =
        std::env::var("COST_KIB").map_or((48, 3), |text| (text.parse().unwrap(), 1));
    let (webhook, mut over) = (webhook(), Vec::new());
    for (name, review) in shapes::all(size << 10).into_iter().rev().step_by(step) {
        let ([peak, work], bytes) = (cost(&webhook, &review), review.len() as u64);
        if peak > FIXED + PEAK_PER_BYTE * bytes || work > 2 * FIXED + WORK_PER_BYTE * bytes {
            over.push(format!(
                "{name}: {bytes} bytes take {peak} at most, and {work} in all"
            ));
        }
    }
    assert!(over.is_empty(), "{}", over.join("\n"));
}

#[test]
fn nested_aliases_are_refused_before_they_are_expanded() {
    let (webhook, review) = (webhook(), shapes::proxy_config(&shapes::nested_aliases()));
    assert!(
        String::from_utf8(webhook.validate(&review).unwrap())
            .unwrap()
            .contains("is not a YAML map of at most")
    );
    assert!(cost(&webhook, &review)[1] < 256 << 10);
}

/// The new object with the patch of `/mutate` applied, and the patch's length.
fn mutated(old: &Value, new: &Value) -> (Value, usize) {
    let answer = webhook()
        .mutate(&shapes::review(
            "shop",
            new,
            Some(&old.to_string()),
            &new.to_string(),
        ))
        .unwrap();
    let answer: Value = serde_json::from_slice(&answer).unwrap();
    let patch = base64::engine::general_purpose::STANDARD
        .decode(answer["response"]["patch"].as_str().unwrap())
        .unwrap();
    let mut object = new.clone();
    json_patch::patch(
        &mut object,
        &serde_json::from_slice::<json_patch::Patch>(&patch).unwrap(),
    )
    .unwrap();
    (object, patch.len())
}

fn widget(claimed: Value, rest: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "web"}, "spec": {"claimed": claimed}, "status": rest})
}

#[test]
fn a_large_object_is_restored_and_stamped() {
    for rest in [
        json!(",{[".repeat(300_000)),
        json!(vec![json!({}); 100_000]),
    ] {
        assert_eq!(
            mutated(
                &widget(json!(1), rest.clone()),
                &widget(json!(2), rest.clone())
            )
            .0["spec"]["claimed"],
            1
        );
        let route = |host: &str| json!({"apiVersion": "networking.istio.io/v1", "kind": "VirtualService", "metadata": {}, "spec": {"hosts": [host]}, "status": rest});
        assert_eq!(
            mutated(&route("a"), &route("b")).0["metadata"]["annotations"]["demarc.dev/authority"],
            "shop"
        );
    }
}

#[test]
fn more_values_than_can_be_listed_are_all_restored_by_a_patch_that_is_no_larger_than_they_are() {
    let claimed = |digit: u8| json!({"k".repeat(60_000): vec![digit; 30_000]});
    let old = widget(claimed(1), json!({}));
    let (restored, length) = mutated(&old, &widget(claimed(2), json!({})));
    assert!(restored == old && length < 125_000, "{length}");
}

#[test]
fn loading_tenants_that_each_claim_their_namespace_is_linear() {
    let work = |count: usize| {
        let document = |kind: &str, name: &str, spec: Value| json!({"apiVersion": "demarc.dev/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        let mut documents = vec![
            document(
                "Mesh",
                "mesh",
                json!({"platform": {"authority": "platform"}, "precedence": ["platform"]}),
            ),
            document("Authority", "platform", json!({})),
        ];
        for name in (0..count).map(|number| format!("t{number}")) {
            let claim = json!({"authority": name, "match": {"kinds": ["Namespace"], "names": [name]}, "labels": ["team"]});
            documents.push(document(
                "Tenant",
                &name,
                json!({"namespaces": [name, format!("{name}-*"), format!("pr-*-{name}")]}),
            ));
            documents.push(document("Claim", &name, claim));
        }
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(
            folder.path().join("policy.yaml"),
            Value::from(documents).to_string(),
        )
        .unwrap();
        allocation_counter::measure(|| drop(Webhook::load(folder.path()).unwrap())).count_total
    };
    assert!(work(1000) <= 12 * work(100));
}
