//! Pairs the entries of an old and a new list by what they are, so that a value stays with its
//! entry.

mod identity;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use self::identity::identity;
pub(super) use self::identity::{key_value, merge_keys};
use super::object::{Node, SlotId};
use super::quantity;

/// One entry before and after. A side is absent where the entry was added or removed.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub old: Node<'a>,
    pub new: Node<'a>,
    /// They are known by different things, and it is not clear that one is the other, edited.
    pub is_ambiguous: bool,
}

/// A [`Pair`] in a fifth of the memory, for keeping one of each entry.
#[derive(Clone, Copy)]
pub(super) struct Link {
    old: Option<SlotId>,
    new: Option<SlotId>,
    is_ambiguous: bool,
}

impl Link {
    pub(super) fn of(pair: Pair<'_>) -> Self {
        Self {
            old: pair.old.exists().then(|| pair.old.id()),
            new: pair.new.exists().then(|| pair.new.id()),
            is_ambiguous: pair.is_ambiguous,
        }
    }

    /// The pair itself, given the old and the new value that hold it.
    pub(super) fn within<'a>(self, old: Node<'a>, new: Node<'a>) -> Pair<'a> {
        Pair {
            old: self.old.map_or(old.absent(""), |slot| old.other(slot)),
            new: self.new.map_or(new.absent(""), |slot| new.other(slot)),
            is_ambiguous: self.is_ambiguous,
        }
    }
}

/// The pairs in the new order, followed by the removed entries in the old.
///
/// They are made one at a time: a list of digits would take fifty times its size in pairs.
pub fn pair<'a>(old: Node<'a>, new: Node<'a>) -> Box<dyn Iterator<Item = Pair<'a>> + 'a> {
    if entries(old).next().is_none() || entries(new).next().is_none() {
        return Box::new(pair_by_position(old, new));
    }
    if are_named(old, new) {
        return Box::new(pairs(link_by(old, new, entries, name), old, new));
    }
    let Some((before, after)) = identities(old).zip(identities(new)) else {
        return Box::new(pair_by_position(old, new));
    };
    let is_distinct = |all: &[String]| HashSet::<&String>::from_iter(all).len() == all.len();
    if !(is_distinct(&before) && is_distinct(&after)) {
        // The first of two with one identity overrides the second, so here position is part of what
        // an entry is.
        let differs = move |position: usize| {
            before
                .get(position)
                .zip(after.get(position))
                .is_some_and(|(a, b)| a != b)
        };
        return Box::new(
            pair_by_position(old, new)
                .enumerate()
                .map(move |(at, pair)| Pair {
                    is_ambiguous: differs(at),
                    ..pair
                }),
        );
    }
    drop((before, after));
    let links = link_edited(link_by(old, new, entries, identity), old, new);
    Box::new(pairs(links, old, new))
}

/// Pairs the values of two maps by their keys.
pub fn pair_keys<'a>(old: Node<'a>, new: Node<'a>) -> impl Iterator<Item = Pair<'a>> {
    let values = |map: Node<'a>| map.children().filter(move |_| map.is_map());
    pairs(link_by(old, new, values, Node::key), old, new)
}

fn pairs<'a>(links: Vec<Link>, old: Node<'a>, new: Node<'a>) -> impl Iterator<Item = Pair<'a>> {
    links.into_iter().map(move |link| link.within(old, new))
}

/// Whether two values are equal, in whatever order their keys are.
pub fn are_equal(a: Node<'_>, b: Node<'_>) -> bool {
    are_alike(a, b, |_, _| false)
}

/// [`are_equal`], with quantities compared by value.
pub fn are_same(a: Node<'_>, b: Node<'_>) -> bool {
    are_alike(a, b, quantity::is_same)
}

