//! Random manifests of one Deployment, applied by two or three loops through the API server's own merging.

use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::loops::{flux, settle};
use crate::objects::{deployment, merged};

/// Highest first.
const TEAMS: [&str; 3] = ["security", "data", "shop"];

fn shuffled(all: &[&'static str], least: usize) -> impl Strategy<Value = Vec<&'static str>> + use<> {
    subsequence(all.to_vec(), least..=all.len()).prop_shuffle()
}

fn container() -> impl Strategy<Value = Value> {
    let env = (shuffled(&["A", "B", "C", "D"], 0), vec(select(vec!["1", "2"]), 4));
    let ports = subsequence(vec![80, 81, 82], 0..=3).prop_shuffle();
    (env, ports, shuffled(&["-x", "-y"], 0), select(vec!["app:1", "app:2"])).prop_map(
        |((names, values), ports, args, image)| {
            let env = names.iter().zip(values).map(|(name, value)| json!({"name": name, "value": value}));
            let ports = ports.iter().map(|port| json!({"containerPort": port}));
            let mut container =
                json!({"image": image, "env": Value::from_iter(env), "ports": Value::from_iter(ports), "args": args});
            container.as_object_mut().unwrap().retain(|_, value| *value != json!([]));
            container
        },
    )
}

fn manifest() -> impl Strategy<Value = Value> {
    let labels = btree_map(select(vec!["a", "b", "c"]), select(vec!["1", "2"]), 0..3);
    let history = select(vec![None, Some(3), Some(5)]);
    (labels, history, shuffled(&["app", "helper"], 1), vec(container(), 2)).prop_map(
        |(labels, history, names, containers)| {
            let containers =
                names.iter().zip(containers).map(|(name, container)| merged(container, json!({"name": name})));
            let template = json!({"spec": {"containers": Value::from_iter(containers)}});
            json!({"metadata": {"labels": labels}, "spec": {"revisionHistoryLimit": history, "template": template}})
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 16, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..Config::default() })]

    #[test]
    #[ignore = "needs a control plane: run `make test`"]
    fn fixed_manifests_cause_no_write_after_one_round(teams in shuffled(&TEAMS, 2), manifests in vec(manifest(), 3)) {
        static CASE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("model-{}", CASE.fetch_add(1, Ordering::Relaxed));
        let manifests = Vec::from_iter(manifests.into_iter().map(|it| merged(deployment("shop", &name), it)));
        let mut all = Vec::from_iter(teams.iter().map(|team| flux(team)).zip(&manifests));
        let settled = settle(&all);

        all.sort_by_key(|(one, _)| TEAMS.iter().position(|team| *team == one.name));
        for pointer in ["/metadata/labels/a", "/metadata/labels/b", "/metadata/labels/c", "/spec/revisionHistoryLimit"] {
            if let Some(highests) = all.iter().find_map(|(_, manifest)| manifest.pointer(pointer)) {
                prop_assert_eq!(settled.pointer(pointer), Some(highests), "{}", pointer);
            }
        }
    }
}
