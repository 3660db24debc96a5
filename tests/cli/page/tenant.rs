//! A tenant's page gives no wrong answer for lack of what is withheld.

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
