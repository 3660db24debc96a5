//! One pass over the objects of a cluster that a policy is about.

use std::collections::BTreeSet;

use anyhow::Context;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use kube::api::ListParams;

use super::modes::NamespaceModes;
use super::sight::{Need, Sight};
use crate::cluster::{Access, Reader, Served, explain};
use crate::engine::RULES;
use crate::gitops::{self, Loops, helm};
use crate::k8s::{Kind, Node, ObjectId, Resource, kinds, managed_fields};
use crate::policy::Policy;
use crate::source::Diagnostic;
use crate::text::{counted, listed, one_line};

pub enum Progress {
    /// A count that the next line replaces.
    Counting(String),
    Done(String),
}

pub struct ClusterInventory {
    pub reader: Reader,
    /// What could not be listed. A result with any is not a clean one.
    pub errors: Vec<Diagnostic>,
    /// The kinds and groups that could not be listed.
    unlisted: BTreeSet<String>,
    progress: fn(Progress),
    /// Whether Secrets are listed. That is optional, since RBAC has no way to grant their metadata
    /// without their data.
    pub lists_secrets: bool,
    pub sight: Sight,
}

impl ClusterInventory {
    pub async fn connect(access: &Access, progress: fn(Progress)) -> anyhow::Result<Self> {
        let reader = Reader::new(access.client().await?);
        reader.groups().await?;
        Ok(Self {
            reader,
            errors: Vec::new(),
            unlisted: BTreeSet::new(),
            progress,
            lists_secrets: true,
            sight: Sight::default(),
        })
    }

    pub fn without_secrets(self) -> Self {
        Self {
            lists_secrets: false,
            ..self
        }
    }

    pub fn could_list(&self, kind: Kind<'_>) -> bool {
        !self.unlisted.contains(&kind.to_string()) && !self.unlisted.contains(kind.group)
    }

    /// Whether the object would have been listed, had it been there.
    pub fn would_list(&self, id: &ObjectId) -> bool {
        self.could_list(id.kind()) && self.sight.covers(id)
    }

    /// The result's value. A failure to list `what` is added to the errors.
    pub fn checked<T>(&mut self, what: impl ToString, result: anyhow::Result<T>) -> Option<T> {
        if let Err(error) = &result {
            self.errors.push(Diagnostic::error(
                one_line(&explain(error)).into_owned(),
                None,
            ));
            self.unlisted.insert(what.to_string());
        }
        result.ok()
    }

    /// Every mesh kind, those that the policies' rules and claims read, and `more`. Missing ones
    /// are noted.
    pub async fn kinds(&mut self, policies: &[&Policy], more: &[Kind<'_>]) -> Vec<Served> {
        let claimed = policies
            .iter()
            .flat_map(|policy| &policy.claims.kinds)
            .map(|kind| Kind::parse(kind));
        let mut wanted: BTreeSet<Kind> = claimed.chain(more.iter().copied()).collect();
        let read = RULES.iter().flat_map(|rule| rule.spec.kinds);
        wanted.extend(read.filter(|kind| !kinds::FLUX_LOOPS.contains(kind)));
        let mut of_operators = BTreeSet::from(kinds::FLUX_LOOPS);
        of_operators.extend(policies.iter().flat_map(|policy| policy.further_kinds()));
        let optional = Vec::from_iter(of_operators.into_iter().filter(|kind| wanted.insert(*kind)));
        wanted.retain(|kind| self.lists_secrets || *kind != kinds::SECRET);
        let all_groups = self
            .reader
            .groups()
            .await
            .unwrap_or_default()
            .iter()
            .map(|group| group.name.clone());
        let mesh_groups = all_groups.filter(|group| Kind { name: "", group }.is_mesh());
        let groups: BTreeSet<String> = mesh_groups
            .chain(wanted.iter().map(|kind| kind.group.to_owned()))
            .collect();
        let mut served = Vec::new();
        for group in groups {
            let kinds = self
                .checked(&group, self.reader.kinds_of(&group).await)
                .unwrap_or_default();
            served.extend(
                kinds
                    .into_iter()
                    .filter(|it| it.kind().is_mesh() || wanted.contains(&it.kind())),
            );
        }
        let is_missing = |kind: &&Kind<'_>| {
            self.could_list(**kind) && served.iter().all(|it| it.kind() != **kind)
        };
        wanted.retain(|kind| !optional.contains(kind));
        let missing: Vec<String> = wanted
            .iter()
            .filter(is_missing)
            .map(Kind::to_string)
            .collect();
        if !missing.is_empty() {
            (self.progress)(Progress::Done(format!(
                "note: the cluster has no CRD for {}",
                missing.join(", ")
            )));
        }
        served
    }

