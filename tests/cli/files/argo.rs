//! Applications, held against what a real Argo CD stored. `tests/e2e/record-argo` records that again.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::check::findings;
use crate::{Folder, Run};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/files/argo");
const PLATFORM: &str = "{apiVersion: demarc.dev/v1, kind: Authority, metadata: {name: platform}, spec: {subjects: []}}";
const URL: &str = "https://git.example/shop/deploy";

fn stored() -> Vec<Value> {
    let lines = fs::read_to_string(format!("{FIXTURE}/stored.jsonl")).unwrap();
    let parse = |line| serde_json::from_str(line).unwrap();
    lines.lines().map(parse).collect()
}

fn repository() -> Folder {
    let (folder, root) = (Folder::new(), Path::new(FIXTURE).join("repository"));
    // A write outside a tenant's zone would be refused before any Rule is asked.
    folder.write("policy/teams.yaml", PLATFORM);
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(&root).unwrap().display();
            folder.write(&format!("repo/{name}"), fs::read(entry.path()).unwrap());
        }
    }
    folder
}

fn add_rule(folder: &Folder, name: &str, condition: &str, validations: Vec<Value>) {
    let kinds = [
        "ConfigMap",
        "Namespace",
        "Deployment.apps",
        "CustomResourceDefinition.apiextensions.k8s.io",
        "Application.argoproj.io",
        "ApplicationSet.argoproj.io",
        "AppProject.argoproj.io",
    ];
    let rule = json!({"apiVersion": "demarc.dev/v1", "kind": "Rule", "metadata": {"name": name}, "spec": {
        "match": {"kinds": kinds},
        "matchConditions": [{"name": "chosen", "expression": condition}],
        "validations": validations,
    }});
    folder.write(&format!("policy/{name}.yaml"), rule.to_string());
}

