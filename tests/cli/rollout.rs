//! The Mesh's `mode`, and its `breakGlass` subjects.

use serde_json::Value;

use crate::{Folder, assert_has, assert_lacks, items};

const ROUTE: &str = "{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: web, namespace: shop}, \
                     spec: {hosts: [web], http: [{route: [{destination: {host: web}}]}]}}";
const ISTIOD: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: istiod, namespace: istio-system}, spec: {}}";

/// The usual policy, under a layer with this part of the Mesh.
fn staged(spec: &str) -> Folder {
    let folder = Folder::new();
    let mesh = format!(
        "{{apiVersion: demarc.dev/v1, kind: Mesh, metadata: {{name: test}}, spec: {{{spec}}}}}"
    );
    folder.write("stage/mesh.yaml", mesh);
    folder
}

fn findings(folder: &Folder, flags: &str, manifest: &str) -> Vec<String> {
    let command = format!("check --policy policy --policy stage -o json {flags} -");
    let report: Value = folder.pipe(&command, manifest).json();
    let line = |it: &Value| format!("{} {}", it["action"], it["rule"]).replace('"', "");
    items(&report["findings"]).iter().map(line).collect()
}

#[test]
fn the_mode_is_a_ceiling_on_rules_claims_and_rules_of_ones_own() {
    let more = "
{apiVersion: demarc.dev/v1, kind: Claim, metadata: {name: web}, spec: {authority: platform, mode: enforce, lifecycle: true, match: {kinds: [VirtualService.networking.istio.io]}}}
---
{apiVersion: demarc.dev/v1, kind: Rule, metadata: {name: never}, spec: {mode: enforce, match: {kinds: [VirtualService.networking.istio.io]}, validations: [{expression: 'false', message: No.}]}}";
    for (mode, action) in [("audit", "audit"), ("warn", "warn"), ("enforce", "deny")] {
        let folder = staged(&format!(
            "mode: {mode}, rules: {{route/timeout: {{mode: enforce}}}}"
        ));
        folder.write("policy/more.yaml", more);
        let mut found = findings(&folder, "--as system:serviceaccount:shop:flux", ROUTE);
        found.sort();
        let rules = ["custom/never", "ownership/lifecycle", "route/timeout"];
        assert_eq!(found, rules.map(|rule| format!("{action} {rule}")));
    }
}

#[test]
fn the_mode_raises_nothing_and_below_enforce_nothing_is_patched() {
    let lowered = staged("mode: enforce, rules: {route/timeout: {mode: warn}}");
    assert_eq!(findings(&lowered, "", ROUTE), ["warn route/timeout"]);
    let with_default = ROUTE.replace("shop", "payments");
    assert_eq!(
        findings(&staged("mode: enforce"), "", &with_default),
        ["patch route/timeout"]
    );
    assert_eq!(
        findings(&staged("mode: warn"), "", &with_default),
        ["warn route/timeout"]
    );
}

#[test]
fn break_glass_turns_every_denial_into_a_warning_for_its_subjects_alone() {
    let folder = staged("breakGlass: [{kind: Group, name: on-call}]");
    assert_eq!(
        findings(&folder, "--as ada", ISTIOD),
        ["deny zone/platform"]
    );
    let on_call = "--as ada --as-group on-call";
    assert_eq!(findings(&folder, on_call, ISTIOD), ["warn zone/platform"]);
    assert_eq!(
        findings(&folder, on_call, &ROUTE.replace("shop", "istio-ingress")),
        ["warn zone/platform", "warn route/timeout"]
    );
}

#[test]
fn break_glass_warns_of_a_held_value_and_keeps_the_record() {
    let folder = staged("breakGlass: [{kind: Group, name: on-call}], unclaimed: precedence");
    folder.write("stage/claim.yaml", "{apiVersion: demarc.dev/v1, kind: Claim, metadata: {name: pool}, spec: {authority: platform, when: held, fields: [$.data.pool], match: {kinds: [ConfigMap]}}}");
    let cases = r#"
defaults:
  kind: ConfigMap
  in: shop
  as: {user: ada, groups: [on-call]}
  before: [{as: {user: flux, groups: [platform-team]}, loop: Kustomization flux-system/p, object: {data: {pool: "20"}}}]
cases:
  - {name: a held value, change: {data: {pool: "50"}}, warn: [ownership/field]}
  - {name: the record, change: {metadata: {annotations: {demarc.dev/declared: null}}}}
"#;
    folder.write("cases.yaml", cases);
    let run = folder.run("test --policy policy --policy stage cases.yaml");
    assert_has(&run.exits(0).stdout, "2 of 2 cases hold");
}

#[test]
fn break_glass_for_everyone_is_an_error() {
    for subject in [
        "{kind: Group, name: 'system:authenticated'}",
        "{kind: User, name: '*'}",
    ] {
        let run =
            staged(&format!("breakGlass: [{subject}]")).run("lint --policy policy --policy stage");
        assert_ne!(run.code, 0);
        assert_has(&(run.stdout + &run.stderr), "every writer past every rule");
    }
}

#[test]
fn break_glass_for_loops_is_an_error() {
    for subject in [
        "{kind: Group, name: 'system:serviceaccounts:shop'}",
        "{kind: User, name: 'system:serviceaccount:*'}",
        "{kind: ServiceAccount, namespace: shop, name: '*'}",
        "{kind: ServiceAccount, namespace: shop, name: flux}",
    ] {
        let run =
            staged(&format!("breakGlass: [{subject}]")).run("lint --policy policy --policy stage");
        assert_ne!(run.code, 0, "{subject}");
        assert_has(&(run.stdout + &run.stderr), " past every rule");
    }
}

#[test]
fn diff_shows_a_mode_that_is_lowered_above_the_meshs() {
    let claim = |mode: &str| {
        format!(
            "{{apiVersion: demarc.dev/v1, kind: Claim, metadata: {{name: web}}, spec: {{authority: platform, mode: {mode}, lifecycle: true, match: {{kinds: [Service]}}}}}}"
        )
    };
    let folder = staged("mode: audit");
    folder.write("a/claim.yaml", claim("enforce"));
    folder.write("b/claim.yaml", claim("warn"));
    folder.write("b/mesh.yaml", "{apiVersion: demarc.dev/v1, kind: Mesh, metadata: {name: test}, spec: {rules: {isolation/host: {mode: audit}}}}");
    let sides = "--base policy --base stage --base a --policy policy --policy stage --policy b";
    let run = folder.run(&format!("diff {sides} --grants-only --fail-on-widening"));
    let shown = run.exits(1).stdout;
    assert_has(&shown, "isolation/host: enforce → audit");
    assert_has(&shown, "Claim web");
}

#[test]
fn diff_knows_that_a_glob_does_not_enforce_the_baselines_audits() {
    let folder = staged("rules: {'*': {mode: enforce}}");
    let run = folder.run("diff --base policy --base stage --policy policy --grants-only");
    assert_has(&run.stdout, "zone/unknown-writer: enforce → audit");
    assert_lacks(&run.stdout, "baseline/rbac");
}

#[test]
fn diff_shows_the_mode_once_and_a_new_way_in() {
    let folder = staged("mode: warn, breakGlass: [{kind: Group, name: on-call}]");
    let merged = folder.run("render --policy policy --policy stage").stdout;
    let shown = folder
        .write("new/all.yaml", merged)
        .run("diff --base policy --policy new --grants-only")
        .stdout;
    assert_has(&shown, "mode: enforce → warn");
    assert_has(&shown, "breakGlass");
    assert_lacks(&shown, "route/timeout");
}
