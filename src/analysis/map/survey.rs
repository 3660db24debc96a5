//! One pass over a cluster or over repositories, which gathers and checks all that the map shows.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use serde::Serialize;

use super::boundary::Entry;
use super::mesh::Mesh;
use super::outside::Outside;
use super::replayed;
use crate::analysis::audience::{Audience, Place};
use crate::analysis::replay::rounds::Rounds;
use crate::analysis::trespass::trespass;
use crate::analysis::verdict::Verdict;
use crate::engine::{self, Finding, Request, Writer};
use crate::gitops::Loops;
use crate::inventory::secrets::is_secret;
use crate::inventory::{self, ClusterInventory, Repos, Summary};
use crate::k8s::{ObjectId, Resource, kinds};
use crate::policy::{Operation, TeamId};
use crate::source::{Diagnostic, Manifest};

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
    /// The teams of which a manifest was given.
    pub read_teams: BTreeSet<String>,
    pub(super) outside: Outside,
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
    cluster
        .reader
        .each(kinds::RESOURCE_QUOTA, |quota| {
            drop(quotas.insert(quota.id, quota.json.to_owned()))
        })
        .await?;
    Ok(quotas)
}

fn stored_entry(audience: &Audience<'_>, resource: &Resource<'_>, loops: &Loops) -> Option<Entry> {
    let entry = match audience.only() {
        Some((tenant, _)) if audience.place(&resource.id.namespace) != Place::Own => {
            Entry::of_own_loops(audience.policy, &resource.id, loops, tenant)
        }
        _ => Entry::of_cluster(audience.policy, resource, loops),
    };
    Some(entry?.shown_to(audience, Some(loops)))
}

