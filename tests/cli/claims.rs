//! Claims, as `lint`, `check` and `registration` see them.

use serde_json::{Value, json};

use crate::check::findings;
use crate::registration::{phases, resources};
use crate::{Folder, MESH, Run, SHOP, assert_has, assert_lacks, items};

const LINT: &str = "lint --policy policy";

/// Takes five lines with its separator: its name is on the third, and its `spec` on the fourth.
fn document(kind: &str, name: &str, spec: &str) -> String {
    format!("apiVersion: demarc.dev/v1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec: {{{spec}}}\n---\n")
}

pub fn claim(name: &str, authority: &str, objects: &str, terms: &str) -> String {
    document("Claim", name, &format!("authority: {authority}, match: {{{objects}}}, {terms}"))
}

/// A policy in which security outranks platform, and platform data, with `policy/claims.yaml` as given.
pub fn with_claims(documents: &[String]) -> Folder {
    let authority = |name: &str| {
        document("Authority", name, &format!("contact: '#{name}', subjects: [{{kind: User, name: {name}-loop}}]"))
    };
    let folder = Folder::new();
    folder
        .write("policy/mesh.yaml", MESH.replace("[platform]", "[security, platform, data]"))
        .write("policy/authorities.yaml", ["security", "data"].map(authority).concat())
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
    folder.run(LINT).exits(code).prints(words).prints(&format!("--> policy/claims.yaml:{line}:"));
    let report = folder.run(&format!("{LINT} -o json")).exits(code).json();
    let found: Vec<&Value> = items(&report["problems"]).iter().filter(|it| it["severity"] == severity).collect();
    let [problem] = found[..] else { panic!("not one {severity} in {report:#}") };
    assert_has(problem["message"].as_str().unwrap(), words);
    assert_eq!([&problem["file"], &problem["line"]], [&json!("policy/claims.yaml"), &json!(line)]);
}

#[track_caller]
fn assert_clean(documents: &[String]) -> Run {
    with_claims(documents).run(LINT).exits(0).prints("0 errors and 0 warnings")
}

#[test]
fn lint_rejects_level_claims_that_can_overlap() {
    let of = |tenant: &str, names: &str| claim(tenant, tenant, &format!("{QUOTAS}, names: ['{names}']"), CPU);
    assert_one(&[of("payments", "a-*"), of("shop", "*-b")], "error", 8, "neither outranks the other");
    assert_clean(&[of("payments", "a-*"), of("shop", "b-*")]);
}

#[test]
fn lint_rejects_a_claim_that_cannot_hold() {
    let selected = "kinds: [Deployment.apps], selector: {matchLabels: {tier: web}}";
    for (authority, objects, terms, words) in [
        ("dat", QUOTAS, CPU, "Did you mean `data`?"),
        ("data", QUOTAS, "lifecycle: false", "this claims nothing"),
        ("data", QUOTAS, "fields: [$..cpu]", "filter"),
        ("data", QUOTAS, "fields: [$.metadata.labels.a.b]", "under `labels`"),
        ("data", selected, "fields: [$.spec.replicas]", "a Scale has no labels"),
    ] {
        assert_one(&[claim("broken", authority, objects, terms)], "error", 4, words);
    }
}

#[test]
fn lint_warns_of_a_path_that_no_claim_can_cover() {
    assert_one(&[claim("usage", "data", QUOTAS, "fields: [$.status.used]")], "warning", 4, "this path has no effect");
}

#[test]
fn lint_warns_of_a_shadowed_claim_until_it_is_carved_out() {
    let low = claim("cpu", "data", QUOTAS, CPU);
    let shadowed = [claim("all", "security", QUOTAS, SPEC), low.clone()];
    assert_one(&shadowed, "warning", 8, "claim cpu never decides anything: all of security outranks it");
    let carved = assert_clean(&[claim("all", "security", QUOTAS, &format!("{SPEC}, except: {{{CPU}}}")), low]);
    assert_lacks(&carved.stdout, "Overlaps");
}

#[test]
fn lint_warns_where_a_denial_would_stall_a_loop() {
    let sharing = |on_conflict: &str| {
        let cpu = claim("cpu", "security", QUOTAS, &format!("{CPU}, onConflict: {on_conflict}"));
        [cpu, claim("pods", "data", QUOTAS, "fields: [$.spec.hard.pods]")]
    };
    assert_one(&sharing("deny"), "warning", 3, "stalls that Flux loop. Use `onConflict: restore`.");
    assert_clean(&sharing("restore"));
}

#[test]
fn lint_warns_of_a_subject_that_acts_as_two_teams() {
    let tenant = document("Tenant", "lab", "namespaces: [lab], subjects: [{kind: User, name: 'lab-*'}]");
    let other = document("Tenant", "studio", "namespaces: [studio], subjects: [{kind: User, name: lab-loop}]");
    assert_one(&[other, tenant], "warning", 3, "user \"lab-loop\" acts as both lab and studio");
}

