//! Objects for tests to start from. They pass the starter policy unless they say otherwise.

use serde_json::{Value, json};

pub fn object(api_version: &str, kind: &str, namespace: &str, name: &str, spec: Value) -> Value {
    json!({
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"namespace": namespace, "name": name},
        "spec": spec,
    })
}

/// `object` with a JSON merge patch applied.
pub fn merged(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

pub fn with_metadata(object: Value, metadata: Value) -> Value {
    merged(object, json!({"metadata": metadata}))
}

/// A VirtualService with no timeout, which breaks `route/timeout`.
pub fn bare_route(namespace: &str, name: &str) -> Value {
    let route = json!({"name": "main", "route": [{"destination": {"host": "web"}}]});
    let spec = json!({"hosts": ["web"], "http": [route]});
    object(
        "networking.istio.io/v1",
        "VirtualService",
        namespace,
        name,
        spec,
    )
}

pub fn route(namespace: &str, name: &str) -> Value {
    let mut route = bare_route(namespace, name);
    route["spec"]["http"][0]["timeout"] = json!("5s");
    route
}

/// A platform-only kind.
pub fn sidecar(namespace: &str, name: &str) -> Value {
    let spec =
        json!({"egress": [{"hosts": ["./*"]}], "outboundTrafficPolicy": {"mode": "REGISTRY_ONLY"}});
    object("networking.istio.io/v1", "Sidecar", namespace, name, spec)
}

pub fn namespace(name: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Namespace",
        "metadata": {"name": name, "labels": {"istio-injection": "enabled"}},
    })
}

pub fn service(namespace: &str, name: &str) -> Value {
    let spec = json!({"ports": [{"name": "http", "port": 80}]});
    object("v1", "Service", namespace, name, spec)
}

pub fn network_policy(namespace: &str, name: &str) -> Value {
    object(
        "networking.k8s.io/v1",
        "NetworkPolicy",
        namespace,
        name,
        json!({"podSelector": {}}),
    )
}

pub fn pod(namespace: &str, name: &str) -> Value {
    object("v1", "Pod", namespace, name, pod_spec())
}

pub fn deployment(namespace: &str, name: &str) -> Value {
    let spec = json!({
        "replicas": 1,
        "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": {"app": name}}, "spec": pod_spec()},
    });
    object("apps/v1", "Deployment", namespace, name, spec)
}

fn pod_spec() -> Value {
    json!({"containers": [{"name": "app", "image": "example.com/app:1"}]})
}
