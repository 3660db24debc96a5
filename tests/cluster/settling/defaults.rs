//! A Claim's `default`, on Namespaces that are made with no manifest.

use serde_json::json;

use super::{PERSON, kubectl};

#[track_caller]
fn assert_has_defaults(name: &str) {
    let metadata = &kubectl(PERSON).get(&format!("namespace {name}"))["metadata"];
    let labels = ["istio-injection", "pod-security.kubernetes.io/enforce"]
        .map(|key| &metadata["labels"][key]);
    assert_eq!(labels, ["enabled", "restricted"]);
    assert_eq!(
        metadata["annotations"]["example.com/cost-centre"],
        "unassigned"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn kubectl_creates_an_enrolled_namespace_with_securitys_labels() {
    kubectl(PERSON)
        .run("create namespace shop-new-kubectl")
        .assert_succeeded()
        .assert_says("for security");
    assert_has_defaults("shop-new-kubectl");
    let weaker =
        json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "privileged"}}});
    kubectl(PERSON)
        .patch("namespace shop-new-kubectl", &weaker)
        .assert_says("put back");
    assert_has_defaults("shop-new-kubectl");
}

mod helm {
    use super::{PERSON, assert_has_defaults, kubectl};

    #[test]
    #[ignore = "needs a control plane: run `make test`"]
    fn creates_an_enrolled_namespace_with_securitys_labels() {
        let install = "install web tests/cluster/claims/chart -n shop-new-helm --create-namespace --set replicas=1,tag=1";
        kubectl(PERSON).helm(install).assert_succeeded();
        assert_has_defaults("shop-new-helm");
        kubectl(PERSON)
            .helm(&install.replace("web", "api"))
            .assert_succeeded();
        assert_has_defaults("shop-new-helm");
    }
}
