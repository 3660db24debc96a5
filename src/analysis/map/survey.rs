//! One pass over a cluster or over repositories, which gathers and checks all that the map shows.

mod cluster;
mod repos;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::boundary::MappedObject;
use super::loops::MappedLoop;
use super::mesh::MeshView;
use super::outside::Outside;
use crate::analysis::audience::{Audience, Place};
use crate::analysis::deployed;
use crate::analysis::rehearsal;
use crate::analysis::together::{Moves, Together};
use crate::analysis::verdict::Verdict;
use crate::analysis::writers::Writers;
use crate::engine::{self, Finding, Request, Writer};
use crate::gitops::Loops;
use crate::inventory::secrets::is_secret;
use crate::inventory::{self, ClusterInventory, Need, Summary};
use crate::k8s::{ObjectId, Resource, kinds};
use crate::policy::Operation;
use crate::source::Diagnostic;

#[derive(Default)]
pub struct Survey {
    pub entries: Vec<MappedObject>,
    pub mesh: MeshView,
    pub verdicts: Vec<Verdict>,
    pub errors: Vec<Diagnostic>,
    summaries: Vec<Summary>,
    together: Together,
    /// Quotas and Namespaces, which are checked once everything else is known.
    seams: Vec<(ObjectId, String, Option<Arc<str>>)>,
    pub is_of_cluster: bool,
    pub inputs: Vec<GivenRepo>,
    pub loops: Vec<MappedLoop>,
    /// The teams of which a manifest was given.
    pub read_teams: BTreeSet<String>,
    /// The teams of which a loop or a chart could not be rendered.
    pub partly_read_teams: BTreeSet<String>,
    pub(super) outside: Outside,
}

/// A repository that was given.
#[derive(Serialize)]
pub struct GivenRepo {
    pub team: String,
    pub path: String,
    pub objects: usize,
}

pub async fn stored_quotas(
    mut cluster: ClusterInventory,
) -> anyhow::Result<HashMap<ObjectId, String>> {
    let mut quotas = HashMap::new();
    let add = |quota: Resource<'_>| drop(quotas.insert(quota.id, quota.json.to_owned()));
    cluster
        .each_of(kinds::RESOURCE_QUOTA, Need::Required, add)
        .await?;
    cluster.take_warning();
    match cluster.errors.pop() {
        Some(error) => anyhow::bail!(error.message),
        None => Ok(quotas),
    }
}

impl Survey {
    fn visit(
        &mut self,
        audience: &Audience<'_>,
        resource: &Resource<'_>,
        loops: &Loops,
        writers: Option<&Writers>,
    ) {
        let policy = audience.policy;
        let id = &resource.id;
        self.together.add(resource);
        let request = Request::recreate(Writer::Unnamed, resource);
        // A manifest gets its defaults on the way in, and a stored object already has them.
        let gets_defaults = !self.is_of_cluster && id.kind().is_mesh();
        if gets_defaults && let Some(mutation) = engine::mutate(policy, &request, Timestamp::now())
        {
            let mutated = Resource::declared(id.clone(), &mutation.after);
            self.add_to_mesh(audience, &mutated, loops);
        } else {
            self.add_to_mesh(audience, resource, loops);
        }
        if audience.place(&id.namespace) != Place::Own {
            return;
        }
        self.summaries.push(Summary::of(resource));
        if [kinds::RESOURCE_QUOTA, kinds::NAMESPACE].contains(&id.kind()) {
            return self.seams.push((
                id.clone(),
                resource.json.to_owned(),
                resource.namespace_object.clone(),
            ));
        }
        if deployed::is_istiods(resource) {
            return;
        }
        let mut findings = engine::inspect(policy, resource, Timestamp::now());
        if let Some(writers) = writers {
            rehearsal::correct_exceptions(policy, writers, resource, &mut findings);
        }
        audience.reword(&mut findings, resource.json, loops);
        self.add_findings(audience, id, findings);
    }

    fn add_to_mesh(&mut self, audience: &Audience<'_>, resource: &Resource<'_>, loops: &Loops) {
        let policy = audience.policy;
        let teams = loops
            .declaring(&resource.id)
            .filter_map(|one| policy.team_of_loop(one));
        let names = BTreeSet::from_iter(teams.map(|team| audience.name(policy.team(team))));
        let authors: Vec<String> = names.into_iter().map(str::to_owned).collect();
        if audience.place(&resource.id.namespace) == Place::Own {
            self.mesh.add(policy, resource, authors);
        } else {
            self.outside.add(audience, resource, authors);
        }
    }

    fn add_findings(
        &mut self,
        audience: &Audience<'_>,
        id: &ObjectId,
        mut findings: Vec<engine::Finding>,
    ) {
        if is_secret(id) {
            findings.iter_mut().for_each(|finding| {
                finding.message = "`demarc check` says what is wrong here.".into()
            });
        }
        if !findings.is_empty() {
            self.verdicts
                .push(Verdict::in_cluster(audience.policy, id, findings));
        }
    }

    fn finished(
        mut self,
        audience: &Audience<'_>,
        loops: &Loops,
        stored_quotas: &HashMap<ObjectId, String>,
    ) -> Self {
        let policy = audience.policy;
        self.outside.share_with(audience, &mut self.mesh);
        let facts = inventory::facts(policy, loops, &self.summaries);
        let now = Timestamp::now();
        for (id, findings) in
            std::mem::take(&mut self.together).findings(audience, loops, Moves::Forced, now)
        {
            self.add_findings(audience, &id, findings);
        }
        for (id, json, home) in std::mem::take(&mut self.seams) {
            let request = Request {
                facts: Some(&facts),
                namespace_object: home.as_deref(),
                ..Request::create(Writer::Unnamed, &id, &json)
            };
            let old = stored_quotas.get(&id).map(String::as_str);
            let operation = if old.is_some() {
                Operation::Update
            } else {
                Operation::Create
            };
            let mut findings = engine::admit(
                policy,
                &Request {
                    operation,
                    old,
                    ..request
                },
                now,
            );
            if id.kind() == kinds::NAMESPACE {
                // Nobody is deleting it, so this is for information.
                let deletion = Request {
                    operation: Operation::Delete,
                    old: request.new,
                    new: None,
                    ..request
                };
                let for_information = |finding: engine::Finding| Finding {
                    action: engine::Action::Audit,
                    ..finding
                };
                findings.extend(
                    engine::validate(policy, &deletion, now)
                        .into_iter()
                        .map(for_information),
                );
            }
            audience.reword(&mut findings, &json, loops);
            self.add_findings(audience, &id, findings);
        }
        self.verdicts
            .sort_by(|a, b| (&a.tenant, &a.id).cmp(&(&b.tenant, &b.id)));
        self.entries
            .sort_by(|a, b| (a.boundary, &a.id).cmp(&(b.boundary, &b.id)));
        self
    }
}
