//! A later layer's `{add, remove}`, which changes an earlier layer's list without repeating it.

use serde_json::Value;
use serde_saphyr::Location as YamlLocation;

use super::{Shape, Tree};
use crate::source::Severity;

/// What is wrong or worth a warning in a layer, and where it is written there.
pub type Remark = (Severity, YamlLocation, String);

/// Whether leaving this list out means that it is empty. Elsewhere it means "all" or a default, of
/// which an edit could make no list.
fn is_empty_if_absent(kind: &str, path: &[String]) -> bool {
    let keys = Vec::from_iter(path.iter().map(String::as_str));
    matches!(
        (kind, keys.as_slice()),
        ("Mesh" | "Authority" | "Tenant", ["spec", _])
            | ("Mesh", ["spec", "platform", "namespaces"])
            | ("Rule", ["spec", "matchConditions" | "variables"])
            | (_, [.., "matchExpressions"])
    )
}

struct Editor {
    kind: String,
    layer: usize,
    path: Vec<String>,
    remarks: Vec<Remark>,
}

impl Editor {
    fn edit_map(&mut self, earlier: &mut Tree, patch: &mut Tree) {
        let Shape::Map(changes) = &mut patch.shape else {
            return;
        };
        patch.sorted.take();
        changes.retain_mut(|(key, change)| {
            let mut absent = Tree::of(&Value::Null, change.at);
            let earlier: &mut Tree = earlier.get_mut(&key.value).unwrap_or(&mut absent);
            self.path.push(key.value.clone());
            let is_left: bool = self.edit(&key.value, earlier, change);
            self.path.pop();
            is_left
        });
    }

    /// Returns whether something of `change` is left for the merge.
    fn edit(&mut self, key: &str, earlier: &mut Tree, change: &mut Tree) -> bool {
        let is_edit: bool = change.is_list_edit();
        match &mut earlier.shape {
            Shape::List(items) if is_edit => {
                change.apply_to(items, self.layer, &mut self.remarks);
                if items.is_empty() && key == "matchExpressions" {
                    let message: &str = "this removes the last requirement, so the selector would \
                        match more. If you mean that, write `matchExpressions: null`.";
                    self.remark(Severity::Error, change, message);
                }
                return false;
            }
            Shape::List(items) if key != "precedence" && change.extends(items) => {
                let message: &str = "this repeats the earlier layer's list, so an entry that is \
                    removed there stays here. Write `{add: […]}` with only the new entries.";
                self.remark(Severity::Warning, change, message);
            }
            Shape::Scalar(Value::Null) if is_edit => {
                if !is_empty_if_absent(&self.kind, &self.path) {
                    let message: &str = "no earlier layer has this list, and leaving it out does \
                        not mean that it is empty. Write the whole list.";
                    self.remark(Severity::Error, change, message);
                    return false;
                }
                let mut items: Vec<Tree> = Vec::new();
                change.apply_to(&mut items, self.layer, &mut self.remarks);
                let is_empty: bool = items.is_empty();
                change.shape = Shape::List(items);
                return !is_empty;
            }
            _ => self.edit_map(earlier, change),
        }
        true
    }

    fn remark(&mut self, severity: Severity, change: &Tree, message: &str) {
        self.remarks.push((severity, change.at, message.to_owned()));
    }
}

impl Tree {
    /// Makes the edits of lists that `patch` holds, and takes them out of it. An edit of a list that
    /// is not there becomes a plain list, which the merge then adds.
    pub fn edit_lists(&mut self, patch: &mut Self, layer: usize) -> Vec<Remark> {
        let kind: Option<Value> = self.get_mut("kind").map(|it| it.to_json());
        let mut editor = Editor {
            kind: kind
                .as_ref()
                .and_then(Value::as_str)
                .unwrap_or_default()
                .to_owned(),
            layer,
            path: Vec::new(),
            remarks: Vec::new(),
        };
        editor.edit_map(self, patch);
        editor.remarks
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
                remarks.push((Severity::Warning, unwanted.at, message.to_owned()));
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
