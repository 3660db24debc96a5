//! Where an object's routes are served: for which hosts, and on which gateways.

use serde::Serialize;

use super::matches::gateway_name;
use super::routes::{RouteReader, RouteView};
use crate::k8s::{Kind, Node, kinds};
use crate::mesh::{Host, gateway_api, ingress, route};
use crate::text::{clipped, non_empty};

/// An object with routes, or one rule of an Ingress.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Routing {
    pub object: String,
    /// `istio`, `gateway` or `ingress`.
    api: &'static str,
    /// The time of creation. Empty for a manifest.
    created: String,
    pub hosts: Vec<String>,
    pub parents: Vec<Parent>,
    pub export_to: Vec<String>,
    pub routes: Vec<RouteView>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Parent {
    /// The gateway: `mesh`, `NAMESPACE/NAME`, or an Ingress's class.
    pub gateway: String,
    pub section: Option<String>,
    pub port: Option<String>,
    /// The full name of a Service that is the parent.
    pub service: Option<String>,
    /// What the route's status says against it here.
    pub problems: Vec<String>,
    is_refused: bool,
}

impl Routing {
    pub const KINDS: [Kind<'static>; 6] = [
        kinds::VIRTUAL_SERVICE,
        kinds::HTTP_ROUTE,
        kinds::GRPC_ROUTE,
        kinds::TCP_ROUTE,
        kinds::TLS_ROUTE,
        kinds::INGRESS,
    ];

    pub fn all_of(reader: &RouteReader<'_>, object: Node<'_>) -> Vec<Self> {
        let (id, spec) = (reader.id, object.peek("spec"));
        let texts = |key: &'static str| spec.each(key).filter_map(Node::peek_text);
        let new = |api: &'static str,
                   hosts: Vec<String>,
                   parents: Vec<Parent>,
                   routes: Vec<RouteView>| Self {
            object: id.to_string(),
            created: object.text_at("metadata.creationTimestamp").to_owned(),
            export_to: texts("exportTo").map(str::to_owned).collect(),
            api,
            hosts,
            parents,
            routes,
        };
        let named = |gateway: String| Parent {
            gateway,
            ..Parent::default()
        };
        match id.kind() {
            kinds::VIRTUAL_SERVICE => {
                let mut parents = Vec::from_iter(
                    texts("gateways").map(|it| named(gateway_name(it, &id.namespace))),
                );
                if parents.is_empty() {
                    parents.push(named("mesh".to_owned()));
                }
                vec![new(
                    "istio",
                    texts("hosts").map(|it| reader.full_host(it)).collect(),
                    parents,
                    reader.routes(spec),
                )]
            }
            kinds::INGRESS => {
                let class = || named(ingress::class(object).unwrap_or("default").to_owned());
                let of_rule = |rule: Node<'_>| {
                    new(
                        "ingress",
                        vec![or_any(rule.text_at("host"))],
                        vec![class()],
                        reader.ingress_routes(rule),
                    )
                };
                spec.each("rules").map(of_rule).collect()
            }
            kind => {
                let mut hosts = Vec::from_iter(
                    route::hosts(kind, spec)
                        .filter_map(Node::peek_text)
                        .map(or_any),
                );
                if hosts.is_empty() {
                    hosts.push(or_any(""));
                }
                let parents = gateway_api::parents(spec, &id.namespace)
                    .map(|it| Parent::of(reader, it, object));
                vec![new(
                    "gateway",
                    hosts,
                    parents.collect(),
                    reader.routes(spec),
                )]
            }
        }
    }
}

impl Parent {
    fn of(reader: &RouteReader<'_>, parent: gateway_api::Reference<'_>, route: Node<'_>) -> Self {
        let gateway_api::Reference {
            node,
            kind,
            namespace,
            name,
        } = parent;
        let is_it = |status: &Node<'_>| {
            let written = |it: Node<'_>| {
                ["name", "namespace", "sectionName", "port"].map(|key| it.peek(key).plain())
            };
            written(status.peek("parentRef")) == written(node)
        };
        // The API allows a route no more parents than this.
        let statuses = route.at("status.parents").children().take(32).filter(is_it);
        let failed = Vec::from_iter(
            statuses
                .flat_map(|it| it.each("conditions"))
                .filter(|it| it.text_at("status") == "False"),
        );
        let problem = |it: &Node<'_>| {
            format!(
                "not {}: {}",
                it.text_at("type"),
                clipped(it.text_at("message"), 300)
            )
        };
        let service = (kind.name == "Service").then(|| reader.service(namespace, name));
        Self {
            gateway: if service.is_some() {
                "mesh".to_owned()
            } else {
                format!("{namespace}/{name}")
            },
            section: node.peek("sectionName").plain(),
            port: node.peek("port").plain(),
            problems: failed.iter().map(problem).collect(),
            is_refused: failed.iter().any(|it| it.text_at("type") == "Accepted"),
            service,
        }
    }
}

/// A host in its normal form, or `*` for an empty one.
pub fn or_any(host: &str) -> String {
    Host::parse(non_empty(host).unwrap_or("*")).to_string()
}
