use std::os::unix::fs::symlink;

use crate::{Folder, MESH, Run, TEAMS, assert_has, assert_lacks};

const LINT: &str = "lint --policy policy";

/// Tests name lines of this document, so its `spec` must stay on line 4.
fn document(kind: &str, spec: &str) -> String {
    format!(
        "apiVersion: demarc.dev/v1\nkind: {kind}\nmetadata: {{name: extra}}\nspec: {{{spec}}}\n"
    )
}

fn tenant(spec: &str) -> String {
    document("Tenant", &format!("namespaces: [extra], {spec}"))
}

fn exception(spec: &str) -> String {
    document(
        "Exception",
        &format!("rules: [route/grpc], reason: streams, {spec}"),
    )
}

fn problems<'a>(run: &'a Run, severity: &str) -> Vec<&'a str> {
    run.stdout
        .split("\n\n")
        .filter(|block| block.starts_with(&format!("{severity}: ")))
        .collect()
}

/// With `content` as `policy/<file>`, there is just one problem of that severity, and it is on that line.
#[track_caller]
fn assert_one(severity: &str, file: &str, line: usize, content: &str, message: &str) {
    let run = Folder::new()
        .write(&format!("policy/{file}"), content)
        .run(LINT)
        .exits((severity == "error").into());
    let [problem] = problems(&run, severity)[..] else {
        panic!("not one {severity} for:\n{content}\n{}", run.stdout)
    };
    assert_has(problem, message);
    assert_has(problem, &format!("--> policy/{file}:{line}:"));
}

#[track_caller]
fn assert_error(content: &str, message: &str) {
    assert_one("error", "x.yaml", 4, content, message);
}

#[test]
fn accepts_a_valid_policy_and_the_starter() {
    Folder::new()
        .run(LINT)
        .exits(0)
        .prints("0 errors and 0 warnings")
        .prints("2 tenants");
    let starter = concat!(env!("CARGO_MANIFEST_DIR"), "/policies");
    let output = Folder::new()
        .command("lint")
        .env("DEMARC_POLICY", starter)
        .output()
        .unwrap();
    Run::from(output).exits(0).prints("0 errors and 0 warnings");
}

#[test]
fn accepts_files_as_editors_save_them_and_ignores_other_files() {
    let folder = Folder::new();
    folder
        .write(
            "policy/mesh.yaml",
            format!("\u{feff}---\n# The mesh\n{MESH}---\n").replace('\n', "\r\n"),
        )
        .write(
            "policy/more/extra.yml",
            tenant("rules: {route/grpc: {mode: off}}, hosts: null"),
        )
        .write("policy/README.md", "a: [")
        .write("policy/.#mesh.yaml", "a: [");
    folder
        .run(LINT)
        .exits(0)
        .prints("0 errors and 0 warnings")
        .prints("3 tenants");
}

#[test]
fn reads_each_file_of_a_config_map_volume_once() {
    let folder = Folder::new();
    folder
        .write("volume/..2030_01_31/mesh.yaml", MESH)
        .write("volume/..2030_01_31/teams/all.yaml", TEAMS);
    for (link, target) in [
        ("..data", "..2030_01_31"),
        ("mesh.yaml", "..data/mesh.yaml"),
        ("teams", "..data/teams"),
    ] {
        symlink(target, folder.path("volume").join(link)).unwrap();
    }
    folder
        .run("lint --policy volume")
        .exits(0)
        .prints("0 errors")
        .prints("2 tenants");
}

#[test]
fn reports_every_error_at_once_with_its_place_snippet_and_nearest_name() {
    let mistakes = "\
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: extra}
spec:
  namespaces: [extra]
  egres: [a.example]
  subjects: [{kind: Grup, name: a}]
  rules:
    route/timout: {mode: warn}
    route/weight: {mode: wran}
";
    let folder = Folder::new();
    folder
        .write("policy/a.yaml", mistakes)
        .write("policy/b.yaml", exception("authorities: [shopp]"));
    let run = folder.run(LINT).exits(1).prints("5 errors");
    let expected = [
        ("a.yaml:6:3", "6 |   egres: [a.example]", "egress"),
        ("a.yaml:7:21", "{kind: Grup, name: a}", "Group"),
        ("a.yaml:9:5", "route/timout: {mode: warn}", "route/timeout"),
        ("a.yaml:10:26", "route/weight: {mode: wran}", "warn"),
        ("b.yaml:4:", "authorities: [shopp]", "shop"),
    ];
    assert_eq!(problems(&run, "error").len(), expected.len());
    for (problem, (place, snippet, nearest)) in problems(&run, "error").into_iter().zip(expected) {
        assert_has(problem, &format!("--> policy/{place}"));
        assert_has(problem, snippet);
        assert_has(problem, &format!("`{nearest}`"));
    }
}

