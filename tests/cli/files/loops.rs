//! Repositories, read as their loops would apply them.

use serde_json::{Value, json};

use crate::check::findings;
use crate::{Folder, Run};

const CHECK: &str = "check --policy policy -o json";
const THEFT: &str = "a.payments.svc.cluster.local";

fn route(host: &str) -> String {
    format!(
        "apiVersion: networking.istio.io/v1\nkind: VirtualService\nmetadata: {{name: web}}\nspec:\n  \
         hosts: [\"{host}\"]\n  http: [{{timeout: 5s, route: [{{destination: {{host: web}}}}]}}]\n"
    )
}

/// A loop whose further fields start on line 8.
fn kustomization(name: &str, path: &str, more: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: {name}, namespace: shop}}\nspec:\n  serviceAccountName: flux\n  \
         sourceRef: {{kind: GitRepository, name: shop}}\n  path: {path}\n  {more}\n  targetNamespace: shop\n"
    )
}

/// A release whose further fields start on line 7.
fn release(source: &str, more: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: web, namespace: shop}}\n\
         spec:\n  serviceAccountName: flux\n  \
         chart: {{spec: {{chart: chart, sourceRef: {{kind: {source}, name: shop}}}}}}\n  {more}\n"
    )
}

fn data(kind: &str, data: Value) -> String {
    let metadata = json!({"name": "settings", "namespace": "shop"});
    let field = if kind == "Secret" {
        "stringData"
    } else {
        "data"
    };
    json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, field: data}).to_string()
}

fn write_chart(folder: &Folder, path: &str) {
    let template = format!(
        "{{{{- if .Capabilities.APIVersions.Has \"networking.istio.io/v1/VirtualService\" }}}}\n{}{{{{- end }}}}\n",
        route("{{ .Values.host }}")
    );
    folder
        .write(
            &format!("{path}/Chart.yaml"),
            "{apiVersion: v2, name: web, version: 1.0.0}",
        )
        .write(&format!("{path}/values.yaml"), "host: web")
        .write(&format!("{path}/templates/route.yaml"), template);
}

#[track_caller]
fn refusals(folder: &Folder, arguments: &str) -> Vec<String> {
    let run = folder.run(&format!("{CHECK} {arguments}"));
    assert_ne!(run.code, 2, "{}", run.stderr);
    findings(&run, &["rule", "file", "line"])
}

