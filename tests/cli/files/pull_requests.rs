//! What a pull request can hold: links and paths out of the repository, several clusters, and loops
//! that never settle.

use std::net::TcpListener;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::check::findings;
use crate::{Folder, assert_lacks};

const CHECK: &str = "check --policy policy -n shop";
const THEFT: &str = "a.payments.svc.cluster.local";

fn route(host: &str) -> String {
    let spec = json!({"hosts": [host], "http": [{"timeout": "5s", "route": [{"destination": {"host": "web"}}]}]});
    let metadata = json!({"name": "web", "namespace": "shop"});
    json!({"apiVersion": "networking.istio.io/v1", "kind": "VirtualService", "metadata": metadata, "spec": spec})
        .to_string()
}

fn flux(name: &str, path: &str, more: &str) -> String {
    format!(
        "---\n{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: {name}, namespace: shop}}, \
         spec: {{serviceAccountName: flux, prune: true, sourceRef: {{kind: GitRepository, name: shop}}, path: {path}, {more}}}}}\n"
    )
}

/// A Git checkout in `repo/`, and a file beside it that no output may show.
fn checkout() -> Folder {
    let folder = Folder::new();
    folder
        .write("repo/.git/HEAD", "")
        .write("outside/host.txt", "canary.example.org")
        .write("outside/route.yaml", route("canary.example.org"));
    folder
}

fn write_chart(folder: &Folder, template: &str) {
    let release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: shop}, \
        spec: {serviceAccountName: flux, chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: shop}}}}}";
    folder
        .write("repo/release.yaml", release)
        .write(
            "repo/chart/Chart.yaml",
            "{apiVersion: v2, name: web, version: 1.0.0}",
        )
        .write("repo/chart/templates/route.yaml", template);
}