#[test]
fn a_file_that_is_not_yaml_hides_no_other_error_and_causes_none() {
    let folder = Folder::new();
    folder
        .write("policy/teams.yaml", "a: b\na: c\n")
        .write("policy/x.yaml", tenant("egres: []"));
    let run = folder
        .run(LINT)
        .exits(1)
        .prints("2 errors")
        .prints("policy/teams.yaml:2:1")
        .prints("`egress`");
    assert_lacks(&run.stdout, "unknown authority");
}

#[test]
fn a_folder_with_no_policy_could_not_be_linted() {
    let folder = Folder::new();
    folder
        .run("lint --policy absent")
        .exits(2)
        .complains("cannot read the policy: absent");
    folder
        .write("other/a.txt", "")
        .run("lint --policy other")
        .exits(2)
        .complains("other holds no .yaml or .yml file");
}

#[test]
fn rejects_a_wrong_header() {
    for (line, from, to, message) in [
        (
            1,
            "demarc.dev/v1",
            "demarc.dev/v2",
            "`apiVersion: demarc.dev/v1`",
        ),
        (2, "Tenant", "Tennant", "Did you mean `Tenant`?"),
        (
            3,
            "name: extra",
            "name: two words",
            "a name has 1 to 253 letters",
        ),
        (
            3,
            "name: extra",
            "name: platform",
            "another Authority or Tenant is called \"platform\", at policy/teams.yaml:3",
        ),
    ] {
        assert_one(
            "error",
            "x.yaml",
            line,
            &tenant("").replace(from, to),
            message,
        );
    }
}

#[test]
fn rejects_a_wrong_shape() {
    assert_error(&document("Tenant", ""), "the field `namespaces` is missing");
    assert_error(
        &document("Tenant", "namespace: [extra]"),
        "Did you mean `namespaces`?",
    );
    assert_error(&tenant("hosts: a.example"), "expected a list here");
    assert_error(
        &tenant("contact: 112"),
        "expected text here. Put it in quotes.",
    );
    assert_error(
        &tenant("gateways: [{name: a/b, ports: [70000]}]"),
        "to 65535 here",
    );
}

#[test]
fn requires_exactly_one_mesh() {
    Folder::new()
        .write("policy/mesh.yaml", "")
        .run(LINT)
        .exits(1)
        .prints("policy has no Mesh");
    assert_one(
        "error",
        "x.yaml",
        3,
        MESH,
        "exactly one Mesh, and there is one at policy/mesh.yaml:3",
    );
}

#[test]
fn rejects_a_wrong_mesh() {
    for (line, from, to, message) in [
        (
            5,
            "authority: platform",
            "authority: platfrom",
            "Did you mean `platform`?",
        ),
        (
            5,
            "authority: platform",
            "authority: shop",
            "\"shop\" is a Tenant, and only an Authority can stand here",
        ),
        (6, "[platform]", "[]", "lacks \"platform\""),
        (
            6,
            "[platform]",
            "[platform, platform]",
            "\"platform\" is listed twice",
        ),
        (
            5,
            "spec:",
            "spec:\n  rootNamespace: istio-*",
            "the root namespace is one name, not a glob",
        ),
        (
            5,
            "spec:",
            "spec:\n  clusterDomain: a..b",
            "expected a DNS name",
        ),
        (
            5,
            "spec:",
            "spec:\n  enrollment: [{}]",
            "would count every namespace as enrolled",
        ),
        (
            7,
            "route/timeout: {max: 5m}",
            "request/malformed: {mode: off}",
            "request/malformed is always enforced",
        ),
    ] {
        assert_one("error", "mesh.yaml", line, &MESH.replace(from, to), message);
    }
}

#[test]
fn rejects_a_namespace_in_two_zones() {
    for (name, message) in [
        (
            "shop",
            "namespace \"shop\" would be in two zones: it is also shop's, at policy/teams.yaml:12",
        ),
        ("pay*", "namespace \"payments\" would be in two zones"),
        ("istio-system", "it is also platform's"),
        ("Extra", "\"Extra\" matches no namespace"),
    ] {
        assert_error(
            &document("Tenant", &format!("namespaces: [{name}]")),
            message,
        );
    }
}

