use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::{Folder, Run, SHOP, assert_has, assert_lacks, committed, items};

const CHECK: &str = "check --policy policy";
const AS_JSON: &str = "check --policy policy --output json";

/// A manifest whose route, on line 7, has no timeout.
const UNTIMED: &str = "\
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: web, namespace: shop}
spec:
  hosts: [web]
  http:
  - route: [{destination: {host: web}}]
";

/// A manifest that only the platform may write.
const MESH_CONFIG: &str =
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: istio, namespace: istio-system}}\n";

fn timed() -> String {
    format!("{UNTIMED}    timeout: 5s\n")
}

fn untimed_json() -> Value {
    serde_saphyr::from_str(UNTIMED).unwrap()
}

/// These fields of each finding, with spaces between them.
pub fn findings(run: &Run, fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let row = |finding: &Value| {
        fields
            .iter()
            .map(|field| text(&finding[field]))
            .collect::<Vec<_>>()
            .join(" ")
    };
    run.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect()
}

/// As a file and on standard input, `content` has untimed routes on just these lines.
#[track_caller]
fn assert_untimed_at(content: impl AsRef<[u8]>, lines: &[usize]) {
    let folder = Folder::new();
    let from_file = folder
        .write("input", &content)
        .run(&format!("{AS_JSON} input"));
    for (file, run) in [
        ("input", from_file),
        ("<stdin>", folder.pipe(&format!("{AS_JSON} -"), &content)),
    ] {
        let expected: Vec<String> = lines
            .iter()
            .map(|line| format!("route/timeout {file} {line}"))
            .collect();
        assert_eq!(findings(&run.exits(1), &["rule", "file", "line"]), expected);
    }
}

#[test]
fn accepts_a_clean_manifest() {
    let folder = Folder::new();
    folder
        .write("web.yaml", timed())
        .run(&format!("{CHECK} web.yaml"))
        .exits(0)
        .prints("1 object");
    assert_eq!(
        folder.run(&format!("{AS_JSON} web.yaml")).exits(0).json(),
        json!({"findings": []})
    );
}

#[test]
fn reads_a_byte_order_mark_and_crlf() {
    assert_untimed_at(format!("\u{feff}{UNTIMED}"), &[7]);
    assert_untimed_at(
        format!("\u{feff}{UNTIMED}---\n{UNTIMED}").replace('\n', "\r\n"),
        &[7, 15],
    );
}

#[test]
fn reads_utf_16() {
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_untimed_at(
            format!("\u{feff}{UNTIMED}")
                .encode_utf16()
                .flat_map(to_bytes)
                .collect::<Vec<u8>>(),
            &[7],
        );
    }
}

#[test]
fn reads_comments_and_empty_documents_as_helm_writes_them() {
    assert_untimed_at(
        format!("---\n# Source: a.yaml\n---\n# Source: é.yaml\n{UNTIMED}...\n---\n"),
        &[11],
    );
}

#[test]
fn reads_anchors_and_merge_keys() {
    let anchored =
        UNTIMED.replace("- route:", "- &slow\n    route:") + "  - {<<: *slow, timeout: 5s}\n";
    assert_untimed_at(anchored, &[8]);
}

#[test]
fn reads_json_on_one_line_and_indented_with_tabs() {
    assert_untimed_at(untimed_json().to_string(), &[1]);
    let indented = format!("{:#}", untimed_json()).replace("  ", "\t");
    assert_untimed_at(
        &indented,
        &[indented
            .lines()
            .position(|line| line.contains("\"route\""))
            .unwrap()
            + 1],
    );
}

#[test]
fn reads_each_item_of_a_list_or_array() {
    let item = untimed_json();
    assert_untimed_at(
        format!("apiVersion: v1\nkind: List\nitems:\n- {item}\n- {item}\n"),
        &[4, 5],
    );
    assert_untimed_at(format!("[\n{item},\n{item}\n]"), &[2, 3]);
}

#[test]
fn reads_more_than_1024_documents() {
    assert_untimed_at(
        format!("{MESH_CONFIG}---\n").repeat(1100) + UNTIMED,
        &[2207],
    );
}

