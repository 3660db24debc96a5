//! AdmissionReviews for the policy in a new `Folder`.

use serde_json::{Value, json};

/// In every object that is sent, and never in the log.
pub const CONTENT: &str = "confidential";

/// A tenant creates a VirtualService with one route.
pub fn review(namespace: &str, timeout: Value) -> Value {
    json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "request": {
            "uid": format!("uid-{namespace}"),
            "operation": "CREATE",
            "userInfo": {"username": format!("system:serviceaccount:{namespace}:flux")},
            "kind": {"group": "networking.istio.io", "version": "v1", "kind": "VirtualService"},
            "namespace": namespace,
            "name": "web",
            "object": {
                "metadata": {"name": "web", "namespace": namespace, "annotations": {"note": CONTENT}},
                "spec": {
                    "hosts": ["web"],
                    "http": [{"name": CONTENT, "timeout": timeout, "route": [{"destination": {"host": "web"}}]}],
                },
            },
        },
    })
}

pub fn admitted() -> Value {
    review("shop", json!("5s"))
}

pub fn denied() -> Value {
    review("shop", Value::Null)
}

pub fn patched() -> Value {
    let mut review = review("payments", Value::Null);
    review["request"]["object"]["spec"]["http"][0]
        .as_object_mut()
        .unwrap()
        .remove("timeout");
    review
}
