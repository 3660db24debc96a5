//! A cluster that several loops have written to, for the commands that only read one.
//!
//! No Flux or Argo CD runs. Their objects are planted with the status that they would have written.

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Cluster, Options, Writer};
use crate::objects::{
    bare_route, deployment, merged, namespace, network_policy, object, route, with_metadata,
};
use crate::plant::{plant, plant_loop};
use crate::support::eventually;

pub const POLICY: &str = "tests/cluster/inventory/policy";
/// More than one page of a list, and more findings than one Report holds.
pub const BULK: usize = 520;

const OPTIONS: Options = Options {
    policy: POLICY,
    discovery: true,
    registration: &[],
};

/// A cluster for one test alone, with the same policy, RBAC and teams' Namespaces as [`INVENTORY`].
pub fn exclusive() -> Cluster {
    with_teams(Cluster::exclusive(OPTIONS))
}

/// RBAC grants only what is bound: everything to the loops, and nothing to other users.
fn with_teams(cluster: Cluster) -> Cluster {
    for command in [
        "create clusterrolebinding loops --clusterrole=cluster-admin --user=system:kube-controller-manager \
         --group=system:serviceaccounts:flux-system --group=system:serviceaccounts:shop",
        "delete clusterrolebinding everyone",
    ] {
        cluster
            .kubectl(Writer::Admin)
            .run(command)
            .assert_succeeded();
    }
    plant(
        &cluster,
        ["istio-system", "flux-system", "shop", "payments"].map(namespace),
    );
    cluster
}

pub struct Inventory {
    pub cluster: Cluster,
    /// The `--kubeconfig` of a user who may list everything, and do nothing else.
    pub auditor: String,
    /// The `--kubeconfig` of a user who may list only Istio's networking kinds.
    pub outsider: String,
}

/// Tests share this cluster, so none may change what demarc reads in it.
pub static INVENTORY: LazyLock<Inventory> = LazyLock::new(|| {
    let cluster = with_teams(Cluster::shared(OPTIONS));
    plant_namespaces(&cluster);
    plant_routes(&cluster);
    plant_baselines(&cluster);
    plant_sources(&cluster);
    let [auditor, outsider] = [("auditor", "*"), ("outsider", "networking.istio.io")].map(|(user, group)| {
        let role = json!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": user},
            "rules": [{"apiGroups": [group], "resources": ["*"], "verbs": ["list"]}],
        });
        let admin = cluster.kubectl(Writer::Admin);
        admin.send("create", &role).assert_succeeded();
        admin.run(&format!("create clusterrolebinding {user} --clusterrole={user} --user={user}")).assert_succeeded();
        let can_list = format!("auth can-i list virtualservices --as={user}");
        eventually("the role is in force", || admin.run(&can_list).stdout == "yes\n");
        cluster.kubeconfig_flag_of(user)
    });
    Inventory {
        cluster,
        auditor,
        outsider,
    }
});

fn plant_namespaces(cluster: &Cluster) {
    let made_by = |name: &str, creator: &str| {
        let labels = json!({"kustomize.toolkit.fluxcd.io/name": creator, "kustomize.toolkit.fluxcd.io/namespace": "flux-system"});
        with_metadata(namespace(name), json!({"labels": labels}))
    };
    plant(
        cluster,
        [
            made_by("shop-bulk", "platform"),
            made_by("shop-recreated", "security"),
        ],
    );
    plant(
        cluster,
        ["istio-complete", "istio-configured", "istio-nearly"].map(namespace),
    );
}

fn plant_routes(cluster: &Cluster) {
    let serving = |namespace: &str, name: &str, hosts: Value| {
        merged(
            route(namespace, name),
            json!({"spec": {"hosts": hosts, "gateways": ["istio-system/public"]}}),
        )
    };
    let of_release = |name: &str| {
        let annotations =
            json!({"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": "shop"});
        with_metadata(route("shop", name), json!({"annotations": annotations}))
    };
    let owner = json!({"apiVersion": "example.com/v1", "kind": "Widget", "name": "web", "uid": "1", "controller": true});
    let owned = |route: Value| with_metadata(route, json!({"ownerReferences": [owner]}));
    let partner = json!({"hosts": ["api.partner.example"], "exportTo": ["."], "resolution": "DNS"});
    let tier = json!({"labels": {"security.example.com/tier": "gold"}});
    plant(
        cluster,
        [
            serving("shop", "flux", json!(["shop.example.com"])),
            owned(serving(
                "payments",
                "public",
                json!(["pay.example.com", "shop.example.com"]),
            )),
            owned(serving(
                "flux-system",
                "receiver",
                json!(["hooks.example.com"]),
            )),
            owned(object(
                "networking.istio.io/v1",
                "ServiceEntry",
                "payments",
                "partner",
                partner,
            )),
            owned(bare_route("shop", "bare")),
            owned(bare_route("shop", "stream")),
            route("shop", "argo"),
            route("shop", "unpruned"),
            route("shop", "stray"),
            of_release("helm"),
            of_release("uninstalled"),
            with_metadata(deployment("shop", "web"), tier),
            deployment("shop", "worker"),
            network_policy("shop", "stray"),
        ],
    );
    let routes =
        Value::from_iter((0..2).map(|_| json!({"route": [{"destination": {"host": "web"}}]})));
    let bulk = |n| {
        owned(merged(
            route("shop-bulk", &format!("r{n}")),
            json!({"spec": {"http": routes}}),
        ))
    };
    plant(cluster, (0..BULK).map(bulk));
}

