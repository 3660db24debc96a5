//! `demarc baseline` on an API server, and how `audit`, `doctor` and `init` compare a cluster with it.

mod ambient;
mod platform;

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Cluster, Writer, run};
use crate::inventory::{self, POLICY, findings, policy_with};
use crate::objects::{deployment, merged, namespace, object, service, with_metadata};
use crate::plant::plant;
use crate::starter::{CONTROLLER, PLATFORM};
use crate::support::{assert_has, assert_lacks, eventually};

fn demarc(cluster: &Cluster, command: &str, policy: &str) -> crate::harness::Outcome {
    let access = cluster.kubeconfig_flag();
    run(&format!("{command} --policy {policy} {access}"))
}

/// The findings of one rule, each as `OBJECT: MESSAGE`.
fn audit(cluster: &Cluster, policy: &str, rule: &str) -> Vec<String> {
    let report = demarc(cluster, "audit -o json", policy).report();
    let found = findings(&report, rule).into_iter();
    Vec::from_iter(found.map(|(object, message)| format!("{object}: {message}")))
}

#[track_caller]
fn assert_lines(found: &[String], expected: &[&str]) {
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (line, words) in found.iter().zip(expected) {
        assert_has(line, words);
    }
}

/// An istiod that was installed with the baseline's values.
fn istiod(values: &Value) -> [Value; 2] {
    let variables = values["pilot"]["env"].as_object().unwrap().iter();
    let mut istiod = deployment("istio-system", "istiod");
    istiod["metadata"]["labels"] = json!({"app": "istiod"});
    istiod["spec"]["template"]["spec"]["containers"][0]["env"] =
        Value::from_iter(variables.map(|(name, value)| json!({"name": name, "value": value})));
    let config = json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"namespace": "istio-system", "name": "istio"},
        "data": {"mesh": values["meshConfig"].to_string()},
    });
    [istiod, config]
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_applied_baseline_has_no_difference_until_it_is_changed() {
    let cluster = inventory::exclusive();
    plant(&cluster, [namespace("shop-pr-1")]);
    let policy = policy_with(
        "  gateways:",
        "  egress: [a.example, 192.0.2.0/24]\n  gateways:",
    );
    let policy = policy.path().to_str().unwrap();
    let differences = || audit(&cluster, policy, "baseline/differs");
    assert_has(
        &differences().join("\n"),
        "Namespace shop-pr-1: it lacks the baseline's Sidecar, NetworkPolicy, ResourceQuota, Role,",
    );
    assert_lacks(
        &run(&format!("baseline --policy {policy}")).stdout,
        "shop-pr-1",
    );

    // The policy leaves NetworkPolicies to security.
    let security = Writer::ServiceAccount("flux-system", "security");
    for (team, writer) in [("platform", PLATFORM), ("security", security)] {
        let command = format!("baseline --cluster --authority {team}");
        let manifests = demarc(&cluster, &command, policy).exits(0).stdout;
        let apply = ["apply", "--server-side", "--validate=strict", "-f", "-"];
        cluster
            .kubectl(writer)
            .exec(apply, &manifests)
            .assert_admitted();
    }
    let values = demarc(&cluster, "baseline -o istio-values", policy).stdout;
    plant(&cluster, istiod(&serde_saphyr::from_str(&values).unwrap()));
    assert_lines(&differences(), &[]);
    assert_lines(&audit(&cluster, policy, "baseline/missing"), &[]);

    let controller = cluster.kubectl(CONTROLLER);
    for (target, patch) in [
        (
            "sidecar default -n payments",
            json!({"spec": {"egress": [{"hosts": ["*/*"]}]}}),
        ),
        (
            "networkpolicy demarc-baseline -n shop",
            json!({"spec": {"egress": [{}]}}),
        ),
        (
            "quota demarc-baseline -n shop",
            json!({"spec": {"hard": {"count/services": "999"}}}),
        ),
        (
            "quota demarc-baseline -n payments",
            json!({"spec": {"hard": {"count/services": null}}}),
        ),
        (
            "configmap istio -n istio-system",
            json!({"data": {"mesh": "outboundTrafficPolicy: {mode: REGISTRY_ONLY}"}}),
        ),
    ] {
        controller.patch(target, &patch).assert_succeeded();
    }
    controller
        .run("set env deployment/istiod -n istio-system PILOT_FILTER_GATEWAY_CLUSTER_CONFIG=false")
        .assert_succeeded();
    let open = json!({"podSelector": {}, "egress": [{}]});
    plant(
        &cluster,
        [object(
            "networking.k8s.io/v1",
            "NetworkPolicy",
            "shop",
            "open",
            open,
        )],
    );
    let expected = [
        "ResourceQuota payments/demarc-baseline: it does not bound count/services",
        "Sidecar payments/default: it imports \"*/*\", which the baseline does not",
        "Deployment istio-system/istiod: it does not set PILOT_FILTER_GATEWAY_CLUSTER_CONFIG",
        "the MeshConfig does not set serviceEntryVisibility.defaultVisibility",
        "the MeshConfig does not set serviceEntryVisibility.applyToSidecars",
        "NetworkPolicy shop/demarc-baseline: it is not the baseline's",
        "NetworkPolicy shop/open: it allows egress beside the baseline's",
    ];
    assert_lines(&differences(), &expected);

    let doctor = demarc(&cluster, "doctor", policy).stdout;
    assert_eq!(
        doctor.matches("warning[baseline/differs]").count(),
        expected.len()
    );
    expected.iter().for_each(|words| assert_has(&doctor, words));
    assert_has(&doctor, "note[open-egress]: tenant shop is granted names");
    assert_lacks(&doctor, "tenant payments is granted names");
    assert_lacks(
        &demarc(&cluster, "audit --tenant shop", policy).stdout,
        "payments",
    );
}

