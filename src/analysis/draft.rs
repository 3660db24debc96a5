//! A policy that matches what a cluster does today. It describes it, whether or not that is sound.

mod break_glass;
mod budgets;
mod dependencies;
mod doubts;
mod grants;
mod groups;
mod hosts;
mod istio;
mod teams;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use self::budgets::Budgets;
use super::writers::{NamedWriter, Writers};
use crate::baseline::Survey;
use crate::engine::Offer;
use crate::gitops::{argocd, flux};
use crate::inventory::{ClusterInventory, Installed};
use crate::k8s::names::service_account;
use crate::k8s::{Kind, kinds};
use crate::mesh::data_plane::{DataPlane, MODE_LABEL};
use crate::policy::Policy;

pub const PLATFORM: &str = "platform";

type Users = BTreeSet<String>;

#[derive(Default)]
pub struct Draft {
    pub root: String,
    pub domain: String,
    pub trust_domain: Option<String>,
    /// The parameters that say how Istio is installed, by rule.
    pub parameters: BTreeMap<&'static str, BTreeMap<&'static str, serde_json::Value>>,
    pub platform_namespaces: BTreeSet<String>,
    pub authorities: BTreeMap<String, Users>,
    /// The groups that get in during an incident.
    pub break_glass: BTreeSet<String>,
    /// The tenants, by name.
    pub tenants: BTreeMap<String, TenantDraft>,
    /// The integrations, each with its users, unless those are the usual ones.
    pub integrations: BTreeMap<String, Users>,
    /// Labels, each of which puts a namespace in the mesh.
    pub enrollment: BTreeSet<(&'static str, String)>,
    pub argo_namespace: Option<String>,
    pub flux_account: Option<String>,
    /// What only a person can settle.
    pub doubts: BTreeSet<String>,
    pub offers: Vec<Offer>,
    pub budgets: Budgets,
    namespaces: BTreeSet<String>,
    /// The namespaces that hold a mesh object.
    with_mesh_objects: BTreeSet<String>,
    /// Flux's tenant label, by namespace.
    labels: BTreeMap<String, String>,
    /// The namespaces that hold an object whose author cannot be told.
    of_untold: BTreeSet<String>,
    /// Where each user writes.
    footprints: BTreeMap<String, Footprint>,
}

#[derive(Default)]
pub struct TenantDraft {
    pub namespaces: BTreeSet<String>,
    /// Whether its namespaces call each other.
    pub shares_namespaces: bool,
    pub users: Users,
    /// Its hosts, each with its paths. No paths means the whole host.
    pub hosts: BTreeMap<String, BTreeSet<String>>,
    pub gateways: BTreeSet<String>,
    pub ports: BTreeMap<String, BTreeSet<u64>>,
    pub egress: BTreeSet<String>,
    pub dependencies: BTreeSet<String>,
    pub waypoints: BTreeSet<String>,
    pub kinds: BTreeSet<String>,
    /// By host: the segments with which each of its matches starts. One with none takes the whole
    /// host.
    served: BTreeMap<String, BTreeSet<Vec<String>>>,
    /// External hosts that it routes for sidecars only. Those that it does not also serve at a
    /// gateway become egress.
    routed: BTreeSet<String>,
    /// The platform-only kinds in it, each with its author, if that is known.
    authored: BTreeSet<(String, Option<String>)>,
}

/// Where one user writes.
#[derive(Default)]
struct Footprint {
    namespaces: BTreeSet<String>,
    /// The namespaces in which it writes what would be only the platform's, were they in its zone.
    guarded: BTreeSet<String>,
}

impl Draft {
    pub fn new(root: &str, domain: &str) -> Self {
        Self {
            root: root.to_owned(),
            domain: domain.to_lowercase(),
            platform_namespaces: [root.to_owned()].into(),
            authorities: [(PLATFORM.to_owned(), Users::new())].into(),
            ..Self::default()
        }
    }

    /// A Tenant cannot have the name of an Authority.
    pub fn tenant_name(&self, name: &str) -> String {
        if self.authorities.contains_key(name) {
            format!("{name}.tenant")
        } else {
            name.to_owned()
        }
    }

