//! Random manifests of one Deployment, applied by loops that come, change and go, through the API server's own merging.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use proptest::strategy::ValueTree;

use super::loops::{Tool, flux, settle};
use super::world::{Running, World, with_cache, without_cache};
use crate::harness::Cluster;
use crate::objects::{deployment, merged};

/// Highest first.
const TEAMS: [&str; 3] = ["security", "data", "shop"];

fn shuffled(
    all: &[&'static str],
    least: usize,
) -> impl Strategy<Value = Vec<&'static str>> + use<> {
    subsequence(all.to_vec(), least..=all.len()).prop_shuffle()
}

fn container() -> impl Strategy<Value = Value> {
    let env = (
        shuffled(&["A", "B", "C", "D"], 0),
        vec(select(vec!["1", "2"]), 4),
    );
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

/// The teams whose accounts are in flux-system, highest first.
const AUTHORITIES: [&str; 3] = ["security", "platform", "data"];

/// What happens to one of the loops.
#[derive(Clone, Debug)]
enum Event {
    /// It gets another manifest, or declares the object again.
    Commit(Value),
    Drop,
    Delete,
    /// Another loop of its team takes over, with this tool and manifest, and then it is deleted.
    Move(Tool, Value),
    Rename,
    ChangeAccount,
    /// The highest team applies its labels once by hand, with other values.
    ApplyByHand,
    /// The object comes back from a backup, without its record.
    Restore,
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        manifest().prop_map(Event::Commit),
        Just(Event::Drop),
        Just(Event::Delete),
        (select(Tool::ALL.to_vec()), manifest())
            .prop_map(|(tool, manifest)| Event::Move(tool, manifest)),
        Just(Event::Rename),
        Just(Event::ChangeAccount),
        Just(Event::ApplyByHand),
        Just(Event::Restore),
    ]
}

#[derive(Debug)]
struct History {
    loops: Vec<(&'static str, (Tool, Value))>,
    events: Vec<(usize, Event)>,
}

fn history() -> impl Strategy<Value = History> {
    let loops = vec((select(Tool::ALL.to_vec()), manifest()), 3);
    (
        shuffled(&AUTHORITIES, 2),
        loops,
        vec((0..6_usize, event()), 5),
    )
        .prop_map(|(teams, loops, events)| History {
            loops: teams.into_iter().zip(loops).collect(),
            events,
        })
}

/// The labels and containers that an object has, as far as the manifests here can differ in them.
fn parts(object: &Value) -> BTreeSet<String> {
    let labels = ["a", "b", "c"]
        .into_iter()
        .filter(|key| !object["metadata"]["labels"][key].is_null());
    let containers = object["spec"]["template"]["spec"]["containers"]
        .as_array()
        .into_iter()
        .flatten();
    labels
        .chain(containers.map(|it| it["name"].as_str().unwrap()))
        .map(str::to_owned)
        .collect()
}

fn declared_parts(world: &World) -> BTreeSet<String> {
    world
        .loops
        .iter()
        .filter_map(|one| one.manifest.as_ref())
        .flat_map(parts)
        .collect()
}

/// Runs `step`, and checks that it neither deletes the object nor removes a part while a loop declares that.
fn losing_nothing(world: &mut World, step: impl FnOnce(&mut World)) {
    let before = world.stored();
    step(world);
    let (after, declared) = (world.stored(), declared_parts(world));
    if !before.is_null() && !declared.is_empty() {
        assert_eq!(
            after["metadata"]["uid"], before["metadata"]["uid"],
            "deleted:\n{before:#}"
        );
        let lost = Vec::from_iter(
            parts(&before)
                .into_iter()
                .filter(|it| declared.contains(it) && !parts(&after).contains(it)),
        );
        assert!(lost.is_empty(), "lost {lost:?}:\n{before:#}\n{after:#}");
    }
}

fn happen(world: &mut World, one: &Running, event: &Event) {
    match (event, &one.manifest) {
        (Event::Commit(manifest), _) => losing_nothing(world, |world| {
            world.commit(&one.name, Some(manifest.clone()))
        }),
        (Event::Drop, _) => losing_nothing(world, |world| world.commit(&one.name, None)),
        (Event::Delete, _) => losing_nothing(world, |world| world.delete(&one.name)),
        (Event::Move(tool, manifest), _) => {
            losing_nothing(world, |world| {
                drop(world.start(*tool, one.team, manifest.clone()))
            });
            happen(world, one, &Event::Delete);
        }
        (Event::Rename, Some(manifest)) => {
            happen(world, one, &Event::Move(one.tool, manifest.clone()))
        }
        (Event::ChangeAccount, Some(_)) if one.tool != Tool::Application => {
            let free = AUTHORITIES
                .into_iter()
                .find(|team| world.loops.iter().all(|other| other.team != *team));
            world.change_account(&one.name, free.unwrap_or(one.team));
            losing_nothing(world, |world| world.reconcile(&one.name));
        }
        (Event::ApplyByHand, Some(declared)) => {
            // A value that only the person declares would stay, with or without demarc. So each differs from a loop's.
            let mut labels = world.marked(one)["metadata"]["labels"].take();
            for key in declared["metadata"]["labels"].as_object().unwrap().keys() {
                labels[key] = json!("by-hand");
            }
            let metadata = json!({"name": world.stored()["metadata"]["name"], "labels": labels});
            let copy = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata});
            world
                .api("security")
                .apply(&world.path, "fieldManager=kubectl", &copy)
                .unwrap();
        }
        (Event::Restore, _) if !world.stored().is_null() => world.restore(),
        _ => {}
    }
}

