//! A policy in several folders, or on standard input.

use serde_json::{Value, json};

use crate::local_server::LocalServer;
use crate::{Folder, TEAMS, assert_has, assert_lacks};

const BOTH: &str = "--policy policy --policy east";

fn document(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: demarc.dev/v1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec:\n  {spec}\n"
    )
}

fn layered() -> Folder {
    let folder = Folder::new();
    folder.write(
        "east/shop.yaml",
        document("Tenant", "shop", "hosts: [east.example.com]"),
    );
    folder.write(
        "east/payments.yaml",
        document("Tenant", "payments", "rules: {route/timeout: null}"),
    );
    folder.write(
        "east/lab.yaml",
        document("Tenant", "lab", "namespaces: [lab]"),
    );
    folder
}

fn digest(folder: &Folder, flags: &str) -> Value {
    let digest = folder.run(&format!("lint -o json {flags}")).exits(0).json()["digest"].take();
    assert!(digest.is_string());
    digest
}

#[test]
fn a_later_folder_patches_and_adds() {
    let documents: Vec<Value> =
        serde_saphyr::from_multiple(&layered().run(&format!("render {BOTH}")).exits(0).stdout)
            .unwrap();
    let spec = |name: &str| {
        &documents
            .iter()
            .find(|it| it["metadata"]["name"] == name)
            .unwrap()["spec"]
    };
    assert_eq!(
        *spec("shop"),
        json!({"namespaces": ["shop"], "hosts": ["east.example.com"]})
    );
    assert_eq!(
        spec("payments")["rules"],
        json!({"isolation/export": {"default": "private"}})
    );
    assert_eq!(*spec("lab"), json!({"namespaces": ["lab"]}));
}

#[test]
fn the_stream_the_chart_and_the_server_have_the_same_digest() {
    let folder = layered();
    let expected = digest(&folder, BOTH);
    assert_ne!(digest(&folder, "--policy policy"), expected);
    let stream = folder.run(&format!("render {BOTH}")).exits(0).stdout;
    assert_eq!(
        folder
            .pipe("lint -o json --policy -", stream)
            .exits(0)
            .json()["digest"],
        expected
    );
    let values: Value = serde_saphyr::from_str(
        &folder
            .run(&format!("registration {BOTH} -o helm-values"))
            .exits(0)
            .stdout,
    )
    .unwrap();
    folder.write(
        "mounted/policy.yaml",
        values["policy"]["files"]["policy.yaml"].as_str().unwrap(),
    );
    assert_eq!(digest(&folder, "--policy mounted"), expected);

    let server = LocalServer::start(folder, "--policy east --dev-cert-out tls.crt");
    assert_eq!(
        server.get("/status").1.parse::<Value>().unwrap()["policy"],
        expected
    );
}

#[test]
fn an_error_points_into_the_file_that_set_the_value() {
    let folder = layered();
    folder.write(
        "east/shop.yaml",
        document(
            "Tenant",
            "shop",
            "egress: [a.example]\n  hosts: ['a b']\n  hots: []",
        ),
    );
    folder.write(
        "east/mesh.yaml",
        document("Mesh", "test", "rules: {route/timeout: {default: 1h}}"),
    );
    folder.write(
        "east/extra.yaml",
        document("Authority", "extra", "subjects: []"),
    );
    let problems = folder.run(&format!("lint -o json {BOTH}")).exits(1).json();
    let places = crate::items(&problems["problems"])
        .iter()
        .map(|it| format!("{}:{}", it["file"].as_str().unwrap(), it["line"]));
    let places = std::collections::BTreeSet::from_iter(places);
    assert_eq!(
        Vec::from_iter(places),
        [
            "east/mesh.yaml:6",
            "east/shop.yaml:7",
            "east/shop.yaml:8",
            "policy/mesh.yaml:6"
        ]
    );
}

