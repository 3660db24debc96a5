//! However a neighbour's host is spelt, and wherever it is written, it is refused.

use std::sync::LazyLock;

use demarc::Webhook;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::api_server::{POLICY, admit, object, request, webhook};

static WEBHOOK: LazyLock<Webhook> = LazyLock::new(|| webhook(POLICY));

/// The name, or a wildcard that Istio matches it with, in any case and perhaps with a trailing dot.
fn spelling(names: &'static [&'static str]) -> impl Strategy<Value = String> {
    (
        select(names),
        prop::option::of(0..40_usize),
        any::<u64>(),
        any::<bool>(),
    )
        .prop_map(|(name, cut, capitals, dot)| {
            let name = cut.map_or(name.to_owned(), |cut| {
                format!("*{}", &name[cut.min(name.len())..])
            });
            let case = |(index, c): (usize, char)| {
                if capitals >> index & 1 == 1 {
                    c.to_ascii_uppercase()
                } else {
                    c
                }
            };
            name.chars()
                .enumerate()
                .map(case)
                .chain(dot.then_some('.'))
                .collect()
        })
}

/// `eshop` ends like the writer's own namespace, `shop`.
const SERVICE: &[&str] = &[
    "ledger.eshop.svc.cluster.local",
    "ledger.eshop.svc",
    "ledger.eshop",
    "ledger.eshop.svc.clusterset.local",
    "db-0.db.eshop.svc.cluster.local",
];

fn route_to(host: &str) -> Value {
    json!([{"timeout": "5s", "route": [{"destination": {"host": host}}]}])
}

fn on_gateway(host: &str) -> [Value; 4] {
    let (gateways, parents) = (
        ["istio-system/public"],
        json!([{"namespace": "istio-system", "name": "public"}]),
    );
    [
        object(
            "VirtualService",
            json!({"hosts": [host], "gateways": gateways, "http": route_to("web")}),
        ),
        object(
            "VirtualService",
            json!({"hosts": ["a.example.com"], "gateways": gateways, "tls": [{"match": [{"sniHosts": [host]}]}]}),
        ),
        object(
            "HTTPRoute",
            json!({"parentRefs": parents, "hostnames": [host]}),
        ),
        object(
            "Ingress",
            json!({"ingressClassName": "istio", "rules": [{"host": host}]}),
        ),
    ]
}

fn in_mesh(host: &str) -> [Value; 9] {
    let entry = |host: &str, endpoint: &str| json!({"hosts": [host], "resolution": "DNS", "endpoints": [{"address": endpoint}]});
    let backend = json!({"group": "networking.istio.io", "kind": "Hostname", "name": host});
    let mirrored = json!({"route": [{"destination": {"host": "web"}}], "mirrors": [{"destination": {"host": host}}]});
    let parent = json!({"group": "networking.istio.io", "kind": "ServiceEntry", "name": "outside"});
    [
        object(
            "VirtualService",
            json!({"hosts": [host], "http": route_to("web")}),
        ),
        object(
            "VirtualService",
            json!({"hosts": ["web"], "http": route_to(host)}),
        ),
        object(
            "VirtualService",
            json!({"hosts": ["web"], "http": [mirrored]}),
        ),
        object("DestinationRule", json!({"host": host})),
        object("ServiceEntry", entry(host, "outside.example.org")),
        object("ServiceEntry", entry("outside.example.org", host)),
        object("Service", json!({"externalName": host})),
        object(
            "HTTPRoute",
            json!({"parentRefs": [parent], "rules": [{"backendRefs": [backend]}]}),
        ),
        object(
            "RequestAuthentication",
            json!({"jwtRules": [{"jwksUri": format!("https://user@{host}:8443/keys")}]}),
        ),
    ]
}

/// `isolation/cost` is left out, since it refuses capitals in an SNI name whoever has the host.
fn causes(object: &Value) -> Vec<String> {
    let mut causes = admit(&WEBHOOK, &request("shop/flux", &Value::Null, object)).causes();
    causes.retain(|cause| !cause.starts_with("isolation/cost"));
    causes
}

fn is_refused_for_its_host(object: &Value) -> bool {
    causes(object)
        .iter()
        .any(|cause| cause.starts_with("isolation/") || cause.starts_with("baseline/egress"))
}

#[test]
fn the_same_objects_pass_with_the_tenants_own_hosts() {
    for object in on_gateway("WWW.example.com.")
        .into_iter()
        .chain(in_mesh("api.example.org"))
    {
        assert_eq!(causes(&object), [""; 0], "{object}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn rejects_every_spelling_of_a_neighbours_service(host in spelling(SERVICE)) {
        for object in in_mesh(&host).into_iter().chain(on_gateway(&host)) {
            prop_assert!(is_refused_for_its_host(&object), "admitted {object}");
        }
    }

    #[test]
    fn rejects_every_spelling_of_a_neighbours_public_name(host in spelling(&["pay.eu.example.com"])) {
        for object in on_gateway(&host) {
            prop_assert!(is_refused_for_its_host(&object), "admitted {object}");
        }
    }
}
