//! `demarc map` on repositories.

use serde_json::{Value, json};

use crate::example::{MAP, claim, example, object};
use crate::{Folder, assert_has, assert_lacks, committed, items};

fn namespace(labels: &str) -> String {
    format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: shop, labels: {labels}}}\n")
}

#[track_caller]
fn map(folder: &Folder, code: i32) -> Value {
    folder
        .run(&format!("{MAP} --output json"))
        .exits(code)
        .json()
}

#[track_caller]
fn find<'m>(list: &'m Value, key: &str, value: &str) -> &'m Value {
    items(list)
        .iter()
        .find(|it| it[key] == value)
        .unwrap_or_else(|| panic!("no {value} in {list:#}"))
}

#[track_caller]
fn entry<'m>(map: &'m Value, object: &str) -> &'m Value {
    find(&map["objects"], "object", object)
}

/// Pastes the suggested Claim into the policy, and returns the object's entry after that.
#[track_caller]
fn declare(folder: &Folder, object: &str) -> Value {
    let before = map(folder, 0);
    assert_eq!(entry(&before, object)["boundary"], "assumed");
    folder.write(
        "policy/pasted.yaml",
        entry(&before, object)["suggestedClaim"].as_str().unwrap(),
    );
    let lint = folder.run("lint --policy policy").exits(0);
    assert_lacks(&(lint.stdout + &lint.stderr), "warning:");
    let after = entry(&map(folder, 0), object).clone();
    assert_eq!(
        (&after["boundary"], &after["suggestedClaim"]),
        (&json!("declared"), &Value::Null),
        "{after:#}"
    );
    after
}

#[test]
fn the_example_has_a_declared_overlap_an_assumed_one_and_a_quota_seam() {
    let map = map(&example(), 0);
    assert_eq!(
        entry(&map, "Namespace shop")["fields"],
        json!([{
            "path": "metadata.labels[pod-security.kubernetes.io/enforce]",
            "owner": {"team": "security", "claim": "pod-security"},
            "value": "restricted",
            "declared": {"security": "restricted", "shop": "baseline"},
        }])
    );
    assert_eq!(
        entry(&map, "ConfigMap shop/database")["fields"],
        json!([{"path": "data[pool.size]", "owner": null, "value": null, "declared": {"data": "20", "shop": "50"}}])
    );
    assert_eq!(
        map["overlaps"],
        json!([
            {"higher": "security", "lower": "shop", "declared": 1, "assumed": 0, "claims": 0},
            {"higher": "platform", "lower": "data", "declared": 1, "assumed": 0, "claims": 0},
            {"higher": "data", "lower": "shop", "declared": 0, "assumed": 1, "claims": 0},
        ])
    );
    let seam = find(&map["findings"], "rule", "seam/quota");
    assert_eq!(
        (&seam["action"], &seam["path"]),
        (&json!("warn"), &json!("spec.hard[requests.cpu]"))
    );
    assert_has(
        seam["message"].as_str().unwrap(),
        "rollout of Deployment shop/web of shop",
    );
}

#[test]
fn the_manual_shows_what_the_example_prints() {
    let table = example().run(MAP).exits(0).stdout;
    let start = table.find("\nConfigMap shop/database (assumed)").unwrap();
    assert_has(
        &committed("docs/reference/map.md"),
        &table[start..table.find("\nResourceQuota shop/compute (").unwrap()],
    );
}

#[test]
fn pasting_the_suggested_claim_declares_the_boundary() {
    let field = &declare(&example(), "ConfigMap shop/database")["fields"][0];
    assert_eq!(
        (&field["owner"]["team"], &field["value"]),
        (&json!("data"), &json!("20"))
    );
}

#[test]
fn suggests_a_claim_that_holds_for_any_shape_of_overlap() {
    for (ours, theirs) in [
        ("spec: {a: 1}", "spec: {a: 1}"),
        ("spec: {a: 1, b: 2}", "spec: {c: 3}"),
        (
            r#"spec: {'it''s "so"': 1, 'a\b': 1, é: 1, '*': 1}"#,
            r#"spec: {'it''s "so"': 2, 'a\b': 2, é: 2, '*': 2}"#,
        ),
        ("spec: {list: [{a: 1}, {a: 2}]}", "spec: {list: [{a: 3}]}"),
        (
            "spec: {list: [{name: x, a: 1}, {name: z, a: 1}]}",
            "spec: {list: [{name: z, a: 2}]}",
        ),
        ("spec: {list: [1, 2]}", "spec: {list: []}"),
    ] {
        let folder = example();
        folder.write(
            "application/widget.yaml",
            object("example.com/v1", "Widget", "w", ours),
        );
        folder.write(
            "data/widget.yaml",
            object("example.com/v1", "Widget", "w", theirs),
        );
        declare(&folder, "Widget shop/w");
    }
}

