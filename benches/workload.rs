//! The tenants, their policy and their writes, which all benchmarks share.

pub mod deployment;
pub mod route;

use std::fmt::{self, Display};

use anyhow::Result;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const TENANTS: usize = 1000;
pub const GATEWAY: &str = "istio-ingress/public";
/// The field manager of every Flux loop.
pub const MANAGER: &str = "kustomize-controller";

#[derive(Clone, Copy)]
pub struct Tenant(pub usize);

impl Display for Tenant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "team-{:05}", self.0)
    }
}

impl Tenant {
    /// `count` of the first `total` tenants, in an order that jumps about. None comes again before all have come.
    pub fn rotation(total: usize, count: usize) -> impl Iterator<Item = Self> {
        const PRIME: usize = 7919;
        (0..count).map(move |index| Self(index * PRIME % total))
    }

    /// Every other tenant writes in a namespace that only its glob matches.
    pub fn namespace(self) -> String {
        if self.0.is_multiple_of(2) {
            self.to_string()
        } else {
            format!("{self}-pr-42")
        }
    }

    pub fn user(self) -> String {
        format!("system:serviceaccount:flux-system:{self}")
    }

    pub fn hosts(self) -> [String; 2] {
        [
            format!("{self}.example.com"),
            format!("*.{self}.example.com"),
        ]
    }

    fn document(self) -> Value {
        let spec = json!({
            "namespaces": [self.to_string(), format!("{self}-pr-*")],
            "subjects": [
                {"kind": "ServiceAccount", "namespace": "flux-system", "name": self.to_string()},
                {"kind": "Group", "name": format!("{self}-*")},
            ],
            "hosts": self.hosts(),
            "gateways": [GATEWAY],
        });
        document("Tenant", &self.to_string(), spec)
    }
}

pub fn document(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "demarc.dev/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// A policy folder with every rule enforced, and a default timeout.
pub fn policy(tenants: usize, claims: &[Value]) -> Result<TempDir> {
    policy_with(json!({"max": "5m", "default": "15s"}), tenants, claims)
}

/// The same with these settings of `route/timeout`.
pub fn policy_with(timeout: Value, tenants: usize, claims: &[Value]) -> Result<TempDir> {
    let mesh = json!({
        "platform": {"authority": "platform", "namespaces": ["istio-ingress"]},
        "precedence": ["security", "platform"],
        "rules": {"*": {"mode": "enforce"}, "provenance/commit": {"mode": "enforce"}, "route/timeout": timeout},
    });
    let authority = |name| {
        let subject = json!({"kind": "ServiceAccount", "namespace": "flux-system", "name": name});
        document("Authority", name, json!({"subjects": [subject]}))
    };
    let mut documents = vec![
        document("Mesh", "bench", mesh),
        authority("security"),
        authority("platform"),
    ];
    documents.extend((0..tenants).map(|index| Tenant(index).document()));
    documents.extend_from_slice(claims);
    let folder = tempfile::tempdir()?;
    for (index, documents) in documents.chunks(100).enumerate() {
        let text: String = documents
            .iter()
            .map(|document| format!("---\n{document}\n"))
            .collect();
        std::fs::write(folder.path().join(format!("{index}.yaml")), text)?;
    }
    Ok(folder)
}

/// The metadata of a stored object that Flux applies.
fn metadata(tenant: Tenant, managed_fields: &[Value]) -> Value {
    json!({
        "creationTimestamp": "2025-03-04T09:12:45Z",
        "generation": 7,
        "labels": labels(tenant),
        "managedFields": managed_fields,
        "name": "web",
        "namespace": tenant.namespace(),
        "resourceVersion": "48213377",
        "uid": format!("5d1c7a90-3b6e-4f21-9c48-{:012}", tenant.0),
    })
}

fn labels(tenant: Tenant) -> Value {
    json!({"kustomize.toolkit.fluxcd.io/name": tenant.to_string(), "kustomize.toolkit.fluxcd.io/namespace": "flux-system"})
}

/// An entry of `managedFields` for Flux's labels and these fields of `spec`.
fn applied_by_flux(api_version: &str, spec: Value) -> Value {
    let labels = json!({"f:kustomize.toolkit.fluxcd.io/name": {}, "f:kustomize.toolkit.fluxcd.io/namespace": {}});
    applied(
        MANAGER,
        api_version,
        json!({"f:metadata": {"f:labels": labels}, "f:spec": spec}),
    )
}

fn applied(manager: &str, api_version: &str, fields: Value) -> Value {
    json!({
        "apiVersion": api_version,
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
        "manager": manager,
        "operation": "Apply",
        "time": "2025-03-11T14:02:10Z",
    })
}

/// The review of an UPDATE, with the keys of the envelope in the API server's order.
fn update(writer: Tenant, [group, kind, resource]: [&str; 3], old: &Value, new: &Value) -> Vec<u8> {
    let kind = format!(r#"{{"group":"{group}","version":"v1","kind":"{kind}"}}"#);
    let resource = format!(r#"{{"group":"{group}","version":"v1","resource":"{resource}"}}"#);
    let (name, namespace, user) = (
        &new["metadata"]["name"],
        &new["metadata"]["namespace"],
        writer.user(),
    );
    let groups = json!([
        "system:serviceaccounts",
        "system:serviceaccounts:flux-system",
        "system:authenticated"
    ]);
    let parts = [
        r#"{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{"#.to_owned(),
        format!(
            r#""uid":"b7e2f4c1-08ad-4e53-a6d9-{:012}","kind":{kind},"resource":{resource},"#,
            writer.0
        ),
        format!(
            r#""requestKind":{kind},"requestResource":{resource},"name":{name},"namespace":{namespace},"#
        ),
        format!(r#""operation":"UPDATE","userInfo":{{"username":"{user}","groups":{groups}}},"#),
        format!(r#""object":{new},"oldObject":{old},"dryRun":false,"#),
        format!(
            r#""options":{{"kind":"UpdateOptions","apiVersion":"meta.k8s.io/v1","fieldManager":"{MANAGER}"}}}}}}"#
        ),
    ];
    (parts.concat() + "\n").into_bytes()
}
