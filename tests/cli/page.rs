//! The page of `demarc map`, in a real browser.

mod callers;
mod routes;
mod search;
mod tenant;
mod who;

use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::example::{MAP, claim, example, object};
use crate::support::browser::Browser;
use crate::{Folder, assert_has, assert_lacks};

fn page(folder: &Folder) -> Browser {
    folder.write(
        "map.html",
        folder.run(&format!("{MAP} --output html")).stdout,
    );
    Browser::showing(&format!("file://{}", folder.path("map.html").display()))
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn says_what_needs_attention_in_light_and_dark() {
    let mut browser = page(&example());
    assert_eq!(
        browser.rows("#boundaries"),
        ["ConfigMap shop/database | assumed | data #data-platform shop #shop"]
    );
    assert_has(
        &browser.rows("#findings")[0],
        "warn seam/quota | ResourceQuota shop/compute",
    );
    for (scheme, colour) in [("light", "rgb(245, 246, 248)"), ("dark", "rgb(17, 21, 28)")] {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        browser.call("Emulation.setEmulatedMedia", json!({"features": features}));
        assert_eq!(
            browser.eval("getComputedStyle(document.body).backgroundColor"),
            colour
        );
    }
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn what_was_not_read_is_not_all_clear() {
    let folder = example();
    folder.write("data/shop.yaml", "");
    let mut browser = page(&folder);
    assert_has(
        &browser.text("header"),
        "estate mapped from the repositories on 20",
    );
    assert_has(
        &browser.text("#errors"),
        "No manifests were given for data, catalog, payments.",
    );
    assert_has(&browser.text("#totals"), "Open boundaries\nnone seen");
    assert_eq!(browser.rows("#inputs")[2], "data | data | no manifests");
    browser.open("team=payments");
    assert_has(&browser.text("#routes"), "Its routes are not known");
    browser.open("tenants");
    assert_eq!(
        browser.rows("#tenants")[0],
        "catalog #catalog |  | not read | not read | not read"
    );
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn says_who_owns_a_thing_and_whom_to_ask() {
    let mut browser = page(&example());
    for (words, first) in [
        (
            "istio-injection",
            "zone/platform/mesh-labels | Claim | platform #platform-help",
        ),
        (
            "pod-security.kubernetes.io/warn",
            "pod-security | Claim | security #security",
        ),
        (
            "public gateway",
            "Gateway istio-ingress/public | Object | platform #platform-help",
        ),
    ] {
        who::assert_first(&mut browser, words, first);
    }
    browser.open("object=Namespace shop");
    assert_has(
        &browser.rows("#fields")[0],
        "security #security by pod-security | restricted | security: restricted shop: baseline",
    );
    browser.open("claim=quotas");
    assert_has(&browser.text("main dl"), "Owner\nplatform #platform-help");
    assert_has(
        &browser.rows("#objects")[0],
        "ResourceQuota shop/compute | declared",
    );
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn a_claim_that_only_audits_does_not_look_enforced() {
    let folder = example();
    folder.write(
        "policy/pool.yaml",
        claim("pool", "{authority: data, match: {kinds: [ConfigMap]}, fields: [\"$.data['pool.size']\"], mode: audit}"),
    );
    let mut browser = page(&folder);
    assert_has(
        &browser.rows("#boundaries")[0],
        "ConfigMap shop/database | declared, not enforced",
    );
    browser.open("object=ConfigMap shop/database");
    assert_has(
        &browser.rows("#fields")[0],
        "by pool not enforced: audit | (whichever applied last)",
    );
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn says_what_a_tenant_has_been_granted() {
    let folder = example();
    let exception = "{apiVersion: demarc.dev/v1, kind: Exception, metadata: {name: streams}, \
                     spec: {rules: [route/timeout], match: {namespaces: [shop]}, reason: Long polls.}}";
    folder.write("policy/streams.yaml", exception);
    let plain = "spec: {selector: {matchLabels: {app: web}}, mtls: {mode: DISABLE}}";
    folder.write(
        "platform/plain.yaml",
        object("security.istio.io/v1", "PeerAuthentication", "plain", plain),
    );
    let mut browser = page(&folder);
    browser.open("team=shop");
    for part in [
        "Hosts\nshop.example.com",
        "Gateways\nistio-ingress/public",
        "default: 15s",
        "ask\nplatform #platform-help",
    ] {
        assert_has(&browser.text("#grants"), part);
    }
    assert_eq!(
        browser.rows("#exceptions"),
        ["streams | lifts route/timeout on any object in shop. Long polls."]
    );
    assert_has(
        &browser.text("#identities"),
        "spiffe://cluster.local/ns/shop/sa/default",
    );
    browser.open("team=payments");
    assert_eq!(browser.count("#exceptions"), 0);
    assert_has(
        &browser.text("#dependencies"),
        "Called by\nshop payments/api",
    );
    assert_has(
        &browser.text("#dependencies"),
        "Calls\ncatalog catalog/prices",
    );
    browser.open("tenants");
    assert_has(&browser.rows("#tenants")[2], "| STRICT DISABLE |");
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn search_finds_one_tenant_among_hundreds_by_keyboard_and_survives_back_and_reload() {
    let folder = example();
    let tenant = |n: usize| {
        let spec = format!(
            "{{namespaces: [t{n}], hosts: [t{n}.example.org], dependencies: [t7/api], contact: team-7x}}"
        );
        format!(
            "---\napiVersion: demarc.dev/v1\nkind: Tenant\nmetadata: {{name: team-{n}}}\nspec: {spec}\n"
        )
    };
    folder.write(
        "policy/many.yaml",
        (0..300)
            .map(tenant)
            .collect::<String>()
            .replacen(", dependencies: [t7/api]", "", 8),
    );
    let mut browser = page(&folder);
    "/TEAM-7"
        .chars()
        .for_each(|key| browser.press(&key.to_string()));
    assert_eq!(browser.text("#matches"), "300 results");
    assert_eq!(browser.rows("main").len(), 10);
    assert_eq!(
        browser.rows("main")[0],
        "team-7 | Tenant | team-7 team-7x | "
    );

    browser.eval(
        "window.moved = new Promise(done => addEventListener('hashchange', () => done())); 0",
    );
    browser.press("Enter");
    browser.eval("moved");
    assert_eq!(
        (
            browser.text("h1"),
            browser.eval("document.activeElement.tagName")
        ),
        ("Tenant team-7".into(), json!("H1"))
    );
    assert_eq!(browser.count("#dependencies .side:first-child .node"), 10);
    browser.eval("document.querySelector('#dependencies .more').click()");
    assert_eq!(browser.count("#dependencies .side:first-child .node"), 110);

    browser.navigate("history.back()");
    browser.load("Page.reload", json!({}));
    assert_eq!(
        (browser.eval("search.value"), browser.text("#matches")),
        (json!("TEAM-7"), "300 results".to_owned())
    );
    browser.navigate("history.back()");
    assert_eq!(browser.text("h1"), "What needs attention");
    browser.search("no-such-thing");
    assert_eq!(browser.text("#matches"), "0 results");
    browser.open("team=nobody");
    assert_eq!(browser.text("h1"), "Not in this map");
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn every_view_fits_a_phone_a_tablet_and_a_desk() {
    let mut browser = page(&example());
    let views = "findings tenants team=shop team=platform route route=shop.example.com/ services claims claim=quotas objects \
                 object=Service+shop/web object=ConfigMap+shop/database search=shop search=requests.storage attention";
    for width in [390, 900, 1400] {
        let metrics =
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        browser.call("Emulation.setDeviceMetricsOverride", metrics);
        for view in views.split(' ') {
            browser.open(view);
            let fits = "document.documentElement.scrollWidth <= innerWidth && \
                        document.querySelector('header').getBoundingClientRect().bottom <= document.querySelector('h1').getBoundingClientRect().top";
            assert_eq!(browser.eval(fits), true, "{view} at {width}");
            assert_lacks(&browser.text("main"), "undefined");
        }
    }
    assert_eq!(
        browser.events("Runtime.exceptionThrown"),
        Vec::<&Value>::new()
    );
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn copies_a_suggested_claim() {
    let mut browser = page(&example());
    browser.open("object=ConfigMap shop/database");
    browser.call(
        "Emulation.setFocusEmulationEnabled",
        json!({"enabled": true}),
    );
    browser.call(
        "Browser.grantPermissions",
        json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}),
    );
    browser.eval("document.querySelector('#suggestion button').onclick()");
    assert_eq!(browser.text("#suggestion button"), "Copied");
    assert_has(
        browser
            .eval("navigator.clipboard.readText()")
            .as_str()
            .unwrap(),
        "name: \"data-configmap-shop-database\"",
    );
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn markup_stays_text_and_nothing_is_requested() {
    let (folder, tripwire) = (example(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/", tripwire.local_addr().unwrap());
    let markup = format!("\"'></pre></title><img src={url}><script>window.ran=1</script>");
    let route = |note: &str| {
        let metadata = json!({"name": markup, "namespace": "shop", "annotations": {&markup: format!("{note}{markup}")}});
        let http = json!([{"name": markup, "route": [{"destination": {"host": markup}}]}]);
        let spec = json!({"hosts": [markup], "http": http});
        json!({"apiVersion": "networking.istio.io/v1", "kind": "VirtualService", "metadata": metadata, "spec": spec})
    };
    folder.write("application/route.json", route("ours").to_string());
    folder.write("data/<img src=x>.json", route("theirs").to_string());
    folder.write("data/<img src=y>.yaml", "apiVersion: [");
    let (metadata, spec) = (
        json!({"name": markup, "namespace": "shop"}),
        json!({"serviceAccountName": markup}),
    );
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    folder.write("application/pod.json", pod.to_string());
    let spec = json!({"namespaces": ["odd"], "contact": markup, "repository": markup});
    let tenant = json!({"apiVersion": "demarc.dev/v1", "kind": "Tenant", "metadata": {"name": "odd"}, "spec": spec});
    folder.write("policy/odd.yaml", tenant.to_string());

    let mut browser = page(&folder);
    assert_has(&browser.text("#errors"), "<img src=y>");
    assert_has(&browser.text("#findings"), &markup);
    browser.navigate("[...document.querySelectorAll('#boundaries a')].find(it => it.text.includes('<img')).click()");
    assert_eq!(browser.text("h1"), format!("VirtualService shop/{markup}"));
    assert_has(&browser.text("#fields"), &format!("theirs{markup}"));
    browser.open("team=odd");
    assert_has(&browser.text("main"), &markup);
    browser.open("team=shop");
    assert_has(&browser.text("#routes"), &markup);
    assert_has(
        &browser.text("#identities"),
        &format!("/ns/shop/sa/{markup}"),
    );
    assert_has(&browser.text("#identities"), &format!("Pod shop/{markup}"));
    browser.search(&markup);
    assert_has(&browser.text("main table"), &markup);
    assert_eq!(
        (browser.count("img, script"), browser.eval("window.ran")),
        (json!(2), Value::Null)
    );
    assert_eq!(
        browser.events("Network.requestWillBeSent").len(),
        1,
        "only the page itself"
    );
    for complaint in ["Log.entryAdded", "Runtime.exceptionThrown"] {
        assert_eq!(browser.events(complaint), Vec::<&Value>::new());
    }

    // Had anything got past the escaping, the page's own policy would stop it.
    let violation = "new Promise(done => document.onsecuritypolicyviolation = event => done(event.effectiveDirective))";
    assert_eq!(
        browser.eval(&format!("new Image().src = '{url}'; {violation}")),
        "img-src"
    );
    assert_eq!(
        browser.eval(&format!("fetch('{url}').catch(() => {{}}); {violation}")),
        "connect-src"
    );
    drop(browser);
    tripwire.set_nonblocking(true).unwrap();
    assert_eq!(tripwire.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
