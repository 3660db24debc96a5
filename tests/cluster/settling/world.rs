//! One object and the loops that declare it, each with the inventory, conditions and pruning of the real tool.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::loops::{Tool, compared};
use super::{DECLARED, OPTIONS, prepared};
use crate::harness::{Api, Cluster, Refusal};
use crate::objects::{merged, with_metadata};
use crate::support::eventually;

/// For this long after a loop's first apply, demarc does not believe that the loop has gone.
const CACHE_DELAY: Duration = Duration::from_millis(3100);

pub fn with_cache() -> &'static Cluster {
    static SHARED: LazyLock<Cluster> = LazyLock::new(|| prepared(Cluster::shared(OPTIONS)));
    &SHARED
}

pub fn without_cache() -> &'static Cluster {
    static SHARED: LazyLock<Cluster> = LazyLock::new(|| {
        let mut cluster = prepared(Cluster::shared(OPTIONS));
        cluster.demarc.restart("");
        cluster
    });
    &SHARED
}

fn unique(prefix: &str) -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    format!("{prefix}-{}", COUNT.fetch_add(1, Ordering::Relaxed))
}

#[derive(Clone, Debug)]
pub struct Running {
    pub tool: Tool,
    pub name: String,
    /// The name of its service account in flux-system, which is also its team's.
    pub team: &'static str,
    /// `None` once it has dropped the object.
    pub manifest: Option<Value>,
    /// The label by which an Application tracks the object, in place of the annotation.
    pub tracking_label: Option<&'static str>,
    pub is_ready: bool,
    /// Whether the object is in its inventory.
    pub is_tracking: bool,
    is_deleting: bool,
}

pub struct World {
    cluster: &'static Cluster,
    /// demarc does not review its writes.
    controller: Api,
    base: Value,
    pub path: String,
    pub loops: Vec<Running>,
    last_arrival: Instant,
}

impl World {
    /// `base` is what every manifest has: a Deployment, ConfigMap or Secret in the namespace shop.
    pub fn new(cluster: &'static Cluster, base: Value) -> Self {
        let group = if base["kind"] == "Deployment" {
            "apis/apps"
        } else {
            "api"
        };
        let (kind, name) = (
            base["kind"].as_str().unwrap().to_lowercase(),
            base["metadata"]["name"].as_str().unwrap(),
        );
        let path = format!("/{group}/v1/namespaces/shop/{kind}s/{name}");
        let controller = Api::new(&cluster.kubeconfig(), "system:kube-controller-manager");
        Self {
            cluster,
            controller,
            base,
            path,
            loops: Vec::new(),
            last_arrival: Instant::now(),
        }
    }

    pub fn stored(&self) -> Value {
        self.controller.get(&self.path)
    }

    pub fn api(&self, team: &str) -> Api {
        Api::new(
            &self.cluster.kubeconfig(),
            &format!("system:serviceaccount:flux-system:{team}"),
        )
    }

    pub fn whole(&self, manifest: &Value) -> Value {
        merged(self.base.clone(), manifest.clone())
    }

    /// Creates a loop that has not run yet, and returns its name.
    pub fn create(&mut self, tool: Tool, team: &'static str, manifest: Value) -> String {
        let name = unique(team);
        self.controller
            .create(collection(tool), &loop_object(tool, &name, team))
            .unwrap();
        self.loops.push(Running {
            tool,
            name: name.clone(),
            team,
            manifest: Some(manifest),
            tracking_label: None,
            is_ready: false,
            is_tracking: false,
            is_deleting: false,
        });
        name
    }

    /// Creates a loop and lets it run once.
    pub fn start(&mut self, tool: Tool, team: &'static str, manifest: Value) -> String {
        let name = self.create(tool, team, manifest);
        self.reconcile(&name);
        name
    }

    pub fn named(&mut self, name: &str) -> &mut Running {
        self.loops.iter_mut().find(|one| one.name == name).unwrap()
    }

    /// Commits another manifest, or none, and lets the loop run.
    pub fn commit(&mut self, name: &str, manifest: Option<Value>) {
        self.named(name).manifest = manifest;
        self.reconcile(name);
    }