#[test]
fn a_folder_is_read_in_name_order_and_says_what_it_skipped() {
    let folder = Folder::new();
    folder
        .write("app/b/web.YML", UNTIMED)
        .write("app/a.json", untimed_json().to_string())
        .write("app/.git/web.yaml", UNTIMED)
        .write("app/logo.png", b"\x89PNG\xff")
        .write("app/values.yaml", "replicas: 2\n")
        .write("app/notes.yaml", "a: [\n")
        .write(
            "app/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
        );
    let run = folder.run(&format!("{AS_JSON} app")).exits(1);
    assert_eq!(
        findings(&run, &["file", "line"]),
        ["app/a.json 1", "app/b/web.YML 7"]
    );
    run.complains("skipped app/logo.png: not a .yaml, .yml or .json file")
        .complains("skipped app/values.yaml:1: not a manifest")
        .complains("skipped app/notes.yaml: neither valid YAML nor a manifest")
        .complains("skipped app/kustomization.yaml:1: the kind Kustomization is not applied");
}

#[test]
fn a_broken_manifest_exits_2_and_the_others_are_still_checked() {
    let folder = Folder::new();
    folder
        .write("app/a.yaml", "apiVersion: v1\nkind: Pod\nkind: Service\n")
        .write("app/b.yaml", UNTIMED);
    let run = folder
        .run(&format!("{AS_JSON} app"))
        .exits(2)
        .complains("not valid YAML")
        .complains("app/a.yaml:3:1");
    assert_eq!(
        findings(&run, &["rule", "file"]),
        ["route/timeout app/b.yaml"]
    );
}

#[test]
fn rejects_input_that_it_cannot_read_with_the_cause() {
    let cases: [(&[u8], &str); 3] = [
        (b"kind: Pod # caf\xe9\n", "save it as UTF-8"),
        (
            b"kind: Pod\nmetadata: {name: a}\n",
            "a manifest needs both `apiVersion` and `kind`",
        ),
        (
            b"{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: 12}}",
            "a namespace is text; put it in quotes",
        ),
    ];
    let folder = Folder::new();
    for (content, cause) in cases {
        folder
            .write("a.yaml", content)
            .run(&format!("{CHECK} a.yaml"))
            .exits(2)
            .complains(cause);
    }
    folder
        .run(&format!("{CHECK} absent.yaml"))
        .exits(2)
        .complains("cannot read absent.yaml");
}

#[test]
fn a_bad_policy_exits_2() {
    let folder = Folder::new();
    folder
        .write(
            "policy/x.yaml",
            "apiVersion: demarc.dev/v1\nkind: Tennant\n",
        )
        .write("web.yaml", timed());
    assert_eq!(
        folder
            .run(&format!("{CHECK} web.yaml"))
            .exits(2)
            .complains("policy/x.yaml:2:7")
            .stdout,
        ""
    );
}

#[test]
fn the_namespace_flag_applies_only_where_an_object_names_none() {
    let (folder, bare) = (Folder::new(), UNTIMED.replace(", namespace: shop", ""));
    let run = folder
        .pipe(
            &format!("{AS_JSON} --namespace payments -"),
            format!("{bare}---\n{UNTIMED}"),
        )
        .exits(1);
    assert_eq!(
        findings(&run, &["action", "object"]),
        [
            "patch VirtualService payments/web",
            "deny VirtualService shop/web"
        ]
    );
    let run = folder.pipe(&format!("{AS_JSON} -"), bare).exits(1);
    assert_eq!(
        findings(&run, &["rule", "object"]),
        ["zone/unassigned VirtualService default/web"]
    );
}

#[test]
fn a_refusal_in_the_default_namespace_points_to_the_flag() {
    let folder = Folder::new();
    folder.write("web.yaml", timed().replace(", namespace: shop", ""));
    let run = |flags: &str| folder.run(&format!("{CHECK} --as {SHOP} {flags} web.yaml"));
    assert_has(&run("").exits(1).stderr, "pass --namespace");
    assert_eq!(run("--namespace shop").exits(0).stderr, "");
}

#[test]
fn the_writer_is_the_owner_of_the_namespace_unless_one_is_given() {
    let folder = Folder::new();
    folder
        .write("mesh.yaml", MESH_CONFIG)
        .write("web.yaml", timed());
    let check = |rest: &str, code| {
        findings(
            &folder.run(&format!("{AS_JSON} {rest}")).exits(code),
            &["action", "rule"],
        )
    };
    assert_eq!(check("mesh.yaml", 0), [""; 0]);
    assert_eq!(
        check(&format!("--as {SHOP} mesh.yaml"), 1),
        ["deny zone/platform"]
    );
    assert_eq!(
        check("--as operator --as-group platform-team mesh.yaml", 0),
        [""; 0]
    );
    assert_eq!(
        check("--as system:serviceaccount:payments:flux web.yaml", 1),
        ["deny zone/tenant"]
    );
    assert_eq!(
        check("--as operator web.yaml", 0),
        ["audit zone/unknown-writer"]
    );
    folder
        .run(&format!("{CHECK} --as-group platform-team web.yaml"))
        .exits(2)
        .complains("--as <USER>");
}

