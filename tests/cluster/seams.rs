//! The seam rules, behind `serve --cluster` with the rights that the chart grants.

use serde_json::{Value, json};

use crate::harness::{Cluster, Outcome, Writer, run};
use crate::inventory::{self, POLICY};
use crate::objects::{bare_route, deployment, merged, namespace, network_policy, object, route};
use crate::plant::{plant, plant_loop};
use crate::starter::{CONTROLLER, PLATFORM, SHOP};
use crate::support::{assert_has, eventually};

const CPU: (&str, &str) = ("seam/quota", "spec.hard[requests.cpu]");

fn cluster() -> Cluster {
    let cluster = cluster_without_rights();
    grant_rights(&cluster);
    cluster
}

fn cluster_without_rights() -> Cluster {
    let mut cluster = inventory::exclusive();
    let account = cluster.kubeconfig_flag_of("system:serviceaccount:default:demarc");
    cluster.demarc.restart(&format!("--cluster {account}"));
    cluster
}

fn grant_rights(cluster: &Cluster) {
    let admin = cluster.kubectl(Writer::Admin);
    let rbac = admin.helm(
        "template demarc manifests/chart --kube-version=1.30.0 --show-only=templates/cluster-cache.yaml \
         --set=clusterCache.enabled=true --set=clusterCache.claimed[0].apiGroup=networking.k8s.io \
         --set=clusterCache.claimed[0].resource=networkpolicies",
    );
    admin
        .exec(["create", "-f", "-"], &rbac.assert_succeeded().stdout)
        .assert_succeeded();
    cluster.demarc.reports("demarc_cache_stale 0");
}

fn quota(namespace: &str, cpu: &str) -> Value {
    object(
        "v1",
        "ResourceQuota",
        namespace,
        "compute",
        json!({"hard": {"requests.cpu": cpu}}),
    )
}

/// Two replicas of one CPU each.
fn workload(namespace: &str) -> Value {
    let mut web = merged(
        deployment(namespace, "web"),
        json!({"spec": {"replicas": 2}}),
    );
    web["spec"]["template"]["spec"]["containers"][0]["resources"] =
        json!({"requests": {"cpu": "1"}});
    web
}

/// Also writes the quota's status, since no quota controller runs.
fn plant_quota_in_use(cluster: &Cluster, namespace: &str) {
    plant(cluster, [quota(namespace, "4")]);
    let status = json!({"status": {"hard": {"requests.cpu": "4"}, "used": {"requests.cpu": "2"}}});
    cluster
        .kubectl(CONTROLLER)
        .patch(
            &format!("quota compute -n {namespace} --subresource=status"),
            &status,
        )
        .assert_succeeded();
}

