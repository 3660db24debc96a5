//! A cluster that several loops have written to, for the commands that only read one; and `map` and `diff` on it.
//!
//! No Flux or Argo CD runs. Their objects are planted with the status that they would have written.

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{self, Cluster, Options, Outcome, Writer, eventually};
use crate::objects::{bare_route, deployment, merged, namespace, object, route};
use crate::starter::{self, CONTROLLER};

pub const POLICY: &str = "tests/cluster/estate/policy";
/// More than one page of a list, and more findings than one Report holds.
pub const BULK: usize = 520;

/// RBAC grants only what is bound: everything to the loops, and nothing to other users.
pub fn start() -> Cluster {
    let custom_kinds = Some("tests/cluster/estate/crds.yaml");
    let cluster = Cluster::start(Options { policy: POLICY, custom_kinds, ..starter::OPTIONS });
    for command in [
        "create clusterrolebinding loops --clusterrole=cluster-admin --user=system:kube-controller-manager \
         --group=system:serviceaccounts:flux-system --group=system:serviceaccounts:shop",
        "delete clusterrolebinding everyone",
    ] {
        cluster.kubectl(Writer::Admin).run(command).assert_succeeded();
    }
    plant(&cluster, ["istio-system", "flux-system", "shop", "payments"].map(namespace));
    cluster
}

/// Stores objects unjudged, as if they were older than the policy.
pub fn plant(cluster: &Cluster, objects: impl IntoIterator<Item = Value>) {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": Value::from_iter(objects)});
    cluster.kubectl(CONTROLLER).send("create --validate=false", &list).assert_succeeded();
}

/// A Kustomization in flux-system that writes as the account of the same name.
pub fn plant_loop(cluster: &Cluster, name: &str, inventory: &[&str]) {
    let source = json!({"kind": "GitRepository", "name": name});
    let spec = json!({"interval": "10m", "prune": true, "sourceRef": source, "serviceAccountName": name});
    plant(cluster, [object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux-system", name, spec)]);
    let entries = Value::from_iter(inventory.iter().map(|id| json!({"id": id, "v": "v1"})));
    let target = format!("kustomization {name} -n flux-system --subresource=status");
    cluster
        .kubectl(CONTROLLER)
        .patch(&target, &json!({"status": {"inventory": {"entries": entries}}}))
        .assert_succeeded();
}

pub fn with_metadata(object: Value, metadata: Value) -> Value {
    merged(object, json!({"metadata": metadata}))
}

pub fn network_policy(namespace: &str, name: &str) -> Value {
    object("networking.k8s.io/v1", "NetworkPolicy", namespace, name, json!({"podSelector": {}}))
}

/// Writes a kubeconfig that acts as `user`, and returns the flag for it.
pub fn kubeconfig_of(cluster: &Cluster, user: &str) -> String {
    let mut config = cluster.kubectl(Writer::Admin).run("config view --raw --flatten -o json").json();
    config["users"][0]["user"]["as"] = json!(user);
    let path = cluster.kubeconfig().with_file_name(format!("{}.kubeconfig", user.replace(':', "-")));
    fs::write(&path, config.to_string()).unwrap();
    format!("--kubeconfig={}", path.display())
}

pub struct Estate {
    pub cluster: Cluster,
    /// The `--kubeconfig` of a user who may list everything, and do nothing else.
    pub auditor: String,
    /// That of one who may list only Istio's networking kinds.
    pub outsider: String,
}

/// Tests must leave what demarc reads in it as it is.
pub static ESTATE: LazyLock<Estate> = LazyLock::new(|| {
    let cluster = start();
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
        let question = format!("auth can-i list virtualservices --as={user}");
        eventually("the role is in force", || admin.run(&question).stdout == "yes\n");
        kubeconfig_of(&cluster, user)
    });
    Estate { cluster, auditor, outsider }
});

