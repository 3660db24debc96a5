//! `demarc map` and `demarc diff` on a cluster.

use std::fs;

use serde_json::{Value, json};

use crate::harness::run;
use crate::inventory::{BULK, INVENTORY, POLICY, exclusive, findings, policy_with};
use crate::objects::deployment;
use crate::plant::{plant, plant_loop};
use crate::support::assert_has;
use crate::support::browser::Browser;

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn map_shows_which_loops_share_an_object() {
    let map = run(&format!(
        "map --policy {POLICY} -o json {}",
        INVENTORY.auditor
    ))
    .exits(1)
    .report();
    let entry = |name: &str| {
        map["objects"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["object"] == name)
            .unwrap()
    };
    let web = entry("Deployment shop/web");
    let teams = [&web["declaredBy"][0]["team"], &web["declaredBy"][1]["team"]];
    assert_eq!(
        (teams.map(Value::as_str), &web["boundary"]),
        ([Some("security"), Some("shop")], &json!("declared"))
    );
    assert_eq!(
        [
            &web["fields"][0]["owner"]["team"],
            &web["fields"][0]["value"]
        ],
        ["security", "gold"]
    );
    let shared = entry("ConfigMap shop/shared");
    assert_eq!(shared["boundary"], "assumed");
    assert_has(shared["suggestedClaim"].as_str().unwrap(), "kind: Claim");
    let overlap = map["overlaps"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["lower"] == "shop")
        .unwrap();
    assert_eq!(
        [
            &overlap["higher"],
            &overlap["declared"],
            &overlap["assumed"]
        ],
        [&json!("security"), &json!(1), &json!(1)]
    );
    assert_eq!(map["errors"], json!([]));
    assert_eq!(findings(&map, "route/timeout").len(), 2 * BULK + 2);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn map_and_diff_are_incomplete_where_a_list_is_forbidden() {
    let map = run(&format!(
        "map --policy {POLICY} -o json {}",
        INVENTORY.outsider
    ))
    .exits(2)
    .report();
    assert_has(&map["errors"].to_string(), "cannot list Deployment.apps");
    let diff = run(&format!(
        "diff --base {POLICY} --policy {POLICY} {}",
        INVENTORY.outsider
    ))
    .exits(2);
    assert_has(&diff.stdout, "### Incomplete");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn diff_shows_what_a_change_does_to_stored_objects() {
    let diff = |old: &str, new: &str| {
        let changed = policy_with(old, new);
        run(&format!(
            "diff --base {POLICY} --policy {} {}",
            changed.path().display(),
            INVENTORY.auditor
        ))
    };
    let moved = diff("hosts: [shop.example.com]", "hosts: []")
        .exits(1)
        .stdout;
    assert_has(&moved, "1 newly refused, 0 newly admitted, 0 fields");
    assert_has(
        &moved,
        "| `VirtualService shop/flux` | `isolation/host` | `spec.hosts[0]` |",
    );
    let handed = diff(
        "security\n  match: {kinds: [Deployment",
        "platform\n  match: {kinds: [Deployment",
    )
    .exits(1)
    .stdout;
    // Neither loop of shop/web may set that label any more.
    assert_has(&handed, "1 newly refused, 0 newly admitted, 1 field with");
    assert_has(&handed, "could not be created again: platform");
    assert_has(
        &handed,
        "| `metadata.labels[security.example.com/tier]` | `security` | `platform` |",
    );
}

#[test]
#[ignore = "needs a control plane and chromium: run `make test`"]
fn the_page_finds_loops_and_takes_no_lifecycle_claim_for_a_boundary() {
    let (cluster, folder) = (exclusive(), tempfile::tempdir().unwrap());
    let spec =
        json!({"authority": "security", "match": {"kinds": ["ConfigMap"]}, "lifecycle": true});
    let claim = json!({"apiVersion": "demarc.dev/v1", "kind": "Claim", "metadata": {"name": "kept"}, "spec": spec});
    fs::write(folder.path().join("kept.yaml"), claim.to_string()).unwrap();
    let labels = json!({"kustomize.toolkit.fluxcd.io/name": "shop"});
    let metadata = json!({"namespace": "shop", "name": "shared", "labels": labels});
    let shared = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"mode": "a"}});
    plant(&cluster, [shared, deployment("shop", "scanner")]);
    plant_loop(
        &cluster,
        "security",
        &["shop_shared__ConfigMap", "shop_scanner_apps_Deployment"],
    );
    plant_loop(&cluster, "shop", &["shop_shared__ConfigMap"]);
    let command = format!(
        "map --policy {POLICY} --policy {} {}",
        folder.path().display(),
        cluster.kubeconfig_flag()
    );

    let page = folder.path().join("map.html");
    fs::write(&page, run(&format!("{command} -o html")).stdout).unwrap();
    let mut browser = Browser::showing(&format!("file://{}", page.display()));
    assert_has(
        &browser.rows("#boundaries")[0],
        "ConfigMap shop/shared | assumed",
    );
    for (words, first) in [
        ("scanner", "Deployment shop/scanner | Object | security"),
        (
            "flux-system/security",
            "Kustomization flux-system/security | Loop | security",
        ),
        (
            "ks/security",
            "Kustomization flux-system/security | Loop | security",
        ),
    ] {
        browser.search(words);
        assert_has(&browser.rows("main")[0], first);
    }
    browser.navigate("document.querySelector('main a').click()");
    assert_eq!(browser.rows("#objects").len(), 2);

    browser.open("object=ConfigMap shop/shared");
    fs::write(
        folder.path().join("pasted.yaml"),
        browser.text("#suggestion pre"),
    )
    .unwrap();
    assert_has(&run(&command).stdout, "ConfigMap shop/shared (declared)");
}
