//! Completes a manifest of a common built-in kind as the API server does before it asks any policy.
//! An object that has been through the API server comes out as it went in.

use std::collections::HashMap;

use cel::common::types::{CelBool, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;

use super::shared::shared;
use crate::k8s::defaults::{Fill, Form};
use crate::k8s::{Content, Node};

pub type Entries<'a> = HashMap<CelMapKey<'a>, Box<dyn Val + 'a>>;

/// Gives the value of a node that has no form.
pub type Plain<'a> = fn(Node<'a>) -> Box<dyn Val + 'a>;

/// The fields of a map, which may be absent, with those that its form adds and drops.
pub fn completed<'a>(map: Node<'a>, form: &Form, plain: Plain<'a>) -> Entries<'a> {
    let mut all = Entries::new();
    for child in map.children().filter(|child| !form.drops(*child)) {
        let field: Box<dyn Val + 'a> = match form.of_part(child.key()) {
            Some(part) => part_value(child, part, plain),
            None => plain(child),
        };
        all.insert(CelMapKey::from(child.key()), field);
    }
    for (key, fill) in form.fills {
        let written: Node<'a> = map.peek(key);
        if !written.exists()
            && let Some(field) = filled(map, written, form.of_part(key), fill, plain)
        {
            all.insert(CelMapKey::from(*key), field);
        }
    }
    all
}

/// A list's form is that of each of its entries.
fn part_value<'a>(node: Node<'a>, form: &Form, plain: Plain<'a>) -> Box<dyn Val + 'a> {
    match node.content() {
        Some(Content::Map) => shared(CelMap::from(completed(node, form, plain))),
        Some(Content::List) => {
            let items = node.children().map(|it| part_value(it, form, plain));
            shared(CelList::from(Vec::from_iter(items)))
        }
        _ => plain(node),
    }
}

fn filled<'a>(
    map: Node<'a>,
    written: Node<'a>,
    form: Option<&Form>,
    fill: &Fill,
    plain: Plain<'a>,
) -> Option<Box<dyn Val + 'a>> {
    Some(match fill {
        Fill::Null => Box::new(CelNull),
        Fill::Flag(flag) => Box::new(CelBool::from(*flag)),
        Fill::Number(number) => Box::new(CelInt::from(*number)),
        Fill::Text(text) => Box::new(CelString::from(*text)),
        Fill::Map => shared(CelMap::from(completed(written, form?, plain))),
        Fill::Copy(key) => plain(Some(map.peek(key)).filter(|it| it.exists())?),
        Fill::Chosen(choose) => filled(map, written, form, &choose(map)?, plain)?,
    })
}
