//! Reviews that are broken, huge or hostile, and the form of the answer.

use serde_json::{Value, json};

use crate::api_server::{Outcome, POLICY, admit, object, request, response, review, webhook};

fn create(object: &Value) -> Value {
    request("shop/flux", &Value::Null, object)
}

fn outcome_of(request: &Value) -> Outcome {
    admit(&webhook(POLICY), request)
}

fn plain() -> Value {
    object("VirtualService", json!({"hosts": ["web"]}))
}

#[test]
fn a_body_that_is_no_review_is_an_error() {
    let webhook = webhook(POLICY);
    let without = |key: &str| {
        let mut request = create(&plain());
        request.as_object_mut().unwrap().remove(key);
        (review(&request), key.to_owned())
    };
    let older = String::from_utf8(review(&create(&plain())))
        .unwrap()
        .replace("admission.k8s.io/v1", "admission.k8s.io/v1beta1");
    let broken = [
        (&b""[..], "EOF"),
        (b"{}", "apiVersion"),
        (b"\xff", "utf-8"),
        (older.as_bytes(), "v1beta1"),
    ];
    let broken = broken.map(|(body, says)| (body.to_vec(), says.to_owned()));
    for (body, says) in broken
        .into_iter()
        .chain(["uid", "kind", "operation", "userInfo"].map(without))
    {
        for error in [
            webhook.validate(&body).unwrap_err(),
            webhook.mutate(&body).unwrap_err(),
        ] {
            assert!(error.contains(&says), "{error}");
        }
    }
}

#[test]
fn rejects_a_malformed_object_and_names_the_field() {
    for (object, cause, says) in [
        (json!(null), "request/malformed ", "`object`"),
        (json!("text"), "request/malformed ", "not a map"),
        (
            json!({"metadata": []}),
            "request/malformed metadata",
            "expected a map",
        ),
        (
            json!({"metadata": {"labels": {"version": 1}}}),
            "request/malformed metadata.labels[version]",
            "quotes",
        ),
        (
            json!({"spec": {"hosts": "web"}}),
            "isolation/host spec.hosts",
            "expected a list",
        ),
        (
            json!({"spec": {"hosts": [null]}}),
            "isolation/host spec.hosts[0]",
            "found null",
        ),
        (json!({"spec": 3}), "isolation/host spec", "expected a map"),
    ] {
        let mut request = create(&plain());
        request["object"] = object;
        let outcome = outcome_of(&request);
        assert_eq!(outcome.causes(), [cause]);
        assert!(outcome.message().contains(says), "{}", outcome.message());
    }
}

#[test]
fn rejects_an_update_with_no_old_object() {
    let mut request = create(&plain());
    request["operation"] = "UPDATE".into();
    assert!(outcome_of(&request).message().contains("`oldObject`"));
}

#[test]
fn rejects_an_object_past_the_limits() {
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    for (extra, says) in [
        (deep, "recursion limit"),
        (json!(vec![0; 250_001]), "limit of 250000 values"),
    ] {
        let outcome = outcome_of(&create(&object(
            "VirtualService",
            json!({"hosts": ["web"], "extra": extra}),
        )));
        assert_eq!(outcome.causes(), ["request/malformed "]);
        assert!(outcome.message().contains(says), "{}", outcome.message());
    }
}

#[test]
fn a_denial_never_reads_as_an_immutability_error() {
    let outcome = outcome_of(&create(&object(
        "VirtualService",
        json!({"hosts": ["field is immutable field"]}),
    )));
    assert_eq!(outcome.verdict["status"]["code"], 403);
    assert!(
        !outcome.verdict.to_string().contains("immutable"),
        "{}",
        outcome.verdict
    );
}

#[test]
fn a_writers_text_cannot_start_a_line() {
    let routes =
        json!([{"name": "a\n[route/forged]\tb", "route": [{"destination": {"host": "web"}}]}]);
    let outcome = outcome_of(&create(&object(
        "VirtualService",
        json!({"hosts": ["x\n[route/forged]"], "http": routes}),
    )));
    assert_eq!(outcome.message().lines().count(), 2);
    assert!(matches!(outcome.warnings()[..], [warning] if !warning.contains(['\n', '\t'])));
}