/// An overlay that copies the content of a file into a route's host.
fn write_overlay(folder: &Folder, file: &str) {
    let replacement = json!({
        "source": {"kind": "ConfigMap", "fieldPath": "data.k"},
        "targets": [{"select": {"kind": "VirtualService"}, "fieldPaths": ["spec.hosts.0"]}],
    });
    let kustomization = json!({
        "resources": ["route.yaml"],
        "configMapGenerator": [{"name": "read", "files": [format!("k={file}")]}],
        "replacements": [replacement],
    });
    folder
        .write("repo/app/kustomization.yaml", kustomization.to_string())
        .write("repo/app/route.yaml", route("web"));
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn no_path_leads_an_overlay_out_of_the_checkout() {
    let folder = checkout();
    write_overlay(
        folder.write("repo/host.txt", "inside.example.org"),
        "absent/../../host.txt",
    );
    folder
        .run(&format!("{CHECK} repo"))
        .exits(1)
        .prints("inside.example.org");
    for loops in [String::new(), flux("app", "app", "namePrefix: a-")] {
        write_overlay(
            folder.write("repo/loop.yaml", loops),
            "absent/../../../outside/host.txt",
        );
        let run = folder.run(&format!("{CHECK} repo")).exits(2);
        assert_lacks(&(run.stdout + &run.stderr), "canary");
    }
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn no_link_leads_out_of_the_checkout() {
    let (manifest, chart) = (checkout(), checkout());
    symlink("../outside/route.yaml", manifest.path("repo/route.yaml")).unwrap();
    write_chart(&chart, &route("{{ .Files.Get `.k` }}"));
    symlink("../../outside/host.txt", chart.path("repo/chart/.k")).unwrap();
    for folder in [manifest, chart] {
        let run = folder
            .run(&format!("{CHECK} repo"))
            .exits(2)
            .complains("leads out of the repository");
        assert_lacks(&(run.stdout + &run.stderr), "canary");
    }
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn neither_a_generators_file_nor_a_schema_is_fetched() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("http://{}/a.json", server.local_addr().unwrap());
    let folder = checkout();
    write_overlay(&folder, &url);
    write_chart(&folder, &route(THEFT));
    folder.write(
        "repo/chart/values.schema.json",
        json!({"$ref": url}).to_string(),
    );
    folder
        .run(&format!("{CHECK} repo"))
        .exits(1)
        .prints(THEFT)
        .complains(&format!("{url} is not in these files"));
    assert!(server.accept().is_err());
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn nothing_of_a_chart_passes_in_silence() {
    let behind = |test: &str| format!("{{{{ if {test} }}}}\n{}\n{{{{ end }}}}", route(THEFT));
    let folder = checkout();
    write_chart(&folder, &behind(".Release.IsUpgrade"));
    folder.run(&format!("{CHECK} repo")).exits(1).prints(THEFT);
    write_chart(&folder, &behind(r#"lookup "v1" "Namespace" "" "shop""#));
    folder
        .run(&format!("{CHECK} --fail-on-unrendered repo"))
        .exits(2)
        .complains("`lookup`");
    write_chart(&folder, "");
    folder
        .write(
            "repo/chart/kustomization.yaml",
            "resources: [files/route.yaml]",
        )
        .write("repo/chart/files/route.yaml", route(THEFT));
    folder.run(&format!("{CHECK} repo")).exits(1).prints(THEFT);
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn what_one_cluster_has_stored_is_new_to_another() {
    let folder = Folder::new();
    for (file, host) in [
        ("base/apps/staging", THEFT),
        ("base/apps/prod", "web"),
        ("head/apps/staging", THEFT),
        ("head/apps/prod", THEFT),
    ] {
        folder.write(&format!("{file}/route.yaml"), route(host));
    }
    let actions = || {
        let mut all = findings(
            &folder.run(&format!("{CHECK} -o json --old base head")),
            &["rule", "action"],
        );
        all.retain(|it| it.starts_with("isolation/host"));
        all.sort();
        all
    };
    assert_eq!(actions(), ["isolation/host deny", "isolation/host warn"]);
    for tree in ["base", "head"] {
        for cluster in ["staging", "prod"] {
            let applies = flux("apps", &format!("apps/{cluster}"), "");
            folder.write(&format!("{tree}/clusters/{cluster}/apps.yaml"), applies);
        }
    }
    assert_eq!(actions(), ["isolation/host deny", "isolation/host warn"]);
}

#[test]
fn the_base_may_lie_inside_the_head_and_may_be_broken() {
    let folder = Folder::new();
    let platforms = "{apiVersion: security.istio.io/v1, kind: PeerAuthentication, metadata: {name: strict, namespace: shop}}";
    folder
        .write("repo/base/strict.yaml", platforms)
        .write("repo/web.yaml", route("web"));
    let check = format!("{CHECK} --as system:serviceaccount:shop:flux --old repo/base repo");
    folder.run(&check).exits(1).prints("delete");
    folder.write("repo/base/strict.yaml", "apiVersion: [");
    folder
        .run(&check)
        .exits(0)
        .complains("a part of --old is left out");
    folder
        .run(&format!("{CHECK} --old absent repo/web.yaml"))
        .exits(2);
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn loops_that_change_themselves_for_ever_are_an_error() {
    let growing = |name: &str| {
        flux(
            name,
            "loops",
            &format!("postBuild: {{substitute: {{x: '${{x}}{name}'}}}}"),
        )
    };
    Folder::new()
        .write("repo/loops/all.yaml", growing("a") + &growing("b"))
        .run(&format!("{CHECK} repo"))
        .exits(2)
        .complains("is different each time");
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn what_flux_is_told_to_keep_is_not_taken_for_deleted() {
    let folder = Folder::new();
    for tree in ["base", "head"] {
        folder
            .write(&format!("{tree}/loop.yaml"), flux("app", "app", ""))
            .write(&format!("{tree}/app/web.yaml"), route("web"));
    }
    for (prune, status) in [("enabled", 1), ("disabled", 0)] {
        let metadata = json!({"name": "strict", "namespace": "shop", "annotations": {"kustomize.toolkit.fluxcd.io/prune": prune}});
        let platforms = json!({"apiVersion": "security.istio.io/v1", "kind": "PeerAuthentication", "metadata": metadata});
        folder
            .write("base/app/strict.yaml", platforms.to_string())
            .run(&format!("{CHECK} --old base head"))
            .exits(status);
    }
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn a_chart_whose_values_cannot_be_told_is_not_judged_with_its_own() {
    let url = "https://git.example/shop/deploy";
    let own =
        json!({"repoURL": url, "path": "chart", "helm": {"valueFiles": ["$other/values.yaml"]}});
    let other = json!({"repoURL": "https://git.example/shop/values", "ref": "other"});
    let set = |generator| json!({"generators": [generator], "template": {"spec": {"source": own}}});
    let many = json!({"list": {"elements": vec![json!({}); 10_001]}});
    for (kind, spec, status, words) in [
        (
            "Application",
            json!({"sources": [own, other]}),
            0,
            "is not in these files",
        ),
        (
            "ApplicationSet",
            set(json!({"clusters": {}})),
            0,
            "`clusters`",
        ),
        ("ApplicationSet", set(many), 2, "over 10000 Applications"),
    ] {
        let folder = checkout();
        write_chart(&folder, &route(THEFT));
        let metadata = json!({"name": "web", "namespace": "argocd"});
        let one = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec});
        folder
            .write("repo/release.yaml", one.to_string())
            .run(&format!("{CHECK} repo"))
            .exits(status)
            .complains(words);
    }
}
