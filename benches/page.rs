//! How long the map's page takes to open, and to show each view, with 1,000 tenants.

#[path = "../tests/support/browser.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod browser;

use std::fs;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use self::browser::Browser;
use crate::process;
use crate::report::{self, Goal};
use crate::rounds::{ROUNDS, median};
use crate::workload::route::Write;
use crate::workload::{self, TENANTS, Tenant};

/// A VirtualService of five routes, a Deployment with its Service, and a policy that admits the gateway.
fn manifests(tenant: Tenant) -> [Value; 4] {
    let (route, labels) = (Write::by(tenant).manifest(), json!({"app": "web"}));
    let metadata = json!({"name": "web", "namespace": route["metadata"]["namespace"]});
    let object = |version: &str, kind: &str, spec: Value| json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec});
    let rules = json!([{"from": [{"source": {"namespaces": ["istio-ingress"]}}]}]);
    [
        object(
            "apps/v1",
            "Deployment",
            json!({"template": {"metadata": {"labels": labels}}}),
        ),
        object(
            "v1",
            "Service",
            json!({"selector": labels, "ports": [{"port": 80}]}),
        ),
        object(
            "security.istio.io/v1",
            "AuthorizationPolicy",
            json!({"selector": {"matchLabels": labels}, "rules": rules}),
        ),
        route,
    ]
}

pub fn run() -> Result<()> {
    let (policy, folder) = (workload::policy(TENANTS, &[])?, tempfile::tempdir()?);
    let all = Value::from_iter((0..TENANTS).map(Tenant).flat_map(manifests));
    fs::write(folder.path().join("all.json"), all.to_string())?;
    let (mut command, start) = (process::demarc(), Instant::now());
    command
        .args([
            "map",
            "--repo=platform=all.json",
            "--output=html",
            "--policy",
        ])
        .arg(policy.path());
    let page = command.current_dir(&folder).output()?.stdout;
    let mut rows = vec![(
        "`demarc map`".to_owned(),
        start.elapsed().as_secs_f64() * 1e3,
    )];
    fs::write(folder.path().join("map.html"), &page)?;

    let (tenant, url) = (
        Tenant(700),
        format!("file://{}/map.html", folder.path().display()),
    );
    let [host, _] = tenant.hosts();
    let views = [
        ("Teams", "tenants".to_owned(), "team-00000"),
        ("One tenant", "team=team-00700".to_owned(), &host),
        (
            "What serves a host",
            format!("route={host}/api/1/"),
            "VirtualService",
        ),
        (
            "Who may call a service",
            format!("object=Service {}/web", tenant.namespace()),
            "refused",
        ),
        (
            "The first search",
            "search=team-007".to_owned(),
            "team-00700",
        ),
    ];
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let mut browser = Browser::showing("about:blank");
        let mut times = vec![timed(&mut browser, "What needs attention", |it| {
            it.load("Page.navigate", json!({"url": url}))
        })?];
        for (_, view, expected) in &views {
            times.push(timed(&mut browser, expected, |it| it.open(view))?);
        }
        rounds.push(times);
    }
    let names = ["Opening the page"]
        .into_iter()
        .chain(views.iter().map(|(name, ..)| *name));
    rows.extend(
        names
            .enumerate()
            .map(|(step, name)| (name.to_owned(), median(rounds.iter().map(|it| it[step])))),
    );
    println!(
        "{TENANTS} tenants, a page of {:.1} MB.\n",
        page.len() as f64 / 1e6
    );
    report::table(
        ["Step", "Time (ms)"],
        rows.iter()
            .map(|(name, time)| [name.clone(), format!("{time:.0}")]),
    );
    report::ratios(&[("Opening the page / 1 s", rows[1].1 / 1e3, Goal::AtMost(1.0))]);
    Ok(())
}

/// The milliseconds until the view is laid out.
fn timed(browser: &mut Browser, expected: &str, step: impl FnOnce(&mut Browser)) -> Result<f64> {
    let start = Instant::now();
    step(browser);
    let text = browser.text("main");
    ensure!(text.contains(expected), "the page lacks {expected}: {text}");
    Ok(start.elapsed().as_secs_f64() * 1e3)
}
