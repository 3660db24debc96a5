//! The Helm chart, and the Flux example that installs it.
//!
//! There is no kubelet, so a test runs the Deployment's arguments itself, and an ExternalName leads the Service there.

use std::path::Path;
use std::process::{Child, Command, Output};
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Cluster, Kubectl, Writer, eventually};
use crate::objects::{bare_route, route};
use crate::starter::{self, SHOP};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const CHART: &str = "manifests/chart";
const NAMESPACE: &str = "demarc-system";
const CONFIGURATIONS: &str = "mutatingwebhookconfigurations,validatingwebhookconfigurations";
const OPTIONAL_PARTS: &str = "--set=serviceMonitor.enabled=true,alerts.enabled=true,dashboard.enabled=true";

#[test]
fn generated_values_are_current() {
    for (policy, file) in [
        ("manifests/chart/files/default-policy", "manifests/chart/files/default-values.yaml"),
        ("manifests/flux/policy", "manifests/flux/demarc/policy-values.yaml"),
    ] {
        let command = format!("registration --policy {policy} --output helm-values --failure-policy Ignore");
        let current = stdout(demarc().args(command.split(' ')));
        assert!(read(file) == current, "stale; run: cargo run -- {command} >{file}");
    }
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn registers_what_the_registration_command_prints() {
    let scratch = Scratch::new();
    let given = "--policy policies --bypass-group on-call --timeout 3";
    let default = "--policy manifests/chart/files/default-policy --failure-policy Ignore";
    for (options, values) in [(given, vec![scratch.generate(given)]), (default, vec![])] {
        let rendered = scratch.render(&values);
        let printed =
            stdout(demarc().args(["registration", "--service=demarc-system/demarc"]).args(options.split(' ')));
        let printed = documents(&printed);
        assert_eq!(printed.len(), 2);
        for expected in printed {
            assert_eq!(find(&rendered, text(&expected["kind"]), "demarc")["webhooks"], expected["webhooks"]);
        }
    }
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn a_new_policy_changes_the_config_map_and_not_the_pods() {
    let scratch = Scratch::new();
    let mesh = read("manifests/flux/policy/mesh.yaml") + "# {{ no template }} <é>\n\n\n";
    scratch.write("policy/mesh.yaml", &mesh);
    let before = scratch.render(&[scratch.generate("--policy policies")]);
    let values = scratch.generate(&format!("--policy {}", scratch.path("policy")));
    let after = scratch.render(&[&values]);
    assert_eq!(find(&after, "ConfigMap", "demarc-policy")["data"], json!({"mesh.yaml": mesh}));
    assert_eq!(pod(&before), pod(&after));
    assert!(!pod(&after).to_string().contains("subPath"));

    let own = scratch.render(&[&values, "--set=policy.existingConfigMap=mine"]);
    assert_eq!(pod(&own)["spec"]["volumes"], json!([{"name": "policy", "configMap": {"name": "mine"}}]));
    assert!(own.iter().all(|object| object["kind"] != "ConfigMap"));
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn cert_manager_mode_leaves_certificates_to_cert_manager() {
    let scratch = Scratch::new();
    let rendered = scratch.render(&["--set=tls.mode=cert-manager"]);
    assert_has_no_cluster_access(&rendered);
    let certificate = &find(&rendered, "Certificate", "demarc")["spec"];
    assert_eq!(certificate["dnsNames"], json!(["demarc.demarc-system.svc"]));
    assert_eq!(certificate["secretName"], pod(&rendered)["spec"]["volumes"][1]["secret"]["secretName"]);
    let issuer = find(&rendered, "Issuer", text(&certificate["issuerRef"]["name"]));
    assert_eq!(issuer["spec"]["ca"]["secretName"], find(&rendered, "Certificate", "demarc-ca")["spec"]["secretName"]);
    for kind in ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"] {
        let annotations = &find(&rendered, kind, "demarc")["metadata"]["annotations"];
        assert_eq!(annotations["cert-manager.io/inject-ca-from"], "demarc-system/demarc");
    }
    assert!(ca_bundles(&rendered).iter().all(Value::is_null));

    let rendered = scratch.render(&["--set=tls.mode=cert-manager,tls.certManager.issuerRef.name=internal"]);
    assert_eq!(find(&rendered, "Certificate", "demarc")["spec"]["issuerRef"], json!({"name": "internal"}));
    assert!(rendered.iter().all(|object| object["kind"] != "Issuer"));
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn secret_mode_serves_the_given_certificate() {
    let scratch = Scratch::new();
    let identity = rcgen::generate_simple_self_signed(["demarc.demarc-system.svc".to_owned()]).unwrap();
    let ca = scratch.write("etc/demarc/tls/tls.crt", &identity.cert.pem());
    scratch.write("etc/demarc/tls/tls.key", &identity.signing_key.serialize_pem());
    scratch.write("etc/demarc/client-ca/ca.crt", &identity.cert.pem());
    let rendered = scratch.render(&[
        "--set=tls.mode=secret,tls.secret.name=mine,clientAuth.caConfigMap=callers,clientAuth.name=kube-apiserver",
        &format!("--set-file=tls.secret.caBundle={ca}"),
    ]);
    assert_has_no_cluster_access(&rendered);
    assert_eq!(pod(&rendered)["spec"]["volumes"][1]["secret"]["secretName"], "mine");
    let printed = stdout(demarc().args(["registration", "--policy=policies", "--service=a/b", "--ca-file", &ca]));
    let expected = &ca_bundles(&documents(&printed))[0];
    assert!(ca_bundles(&rendered).iter().all(|bundle| bundle == expected));
    scratch.run_pod(&rendered);
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn the_cluster_cache_gets_a_way_to_the_api_server_and_only_reads() {
    let rendered = Scratch::new().render(&["--set=tls.mode=cert-manager,clusterCache.enabled=true"]);
    let spec = &pod(&rendered)["spec"];
    assert!(list(&spec["containers"][0]["args"]).contains(&json!("--cluster")));
    assert_eq!(spec["automountServiceAccountToken"], true);
    assert!(find(&rendered, "NetworkPolicy", "demarc")["spec"]["egress"].is_array());
    let rules = list(&find(&rendered, "ClusterRole", "demarc-cache")["rules"]);
    let (fresh, cached): (Vec<_>, Vec<_>) = rules.iter().partition(|rule| rule["resources"][0] == "kustomizations");
    assert_eq!(fresh[0]["verbs"], json!(["get", "list", "watch"]));
    assert!(cached.iter().all(|rule| rule["verbs"] == json!(["list", "watch"])));
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn refuses_bad_values() {
    let scratch = Scratch::new();
    for (setting, complaint) in [
        ("replica=2", "replica"),
        ("replicas=0", "replicas"),
        ("image.repository=", "repository"),
        ("image.repository=registry.example.com/demarc:latest", "repository"),
        ("image.digest=latest", "digest"),
        ("tls.mode=manual", "mode"),
        ("tls.mode=secret", "caBundle"),
        ("tls.mode=secret,tls.secret.caBundle=-----BEGIN CERTIFICATE----- PRIVATE KEY", "holds a private key"),
        ("tls.selfManaged.caLifetime=365d", "caLifetime"),
        ("clientAuth.name=kube-apiserver", "caConfigMap"),
        ("clusterCache.claimed[0].apiGroup=apps,clusterCache.claimed[0].resource=*", "resource"),
        ("podDisruptionBudget.maxUnavailable=0", "maxUnavailable"),
        (r"policy.files.mesh\.txt=x", "mesh.txt"),
        (r"policy.files.mesh\.yaml=x", "policy and registration go together"),
        ("policy.existingConfigMap=mine", "policy and registration go together"),
    ] {
        let Output { status, stderr, .. } = scratch.helm("template").args([CHART, "--set", setting]).output().unwrap();
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(!status.success() && stderr.contains(complaint), "{setting}: {stderr}");
    }
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn every_alert_links_to_a_section_of_the_runbook() {
    let rendered = Scratch::new().render(&[OPTIONAL_PARTS, "--set=alerts.runbookUrl=runbook"]);
    let runbook = read("docs/runbook.md").to_lowercase();
    let rules = list(&find(&rendered, "PrometheusRule", "demarc")["spec"]["groups"][0]["rules"]);
    assert!(!rules.is_empty());
    for rule in rules {
        let section = text(&rule["annotations"]["runbook_url"]).replace("runbook#", "### ");
        assert!(runbook.lines().any(|line| line == section), "the runbook lacks {section}");
    }
    let dashboard = &find(&rendered, "ConfigMap", "demarc-dashboard")["data"]["demarc.json"];
    serde_json::from_str::<Value>(text(dashboard)).unwrap();
}

#[test]
#[ignore = "needs helm: run `make test`"]
fn the_flux_example_hands_its_policy_to_the_chart() {
    let built =
        documents(&stdout(Command::new("kubectl").current_dir(ROOT).args(["kustomize", "manifests/flux/demarc"])));
    let release = &find(&built, "HelmRelease", "demarc")["spec"];
    let name = text(&release["valuesFrom"][0]["name"]);
    assert!(name.starts_with("demarc-values-"), "{name} holds no hash, so a new policy would not change the release");
    let scratch = Scratch::new();
    let generated = scratch.write("generated.yaml", text(&find(&built, "ConfigMap", name)["data"]["values.yaml"]));
    let inline = scratch.write("inline.yaml", &release["values"].to_string());
    let rendered = scratch.render(&["-f", &generated, "-f", &inline]);
    let policy = &find(&rendered, "ConfigMap", "demarc-policy")["data"];
    assert_eq!(policy["mesh.yaml"], read("manifests/flux/policy/mesh.yaml"));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn installs_serves_upgrades_and_uninstalls() {
    let scratch = Scratch::new();
    let cluster = cluster_without_demarc();
    let admin = cluster.kubectl(Writer::Admin);
    let mut kubeconfig = admin.run("config view --raw --flatten -o json").json();
    let admin_config = scratch.write("admin.kubeconfig", &kubeconfig.to_string());
    let helm = |command: &str, values: &[&str]| {
        stdout(scratch.helm(command).args(values).args(["--kubeconfig", &admin_config]));
    };
    let values = scratch.generate("--policy policies");
    helm("lint --strict", &[CHART, &values, OPTIONAL_PARTS]);
    helm("install demarc", &[CHART, &values]);

    let installed = admin.get("deployments,configmaps -n demarc-system");
    let installed = list(&installed["items"]);
    let mut replica = pod(installed).clone();
    replica["apiVersion"] = json!("v1");
    replica["kind"] = json!("Pod");
    replica["metadata"]["name"] = json!("restricted");
    admin.send("create --dry-run=server -n demarc-system", &replica).assert_succeeded();

    let token = admin.run("create token demarc -n demarc-system");
    kubeconfig["users"][0]["user"] = json!({"token": token.assert_succeeded().stdout.trim()});
    let account = scratch.write("account.kubeconfig", &kubeconfig.to_string());
    assert_least_privilege(&admin, &account);

    let server = scratch.run_pod(installed);
    let bundles = || ca_bundles(list(&admin.get(CONFIGURATIONS)["items"]));
    eventually("demarc fills every caBundle", || bundles().iter().all(Value::is_string));
    let secret = admin.get("secret demarc-tls -n demarc-system");
    assert_eq!(Vec::from_iter(secret["data"].as_object().unwrap().keys()), ["ca.crt", "ca.key"]);
    lead_service_to(&admin, server.port);
    let shop = cluster.kubectl(SHOP);
    let is_judged =
        || shop.send("create --dry-run=server", &bare_route("shop", "bare")).stderr.contains("[route/timeout]");
    eventually("the API server reaches demarc", is_judged);
    shop.send("create", &route("shop", "web")).assert_admitted();
    shop.send("create", &bare_route("shop", "bare")).assert_denied(&[("route/timeout", "spec.http[0].timeout")]);

    // demarc is stopped, so that it cannot put back a bundle that an upgrade wiped.
    drop(server);
    let before = bundles();
    admin.run("delete service demarc -n demarc-system").assert_succeeded();
    helm("upgrade demarc", &[CHART, &scratch.generate("--policy policies --timeout 9")]);
    assert_eq!(admin.get("validatingwebhookconfiguration demarc")["webhooks"][0]["timeoutSeconds"], 9);
    assert_eq!(bundles(), before);
    helm("rollback demarc", &[]);
    assert_eq!(bundles(), before);

    // Drift correction is a forced server-side apply of the release's manifest.
    let manifest = stdout(scratch.helm("get manifest demarc").args(["--kubeconfig", &admin_config]));
    admin.exec(["apply", "--server-side", "--force-conflicts", "-f", "-"], &manifest).assert_succeeded();
    assert_eq!(bundles(), before);

    let server = scratch.run_pod(installed);
    lead_service_to(&admin, server.port);
    eventually("a new replica is trusted", is_judged);
    drop(server);
    helm("uninstall demarc", &[]);
    assert_eq!(admin.run(&format!("get {CONFIGURATIONS} -o name")).assert_succeeded().stdout, "");
    assert!(admin.get("clusterrole/demarc clusterrolebinding/demarc").is_null());
    eventually("writes pass again", || shop.send("create", &bare_route("shop", "bare")).stdout.contains("created"));
}

/// Has the starter's namespaces and one for demarc, but no registration, and RBAC that grants only what is bound.
fn cluster_without_demarc() -> Cluster {
    let mut cluster = starter::start(starter::OPTIONS);
    for command in [
        &format!("delete {CONFIGURATIONS} demarc"),
        "apply -f manifests/flux/demarc/namespace.yaml",
        "delete clusterrolebinding everyone",
        "create rolebinding flux -n shop --clusterrole=cluster-admin --serviceaccount=shop:flux",
    ] {
        cluster.kubectl(Writer::Admin).run(command).assert_succeeded();
    }
    cluster.demarc.down();
    cluster
}

/// Compares what the account in `kubeconfig` may do with what every service account may.
fn assert_least_privilege(admin: &Kubectl, kubeconfig: &str) {
    let rules = |identity: &str, namespace: &str| {
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectRulesReview", "spec": {"namespace": namespace},
        });
        let answer =
            admin.exec([identity, "create", "--validate=false", "-o=json", "-f=-"], &review.to_string()).json();
        [list(&answer["status"]["resourceRules"]), list(&answer["status"]["nonResourceRules"])].concat()
    };
    let registration = json!({
        "apiGroups": ["admissionregistration.k8s.io"],
        "resources": CONFIGURATIONS.split(',').collect::<Vec<_>>(),
        "resourceNames": ["demarc"],
        "verbs": ["get", "update"],
    });
    let create = json!({"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]});
    let keep = json!({"apiGroups": [""], "resources": ["secrets"], "resourceNames": ["demarc-tls"], "verbs": ["get", "update"]});
    for (namespace, expected) in [(NAMESPACE, vec![&registration, &create, &keep]), ("shop", vec![&registration])] {
        let common = rules("--as=system:serviceaccount:demarc-system:other", namespace);
        let granted = rules(&format!("--kubeconfig={kubeconfig}"), namespace);
        assert_eq!(Vec::from_iter(granted.iter().filter(|rule| !common.contains(rule))), expected);
    }
}

/// The API server still checks the certificate against the Service's name, but takes the port from the registration.
fn lead_service_to(admin: &Kubectl, port: u16) {
    admin.run("delete service demarc -n demarc-system").assert_succeeded();
    for configuration in list(&admin.get(CONFIGURATIONS)["items"]) {
        let moved = |webhook: &Value| json!({"name": webhook["name"], "clientConfig": {"service": {"port": port}}});
        let patch = json!({"webhooks": Value::from_iter(list(&configuration["webhooks"]).iter().map(moved))});
        admin.exec(["patch", text(&configuration["kind"]), "demarc", "-p", &patch.to_string()], "").assert_succeeded();
    }
    admin.run("create service externalname demarc -n demarc-system --external-name=localhost").assert_succeeded();
}

fn assert_has_no_cluster_access(rendered: &[Value]) {
    assert!(rendered.iter().all(|object| !text(&object["kind"]).contains("Role")));
    assert_eq!(pod(rendered)["spec"]["automountServiceAccountToken"], false);
    assert!(find(rendered, "NetworkPolicy", "demarc")["spec"]["egress"].is_null());
}

/// A folder for Helm's state and values files, which is also the root of the pod's file system.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.0.path().display())
    }

    fn write(&self, name: &str, content: &str) -> String {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Runs `demarc registration`, and returns the argument that gives its values to Helm.
    fn generate(&self, options: &str) -> String {
        let values = stdout(demarc().args(["registration", "--output=helm-values"]).args(options.split(' ')));
        format!("--values={}", self.write("values.yaml", &values))
    }

    fn helm(&self, command: &str) -> Command {
        let mut helm = Command::new("helm");
        helm.current_dir(ROOT).env_clear().env("PATH", env::var_os("PATH").unwrap()).env("HOME", self.0.path());
        helm.args(command.split(' ')).args(["--namespace", NAMESPACE]);
        helm
    }

    fn render(&self, values: &[impl AsRef<str>]) -> Vec<Value> {
        let mut helm = self.helm("template demarc --kube-version=1.30.0");
        documents(&stdout(helm.arg(CHART).args(values.iter().map(AsRef::as_ref))))
    }

    /// Does the kubelet's part: mounts the policy, and runs the container's arguments, on loopback.
    fn run_pod(&self, objects: &[Value]) -> Server {
        let spec = &pod(objects)["spec"];
        let container = &spec["containers"][0];
        let policy = find(objects, "ConfigMap", text(&spec["volumes"][0]["configMap"]["name"]));
        for (name, content) in policy["data"].as_object().unwrap() {
            self.write(&format!("{}/{name}", text(&container["volumeMounts"][0]["mountPath"])), text(content));
        }
        let arguments = list(&container["args"]).iter().map(text).map(|argument| match argument.split_once('=') {
            Some((flag, path)) if path.starts_with('/') => format!("{flag}={}", self.path(path)),
            Some((flag, address)) if address.starts_with("0.0.0.0:") => format!("{flag}=127.0.0.1:0"),
            _ => argument.to_owned(),
        });
        let log = self.path("demarc.log");
        let mut command = demarc();
        command.args(arguments).env_clear().env("KUBECONFIG", self.path("account.kubeconfig"));
        let mut server = Server { process: command.stderr(fs::File::create(&log).unwrap()).spawn().unwrap(), port: 0 };
        eventually("demarc listens", || {
            let exit = server.process.try_wait().unwrap();
            let log = read(&log);
            assert!(exit.is_none(), "demarc exited:\n{log}");
            let mut events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            let Some(serving) = events.find(|event| event["message"] == "serving") else { return false };
            server.port = text(&serving["listen"]).rsplit_once(':').unwrap().1.parse().unwrap();
            true
        });
        server
    }
}

struct Server {
    process: Child,
    port: u16,
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn demarc() -> Command {
    let mut command = Command::new(env::var_os("DEMARC").unwrap_or(env!("CARGO_BIN_EXE_demarc").into()));
    command.current_dir(ROOT);
    command
}

#[track_caller]
fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
    let (stdout, stderr) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{:?}\n{stdout}{stderr}", command.get_args());
    stdout
}

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

fn documents(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}

#[track_caller]
fn find<'a>(objects: &'a [Value], kind: &str, name: &str) -> &'a Value {
    let found = objects.iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("there is no {kind} {name}"))
}

fn pod(objects: &[Value]) -> &Value {
    &find(objects, "Deployment", "demarc")["spec"]["template"]
}

/// One for each webhook; `null` where it has none.
fn ca_bundles(objects: &[Value]) -> Vec<Value> {
    let webhooks = objects.iter().filter_map(|object| object["webhooks"].as_array()).flatten();
    let bundles: Vec<Value> = webhooks.map(|webhook| webhook["clientConfig"]["caBundle"].clone()).collect();
    assert!(!bundles.is_empty(), "there is no webhook");
    bundles
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}
