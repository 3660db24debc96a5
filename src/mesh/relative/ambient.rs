//! What decides, in ambient mode, which proxy a call passes.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use crate::k8s::{Node, Path, canonical};
use crate::mesh::pod_keys::is_under_istio;
use crate::mesh::{Host, gateway_api, waypoint};

const SERVES: &str = "istio.io/waypoint-for";
const THROUGH_WAYPOINT: &str = "istio.io/ingress-use-waypoint";
const TUNNEL: &str = "networking.istio.io/tunnel";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct WaypointName {
    pub namespace: String,
    pub name: String,
}

impl WaypointName {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }
}

impl Display for WaypointName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { namespace, name } = self;
        f.write_str(&crate::text::quoted(&format!("{namespace}/{name}")))
    }
}

/// What the labels of a Namespace, Service or ServiceEntry say about waypoints.
#[derive(Clone, Default, PartialEq)]
pub struct Binding {
    /// Its waypoint, and then its canary waypoint.
    pub waypoints: Vec<WaypointName>,
    /// Whether it has a label of its own, and so does not follow its Namespace.
    pub is_own: bool,
    /// Whether gateways send their calls through the waypoint, if it says.
    pub binds_gateways: Option<bool>,
    /// Whether it is a Service with no address, whose calls go straight to its pods.
    pub is_headless: bool,
}

impl Binding {
    pub(super) fn of(object: Node<'_>, here: &str) -> Self {
        let label = object.label(waypoint::USE_LABEL);
        let named = waypoint::named(object, here).filter(|_| label.is_some_and(|it| it != "none"));
        Self {
            waypoints: named
                .map(|it| WaypointName::new(it.namespace, it.name))
                .collect(),
            is_own: label.is_some(),
            is_headless: object.text_at("spec.clusterIP") == "None",
            binds_gateways: object
                .label(THROUGH_WAYPOINT)
                .map(|value| value.eq_ignore_ascii_case("true")),
        }
    }
}

/// The labels by which a Service or a policy picks pods.
#[derive(Clone, Default, PartialEq)]
pub struct Selector(pub BTreeMap<String, String>);

impl Selector {
    pub fn of(labels: Node<'_>) -> Self {
        let pairs = labels.children();
        let pairs = pairs.filter_map(|label| Some((label.key().to_owned(), label.plain()?)));
        Self(pairs.collect())
    }

    /// Whether it picks every pod that `other` does.
    pub fn contains(&self, other: &Self) -> bool {
        self.0
            .iter()
            .all(|(key, value)| other.0.get(key) == Some(value))
    }

    /// Whether one pod could have the labels of both.
    pub fn may_meet(&self, other: &Self) -> bool {
        let mut labels = self.0.iter();
        labels.all(|(key, value)| other.0.get(key).is_none_or(|theirs| theirs == value))
    }

    /// The labels that istiod gives the pods of a Gateway.
    pub(super) fn of_gateway(name: &str, gateway: Node<'_>) -> Self {
        let mut labels = Self::of(gateway.at("metadata.labels"));
        labels
            .0
            .extend(Self::of(gateway.at("spec.infrastructure.labels")).0);
        let keys = [waypoint::GATEWAY_NAME_LABEL, "istio.io/gateway-name"];
        labels
            .0
            .extend(keys.map(|key| (key.to_owned(), name.to_owned())));
        labels
    }
}

/// The calls that a waypoint takes: those to a Service's address, or those to a pod's.
#[derive(Clone, Copy, PartialEq)]
pub enum Traffic {
    Service,
    Workload,
}

#[derive(Clone, PartialEq)]
pub struct Gateway {
    pub is_waypoint: bool,
    serves: Vec<Traffic>,
    /// Whether its listener may admit other namespaces than its own.
    pub is_shared: bool,
    /// A digest of all else that istiod reads when it gives a waypoint its address.
    pub setup: String,
}

