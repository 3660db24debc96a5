//! The page of `demarc map`, in a real browser.

mod browser;

use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::{Value, json};

use self::browser::Browser;
use crate::example::example;
use crate::{assert_has, assert_lacks};

#[test]
#[ignore = "needs chromium: run `make test`"]
fn shows_the_example_in_light_and_dark() {
    let mut browser = Browser::showing_map_of(&example());
    assert_has(&browser.text("#overlaps"), "1 assumed");
    assert_has(&browser.text("#boundaries summary"), "assumed ConfigMap shop/database");
    assert_has(&browser.text("#boundaries pre"), "kind: Claim\nmetadata:\n  name: \"data-configmap-shop-database\"");
    assert_has(&browser.text("#findings"), "seam/quota");
    for part in ["shop.example.com", "30s", "STRICT", "DENY dry run", "spiffe://cluster.local/ns/shop/sa/default"] {
        assert_has(&browser.text("#tenants"), part);
    }
    assert_eq!(browser.count("svg .edge"), 3);
    for (scheme, colour) in [("light", "rgb(245, 246, 248)"), ("dark", "rgb(17, 21, 28)")] {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        browser.call("Emulation.setEmulatedMedia", json!({"features": features}));
        assert_eq!(browser.eval("getComputedStyle(document.body).backgroundColor"), colour);
    }
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn search_finds_one_tenant_among_hundreds() {
    let folder = example();
    let tenant = |n: usize| {
        let spec = format!("{{namespaces: [t{n}], hosts: [t{n}.example.org], dependencies: [payments/api]}}");
        format!("---\napiVersion: demarc.dev/v1\nkind: Tenant\nmetadata: {{name: team-{n}}}\nspec: {spec}\n")
    };
    folder.write("policy/many.yaml", (100..500).map(tenant).collect::<String>());
    let mut browser = Browser::showing_map_of(&folder);
    assert_lacks(&browser.text("main"), "t345.example.org");

    browser.search("TEAM-345");
    assert_eq!(browser.text("#matches"), "2 matches");
    assert_has(&browser.text("main"), "t345.example.org");
    assert_lacks(&browser.text("#tenants"), "team-346");
    assert_lacks(&browser.text("main"), "Boundaries");
    assert_eq!([browser.count(".edge:not([hidden])"), browser.count(".node:not([hidden])")], [1, 2]);
    assert_eq!(browser.eval("document.querySelector('svg').viewBox.baseVal.height"), 36);

    browser.search("public gateway");
    assert_has(&browser.text("main"), "Gateway istio-ingress/public");
    browser.search("no-such-thing");
    assert_eq!((browser.text("#matches"), browser.text("main")), ("0 matches".to_owned(), String::new()));
    browser.search(" ");
    assert_has(&browser.text("#tenants"), "team-346");
    assert_lacks(&browser.text("main"), "t345.example.org");
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn markup_stays_text_and_nothing_is_requested() {
    let (folder, tripwire) = (example(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/", tripwire.local_addr().unwrap());
    let markup = format!("\"'></pre></title><img src={url}><script>window.ran=1</script>");
    let route = |note: &str| {
        let metadata =
            json!({"name": markup, "namespace": "shop", "annotations": {&markup: format!("{note}{markup}")}});
        let http = json!([{"name": markup, "route": [{"destination": {"host": markup}}]}]);
        let spec = json!({"hosts": [markup], "http": http});
        json!({"apiVersion": "networking.istio.io/v1", "kind": "VirtualService", "metadata": metadata, "spec": spec})
    };
    folder.write("application/route.json", route("ours").to_string());
    folder.write("data/<img src=x>.json", route("theirs").to_string());
    folder.write("data/<img src=y>.yaml", "apiVersion: [");
    let (metadata, spec) = (json!({"name": markup, "namespace": "shop"}), json!({"serviceAccountName": markup}));
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    folder.write("application/pod.json", pod.to_string());
    let spec = json!({"namespaces": ["odd"], "contact": markup, "repository": markup});
    let tenant = json!({"apiVersion": "demarc.dev/v1", "kind": "Tenant", "metadata": {"name": "odd"}, "spec": spec});
    folder.write("policy/odd.yaml", tenant.to_string());

    let mut browser = Browser::showing_map_of(&folder);
    assert_has(&browser.text("#boundaries"), &format!("theirs{markup}"));
    assert_has(&browser.text("#findings"), &markup);
    assert_has(&browser.text("#tenants"), &markup);
    assert_has(&browser.text("#tenants"), &format!("/ns/shop/sa/{markup}"));
    assert_has(&browser.text("#tenants"), &format!("Pod shop/{markup}"));
    assert_has(&browser.text("#errors"), "<img src=y>");
    browser.search(&markup);
    assert_has(&browser.text("main"), &markup);
    assert_eq!((browser.count("img, script"), browser.eval("window.ran")), (json!(1), Value::Null));
    assert_eq!(browser.events("Network.requestWillBeSent").len(), 1, "only the page itself");
    for complaint in ["Log.entryAdded", "Runtime.exceptionThrown"] {
        assert_eq!(browser.events(complaint), Vec::<&Value>::new());
    }

    // Had anything got past the escaping, the page's own policy would stop it.
    let violation = "new Promise(done => document.onsecuritypolicyviolation = event => done(event.effectiveDirective))";
    assert_eq!(browser.eval(&format!("new Image().src = '{url}'; {violation}")), "img-src");
    assert_eq!(browser.eval(&format!("fetch('{url}').catch(() => {{}}); {violation}")), "connect-src");
    drop(browser);
    tripwire.set_nonblocking(true).unwrap();
    assert_eq!(tripwire.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
