//! The Helm chart, and the Flux example that installs it.

mod cluster;
mod exporter;
mod release;
mod rendered;
mod scratch;

use std::process::{Command, Output};

use serde_json::{Value, json};

use self::rendered::{ca_bundles, documents, find, list, pod, text};
use self::scratch::{CHART, Scratch, stdout};
use crate::harness::demarc;
use crate::support::{ROOT, committed, tls};

const OPTIONAL_PARTS: &str =
    "--set=serviceMonitor.enabled=true,alerts.enabled=true,dashboard.enabled=true";

#[test]
fn generated_values_are_current() {
    for (policy, file) in [
        (
            "manifests/chart/files/default-policy",
            "manifests/chart/files/default-values.yaml",
        ),
        (
            "manifests/flux/policy",
            "manifests/flux/demarc/policy-values.yaml",
        ),
    ] {
        let command =
            format!("registration --policy {policy} --output helm-values --failure-policy Ignore");
        let current = stdout(demarc().args(command.split(' ')));
        assert!(
            committed(file) == current,
            "stale; run: cargo run -- {command} >{file}"
        );
    }
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn registers_what_the_registration_command_prints() {
    let scratch = Scratch::new();
    let given = "--policy policies --timeout 3";
    let default = "--policy manifests/chart/files/default-policy --failure-policy Ignore";
    for (options, values) in [(given, vec![scratch.generate(given)]), (default, vec![])] {
        let rendered = scratch.render(&values);
        let printed = stdout(
            demarc()
                .args([
                    "registration",
                    "--service=demarc-system/demarc",
                    "--minimal",
                ])
                .args(options.split(' ')),
        );
        let printed = documents(&printed);
        assert_eq!(printed.len(), 2);
        for expected in printed {
            let configuration = find(&rendered, text(&expected["kind"]), "demarc");
            assert_eq!(configuration["webhooks"], expected["webhooks"]);
            for one in [configuration, &expected] {
                assert_eq!(
                    one["metadata"]["annotations"]["admissions.enforcer/disabled"],
                    "true"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn a_new_policy_changes_the_config_map_and_not_the_pods() {
    let scratch = Scratch::new();
    let mesh = committed("manifests/flux/policy/mesh.yaml") + "# {{ no template }} <é>\n\n\n";
    scratch.write("policy/mesh.yaml", &mesh);
    let before = scratch.render(&[scratch.generate("--policy policies")]);
    let values = scratch.generate(&format!("--policy {}", scratch.path("policy")));
    let after = scratch.render(&[&values]);
    assert_eq!(
        find(&after, "ConfigMap", "demarc-policy")["data"],
        json!({"mesh.yaml": mesh})
    );
    assert_eq!(pod(&before), pod(&after));
    assert!(!pod(&after).to_string().contains("subPath"));

    let own = scratch.render(&[&values, "--set=policy.existingConfigMap=mine"]);
    assert_eq!(
        pod(&own)["spec"]["volumes"],
        json!([{"name": "policy", "configMap": {"name": "mine"}}])
    );
    assert!(own.iter().all(|object| object["kind"] != "ConfigMap"));
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn cert_manager_mode_leaves_certificates_to_cert_manager() {
    let scratch = Scratch::new();
    let rendered = scratch
        .render(&["--set=tls.mode=cert-manager,clusterCache.enabled=false,exporter.enabled=false"]);
    assert_has_no_cluster_access(&rendered);
    let certificate = &find(&rendered, "Certificate", "demarc")["spec"];
    assert_eq!(certificate["dnsNames"], json!(["demarc.demarc-system.svc"]));
    assert_eq!(
        certificate["secretName"],
        pod(&rendered)["spec"]["volumes"][1]["secret"]["secretName"]
    );
    let issuer = find(&rendered, "Issuer", text(&certificate["issuerRef"]["name"]));
    assert_eq!(
        issuer["spec"]["ca"]["secretName"],
        find(&rendered, "Certificate", "demarc-ca")["spec"]["secretName"]
    );
    for kind in [
        "MutatingWebhookConfiguration",
        "ValidatingWebhookConfiguration",
    ] {
        let annotations = &find(&rendered, kind, "demarc")["metadata"]["annotations"];
        assert_eq!(
            annotations["cert-manager.io/inject-ca-from"],
            "demarc-system/demarc"
        );
    }
    assert!(ca_bundles(&rendered).iter().all(Value::is_null));

    let rendered =
        scratch.render(&["--set=tls.mode=cert-manager,tls.certManager.issuerRef.name=internal"]);
    assert_eq!(
        find(&rendered, "Certificate", "demarc")["spec"]["issuerRef"],
        json!({"name": "internal"})
    );
    assert!(rendered.iter().all(|object| object["kind"] != "Issuer"));
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn secret_mode_serves_the_given_certificate() {
    let scratch = Scratch::new();
    let identity = tls::self_signed("demarc.demarc-system.svc");
    let ca = scratch.write("etc/demarc/tls/tls.crt", &identity.cert.pem());
    scratch.write("etc/demarc/tls/tls.key", &identity.key.serialize_pem());
    scratch.write("etc/demarc/client-ca/ca.crt", &identity.cert.pem());
    let rendered = scratch.render(&[
        "--set=clusterCache.enabled=false,exporter.enabled=false",
        "--set=tls.mode=secret,tls.secret.name=mine,clientAuth.caConfigMap=callers,clientAuth.name=kube-apiserver",
        &format!("--set-file=tls.secret.caBundle={ca}"),
    ]);
    assert_has_no_cluster_access(&rendered);
    assert_eq!(
        pod(&rendered)["spec"]["volumes"][1]["secret"]["secretName"],
        "mine"
    );
    let printed = stdout(demarc().args([
        "registration",
        "--policy=policies",
        "--service=a/b",
        "--ca-file",
        &ca,
    ]));
    let expected = &ca_bundles(&documents(&printed))[0];
    assert!(
        ca_bundles(&rendered)
            .iter()
            .all(|bundle| bundle == expected)
    );
    scratch.run_pod(&rendered);
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn the_cluster_cache_gets_a_way_to_the_api_server_and_only_reads() {
    let rendered = Scratch::new().render(&["--set=tls.mode=cert-manager"]);
    let spec = &pod(&rendered)["spec"];
    assert!(list(&spec["containers"][0]["args"]).contains(&json!("--cluster")));
    assert_eq!(spec["automountServiceAccountToken"], true);
    assert!(find(&rendered, "NetworkPolicy", "demarc")["spec"]["egress"].is_array());
    let rules = list(&find(&rendered, "ClusterRole", "demarc-cache")["rules"]);
    for rule in rules {
        let verbs = match text(&rule["resources"][0]) {
            "kustomizations" | "helmreleases" | "applications" => json!(["get", "list", "watch"]),
            "helmcharts" | "appprojects" => json!(["get"]),
            "configmaps" if rule["resourceNames"] == json!(["argocd-cm"]) => json!(["get"]),
            "tokenreviews" | "subjectaccessreviews" => json!(["create"]),
            _ => json!(["list", "watch"]),
        };
        assert_eq!(rule["verbs"], verbs, "{rule}");
    }
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn the_generated_values_grant_the_kinds_that_the_policy_names_but_never_secrets() {
    let scratch = Scratch::new();
    let mesh = "{platform: {authority: platform}, precedence: [platform], integrations: [flagger]}";
    let claim = "{authority: platform, lifecycle: true, match: {kinds: [Secret, NetworkPolicy.networking.k8s.io]}}";
    for (kind, name, spec) in [
        ("Mesh", "mesh", mesh),
        ("Authority", "platform", "{}"),
        ("Claim", "baseline", claim),
    ] {
        let document = format!(
            "{{apiVersion: demarc.dev/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {spec}}}"
        );
        scratch.write(&format!("policy/{name}.yaml"), &document);
    }
    let values = scratch.generate(&format!("--policy {}", scratch.path("policy")));
    let rendered = scratch.render(&[&values, "--set=exporter.enabled=true"]);
    let grants = |role: &str, resource: &str| {
        list(&find(&rendered, "ClusterRole", role)["rules"])
            .iter()
            .any(|rule| rule["resources"] == json!([resource]))
    };
    for (resource, expected) in [
        ("networkpolicies", [true, true]),
        ("canaries", [false, true]),
        ("secrets", [false; 2]),
    ] {
        assert_eq!(
            ["demarc-cache", "demarc-exporter"].map(|role| grants(role, resource)),
            expected,
            "{resource}"
        );
    }
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn refuses_bad_values() {
    let scratch = Scratch::new();
    for (setting, complaint) in [
        ("replica=2", "replica"),
        ("replicas=0", "replicas"),
        ("image.repository=", "repository"),
        (
            "image.repository=registry.example.com/demarc:latest",
            "repository",
        ),
        ("image.digest=latest", "digest"),
        ("tls.mode=manual", "mode"),
        ("tls.mode=secret", "caBundle"),
        (
            "tls.mode=secret,tls.secret.caBundle=-----BEGIN CERTIFICATE----- PRIVATE KEY",
            "holds a private key",
        ),
        ("tls.selfManaged.caLifetime=365d", "caLifetime"),
        ("clientAuth.name=kube-apiserver", "caConfigMap"),
        (
            "clusterCache.claimed[0].apiGroup=apps,clusterCache.claimed[0].resource=*",
            "resource",
        ),
        ("exporter.enable=true", "enable"),
        ("exporter.interval=60", "interval"),
        (
            "exporter.claimed[0].apiGroup=,exporter.claimed[0].resource=*",
            "resource",
        ),
        ("podDisruptionBudget.maxUnavailable=0", "maxUnavailable"),
        (r"policy.files.mesh\.txt=x", "mesh.txt"),
        (
            r"policy.files.mesh\.yaml=x",
            "policy and registration go together",
        ),
        (
            "policy.existingConfigMap=mine",
            "policy and registration go together",
        ),
    ] {
        let Output { status, stderr, .. } = scratch
            .helm("template")
            .args([CHART, "--set", setting])
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(
            !status.success() && stderr.contains(complaint),
            "{setting}: {stderr}"
        );
    }
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn refuses_a_registration_under_which_no_caller_can_be_proven() {
    let scratch = Scratch::new();
    let mut values = documents(&committed("manifests/flux/demarc/policy-values.yaml")).remove(0);
    let webhooks = values["registration"]["validating"].as_array_mut().unwrap();
    webhooks.retain(|webhook| webhook["name"] != "proof.demarc.dev");
    let file = scratch.write("old.yaml", &values.to_string());
    let mut helm = scratch.helm("template --kube-version=1.30.0");
    let output = helm.args([CHART, "-f", &file]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("lacks proof.demarc.dev"));
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn every_alert_links_to_a_section_of_the_runbook() {
    let rendered = Scratch::new().render(&[
        OPTIONAL_PARTS,
        "--set=alerts.runbookUrl=runbook,exporter.enabled=true",
    ]);
    let runbook = committed("docs/runbook.md").to_lowercase();
    let groups = list(&find(&rendered, "PrometheusRule", "demarc")["spec"]["groups"]);
    assert_eq!(groups.len(), 2);
    for rule in groups.iter().flat_map(|group| list(&group["rules"])) {
        let section = text(&rule["annotations"]["runbook_url"]).replace("runbook#", "### ");
        assert!(
            runbook.lines().any(|line| line == section),
            "the runbook lacks {section}"
        );
    }
    let dashboards = &find(&rendered, "ConfigMap", "demarc-dashboard")["data"];
    for name in ["demarc", "demarc-drift"] {
        assert_eq!(
            serde_json::from_str::<Value>(text(&dashboards[format!("{name}.json")])).unwrap()["uid"],
            name
        );
    }
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn the_flux_example_hands_its_policy_to_the_chart() {
    let built = documents(&stdout(
        Command::new("kubectl")
            .current_dir(ROOT)
            .args(["kustomize", "manifests/flux/demarc"]),
    ));
    let release = &find(&built, "HelmRelease", "demarc")["spec"];
    let name = text(&release["valuesFrom"][0]["name"]);
    assert!(
        name.starts_with("demarc-values-"),
        "{name} holds no hash, so a new policy would not change the release"
    );
    let scratch = Scratch::new();
    let generated = scratch.write(
        "generated.yaml",
        text(&find(&built, "ConfigMap", name)["data"]["values.yaml"]),
    );
    let inline = scratch.write("inline.yaml", &release["values"].to_string());
    let rendered = scratch.render(&["-f", &generated, "-f", &inline]);
    let policy = &find(&rendered, "ConfigMap", "demarc-policy")["data"];
    assert_eq!(
        policy["mesh.yaml"],
        committed("manifests/flux/policy/mesh.yaml")
    );
}

fn assert_has_no_cluster_access(rendered: &[Value]) {
    assert!(
        rendered
            .iter()
            .all(|object| !text(&object["kind"]).contains("Role"))
    );
    assert_eq!(pod(rendered)["spec"]["automountServiceAccountToken"], false);
    assert!(find(rendered, "NetworkPolicy", "demarc")["spec"]["egress"].is_null());
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn has_no_mutating_webhook_where_the_policy_patches_nothing() {
    let scratch = Scratch::new();
    let rendered = scratch.render(&[&scratch.generate("--policy manifests/flux/policy")]);
    assert_eq!(
        find(&rendered, "MutatingWebhookConfiguration", "demarc")["webhooks"],
        json!([])
    );
    assert_eq!(
        list(&find(&rendered, "ValidatingWebhookConfiguration", "demarc")["webhooks"]).len(),
        5
    );
}
