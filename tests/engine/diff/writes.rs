//! Writes of the names, keys and values that the generated policies are about.

use serde_json::{Value, json};

use super::dice::Dice;
use super::policies::Topic;
use crate::api_server::{api_version, request};

const HOSTS: [&str; 7] = [
    "web",
    "www.shop.example",
    "api.shop.example",
    "*.shop.example",
    "pay.example",
    "api.payments.svc.cluster.local",
    "web.shop-pr.svc.cluster.local",
];

pub fn random(dice: &mut Dice, topic: Topic) -> Value {
    let kind = dice.pick(match topic {
        Topic::Routes => &[
            "VirtualService",
            "VirtualService",
            "VirtualService",
            "DestinationRule",
        ],
        Topic::Claims => &[
            "ConfigMap",
            "ConfigMap",
            "ConfigMap",
            "VirtualService",
            "Namespace",
        ],
        Topic::Anything => &[
            "ConfigMap",
            "VirtualService",
            "VirtualService",
            "Namespace",
            "Gateway",
            "Sidecar",
        ],
    });
    let namespace = dice.pick(&[
        "shop",
        "shop",
        "shop",
        "shop-pr",
        "payments",
        "istio-system",
        "elsewhere",
    ]);
    let name = if kind == "Namespace" {
        namespace
    } else {
        dice.pick(&["web", "istio"])
    };
    let writer = match topic {
        Topic::Routes => json!(format!("{namespace}/flux")),
        _ if dice.one_in(3) => json!("shop/flux"),
        _ => json!({"user": dice.pick(&["pat", "sam", "dana", "alice", "nobody"])}),
    };
    let stored = object(dice, kind, namespace, name);
    match dice.below(8) {
        0 => request(writer, &stored, &Value::Null),
        1..4 => request(writer, &Value::Null, &stored),
        _ => {
            let other = object(dice, kind, namespace, name);
            request(writer, &stored, &edited(dice, &stored, &other))
        }
    }
}

/// The stored object, with some of its fields taken from another.
fn edited(dice: &mut Dice, stored: &Value, other: &Value) -> Value {
    let mut object = stored.clone();
    let fields = [
        "/metadata/labels",
        "/data/a",
        "/data/b",
        "/spec/hosts",
        "/spec/http",
        "/spec",
    ];
    for field in fields.into_iter().filter(|_| dice.one_in(3)) {
        if let Some((place, value)) = object.pointer_mut(field).zip(other.pointer(field)) {
            *place = value.clone();
        }
    }
    object
}

fn object(dice: &mut Dice, kind: &str, namespace: &str, name: &str) -> Value {
    let labels = dice.pick(&[
        json!({}),
        json!({"tier": "a"}),
        json!({"tier": "b"}),
        json!({"istio.io/rev": "a"}),
        json!({"istio.io/rev": "b", "tier": "a"}),
        json!({"kustomize.toolkit.fluxcd.io/name": "apps", "tier": "a"}),
    ]);
    let mut object = json!({"apiVersion": api_version(kind), "kind": kind, "metadata": {"name": name, "labels": labels}});
    if kind != "Namespace" {
        object["metadata"]["namespace"] = json!(namespace);
    }
    match kind {
        "ConfigMap" => {
            object["data"] =
                json!({"a": dice.pick(&["1", "2", "bad"]), "b": dice.pick(&["1", "2"])})
        }
        "VirtualService" => object["spec"] = routes(dice),
        "DestinationRule" => object["spec"] = json!({"host": dice.pick(&HOSTS)}),
        "Gateway" => object["spec"] = json!({"servers": [{"hosts": [dice.pick(&HOSTS)]}]}),
        _ => {}
    }
    object
}

fn routes(dice: &mut Dice) -> Value {
    let destination = if dice.one_in(5) {
        dice.pick(&HOSTS)
    } else {
        "web"
    };
    let mut route = json!({"route": [{"destination": {"host": destination}}]});
    let mut spec = json!({"hosts": [dice.pick(&HOSTS)]});
    if dice.one_in(2) {
        spec["gateways"] = json!(["istio-system/public"]);
    }
    if dice.one_in(4) {
        spec["exportTo"] = json!(["."]);
    }
    if dice.one_in(6) {
        route["match"] = json!([{"port": 5432}]);
        spec["tcp"] = json!([route]);
        return spec;
    }
    if let Some(timeout) = dice.pick(&[Some("5s"), Some("5s"), Some("1m"), None]) {
        route["timeout"] = json!(timeout);
    }
    if dice.one_in(3) {
        route["match"] = json!([{"uri": {"exact": "/a"}}]);
    }
    spec["http"] = json!([route]);
    spec
}
