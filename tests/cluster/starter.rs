//! Clusters on the starter policy, and the writers that it knows.

use std::sync::LazyLock;

use crate::harness::{Cluster, Kubectl, Options, Writer};

pub const PLATFORM: Writer = Writer::ServiceAccount("flux-system", "platform");
pub const SHOP: Writer = Writer::ServiceAccount("shop", "flux");
pub const PAYMENTS: Writer = Writer::ServiceAccount("payments", "flux");
/// No rule applies to it, so it can plant an object that is older than the policy.
pub const CONTROLLER: Writer = Writer::User("system:kube-controller-manager", &[]);

pub const OPTIONS: Options = Options {
    policy: "policies",
    discovery: false,
    registration: &[],
};

/// A cluster for one test alone, with the platform's baseline and the tenants' Namespaces.
pub fn exclusive(options: Options) -> Cluster {
    with_baseline(Cluster::exclusive(options))
}

fn with_baseline(cluster: Cluster) -> Cluster {
    for (writer, path) in [
        (PLATFORM, "manifests/platform"),
        // With no controller to count what is used, the baseline's quotas would refuse every Service.
        (PLATFORM, "manifests/baseline -l demarc.dev/baseline=mesh"),
        (SHOP, "manifests/tenants/shop/00-namespace.yaml"),
        (PAYMENTS, "manifests/tenants/payments/00-namespace.yaml"),
    ] {
        let command = format!("apply -f {path}");
        cluster.kubectl(writer).run(&command).assert_admitted();
    }
    cluster
}

/// kubectl on the cluster that most tests share. Each must use object names of its own.
pub fn kubectl(writer: Writer) -> Kubectl<'static> {
    static SHARED: LazyLock<Cluster> = LazyLock::new(|| with_baseline(Cluster::shared(OPTIONS)));
    SHARED.kubectl(writer)
}
