//! The fields of an object, each named by a pattern that finds it in another version of that object
//! too.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::list;
use super::object::Node;
use super::path::{Path, Step};
use super::pattern::{self, IsFree, Pattern, Segment};

/// One field in several versions of an object.
pub struct Field<'a> {
    /// A position in it is the entry's in the first version. Entries that this version lacks are
    /// counted after its own.
    pub pattern: Pattern,
    /// The field's value in each version. It is absent where that version lacks the field.
    pub values: Vec<Node<'a>>,
}

/// Every value of an object that can be claimed. A list of plain values is one value.
pub fn leaves(object: Node<'_>, is_free: IsFree<'_>) -> Vec<(Pattern, Value)> {
    let fields = across(&[object], is_free).into_iter();
    fields
        .filter_map(|field| Some((field.pattern, field.values.first()?.to_json())))
        .collect()
}

/// The [`leaves`] of several versions of an object, side by side. List entries are paired as the
/// webhook pairs them.
pub fn across<'a>(versions: &[Node<'a>], is_free: IsFree<'_>) -> Vec<Field<'a>> {
    let mut fields = Vec::new();
    collect(versions.to_vec(), Pattern::new(), is_free, &mut fields);
    fields
}

fn collect<'a>(
    values: Vec<Node<'a>>,
    pattern: Pattern,
    is_free: IsFree<'_>,
    fields: &mut Vec<Field<'a>>,
) {
    let names = pattern::leading_names(&pattern);
    let present = values.iter().copied().filter(|value| value.exists());
    if present.clone().next().is_none() || is_free(&names) {
        return;
    }
    let are_maps = present.clone().all(Node::is_map);
    let mut children = if are_maps {
        by_key(&values)
    } else if present
        .clone()
        .all(|value| value.is_list() && value.children().all(Node::is_map))
    {
        by_entry(&values)
    } else {
        Vec::new()
    };
    if children.is_empty() {
        if !(are_maps && matches!(names[..], [] | ["metadata"] | ["metadata", _])) {
            fields.push(Field { pattern, values });
        }
        return;
    }
    // The name of a list entry is part of its pattern, and no field of its own.
    if matches!(pattern.last(), Some(Segment::Where(..))) && children.len() > 1 {
        children.retain(|(segment, _)| !segment.accepts_key("name"));
    }
    for (segment, values) in children {
        collect(values, [&pattern[..], &[segment]].concat(), is_free, fields);
    }
}

fn nothing_below<'a>(values: &[Node<'a>]) -> Vec<Node<'a>> {
    values.iter().map(|value| value.absent("")).collect()
}

fn by_key<'a>(maps: &[Node<'a>]) -> Vec<(Segment, Vec<Node<'a>>)> {
    let mut rows: BTreeMap<&str, Vec<Node<'a>>> = BTreeMap::new();
    for (version, map) in maps.iter().enumerate() {
        for child in map.children() {
            if let Some(cell) = rows
                .entry(child.key())
                .or_insert_with(|| nothing_below(maps))
                .get_mut(version)
            {
                *cell = child;
            }
        }
    }
    rows.into_iter()
        .map(|(key, row)| (Segment::name(key), row))
        .collect()
}

fn by_entry<'a>(lists: &[Node<'a>]) -> Vec<(Segment, Vec<Node<'a>>)> {
    let are_named = lists.iter().all(|list| list::is_named(*list));
    let mut named = Vec::new();
    for (position, row) in paired_entries(lists).into_iter().enumerate() {
        let segment = match row.iter().find(|entry| are_named && entry.exists()) {
            Some(entry) => Segment::Where(
                Box::new(Segment::name("name")),
                entry.peek("name").to_json(),
            ),
            None => Segment::Index(position),
        };
        named.push((segment, row));
    }
    named
}

/// A row for each entry, which holds that entry as each list has it.
fn paired_entries<'a>(lists: &[Node<'a>]) -> Vec<Vec<Node<'a>>> {
    let mut unplaced: Vec<BTreeMap<usize, Node<'a>>> = lists
        .iter()
        .map(|list| list.children().enumerate().collect())
        .collect();
    let mut all = Vec::new();
    for (first, reference) in lists.iter().enumerate() {
        let positions = unplaced.get(first).into_iter().flat_map(BTreeMap::keys);
        let mut rows: BTreeMap<usize, Vec<Node<'a>>> =
            positions.map(|at| (*at, nothing_below(lists))).collect();
        if rows.is_empty() {
            continue;
        }
        for (version, (other, unplaced)) in lists.iter().zip(&mut unplaced).enumerate().skip(first)
        {
            for pair in list::pair(*reference, *other) {
                let is_sure = pair.old.exists() && pair.new.exists() && !pair.is_ambiguous;
                if is_sure
                    && let Some(cell) = rows
                        .get_mut(&pair.old.index())
                        .and_then(|row| row.get_mut(version))
                    && let Some(entry) = unplaced.remove(&pair.new.index())
                {
                    *cell = entry;
                }
            }
        }
        all.extend(rows.into_values());
    }
    all
}

/// Makes the field in `object` if it is not there, writes `value` to it if there is one, and
/// returns its path.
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
        return Some((
            Step::Key(key.to_string()),
            value
                .as_object_mut()?
                .entry(key.as_str())
                .or_insert(json!({})),
        ));
    }
    if !value.is_array() {
        *value = json!([]);
    }
    let list = value.as_array_mut()?;
    let (found, blank) = match segment {
        Segment::Where(key, wanted) => {
            let key = *pattern::leading_names(std::slice::from_ref(key)).first()?;
            (
                list.iter().position(|entry| entry.get(key) == Some(wanted)),
                json!({key: wanted}),
            )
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