fn try_quota(cluster: &Cluster, namespace: &str, cpu: &str) -> Outcome {
    cluster.kubectl(PLATFORM).send(
        "apply --server-side --force-conflicts --dry-run=server",
        &quota(namespace, cpu),
    )
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn rejects_a_quota_below_what_is_in_use() {
    let cluster = cluster();
    plant(&cluster, [namespace("shop-used")]);
    plant_quota_in_use(&cluster, "shop-used");
    let platform = cluster.kubectl(PLATFORM);
    let set = |cpu| {
        platform.send(
            "apply --server-side --force-conflicts",
            &quota("shop-used", cpu),
        )
    };
    set("1999m")
        .assert_denied(&[CPU])
        .assert_says("1999m is below the 2 in use")
        .assert_says("tenant shop (#shop)");
    assert_eq!(
        platform.get("quota compute -n shop-used")["spec"]["hard"]["requests.cpu"],
        "4"
    );
    set("2000m").assert_admitted();
    platform
        .run("delete quota compute -n shop-used")
        .assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn warns_of_a_quota_under_which_a_workload_cannot_run_or_roll_out() {
    let cluster = cluster();
    plant(&cluster, [namespace("shop-tight"), workload("shop-tight")]);
    let try_cpu = |cpu| try_quota(&cluster, "shop-tight", cpu);
    eventually("the cache has the workload", || {
        try_cpu("1").stderr.contains("seam/quota")
    });
    try_cpu("1")
        .assert_warned(&[CPU])
        .assert_says("less than the 2 ")
        .assert_says("Deployment shop-tight/web of shop (#shop)");
    try_cpu("2500m")
        .assert_warned(&[CPU])
        .assert_says("extra pod of a rollout of Deployment shop-tight/web");
    try_cpu("3").assert_admitted();
    let memory = merged(
        quota("shop-tight", "3"),
        json!({"spec": {"hard": {"limits.memory": "1Gi"}}}),
    );
    let outcome = cluster
        .kubectl(PLATFORM)
        .send("create --dry-run=server", &memory);
    outcome
        .assert_warned(&[("seam/quota", "spec.hard[limits.memory]")])
        .assert_says("Add a LimitRange");

    cluster
        .kubectl(SHOP)
        .run("delete deployment web -n shop-tight")
        .assert_admitted();
    eventually("the cache has dropped the workload", || {
        !try_cpu("1").stderr.contains("seam/quota")
    });
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn deleting_a_namespace_names_the_other_teams_in_it() {
    let cluster = cluster();
    plant(
        &cluster,
        [
            namespace("shop-shared"),
            namespace("shop-alone"),
            network_policy("shop-shared", "deny"),
        ],
    );
    plant_loop(
        &cluster,
        "platform",
        &["shop-shared_compute__ResourceQuota"],
    );
    let shop = cluster.kubectl(SHOP);
    eventually("the cache has both", || {
        shop.run("delete namespace shop-shared --dry-run=server")
            .stderr
            .matches("seam/namespace")
            .count()
            == 2
    });
    shop.run("delete namespace shop-shared --wait=false")
        .assert_warned(&[("seam/namespace", ""), ("seam/namespace", "")])
        .assert_says("platform (#platform-help): ResourceQuota compute")
        .assert_says("security (#security): NetworkPolicy deny");
    shop.run("delete namespace shop-alone --wait=false")
        .assert_admitted();
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn map_shows_a_quota_seam_before_the_merge() {
    let cluster = cluster();
    plant(&cluster, [namespace("shop-merge")]);
    plant_quota_in_use(&cluster, "shop-merge");
    let repo = tempfile::tempdir().unwrap();
    std::fs::write(
        repo.path().join("quota.json"),
        quota("shop-merge", "1").to_string(),
    )
    .unwrap();
    let command = format!(
        "map --policy {POLICY} --repo platform={} --cluster",
        repo.path().display()
    );
    assert_has(
        &run(&format!("{command} {}", cluster.kubeconfig_flag()))
            .exits(1)
            .stdout,
        "1 is below the 2 in use",
    );
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn a_stale_cache_warns_and_changes_no_verdict() {
    let cluster = cluster_without_rights();
    plant(&cluster, [workload("shop")]);
    plant_quota_in_use(&cluster, "shop");
    let shop = cluster.kubectl(SHOP);
    eventually("the cache is refused", || {
        try_quota(&cluster, "shop", "2")
            .stderr
            .contains("is forbidden")
    });
    assert_has(&cluster.demarc.metrics(), "\ndemarc_cache_stale 1\n");
    try_quota(&cluster, "shop", "2")
        .assert_warned(&[("seam/quota", "")])
        .assert_says("stale");
    shop.run("delete namespace shop --dry-run=server")
        .assert_warned(&[("seam/namespace", "")])
        .assert_says("stale");
    try_quota(&cluster, "shop", "1").assert_denied(&[CPU]);
    try_quota(&cluster, "shop", "5").assert_admitted();
    shop.send("create", &route("shop", "web"))
        .assert_warned(&[("isolation/cost", "")])
        .assert_says("stale");
    shop.send("create", &bare_route("shop", "bare"))
        .assert_denied(&[("route/timeout", "spec.http[0].timeout")]);

    grant_rights(&cluster);
    try_quota(&cluster, "shop", "2")
        .assert_warned(&[CPU])
        .assert_says("Deployment shop/web");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn deleting_a_namespace_names_the_applications_in_it() {
    let cluster = cluster();
    let application = |name: &str, resources: Value| {
        let application = object(
            "argoproj.io/v1alpha1",
            "Application",
            "default",
            name,
            json!({}),
        );
        merged(application, json!({"status": {"resources": resources}}))
    };
    let map = json!({"kind": "ConfigMap", "namespace": "shop-argo", "name": "scans"});
    plant(
        &cluster,
        [
            namespace("shop-argo"),
            application(
                "host",
                json!([map, {"kind": "Namespace", "name": "shop-argo"}]),
            ),
            application("guest", json!([map])),
        ],
    );
    let shop = cluster.kubectl(SHOP);
    let delete = || shop.run("delete namespace shop-argo --dry-run=server");
    eventually("the cache has the Applications", || {
        delete().stderr.contains("guest")
    });
    delete()
        .assert_warned(&[("seam/namespace", "")])
        .assert_says("Application default/guest: ConfigMap scans");
}