#[test]
fn suggested_claims_can_share_a_file_whatever_their_objects_are_called() {
    let folder = example();
    for (team, value) in [("data", "a"), ("application", "b")] {
        let settings =
            |name: &str| object("v1", "ConfigMap", name, &format!("data: {{key: {value}}}"));
        folder.write(
            &format!("{team}/more.yaml"),
            ["db.conf", "db-conf", "db"].map(settings).concat(),
        );
    }
    let before = map(&folder, 0);
    folder.write(
        "policy/pasted.yaml",
        String::from_iter(
            items(&before["objects"])
                .iter()
                .filter_map(|it| it["suggestedClaim"].as_str()),
        ),
    );
    assert!(
        items(&map(&folder, 0)["objects"])
            .iter()
            .all(|it| it["boundary"] != "assumed")
    );
}

#[test]
fn values_look_different_exactly_where_they_are() {
    let (folder, long) = (example(), "x".repeat(300));
    for (team, size, text, count) in [
        ("data", "1Gi", "a", "1"),
        ("application", "1024Mi", "b", "'1'"),
    ] {
        let spec = format!(
            "spec: {{resources: {{limits: {{memory: {size}}}}}, text: {long}{text}, count: {count}}}"
        );
        folder.write(
            &format!("{team}/widget.yaml"),
            object("example.com/v1", "Widget", "w", &spec),
        );
    }
    let map = map(&folder, 0);
    let fields = items(&entry(&map, "Widget shop/w")["fields"]);
    assert_eq!(
        Vec::from_iter(fields.iter().map(|it| &it["path"])),
        ["spec.count", "spec.text"]
    );
    assert!(
        fields
            .iter()
            .all(|it| it["declared"]["data"] != it["declared"]["shop"]),
        "{fields:#?}"
    );
}

#[test]
fn says_which_claim_is_not_enforced_and_whose_manifests_it_lacks() {
    let folder = example();
    let spec = "{authority: data, match: {kinds: [ConfigMap]}, fields: [$.data], mode: audit}";
    folder.write("policy/data.yaml", claim("settings", spec));
    let table = folder
        .run(MAP)
        .exits(0)
        .prints("data (settings), not enforced: audit");
    table.prints("No manifests were given for catalog, payments");
    let map = map(&folder, 0);
    let value = |path: &str| {
        &find(
            &entry(&map, "ConfigMap shop/database")["fields"],
            "path",
            path,
        )["value"]
    };
    // The claim keeps nothing, so shop's loop prunes the one value and overwrites the other.
    assert_eq!(
        [value("data[name]"), value("data[pool.size]")],
        [&Value::Null, &Value::Null]
    );
}

#[test]
fn a_claim_that_only_audits_hides_no_enforced_one() {
    let folder = example();
    folder.write(
        "policy/trial.yaml",
        claim(
            "trial",
            "{authority: security, match: {kinds: [ResourceQuota]}, fields: [$.spec], mode: audit}",
        ),
    );
    assert_eq!(
        entry(&map(&folder, 0), "ResourceQuota shop/compute")["fields"],
        entry(&map(&example(), 0), "ResourceQuota shop/compute")["fields"]
    );
}

#[test]
fn kept_to_one_tenant_it_holds_nothing_of_another() {
    let folder = example();
    folder.write(
        "secret-path/a.yaml",
        "{apiVersion: v1, kind: Service, metadata: {name: ledger, namespace: payments}}",
    );
    let page = folder
        .run(&format!(
            "{MAP} --repo payments=secret-path --tenant shop -o html"
        ))
        .exits(0)
        .stdout;
    for part in ["secret-path", "ledger", "pay.example.com"] {
        assert_lacks(&page, part);
    }
}

