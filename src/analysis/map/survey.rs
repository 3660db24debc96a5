//! One pass over a cluster or over repositories, which gathers and checks all that the map shows.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use serde::Serialize;

use super::boundary::Entry;
use super::mesh::Mesh;
use crate::analysis::verdict::Verdict;
use crate::engine::{self, Finding, Request, Writer};
use crate::gitops::{Loop, Loops};
use crate::inventory::secrets::is_secret;
use crate::inventory::{self, ClusterInventory, Repos, Summary, merge};
use crate::k8s::{ObjectId, Resource, kinds};
use crate::policy::{Operation, Policy, Team};
use crate::source::Diagnostic;

#[derive(Default)]
pub struct Survey {
    pub entries: Vec<Entry>,
    pub mesh: Mesh,
    pub verdicts: Vec<Verdict>,
    pub errors: Vec<Diagnostic>,
    summaries: Vec<Summary>,
    /// Quotas and Namespaces, which are checked once everything else is known.
    seams: Vec<(ObjectId, String)>,
    pub is_of_cluster: bool,
    pub inputs: Vec<Input>,
}

/// A repository that was given.
#[derive(Serialize)]
pub struct Input {
    pub team: String,
    pub path: String,
    pub objects: usize,
}

pub async fn stored_quotas(cluster: ClusterInventory) -> anyhow::Result<HashMap<ObjectId, String>> {
    let mut quotas = HashMap::new();
    cluster.reader.each(kinds::RESOURCE_QUOTA, |quota| drop(quotas.insert(quota.id, quota.json.to_owned()))).await?;
    Ok(quotas)
}

impl Survey {
    pub async fn of_cluster(policy: &Policy, mut cluster: ClusterInventory) -> Self {
        let mut survey = Self { is_of_cluster: true, ..Self::default() };
        let (loops, kinds) = (cluster.loops().await, cluster.kinds(&[policy], &[kinds::LIMIT_RANGE]).await);
        let mut unseen: BTreeSet<&ObjectId> =
            loops.objects().filter(|id| loops.declaring(id).nth(1).is_some()).collect();
        let visit = |resource: Resource<'_>| {
            unseen.remove(&resource.id);
            survey.entries.extend(Entry::of_cluster(policy, &resource, &loops));
            survey.visit(policy, &resource);
        };
        cluster.each(&kinds, visit).await;
        // Two loops can share an object of a kind that demarc has no other reason to read.
        let by_name = |id: &ObjectId| Entry::of_cluster(policy, &Resource::declared(id.clone(), "{}"), &loops);
        survey.entries.extend(unseen.into_iter().filter_map(by_name));
        survey.errors = cluster.errors;
        survey.finished(policy, &loops, &HashMap::new())
    }

    pub fn of_repos(policy: &Policy, repos: Repos, stored_quotas: &HashMap<ObjectId, String>) -> Self {
        let input = |one: &Loop| {
            Some(Input { team: one.team.clone()?, path: one.label.clone(), objects: one.inventory.as_ref()?.len() })
        };
        let mut survey = Self { inputs: repos.loops.all.iter().filter_map(input).collect(), ..Self::default() };
        for (id, declared) in &repos.objects {
            let merged = merge::merge(policy, id, declared);
            let json = merged.object.to_string();
            survey.visit(policy, &Resource::declared(id.clone(), &json));
            survey.entries.push(Entry::of_repos(policy, id, declared, &merged));
        }
        survey.errors = repos.errors;
        survey.finished(policy, &repos.loops, stored_quotas)
    }

    /// Keeps what is in the tenant's namespaces, and what it has a part in elsewhere.
    pub fn keep_to(&mut self, policy: &Policy, team: &Team) {
        self.entries
            .retain(|entry| entry.teams.contains(&team.id) || policy.zone_owner(&entry.id.namespace) == team.name);
        let is_anothers = |owner: &Team| owner.tenant.is_some() && owner.id != team.id;
        self.mesh.0.retain(|namespace, _| !policy.zone_team(namespace).is_some_and(is_anothers));
        self.verdicts.retain(|verdict| verdict.tenant.as_ref() == Some(&team.name));
    }

    fn visit(&mut self, policy: &Policy, resource: &Resource<'_>) {
        let request = Request::recreate(Writer::Unrecorded, resource);
        // A manifest gets its defaults on the way in, and a stored object already has them.
        let gets_defaults = !self.is_of_cluster && resource.id.kind().is_mesh();
        if gets_defaults && let Some(mutation) = engine::mutate(policy, &request, Timestamp::now()) {
            self.mesh.add(policy, &Resource::declared(resource.id.clone(), &mutation.after));
        } else {
            self.mesh.add(policy, resource);
        }
        self.summaries.push(Summary::of(resource));
        if [kinds::RESOURCE_QUOTA, kinds::NAMESPACE].contains(&resource.id.kind()) {
            return self.seams.push((resource.id.clone(), resource.json.to_owned()));
        }
        self.record(policy, &resource.id, engine::inspect(policy, resource, Timestamp::now()));
    }

    fn record(&mut self, policy: &Policy, id: &ObjectId, mut findings: Vec<engine::Finding>) {
        if is_secret(id) {
            findings.iter_mut().for_each(|finding| finding.message = "`demarc check` says what is wrong here.".into());
        }
        if !findings.is_empty() {
            self.verdicts.push(Verdict::in_cluster(policy, id, findings));
        }
    }

    fn finished(mut self, policy: &Policy, loops: &Loops, stored_quotas: &HashMap<ObjectId, String>) -> Self {
        let (facts, now) = (inventory::facts(policy, loops, &self.summaries), Timestamp::now());
        for (id, json) in std::mem::take(&mut self.seams) {
            let request = Request { facts: Some(&facts), ..Request::create(Writer::Unrecorded, &id, &json) };
            let old = stored_quotas.get(&id).map(String::as_str);
            let operation = if old.is_some() { Operation::Update } else { Operation::Create };
            let mut findings = engine::admit(policy, &Request { operation, old, ..request }, now);
            if id.kind() == kinds::NAMESPACE {
                // Nobody is deleting it, so this is for information.
                let deletion = Request { operation: Operation::Delete, old: request.new, new: None, ..request };
                let recorded = |finding: engine::Finding| Finding { action: engine::Action::Audit, ..finding };
                findings.extend(engine::validate(policy, &deletion, now).into_iter().map(recorded));
            }
            self.record(policy, &id, findings);
        }
        self.verdicts.sort_by(|a, b| (&a.tenant, &a.id).cmp(&(&b.tenant, &b.id)));
        self.entries.sort_by(|a, b| (a.boundary, &a.id).cmp(&(b.boundary, &b.id)));
        self
    }
}
