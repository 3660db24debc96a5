use std::sync::{Arc, LazyLock};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::engine::prelude::*;
use crate::engine::{Facts, catalogue, mutate, validate};
use crate::gitops::{self, Loops};
use crate::k8s::apply::Apply;
use crate::policy::DECLARED;

const MARK: &str = "kustomize.toolkit.fluxcd.io/name";

/// It has `precedence: [security, platform, data, …]`, and data's claim on the `pods` of every
/// quota.
static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    crate::policy::load(&["tests/cluster/settling/policy".into()], &catalogue())
        .unwrap()
        .policy
});

/// A quota, and the Kustomizations that the cache has. Each loop has the name of its team.
struct Scene {
    stored: Option<Value>,
    facts: Option<Facts>,
    now: Timestamp,
    /// The namespace that the marks name, in place of that of the team's account.
    marks_namespace: Option<&'static str>,
}

fn id() -> ObjectId {
    ObjectId::new(RESOURCE_QUOTA, "shop", "budget")
}

fn home(team: &str) -> &str {
    if team == "shop" {
        "shop"
    } else {
        "flux-system"
    }
}

fn user(team: &str) -> String {
    format!("system:serviceaccount:{}:{team}", home(team))
}

fn kustomization(team: &str, status: Value) -> Value {
    let mut object = json!({
        "metadata": {"namespace": home(team), "name": team},
        "spec": {"serviceAccountName": team},
        "status": {"inventory": {"entries": [{"id": "shop_budget__ResourceQuota"}]}},
    });
    json_patch::merge(&mut object, &status);
    object
}

fn paths(findings: &[Finding]) -> Vec<String> {
    findings
        .iter()
        .map(|finding| format!("{} {}", finding.rule, finding.path))
        .collect()
}

impl Scene {
    fn new() -> Self {
        Self {
            stored: None,
            facts: None,
            now: Timestamp::UNIX_EPOCH,
            marks_namespace: None,
        }
    }

    fn knows(&mut self, all: &[Value]) {
        let mut loops = Loops::default();
        for object in all {
            loops.add(
                gitops::read_loop(&Resource::stored(FLUX_KUSTOMIZATION, &object.to_string()))
                    .unwrap(),
            );
        }
        self.facts = Some(Facts {
            loops: Arc::new(loops),
            loop_kinds: vec![FLUX_KUSTOMIZATION],
            ..Facts::default()
        });
    }

    fn wait(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
    }

