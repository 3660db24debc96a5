//! `demarc export`, read directly and through a real Prometheus.

use std::process::Command;
use std::{fs, iter};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::flux::Flux;
use super::istiod::{Istiod, proxy};
use super::proxies::meshed_pod;
use super::{FIRST, PERSON, POLICY, assert_has, cluster, kubectl, stored, target};
use crate::harness::{Exporter, Outcome};
use crate::objects::route;
use crate::plant::plant;
use crate::support::browser::Browser;
use crate::support::{Process, committed, eventually, http};

/// The limit that the manual promises.
const MAX_SERIES: usize = 2000;

fn export(arguments: &str) -> Exporter {
    let folder = TempDir::new().unwrap();
    fs::write(
        folder.path().join("policy.yaml"),
        committed(&format!("{POLICY}/policy.yaml")),
    )
    .unwrap();
    Exporter::start(
        folder,
        &format!(
            "{} --interval=1s --debounce=0s {arguments}",
            cluster().kubeconfig_flag()
        ),
    )
}

#[test]
#[ignore = "needs a control plane and Prometheus: run `make test`"]
fn prometheus_answers_the_documented_queries() {
    let (flux, web) = (
        Flux::new(cluster(), "shop-scrape"),
        route("shop-scrape", "web"),
    );
    flux.reconcile(FIRST, &[&web, &route("shop-scrape", "clean")]);
    let odd = Flux {
        name: "odd",
        ..flux
    }
    .create(json!({}));
    odd.reconcile("a\"} 1\nforged{b=\"\\", &[]);
    plant(cluster(), [meshed_pod("shop-scrape", "a")]);
    let istiod = Istiod::start(
        &[stored(&web)],
        &[proxy("a.shop-scrape", json!({"lastError": "duplicate"}))],
    );
    let exporter = export(&format!("--only shop-scrape {}", istiod.flag()));
    exporter.series_with(r#"demarc_drift_objects{status="in-sync"} 2"#);
    kubectl(PERSON)
        .edit(&target(&web), "s/5s$/9s/")
        .assert_admitted();

    let folder = exporter.folder.path();
    let job = json!({"job_name": "exporter", "scrape_interval": "1s", "static_configs": [{"targets": [exporter.address]}]});
    fs::write(
        folder.join("prometheus.yaml"),
        json!({"scrape_configs": [job]}).to_string(),
    )
    .unwrap();
    let mut command = Process::command("prometheus");
    command
        .arg("--config.file")
        .arg(folder.join("prometheus.yaml"))
        .arg("--storage.tsdb.path")
        .arg(folder.join("data"));
    command.arg("--web.listen-address=127.0.0.1:0");
    let mut prometheus = Process::spawn(&mut command);
    let port = prometheus.logged_after(r#"msg="Listening on" address=127.0.0.1:"#);
    let query = |query: &str, label: &str| {
        let mut found = Vec::new();
        eventually(&format!("{query} has a result"), || {
            let server = format!("http://127.0.0.1:{port}");
            let result = Outcome::of(
                Command::new("promtool").args(["query", "instant", "-o", "json", &server, query]),
            )
            .stdout;
            let result: Vec<Value> = serde_json::from_str(&result).unwrap_or_default();
            found = result
                .iter()
                .map(|series| series["metric"][label].clone())
                .collect();
            !found.is_empty()
        });
        found
    };

    let manual = committed("docs/how-to/monitor-drift.md");
    let queries: Vec<&str> = manual
        .split("```promql\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    let [drifted, at_commit, rejecting] = queries[..] else {
        panic!("the manual has other queries: {queries:?}")
    };
    assert_eq!(query(drifted, "object"), ["VirtualService shop-scrape/web"]);
    assert_eq!(
        query(&at_commit.replace("9fceb02", "1111111"), "loop"),
        ["Kustomization shop-scrape/apps"]
    );
    exporter.series_with("demarc_audit_findings");
    let (served, chart) = (
        exporter.get("/metrics").1,
        ["alerts.yaml", "dashboard.json"]
            .map(|it| committed(&format!("manifests/chart/files/exporter-{it}")))
            .concat(),
    );
    for metric in chart
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| word.starts_with("demarc_"))
    {
        assert!(
            served.contains(&format!("\n{metric}{{")),
            "the chart asks for {metric}"
        );
    }
    assert_eq!(query(rejecting, "proxy"), ["a.shop-scrape"]);
    assert_eq!(
        query(r#"demarc_drift_loop_info{loop=~".*odd"}"#, "revision"),
        [r#"a"} 1\nforged{b="\"#]
    );
}

#[test]
#[ignore = "needs a control plane and chromium: run `make test`"]
fn the_page_shows_the_latest_drift() {
    let (flux, web) = (Flux::new(cluster(), "shop-page"), route("shop-page", "web"));
    flux.reconcile(FIRST, &[&web]);
    let exporter = export("--only shop-page --objects-only");
    exporter.series_with("demarc_audit_findings");
    kubectl(PERSON)
        .edit(&target(&web), "s/5s$/9s/")
        .assert_admitted();
    exporter.series_with(r#"demarc_drift_objects{status="edited"} 1"#);
    let mut browser = Browser::showing(&format!("http://{}/", exporter.address));
    assert_has(&json!(browser.text("#drift")), "Git is not in effect");
    assert_has(
        &json!(browser.rows("#drifted")[0]),
        "VirtualService shop-page/web | edited | shop",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn serves_the_drift_the_audit_and_the_map_and_keeps_the_last_good_policy() {
    let (flux, web) = (
        Flux::new(cluster(), "shop-export"),
        route("shop-export", "web"),
    );
    flux.reconcile(FIRST, &[&web]);
    kubectl(PERSON)
        .edit(&target(&web), "s/5s$/9s/")
        .assert_admitted();
    kubectl(PERSON)
        .send("create", &route("shop-export", "stray"))
        .assert_admitted();
    let exporter = export("--only shop-export --objects-only");
    let edited = r#"demarc_drift_object_info{tenant="shop",object="VirtualService shop-export/web",status="edited",authority="shop"} 1"#;
    assert!(
        exporter
            .series_with(edited)
            .iter()
            .all(|line| !line.starts_with("demarc_drift_prox"))
    );
    assert_eq!(
        [exporter.get("/readyz").0, exporter.get("/healthz").0],
        [200, 200]
    );
    assert_eq!(
        exporter.get("/drift.json").1.parse::<Value>().unwrap()["objects"][0]["status"],
        "edited"
    );
    exporter.series_with(r#"demarc_audit_findings{rule="provenance/orphan",action="warn"}"#);
    exporter.series_with(r#"demarc_audit_tenant_findings{tenant="shop",action="warn"}"#);
    assert_has(
        &json!(exporter.get("/").1),
        "VirtualService shop-export/stray",
    );

    fs::write(exporter.folder.path().join("policy.yaml"), "kind: [").unwrap();
    exporter.series_with(r#"demarc_export_errors{part="policy"} 1"#);
    flux.reconcile(FIRST, &[&web]);
    let series = exporter.series_with(r#"demarc_drift_objects{status="edited"} 0"#);
    assert!(!series.iter().any(|line| line == edited));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn the_series_are_bounded_and_one_tenant_cannot_crowd_out_another() {
    let (flux, other) = (
        Flux::new(cluster(), "bank-many"),
        Flux::new(cluster(), "shop-many"),
    );
    let missing = |namespace: &str, count: usize| {
        let entries = (0..count)
            .map(|it| json!({"id": format!("{namespace}_r{it}_networking.istio.io_VirtualService"), "v": "v1"}));
        json!({"inventory": {"entries": Value::from_iter(entries)}})
    };
    flux.set_status(missing("bank-many", 1000));
    other.set_status(missing("shop-many", 1));
    let pending = (0..10_000).map(|it| proxy(&format!("p{it}.bank-many"), json!({"sent": "new"})));
    let proxies =
        Vec::from_iter(pending.chain(iter::once(proxy("z.bank-many", json!({"lastError": "no"})))));
    let istiod = Istiod::start(&[], &proxies);
    let exporter = export(&format!("--only *-many {}", istiod.flag()));

    let series = exporter
        .series_with(r#"demarc_export_omitted_series{metric="demarc_drift_proxy_info"} 9801"#);
    assert!(series.len() <= MAX_SERIES, "{} series", series.len());
    for line in [
        r#"demarc_drift_proxies{status="pending"} 10000"#,
        r#"demarc_drift_objects{status="missing"} 1001"#,
        r#"demarc_drift_proxy_info{tenant="bank",proxy="z.bank-many",status="rejected"} 1"#,
        r#"demarc_drift_object_info{tenant="shop",object="VirtualService shop-many/r0",status="missing",authority=""} 1"#,
        r#"demarc_export_omitted_series{metric="demarc_drift_object_info"} 501"#,
    ] {
        assert!(series.iter().any(|it| it == line), "no {line}");
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn only_localhost_gets_the_page_unless_it_is_opened() {
    for (flags, status) in [("", 403), ("--open-page", 200)] {
        let exporter = export(&format!("--objects-only {flags}"));
        let from_afar = |path: &str| {
            let mut stream = http::connect_as_stranger(&exporter.address);
            http::exchange(&mut stream, "GET", path, b"").0
        };
        for path in ["/", "/drift.json"] {
            eventually("localhost gets it", || exporter.get(path).0 == 200);
            assert_eq!(from_afar(path), status, "{path}");
        }
        for path in ["/metrics", "/healthz", "/readyz"] {
            assert_eq!(from_afar(path), 200, "{path}");
        }
    }
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_failed_round_leaves_no_old_series() {
    let (flux, folder) = (Flux::new(cluster(), "shop-stale"), TempDir::new().unwrap());
    flux.reconcile(FIRST, &[&route("shop-stale", "web")]);
    let token = folder.path().join("token");
    fs::write(&token, "any").unwrap();
    let istiod = Istiod::start(&[], &[]);
    let arguments = format!(
        "--only shop-stale {} --istiod-token-file {}",
        istiod.flag(),
        token.display()
    );
    let exporter = export(&arguments);
    exporter.series_with(r#"demarc_drift_objects{status="in-sync"} 1"#);

    fs::remove_file(token).unwrap();
    let series = exporter.series_with(r#"demarc_export_errors{part="drift"} 1"#);
    assert!(
        series.iter().all(|line| !line.starts_with("demarc_drift_")),
        "{series:?}"
    );
    let (status, why) = exporter.get("/drift.json");
    assert!(
        status == 503 && why.contains("cannot read"),
        "{status} {why}"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn an_audit_does_not_wait_for_its_interval_after_a_failure_or_a_change_of_policy() {
    let folder = TempDir::new().unwrap();
    let repository = folder.path().join("shop.yaml");
    fs::write(&repository, route("shop-soon", "web").to_string()).unwrap();
    let exporter = export(&format!(
        "--only shop-soon --objects-only --audit-interval 1h --repo shop={}",
        folder.path().display()
    ));
    exporter.series_with(r#"demarc_export_errors{part="audit"} 0"#);

    fs::write(&repository, "apiVersion: [").unwrap();
    let changed = committed(&format!("{POLICY}/policy.yaml"))
        + "\n---\n{apiVersion: demarc.dev/v1, kind: Tenant, metadata: {name: new}, spec: {namespaces: [new]}}";
    fs::write(exporter.folder.path().join("policy.yaml"), changed).unwrap();
    exporter.series_with(r#"demarc_export_errors{part="audit"} 1"#);

    fs::remove_file(repository).unwrap();
    exporter.series_with(r#"demarc_export_errors{part="audit"} 0"#);
}
