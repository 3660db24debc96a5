//! The fields of an object, each named by a pattern that finds it in another version of that object too.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::object::Node;
use super::path::{Path, Step};
use super::pattern::{self, IsFree, Pattern, Segment};

/// Every value of an object that can be claimed. A list of plain values is one value.
pub fn leaves(object: Node<'_>, is_free: IsFree<'_>) -> Vec<(Pattern, Value)> {
    let mut leaves = Vec::new();
    collect(object, &[], is_free, &mut leaves);
    leaves
}

fn collect(node: Node<'_>, field: &[Segment], is_free: IsFree<'_>, leaves: &mut Vec<(Pattern, Value)>) {
    let (names, count) = (pattern::leading_names(field), node.children().count());
    if !node.exists() || is_free(&names) {
        return;
    }
    let mut descend = |child, segment| collect(child, &[field, &[segment]].concat(), is_free, leaves);
    if node.is_map() && count > 0 {
        // The name of a list entry is part of its pattern, and no field of its own.
        let is_named = matches!(field.last(), Some(Segment::Where(..))) && count > 1;
        let mut children: Vec<Node> = node.children().filter(|child| !(is_named && child.key() == "name")).collect();
        children.sort_by_key(|child| child.key());
        children.into_iter().for_each(|child| descend(child, Segment::name(child.key())));
    } else if count > 0 && node.children().all(Node::is_map) {
        let names: HashSet<&str> = node.children().filter_map(|entry| entry.peek("name").peek_text()).collect();
        for entry in node.children() {
            if names.len() == count {
                descend(entry, Segment::Where(Box::new(Segment::name("name")), entry.peek("name").to_json()));
            } else {
                descend(entry, Segment::Index(entry.index()));
            }
        }
    } else if !(node.is_map() && matches!(names[..], [] | ["metadata"] | ["metadata", _])) {
        leaves.push((field.to_vec(), node.to_json()));
    }
}

/// Makes the field in `object` if it is not there, writes `value` to it if there is one, and returns its path.
pub fn set(object: &mut Value, field: &[Segment], value: Option<Value>) -> Path {
    let mut path = Path::default();
    let target = field.iter().try_fold(object, |parent, segment| {
        let (step, below) = descend(parent, segment)?;
        path.0.push(step);
        Some(below)
    });
    if let (Some(target), Some(value)) = (target, value) {
        *target = value;
    }
    path
}

fn descend<'v>(value: &'v mut Value, segment: &Segment) -> Option<(Step, &'v mut Value)> {
    if let Segment::Key(key) = segment {
        if !value.is_object() {
            *value = json!({});
        }
        return Some((Step::Key(key.to_string()), value.as_object_mut()?.entry(key.as_str()).or_insert(json!({}))));
    }
    if !value.is_array() {
        *value = json!([]);
    }
    let list = value.as_array_mut()?;
    let (found, blank) = match segment {
        Segment::Where(key, wanted) => {
            let key = *pattern::leading_names(std::slice::from_ref(key)).first()?;
            (list.iter().position(|entry| entry.get(key) == Some(wanted)), json!({key: wanted}))
        }
        Segment::Index(index) if *index < list.len() => (Some(*index), json!({})),
        _ => (None, json!({})),
    };
    let index = found.unwrap_or(list.len());
    if found.is_none() {
        list.push(blank);
    }
    Some((Step::Index(index), list.get_mut(index)?))
}
