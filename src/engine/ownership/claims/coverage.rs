//! Which claims cover a value, and which of them owns it.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::k8s::diff::Change;
use crate::k8s::pattern::{self, Pattern, Segment};
use crate::k8s::{Kind, Node, SlotId};
use crate::policy::{Aspect, Claim, Effect, Exception, Mode, Policy};

/// A claim, with the Exceptions that apply to it in one request.
pub struct ActiveClaim<'a> {
    pub claim: &'a Claim,
    pub rank: usize,
    /// Those for this write that lift its findings on fields, or some of them.
    pub exceptions: Vec<&'a Exception>,
    /// The object's.
    pub namespace: &'a str,
    /// The writer is its owner, or is exempt from it.
    pub permits_writer: bool,
    pub restores: bool,
    /// Of another team's held claim: the values of the old object that it binds.
    pub held: Option<HashSet<SlotId>>,
}

impl<'a> ActiveClaim<'a> {
    /// As it holds against any other team.
    pub fn new(policy: &Policy, claim: &'a Claim) -> Self {
        let (rank, restores) = (policy.team(claim.owner).rank, claim.restores);
        Self {
            claim,
            rank,
            exceptions: Vec::new(),
            namespace: "",
            permits_writer: false,
            restores,
            held: None,
        }
    }

    fn binds(&self, old: Node<'_>) -> bool {
        self.held
            .as_ref()
            .is_none_or(|held| old.exists() && held.contains(&old.id()))
    }

    pub fn is_lifted(&self, change: &Change<'_>) -> bool {
        self.exceptions
            .iter()
            .any(|exception| takes_in(exception, change.old, change.new, self.namespace))
    }

    /// By rank, and among one owner's claims the strictest first.
    pub fn precedence(&self) -> impl Ord + use<> {
        let Claim {
            owner,
            zone,
            binds_where_held,
            restores,
            ..
        } = self.claim;
        (
            self.rank,
            *owner,
            zone.is_none(),
            Reverse(self.claim.field_mode),
            *restores,
            *binds_where_held,
        )
    }
}

/// Whether an Exception names the place of a change on both sides, and the value that is written or
/// removed.
pub fn takes_in(exception: &Exception, old: Node<'_>, new: Node<'_>, namespace: &str) -> bool {
    let named = if new.exists() { new } else { old };
    exception.covers(named)
        && (!old.exists() || exception.covers(old))
        && exception.allows(named, namespace)
}

/// Picks the claims to report from those on one value. They come in order of precedence, each with
/// whether it is waived.
///
/// The highest decides. One that is only being tried out is reported too, but leaves the next in
/// force: otherwise trying out a claim would open what it covers to everyone. So does a held one,
/// which never denies.
pub fn opponents<'a>(
    claims: impl Iterator<Item = (&'a ActiveClaim<'a>, bool)>,
    aspect: Aspect,
) -> Vec<&'a ActiveClaim<'a>> {
    let mut opponents: Vec<&ActiveClaim> = Vec::new();
    let mut deciding_rank = None;
    for (active, is_waived) in claims.filter(|(active, _)| active.claim.mode(aspect) != Mode::Off) {
        if deciding_rank.is_some_and(|rank| active.rank > rank) {
            break;
        }
        let is_against = !active.permits_writer && !is_waived;
        if !is_against || (active.claim.mode(aspect) == Mode::Enforce && active.held.is_none()) {
            deciding_rank = Some(active.rank);
        }
        let side = |active: &ActiveClaim<'_>| (active.claim.owner, active.claim.zone.is_some());
        match opponents
            .last_mut()
            .filter(|last| side(last) == side(active))
        {
            _ if !is_against => {}
            Some(last) if active.claim.mode(aspect) > last.claim.mode(aspect) => *last = active,
            Some(_) => {}
            None => opponents.push(active),
        }
    }
    opponents
}

/// Which of the old and the new object something holds in, since a filter can match in one and not
/// the other.
type Sides = u8;
const OLD: Sides = 1;
const NEW: Sides = 2;

fn sides(change: &Change<'_>, test: impl Fn(Node<'_>) -> bool) -> Sides {
    (if test(change.old) { OLD } else { 0 }) | (if test(change.new) { NEW } else { 0 })
}

/// How far one pattern of one claim has matched.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    active: &'a ActiveClaim<'a>,
    effect: Effect,
    /// Empty once it has matched; it then covers all below.
    rest: &'a [Segment],
    sides: Sides,
    /// `onCreate: allow` lets anyone give, or take away, this value along with what holds it.
    is_waived: bool,
}

/// The patterns that have matched a value, or may still match below it, in order of precedence.
pub struct Cursors<'a>(Vec<Cursor<'a>>);

