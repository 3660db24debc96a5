//! Random claims, objects and writers, against a model that knows an object only as a flat set of values.

mod entries;
mod model;

use std::collections::BTreeSet;
use std::process::Command;

use demarc::Webhook;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use self::model::{AUTHORITIES, Claim, Flat, PATTERNS, PLACES, TEAMS};
use crate::api_server::{admit, request};

fn claim(owners: &'static [&'static str]) -> impl Strategy<Value = Claim> {
    let patterns = |sizes: std::ops::Range<usize>| subsequence(PATTERNS.to_vec(), sizes);
    let matching = (
        select(vec!["*", "*", "w*", "*b", "web", "db"]),
        select(vec![None, None, Some("1"), Some("2")]),
    );
    (
        select(owners),
        matching,
        patterns(1..3),
        patterns(0..2),
        prop::bool::weighted(0.85),
    )
        .prop_map(
            |(owner, (names, selects), covers, excepts, restores)| Claim {
                owner,
                names,
                selects,
                covers,
                excepts,
                restores,
            },
        )
}

/// An object, and an edit of a few of its values.
fn write() -> impl Strategy<Value = (Flat, Flat)> {
    let value = || select(vec![None, Some("1"), Some("1"), Some("2")]);
    (
        vec(value(), PLACES.len()),
        vec((0..PLACES.len(), value()), 1..5),
    )
        .prop_map(|(old, edits)| {
            let mut new = old.clone();
            edits
                .into_iter()
                .for_each(|(place, value)| new[place] = value);
            (model::flat(&old), model::flat(&new))
        })
}

fn policy(claims: &[Claim]) -> tempfile::TempDir {
    let document = |kind: &str, name: &str, spec: Value| json!({"apiVersion": "demarc.dev/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
    let team = |name: &&str| match json!([{"kind": "User", "name": name}]) {
        subjects if AUTHORITIES.contains(name) => {
            document("Authority", name, json!({"subjects": subjects}))
        }
        _ => document("Tenant", name, json!({"namespaces": [name]})),
    };
    let mesh = document(
        "Mesh",
        "m",
        json!({"platform": {"authority": AUTHORITIES[0]}, "precedence": AUTHORITIES}),
    );
    let claims = claims
        .iter()
        .enumerate()
        .map(|(index, claim)| document("Claim", &format!("c{index}"), claim.spec()));
    let folder = tempfile::tempdir().unwrap();
    let documents: Value = TEAMS.iter().map(team).chain([mesh]).chain(claims).collect();
    std::fs::write(folder.path().join("policy.yaml"), documents.to_string()).unwrap();
    folder
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn an_admitted_write_keeps_others_values_and_the_writers_changes(
        claims in vec(claim(&AUTHORITIES), 1..5),
        writes in vec((write(), select(&["high", "middle", "low", "nobody"][..]), any::<bool>()), 12),
    ) {
        let webhook = Webhook::load(policy(&claims).path()).unwrap();
        for ((old, new), writer, reverses) in writes {
            let (old_object, new_object) = (model::object(&old, false), model::object(&new, reverses));
            let outcome = admit(&webhook, &request(json!({"user": writer}), &old_object, &new_object));
            let changed = PLACES.into_iter().filter(|place| old.get(place) != new.get(place));
            let owner = |place: &'static str| model::owner(&claims, place, &old, &new).filter(|(owner, _)| *owner != writer);
            let contested: Vec<(&str, bool)> = changed.filter_map(|place| Some((place, owner(place)?.1))).collect();
            let story = format!("{writer} writes {new:?} over {old:?}: {}", outcome.message());
            if outcome.is_allowed() {
                let stored = model::flatten(&outcome.stored);
                for place in PLACES {
                    let expected = if owner(place).is_some() { old.get(place) } else { new.get(place) };
                    prop_assert_eq!(stored.get(place), expected, "{}: {}", place, story);
                }
                prop_assert!(contested.iter().all(|(_, restores)| *restores), "restored what denies: {story}");
                prop_assert!(model::order(&outcome.stored) == model::order(&old_object) || owner("items").is_none() || !model::has_same_entries(&old, &new), "reordered: {story}");
            } else {
                // An entry that comes or goes may leave nothing to restore into.
                let is_reordered = owner("items").is_some_and(|(_, restores)| reverses && !restores);
                let has_cause = contested.iter().any(|(_, restores)| !restores) || (!contested.is_empty() && !model::has_same_entries(&old, &new));
                prop_assert!(has_cause || is_reordered, "denied without cause: {story}");
            }
        }
    }

    #[test]
    fn lint_finds_every_overlap_that_the_model_finds(claims in vec(claim(&TEAMS), 2..6)) {
        let folder = policy(&claims);
        let lint = Command::new(env!("CARGO_BIN_EXE_demarc")).args(["lint", "--output=json", "--policy"]).arg(folder.path()).output().unwrap();
        let report: Value = serde_json::from_slice(&lint.stdout).unwrap();
        let pairs = (0..claims.len()).flat_map(|a| (a + 1..claims.len()).map(move |b| (a, b)));
        let overlapping: Vec<(usize, usize)> = pairs.filter(|&(a, b)| model::overlap(&claims[a], &claims[b])).collect();
        let is_level = |&&(a, b): &&(usize, usize)| claims[a].owner != claims[b].owner && claims[a].rank() == claims[b].rank();
        for (a, b) in overlapping.iter().filter(is_level) {
            prop_assert!(report["problems"].to_string().contains(&format!("claims c{a} and c{b} are both")), "{report}");
        }
        prop_assert_eq!(lint.status.success(), !overlapping.iter().any(|pair| is_level(&pair)), "{}", report);
        if lint.status.success() {
            let named = |overlap: &Value| ["winningClaim", "losingClaim"].map(|key| overlap[key].as_str().unwrap().to_owned());
            let found: BTreeSet<[String; 2]> = report["overlaps"].as_array().unwrap().iter().map(named).collect();
            let ranked = |&(a, b): &(usize, usize)| if claims[a].rank() <= claims[b].rank() { [a, b] } else { [b, a] };
            let expected: BTreeSet<[String; 2]> = overlapping.iter().map(|pair| ranked(pair).map(|index| format!("c{index}"))).collect();
            prop_assert_eq!(found, expected);
        }
    }
}
