//! The variables that do not come with a write: `params` and `namespaceObject`.

use std::collections::HashMap;

use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString,
};
use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;
use serde_json::Value;

use super::shared::shared;

pub const PARAMS: &str = "params";
pub const NAMESPACE: &str = "namespaceObject";

/// A value that owns its text, so that many evaluations can share it.
pub struct Constant(Box<dyn Val>);

impl Constant {
    pub fn of(json: &Value) -> Self {
        Self(value(json))
    }
}

/// The two variables on top of those of the write.
pub struct Setting<'a> {
    pub below: &'a dyn VariableResolver,
    pub params: &'a Constant,
    pub namespace: &'a Constant,
}

impl VariableResolver for Setting<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        match name {
            PARAMS => Some(CowVal::Borrowed(self.params.0.as_ref())),
            NAMESPACE => Some(CowVal::Borrowed(self.namespace.0.as_ref())),
            _ => self.below.resolve(name),
        }
    }
}

/// As in an object, a field that is `null` is absent.
fn value(json: &Value) -> Box<dyn Val> {
    match json {
        Value::Null => Box::new(CelNull),
        Value::Bool(flag) => Box::new(CelBool::from(*flag)),
        Value::String(text) => Box::new(CelString::from(text.clone())),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => Box::new(CelInt::from(whole)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or_default())),
        },
        Value::Array(items) => shared(CelList::from(Vec::from_iter(items.iter().map(value)))),
        Value::Object(fields) => {
            let entries: HashMap<CelMapKey<'static>, Box<dyn Val>> = fields
                .iter()
                .filter(|(_, field)| !field.is_null())
                .map(|(key, field)| (CelMapKey::from(key.clone()), value(field)))
                .collect();
            shared(CelMap::from(entries))
        }
    }
}
