//! The model of the map's page: a real mesh's answers, cases that those lack, and what it cannot tell.

use serde_json::{Value, json};

use crate::example::object;
use crate::support::page_model::{Source, ask};
use crate::support::recorded::{Tally, estates, manifests};
use crate::{assert_has, items};

const ESTATE: &str = "
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {istio-injection: enabled}}}
---
apiVersion: v1
kind: Pod
metadata: {name: edge, namespace: shop, labels: {istio: edge}}
spec: {containers: [{name: istio-proxy}]}
---
apiVersion: v1
kind: Service
metadata: {name: edge, namespace: shop}
spec: {selector: {istio: edge}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: edge, namespace: shop}
spec: {selector: {istio: edge}, servers: [{port: {number: 8080, protocol: HTTP}, hosts: ['*']}]}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop, labels: {app: web}}
spec: {containers: [{name: web, ports: [{name: main, containerPort: 8080}]}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {selector: {app: web}, ports: [{name: http, port: 80, targetPort: main}]}
";

const TO_WEB: &str = "route: [{destination: {host: web}}]";

fn istio(kind: &str, name: &str, spec: &str) -> String {
    let group = match kind {
        "AuthorizationPolicy" | "PeerAuthentication" => "security",
        _ => "networking",
    };
    let api = format!("{group}.istio.io/v1");
    object(&api, kind, name, &format!("spec: {{{spec}}}"))
}

/// A VirtualService for `a.test` at the gateway.
fn routes(name: &str, http: &str) -> String {
    let spec = format!("hosts: [a.test], gateways: [edge], http: [{http}]");
    istio("VirtualService", name, &spec)
}

fn answer(objects: &str, request: Value) -> Value {
    let answers = ask(
        Source::Manifests(&format!("{ESTATE}{objects}")),
        &json!([request]),
    )
    .remove(0);
    assert_eq!(items(&answers).len(), 1, "{answers}");
    answers[0].clone()
}

/// Manifests have no ages, so fewer answers are definite than in the cluster suite's replay.
#[test]
#[ignore = "needs node: run `make test`"]
fn no_definite_answer_from_manifests_differs_from_the_meshs() {
    let mut tally = Tally::default();
    for (name, estate) in estates() {
        tally.compare(&name, &estate, Source::Manifests(&manifests(&estate)));
    }
    let (definite, total) = tally.without_differences();
    assert!(total >= 1000 && definite * 10 >= total * 8);
}

#[test]
#[ignore = "needs node: run `make test`"]
fn runs_a_regex_as_re2_does_and_in_linear_time() {
    let long = format!("/{}!", "a".repeat(5000));
    let cases = [
        ("/items/[0-9]+", "/items/42", true),
        ("/items/[0-9]+", "/items/42/a", false),
        ("/a|/b", "/b", true),
        ("/a|/b", "/ab", false),
        ("^/a$", "/a", true),
        ("(?i)/a/[^/]+", "/A/b", true),
        (r"/\Q.\E[[:digit:]]{2}", "/.42", true),
        (r"/\Q.\E[[:digit:]]{2}", "/a42", false),
        ("/(a+)+b", &long, false),
    ];
    let mut objects = ESTATE.to_owned();
    let mut requests = Vec::new();
    for (number, (regex, path, _)) in cases.iter().enumerate() {
        let http = format!("[{{match: [{{uri: {{regex: '{regex}'}}}}], {TO_WEB}}}]");
        let spec = format!("hosts: [h{number}.test], gateways: [edge], http: {http}");
        objects += &istio("VirtualService", &format!("v{number}"), &spec);
        requests.push(json!({"url": format!("http://h{number}.test{path}")}));
    }
    for ((regex, _, matches), answers) in cases
        .iter()
        .zip(ask(Source::Manifests(&objects), &json!(requests)))
    {
        assert_eq!(answers[0]["doubts"], json!([]), "{regex}");
        assert_eq!(answers[0]["outcome"] == "forwarded", *matches, "{regex}");
    }
}

#[test]
#[ignore = "needs node: run `make test`"]
fn a_policy_names_the_pods_port_and_a_url_the_services() {
    for (port, status) in [(80, 403), (8080, 200)] {
        let rules = format!("rules: [{{to: [{{operation: {{ports: ['{port}']}}}}]}}]");
        let objects =
            routes("a", &format!("{{{TO_WEB}}}")) + &istio("AuthorizationPolicy", "all", &rules);
        let found = answer(&objects, json!({"url": "http://a.test/"}));
        assert_eq!(found["doubts"], json!([]));
        assert_eq!(found["ends"][0]["status"], status);
    }
}

#[test]
#[ignore = "needs node: run `make test`"]
fn says_what_it_cannot_tell() {
    let plain = routes("a", &format!("{{{TO_WEB}}}"));
    let matching = |one: &str| routes("a", &format!("{{match: [{one}], {TO_WEB}}}"));
    let with = |kind: &str, spec: &str| plain.clone() + &istio(kind, "more", spec);
    let mesh_config = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: istio, namespace: istio-system}, \
                       data: {mesh: 'defaultVirtualServiceExportTo: [.]'}}";
    let ingress = object(
        "networking.k8s.io/v1",
        "Ingress",
        "old",
        "spec: {rules: [{host: a.test, http: {paths: [{path: /, pathType: Prefix}]}}]}",
    );
    let bypass = object(
        "v1",
        "Pod",
        "open",
        "spec: {containers: [{name: web, ports: [{name: main, containerPort: 8080}]}]}",
    )
    .replace(
        "namespace: shop",
        "namespace: shop, labels: {app: web}, annotations: {traffic.sidecar.istio.io/excludeInboundPorts: '8080'}",
    );
    let portless =
        object("v1", "Pod", "old", "spec: {}").replace("shop}", "shop, labels: {app: web}}");
    let by_added_label = "selector: {matchLabels: {service.istio.io/canonical-name: web}}";
    for (objects, path, doubt) in [
        (plain.clone() + &bypass, "/", "go round its proxy"),
        (plain.clone() + &portless, "/", "no port of the name"),
        (
            plain.clone(),
            "/?access_token=a",
            "reject the request's token",
        ),
        (
            with("AuthorizationPolicy", by_added_label),
            "/",
            "a label that Istio adds",
        ),
        (
            with("AuthorizationPolicy", "action: CUSTOM, rules: [{}]")
                + &istio("AuthorizationPolicy", "none", ""),
            "/",
            "meets the rules",
        ),
        (
            plain.clone() + &routes("b", &format!("{{{TO_WEB}}}")),
            "/",
            "The oldest wins",
        ),
        (plain.clone(), "/a%2Fb", "an escape"),
        (
            plain.clone() + mesh_config,
            "/",
            "sets defaultVirtualServiceExportTo",
        ),
        (plain.clone() + &ingress, "/", "does not follow Ingresses"),
        (matching(r"{uri: {regex: '/a\b'}}"), "/a", "meets the match"),
        (
            matching("{queryParams: {q: {exact: a b}}}"),
            "/?q=a%20b",
            "meets the match",
        ),
        (
            matching("{headers: {'@request.auth.claims.sub': {exact: a}}}"),
            "/",
            "meets the match",
        ),
        (
            routes("a", "{delegate: {name: b, namespace: unread}}"),
            "/",
            "delegates to",
        ),
        (
            routes("a", "{route: [{destination: {host: b.test}}]}"),
            "/",
            "no Service",
        ),
        (
            with("EnvoyFilter", "configPatches: []"),
            "/",
            "changes the proxy",
        ),
        (
            with(
                "DestinationRule",
                "host: web, trafficPolicy: {tls: {mode: SIMPLE}}",
            ),
            "/",
            "mode of TLS",
        ),
        (
            with(
                "AuthorizationPolicy",
                "rules: [{from: [{source: {ipBlocks: [10.0.0.0/8]}}]}]",
            ),
            "/",
            "meets the rules",
        ),
        (
            with("AuthorizationPolicy", "action: CUSTOM, rules: [{}]"),
            "/",
            "meets the rules",
        ),
    ] {
        let found = answer(&objects, json!({"url": format!("http://a.test{path}")}));
        assert_has(&found["doubts"].to_string(), doubt);
    }
}

#[test]
#[ignore = "needs node: run `make test`"]
fn a_gateways_wildcard_does_not_answer_for_a_service() {
    let any = "hosts: ['*'], gateways: [edge], http: [{directResponse: {status: 418}}]";
    let objects = istio("VirtualService", "any", any);
    for host in [
        "web",
        "web.shop",
        "web.shop.svc",
        "web.shop.svc.cluster.local",
    ] {
        let found = answer(&objects, json!({"url": format!("http://{host}/")}));
        assert_eq!(found["outcome"], "direct", "{host}");
    }
}

#[test]
#[ignore = "needs node: run `make test`"]
fn a_gateway_does_not_answer_for_a_name_of_the_mesh_that_was_not_read() {
    let objects = ESTATE.to_owned() + &istio("ServiceEntry", "out", "hosts: [out.test]");
    let hosts = [
        "out.test",
        "db.shop",
        "db.other.svc.cluster.local",
        "web-0.web.shop.svc",
    ];
    let requests = hosts.map(|host| json!({"url": format!("http://{host}/")}));
    assert_eq!(
        ask(Source::Manifests(&objects), &json!(requests)),
        vec![json!([]); 4]
    );
}