fn allowing(namespace: &str, name: &str, app: &str, source: Value) -> Value {
    let spec = json!({"selector": {"matchLabels": {"app": app}}, "rules": [{"from": [{"source": source}]}]});
    object(
        "security.istio.io/v1",
        "AuthorizationPolicy",
        namespace,
        name,
        spec,
    )
}

fn workload(namespace: &str, name: &str, labels: Value) -> Value {
    let template = json!({"metadata": {"labels": labels}, "spec": {"serviceAccountName": name}});
    let mut workload = merged(
        deployment(namespace, name),
        json!({"spec": {"template": template}}),
    );
    workload["spec"]["selector"]["matchLabels"] = labels;
    workload
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn names_each_allowed_caller_that_would_be_cut_off_and_drafts_its_dependency() {
    let cluster = inventory::exclusive();
    let injected = json!({"labels": {"istio-injection": "enabled"}});
    let namespaces = ["kube-tools", "istio-tools", "istio-ingress", "shop-pr-1"];
    plant(
        &cluster,
        namespaces.map(|name| with_metadata(namespace(name), injected.clone())),
    );
    let selecting = |name: &str, selector: Value| {
        let mut service = service("payments", name);
        service["spec"]["selector"] = selector;
        service
    };
    let gateway = json!({"spec": {"template": {"metadata": {"annotations": {"inject.istio.io/templates": "gateway"}}}}});
    let callers = json!({"namespaces": ["kube-tools", "istio-tools", "istio-ingress", "payments"]});
    let dry_run = json!({"annotations": {"istio.io/dry-run": "true"}});
    let previews = json!({"namespaces": ["shop*"], "notNamespaces": ["shop"]});
    plant(
        &cluster,
        [
            // The Service and the policy select one pod by different labels.
            workload("payments", "api", json!({"app": "api", "role": "front"})),
            workload("payments", "db", json!({"app": "db"})),
            selecting("api", json!({"role": "front"})),
            selecting("db", json!({"app": "db"})),
            workload("istio-tools", "probe", json!({"app": "probe"})),
            merged(
                workload("istio-ingress", "edge", json!({"istio": "edge"})),
                gateway,
            ),
            object(
                "networking.istio.io/v1",
                "Gateway",
                "istio-system",
                "public",
                json!({"selector": {"istio": "edge"}}),
            ),
            workload(
                "istio-ingress",
                "classic",
                json!({"istio": "ingressgateway", "sidecar.istio.io/inject": "false"}),
            ),
            object(
                "networking.k8s.io/v1",
                "Ingress",
                "shop",
                "site",
                json!({"ingressClassName": "istio", "rules": [{"host": "shop.example.com"}]}),
            ),
            allowing(
                "payments",
                "a",
                "api",
                json!({"principals": ["cluster.local/ns/shop/sa/web"]}),
            ),
            allowing("payments", "b", "db", callers),
            allowing("payments", "c", "db", json!({"principals": ["*/sa/web"]})),
            allowing("payments", "d", "db", previews),
            with_metadata(
                allowing("payments", "e", "db", json!({"namespaces": ["shop"]})),
                dry_run,
            ),
        ],
    );
    cluster
        .kubectl(Writer::Admin)
        .run("create rolebinding reads -n payments --clusterrole=view --serviceaccount=payments:db")
        .assert_succeeded();
    assert_lines(
        &audit(&cluster, POLICY, "baseline/cut-off"),
        &[
            "a: it allows namespace shop to call payments/api, which the baseline would cut off. \
             Add that to the `dependencies` of tenant shop",
            "Give istio-tools a Sidecar",
            "Put kube-tools in the platform zone or in a Tenant",
            "c: it allows callers of any namespace",
            "d: it allows namespace shop-pr-1 to call payments/db,",
            "Namespace payments: its pods run as db, with rights on the API server",
            "Gateway istio-system/public: it selects pods in istio-ingress,",
            "Deployment istio-tools/probe: no ALLOW policy holds for its pods",
            "Ingress shop/site: Istio's Ingresses are served by pods in istio-ingress,",
        ],
    );

    let folder = tempfile::tempdir().unwrap();
    let draft = folder.path().to_str().unwrap();
    let init = run(&format!(
        "init {draft} --cluster {}",
        cluster.kubeconfig_flag()
    ))
    .exits(0);
    assert_has(
        &init.stdout,
        "add the API server's addresses to its `egress`",
    );
    let tenants = fs::read_to_string(folder.path().join("tenants.yaml")).unwrap();
    for service in ["payments/api", "payments/db", "default/kubernetes"] {
        assert_has(&tenants, &format!("dependencies: [\"{service}\"]"));
    }
    assert_lacks(
        &audit(&cluster, draft, "baseline/cut-off").concat(),
        "Add that to",
    );
    run(&format!("lint --policy {draft}")).exits(0);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn names_the_bindings_that_let_a_tenant_go_round_a_review() {
    let cluster = inventory::exclusive();
    let admin = cluster.kubectl(Writer::Admin);
    for command in [
        "clusterrole slices --verb=create --resource=endpointslices.discovery.k8s.io",
        "clusterrole secrets --verb=get --resource=secrets",
        "rolebinding slices -n payments --clusterrole=slices --serviceaccount=payments:flux",
        "rolebinding people -n payments --clusterrole=slices --user=dana --serviceaccount=tools:operator",
        "rolebinding own -n payments --clusterrole=secrets --serviceaccount=payments:flux",
        "rolebinding foreign -n payments --clusterrole=secrets --serviceaccount=flux-system:shop",
        "clusterrolebinding ours --clusterrole=cluster-admin --serviceaccount=flux-system:platform",
    ] {
        admin.run(&format!("create {command}")).assert_succeeded();
    }
    assert_lines(
        &audit(&cluster, POLICY, "baseline/rbac"),
        &[
            "(of shop) read another team's Secrets.",
            "it lets \"dana\" (of no team) write EndpointSlices or Endpoints.",
            "(of payments) write EndpointSlices or Endpoints.",
            "ClusterRoleBinding loops: through ClusterRole cluster-admin, it lets \
             \"system:serviceaccounts:shop\" (of shop) switch webhooks off,",
        ],
    );

    for (key, action) in [
        ("'*'", "warn"),
        ("'baseline/*'", "warn"),
        ("baseline/rbac", "deny"),
    ] {
        let policy = policy_with("rules: {", &format!("rules: {{{key}: {{mode: enforce}}, "));
        let report = demarc(&cluster, "audit -o json", policy.path().to_str().unwrap()).report();
        let all = report["findings"].as_array().unwrap();
        let finding = all.iter().find(|it| it["rule"] == "baseline/rbac").unwrap();
        assert_eq!(finding["action"], action, "{key}");
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_auditor_who_may_not_list_rbac_is_only_warned() {
    let cluster = inventory::exclusive();
    let groups = [
        "",
        "apps",
        "batch",
        "discovery.k8s.io",
        "networking.k8s.io",
        "networking.istio.io",
        "security.istio.io",
        "extensions.istio.io",
        "telemetry.istio.io",
        "gateway.networking.k8s.io",
        "kustomize.toolkit.fluxcd.io",
        "helm.toolkit.fluxcd.io",
        "argoproj.io",
        "example.com",
    ];
    let role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "narrow"},
        "rules": [{"apiGroups": groups, "resources": ["*"], "verbs": ["list"]}],
    });
    let admin = cluster.kubectl(Writer::Admin);
    admin.send("create", &role).assert_succeeded();
    admin
        .run("create clusterrolebinding narrow --clusterrole=narrow --user=narrow")
        .assert_succeeded();
    eventually("the role is in force", || {
        admin.run("auth can-i list services --as=narrow").stdout == "yes\n"
    });
    let access = cluster.kubeconfig_flag_of("narrow");
    let report = run(&format!("audit -o json --policy {POLICY} {access}")).report();
    assert_eq!(report["errors"], Value::Null);
    assert_has(
        &report["findings"].to_string(),
        "was not compared, since ClusterRole.rbac.authorization.k8s.io,",
    );
}
