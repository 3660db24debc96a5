//! Claims, as `lint`, `check` and `registration` see them.

use serde_json::{Value, json};

use crate::check::findings;
use crate::registration::{phases, resources};
use crate::{Folder, MESH, Run, SHOP, assert_has, assert_lacks, items};

const LINT: &str = "lint --policy policy";

/// Takes five lines with its separator: its name is on the third, and its `spec` on the fourth.
fn document(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "apiVersion: demarc.dev/v1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {{{spec}}}\n---\n"
    )
}

pub fn claim(name: &str, authority: &str, objects: &str, terms: &str) -> String {
    document(
        "Claim",
        name,
        &format!("authority: {authority}, match: {{{objects}}}, {terms}"),
    )
}

/// A policy in which security outranks platform, and platform data, with `policy/claims.yaml` as given.
pub fn with_claims(documents: &[String]) -> Folder {
    let authority = |name: &str| {
        document(
            "Authority",
            name,
            &format!("contact: '#{name}', subjects: [{{kind: User, name: {name}-loop}}]"),
        )
    };
    let folder = Folder::new();
    folder
        .write(
            "policy/mesh.yaml",
            MESH.replace("[platform]", "[security, platform, data]"),
        )
        .write(
            "policy/authorities.yaml",
            ["security", "data"].map(authority).concat(),
        )
        .write("policy/claims.yaml", documents.concat());
    folder
}

const QUOTAS: &str = "kinds: [ResourceQuota]";
const CPU: &str = "fields: [$.spec.hard.cpu]";
const SPEC: &str = "fields: [$.spec]";

/// Both formats give just one problem of that severity, with these words, on that line of `claims.yaml`.
#[track_caller]
fn assert_one(documents: &[String], severity: &str, line: u32, words: &str) {
    let (folder, code) = (with_claims(documents), (severity == "error").into());
    folder
        .run(LINT)
        .exits(code)
        .prints(words)
        .prints(&format!("--> policy/claims.yaml:{line}:"));
    let report = folder.run(&format!("{LINT} -o json")).exits(code).json();
    let found: Vec<&Value> = items(&report["problems"])
        .iter()
        .filter(|it| it["severity"] == severity)
        .collect();
    let [problem] = found[..] else {
        panic!("not one {severity} in {report:#}")
    };
    assert_has(problem["message"].as_str().unwrap(), words);
    assert_eq!(
        [&problem["file"], &problem["line"]],
        [&json!("policy/claims.yaml"), &json!(line)]
    );
}

#[track_caller]
fn assert_clean(documents: &[String]) -> Run {
    with_claims(documents)
        .run(LINT)
        .exits(0)
        .prints("0 errors and 0 warnings")
}

#[test]
fn lint_rejects_level_claims_that_can_overlap() {
    let of = |tenant: &str, names: &str| {
        claim(
            tenant,
            tenant,
            &format!("{QUOTAS}, names: ['{names}']"),
            CPU,
        )
    };
    assert_one(
        &[of("payments", "a-*"), of("shop", "*-b")],
        "error",
        8,
        "neither outranks the other",
    );
    assert_clean(&[of("payments", "a-*"), of("shop", "b-*")]);
}

#[test]
fn lint_rejects_a_claim_that_cannot_hold() {
    let selected = "kinds: [Deployment.apps], selector: {matchLabels: {tier: web}}";
    for (authority, objects, terms, words) in [
        ("dat", QUOTAS, CPU, "Did you mean `data`?"),
        ("data", QUOTAS, "lifecycle: false", "this claims nothing"),
        ("data", QUOTAS, "fields: [$..cpu]", "filter"),
        (
            "data",
            QUOTAS,
            "fields: [$.metadata.labels.a.b]",
            "under `labels`",
        ),
        (
            "data",
            selected,
            "fields: [$.spec.replicas]",
            "a Scale has no labels",
        ),
    ] {
        assert_one(
            &[claim("broken", authority, objects, terms)],
            "error",
            4,
            words,
        );
    }
}

#[test]
fn lint_warns_of_a_path_that_no_claim_can_cover() {
    assert_one(
        &[claim("usage", "data", QUOTAS, "fields: [$.status.used]")],
        "warning",
        4,
        "this path has no effect",
    );
}

#[test]
fn lint_warns_of_a_shadowed_claim_until_it_is_carved_out() {
    let low = claim("cpu", "data", QUOTAS, CPU);
    let shadowed = [claim("all", "security", QUOTAS, SPEC), low.clone()];
    assert_one(
        &shadowed,
        "warning",
        8,
        "claim cpu never decides anything: all of security outranks it",
    );
    let carved = assert_clean(&[
        claim(
            "all",
            "security",
            QUOTAS,
            &format!("{SPEC}, except: {{{CPU}}}"),
        ),
        low,
    ]);
    assert_lacks(&carved.stdout, "Overlaps");
}

