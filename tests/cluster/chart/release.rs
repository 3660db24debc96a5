//! A release's life on a real API server.
//!
//! There is no kubelet, so the test runs the Deployment's arguments itself, and an ExternalName leads the Service there.

use serde_json::{Value, json};

use super::OPTIONAL_PARTS;
use super::cluster::{CONFIGURATIONS, as_pod, cluster_without_demarc};
use super::rendered::{ca_bundles, list, pod, text};
use super::scratch::{CHART, NAMESPACE, Scratch, stdout};
use crate::harness::{Kubectl, Writer};
use crate::objects::{bare_route, route};
use crate::starter::SHOP;
use crate::support::{Server, eventually};

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn installs_serves_upgrades_and_uninstalls() {
    let scratch = Scratch::new();
    let cluster = cluster_without_demarc();
    let admin = cluster.kubectl(Writer::Admin);
    let mut kubeconfig = admin.run("config view --raw --flatten -o json").json();
    let admin_config = scratch.write("admin.kubeconfig", &kubeconfig.to_string());
    let helm = |command: &str, values: &[&str]| {
        stdout(
            scratch
                .helm(command)
                .args(values)
                .args(["--kubeconfig", &admin_config]),
        );
    };
    let values = scratch.generate("--policy policies");
    helm("lint --strict", &[CHART, &values, OPTIONAL_PARTS]);
    helm("install demarc", &[CHART, &values]);

    let installed = admin.get("deployments,configmaps -n demarc-system");
    let installed = list(&installed["items"]);
    admin
        .send(
            "create --dry-run=server -n demarc-system",
            &as_pod(pod(installed)),
        )
        .assert_succeeded();

    let token = admin.run("create token demarc -n demarc-system");
    kubeconfig["users"][0]["user"] = json!({"token": token.assert_succeeded().stdout.trim()});
    kubeconfig["contexts"][0]["context"]["namespace"] = json!(NAMESPACE);
    let account = scratch.write("account.kubeconfig", &kubeconfig.to_string());
    assert_least_privilege(&admin, &account);

    let server = scratch.run_pod(installed);
    let bundles = || ca_bundles(list(&admin.get(CONFIGURATIONS)["items"]));
    eventually("demarc fills every caBundle", || {
        bundles().iter().all(Value::is_string)
    });
    let secret = admin.get("secret demarc-tls -n demarc-system");
    assert_eq!(
        Vec::from_iter(secret["data"].as_object().unwrap().keys()),
        ["ca.crt", "ca.key"]
    );
    lead_service_to(&admin, &server);
    let shop = cluster.kubectl(SHOP);
    let is_validated = || {
        shop.send("create --dry-run=server", &bare_route("shop", "bare"))
            .stderr
            .contains("[route/timeout]")
    };
    eventually("the API server reaches demarc", is_validated);
    shop.send("create", &route("shop", "web")).assert_admitted();
    shop.send("create", &bare_route("shop", "bare"))
        .assert_denied(&[("route/timeout", "spec.http[0].timeout")]);
    eventually("the account's rights prove the API server", || {
        !server.logged("change").is_empty()
    });

    // demarc is stopped, so that it cannot put back a bundle that an upgrade wiped.
    drop(server);
    let before = bundles();
    admin
        .run("delete service demarc -n demarc-system")
        .assert_succeeded();
    helm(
        "upgrade demarc",
        &[CHART, &scratch.generate("--policy policies --timeout 9")],
    );
    assert_eq!(
        admin.get("validatingwebhookconfiguration demarc")["webhooks"][0]["timeoutSeconds"],
        9
    );
    assert_eq!(bundles(), before);
    helm("rollback demarc", &[]);
    assert_eq!(bundles(), before);

    // Drift correction is a forced server-side apply of the release's manifest.
    let manifest = stdout(
        scratch
            .helm("get manifest demarc")
            .args(["--kubeconfig", &admin_config]),
    );
    admin
        .exec(
            ["apply", "--server-side", "--force-conflicts", "-f", "-"],
            &manifest,
        )
        .assert_succeeded();
    assert_eq!(bundles(), before);

    let server = scratch.run_pod(installed);
    lead_service_to(&admin, &server);
    eventually("a new replica is trusted", is_validated);
    drop(server);
    helm("uninstall demarc", &[]);
    assert_eq!(
        admin
            .run(&format!("get {CONFIGURATIONS} -o name"))
            .assert_succeeded()
            .stdout,
        ""
    );
    assert!(
        admin
            .get("clusterrole/demarc clusterrolebinding/demarc")
            .is_null()
    );
    eventually("writes pass again", || {
        shop.send("create", &bare_route("shop", "bare"))
            .stdout
            .contains("created")
    });
}

