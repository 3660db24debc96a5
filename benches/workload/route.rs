//! A tenant shifts traffic to a canary in a VirtualService.

use serde_json::{Value, json};

use super::{GATEWAY, Tenant};

pub const ROUTES: usize = 5;
const API_VERSION: &str = "networking.istio.io/v1";

/// What is wrong with a write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Writer,
    Host,
    Gateway,
    Destination,
    NoTimeout,
    LongTimeout,
    Weight,
    Retries,
}

/// Each fault, with the rule that it breaks.
pub const FAULTS: [(Fault, &str); 8] = [
    (Fault::Writer, "zone/tenant"),
    (Fault::Host, "isolation/host"),
    (Fault::Gateway, "isolation/gateway"),
    (Fault::Destination, "isolation/destination"),
    (Fault::NoTimeout, "route/timeout"),
    (Fault::LongTimeout, "route/timeout"),
    (Fault::Weight, "route/weight"),
    (Fault::Retries, "route/retries"),
];

#[derive(Clone, Copy)]
pub struct Write {
    pub tenant: Tenant,
    pub routes: usize,
    /// The canary's share of the first route, in percent.
    pub canary: usize,
    pub fault: Option<Fault>,
}

impl Write {
    pub fn by(tenant: Tenant) -> Self {
        Self {
            tenant,
            routes: ROUTES,
            canary: 20,
            fault: None,
        }
    }

    pub fn with(self, fault: Fault) -> Self {
        Self {
            fault: Some(fault),
            ..self
        }
    }

    pub fn writer(self) -> Tenant {
        if self.fault == Some(Fault::Writer) {
            self.neighbour()
        } else {
            self.tenant
        }
    }

    /// The object as it stands in Git.
    pub fn manifest(self) -> Value {
        let labels = super::labels(self.tenant);
        self.object(json!({"labels": labels, "name": "web", "namespace": self.tenant.namespace()}))
    }

    /// The object as the API server holds it.
    pub fn stored(self) -> Value {
        let fields = json!({"f:gateways": {}, "f:hosts": {}, "f:http": {}});
        self.object(super::metadata(
            self.tenant,
            &[super::applied_by_flux(API_VERSION, fields)],
        ))
    }

    /// The old object has no fault, which would otherwise be let through as one that was already there.
    pub fn review(self) -> Vec<u8> {
        let old = Self {
            canary: 10,
            fault: None,
            ..self
        }
        .stored();
        let kind = ["networking.istio.io", "VirtualService", "virtualservices"];
        super::update(self.writer(), kind, &old, &self.stored())
    }

    fn neighbour(self) -> Tenant {
        Tenant(self.tenant.0 ^ 1)
    }

    fn object(self, mut metadata: Value) -> Value {
        let (tenant, neighbour) = (self.tenant, self.neighbour());
        let mut spec = json!({
            "gateways": [GATEWAY],
            "hosts": [format!("{tenant}.example.com"), format!("www.{tenant}.example.com")],
            "http": (0..self.routes).map(|index| self.route(index)).collect::<Value>(),
        });
        let last = &mut spec["http"][self.routes - 1];
        match self.fault {
            None | Some(Fault::Writer) => {}
            Some(Fault::Host) => spec["hosts"][1] = json!(format!("www.{neighbour}.example.com")),
            Some(Fault::Gateway) => spec["gateways"][0] = json!("istio-ingress/internal"),
            Some(Fault::Destination) => {
                last["route"][0]["destination"]["host"] = json!(service("web", neighbour))
            }
            Some(Fault::NoTimeout) => {
                drop(last.as_object_mut().map(|route| route.remove("timeout")))
            }
            Some(Fault::LongTimeout) => last["timeout"] = json!("10m"),
            Some(Fault::Weight) => last["route"][0]["weight"] = json!(900),
            Some(Fault::Retries) => last["retries"]["attempts"] = json!(50),
        }
        metadata["annotations"] = json!({"demarc.dev/commit": "9fceb02"});
        json!({"apiVersion": API_VERSION, "kind": "VirtualService", "metadata": metadata, "spec": spec})
    }

    fn route(self, index: usize) -> Value {
        let to =
            |host: &str, weight: usize| json!({"destination": {"host": host}, "weight": weight});
        let stable = service(&format!("api-{index}"), self.tenant);
        let destinations = match index {
            0 => json!([to(&stable, 100 - self.canary), to("canary", self.canary)]),
            _ => json!([to(&stable, 100)]),
        };
        json!({
            "match": [{"uri": {"prefix": format!("/api/{index}/")}}],
            "name": format!("api-{index}"),
            "retries": {"attempts": 2},
            "route": destinations,
            "timeout": "10s",
        })
    }
}

fn service(name: &str, tenant: Tenant) -> String {
    format!("{name}.{}.svc.cluster.local", tenant.namespace())
}