impl Survey {
    pub async fn of_cluster(audience: &Audience<'_>, mut cluster: ClusterInventory) -> Self {
        let mut survey = Self {
            is_of_cluster: true,
            ..Self::default()
        };
        let (loops, kinds) = (
            cluster.loops().await,
            cluster
                .kinds(&[audience.policy], &[kinds::LIMIT_RANGE])
                .await,
        );
        let mut unseen: BTreeSet<&ObjectId> = loops
            .objects()
            .filter(|id| loops.declaring(id).nth(1).is_some())
            .collect();
        let visit = |resource: Resource<'_>| {
            unseen.remove(&resource.id);
            survey
                .entries
                .extend(stored_entry(audience, &resource, &loops));
            survey.visit(audience, &resource, &loops);
        };
        cluster.each(&kinds, visit).await;
        // Two loops can share an object of a kind that demarc has no other reason to read.
        for id in unseen {
            survey.entries.extend(stored_entry(
                audience,
                &Resource::declared(id.clone(), "{}"),
                &loops,
            ));
        }
        survey.errors = cluster.errors;
        survey.finished(audience, &loops, &HashMap::new())
    }

    pub fn of_repos(
        audience: &Audience<'_>,
        repos: Repos,
        stored_quotas: &HashMap<ObjectId, String>,
    ) -> Self {
        let (policy, mut survey) = (audience.policy, Self::default());
        for one in &repos.loops.all {
            let Some(team) = policy.team_of_loop(one).map(|id| policy.team(id)) else {
                continue;
            };
            let objects = one.inventory.as_ref().map_or(0, Vec::len);
            if objects > 0 {
                survey.read_teams.insert(team.name.clone());
            }
            if audience.includes(team.id) {
                survey.inputs.push(Input {
                    team: team.name.clone(),
                    path: one.label.clone(),
                    objects,
                });
            }
        }
        for (id, declared) in repos.objects {
            survey.record_trespasses(audience, &id, &declared, &repos.loops);
            if audience.place(&id.namespace) == Place::Own {
                survey.add_replayed(audience, &id, &declared, &repos.loops);
            } else {
                survey.add_outside(audience, &id, declared, &repos.loops);
            }
        }
        survey.errors = repos.errors;
        survey.finished(audience, &repos.loops, stored_quotas)
    }

    fn add_replayed(
        &mut self,
        audience: &Audience<'_>,
        id: &ObjectId,
        declared: &[(TeamId, Manifest)],
        loops: &Loops,
    ) {
        let policy = audience.policy;
        let rounds = Rounds::play(policy, id, declared);
        let json = rounds.object(policy).to_string();
        self.visit(audience, &Resource::declared(id.clone(), &json), loops);
        self.entries
            .push(Entry::of_repos(policy, id, declared, &rounds).shown_to(audience, None));
        let mut findings = replayed::findings(audience, &rounds);
        audience.reword(&mut findings, &json, loops);
        self.record(audience, id, findings);
    }

    /// Outside its namespaces, a tenant's entry is made of its own manifests alone.
    fn add_outside(
        &mut self,
        audience: &Audience<'_>,
        id: &ObjectId,
        declared: Vec<(TeamId, Manifest)>,
        loops: &Loops,
    ) {
        let policy = audience.policy;
        let (own, mut stored): (Vec<_>, Vec<_>) = declared
            .into_iter()
            .partition(|(team, _)| audience.includes(*team));
        if !own.is_empty() {
            let entry = Entry::of_repos(policy, id, &own, &Rounds::play(policy, id, &own));
            self.entries.push(entry.shown_to(audience, None));
        }
        stored.extend(
            own.into_iter()
                .filter(|(team, manifest)| trespass(policy, *team, manifest).is_none()),
        );
        if !stored.is_empty()
            && (audience.place(&id.namespace) == Place::Platform || Outside::reads_foreign(id))
        {
            let json = Rounds::play(policy, id, &stored).object(policy).to_string();
            self.visit(audience, &Resource::declared(id.clone(), &json), loops);
        }
    }

    /// Such a finding is for the team that wrote the manifest, and not for the owner of the namespace.
    fn record_trespasses(
        &mut self,
        audience: &Audience<'_>,
        id: &ObjectId,
        declared: &[(TeamId, Manifest)],
        loops: &Loops,
    ) {
        let policy = audience.policy;
        for (team, manifest) in declared.iter().filter(|(team, _)| audience.includes(*team)) {
            let Some(finding) = trespass(policy, *team, manifest) else {
                continue;
            };
            let mut findings = vec![finding];
            audience.reword(&mut findings, &id.to_string(), loops);
            let tenant = Some(policy.team(*team).name.clone());
            self.verdicts.push(Verdict {
                tenant,
                ..Verdict::in_cluster(policy, id, findings)
            });
        }
    }

    fn visit(&mut self, audience: &Audience<'_>, resource: &Resource<'_>, loops: &Loops) {
        let (policy, id) = (audience.policy, &resource.id);
        let request = Request::recreate(Writer::Unnamed, resource);
        // A manifest gets its defaults on the way in, and a stored object already has them.
        let gets_defaults = !self.is_of_cluster && id.kind().is_mesh();
        if gets_defaults && let Some(mutation) = engine::mutate(policy, &request, Timestamp::now())
        {
            self.add_to_mesh(audience, &Resource::declared(id.clone(), &mutation.after));
        } else {
            self.add_to_mesh(audience, resource);
        }
        if audience.place(&id.namespace) != Place::Own {
            return;
        }
        self.summaries.push(Summary::of(resource));
        if [kinds::RESOURCE_QUOTA, kinds::NAMESPACE].contains(&id.kind()) {
            return self.seams.push((id.clone(), resource.json.to_owned()));
        }
        let mut findings = engine::inspect(policy, resource, Timestamp::now());
        audience.reword(&mut findings, resource.json, loops);
        self.record(audience, id, findings);
    }

    fn add_to_mesh(&mut self, audience: &Audience<'_>, resource: &Resource<'_>) {
        if audience.place(&resource.id.namespace) == Place::Own {
            self.mesh.add(audience.policy, resource);
        } else {
            self.outside.add(audience, resource);
        }
    }

    fn record(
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
        let (facts, now) = (
            inventory::facts(policy, loops, &self.summaries),
            Timestamp::now(),
        );
        for (id, json) in std::mem::take(&mut self.seams) {
            let request = Request {
                facts: Some(&facts),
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
                let recorded = |finding: engine::Finding| Finding {
                    action: engine::Action::Audit,
                    ..finding
                };
                findings.extend(
                    engine::validate(policy, &deletion, now)
                        .into_iter()
                        .map(recorded),
                );
            }
            audience.reword(&mut findings, &json, loops);
            self.record(audience, &id, findings);
        }
        self.verdicts
            .sort_by(|a, b| (&a.tenant, &a.id).cmp(&(&b.tenant, &b.id)));
        self.entries
            .sort_by(|a, b| (a.boundary, &a.id).cmp(&(b.boundary, &b.id)));
        self
    }
}