#[test]
fn lint_never_advises_removing_a_claim_that_decides_something() {
    let selected = format!("{QUOTAS}, selector: {{matchLabels: {{tier: a}}}}");
    let (pods, roles) = (
        "kinds: [Pod]",
        "kinds: [ClusterRole.rbac.authorization.k8s.io]",
    );
    let (every_image, one_image) = (
        "fields: ['$.spec.containers[*].image']",
        "fields: [\"$.spec.containers[?@.name=='a'].image\"]",
    );
    for (high, high_terms, low, low_terms) in [
        (
            QUOTAS,
            format!("{SPEC}, mode: warn"),
            QUOTAS,
            CPU.to_owned(),
        ),
        (
            QUOTAS,
            format!("{SPEC}, when: held"),
            QUOTAS,
            CPU.to_owned(),
        ),
        (QUOTAS, SPEC.to_owned(), &selected, CPU.to_owned()),
        (
            QUOTAS,
            SPEC.to_owned(),
            QUOTAS,
            format!("{CPU}, default: {{labels: {{a: b}}}}"),
        ),
        (pods, every_image.to_owned(), pods, one_image.to_owned()),
        (
            &format!("{roles}, namespaces: ['*']"),
            String::new(),
            roles,
            String::new(),
        ),
        (
            "namespaces: ['*']",
            "labels: [a]".to_owned(),
            QUOTAS,
            "labels: [a]".to_owned(),
        ),
    ] {
        let claims = [
            claim("high", "security", high, &high_terms),
            claim("low", "data", low, &low_terms),
        ];
        assert_lacks(&with_claims(&claims).run(LINT).exits(0).stdout, "Remove it");
    }
    let granted = document(
        "Tenant",
        "lab",
        "namespaces: [lab], kinds: [Sidecar.networking.istio.io]",
    );
    let sidecars = claim("low", "data", "kinds: [Sidecar.networking.istio.io]", SPEC);
    with_claims(std::slice::from_ref(&sidecars))
        .run(LINT)
        .exits(0)
        .prints("Remove it");
    assert_lacks(
        &with_claims(&[granted, sidecars]).run(LINT).exits(0).stdout,
        "Remove it",
    );
}

#[test]
fn lint_takes_the_modes_of_fields_and_of_the_lifecycle_apart() {
    let folder = with_claims(&[
        claim("high", "security", QUOTAS, ""),
        claim("low", "data", QUOTAS, "mode: enforce"),
    ]);
    folder
        .run(LINT)
        .exits(0)
        .prints("claim low never decides anything");
    for (rule, part) in [
        ("ownership/lifecycle", "the lifecycle"),
        ("ownership/field", "the whole object"),
    ] {
        let rules = format!("{rule}: {{mode: warn}}");
        let mesh = MESH
            .replace("[platform]", "[security, platform, data]")
            .replace("route/timeout: {max: 5m}", &rules);
        let run = folder.write("policy/mesh.yaml", mesh).run(LINT).exits(0);
        let run = run.prints(&format!(
            "data (low) wins over security (high)\n    for example on ResourceQuota x/x: {part}"
        ));
        assert_lacks(
            &run.prints("security (high) wins over data (low)").stdout,
            "Remove it",
        );
    }
}

#[test]
fn a_path_of_string_data_covers_the_same_keys_of_a_secrets_data() {
    let terms = "fields: [$.stringData], except: {fields: [$.stringData.open]}, onConflict: deny";
    let cases = "
defaults: {as: shop/flux, in: shop, kind: Secret, old: {data: {key: YQ==, open: YQ==}}}
cases:
  - {change: {data: {key: Yg==}}, deny: [ownership/field data]}
  - {change: {data: {open: Yg==}}}
  - {change: {data: {key: Yg==}}, kind: ConfigMap}
";
    for objects in [
        "kinds: [Secret]",
        "kinds: [Secret, ConfigMap]",
        "namespaces: [shop]",
    ] {
        let folder = with_claims(&[claim("keys", "data", objects, terms)]);
        folder
            .write("cases.yaml", cases)
            .run("test cases.yaml")
            .exits(0)
            .prints("3 of 3 cases hold");
    }
}

