//! What the page says serves a URL. `traffic` tests the model; these test what is shown of it.

use super::page;
use crate::example::{example, object};
use crate::support::browser::Browser;
use crate::{assert_has, assert_lacks};

const ISTIO: &str = "
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: more, namespace: shop}
spec:
  hosts: [shop.example.com]
  gateways: [istio-ingress/public]
  http:
    - {name: old, match: [{uri: {exact: /old}, ignoreUriCase: true}], redirect: {uri: /new}}
    - {name: beta, match: [{uri: {prefix: /cart}, headers: {x-beta: {exact: '1'}}}], directResponse: {status: 202}}
    - {name: second, match: [{uri: {prefix: /cart}, queryParams: {v: {exact: '2'}}}], directResponse: {status: 204}}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: portal, namespace: istio-ingress}
spec:
  hosts: [portal.example.com]
  gateways: [public]
  http: [{match: [{uri: {prefix: /docs/}}], timeout: 7s, rewrite: {uri: /}, delegate: {name: docs}}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: docs, namespace: istio-ingress}
spec: {http: [{name: guide, route: [{destination: {host: web.shop.svc.cluster.local}}]}]}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: no-admin, namespace: istio-ingress}
spec: {action: DENY, rules: [{to: [{operation: {paths: [/admin*]}}]}]}
";

const GATEWAY_API: &str = "
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: api, namespace: istio-ingress}
spec:
  gatewayClassName: istio
  listeners: [{name: http, port: 80, protocol: HTTP, hostname: api.example.org}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: api, namespace: istio-ingress}
spec:
  parentRefs: [{name: api}]
  rules:
    - name: pay
      matches: [{path: {value: /pay}}]
      timeouts: {request: 30s, backendRequest: 2s}
      backendRefs: [{name: web, namespace: shop, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: api, namespace: shop}
spec:
  parentRefs: [{name: api, namespace: istio-ingress}]
  hostnames: [api.example.org]
  rules: [{timeouts: {request: 3s}, backendRefs: [{name: web, port: 80}]}]
";

/// The text of a view, with single spaces between its words.
fn shown(browser: &mut Browser, view: &str, selector: &str) -> String {
    browser.open(view);
    Vec::from_iter(browser.text(selector).split_whitespace()).join(" ")
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn answers_for_the_whole_url_and_names_the_author() {
    let folder = example();
    let mut browser = page(folder.write("platform/more.yaml", ISTIO));
    for (url, expected) in [
        (
            "https://Shop.example.com:443/OLD?a",
            "301 The proxy answers it. redirect uri /new Route VirtualService shop/more old Written by platform",
        ),
        ("shop.example.com/cart?v=2", "204 The proxy answers it."),
        (
            "shop.example.com/cart",
            "Route VirtualService shop/web pages Written by shop",
        ),
        (
            "shop.example.com/cart/a",
            "With another method or other headers",
        ),
        (
            "portal.example.com/docs/a",
            "7s from the route that delegates",
        ),
        ("portal.example.com/docs/b", "Sent as /b"),
        ("portal.example.com/other", "404 No route of this host"),
        (
            "shop.example.com/admin",
            "403 The gateway refuses it. Why A DENY matches: AuthorizationPolicy istio-ingress/no-admin of platform",
        ),
        (
            "shop.example.com/admin/a",
            "The route that would otherwise take it",
        ),
        ("web.shop/", "goes straight to the Service"),
    ] {
        assert_has(
            &shown(&mut browser, &format!("route={url}"), ".answers"),
            expected,
        );
    }
    browser.navigate("location.hash = 'route=shop.example.com/cart&headers=X-Beta: 1'");
    assert_has(&browser.text(".answers"), "202");
    assert_has(
        &shown(&mut browser, "route=http://shop.example.com/", "main"),
        "with that scheme and port. https://shop.example.com:443/",
    );
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn a_host_alone_shows_who_has_which_path() {
    let folder = example();
    let mut browser = page(folder.write("platform/more.yaml", ISTIO));
    assert_lacks(
        &shown(&mut browser, "route=portal.example.com", "main"),
        "404",
    );
    browser.open("route=shop.example.com");
    let rows = browser.rows("#paths").join("\n");
    assert_has(&rows, "every path | shop");
    assert_has(&rows, "VirtualService shop/more old | platform");
    assert_has(&rows, "VirtualService shop/web pages | shop");
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn shows_what_istio_makes_of_the_gateway_api() {
    let folder = example();
    let mut browser = page(folder.write("platform/api.yaml", GATEWAY_API));
    let text = shown(&mut browser, "route=api.example.org/pay/a", "main");
    assert_has(&text, "Timeout 2s");
    assert_has(
        &text,
        "500 No ReferenceGrant lets routes of istio-ingress use it.",
    );
    assert_has(&text, "Its listener takes no routes from shop.");
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn gives_no_answer_that_it_cannot_tell() {
    let route = |host: &str, rest: &str| {
        let spec = format!(
            "spec: {{hosts: [{host}], gateways: [istio-ingress/public], http: [{{{rest}, route: [{{destination: {{host: web}}}}]}}]}}"
        );
        object("networking.istio.io/v1", "VirtualService", "b", &spec)
    };
    for (manifest, url, doubt) in [
        (
            route("shop.example.com", "timeout: 1s"),
            "shop.example.com/",
            "The oldest wins",
        ),
        (
            String::new(),
            "pay.example.com/",
            "Not all manifests of payments were read",
        ),
        (
            "apiVersion: [".to_owned(),
            "shop.example.com/",
            "could not be read",
        ),
    ] {
        let folder = example();
        let mut browser = page(folder.write("application/b.yaml", manifest));
        let text = shown(&mut browser, &format!("route={url}"), ".answers");
        assert_has(&text, "This page cannot tell.");
        assert_has(&text, doubt);
        for word in ["404", "allowed", "refused"] {
            assert_lacks(&text, word);
        }
    }
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn says_that_demarc_denies_the_route() {
    let folder = example();
    let spec = "spec: {hosts: [a.example.com], gateways: [istio-ingress/public], http: [{directResponse: {status: 200}}]}";
    let route = object("networking.istio.io/v1", "VirtualService", "b", spec);
    let mut browser = page(folder.write("application/b.yaml", route));
    let text = shown(&mut browser, "route=a.example.com/", ".answers");
    assert_has(
        &text,
        "demarc denies an object that this answer depends on.",
    );
    assert_has(&text, "VirtualService shop/b isolation/host");
}
