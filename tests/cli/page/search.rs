//! The spellings that the search takes, and the reader's place in the history.

use serde_json::json;

use super::page;
use super::who::{assert_first, results};
use crate::assert_lacks;
use crate::example::{claim, example, object};

#[test]
#[ignore = "needs chromium: run `make test`"]
fn finds_an_object_as_who_and_kubectl_spell_it() {
    let mut browser = page(&example());
    for (words, object) in [
        ("Namespace/shop", "Namespace shop"),
        ("ns shop", "Namespace shop"),
        ("deploy/web", "Deployment shop/web"),
        ("deployments.apps/web", "Deployment shop/web"),
        ("Deployment.v1.apps/web -n shop", "Deployment shop/web"),
        (
            "kubectl get svc web --namespace=shop -o yaml",
            "Service shop/web",
        ),
        ("svc shop/web", "Service shop/web"),
        (
            "authorizationpolicies.security.istio.io/no-admin",
            "AuthorizationPolicy shop/no-admin",
        ),
        ("gw/public", "Gateway istio-ingress/public"),
        ("resourcequotas -n shop", "ResourceQuota shop/compute"),
        ("web.shop", "Service shop/web"),
        ("web.shop.svc.cluster.local", "Service shop/web"),
        ("web.shop.svc.cluster.local:80", "Service shop/web"),
    ] {
        assert_first(&mut browser, words, &format!("{object} | Object"));
    }
    for words in [
        "gtw/public",
        "deploy/web -n nowhere",
        "deployments.batch/web",
    ] {
        assert_lacks(&results(&mut browser, words).join("\n"), "| Object |");
    }
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn finds_the_owner_of_a_field_or_a_label() {
    let folder = example();
    let field = "$.spec.template.spec.containers[?@.name=='model'].resources";
    let spec =
        format!("{{authority: data, match: {{kinds: [Deployment.apps]}}, fields: [\"{field}\"]}}");
    folder.write("policy/model.yaml", claim("model", &spec));
    let mut browser = page(&folder);
    let mesh = "zone/platform/mesh-labels | Claim | platform";
    for (words, first) in [
        ("metadata.labels[istio-injection]", mesh),
        ("istio-injection=enabled", mesh),
        ("istio-injection: enabled", mesh),
        (
            "ns/shop 'metadata.labels[pod-security.kubernetes.io/enforce]'",
            "pod-security | Claim | security",
        ),
        ("$.spec.hard['requests.storage']", "storage | Claim | data"),
        (
            "quota/compute -n shop spec.hard[pods]",
            "quotas | Claim | platform",
        ),
        (&format!("{field}.limits"), "model | Claim | data"),
        (
            "deploy/web spec.replicas",
            "Deployment shop/web | Object | shop",
        ),
        (
            "gw/public spec.servers",
            "zone/platform/installation | Claim | platform",
        ),
        ("gw/public status", "Gateway istio-ingress/public | Object"),
    ] {
        assert_first(&mut browser, words, first);
    }
    assert_eq!(
        results(&mut browser, "istio-injection=enabled")[1],
        "Namespace shop | Object | platform #platform-help | istio-injection=enabled"
    );
    assert_eq!(results(&mut browser, "istio-injection=disabled").len(), 1);
    let other = results(&mut browser, &field.replace("model", "web"));
    assert!(
        other.iter().all(|row| !row.starts_with("model")),
        "{other:#?}"
    );
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn finds_a_granted_namespace_and_an_address() {
    let folder = example();
    let tenant = "{apiVersion: demarc.dev/v1, kind: Tenant, metadata: {name: labs}, spec: {namespaces: ['pr-*', 'lab?']}}";
    folder.write("policy/labs.yaml", tenant);
    let mut browser = page(&folder);
    for words in ["pr-17", "lab3", "ns/pr-17", "api.pr-17.svc.cluster.local"] {
        assert_first(
            &mut browser,
            words,
            "labs | Tenant | labs | has the namespaces",
        );
    }
    assert_first(&mut browser, "istio-system", "platform | Authority");
    for address in [
        "https://shop.example.com",
        "shop.example.com:443",
        "shop.example.com/cart?x=1",
        "new.example.org",
    ] {
        assert_first(&mut browser, address, &format!("{address} | Address"));
        browser.navigate("document.querySelector('main a').click()");
        assert_eq!(browser.eval("url.value"), address);
    }
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn back_forward_and_reload_keep_the_readers_place() {
    let folder = example();
    let many = (0..250).map(|n| object("v1", "ConfigMap", &format!("many-{n}"), ""));
    folder.write("application/many.yaml", many.collect::<String>());
    let mut browser = page(&folder);
    let place = "[document.querySelectorAll('main tbody tr').length, scrollY]";
    browser.search("many");
    browser
        .eval("for (const _ of [1, 2]) document.querySelector('.more').click(); scrollTo(0, 3000)");
    browser.navigate("document.querySelectorAll('main tbody tr')[120].querySelector('a').click()");
    assert_eq!(browser.eval("scrollY"), 0);
    browser.navigate("history.back()");
    assert_eq!(browser.eval(place), json!([210, 3000]));

    browser.eval("scrollTo(0, 2000)");
    browser.navigate("history.forward()");
    browser.navigate("history.back()");
    browser.load("Page.reload", json!({}));
    assert_eq!(browser.eval(place), json!([210, 2000]));

    browser.open("objects");
    browser.open("search=many");
    assert_eq!(browser.eval(place), json!([10, 0]));
}
