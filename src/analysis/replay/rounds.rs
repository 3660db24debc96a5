//! What becomes of an object when each team's loop applies its manifest again and again.

use std::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{LoopApply, Replayed, without_bookkeeping};
use crate::engine::{self, Part, Writer};
use crate::gitops::PlayedLoop;
use crate::k8s::apply::as_sent;
use crate::k8s::{ObjectId, Path, Resource, fields};
use crate::policy::{Claim, Policy, TeamId};
use crate::source::Manifest;

/// Loops settle, or begin to repeat themselves, within three rounds. This bounds a replay in which
/// they do neither.
const MAX_ROUNDS: usize = 8;

pub struct Rounds<'p> {
    /// Each team's manifest as its loop sends it, highest team first.
    pub manifests: Vec<(TeamId, Value)>,
    /// The claims that match any of the manifests, highest first.
    pub claims: Vec<&'p Claim>,
    /// The team that declares the most unclaimed values. Of teams that declare as many, it is the
    /// lowest.
    pub author: Option<TeamId>,
    /// The applies of the last round, without marks, stamps and the record.
    pub last: Vec<Turn>,
}

/// One apply of a round.
pub struct Turn {
    pub team: TeamId,
    pub replayed: Replayed,
}

impl<'p> Rounds<'p> {
    pub fn play(policy: &'p Policy, id: &ObjectId, declared: &[(TeamId, Manifest)]) -> Self {
        let mut manifests = Vec::new();
        for (team, manifest) in declared {
            manifests.push((*team, as_sent(id.kind(), &manifest.tree.to_json())));
        }
        manifests.sort_by_key(|(team, _)| (policy.team(*team).rank, *team));
        let claims = policy.claims_in_force(id.target(), |objects| {
            manifests
                .iter()
                .any(|(_, manifest)| objects.selects(|key| label(manifest, key)))
        });
        let mut rounds = Self {
            manifests,
            claims,
            author: None,
            last: Vec::new(),
        };
        rounds.author = rounds.main_author(policy, id);
        // One loop's manifest is stored as it is, unless a claim is on it.
        if rounds.manifests.len() > 1 || !rounds.claims.is_empty() {
            rounds.last = rounds.last_round(policy, id);
        }
        rounds
    }

    fn main_author(&self, policy: &Policy, id: &ObjectId) -> Option<TeamId> {
        if let [(team, _)] = self.manifests.as_slice() {
            return Some(*team);
        }
        let author = self.manifests.iter().max_by_key(|(team, manifest)| {
            (
                unclaimed_values(policy, id, &self.claims, manifest),
                policy.team(*team).rank,
                *team,
            )
        });
        author.map(|(team, _)| *team)
    }

    /// The lifecycle's owner applies first, then the main author, and then the others from the
    /// highest down.
    fn last_round(&self, policy: &Policy, id: &ObjectId) -> Vec<Turn> {
        let creator = engine::lifecycle_owner(policy, &self.claims)
            .owner()
            .map(|claim| claim.owner);
        let mut order: Vec<&(TeamId, Value)> = self.manifests.iter().collect();
        order.sort_by_key(|(team, _)| (Some(*team) != creator, Some(*team) != self.author));
        let mut stored = None;
        let mut now = Timestamp::now();
        let mut last = Vec::<Turn>::new();
        for _ in 0..MAX_ROUNDS {
            let mut round = Vec::new();
            for (position, (team, manifest)) in order.iter().enumerate() {
                let writer = Writer::Team(*team);
                let applier = PlayedLoop::of_repository(position);
                let apply = LoopApply {
                    policy,
                    id,
                    writer,
                    applier: &applier,
                    manifest,
                    schema: &Value::Null,
                };
                let mut replayed = apply.onto(stored.as_ref(), now);
                let shown = without_bookkeeping(&replayed.object);
                let object = std::mem::replace(&mut replayed.object, shown);
                if !replayed.is_refused() {
                    stored = Some(object);
                }
                round.push(Turn {
                    team: *team,
                    replayed,
                });
                // The record tells who came first by the second.
                now = now.checked_add(SignedDuration::from_secs(1)).unwrap_or(now);
            }
            let is_over = order.len() == 1
                || round
                    .iter()
                    .map(Turn::outcome)
                    .eq(last.iter().map(Turn::outcome));
            last = round;
            if is_over {
                break;
            }
        }
        last
    }

    /// What is stored after each apply that is admitted. These differ where the loops take turns
    /// for ever.
    pub fn stored(&self) -> impl Iterator<Item = &Value> {
        self.admitted().map(|turn| &turn.replayed.object)
    }

    fn admitted(&self) -> impl Iterator<Item = &Turn> {
        self.last.iter().filter(|turn| !turn.replayed.is_refused())
    }

    /// The apply that stands for them all: the one that leaves the fullest object, and of those the
    /// highest team's. If every apply is refused, it is the one whose writer is most within its
    /// rights.
    pub fn shown(&self, policy: &Policy) -> Option<&Turn> {
        let fullest = self.admitted().min_by_key(|turn| {
            (
                Reverse(size(&turn.replayed.object)),
                policy.team(turn.team).rank,
            )
        });
        fullest.or_else(|| self.last.iter().min_by_key(|turn| turn.oversteps()))
    }

    /// The merged object. What one loop alone declares is as it is written, even if it will be
    /// refused.
    pub fn object(&self, policy: &Policy) -> &Value {
        match self.manifests.as_slice() {
            [(_, only)] => only,
            _ => self
                .shown(policy)
                .map_or(&Value::Null, |turn| &turn.replayed.object),
        }
    }
}

impl Turn {
    fn outcome(&self) -> (bool, &Value) {
        (self.replayed.is_refused(), &self.replayed.object)
    }

    /// The number of denials that are about the writer, and not about the content.
    fn oversteps(&self) -> usize {
        self.replayed
            .denials()
            .filter(|finding| !engine::is_about_content(finding))
            .count()
    }
}

fn label<'v>(manifest: &'v Value, key: &str) -> Option<&'v str> {
    manifest.pointer("/metadata/labels")?.get(key)?.as_str()
}

fn unclaimed_values(policy: &Policy, id: &ObjectId, claims: &[&Claim], manifest: &Value) -> usize {
    let json = manifest.to_string();
    let resource = Resource::declared(id.clone(), &json);
    let fields = fields::across(&[resource.root()], &|keys| policy.is_free(id.kind(), keys));
    if claims.is_empty() {
        return fields.len();
    }
    let paths: Vec<Path> = fields
        .iter()
        .flat_map(|field| &field.values)
        .map(|value| value.path())
        .collect();
    let owners = engine::owners(
        policy,
        claims,
        id.kind(),
        resource.root(),
        paths.iter().map(Part::Value),
    );
    owners
        .iter()
        .filter(|ownership| ownership.owner().is_none())
        .count()
}

/// The number of values in it.
fn size(value: &Value) -> usize {
    match value {
        Value::Object(map) => 1 + map.values().map(size).sum::<usize>(),
        Value::Array(entries) => 1 + entries.iter().map(size).sum::<usize>(),
        _ => 1,
    }
}
