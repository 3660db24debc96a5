//! Two loops that share a field manager, as all of Flux's do, apply one Namespace.

use serde_json::json;

use crate::harness::{Cluster, Options, Writer};
use crate::objects::{merged, namespace};

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_second_loop_that_omits_the_mesh_label_lands_and_then_writes_nothing() {
    let cluster = Cluster::exclusive(Options {
        policy: "tests/cases/arbitration/policy",
        ..super::OPTIONS
    });
    let apply = |team: &'static str, labels| {
        let manifest = merged(namespace("books"), json!({"metadata": {"labels": labels}}));
        let command = "apply --server-side --force-conflicts --field-manager=kustomize-controller";
        cluster
            .kubectl(Writer::ServiceAccount("loops", team))
            .send(command, &manifest)
    };
    let stored = || cluster.kubectl(Writer::Admin).get("namespace books");
    let second_loop = || {
        apply(
            "security",
            json!({"istio-injection": null, "scan": "weekly"}),
        )
        .assert_warned(&[("zone/platform", "metadata.labels[istio-injection]")]);
    };
    apply("platform", json!({"istio-injection": "enabled"})).assert_admitted();
    second_loop();
    let settled = stored();
    assert_eq!(settled["metadata"]["labels"]["istio-injection"], "enabled");
    assert_eq!(settled["metadata"]["labels"]["scan"], "weekly");
    second_loop();
    assert_eq!(stored(), settled);
}
