//! The documents of a policy, typed but not yet checked against each other.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::field::Field;
use super::format::{self, API_VERSION, Document};
use super::shape;
use crate::text::{quoted, suggestion};

/// A document whose shape is right.
pub(super) struct Parsed<'a, Spec> {
    pub name: String,
    pub spec: Spec,
    /// Where `spec` is written.
    pub at: Field<'a>,
    pub name_at: Field<'a>,
}

#[derive(Default)]
pub(super) struct Documents<'a> {
    pub meshes: Vec<Parsed<'a, format::Mesh>>,
    pub authorities: Vec<Parsed<'a, format::Authority>>,
    pub tenants: Vec<Parsed<'a, format::Tenant>>,
    pub claims: Vec<Parsed<'a, format::Claim>>,
    pub exceptions: Vec<Parsed<'a, format::Exception>>,
    pub rules: Vec<Parsed<'a, format::Rule>>,
}

impl<'a> Documents<'a> {
    /// Returns whether the document is of a known kind.
    pub fn add(&mut self, root: &Field<'a>, schemas: &[(&str, Value)]) -> bool {
        let tree = &root.origin.tree;
        let kind = tree.text("kind").unwrap_or_default();
        let schema = schemas.iter().find(|(name, _)| *name == kind);
        if tree.text("apiVersion") != Some(API_VERSION) {
            let advice = if schema.is_none() {
                ". Keep other files outside the policy's folder."
            } else {
                ""
            };
            root.key("apiVersion").error(format!(
                "every document of a policy has `apiVersion: {API_VERSION}`{advice}"
            ));
            root.origin
                .replaced
                .borrow_mut()
                .push(root.path.key("apiVersion"));
        } else if schema.is_none() {
            let hint = suggestion(kind, schemas.iter().map(|(name, _)| *name));
            root.key("kind")
                .error(format!("unknown kind of document {}. {hint}", quoted(kind)));
        }
        let Some((_, schema)) = schema else {
            return false;
        };
        let value = shape::conform(tree, schema, root);
        match kind {
            "Mesh" => self.meshes.extend(typed(value, root)),
            "Authority" => self.authorities.extend(typed(value, root)),
            "Tenant" => self.tenants.extend(typed(value, root)),
            "Claim" => self.claims.extend(typed(value, root)),
            "Rule" => self.rules.extend(typed(value, root)),
            _ => self.exceptions.extend(typed(value, root)),
        }
        true
    }
}

pub(super) fn typed<'a, Spec: DeserializeOwned>(
    value: Value,
    root: &Field<'a>,
) -> Option<Parsed<'a, Spec>> {
    let document: Document<Spec> = serde_json::from_value(value)
        .map_err(|error| root.error(error.to_string()))
        .ok()?;
    let (name, name_at) = (document.metadata.name, root.key("metadata").key("name"));
    if name.is_empty()
        || name.len() > 253
        || !name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
    {
        name_at.error("a name has 1 to 253 letters, digits, `-`, `.` and `_`");
    }
    Some(Parsed {
        name,
        spec: document.spec,
        at: root.key("spec"),
        name_at,
    })
}