impl<'a> Cursors<'a> {
    pub fn of(active_claims: &'a [ActiveClaim<'a>], kind: Kind<'_>, is_create: bool) -> Self {
        let cursors = active_claims.iter().flat_map(|active| {
            let applies = move |(effect, _): &&(Effect, Pattern)| {
                *effect != Effect::PinOnMesh || kind.is_mesh()
            };
            let patterns = active.claim.patterns.iter().filter(applies);
            let is_waived = is_create && active.claim.first_value_is_free;
            patterns.map(move |(effect, rest)| Cursor {
                active,
                effect: *effect,
                rest,
                sides: OLD | NEW,
                is_waived,
            })
        });
        Self(cursors.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn step(&self, child: &Change<'_>) -> Self {
        let (present, key) = (sides(child, |node| node.exists()), child.named().key());
        let reorders_nameless = child.reorders_nameless();
        let mut cursors = Vec::new();
        for cursor in &self.0 {
            let Some((segment, rest)) = cursor.rest.split_first() else {
                cursors.push(*cursor);
                continue;
            };
            let matched = match segment {
                Segment::Key(glob) if !child.is_entry && glob.matches(key) => present,
                Segment::Key(_) => 0,
                Segment::Any => present,
                Segment::Where(..) | Segment::Index(_) => {
                    sides(child, |node| segment.matches(node))
                }
            };
            if matched & cursor.sides == 0 {
                continue;
            }
            // To a filter, an entry that starts or stops matching is added or removed.
            let is_entry = child.is_entry || matches!(segment, Segment::Where(..));
            let comes_or_goes =
                is_entry && (matched == NEW || (matched == OLD && !rest.is_empty()));
            // A second entry of one name is no new entry: it overrides the first.
            let is_twin = child.is_nameless
                && matches!(segment, Segment::Where(key, _) if key.accepts_key("name"));
            let is_waived = cursor.is_waived
                || (comes_or_goes && !is_twin && cursor.active.claim.first_value_is_free);
            // To claim every entry of a nameless list is to claim their order.
            let rest = if reorders_nameless && rest == [Segment::Any] {
                &[]
            } else {
                rest
            };
            let next = Cursor {
                rest,
                sides: matched & cursor.sides,
                is_waived,
                ..*cursor
            };
            cursors.push(next);
            if let Segment::Where(filter_key, _) = segment
                && cursor.effect == Effect::Cover
                && matched != present
                && pattern::finds(
                    if matched == OLD { child.old } else { child.new },
                    rest,
                    |_| true,
                )
            {
                cursors.push(Cursor {
                    rest: std::slice::from_ref(filter_key),
                    sides: OLD | NEW,
                    ..next
                });
            }
        }
        Self(cursors)
    }

    /// Whether a filter matches only one of two nameless entries that were paired. They are then
    /// different entries, and restoring one into the other would make a third that nobody wrote.
    pub fn is_mispaired(&self, child: &Change<'_>) -> bool {
        let differs = |segment: &Segment| segment.matches(child.old) != segment.matches(child.new);
        let mut filters = self
            .0
            .iter()
            .filter_map(|cursor| cursor.rest.first())
            .filter(|it| matches!(it, Segment::Where(..)));
        child.is_nameless && child.old.exists() && child.new.exists() && filters.any(differs)
    }

    /// The strictest mode among the claims whose pattern of that effect has matched here.
    pub fn mode_of(&self, effect: Effect) -> Mode {
        let matched = self
            .0
            .iter()
            .filter(|cursor| cursor.effect == effect && cursor.rest.is_empty());
        let aspect = if effect == Effect::Lifecycle {
            Aspect::Lifecycle
        } else {
            Aspect::Fields
        };
        matched
            .map(|cursor| cursor.active.claim.mode(aspect))
            .max()
            .unwrap_or(Mode::Off)
    }

    /// The claims that cover this very value, as a field or as part of the lifecycle, each with
    /// whether it is waived.
    pub fn covering(
        &self,
        change: &Change<'_>,
        aspect: Aspect,
    ) -> impl Iterator<Item = (&'a ActiveClaim<'a>, bool)> {
        let present = sides(change, |node| node.exists());
        // A claim that is only being tried out takes nothing away from the others.
        let is_tracked = self.mode_of(Effect::Track) == Mode::Enforce;
        let binds = |cursors: &&[Cursor<'a>]| {
            cursors
                .first()
                .is_some_and(|cursor| cursor.active.binds(change.old))
        };
        self.0
            .chunk_by(|a, b| std::ptr::eq(a.active, b.active))
            .filter(binds)
            .filter_map(move |cursors| {
                let matched = || cursors.iter().filter(|cursor| cursor.rest.is_empty());
                let excepted = matched()
                    .filter(|it| it.effect == Effect::Except)
                    .fold(0, |all, it| all | it.sides);
                let covers = |cursor: &&Cursor<'_>| match cursor.effect {
                    effect if aspect == Aspect::Lifecycle => effect == Effect::Lifecycle,
                    Effect::Cover => !is_tracked && cursor.sides & present & !excepted != 0,
                    Effect::Pin | Effect::PinOnMesh | Effect::Track => true,
                    Effect::Except | Effect::Lifecycle => false,
                };
                let is_waived =
                    |cursor: &Cursor<'_>| cursor.is_waived && cursor.effect != Effect::Track;
                let strictest = matched()
                    .filter(covers)
                    .min_by_key(|cursor| is_waived(cursor))?;
                Some((strictest.active, is_waived(strictest)))
            })
    }
}