    pub fn change_account(&mut self, name: &str, team: &'static str) {
        self.named(name).team = team;
        let one = self.named(name).clone();
        let spec = loop_object(one.tool, name, team)["spec"].take();
        self.controller
            .patch(
                &format!("{}/{name}", collection(one.tool)),
                &json!({"spec": spec}),
            )
            .unwrap();
    }

    /// Switches off a HelmRelease's correction of drift.
    pub fn stop_correcting(&self, name: &str) {
        let patch = json!({"spec": {"driftDetection": null}});
        self.controller
            .patch(&format!("{}/{name}", collection(Tool::HelmRelease)), &patch)
            .unwrap();
    }

    /// Puts the object in the inventory of a loop that has not applied it.
    pub fn list(&mut self, name: &str) {
        self.report(name, None);
    }

    /// Starts or ends a sync of an Application.
    pub fn set_syncing(&self, name: &str, is_syncing: bool) {
        let path = format!("{}/{name}", collection(Tool::Application));
        let operation = is_syncing.then(|| json!({"sync": {}}));
        self.controller
            .patch(&path, &json!({"operation": operation}))
            .unwrap();
    }

    /// Writes the status of an Application that cannot reach Git. Argo CD then has no manifests,
    /// and says that each of its objects requires pruning.
    pub fn fail_comparison(&self, name: &str) {
        let path = format!("{}/{name}", collection(Tool::Application));
        let mut resource = self.controller.get(&path)["status"]["resources"][0].take();
        resource["requiresPruning"] = json!(true);
        let status = json!({"sync": {"status": "Unknown"}, "resources": [resource]});
        self.controller
            .patch(&path, &json!({"status": status}))
            .unwrap();
    }

    /// Deletes the loop, which prunes before it goes.
    pub fn delete(&mut self, name: &str) {
        self.named(name).is_deleting = true;
        let tool = self.named(name).tool;
        self.controller
            .delete(&format!("{}/{name}", collection(tool)))
            .unwrap();
        self.commit(name, None);
    }

    /// Makes the object anew as a backup tool does, with its field managers and without demarc's record.
    pub fn restore(&self) {
        let mut object = self.stored();
        self.controller.delete(&self.path).unwrap();
        let metadata = object["metadata"].take();
        let kept = json!({"name": metadata["name"], "labels": metadata["labels"], "annotations": metadata["annotations"]});
        object["metadata"] = merged(kept, json!({"annotations": {DECLARED: null}}));
        self.controller
            .create(self.path.rsplit_once('/').unwrap().0, &object)
            .unwrap();
        self.controller
            .patch(
                &self.path,
                &json!({"metadata": {"managedFields": metadata["managedFields"]}}),
            )
            .unwrap();
    }

    /// Applies the loop's manifest with no review, as when demarc is down and fails open.
    pub fn apply_unreviewed(&mut self, name: &str) {
        let one = self.named(name).clone();
        self.controller
            .apply(
                &self.path,
                &format!("fieldManager={}", one.tool.manager()),
                &self.marked(&one),
            )
            .unwrap();
        self.report(name, None);
    }

    pub fn marked(&self, one: &Running) -> Value {
        let object = self.whole(one.manifest.as_ref().unwrap());
        let marks = match one.tracking_label {
            Some(key) => json!({"labels": {key: one.name}}),
            None => one.tool.marks(&one.name, "flux-system", &object),
        };
        with_metadata(object, marks)
    }

    /// Does one interval's work.
    pub fn reconcile(&mut self, name: &str) {
        let one = self.named(name).clone();
        let refusal = match &one.manifest {
            Some(_) => {
                self.apply(&one);
                None
            }
            None if one.is_tracking => self.prune(&one),
            None => None,
        };
        self.report(name, refusal);
    }