#[test]
fn two_tenants_that_meet_through_string_data_fail_lint_and_still_load() {
    let of = |tenant: &str, map: &str| {
        claim(
            tenant,
            tenant,
            "kinds: [Secret]",
            &format!("fields: [$.{map}.key]"),
        )
    };
    let claims = [of("payments", "data"), of("shop", "stringData")];
    assert_one(&claims, "error", 8, "neither outranks the other");
    with_claims(&claims)
        .write("quota.yaml", quota(1, 1))
        .run("check --policy policy quota.yaml")
        .exits(0);
}

#[test]
fn lint_warns_where_a_denial_would_stall_a_loop() {
    let sharing = |on_conflict: &str| {
        let cpu = claim(
            "cpu",
            "security",
            QUOTAS,
            &format!("{CPU}, onConflict: {on_conflict}"),
        );
        [
            cpu,
            claim("pods", "data", QUOTAS, "fields: [$.spec.hard.pods]"),
        ]
    };
    assert_one(
        &sharing("deny"),
        "warning",
        3,
        "stalls that Flux loop. Use `onConflict: restore`.",
    );
    assert_clean(&sharing("restore"));
}

#[test]
fn lint_warns_of_a_subject_that_acts_as_two_teams() {
    let tenant = document(
        "Tenant",
        "lab",
        "namespaces: [lab], subjects: [{kind: User, name: 'lab-*'}]",
    );
    let other = document(
        "Tenant",
        "studio",
        "namespaces: [studio], subjects: [{kind: User, name: lab-loop}]",
    );
    assert_one(
        &[other, tenant],
        "warning",
        3,
        "user \"lab-loop\" acts as both lab and studio",
    );
}

#[test]
fn lint_warns_of_an_exception_that_has_expired_or_soon_will() {
    let until = |date: &str| {
        let spec = format!(
            "rules: [ownership/field], authorities: [data], reason: moving, expires: '{date}'"
        );
        [document("Exception", "migration", &spec)]
    };
    let in_days = |days: i64| {
        (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24 * days)).to_string()
    };
    assert_one(
        &until("2020-01-31"),
        "warning",
        4,
        "exception migration expired at 2020-01-31",
    );
    assert_one(
        &until(&in_days(3)),
        "warning",
        4,
        "exception migration expires at",
    );
    assert_clean(&until(&in_days(90)));
}

#[test]
fn lint_notes_what_resets_a_first_value() {
    let first = claim("cpu", "data", QUOTAS, &format!("{CPU}, onCreate: allow"));
    assert_one(
        &[first],
        "note",
        3,
        "recreating the object resets its value",
    );
}

#[test]
fn lint_lists_each_overlap_with_its_winner_and_an_example() {
    let compute = format!("{QUOTAS}, namespaces: [shop], names: [compute]");
    let claims = [
        claim("all", "data", QUOTAS, SPEC),
        claim("cpu", "security", &compute, CPU),
    ];
    assert_clean(&claims)
        .prints("security (cpu) wins over data (all)\n    for example on ResourceQuota shop/compute: spec.hard");
    let overlap = json!({
        "winner": "security",
        "winningClaim": "cpu",
        "loser": "data",
        "losingClaim": "all",
        "object": "ResourceQuota shop/compute",
        "path": "spec.hard[cpu]",
    });
    let report = with_claims(&claims)
        .run(&format!("{LINT} -o json"))
        .exits(0)
        .json();
    assert_eq!(
        report,
        json!({"problems": [], "overlaps": [overlap], "digest": report["digest"]})
    );
}

/// `cpu` is on line 6, and `pods` on line 7.
fn quota(cpu: u32, pods: u32) -> String {
    let head = "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: compute, namespace: shop}";
    format!("{head}\nspec:\n  hard:\n    cpu: '{cpu}'\n    pods: '{pods}'\n")
}

/// data restores `cpu` and has the lifecycle, and security denies `pods`.
fn pull_request(flags: &str, head: &str) -> Run {
    let folder = with_claims(&[
        claim("cpu", "data", QUOTAS, &format!("{CPU}, lifecycle: true")),
        claim(
            "pods",
            "security",
            QUOTAS,
            "fields: [$.spec.hard.pods], onConflict: deny",
        ),
    ]);
    folder
        .write("base/quota.yaml", quota(4, 10))
        .write("head/quota.yaml", head);
    folder.run(&format!("check --policy policy {flags} --old base head"))
}

#[track_caller]
fn assert_checked(user: &str, head: &str, code: i32, expected: &[&str]) {
    let run = pull_request(&format!("--as {user} -o json"), head).exits(code);
    assert_eq!(
        findings(&run, &["action", "rule", "path", "file", "line"]),
        expected
    );
}

