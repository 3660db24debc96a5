//! A cluster in use, as the writes that made it: several loops, Helm, and three operators.
//!
//! `DEMARC_TEST_BOOKINFO` names Istio's Bookinfo sample, to use in place of the small copy of its shape here.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Cluster, Outcome, Writer};
use crate::objects::{
    bare_route, deployment, merged, namespace, object, pod, route, service, sidecar, with_metadata,
};
use crate::plant::{plant, plant_loop};

pub const PLATFORM: Writer = Writer::ServiceAccount("flux-system", "platform");
pub const BOOKINFO: Writer = Writer::ServiceAccount("flux-system", "bookinfo");
pub const SHOP: Writer = Writer::ServiceAccount("flux-system", "shop");
pub const HELM: Writer = Writer::User("alice", &[]);
const CERT_MANAGER: Writer = Writer::ServiceAccount("certs", "cert-manager");
const METALLB: Writer = Writer::ServiceAccount("metallb-system", "controller");
const TRAINER: Writer = Writer::ServiceAccount("training", "operator");

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Loop,
    Helm,
    /// An operator generates the object.
    Owner,
    /// An operator adds to another writer's object, through its status.
    Status,
}

pub struct Write {
    writer: Writer,
    way: Way,
    object: Value,
}

impl Write {
    /// As reports name it.
    pub fn name(&self) -> String {
        let [kind, namespace, name] = self.id();
        if namespace.is_empty() {
            format!("{kind} {name}")
        } else {
            format!("{kind} {namespace}/{name}")
        }
    }

    pub fn user(&self) -> String {
        match self.writer {
            Writer::ServiceAccount(namespace, name) => {
                format!("system:serviceaccount:{namespace}:{name}")
            }
            Writer::User(name, _) => name.to_owned(),
            Writer::Admin => unreachable!(),
        }
    }

    fn id(&self) -> [&str; 3] {
        ["/kind", "/metadata/namespace", "/metadata/name"].map(|it| {
            self.object
                .pointer(it)
                .map_or("", |it| it.as_str().unwrap())
        })
    }

    fn send(&self, cluster: &Cluster, object: &Value, flags: &str) -> Outcome {
        let (kubectl, [kind, namespace, name]) = (cluster.kubectl(self.writer), self.id());
        match self.way {
            Way::Loop => kubectl.send(
                &format!("apply --server-side --field-manager=kustomize-controller {flags}"),
                object,
            ),
            Way::Helm => kubectl.send(
                &format!("apply --server-side --field-manager=helm {flags}"),
                object,
            ),
            Way::Owner => kubectl.send(&format!("create --field-manager=manager {flags}"), object),
            Way::Status => {
                let target = format!(
                    "{kind} {name} -n {namespace} --subresource=status --field-manager=controller"
                );
                kubectl.patch(&format!("{target} {flags}"), object)
            }
        }
    }

    pub fn repeat(&self, cluster: &Cluster) -> Outcome {
        self.send(cluster, &self.object, "--dry-run=server")
    }

    /// The writer's next change, as a dry run: an edit of each route or of the spec, or the object generated anew.
    pub fn edit(&self, cluster: &Cluster) -> Outcome {
        let mut object = self.object.clone();
        let patch = match (self.way, self.id()[0]) {
            (Way::Owner, _) => json!({"metadata": {"name": format!("{}-2", self.id()[2])}}),
            (Way::Status, _) => {
                json!({"metadata": {"annotations": {"metallb.io/ip-allocated-from-pool": "other"}}})
            }
            (_, "Deployment") => {
                json!({"spec": {"template": {"metadata": {"annotations": {"edited": "yes"}}}}})
            }
            (_, "Service") => json!({"spec": {"sessionAffinity": "ClientIP"}}),
            (_, "DestinationRule") => {
                json!({"spec": {"trafficPolicy": {"connectionPool": {"tcp": {"maxConnections": 9}}}}})
            }
            (_, "Sidecar") => json!({"spec": {"egress": [{"hosts": ["./*", "istio-system/*"]}]}}),
            (_, "Gateway") => {
                object["spec"]["servers"][0]["name"] = json!("edited");
                json!({})
            }
            (_, "VirtualService") => {
                let routes = object["spec"]["http"].as_array_mut().unwrap();
                routes.iter_mut().for_each(|route| {
                    route["headers"] = json!({"request": {"set": {"x-edited": "yes"}}})
                });
                json!({})
            }
            _ => json!({"metadata": {"labels": {"edited": "yes"}}}),
        };
        self.send(cluster, &merged(object, patch), "--dry-run=server")
    }
}

