//! A review's memory and work are linear in its bytes. Work is counted as the bytes that are allocated, not by the clock.

mod rules;
pub mod shapes;

use std::path::Path;

use base64::Engine;
use demarc::{MAX_PER_REVIEW, Webhook, allowance};
use serde_json::{Value, json};

/// What a review may allocate in all, for each byte that it may hold at once.
const WORK_PER_ALLOWANCE: u64 = 8;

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

/// A review's cost, once it is known to be within what the server sets aside for it.
#[track_caller]
fn allowed_cost(webhook: &Webhook, name: &str, review: &[u8]) -> [u64; 2] {
    let ([peak, work], allowance) = (cost(webhook, review), allowance(review) as u64);
    assert!(
        peak <= allowance && work <= WORK_PER_ALLOWANCE * allowance,
        "{name}: {} bytes take {peak} at most and {work} in all, with an allowance of {allowance}",
        review.len()
    );
    [peak, work]
}

/// It tries every third shape, which takes each value to each place in some write. `COST_KIB` tries all, with that as
/// the larger size.
#[test]
fn every_shape_grows_linearly_and_stays_within_its_allowance() {
    let (size, step): (usize, _) =
        std::env::var("COST_KIB").map_or((16, 3), |text| (text.parse().unwrap(), 1));
    let [small, large] = [size << 8, size << 10].map(|size| shapes::all(size + shapes::ENVELOPE));
    let (webhook, mut over) = (webhook(), Vec::new());
    for ((name, small), (_, large)) in small.iter().zip(&large).rev().step_by(step) {
        // The first use of a table that is built once is no cost of a review's.
        cost(&webhook, small);
        let [before, after] = [small, large].map(|review| allowed_cost(&webhook, name, review));
        // Four times the size may take up to eight times as much, since a vector's room doubles. A square takes sixteen.
        if after[0] > 8 * before[0] || after[1] > 8 * before[1] {
            over.push(format!("{name}: {before:?} become {after:?}"));
        }
    }
    assert!(over.is_empty(), "{}", over.join("\n"));
}

/// At these sizes the limits on findings have been reached, and most of the allowance is for bytes and values.
#[test]
fn the_costliest_shapes_stay_within_their_allowance_when_they_are_large() {
    let webhook = webhook();
    for (name, size) in [
        ("digits in a claimed field, changed", 384 << 10),
        ("digits in what a Rule reads, added", 480 << 10),
        ("small maps in what a Rule reads, added", 1 << 20),
        ("commas in a string in a claimed field, removed", 6 << 20),
    ] {
        allowed_cost(&webhook, name, &shapes::named(name, size));
    }
}

fn validated(review: &[u8]) -> String {
    String::from_utf8(webhook().validate(review).unwrap()).unwrap()
}

#[test]
fn an_update_of_the_largest_ordinary_object_is_admitted() {
    // The API server takes 3 MiB, and etcd stores half of that.
    let version = |size: usize| {
        let (mut env, mut fields) = (Vec::new(), serde_json::Map::new());
        for name in (0..size / 115).map(|number| format!("SETTING_{number:05}")) {
            env.push(json!({"name": name, "value": "a usual value"}));
            let key = format!("k:{}", json!({"name": name}));
            fields.insert(key, json!({".": {}, "f:name": {}, "f:value": {}}));
        }
        let manager =
            json!({"manager": "kubectl", "operation": "Apply", "fieldsV1": {"f:env": fields}});
        let pod = json!({"spec": {"containers": [{"name": "app", "env": env}]}});
        let metadata = json!({"name": "web", "managedFields": [manager]});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {"template": pod}})
    };
    let (old, new) = (version(3 << 19).to_string(), version(3 << 20));
    let review = shapes::review("shop", &new, Some(&old), &new.to_string());
    assert!(review.len() > 9 << 19 && allowance(&review) < MAX_PER_REVIEW);
    let answer = validated(&review);
    assert!(answer.contains(r#""allowed":true"#), "{answer}");
}

#[test]
fn objects_that_could_take_too_much_are_denied_unread() {
    let review = shapes::long_args("shop", 240_000, 39_000);
    let answer = validated(&review);
    assert!(
        answer.contains(r#""allowed":false"#) && answer.contains("more than 112 MiB"),
        "{answer}"
    );
    assert!(cost(&webhook(), &review)[0] < review.len() as u64);
}

#[test]
fn past_5000_findings_one_stands_for_a_rules_others() {
    let route = json!({"route": [{"destination": {"host": "web.payments.svc.cluster.local"}}]});
    let object = json!({"apiVersion": "networking.istio.io/v1", "kind": "VirtualService", "metadata": {}, "spec": {"hosts": ["web"], "exportTo": ["."], "http": vec![route; 4000]}});
    let answer = validated(&shapes::review("shop", &object, None, &object.to_string()));
    assert!(answer.contains("has 4001 problems"), "{answer:.300}");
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