    /// What the API server makes of the team's apply, before any webhook.
    fn merged(&self, team: &str, hard: Value) -> Value {
        let labels = json!({MARK: team, "kustomize.toolkit.fluxcd.io/namespace": self.marks_namespace.unwrap_or(home(team))});
        let metadata = json!({"namespace": "shop", "name": "budget", "labels": labels});
        let manifest = json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard}});
        let apply = Apply {
            kind: RESOURCE_QUOTA,
            manager: "kustomize-controller",
            manifest: &manifest,
            schema: &Value::Null,
        };
        apply.onto(self.stored.as_ref())
    }

    /// Stores the team's apply, which must be admitted, and returns the warnings.
    #[track_caller]
    fn apply(&mut self, team: &str, hard: Value) -> Vec<String> {
        let mut object = self.merged(team, hard);
        let (id, user, new, old) = (
            id(),
            user(team),
            object.to_string(),
            self.stored.as_ref().map(Value::to_string),
        );
        let request = Request {
            operation: if old.is_some() {
                Operation::Update
            } else {
                Operation::Create
            },
            old: old.as_deref(),
            field_manager: "kustomize-controller",
            facts: self.facts.as_ref(),
            ..Request::create(
                Writer::User {
                    name: &user,
                    groups: &[],
                },
                &id,
                &new,
            )
        };
        let mutation = mutate(&POLICY, &request, self.now).unwrap_or_default();
        if !mutation.after.is_empty() {
            let patch: json_patch::Patch =
                serde_json::from_str(&mutation.patch(&request).unwrap().unwrap()).unwrap();
            json_patch::patch(&mut object, &patch).unwrap();
            object["metadata"]["generation"].take();
        }
        let findings = validate(
            &POLICY,
            &Request {
                new: Some(&object.to_string()),
                ..request
            },
            self.now,
        );
        assert!(
            findings
                .iter()
                .all(|finding| finding.action != Action::Deny),
            "{findings:?}"
        );
        self.stored = Some(object);
        paths(&mutation.findings)
    }

    fn may_delete(&self, user: &str) -> bool {
        let (id, old) = (id(), self.stored.as_ref().unwrap().to_string());
        let request = Request {
            operation: Operation::Delete,
            old: Some(&old),
            new: None,
            facts: self.facts.as_ref(),
            ..Request::create(
                Writer::User {
                    name: user,
                    groups: &[],
                },
                &id,
                "",
            )
        };
        validate(&POLICY, &request, self.now)
            .iter()
            .all(|finding| finding.action != Action::Deny)
    }

    fn at(&self, pointer: &str) -> Value {
        self.stored
            .as_ref()
            .unwrap()
            .pointer(pointer)
            .cloned()
            .unwrap_or_default()
    }

    fn keeper(&self) -> Value {
        self.at("/metadata/labels")[MARK].clone()
    }

    fn set_record(&mut self, record: Value) {
        self.stored.as_mut().unwrap()["metadata"]["annotations"] =
            json!({DECLARED: record.to_string()});
    }
}

/// Shop and then security have declared `secrets`, a minute ago.
fn disputed() -> Scene {
    let mut scene = Scene::new();
    scene.knows(&["shop", "security"].map(|team| kustomization(team, json!({}))));
    scene.apply("shop", json!({"secrets": "9"}));
    scene.apply("security", json!({"secrets": "5"}));
    scene.wait(60);
    scene
}

#[test]
fn the_example_in_the_root_comment_holds_in_either_order() {
    let (securitys, shops) = (
        json!({"pods": "10", "secrets": "5"}),
        json!({"pods": "99", "secrets": "9", "jobs": "3"}),
    );
    for first in [("security", &securitys), ("shop", &shops)] {
        let mut scene = Scene::new();
        scene.knows(&["data", "security", "shop"].map(|team| kustomization(team, json!({}))));
        scene.apply("data", json!({"pods": "40"}));
        scene.apply(first.0, first.1.clone());
        assert_eq!(
            scene.apply("security", securitys.clone()),
            ["ownership/field spec.hard[pods]"]
        );
        assert_eq!(
            scene.apply("shop", shops.clone()),
            [
                "ownership/unclaimed spec.hard[secrets]",
                "ownership/field spec.hard[pods]"
            ]
        );
        assert_eq!(
            scene.at("/spec/hard"),
            json!({"pods": "40", "secrets": "5", "jobs": "3"})
        );

        scene.wait(60);
        scene.knows(&[kustomization("shop", json!({}))]);
        scene.apply("shop", shops.clone());
        assert_eq!(
            scene.at("/spec/hard"),
            json!({"pods": "40", "secrets": "9", "jobs": "3"})
        );
    }
}

