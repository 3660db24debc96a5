//! Checks a document against its generated schema. Unlike serde, it reports every mistake and not
//! only the first.

use serde_json::{Map, Value};

use super::field::Field;
use crate::k8s::Step;
use crate::source::{Diagnostic, Shape, Tree};
use crate::text::{quoted, suggestion};

/// The document as JSON that fits `schema`. Whatever does not fit is reported, and left out or
/// given a stand-in.
pub fn conform(tree: &Tree, schema: &Value, at: &Field<'_>) -> Value {
    let choices = schema
        .get("anyOf")
        .and_then(Value::as_array)
        .map_or(std::slice::from_ref(schema), Vec::as_slice);
    let Some(schema) = choices.iter().find(|choice| fits(tree, choice)) else {
        let wanted: Vec<&str> = choices.iter().filter_map(type_of).map(describe).collect();
        let is_rule = matches!(at.path.0.as_slice(), [_, rules, _] if *rules == Step::Key("rules".to_owned()));
        let advice = match (&tree.shape, wanted.as_slice()) {
            (Shape::Scalar(_), ["text"]) => ". Put it in quotes.",
            (Shape::Scalar(_), ["a map"]) if is_rule => ", as in `{mode: warn}`",
            _ => "",
        };
        return replace(
            schema,
            at,
            format!("expected {} here{advice}", wanted.join(" or ")),
        );
    };
    match &tree.shape {
        Shape::Map(_) => conform_map(tree, schema, at),
        Shape::List(items) => {
            let schema = schema.get("items").unwrap_or(&Value::Null);
            items
                .iter()
                .enumerate()
                .map(|(index, item)| conform(item, schema, &at.index(index)))
                .collect()
        }
        Shape::Scalar(value) => match complaint(value, schema) {
            Some(message) => replace(schema, at, message),
            None => value.clone(),
        },
    }
}

fn conform_map(tree: &Tree, schema: &Value, at: &Field<'_>) -> Value {
    let fields = schema.get("properties").and_then(Value::as_object);
    let mut map = Map::new();
    let mut hints = Vec::new();
    for (key, value) in tree.entries() {
        match fields
            .and_then(|fields| fields.get(&key.value))
            .or(schema.get("additionalProperties"))
        {
            Some(Value::Bool(false)) => {
                let hint = suggestion(
                    &key.value,
                    fields.into_iter().flat_map(Map::keys).map(String::as_str),
                );
                let message = format!("unknown field {}. {hint}", quoted(&key.value));
                let location = at.origin.source(value.layer).location(key.referenced);
                at.origin
                    .problems
                    .borrow_mut()
                    .push(Diagnostic::error(message, Some(location)));
                hints.push(hint);
            }
            _ if value.is_null() && key.value == "contact" && fields.is_some() => {
                at.key("contact").warn(
                    "`contact` is empty. A `#` starts a comment, so put a channel's name \
                        in quotes.",
                );
            }
            _ if value.is_null() && fields.is_some() => {}
            schema => {
                map.insert(
                    key.value.clone(),
                    conform(value, schema.unwrap_or(&Value::Null), &at.key(&key.value)),
                );
            }
        }
    }
    for (name, schema) in required(schema) {
        if !map.contains_key(name) {
            // A misspelt field is one mistake, and it is already reported.
            if !hints.contains(&format!("Did you mean `{name}`?")) {
                at.error(format!("the field `{name}` is missing"));
            }
            at.origin.replaced.borrow_mut().push(at.path.key(name));
            map.insert(name.to_owned(), stand_in(schema));
        }
    }
    Value::Object(map)
}

fn required(schema: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let names = schema
        .get("required")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    names.filter_map(|name| Some((name, schema.get("properties")?.get(name)?)))
}

fn complaint(value: &Value, schema: &Value) -> Option<String> {
    if let (Some(text), Some(valid)) =
        (value.as_str(), schema.get("enum").and_then(Value::as_array))
    {
        let hint = || suggestion(text, valid.iter().filter_map(Value::as_str));
        return (!valid.contains(value))
            .then(|| format!("unknown value {}. {}", quoted(text), hint()));
    }
    let number = value.as_f64()?;
    let least = schema.get("minimum")?.as_f64()?;
    let most = schema.get("maximum")?.as_f64()?;
    (number < least || number > most)
        .then(|| format!("expected a number from {least} to {most} here"))
}

fn replace(schema: &Value, at: &Field<'_>, message: String) -> Value {
    at.error(message);
    at.origin.replaced.borrow_mut().push(at.path.clone());
    stand_in(schema)
}

fn stand_in(schema: &Value) -> Value {
    if let Some(choice) = schema.pointer("/anyOf/0") {
        return stand_in(choice);
    }
    match type_of(schema) {
        Some("object") => required(schema)
            .map(|(name, schema)| (name, stand_in(schema)))
            .collect(),
        Some("array") => Value::Array(Vec::new()),
        Some("integer") => 0.into(),
        Some("boolean") => false.into(),
        _ => schema
            .pointer("/enum/0")
            .cloned()
            .unwrap_or_else(|| "".into()),
    }
}

/// An optional field has the types `[T, "null"]`.
fn type_of(schema: &Value) -> Option<&str> {
    let types = schema.get("type")?;
    types.get(0).unwrap_or(types).as_str()
}

fn fits(tree: &Tree, schema: &Value) -> bool {
    match (type_of(schema), &tree.shape) {
        (None, _) | (Some("object"), Shape::Map(_)) | (Some("array"), Shape::List(_)) => true,
        (Some("string"), Shape::Scalar(value)) => value.is_string(),
        (Some("integer"), Shape::Scalar(value)) => value.is_i64(),
        (Some("boolean"), Shape::Scalar(value)) => value.is_boolean(),
        _ => false,
    }
}

fn describe(json_type: &str) -> &str {
    match json_type {
        "object" => "a map",
        "array" => "a list",
        "string" => "text",
        "integer" => "a whole number",
        "boolean" => "true or false",
        other => other,
    }
}
