//! An object that a loop still declares is not pruned, and the last loop to drop it prunes it.

use serde_json::{Value, json};

use super::config_map;
use super::loops::Tool::{self, Application, HelmRelease, Kustomization};
use super::world::{World, with_cache, without_cache};
use crate::harness::{Cluster, Writer};
use crate::objects::deployment;

fn world(cluster: &'static Cluster, name: &str) -> World {
    World::new(
        cluster,
        config_map(
            "shop",
            &format!("shared-{}", name.to_lowercase()),
            json!({}),
        ),
    )
}

fn data(data: Value) -> Value {
    json!({"data": data})
}

/// Runs `check` side by side for each pair of tools, once with the first loop dropping the object and once the second.
fn for_each_move(check: fn([Tool; 2], usize)) {
    std::thread::scope(|scope| {
        for (first, second) in Tool::ALL
            .into_iter()
            .flat_map(|first| Tool::ALL.map(|second| (first, second)))
        {
            for leaver in [0, 1] {
                scope.spawn(move || check([first, second], leaver));
            }
        }
    });
}

/// Two loops declare the object, and one drops it. Returns the other.
fn hand_over(world: &mut World, tools: [Tool; 2], leaver: usize) -> String {
    let first = world.start(tools[0], "platform", data(json!({"platform": "1"})));
    let uid = world.stored()["metadata"]["uid"].take();
    let names = [
        first,
        world.start(tools[1], "data", data(json!({"data": "1"}))),
    ];
    world.interval();
    world.age();
    world.commit(&names[leaver], None);
    world.assert_settles();
    assert_eq!(world.stored()["metadata"]["uid"], uid, "{tools:?} {leaver}");
    names[1 - leaver].clone()
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_object_outlives_either_of_two_loops_and_goes_with_the_last() {
    for_each_move(|tools, leaver| {
        let mut world = world(
            with_cache(),
            &format!("move-{:?}-{:?}-{leaver}", tools[0], tools[1]),
        );
        let stayer = hand_over(&mut world, tools, leaver);
        assert_eq!(
            world.stored()["data"],
            json!({["data", "platform"][leaver]: "1"}),
            "{tools:?} {leaver}"
        );
        world.commit(&stayer, None);
        assert_eq!(world.stored(), Value::Null, "{tools:?} {leaver}");
    });
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn it_outlives_either_without_the_cache_too() {
    for_each_move(|tools, leaver| {
        hand_over(
            &mut world(
                without_cache(),
                &format!("move-{:?}-{:?}-{leaver}", tools[0], tools[1]),
            ),
            tools,
            leaver,
        );
    });
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn two_loops_that_drop_it_at_once_leave_nothing_behind() {
    for_each_move(|tools, leaver| {
        let mut world = world(
            with_cache(),
            &format!("both-{:?}-{:?}-{leaver}", tools[0], tools[1]),
        );
        let names = [(tools[0], "platform"), (tools[1], "data")]
            .map(|(tool, team)| world.start(tool, team, json!({})));
        world.interval();
        world.age();
        world.commit(&names[leaver], None);
        world.catch_up();
        world.commit(&names[1 - leaver], None);
        world.assert_settles();
        assert_eq!(world.stored(), Value::Null, "{tools:?} {leaver}");
    });
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_loop_that_an_object_moves_from_is_never_refused() {
    let mut world = world(with_cache(), "smooth");
    let old = world.start(Kustomization, "bootstrap", json!({}));
    world.start(Kustomization, "platform", json!({}));
    world.commit(&old, None);
    assert!(world.named(&old).is_ready && !world.stored().is_null());
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_refused_prune_names_the_other_loop_and_a_person_may_delete() {
    let mut world = world(with_cache(), "by-hand");
    let first = world.start(Kustomization, "platform", json!({}));
    world.start(Kustomization, "data", json!({}));
    let refusal = world.api("data").delete(&world.path).unwrap_err();
    assert_eq!(refusal.code, 403);
    assert!(
        refusal.message.contains(&format!(
            "Kustomization flux-system/{first} still declares it"
        )),
        "{refusal:?}"
    );
    with_cache()
        .kubectl(Writer::Admin)
        .run("delete configmap shared-by-hand -n shop")
        .assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn applications_that_track_by_label_settle_and_hand_over() {
    for (name, key) in [
        ("usual-label", "app.kubernetes.io/instance"),
        ("own-label", "example.com/app"),
    ] {
        let mut world = world(with_cache(), name);
        let [high, low] = ["platform", "data"]
            .map(|team| world.create(Application, team, data(json!({"mode": team}))));
        for name in [&high, &low] {
            world.named(name).tracking_label = Some(key);
            // Argo CD lists an object before it applies it.
            world.list(name);
        }
        world.assert_settles();
        assert_eq!(world.stored()["data"]["mode"], "platform", "{key}");
        world.age();
        world.commit(&high, None);
        world.assert_settles();
        assert_eq!(world.stored()["data"]["mode"], "data", "{key}");
        world.commit(&low, None);
        assert_eq!(world.stored(), Value::Null, "{key}");
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn helm_uninstall_ends_and_leaves_what_another_teams_loop_declares() {
    for (cluster, flags) in [
        (with_cache(), "--force-conflicts"),
        (without_cache(), "--server-side=false"),
    ] {
        let helm = cluster.kubectl(Writer::ServiceAccount("shop", "pipeline"));
        let mut world = World::new(cluster, deployment("shop", "by-helm"));
        let release = "by-helm tests/cluster/claims/chart -n shop --set replicas=1";
        helm.helm(&format!("install {release},tag=1 {flags}"))
            .assert_succeeded();
        let securitys = world.start(
            Kustomization,
            "security",
            json!({"metadata": {"labels": {"scan": "weekly"}}}),
        );
        helm.helm(&format!("upgrade {release},tag=2 {flags}"))
            .assert_succeeded();
        helm.helm("uninstall by-helm -n shop").assert_succeeded();
        world.assert_settles();
        assert_eq!(
            world.stored()["metadata"]["labels"]["scan"],
            "weekly",
            "{flags}"
        );
        world.commit(&securitys, None);
        assert_eq!(world.stored(), Value::Null, "{flags}");
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_loop_beside_one_that_never_applies_again_is_not_kept_waiting() {
    let mut world = world(with_cache(), "no-drift");
    let release = world.start(HelmRelease, "platform", json!({}));
    world.stop_correcting(&release);
    world.catch_up();
    let kustomization = world.start(Kustomization, "data", json!({}));
    world.commit(&kustomization, None);
    assert!(world.named(&kustomization).is_ready && !world.stored().is_null());
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_release_that_only_corrects_drift_lets_a_deleted_loop_go() {
    for tool in [Kustomization, Application] {
        let mut world = world(with_cache(), &format!("drift-{tool:?}"));
        let release = world.start(HelmRelease, "data", json!({}));
        // The next loop gets the marks only if the release is known to correct drift.
        world.catch_up();
        let leaver = world.start(
            tool,
            "platform",
            json!({"metadata": {"labels": {"tier": "gold"}}}),
        );
        world.age();
        world.delete(&leaver);
        assert!(!world.stored().is_null(), "{tool:?}");
        assert!(!world.named(&leaver).is_ready, "{tool:?}");
        world.catch_up();
        assert!(world.correct_drift(&release), "{tool:?}");
        world.reconcile(&leaver);
        assert_eq!(world.loops.len(), 1, "{:#}", world.stored());
        let labels = HelmRelease.marks(&release, "flux-system", &world.stored())["labels"].take();
        assert_eq!(world.stored()["metadata"]["labels"], labels, "{tool:?}");
        world.catch_up();
        world.correct_drift(&release);
        assert!(!world.correct_drift(&release), "{tool:?}");
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_application_that_cannot_reach_git_keeps_an_object_with_no_record() {
    let mut world = world(with_cache(), "no-git");
    let application = world.start(Application, "platform", json!({}));
    let leaver = world.start(Kustomization, "data", json!({}));
    world.restore();
    world.fail_comparison(&application);
    world.catch_up();
    world.commit(&leaver, None);
    assert!(!world.stored().is_null());
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_prune_that_was_decided_before_the_marks_moved_is_refused() {
    for (tool, is_deleted) in [
        (Application, false),
        (Application, true),
        (Kustomization, true),
    ] {
        let mut world = world(with_cache(), &format!("late-{tool:?}-{is_deleted}"));
        let stayer = world.start(Kustomization, "data", data(json!({"data": "1"})));
        let leaver = world.start(tool, "platform", data(json!({"platform": "1"})));
        world.age();
        if is_deleted {
            world.delete(&leaver);
        } else {
            world.set_syncing(&leaver, true);
            world.commit(&leaver, None);
        }
        world.catch_up();
        world.reconcile(&stayer);
        assert_eq!(world.stored()["data"], json!({"data": "1"}), "{tool:?}");
        let refusal = world.api("platform").delete(&world.path).unwrap_err();
        assert!(refusal.message.contains("still declares it"), "{refusal:?}");

        if !is_deleted {
            world.set_syncing(&leaver, false);
        }
        world.assert_settles();
        world.commit(&stayer, None);
        assert_eq!(world.stored(), Value::Null, "{tool:?}");
    }
}
