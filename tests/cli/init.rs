use serde_json::json;

use crate::{Folder, assert_has, assert_lacks, items};

#[test]
fn a_blank_policy_passes_lint_and_only_records() {
    let folder = Folder::new();
    folder
        .run("init")
        .exits(0)
        .prints("demarc lint --policy policies");
    assert_eq!(
        folder.run("lint --policy policies -o json").exits(0).json()["problems"],
        json!([])
    );

    // The commented example is a valid Tenant.
    let tenants = std::fs::read_to_string(folder.path("policies/tenants.yaml")).unwrap();
    folder.write(
        "policies/tenants.yaml",
        tenants
            .split_once('\n')
            .unwrap()
            .1
            .replace("\n# ", "\n")
            .replace("# ---", "---"),
    );
    let route = crate::committed("manifests/examples/refused.yaml");
    let report = folder
        .pipe("check --policy policies -o json -", route)
        .exits(0)
        .json();
    assert_has(&report.to_string(), "route/timeout");
    assert!(
        items(&report["findings"])
            .iter()
            .all(|finding| finding["action"] == "audit")
    );
}

#[test]
fn takes_the_root_namespace() {
    let folder = Folder::new();
    folder.run("init new/policy --root-namespace mesh").exits(0);
    folder.run("lint --policy new/policy").exits(0);
    assert_has(
        &std::fs::read_to_string(folder.path("new/policy/mesh.yaml")).unwrap(),
        "rootNamespace: \"mesh\"",
    );
}

#[test]
fn leaves_an_existing_policy_alone() {
    let folder = Folder::new();
    folder
        .run("init policy")
        .exits(2)
        .complains("is already there");
    assert_eq!(
        std::fs::read_to_string(folder.path("policy/mesh.yaml")).unwrap(),
        crate::MESH
    );
}

#[test]
fn writes_nothing_without_the_cluster_that_it_was_to_read() {
    let folder = Folder::new();
    folder.run("init draft --kubeconfig absent").exits(2);
    assert!(!folder.path("draft").exists());
}

#[test]
fn asks_for_a_way_in_unless_it_is_given_one() {
    let folder = Folder::new();
    folder
        .run("init asked")
        .exits(0)
        .prints("1. Who may get in");
    let told = folder
        .run("init told --break-glass on-call --break-glass oidc:sre")
        .exits(0);
    assert_lacks(&told.stdout, "To decide");
    folder.run("lint --policy told").exits(0);
    let text = std::fs::read_to_string(folder.path("told/mesh.yaml")).unwrap();
    let mesh: serde_json::Value = serde_saphyr::from_str(&text).unwrap();
    assert_eq!(mesh["spec"]["mode"], "audit");
    assert_eq!(
        mesh["spec"]["breakGlass"],
        json!([{"kind": "Group", "name": "oidc:sre"}, {"kind": "Group", "name": "on-call"}])
    );
    for crowd in ["*", "system:authenticated", "system:serviceaccounts:shop"] {
        folder
            .run(&format!("init open --break-glass {crowd}"))
            .exits(2)
            .complains("name one group of people");
    }
}
