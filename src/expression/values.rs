//! The variables of an expression. Their text is borrowed from the review.

use std::collections::HashMap;

use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString,
};
use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;

use crate::k8s::{Content, Node};

pub const NAMES: [&str; 4] = ["object", "oldObject", "request", "tenant"];

pub struct Variables<'a> {
    /// The variables' values, in the order of [`NAMES`].
    values: [Box<dyn Val + 'a>; 4],
    /// Whether `object` stands for the old object too.
    pub are_of_old_object: bool,
}

impl<'a> Variables<'a> {
    /// An absent object is `null`.
    pub fn new(object: Node<'a>, old_object: Node<'a>, request: Node<'a>, tenant: &'a str) -> Self {
        let values = [
            value(object),
            value(old_object),
            value(request),
            Box::new(CelString::from(tenant)),
        ];
        Self {
            values,
            are_of_old_object: false,
        }
    }
}

impl VariableResolver for Variables<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        let name = if self.are_of_old_object && name == "object" {
            "oldObject"
        } else {
            name
        };
        let (_, value) = NAMES
            .iter()
            .zip(&self.values)
            .find(|(known, _)| **known == name)?;
        Some(CowVal::Borrowed(value.as_ref()))
    }
}

fn value<'a>(node: Node<'a>) -> Box<dyn Val + 'a> {
    match node.content() {
        None | Some(Content::Null) => Box::new(CelNull),
        Some(Content::Flag(flag)) => Box::new(CelBool::from(*flag)),
        Some(Content::Text(text)) => Box::new(CelString::from(text.as_ref())),
        Some(Content::Number(number)) => match number.as_i64() {
            Some(whole) => Box::new(CelInt::from(whole)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or_default())),
        },
        Some(Content::List) => Box::new(CelList::from(Vec::from_iter(node.children().map(value)))),
        Some(Content::Map) => {
            let entries = node
                .children()
                .map(|child| (CelMapKey::from(child.key()), value(child)));
            Box::new(CelMap::from(entries.collect::<HashMap<_, _>>()))
        }
    }
}