/// Makes every write, and gives each loop its inventory.
pub fn load(cluster: &Cluster) -> Vec<Write> {
    plant(cluster, [namespace("flux-system")]);
    let all = [
        (PLATFORM, Way::Loop, platform()),
        (BOOKINFO, Way::Loop, bookinfo()),
        (SHOP, Way::Loop, shop()),
        (HELM, Way::Helm, releases()),
        (CERT_MANAGER, Way::Owner, solver()),
        (TRAINER, Way::Owner, vec![training_route()]),
        (METALLB, Way::Status, vec![address()]),
    ];
    let of_writer = |(writer, way, objects): (Writer, Way, Vec<Value>)| {
        objects.into_iter().map(move |object| Write {
            writer,
            way,
            object,
        })
    };
    let writes = Vec::from_iter(all.into_iter().flat_map(of_writer));
    for batch in writes.chunk_by(|a, b| a.user() == b.user()) {
        let items = Value::from_iter(batch.iter().map(|write| write.object.clone()));
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        let first = &batch[0];
        first
            .send(
                cluster,
                if first.way == Way::Status {
                    &first.object
                } else {
                    &list
                },
                "",
            )
            .assert_succeeded();
        if let (Way::Loop, Writer::ServiceAccount(_, name)) = (first.way, first.writer) {
            let entries = Vec::from_iter(batch.iter().map(inventory_entry));
            plant_loop(
                cluster,
                name,
                &Vec::from_iter(entries.iter().map(String::as_str)),
            );
        }
    }
    writes
}

fn inventory_entry(write: &Write) -> String {
    let ([kind, namespace, name], api_version) =
        (write.id(), write.object["apiVersion"].as_str().unwrap());
    format!(
        "{namespace}_{name}_{}_{kind}",
        api_version.split_once('/').map_or("", |(group, _)| group)
    )
}

fn operator(namespace: &str, account: &str, image: &str) -> Value {
    let spec =
        json!({"serviceAccountName": account, "containers": [{"name": "main", "image": image}]});
    merged(
        deployment(namespace, account),
        json!({"spec": {"template": {"spec": spec}}}),
    )
}

fn gateway(namespace: &str, name: &str, host: &str) -> Value {
    let server =
        json!({"port": {"number": 8080, "name": "http", "protocol": "HTTP"}, "hosts": [host]});
    let spec = json!({"selector": {"istio": "ingressgateway"}, "servers": [server]});
    object("networking.istio.io/v1", "Gateway", namespace, name, spec)
}

fn public_route(route: Value, gateway: &str, host: &str, matches: Value) -> Value {
    let mut route = merged(
        route,
        json!({"spec": {"gateways": [gateway], "hosts": [host]}}),
    );
    route["spec"]["http"][0]["match"] = matches;
    route
}

fn platform() -> Vec<Value> {
    let rbac = |kind: &str, rest: Value| {
        merged(
            json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": {"name": "trainer"}}),
            rest,
        )
    };
    let rules = json!([
        {"apiGroups": ["ml.example.com"], "resources": ["corpora", "corpora/status"], "verbs": ["get", "update"]},
        {"apiGroups": ["networking.istio.io"], "resources": ["virtualservices"], "verbs": ["*"]},
    ]);
    let binding = json!({
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "trainer"},
        "subjects": [{"kind": "ServiceAccount", "namespace": "training", "name": "operator"}],
    });
    let istiod = json!({"labels": {"app": "istiod", "istio.io/rev": "1-31"}});
    let names = [
        "istio-system",
        "bookinfo",
        "shop",
        "lab",
        "certs",
        "metallb-system",
        "training",
    ];
    let objects = [
        with_metadata(deployment("istio-system", "istiod-1-31"), istiod),
        gateway("istio-system", "public", "*"),
        operator(
            "metallb-system",
            "controller",
            "example.com/metallb/controller:v0.16.0",
        ),
        operator("training", "operator", "example.com/trainer:1"),
        rbac("ClusterRole", json!({"rules": rules})),
        rbac("ClusterRoleBinding", binding),
    ];
    names.map(namespace).into_iter().chain(objects).collect()
}

