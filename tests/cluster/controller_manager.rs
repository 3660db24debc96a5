//! The real controllers, under the names that they really write with.
//!
//! `scripts/test` leaves this module out, by name, where there is no kube-controller-manager.

use crate::harness::{Options, eventually};
use crate::objects::{deployment, namespace, sidecar};
use crate::starter::{self, PLATFORM, SHOP};

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn accepts_the_controllers_work_while_demarc_is_down() {
    let mut cluster = starter::start(Options { controller_manager: true, ..starter::OPTIONS });
    let (shop, platform) = (cluster.kubectl(SHOP), cluster.kubectl(PLATFORM));
    shop.send("create", &deployment("shop", "web")).assert_admitted();
    shop.send("create", &namespace("shop-pr-1")).assert_admitted();
    platform.send("create", &sidecar("shop-pr-1", "default")).assert_admitted();
    let pods = "get pods -n shop -o name";
    let mut first = String::new();
    eventually("the Deployment has a Pod", || {
        first = shop.run(pods).stdout;
        !first.is_empty()
    });
    // The namespace controller waits some seconds before it empties a Namespace.
    shop.run("delete namespace shop-pr-1 --wait=false").assert_admitted();

    cluster.demarc.down();
    let shop = cluster.kubectl(SHOP);
    cluster.kubectl(starter::CONTROLLER).run(&format!("delete -n shop {first}")).assert_admitted();
    eventually("the Pod is replaced", || {
        let now = shop.run(pods).stdout;
        !now.is_empty() && now != first
    });
    eventually("the Namespace is gone, with the platform's Sidecar in it", || {
        shop.get("namespace shop-pr-1").is_null()
    });
}
