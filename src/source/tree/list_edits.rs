//! A later layer's `{add, remove}`, which changes an earlier layer's list without repeating it.

use serde_json::Value;
use serde_saphyr::Location as YamlLocation;

use super::{Shape, Tree};

/// What is worth a warning in a layer, and where it is written there.
pub type Remark = (YamlLocation, String);

impl Tree {
    /// Makes the edits of lists that `patch` holds, and takes them out of it. An edit of a list that
    /// is not there becomes a plain list, which the merge then adds.
    pub fn edit_lists(&mut self, patch: &mut Self, layer: usize, remarks: &mut Vec<Remark>) {
        let Shape::Map(changes) = &mut patch.shape else {
            return;
        };
        patch.sorted.take();
        changes.retain_mut(|(key, change)| {
            let mut absent = Self::of(&Value::Null, change.at);
            let earlier: &mut Self = self.get_mut(&key.value).unwrap_or(&mut absent);
            let is_edit: bool = change.is_list_edit();
            match &mut earlier.shape {
                Shape::List(items) if is_edit => {
                    change.apply_to(items, layer, remarks);
                    return false;
                }
                Shape::List(items) if key.value != "precedence" && change.extends(items) => {
                    let message: &str = "this repeats the earlier layer's list, so an entry that is \
                        removed there stays here. Write `{add: […]}` with only the new entries.";
                    remarks.push((change.at, message.to_owned()));
                }
                Shape::Scalar(Value::Null) if is_edit => {
                    let mut items: Vec<Self> = Vec::new();
                    change.apply_to(&mut items, layer, remarks);
                    let is_empty: bool = items.is_empty();
                    change.shape = Shape::List(items);
                    return !is_empty;
                }
                _ => earlier.edit_lists(change, layer, remarks),
            }
            true
        });
    }

    fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Shape::Map(entries) = &mut self.shape else {
            return None;
        };
        let entry = entries.iter_mut().find(|(own, _)| own.value == key);
        entry.map(|(_, value)| value)
    }

    fn is_list_edit(&self) -> bool {
        let mut entries = self.entries().iter();
        !self.entries().is_empty()
            && entries.all(|(key, value)| {
                matches!(key.value.as_str(), "add" | "remove")
                    && matches!(value.shape, Shape::List(_))
            })
    }

    /// Whether it is a list with all of these entries, and more.
    fn extends(&self, earlier: &[Self]) -> bool {
        let Shape::List(items) = &self.shape else {
            return false;
        };
        let own = Vec::from_iter(items.iter().map(Self::to_json));
        (1..own.len()).contains(&earlier.len())
            && earlier.iter().all(|it| own.contains(&it.to_json()))
    }

    fn take_list(&mut self, key: &str) -> Vec<Self> {
        match self.get_mut(key).map(|list| &mut list.shape) {
            Some(Shape::List(items)) => std::mem::take(items),
            _ => Vec::new(),
        }
    }

    fn apply_to(&mut self, items: &mut Vec<Self>, layer: usize, remarks: &mut Vec<Remark>) {
        let mut values = Vec::from_iter(items.iter().map(Self::to_json));
        for unwanted in self.take_list("remove") {
            let value: Value = unwanted.to_json();
            if !values.contains(&value) {
                let message: &str = "no earlier layer has this entry, so nothing is removed. \
                    Write it exactly as that layer does.";
                remarks.push((unwanted.at, message.to_owned()));
            }
            let mut earlier = values.iter();
            items.retain(|_| earlier.next() != Some(&value));
            values.retain(|it| *it != value);
        }
        for mut wanted in self.take_list("add") {
            let value: Value = wanted.to_json();
            if !values.contains(&value) {
                wanted.adopt(layer, false);
                values.push(value);
                items.push(wanted);
            }
        }
    }
}