/// Checks that the object is what the remaining manifests make it, or has gone with the last of them.
fn assert_decided_by_manifests(world: &World) {
    let stored = world.stored();
    let mut declaring: Vec<&Running> = world
        .loops
        .iter()
        .filter(|one| one.manifest.is_some())
        .collect();
    declaring.sort_by_key(|one| AUTHORITIES.iter().position(|team| *team == one.team));
    assert_eq!(
        parts(&stored),
        declared_parts(world),
        "{:#?}\n{stored:#}",
        world.loops
    );
    for pointer in [
        "/metadata/labels/a",
        "/metadata/labels/b",
        "/metadata/labels/c",
        "/spec/revisionHistoryLimit",
    ] {
        let values = declaring
            .iter()
            .filter_map(|one| one.manifest.as_ref()?.pointer(pointer));
        if let Some(highests) = values.into_iter().find(|value| !value.is_null()) {
            assert_eq!(
                stored.pointer(pointer),
                Some(highests),
                "{pointer}\n{:#?}\n{stored:#}",
                world.loops
            );
        }
    }
}

fn live_through(cluster: &'static Cluster, name: &str, history: &History, has_cache: bool) {
    let mut world = World::new(cluster, deployment("shop", name));
    for (team, (tool, manifest)) in &history.loops {
        losing_nothing(&mut world, |world| {
            drop(world.start(*tool, team, manifest.clone()))
        });
    }
    for (index, event) in &history.events {
        let Some(one) = world.loops.get(index % world.loops.len().max(1)).cloned() else {
            break;
        };
        world.catch_up();
        happen(&mut world, &one, event);
        if has_cache {
            world.age();
        }
        for _ in 0..2 {
            world.catch_up();
            for name in Vec::from_iter(world.loops.iter().map(|one| one.name.clone())) {
                losing_nothing(&mut world, |world| world.reconcile(&name));
            }
        }
        if has_cache {
            assert_decided_by_manifests(&world);
        }
        world.assert_settles();
    }
}

/// Runs seeded histories side by side: all at once if each mostly waits for the cache.
/// `DEMARC_TEST_SEED` picks others.
fn run_histories(cluster: &'static Cluster, has_cache: bool) {
    let seed = std::env::var("DEMARC_TEST_SEED").map_or(13, |seed| seed.parse().unwrap());
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(seed),
        ..Config::default()
    });
    let histories =
        (0..16).map(|index| (index, history().new_tree(&mut runner).unwrap().current()));
    for group in Vec::from_iter(histories).chunks(if has_cache { 16 } else { 4 }) {
        std::thread::scope(|scope| {
            for (index, history) in group {
                scope.spawn(move || {
                    println!("history-{index}: {history:?}");
                    live_through(cluster, &format!("history-{index}"), history, has_cache);
                });
            }
        });
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn no_history_of_loops_deletes_pins_or_loses_anything() {
    run_histories(with_cache(), true);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn without_the_cache_no_history_deletes_or_loses_anything() {
    run_histories(without_cache(), false);
}
