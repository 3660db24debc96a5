//! Whom the page says to ask, and with what limits it shows a Claim or an Exception.

use serde_json::json;

use super::page;
use crate::example::{MAP, claim, example, object};
use crate::support::browser::Browser;
use crate::{Folder, assert_has, assert_lacks, items};

fn exception(name: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: demarc.dev/v1, kind: Exception, metadata: {{name: {name}}}, spec: {spec}}}\n"
    )
}

/// The example, with Claims on the labels of Namespaces. Each is a name, a team and its other terms.
fn with_claims(claims: &[(&str, &str, &str)]) -> Folder {
    let folder = example();
    let documents = claims.iter().map(|(name, team, terms)| {
        claim(
            name,
            &format!("{{authority: {team}, match: {{kinds: [Namespace]}}, {terms}}}"),
        )
    });
    folder.write("policy/more.yaml", documents.collect::<String>());
    folder
}

pub fn results(browser: &mut Browser, words: &str) -> Vec<String> {
    browser.search(words);
    browser.rows("main")
}

#[track_caller]
pub fn assert_first(browser: &mut Browser, words: &str, start: &str) {
    let rows = results(browser, words);
    assert!(
        rows.first().is_some_and(|row| row.starts_with(start)),
        "{words}: not {start}: {rows:#?}"
    );
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn asks_the_team_that_wrote_an_object_in_anothers_namespace() {
    let folder = example();
    let spec =
        "spec: {hosts: [status.shop.example.com], http: [{route: [{destination: {host: web}}]}]}";
    folder.write(
        "platform/status.yaml",
        object("networking.istio.io/v1", "VirtualService", "status", spec),
    );
    let mut browser = page(&folder);
    assert_first(
        &mut browser,
        "no-admin",
        "AuthorizationPolicy shop/no-admin | Object | security #security |",
    );
    assert_first(
        &mut browser,
        "status.shop.example.com",
        "status.shop.example.com | Host | platform #platform-help |",
    );
    browser.open("object=AuthorizationPolicy shop/no-admin");
    assert_has(&browser.text("main dl"), "Whom to ask\nsecurity #security");
    for (view, start) in [
        (
            "object=VirtualService shop/status",
            "VirtualService shop/status",
        ),
        ("team=platform", "ResourceQuota"),
    ] {
        browser.open(view);
        let rows = browser.rows("#findings");
        assert_has(
            rows.iter().find(|row| row.contains(start)).unwrap(),
            "| platform #platform-help |",
        );
    }
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn a_claim_that_excepts_a_field_comes_after_its_owner() {
    let mut browser = page(&example());
    let rows = results(&mut browser, "requests.storage");
    assert_has(&rows[0], "storage | Claim | data #data-platform |");
    assert_has(&rows[1], "quotas | Claim |  | leaves this field out");
    assert_has(
        &rows[2],
        "ResourceQuota shop/compute | Object | data #data-platform |",
    );
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn names_the_owner_that_who_names_and_says_who_is_outranked() {
    let folder = with_claims(&[
        ("backup-data", "data", "labels: ['backup.example.com/*']"),
        (
            "backup-security",
            "security",
            "labels: ['backup.example.com/*'], except: {labels: [backup.example.com/schedule]}",
        ),
        ("a-trial", "security", "labels: [cost], mode: warn"),
        ("cost", "data", "labels: [cost]"),
        ("a-old", "security", "labels: [legacy], mode: 'off'"),
        ("legacy-label", "data", "labels: [legacy]"),
        ("tiers", "platform", "labels: ['tier-?']"),
        (
            "net",
            "security",
            "fields: [\"$.metadata.labels['network-zone']\"]",
        ),
        ("injection", "data", "labels: [istio-injection]"),
    ]);
    let mut browser = page(&folder);
    for key in [
        "backup.example.com/policy",
        "backup.example.com/schedule",
        "cost",
        "legacy",
        "tier-a",
        "network-zone",
        "istio-injection",
    ] {
        let question = format!("Namespace/shop metadata.labels[{key}]");
        let answer = folder
            .run(&format!("who --policy policy {question}"))
            .stdout;
        let owner = answer
            .split_once("owner: ")
            .unwrap()
            .1
            .split([' ', ','])
            .next()
            .unwrap();
        for words in [key, &question] {
            let rows = results(&mut browser, words);
            assert!(
                rows[0].split(" | ").nth(2).unwrap().starts_with(owner),
                "{words}: {answer} {rows:#?}"
            );
        }
    }
    let rows = results(&mut browser, "backup.example.com/policy");
    assert_has(&rows[1], "backup-data | Claim | security #security |");
    assert_has(&rows[1], "yields to backup-security of security");
    assert_lacks(
        &results(&mut browser, "backup.example.com/schedule")[0],
        "yields",
    );
    assert_eq!(results(&mut browser, "tier-ab"), Vec::<String>::new());
    browser.open("claim=backup-data");
    assert_has(
        &browser.text("main dl"),
        "yields to backup-security of security where both cover a value",
    );
    browser.open("claim=a-trial");
    assert_has(&browser.text("main dl"), "yields to cost of data");
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn a_claim_is_shown_with_its_limits() {
    let folder = with_claims(&[
        ("old", "data", "labels: [legacy], mode: 'off'"),
        ("kept", "data", "labels: [team], when: held"),
        ("first", "data", "labels: [born], onCreate: allow"),
    ]);
    let selector = "{matchExpressions: [{key: env, operator: NotIn, values: [dev, test]}]}";
    let spec = format!(
        "{{authority: data, match: {{kinds: [ConfigMap], selector: {selector}}}, fields: [$.data.url]}}"
    );
    folder.write("policy/live.yaml", claim("live", &spec));
    let spec = "{rules: [ownership/field], authorities: [shop], labels: [born], reason: It moves.}";
    folder.write("policy/move.yaml", exception("move", spec));
    let mut browser = page(&folder);
    for (words, name, limit) in [
        ("legacy", "old", "not enforced: off"),
        (
            "metadata.labels[team]",
            "kept",
            "only where its owner has set the value",
        ),
        (
            "born",
            "first",
            "whoever creates the object sets the first value",
        ),
        ("born", "first", "can be lifted by move"),
        (
            "data.url",
            "live",
            "whose label env is absent or is not dev or test",
        ),
    ] {
        assert_has(&results(&mut browser, words)[0], limit);
        browser.open(&format!("claim={name}"));
        assert_has(&browser.text("main dl"), limit);
    }
    assert_lacks(&browser.text("main dl"), "lifted");
    assert_first(&mut browser, "legacy", "old | Claim |  |");
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn an_exception_is_found_and_shown_with_its_limits() {
    let folder = example();
    let spec = "{rules: [route/timeout], subjects: [{kind: ServiceAccount, namespace: flux-system, name: data}], \
                operations: [UPDATE], fields: ['$.spec.http[*].timeout'], values: [1h], reason: Exports are slow.}";
    folder.write("policy/exports.yaml", exception("exports", spec));
    let text = "lifts route/timeout on any object, only for system:serviceaccount:flux-system:data, only on UPDATE, \
                only at spec.http[*].timeout, only with the value \"1h\". Exports are slow.";
    let mut browser = page(&folder);
    assert_first(
        &mut browser,
        "exports",
        &format!("exports | Exception | platform #platform-help | {text}"),
    );
    for view in ["exception=exports", "team=data", "claims"] {
        browser.open(view);
        assert_has(&browser.text("main"), text);
    }
}

#[test]
fn a_tenants_page_has_only_its_own_part_of_the_limits() {
    let folder = example();
    let subjects =
        "[{kind: ServiceAccount, namespace: shop, name: flux}, {kind: User, name: zzuser}]";
    let spec = format!(
        "{{rules: [route/timeout], authorities: [payments], subjects: {subjects}, values: [zzvalue], reason: zzreason}}"
    );
    folder.write("policy/both.yaml", exception("both", &spec));
    let selector = "{matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [shop, zzspare]}]}";
    let spec = format!(
        "{{authority: data, match: {{kinds: [Namespace], selector: {selector}}}, labels: [tier]}}"
    );
    folder.write("policy/tiers.yaml", claim("tiers", &spec));
    let run = folder.run(&format!("{MAP} --tenant shop -o html"));
    for secret in ["zzuser", "zzvalue", "zzreason", "zzspare"] {
        assert_lacks(&run.stdout, secret);
    }
    run.prints("only for system:serviceaccount:shop:flux, only with the value (withheld)")
        .prints("is shop or (withheld)");
}

#[test]
#[ignore = "needs chromium: run `make test`"]
fn a_write_into_a_neighbours_namespace_is_a_denial_and_no_boundary() {
    let folder = example();
    let settings = |value: &str| {
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "api", "namespace": "payments"}, "data": {"url": value}}).to_string()
    };
    folder.write("application/api.json", settings("ours"));
    folder.write("payments/api.json", settings("theirs"));
    let command = format!("{MAP} --repo payments=payments");
    let map = folder.run(&format!("{command} -o json")).exits(1).json();
    let entry = items(&map["objects"])
        .iter()
        .find(|it| it["object"] == "ConfigMap payments/api")
        .unwrap();
    assert_eq!(
        json!([
            entry["boundary"],
            entry["suggestedClaim"],
            entry["refused"][0]["team"]
        ]),
        json!(["none", null, "shop"])
    );

    folder.write("map.html", folder.run(&format!("{command} -o html")).stdout);
    let mut browser = Browser::showing(&format!("file://{}", folder.path("map.html").display()));
    assert_lacks(&browser.text("#boundaries"), "payments/api");
    browser.open("object=ConfigMap payments/api");
    assert_has(
        &browser.text("main dl"),
        "Whom to ask\npayments #payments\nIn the zone",
    );
    assert_has(&browser.text("main dl"), "a write is denied");
    let finding = &browser.rows("#findings")[0];
    assert_has(finding, "deny zone/tenant");
    assert_has(finding, "| shop #shop |");
}
