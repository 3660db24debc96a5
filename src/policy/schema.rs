//! The JSON Schema of policy documents, for editors and for the loader.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::format::{API_VERSION, Authority, Claim, Document, Exception, Mesh, Mode, Rule, Tenant};
use super::rule_spec::{ParameterType, Reach, RuleSpec};

pub(super) fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    T::json_schema(&mut settings.into_generator()).to_value()
}

/// Each kind, with the schema of its documents.
pub(super) fn documents() -> Vec<(&'static str, Value)> {
    vec![
        ("Mesh", schema_of::<Document<Mesh>>()),
        ("Authority", schema_of::<Document<Authority>>()),
        ("Tenant", schema_of::<Document<Tenant>>()),
        ("Claim", schema_of::<Document<Claim>>()),
        of_exception(),
        ("Rule", schema_of::<Document<Rule>>()),
    ]
}

pub(super) fn of_exception() -> (&'static str, Value) {
    ("Exception", schema_of::<Document<Exception>>())
}

pub fn json_schema(catalogue: &[&RuleSpec]) -> Value {
    let documents = documents();
    let kinds: Vec<&str> = documents.iter().map(|(kind, _)| *kind).collect();
    let by_kind = documents
        .into_iter()
        .map(|(kind, schema)| branch(kind, schema, catalogue));
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "demarc policy",
        "type": "object",
        "required": ["apiVersion", "kind"],
        "properties": {"apiVersion": {"const": API_VERSION}, "kind": {"enum": kinds}},
        "allOf": by_kind.collect::<Value>(),
    })
}

/// The part of the schema that holds for documents of one kind.
fn branch(kind: &str, mut schema: Value, catalogue: &[&RuleSpec]) -> Value {
    if matches!(kind, "Mesh" | "Tenant")
        && let Some(rules) = schema.pointer_mut("/properties/spec/properties/rules")
    {
        let reach = if kind == "Mesh" {
            Reach::Mesh
        } else {
            Reach::Content
        };
        let settable = catalogue.iter().filter(|rule| rule.reach <= reach);
        let by_glob = json!({"type": "object", "properties": {"mode": schema_of::<Mode>()}});
        *rules = json!({
            "description": rules.get("description"),
            "type": "object",
            "properties": settable.map(|rule| (rule.id, settings(rule))).collect::<Value>(),
            "patternProperties": {"[*?]|^custom/": by_glob},
            "additionalProperties": false,
        });
    }
    json!({"if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]}, "then": schema})
}

fn settings(rule: &RuleSpec) -> Value {
    let texts = || json!({"type": "array", "items": {"type": "string"}});
    let mut properties = Map::from_iter([("mode".to_owned(), schema_of::<Mode>())]);
    for parameter in rule.parameters {
        let schema = match parameter.of_type {
            ParameterType::Duration => json!({"type": "string"}),
            ParameterType::Count => json!({"type": "integer", "minimum": 0}),
            ParameterType::OneOf(words) => json!({"enum": words}),
            ParameterType::Globs => texts(),
            ParameterType::ValuesByKey => {
                json!({"type": "object", "additionalProperties": texts()})
            }
        };
        properties.insert(
            parameter.name.to_owned(),
            json!({"description": parameter.meaning, "allOf": [schema]}),
        );
    }
    json!({"description": rule.summary, "type": "object", "properties": properties, "additionalProperties": false})
}
