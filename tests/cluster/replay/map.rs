//! The map's merged object is what the engine would store: random manifests, mapped offline and then really applied.

use std::collections::BTreeMap;
use std::fs;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::{APPLY, POLICY, cluster};
use crate::harness::{Writer, run};
use crate::objects::{deployment, merged, route, with_metadata};

/// Each team, and the namespace and name of its loop's account. The map replays them in an order of its own.
const TEAMS: [(&str, &str, &str); 3] = [
    ("data", "loops", "data"),
    ("books", "books", "flux"),
    ("security", "loops", "security"),
];
const OBJECTS_OF_EACH_KIND: usize = 6;
const KINDS: &str =
    "configmaps,secrets,serviceaccounts,deployments,virtualservices.networking.istio.io";
const ABSENT: &str = "(absent)";
const IN_TURNS: &str = "(whichever applied last)";

fn entries(keys: &[&'static str]) -> impl Strategy<Value = Value> + use<> {
    btree_map(
        select(keys.to_vec()),
        select(vec!["one", "two"]),
        1..=keys.len(),
    )
    .prop_map(|map| json!(map))
}

fn plain(kind: &str, body: Value) -> Value {
    merged(
        json!({"apiVersion": "v1", "kind": kind, "metadata": {"namespace": "books"}}),
        body,
    )
}

fn container(name: &'static str) -> impl Strategy<Value = Value> {
    let env = subsequence(vec!["A", "B", "C"], 0..=3).prop_shuffle();
    (
        env,
        select(vec!["1", "2"]),
        select(vec![json!(null), json!(["-x"]), json!(["-y", "-x"])]),
    )
        .prop_map(move |(names, value, args)| {
            let env = Value::from_iter(
                names
                    .iter()
                    .map(|name| json!({"name": name, "value": value})),
            );
            let lists = json!({"env": (!names.is_empty()).then_some(env), "args": args});
            merged(
                json!({"name": name, "image": format!("{name}:{value}")}),
                lists,
            )
        })
}

fn workload() -> impl Strategy<Value = Value> {
    let containers = (container("app"), container("helper"))
        .prop_flat_map(|(app, helper)| subsequence(vec![app, helper], 1..=2).prop_shuffle());
    (entries(&["tier", "zone"]), containers).prop_map(|(labels, containers)| {
        let spec = json!({"template": {"spec": {"containers": containers}}});
        merged(
            deployment("books", "web"),
            json!({"metadata": {"labels": labels}, "spec": spec}),
        )
    })
}

fn split() -> impl Strategy<Value = Value> {
    let (hosts, weights) = (
        Just(vec!["old", "new", "next"]).prop_shuffle(),
        Just(vec![10, 30, 60]).prop_shuffle(),
    );
    (hosts, weights, select(vec!["5s", "9s"])).prop_map(|(hosts, weights, timeout)| {
        let backends = hosts
            .iter()
            .zip(weights)
            .map(|(host, it)| json!({"destination": {"host": host}, "weight": it}));
        let http = json!([{"timeout": timeout, "route": Value::from_iter(backends)}]);
        merged(route("books", "web"), json!({"spec": {"http": http}}))
    })
}

/// Each team's manifests. No Claim names ServiceAccounts, so on those the loops take turns.
fn repositories() -> [Vec<Value>; 3] {
    let kinds = [
        entries(&["theme", "pool", "user"])
            .prop_map(|data| plain("ConfigMap", json!({"data": data})))
            .boxed(),
        entries(&["user", "word"])
            .prop_map(|data| plain("Secret", json!({"stringData": data})))
            .boxed(),
        entries(&["a", "b"])
            .prop_map(|it| plain("ServiceAccount", json!({"metadata": {"labels": it}})))
            .boxed(),
        workload().boxed(),
        split().boxed(),
    ];
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(29),
        ..Config::default()
    });
    let mut repositories = [const { Vec::new() }; 3];
    for kind in kinds {
        for number in 0..OBJECTS_OF_EACH_KIND {
            let shared = (subsequence(vec![0, 1, 2], 2..=3), vec(kind.clone(), 3));
            let (teams, manifests) = shared.new_tree(&mut runner).unwrap().current();
            for (team, manifest) in teams.into_iter().zip(manifests) {
                repositories[team].push(with_metadata(
                    manifest,
                    json!({"name": format!("random-{number}")}),
                ));
            }
        }
    }
    repositories
}

fn list(items: Vec<Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}

/// Applies as a Kustomization does. An object that is refused leaves the others applied.
fn apply((team, namespace, account): (&str, &'static str, &'static str), manifests: &[Value]) {
    let marks = json!({"kustomize.toolkit.fluxcd.io/name": team, "kustomize.toolkit.fluxcd.io/namespace": namespace});
    let marked = manifests
        .iter()
        .map(|it| with_metadata(with_data(it), json!({"labels": marks})));
    let command = format!("{APPLY} --field-manager=kustomize-controller");
    cluster()
        .kubectl(Writer::ServiceAccount(namespace, account))
        .send(&command, &list(marked.collect()));
}