#[test]
fn keeps_every_part_of_a_route() {
    let folder = example();
    let spec = "spec: {hosts: [db], http: [{name: moved, redirect: {uri: /b}}], \
                tcp: [{match: [{port: 5432}], route: [{destination: {host: db, subset: v2, port: {number: 5433}}}]}]}";
    folder.write(
        "application/db.yaml",
        object("networking.istio.io/v1", "VirtualService", "db", spec),
    );
    let map = folder.run(&format!("{MAP} --output json")).json();
    let routes = &find(&map["tenants"], "name", "shop")["routes"];
    assert_eq!(find(routes, "name", "moved")["answer"], "redirect uri /b");
    let tcp = find(routes, "protocol", "tcp");
    assert_eq!(tcp["matches"][0]["conditions"], json!(["port 5432"]));
    assert_eq!(
        tcp["backends"],
        json!([{"host": "db.shop.svc.cluster.local", "subset": "v2", "port": "5433", "weight": 100}])
    );
}

#[test]
fn an_empty_map_takes_nothing_from_another_team() {
    let folder = example();
    folder.write(
        "security/stub.yaml",
        object(
            "networking.istio.io/v1",
            "VirtualService",
            "web",
            "spec: {}",
        ),
    );
    let map = map(&folder, 0);
    assert_eq!(entry(&map, "VirtualService shop/web")["fields"], json!([]));
    assert_eq!(
        items(&find(&map["tenants"], "name", "shop")["routes"]).len(),
        2
    );
}

#[test]
fn checks_the_list_that_its_owner_declares() {
    let folder = example();
    let policy = |rules: &str| {
        object(
            "security.istio.io/v1",
            "AuthorizationPolicy",
            "both",
            &format!("spec: {rules}"),
        )
    };
    let spec = "{authority: security, match: {kinds: [AuthorizationPolicy.security.istio.io]}, fields: [$.spec.rules]}";
    let (a, b) = (
        "{from: [{source: {namespaces: [a]}}]}",
        "{from: [{source: {namespaces: [b]}}]}",
    );
    let selector = "selector: {matchLabels: {app: web}}";
    folder.write("policy/rules.yaml", claim("rules", spec));
    folder.write(
        "security/both.yaml",
        policy(&format!("{{{selector}, rules: [{a}, {b}]}}")),
    );
    let theirs = format!("{{{selector}, rules: [{{to: [{{}}]}}, {b}, {a}]}}");
    folder.write("application/both.yaml", policy(&theirs));
    let map = map(&folder, 0);
    let both = find(
        &find(&map["tenants"], "name", "shop")["authorization"],
        "object",
        "AuthorizationPolicy shop/both",
    );
    assert_eq!(both["sources"], json!(["namespaces a", "namespaces b"]));
}

fn split(backends: &[(&str, u32)]) -> String {
    let backends = backends
        .iter()
        .map(|(host, weight)| json!({"destination": {"host": host}, "weight": weight}));
    let spec =
        json!({"hosts": ["api"], "http": [{"timeout": "5s", "route": Value::from_iter(backends)}]});
    object(
        "networking.istio.io/v1",
        "VirtualService",
        "api",
        &format!("spec: {spec}"),
    )
}

#[test]
fn a_claimed_weight_stays_with_its_destination() {
    let folder = example();
    let spec = "{authority: shop, match: {kinds: [VirtualService.networking.istio.io], names: [api]}, \
                fields: ['$.spec.http[*].route[*].weight']}";
    folder.write("policy/weights.yaml", claim("weights", spec));
    folder.write(
        "application/api.yaml",
        split(&[("blue", 80), ("green", 20)]),
    );
    folder.write("security/api.yaml", split(&[("green", 45), ("blue", 55)]));
    let map = map(&folder, 0);
    let route = find(
        &find(&map["tenants"], "name", "shop")["routes"],
        "object",
        "VirtualService shop/api",
    );
    assert_eq!(
        find(&route["backends"], "host", "blue.shop.svc.cluster.local")["weight"],
        80
    );
    let entry = entry(&map, "VirtualService shop/api");
    assert_eq!(entry["boundary"], "declared");
    assert_eq!(
        find(&entry["fields"], "value", "80")["declared"],
        json!({"security": "55", "shop": "80"})
    );
}

#[test]
fn a_refused_manifest_has_no_part_in_the_merged_object() {
    let folder = example();
    let spec = "{authority: data, match: {kinds: [ConfigMap], names: [strict]}, fields: [$.data.a], onConflict: deny}";
    folder.write("policy/strict.yaml", claim("strict", spec));
    folder.write(
        "data/strict.yaml",
        object("v1", "ConfigMap", "strict", "data: {a: x, b: x, c: x}"),
    );
    folder.write(
        "application/strict.yaml",
        object("v1", "ConfigMap", "strict", "data: {a: z, b: z, d: z}"),
    );
    let map = map(&folder, 0);
    let fields = items(&entry(&map, "ConfigMap shop/strict")["fields"]).iter();
    assert_eq!(
        Value::from_iter(fields.map(|it| json!([it["path"], it["value"]]))),
        json!([["data[b]", "x"], ["data[c]", "x"], ["data[a]", "x"]])
    );
    let refusal = find(&map["findings"], "object", "ConfigMap shop/strict");
    assert_eq!(
        [&refusal["rule"], &refusal["action"]],
        ["ownership/field", "warn"]
    );
    assert_has(
        refusal["message"].as_str().unwrap(),
        "the apply of shop is refused",
    );
}

