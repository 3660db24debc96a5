//! Writes as kustomize-controller does, after its `reconcile` and the `Apply` of fluxcd/pkg.

use serde_json::{Value, json};

use super::target;
use crate::harness::{Cluster, Outcome, Writer};
use crate::objects::{merged, namespace, object, with_metadata};
use crate::plant::plant;
use crate::starter::CONTROLLER;

const APPLY: &str =
    "apply --server-side --force-conflicts --field-manager=kustomize-controller -o json";

#[derive(Clone, Copy)]
pub struct Flux<'a> {
    pub cluster: &'a Cluster,
    pub namespace: &'static str,
    pub name: &'static str,
    pub account: Writer,
}

impl<'a> Flux<'a> {
    /// Makes the namespace, and in it the Kustomization `apps`, which applies as the account `flux`.
    pub fn new(cluster: &'a Cluster, name: &'static str) -> Self {
        plant(cluster, [namespace(name)]);
        let flux = Self {
            cluster,
            namespace: name,
            name: "apps",
            account: Writer::ServiceAccount(name, "flux"),
        };
        flux.create(json!({"serviceAccountName": "flux"}))
    }

    pub fn create(self, spec: Value) -> Self {
        let usual = json!({"interval": "10m", "prune": true, "sourceRef": {"kind": "GitRepository", "name": "deploy"}});
        let spec = merged(usual, spec);
        plant(
            self.cluster,
            [object(
                "kustomize.toolkit.fluxcd.io/v1",
                "Kustomization",
                self.namespace,
                self.name,
                spec,
            )],
        );
        self
    }

    pub fn set_status(&self, status: Value) {
        let target = format!(
            "kustomization {} -n {} --subresource=status",
            self.name, self.namespace
        );
        self.cluster
            .kubectl(CONTROLLER)
            .patch(&target, &json!({"status": status}))
            .assert_succeeded();
    }

    pub fn labelled(&self, object: &Value) -> Value {
        let labels = json!({"kustomize.toolkit.fluxcd.io/name": self.name, "kustomize.toolkit.fluxcd.io/namespace": self.namespace});
        with_metadata(object.clone(), json!({"labels": labels}))
    }

    pub fn apply(&self, object: &Value, flags: &str) -> Outcome {
        self.cluster
            .kubectl(self.account)
            .send(&format!("{APPLY} {flags}"), &self.labelled(object))
    }

    /// Returns how many objects it had to write, none of them with a warning.
    #[track_caller]
    pub fn reconcile(&self, revision: &str, objects: &[&Value]) -> usize {
        self.set_status(json!({"lastAttemptedRevision": revision}));
        let mut writes = 0;
        for object in objects {
            let existing = self.cluster.kubectl(self.account).get(&target(object));
            let dry_run = self
                .apply(object, "--dry-run=server")
                .assert_admitted()
                .json();
            let compared = |it: &Value| {
                [
                    "/metadata/labels",
                    "/metadata/annotations",
                    "/spec",
                    "/data",
                ]
                .map(|at| it.pointer(at).cloned())
            };
            if self.take_over_from_kubectl(&existing) || compared(&existing) != compared(&dry_run) {
                self.apply(object, "").assert_admitted();
                writes += 1;
            }
        }
        let entries = Value::from_iter(
            objects
                .iter()
                .map(|object| json!({"id": inventory_id(object), "v": "v1"})),
        );
        self.set_status(
            json!({"lastAppliedRevision": revision, "inventory": {"entries": entries}}),
        );
        writes
    }

    /// Makes kubectl's fields its own, so that its next apply undoes them. Returns whether there were any.
    pub fn take_over_from_kubectl(&self, existing: &Value) -> bool {
        let all = existing["metadata"]["managedFields"]
            .as_array()
            .into_iter()
            .flatten()
            .cloned();
        let (kubectls, mut others): (Vec<Value>, Vec<Value>) =
            all.partition(|entry| entry["manager"].as_str().unwrap().starts_with("kubectl"));
        let Some(own) = others
            .iter_mut()
            .find(|entry| entry["manager"] == "kustomize-controller")
        else {
            return false;
        };
        kubectls
            .iter()
            .for_each(|entry| json_patch::merge(&mut own["fieldsV1"], &entry["fieldsV1"]));
        if !kubectls.is_empty() {
            let target = format!("{} --field-manager=kustomize-controller", target(existing));
            self.cluster
                .kubectl(self.account)
                .patch(&target, &json!({"metadata": {"managedFields": others}}))
                .assert_admitted();
        }
        !kubectls.is_empty()
    }
}

fn inventory_id(object: &Value) -> String {
    let [namespace, name, version, kind] = [
        "/metadata/namespace",
        "/metadata/name",
        "/apiVersion",
        "/kind",
    ]
    .map(|pointer| object.pointer(pointer).unwrap().as_str().unwrap());
    format!(
        "{namespace}_{name}_{}_{kind}",
        version.split_once('/').map_or("", |(group, _)| group)
    )
}