/// Flux sends a Secret's `stringData` as `data`.
fn with_data(manifest: &Value) -> Value {
    let Some(texts) = manifest["stringData"].as_object() else {
        return manifest.clone();
    };
    let data = Value::from_iter(
        texts
            .iter()
            .map(|(key, text)| (key, if text == "one" { "b25l" } else { "dHdv" })),
    );
    merged(manifest.clone(), json!({"stringData": null, "data": data}))
}

/// The stored objects, by the names that the map gives them.
fn stored() -> BTreeMap<String, Value> {
    let list = cluster()
        .kubectl(Writer::Admin)
        .run(&format!("get {KINDS} -n books -o json"))
        .json();
    let mut objects = BTreeMap::new();
    for object in list["items"].as_array().unwrap() {
        let (kind, name) = (
            object["kind"].as_str().unwrap(),
            object["metadata"]["name"].as_str().unwrap(),
        );
        objects.insert(format!("{kind} books/{name}"), object.clone());
    }
    objects
}

/// The value at a path of the map, such as `spec.containers[?@.name=="app"].image`.
fn value_at<'v>(object: &'v Value, path: &str) -> Option<&'v Value> {
    let path = path.replace("?@.name==", "").replace('"', "");
    path.split(['.', '[', ']'])
        .filter(|step| !step.is_empty())
        .try_fold(object, |value, step| {
            match (value.as_array(), step.parse::<usize>()) {
                (Some(entries), Ok(position)) => entries.get(position),
                (Some(entries), Err(_)) => entries.iter().find(|entry| entry["name"] == step),
                (None, _) => value.get(step),
            }
        })
}

/// What the field holds through a round of real applies, in the map's words.
fn observed(round: &[BTreeMap<String, Value>], object: &str, path: &str) -> String {
    let values = Vec::from_iter(round.iter().map(|all| value_at(all.get(object)?, path)));
    match values[0] {
        first if values.iter().any(|value| *value != first) => IN_TURNS.to_owned(),
        None => ABSENT.to_owned(),
        Some(_) if object.starts_with("Secret") => "(hidden)".to_owned(),
        Some(value) => value.as_str().map_or(value.to_string(), str::to_owned),
    }
}

fn mapped(field: &Value) -> &str {
    field["value"]
        .as_str()
        .unwrap_or(if field["owner"].is_null() {
            IN_TURNS
        } else {
            ABSENT
        })
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_merged_object_is_what_the_webhook_stores() {
    let (repositories, folder) = (repositories(), tempfile::tempdir().unwrap());
    let mut command = format!("map --policy {POLICY} -o json");
    for ((team, ..), manifests) in TEAMS.iter().zip(&repositories) {
        let file = folder.path().join(format!("{team}.json"));
        fs::write(&file, list(manifests.clone()).to_string()).unwrap();
        command += &format!(" --repo {team}={}", file.display());
    }
    let map = run(&command).report();

    let mut round = Vec::new();
    for is_last in [false, false, true] {
        for (team, manifests) in TEAMS.iter().zip(&repositories) {
            apply(*team, manifests);
            round.extend(is_last.then(stored));
        }
    }

    let mut seen = Vec::new();
    for entry in map["objects"].as_array().unwrap() {
        for field in entry["fields"].as_array().unwrap() {
            let (object, path) = (
                entry["object"].as_str().unwrap(),
                field["path"].as_str().unwrap(),
            );
            assert_eq!(
                mapped(field),
                observed(&round, object, path),
                "{object}: {field}"
            );
            seen.push(mapped(field));
        }
    }
    assert!(
        ["one", "app:1", "60", "(hidden)", ABSENT, IN_TURNS]
            .iter()
            .all(|it| seen.contains(it)),
        "{seen:?}"
    );

    let books = map["tenants"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == "books")
        .unwrap();
    assert_eq!(
        books["routes"].as_array().unwrap().len(),
        OBJECTS_OF_EACH_KIND
    );
    for shown in books["routes"].as_array().unwrap() {
        let real = &round[0][shown["object"].as_str().unwrap()]["spec"]["http"][0];
        let backends = real["route"].as_array().unwrap().iter().map(|backend| {
            let host = format!(
                "{}.books.svc.cluster.local",
                backend["destination"]["host"].as_str().unwrap()
            );
            json!([host, backend["weight"]])
        });
        let mapped = shown["backends"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["host"], it["weight"]]));
        assert_eq!(
            (Value::from_iter(mapped), &shown["timeout"]),
            (Value::from_iter(backends), &real["timeout"])
        );
    }
}