fn plant_namespaces(cluster: &Cluster) {
    let made_by = |name: &str, creator: &str| {
        let labels = json!({"kustomize.toolkit.fluxcd.io/name": creator, "kustomize.toolkit.fluxcd.io/namespace": "flux-system"});
        with_metadata(namespace(name), json!({"labels": labels}))
    };
    plant(cluster, [made_by("shop-bulk", "platform"), made_by("shop-recreated", "security")]);
    plant(cluster, ["istio-complete", "istio-configured", "istio-nearly"].map(namespace));
}

fn plant_routes(cluster: &Cluster) {
    let serving = |namespace: &str, name: &str, hosts: Value| {
        merged(route(namespace, name), json!({"spec": {"hosts": hosts, "gateways": ["istio-system/public"]}}))
    };
    let of_release = |name: &str| {
        let annotations = json!({"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": "shop"});
        with_metadata(route("shop", name), json!({"annotations": annotations}))
    };
    let owner =
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "name": "web", "uid": "1", "controller": true});
    let owned = |route: Value| with_metadata(route, json!({"ownerReferences": [owner]}));
    let partner = json!({"hosts": ["api.partner.example"], "exportTo": ["."], "resolution": "DNS"});
    let tier = json!({"labels": {"security.example.com/tier": "gold"}});
    plant(
        cluster,
        [
            serving("shop", "flux", json!(["shop.example.com"])),
            owned(serving("payments", "public", json!(["pay.example.com", "shop.example.com"]))),
            owned(serving("flux-system", "receiver", json!(["hooks.example.com"]))),
            owned(object("networking.istio.io/v1", "ServiceEntry", "payments", "partner", partner)),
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
    let routes = Value::from_iter((0..2).map(|_| json!({"route": [{"destination": {"host": "web"}}]})));
    let bulk = |n| owned(merged(route("shop-bulk", &format!("r{n}")), json!({"spec": {"http": routes}})));
    plant(cluster, (0..BULK).map(bulk));
}

/// Each is the root namespace of one variant of the policy.
fn plant_baselines(cluster: &Cluster) {
    let security = |kind, namespace, spec| object("security.istio.io/v1", kind, namespace, "default", spec);
    let sidecar = |namespace, mode: &str| {
        let spec = json!({"outboundTrafficPolicy": {"mode": mode}});
        object("networking.istio.io/v1", "Sidecar", namespace, "default", spec)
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
            security("PeerAuthentication", "istio-complete", json!({"mtls": {"mode": "STRICT"}})),
            security("AuthorizationPolicy", "istio-complete", json!({})),
            sidecar("istio-complete", "REGISTRY_ONLY"),
            mesh_config("istio-configured"),
            security("PeerAuthentication", "istio-nearly", narrow),
            with_metadata(security("AuthorizationPolicy", "istio-nearly", json!({})), dry_run),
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
        &["_istio-system__Namespace", "_shop-bulk__Namespace", "_shop-recreated__Namespace"],
    );
    plant_loop(cluster, "security", &[web, shared, "_payments__Namespace"]);
    plant_loop(
        cluster,
        "shop",
        &[web, shared, "shop_worker_apps_Deployment", "shop_flux_networking.istio.io_VirtualService"],
    );
    let resource = |name: &str, requires_pruning: bool| json!({"group": "networking.istio.io", "kind": "VirtualService", "namespace": "shop", "name": name, "requiresPruning": requires_pruning});
    let status = json!({"status": {"resources": [resource("argo", false), resource("unpruned", true)]}});
    let revision = |name: &str, number: u8, status: &str| {
        let labels = json!({"owner": "helm", "name": name, "status": status});
        let name = format!("sh.helm.release.v1.{name}.v{number}");
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "shop", "name": name, "labels": labels}})
    };
    plant(
        cluster,
        [
            merged(object("argoproj.io/v1alpha1", "Application", "shop", "web", json!({})), status),
            revision("helm", 1, "deployed"),
            revision("uninstalled", 1, "superseded"),
            revision("uninstalled", 2, "uninstalled"),
        ],
    );
}

