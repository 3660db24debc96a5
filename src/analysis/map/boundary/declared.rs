//! Each field that a repository declares: who declares what there, who owns it, and what the replay
//! leaves in it.

use serde_json::Value;

use crate::analysis::replay::is_bookkeeping;
use crate::analysis::replay::rounds::Rounds;
use crate::engine::{self, Part};
use crate::k8s::fields::{self, Field};
use crate::k8s::pattern::Pattern;
use crate::k8s::{Node, ObjectId, Path, Resource, list};
use crate::policy::{Claim, Policy, TeamId};

pub struct DeclaredField<'p> {
    pub pattern: Pattern,
    /// Each team's value, highest team first.
    pub declared: Vec<(TeamId, Value)>,
    /// Whether the teams declare different values.
    pub values_differ: bool,
    pub owner: Option<&'p Claim>,
    pub stored: Settled,
}

/// What a field holds once the loops have settled.
pub enum Settled {
    Value(Value),
    Absent,
    /// It depends on which loop applied last.
    InTurns,
}

impl Settled {
    /// `values` has the field after each apply of a round.
    fn of(values: &[Node<'_>]) -> Self {
        match values.first() {
            _ if !are_all_same(values) => Self::InTurns,
            Some(value) if value.exists() => Self::Value(value.to_json()),
            _ => Self::Absent,
        }
    }
}

fn are_all_same(values: &[Node<'_>]) -> bool {
    values
        .iter()
        .zip(values.iter().skip(1))
        .all(|(a, b)| list::are_same(*a, *b))
}

pub fn declared_fields<'p>(
    policy: &Policy,
    id: &ObjectId,
    rounds: &Rounds<'p>,
) -> Vec<DeclaredField<'p>> {
    if rounds.last.is_empty() {
        return Vec::new();
    }
    // The merged object comes first, so that positions in lists are its own.
    let manifests = rounds.manifests.iter().map(|(_, manifest)| manifest);
    let objects = [rounds.object(policy)]
        .into_iter()
        .chain(rounds.stored())
        .chain(manifests);
    let texts: Vec<String> = objects.map(Value::to_string).collect();
    let resources: Vec<Resource<'_>> = texts
        .iter()
        .map(|json| Resource::declared(id.clone(), json))
        .collect();
    let versions: Vec<Node<'_>> = resources.iter().map(Resource::root).collect();
    let first_manifest = versions.len() - rounds.manifests.len();

    let mut fields = fields::across(&versions, &|keys| {
        policy.is_free(id.kind(), keys) || is_bookkeeping(keys)
    });
    fields.retain(|field| {
        field
            .values
            .iter()
            .skip(first_manifest)
            .any(|value| value.exists())
    });
    let owners = owners(policy, id, &rounds.claims, &versions, &fields);
    let mut all = Vec::new();
    for (Field { pattern, values }, owner) in fields.into_iter().zip(owners) {
        let (merged, written) = values.split_at(first_manifest);
        let teams = rounds.manifests.iter().map(|(team, _)| *team);
        let (teams, written): (Vec<TeamId>, Vec<Node<'_>>) = teams
            .zip(written.iter().copied())
            .filter(|(_, value)| value.exists())
            .unzip();
        all.push(DeclaredField {
            pattern,
            declared: teams
                .into_iter()
                .zip(written.iter().map(|value| value.to_json()))
                .collect(),
            values_differ: !are_all_same(&written),
            owner,
            stored: Settled::of(merged.get(1..).unwrap_or_default()),
        });
    }
    all
}

/// The claim that owns each field, which the engine is asked about in the first version that has
/// it.
fn owners<'p>(
    policy: &Policy,
    id: &ObjectId,
    claims: &[&'p Claim],
    versions: &[Node<'_>],
    fields: &[Field<'_>],
) -> Vec<Option<&'p Claim>> {
    let mut owners = vec![None; fields.len()];
    if claims.is_empty() {
        return owners;
    }
    for (version, object) in versions.iter().enumerate() {
        let mut cells = Vec::new();
        let mut paths = Vec::<Path>::new();
        for (cell, field) in owners.iter_mut().zip(fields) {
            if let Some((first, value)) = field
                .values
                .iter()
                .enumerate()
                .find(|(_, value)| value.exists())
                && first == version
            {
                cells.push(cell);
                paths.push(value.path());
            }
        }
        let answers = engine::owners(
            policy,
            claims,
            id.kind(),
            *object,
            paths.iter().map(Part::Value),
        );
        for (cell, ownership) in cells.into_iter().zip(answers) {
            *cell = ownership.owner();
        }
    }
    owners
}
