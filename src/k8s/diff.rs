//! One comparison of the old object with the new, for all claims, in time linear in the objects.

use std::collections::{HashMap, HashSet};

use super::object::{Content, Node};
use super::pattern::IsFree;
use super::quantity;

/// A value that differs, or that holds one. Either side may be absent.
pub struct Change<'a> {
    pub old: Node<'a>,
    pub new: Node<'a>,
    pub is_entry: bool,
    /// An entry with no name of its own, so that its pairing may be an accident of position.
    pub is_by_position: bool,
    /// It changed in a way that its children do not show: its value, its type, its order, or its being there.
    pub itself: bool,
    /// It holds values that are free, and so were not compared.
    pub is_partial: bool,
    pub children: Vec<Change<'a>>,
}

impl<'a> Change<'a> {
    fn new(old: Node<'a>, new: Node<'a>, is_entry: bool) -> Self {
        Self { old, new, is_entry, is_by_position: false, itself: false, is_partial: false, children: Vec::new() }
    }

    /// A value, as if it were written anew.
    pub fn at(node: Node<'a>) -> Self {
        Self { itself: true, ..Self::new(node, node, node.is_list_entry()) }
    }

    /// The side that names it: the new one, unless it was removed.
    pub fn named(&self) -> Node<'a> {
        if self.new.exists() { self.new } else { self.old }
    }

    pub fn changes_type(&self) -> bool {
        let shape = |node: Node<'_>| (node.is_map(), node.is_list());
        self.old.exists() && self.new.exists() && shape(self.old) != shape(self.new)
    }
}

pub fn objects<'a>(is_free: IsFree<'_>, old: Node<'a>, new: Node<'a>) -> Option<Change<'a>> {
    compare(is_free, old, new, false, Some(&[]))
}

/// `keys` leads here from the root, for as long as something free can lie below.
fn compare<'a>(
    is_free: IsFree<'_>,
    old: Node<'a>,
    new: Node<'a>,
    is_entry: bool,
    keys: Option<&[&str]>,
) -> Option<Change<'a>> {
    let mut change = Change::new(old, new, is_entry);
    if old.is_map() || new.is_map() {
        for (old, new) in pair_keys(old, new) {
            let key = if new.exists() { new.key() } else { old.key() };
            let below = keys.map(|keys| [keys, &[key]].concat());
            if below.as_ref().is_some_and(|below| is_free(below)) {
                change.is_partial = true;
            } else {
                let below =
                    below.filter(|keys| matches!(keys[..], ["metadata"] | ["metadata", "labels" | "annotations"]));
                change.children.extend(compare(is_free, old, new, false, below.as_deref()));
            }
        }
    }
    let mut is_reordered = false;
    if old.is_list() || new.is_list() {
        let pairs = pair_entries(old, new);
        let kept = pairs.iter().filter(|(old, new)| old.exists() && new.exists());
        is_reordered = !kept.map(|(old, _)| old.index()).is_sorted();
        let changes = pairs.into_iter().filter_map(|(old, new)| compare(is_free, old, new, true, None));
        let first = change.children.len();
        change.children.extend(changes);
        let is_by_position = change.children.len() > first && !(is_named(old) && is_named(new));
        change.children.iter_mut().skip(first).for_each(|entry| entry.is_by_position = is_by_position);
    }
    let named = change.named();
    let is_plain_map = || matches!(named.key(), "labels" | "annotations" | "resources");
    change.itself = match (old.content(), new.content()) {
        (Some(before), Some(after)) => is_reordered || (before != after && !is_same_quantity(old, new)),
        _ if is_entry => true,
        _ if named.is_list() => false,
        // An empty map can mean much, as `namespaceSelector: {}` does.
        _ if named.is_map() => change.children.is_empty() && keys.is_none() && !is_plain_map(),
        _ => true,
    };
    (change.itself || !change.children.is_empty()).then_some(change)
}

fn is_same_quantity(old: Node<'_>, new: Node<'_>) -> bool {
    let Some(list) = new.parent() else { return false };
    let is_resource_list = match list.key() {
        "limits" | "requests" | "hard" | "capacity" | "overhead" | "podFixed" | "minAllowed" | "maxAllowed" => true,
        "default" | "defaultRequest" | "max" | "min" | "maxLimitRequestRatio" => {
            list.lineage().any(|up| up.key() == "limits")
        }
        _ => false,
    };
    let value = |node: Node<'_>| match node.content()? {
        Content::Text(text) => quantity::nanos(text),
        Content::Number(number) => quantity::nanos(&number.to_string()),
        _ => None,
    };
    is_resource_list && value(old).is_some() && value(old) == value(new)
}

type Pair<'a> = (Node<'a>, Node<'a>);

fn pair_keys<'a>(old: Node<'a>, new: Node<'a>) -> Vec<Pair<'a>> {
    let entries = |map: Node<'a>| map.children().filter(move |_| map.is_map());
    pair_by(old, new, entries, Node::key)
}

/// Pairs list entries by `name` where every entry has a distinct one, else by position.
/// The pairs are in the new order, followed by the removed entries in the old.
pub fn pair_entries<'a>(old: Node<'a>, new: Node<'a>) -> Vec<Pair<'a>> {
    if is_named(old) && is_named(new) {
        pair_by(old, new, entries, name)
    } else {
        pair_by(old, new, entries, Node::index)
    }
}

fn entries(list: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    list.children().filter(move |_| list.is_list())
}

fn name(entry: Node<'_>) -> Option<&str> {
    entry.peek("name").peek_text()
}

fn is_named(list: Node<'_>) -> bool {
    let mut seen = HashSet::new();
    entries(list).all(|entry| name(entry).is_some_and(|name| seen.insert(name)))
}

fn pair_by<'a, Key: Eq + std::hash::Hash, Entries: Iterator<Item = Node<'a>>>(
    old: Node<'a>,
    new: Node<'a>,
    entries: impl Fn(Node<'a>) -> Entries,
    key: impl Fn(Node<'a>) -> Key,
) -> Vec<Pair<'a>> {
    // Mostly both sides have the same keys in the same order, and need no table.
    if entries(old).map(&key).eq(entries(new).map(&key)) {
        return entries(old).zip(entries(new)).collect();
    }
    let mut unpaired: HashMap<Key, Node<'a>> = entries(old).map(|entry| (key(entry), entry)).collect();
    let partner = |entry: Node<'a>| (unpaired.remove(&key(entry)).unwrap_or(old.absent("")), entry);
    let mut pairs: Vec<Pair<'a>> = entries(new).map(partner).collect();
    pairs.extend(entries(old).filter(|entry| unpaired.contains_key(&key(*entry))).map(|entry| (entry, new.absent(""))));
    pairs
}
