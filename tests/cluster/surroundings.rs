//! What `doctor` finds around demarc, where no review sees: in RBAC, in the cluster's addresses, and in the settings of
//! Istio and Flux.

use serde_json::{Value, json};

use crate::harness::{Cluster, Writer, run};
use crate::inventory::{self, POLICY, findings, policy_with};
use crate::objects::{deployment, merged, namespace, object, with_metadata};
use crate::plant::plant;
use crate::support::{assert_has, eventually};

/// The first lines of the problems that have this code.
fn problems(cluster: &Cluster, policy: &str, code: &str) -> Vec<String> {
    let access = cluster.kubeconfig_flag();
    let report = run(&format!("doctor --policy {policy} {access}")).stdout;
    let lines = report
        .lines()
        .filter(|it| it.contains(&format!("[{code}]")));
    lines.map(str::to_owned).collect()
}

#[track_caller]
fn assert_lines(found: &[String], expected: &[&str]) {
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (line, words) in found.iter().zip(expected) {
        assert_has(line, words);
    }
}

/// A role with one rule, and its binding to shop's loop. `grant` is `VERB RESOURCE[.GROUP] [NAME]`, and an empty
/// namespace stands for the cluster.
fn granting(name: &str, namespace: &str, grant: &str) -> [Value; 2] {
    let words = Vec::from_iter(grant.split(' '));
    let (resource, group) = words[1].split_once('.').unwrap_or((words[1], ""));
    let rule = json!({"verbs": [words[0]], "apiGroups": [group], "resources": [resource], "resourceNames": words[2..]});
    let version = "rbac.authorization.k8s.io/v1";
    let kind = if namespace.is_empty() {
        "ClusterRoleBinding"
    } else {
        "RoleBinding"
    };
    [
        json!({"apiVersion": version, "kind": "ClusterRole", "metadata": {"name": name}, "rules": [rule]}),
        json!({
            "apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": namespace},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name},
            "subjects": [{"kind": "ServiceAccount", "namespace": "flux-system", "name": "shop"}],
        }),
    ]
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn names_each_right_that_no_review_guards_and_none_of_the_baselines() {
    let cluster = inventory::exclusive();
    let policy = policy_with("[Widget.example.com]", "[Widget.example.com, Pod]");
    let policy = policy.path().to_str().unwrap();
    let (writes, acts) = (
        "write another team's objects",
        "act as another team's account",
    );
    let grants = [
        (
            "",
            "delete customresourcedefinitions.apiextensions.k8s.io sidecars.networking.istio.io",
            "delete CRDs",
        ),
        (
            "",
            "update validatingwebhookconfigurations.admissionregistration.k8s.io demarc",
            "switch webhooks off",
        ),
        (
            "",
            "impersonate users system:serviceaccount:flux-system:platform",
            "impersonate others",
        ),
        (
            "",
            "impersonate groups system:masters",
            "impersonate others",
        ),
        ("", "impersonate serviceaccounts shop", acts),
        ("", "get nodes/proxy", "enter another team's pods"),
        ("", "create persistentvolumes", writes),
        ("", "create novelties.future.istio.io", writes),
        ("flux-system", "impersonate serviceaccounts platform", acts),
        ("flux-system", "create serviceaccounts/token platform", acts),
        (
            "flux-system",
            "patch gitrepositories.source.toolkit.fluxcd.io",
            writes,
        ),
        (
            "istio-system",
            "get secrets cacerts",
            "read another team's Secrets",
        ),
        ("istio-system", "get pods/exec", "enter another team's pods"),
        ("istio-system", "patch pods/ephemeralcontainers", writes),
        ("istio-system", "create jobs.batch", writes),
        ("istio-system", "update configmaps gateway-options", writes),
        ("default", "update configmaps demarc-policy", writes),
        (
            "payments",
            "create pods/eviction",
            "evict another team's pods",
        ),
        ("shop", "create pods/eviction", "evict claimed Pods"),
        (
            "shop",
            "patch widgets/scale.example.com",
            "scale a claimed custom kind",
        ),
        (
            "shop",
            "create certificaterequests.cert-manager.io",
            "steer an operator",
        ),
        (
            "",
            "impersonate users system:serviceaccount:flux-system:shop",
            "",
        ),
        ("", "create namespaces", ""),
        ("", "create virtualservices.networking.istio.io", ""),
        ("", "create tokenreviews.authentication.k8s.io", ""),
        ("", "list pods", ""),
        ("flux-system", "create serviceaccounts/token shop", ""),
        ("shop", "create pods/exec", ""),
        ("shop", "patch deployments/scale.apps", ""),
        ("shop", "patch widgets.example.com", ""),
    ];
    let mut objects = Vec::new();
    for (index, (namespace, grant, _)) in grants.iter().enumerate() {
        objects.extend(granting(&format!("grant-{index:02}"), namespace, grant));
    }
    plant(&cluster, objects);
    let baseline = run(&format!("baseline --policy {policy}")).exits(0).stdout;
    let apply = ["apply", "-l", "demarc.dev/baseline=access", "-f", "-"];
    let applied = cluster.kubectl(Writer::Admin).exec(apply, &baseline);
    assert_has(&applied.assert_succeeded().stdout, "rolebinding");

    let access = cluster.kubeconfig_flag();
    let report = run(&format!("audit -o json --policy {policy} {access}")).report();
    let found = findings(&report, "baseline/rbac");
    let about = |name: &str| found.iter().find(|(object, _)| object.ends_with(name));
    for (index, (_, grant, action)) in grants.iter().enumerate() {
        match about(&format!("grant-{index:02}")) {
            Some((_, message)) => assert!(
                !action.is_empty() && message.contains(action),
                "{grant}: {message}"
            ),
            None => assert!(action.is_empty(), "{grant} is not reported"),
        }
    }
    assert_eq!(about("demarc-tenant"), None);
    // The one further finding is the fixture's own binding for the loops.
    let dangerous = grants.iter().filter(|it| !it.2.is_empty()).count();
    assert_eq!(
        problems(&cluster, policy, "baseline/rbac").len(),
        dangerous + 1
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn names_the_grants_that_lead_into_the_cluster() {
    let cluster = inventory::exclusive();
    let node = |name: &str, pods: &str, address: &str| {
        let addresses = json!([{"type": "InternalIP", "address": address}, {"type": "ExternalIP", "address": "203.0.113.9"}]);
        json!({
            "apiVersion": "v1", "kind": "Node", "metadata": {"name": name},
            "spec": {"podCIDRs": [pods]}, "status": {"addresses": addresses},
        })
    };
    let api_server = json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
        "metadata": {"namespace": "default", "name": "api", "labels": {"kubernetes.io/service-name": "kubernetes"}},
        "endpoints": [{"addresses": ["192.168.7.1"]}],
    });
    let service = object(
        "v1",
        "Service",
        "payments",
        "api",
        json!({"ports": [{"port": 80}]}),
    );
    plant(
        &cluster,
        [
            node("a", "172.20.1.0/24", "192.168.7.1"),
            api_server,
            service,
        ],
    );
    let service = cluster
        .kubectl(Writer::Admin)
        .get("service api -n payments");
    let with_egress = |grants: &str| {
        let policy = policy_with("  gateways:", &format!("  egress: [{grants}]\n  gateways:"));
        problems(&cluster, policy.path().to_str().unwrap(), "network")
    };
    assert_lines(&with_egress("a.example, 172.21.0.0/16, 192.168.7.1"), &[]);
    assert_lines(
        &with_egress(&format!(
            "172.20.1.7, 192.168.0.0/16, {}",
            service["spec"]["clusterIP"]
        )),
        &[
            "/32, which takes in addresses of the cluster's Services,",
            "shop is granted 172.20.1.7/32, which takes in addresses of the cluster's pods,",
            "shop is granted 192.168.0.0/16, which takes in addresses of the cluster's nodes,",
        ],
    );
    plant(&cluster, [node("b", "2001:db8:1::/64", "192.168.7.2")]);
    assert_lines(
        &with_egress("a.example"),
        &[
            "shop is granted names, which opens every public address to it, and the cluster's pods have",
        ],
    );

    // Nothing serves these Services, and the registration fails open, so that no write waits for one.
    let pem = Some(cluster.demarc.certificate_pem.as_str());
    cluster.register(
        "--service demarc-system/demarc --failure-policy Ignore",
        pem,
    );
    assert_lines(&problems(&cluster, POLICY, "network"), &[]);
    cluster.register("--service istio-system/demarc --failure-policy Ignore", pem);
    assert_lines(
        &problems(&cluster, POLICY, "network"),
        &[
            "demarc runs in istio-system, which the baseline lets tenant payments call",
            "tenant shop call",
        ],
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn names_the_settings_of_istio_and_flux_that_go_round_a_review() {
    let cluster = inventory::exclusive();
    let config_map = |name: &str, data: Value| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "istio-system", "name": name}, "data": data});
    let injector = |name: &str, config: &str, webhook: Value| {
        let values = json!({"sidecarInjectorWebhook": webhook}).to_string();
        config_map(name, json!({"config": config, "values": values}))
    };
    let controller = |name: &str, program: &str, args: Value| {
        let container =
            json!({"name": "manager", "image": format!("example.com/{program}:1"), "args": args});
        merged(
            deployment("flux-system", name),
            json!({"spec": {"template": {"spec": {"containers": [container]}}}}),
        )
    };
    let close = json!({"annotations": {"networking.istio.io/traffic-distribution": "PreferClose"}});
    plant(
        &cluster,
        [
            config_map(
                "istio",
                json!({"mesh": "localityLbSetting: {enabled: false, failoverPriority: [zone]}"}),
            ),
            injector(
                "istio-sidecar-injector",
                "{policy: enabled, neverInjectSelector: []}",
                json!({"defaultTemplates": [], "templates": {"on-request": "spec: {}"}}),
            ),
            with_metadata(namespace("istio-edge"), close.clone()),
            controller(
                "a",
                "kustomize-controller",
                json!(["--no-cross-namespace-refs=true"]),
            ),
            controller("b", "helm-controller", json!(["--no-cross-namespace-refs"])),
            controller("c", "source-controller", json!([])),
        ],
    );
    assert_lines(&problems(&cluster, POLICY, "istio-setup"), &[]);
    assert_lines(&problems(&cluster, POLICY, "flux-setup"), &[]);

    let novelties = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "novelties.future.istio.io"},
        "spec": {
            "group": "future.istio.io", "scope": "Namespaced", "names": {"kind": "Novelty", "plural": "novelties"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}],
        },
    });
    plant(
        &cluster,
        [
            config_map(
                "istio-canary",
                json!({"mesh": "localityLbSetting: {failoverPriority: [zone]}"}),
            ),
            injector(
                "istio-sidecar-injector-canary",
                "{policy: disabled, neverInjectSelector: [{matchLabels: {app: job}}]}",
                json!({"defaultTemplates": ["sidecar", "spire"], "templates": {"spire": "spec: {}"}}),
            ),
            with_metadata(namespace("shop-near"), close),
            controller("d", "kustomize-controller", json!([])),
            controller(
                "e",
                "helm-controller",
                json!(["--no-cross-namespace-refs=false"]),
            ),
            novelties,
        ],
    );
    assert_lines(
        &problems(&cluster, POLICY, "istio-setup"),
        &[
            "error[istio-setup]: ConfigMap istio-canary sets localityLbSetting.failoverPriority",
            "has a neverInjectSelector",
            "has `policy: disabled`",
            "a template of your own, \"spire\"",
            "traffic-distribution is on the Namespace shop-near,",
        ],
    );
    assert_lines(
        &problems(&cluster, POLICY, "flux-setup"),
        &[
            "flux-system/d runs without --no-cross-namespace-refs",
            "flux-system/e runs without",
        ],
    );

    let is_unguarded = || {
        problems(&cluster, POLICY, "registration")
            .concat()
            .contains("serves future.istio.io")
    };
    eventually("doctor sees the group", is_unguarded);
    let admin = cluster.kubectl(Writer::Admin);
    let patch = json!([{"op": "add", "path": "/webhooks/0/rules/0/apiGroups/-", "value": "future.istio.io"}]).to_string();
    admin
        .exec(
            [
                "patch",
                "validatingwebhookconfiguration/demarc",
                "--type=json",
                "-p",
                &patch,
            ],
            "",
        )
        .assert_succeeded();
    assert!(!is_unguarded());
    let novelty = json!({"apiVersion": "future.istio.io/v1", "kind": "Novelty", "metadata": {"namespace": "shop", "name": "a"}});
    eventually("the cure has the kind reviewed", || {
        let outcome = cluster
            .kubectl(crate::starter::SHOP)
            .send("create --dry-run=server", &novelty);
        outcome.stderr.contains("zone/platform")
    });
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn names_a_claimed_path_that_another_version_lacks() {
    let cluster = inventory::exclusive();
    let claiming = |fields: &str| {
        let claim = format!("[HorizontalPodAutoscaler.autoscaling]}}\n  fields: [{fields}]");
        let policy = policy_with("[Widget.example.com]}", &claim);
        problems(&cluster, policy.path().to_str().unwrap(), "claim-version")
    };
    let target = "'$.spec.metrics[*].resource.target'";
    assert_lines(
        &claiming("$.spec.maxReplicas, $.spec.scaleTargetRef.name"),
        &[],
    );
    assert_lines(
        &claiming(&format!("$.spec.maxReplicas, {target}")),
        &["resource.target, which a HorizontalPodAutoscaler does not have in autoscaling/v1,"],
    );
    assert_lines(
        &claiming(&format!("$.spec.targetCPUUtilizationPercentage, {target}")),
        &[],
    );
}