#[test]
fn a_service_account_has_the_groups_that_the_api_server_gives_it() {
    let folder = Folder::new();
    folder.write(
        "policy/teams.yaml",
        crate::TEAMS.replace("platform-team", "'system:serviceaccounts:fleet'"),
    );
    folder
        .pipe(
            &format!("{CHECK} --as system:serviceaccount:fleet:flux -"),
            MESH_CONFIG,
        )
        .exits(0);
    folder
        .pipe(
            &format!("{CHECK} --as system:serviceaccount:other:flux -"),
            MESH_CONFIG,
        )
        .exits(1);
}

#[test]
fn a_finding_that_the_old_object_had_warns_until_its_route_is_edited() {
    let folder = Folder::new();
    folder.write("old.yaml", UNTIMED);
    let update = |new: &str| folder.pipe(&format!("{AS_JSON} --old old.yaml -"), new);
    assert_eq!(
        findings(&update(UNTIMED).exits(0), &["action", "rule"]),
        ["warn route/timeout"]
    );
    let edited = UNTIMED.replace("host: web", "host: other");
    assert_eq!(
        findings(&update(&edited).exits(1), &["action", "rule"]),
        ["deny route/timeout"]
    );
}

#[test]
fn an_object_that_is_only_in_old_is_a_deletion_unless_no_prune() {
    let folder = Folder::new();
    folder
        .write("old.yaml", MESH_CONFIG)
        .write("new.yaml", timed());
    let line = format!("{AS_JSON} --as {SHOP} --old old.yaml new.yaml");
    let run = folder.run(&line).exits(1).prints("may delete it");
    assert_eq!(
        findings(&run, &["rule", "file"]),
        ["zone/platform old.yaml"]
    );
    assert_eq!(
        folder.run(&format!("{line} --no-prune")).exits(0).json(),
        json!({"findings": []})
    );
    // The object may be in the file that could not be read.
    assert_eq!(
        findings(
            &folder.write("new.yaml", "a: [").run(&line).exits(2),
            &["rule"]
        ),
        [""; 0]
    );
}

#[test]
fn the_verdict_is_on_the_patched_object() {
    let manifest = UNTIMED.replace("shop", "payments")
        + "    mirror: {host: web}\n    match: [{destinationSubnets: [a]}]\n";
    let run = Folder::new()
        .pipe(&format!("{AS_JSON} -"), manifest)
        .exits(0)
        .prints("the default of 20s");
    assert_eq!(
        findings(&run, &["action", "rule", "path"]),
        [
            "patch isolation/export spec.exportTo",
            "patch route/timeout spec.http[0].timeout"
        ]
    );
}

#[test]
fn a_snake_case_key_is_reported_and_never_honoured() {
    let manifest = "\
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: web, namespace: shop}
spec:
  host: web
  export_to: [.]
  trafficPolicy: {tunnel: {targetHost: a, targetPort: 1}}
";
    let run = Folder::new()
        .pipe(&format!("{AS_JSON} -"), manifest)
        .exits(1)
        .prints("Write `exportTo`.");
    assert_eq!(
        findings(&run, &["action", "rule", "path", "line"]),
        [
            "deny isolation/export spec.exportTo 4",
            "warn check/dropped-key spec.export_to 6"
        ]
    );
}

#[test]
fn the_writers_own_keys_may_have_underscores() {
    let manifest = timed()
        + "    match: [{headers: {x_user: {exact: a}}, sourceLabels: {a_b: c}}]\n    mirror_percent: 5\n";
    assert_eq!(
        Folder::new()
            .pipe(&format!("{AS_JSON} -"), manifest)
            .exits(0)
            .json(),
        json!({"findings": []})
    );
}

const MESSAGE: &str = "this route has no timeout. Add one of at most 5m, such as `timeout: 15s`.";

fn report(format: &str) -> Run {
    Folder::new()
        .write("web.yaml", UNTIMED)
        .run(&format!("{CHECK} --output {format} web.yaml"))
        .exits(1)
}

#[test]
fn human_output_has_a_snippet_and_colour_only_where_wanted() {
    let plain = report("human")
        .prints("error[route/timeout]: VirtualService shop/web spec.http[0].timeout\n --> web.yaml:7:5\n")
        .prints("7 |   - route: [{destination: {host: web}}]\n")
        .prints(MESSAGE)
        .prints("1 refused");
    assert_lacks(&plain.stdout, "\x1b");
    let folder = Folder::new();
    let mut command = folder
        .write("web.yaml", UNTIMED)
        .command(&format!("{CHECK} web.yaml"));
    Run::from(command.env("CLICOLOR_FORCE", "1").output().unwrap())
        .exits(1)
        .prints("\x1b[");
}

