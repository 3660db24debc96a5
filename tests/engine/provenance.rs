//! Stamps and change records, where no API server is needed.

use demarc::Webhook;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::api_server::{Outcome, object, patched, request, response, review, webhook};

const STAMP: &str = "provenance: {stamp: true}";
const KEYS: [&str; 3] = [
    "demarc.dev/commit",
    "demarc.dev/digest",
    "demarc.dev/authority",
];
const NONE: &Value = &Value::Null;

/// `mesh` is further fields of the Mesh.
fn webhook_with(mesh: &str) -> Webhook {
    webhook(&format!(
        "
- {{apiVersion: demarc.dev/v1, kind: Mesh, metadata: {{name: m}}, spec: {{platform: {{authority: platform}}, precedence: [platform], {mesh}}}}}
- {{apiVersion: demarc.dev/v1, kind: Authority, metadata: {{name: platform}}, spec: {{subjects: [{{kind: ServiceAccount, namespace: infra, name: flux}}]}}}}
- {{apiVersion: demarc.dev/v1, kind: Tenant, metadata: {{name: shop}}, spec: {{namespaces: [shop]}}}}
- {{apiVersion: demarc.dev/v1, kind: Claim, metadata: {{name: own}}, spec: {{authority: shop, match: {{kinds: [Secret, ConfigMap], names: [web]}}}}}}
- {{apiVersion: demarc.dev/v1, kind: Claim, metadata: {{name: marks}}, spec: {{authority: platform, match: {{names: [marked]}}, annotations: [demarc.dev/*]}}}}
"
    ))
}

fn route(timeout: &str, annotations: Value) -> Value {
    let http = json!([{"route": [{"destination": {"host": "web"}}], "timeout": timeout}]);
    let mut route = object("VirtualService", json!({"hosts": ["web"], "http": http}));
    route["metadata"]["annotations"] = annotations;
    route
}

/// Asserts that a second `/mutate` changes nothing.
fn write(webhook: &Webhook, writer: &str, old: &Value, new: &Value) -> Outcome {
    let first = request(writer, old, new);
    let mutation = response(webhook.mutate(&review(&first)));
    let mut second = patched(&first, &mutation);
    assert_eq!(
        response(webhook.mutate(&review(&second)))["patch"],
        Value::Null
    );
    Outcome {
        verdict: response(webhook.validate(&review(&second))),
        stored: second["object"].take(),
        mutation,
    }
}

/// As if `/mutate` had not been called.
fn validate(webhook: &Webhook, old: &Value, new: &Value) -> Outcome {
    let verdict = response(webhook.validate(&review(&request("shop/flux", old, new))));
    Outcome {
        stored: new.clone(),
        mutation: Value::Null,
        verdict,
    }
}

fn stamps(object: &Value) -> [Value; 3] {
    KEYS.map(|key| object["metadata"]["annotations"][key].clone())
}

#[test]
fn the_digest_is_that_of_the_sorted_compact_spec() {
    // printf %s '{"a":[1,null,0.5],"b":{"c":"é<\n"}}' | sha256sum
    const DIGEST: &str = "sha256:236dc188e3c68e12a649bdb79f4a753519109d70e8b12201a6750df773ad341b";
    let request = request("infra/flux", NONE, &object("EnvoyFilter", json!("SPEC")));
    let body = String::from_utf8(review(&request)).unwrap();
    for spec in [
        r#"{"a":[1,null,0.5],"b":{"c":"é<\n"}}"#,
        r#"{ "b": {"d": null, "c": "\u00e9\u003c\n"}, "a": [1.0, null, 5e-1] }"#,
    ] {
        let verdict =
            response(webhook_with("").validate(body.replace(r#""SPEC""#, spec).as_bytes()));
        assert_eq!(verdict["auditAnnotations"]["digest-after"], DIGEST);
    }
}

#[test]
fn rejects_an_untrue_stamp_that_mutate_did_not_see() {
    let webhook = webhook_with(STAMP);
    let old = write(
        &webhook,
        "shop/flux",
        NONE,
        &route("1s", json!({KEYS[0]: "aaaaaaa"})),
    )
    .stored;
    let all = KEYS.map(|key| format!("provenance/stamp metadata.annotations[{key}]"));
    let forged = json!({KEYS[1]: "sha256:0", KEYS[2]: "platform"});
    assert_eq!(
        validate(&webhook, NONE, &route("1s", forged)).causes(),
        all[1..]
    );
    assert_eq!(
        validate(&webhook, &old, &route("1s", Value::Null)).causes(),
        all
    );
    assert_eq!(
        validate(
            &webhook,
            &old,
            &route("2s", old["metadata"]["annotations"].clone())
        )
        .causes(),
        all[..2]
    );
    // Another replica may not have loaded the policy that turns stamps on.
    assert!(validate(&webhook, NONE, &route("1s", Value::Null)).is_allowed());
}

#[test]
fn without_stamps_the_annotations_are_ordinary_ones() {
    let mut marked = route("1s", json!({KEYS[1]: "mine"}));
    assert_eq!(
        write(&webhook_with(""), "shop/flux", NONE, &marked).stored,
        marked
    );
    marked["metadata"]["name"] = "marked".into();
    let causes = write(&webhook_with(""), "shop/flux", NONE, &marked).causes();
    assert_eq!(
        causes,
        ["ownership/field metadata.annotations[demarc.dev/digest]"]
    );
    assert!(write(&webhook_with(STAMP), "shop/flux", NONE, &marked).is_allowed());
}

#[test]
fn a_glob_turns_the_commit_rule_on_only_with_stamps() {
    let refuses = |mesh: &str, commit: &str| {
        let causes = write(
            &webhook_with(mesh),
            "shop/flux",
            NONE,
            &route("1s", json!({KEYS[0]: commit})),
        )
        .causes();
        causes == ["provenance/commit metadata.annotations[demarc.dev/commit]"]
    };
    let [glob, id] =
        ["'*'", "provenance/commit"].map(|key| format!("rules: {{{key}: {{mode: enforce}}}}"));
    assert!(!refuses(STAMP, "") && !refuses(&glob, ""));
    assert!(refuses(&format!("{glob}, {STAMP}"), "") && refuses(&id, " "));
    assert!(!refuses(&id, "aaaaaaa"));
}

#[test]
fn records_mesh_and_claimed_objects_and_no_digest_of_a_secret() {
    let webhook = webhook_with("");
    let keys = |request: Value| {
        let verdict = response(webhook.validate(&review(&request)));
        assert_eq!(verdict["allowed"], true);
        verdict["auditAnnotations"]
            .as_object()
            .into_iter()
            .flat_map(|it| it.keys().cloned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let create = |object: &Value| request("shop/flux", NONE, object);
    let web = route("1s", json!({KEYS[0]: "aaaaaaa"}));
    assert_eq!(
        keys(create(&web)),
        "actor authority commit digest-after policy-digest"
    );
    assert_eq!(
        keys(request("shop/flux", &web, NONE)),
        "actor authority digest-before policy-digest"
    );
    assert_eq!(
        keys(create(&object("ConfigMap", Value::Null))),
        "actor authority digest-after policy-digest"
    );
    assert_eq!(
        keys(create(&object("Secret", Value::Null))),
        "actor authority policy-digest"
    );
    assert_eq!(keys(create(&object("Service", json!({})))), "");
    assert_eq!(
        keys(request("kube-system/namespace-controller", &web, NONE)),
        ""
    );
    let mut dry_run = create(&web);
    dry_run["dryRun"] = true.into();
    assert_eq!(keys(dry_run), "");
}

#[test]
fn what_nobody_can_claim_is_not_in_a_digest() {
    let mut old = object("ConfigMap", Value::Null);
    old["metadata"]["labels"] = json!({"a": "b"});
    let is_changed = |change: Value| {
        let mut new = old.clone();
        json_patch::merge(&mut new, &change);
        let record = &validate(&webhook_with(""), &old, &new).verdict["auditAnnotations"];
        record["digest-before"] != record["digest-after"]
    };
    assert!(!is_changed(
        json!({"metadata": {"resourceVersion": "2", "finalizers": ["a"]}, "status": {"a": 1}})
    ));
    assert!(
        is_changed(json!({"metadata": {"labels": {"a": "c"}}}))
            && is_changed(json!({"data": {"a": "b"}}))
    );
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    /// Each write brings the stored stamps, none, or ones of its own making.
    #[test]
    fn the_stamps_follow_the_spec_whatever_a_writer_brings(
        writes in prop::collection::vec(
            (select(&["shop/flux", "infra/flux"]), select(&["1s", "2s"]), prop::array::uniform3(select(&["stored", "none", "a", "b"]))),
            1..8,
        ),
    ) {
        let (webhook, mut stored) = (webhook_with(STAMP), Value::Null);
        for (writer, timeout, brought) in writes {
            let before = stamps(&stored);
            let values = brought.iter().zip(&before).map(|(choice, stored)| match *choice {
                "stored" => stored.clone(),
                "none" => Value::Null,
                own => json!(own),
            });
            let new = route(timeout, KEYS.into_iter().zip(values).filter(|(_, value)| !value.is_null()).collect());
            let outcome = write(&webhook, writer, &stored, &new);
            prop_assert!(outcome.is_allowed() && outcome.warnings().is_empty(), "{}", outcome.verdict);
            let commit = Some(stamps(&new)[0].clone()).filter(|commit| *commit != before[0]).unwrap_or_default();
            let authority = json!(if writer == "shop/flux" { "shop" } else { "platform" });
            let fresh = [commit, outcome.verdict["auditAnnotations"]["digest-after"].clone(), authority];
            prop_assert_eq!(stamps(&outcome.stored), if new["spec"] == stored["spec"] { before } else { fresh });
            stored = outcome.stored;
        }
    }
}
