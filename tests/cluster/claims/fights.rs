//! Loops that force-apply to one object in turn.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::{DATA, FIELD, SECURITY, config_map, corpus, force, kubectl, labelled, stored};
use crate::harness::Writer;
use crate::objects::{deployment, merged, namespace};
use crate::starter::{PLATFORM, SHOP};

/// Times in `managedFields` move in whole seconds, so quick rounds would hide a write that changes only a time.
fn pause_before(round: u32) {
    if [2, 3, 7].contains(&round) {
        thread::sleep(Duration::from_millis(1100));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Owner,
    Loser,
}

struct Fight {
    owner: Writer,
    /// The contested value, as a JSON pointer and as demarc reports it.
    pointer: &'static str,
    path: &'static str,
    owners: Value,
    losers: Value,
    /// The owner's manifest without the value.
    withdrawn: Value,
}

impl Fight {
    fn apply(&self, side: Side, creates: bool) {
        match side {
            Side::Owner => force(self.owner, "owner", &self.owners).assert_admitted(),
            Side::Loser if creates => force(SHOP, "loser", &self.losers).assert_admitted(),
            Side::Loser => force(SHOP, "loser", &self.losers).assert_warned(&[(FIELD, self.path)]),
        };
    }

    #[track_caller]
    fn assert_owners_value(&self, now: &Value) {
        assert_eq!(
            now.pointer(self.pointer).unwrap(),
            self.owners.pointer(self.pointer).unwrap()
        );
    }

    fn run(mut self, creator: Side) {
        self.losers = labelled(self.losers, json!({"release": "1"}));
        let turns = if creator == Side::Owner {
            [Side::Owner, Side::Loser]
        } else {
            [Side::Loser, Side::Owner]
        };
        self.apply(turns[0], true);
        self.apply(turns[1], false);
        let settled = stored(&self.owners);
        self.assert_owners_value(&settled);
        assert_eq!(settled["metadata"]["labels"]["release"], "1");
        for round in 2..=10 {
            pause_before(round);
            for side in turns {
                self.apply(side, false);
                assert_eq!(stored(&self.owners), settled, "round {round} wrote");
            }
        }

        // A later change of the loser's lands too, in one write.
        self.losers = labelled(self.losers, json!({"release": "2"}));
        self.apply(Side::Loser, false);
        let changed = stored(&self.owners);
        self.assert_owners_value(&changed);
        assert_eq!(changed["metadata"]["labels"]["release"], "2");
        pause_before(2);
        turns.into_iter().for_each(|side| self.apply(side, false));
        assert_eq!(stored(&self.owners), changed);

        // Without force: a conflict here would mean that the loser had been credited with the value.
        kubectl(self.owner)
            .send("apply --server-side --field-manager=owner", &self.withdrawn)
            .assert_admitted();
        let last = stored(&self.owners);
        assert_eq!(last.pointer(self.pointer), None, "{last:#}");
        assert_eq!(last["metadata"]["labels"]["release"], "2");
        pause_before(2);
        self.apply(Side::Loser, false);
        assert_eq!(
            stored(&self.owners),
            last,
            "the value's absence is the owner's too"
        );
    }
}

fn over_a_config_map(name: &str) -> Fight {
    let owners = merged(config_map(name, "10"), json!({"data": {"unit": "rows"}}));
    Fight {
        owner: DATA,
        pointer: "/data/limit",
        path: "data[limit]",
        withdrawn: merged(owners.clone(), json!({"data": {"limit": null}})),
        owners,
        losers: merged(config_map(name, "99"), json!({"data": {"colour": "blue"}})),
    }
}

/// The server orders the keys of these ports by value. As text, 443 would come before 80.
fn over_a_deployment(name: &str) -> Fight {
    let with = |context: Value| {
        let mut deployment = deployment("shop", name);
        let container = &mut deployment["spec"]["template"]["spec"]["containers"][0];
        container["ports"] = [80, 443, 8080]
            .map(|port| json!({"containerPort": port}))
            .into();
        container["securityContext"] = context;
        deployment
    };
    Fight {
        owner: SECURITY,
        pointer: "/spec/template/spec/containers/0/securityContext/runAsUser",
        path: "spec.template.spec.containers[0].securityContext.runAsUser",
        owners: with(json!({"runAsUser": 1000, "runAsGroup": 1000})),
        losers: with(json!({"runAsUser": 0, "runAsGroup": 1000})),
        withdrawn: with(json!({"runAsGroup": 1000})),
    }
}

fn over_a_custom_kind(name: &str) -> Fight {
    let ports = [80, 443, 8080].map(|port| json!({"port": port}));
    Fight {
        owner: PLATFORM,
        pointer: "/spec/replicas",
        path: "spec.replicas",
        owners: corpus(name, json!({"replicas": 2, "language": "en"})),
        losers: corpus(name, json!({"replicas": 9, "ports": ports})),
        withdrawn: corpus(name, json!({"language": "en"})),
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn settles_on_a_config_map_that_the_owner_created() {
    over_a_config_map("shared-by-owner").run(Side::Owner);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn settles_on_a_config_map_that_the_loser_created() {
    over_a_config_map("shared-by-loser").run(Side::Loser);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn settles_on_a_deployment_that_the_owner_created() {
    over_a_deployment("hardened-by-owner").run(Side::Owner);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn settles_on_a_deployment_that_the_loser_created() {
    over_a_deployment("hardened-by-loser").run(Side::Loser);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn settles_on_a_custom_kind_that_the_owner_created() {
    over_a_custom_kind("restored-by-owner").run(Side::Owner);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn settles_on_a_custom_kind_that_the_loser_created() {
    over_a_custom_kind("restored-by-loser").run(Side::Loser);
}

/// The server drops the entry of a manager that loses its only field, and demarc has to make it again.
#[test]
#[ignore = "needs a control plane: run `make test`"]
fn settles_when_the_owner_declares_nothing_but_the_value() {
    let name = "restored-alone";
    let withdrawn = merged(corpus(name, json!({})), json!({"spec": null}));
    Fight {
        owners: corpus(name, json!({"replicas": 2})),
        withdrawn,
        ..over_a_custom_kind(name)
    }
    .run(Side::Loser);
}

/// JSON has several spellings for these characters, and the server compares `fieldsV1` as bytes.
#[test]
#[ignore = "needs a control plane: run `make test`"]
fn settles_beside_keys_that_json_escapes() {
    let name = "restored-escapes";
    let words = [
        "a<b",
        "a&b",
        "a\"b",
        "a\\b",
        "a b",
        "é",
        "a\u{2028}b",
        "Z",
        "10",
        "9",
    ];
    let entries = words.map(|word| json!({"word": word}));
    let spec = json!({"replicas": 9, "stopWords": words, "glossary": entries, "weights": Value::from_iter(words.map(|word| (word, 1)))});
    Fight {
        losers: corpus(name, spec),
        ..over_a_custom_kind(name)
    }
    .run(Side::Owner);
}

/// Under one name, each apply prunes what the other loops declared.
#[test]
#[ignore = "needs a control plane: run `make test`"]
fn keeps_three_loops_labels_under_one_manager_name() {
    const MANAGER: &str = "kustomize-controller";
    let bare = merged(
        namespace("warehouse"),
        json!({"metadata": {"labels": null}}),
    );
    let loops = [
        (PLATFORM, "platform.example.com/cost-centre", "retail"),
        (SECURITY, "pod-security.kubernetes.io/enforce", "restricted"),
        (DATA, "data.example.com/class", "personal"),
    ];
    let apply = |(writer, key, value): (Writer, &str, &str)| {
        force(
            writer,
            MANAGER,
            &labelled(bare.clone(), json!({key: value})),
        )
        .assert_succeeded();
    };
    loops.into_iter().for_each(apply);
    let settled = stored(&bare);
    for (_, key, value) in loops {
        assert_eq!(settled["metadata"]["labels"][key], value);
    }
    for round in 2..=10 {
        pause_before(round);
        for one in loops {
            apply(one);
            assert_eq!(stored(&bare), settled, "round {round} wrote");
        }
    }

    force(DATA, MANAGER, &bare).assert_succeeded();
    let without_datas = labelled(settled, json!({"data.example.com/class": null}));
    assert_eq!(
        stored(&bare)["metadata"]["labels"],
        without_datas["metadata"]["labels"]
    );
}
