//! A stand-in for the API server's server-side apply, for the commands that have no cluster to ask.
//!
//! It yields the object that `/mutate` would be shown. Conflicts are forced, as every GitOps tool
//! forces them.

mod defaults;
mod layout;
mod merge;
mod ownership;

use serde_json::{Value, json};

pub use self::defaults::{as_sent, fill_from_schema};
use self::merge::ManagedSets;
use super::kinds::Kind;
use super::object::Object;
use super::parse::Extent;

/// The manager that the API server credits with an object that has no `managedFields`.
const EARLIER_WRITER: &str = "before-first-apply";

pub struct Apply<'a> {
    pub kind: Kind<'a>,
    pub manager: &'a str,
    pub manifest: &'a Value,
    /// The schema in a custom kind's CRD, for its defaults. Null where it is not known.
    pub schema: &'a Value,
}

impl Apply<'_> {
    /// The object after this apply, with its `managedFields`. A manifest that is past demarc's
    /// limits is left as it is, for the engine to refuse.
    pub fn onto(&self, stored: Option<&Value>) -> Value {
        self.merged(stored).unwrap_or_else(|| self.manifest.clone())
    }

    fn merged(&self, stored: Option<&Value>) -> Option<Value> {
        let stored = stored
            .map(|stored| with_managers(self.kind, stored))
            .unwrap_or(json!({}));
        let stored_json = stored.to_string();
        let manifest_json = as_sent(self.kind, self.manifest).to_string();
        let old = Object::parse(&stored_json, Extent::WithStatus).ok()?;
        let manifest = Object::parse(&manifest_json, Extent::Claimable).ok()?;

        let (own, others): (Vec<&Value>, Vec<&Value>) =
            managers(&stored).iter().partition(|it| self.is_own(it));
        let managed = ManagedSets {
            kind: self.kind,
            own: own.first().and_then(|entry| entry.get("fieldsV1")),
            others: others
                .iter()
                .filter_map(|entry| entry.get("fieldsV1"))
                .collect(),
        };
        let mut object = merge::merged(old.root(), manifest.root(), &managed);
        defaults::fill_built_in(self.kind, &mut object);
        fill_from_schema(&mut object, self.schema);

        let declared = ownership::declared(manifest.root(), &managed);
        let mut entries = vec![entry(self.manager, "Apply", self.manifest, declared)];
        for other in others {
            if let Some(fields) = ownership::uncontested(
                other.get("fieldsV1")?,
                old.root(),
                manifest.root(),
                &managed,
            ) {
                let mut other = other.clone();
                other.as_object_mut()?.insert("fieldsV1".to_owned(), fields);
                entries.push(other);
            }
        }
        entries.sort_by_cached_key(|it| {
            ["operation", "time", "manager"].map(|key| text(it, key).to_owned())
        });
        json_patch::merge(
            &mut object,
            &json!({"metadata": {"managedFields": entries}}),
        );
        Some(object)
    }

    fn is_own(&self, entry: &Value) -> bool {
        text(entry, "manager") == self.manager
            && text(entry, "operation") == "Apply"
            && text(entry, "subresource").is_empty()
    }
}

/// The object that a forced server-side apply of `manifest` by `manager` would show to a mutating
/// webhook.
pub fn server_side_apply(stored: Option<&Value>, manifest: &Value, manager: &str) -> Value {
    let kind = Kind::of(text(manifest, "apiVersion"), text(manifest, "kind"));
    Apply {
        kind,
        manager,
        manifest,
        schema: &Value::Null,
    }
    .onto(stored)
}

/// A stored object with `managedFields`. If it has none, one earlier writer is credited with all of
/// it.
pub fn with_managers(kind: Kind<'_>, stored: &Value) -> Value {
    let mut stored = stored.clone();
    if managers(&stored).is_empty() {
        let json = as_sent(kind, &stored).to_string();
        let object = Object::parse(&json, Extent::Claimable).unwrap_or_default();
        let fields = ownership::declared(
            object.root(),
            &ManagedSets {
                kind,
                own: None,
                others: Vec::new(),
            },
        );
        let entry = entry(EARLIER_WRITER, "Update", &stored, fields);
        json_patch::merge(
            &mut stored,
            &json!({"metadata": {"managedFields": [entry]}}),
        );
    }
    stored
}

fn managers(object: &Value) -> &[Value] {
    object
        .pointer("/metadata/managedFields")
        .and_then(Value::as_array)
        .map_or(&[], Vec::as_slice)
}

fn entry(manager: &str, operation: &str, object: &Value, fields: Value) -> Value {
    json!({
        "manager": manager,
        "operation": operation,
        "apiVersion": text(object, "apiVersion"),
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
    })
}

fn text<'v>(map: &'v Value, key: &str) -> &'v str {
    map.get(key).and_then(Value::as_str).unwrap_or_default()
}