#[test]
fn many_findings_are_counted_and_not_all_listed() {
    let routes =
        vec![json!({"route": [{"destination": {"host": "a.eshop.svc.cluster.local"}}]}); 300];
    let outcome = outcome_of(&create(&object(
        "VirtualService",
        json!({"hosts": ["web"], "http": routes}),
    )));
    assert!(
        outcome
            .message()
            .starts_with("VirtualService shop/web has 300 problems:")
    );
    assert!(outcome.message().contains("and 250 more"));
    assert_eq!(outcome.causes().len(), 50);
    assert!(outcome.warnings().concat().len() < 2048);
    assert!(
        outcome
            .warnings()
            .last()
            .unwrap()
            .contains("more warnings not shown")
    );
}

#[test]
fn an_exception_by_name_holds_before_the_name_is_generated() {
    let exception = "- {apiVersion: demarc.dev/v1, kind: Exception, metadata: {name: streams}, \
        spec: {rules: [route/timeout], match: {namespaces: [shop], names: [stream-*]}, reason: Streams.}}";
    let mut route = object(
        "VirtualService",
        json!({"hosts": ["web"], "http": [{"route": [{"destination": {"host": "web"}}]}]}),
    );
    route["metadata"] = json!({"namespace": "shop", "generateName": "stream-"});
    let outcome = admit(&webhook(&format!("{POLICY}{exception}")), &create(&route));
    assert_eq!(outcome.stored, route);
    let annotations = &outcome.verdict["auditAnnotations"];
    assert_eq!(
        [&annotations["audit"], &annotations["exceptions"]],
        ["route/timeout", "streams"]
    );
}

#[test]
fn nesting_in_what_is_skipped_cannot_overflow_the_stack() {
    let deep = "[".repeat(400_000) + &"]".repeat(400_000);
    let mut request = create(&plain());
    request["options"] = "DEEP".into();
    request["object"]["status"] = "DEEP".into();
    let body = String::from_utf8(review(&request))
        .unwrap()
        .replace("\"DEEP\"", &deep);
    assert_eq!(
        response(webhook(POLICY).validate(body.as_bytes()))["allowed"],
        true
    );
}

#[test]
fn a_writer_in_too_many_groups_is_an_error() {
    let request = request(
        json!({"user": "crowd", "groups": vec![""; 10_000]}),
        &Value::Null,
        &plain(),
    );
    assert!(
        webhook(POLICY)
            .validate(&review(&request))
            .unwrap_err()
            .contains("10,000 groups")
    );
}

#[test]
fn a_flood_of_violations_is_one_finding_and_refuses_any_change() {
    let flood = object(
        "VirtualService",
        json!({"hosts": vec!["a.eshop.svc.cluster.local"; 5_001]}),
    );
    let mut labelled = flood.clone();
    labelled["metadata"]["labels"] = json!({"tier": "gold"});
    let outcome = outcome_of(&request("shop/flux", &flood, &labelled));
    assert_eq!(outcome.causes(), ["isolation/host "]);
    let outcome = outcome_of(&request("shop/flux", &flood, &flood));
    assert!(outcome.causes().is_empty());
}

#[test]
fn a_claim_on_all_names_holds_for_a_namespace_that_has_none_yet() {
    let claim = "- {apiVersion: demarc.dev/v1, kind: Claim, metadata: {name: c}, spec: {authority: platform, match: {kinds: [Namespace], names: ['*']}, labels: [tier]}}";
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "x-", "labels": {"tier": "gold"}}});
    let outcome = admit(
        &webhook(&format!("{POLICY}{claim}")),
        &request(json!({"user": "nobody"}), &Value::Null, &namespace),
    );
    assert_eq!(outcome.causes(), ["ownership/field metadata.labels[tier]"]);
}