#[test]
fn rejects_a_wrong_grant_or_subject() {
    for (spec, message) in [
        (
            "hosts: [SHOP.example.com.]",
            "is already granted to tenant shop",
        ),
        ("hosts: [a*.example]", "\"a*.example\" is no host name"),
        ("egress: ['https://a.example']", "is no host name or CIDR"),
        ("gateways: [public]", "expected namespace/name"),
        ("gateways: [{name: a/b, hosts: []}]", "`hosts` is empty"),
        ("dependencies: [payments/*]", "expected namespace/name"),
        (
            "kinds: [Sidecar]",
            "Did you mean `Sidecar.networking.istio.io`?",
        ),
        (
            "subjects: [{kind: ServiceAccount, name: a}]",
            "a ServiceAccount subject needs a `namespace`",
        ),
        (
            "subjects: [{kind: User, name: a, namespace: b}]",
            "only a ServiceAccount subject has a `namespace`",
        ),
        (
            "subjects: [{kind: User, name: ''}]",
            "this may not be empty",
        ),
    ] {
        assert_error(&tenant(spec), message);
    }
}

#[test]
fn rejects_a_wrong_rule_setting() {
    for (rules, message) in [
        (
            "zone/tenant: {mode: off}",
            "a Tenant overrides only content rules",
        ),
        (
            "route/timeout: {maxx: 1m}",
            "has no setting \"maxx\". Did you mean `max`?",
        ),
        ("route/timeout: {max: 0s}", "expected a duration above zero"),
        (
            "route/timeout: {default: 6m}",
            "the default of 6m is above the max of 5m",
        ),
        (
            "route/timeout: {default: 1.5s}",
            "the Gateway API refuses 1.5s",
        ),
        (
            "route/retries: {max: -1}",
            "expected a whole number, 0 or more",
        ),
        ("isolation/export: {default: public}", "expected private"),
        ("baseline/proxy: {images: a}", "expected a list of text"),
        (
            "baseline/capture: {allow: {a: [5432]}}",
            "expected lists of quoted values",
        ),
        (
            "route/g*: {mode: off}, 'rou*grpc': {mode: warn}",
            "is as long a key, and gives route/grpc another `mode`",
        ),
    ] {
        assert_error(&tenant(&format!("rules: {{{rules}}}")), message);
    }
}

#[test]
fn rejects_a_wrong_exception() {
    for (spec, message) in [
        (
            "match: {names: [a]}",
            "needs `authorities`, `subjects` or `match.namespaces`",
        ),
        ("authorities: []", "`authorities` is empty"),
        (
            "authorities: [shop], operations: [create]",
            "Did you mean `CREATE`?",
        ),
        (
            "authorities: [shop], expires: 01/02/2030",
            "\"01/02/2030\" is no date or time",
        ),
        (
            "authorities: [shop], match: {kinds: [Deployment]}",
            "Did you mean `Deployment.apps`?",
        ),
        (
            "authorities: [shop], match: {selector: {matchExpressions: [{key: a, operator: In}]}}",
            "need `values`",
        ),
    ] {
        assert_error(&exception(spec), message);
    }
    let valid = exception("authorities: [shop]");
    assert_error(
        &valid.replace("[route/grpc]", "[]"),
        "`rules` is empty, so this lifts nothing",
    );
    assert_error(&valid.replace("streams", "' '"), "this may not be empty");
    assert_one(
        "error",
        "x.yaml",
        8,
        &format!("{valid}---\n{valid}"),
        "another Exception is called \"extra\"",
    );
}

#[test]
fn warns_of_what_is_probably_not_meant_and_exits_0() {
    let tomorrow = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24);
    for (content, message) in [
        (
            tenant("kinds: [EnvoyFilter.networking.istio.io]"),
            "no content rule reads EnvoyFilter.networking.istio.io",
        ),
        (
            tenant("kinds: [VirtualService.networking.istio.io]"),
            "needs no grant",
        ),
        (
            tenant("gateways: [{name: a/b, hosts: [a.example]}]"),
            "a.example is not among the tenant's `hosts`",
        ),
        (
            exception("authorities: [shop], match: {kinds: [Sidecars.networking.istio.io]}"),
            "knows no kind",
        ),
        (
            exception("authorities: [shop], expires: 2020-01-31"),
            "expired at 2020-01-31T00:00:00Z",
        ),
        (
            exception(&format!("authorities: [shop], expires: {tomorrow}")),
            "What it allows will then be refused",
        ),
    ] {
        assert_one("warning", "x.yaml", 4, &content, message);
    }
}

#[test]
fn warns_of_grants_that_give_nothing() {
    for (spec, message) in [
        (
            "egress: [api.payments.svc.cluster.local]",
            "is a cluster name, which no grant covers",
        ),
        (
            "dependencies: [paymnets/api]",
            "paymnets/api is in a namespace of no zone",
        ),
        (
            "waypoints: [egres/waypoint]",
            "egres/waypoint is in a namespace of no zone",
        ),
    ] {
        assert_one("warning", "x.yaml", 3, &tenant(spec), message);
    }
}

