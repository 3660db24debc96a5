//! The two defaults. `admit` asserts that each patch applies, and that patching again changes nothing.

use std::sync::LazyLock;

use demarc::Webhook;
use json_patch::PatchOperation;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::api_server::{POLICY, admit, object, request, webhook};

static WEBHOOK: LazyLock<Webhook> = LazyLock::new(|| webhook(POLICY));

/// A map in which each field is left out, null, or one of its choices.
fn fields(choices: Value) -> impl Strategy<Value = Value> {
    let field = |(key, values): (&String, &Value)| {
        let values = values
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|value| [value, value])
            .chain([&Value::Null]);
        select(
            values
                .map(|value| Some((key.clone(), value.clone())))
                .chain([None, None])
                .collect::<Vec<_>>(),
        )
    };
    let fields: Vec<_> = choices.as_object().unwrap().iter().map(field).collect();
    fields.prop_map(|fields| fields.into_iter().flatten().collect())
}

fn with_routes(
    kind: &'static str,
    spec: Value,
    list: &'static str,
    route: Value,
) -> impl Strategy<Value = Value> {
    (fields(spec), vec(fields(route), 0..4)).prop_map(move |(mut spec, routes)| {
        spec[list] = routes.into();
        object(kind, spec)
    })
}

fn virtual_service() -> impl Strategy<Value = Value> {
    let to = |host: &str| json!([{"destination": {"host": host}}]);
    let spec = json!({"hosts": [["web"], ["api.example.org"]], "exportTo": [["."], ["*"], []]});
    let route = json!({"name": ["a", "b", "c"], "timeout": ["2s", "0s", 5], "route": [to("web"), to("api.example.org"), []]});
    with_routes("VirtualService", spec, "http", route)
}

fn http_route() -> impl Strategy<Value = Value> {
    let timeouts = json!([{}, {"request": "2s"}, {"request": null}, {"backendRequest": "2s"}, {"backendRequest": "1m"}, "soon"]);
    with_routes(
        "HTTPRoute",
        json!({}),
        "rules",
        json!({"timeouts": timeouts, "backendRefs": [[{"name": "web"}]]}),
    )
}

fn service_entry() -> impl Strategy<Value = Value> {
    let spec = fields(
        json!({"hosts": [["api.example.org"]], "resolution": ["DNS"], "exportTo": [["*"], []]}),
    );
    prop_oneof![spec, Just(Value::Null)].prop_map(|spec| object("ServiceEntry", spec))
}

fn write<S: Strategy<Value = Value>>(object: fn() -> S) -> impl Strategy<Value = (Value, Value)> {
    (prop_oneof![Just(Value::Null), object()], object())
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn a_patch_applies_is_final_and_only_fills_gaps(
        (old, new) in prop_oneof![3 => write(virtual_service), 2 => write(http_route), 1 => write(service_entry)],
    ) {
        let outcome = admit(&WEBHOOK, &request("shop/flux", &old, &new));
        for operation in json_patch::diff(&new, &outcome.stored).0 {
            let was = new.pointer(operation.path().as_str());
            prop_assert!(!matches!(operation, PatchOperation::Remove(_)) && was.is_none_or(Value::is_null), "{operation}");
        }
        if outcome.is_allowed() && old.is_null() {
            let spec = &outcome.stored["spec"];
            for (list, backends, timeout) in [("http", "/route/0", "/timeout"), ("rules", "/backendRefs/0", "/timeouts/request")] {
                for route in spec[list].as_array().into_iter().flatten().filter(|route| route.pointer(backends).is_some()) {
                    prop_assert!(matches!(route.pointer(timeout).and_then(Value::as_str), Some("2s" | "15s")), "{route}");
                }
            }
        }
    }
}
