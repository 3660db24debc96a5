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

/// The manifests of one object, by whether the zones let their teams write it.
struct Declared {
    admitted: Vec<(TeamId, Manifest)>,
    refused: Vec<(TeamId, Manifest)>,
}

impl Declared {
    /// The manifests that make the object. Where all are refused, the first is shown as it is written.
    fn replayed(&self) -> &[(TeamId, Manifest)] {
        if self.admitted.is_empty() {
            self.refused.get(..1).unwrap_or_default()
        } else {
            &self.admitted
        }
    }

    fn entry(&self, audience: &Audience<'_>, id: &ObjectId, rounds: &Rounds<'_>) -> MappedObject {
        MappedObject::of_repos(audience.policy, id, self.replayed(), rounds)
            .with_refused(audience.policy, &self.refused)
            .shown_to(audience, None)
    }
}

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
            let (refused, admitted): (Vec<_>, Vec<_>) = declared
                .into_iter()
                .partition(|(team, manifest)| trespass(policy, *team, manifest).is_some());
            survey.add_trespasses(audience, &id, &refused, &repos.loops);
            let declared = Declared { admitted, refused };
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
        declared: &Declared,
        loops: &Loops,
        modes: &NamespaceModes,
    ) {
        let policy = audience.policy;
        let rounds = Rounds::play(policy, id, declared.replayed());
        let json = rounds.object(policy).to_string();
        let resource = modes.place(Resource::declared(id.clone(), &json));
        self.visit(audience, &resource, loops, None);
        self.entries.push(declared.entry(audience, id, &rounds));
        let (mut findings, writers): (Vec<_>, Vec<_>) =
            replayed::findings(audience, &rounds).into_iter().unzip();
        audience.reword(&mut findings, &json, loops);
        let earlier = self.verdicts.len();
        self.add_findings(audience, id, findings);
        if let Some(verdict) = self.verdicts.get_mut(earlier) {
            for (located, writer) in verdict.findings.iter_mut().zip(writers) {
                located.writer = writer.map(|team| policy.team(team).name.clone());
            }
        }
    }

    /// Outside its namespaces, a tenant's entry is made of its own manifests alone.
    fn add_outside(
        &mut self,
        audience: &Audience<'_>,
        id: &ObjectId,
        declared: Declared,
        loops: &Loops,
    ) {
        let policy = audience.policy;
        let (admitted, mut stored): (Vec<_>, Vec<_>) = declared
            .admitted
            .into_iter()
            .partition(|(team, _)| audience.includes(*team));
        let mut refused = declared.refused;
        refused.retain(|(team, _)| audience.includes(*team));
        let own = Declared { admitted, refused };
        if !own.replayed().is_empty() {
            let rounds = Rounds::play(policy, id, own.replayed());
            self.entries.push(own.entry(audience, id, &rounds));
        }
        stored.extend(own.admitted);
        if !stored.is_empty()
            && (audience.place(&id.namespace) == Place::Platform || Outside::reads_foreign(id))
        {
            let json = Rounds::play(policy, id, &stored).object(policy).to_string();
            self.visit(
                audience,
                &Resource::declared(id.clone(), &json),
                loops,
                None,
            );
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
            let mut verdict = Verdict::in_cluster(policy, id, findings);
            for located in &mut verdict.findings {
                located.writer.clone_from(&tenant);
            }
            self.verdicts.push(Verdict { tenant, ..verdict });
        }
    }
}
