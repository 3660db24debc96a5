//! Who the page says may call a service.

use super::page;
use crate::assert_has;
use crate::example::{example, object};

/// The verdicts on the clients `a` and `b`, on any other workload, and on a client outside the mesh.
fn verdicts(objects: &[(&str, &str)]) -> [String; 4] {
    let folder = example();
    let client = |name: &str| {
        object(
            "v1",
            "Pod",
            name,
            &format!("spec: {{serviceAccountName: {name}}}"),
        )
    };
    let security = |(number, (kind, spec)): (usize, &(&str, &str))| {
        let spec = format!("spec: {{selector: {{matchLabels: {{app: web}}}}, {spec}}}");
        object("security.istio.io/v1", kind, &format!("n{number}"), &spec)
    };
    let all = ["a", "b"]
        .map(client)
        .into_iter()
        .chain(objects.iter().enumerate().map(security));
    let mut browser = page(folder.write("platform/more.yaml", String::from_iter(all)));
    browser.open("object=Service shop/web");
    let rows = browser.rows("#callers");
    [
        "Pod shop/a",
        "Pod shop/b",
        "Workloads that no policy names",
        "Clients outside the mesh",
    ]
    .map(|caller| {
        let row = rows
            .iter()
            .find(|row| row.split(" | ").next().unwrap().contains(caller));
        row.unwrap().split(" | ").nth(1).unwrap().to_owned()
    })
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn works_out_each_caller() {
    let policy = |spec: &'static str| ("AuthorizationPolicy", spec);
    let (anyone, shop) = (
        policy("rules: [{}]"),
        policy("rules: [{from: [{source: {namespaces: [shop]}}]}]"),
    );
    let [yes, some, no] = ["allowed", "some requests", "refused"];
    for (objects, expected) in [
        (vec![], [no, no, no, no]),
        (
            vec![policy(
                "rules: [{from: [{source: {principals: [cluster.local/ns/shop/sa/a]}}]}]",
            )],
            [yes, no, no, no],
        ),
        (
            vec![policy(
                "rules: [{from: [{source: {principals: [cluster.local/ns/*/sa/a, '*/sa/b']}}]}]",
            )],
            [no, yes, no, no],
        ),
        (vec![anyone], [yes, yes, yes, no]),
        (
            vec![policy("rules: [{to: [{operation: {paths: [/healthz]}}]}]")],
            [some, some, some, no],
        ),
        (
            vec![
                shop,
                policy("action: DENY, rules: [{from: [{source: {notServiceAccounts: [b]}}]}]"),
            ],
            [no, yes, no, no],
        ),
        (
            vec![
                shop,
                policy("action: DENY, rules: [{to: [{operation: {methods: [POST]}}]}]"),
            ],
            [some, some, no, no],
        ),
        (
            vec![anyone, ("PeerAuthentication", "mtls: {mode: PERMISSIVE}")],
            [yes, yes, yes, yes],
        ),
        (
            vec![shop, ("PeerAuthentication", "mtls: {mode: DISABLE}")],
            [no, no, no, no],
        ),
    ] {
        assert_eq!(verdicts(&objects), expected, "{objects:?}");
    }
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn shows_whole_rules_and_the_callers_that_they_name() {
    let mut browser = page(&example());
    browser.open("object=Service shop/web");
    let rows = browser.rows("#callers").join("\n");
    assert_has(
        &rows,
        "Deployment istio-ingress/ingress | allowed | An ALLOW matches: AuthorizationPolicy shop/",
    );
    assert_has(
        &rows,
        "shop/no-admin security #security | DENY dry run | app=web | from namespaces istio-ingress to ports 9090",
    );
    assert_has(
        &rows,
        "istio-system/deny-all platform #platform-help | ALLOW | every workload | no request",
    );
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn no_policy_protects_a_workload_without_a_proxy() {
    let folder = example();
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: bare, namespace: shop, labels: {sidecar.istio.io/inject: 'false'}}}";
    let mut browser = page(folder.write("platform/bare.yaml", pod));
    browser.open("object=Pod shop/bare");
    assert_has(&browser.text("#callers"), "no policy is enforced");
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn a_refused_caller_has_a_row_with_the_policy_and_its_author() {
    let folder = example();
    let objects = [
        object("v1", "Pod", "cart", "spec: {serviceAccountName: cart}"),
        object(
            "v1",
            "Service",
            "unread",
            "spec: {selector: {app: unread}, ports: [{port: 80}]}",
        ),
        object(
            "security.istio.io/v1",
            "AuthorizationPolicy",
            "no-cart",
            "spec: {action: DENY, rules: [{when: [{key: source.principal, values: [cluster.local/ns/shop/sa/cart]}]}]}",
        ),
    ];
    let mut browser = page(folder.write("security/more.yaml", objects.concat()));
    for service in ["web", "unread"] {
        browser.open(&format!("object=Service shop/{service}"));
        let rows = browser.rows("#callers").join("\n");
        assert_has(
            &rows,
            "Pod shop/cart | refused | A DENY matches: AuthorizationPolicy shop/no-cart of security #security",
        );
        assert_has(&rows, "Deployment shop/web | refused | No ALLOW matches.");
        assert_has(
            &rows,
            "Clients outside the mesh | refused | Mutual TLS is STRICT, and the call has none: PeerAuthentication istio-system/default of platform",
        );
    }
}
