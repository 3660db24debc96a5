//! Canonical JSON and its digests: keys in byte order, no white space, and no key whose value is
//! null.

use super::pattern::IsFree;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::object::{Content, Node};

/// A value as canonical JSON, which is the same for two values only if they are equal. It takes a
/// fraction of a `Value`'s memory.
pub fn text(node: Node<'_>) -> String {
    let mut text = serde_json::to_string(&Canonical { node, filter: None }).unwrap_or_default();
    // It starts with room for 128 bytes, and a caller may keep one for each digit of a list.
    text.shrink_to_fit();
    text
}

/// The digest of the spec. `None` where there is no object.
pub fn of_spec(object: Node<'_>) -> Option<String> {
    object.exists().then(|| {
        of(&Canonical {
            node: object.peek("spec"),
            filter: None,
        })
    })?
}

/// The digest of all that a claim can cover.
pub fn of_claimable(object: Node<'_>, is_free: IsFree<'_>) -> Option<String> {
    object.exists().then(|| {
        of(&Canonical {
            node: object,
            filter: Some((&[], is_free)),
        })
    })?
}

fn of(value: &Canonical<'_>) -> Option<String> {
    let mut json = Vec::with_capacity(2048);
    serde_json::to_writer(&mut json, value)
        .ok()
        .map(|()| crate::digest::sha256(&json))
}

/// The keys from the root, and which values to leave out.
type Filter<'a> = (&'a [&'a str], IsFree<'a>);

struct Canonical<'a> {
    node: Node<'a>,
    filter: Option<Filter<'a>>,
}

impl Serialize for Canonical<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.node.content() {
            None | Some(Content::Null) => serializer.serialize_unit(),
            Some(Content::Flag(flag)) => flag.serialize(serializer),
            Some(Content::Number(number)) => number.serialize(serializer),
            Some(Content::Text(text)) => text.serialize(serializer),
            Some(Content::List) => {
                serializer.collect_seq(self.node.children().map(|node| Self { node, filter: None }))
            }
            // The API server sends a custom resource's keys in order.
            Some(Content::Map) if self.node.children().is_sorted_by_key(Node::key) => {
                self.entries(self.node.children(), serializer)
            }
            Some(Content::Map) => {
                let mut entries: Vec<Node> = self.node.children().collect();
                entries.sort_by_key(|entry| entry.key());
                self.entries(entries.into_iter(), serializer)
            }
        }
    }
}

impl<'a> Canonical<'a> {
    fn entries<S: Serializer>(
        &self,
        nodes: impl Iterator<Item = Node<'a>>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for node in nodes {
            let Some((above, is_free)) = self.filter else {
                map.serialize_entry(node.key(), &Self { node, filter: None })?;
                continue;
            };
            let keys = [above, &[node.key()]].concat();
            if !is_free(&keys) {
                // Only metadata has something free inside it.
                let filter =
                    (keys.first() == Some(&"metadata")).then_some((keys.as_slice(), is_free));
                map.serialize_entry(node.key(), &Canonical { node, filter })?;
            }
        }
        map.end()
    }
}