#[test]
fn warns_of_an_enrollment_that_admits_a_missing_revision() {
    let mesh = |revision: &str| format!("{MESH}  enrollment: [{{istio.io/rev: \"{revision}\"}}]\n");
    assert_one(
        "warning",
        "mesh.yaml",
        8,
        &mesh("prod-*"),
        "also matches a revision that does not exist",
    );
    Folder::new()
        .write("policy/mesh.yaml", mesh("prod-1"))
        .run(LINT)
        .exits(0)
        .prints("0 errors and 0 warnings");
}

#[test]
fn rejects_a_waypoint_with_no_namespace_and_a_word_that_a_parameter_lacks() {
    assert_error(&tenant("waypoints: [waypoint]"), "expected namespace/name");
    assert_error(
        &tenant("rules: {baseline/capture: {cni: maybe}}"),
        "expected absent or installed",
    );
}

#[test]
fn warns_of_a_port_that_is_granted_twice() {
    let first = tenant("gateways: [{name: istio-ingress/public, ports: [5432]}]");
    let both = format!("{first}---\n{}", first.replace("extra", "other"));
    assert_one(
        "warning",
        "x.yaml",
        8,
        &both,
        "port 5432 of gateway istio-ingress/public is granted to extra too",
    );
}

#[test]
fn gives_one_error_for_a_foreign_document() {
    let kustomization = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [mesh.yaml]\n";
    assert_one(
        "error",
        "other.yaml",
        1,
        kustomization,
        "Keep other files outside the policy's folder.",
    );
}

#[test]
fn ignores_a_dangling_symlink_only_if_it_is_hidden() {
    let folder = Folder::new();
    symlink("absent", folder.path("policy/.#mesh.yaml")).unwrap();
    folder.run(LINT).exits(0);
    symlink("absent", folder.path("policy/gone.yaml")).unwrap();
    folder.run(LINT).exits(2).complains("policy/gone.yaml");
}

#[test]
fn rejects_a_flux_account_or_trust_domain_that_is_none() {
    for (field, message) in [
        (
            "provenance: {fluxAccount: 'system:serviceaccount:a:b'}",
            "expected a service account",
        ),
        ("provenance: {stamps: true}", "Did you mean `stamp`?"),
        (
            "trustDomain: spiffe://example.org",
            "expected a trust domain",
        ),
    ] {
        let folder = Folder::new();
        folder
            .write("policy/mesh.yaml", format!("{}  {field}\n", crate::MESH))
            .run("lint --policy policy")
            .exits(1)
            .prints(message);
    }
}

#[test]
fn users_of_different_domains_are_not_taken_for_each_other_or_for_accounts() {
    let team = |name: &str, domain: &str| {
        let subjects =
            format!("[{{kind: User, name: '*@{domain}'}}, {{kind: Group, name: '*@{domain}'}}]");
        document(
            "Tenant",
            &format!("namespaces: [{name}], subjects: {subjects}"),
        )
        .replace("extra", name)
            + "---\n"
    };
    let lint = |second: &str| {
        Folder::new()
            .write("policy/x.yaml", team("a", "a.example") + &team("b", second))
            .run(LINT)
            .exits(0)
    };
    lint("b.example").prints("0 errors and 0 warnings");
    lint("a.example")
        .prints("0 errors and 1 warning")
        .prints("acts as both");
}

#[test]
fn warns_of_an_exception_that_lets_a_tenant_take_a_neighbours_host() {
    let lint = |spec: &str| {
        let folder = Folder::new();
        folder.write("policy/x.yaml", tenant("hosts: [extra.example.com]"));
        folder.write(
            "policy/y.yaml",
            document(
                "Exception",
                &format!("rules: ['isolation/*'], reason: old, {spec}"),
            ),
        );
        folder.run(LINT).exits(0)
    };
    for spec in [
        "authorities: [extra]",
        "authorities: [extra], values: ['*']",
        "match: {namespaces: [extra]}, values: ['*.example.com']",
    ] {
        lint(spec).prints("exception extra lets tenant extra take neighbours' hosts, such as shop.example.com of tenant shop");
    }
    lint("authorities: [extra], values: [web.shop.svc.cluster.local]")
        .prints("such as a service of tenant shop");
    for spec in [
        "authorities: [extra], values: [old.example.org]",
        "authorities: [extra], values: ['*.$namespace']",
        "authorities: [platform]",
    ] {
        lint(spec).prints("0 warnings");
    }
}

