//! A tenant's page gives no wrong answer for lack of what is withheld.

use crate::example::{MAP as EXAMPLE_MAP, example};
use crate::support::browser::Browser;
use crate::tenant_privacy::{MAP, estate};
use crate::{assert_has, assert_lacks};

#[test]
#[ignore = "needs chromium: run `make test`"]
fn answers_for_the_tenants_own_and_says_what_it_cannot_tell() {
    let folder = estate();
    folder.write(
        "map.html",
        folder.run(&format!("{MAP} --tenant shop -o html")).stdout,
    );
    let mut browser = Browser::showing(&format!("file://{}", folder.path("map.html").display()));
    for (view, answer) in [
        ("route=api.example.com/shop/cart", "status 418"),
        ("route=api.example.com/shop/pay", "(withheld)"),
        (
            "route=api.example.com/other",
            "This path is not granted to shop.",
        ),
        (
            "route=other.example.com/",
            "This host is not granted to shop.",
        ),
        (
            "route=shop.example.com/",
            "Another team also has routes for this host.",
        ),
        (
            "route=a.shop.example.com/",
            "Some names under your wildcard are granted to another tenant.",
        ),
        ("team=tracing", "Tenant tracing"),
        ("team=shop", "Long polls."),
    ] {
        browser.open(view);
        assert_has(&browser.text("main"), answer);
        assert_lacks(&browser.text("main"), "404");
    }
    browser.open("object=Deployment shop/web");
    let callers = browser.rows("#callers").join("\n");
    assert_has(
        &callers,
        "Workloads in partner that no policy names | refused",
    );
    assert_has(&callers, "Deployment istio-ingress/ingress | allowed");
    assert_lacks(&callers, "Workloads in (withheld)");
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn what_is_withheld_changes_no_answer() {
    let policy = |spec: &str| {
        format!(
            "{{apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {{name: edge, namespace: istio-ingress}}, spec: {spec}}}"
        )
    };
    let istio = |kind: &str, namespace: &str, spec: &str| {
        format!(
            "{{apiVersion: networking.istio.io/v1, kind: {kind}, metadata: {{name: more, namespace: {namespace}}}, spec: {spec}}}"
        )
    };
    let redirect = "{selector: {istio: ingress}, servers: [{port: {number: 80, protocol: HTTP}, hosts: ['*'], tls: {httpsRedirect: true}}]}";
    let everything =
        "{hosts: ['*'], gateways: [istio-ingress/public], http: [{directResponse: {status: 418}}]}";
    for (team, manifest, scheme, expected) in [
        (
            "platform",
            policy("{action: DENY, rules: [{to: [{operation: {hosts: ['shop.*']}}]}]}"),
            "https",
            "403",
        ),
        (
            "platform",
            istio("Gateway", "istio-ingress", redirect),
            "http",
            "301",
        ),
        (
            "payments",
            istio("Gateway", "payments", redirect),
            "https",
            "Another team also has routes",
        ),
        (
            "payments",
            istio("VirtualService", "payments", everything),
            "https",
            "Another team also has routes",
        ),
    ] {
        let folder = example();
        folder
            .write("payments/empty.yaml", "")
            .write(&format!("{team}/more.yaml"), manifest);
        let page = folder.run(&format!(
            "{EXAMPLE_MAP} --repo payments=payments --tenant shop -o html"
        ));
        folder.write("map.html", page.stdout);
        let mut browser =
            Browser::showing(&format!("file://{}", folder.path("map.html").display()));
        browser.open(&format!("route={scheme}://shop.example.com/"));
        assert_has(&browser.text(".answers"), expected);
    }
}