    /// Visits each object of these kinds. Pods and their like are left out where they were made
    /// from a workload's template, which stands for them, and so are the control plane's endpoints.
    pub async fn each(&mut self, kinds: &[Served], mut visit: impl FnMut(Resource<'_>)) {
        // Namespaces come first, since their labels give the other objects their mode.
        let mut kinds = Vec::from_iter(kinds);
        kinds.sort_by_key(|served| served.kind() != kinds::NAMESPACE);
        let mut modes = NamespaceModes::default();
        let show = self.progress;
        // With a Namespace and without its Gateways, a waypoint there would seem to be missing.
        let gateways = kinds.iter().find(|it| it.kind() == kinds::GATEWAY);
        let mut only_namespaces: Option<BTreeSet<String>> = None;
        if let Some(gateways) = gateways
            && self.sight.can_narrow()
            && self.reader.forbids(gateways).await
        {
            only_namespaces = Some(self.sight.namespaces.clone());
        }
        for (position, served) in kinds.iter().enumerate() {
            let kind = served.kind();
            let mut count = 0;
            let progress = |count: usize| {
                format!(
                    "[{}/{}] {kind}: {}",
                    position + 1,
                    kinds.len(),
                    counted(count, "object")
                )
            };
            let listing = self.list(
                served,
                ListParams::default(),
                false,
                Need::Required,
                |resource| {
                    let is_copy = is_made_from_template(&resource) || is_control_planes(&resource);
                    count += 1;
                    if count % 500 == 0 {
                        show(Progress::Counting(progress(count)));
                    }
                    let is_left_out = kind == kinds::NAMESPACE
                        && only_namespaces
                            .as_ref()
                            .is_some_and(|it| !it.contains(&resource.id.name));
                    if !is_copy && !is_left_out {
                        modes.note(&resource);
                        visit(modes.place(resource));
                    }
                },
            );
            let listing = listing.await;
            if self.checked(kind, listing).is_some() && count > 0 {
                (self.progress)(Progress::Done(progress(count)));
            }
        }
    }

    /// Visits every object of a kind, if the cluster has that kind.
    pub async fn each_of(
        &mut self,
        kind: Kind<'_>,
        need: Need,
        visit: impl FnMut(Resource<'_>),
    ) -> anyhow::Result<()> {
        match self.reader.find(kind).await? {
            Some(served) => {
                self.list(&served, ListParams::default(), false, need, visit)
                    .await
            }
            None => Ok(()),
        }
    }

    /// The schema in the CRD of a custom kind. Null where that cannot be read.
    pub async fn schema(&mut self, served: &Served) -> serde_json::Value {
        self.checked(
            format!("the CRD of {}", served.kind()),
            self.reader.schema(served).await,
        )
        .unwrap_or_default()
    }

    /// The name of each ConfigMap that holds a MeshConfig, with that as YAML. `None` where they
    /// cannot be read.
    pub async fn mesh_configs(&mut self, root: &str) -> Option<Vec<(String, String)>> {
        let maps = Api::<ConfigMap>::namespaced(self.reader.client.clone(), root)
            .list(&Default::default())
            .await;
        let maps = self.checked(
            "the MeshConfig",
            maps.with_context(|| format!("cannot list the ConfigMaps of {root}")),
        )?;
        let entry = |map: ConfigMap| Some((map.metadata.name?, map.data?.remove("mesh")?));
        Some(maps.into_iter().filter_map(entry).collect())
    }

    pub async fn loops(&mut self) -> Loops {
        let mut loops = Loops::default();
        for kind in gitops::loop_kinds() {
            let mut read = Vec::new();
            let listing = self
                .each_of(kind, Need::Optional, |resource| {
                    read.extend(gitops::read_loop(&resource))
                })
                .await;
            let is_read = self.checked(kind, listing).is_some();
            if is_read {
                read.into_iter().for_each(|one| loops.add(one));
            }
            if !is_read || self.sight.has_narrowed(kind) {
                loops.unread.push(format!("{}s", kind.name));
            }
        }
        for id in loops.objects() {
            self.sight.learn(&id.namespace);
        }
        (self.progress)(Progress::Done(format!(
            "loops: {}",
            listed(loops.all.iter().map(|one| one_line(&one.label)))
        )));
        loops
    }

    /// Helm keeps each release in a Secret. Only their names and labels are fetched.
    pub async fn add_helm_releases(&mut self, loops: &mut Loops) {
        if !self.lists_secrets {
            return;
        }
        let secrets = Served::core(kinds::SECRET);
        let releases = loops.helm_releases.insert(Default::default());
        let current = ListParams::default().labels(helm::RELEASE_SELECTOR);
        let listing = self.list(&secrets, current, true, Need::Optional, |secret| {
            releases.extend(
                secret
                    .root()
                    .label("name")
                    .map(|name| (secret.id.namespace.clone(), name.to_owned())),
            );
        });
        let listing = listing.await;
        if self.checked("Helm releases", listing).is_none()
            || self.sight.has_narrowed(kinds::SECRET)
        {
            loops.unread.push("Helm releases".to_owned());
        }
    }
}

/// Whether a workload has made this object from its template.
pub(super) fn is_made_from_template(resource: &Resource<'_>) -> bool {
    const TEMPLATED: [Kind; 3] = [kinds::POD, kinds::REPLICA_SET, kinds::JOB];
    TEMPLATED.contains(&resource.id.kind())
        && resource.root().controlling_owner().is_some_and(is_workload)
}

/// Whether it lists endpoints, and the control plane alone has written them.
fn is_control_planes(resource: &Resource<'_>) -> bool {
    const CONTROL_PLANE: [&str; 3] = ["kube-controller-manager", "kube-apiserver", "k3s"];
    let list = match resource.id.kind() {
        kinds::ENDPOINTS => "subsets",
        kinds::ENDPOINT_SLICE => "endpoints",
        _ => return false,
    };
    let managers = managed_fields::read(resource.json).unwrap_or_default();
    let (own, others): (Vec<_>, Vec<_>) = managers
        .iter()
        .partition(|it| CONTROL_PLANE.contains(&it.manager.as_str()));
    !own.is_empty() && others.iter().all(|it| it.fields().at(&[list]).is_none())
}

fn is_workload(owner: Node<'_>) -> bool {
    let kind = Kind::of(owner.text_at("apiVersion"), owner.text_at("kind"));
    kinds::WORKLOADS.contains(&kind)
}
