//! One comparison of the old object with the new, for all claims, in time linear in the objects.

use super::list::{self, Link, Pair};
use super::object::Node;
use super::pattern::IsFree;
use super::quantity;

/// A value that differs, or that holds one. Either side may be absent.
pub struct Change<'a> {
    pub old: Node<'a>,
    pub new: Node<'a>,
    pub is_entry: bool,
    /// An entry of a list in which some have no name, or share one.
    pub is_nameless: bool,
    /// An entry that may not be the old one at all.
    pub is_ambiguous: bool,
    /// It changed in a way that its children do not show: its value, its type, its order, or its
    /// being there.
    pub itself: bool,
    /// It holds values that are free, and so were not compared.
    pub is_partial: bool,
    below: &'a [Stored],
}

/// All that differs between two objects.
pub struct Diff<'a> {
    old: Node<'a>,
    new: Node<'a>,
    /// The root's change first. Each is followed directly by those below it.
    changes: Vec<Stored>,
}

/// A [`Change`] in a quarter of the memory, since an object can have one for every two bytes.
#[derive(Clone, Copy)]
struct Stored {
    link: Link,
    /// How many changes lie below it, at any depth.
    descendants: u32,
    is_entry: bool,
    is_nameless: bool,
    itself: bool,
    is_partial: bool,
}

impl Diff<'_> {
    pub fn root(&self) -> Change<'_> {
        let holder = Change {
            below: &self.changes,
            ..Change::new(self.old, self.new, false)
        };
        let root: Option<Change> = holder.children().next();
        Change {
            old: self.old,
            new: self.new,
            ..root.unwrap_or(holder)
        }
    }
}

impl<'a> Change<'a> {
    fn new(old: Node<'a>, new: Node<'a>, is_entry: bool) -> Self {
        Self {
            old,
            new,
            is_entry,
            is_nameless: false,
            is_ambiguous: false,
            itself: false,
            is_partial: false,
            below: &[],
        }
    }

    /// A value, as if it were written anew.
    pub fn at(node: Node<'a>) -> Self {
        Self {
            itself: true,
            ..Self::new(node, node, node.is_list_entry())
        }
    }

    /// The changes directly below it.
    pub fn children(&self) -> impl Iterator<Item = Self> + use<'a> {
        let (old, new, mut rest) = (self.old, self.new, self.below);
        std::iter::from_fn(move || {
            let (stored, after) = rest.split_first()?;
            let (below, after) = after.split_at_checked(stored.descendants as usize)?;
            rest = after;
            let pair: Pair = stored.link.within(old, new);
            Some(Self {
                old: pair.old,
                new: pair.new,
                is_entry: stored.is_entry,
                is_nameless: stored.is_nameless,
                is_ambiguous: pair.is_ambiguous,
                itself: stored.itself,
                is_partial: stored.is_partial,
                below,
            })
        })
    }

    pub fn has_children(&self) -> bool {
        !self.below.is_empty()
    }

    /// The side that names it: the new one, unless it was removed.
    pub fn named(&self) -> Node<'a> {
        if self.new.exists() {
            self.new
        } else {
            self.old
        }
    }

    pub fn reorders_nameless(&self) -> bool {
        let is_reordered = self.itself && self.old.is_list() && self.new.is_list();
        is_reordered && !list::are_named(self.old, self.new)
    }

    pub fn changes_type(&self) -> bool {
        let shape = |node: Node<'_>| (node.is_map(), node.is_list());
        self.old.exists() && self.new.exists() && shape(self.old) != shape(self.new)
    }
}

pub fn objects<'a>(is_free: IsFree<'_>, old: Node<'a>, new: Node<'a>) -> Option<Diff<'a>> {
    let mut changes: Vec<Stored> = Vec::new();
    let roots = Pair {
        old,
        new,
        is_ambiguous: false,
    };
    compare(is_free, roots, false, Some(&[]), &mut changes);
    (!changes.is_empty()).then_some(Diff { old, new, changes })
}

/// Adds the pair's change, if it has one, and those below it. `keys` leads here from the root, for
/// as long as something free can lie below.
fn compare(
    is_free: IsFree<'_>,
    pair: Pair<'_>,
    is_entry: bool,
    keys: Option<&[&str]>,
    changes: &mut Vec<Stored>,
) {
    let Pair { old, new, .. } = pair;
    let position: usize = changes.len();
    let mut change = Stored {
        link: Link::of(pair),
        descendants: 0,
        is_entry,
        is_nameless: false,
        itself: false,
        is_partial: false,
    };
    changes.push(change);
    if old.is_map() || new.is_map() {
        change.is_partial = compare_maps(is_free, pair, keys, changes);
    }
    let is_reordered = (old.is_list() || new.is_list()) && compare_lists(is_free, pair, changes);
    change.descendants = (changes.len() - position - 1) as u32;
    let named = if new.exists() { new } else { old };
    let is_plain_map = || matches!(named.key(), "labels" | "annotations" | "resources");
    change.itself = match (old.content(), new.content()) {
        (Some(before), Some(after)) => {
            is_reordered || (before != after && !quantity::is_same(old, new))
        }
        _ if is_entry => true,
        _ if named.is_list() => false,
        // An empty map can mean much, as `namespaceSelector: {}` does.
        _ if named.is_map() => change.descendants == 0 && keys.is_none() && !is_plain_map(),
        _ => true,
    };
    if !change.itself && change.descendants == 0 {
        changes.pop();
    } else if let Some(stored) = changes.get_mut(position) {
        *stored = change;
    }
}

/// Returns whether a value was left out since it is free.
fn compare_maps(
    is_free: IsFree<'_>,
    maps: Pair<'_>,
    keys: Option<&[&str]>,
    changes: &mut Vec<Stored>,
) -> bool {
    let mut is_partial = false;
    for pair in list::pair_keys(maps.old, maps.new) {
        let Pair { old, new, .. } = pair;
        let key = if new.exists() { new.key() } else { old.key() };
        let below = keys.map(|keys| [keys, &[key]].concat());
        if below.as_ref().is_some_and(|below| is_free(below)) {
            is_partial = true;
            continue;
        }
        let below = below.filter(|keys| {
            matches!(
                keys[..],
                ["metadata"] | ["metadata", "labels" | "annotations"]
            )
        });
        compare(is_free, pair, false, below.as_deref(), changes);
    }
    is_partial
}

/// Returns whether the entries that both lists have are in another order.
fn compare_lists(is_free: IsFree<'_>, lists: Pair<'_>, changes: &mut Vec<Stored>) -> bool {
    let mut is_reordered = false;
    let mut is_named: Option<bool> = None;
    let mut last_kept: usize = 0;
    for pair in list::pair(lists.old, lists.new) {
        if pair.old.exists() && pair.new.exists() {
            let index: usize = pair.old.index();
            is_reordered |= index < std::mem::replace(&mut last_kept, index);
        }
        let position: usize = changes.len();
        compare(is_free, pair, true, None, changes);
        if let Some(entry) = changes.get_mut(position) {
            entry.is_nameless =
                !*is_named.get_or_insert_with(|| list::are_named(lists.old, lists.new));
        }
    }
    is_reordered
}