    fn apply(&mut self, one: &Running) {
        let (api, object) = (self.api(one.team), self.marked(one));
        let query = format!("fieldManager={}", one.tool.manager());
        let differ = Api::new(
            &self.cluster.kubeconfig(),
            "system:serviceaccount:argocd:argocd-application-controller",
        );
        let differ = if one.tool == Tool::Application {
            &differ
        } else {
            &api
        };
        let predicted = differ
            .apply(&self.path, &format!("{query}&dryRun=All"), &object)
            .unwrap();
        if compared(predicted) != compared(self.stored()) {
            api.apply(&self.path, &query, &object).unwrap();
            self.last_arrival = Instant::now();
        }
    }

    /// Does an interval's work of a HelmRelease whose chart has not changed. It patches in what a dry run shows, but
    /// never removes a label or an annotation. Returns whether it wrote.
    pub fn correct_drift(&mut self, name: &str) -> bool {
        let one = self.named(name).clone();
        let (api, path) = (
            self.api(one.team),
            format!("{}?fieldManager=helm-controller", self.path),
        );
        let predicted = api
            .apply(
                &self.path,
                "fieldManager=helm-controller&dryRun=All",
                &self.marked(&one),
            )
            .unwrap();
        let stored = compared(self.stored());
        let mut wanted = compared(predicted);
        wanted["metadata"] = merged(stored["metadata"].clone(), wanted["metadata"].take());
        if wanted == stored {
            return false;
        }
        api.patch(&path, &merge_patch(&stored, wanted)).unwrap();
        true
    }

    fn prune(&self, one: &Running) -> Option<Refusal> {
        let stored = self.stored();
        let metadata = &stored["metadata"];
        let is_its = match (one.tool, one.tracking_label) {
            (Tool::HelmRelease, _) => !stored.is_null(),
            (Tool::Kustomization, _) => {
                metadata["labels"]["kustomize.toolkit.fluxcd.io/name"] == *one.name
            }
            (_, Some(key)) => metadata["labels"][key] == *one.name,
            (_, None) => {
                let id = metadata["annotations"]["argocd.argoproj.io/tracking-id"]
                    .as_str()
                    .unwrap_or_default();
                id.starts_with(&format!("{}:", one.name))
            }
        };
        let refusal = is_its.then(|| self.api(one.team).delete(&self.path).err())??;
        // Only Helm takes "not found" for success.
        (one.tool != Tool::HelmRelease || refusal.code != 404).then_some(refusal)
    }

    /// Writes the loop's status, or lets a deleted one go.
    fn report(&mut self, name: &str, refusal: Option<Refusal>) {
        let one = self.named(name);
        one.is_ready = refusal.is_none();
        one.is_tracking = one.manifest.is_some() || refusal.is_some();
        let one = one.clone();
        let path = format!("{}/{name}", collection(one.tool));
        if one.is_deleting && one.is_ready {
            self.controller
                .patch(&path, &json!({"metadata": {"finalizers": null}}))
                .unwrap();
            self.loops.retain(|other| other.name != name);
            return;
        }
        set_status(
            &self.controller,
            one.tool,
            name,
            one.is_tracking.then_some(&self.base),
            refusal.as_ref(),
        );
    }

    /// Lets the cache catch up, and then every loop run once.
    pub fn interval(&mut self) {
        self.catch_up();
        for name in Vec::from_iter(self.loops.iter().map(|one| one.name.clone())) {
            self.reconcile(&name);
        }
    }

    /// Returns once the cache has seen all that has happened. A watch keeps its order, so this makes one more loop of
    /// each kind, and waits until demarc says that all three declare some other object.
    pub fn catch_up(&self) {
        if !std::ptr::eq(self.cluster, with_cache()) {
            return;
        }
        let name = unique("shared-sentinel");
        let labels = json!({"kustomize.toolkit.fluxcd.io/name": "none", "kustomize.toolkit.fluxcd.io/namespace": "none"});
        let sentinel = with_metadata(
            super::config_map("shop", &name, json!({})),
            json!({"labels": labels}),
        );
        self.controller
            .create("/api/v1/namespaces/shop/configmaps", &sentinel)
            .unwrap();
        for tool in Tool::ALL {
            let object = merged(
                loop_object(tool, &name, "data"),
                json!({"metadata": {"finalizers": null}}),
            );
            self.controller.create(collection(tool), &object).unwrap();
            set_status(&self.controller, tool, &name, Some(&sentinel), None);
        }
        let asker = self.api("platform");
        eventually("the cache has caught up", || {
            let answer = asker.delete(&format!(
                "/api/v1/namespaces/shop/configmaps/{name}?dryRun=All"
            ));
            answer.is_err_and(|refusal| {
                Tool::ALL
                    .iter()
                    .all(|tool| refusal.message.contains(&format!("{tool:?} ")))
            })
        });
        for tool in Tool::ALL {
            self.controller
                .delete(&format!("{}/{name}", collection(tool)))
                .unwrap();
        }
    }