fn bookinfo() -> Vec<Value> {
    if let Ok(folder) = std::env::var("DEMARC_TEST_BOOKINFO") {
        let files = [
            "kube/bookinfo",
            "networking/bookinfo-gateway",
            "networking/destination-rule-all",
            "networking/virtual-service-all-v1",
        ];
        let read = |name| {
            serde_saphyr::from_multiple(
                &fs::read_to_string(format!("{folder}/{name}.yaml")).unwrap(),
            )
        };
        let objects = files.into_iter().flat_map(|name| read(name).unwrap());
        return objects
            .map(|object| with_metadata(object, json!({"namespace": "bookinfo"})))
            .collect();
    }
    let paths = json!([{"uri": {"exact": "/productpage"}}, {"uri": {"prefix": "/static"}}]);
    vec![
        deployment("bookinfo", "productpage-v1"),
        service("bookinfo", "productpage"),
        gateway("bookinfo", "bookinfo-gateway", "*"),
        public_route(
            bare_route("bookinfo", "bookinfo"),
            "bookinfo-gateway",
            "*",
            paths,
        ),
        bare_route("bookinfo", "reviews"),
    ]
}

fn shop() -> Vec<Value> {
    let paths = json!([{"uri": {"prefix": "/v1/shop/"}}]);
    let mut discovery = route("shop", "discovery");
    discovery["spec"]["http"][0]["route"][0]["destination"]["host"] = json!("istiod.istio-system");
    vec![
        deployment("shop", "web"),
        service("shop", "web"),
        sidecar("shop", "default"),
        public_route(
            route("shop", "api"),
            "istio-system/public",
            "api.example.com",
            paths,
        ),
        public_route(
            route("shop", "site"),
            "istio-system/public",
            "shop.example.com",
            json!([{"uri": {"prefix": "/"}}]),
        ),
        discovery,
    ]
}

fn releases() -> Vec<Value> {
    let released = |object: Value| {
        let namespace = &object["metadata"]["namespace"];
        let marks = json!({"meta.helm.sh/release-name": "main", "meta.helm.sh/release-namespace": namespace});
        with_metadata(object.clone(), json!({"annotations": marks}))
    };
    let objects = [
        operator(
            "certs",
            "cert-manager",
            "example.com/jetstack/cert-manager-controller:v1.21.0",
        ),
        merged(
            service("istio-system", "ingress"),
            json!({"spec": {"type": "LoadBalancer"}}),
        ),
        deployment("istio-system", "ingress"),
    ];
    objects.map(released).into()
}

fn owned(object: Value, api_version: &str, kind: &str) -> Value {
    let uid = "7c1e0c0e-0000-4000-8000-000000000001";
    let owner = json!({"apiVersion": api_version, "kind": kind, "name": "one", "uid": uid, "controller": true});
    with_metadata(object, json!({"ownerReferences": [owner]}))
}

fn solver() -> Vec<Value> {
    let metadata = json!({
        "labels": {"acme.cert-manager.io/http01-solver": "true"},
        "annotations": {"sidecar.istio.io/inject": "false"},
    });
    let objects = [
        pod("shop", "cm-acme-http-solver-a"),
        service("istio-system", "cm-acme-http-solver-b"),
    ];
    objects
        .map(|it| {
            owned(
                with_metadata(it, metadata.clone()),
                "acme.cert-manager.io/v1",
                "Challenge",
            )
        })
        .into()
}

/// From an operator that has no integration.
fn training_route() -> Value {
    let paths = json!([{"uri": {"prefix": "/v1/lab/run/"}}]);
    let route = public_route(
        bare_route("lab", "run"),
        "istio-system/public",
        "api.example.com",
        paths,
    );
    owned(route, "ml.example.com/v1", "Corpus")
}

fn address() -> Value {
    json!({
        "kind": "Service",
        "metadata": {"namespace": "istio-system", "name": "ingress", "annotations": {"metallb.io/ip-allocated-from-pool": "edge"}},
        "status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}]}},
    })
}
