use std::collections::BTreeSet;

use crate::engine::ownership::owner::{Ownership, Part, owners};
use crate::engine::ownership::record::{Declarations, Source};
use crate::engine::prelude::*;
use crate::gitops::{self, Loop};
use crate::k8s::managed_fields::{self, Manager};
use crate::k8s::{FieldSet, pattern};
use crate::policy::{RELEASE, TeamId};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "ownership/abandoned",
        summary: "No value stays for a team whose loop has stopped declaring it.",
        mode: Mode::Warn,
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` reports this: a claimed value that a loop applied, and that no loop of its owner declares any more.
Nobody else may remove it, so it would stay for ever. The owner declares it again, or removes it.

With `unclaimed: precedence` it also reports a team that keeps unclaimed fields of an object which none of its loops
applies any more. With the cluster cache, the next apply of another loop ends that. Without it, the annotation
`demarc.dev/release` does.
"#,
    check: Check::Audit(|| Box::new(Abandoned)),
};

struct Abandoned;

/// Who applies one object, and what each has declared.
struct Appliers<'a> {
    cluster: &'a Cluster<'a>,
    loops: Vec<&'a Loop>,
    record: Declarations<'a>,
}

impl Auditor for Abandoned {
    fn visit(
        &mut self,
        cluster: &Cluster<'_>,
        stored: &StoredObject<'_>,
        _: &[Finding],
    ) -> Option<String> {
        let (policy, resource) = (cluster.policy, stored.resource);
        let is_claimed = stored.claims.iter().any(|claim| claim.zone.is_none());
        if !cluster.loops.unread.is_empty() || !(is_claimed || policy.settles(resource.id.kind())) {
            return None;
        }
        let managers = managed_fields::read(resource.json).unwrap_or_default();
        let record = Declarations::read(policy, resource.id.kind(), resource.root(), &managers);
        let appliers = Appliers {
            cluster,
            loops: cluster.loops.declaring(&resource.id).collect(),
            record,
        };
        // One whose team is not known could be the owner's.
        if appliers
            .loops
            .iter()
            .any(|one| appliers.record.team_of(policy, one).is_none())
        {
            return None;
        }
        let mut sentences = claimed(&appliers, stored, &managers);
        let teams: BTreeSet<TeamId> = appliers.record.by_team().map(|(team, _)| team.id).collect();
        for team in teams
            .iter()
            .filter(|team| teams.len() > 1 && !appliers.has(**team))
        {
            let name = &policy.team(*team).name;
            sentences.push(format!(
                "no loop of {name} applies this any more, and its fields stay. The annotation \
                 {RELEASE}={name} releases them."
            ));
        }
        (!sentences.is_empty()).then(|| sentences.join(" Also, "))
    }
}

impl Appliers<'_> {
    /// What the team has declared or set. `None` if the record has no loop of theirs.
    fn fields_of(&self, team: TeamId) -> Option<FieldSet> {
        let entries = || self.record.0.iter().filter(|it| it.team_id() == Some(team));
        let has_applied = entries().any(|it| it.source != Source::Hand && it.fields.is_some());
        has_applied.then(|| FieldSet::union(entries().filter_map(|it| it.fields.as_ref())))
    }

    /// Whether a loop of the team applies the object, or may.
    fn has(&self, team: TeamId) -> bool {
        let may_apply = |source: &Source| match source {
            Source::Loop(id) => self
                .cluster
                .loops
                .named(&id.to_string())
                .is_some_and(|one| one.inventory.is_none()),
            other => *other == Source::Helm,
        };
        self.loops
            .iter()
            .any(|one| self.record.team_of(self.cluster.policy, one) == Some(team))
            || self
                .record
                .0
                .iter()
                .any(|it| it.team_id() == Some(team) && may_apply(&it.source))
    }
}

fn claimed(
    appliers: &Appliers<'_>,
    stored: &StoredObject<'_>,
    managers: &[Manager],
) -> Vec<String> {
    let policy = appliers.cluster.policy;
    let kind = stored.resource.id.kind();
    let object = stored.resource.root();
    let of_loops = managers
        .iter()
        .filter(|it| gitops::is_loops_manager(&it.manager))
        .map(Manager::fields);
    let applied = FieldSet::union(&Vec::from_iter(of_loops)).slots(object);
    let mut sentences = Vec::new();
    for claim in stored
        .claims
        .iter()
        .filter(|claim| claim.zone.is_none() && !claim.binds_where_held)
    {
        let declared = appliers
            .fields_of(claim.owner)
            .map(|fields| fields.slots(object));
        let has_a_loop = || {
            appliers
                .cluster
                .loops
                .all
                .iter()
                .any(|one| policy.team_of_loop(one) == Some(claim.owner))
        };
        let is_applying = appliers.has(claim.owner);
        let is_expected = declared.is_some() || has_a_loop();
        let is_abandoned = |value: &Node<'_>| match &declared {
            Some(slots) if slots.contains(&value.id()) => !is_applying,
            None if is_applying => false,
            // A route's list is owned whole, with the defaults that demarc wrote in it.
            _ if kind.is_mesh() && value.lineage().any(Node::is_list_entry) => false,
            _ => is_expected && applied.contains(&value.id()) && !claim.first_value_is_free,
        };
        let values = claim
            .written()
            .filter(|path| !path.is_empty())
            .flat_map(|path| pattern::select(object, path));
        let paths: Vec<Path> = values.filter(is_abandoned).map(Node::path).collect();
        let owners = owners(
            policy,
            stored.claims,
            kind,
            object,
            paths.iter().map(Part::Value),
        );
        let is_its =
            |all: &Ownership<'_>| all.owner().is_some_and(|first| first.name == claim.name);
        let paths = Vec::from_iter(
            paths
                .iter()
                .zip(owners)
                .filter(|(_, all)| is_its(all))
                .map(|(path, _)| path),
        );
        if !paths.is_empty() {
            let owner = policy.team(claim.owner);
            let name = &claim.name;
            let paths = listed(paths);
            sentences.push(format!(
                "{owner} owns {paths} by claim {name}, but no loop of theirs declares that any \
                 more, and nobody else may remove it. Have them declare it again, or remove it."
            ));
        }
    }
    sentences
}