/// Each object that a Rule has refused, with the message.
fn refused(run: &Run) -> BTreeSet<String> {
    let all = findings(run, &["rule", "object", "message"]);
    let own = all.iter().filter(|it| it.starts_with("custom/"));
    own.map(|it| it.split_once(' ').unwrap().1.to_owned())
        .collect()
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn check_judges_the_objects_that_argo_cd_stored_as_the_same_users() {
    let folder = repository();
    let user = json!({"expression": "false", "messageExpression": "request.userInfo.username"});
    let any_user = json!({"expression": "false", "message": "judged"});
    add_rule(&folder, "all", "true", vec![user, any_user]);
    let mut expected = BTreeSet::new();
    for one in stored() {
        let id = one["id"].as_str().unwrap();
        expected.insert(format!("{id} {}", one["user"].as_str().unwrap()));
        expected.insert(format!("{id} judged"));
    }
    let run = folder.run("check --policy policy -o json --fail-on-unrendered repo");
    let judged = refused(&run.exits(1));
    let differing = Vec::from_iter(judged.symmetric_difference(&expected));
    assert!(differing.is_empty(), "{differing:#?}");
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn each_object_has_the_fields_that_argo_cd_stored() {
    let folder = repository();
    let mut expected = BTreeSet::new();
    for (index, one) in stored().iter().enumerate() {
        let (id, object) = (one["id"].as_str().unwrap(), &one["object"]);
        let (kind, place) = id.split_once(' ').unwrap();
        let (namespace, name) = place.split_once('/').unwrap_or(("", place));
        let mut condition = format!("object.kind == '{kind}' && request.name == '{name}'");
        if !namespace.is_empty() {
            condition += &format!(" && request.namespace == '{namespace}'");
        }
        let mut validations = vec![json!({"expression": "false", "message": "compared"})];
        let fields =
            "apiVersion data spec metadata.labels metadata.annotations metadata.finalizers";
        for field in fields.split(' ') {
            let expression = match object.pointer(&format!("/{}", field.replace('.', "/"))) {
                Some(value) => format!("object.{field} == {value}"),
                None => format!("!has(object.{field})"),
            };
            validations
                .push(json!({"expression": expression, "message": format!("has another {field}")}));
        }
        add_rule(&folder, &format!("object-{index}"), &condition, validations);
        expected.insert(format!("{id} compared"));
    }
    let judged = refused(&folder.run("check --policy policy -o json repo").exits(1));
    let differing = Vec::from_iter(judged.symmetric_difference(&expected));
    assert!(differing.is_empty(), "{differing:#?}");
}

fn check(folder: &Folder, kind: &str, spec: Value) -> Run {
    let metadata = json!({"name": "web", "namespace": "argocd"});
    let object = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec});
    folder
        .write("repo/loop.json", object.to_string())
        .run("check --policy policy repo")
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn a_source_that_needs_more_is_named_and_one_that_argo_cd_refuses_is_an_error() {
    let folder = Folder::new();
    folder
        .write(
            "repo/chart/Chart.yaml",
            "{apiVersion: v2, name: web, version: 1.0.0}",
        )
        .write(
            "repo/made/kustomization.yaml",
            "resources: [generated.yaml]",
        );
    let with = |path: &str, tool: &str, settings: Value| {
        let plugin = json!({"repoURL": URL, "path": "made", "plugin": {}});
        let source = json!({"repoURL": URL, "path": path, tool: settings});
        check(&folder, "Application", json!({"sources": [plugin, source]}))
    };
    let remote =
        json!({"valueFiles": ["https://values.example/a.yaml"], "ignoreMissingValueFiles": true});
    with("chart", "helm", remote)
        .exits(0)
        .complains("a plugin renders made")
        .complains("the values in https://values.example/a.yaml are not in these files");
    let revision = json!({"parameters": [{"name": "tag", "value": "$ARGOCD_APP_REVISION"}]});
    with("chart", "helm", revision)
        .exits(0)
        .complains("the commit is not known yet");
    with("made", "helm", json!({"releaseName": "a"}))
        .exits(2)
        .complains("has no Chart.yaml");
    folder.write(
        "repo/chart/.argocd-source.yaml",
        "directory: {recurse: true}",
    );
    with("chart", "helm", json!({"releaseName": "a"}))
        .exits(2)
        .complains("only one of helm, kustomize, directory and plugin");
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn a_set_that_needs_more_is_named_and_one_that_argo_cd_refuses_is_an_error() {
    let folder = Folder::new();
    let with = |generator: &Value, name: &str| {
        let spec = json!({
            "goTemplate": true, "goTemplateOptions": ["missingkey=error"],
            "generators": [generator], "template": {"metadata": {"name": name}},
        });
        check(&folder, "ApplicationSet", spec)
    };
    let list = json!({"list": {"elements": vec![json!({"team": "shop"}); 101]}});
    with(&list, "{{ slugify .team }}")
        .exits(0)
        .complains("function \"slugify\" not defined");
    with(&list, "{{ .taem }}")
        .exits(2)
        .complains("a parameter of \"{{ .taem }}\" is missing");
    with(&list, "{{ .team }}")
        .exits(2)
        .complains("two Applications called \"shop\"");
    with(&json!({"matrix": {"generators": [list, list]}}), "a")
        .exits(2)
        .complains("over 10000 Applications");
}

#[test]
fn what_argo_cd_never_prunes_is_not_taken_for_deleted() {
    let folder = Folder::new();
    let route = |name: &str, options: &str| {
        let metadata = json!({"name": name, "namespace": "payments", "annotations": {"argocd.argoproj.io/sync-options": options}});
        json!({"apiVersion": "networking.istio.io/v1", "kind": "VirtualService", "metadata": metadata})
    };
    let application = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "web", "namespace": "shop"},
        "spec": {
            "source": {"repoURL": URL, "path": "app"}, "destination": {"namespace": "payments"},
            "syncPolicy": {"syncOptions": ["CreateNamespace=true"], "managedNamespaceMetadata": {}},
        },
    });
    folder
        .write("old/loop.json", application.to_string())
        .write(
            "old/app/a.json",
            route("kept", "Validate=false, Prune=false").to_string(),
        )
        .write("old/app/b.json", route("pruned", "").to_string())
        .write("new/empty.yaml", "");
    let run = folder.run(&format!(
        "check --policy policy -o json --as {} --old old new",
        crate::SHOP
    ));
    let mut objects = findings(&run.exits(1), &["object"]);
    objects.retain(|it| !it.starts_with("Application "));
    assert_eq!(objects, ["VirtualService payments/pruned"]);
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn a_broken_file_is_an_error_only_if_the_application_reads_it() {
    let folder = Folder::new();
    folder.write("repo/app/broken.yaml", "apiVersion: [");
    let spec = json!({"source": {"repoURL": URL, "path": "app"}});
    check(&folder, "Application", spec.clone()).exits(2);
    folder.write("repo/app/kustomization.yaml", "resources: []");
    check(&folder, "Application", spec)
        .exits(0)
        .complains("broken.yaml: the kustomization that a loop builds here does not list it");
}
