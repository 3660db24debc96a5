//! What a Rule is given on a cluster: the Namespace, pod templates, and the API server's defaults.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::broken;
use crate::harness::{Cluster, Options, Writer, run};
use crate::objects::{deployment, merged, namespace, object, pod, service, with_metadata};
use crate::plant::plant;
use crate::starter::CONTROLLER;
use crate::support::eventually;

const ALICE: Writer = Writer::User("alice", &["developers"]);

/// The Mesh only audits, and each Rule `eN` has its own mode.
fn write_rules(folder: &Path, specs: impl IntoIterator<Item = Value>) {
    let rule = |(number, spec): (usize, Value)| json!({"apiVersion": "demarc.dev/v1", "kind": "Rule", "metadata": {"name": format!("e{number}")}, "spec": spec});
    let rules = Value::from_iter(specs.into_iter().enumerate().map(rule));
    fs::write(folder.join("rules.yaml"), rules.to_string()).unwrap();
}

fn started(specs: impl IntoIterator<Item = Value>) -> (Cluster, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    super::init_for_rules(folder.path());
    write_rules(folder.path(), specs);
    let cluster = Cluster::exclusive(Options {
        policy: folder.path().to_str().unwrap(),
        discovery: false,
        registration: &[],
    });
    (cluster, folder)
}

fn rule(kinds: &[&str], mode: &str, expression: &str) -> Value {
    json!({"match": {"kinds": kinds}, "mode": mode, "validations": [{"expression": expression, "message": "no"}]})
}

const ROLES: [&str; 2] = [
    "Role.rbac.authorization.k8s.io",
    "ClusterRole.rbac.authorization.k8s.io",
];

const SAME: [&str; 7] = [
    "namespaceObject == null",
    "namespaceObject.metadata.name == 'shop'",
    "namespaceObject.metadata.labels.stage == 'trial'",
    "namespaceObject.metadata.?annotations.?owner.orValue('') == 'alice'",
    "namespaceObject.status.phase == 'Active' && namespaceObject.metadata.labels['kubernetes.io/metadata.name'] == 'shop'",
    "object.rules == null",
    "object.rules.orValue([]).size() == 1",
];

fn role(namespace: &str, rules: Value) -> Value {
    let kind = if namespace.is_empty() {
        "ClusterRole"
    } else {
        "Role"
    };
    json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": {"name": "reader", "namespace": namespace}, "rules": rules})
}