    /// Waits until no loop is new to the object any more.
    pub fn age(&self) {
        sleep(CACHE_DELAY.saturating_sub(self.last_arrival.elapsed()));
    }

    /// Checks that every loop is Ready within two more intervals, and that none writes in the one after.
    #[track_caller]
    pub fn assert_settles(&mut self) {
        self.interval();
        self.interval();
        let before = self.stored();
        self.interval();
        assert!(
            self.loops.iter().all(|one| one.is_ready),
            "{:#?}\n{before:#}",
            self.loops
        );
        assert_eq!(compared(self.stored()), compared(before));
    }
}

/// The JSON merge patch that turns `old` into `new`.
fn merge_patch(old: &Value, new: Value) -> Value {
    let (Some(old), Value::Object(new)) = (old.as_object(), &new) else {
        return new;
    };
    let removed = old
        .keys()
        .filter(|key| !new.contains_key(*key))
        .map(|key| (key.clone(), Value::Null));
    let kept = new.iter().map(|(key, value)| {
        (
            key.clone(),
            merge_patch(old.get(key).unwrap_or(&Value::Null), value.clone()),
        )
    });
    Value::from_iter(removed.chain(kept))
}

fn collection(tool: Tool) -> &'static str {
    match tool {
        Tool::Kustomization => {
            "/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations"
        }
        Tool::HelmRelease => "/apis/helm.toolkit.fluxcd.io/v2/namespaces/flux-system/helmreleases",
        Tool::Application => "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications",
    }
}

fn loop_object(tool: Tool, name: &str, team: &str) -> Value {
    with_metadata(
        tool.object(name, ("flux-system", team)),
        json!({"finalizers": ["example.com/prune"]}),
    )
}

fn set_status(
    api: &Api,
    tool: Tool,
    name: &str,
    listed: Option<&Value>,
    refusal: Option<&Refusal>,
) {
    let path = format!("{}/{name}", collection(tool));
    let text = |object: &Value, pointer: &str| {
        object
            .pointer(pointer)
            .unwrap()
            .as_str()
            .unwrap()
            .to_owned()
    };
    let listed = listed.map(|object| {
        let group = if object["kind"] == "Deployment" {
            "apps"
        } else {
            ""
        };
        (group, text(object, "/kind"), text(object, "/metadata/name"))
    });
    if tool == Tool::Application {
        let resources = listed.iter().map(|(group, kind, name)| {
            json!({"group": group, "kind": kind, "namespace": "shop", "name": name, "requiresPruning": refusal.is_some()})
        });
        api.patch(
            &path,
            &json!({"status": {"resources": Value::from_iter(resources)}}),
        )
        .unwrap();
        return;
    }
    let entries = listed
        .iter()
        .map(|(group, kind, name)| json!({"id": format!("shop_{name}_{group}_{kind}"), "v": "v1"}));
    let mut ready = json!({"type": "Ready", "status": "True", "reason": "Succeeded", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    if let (Some(refusal), Some((_, kind, name))) = (refusal, &listed) {
        let message = format!(
            "delete failed, errors: {kind}/shop/{name} delete failed: {};",
            refusal.message
        );
        ready = merged(
            ready,
            json!({"status": "False", "reason": "PruneFailed", "message": message}),
        );
    }
    let status =
        json!({"inventory": {"entries": Value::from_iter(entries)}, "conditions": [ready]});
    api.patch(&format!("{path}/status"), &json!({"status": status}))
        .unwrap();
}
