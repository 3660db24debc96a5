//! The loops of these tests, and the objects that they apply.

use serde_json::{Value, json};

use crate::harness::{Api, Cluster, Refusal};
use crate::objects::{deployment, merged, object, route, service, with_metadata};

/// No rule applies to it, so its writes are stored as they would be during an outage.
pub const UNREVIEWED: &str = "system:kube-controller-manager";

/// A Kustomization, which applies as the account of the same name.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    namespace: &'static str,
    name: &'static str,
}

pub const SHOP: Loop = Loop::new("shop", "flux");
pub const WEB: Loop = Loop::new("flux-system", "web");
pub const PLATFORM: Loop = Loop::new("flux-system", "platform");
pub const DATA: Loop = Loop::new("flux-system", "data");
/// It is of no team.
pub const STRANGER: Loop = Loop::new("elsewhere", "flux");

impl Loop {
    const fn new(namespace: &'static str, name: &'static str) -> Self {
        Self { namespace, name }
    }

    pub fn user(self) -> String {
        format!("system:serviceaccount:{}:{}", self.namespace, self.name)
    }

    pub fn plant(self, cluster: &Cluster, revision: &str) {
        let source = json!({"kind": "GitRepository", "name": self.name});
        let spec = json!({"interval": "10m", "prune": true, "sourceRef": source, "serviceAccountName": self.name});
        let version = "kustomize.toolkit.fluxcd.io/v1";
        let one = object(version, "Kustomization", self.namespace, self.name, spec);
        let api = Api::new(&cluster.kubeconfig(), UNREVIEWED);
        api.apply(&path(&one), "fieldManager=test", &one).unwrap();
        let status = json!({"status": {"lastAttemptedRevision": revision}});
        api.patch(&format!("{}/status", path(&one)), &status)
            .unwrap();
    }

    pub fn marked(self, object: &Value) -> Value {
        let labels = json!({"kustomize.toolkit.fluxcd.io/name": self.name, "kustomize.toolkit.fluxcd.io/namespace": self.namespace});
        let mut marked = with_metadata(object.clone(), json!({"labels": labels}));
        // Flux sends this with every object, and `/mutate` sees it.
        marked["metadata"]["creationTimestamp"] = Value::Null;
        marked
    }

    pub fn apply(self, cluster: &Cluster, object: &Value, query: &str) -> Result<Value, Refusal> {
        self.apply_as(&self.user(), cluster, object, query)
    }

    pub fn apply_unreviewed(self, cluster: &Cluster, object: &Value) -> Value {
        self.apply_as(UNREVIEWED, cluster, object, "").unwrap()
    }

    fn apply_as(
        self,
        user: &str,
        cluster: &Cluster,
        object: &Value,
        query: &str,
    ) -> Result<Value, Refusal> {
        let query = format!("fieldManager=kustomize-controller&{query}");
        Api::new(&cluster.kubeconfig(), user).apply(&path(object), &query, &self.marked(object))
    }
}

/// One object of each sort: mesh kinds with and without defaults inside an atomic list, a workload, kinds with `data` and
/// with no namespace. `size` goes into the content of each, and with 0 a route has no timeout.
pub fn shapes(namespace: &str, name: &str, size: u8) -> Vec<Value> {
    let timeout = (size > 0).then(|| format!("{size}s"));
    let mut virtual_service = route(namespace, name);
    json_patch::merge(
        &mut virtual_service["spec"]["http"][0],
        &json!({"timeout": timeout}),
    );
    let rule = json!({"backendRefs": [{"name": "web", "port": 80}]});
    let rule = merged(rule, json!({"timeouts": {"request": timeout}}));
    let version = "gateway.networking.k8s.io/v1";
    let http_route = object(
        version,
        "HTTPRoute",
        namespace,
        name,
        json!({"rules": [rule]}),
    );
    let mut workload = merged(
        deployment(namespace, name),
        json!({"spec": {"replicas": size}}),
    );
    let field = json!({"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}});
    workload["spec"]["template"]["spec"]["containers"][0]["env"] = json!([field]);
    let mut service = service(namespace, name);
    service["spec"]["ports"][0]["targetPort"] = json!(8080 + u16::from(size));
    let metadata = json!({"namespace": namespace, "name": name});
    vec![
        virtual_service,
        http_route,
        workload,
        service,
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "binaryData": {"size": format!("AAA{size}")}}),
        json!({"apiVersion": "compute.example.com/v1", "kind": "Pool", "metadata": {"name": name}, "size": size}),
    ]
}

pub fn path(object: &Value) -> String {
    let text = |pointer: &str| object.pointer(pointer).and_then(Value::as_str);
    let version = text("/apiVersion").unwrap();
    let root = if version == "v1" { "api" } else { "apis" };
    let namespace =
        text("/metadata/namespace").map_or(String::new(), |it| format!("/namespaces/{it}"));
    let resource = text("/kind").unwrap().to_lowercase();
    format!(
        "/{root}/{version}{namespace}/{resource}s/{}",
        text("/metadata/name").unwrap()
    )
}
