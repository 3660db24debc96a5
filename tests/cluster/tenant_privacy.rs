//! A tenant's audit and map of a cluster hold nothing of a neighbour's. The neighbour's own things have `zzz` in their names.

use std::fs;

use serde_json::json;

use crate::inventory::{POLICY, exclusive};
use crate::objects::{bare_route, merged, namespace, route};
use crate::plant::{plant, plant_loop};
use crate::support::{assert_has, assert_lacks, binary};

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn no_report_has_anything_of_a_neighbour() {
    let (cluster, folder) = (exclusive(), tempfile::tempdir().unwrap());
    let spec = json!({
        "contact": "#zzzcontact", "namespaces": ["zzzvault"], "hosts": ["zzzhost.shop.example.com"],
        "subjects": [{"kind": "ServiceAccount", "namespace": "flux-system", "name": "zzzloop"}],
    });
    let tenant = json!({"apiVersion": "demarc.dev/v1", "kind": "Tenant", "metadata": {"name": "zzzbank"}, "spec": spec});
    fs::write(folder.path().join("tenant.yaml"), tenant.to_string()).unwrap();
    let repo = tempfile::Builder::new()
        .prefix("zzzrepo")
        .tempdir()
        .unwrap();
    fs::write(repo.path().join("zzzbroken.yaml"), "apiVersion: [zzzsyntax").unwrap();

    plant(&cluster, ["zzzvault", "zzzunassigned"].map(namespace));
    let wide = merged(
        route("shop", "wide"),
        json!({"spec": {"hosts": ["*.shop.example.com"]}}),
    );
    plant(
        &cluster,
        [
            wide,
            route("shop", "shared"),
            bare_route("zzzvault", "a"),
            bare_route("zzzunassigned", "a"),
        ],
    );
    let shared = "shop_shared_networking.istio.io_VirtualService";
    plant_loop(
        &cluster,
        "zzzloop",
        &[shared, "zzzvault_a_networking.istio.io_VirtualService"],
    );
    plant_loop(&cluster, "platform", &[shared]);

    let policy = format!("--policy {POLICY} --policy {}", folder.path().display());
    let output = |command: &str| {
        let line = format!("{command} {policy} {}", cluster.kubeconfig_flag());
        let output = std::process::Command::new(binary())
            .args(line.split_whitespace())
            .output()
            .unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let audits = ["human", "json", "sarif", "junit", "github", "openreports"]
        .map(|format| format!("audit -o {format}"));
    let others = [
        "map -o table",
        "map -o json",
        "map -o html",
        "audit --enforce",
        "audit --enforce -o json",
    ];
    let with_repo = format!("audit --repo zzzbank={}", repo.path().display());
    for command in audits
        .iter()
        .map(String::as_str)
        .chain(others)
        .chain([with_repo.as_str()])
    {
        assert_has(&output(command), "zzzvault");
        let own = output(&format!("{command} --tenant shop"));
        assert_lacks(&own, "zzz");
        assert_has(&own, "also covers (withheld) of another tenant.");
    }
    assert_has(
        &output("audit --enforce --tenant shop"),
        "another tenant writes this",
    );
}
