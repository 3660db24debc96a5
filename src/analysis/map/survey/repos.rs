//! The survey of what repositories declare.

use std::collections::HashMap;

use super::{GivenRepo, Survey};
use crate::analysis::audience::{Audience, Place};
use crate::analysis::map::boundary::MappedObject;
use crate::analysis::map::outside::Outside;
use crate::analysis::map::replayed;
use crate::analysis::replay::rounds::Rounds;
use crate::analysis::trespass::trespass;
use crate::analysis::verdict::Verdict;
use crate::gitops::Loops;
use crate::inventory::{NamespaceModes, Repos};
use crate::k8s::{ObjectId, Resource};
use crate::policy::TeamId;
use crate::source::Manifest;

impl Survey {
    pub fn of_repos(
        audience: &Audience<'_>,
        repos: Repos,
        stored_quotas: &HashMap<ObjectId, String>,
    ) -> Self {
        let policy = audience.policy;
        let mut survey = Self::default();
        for one in &repos.loops.all {
            let Some(team) = policy.team_of_loop(one).map(|id| policy.team(id)) else {
                continue;
            };
            let objects = one.inventory.as_ref().map_or(0, Vec::len);
            if objects > 0 {
                survey.read_teams.insert(team.name.clone());
            }
            if audience.includes(team.id) {
                survey.inputs.push(GivenRepo {
                    team: team.name.clone(),
                    path: one.label.clone(),
                    objects,
                });
            }
        }
        let manifests = repos.objects.values().flatten();
        let modes = NamespaceModes::of_manifests(manifests.map(|(_, manifest)| manifest));
        for (id, declared) in repos.objects {
            survey.add_trespasses(audience, &id, &declared, &repos.loops);
            if audience.place(&id.namespace) == Place::Own {
                survey.add_replayed(audience, &id, &declared, &repos.loops, &modes);
            } else {
                survey.add_outside(audience, &id, declared, &repos.loops);
            }
        }
        let partly_read = repos.partly_read.iter().filter(|id| audience.knows(**id));
        survey.partly_read_teams = partly_read
            .map(|id| policy.team(*id).name.clone())
            .collect();
        survey.errors = repos.errors;
        survey.finished(audience, &repos.loops, stored_quotas)
    }

    fn add_replayed(
        &mut self,
        audience: &Audience<'_>,
        id: &ObjectId,
        declared: &[(TeamId, Manifest)],
        loops: &Loops,
        modes: &NamespaceModes,
    ) {
        let policy = audience.policy;
        let rounds = Rounds::play(policy, id, declared);
        let json = rounds.object(policy).to_string();
        let resource = modes.place(Resource::declared(id.clone(), &json));
        self.visit(audience, &resource, loops);
        self.entries
            .push(MappedObject::of_repos(policy, id, declared, &rounds).shown_to(audience, None));
        let mut findings = replayed::findings(audience, &rounds);
        audience.reword(&mut findings, &json, loops);
        self.add_findings(audience, id, findings);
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
            let entry = MappedObject::of_repos(policy, id, &own, &Rounds::play(policy, id, &own));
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

    /// Adds each trespass as a finding for the team that wrote the manifest, not for the owner of
    /// the namespace.
    fn add_trespasses(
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
}
