//! Values of two teams that must not be merged.

use serde_json::{Value, json};

use super::loops::{flux, settle};
use crate::objects::{deployment, merged, route};

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_claimed_timeout_does_not_move_to_another_teams_route() {
    let routes = |all: &[(&str, Option<&str>)]| {
        let one = |(path, timeout): &(&str, Option<&str>)| {
            merged(
                json!({"match": [{"uri": {"prefix": path}}], "route": [{"destination": {"host": "web"}}]}),
                json!({"timeout": timeout}),
            )
        };
        merged(
            route("shop", "shared-routes"),
            json!({"spec": {"http": Value::from_iter(all.iter().map(one))}}),
        )
    };
    let (platforms, shops) = (
        routes(&[("/a", None), ("/b", None)]),
        routes(&[("/a", Some("1s")), ("/c", Some("3s"))]),
    );
    let http = &settle(&[(flux("platform"), &platforms), (flux("shop"), &shops)])["spec"]["http"];
    assert_eq!(
        [
            &http[0]["timeout"],
            &http[1]["timeout"],
            &http[1]["match"][0]["uri"]["prefix"]
        ],
        ["1s", "15s", "/b"]
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_higher_team_has_its_probe_port_and_strategy_in_either_order() {
    let declared = |name: &str, container: Value, strategy: Value| {
        let container = merged(
            json!({"name": "app", "image": "example.com/app:1"}),
            container,
        );
        merged(
            deployment("shop", name),
            json!({"spec": {"strategy": strategy, "template": {"spec": {"containers": [container]}}}}),
        )
    };
    for (name, is_shop_first) in [("choice-1", true), ("choice-2", false)] {
        let shops = json!({"livenessProbe": {"exec": {"command": ["true"]}}, "ports": [{"name": "http", "containerPort": 80}]});
        let shops = declared(
            name,
            shops,
            json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}),
        );
        let securitys = json!({"livenessProbe": {"httpGet": {"port": 1}}, "ports": [{"name": "http", "containerPort": 8080}]});
        let securitys = declared(name, securitys, json!({"type": "Recreate"}));
        let mut all = [(flux("security"), &securitys), (flux("shop"), &shops)];
        all.rotate_left(is_shop_first.into());
        let spec = &settle(&all)["spec"];
        let container = &spec["template"]["spec"]["containers"][0];
        assert_eq!(spec["strategy"], json!({"type": "Recreate"}));
        assert_eq!(
            container["ports"],
            json!([{"name": "http", "containerPort": 8080, "protocol": "TCP"}])
        );
        assert_eq!(container["livenessProbe"]["exec"], Value::Null);
    }
}
