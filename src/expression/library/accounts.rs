//! `parseServiceAccount`, under the name and with the keys that Kyverno's policies use.

use std::collections::HashMap;

use cel::common::types::{CelMap, CelMapKey, CelString, STRING_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env};

use crate::expression::call::{CallResult, mistyped, text_at};
use crate::k8s::names::service_account;

const NAME: &str = "parseServiceAccount";

pub fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_overload(NAME, NAME, vec![STRING_TYPE], parse)
}

fn parse<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let user: &str = text_at(&arguments, 0).ok_or_else(|| mistyped(NAME))?;
    let (namespace, name): (&str, &str) = service_account(user).unwrap_or_default();
    let mut parts: HashMap<CelMapKey<'v>, Box<dyn Val + 'v>> = HashMap::new();
    for (key, text) in [("Namespace", namespace), ("Name", name)] {
        parts.insert(key.into(), Box::new(CelString::from(text.to_owned())));
    }
    Ok(CowVal::owned(CelMap::from(parts)))
}