/// Plants a baseline in several namespaces, each of which is the root namespace of one variant of the policy.
fn plant_baselines(cluster: &Cluster) {
    let security =
        |kind, namespace, spec| object("security.istio.io/v1", kind, namespace, "default", spec);
    let sidecar = |namespace, mode: &str| {
        let spec = json!({"outboundTrafficPolicy": {"mode": mode}});
        object(
            "networking.istio.io/v1",
            "Sidecar",
            namespace,
            "default",
            spec,
        )
    };
    let mesh_config = |namespace: &str| {
        json!({
            "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": "istio"},
            "data": {"mesh": "outboundTrafficPolicy:\n  mode: REGISTRY_ONLY\n"},
        })
    };
    let narrow = json!({"mtls": {"mode": "STRICT"}, "selector": {"matchLabels": {"app": "web"}}});
    let dry_run = json!({"annotations": {"istio.io/dry-run": "True"}});
    plant(
        cluster,
        [
            security(
                "PeerAuthentication",
                "istio-complete",
                json!({"mtls": {"mode": "STRICT"}}),
            ),
            security("AuthorizationPolicy", "istio-complete", json!({})),
            sidecar("istio-complete", "REGISTRY_ONLY"),
            mesh_config("istio-configured"),
            security("PeerAuthentication", "istio-nearly", narrow),
            with_metadata(
                security("AuthorizationPolicy", "istio-nearly", json!({})),
                dry_run,
            ),
            sidecar("istio-nearly", "ALLOW_ANY"),
            mesh_config("istio-nearly"),
        ],
    );
}

fn plant_sources(cluster: &Cluster) {
    let (web, shared) = ("shop_web_apps_Deployment", "shop_shared__ConfigMap");
    plant_loop(
        cluster,
        "platform",
        &[
            "_istio-system__Namespace",
            "_shop-bulk__Namespace",
            "_shop-recreated__Namespace",
        ],
    );
    plant_loop(cluster, "security", &[web, shared, "_payments__Namespace"]);
    plant_loop(
        cluster,
        "shop",
        &[
            web,
            shared,
            "shop_worker_apps_Deployment",
            "shop_flux_networking.istio.io_VirtualService",
        ],
    );
    let resource = |name: &str, requires_pruning: bool| json!({"group": "networking.istio.io", "kind": "VirtualService", "namespace": "shop", "name": name, "requiresPruning": requires_pruning});
    let status =
        json!({"status": {"resources": [resource("argo", false), resource("unpruned", true)]}});
    let revision = |name: &str, number: u8, status: &str| {
        let labels = json!({"owner": "helm", "name": name, "status": status});
        let name = format!("sh.helm.release.v1.{name}.v{number}");
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "shop", "name": name, "labels": labels}})
    };
    plant(
        cluster,
        [
            merged(
                object(
                    "argoproj.io/v1alpha1",
                    "Application",
                    "shop",
                    "web",
                    json!({}),
                ),
                status,
            ),
            revision("helm", 1, "deployed"),
            revision("uninstalled", 1, "superseded"),
            revision("uninstalled", 2, "uninstalled"),
        ],
    );
}

/// A copy of the policy with one text replaced.
pub fn policy_with(old: &str, new: &str) -> TempDir {
    let (text, folder) = (
        include_str!("inventory/policy/policy.yaml"),
        TempDir::new().unwrap(),
    );
    assert!(text.contains(old));
    fs::write(folder.path().join("policy.yaml"), text.replace(old, new)).unwrap();
    folder
}

/// The object and the message of each finding of a rule.
pub fn findings<'a>(report: &'a Value, rule: &str) -> Vec<(&'a str, &'a str)> {
    let of_rule = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["rule"] == rule);
    of_rule
        .map(|finding| {
            (
                finding["object"].as_str().unwrap(),
                finding["message"].as_str().unwrap(),
            )
        })
        .collect()
}