    /// Fills the draft from the cluster. `blank` is the policy of the draft before that.
    pub async fn fill(
        &mut self,
        mut cluster: ClusterInventory,
        blank: &Policy,
        named: &[NamedWriter],
    ) -> anyhow::Result<Writers> {
        self.add_istio(&cluster.reader).await;
        let loops = cluster.loops().await;
        let writers = Writers::read(&cluster, loops, blank, named).await;
        let further: Vec<Kind> = writers
            .operators
            .iter()
            .flat_map(|(it, _)| it.kinds())
            .collect();
        let mut kinds = cluster.kinds(&[], &further).await;
        // The namespaces must be known before a host can be told from `name.namespace`.
        kinds.sort_by_key(|served| served.kind() != kinds::NAMESPACE);
        let mut survey = Survey::default();
        let visit = |resource: crate::k8s::Resource<'_>| {
            survey.add(&resource);
            self.add_grants(&resource, &writers);
            self.add_footprints(&resource, &writers);
            self.budgets.add(&resource);
        };
        cluster.each(&kinds, visit).await;
        if let Some(error) = cluster.errors.first() {
            anyhow::bail!(
                "a draft from part of the cluster would leave grants out: {}",
                error.message
            );
        }
        self.add_installation(&writers);
        self.add_loops(&writers);
        self.settle_zones(&writers);
        self.drop_platforms_namespaces(&writers);
        cluster.finish_survey(&mut survey, &kinds).await;
        self.settle_enrollment(&survey, &writers.installed);
        self.add_dependencies(&survey);
        self.group_namespaces();
        self.settle_hosts();
        self.settle_teams(&writers);
        self.ask_for_break_glass(&survey.rights);
        Ok(writers)
    }

    fn add_installation(&mut self, writers: &Writers) {
        let installed = &writers.installed;
        for (integration, users) in &writers.operators {
            let is_usual = users.iter().all(|user| integration.is_run_by(user))
                || integration.subjects.is_empty();
            let users = if is_usual {
                Users::new()
            } else {
                users.iter().cloned().collect()
            };
            self.integrations.insert(integration.name.clone(), users);
        }
        self.argo_namespace = writers.loop_users.argo_namespace.clone();
        self.flux_account = installed
            .flux(kinds::FLUX_KUSTOMIZATION)
            .and_then(|controller| {
                let own = service_account(&controller.user)
                    .filter(|own| Some(own.0) != flux::TOOL.namespace);
                controller
                    .default_account
                    .clone()
                    .or(own.map(|(namespace, name)| format!("{namespace}/{name}")))
            });
    }

    /// Enrols the modes that tenants use. Where none uses any yet, it enrols all that are installed.
    fn settle_enrollment(&mut self, survey: &Survey, installed: &Installed) {
        let is_used = |mode| self.tenants.keys().any(|name| survey.is_in(name, mode));
        let (has_sidecars, has_ambient) =
            (is_used(DataPlane::Sidecar), is_used(DataPlane::Ambient));
        if has_sidecars || !has_ambient {
            self.enrollment
                .insert(("istio-injection", "enabled".to_owned()));
            let revisions = installed.revisions.iter();
            self.enrollment
                .extend(revisions.map(|name| ("istio.io/rev", name.clone())));
        } else {
            self.enrollment.clear();
        }
        if has_ambient || (!has_sidecars && installed.program("ztunnel").is_some()) {
            self.enrollment.insert((MODE_LABEL, "ambient".to_owned()));
        }
    }

    /// The user that makes Argo CD's diffs.
    pub fn diff_account(&self) -> Option<String> {
        Some(crate::k8s::names::account_user(
            self.argo_namespace.as_ref()?,
            argocd::ACCOUNT,
        ))
    }
}

/// A policy document as YAML. `spec` is already indented.
pub fn document(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: demarc.dev/v1\nkind: {kind}\nmetadata:\n  name: {}\nspec:\n{spec}",
        json!(name)
    )
}