#[test]
fn reports_the_content_of_a_manifest_that_is_refused() {
    let folder = example();
    folder.write("application/api.yaml", split(&[("blue", 100)]));
    folder.write(
        "security/api.yaml",
        split(&[("green", 100)]).replace("5s", "99h"),
    );
    let map = map(&folder, 1);
    let refusal = find(&map["findings"], "object", "VirtualService shop/api");
    assert_eq!(
        [&refusal["rule"], &refusal["action"]],
        ["route/timeout", "deny"]
    );
    let route = find(
        &find(&map["tenants"], "name", "shop")["routes"],
        "object",
        "VirtualService shop/api",
    );
    assert_eq!(route["timeout"], "5s");
    let host = find(
        &entry(&map, "VirtualService shop/api")["fields"],
        "path",
        "spec.http[0].route[0].destination.host",
    );
    assert_eq!(host["value"], "blue");
}

#[test]
fn a_suggested_claim_names_a_secrets_data() {
    let folder = example();
    folder.write(
        "data/login.yaml",
        object("v1", "Secret", "login", "stringData: {user: a, word: b}"),
    );
    folder.write(
        "application/login.yaml",
        object("v1", "Secret", "login", "data: {user: YQ==, word: YQ==}"),
    );
    let suggested = entry(&map(&folder, 0), "Secret shop/login")["suggestedClaim"].to_string();
    assert_has(&suggested, "$.data.word");
    assert_lacks(&suggested, "user");
    declare(&folder, "Secret shop/login");
}

#[test]
fn a_tenant_may_enrol_its_own_namespace() {
    let folder = example();
    folder.write("security/shop.yaml", "").write(
        "application/namespace.yaml",
        namespace("{istio-injection: enabled}"),
    );
    let map = map(&folder, 0);
    let entry = entry(&map, "Namespace shop");
    assert_eq!(
        (&entry["boundary"], &entry["fields"]),
        (&json!("none"), &json!([]))
    );
}

#[test]
fn an_enrolment_that_another_loop_would_prune_is_contested() {
    let folder = example();
    folder.write(
        "security/shop.yaml",
        namespace("{pod-security.kubernetes.io/enforce: restricted}"),
    );
    folder.write(
        "application/namespace.yaml",
        namespace("{istio-injection: enabled}"),
    );
    let map = map(&folder, 0);
    let label = find(
        &entry(&map, "Namespace shop")["fields"],
        "path",
        "metadata.labels[istio-injection]",
    );
    assert_eq!(
        (&label["owner"]["team"], &label["value"]),
        (&json!("platform"), &json!("enabled"))
    );
}

#[test]
fn says_why_no_team_can_create_an_object() {
    let folder = example();
    folder.write(
        "security/shop.yaml",
        namespace("{pod-security.kubernetes.io/enforce: restricted}"),
    );
    let map = map(&folder, 1);
    assert!(
        items(&entry(&map, "Namespace shop")["fields"])
            .iter()
            .all(|field| field["value"].is_null())
    );
    assert_eq!(
        find(&map["findings"], "rule", "baseline/enrollment")["action"],
        "deny"
    );
    assert_has(
        &find(&map["findings"], "rule", "ownership/field")["message"].to_string(),
        "apply of shop is refused",
    );
}

#[test]
fn any_other_mesh_label_is_the_platforms() {
    let folder = example();
    folder.write(
        "application/namespace.yaml",
        namespace("{istio-injection: disabled}"),
    );
    folder.write("security/shop.yaml", namespace("{}"));
    let map = map(&folder, 1);
    let label = find(
        &entry(&map, "Namespace shop")["fields"],
        "path",
        "metadata.labels[istio-injection]",
    );
    assert_eq!(
        (&label["owner"]["team"], &label["value"]),
        (&json!("platform"), &Value::Null)
    );
    assert_eq!(
        find(&map["findings"], "rule", "baseline/enrollment")["action"],
        "deny"
    );
}

