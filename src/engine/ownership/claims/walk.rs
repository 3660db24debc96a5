//! Walks the diff with the claims, collecting conflicts and the edits that take them back.

use std::collections::{HashMap, HashSet};

use super::coverage::{self, ActiveClaim, Cursors};
use crate::engine::finding::Verb;
use crate::k8s::diff::Change;
use crate::k8s::patch::{self, Edit, Entry};
use crate::k8s::{Path, SlotId, Step, Trail, canonical, list};
use crate::policy::{Aspect, Effect, Mode};

pub struct ClaimConflict<'a> {
    pub active: &'a ActiveClaim<'a>,
    /// `None` once there have been too many.
    pub path: Option<Path>,
    pub aspect: Aspect,
    pub is_restored: bool,
    /// An Exception for the claim's fields takes it in.
    pub is_lifted: bool,
    /// The value in the old and in the new object. With neither, it is about the whole object.
    pub sides: [Option<SlotId>; 2],
    /// It would have been restored, had it been clear which entry the value belongs to.
    pub is_ambiguous: bool,
    /// The value in the new object, unless it is absent, a default of demarc's or a tracking mark.
    pub written: Option<SlotId>,
    /// What the write does to the value.
    pub verb: Verb,
}

/// What becomes of a change. That of a map or list is the greatest of its children's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// demarc's own default, which goes along with its surroundings.
    Either,
    Undone,
    /// The change stays, at least in part.
    Stays,
}

pub struct Walk<'a> {
    pub conflicts: Vec<ClaimConflict<'a>>,
    /// Those below a list come before the list's own, so positions are always the new object's.
    pub edits: Vec<(Path, Edit)>,
    /// The two objects are by different authors, so no entry of one is an edit of an entry of the
    /// other.
    pub is_across_authors: bool,
    defaults: HashSet<SlotId>,
    is_create: bool,
    trail: Trail,
}

impl<'a> Walk<'a> {
    pub fn new(defaults: HashSet<SlotId>, is_create: bool) -> Self {
        Self {
            conflicts: Vec::new(),
            edits: Vec::new(),
            is_across_authors: false,
            defaults,
            is_create,
            trail: Trail::default(),
        }
    }

    pub fn visit(&mut self, change: &Change<'_>, coverage: &Cursors<'a>) -> Fate {
        if !change.old.exists() && self.defaults.contains(&change.new.id()) {
            return Fate::Either;
        }
        // `metadata.ownerReferences` belongs to the lifecycle, and is reported once and not for
        // each value in it.
        let lifecycle = coverage.mode_of(Effect::Lifecycle);
        if lifecycle != Mode::Off && !self.is_create && self.trail.depth() == 2 {
            self.contest(change, coverage, Aspect::Lifecycle);
        }
        if coverage.is_empty() || lifecycle == Mode::Enforce {
            return Fate::Stays;
        }
        let (first_conflict, first_edit) = (self.conflicts.len(), self.edits.len());
        let own = if change.itself {
            self.contest(change, coverage, Aspect::Fields)
        } else {
            Fate::Either
        };
        let own_conflicts = self.conflicts.len();
        let fates: Vec<Fate> = change
            .children()
            .map(|child| self.descend(&child, coverage))
            .collect();
        let fate = fates.iter().copied().fold(own, Fate::max);

        let comes_or_goes = !change.old.exists() || !change.new.exists();
        // Stripped of a value, a nameless entry can mean more than it did: `ingress: [{}]` lets
        // everyone in.
        let can_be_stripped = own != Fate::Undone && change.new.exists() && !change.is_nameless;
        let is_indivisible =
            change.changes_type() || (change.is_entry && comes_or_goes && !can_be_stripped);
        if comes_or_goes || change.changes_type() {
            self.drop_repeats(first_conflict, own_conflicts);
        }
        if fate == Fate::Undone
            && !change.is_partial
            && (comes_or_goes || is_indivisible || !change.has_children() && !change.new.is_list())
        {
            self.edits.truncate(first_edit);
            // An entry is put back, or taken out, by its list.
            if !(change.is_entry && comes_or_goes) {
                self.edits.push((Path::default(), Edit::to(change.old)));
            }
        } else if is_indivisible {
            // There is nothing to restore into, or restoring would undo the writer's own change
            // too.
            self.give_up(first_conflict, first_edit);
        } else if change.named().is_list() {
            self.rebuild(change, &fates, own == Fate::Undone);
        }
        fate
    }

    fn descend(&mut self, child: &Change<'_>, coverage: &Cursors<'a>) -> Fate {
        let named = child.named();
        let step = if child.is_entry {
            Step::Index(named.index())
        } else {
            Step::Key(named.key().to_owned())
        };
        self.trail.enter(&step);
        let (first_conflict, first_edit) = (self.conflicts.len(), self.edits.len());
        let (is_mispaired, coverage) = (coverage.is_mispaired(child), coverage.step(child));
        let mut fate = self.visit(child, &coverage);
        // An entry that is claimed whole, and put back whole, is right whichever one it was.
        let is_put_back_whole =
            fate == Fate::Undone && coverage.mode_of(Effect::Cover) == Mode::Enforce;
        let is_another =
            self.is_across_authors && child.is_nameless && list::is_edited(child.old, child.new);
        let is_ambiguous = (child.is_ambiguous || is_another) && !is_put_back_whole;
        if is_mispaired || is_ambiguous {
            self.conflicts
                .iter_mut()
                .skip(first_conflict)
                .for_each(|it| it.is_ambiguous |= is_ambiguous && it.is_restored);
            self.give_up(first_conflict, first_edit);
            fate = Fate::Stays;
        }
        patch::nest(&mut self.edits, first_edit, step);
        self.trail.leave();
        fate
    }

