//! What demarc removes after a loop has gone, and what it must leave.

use serde_json::{Value, json};

use super::config_map;
use super::loops::Tool::{HelmRelease, Kustomization};
use super::world::{World, with_cache};
use crate::objects::deployment;

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_claimed_value_stays_when_the_loop_that_lost_it_goes() {
    let mut world = World::new(
        with_cache(),
        config_map("shop", "shared-claimed", json!({})),
    );
    world.start(Kustomization, "data", json!({}));
    world
        .api("data")
        .patch(&world.path, &json!({"data": {"limit": "5"}}))
        .unwrap();
    // As a default of demarc's, the value has no field manager.
    world
        .api("data")
        .patch(&world.path, &json!({"metadata": {"managedFields": [{}]}}))
        .unwrap();
    let release = world.start(
        HelmRelease,
        "security",
        json!({"data": {"limit": "9", "own": "1"}}),
    );
    world.delete(&release);
    world.age();
    world.assert_settles();
    assert_eq!(world.stored()["data"], json!({"limit": "5"}));
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_volume_stays_while_a_container_that_someone_else_keeps_mounts_it() {
    let mut world = World::new(with_cache(), deployment("shop", "mounted"));
    let pod = |spec: Value| json!({"spec": {"template": {"spec": spec}}});
    let helper = json!({"name": "helper", "image": "helper:1", "volumeMounts": [{"name": "v", "mountPath": "/v"}]});
    let containers = json!([{"name": "app", "image": "example.com/app:1"}, helper]);
    let manifest =
        pod(json!({"containers": containers, "volumes": [{"name": "v", "emptyDir": {}}]}));
    let release = world.start(HelmRelease, "data", manifest);
    let mut image = pod(json!({"containers": [{"name": "helper", "image": "helper:2"}]}));
    json_patch::merge(
        &mut image,
        &json!({"apiVersion": "apps/v1", "kind": "Deployment"}),
    );
    world
        .api("platform")
        .apply(&world.path, "fieldManager=updater", &image)
        .unwrap();
    world.start(Kustomization, "data", json!({}));
    world.delete(&release);
    world.age();
    world.assert_settles();
    assert_eq!(
        world.stored()["spec"]["template"]["spec"]["volumes"][0]["name"],
        "v"
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_loop_that_applies_on_the_client_takes_the_marks_from_the_one_before() {
    let mut world = World::new(with_cache(), config_map("shop", "shared-client", json!({})));
    let old = world.start(Kustomization, "data", json!({}));
    let marks = json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "web:/ConfigMap:shop/shared-client"}}});
    world
        .api("platform")
        .patch(
            &format!("{}?fieldManager=argocd-controller", world.path),
            &marks,
        )
        .unwrap();
    world.commit(&old, None);
    assert!(world.named(&old).is_ready && !world.stored().is_null());
}