/// `command` is split at whitespace.
pub fn demarc(command: &str) -> Outcome {
    Outcome::of(harness::demarc().args(command.split_whitespace()))
}

/// A copy of the policy with one text replaced.
pub fn policy_with(old: &str, new: &str) -> TempDir {
    let (text, folder) = (include_str!("estate/policy/policy.yaml"), TempDir::new().unwrap());
    assert!(text.contains(old));
    fs::write(folder.path().join("policy.yaml"), text.replace(old, new)).unwrap();
    folder
}

#[track_caller]
pub fn report(outcome: &Outcome) -> Value {
    serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome}"))
}

/// The object and the message of each finding of a rule.
pub fn findings<'a>(report: &'a Value, rule: &str) -> Vec<(&'a str, &'a str)> {
    let of_rule = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule);
    of_rule.map(|finding| (finding["object"].as_str().unwrap(), finding["message"].as_str().unwrap())).collect()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn map_shows_which_loops_share_an_object() {
    let map = report(&demarc(&format!("map --policy {POLICY} -o json {}", ESTATE.auditor)).exits(1));
    let entry = |name: &str| map["objects"].as_array().unwrap().iter().find(|it| it["object"] == name).unwrap();
    let web = entry("Deployment shop/web");
    let teams = [&web["declaredBy"][0]["team"], &web["declaredBy"][1]["team"]];
    assert_eq!((teams.map(Value::as_str), &web["boundary"]), ([Some("security"), Some("shop")], &json!("declared")));
    assert_eq!([&web["fields"][0]["owner"]["team"], &web["fields"][0]["value"]], ["security", "gold"]);
    let shared = entry("ConfigMap shop/shared");
    assert_eq!(shared["boundary"], "assumed");
    assert_has(shared["suggestedClaim"].as_str().unwrap(), "kind: Claim");
    let overlap = map["overlaps"].as_array().unwrap().iter().find(|it| it["lower"] == "shop").unwrap();
    assert_eq!(
        [&overlap["higher"], &overlap["declared"], &overlap["assumed"]],
        [&json!("security"), &json!(1), &json!(1)]
    );
    assert_eq!(map["errors"], json!([]));
    assert_eq!(findings(&map, "route/timeout").len(), 2 * BULK + 2);
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn map_and_diff_are_incomplete_where_a_list_is_forbidden() {
    let map = report(&demarc(&format!("map --policy {POLICY} -o json {}", ESTATE.outsider)).exits(2));
    assert_has(&map["errors"].to_string(), "cannot list Deployment.apps");
    let diff = demarc(&format!("diff --base {POLICY} --policy {POLICY} {}", ESTATE.outsider)).exits(2);
    assert_has(&diff.stdout, "### Incomplete");
}

#[test]
#[ignore = "needs a control plane: run `make test`"]
fn diff_shows_what_a_change_does_to_stored_objects() {
    let diff = |old: &str, new: &str| {
        let changed = policy_with(old, new);
        demarc(&format!("diff --base {POLICY} --policy {} {}", changed.path().display(), ESTATE.auditor))
    };
    let moved = diff("hosts: [shop.example.com]", "hosts: []").exits(1).stdout;
    assert_has(&moved, "1 newly refused, 0 newly admitted, 0 fields");
    assert_has(&moved, "| `VirtualService shop/flux` | `isolation/host` | `spec.hosts[0]` |");
    let handed =
        diff("security\n  match: {kinds: [Deployment", "platform\n  match: {kinds: [Deployment").exits(0).stdout;
    assert_has(&handed, "0 newly refused, 0 newly admitted, 1 field with");
    assert_has(&handed, "| `metadata.labels[security.example.com/tier]` | `security` | `platform` |");
}