#[test]
fn a_loop_stops_winning_only_once_it_is_known_to_have_let_go() {
    let ready = |status: &str, reason: &str, message: &str| json!([{"type": "Ready", "status": status, "reason": reason, "message": message}]);
    let dropped = json!({"entries": []});
    let unpruned = "delete failed, errors: ConfigMap/shop/a delete failed: no;ResourceQuota/shop/budget delete failed: no;";
    for (what, patch, wins) in [
        ("it lists the object", json!({}), true),
        ("it is suspended", json!({"spec": {"suspend": true}}), true),
        ("it has no inventory yet", json!({"status": null}), true),
        (
            "it has dropped the object",
            json!({"status": {"inventory": dropped}}),
            false,
        ),
        (
            "it is applying a new commit",
            json!({"status": {"inventory": dropped, "lastAttemptedRevision": "2", "lastAppliedRevision": "1"}}),
            true,
        ),
        (
            "its apply has failed halfway",
            json!({"status": {"inventory": dropped, "conditions": ready("False", "ReconciliationFailed", "")}}),
            true,
        ),
        (
            "only its health checks fail",
            json!({"status": {"inventory": dropped, "conditions": ready("False", "HealthCheckFailed", "")}}),
            false,
        ),
        (
            "it has failed to prune the object",
            json!({"status": {"conditions": ready("False", "PruneFailed", unpruned)}}),
            false,
        ),
        (
            "it has failed to prune another",
            json!({"status": {"conditions": ready("False", "PruneFailed", "errors: ResourceQuota/shop/other delete failed: no;")}}),
            true,
        ),
        (
            "it is being deleted",
            json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}),
            false,
        ),
    ] {
        let mut scene = disputed();
        scene.knows(&[
            kustomization("shop", json!({})),
            kustomization("security", patch),
        ]);
        scene.apply("shop", json!({"secrets": "9"}));
        assert_eq!(
            scene.at("/spec/hard/secrets"),
            if wins { "5" } else { "9" },
            "{what}"
        );
        assert_eq!(
            scene.keeper(),
            if wins { "security" } else { "shop" },
            "{what}"
        );
    }
}

#[test]
fn a_loop_that_the_cache_has_yet_to_hear_of_is_not_taken_for_gone() {
    let mut scene = Scene::new();
    scene.knows(&[kustomization("shop", json!({}))]);
    scene.apply("shop", json!({"secrets": "9"}));
    scene.apply("security", json!({"secrets": "5"}));
    assert!(!scene.may_delete(&user("shop")));
    for (seconds, stored) in [(1, "5"), (5, "9")] {
        scene.wait(seconds);
        scene.apply("shop", json!({"secrets": "9"}));
        assert_eq!(scene.at("/spec/hard/secrets"), stored);
    }
}

#[test]
fn a_stale_cache_changes_nothing_and_no_cache_takes_the_marks_off() {
    let mut scene = disputed();
    let before = scene.stored.clone();
    scene.facts = Some(Facts {
        stale_loop_kinds: vec![FLUX_KUSTOMIZATION],
        ..Facts::default()
    });
    scene.apply("shop", json!({"secrets": "9"}));
    assert_eq!(
        scene.at("/metadata/annotations"),
        before.unwrap()["metadata"]["annotations"]
    );
    assert_eq!(scene.keeper(), "security");
    assert!(!scene.may_delete(&user("security")));

    scene.facts = None;
    scene.apply("shop", json!({"secrets": "9"}));
    assert_eq!(
        [scene.keeper(), scene.at("/spec/hard/secrets")],
        [Value::Null, json!("5")]
    );
}

#[test]
fn only_a_loop_is_kept_from_deleting_and_only_while_another_declares() {
    let mut scene = disputed();
    for (user, may) in [
        (&*user("security"), false),
        ("alice", true),
        ("system:serviceaccount:velero:velero", true),
    ] {
        assert_eq!(scene.may_delete(user), may, "{user}");
    }
    scene.knows(&[kustomization("security", json!({}))]);
    assert!(scene.may_delete(&user("security")));
}