#[test]
fn a_pair_that_a_claim_decides_stays_declared_beside_an_assumed_one() {
    let folder = example();
    folder.write("data/namespace.yaml", namespace("{tier: gold}"));
    folder.write(
        "application/namespace.yaml",
        namespace("{istio-injection: enabled, tier: silver}"),
    );
    let map = map(&folder, 0);
    let assumed: Vec<_> = items(&map["overlaps"])
        .iter()
        .filter(|it| it["assumed"] != 0)
        .collect();
    assert_eq!(
        assumed,
        [&json!({"higher": "data", "lower": "shop", "declared": 0, "assumed": 2, "claims": 0})]
    );
}

#[test]
fn shows_a_tenants_part_of_the_mesh() {
    let folder = example();
    let rules = "spec: {action: DENY, rules: [{from: [{source: {ipBlocks: [10.0.0.0/8], notNamespaces: [a]}}]}, {}]}";
    folder.write(
        "security/block.yaml",
        object(
            "security.istio.io/v1",
            "AuthorizationPolicy",
            "block",
            rules,
        ),
    );
    let map = map(&folder, 0);
    let shop = find(&map["tenants"], "name", "shop");
    assert_eq!(shop["hosts"], json!(["shop.example.com"]));
    assert_eq!(
        shop["mtls"],
        json!([{"namespace": "shop", "mode": "STRICT", "from": "mesh", "overrides": []}])
    );
    assert_eq!(
        find(&map["tenants"], "name", "catalog")["mtls"][0]["mode"],
        "STRICT"
    );
    assert_eq!(find(&shop["routes"], "name", "checkout")["timeout"], "30s");
    assert_eq!(find(&shop["routes"], "name", "pages")["timeout"], "15s");
    assert_eq!(
        find(&shop["dependencies"], "service", "payments/api")["team"],
        "payments"
    );
    let policy = |name: &str| {
        find(
            &shop["authorization"],
            "object",
            &format!("AuthorizationPolicy shop/{name}"),
        )
    };
    assert_eq!(
        [&policy("no-admin")["isDryRun"], &policy("web")["isDryRun"]],
        [true, false]
    );
    assert_eq!(
        policy("block")["sources"],
        json!(["ipBlocks 10.0.0.0/8 and notNamespaces a", "anyone"])
    );
    assert_eq!(
        map["meshAuthorization"][0]["object"],
        "AuthorizationPolicy istio-system/deny-all"
    );
}

#[test]
fn shows_the_identity_of_each_kind_of_workload() {
    let folder = example();
    let template = |pod: &str| format!("spec: {{template: {{spec: {{{pod}}}}}}}");
    let nested = format!(
        "spec: {{jobTemplate: {{{}}}}}",
        template("serviceAccountName: batch")
    );
    let workloads = [
        object(
            "apps/v1",
            "StatefulSet",
            "db",
            &template("serviceAccountName: db, serviceAccount: old"),
        ),
        object(
            "apps/v1",
            "DaemonSet",
            "agent",
            &template("serviceAccountName: '', serviceAccount: old"),
        ),
        object(
            "apps/v1",
            "ReplicaSet",
            "copies",
            &template("serviceAccountName: null"),
        ),
        object(
            "v1",
            "ReplicationController",
            "legacy",
            &template("serviceAccount: old"),
        ),
        object(
            "batch/v1",
            "Job",
            "once",
            &template("serviceAccountName: batch"),
        ),
        object("batch/v1", "CronJob", "nightly", &nested),
        object("v1", "Pod", "shell", "spec: {serviceAccountName: db}"),
        object(
            "example.com/v1",
            "Deployment",
            "lookalike",
            &template("serviceAccountName: other"),
        ),
    ];
    folder.write("application/workloads.yaml", workloads.concat());
    let map = map(&folder, 0);
    let identity = |account: &str, workloads: [&str; 2]| {
        let id = format!("spiffe://cluster.local/ns/shop/sa/{account}");
        json!({"id": id, "workloads": workloads})
    };
    assert_eq!(
        find(&map["tenants"], "name", "shop")["identities"],
        json!([
            identity("batch", ["CronJob shop/nightly", "Job shop/once"]),
            identity("db", ["Pod shop/shell", "StatefulSet shop/db"]),
            identity("default", ["Deployment shop/web", "ReplicaSet shop/copies"]),
            identity(
                "old",
                ["DaemonSet shop/agent", "ReplicationController shop/legacy"]
            ),
        ])
    );
    assert_eq!(
        find(&map["tenants"], "name", "catalog")["identities"],
        json!([])
    );
}

