//! Writes as each kind of loop does.

use serde_json::{Value, json};

use super::{cluster, stored_in};
use crate::harness::{Cluster, Outcome, Writer};
use crate::objects::{object, with_metadata};
use crate::plant::plant;
use crate::starter::CONTROLLER;

pub const ARGO: Writer = Writer::ServiceAccount("argocd", "argocd-application-controller");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Kustomization,
    HelmRelease,
    Application,
}

impl Tool {
    pub const ALL: [Self; 3] = [Self::Kustomization, Self::HelmRelease, Self::Application];

    pub fn manager(self) -> &'static str {
        match self {
            Self::Kustomization => "kustomize-controller",
            Self::HelmRelease => "helm-controller",
            Self::Application => "argocd-controller",
        }
    }

    /// The metadata that the loop of this name and namespace adds to an object.
    pub fn marks(self, name: &str, namespace: &str, object: &Value) -> Value {
        let labels = |group: &str| json!({"labels": {format!("{group}/name"): name, format!("{group}/namespace"): namespace}});
        let id = format!(
            "{name}:/{}:{}",
            object["kind"].as_str().unwrap(),
            object["metadata"]["name"].as_str().unwrap()
        );
        match self {
            Self::Kustomization => labels("kustomize.toolkit.fluxcd.io"),
            Self::HelmRelease => labels("helm.toolkit.fluxcd.io"),
            Self::Application => json!({"annotations": {"argocd.argoproj.io/tracking-id": id}}),
        }
    }

    /// A loop that writes as this service account, and corrects drift.
    pub fn object(self, name: &str, (namespace, account): (&str, &str)) -> Value {
        let source = json!({"kind": "GitRepository", "name": name});
        match self {
            Self::Kustomization => {
                let spec = json!({"interval": "10m", "prune": true, "sourceRef": source, "serviceAccountName": account});
                object(
                    "kustomize.toolkit.fluxcd.io/v1",
                    "Kustomization",
                    namespace,
                    name,
                    spec,
                )
            }
            Self::HelmRelease => {
                let chart = json!({"spec": {"chart": "web", "sourceRef": source}});
                let spec = json!({"interval": "10m", "chart": chart, "serviceAccountName": account, "driftDetection": {"mode": "enabled"}});
                object(
                    "helm.toolkit.fluxcd.io/v2",
                    "HelmRelease",
                    namespace,
                    name,
                    spec,
                )
            }
            Self::Application => {
                let spec = json!({"syncPolicy": {"automated": {"selfHeal": true}}});
                object("argoproj.io/v1alpha1", "Application", "argocd", name, spec)
            }
        }
    }
}

/// Gives each team a loop of each tool, under its own name. With no inventory, these are taken to declare all they apply.
pub fn plant_one_of_each(cluster: &Cluster) {
    let teams = ["security", "platform", "data", "shop"].map(|team| on(cluster, team));
    plant(
        cluster,
        teams
            .iter()
            .flat_map(|one| Tool::ALL.map(|tool| tool.object(one.name, one.account))),
    );
}

#[derive(Clone, Copy)]
pub struct Loop<'a> {
    pub cluster: &'a Cluster,
    pub tool: Tool,
    pub name: &'a str,
    /// Its service account's namespace and name.
    pub account: (&'static str, &'static str),
}

/// A Kustomization of this team.
pub fn flux(team: &'static str) -> Loop<'static> {
    on(cluster(), team)
}

pub fn on<'a>(cluster: &'a Cluster, team: &'static str) -> Loop<'a> {
    let account = if team == "shop" {
        ("shop", "flux")
    } else {
        ("flux-system", team)
    };
    Loop {
        cluster,
        tool: Tool::Kustomization,
        name: team,
        account,
    }
}

/// What Flux and Argo CD compare.
pub fn compared(mut object: Value) -> Value {
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|key, _| key == "labels" || key == "annotations");
    }
    object
}

impl<'a> Loop<'a> {
    pub fn named(self, name: &'a str) -> Self {
        Self { name, ..self }
    }

    pub fn writer(&self) -> Writer {
        Writer::ServiceAccount(self.account.0, self.account.1)
    }

    pub fn apply(&self, object: &Value) -> Outcome {
        self.send(self.writer(), object, "")
    }

    fn send(&self, writer: Writer, object: &Value, flags: &str) -> Outcome {
        let (manager, marks) = (
            self.tool.manager(),
            self.tool.marks(self.name, self.account.0, object),
        );
        let command = format!(
            "apply --server-side --force-conflicts --field-manager={manager} -o json {flags}"
        );
        self.cluster
            .kubectl(writer)
            .send(&command, &with_metadata(object.clone(), marks))
    }

    /// Argo CD makes its dry run as its own account.
    pub fn dry_run(&self, object: &Value) -> Outcome {
        self.send(
            if self.tool == Tool::Application {
                ARGO
            } else {
                self.writer()
            },
            object,
            "--dry-run=server",
        )
    }

    #[track_caller]
    pub fn sees_drift(&self, object: &Value) -> bool {
        compared(stored_in(self.cluster, object)) != compared(self.dry_run(object).json())
    }

    /// Returns whether it had to write.
    #[track_caller]
    pub fn reconcile(&self, object: &Value) -> bool {
        let has_drifted = self.sees_drift(object);
        if has_drifted {
            self.apply(object).assert_succeeded();
        }
        has_drifted
    }

    /// Makes the Kustomization itself, at a revision, with these objects in its inventory.
    pub fn created(self, inventory: &[&str]) -> Self {
        plant(
            self.cluster,
            [Tool::Kustomization.object(self.name, self.account)],
        );
        self.has_applied("main@sha1:1111111", inventory);
        self
    }

    pub fn has_applied(&self, revision: &str, inventory: &[&str]) {
        let entries = Value::from_iter(inventory.iter().map(|id| json!({"id": id, "v": "v1"})));
        let status = json!({"lastAttemptedRevision": revision, "lastAppliedRevision": revision, "inventory": {"entries": entries}});
        let target = format!(
            "kustomization {} -n {} --subresource=status",
            self.name, self.account.0
        );
        self.cluster
            .kubectl(CONTROLLER)
            .patch(&target, &json!({"status": status}))
            .assert_succeeded();
    }
}

/// Each loop applies once. After that none sees drift, and an apply that is made anyway changes nothing.
#[track_caller]
pub fn settle(all: &[(Loop, &Value)]) -> Value {
    for (one, object) in all {
        one.reconcile(object);
    }
    let settled = stored_in(all[0].0.cluster, all[0].1);
    for (one, object) in all {
        assert!(
            !one.sees_drift(object),
            "{} would write again:\n{settled}\n{}",
            one.name,
            one.dry_run(object)
        );
        let after = one.apply(object).json();
        assert_eq!(
            after["metadata"]["generation"],
            settled["metadata"]["generation"]
        );
        assert_eq!(
            compared(after),
            compared(settled.clone()),
            "an apply by {}",
            one.name
        );
    }
    settled
}