#[test]
fn records_of_the_last_release_are_read_whole() {
    let fields = |key: &str| json!({"f:spec": {"f:hard": {format!("f:{key}"): {}}}});
    let lone = json!([{"team": "security", "loop": "Kustomization flux-system/security"}]);
    let shared = json!([
        {"team": "security", "loop": "Kustomization flux-system/security", "fields": fields("secrets")},
        {"team": "platform", "loop": "Helm", "fields": fields("jobs")},
        {"team": "autoscaler", "fields": fields("services")},
    ]);
    for record in [lone, shared] {
        let mut scene = Scene::new();
        scene.stored = Some(scene.merged("security", json!({"secrets": "5"})));
        scene.set_record(record.clone());
        scene.apply("security", json!({"secrets": "5"}));
        let text = scene.at("/metadata/annotations")[DECLARED].take();
        assert_eq!(
            text.as_str().unwrap().parse::<Value>().unwrap(),
            record,
            "it was written anew"
        );

        assert_eq!(
            scene.apply("shop", json!({"secrets": "9"})),
            ["ownership/unclaimed spec.hard[secrets]"]
        );
        assert_eq!(scene.at("/spec/hard/secrets"), "5");
    }
}

#[test]
fn within_one_team_the_newer_loop_wins_and_neither_removes_the_others_values() {
    let mut scene = Scene::new();
    scene.apply("data", json!({"pods": "40", "jobs": "1", "secrets": "1"}));
    let fields = json!({"f:spec": {"f:hard": {"f:pods": {}, "f:jobs": {}}}});
    scene.set_record(json!([
        {"team": "data", "loop": "Kustomization flux-system/data", "fields": {"f:spec": {"f:hard": {"f:secrets": {}}}}},
        {"team": "data", "loop": "Kustomization flux-system/newer", "fields": fields},
    ]));
    assert_eq!(
        scene.apply("data", json!({"jobs": "2", "secrets": "2"})),
        ["ownership/unclaimed spec.hard[jobs]"]
    );
    assert_eq!(
        scene.at("/spec/hard"),
        json!({"pods": "40", "jobs": "1", "secrets": "2"})
    );
}

#[test]
fn a_loop_of_another_cluster_keeps_its_values_once_it_has_applied_twice() {
    let mut scene = Scene::new();
    scene.knows(&[kustomization("shop", json!({}))]);
    scene.apply("shop", json!({"secrets": "9"}));
    scene.marks_namespace = Some("hub");
    scene.apply("security", json!({"secrets": "5"}));
    for stored in ["9", "5"] {
        scene.wait(60);
        scene.marks_namespace = None;
        scene.apply("shop", json!({"secrets": "9"}));
        assert_eq!(scene.at("/spec/hard/secrets"), stored);
        scene.marks_namespace = Some("hub");
        scene.apply("security", json!({"secrets": "5"}));
    }
    assert_eq!(scene.keeper(), Value::Null);
}

#[test]
fn no_loop_has_the_marks_beside_a_suspended_one() {
    let mut scene = disputed();
    scene.knows(&[
        kustomization("shop", json!({"spec": {"suspend": true}})),
        kustomization("security", json!({})),
    ]);
    scene.apply("security", json!({"secrets": "5"}));
    assert_eq!(scene.keeper(), Value::Null);
}

#[test]
fn a_time_in_the_future_keeps_no_loop_alive() {
    let mut scene = disputed();
    let fields = json!({"f:spec": {"f:hard": {"f:secrets": {}}}});
    scene.set_record(json!([
        {"team": "shop", "loop": "Kustomization shop/none", "since": "2099-01-01T00:00:00Z", "fields": fields},
        {"team": "security", "loop": "Kustomization flux-system/security", "fields": fields},
    ]));
    scene.knows(&[kustomization("security", json!({}))]);
    scene.apply("security", json!({"jobs": "1"}));
    assert_eq!(scene.at("/spec/hard"), json!({"jobs": "1"}));
}

#[test]
fn a_team_with_many_loops_cannot_crowd_another_out_of_the_record() {
    let mut scene = Scene::new();
    scene.apply("security", json!({"secrets": "5"}));
    for index in 0..40 {
        scene.marks_namespace = Some(format!("shop-{index}").leak());
        scene.apply("shop", json!({"secrets": "9"}));
    }
    let record: Value = scene.at("/metadata/annotations")[DECLARED]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(record.as_array().unwrap().len(), 32);
    assert_eq!(scene.at("/spec/hard/secrets"), "5");
}
