//! The stand-in for server-side apply. The real applies are a controller's, which demarc does not change.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{APPLY, cluster};
use crate::objects::{deployment, merged, object};
use crate::starter::CONTROLLER;

/// What the API server fills in and the stand-in leaves out.
const DEFAULTED: &str = "uid resourceVersion generation creationTimestamp status progressDeadlineSeconds replicas \
    revisionHistoryLimit strategy dnsPolicy restartPolicy schedulerName securityContext terminationGracePeriodSeconds \
    imagePullPolicy resources terminationMessagePath terminationMessagePolicy clusterIP clusterIPs ipFamilies \
    ipFamilyPolicy internalTrafficPolicy sessionAffinity type targetPort policyTypes";

/// Without the defaults that `ours` lacks.
fn comparable(real: &Value, ours: &Value) -> Value {
    match real {
        Value::Object(map) => {
            let is_default = |key: &str| {
                ours.get(key).is_none() && DEFAULTED.split_whitespace().any(|it| it == key)
            };
            let kept = map.iter().filter(|(key, _)| !is_default(key));
            kept.map(|(key, value)| (key.clone(), comparable(value, &ours[key])))
                .collect()
        }
        Value::Array(entries) => entries
            .iter()
            .enumerate()
            .map(|(at, entry)| comparable(entry, &ours[at]))
            .collect(),
        _ => real.clone(),
    }
}

/// Without the key `.`, which only says that a map or an entry is itself in the set.
fn fields(set: &Value) -> Value {
    let below = set
        .as_object()
        .unwrap()
        .iter()
        .filter(|(key, _)| *key != ".");
    below.map(|(key, set)| (key.clone(), fields(set))).collect()
}

/// The object without its `managedFields`, and the fields of each manager.
fn split(object: &Value) -> (Value, BTreeMap<String, Value>) {
    let managers = object["metadata"]["managedFields"]
        .as_array()
        .unwrap()
        .iter();
    let managers = managers.map(|it| {
        (
            format!("{} {}", it["manager"], it["operation"]),
            fields(&it["fieldsV1"]),
        )
    });
    let metadata = json!({"managedFields": null, "resourceVersion": null, "generation": null});
    (
        merged(object.clone(), json!({"metadata": metadata})),
        managers.collect(),
    )
}

#[track_caller]
fn real_apply(manager: &str, manifest: &Value) -> Value {
    let command = format!("{APPLY} --field-manager={manager} --show-managed-fields -o json");
    cluster()
        .kubectl(CONTROLLER)
        .send(&command, manifest)
        .json()
}

/// Each step starts from the real object, and must end in the next one.
#[track_caller]
fn assert_agrees(mut stored: Option<Value>, applies: &[(&str, Value)]) {
    for (step, (manager, manifest)) in applies.iter().enumerate() {
        let (ours, our_managers) = split(&demarc::server_side_apply(
            stored.as_ref(),
            manifest,
            manager,
        ));
        let real = real_apply(manager, manifest);
        let (object, managers) = split(&real);
        assert_eq!(
            ours,
            comparable(&object, &ours),
            "the object at step {step}"
        );
        assert_eq!(our_managers, managers, "the managers at step {step}");
        stored = Some(real);
    }
}

fn workload(pod: Value) -> Value {
    merged(
        deployment("books", "merged"),
        json!({"spec": {"template": {"spec": pod}}}),
    )
}

