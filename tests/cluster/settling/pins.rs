//! What no loop declares any more wins nothing, and what one still declares is not removed.

use serde_json::{Value, json};

use super::loops::Tool::{self, HelmRelease, Kustomization};
use super::world::{World, with_cache, without_cache};
use super::{DECLARED, config_map};
use crate::objects::{merged, with_metadata};

fn world(name: &str) -> World {
    World::new(
        with_cache(),
        config_map("shop", &format!("shared-{name}"), json!({})),
    )
}

fn data(data: Value) -> Value {
    json!({"data": data})
}

#[track_caller]
fn assert_after_two_intervals(world: &mut World, expected: Value) {
    world.age();
    world.interval();
    world.interval();
    assert_eq!(world.stored()["data"], expected, "{:#}", world.stored());
    world.assert_settles();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_loop_that_changes_its_account_is_not_overruled_by_itself() {
    let mut world = world("account");
    let name = world.start(
        Kustomization,
        "security",
        data(json!({"mode": "1", "old": "1"})),
    );
    world.change_account(&name, "data");
    world.commit(&name, Some(data(json!({"mode": "2"}))));
    assert_after_two_intervals(&mut world, json!({"mode": "2"}));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_hand_apply_pins_nothing_and_removes_nothing() {
    for manager in ["kubectl", "kustomize-controller"] {
        let mut world = world(&format!("hand-{manager}"));
        let name = world.start(
            Kustomization,
            "data",
            data(json!({"mode": "git", "other": "1"})),
        );
        world.catch_up();
        let one = world.named(&name).clone();
        let copy = merged(
            world.marked(&one),
            data(json!({"mode": "by hand", "other": null})),
        );
        let after = world
            .api("security")
            .apply(&world.path, &format!("fieldManager={manager}"), &copy)
            .unwrap();
        assert_eq!(after["data"], json!({"mode": "by hand", "other": "1"}));
        assert_after_two_intervals(&mut world, json!({"mode": "git", "other": "1"}));
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_deleted_loop_wins_nothing() {
    let mut world = world("deleted");
    world.start(Kustomization, "data", data(json!({"mode": "data"})));
    let high = world.start(
        Kustomization,
        "security",
        data(json!({"mode": "security", "scan": "1"})),
    );
    world.delete(&high);
    assert_after_two_intervals(&mut world, json!({"mode": "data"}));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_team_that_changes_its_tool_keeps_nothing_that_it_has_dropped() {
    for tool in [Kustomization, Tool::Application] {
        let mut world = world(&format!("to-{tool:?}").to_lowercase());
        world.start(Kustomization, "data", data(json!({"mode": "data"})));
        let release = world.start(
            HelmRelease,
            "security",
            data(json!({"mode": "security", "old": "1"})),
        );
        world.start(tool, "security", data(json!({"new": "1"})));
        world.delete(&release);
        assert_after_two_intervals(&mut world, json!({"mode": "data", "new": "1"}));
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_release_can_drop_a_field_that_it_won_back_by_correcting_drift() {
    let mut world = world("won-back");
    let release = world.start(
        HelmRelease,
        "data",
        data(json!({"mode": "data", "other": "1"})),
    );
    let high = world.start(Kustomization, "security", data(json!({"mode": "security"})));
    world.age();
    world.delete(&high);
    world.catch_up();
    world.correct_drift(&release);
    assert_eq!(
        world.stored()["data"],
        json!({"mode": "data", "other": "1"})
    );
    world.commit(&release, Some(data(json!({"other": "1"}))));
    assert_eq!(world.stored()["data"], json!({"other": "1"}));
    assert!(!world.correct_drift(&release));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_patch_in_helms_name_cannot_rewrite_what_the_record_says_of_other_loops() {
    let mut world = world("relayed");
    world.start(Kustomization, "security", data(json!({"a": "1"})));
    world.start(Kustomization, "platform", data(json!({"b": "1"})));
    world.start(HelmRelease, "data", data(json!({"c": "1"})));
    world.age();
    let record = |object: &Value| object["metadata"]["annotations"][DECLARED].clone();
    let before = record(&world.stored());
    let edits: [fn(&mut Vec<Value>); 6] = [
        |entries| entries.swap(0, 1),
        |entries| entries[0]["label"] = json!("tier"),
        |entries| entries[2]["label"] = json!("tier"),
        |entries| entries[1]["since"] = json!("2020-01-01T00:00:00Z"),
        |entries| {
            entries.push(json!({"team": "security", "loop": "Kustomization flux-system/absent"}))
        },
        |entries| entries.extend(vec![json!({"team": "data", "loop": "Helm"}); 40]),
    ];
    for (index, edit) in edits.iter().enumerate() {
        let mut entries = serde_json::from_str(before.as_str().unwrap()).unwrap();
        edit(&mut entries);
        let patch = json!({"metadata": {"annotations": {DECLARED: json!(entries).to_string()}}});
        let path = format!("{}?fieldManager=helm-controller", world.path);
        let after = world.api("data").patch(&path, &patch).unwrap();
        assert_eq!(record(&after), before, "edit {index}");
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_object_with_no_record_loses_no_value_whichever_loop_comes_first() {
    for (cluster, first) in [
        (with_cache(), 0),
        (with_cache(), 1),
        (without_cache(), 0),
        (without_cache(), 1),
    ] {
        let mut world = World::new(
            cluster,
            config_map("shop", &format!("shared-restored-{first}"), json!({})),
        );
        let names = ["platform", "data"]
            .map(|team| world.start(Kustomization, team, data(json!({team: "1"}))));
        world.catch_up();
        world.restore();
        for name in [&names[first], &names[first], &names[1 - first]] {
            world.reconcile(name);
            assert_eq!(
                world.stored()["data"],
                json!({"platform": "1", "data": "1"})
            );
        }
        // Once both have applied, each can drop its own again.
        world.commit(&names[0], Some(json!({})));
        assert_eq!(world.stored()["data"], json!({"data": "1"}));
        world.assert_settles();
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_lone_loop_can_drop_a_field_from_an_object_with_no_record() {
    // A loop that has not run yet may declare anything, and other tests have such loops. They are of other tools.
    let mut world = world("lone-restored");
    let name = world.start(HelmRelease, "data", data(json!({"a": "1", "b": "1"})));
    world.restore();
    world.catch_up();
    world.commit(&name, Some(data(json!({"a": "1"}))));
    assert_after_two_intervals(&mut world, json!({"a": "1"}));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_apply_during_an_outage_credits_nothing_to_another_team() {
    let mut world = world("outage");
    world.start(Kustomization, "security", data(json!({"scan": "1"})));
    let low = world.create(Kustomization, "data", data(json!({"mode": "1"})));
    world.apply_unreviewed(&low);
    world.commit(&low, Some(data(json!({"mode": "2"}))));
    assert_eq!(world.stored()["data"]["mode"], "2");
    assert_after_two_intervals(&mut world, json!({"mode": "2", "scan": "1"}));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_fight_over_string_data_ends() {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "shop", "name": "shared-text"}});
    let mut world = World::new(without_cache(), secret);
    world.start(
        Kustomization,
        "security",
        json!({"stringData": {"a": "high"}}),
    );
    world.start(
        Kustomization,
        "data",
        json!({"stringData": {"a": "low", "b": "low"}}),
    );
    world.start(Kustomization, "platform", json!({"data": {"a": "bWlk"}}));
    world.assert_settles();
    assert_eq!(
        world.stored()["data"],
        json!({"a": "aGlnaA==", "b": "bG93"})
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_record_gives_way_to_an_objects_own_annotations() {
    for (name, spare) in [("tight", 2000), ("full", 20)] {
        let mut world = world(name);
        let keys = Value::from_iter((0..300).map(|index| (format!("key-{index}"), "1")));
        let annotations = json!({"annotations": {"large": "x".repeat((256 << 10) - spare)}});
        world.start(
            Kustomization,
            "data",
            with_metadata(data(keys), annotations),
        );
        world.catch_up();
        world.start(Kustomization, "security", data(json!({"scan": "1"})));
        for name in Vec::from_iter(world.loops.iter().map(|one| one.name.clone())) {
            world.catch_up();
            world.reconcile(&name);
            assert_eq!(
                world.stored()["data"].as_object().unwrap().len(),
                301,
                "{spare}"
            );
        }
        assert_eq!(
            world.stored()["metadata"]["annotations"][DECLARED].is_string(),
            name == "tight"
        );
    }
}
