//! What the page says serves a host and path.

use super::page;
use crate::assert_has;
use crate::example::{example, object};
use crate::support::browser::Browser;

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
    - {name: ping, match: [{uri: {prefix: /ping}}], directResponse: {status: 204}}
    - {name: beta, match: [{uri: {prefix: /cart}, headers: {x-beta: {exact: '1'}}}], route: [{destination: {host: beta}}]}
    - name: cart
      match: [{uri: {prefix: /cart}}]
      route:
        - {destination: {host: web, subset: v1, port: {number: 80}}, weight: 3}
        - {destination: {host: api.payments.svc.cluster.local}, weight: 1}
    - {match: [{uri: {prefix: /docs}}], delegate: {name: docs}}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: docs, namespace: shop}
spec: {http: [{name: guide, match: [{uri: {prefix: /docs/guide}}], directResponse: {status: 202}}]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: any, namespace: istio-ingress}
spec: {hosts: ['*'], gateways: [public], http: [{name: any, match: [{uri: {prefix: /ping}}], directResponse: {status: 418}}]}
";

const GATEWAY_API: &str = "
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: api, namespace: istio-ingress}
spec:
  listeners: [{name: http, port: 80, protocol: HTTP, hostname: api.example.org, allowedRoutes: {namespaces: {from: All}}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: api, namespace: shop}
spec:
  parentRefs: [{name: api, namespace: istio-ingress}]
  rules:
    - {name: rest, backendRefs: [{name: web, port: 80}]}
    - {name: pay, matches: [{path: {type: PathPrefix, value: /pay}}], backendRefs: [{name: api, namespace: payments, port: 80}]}
    - name: moved
      matches: [{path: {type: Exact, value: /pay/old}}]
      filters: [{type: RequestRedirect, requestRedirect: {hostname: new.example.org}}]
";

/// The first three cells of each row.
fn answers(browser: &mut Browser, url: &str) -> Vec<String> {
    browser.open(&format!("route={url}"));
    browser
        .rows("main")
        .iter()
        .map(|row| Vec::from_iter(row.split(" | ").take(3)).join(" | "))
        .collect()
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn follows_virtual_services_as_a_gateway_does() {
    let folder = example();
    let mut browser = page(folder.write("platform/more.yaml", ISTIO));
    let pages = "Always | web.shop.svc.cluster.local | VirtualService shop/web pages";
    for (url, expected) in [
        (
            "https://Shop.example.com:443/OLD?a",
            "Always | redirect uri /new | VirtualService shop/more old",
        ),
        ("shop.example.com/old/", pages),
        (
            "shop.example.com/pingpong",
            "Always | directResponse status 204 | VirtualService shop/more ping",
        ),
        (
            "shop.example.com/docs/guide/a",
            "Always | directResponse status 202 | VirtualService shop/docs guide",
        ),
        ("shop.example.com/docs/other", pages),
        (
            "other.example.com/ping",
            "Always | directResponse status 418 | VirtualService istio-ingress/any any",
        ),
    ] {
        assert_eq!(answers(&mut browser, url), [expected], "{url}");
    }
    assert_eq!(
        answers(&mut browser, "shop.example.com/cart"),
        [
            "If headers x-beta exact 1 | beta.shop.svc.cluster.local | VirtualService shop/more beta",
            "Otherwise | 75% web.shop.svc.cluster.local port 80 subset v1 25% api.payments.svc.cluster.local | VirtualService shop/more cart",
        ]
    );
    browser.open("route=other.example.com/");
    assert_has(&browser.text("main"), "the answer is 404");
    browser.open("route=other.test/ping");
    assert_has(&browser.text("main"), "No route serves other.test");
    browser.open("route=web.shop/");
    assert_has(&browser.text("main"), "goes straight to Service shop/web");
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn ranks_the_rules_of_the_gateway_api() {
    let folder = example();
    let mut browser = page(folder.write("platform/api.yaml", GATEWAY_API));
    for (path, expected) in [
        (
            "/pay/a",
            "Always | api.payments.svc.cluster.local port 80 | HTTPRoute shop/api pay",
        ),
        (
            "/payday",
            "Always | web.shop.svc.cluster.local port 80 | HTTPRoute shop/api rest",
        ),
        (
            "/pay/old",
            "Always | requestRedirect hostname new.example.org | HTTPRoute shop/api moved",
        ),
    ] {
        assert_eq!(
            answers(&mut browser, &format!("api.example.org{path}")),
            [expected]
        );
    }
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn says_when_manifests_cannot_tell_which_route_wins() {
    let folder = example();
    let spec = "spec: {hosts: [shop.example.com], gateways: [istio-ingress/public], http: [{route: [{destination: {host: b}}]}]}";
    let mut browser = page(folder.write(
        "application/b.yaml",
        object("networking.istio.io/v1", "VirtualService", "b", spec),
    ));
    browser.open("route=shop.example.com/");
    assert_has(
        &browser.text("main"),
        "VirtualService shop/b, VirtualService shop/web. The oldest of them wins, and which cannot be told",
    );
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn knows_what_istio_leaves_out_and_what_is_not_http() {
    let folder = example();
    let istio = |kind: &str, name: &str, spec: &str| {
        object(
            "networking.istio.io/v1",
            kind,
            name,
            &format!("spec: {{{spec}}}"),
        )
    };
    let to = |host: &str| format!("route: [{{destination: {{host: {host}}}}}]");
    let servers = "servers: [{port: {number: 80, protocol: HTTP}, hosts: ['*.test'], tls: {httpsRedirect: true}}, \
                   {port: {number: 443, protocol: HTTPS}, hosts: ['*.test'], tls: {mode: SIMPLE, httpsRedirect: true}}, \
                   {port: {number: 443, protocol: TLS}, hosts: [sni.test], tls: {mode: PASSTHROUGH}}]";
    let root = format!(
        "http: [{{match: [{{uri: {{prefix: /api}}}}], delegate: {{name: wide}}}}, {{{}}}]",
        to("rest")
    );
    let passed = format!(
        "tls: [{{match: [{{port: 443, sniHosts: [sni.test]}}], {}}}]",
        to("vault")
    );
    let objects = [
        istio("Gateway", "own", servers),
        istio(
            "VirtualService",
            "root",
            &format!("hosts: ['*.test'], gateways: [own], {root}"),
        ),
        istio(
            "VirtualService",
            "wide",
            &format!(
                "http: [{{match: [{{uri: {{prefix: /}}}}], {}}}]",
                to("wide")
            ),
        ),
        istio(
            "VirtualService",
            "sni",
            &format!("hosts: [sni.test], gateways: [own], {passed}"),
        ),
        istio(
            "VirtualService",
            "db",
            &format!("hosts: [db], tcp: [{{{}}}]", to("other")),
        ),
        istio(
            "VirtualService",
            "all",
            &format!(
                "hosts: ['*.svc.cluster.local'], exportTo: [.], http: [{{{}}}]",
                to("any")
            ),
        ),
    ];
    let mut browser = page(folder.write("platform/more.yaml", objects.concat()));
    assert_eq!(
        answers(&mut browser, "a.test/api/b"),
        ["Always | rest.shop.svc.cluster.local | VirtualService shop/root http[1]"]
    );
    assert_has(
        &browser.text("main"),
        "port 80 (HTTP)\n\nIt redirects to HTTPS.",
    );
    assert_eq!(
        answers(&mut browser, "sni.test"),
        ["Always | vault.shop.svc.cluster.local | VirtualService shop/sni tls[0]"]
    );
    assert_eq!(
        answers(&mut browser, "db.shop"),
        [
            "If the caller is in shop | any.shop.svc.cluster.local | VirtualService shop/all http[0]",
            "Always | other.shop.svc.cluster.local | VirtualService shop/db tcp[0]",
        ]
    );
    assert_has(&browser.text("main"), "or goes straight to the host");
    assert_eq!(answers(&mut browser, "www.example.net"), [""; 0]);
}