#[test]
fn json_output_has_the_documented_fields() {
    let finding = json!({
        "rule": "route/timeout", "action": "deny", "object": "VirtualService shop/web",
        "path": "spec.http[0].timeout", "message": MESSAGE, "file": "web.yaml", "line": 7,
    });
    assert_eq!(report("json").json(), json!({"findings": [finding]}));
}

#[test]
fn sarif_output_locates_each_result_and_describes_its_rule() {
    let log = report("sarif").json();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(log["version"], "2.1.0");
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
    assert_eq!(
        [&result["ruleId"], &result["level"]],
        ["route/timeout", "error"]
    );
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "web.yaml"}, "region": {"startLine": 7, "startColumn": 5}})
    );
    assert!(
        items(&run["tool"]["driver"]["rules"])
            .iter()
            .any(|rule| rule["id"] == "route/timeout")
    );
}

#[test]
fn junit_output_has_a_case_for_each_object() {
    Folder::new()
        .pipe(&format!("{CHECK} --output junit -"), format!("{UNTIMED}---\n{MESH_CONFIG}"))
        .exits(1)
        .prints("tests=\"2\"")
        .prints("failures=\"1\"")
        .prints("<testcase name=\"ConfigMap istio-system/istio\"")
        .prints("<failure message=\"1 problem\" type=\"route/timeout\">&lt;stdin&gt;:7: [route/timeout]");
}

#[test]
fn github_output_is_a_workflow_command_for_each_finding() {
    let command = "::error file=web.yaml,line=7,col=5,title=route/timeout::";
    assert_eq!(
        report("github").stdout,
        format!("{command}VirtualService shop/web spec.http[0].timeout: {MESSAGE}\n")
    );
}

#[test]
fn a_report_on_unreadable_input_does_not_look_clean() {
    let folder = Folder::new();
    let run = |format: &str| {
        folder
            .run(&format!("{CHECK} --output {format} absent.yaml"))
            .exits(2)
    };
    assert_eq!(
        run("sarif").json()["runs"][0]["invocations"][0]["executionSuccessful"],
        false
    );
    run("junit").prints("<error message=\"cannot read absent.yaml");
    run("github").prints("::error title=demarc::cannot read absent.yaml");
}

