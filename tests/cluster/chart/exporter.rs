//! The chart's optional exporter.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::OPTIONAL_PARTS;
use super::cluster::{as_pod, cluster_without_demarc};
use super::rendered::{documents, find, list, pod, text};
use super::scratch::{CHART, Scratch, stdout};
use crate::harness::{Cluster, Exporter, Outcome, Writer, demarc};
use crate::support::{ROOT, Server, committed, eventually};

const NAME: &str = "demarc-exporter";
const ENABLED: &str = "--set=exporter.enabled=true";
const DISABLED: &str = "--set=exporter.enabled=false";

#[test]
#[ignore = "needs helm: run `make test`"]
fn adds_its_own_objects_and_leaves_the_webhooks_alone() {
    let scratch = Scratch::new();
    let without = scratch.render(&[OPTIONAL_PARTS, DISABLED]);
    assert!(!json!(without).to_string().contains("exporter"));
    let with = scratch.render(&[OPTIONAL_PARTS, ENABLED]);
    let changed = without.iter().filter(|object| !with.contains(object));
    assert_eq!(
        Vec::from_iter(changed.map(|object| text(&object["kind"]))),
        ["NetworkPolicy", "ConfigMap", "PrometheusRule"]
    );
    let own_pods = &find(&with, "NetworkPolicy", NAME)["spec"]["podSelector"];
    let admitted = list(&find(&with, "NetworkPolicy", "demarc")["spec"]["ingress"])
        .last()
        .unwrap();
    assert_eq!(
        *admitted,
        json!({"ports": [{"protocol": "TCP", "port": 8080}], "from": [{"podSelector": own_pods}]})
    );

    let kinds = |objects: &[Value]| {
        let own = objects
            .iter()
            .filter(|object| object["metadata"]["name"] == NAME);
        Vec::from_iter(BTreeSet::from_iter(own.map(|object| text(&object["kind"])))).join(" ")
    };
    assert_eq!(
        kinds(&with),
        "ClusterRole ClusterRoleBinding Deployment NetworkPolicy Role RoleBinding Service ServiceAccount ServiceMonitor"
    );
    assert_eq!(
        kinds(&scratch.render(&[ENABLED, "--set=networkPolicy.enabled=false"])),
        "ClusterRole ClusterRoleBinding Deployment Role RoleBinding Service ServiceAccount"
    );
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn each_selector_picks_only_its_own_side() {
    let disguise = r"--set=exporter.podLabels.app\.kubernetes\.io/name=demarc";
    let rendered = Scratch::new().render(&[OPTIONAL_PARTS, ENABLED, disguise]);
    for (kind, pointer, names) in [
        (
            "Deployment",
            "/spec/selector/matchLabels",
            &["demarc", NAME][..],
        ),
        ("Service", "/spec/selector", &["demarc", NAME]),
        (
            "NetworkPolicy",
            "/spec/podSelector/matchLabels",
            &["demarc", NAME],
        ),
        (
            "ServiceMonitor",
            "/spec/selector/matchLabels",
            &["demarc", NAME],
        ),
        (
            "PodDisruptionBudget",
            "/spec/selector/matchLabels",
            &["demarc"],
        ),
    ] {
        for name in names {
            let selector = find(&rendered, kind, name)
                .pointer(pointer)
                .unwrap()
                .as_object()
                .unwrap();
            let is_selected = |side: &&str| {
                let target = match kind {
                    "ServiceMonitor" => find(&rendered, "Service", side),
                    _ => &find(&rendered, "Deployment", side)["spec"]["template"],
                };
                selector
                    .iter()
                    .all(|(key, value)| target["metadata"]["labels"][key] == *value)
            };
            assert_eq!(
                Vec::from_iter(["demarc", NAME].into_iter().filter(is_selected)),
                [*name],
                "{kind}"
            );
        }
    }
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn is_hardened_like_the_webhook_and_reads_its_policy() {
    let scratch = Scratch::new();
    let values = scratch.generate("--policy policies");
    let rendered = scratch.render(&[
        ENABLED,
        &values,
        "--set=policy.existingConfigMap=mine,image.tag=next",
    ]);
    for pointer in [
        "/metadata/labels/sidecar.istio.io~1inject",
        "/metadata/labels/istio.io~1dataplane-mode",
        "/spec/securityContext",
        "/spec/nodeSelector",
        "/spec/volumes/0",
        "/spec/containers/0/image",
        "/spec/containers/0/securityContext",
        "/spec/containers/0/volumeMounts/0",
    ] {
        assert_eq!(
            template(&rendered).pointer(pointer),
            Some(pod(&rendered).pointer(pointer).unwrap()),
            "{pointer}"
        );
    }
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn writes_only_events_and_reports_and_sees_secrets_only_if_told_to() {
    let scratch = Scratch::new();
    let silent = scratch.render(&[ENABLED, "--set=exporter.events=false"]);
    assert!(!grants(&silent).contains("/events") && !arguments(&silent).contains(&"--events"));
    let plain = scratch.render(&["--set=exporter.reports=false"]);
    assert!(!json!(plain).to_string().contains("reports"));
    let rendered = scratch.render(&["--set=replicas=3"]);
    assert!(arguments(&rendered).contains(&"--reports"));
    let default = grants(&rendered);
    assert!(default.contains("/events") && arguments(&rendered).contains(&"--events"));
    assert!(arguments(&rendered).contains(&"--no-secrets"));
    assert!(
        ["/secrets", "/configmaps", "/*", "*/*"]
            .iter()
            .all(|grant| !default.contains(*grant))
    );

    // The registration names every mesh group.
    let webhooks = &find(&rendered, "ValidatingWebhookConfiguration", "demarc")["webhooks"];
    let rules = list(webhooks)
        .iter()
        .flat_map(|webhook| list(&webhook["rules"]));
    let whole = rules.filter(|rule| list(&rule["resources"]).contains(&json!("*")));
    let mesh = whole
        .flat_map(|rule| list(&rule["apiGroups"]))
        .map(|group| format!("{}/*", text(group)));
    assert_eq!(
        BTreeSet::from_iter(mesh),
        default
            .iter()
            .filter(|grant| grant.ends_with('*'))
            .cloned()
            .collect()
    );

    let more = "--set=exporter.listSecrets=true,exporter.claimed[0].apiGroup=a.example,exporter.claimed[0].resource=bs";
    let rendered = scratch.render(&[ENABLED, more]);
    assert_eq!(
        Vec::from_iter(grants(&rendered).difference(&default)),
        ["/secrets", "a.example/bs"]
    );
    assert!(!arguments(&rendered).contains(&"--no-secrets"));
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn has_a_token_for_istiod_and_a_way_there_unless_it_reads_objects_only() {
    let scratch = Scratch::new();
    for (setting, namespace) in [
        ("rootNamespace=mesh", "mesh"),
        ("istiodNamespace=control", "control"),
    ] {
        let rendered = scratch.render(&[ENABLED, &format!("--set=exporter.{setting}")]);
        let spec = &template(&rendered)["spec"];
        let token = &spec["volumes"][1]["projected"]["sources"][0]["serviceAccountToken"];
        assert_eq!(token["audience"], "istio-ca");
        let folder = text(&spec["containers"][0]["volumeMounts"][1]["mountPath"]);
        assert!(arguments(&rendered).contains(&&*format!(
            "--istiod-token-file={folder}/{}",
            text(&token["path"])
        )));
        assert!(arguments(&rendered).contains(&&*format!("--istiod-namespace={namespace}")));
        let egress = &find(&rendered, "NetworkPolicy", NAME)["spec"]["egress"][2];
        assert_eq!(egress["ports"][0]["port"], 15014);
        assert_eq!(
            egress["to"][0]["namespaceSelector"]["matchLabels"]["kubernetes.io/metadata.name"],
            namespace
        );
    }

    let rendered = scratch.render(&[
        ENABLED,
        "--set=exporter.objectsOnly=true,exporter.extraArgs={--only=shop-*}",
    ]);
    assert!(arguments(&rendered).ends_with(&["--objects-only", "--no-secrets", "--only=shop-*"]));
    for kind in ["Deployment", "NetworkPolicy"] {
        assert!(
            !find(&rendered, kind, NAME).to_string().contains("istiod"),
            "{kind}"
        );
    }
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn the_alert_on_stale_results_follows_the_intervals() {
    let intervals = "--set=exporter.interval=30s,exporter.auditInterval=1h30m";
    let rendered = Scratch::new().render(&[OPTIONAL_PARTS, ENABLED, intervals]);
    let rules = list(&find(&rendered, "PrometheusRule", "demarc")["spec"]["groups"][1]["rules"]);
    let stale = text(
        &rules
            .iter()
            .find(|rule| rule["alert"] == "DemarcExporterStale")
            .unwrap()["expr"],
    );
    assert!(
        stale.contains("\"drift\"}[10m])) > 90\n") && stale.contains("\"audit\"}[10m])) > 16200\n"),
        "{stale}"
    );
}

/// `helm upgrade --reuse-values` puts the old release's values.yaml in place of the chart's.
#[test]
#[ignore = "needs helm: run `make test`"]
fn needs_no_defaults_from_values_yaml() {
    let scratch = Scratch::new();
    let chart = scratch.path("chart");
    stdout(
        Command::new("cp")
            .current_dir(ROOT)
            .args(["-R", CHART, &chart]),
    );
    let mut values = documents(&committed("manifests/chart/values.yaml")).remove(0);
    values.as_object_mut().unwrap().remove("exporter").unwrap();
    scratch.write("chart/values.yaml", &values.to_string());
    for settings in [&[OPTIONAL_PARTS, DISABLED], &[OPTIONAL_PARTS, ENABLED]] {
        let reused = stdout(
            scratch
                .helm("template demarc --kube-version=1.30.0")
                .arg(&chart)
                .args(settings),
        );
        assert_eq!(documents(&reused), scratch.render(settings));
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn installs_with_an_account_and_arguments_that_export() {
    let (scratch, cluster) = (Scratch::new(), cluster_without_demarc());
    let admin = cluster.kubectl(Writer::Admin);
    let values = scratch.generate("--policy policies --failure-policy Ignore");
    let helm = |settings: &[&str]| {
        let mut helm = scratch.helm("upgrade --install demarc");
        stdout(
            helm.args([CHART, &values, ENABLED, &cluster.kubeconfig_flag()])
                .args(settings),
        )
    };
    let account = cluster.kubeconfig_flag_of("system:serviceaccount:demarc-system:demarc-exporter");
    let may_list = |target: &str| {
        admin
            .run(&format!("auth can-i list {target} {account}"))
            .stdout
            == "yes\n"
    };
    let run = |command: &str| Outcome::of(demarc().args([command, "--policy=policies", &account]));

    assert!(helm(&[]).contains("DEBUG_ENDPOINT_AUTH_ALLOWED_NAMESPACES names demarc-system"));
    let installed = admin.get("deployments -n demarc-system");
    let replica = as_pod(template(list(&installed["items"])));
    admin
        .send("create --dry-run=server -n demarc-system", &replica)
        .assert_succeeded();
    eventually("the roles are in force", || {
        may_list("pods -A") && may_list("configmaps -n istio-system")
    });
    assert!(!may_list("configmaps -n shop") && !may_list("secrets -n demarc-system"));
    // The starter policy claims NetworkPolicies.
    assert!(may_list("networkpolicies -A"));
    let folder = TempDir::new().unwrap();
    let token = folder.path().join("token");
    fs::write(&token, "projected").unwrap();
    let in_pod = arguments(list(&installed["items"])).join(" ");
    let here = in_pod
        .replace(
            "export --policy=/etc/demarc/policy --listen=:8090",
            "--policy=policies",
        )
        .replace("/var/run/secrets/istiod/token", token.to_str().unwrap())
        .replace("/var/run/secrets/demarc/token", token.to_str().unwrap());
    let webhook = Server::start(&mut Server::command(&format!(
        "--policy policies --dev-cert-out {}",
        scratch.path("dev.crt")
    )));
    plant_replica(
        &cluster,
        as_pod(pod(list(&installed["items"]))),
        &webhook.admin,
    );
    let exporter = Exporter::start(folder, &format!("{here} {account}"));
    for part in ["drift", "audit"] {
        exporter.series_with(&format!(
            "demarc_export_last_success_timestamp_seconds{{part=\"{part}\"}} 1"
        ));
    }

    exporter.series_with("demarc_export_errors{part=\"reports\"} 0");
    assert!(
        !admin
            .get("reports.openreports.io demarc-tenant -n shop")
            .is_null()
    );
    let _controllers = cluster.start_controller_manager();
    admin
        .run("create rolebinding viewer -n shop --clusterrole=view --user=viewer")
        .assert_succeeded();
    let viewer = cluster.kubectl(Writer::User("viewer", &[]));
    eventually("a viewer may read the Report", || {
        viewer
            .run("get reports.openreports.io -n shop")
            .stdout
            .contains("demarc-tenant")
    });

    assert!(
        helm(&["--set=exporter.rootNamespace=absent"]).contains("There is no namespace absent")
    );
    assert!(helm(&["--set=exporter.listSecrets=true"]).contains("can read every Secret"));
    eventually("the wider role is in force", || may_list("secrets -A"));
    for command in ["audit", "map"] {
        run(command).assert_succeeded();
    }
}

/// A ready pod of the webhook's, whose admin port is this loopback address.
fn plant_replica(cluster: &Cluster, mut replica: Value, address: &str) {
    let port: u16 = address.strip_prefix("127.0.0.1:").unwrap().parse().unwrap();
    replica["metadata"]["name"] = json!("replica");
    replica["spec"]["containers"][0]["ports"] = json!([{"name": "admin", "containerPort": port}]);
    let admin = cluster.kubectl(Writer::Admin);
    admin
        .send("create -n demarc-system", &replica)
        .assert_succeeded();
    let status = json!({"phase": "Running", "podIP": "127.0.0.1", "conditions": [{"type": "Ready", "status": "True"}]});
    admin
        .patch(
            "pod replica -n demarc-system --subresource=status",
            &json!({"status": status}),
        )
        .assert_succeeded();
}

fn template(objects: &[Value]) -> &Value {
    &find(objects, "Deployment", NAME)["spec"]["template"]
}

fn arguments(objects: &[Value]) -> Vec<&str> {
    list(&template(objects)["spec"]["containers"][0]["args"])
        .iter()
        .map(text)
        .collect()
}

/// Each `GROUP/RESOURCE` of the ClusterRole. Neither role may have a verb but `list`, except on Events,
/// the list of losses, and objects of two names.
fn grants(objects: &[Value]) -> BTreeSet<String> {
    let [everywhere, in_root] =
        ["ClusterRole", "Role"].map(|kind| list(&find(objects, kind, NAME)["rules"]));
    let losses = json!({"nonResourceURLs": ["/conflicts"], "verbs": ["get"]});
    assert!(everywhere.contains(&losses));
    let by_name = [
        json!({"apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["argocd-cm"], "verbs": ["get"]}),
        json!({"apiGroups": ["openreports.io"], "resources": ["reports"], "resourceNames": ["demarc-tenant"], "verbs": ["list", "create", "patch", "delete"]}),
    ];
    let everywhere = Vec::from_iter(
        everywhere
            .iter()
            .filter(|rule| **rule != losses && !by_name.contains(rule)),
    );
    for rule in everywhere.iter().copied().chain(in_root) {
        assert_eq!(
            rule["verbs"],
            if rule["resources"] == json!(["events"]) {
                json!(["create", "patch"])
            } else {
                json!(["list"])
            }
        );
    }
    let mut grants = BTreeSet::new();
    for rule in everywhere {
        for group in list(&rule["apiGroups"]) {
            grants.extend(
                list(&rule["resources"])
                    .iter()
                    .map(|resource| format!("{}/{}", text(group), text(resource))),
            );
        }
    }
    grants
}
