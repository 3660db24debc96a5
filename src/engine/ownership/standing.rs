//! Whether a loop in the record still declares the object, by what the cluster cache knows.

use jiff::SignedDuration;

use super::owner::lifecycle_owner;
use super::record::{Declaration, Declarations, Place, Source};
use crate::engine::prelude::*;
use crate::gitops::{self, Activity, Loop, Loops};
use crate::k8s::names::service_account;
use crate::policy::TeamId;

/// How long after a loop's first apply the cache may not have heard of it.
const CACHE_DELAY: SignedDuration = SignedDuration::from_secs(3);
/// How long a loop is expected to take, at most, to apply again.
const LONGEST_INTERVAL: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Declares,
    /// There is no cache, it is stale, or the loop runs in another cluster. The loop is taken to
    /// declare the object.
    Unknown,
    /// The loop is being deleted, or is pruning. It declares nothing, and may yet try to delete
    /// the object.
    Leaving,
    /// The loop has been deleted, or has dropped the object.
    Gone,
}

impl Standing {
    pub fn of(review: &Review<'_>, entry: &Declaration<'_>) -> Self {
        let Some(id) = entry.source.as_loop() else {
            return Self::Unknown;
        };
        if entry.place == Place::Elsewhere || loops_of_kind(review, id.kind()).is_none() {
            return Self::Unknown;
        }
        if is_younger(review, entry, CACHE_DELAY) {
            return Self::Declares;
        }
        let Some(known) = known(review, id) else {
            return Self::Gone;
        };
        match known.activity {
            Activity::Deleting => Self::Leaving,
            // Flux lists no inventory for a `kubeConfig`, which may still lead here.
            _ if known.may_be_elsewhere && id.kind() != ARGO_APPLICATION => Self::Unknown,
            Activity::Applying if entry.has_written() => Self::Declares,
            _ if known.inventory.is_none() || listing(review).any(|it| it.id == known.id) => {
                Self::Declares
            }
            _ if known.may_be_pruning => Self::Leaving,
            _ => Self::Gone,
        }
    }

    pub fn is_live(self) -> bool {
        matches!(self, Self::Declares | Self::Unknown)
    }
}

/// Whether the entry was made less than this long ago. Another replica's clock may be ahead.
fn is_younger(review: &Review<'_>, entry: &Declaration<'_>, age: SignedDuration) -> bool {
    entry
        .since
        .is_some_and(|since| review.now.duration_since(since).abs() < age)
}

/// Where the applier's loop runs, given its `earlier` entry.
pub fn place(review: &Review<'_>, source: &Source, earlier: Option<&Declaration<'_>>) -> Place {
    let Some(id) = source
        .as_loop()
        .filter(|id| loops_of_kind(review, id.kind()).is_some())
    else {
        return earlier.map_or(Place::Here, |entry| entry.place);
    };
    // A new loop of Flux applies before the cache hears of it, and is known by its account.
    let is_new_here = id.kind() != ARGO_APPLICATION && has_local_account(review, id);
    match earlier {
        _ if is_new_here || known(review, id).is_some() => Place::Here,
        Some(entry) if !is_younger(review, entry, CACHE_DELAY) => Place::Elsewhere,
        _ => Place::Unsure,
    }
}

/// Whether the writer is an account that a loop with this name in this cluster could have.
pub fn has_local_account(review: &Review<'_>, id: &ObjectId) -> bool {
    let user = review.request.user().0;
    let is_controller =
        service_account(user).is_some_and(|(_, name)| Some(name) == gitops::manager_of(id.kind()));
    is_controller || review.policy.provenance.may_apply(user, id)
}

/// Whether a loop that counts as gone may yet show, by a second apply, that it runs elsewhere.
pub fn may_return(review: &Review<'_>, entry: &Declaration<'_>) -> bool {
    entry.place == Place::Unsure && is_younger(review, entry, LONGEST_INTERVAL)
}

/// The cache's loops, if it has all those of this kind.
pub fn loops_of_kind<'a>(review: &Review<'a>, kind: Kind<'_>) -> Option<&'a Loops> {
    let facts = review.request.facts?;
    facts.loop_kinds.contains(&kind).then_some(&facts.loops)
}

/// Whether the cache follows loops of this entry's kind, even if it is stale at the moment.
pub fn is_watched(review: &Review<'_>, entry: &Declaration<'_>) -> bool {
    let (Some(facts), Some(id)) = (review.request.facts, entry.source.as_loop()) else {
        return false;
    };
    let mut kinds = facts.loop_kinds.iter().chain(&facts.stale_loop_kinds);
    entry.place != Place::Elsewhere && kinds.any(|kind| *kind == id.kind())
}

/// A loop as the cache has it.
pub fn known<'a>(review: &Review<'a>, id: &ObjectId) -> Option<&'a Loop> {
    loops_of_kind(review, id.kind())?.named(&id.to_string())
}

fn listing<'a>(review: &Review<'a>) -> impl Iterator<Item = &'a Loop> + use<'a> {
    let object = ObjectId::new(
        review.request.kind,
        review.request.namespace,
        review.target().name,
    );
    review
        .request
        .facts
        .map(|facts| facts.loops.declaring(&object))
        .into_iter()
        .flatten()
}

/// The loops of this cluster whose inventories list the object.
pub fn declaring<'a>(review: &Review<'a>) -> impl Iterator<Item = &'a ObjectId> + use<'a> {
    let here =
        listing(review).filter(|it| !it.may_be_elsewhere && it.activity != Activity::Deleting);
    here.filter_map(|it| it.id.as_ref())
}

/// The stored record, with an entry for each further loop that the stored marks name. Such a loop
/// applied the object before there was a record, or while demarc was down.
pub fn with_marked<'a>(review: &Review<'a>, mut record: Declarations<'a>) -> Declarations<'a> {
    let (old, home) = (
        review.old_object().root(),
        &review.policy.provenance.argo_namespace,
    );
    for id in gitops::loop_kinds().filter_map(|kind| gitops::marked_loop(old, kind, home)) {
        if record.of_loop(&id).is_none() {
            record.0.insert(0, Declaration::presumed(Source::Loop(id)));
        }
    }
    record
}

/// Entries for the loops that declare the object and are not in the record.
pub fn unrecorded<'a>(review: &Review<'_>, record: &Declarations<'a>) -> Vec<Declaration<'a>> {
    let missing = declaring(review).filter(|id| record.of_loop(id).is_none());
    missing
        .map(|id| Declaration::presumed(Source::Loop(id.clone())))
        .collect()
}

/// The team of an entry, or else that of its loop's account.
pub fn team_of(review: &Review<'_>, entry: &Declaration<'_>) -> Option<TeamId> {
    entry.team_id().or_else(|| {
        review
            .policy
            .team_of_loop(known(review, entry.source.as_loop()?)?)
    })
}

/// The team that an enforced claim gives the object's lifecycle to.
pub fn lifecycle_team(review: &Review<'_>) -> Option<TeamId> {
    lifecycle_owner(review.policy, &review.claims())
        .enforced()
        .map(|claim| claim.owner)
}

/// Whether an entry is a loop that wants the object to stay, and has a say in that. Where `owner`
/// has the lifecycle, only its loops have.
pub fn keeps_object(review: &Review<'_>, entry: &Declaration<'_>, owner: Option<TeamId>) -> bool {
    let has_a_say = match (owner, team_of(review, entry)) {
        (None, _) => true,
        (Some(owner), Some(team)) => team == owner,
        (Some(_), None) => !entry.has_written(),
    };
    has_a_say && entry.source.as_loop().is_some() && Standing::of(review, entry).is_live()
}