#[test]
fn each_format_escapes_the_text_of_a_manifest_and_its_file_name() {
    let folder = Folder::new();
    folder.write(
        "app/a,b:%<c d.yaml",
        UNTIMED.replace("name: web", r#"name: "x\n::stop::</a>&100%\e[2J""#),
    );
    let run = |format: &str| {
        folder
            .run(&format!("{CHECK} --output {format} app"))
            .exits(1)
    };
    for format in ["human", "json", "sarif", "junit", "github"] {
        assert_lacks(&run(format).stdout, "\x1b");
    }
    for format in ["human", "json", "sarif", "github"] {
        assert_lacks(&run(format).stdout, "\n::stop");
    }
    run("github")
        .prints("::error file=app/a%2Cb%3A%25<c d.yaml,line=7,")
        .prints("&100%25");
    assert_lacks(&run("junit").prints("&lt;/a&gt;&amp;100%").stdout, "</a>");
    let location = &run("sarif").json()["runs"][0]["results"][0]["locations"][0];
    assert_eq!(
        location["physicalLocation"]["artifactLocation"]["uri"],
        "app/a%2Cb%3A%25%3Cc%20d.yaml"
    );
    assert_has(&findings(&run("json"), &["file"])[0], "app/a,b:%<c d.yaml");
}

#[test]
fn gives_the_items_of_a_typed_list_its_kind() {
    let mut item = untimed_json();
    item.as_object_mut()
        .unwrap()
        .retain(|key, _| key != "kind" && key != "apiVersion");
    let list = json!({"apiVersion": "networking.istio.io/v1", "kind": "VirtualServiceList", "items": [item]});
    assert_untimed_at(list.to_string(), &[1]);
}

#[test]
fn does_not_open_an_object_whose_kind_ends_in_list() {
    let object = json!({"apiVersion": "example.com/v1", "kind": "AllowList", "metadata": {"name": "a"}, "items": [untimed_json()]});
    Folder::new()
        .pipe(&format!("{CHECK} -"), object.to_string())
        .exits(0)
        .prints("Checked 1 object");
}

#[test]
fn cannot_run_on_a_misspelt_kind_api_version_or_key() {
    let advice = "Write `kind: VirtualService` and `apiVersion: networking.istio.io/<version>`.";
    let needs_both = "a manifest needs both `apiVersion` and `kind`, spelt just so";
    for (manifest, words) in [
        (timed().replace("VirtualService", "Virtualservice"), advice),
        (timed().replace("networking.istio.io/v1", "v1"), advice),
        (timed().replace("kind:", "Kind:"), needs_both),
        (
            timed()
                .replace("apiVersion", "ApiVersion")
                .replace("kind", "Kind")
                .replace("metadata", "Metadata"),
            needs_both,
        ),
    ] {
        let run = Folder::new()
            .pipe(&format!("{AS_JSON} -"), manifest)
            .exits(2)
            .complains(words);
        assert_has(run.json()["errors"][0]["message"].as_str().unwrap(), words);
    }
}

#[test]
fn cannot_run_on_empty_standard_input() {
    for input in ["", " \n"] {
        Folder::new()
            .pipe(&format!("{CHECK} -"), input)
            .exits(2)
            .complains("standard input is empty");
    }
}

#[test]
fn a_dangling_symlink_stops_it_only_if_it_is_named_like_a_manifest() {
    let folder = Folder::new();
    folder.write("apps/web.yaml", UNTIMED);
    let dangle = |name: &str| symlink("absent", folder.path(name)).unwrap();
    dangle("apps/.#web.yaml");
    dangle("apps/result");
    folder
        .run(&format!("{CHECK} apps"))
        .exits(1)
        .complains("skipped apps/result");
    dangle("apps/gone.yaml");
    folder
        .run(&format!("{CHECK} apps"))
        .exits(2)
        .complains("cannot read apps/gone.yaml")
        .prints("route/timeout");
}

#[test]
fn shows_the_line_of_a_yaml_syntax_error() {
    let broken = timed().replace("hosts: [web]", "hosts: é: web");
    let run = Folder::new().pipe(&format!("{CHECK} -"), broken).exits(2);
    run.complains("not valid YAML")
        .complains("<stdin>:5:")
        .complains("5 |   hosts: é: web");
}

#[test]
fn warns_of_a_key_that_is_dropped_for_its_case() {
    let run = Folder::new()
        .pipe(&format!("{AS_JSON} -"), timed() + "  exportto: [.]\n")
        .exits(0);
    assert_eq!(
        findings(&run, &["action", "path", "line"]),
        ["warn spec.exportto 9"]
    );
    run.prints("Write `exportTo`.");
}

#[test]
fn asks_for_a_commit_only_where_flux_would_not_stamp_one() {
    let (folder, mesh) = (
        Folder::new(),
        crate::MESH.replace("rules: {", "rules: {provenance/commit: {mode: enforce}, "),
    );
    folder.write(
        "deny.yaml",
        "{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {name: deny, namespace: shop}}",
    );
    folder
        .write("policy/mesh.yaml", &mesh)
        .run("check --policy policy deny.yaml")
        .exits(1)
        .prints("[provenance/commit]");

    folder.write(
        "policy/mesh.yaml",
        format!("{mesh}  provenance: {{stamp: true}}\n"),
    );
    for command in [
        "check deny.yaml",
        &format!("check --as {SHOP} deny.yaml"),
        "map --repo shop=deny.yaml",
    ] {
        assert_lacks(
            &folder
                .run(&format!("{command} --policy policy"))
                .exits(0)
                .stdout,
            "provenance/",
        );
    }
    folder
        .run("check --policy policy --as person --as-group platform-team deny.yaml")
        .exits(1)
        .prints("[provenance/commit]");
}

#[test]
fn ingresses_count_against_the_budget() {
    let backend = "{service: {name: web, port: {number: 80}}}";
    let ingress = |name: &str| {
        let paths = (0..1900)
            .map(|it| format!("{{path: /{name}/{it}, pathType: Exact, backend: {backend}}}"));
        format!(
            "---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {{name: {name}, namespace: books}}\n\
             spec: {{ingressClassName: istio, rules: [{{host: books.example.com, http: {{paths: [{}]}}}}]}}\n",
            Vec::from_iter(paths).join(", ")
        )
    };
    let folder = Folder::new();
    folder.write(
        "books/policy.yaml",
        committed("tests/cases/ambient/policy/policy.yaml"),
    );
    let check = |names: &[&str]| {
        folder.pipe(
            "check --policy books -",
            String::from_iter(names.iter().map(|it| ingress(it))),
        )
    };
    check(&["a", "b"]).exits(0);
    check(&["a", "b", "c"])
        .exits(1)
        .prints("The largest parts are Ingress books/a");
}
