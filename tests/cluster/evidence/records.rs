//! Change records, in the API server's audit log and in demarc's own.

use serde_json::{Value, json};

use super::flux::Flux;
use super::{FIRST, PERSON, SECOND, cluster, digest, kubectl, stored, target};
use crate::objects::{merged, route};
use crate::support::eventually;

const KEYS: [&str; 6] = [
    "actor",
    "authority",
    "commit",
    "digest-before",
    "digest-after",
    "policy-digest",
];

/// The records of an object, once the last is that of its deletion. Both logs must have the same.
#[track_caller]
fn records(webhook: &str, object: &Value) -> Vec<[Value; 6]> {
    let (namespace, name) = (
        &object["metadata"]["namespace"],
        &object["metadata"]["name"],
    );
    let shown = [&object["kind"], namespace, name].map(|it| it.as_str().unwrap());
    let shown = format!("{} {}/{}", shown[0], shown[1], shown[2]);
    let (mut events, mut lines) = (Vec::new(), Vec::new());
    eventually("the deletion is in both logs", || {
        (events, lines) = (cluster().audit_log(), cluster().demarc.log());
        events.retain(|event| {
            event["objectRef"]["namespace"] == *namespace && event["objectRef"]["name"] == *name
        });
        lines.retain(|line| line["object"] == shown && line["message"] == "change");
        events.iter().any(|event| event["verb"] == "delete")
            && lines.iter().any(|line| line["operation"] == "DELETE")
    });
    let of_event = |event: &Value| {
        KEYS.map(|key| event["annotations"][format!("{webhook}.demarc.dev/{key}")].clone())
    };
    let audited: Vec<_> = events
        .iter()
        .map(of_event)
        .filter(|record| !record[0].is_null())
        .collect();
    assert_eq!(
        audited,
        Vec::from_iter(
            lines
                .iter()
                .map(|line| KEYS.map(|key| line[key.replace('-', "_")].clone()))
        )
    );
    audited
}

fn policy_digest() -> Value {
    cluster()
        .demarc
        .log()
        .into_iter()
        .find(|line| line["message"] == "policy loaded")
        .unwrap()["digest"]
        .clone()
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn each_real_write_of_a_mesh_object_is_on_record_and_no_dry_run_or_denial() {
    let (flux, web) = (
        Flux::new(cluster(), "shop-record"),
        route("shop-record", "web"),
    );
    flux.reconcile(FIRST, &[&web]);
    let first = digest(&stored(&web));
    kubectl(PERSON)
        .patch(&target(&web), &json!({"spec": {"hosts": ["example.org"]}}))
        .assert_says("denied the request");
    kubectl(PERSON)
        .run(&format!("label {} a=b", target(&web)))
        .assert_admitted();
    kubectl(PERSON)
        .edit(&target(&web), "s/5s$/9s/")
        .assert_admitted();
    let edited = digest(&stored(&web));
    flux.set_status(json!({"lastAttemptedRevision": SECOND}));
    kubectl(flux.account)
        .run(&format!("delete {}", target(&web)))
        .assert_admitted();

    let (account, policy) = ("system:serviceaccount:shop-record:flux", policy_digest());
    let expected = json!([
        [account, "shop", FIRST, null, first, policy],
        ["developer", "shop", null, first, first, policy],
        ["developer", "shop", null, first, edited, policy],
        [account, "shop", SECOND, edited, null, policy],
    ]);
    assert_eq!(json!(records("mesh", &web)), expected);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_claimed_object_is_on_record_with_its_commit_and_gets_no_stamp() {
    let flux = Flux::new(cluster(), "shop-claimed");
    let metadata = json!({"namespace": "shop-claimed", "name": "settings"});
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"limit": "1"}});
    flux.reconcile(FIRST, &[&settings]);
    flux.reconcile(
        SECOND,
        &[&merged(settings.clone(), json!({"data": {"limit": "2"}}))],
    );
    assert_eq!(stored(&settings)["metadata"]["annotations"], Value::Null);
    kubectl(PERSON)
        .run(&format!("delete {}", target(&settings)))
        .assert_admitted();

    let [created, changed, deleted] = &records("cluster", &settings)[..] else {
        panic!("not three records")
    };
    assert_eq!(
        [&created[2], &changed[2], &deleted[2]],
        [&json!(FIRST), &json!(SECOND), &Value::Null]
    );
    assert_eq!(
        [&created[4], &changed[4]],
        [&changed[3], &deleted[3]],
        "each starts where the last ended"
    );
    assert_ne!(changed[3], changed[4]);
}