fn are_alike(a: Node<'_>, b: Node<'_>, is_respelt: fn(Node<'_>, Node<'_>) -> bool) -> bool {
    if a.content() != b.content() {
        return is_respelt(a, b);
    }
    if a.children().count() != b.children().count() {
        return false;
    }
    if a.children().map(Node::key).eq(b.children().map(Node::key)) {
        return a
            .children()
            .zip(b.children())
            .all(|(a, b)| are_alike(a, b, is_respelt));
    }
    pair_keys(a, b).all(|pair| are_alike(pair.old, pair.new, is_respelt))
}

/// Whether two paired entries are known by different things, so that one was only taken for the
/// other, edited.
pub fn is_edited(old: Node<'_>, new: Node<'_>) -> bool {
    old.exists() && new.exists() && identity(old) != identity(new)
}

/// Whether every entry of both lists has a name, and no two of one list the same.
pub fn are_named(old: Node<'_>, new: Node<'_>) -> bool {
    is_named(old) && is_named(new)
}

/// Whether every entry has a name of its own.
pub fn is_named(list: Node<'_>) -> bool {
    let mut seen = HashSet::new();
    entries(list).all(|entry| name(entry).is_some_and(|name| seen.insert(name)))
}

fn entries(list: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    list.children().filter(move |_| list.is_list())
}

fn name(entry: Node<'_>) -> Option<&str> {
    entry.peek("name").peek_text()
}

fn identities(list: Node<'_>) -> Option<Vec<String>> {
    entries(list).map(identity).collect()
}

fn pair_by_position<'a>(old: Node<'a>, new: Node<'a>) -> impl Iterator<Item = Pair<'a>> {
    let mut before = entries(old);
    let mut after = entries(new);
    let pair = move |_| Pair {
        old: before.next().unwrap_or(old.absent("")),
        new: after.next().unwrap_or(new.absent("")),
        is_ambiguous: false,
    };
    (0..entries(old).count().max(entries(new).count())).map(pair)
}

fn link_by<'a, Key: Eq + Hash, Entries: Iterator<Item = Node<'a>>>(
    old: Node<'a>,
    new: Node<'a>,
    entries: impl Fn(Node<'a>) -> Entries,
    key: impl Fn(Node<'a>) -> Key,
) -> Vec<Link> {
    let link = |old: Option<SlotId>, new: Option<SlotId>| Link {
        old,
        new,
        is_ambiguous: false,
    };
    // Mostly both sides have the same keys in the same order, and need no table.
    if entries(old).map(&key).eq(entries(new).map(&key)) {
        let both = entries(old).zip(entries(new));
        return both
            .map(|(a, b)| link(Some(a.id()), Some(b.id())))
            .collect();
    }
    let mut unpaired: HashMap<Key, SlotId> = HashMap::with_capacity(entries(old).count());
    unpaired.extend(entries(old).map(|entry| (key(entry), entry.id())));
    let mut links: Vec<Link> = Vec::new();
    for entry in entries(new) {
        links.push(link(unpaired.remove(&key(entry)), Some(entry.id())));
    }
    let removed = entries(old).filter(|entry| unpaired.contains_key(&key(*entry)));
    links.extend(removed.map(|entry| link(Some(entry.id()), None)));
    links
}

/// Takes the removed entries, in their order, for the added ones before an edit.
///
/// That is sure only of a lone entry that keeps its place: `[v1, v2]` can become `[v2, v3]` with no
/// `v1` renamed.
fn link_edited(links: Vec<Link>, old: Node<'_>, new: Node<'_>) -> Vec<Link> {
    let (mut present, removed): (Vec<Link>, Vec<Link>) =
        links.into_iter().partition(|link| link.new.is_some());
    let is_lone =
        removed.len() == 1 && present.iter().filter(|link| link.old.is_none()).count() == 1;
    let mut removed = removed.into_iter();
    for (added, gone) in present
        .iter_mut()
        .filter(|link| link.old.is_none())
        .zip(&mut removed)
    {
        added.old = gone.old;
        let pair: Pair = added.within(old, new);
        added.is_ambiguous = !(is_lone && pair.old.index() == pair.new.index());
    }
    present.extend(removed);
    present
}