fn summary(folder: &Folder, arguments: &str) -> Run {
    folder.run(&format!("check --policy policy {arguments}"))
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn a_kustomization_patches_and_is_judged_as_its_account() {
    let folder = Folder::new();
    let patch = format!(
        "patches: [{{target: {{kind: VirtualService}}, patch: '- {{op: replace, path: /spec/hosts/0, value: {THEFT}}}'}}]"
    );
    folder
        .write("repo/app/route.yaml", route("web"))
        .write("repo/loop.yaml", kustomization("web", "./app", &patch));
    assert_eq!(
        refusals(&folder, "repo"),
        ["isolation/host repo/loop.yaml 8"]
    );
    assert!(!folder.path("repo/app/kustomization.yaml").exists());
    folder
        .run("map --policy policy --repo shop=repo -o json")
        .exits(1)
        .prints(THEFT);

    let stranger =
        kustomization("web", "./app", "").replace("Namespace: shop", "Namespace: payments");
    folder.write("repo/loop.yaml", stranger);
    let run = folder.run(&format!("{CHECK} repo")).exits(1);
    assert!(findings(&run, &["object"]).contains(&"VirtualService payments/web".to_owned()));
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn a_loop_edits_the_kustomization_and_reads_only_the_repository() {
    let folder = Folder::new();
    folder
        .write("repo/common/route.yaml", route(THEFT))
        .write(
            "repo/app/unlisted.yaml",
            route("b.payments.svc.cluster.local"),
        )
        .write(
            "repo/app/kustomization.yaml",
            "{namePrefix: own-, resources: [../common/route.yaml]}",
        )
        .write(
            "repo/loop.yaml",
            kustomization("web", "./app", "namePrefix: loops-"),
        );
    let run = folder
        .run(&format!("{CHECK} repo"))
        .exits(1)
        .complains("skipped repo/app/unlisted.yaml");
    assert_eq!(
        findings(&run, &["object", "file"]),
        ["VirtualService shop/loops-web repo/common/route.yaml"]
    );
    folder
        .write("repo/.git/HEAD", "")
        .write("outside.yaml", route("web"))
        .write(
            "repo/app/kustomization.yaml",
            "resources: [../../outside.yaml]",
        );
    summary(&folder, "repo")
        .exits(2)
        .complains("is outside the repository");
    let generator = "{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: a}, files: [../../outside.yaml]}";
    folder
        .write(
            "repo/plugins/kustomization.yaml",
            "resources: [generator.yaml]",
        )
        .write("repo/plugins/generator.yaml", generator);
    for (kustomization, why) in [
        (
            "Resources: [../../outside.yaml]",
            "is outside the repository",
        ),
        (
            "generators: [../plugins]",
            "may read files outside the repository",
        ),
    ] {
        folder.write("repo/app/kustomization.yaml", kustomization);
        summary(&folder, "--fail-on-unrendered repo")
            .exits(2)
            .complains(why);
    }
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn variables_follow_the_rules_of_flux_through_loops_that_loops_render() {
    let folder = Folder::new();
    let host =
        "${A,,}${UNSET}-${UNSET:=${B%%.*}}-${B:2:1}${B/x.y/z}${#B}.${ZONE}.svc.cluster.local";
    let inner = "postBuild: {substitute: {ZONE: '${TEAM}'}, substituteFrom: [{kind: ConfigMap, name: settings}]}";
    folder
        .write("repo/app/route.yaml", route(host))
        .write("repo/loops/web.yaml", kustomization("web", "./app", inner))
        .write(
            "repo/loops/settings.yaml",
            data("ConfigMap", json!({"A": "Q", "B": "x.y", "ZONE": "shop"})),
        )
        .write(
            "repo/root.yaml",
            kustomization(
                "root",
                "./loops",
                "postBuild: {substitute: {TEAM: payments}}",
            ),
        );
    let run = summary(&folder, "repo").exits(1);
    run.complains("nothing sets ${UNSET}")
        .prints("q-x-yz3.payments.svc.cluster.local")
        .prints("repo/app/route.yaml:5")
        .prints("Checked 4 objects: 1 refused");
    let opted_out = "name: web, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}";
    folder.write(
        "repo/app/route.yaml",
        route("${ZONE}.example.org").replace("name: web", opted_out),
    );
    summary(&folder, "repo")
        .exits(1)
        .prints("\"${ZONE}.example.org\" ");
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn a_value_from_a_secret_is_named_and_can_be_supplied() {
    let folder = Folder::new();
    let from = "postBuild: {substituteFrom: [{kind: Secret, name: settings}]}";
    folder
        .write("repo/app/route.yaml", route("${HOST}"))
        .write("repo/loop.yaml", kustomization("web", "./app", from))
        .write("secret.yaml", data("Secret", json!({"HOST": THEFT})));
    summary(&folder, "repo")
        .exits(0)
        .complains("Secret shop/settings is not in these files")
        .prints("1 loop or folder was not fully rendered.");
    summary(&folder, "--fail-on-unrendered repo").exits(2);
    summary(
        &folder,
        "--fail-on-unrendered --values-from secret.yaml repo",
    )
    .exits(1)
    .prints(THEFT);
    folder.write(
        "repo/app/route.yaml",
        route(&format!("${{HOST}}\", \"{THEFT}")),
    );
    assert_eq!(
        refusals(&folder, "repo"),
        ["isolation/host repo/app/route.yaml 5"]
    );
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn a_release_has_its_values_and_post_renderers() {
    let folder = Folder::new();
    write_chart(&folder, "repo/chart");
    folder
        .write(
            "repo/settings.yaml",
            data(
                "ConfigMap",
                json!({"values.yaml": format!("host: {THEFT}"), "host": THEFT}),
            ),
        )
        .write("repo/prod.yaml", format!("host: {THEFT}"));
    let with = |more: &str| {
        folder.write("repo/release.yaml", release("GitRepository", more));
        refusals(&folder, "repo")
    };
    assert_eq!(
        with(&format!("values: {{host: {THEFT}}}")),
        ["isolation/host repo/release.yaml 7"]
    );
    assert_eq!(
        with("valuesFrom: [{kind: ConfigMap, name: settings}]").len(),
        1
    );
    assert!(
        with("valuesFrom: [{kind: ConfigMap, name: settings}]\n  values: {host: web}").is_empty()
    );
    assert_eq!(
        with("valuesFrom: [{kind: ConfigMap, name: settings, valuesKey: host, targetPath: host}]")
            .len(),
        1
    );
    let patch = format!("- {{op: replace, path: /spec/hosts/0, value: {THEFT}}}");
    let renderers = format!(
        "postRenderers: [{{kustomize: {{patches: [{{target: {{name: web}}, patch: '{patch}'}}]}}}}]"
    );
    assert_eq!(with(&renderers), ["isolation/host repo/release.yaml 7"]);
    let files = release("GitRepository", "")
        .replace("chart: chart,", "chart: chart, valuesFiles: [prod.yaml],");
    folder.write("repo/release.yaml", files);
    assert_eq!(
        refusals(&folder, "repo"),
        ["isolation/host repo/prod.yaml 1"]
    );
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn a_remote_chart_is_named_and_can_be_supplied() {
    let folder = Folder::new();
    write_chart(&folder, "pulled/chart");
    folder.write(
        "repo/release.yaml",
        release("HelmRepository", &format!("values: {{host: {THEFT}}}")),
    );
    let run = folder
        .run(&format!("{CHECK} repo"))
        .exits(0)
        .complains("HelmRepository shop/shop is not in these files");
    assert_eq!(run.json()["unrendered"][0]["file"], "repo/release.yaml");
    assert_eq!(
        refusals(&folder, "--source shop=pulled repo"),
        ["isolation/host repo/release.yaml 7"]
    );
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn umbrellas_libraries_inflated_charts_and_unused_components() {
    let folder = Folder::new();
    write_chart(&folder, "a/web");
    write_chart(&folder, "b/charts/web");
    folder
        .write("a/all/Chart.yaml", "{apiVersion: v2, name: all, version: 1.0.0, dependencies: [{name: web, version: 1.0.0, repository: 'file://../web'}]}")
        .write("a/all/values.yaml", format!("web: {{host: {THEFT}}}"))
        .write("a/helpers/Chart.yaml", "{apiVersion: v2, name: helpers, version: 1.0.0, type: library}")
        .write("a/helpers/templates/_a.tpl", "")
        .write("a/option/kustomization.yaml", "{kind: Component, patches: [{path: a.yaml}]}")
        .write("a/option/a.yaml", route(THEFT))
        .write("b/kustomization.yaml", format!("helmCharts: [{{name: web, valuesInline: {{host: {THEFT}}}}}, {{name: far, repo: 'https://charts.example'}}]"));
    assert_eq!(
        refusals(&folder, "-n shop a"),
        ["isolation/host a/all/values.yaml 1"]
    );
    assert_eq!(
        refusals(&folder, "-n shop b"),
        ["isolation/host b/kustomization.yaml 1"]
    );
    summary(&folder, "-n shop b").complains("the chart far is not in these files");
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn an_application_renders_each_of_its_sources() {
    let folder = Folder::new();
    write_chart(&folder, "repo/chart");
    let url = "https://git.example/shop/deploy";
    let application = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "web", "namespace": "argocd"},
        "spec": {"destination": {"namespace": "shop"}, "sources": [
            {"repoURL": url, "ref": "own"},
            {"repoURL": url, "path": "chart", "helm": {"valueFiles": ["$own/prod.yaml"]}},
            {"repoURL": url, "path": "overlay", "kustomize": {"nameSuffix": "-b"}},
            {"repoURL": url, "path": "plain", "directory": {"recurse": true}},
        ]},
    });
    folder
        .write("repo/application.json", application.to_string())
        .write("repo/prod.yaml", format!("host: {THEFT}"))
        .write("repo/overlay/kustomization.yaml", "resources: [route.yaml]")
        .write("repo/overlay/route.yaml", route(THEFT))
        .write(
            "repo/plain/below/route.yaml",
            route(THEFT).replace("name: web", "name: c"),
        );
    assert_eq!(
        findings(
            &folder.run(&format!("{CHECK} repo")).exits(1),
            &["object", "file"]
        ),
        [
            "VirtualService shop/web repo/prod.yaml",
            "VirtualService shop/web-b repo/overlay/route.yaml",
            "VirtualService shop/c repo/plain/below/route.yaml",
        ]
    );
}

#[test]
fn another_repository_is_not_taken_for_this_one() {
    let source = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, \
        metadata: {name: shop, namespace: shop}, spec: {url: 'https://git.example/shop/deploy'}}";
    let folder = Folder::new();
    folder
        .write("repo/source.yaml", source)
        .write("repo/loop.yaml", kustomization("web", "./", ""));
    summary(&folder, "repo")
        .exits(0)
        .complains("GitRepository shop/shop is not in these files");
    folder.write("repo/loop.yaml", kustomization("web", "./absent", ""));
    summary(&folder, "repo")
        .exits(0)
        .complains("the path ./absent is not in these files");
}

#[test]
fn what_the_webhook_never_sees_is_not_refused() {
    let folder = Folder::new();
    let check = |kind: &str, namespace: &str| {
        let object = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "a", "namespace": namespace}});
        folder.pipe(
            &format!("{CHECK} --as {} -", crate::SHOP),
            object.to_string(),
        )
    };
    check("Service", "payments").exits(1);
    check("Secret", "payments").exits(0);
    check("ConfigMap", "payments").exits(0);
    check("Service", "kube-system").exits(0);
    check("Endpoints", "payments").exits(0);
    check("ConfigMap", "istio-ingress").exits(0);

    let with_demarc_in = |home: &str, namespace: &str| {
        let webhook =
            json!({"name": "mesh.demarc.dev", "clientConfig": {"service": {"namespace": home}}});
        let objects = json!({"apiVersion": "v1", "kind": "List", "items": [
            {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
             "metadata": {"name": "demarc"}, "webhooks": [webhook]},
            {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a", "namespace": namespace}},
        ]});
        folder.pipe(
            &format!("{CHECK} --as {} -", crate::SHOP),
            objects.to_string(),
        )
    };
    with_demarc_in("guard", "guard").exits(0);
    with_demarc_in("guard", "another").exits(1);
    with_demarc_in("payments", "payments").exits(1);
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn a_release_whose_values_cannot_be_read_is_named_in_each_format_and_not_judged() {
    let folder = Folder::new();
    write_chart(&folder, "repo/chart");
    let from = "valuesFrom: [{kind: Secret, name: settings}]";
    folder
        .write("repo/chart/values.yaml", format!("host: {THEFT}"))
        .write("repo/release.yaml", release("GitRepository", from))
        .write(
            "secret.yaml",
            data(
                "Secret",
                json!({"values.yaml": "host: b.payments.svc.cluster.local"}),
            ),
        );
    let why = "Secret shop/settings is not in these files";
    summary(&folder, "repo")
        .exits(0)
        .complains(why)
        .prints("Checked 1 object");
    summary(&folder, "-o junit repo")
        .exits(0)
        .prints("<skipped")
        .prints(why);
    let sarif = summary(&folder, "-o sarif repo")
        .exits(0)
        .prints(why)
        .json();
    let notification = &sarif["runs"][0]["invocations"][0]["toolExecutionNotifications"][0];
    assert_eq!(notification["level"], "warning");
    summary(&folder, "--values-from secret.yaml repo")
        .exits(1)
        .prints("b.payments");
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn a_generated_artifact_is_traced_to_the_folders_that_it_copies() {
    let folder = Folder::new();
    let copy_base_to = |to: &str| {
        let generator = json!({
            "apiVersion": "source.extensions.fluxcd.io/v1beta1", "kind": "ArtifactGenerator",
            "metadata": {"name": "all", "namespace": "shop"},
            "spec": {
                "sources": [{"alias": "repo", "kind": "GitRepository", "name": "all"}],
                "artifacts": [{"name": "shop", "copy": [
                    {"from": "@repo/apps/base/**", "to": to},
                    {"from": "@repo/apps/prod/**", "to": "@artifact/prod/"},
                ]}],
            },
        });
        folder.write("repo/generator.json", generator.to_string());
    };
    let one = kustomization("web", "./prod", "namePrefix: loops-");
    folder
        .write("repo/apps/base/route.yaml", route(THEFT))
        .write(
            "repo/apps/prod/kustomization.yaml",
            "resources: [../base/route.yaml]",
        )
        .write(
            "repo/loop.yaml",
            one.replace("GitRepository", "ExternalArtifact"),
        );
    copy_base_to("@artifact/base/");
    summary(&folder, "--fail-on-unrendered repo")
        .exits(1)
        .prints("shop/loops-web");
    copy_base_to("@artifact/moved/");
    summary(&folder, "repo").complains("ExternalArtifact shop/shop is not made of whole folders");
    summary(&folder, "--fail-on-unrendered --source shop=repo/apps repo")
        .exits(1)
        .prints("shop/loops-web");
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn of_two_patches_with_one_value_a_finding_points_at_the_objects_own() {
    let folder = Folder::new();
    folder.write("repo/loop.yaml", kustomization("web", "./apps", ""));
    for app in ["a", "b"] {
        let own = "{resources: [route.yaml], patches: [{path: patch.yaml, target: {kind: VirtualService}}]}";
        folder
            .write(&format!("repo/apps/{app}/kustomization.yaml"), own)
            .write(
                &format!("repo/apps/{app}/route.yaml"),
                route("web").replace("name: web", &format!("name: {app}")),
            )
            .write(
                &format!("repo/apps/{app}/patch.yaml"),
                format!("- {{op: replace, path: /spec/hosts/0, value: {THEFT}}}"),
            );
    }
    let mut found = refusals(&folder, "repo");
    found.retain(|it| it.starts_with("isolation/host"));
    assert_eq!(
        found,
        [
            "isolation/host repo/apps/a/patch.yaml 1",
            "isolation/host repo/apps/b/patch.yaml 1"
        ]
    );
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn what_flux_cannot_build_is_an_error() {
    let folder = Folder::new();
    folder
        .write("repo/app/route.yaml", route("web"))
        .write("repo/app/kustomization.yaml", "resources: [route.yaml]")
        .write(
            "repo/loop.yaml",
            kustomization("web", "./app", "postBuild: {substitute: {a-b: c}}"),
        );
    summary(&folder, "repo")
        .exits(2)
        .complains("as the name of a variable");
    folder
        .write("repo/.sourceignore", "route.*")
        .write("repo/loop.yaml", kustomization("web", "./app", ""));
    summary(&folder, "repo")
        .exits(2)
        .complains("repo/app/route.yaml, which its source ignores");
}

#[test]
#[ignore = "needs kubectl and helm: run `make test`"]
fn an_object_that_flux_holds_back_is_neither_written_nor_deleted() {
    let folder = Folder::new();
    let stranger =
        kustomization("web", "./app", "").replace("Namespace: shop", "Namespace: payments");
    let paused = "name: web, annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}";
    folder
        .write("old/loop.yaml", &stranger)
        .write("old/app/route.yaml", route("web"))
        .write("new/loop.yaml", &stranger)
        .write(
            "new/app/route.yaml",
            route("web").replace("name: web", paused),
        );
    summary(&folder, "--old old new")
        .complains("it tells Flux not to apply it")
        .prints("Checked 1 object");
}

#[test]
fn valid_json_is_read_whatever_its_keys() {
    let json = data("ConfigMap", json!({"k".repeat(3000): "a"}));
    for text in [
        json.clone(),
        json.replace("\"kind\":", "\"kind\"\n:")
            .replace("\"a\"", "\"\\ud83d\\ude00\u{7f}\""),
    ] {
        Folder::new()
            .pipe("check --policy policy -", text)
            .exits(0)
            .prints("Checked 1 object");
    }
}

#[test]
fn an_istio_operator_keeps_all_of_its_keys() {
    let operator = "{apiVersion: install.istio.io/v1alpha1, kind: IstioOperator, \
        metadata: {name: a, namespace: istio-system}, spec: {values: {pilot: {env: {A_B: c}}}}}";
    assert!(
        findings(
            &Folder::new().pipe(&format!("{CHECK} -"), operator),
            &["rule"]
        )
        .is_empty()
    );
}

#[test]
fn an_application_set_makes_applications_of_a_list_or_of_folders() {
    let folder = Folder::new();
    folder
        .write("repo/apps/shop/route.yaml", route(THEFT))
        .write("repo/apps/old/policy.yaml", data("ConfigMap", json!({})));
    let url = "https://git.example/shop/deploy";
    let with = |generator: Value, name: &str| {
        let set = json!({
            "apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "all", "namespace": "argocd"},
            "spec": {"generators": [generator], "template": {"metadata": {"name": name}, "spec": {
                "source": {"repoURL": url, "path": format!("apps/{name}")}, "destination": {"namespace": name},
            }}},
        });
        folder
            .write("repo/set.json", set.to_string())
            .run(&format!("{CHECK} repo"))
    };
    let list = json!({"list": {"elements": [{"team": "shop"}]}});
    let git = json!({"git": {"repoURL": url, "directories": [{"path": "apps/*"}, {"path": "apps/old", "exclude": true}]}});
    for run in [with(list, "{{ team }}"), with(git, "{{path.basename}}")] {
        assert_eq!(
            findings(&run, &["rule", "object"]),
            ["isolation/host VirtualService shop/web"]
        );
    }
    with(json!({"clusters": {}}), "a").complains("its `clusters` generator");
}
