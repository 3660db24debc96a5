//! Manifests as people have them: long, repetitive, piped from jq, or not yet rendered.

mod argo;
mod flux;
mod loops;
mod pull_requests;

use serde_json::Value;

use crate::check::findings;
use crate::{Folder, Run};

const CHECK: &str = "check --policy policy -o json";
const ROUTE: &str = "\
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: web, namespace: shop}
spec:
  hosts: [web]
  http: [{route: [{destination: {host: web}}]}]
";

fn lines_of(content: &str) -> Vec<String> {
    findings(
        &Folder::new()
            .write("a.yaml", content)
            .run(&format!("{CHECK} a.yaml"))
            .exits(1),
        &["line"],
    )
}

#[test]
fn no_budget_of_the_parser_stops_an_ordinary_file() {
    assert_eq!(
        lines_of(&ROUTE.replace(
            "spec:\n",
            &format!("spec:\n{}", "  # a note\n".repeat(5000))
        )),
        ["5006"]
    );
    let merges = format!(
        "  base: &base {{a: 1}}\n  more: [{}]\n",
        "{<<: *base},".repeat(60_000)
    );
    assert_eq!(lines_of(&(ROUTE.to_owned() + &merges)), ["6"]);
    let anchors: String = (0..60_000).map(|number| format!("&a{number} 1,")).collect();
    assert_eq!(lines_of(&format!("{ROUTE}  more: [{anchors}]\n")), ["6"]);
}

#[test]
fn a_repeated_key_is_named_and_voids_only_its_document() {
    let stream = format!(
        "{}---\n{ROUTE}",
        ROUTE.replace("name: web,", "labels: {app: a, app: b}, name: other,")
    );
    let run = Folder::new()
        .pipe(&format!("{CHECK} -"), stream)
        .exits(2)
        .complains("the key \"app\" is repeated");
    assert_eq!(run.json()["errors"][0]["line"], 3);
    assert_eq!(findings(&run, &["object"]), ["VirtualService shop/web"]);
}

#[test]
fn reads_json_objects_one_after_another() {
    let route: Value = serde_saphyr::from_str(ROUTE).unwrap();
    assert_eq!(
        lines_of(&format!("{route}\n{route}{route}\r\n")),
        ["1", "2", "2"]
    );
    assert_eq!(lines_of(&format!("{route:#}\n{route:#}\n")).len(), 2);
}

/// A sound base, one overlay that takes a neighbour's service, and one whose patch is no whole object.
fn overlays() -> Folder {
    let folder = Folder::new();
    folder.write(
        "app/base/route.yaml",
        ROUTE.replace("[{route", "[{timeout: 5s, route"),
    );
    folder.write("app/base/kustomization.yaml", "resources: [route.yaml]");
    folder.write(
        "app/bad/host.yaml",
        "- {op: replace, path: /spec/hosts/0, value: a.payments.svc.cluster.local}",
    );
    folder.write(
        "app/bad/kustomization.yaml",
        "resources: [../base]\npatches: [{path: host.yaml, target: {name: web}}]",
    );
    folder.write(
        "app/good/hosts.yaml",
        ROUTE
            .replace("  http: [{route: [{destination: {host: web}}]}]\n", "")
            .replace("[web]", "[cart]"),
    );
    folder.write(
        "app/good/kustomization.yaml",
        "resources: [../base]\npatches: [{path: hosts.yaml}]",
    );
    folder.write(
        "chart/Chart.yaml",
        "{apiVersion: v2, name: web, version: 1.0.0}",
    );
    folder.write("chart/values.yaml", "name: web").write(
        "chart/templates/a.yaml",
        ROUTE.replace("name: web", "name: {{ .Values.name }}"),
    );
    folder
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn renders_overlays_and_charts() {
    let folder = overlays();
    let found = |paths: &str, status: i32| {
        findings(
            &folder.run(&format!("{CHECK} {paths}")).exits(status),
            &["rule", "file"],
        )
    };
    assert_eq!(found("app", 1), ["isolation/host app/bad/host.yaml"]);
    assert_eq!(found("app/bad/kustomization.yaml", 1).len(), 1);
    assert!(found("app/good", 0).is_empty());
    assert_eq!(found("chart", 1), ["route/timeout chart/templates/a.yaml"]);
    folder
        .run("map --policy policy --repo shop=app/bad -o json")
        .exits(1)
        .prints("a.payments.svc.cluster.local");
    folder.write("app/good/kustomization.yaml", "resources: [../absent]");
    folder
        .run(&format!("{CHECK} app/good"))
        .exits(2)
        .complains("cannot render app/good");
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn no_manifest_is_lost_beside_an_overlay_or_a_chart() {
    let folder = overlays();
    folder
        .write(
            "named/kustomization.yaml",
            "{namespace: shop, resources: [../app/base]}",
        )
        .write("named/shop/a.yaml", ROUTE);
    folder
        .write("hidden/kustomization.yaml", "resources: [.a.yaml]")
        .write("hidden/.a.yaml", ROUTE);
    folder
        .write("odd/kustomization.yaml", "resources: [a.tpl]")
        .write("odd/a.tpl", ROUTE);
    folder.write("chart/a.yaml", ROUTE.replace("name: web", "name: beside"));
    for (path, file) in [
        ("named", "named/shop/a.yaml"),
        ("hidden", "hidden/.a.yaml"),
        ("odd", "odd (rendered)"),
        ("chart", "chart/a.yaml"),
    ] {
        let files = findings(&folder.run(&format!("{CHECK} {path}")).exits(1), &["file"]);
        assert!(files.contains(&file.to_owned()), "{files:?}");
    }
    folder
        .write("circle/a/kustomization.yaml", "resources: [../b]")
        .write("circle/b/kustomization.yaml", "resources: [../a]");
    folder
        .run(&format!("{CHECK} circle"))
        .exits(2)
        .complains("cannot render circle/a");
}

#[test]
fn without_the_tool_it_stops_and_says_how() {
    let folder = overlays();
    let check = |path: &str| {
        Run::from(
            folder
                .command(&format!("{CHECK} {path}"))
                .env("PATH", folder.path("absent"))
                .output()
                .unwrap(),
        )
    };
    check("app")
        .exits(2)
        .complains("app/bad is a Kustomize overlay")
        .complains("Install kustomize or kubectl");
    check("chart")
        .exits(2)
        .complains("pass the output of `helm template`");
    check("app/base").exits(0);
}