/// Compares what the account in `kubeconfig` may do with what every service account may.
fn assert_least_privilege(admin: &Kubectl, kubeconfig: &str) {
    let rules = |identity: &str, namespace: &str| {
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectRulesReview", "spec": {"namespace": namespace},
        });
        let answer = admin
            .exec(
                [identity, "create", "--validate=false", "-o=json", "-f=-"],
                &review.to_string(),
            )
            .json();
        [
            list(&answer["status"]["resourceRules"]),
            list(&answer["status"]["nonResourceRules"]),
        ]
        .concat()
    };
    let registration = json!({
        "apiGroups": ["admissionregistration.k8s.io"],
        "resources": CONFIGURATIONS.split(',').collect::<Vec<_>>(),
        "resourceNames": ["demarc"],
        "verbs": ["get", "update"],
    });
    let create = json!({"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]});
    let keep = json!({"apiGroups": [""], "resources": ["secrets"], "resourceNames": ["demarc-tls"], "verbs": ["get", "update"]});
    let challenge = json!({"apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["demarc-proof"], "verbs": ["create", "patch"]});
    let tokens = json!({"apiGroups": ["authentication.k8s.io"], "resources": ["tokenreviews"], "verbs": ["create"]});
    let access = json!({"apiGroups": ["authorization.k8s.io"], "resources": ["subjectaccessreviews"], "verbs": ["create"]});
    for (namespace, mut expected) in [
        (
            NAMESPACE,
            vec![&registration, &tokens, &access, &create, &keep, &challenge],
        ),
        ("shop", vec![&registration, &tokens, &access]),
    ] {
        let common = rules("--as=system:serviceaccount:demarc-system:other", namespace);
        let granted = rules(&format!("--kubeconfig={kubeconfig}"), namespace);
        // The cache's rights have a test of their own. It only reads, and no Secret.
        let is_caches = |rule: &Value| {
            let only_reads = list(&rule["verbs"])
                .iter()
                .all(|verb| ["get", "list", "watch"].contains(&text(verb)));
            only_reads
                && !list(&rule["resources"])
                    .iter()
                    .any(|it| it == "secrets" || it == "*")
        };
        let mut own = Vec::from_iter(
            granted
                .iter()
                .filter(|rule| !common.contains(rule) && !is_caches(rule)),
        );
        own.sort_by_key(|rule| rule.to_string());
        expected.sort_by_key(|rule| rule.to_string());
        assert_eq!(own, expected);
    }
}

/// The API server still checks the certificate against the Service's name, but takes the port from the registration.
fn lead_service_to(admin: &Kubectl, server: &Server) {
    let port: u16 = server.listen.rsplit_once(':').unwrap().1.parse().unwrap();
    admin
        .run("delete service demarc -n demarc-system")
        .assert_succeeded();
    for configuration in list(&admin.get(CONFIGURATIONS)["items"]) {
        let moved = |webhook: &Value| json!({"name": webhook["name"], "clientConfig": {"service": {"port": port}}});
        let patch = json!({"webhooks": Value::from_iter(list(&configuration["webhooks"]).iter().map(moved))});
        admin
            .exec(
                [
                    "patch",
                    text(&configuration["kind"]),
                    "demarc",
                    "-p",
                    &patch.to_string(),
                ],
                "",
            )
            .assert_succeeded();
    }
    admin
        .run("create service externalname demarc -n demarc-system --external-name=localhost")
        .assert_succeeded();
}