#[test]
fn check_shows_what_would_be_restored_and_what_refused() {
    let restored = "patch ownership/field spec.hard[cpu] head/quota.yaml 6";
    let refused = "deny ownership/field spec.hard[pods] head/quota.yaml 7";
    assert_checked(SHOP, &quota(4, 10), 0, &[]);
    assert_checked(SHOP, &quota(8, 10), 0, &[restored]);
    assert_checked(SHOP, &quota(8, 20), 1, &[restored, refused]);
    assert_checked("data-loop", &quota(8, 20), 1, &[refused]);
    assert_checked("security-loop", &quota(8, 20), 0, &[restored]);
    pull_request(&format!("--as {SHOP}"), &quota(8, 20))
        .exits(1)
        .prints("put back: data (#data) owns this by claim cpu")
        .prints("security (#security) owns this by claim pods");
}

#[test]
fn check_refuses_pruning_anothers_object() {
    assert_checked(
        SHOP,
        "",
        1,
        &["deny ownership/lifecycle  base/quota.yaml 2"],
    );
    assert_checked("data-loop", "", 0, &[]);
    pull_request(&format!("--as {SHOP} --no-prune"), "").exits(0);
}

#[test]
fn check_skips_claims_without_a_writer() {
    assert_eq!(
        pull_request("-o json", &quota(8, 20)).exits(0).json(),
        json!({"findings": []})
    );
}

/// What the mutating and the validating webhooks are called for only because of this claim.
fn registered_for(objects: &str, terms: &str) -> [Vec<String>; 2] {
    let names = |documents: &[String]| {
        phases(&with_claims(documents), "--service demarc/webhook").map(|webhooks| {
            let pairs = webhooks.iter().flat_map(resources);
            let names =
                pairs.map(|(group, resource)| format!("{group} {resource}").trim().to_owned());
            // Two webhooks share the Namespaces between them.
            Vec::from_iter(std::collections::BTreeSet::from_iter(names))
        })
    };
    let (without, mut with) = (names(&[]), names(&[claim("one", "data", objects, terms)]));
    with.iter_mut()
        .zip(without)
        .for_each(|(with, without)| with.retain(|name| !without.contains(name)));
    with
}

#[test]
fn registration_covers_each_claimed_kind_and_the_subresources_that_reach_the_claim() {
    let none: &[&str] = &[];
    let quotas: &[&str] = &["resourcequotas", "resourcequotas/status"];
    let priorities: &[&str] = &["scheduling.k8s.io priorityclasses"];
    for (kind, terms, mutating, validating) in [
        ("ResourceQuota", CPU, &quotas[..1], none),
        ("ResourceQuota", "labels: [tier]", quotas, &quotas[1..]),
        (
            "ResourceQuota",
            "labels: [tier], onConflict: deny",
            none,
            &quotas[1..],
        ),
        (
            "Namespace",
            "labels: [tier]",
            &["namespaces", "namespaces/finalize", "namespaces/status"],
            none,
        ),
        (
            "StatefulSet.apps",
            "fields: [$.spec.replicas], onConflict: deny",
            none,
            &["apps statefulsets/scale"],
        ),
        (
            "Deployment.apps",
            "fields: [$.spec.replicas]",
            &["apps deployments", "apps deployments/scale"],
            none,
        ),
        (
            "Deployment.apps",
            "fields: [$.spec.paused]",
            &["apps deployments"],
            none,
        ),
        (
            "Pod",
            "fields: [$.spec.containers], onConflict: deny",
            none,
            &["pods/resize"],
        ),
        (
            "PriorityClass.scheduling.k8s.io",
            "fields: [$.value]",
            priorities,
            priorities,
        ),
    ] {
        assert_eq!(
            registered_for(&format!("kinds: [{kind}]"), terms),
            [mutating, validating],
            "{kind}, {terms}"
        );
    }
}

#[test]
fn registration_says_which_resource_names_it_guessed() {
    let (indexes, register) = (
        "kinds: [Index.db.example.com]",
        "registration --policy policy --service demarc/webhook",
    );
    assert_eq!(
        registered_for(indexes, SPEC),
        [["db.example.com indexes", "db.example.com indexes/scale"]; 2]
    );
    let guessed = with_claims(&[claim("one", "data", indexes, SPEC)]).run(register);
    guessed
        .exits(0)
        .complains("guessed that the resource of Index.db.example.com is indexes");
    assert_eq!(
        with_claims(&[claim("one", "data", QUOTAS, SPEC)])
            .run(register)
            .exits(0)
            .stderr,
        ""
    );
}