impl Gateway {
    pub(super) fn of(object: Node<'_>) -> Self {
        let spec = object.peek("spec");
        let mut tunnels = spec
            .peek("listeners")
            .children()
            .filter(|it| it.text_at("protocol") == "HBONE")
            .peekable();
        let serves = match object.label(SERVES) {
            None | Some("service") => vec![Traffic::Service],
            Some("workload") => vec![Traffic::Workload],
            Some("all") => vec![Traffic::Service, Traffic::Workload],
            Some(_) => Vec::new(),
        };
        let marks = object
            .marks()
            .chain(gateway_api::infrastructure_marks(spec));
        let mut setup: Vec<String> = marks
            .filter(|mark| is_under_istio(mark.key()) && steers_address(mark.key()))
            .map(|mark| format!("{}={}", mark.path(), canonical::text(mark)))
            .collect();
        setup.sort();
        let fields = ["gatewayClassName", "listeners", "addresses"];
        setup.extend(fields.map(|key| canonical::text(spec.peek(key))));
        Self {
            is_waypoint: tunnels.peek().is_some()
                || spec.text_at("gatewayClassName") == waypoint::CLASS,
            serves,
            is_shared: tunnels.any(|it| {
                matches!(
                    it.text_at("allowedRoutes.namespaces.from"),
                    "All" | "Selector"
                )
            }),
            setup: crate::digest::sha256(setup.join(",").as_bytes()),
        }
    }

    pub fn serves(&self, traffic: Traffic) -> bool {
        self.is_waypoint && self.serves.contains(&traffic)
    }
}

/// Whether one of Istio's labels or annotations can keep a Gateway from getting an address.
fn steers_address(key: &str) -> bool {
    key != SERVES && !key.starts_with("sidecar.istio.io/") && !key.starts_with("proxy.istio.io/")
}

/// The IP addresses of a ServiceEntry's inline endpoints.
pub(super) fn inline_addresses(spec: Node<'_>) -> Vec<Host<'static>> {
    let endpoints = spec.peek("endpoints").children();
    endpoints.filter_map(address).collect()
}

/// Those of the endpoints that name no waypoint, and so follow their Namespace.
pub(super) fn following_addresses(spec: Node<'_>) -> Vec<Host<'static>> {
    let endpoints = spec.peek("endpoints").children();
    let following = endpoints.filter(|it| !it.peek("labels").peek(waypoint::USE_LABEL).exists());
    following.filter_map(address).collect()
}

fn address(endpoint: Node<'_>) -> Option<Host<'static>> {
    let host = Host::parse(endpoint.text_at("address"));
    matches!(host, Host::Addresses(_)).then(|| host.into_owned())
}

/// The first label or annotation that tells ztunnel to reach the address of an inline endpoint
/// through a tunnel or a waypoint.
pub(super) fn endpoint_mark(entry: Node<'_>) -> Option<Path> {
    let endpoints = entry.at("spec.endpoints").children();
    let mut endpoints = endpoints.filter(|it| address(*it).is_some()).peekable();
    endpoints.peek()?;
    let of_entry = entry
        .marks()
        .filter(|mark| matches!(mark.key(), TUNNEL | "ambient.istio.io/redirection"));
    let of_endpoints = endpoints
        .flat_map(|endpoint| endpoint.peek("labels").children())
        .filter(|label| match label.key() {
            waypoint::USE_LABEL => label.peek_text() != Some("none"),
            key => key == TUNNEL || key == waypoint::GATEWAY_NAME_LABEL,
        });
    of_entry.chain(of_endpoints).next().map(Node::path)
}

/// Whether a MeshConfig keeps a ServiceEntry to its namespace, unless a policy of it says
/// otherwise.
pub(super) fn hides_entries(mesh_config: &str) -> bool {
    let config: serde_json::Value = serde_saphyr::from_str(mesh_config).unwrap_or_default();
    let visibility = config.pointer("/serviceEntryVisibility/defaultVisibility");
    visibility.is_some_and(|it| it == "NAMESPACE" || it == "NONE")
}
