//! Where a conflict can be seen afterwards.

use serde_json::Value;

use super::{DATA, FIELD, cluster, config_map, force, kubectl, stored};
use crate::starter::SHOP;
use crate::support::eventually;

const LIMIT: &[(&str, &str)] = &[(FIELD, "data[limit]")];

/// Flux sees no drift in the answer to its dry run, so it never sends the write itself.
#[test]
#[ignore = "needs a control plane: run `make test`"]
fn counts_each_restored_dry_run_and_logs_it_once() {
    let (demarc, owners) = (&cluster().demarc, config_map("watched-dry", "1"));
    force(DATA, "data", &owners).assert_admitted();
    let before = stored(&owners);
    for _ in 0..3 {
        let dry_run = "apply --server-side --force-conflicts --dry-run=server -o json";
        let answer = kubectl(SHOP)
            .send(dry_run, &config_map("watched-dry", "9"))
            .assert_warned(LIMIT)
            .json();
        assert_eq!(answer["data"], owners["data"]);
    }
    assert_eq!(stored(&owners), before);

    let metrics = demarc.metrics();
    let counts: Vec<&str> = metrics
        .lines()
        .filter(|line| line.contains("watched-settings"))
        .collect();
    let labels =
        r#"claim="watched-settings",owner="data",writer="shop",action="patch",dry_run="true""#;
    assert_eq!(counts, [format!("demarc_conflicts_total{{{labels}}} 3")]);

    // The log is written in order, so a later line shows that it has caught up.
    kubectl(SHOP)
        .send("create", &config_map("locked-later", "1"))
        .assert_says("denied the request");
    let about = |name: &str| -> Vec<Value> {
        let findings = demarc
            .log()
            .into_iter()
            .filter(|line| line["message"] != "change");
        findings
            .filter(|line| line["object"] == format!("ConfigMap shop/{name}"))
            .collect()
    };
    eventually("the log has caught up", || {
        !about("locked-later").is_empty()
    });
    let [line] = &about("watched-dry")[..] else {
        panic!("not one line: {:?}", about("watched-dry"))
    };
    assert_eq!(
        [&line["message"], &line["user"]],
        ["patched", "system:serviceaccount:shop:flux"]
    );
    assert_eq!(line["dry_run"], true);
    assert_names(&line["conflicts"], "watched-settings");
}

#[track_caller]
fn assert_names(conflict: &Value, claim: &str) {
    let text = conflict.as_str().unwrap_or_default();
    assert!(
        [claim, "data", "shop"]
            .iter()
            .all(|name| text.contains(name)),
        "{conflict}"
    );
}

/// The annotations on the audit event of shop's write to an object.
fn audited(name: &str) -> Value {
    let mut found = None;
    eventually("the write is in the audit log", || {
        found = cluster().audit_log().into_iter().find(|event| {
            event["objectRef"]["name"] == name
                && event["impersonatedUser"]["username"] == "system:serviceaccount:shop:flux"
        });
        found.is_some()
    });
    found.unwrap()["annotations"].take()
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn annotates_the_audit_event_of_a_restored_write() {
    force(DATA, "data", &config_map("shared-audited", "1")).assert_admitted();
    force(SHOP, "shop", &config_map("shared-audited", "9")).assert_warned(LIMIT);
    let annotations = audited("shared-audited");
    assert_eq!(
        annotations["cluster.demarc.dev/patch"], FIELD,
        "{annotations:#}"
    );
    assert_names(
        &annotations["cluster.demarc.dev/restored"],
        "shared-settings",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn annotates_the_audit_event_of_a_refused_write() {
    force(DATA, "data", &config_map("locked-audited", "1")).assert_admitted();
    force(SHOP, "shop", &config_map("locked-audited", "9")).assert_denied(LIMIT);
    let annotations = audited("locked-audited");
    assert_eq!(
        annotations["cluster.demarc.dev/deny"], FIELD,
        "{annotations:#}"
    );
    assert_names(
        &annotations["cluster.demarc.dev/conflicts"],
        "locked-settings",
    );
}
