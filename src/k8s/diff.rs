//! One comparison of the old object with the new, for all claims, in time linear in the objects.

use super::list::{self, Pair};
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
    pub children: Vec<Change<'a>>,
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
            children: Vec::new(),
        }
    }

    /// A value, as if it were written anew.
    pub fn at(node: Node<'a>) -> Self {
        Self {
            itself: true,
            ..Self::new(node, node, node.is_list_entry())
        }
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
        for Pair { old, new, .. } in list::pair_keys(old, new) {
            let key = if new.exists() { new.key() } else { old.key() };
            let below = keys.map(|keys| [keys, &[key]].concat());
            if below.as_ref().is_some_and(|below| is_free(below)) {
                change.is_partial = true;
            } else {
                let below = below.filter(|keys| {
                    matches!(
                        keys[..],
                        ["metadata"] | ["metadata", "labels" | "annotations"]
                    )
                });
                change
                    .children
                    .extend(compare(is_free, old, new, false, below.as_deref()));
            }
        }
    }
    let mut is_reordered = false;
    if old.is_list() || new.is_list() {
        let pairs = list::pair(old, new);
        let count = pairs.len();
        let mut is_named = None;
        let mut last_kept = 0;
        for (
            position,
            Pair {
                old,
                new,
                is_ambiguous,
            },
        ) in pairs.enumerate()
        {
            if old.exists() && new.exists() {
                is_reordered |= old.index() < std::mem::replace(&mut last_kept, old.index());
            }
            if let Some(entry) = compare(is_free, old, new, true, None) {
                let is_named =
                    *is_named.get_or_insert_with(|| list::are_named(change.old, change.new));
                // Growing step by step would leave as much again behind.
                change
                    .children
                    .reserve_exact(if change.children.is_empty() {
                        count - position
                    } else {
                        0
                    });
                change.children.push(Change {
                    is_nameless: !is_named,
                    is_ambiguous,
                    ..entry
                });
            }
        }
    }
    change.children.shrink_to_fit();
    let named = change.named();
    let is_plain_map = || matches!(named.key(), "labels" | "annotations" | "resources");
    change.itself = match (old.content(), new.content()) {
        (Some(before), Some(after)) => {
            is_reordered || (before != after && !quantity::is_same(old, new))
        }
        _ if is_entry => true,
        _ if named.is_list() => false,
        // An empty map can mean much, as `namespaceSelector: {}` does.
        _ if named.is_map() => change.children.is_empty() && keys.is_none() && !is_plain_map(),
        _ => true,
    };
    (change.itself || !change.children.is_empty()).then_some(change)
}
