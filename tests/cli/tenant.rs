//! What a tenant can find out by itself.

use crate::support::ROOT;
use crate::{Folder, assert_lacks, items};

#[test]
fn prints_its_grants_the_claims_on_it_its_exceptions_and_whom_to_ask() {
    let folder = Folder::new();
    for (name, terms) in [
        ("stream", "match: {namespaces: [shop]}, expires: 2130-01-31"),
        ("theirs", "authorities: [payments]"),
    ] {
        let spec = format!("{{rules: [route/timeout], reason: It streams., {terms}}}");
        folder.write(
            &format!("more/{name}.yaml"),
            format!("{{apiVersion: demarc.dev/v1, kind: Exception, metadata: {{name: {name}}}, spec: {spec}}}"),
        );
    }
    let tenant = |name: &str| {
        folder.run(&format!(
            "tenant --policy {ROOT}/policies --policy more {name}"
        ))
    };
    let run = tenant("shop")
        .exits(0)
        .prints("  hosts: shop.example.com, *.shop.example.com\n");
    let run = run
        .prints("  dependencies: payments/api\n")
        .prints("pod-security.kubernetes.io/");
    let run =
        run.prints("  stream: lifts route/timeout on any object in shop, until 2130-01-31T00:00:00Z. It streams.");
    let run = run
        .prints("route/timeout (enforce), max: 5m")
        .prints("ask platform (#platform");
    assert_lacks(&run.stdout, "theirs");
    assert_eq!(tenant("shop-pr-7").exits(0).stdout, run.stdout);
    tenant("shoq").exits(2).complains("Did you mean `shop`?");
}

#[test]
fn the_map_can_be_kept_to_one_tenant() {
    let folder = Folder::new();
    for name in ["shop", "payments"] {
        let spec =
            "{hosts: [a.example], http: [{timeout: 5s, route: [{destination: {host: web}}]}]}";
        let metadata = format!("{{name: web, namespace: {name}}}");
        folder.write(
            &format!("{name}.yaml"),
            format!("{{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {metadata}, spec: {spec}}}"),
        );
    }
    let map =
        "map --policy policy --repo shop=shop.yaml --repo payments=payments.yaml --tenant shop";
    let report = folder.run(&format!("{map} -o json")).exits(1).json();
    assert_eq!(
        ["objects", "tenants", "findings"].map(|list| items(&report[list]).len()),
        [1; 3]
    );
    for format in ["json", "html", "table"] {
        assert_lacks(
            &folder.run(&format!("{map} -o {format}")).stdout,
            "payments",
        );
    }
}
