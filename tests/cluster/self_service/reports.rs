//! The Report in each tenant namespace.

use serde_json::json;

use super::{admin, await_round, cluster, exporter};
use crate::harness::Writer;
use crate::objects::{bare_route, merged, namespace, route};
use crate::plant::plant;
use crate::support::{assert_has, assert_lacks, eventually};

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_new_namespace_gets_its_report_before_the_next_audit_is_due() {
    let cluster = cluster();
    let has_report = |namespace: &str| {
        let target = format!("reports.openreports.io demarc-tenant -n {namespace}");
        !cluster.kubectl(Writer::Admin).get(&target).is_null()
    };
    let exporter = exporter(&cluster, "--reports --interval 1s --audit-interval 1h");
    await_round(&exporter, "drift");
    eventually("the first audit is done", || has_report("shop"));
    exporter.series_with("demarc_export_errors{part=\"audit\"} 0");
    plant(&cluster, [namespace("books-new")]);
    eventually("it has a Report", || has_report("books-new"));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn each_tenant_namespace_has_a_report_that_is_written_only_when_it_changes() {
    let cluster = cluster();
    let kubectl = cluster.kubectl(Writer::Admin);
    let report = |namespace: &str| {
        kubectl.get(&format!(
            "reports.openreports.io demarc-tenant -n {namespace}"
        ))
    };
    let wide = merged(
        route("shop", "wide"),
        json!({"spec": {"hosts": ["*.shop.example.com"]}}),
    );
    plant(
        &cluster,
        [
            wide,
            bare_route("shop", "bare"),
            bare_route("zzzvault", "zzzroute"),
        ],
    );
    let mut crd = kubectl.get("crd reports.openreports.io");
    crd["metadata"] =
        json!({"name": "reports.openreports.io", "annotations": crd["metadata"]["annotations"]});
    admin(&cluster, "delete crd reports.openreports.io");

    let exporter = exporter(&cluster, "--reports --audit-interval 1s");
    await_round(&exporter, "audit");
    exporter.series_with("demarc_export_errors{part=\"reports\"} 0");
    assert_eq!(exporter.log().matches("tenants get no Reports").count(), 1);
    plant(&cluster, [crd]);
    admin(
        &cluster,
        "wait --for=condition=Established crd/reports.openreports.io",
    );
    eventually("there are Reports", || !report("zzzvault").is_null());
    let first = report("shop");
    let text = first.to_string();
    assert_eq!(
        first["results"][0]["properties"]["hosts"],
        "shop.example.com"
    );
    assert_has(&text, "route/timeout");
    assert_has(&text, "also covers (withheld) of another tenant.");
    assert_lacks(&text, "zzz");
    assert_lacks(&text, "baseline/missing");
    assert_eq!(report("books-b")["summary"]["pass"], 1);
    assert!(report("istio-system").is_null());

    let writes = || {
        let log = cluster.audit_log().into_iter();
        log.filter(|it| {
            it["objectRef"]["resource"] == "reports" && it["objectRef"]["name"] == "demarc-tenant"
        })
        .count()
    };
    await_round(&exporter, "audit");
    // The first Reports can take more than one write each, as the CRD has only just been made.
    let settled: usize = writes();
    await_round(&exporter, "audit");
    assert!(settled >= 4);
    assert_eq!(writes(), settled);

    // One that stays from when its namespace was a tenant's goes.
    let mut left_over = first.clone();
    left_over["metadata"] = json!({"name": "demarc-tenant", "namespace": "default"});
    plant(&cluster, [left_over]);
    admin(&cluster, "delete virtualservice bare -n shop");
    eventually("the Reports follow", || {
        !report("shop").to_string().contains("route/timeout") && report("default").is_null()
    });
}