#[test]
fn an_identity_has_the_trust_domain_and_not_the_dns_domain() {
    for (setting, domain) in [
        ("clusterDomain: dns.test", "cluster.local"),
        ("trustDomain: mesh.test", "mesh.test"),
    ] {
        let folder = example();
        folder.write(
            "policy/mesh.yaml",
            committed("examples/estate/policy/mesh.yaml") + &format!("  {setting}\n"),
        );
        let map = folder.run(&format!("{MAP} --output json")).json();
        let identity = &find(&map["tenants"], "name", "shop")["identities"][0];
        assert_eq!(
            identity["id"],
            format!("spiffe://{domain}/ns/shop/sa/default")
        );
    }
}

#[test]
fn no_format_holds_a_secrets_data() {
    let folder = example();
    let secret = |value: &str| {
        let annotations = json!({"kubectl.kubernetes.io/last-applied-configuration": value, "copy": value, "pin": 424_242});
        let metadata = json!({"name": "login", "namespace": "shop", "annotations": annotations});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"password": value}})
    };
    folder.write("data/secret.json", secret("hunter2").to_string());
    folder.write("application/secret.json", secret("hunter3").to_string());
    folder.write(
        "data/broken.yaml",
        object(
            "v1",
            "Secret",
            "broken",
            "stringData: {hunter4: a, hunter4: b}",
        ),
    );
    for format in ["table", "json", "html"] {
        let run = folder
            .run(&format!("{MAP} --output {format}"))
            .exits(2)
            .prints("data[password]");
        let run = run.prints("(hidden)").prints("request/malformed");
        assert_lacks(&run.stdout, "hunter");
        assert_lacks(&run.stdout, "424242");
    }
}

#[test]
fn says_what_it_could_not_read() {
    let folder = example();
    folder.write(
        "data/broken.yaml",
        "apiVersion: v1\nkind: ConfigMap\nkind: Secret\n",
    );
    assert_eq!(
        map(&folder, 2)["errors"],
        json!(["data/broken.yaml:3: not valid YAML"])
    );
    folder
        .run(&format!("{MAP} --output html"))
        .exits(2)
        .prints("This map is incomplete")
        .prints("broken.yaml:3");
    folder
        .run("map --policy policy --repo shpo=application")
        .exits(2)
        .complains("Did you mean `shop`?");
    folder
        .run("map --policy policy --repo shop=nowhere")
        .exits(2)
        .complains("cannot read nowhere");
    folder
        .write("empty.yaml", "")
        .run("map --policy policy --repo shop=empty.yaml")
        .complains("no manifests in empty.yaml");
    folder
        .run("map --policy policy --repo application")
        .exits(2)
        .complains("expected AUTHORITY=PATH");
}

#[test]
fn lists_every_source_of_an_authorization_policy() {
    let (folder, namespaces) = (
        example(),
        Vec::from_iter((0..10).map(|n| format!("n{n}"))).join(", "),
    );
    let spec = format!("{{rules: [{{from: [{{source: {{namespaces: [{namespaces}]}}}}]}}]}}");
    let metadata = "{name: many, namespace: shop}";
    folder.write(
        "many.yaml",
        format!("{{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {metadata}, spec: {spec}}}"),
    );
    folder
        .run("map --policy policy --repo platform=many.yaml -o json")
        .prints(&format!("\"namespaces {namespaces}\""));
}

#[test]
fn an_objects_many_hosts_are_listed_whole_only_once() {
    let hosts = Vec::from_iter((0..50).map(|host| format!("h{host}")));
    let route = json!({"timeout": "5s", "route": [{"destination": {"host": "web"}}]});
    let metadata = json!({"namespace": "shop", "name": "web"});
    let object = json!({"apiVersion": "networking.istio.io/v1", "kind": "VirtualService", "metadata": metadata, "spec": {"hosts": hosts, "http": [route, route]}});
    let folder = Folder::new();
    let run = folder
        .write("web.json", object.to_string())
        .run("map --policy policy --repo shop=web.json -o json");
    let map: serde_json::Value = run.stdout.parse().unwrap();
    let routes = &map["tenants"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == "shop")
        .unwrap()["routes"];
    assert_eq!(
        [
            &routes[0]["hosts"],
            &routes[1]["hosts"],
            &routes[1]["moreHosts"]
        ],
        [&json!(hosts), &json!(hosts[..20]), &json!(30)]
    );
}
