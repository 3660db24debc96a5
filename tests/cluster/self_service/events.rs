//! The warnings on a loop's write, as Events on that loop.

use serde_json::{Value, json};

use super::{await_round, cluster, exporter, plant_loop};
use crate::harness::Writer;
use crate::objects::{bare_route, object, with_metadata};
use crate::plant::plant;
use crate::starter::CONTROLLER;
use crate::support::{assert_has, eventually};

const SHOP: Writer = Writer::ServiceAccount("shop", "flux");
const ARGO: Writer = Writer::ServiceAccount("argocd", "argocd-application-controller");

fn of_flux(route: Value, namespace: &str) -> Value {
    let labels = json!({"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": namespace});
    with_metadata(route, json!({"labels": labels}))
}

fn of_argo(name: &str) -> Value {
    let id = format!("web:networking.istio.io/VirtualService:shop/{name}");
    with_metadata(
        bare_route("shop", name),
        json!({"annotations": {"argocd.argoproj.io/tracking-id": id}}),
    )
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_loop_hears_once_of_its_own_warnings_and_defaults_and_never_of_anothers() {
    let cluster = cluster();
    plant_loop(&cluster, "shop", Some("flux"), &["shop_bare"]);
    plant_loop(&cluster, "books-a", None, &["books-a_web"]);
    plant_loop(&cluster, "flux-system", None, &["shop_guest"]);
    plant_loop(&cluster, "zzzvault", Some("flux"), &[]);
    let spec = json!({"project": "default", "destination": {"server": "https://kubernetes.default.svc", "namespace": "shop"}});
    plant(
        &cluster,
        [object(
            "argoproj.io/v1alpha1",
            "Application",
            "argocd",
            "web",
            spec,
        )],
    );
    let resources = ["synced", "copied"].map(|name| json!({"group": "networking.istio.io", "kind": "VirtualService", "namespace": "shop", "name": name}));
    cluster
        .kubectl(CONTROLLER)
        .patch(
            "application web -n argocd",
            &json!({"status": {"resources": resources}}),
        )
        .assert_succeeded();
    let apply = |writer: Writer, manager: &str, route: Value| {
        let command = format!("apply --server-side --field-manager={manager}");
        cluster
            .kubectl(writer)
            .send(&command, &route)
            .assert_succeeded()
            .assert_says("[route/timeout]");
    };
    let flux = "kustomize-controller";
    apply(SHOP, flux, of_flux(bare_route("shop", "bare"), "shop"));
    apply(
        Writer::ServiceAccount("books-a", "default"),
        flux,
        of_flux(bare_route("books-a", "web"), "books-a"),
    );
    apply(ARGO, "argocd-controller", of_argo("synced"));
    // These have the marks of other teams' loops, two of which even declare the object.
    apply(
        SHOP,
        flux,
        of_flux(bare_route("shop", "guest"), "flux-system"),
    );
    apply(SHOP, flux, of_flux(bare_route("shop", "stray"), "zzzvault"));
    apply(SHOP, "argocd-controller", of_argo("copied"));

    let exporter = exporter(&cluster, "--events --interval 1s");
    let events = || {
        let command = "get events -A --field-selector source=demarc -o json";
        cluster.kubectl(Writer::Admin).run(command).json()["items"].take()
    };
    eventually("there are Events", || {
        events().as_array().unwrap().len() >= 3
    });
    let first = events();
    let expected = [
        ("argocd", "Warned", "shop/synced"),
        ("books-a", "Patched", "books-a/web"),
        ("shop", "Warned", "shop/bare"),
    ];
    assert_eq!(first.as_array().unwrap().len(), 3, "{first:#}");
    for (event, (namespace, reason, route)) in first.as_array().unwrap().iter().zip(expected) {
        assert_eq!(
            [&event["involvedObject"]["namespace"], &event["reason"]],
            [namespace, reason]
        );
        assert_has(
            event["message"].as_str().unwrap(),
            &format!("VirtualService {route}: [route/timeout] spec.http[0].timeout: "),
        );
    }
    let described = cluster
        .kubectl(Writer::Admin)
        .run("describe kustomization apps -n shop");
    assert_has(&described.stdout, "[route/timeout]");

    let route = of_flux(bare_route("shop", "bare"), "shop");
    let again = format!("apply --server-side --dry-run=server --field-manager={flux}");
    cluster
        .kubectl(SHOP)
        .send(&again, &route)
        .assert_succeeded();
    await_round(&exporter, "drift");
    assert_eq!(events(), first);
}