#[test]
fn lint_warns_of_an_exception_that_has_expired_or_soon_will() {
    let until = |date: &str| {
        let spec = format!("rules: [ownership/field], authorities: [data], reason: moving, expires: '{date}'");
        [document("Exception", "migration", &spec)]
    };
    let in_days = |days: i64| (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24 * days)).to_string();
    assert_one(&until("2020-01-31"), "warning", 4, "exception migration expired at 2020-01-31");
    assert_one(&until(&in_days(3)), "warning", 4, "exception migration expires at");
    assert_clean(&until(&in_days(90)));
}

#[test]
fn lint_notes_what_resets_a_first_value() {
    let first = claim("cpu", "data", QUOTAS, &format!("{CPU}, onCreate: allow"));
    assert_one(&[first], "note", 3, "recreating the object resets its value");
}

#[test]
fn lint_lists_each_overlap_with_its_winner_and_an_example() {
    let compute = format!("{QUOTAS}, namespaces: [shop], names: [compute]");
    let claims = [claim("all", "data", QUOTAS, SPEC), claim("cpu", "security", &compute, CPU)];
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
    let report = with_claims(&claims).run(&format!("{LINT} -o json")).exits(0).json();
    assert_eq!(report, json!({"problems": [], "overlaps": [overlap], "digest": report["digest"]}));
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
        claim("pods", "security", QUOTAS, "fields: [$.spec.hard.pods], onConflict: deny"),
    ]);
    folder.write("base/quota.yaml", quota(4, 10)).write("head/quota.yaml", head);
    folder.run(&format!("check --policy policy {flags} --old base head"))
}

#[track_caller]
fn assert_checked(user: &str, head: &str, code: i32, expected: &[&str]) {
    let run = pull_request(&format!("--as {user} -o json"), head).exits(code);
    assert_eq!(findings(&run, &["action", "rule", "path", "file", "line"]), expected);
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
    assert_checked(SHOP, "", 1, &["deny ownership/lifecycle  base/quota.yaml 2"]);
    assert_checked("data-loop", "", 0, &[]);
    pull_request(&format!("--as {SHOP} --no-prune"), "").exits(0);
}

#[test]
fn check_skips_claims_without_a_writer() {
    assert_eq!(pull_request("-o json", &quota(8, 20)).exits(0).json(), json!({"findings": []}));
}

/// What the mutating and the validating webhooks are called for only because of this claim.
fn registered_for(objects: &str, terms: &str) -> [Vec<String>; 2] {
    let names = |documents: &[String]| {
        phases(&with_claims(documents), "--service demarc/webhook").map(|webhooks| {
            let pairs = webhooks.iter().flat_map(resources);
            pairs.map(|(group, resource)| format!("{group} {resource}").trim().to_owned()).collect::<Vec<_>>()
        })
    };
    let (without, mut with) = (names(&[]), names(&[claim("one", "data", objects, terms)]));
    with.iter_mut().zip(without).for_each(|(with, without)| with.retain(|name| !without.contains(name)));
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
        ("ResourceQuota", "labels: [tier], onConflict: deny", none, &quotas[1..]),
        ("Namespace", "labels: [tier]", &["namespaces", "namespaces/finalize", "namespaces/status"], none),
        ("StatefulSet.apps", "fields: [$.spec.replicas], onConflict: deny", none, &["apps statefulsets/scale"]),
        ("Deployment.apps", "fields: [$.spec.replicas]", &["apps deployments", "apps deployments/scale"], none),
        ("Deployment.apps", "fields: [$.spec.paused]", &["apps deployments"], none),
        ("Pod", "fields: [$.spec.containers], onConflict: deny", none, &["pods/resize"]),
        ("PriorityClass.scheduling.k8s.io", "fields: [$.value]", priorities, priorities),
    ] {
        assert_eq!(registered_for(&format!("kinds: [{kind}]"), terms), [mutating, validating], "{kind}, {terms}");
    }
}

#[test]
fn registration_says_which_resource_names_it_guessed() {
    let (indexes, register) =
        ("kinds: [Index.db.example.com]", "registration --policy policy --service demarc/webhook");
    assert_eq!(registered_for(indexes, SPEC), [["db.example.com indexes", "db.example.com indexes/scale"]; 2]);
    let guessed = with_claims(&[claim("one", "data", indexes, SPEC)]).run(register);
    guessed.exits(0).complains("guessed that the resource of Index.db.example.com is indexes");
    assert_eq!(with_claims(&[claim("one", "data", QUOTAS, SPEC)]).run(register).exits(0).stderr, "");
}
