//! Plays the API server: builds a review, calls `/mutate`, applies the patch and calls `/validate`.

use base64::Engine;
use demarc::Webhook;
use serde_json::{Value, json};

pub fn webhook(policy: &str) -> Webhook {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("policy.yaml"), policy).unwrap();
    Webhook::load(folder.path()).unwrap_or_else(|error| panic!("{error}"))
}

/// Two tenants. `shop` has wide grants and both defaults.
pub const POLICY: &str = r#"
- {apiVersion: demarc.dev/v1, kind: Mesh, metadata: {name: m}, spec: {platform: {authority: platform}, precedence: [platform]}}
- {apiVersion: demarc.dev/v1, kind: Authority, metadata: {name: platform}, spec: {}}
- apiVersion: demarc.dev/v1
  kind: Tenant
  metadata: {name: shop}
  spec:
    namespaces: [shop]
    hosts: ["*.example.com"]
    gateways: [istio-system/public]
    egress: ["*"]
    kinds: [RequestAuthentication.security.istio.io]
    rules: {route/timeout: {default: 15s}, isolation/export: {default: private}}
- {apiVersion: demarc.dev/v1, kind: Tenant, metadata: {name: eshop}, spec: {namespaces: [eshop], hosts: [pay.eu.example.com]}}
"#;

/// `namespace/service-account`, or `{user, groups}`.
pub fn user_info(writer: &Value) -> Value {
    match writer.as_str().and_then(|account| account.split_once('/')) {
        Some((namespace, name)) => json!({
            "username": format!("system:serviceaccount:{namespace}:{name}"),
            "groups": ["system:serviceaccounts", format!("system:serviceaccounts:{namespace}"), "system:authenticated"],
        }),
        None => {
            let groups = writer["groups"].as_array().into_iter().flatten().cloned();
            json!({"username": writer["user"], "groups": groups.chain([json!("system:authenticated")]).collect::<Value>()})
        }
    }
}

/// A null `old` makes it a CREATE, and a null `new` a DELETE.
pub fn request(writer: impl Into<Value>, old: &Value, new: &Value) -> Value {
    let object = if new.is_null() { old } else { new };
    let (group, version) = object["apiVersion"]
        .as_str()
        .unwrap()
        .rsplit_once('/')
        .unwrap_or(("", "v1"));
    let (kind, metadata) = (object["kind"].as_str().unwrap(), &object["metadata"]);
    json!({
        "uid": "1",
        "kind": {"group": group, "version": version, "kind": kind},
        "resource": {"group": group, "version": version, "resource": kind.to_lowercase() + "s"},
        "name": metadata["name"],
        "namespace": metadata[if kind == "Namespace" { "name" } else { "namespace" }],
        "operation": if old.is_null() { "CREATE" } else if new.is_null() { "DELETE" } else { "UPDATE" },
        "userInfo": user_info(&writer.into()),
        "object": new,
        "oldObject": old,
    })
}

pub fn review(request: &Value) -> Vec<u8> {
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
        .to_string()
        .into_bytes()
}

pub fn response(body: Result<Vec<u8>, String>) -> Value {
    serde_json::from_slice::<Value>(&body.unwrap()).unwrap()["response"].take()
}

pub struct Outcome {
    /// The object after `/mutate`.
    pub stored: Value,
    pub mutation: Value,
    pub verdict: Value,
}

impl Outcome {
    pub fn is_allowed(&self) -> bool {
        self.verdict["allowed"] == true
    }

    pub fn message(&self) -> &str {
        self.verdict["status"]["message"]
            .as_str()
            .unwrap_or_default()
    }

    /// `rule/id path` for each denial.
    pub fn causes(&self) -> Vec<String> {
        let causes = self.verdict["status"]["details"]["causes"]
            .as_array()
            .into_iter()
            .flatten();
        causes
            .map(|cause| {
                format!(
                    "{} {}",
                    cause["reason"].as_str().unwrap(),
                    cause["field"].as_str().unwrap()
                )
            })
            .collect()
    }

    pub fn warnings(&self) -> Vec<&str> {
        let warnings = [&self.mutation, &self.verdict]
            .into_iter()
            .filter_map(|response| response["warnings"].as_array());
        warnings
            .flatten()
            .map(|warning| warning.as_str().unwrap())
            .collect()
    }
}

/// The request, with the patch of `/mutate` applied to its object.
pub fn patched(request: &Value, mutation: &Value) -> Value {
    let mut patched = request.clone();
    if let Some(patch) = mutation["patch"].as_str() {
        let patch = base64::engine::general_purpose::STANDARD
            .decode(patch)
            .unwrap();
        let patch: json_patch::Patch = serde_json::from_slice(&patch).unwrap();
        json_patch::patch(&mut patched["object"], &patch).expect("the patch does not apply");
    }
    patched
}

/// Also asserts what holds for every write without stamps: the patch applies, comes with a warning, and is final.
pub fn admit(webhook: &Webhook, request: &Value) -> Outcome {
    let mutation = response(webhook.mutate(&review(request)));
    assert_eq!(mutation["allowed"], true, "/mutate denied");
    let mut patched = patched(request, &mutation);
    if mutation["patch"].is_string() {
        assert!(
            mutation["patchType"] == "JSONPatch" && mutation["warnings"].is_array(),
            "{mutation}"
        );
        assert_eq!(
            response(webhook.mutate(&review(&patched)))["patch"],
            Value::Null,
            "a second patch"
        );
        assert_eq!(
            response(webhook.validate(&review(request)))["allowed"],
            false,
            "/validate admits it unpatched"
        );
    }
    let verdict = response(webhook.validate(&review(&patched)));
    Outcome {
        stored: patched["object"].take(),
        mutation,
        verdict,
    }
}

/// An object called `web` in namespace `shop`.
pub fn object(kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version(kind), "kind": kind, "metadata": {"name": "web", "namespace": "shop"}, "spec": spec})
}

pub fn api_version(kind: &str) -> &'static str {
    match kind {
        "VirtualService" | "DestinationRule" | "ServiceEntry" | "Gateway" | "Sidecar"
        | "WorkloadEntry" | "EnvoyFilter" => "networking.istio.io/v1",
        "AuthorizationPolicy" | "PeerAuthentication" | "RequestAuthentication" => {
            "security.istio.io/v1"
        }
        "HTTPRoute" | "GRPCRoute" | "TCPRoute" | "TLSRoute" | "ReferenceGrant" | "GatewayClass" => {
            "gateway.networking.k8s.io/v1"
        }
        "Ingress" | "NetworkPolicy" => "networking.k8s.io/v1",
        "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" => "apps/v1",
        "Job" | "CronJob" => "batch/v1",
        _ => "v1",
    }
}
