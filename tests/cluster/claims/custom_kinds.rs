//! Claimed kinds that demarc learns of from discovery.

use serde_json::json;

use super::{FIELD, LIFECYCLE, ML, cluster, force, kubectl, stored};
use crate::harness::Writer;

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn registration_takes_an_irregular_plural_and_its_scale_from_discovery() {
    let registration = cluster()
        .demarc
        .registration(&[&cluster().kubeconfig_flag()]);
    assert_eq!(registration.assert_succeeded().stderr, "");
    let lists = |resource: &str| {
        registration
            .stdout
            .lines()
            .any(|line| line.trim() == format!("- {resource}"))
    };
    assert_eq!(
        ["corpora", "corpora/scale", "pools"].map(lists),
        [true; 3],
        "{registration}"
    );
    assert_eq!(
        ["corpuses", "pools/scale"].map(lists),
        [false; 2],
        "{registration}"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn registration_without_a_cluster_says_what_it_guessed() {
    let registration = cluster().demarc.registration(&[]);
    registration
        .assert_succeeded()
        .assert_says("guessed that the resource of Corpus.ml.example.com is corpuses");
    assert!(!registration.stdout.contains("corpora"));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn guards_a_cluster_scoped_custom_kind() {
    let pool = |spec| json!({"apiVersion": "compute.example.com/v1", "kind": "Pool", "metadata": {"name": "a"}, "spec": spec});
    let (owners, others) = (
        pool(json!({"gpus": 8})),
        pool(json!({"gpus": 1, "zone": "west"})),
    );
    force(Writer::Admin, "admin", &others).assert_denied(LIFECYCLE);
    force(ML, "ml", &owners).assert_admitted();
    force(Writer::Admin, "admin", &others).assert_warned(&[(FIELD, "spec.gpus")]);
    assert_eq!(stored(&owners)["spec"], json!({"gpus": 8, "zone": "west"}));
    kubectl(Writer::Admin)
        .run("delete pools --all")
        .assert_denied(LIFECYCLE);
    kubectl(ML).run("delete pools --all").assert_admitted();
}