fn with_env(names: &str) -> Value {
    let env = Value::from_iter(
        names
            .chars()
            .map(|name| json!({"name": name, "value": "1"})),
    );
    workload(json!({"containers": [{"name": "app", "image": "app:1", "env": env}]}))
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn merges_orders_and_prunes_a_workload() {
    let app = json!({
        "name": "app",
        "image": "app:2",
        "args": ["-x"],
        "ports": [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}],
        "env": [{"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
        "volumeMounts": [{"name": "scratch", "mountPath": "/tmp", "readOnly": false}],
    });
    let full = workload(json!({
        "containers": [{"name": "helper", "image": "helper:1"}, app],
        "volumes": [{"name": "scratch", "emptyDir": {}}],
        "nodeSelector": {"zone": "a"},
        "tolerations": [{"key": "spot", "operator": "Exists"}],
        "imagePullSecrets": [{"name": "registry"}],
        "hostNetwork": false,
        "automountServiceAccountToken": false,
    }));
    let other = workload(
        json!({"nodeSelector": {"disk": "ssd"}, "tolerations": [{"key": "gpu", "operator": "Exists"}]}),
    );
    assert_agrees(
        None,
        &[
            ("one", with_env("ABCD")),
            ("two", with_env("EDFB")),
            ("one", with_env("GCA")),
            ("two", full),
            ("one", other),
            ("two", with_env("")),
        ],
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn merges_a_services_ports_and_replaces_a_network_policys() {
    let service = |spec: Value| object("v1", "Service", "books", "merged", spec);
    let first = service(json!({"selector": {"app": "a"}, "ports": [{"name": "http", "port": 80}]}));
    let second = service(
        json!({"selector": {"tier": "b"}, "ports": [{"name": "dns", "port": 53, "protocol": "UDP"}]}),
    );
    assert_agrees(None, &[("one", first), ("two", second)]);

    let policy = |port: u16| {
        let spec = json!({"podSelector": {}, "ingress": [{"ports": [{"port": port}]}]});
        object(
            "networking.k8s.io/v1",
            "NetworkPolicy",
            "books",
            "merged",
            spec,
        )
    };
    assert_agrees(None, &[("one", policy(80)), ("two", policy(443))]);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn replaces_a_custom_kinds_lists_unless_its_managers_show_keys() {
    let pool = |finalizer: &str, spec: Value| {
        let metadata = json!({"name": "merged", "finalizers": [finalizer]});
        json!({"apiVersion": "compute.example.com/v1", "kind": "Pool", "metadata": metadata, "spec": spec})
    };
    assert_agrees(
        None,
        &[
            (
                "one",
                pool(
                    "example.com/a",
                    json!({"size": 1, "containers": [{"name": "a"}], "selector": {"a": "1"}}),
                ),
            ),
            (
                "two",
                pool(
                    "example.com/b",
                    json!({"containers": [{"name": "b"}], "selector": {"b": "1"}}),
                ),
            ),
            ("one", pool("example.com/c", json!({"zone": "a"}))),
        ],
    );

    let corpus = |word: &str| {
        let spec = json!({"glossary": [{"word": word}], "stopWords": [word]});
        object("ml.example.com/v1", "Corpus", "books", "merged", spec)
    };
    assert_agrees(
        Some(real_apply("one", &corpus("a"))),
        &[("two", corpus("b")), ("one", corpus("c"))],
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn keeps_what_an_object_without_managers_holds() {
    let metadata = json!({"namespace": "books", "name": "unmanaged"});
    let settings = |data: Value| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
    real_apply("one", &settings(json!({"a": "1", "b": "1"})));
    let (kubectl, target) = (
        cluster().kubectl(CONTROLLER),
        "configmap unmanaged -n books",
    );
    kubectl
        .patch(target, &json!({"metadata": {"managedFields": [{}]}}))
        .assert_succeeded();
    let stored = kubectl.get(target);
    assert_eq!(stored["metadata"]["managedFields"], Value::Null);
    assert_agrees(
        Some(stored),
        &[
            ("one", settings(json!({"b": "2", "c": ""}))),
            ("one", settings(json!({"d": "1"}))),
        ],
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn stores_a_secrets_text_as_its_data() {
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"namespace": "books", "name": "folded"},
        "data": {"kept": "YQ==", "replaced": "YQ=="},
        "stringData": {"replaced": "b", "added": "c"},
    });
    let (ours, _) = split(&demarc::server_side_apply(None, &secret, "one"));
    assert_eq!(
        ours,
        comparable(&split(&real_apply("one", &secret)).0, &ours)
    );
}