/// They only warn, and the last one always does.
fn admission_policies() -> Vec<Value> {
    let of = |(number, expression): (usize, &str)| {
        let name = format!("e{number}");
        let document = |kind: &str, spec: Value| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        let rule = json!({"apiGroups": ["rbac.authorization.k8s.io"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["roles", "clusterroles"]});
        let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": expression, "message": "no"}]});
        let binding = json!({"policyName": name, "validationActions": ["Warn"]});
        [
            document("ValidatingAdmissionPolicy", policy),
            document("ValidatingAdmissionPolicyBinding", binding),
        ]
    };
    let all = SAME.into_iter().chain(["false"]);
    all.enumerate().flat_map(of).collect()
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_namespace_is_the_one_that_the_api_server_gives_a_policy() {
    let (mut cluster, folder) = started(SAME.map(|it| rule(&ROLES, "warn", it)));
    let marks = json!({"labels": {"stage": "trial"}, "annotations": {"owner": "alice"}});
    let namespaces = [with_metadata(namespace("shop"), marks), namespace("mail")];
    plant(&cluster, namespaces.into_iter().chain(admission_policies()));
    let in_shop = role("shop", Value::Null);
    cluster
        .kubectl(ALICE)
        .send("create --dry-run=server", &in_shop)
        .assert_succeeded()
        .assert_says("not checked in full");

    cluster.start_cache();
    let ask = |object: &Value| {
        let outcome = cluster
            .kubectl(ALICE)
            .send("create --dry-run=server", object);
        assert!(!outcome.stderr.contains("not checked in full"), "{outcome}");
        ["[custom/e", "ValidatingAdmissionPolicy 'e"]
            .map(|marker| broken(outcome.assert_succeeded(), marker))
    };
    eventually("the policies are in force", || {
        ask(&in_shop)[1].contains(&SAME.len())
    });
    let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]);
    for (object, expected) in [
        (in_shop.clone(), vec![0, 6]),
        (role("mail", rules.clone()), vec![0, 1, 2, 3, 4, 5]),
        (role("", rules), vec![1, 2, 3, 4, 5]),
    ] {
        let [ours, mut theirs] = ask(&object);
        theirs.remove(&SAME.len());
        assert_eq!(ours, theirs, "on {object}");
        assert_eq!(Vec::from_iter(ours), expected, "on {object}");
    }

    // Each write follows its Namespace's sooner than the cache is built again.
    for name in ["new0", "new1", "new2"] {
        let stage = |stage: &str| json!({"labels": {"stage": stage}});
        plant(&cluster, [with_metadata(namespace(name), stage("trial"))]);
        assert!(!ask(&role(name, Value::Null))[0].contains(&2));
        cluster
            .kubectl(CONTROLLER)
            .patch(
                &format!("namespace {name}"),
                &json!({"metadata": stage("live")}),
            )
            .assert_succeeded();
        assert!(ask(&role(name, Value::Null))[0].contains(&2));
    }

    plant(&cluster, [in_shop, role("mail", Value::Null)]);
    let audit = format!(
        "audit --policy {} -o json {}",
        folder.path().display(),
        cluster.kubeconfig_flag()
    );
    let report = run(&audit).report();
    let found = crate::inventory::findings(&report, "custom/e2");
    let objects = found.iter().map(|(object, _)| object.to_string());
    assert_eq!(
        Vec::from_iter(objects.filter(|it| it.ends_with("/reader"))),
        ["Role mail/reader"]
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_rule_on_pods_refuses_a_deployment_and_lets_an_old_one_be_scaled() {
    let expression = "object.kind == 'Pod' && object.spec.containers.all(c, c.image.startsWith(params.registry))";
    let validation = json!({"expression": expression, "message": "no", "path": "spec.containers"});
    let (cluster, _folder) = started([json!({
        "match": {"kinds": ["Pod"]}, "mode": "enforce", "params": {"registry": "example.com/"}, "validations": [validation],
    })]);
    let image = |image: &str| json!({"spec": {"template": {"spec": {"containers": [{"name": "app", "image": image}]}}}});
    let foreign = |name: &str| merged(deployment("shop", name), image("example.org/app:1"));
    plant(&cluster, [namespace("shop"), foreign("old")]);
    let alice = cluster.kubectl(ALICE);
    let in_template = [("custom/e0", "spec.template.spec.containers")];

    alice
        .send("create", &deployment("shop", "web"))
        .assert_admitted();
    alice.send("create", &pod("shop", "web")).assert_admitted();
    alice
        .send("create", &foreign("new"))
        .assert_denied(&in_template);
    alice
        .patch("deployment web -n shop", &image("example.org/app:1"))
        .assert_denied(&in_template);
    alice
        .patch("deployment old -n shop", &json!({"spec": {"replicas": 3}}))
        .assert_warned(&in_template);
    alice
        .patch("deployment old -n shop", &image("example.org/app:2"))
        .assert_denied(&in_template);
}

/// Each manifest, with the fields of its spec in which the API server has more than `check` adds.
fn manifests() -> Vec<(&'static str, Value, Vec<&'static str>)> {
    let container = json!({
        "name": "app", "image": "example.com/app", "args": [], "tty": false,
        "env": [{"name": "A", "value": ""}, {"name": "B", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
        "ports": [{"containerPort": 80, "hostPort": 0}],
        "readinessProbe": {"httpGet": {"port": 80}, "initialDelaySeconds": 0},
        "securityContext": {"privileged": false, "capabilities": {"add": []}},
        "volumeMounts": [{"name": "a", "mountPath": "/a", "readOnly": false}],
    });
    let volumes = json!([{"name": "a", "secret": {"secretName": "a"}}, {"name": "b", "hostPath": {"path": "/b"}}, {"name": "c", "emptyDir": {}}]);
    let first = json!({"name": "first", "image": "example.com/app:1", "resources": {"limits": {"cpu": 0.5}, "requests": {}}});
    let labels = json!({"labels": {"app": "web"}});
    let template = json!({"metadata": labels, "spec": {
        "containers": [container], "initContainers": [first], "volumes": volumes, "hostNetwork": false, "serviceAccountName": "web",
    }});
    let job =
        json!({"template": merged(template.clone(), json!({"spec": {"restartPolicy": "Never"}}))});
    let spec = json!({"selector": {"matchLabels": {"app": "web"}}, "template": template});
    let apps = |kind: &str| object("apps/v1", kind, "shop", "web", spec.clone());
    let batch = |kind: &str, spec: Value| object("batch/v1", kind, "shop", "web", spec);
    let cron = json!({"schedule": "@daily", "jobTemplate": {"metadata": labels, "spec": job}});
    let recreated = merged(
        apps("Deployment"),
        json!({"spec": {"strategy": {"type": "Recreate"}}}),
    );
    let allocated = vec![
        "clusterIP",
        "clusterIPs",
        "ipFamilies",
        "ipFamilyPolicy",
        "internalTrafficPolicy",
    ];
    let of_job = vec![
        "completions",
        "manualSelector",
        "podReplacementPolicy",
        "selector",
        "template",
    ];
    vec![
        ("Deployment.apps", apps("Deployment"), vec![]),
        ("Deployment.apps", recreated, vec![]),
        ("ReplicaSet.apps", apps("ReplicaSet"), vec![]),
        ("DaemonSet.apps", apps("DaemonSet"), vec!["updateStrategy"]),
        (
            "StatefulSet.apps",
            apps("StatefulSet"),
            vec![
                "updateStrategy",
                "persistentVolumeClaimRetentionPolicy",
                "serviceName",
            ],
        ),
        ("CronJob.batch", batch("CronJob", cron), vec![]),
        ("Job.batch", batch("Job", job), of_job),
        ("Service", service("shop", "web"), allocated),
    ]
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn check_completes_a_manifest_as_the_api_server_does() {
    let (cluster, folder) = started([rule(&["Secret"], "warn", "true")]);
    plant(&cluster, [namespace("shop")]);
    let files = tempfile::tempdir().unwrap();
    let file = files.path().join("manifest.json");
    for (kind, manifest, others) in manifests() {
        let kubectl = cluster.kubectl(CONTROLLER);
        let stored = kubectl
            .send("create --dry-run=server -o json", &manifest)
            .json();
        let is_same = "[object.spec, params.spec].all(spec, spec.all(key, key in params.others || object.spec[key] == params.spec[key]))";
        let params = json!({"params": {"spec": stored["spec"], "others": others}});
        let specs = [is_same, "false"].map(|it| merged(rule(&[kind], "warn", it), params.clone()));
        write_rules(folder.path(), specs);
        fs::write(&file, manifest.to_string()).unwrap();
        let outcome = run(&format!(
            "check --policy {} {} -o json",
            folder.path().display(),
            file.display()
        ));
        let is_broken = ["custom/e0", "custom/e1"].map(|id| outcome.stdout.contains(id));
        assert_eq!(is_broken, [false, true], "{outcome}\n{stored}");
    }
}