    /// Takes back the repairs made since then, so that their conflicts deny.
    fn give_up(&mut self, first_conflict: usize, first_edit: usize) {
        self.edits.truncate(first_edit);
        self.conflicts
            .iter_mut()
            .skip(first_conflict)
            .for_each(|conflict| conflict.is_restored = false);
    }

    fn contest(&mut self, change: &Change<'_>, coverage: &Cursors<'a>, aspect: Aspect) -> Fate {
        let verb = match (change.old.exists(), change.new.exists()) {
            (false, _) => Verb::Add,
            (_, false) => Verb::Remove,
            _ if change.old.is_list() && change.new.is_list() => Verb::Reorder,
            _ => Verb::Change,
        };
        let (mut fate, is_mark) = (
            Fate::Stays,
            coverage.mode_of(Effect::Track) == Mode::Enforce,
        );
        let is_written =
            change.new.exists() && !is_mark && !self.defaults.contains(&change.new.id());
        for active in coverage::opponents(coverage.covering(change, aspect), aspect) {
            let is_lifted = active.is_lifted(change);
            let is_restored = (active.restores || is_mark)
                && active.claim.field_mode == Mode::Enforce
                && !(is_lifted || self.is_create || aspect == Aspect::Lifecycle);
            if is_restored {
                fate = Fate::Undone;
            }
            let path = self.trail.path();
            // Once they have no paths, one of a kind says as much as many.
            let is_alike = |it: &ClaimConflict<'_>| {
                it.path.is_none()
                    && std::ptr::eq(it.active, active)
                    && (
                        it.aspect,
                        it.is_restored,
                        it.is_lifted,
                        it.written.is_some(),
                    ) == (aspect, is_restored, is_lifted, is_written)
            };
            if path.is_none() && self.conflicts.iter().rev().take(8).any(is_alike) {
                continue;
            }
            self.conflicts.push(ClaimConflict {
                active,
                path,
                aspect,
                is_restored,
                is_lifted,
                sides: [change.old, change.new].map(|side| side.exists().then(|| side.id())),
                is_ambiguous: false,
                written: is_written.then(|| change.new.id()),
                verb,
            });
        }
        fate
    }

    /// A claim that is reported for a whole entry need not be reported for each value in it.
    fn drop_repeats(&mut self, first: usize, first_below: usize) {
        if first < first_below {
            let mut below = self.conflicts.split_off(first_below);
            let is_said = |conflict: &ClaimConflict<'_>| {
                self.conflicts.iter().skip(first).any(|own| {
                    std::ptr::eq(own.active, conflict.active)
                        && (conflict.is_lifted || !own.is_lifted)
                })
            };
            below.retain(|conflict| !is_said(conflict));
            self.conflicts.append(&mut below);
        }
    }

    /// Takes the undone additions out of a list, and puts its undone removals, and perhaps its
    /// order, back.
    fn rebuild(&mut self, list: &Change<'_>, fates: &[Fate], restores_order: bool) {
        let undone = || {
            list.children()
                .zip(fates)
                .filter(|(_, fate)| **fate == Fate::Undone)
                .map(|(entry, _)| entry)
        };
        let unadded: HashSet<usize> = undone()
            .filter(|it| !it.old.exists())
            .map(|it| it.new.index())
            .collect();
        let unremoved: HashSet<usize> = undone()
            .filter(|it| !it.new.exists())
            .map(|it| it.old.index())
            .collect();
        if unadded.is_empty() && unremoved.is_empty() && !restores_order {
            return;
        }
        // Positions in the old and the new list, in the new order.
        let pairs = list::pair(list.old, list.new);
        let present =
            pairs.filter(|pair| pair.new.exists() && !unadded.contains(&pair.new.index()));
        let mut kept: Vec<(Option<usize>, usize)> = present
            .map(|pair| {
                (
                    pair.old.exists().then(|| pair.old.index()),
                    pair.new.index(),
                )
            })
            .collect();
        if restores_order {
            let mut paired: Vec<_> = kept
                .iter()
                .copied()
                .filter(|(old, _)| old.is_some())
                .collect();
            paired.sort_unstable();
            kept.iter_mut()
                .filter(|(old, _)| old.is_some())
                .zip(paired)
                .for_each(|(place, entry)| *place = entry);
        }
        // A removed entry goes back behind the last one before it that is still there.
        let survivors: HashSet<usize> = kept.iter().filter_map(|(old, _)| *old).collect();
        let mut behind: HashMap<Option<usize>, Vec<Entry>> = HashMap::new();
        let mut anchor = None;
        for old in list.old.children() {
            if survivors.contains(&old.index()) {
                anchor = Some(old.index());
            } else if unremoved.contains(&old.index()) {
                behind
                    .entry(anchor)
                    .or_default()
                    .push(Entry::Restored(canonical::text(old)));
            }
        }
        let mut entries = behind.remove(&None).unwrap_or_default();
        for (old, new) in kept {
            entries.push(Entry::Kept(new));
            entries.extend(
                old.and_then(|old| behind.remove(&Some(old)))
                    .unwrap_or_default(),
            );
        }
        self.edits.push((Path::default(), Edit::Rebuild(entries)));
    }
}