#[test]
fn one_folder_still_may_not_have_a_document_twice() {
    let folder = layered();
    folder.write(
        "east/twice.yaml",
        document("Tenant", "shop", "namespaces: [other]"),
    );
    folder
        .run(&format!("lint {BOTH}"))
        .exits(1)
        .prints("another Authority or Tenant is called \"shop\"");
}

#[test]
fn a_kustomization_and_cases_are_no_part_of_the_policy() {
    let folder = Folder::new();
    let before = digest(&folder, "--policy policy");
    folder.write(
        "policy/kustomization.yaml",
        "configMapGenerator: [{name: policy, files: [mesh.yaml]}]",
    );
    folder.write("policy/cases.yaml", "cases: []");
    assert_eq!(digest(&folder, "--policy policy"), before);
    let values = folder
        .run("registration --policy policy -o helm-values")
        .exits(0)
        .stdout;
    ["kustomization.yaml", "cases.yaml"]
        .iter()
        .for_each(|name| assert_lacks(&values, name));
    folder
        .pipe("lint --policy -", "")
        .exits(2)
        .complains("standard input is empty");
}

fn spec_of_shop(folder: &Folder) -> Value {
    let rendered = folder.run(&format!("render {BOTH}")).exits(0).stdout;
    let documents: Vec<Value> = serde_saphyr::from_multiple(&rendered).unwrap();
    let mut all = documents.into_iter();
    all.find(|it| it["metadata"]["name"] == "shop").unwrap()["spec"].take()
}

#[test]
fn add_and_remove_follow_the_earlier_list() {
    let folder = Folder::new();
    let edits = "hosts: {add: [east.example.com, b.example.com], remove: [a.example.com]}\n  egress: {add: [api.test]}";
    folder.write("east/shop.yaml", document("Tenant", "shop", edits));
    for (base, merged) in [
        (
            "a.example.com, b.example.com, c.example.com",
            json!(["b.example.com", "c.example.com", "east.example.com"]),
        ),
        (
            "a.example.com",
            json!(["east.example.com", "b.example.com"]),
        ),
    ] {
        folder.write("policy/teams.yaml", TEAMS.replace("shop.example.com", base));
        let spec = spec_of_shop(&folder);
        assert_eq!(
            (&spec["hosts"], &spec["egress"]),
            (&merged, &json!(["api.test"]))
        );
    }
}

#[test]
fn warns_of_a_removal_that_removes_nothing_and_of_a_repeated_list() {
    for (spec, warning) in [
        ("hosts: {remove: [shpo.example.com]}", "nothing is removed"),
        (
            "hosts: [shop.example.com, east.example.com]",
            "repeats the earlier layer's list",
        ),
        ("hosts: {add: ['not a host']}", "east/shop.yaml:6"),
    ] {
        let folder = Folder::new();
        folder.write("east/shop.yaml", document("Tenant", "shop", spec));
        let run = folder.run(&format!("lint {BOTH}"));
        assert_has(&(run.stdout + &run.stderr), warning);
    }
}

#[test]
fn an_edit_that_would_change_what_a_match_means_is_an_error() {
    let exception = |spec| document("Exception", "slow", spec);
    let base = "reason: r\n  rules: [route/timeout]\n  match: {namespaces: [shop], selector: {matchExpressions: [{key: a, operator: Exists}]}}";
    for (spec, error) in [
        ("match: {names: {remove: [web]}}", "Write the whole list"),
        ("match: {kinds: {add: [HTTPRoute]}}", "Write the whole list"),
        (
            "match: {selector: {matchExpressions: {remove: [{key: a, operator: Exists}]}}}",
            "the last requirement",
        ),
    ] {
        let folder = Folder::new();
        folder.write("policy/slow.yaml", exception(base));
        folder.write("east/slow.yaml", exception(spec));
        let run = folder.run(&format!("render {BOTH}")).exits(2);
        assert_has(&run.stderr, error);
    }
}
