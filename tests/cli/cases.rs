//! `demarc test`, and the project's own verdict cases through it.

use crate::check::findings;
use crate::support::ROOT;
use crate::{Folder, Run, assert_lacks, committed};

const ROUTE: &str = "spec: {hosts: [web], http: [{route: [{destination: {host: web}}]}]}";

fn test(folder: &Folder, case: &str, flags: &str) -> Run {
    let defaults = "defaults: {as: shop/flux, in: shop, kind: VirtualService}";
    folder.write(
        "cases.yaml",
        format!("{defaults}\ncases:\n  - {{name: one, {case}}}\n"),
    );
    folder.run(&format!("test cases.yaml {flags}"))
}

#[test]
fn every_verdict_case_of_the_project_holds() {
    let run = Folder::new()
        .run(&format!("test {ROOT}/tests/cases"))
        .exits(0);
    let count: usize = run
        .stdout
        .lines()
        .last()
        .unwrap()
        .split(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(count > 1000, "{count}");
}

#[test]
fn the_starter_and_a_draft_come_with_cases() {
    let folder = Folder::new();
    folder
        .run(&format!("test --policy {ROOT}/policies"))
        .exits(0)
        .prints("cases hold");
    folder.run("init draft").exits(0);
    folder.run("test --policy draft").exits(0).prints("1 of 1");
}

#[test]
fn each_wrong_expectation_fails_at_its_line_with_what_was_got() {
    let patched = "as: payments/flux, in: payments";
    for (case, words) in [
        (
            ROUTE.to_owned(),
            "expected admitted, got denied by route/timeout spec.http[0].timeout",
        ),
        (
            format!("{ROUTE}, deny: [route/timeout spec.hosts]"),
            "expected denied by route/timeout spec.hosts, got",
        ),
        (
            format!("{ROUTE}, deny: [route/timeout, isolation/host]"),
            "expected denied by route/timeout, isolation/host",
        ),
        (
            format!("{ROUTE}, deny: [route/time]"),
            "expected denied by route/time, got",
        ),
        (
            format!("{ROUTE}, deny: [route/timeout], says: [banana]"),
            "expected the denial to say \"banana\"",
        ),
        (
            format!("{ROUTE}, deny: [route/timeout], warn: [route/subsets]"),
            "expected warnings of [\"route/subsets\"]",
        ),
        (
            "spec: {hosts: [web]}, deny: [route/timeout]".to_owned(),
            "got admitted",
        ),
        (
            "spec: {hosts: [web]}, warn: [route/subsets]".to_owned(),
            "expected warnings of [\"route/subsets\"], got []",
        ),
        (
            "spec: {hosts: [web]}, patched: {spec: {a: 1}}".to_owned(),
            "expected 1 to be stored at /spec/a, got nothing",
        ),
        (
            format!("{ROUTE}, {patched}"),
            "expected nothing to be stored at /spec/http/0/timeout, got \"20s\"",
        ),
    ] {
        test(&Folder::new(), &case, "")
            .exits(1)
            .prints(words)
            .prints("cases.yaml:3:")
            .prints("0 of 1 case hold");
    }
}

#[test]
fn a_failure_comes_in_each_format_of_check() {
    let folder = Folder::new();
    assert_eq!(
        findings(
            &test(&folder, ROUTE, "-o json").exits(1),
            &["rule", "file", "line"]
        ),
        ["test/failed cases.yaml 3"]
    );
    test(&folder, ROUTE, "-o github")
        .exits(1)
        .prints("::error file=cases.yaml,line=3,");
    test(&folder, ROUTE, "-o junit")
        .exits(1)
        .prints("name=\"demarc test\"")
        .prints("<failure");
    assert_eq!(
        test(&folder, ROUTE, "-o sarif").exits(1).json()["runs"][0]["results"][0]["ruleId"],
        "test/failed"
    );
}

#[test]
fn a_case_that_cannot_be_read_is_an_error() {
    for (case, words) in [
        ("spec: {}, denny: [a]", "Did you mean `deny`?"),
        ("old: {}", "a case needs `spec`, `object` or `file`"),
        ("spec: {}, as: shop", "`as` is NAMESPACE/ACCOUNT"),
        (
            "spec: {}, kind: VirtualServise",
            "Did you mean `VirtualService`?",
        ),
        ("spec: {}, at: soon", "is no date or time"),
        ("file: absent.yaml", "cannot read absent.yaml"),
    ] {
        test(&Folder::new(), case, "")
            .exits(2)
            .complains(words)
            .complains("cases.yaml:3:");
    }
    Folder::new()
        .run("test --policy policy")
        .exits(2)
        .complains("there is no file with `cases`");
}

#[test]
fn a_key_that_would_be_passed_over_is_an_error() {
    let folder = Folder::new();
    folder.write(
        "web.yaml",
        "{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: web, namespace: shop}}",
    );
    test(
        &folder,
        "file: web.yaml, kind: VirtualService, named: web, in: shop",
        "",
    )
    .exits(0);
    for (case, words) in [
        (
            "spec: {}, deny: [route/timeout], patched: {spec: {a: 1}}",
            "only one of `deny` and `patched`",
        ),
        ("spec: {}, says: ['']", "`says` may not be empty"),
        (
            "file: web.yaml, kind: DestinationRule",
            "has 0 such objects",
        ),
        ("file: web.yaml, named: api", "has 0 such objects"),
        (
            "file: web.yaml, in: payments",
            "`in` is \"payments\", but the object has \"shop\"",
        ),
        (
            "file: web.yaml, apiVersion: networking.istio.io/v1beta1",
            "`apiVersion` is",
        ),
        (
            "named: api, object: {metadata: {name: web}}",
            "`named` is \"api\", but the object has \"web\"",
        ),
        (
            "spec: {}, object: {}",
            "`spec` has no effect beside `object`",
        ),
        (
            "old: {}, change: {}, spec: {}",
            "`spec` has no effect beside `change`",
        ),
        (
            "old: {}, change: {}, loop: HelmRelease shop/web",
            "`loop` has no effect beside `change`",
        ),
        (
            "spec: {}, loop: Pipeline shop/web",
            "`loop` is Kustomization, HelmRelease or Application",
        ),
        (
            "spec: {}, loop: HelmRelease shop/web, subResource: status",
            "only one of `loop` and `subResource`",
        ),
        (
            "spec: {}, before: [{as: shop/flux, loop: HelmRelease shop/web, spec: {}}]",
            "`before` needs `loop`",
        ),
        (
            "change: {}, before: [{as: shop/flux, loop: HelmRelease shop/web}]",
            "exactly one of `spec`",
        ),
        (
            "change: {}, before: [{as: payments/flux, loop: HelmRelease payments/web, spec: {}}]",
            "`before[0]` is refused: [zone/tenant]",
        ),
        (
            "old: {}, change: {}, delete: true",
            "`change` has no effect beside `delete`",
        ),
    ] {
        test(&folder, case, "")
            .exits(2)
            .complains(words)
            .complains("cases.yaml:3:");
    }
}

#[test]
fn takes_a_manifest_and_a_time_and_lists_what_is_untouched() {
    let folder = Folder::new();
    let spec = "{rules: ['route/*', 'isolation/*'], reason: old, match: {namespaces: [shop]}, expires: 2030-01-31}";
    folder.write(
        "policy/old.yaml",
        format!(
            "{{apiVersion: demarc.dev/v1, kind: Exception, metadata: {{name: old}}, spec: {spec}}}"
        ),
    );
    folder.write("route.yaml", committed("examples/tutorial/route.yaml"));
    assert_lacks(
        &test(&folder, "file: route.yaml, at: 2030-01-30", "")
            .exits(0)
            .stdout,
        "No case touches",
    );
    let expired = "file: route.yaml, at: 2030-01-31, deny: [route/timeout, isolation/host, isolation/gateway]";
    test(&folder, expired, "")
        .exits(0)
        .prints("No case touches:\n  Exception old\n");
    test(
        &folder,
        "file: route.yaml, delete: true, as: payments/flux, deny: [zone/tenant]",
        "",
    )
    .exits(0);
}