#[test]
fn refuses_grants_that_overlap_and_paths_that_are_none() {
    assert_error(
        &tenant("hosts: [{host: shop.example.com, paths: [/extra]}]"),
        "shop.example.com",
    );
    assert_error(
        &tenant("hosts: [{host: a.example, paths: ['/a/*']}]"),
        "is no path",
    );
    assert_error(
        &tenant("hosts: [{host: a.example, paths: [/]}]"),
        "leave `paths` out",
    );
    assert_error(
        &tenant("hosts: [{host: a.example, namespaces: [shop]}]"),
        "is not among the tenant's `namespaces`",
    );
}

fn claim(kind: &str, objects: &str, terms: &str) -> String {
    document(
        "Claim",
        &format!("authority: platform, match: {{kinds: [{kind}], {objects}}}, {terms}"),
    )
}

#[test]
fn rejects_a_key_or_name_that_cannot_exist_in_a_policy_that_still_loads() {
    let long = "a".repeat(64);
    for (content, message) in [
        (
            claim("Secret", "", "labels: [“a.example/*”]"),
            "matches no label's key",
        ),
        (
            claim("Secret", "", "labels: ['a.example/* ']"),
            "matches no label's key",
        ),
        (
            claim("Secret", "", "labels: [Example.com/a]"),
            "matches no label's key",
        ),
        (
            claim("Secret", "", &format!("labels: ['a/{long}*']")),
            "matches no label's key",
        ),
        (
            claim("Secret", "", "except: {annotations: [a/b/*]}"),
            "matches no annotation's key",
        ),
        (
            claim(
                "Pod",
                "",
                "fields: [\"$.spec.template.metadata.labels['a b']\"]",
            ),
            "matches no label's key",
        ),
        (
            claim("Pod", "", "fields: [$.spec.template.metadata.labels.a.b]"),
            "goes below a value that is text",
        ),
        (
            claim("Secret", "", "fields: [\"$.data['*.pem']\"]"),
            "matches no key of a ConfigMap or Secret",
        ),
        (claim("Secret", "names: [Web]", ""), "matches no such name"),
        (
            claim("Namespace", "names: [a.b]", ""),
            "matches no namespace",
        ),
        (
            claim("Secret", "namespaces: [shop-]", ""),
            "matches no namespace",
        ),
        (
            claim("Secret", "selector: {matchLabels: {a: 'b*'}}", ""),
            "matches no label's value",
        ),
        (
            claim(
                "Secret",
                "selector: {matchExpressions: [{key: 'a*', operator: Exists}]}",
                "",
            ),
            "no label's key",
        ),
        (
            exception("authorities: [shop], labels: [a], values: ['b c']"),
            "matches no label's value",
        ),
        (
            tenant("subjects: [{kind: ServiceAccount, namespace: a, name: Flux}]"),
            "matches no such name",
        ),
        (
            tenant("subjects: [{kind: User, name: 'system:serviceaccount:flux'}]"),
            "matches no service account",
        ),
        (tenant("gateways: [a/-b]"), "matches no such name"),
        (
            tenant("rules: {baseline/capture: {allow: {'a b': [c]}}}"),
            "matches no annotation's key",
        ),
    ] {
        assert_error(&content, message);
        let folder = Folder::new();
        folder.write("policy/x.yaml", content).write(
            "a.yaml",
            "{apiVersion: v1, kind: Secret, metadata: {name: a}}",
        );
        folder.run("check --policy policy a.yaml").exits(0);
    }
    assert_one(
        "error",
        "mesh.yaml",
        8,
        &format!("{MESH}  enrollment: [{{a: 'b c*'}}]\n"),
        "matches no label's value",
    );
}

#[test]
fn accepts_unusual_keys_and_names_that_can_exist() {
    let long = "a".repeat(40);
    for content in [
        claim(
            "Secret",
            "",
            &format!(
                "labels: ['*', '*/?', '*.io/*-*', '{long}.{long}*'], annotations: [Example.com/A]"
            ),
        ),
        claim(
            "ClusterRole.rbac.authorization.k8s.io",
            "names: ['system:Node*']",
            "",
        ),
        claim(
            "Secret",
            "selector: {matchLabels: {a: ''}}",
            "fields: [\"$.data['.dockerconfigjson']\"]",
        ),
        tenant(
            "subjects: [{kind: User, name: 'system:serviceaccount:extra*'}, {kind: User, name: Jo Bloggs}]",
        ),
    ] {
        Folder::new()
            .write("policy/x.yaml", content)
            .run(LINT)
            .exits(0)
            .prints("0 errors");
    }
}
