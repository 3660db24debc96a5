//! Completes a manifest of a common built-in kind as the API server does before it asks any policy.
//! An object that has been through the API server comes out as it went in.

use cel::common::types::{CelBool, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;

use super::values::{Entries, value};
use crate::k8s::defaults::{Fill, Form};
use crate::k8s::{Content, Node};

/// The fields of a map, which may be absent, with those that its form adds and drops.
pub fn completed<'a>(map: Node<'a>, form: &Form, has_quantities: bool) -> Entries<'a> {
    let mut all = Entries::new();
    for child in map.children().filter(|child| !form.drops(*child)) {
        let field: Box<dyn Val + 'a> = match form.of_part(child.key()) {
            Some(part) => part_value(child, part, has_quantities),
            None => value(child, has_quantities),
        };
        all.insert(CelMapKey::from(child.key()), field);
    }
    for (key, fill) in form.fills {
        let written: Node<'a> = map.peek(key);
        if !written.exists()
            && let Some(field) = filled(map, written, form.of_part(key), fill)
        {
            all.insert(CelMapKey::from(*key), field);
        }
    }
    all
}

/// A list's form is that of each of its entries.
fn part_value<'a>(node: Node<'a>, form: &Form, has_quantities: bool) -> Box<dyn Val + 'a> {
    match node.content() {
        Some(Content::Map) => Box::new(CelMap::from(completed(node, form, has_quantities))),
        Some(Content::List) => {
            let items = node
                .children()
                .map(|it| part_value(it, form, has_quantities));
            Box::new(CelList::from(Vec::from_iter(items)))
        }
        _ => value(node, has_quantities),
    }
}

fn filled<'a>(
    map: Node<'a>,
    written: Node<'a>,
    form: Option<&Form>,
    fill: &Fill,
) -> Option<Box<dyn Val + 'a>> {
    Some(match fill {
        Fill::Null => Box::new(CelNull),
        Fill::Flag(flag) => Box::new(CelBool::from(*flag)),
        Fill::Number(number) => Box::new(CelInt::from(*number)),
        Fill::Text(text) => Box::new(CelString::from(*text)),
        Fill::Map => Box::new(CelMap::from(completed(written, form?, false))),
        Fill::Copy(key) => value(Some(map.peek(key)).filter(|it| it.exists())?, false),
        Fill::Chosen(choose) => filled(map, written, form, &choose(map)?)?,
    })
}
