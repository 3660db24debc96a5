//! Reads `managedFields`, which says which manager has set which field.

pub mod repair;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::field_set::FieldSet;

/// The most maps that are read from `managedFields`. One with something in it takes some 600 bytes,
/// and an object would need to be of about 1 MB to have this many.
pub const MAX_MAPS: usize = 40_000;

/// One entry of `managedFields`, with its fields in the order in which the API server writes them.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Manager {
    pub manager: String,
    operation: String,
    api_version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<String>,
    fields_type: String,
    #[serde(serialize_with = "in_server_order")]
    pub fields_v1: Value,
    #[serde(skip_serializing_if = "String::is_empty")]
    subresource: String,
}

impl Manager {
    /// The entry of a Scale whose replicas this manager has set.
    pub fn of_scale(manager: String) -> Self {
        Self {
            manager,
            operation: "Update".into(),
            api_version: "autoscaling/v1".into(),
            time: None,
            fields_type: "FieldsV1".into(),
            fields_v1: serde_json::json!({"f:spec": {"f:replicas": {}}}),
            subresource: "scale".into(),
        }
    }

    /// When this manager last changed the object. A write of the status does not count.
    pub fn changed_object_at(&self) -> Option<&str> {
        self.time
            .as_deref()
            .filter(|_| self.subresource != "status")
    }

    fn with(&self, fields_v1: Value) -> Self {
        Self {
            manager: self.manager.clone(),
            operation: self.operation.clone(),
            api_version: self.api_version.clone(),
            time: self.time.clone(),
            fields_type: self.fields_type.clone(),
            fields_v1,
            subresource: self.subresource.clone(),
        }
    }

    pub fn is_applier(&self) -> bool {
        self.operation == "Apply" && self.subresource.is_empty()
    }

    /// Whether it has written the object itself, and no subresource.
    pub fn is_of_object(&self) -> bool {
        self.subresource.is_empty()
    }

    /// Whether it has set the replicas through the `scale` subresource.
    pub fn is_scaler(&self) -> bool {
        self.subresource == "scale"
    }

    pub fn fields(&self) -> FieldSet {
        FieldSet::of(&self.fields_v1)
    }

    fn id(&self) -> ManagerId<'_> {
        ManagerId {
            manager: &self.manager,
            operation: &self.operation,
            subresource: &self.subresource,
            api_version: if self.operation == "Apply" {
                ""
            } else {
                &self.api_version
            },
        }
    }
}

/// What the API server tells entries of `managedFields` apart by.
#[derive(PartialEq, Eq, Hash)]
struct ManagerId<'a> {
    manager: &'a str,
    operation: &'a str,
    subresource: &'a str,
    /// The entry's version. It is empty for an applier, which keeps its one entry across versions.
    api_version: &'a str,
}

/// The managers before and after one write.
#[derive(Default)]
pub struct Managers {
    pub old: Vec<Manager>,
    pub new: Vec<Manager>,
    /// Whether one side's managers are missing, since they are malformed or past [`MAX_MAPS`].
    pub is_unread: bool,
}

impl Managers {
    pub fn of(old: Option<&str>, new: Option<&str>) -> Self {
        let [old, new] = [old, new].map(|object| object.map_or(Some(Vec::new()), read));
        let is_unread = old.is_none() || new.is_none();
        Self {
            old: old.unwrap_or_default(),
            new: new.unwrap_or_default(),
            is_unread,
        }
    }

    /// The position of the write's own entry. A review does not say whether it is of an apply, but
    /// only an update can give a field to an entry that is not an applier's.
    pub fn writer(&self, manager: &str) -> Option<(usize, &Manager)> {
        let earlier: HashMap<ManagerId, &Manager> =
            self.old.iter().map(|it| (it.id(), it)).collect();
        let has_gained = |now: &Manager| {
            earlier.get(&now.id()).is_none_or(|had| {
                had.fields_v1 != now.fields_v1 && !had.fields().contains(&now.fields())
            })
        };
        let all = || self.new.iter().enumerate();
        let updater = all().find(|(_, it)| it.operation != "Apply" && has_gained(it));
        updater.or_else(|| all().find(|(_, it)| it.operation == "Apply" && it.manager == manager))
    }

    /// Whether a manager of the old object is missing from the new one.
    pub fn has_lost_one(&self) -> bool {
        let present: HashSet<ManagerId> = self.new.iter().map(Manager::id).collect();
        self.old.iter().any(|it| !present.contains(&it.id()))
    }

    /// All that the write declares, if it is a server-side apply.
    pub fn applied(&self, manager: &str) -> Option<FieldSet> {
        self.writer(manager)
            .filter(|(_, it)| it.is_applier())
            .map(|(_, it)| it.fields())
    }
}

/// The fields that `manager` has declared, if this write is its apply.
///
/// Flux also renames kubectl's managers to its own, in a patch that declares nothing. Those are
/// then gone.
pub fn applied_by(manager: &str, old: &str, new: &str) -> Option<Value> {
    let had = read(old)?;
    let has = read(new)?;
    let present: HashSet<ManagerId> = has.iter().map(Manager::id).collect();
    let applier = has
        .iter()
        .find(|it| it.manager == manager && it.is_applier())?;
    had.iter()
        .all(|it| present.contains(&it.id()))
        .then(|| applier.fields_v1.clone())
}

/// The managers of an object. `None` if they cannot be read.
pub fn read(object: &str) -> Option<Vec<Manager>> {
    #[derive(Deserialize)]
    struct Stored<'a> {
        #[serde(borrow)]
        metadata: Option<Metadata<'a>>,
    }
    #[derive(Deserialize)]
    struct Metadata<'a> {
        #[serde(borrow, rename = "managedFields")]
        managers: Option<&'a RawValue>,
    }

    let stored: Stored = serde_json::from_str(object).ok()?;
    let Some(list) = stored
        .metadata
        .and_then(|it| it.managers)
        .map(RawValue::get)
    else {
        return Some(Vec::new());
    };
    (list.matches("{\"").count() <= MAX_MAPS).then(|| serde_json::from_str(list).ok())?
}

/// The server compares `fieldsV1` as bytes, and orders keys by value: port 80 comes before port
/// 443.
fn in_server_order<S: Serializer>(set: &Value, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Ordered<'a>(#[serde(serialize_with = "in_server_order")] &'a Value);

    let mut entries: Vec<(&String, &Value)> = set.as_object().into_iter().flatten().collect();
    entries.sort_by_cached_key(|(key, _)| server_order(key));
    serializer.collect_map(
        entries
            .into_iter()
            .map(|(key, below)| (key, Ordered(below))),
    )
}

/// One field of a key in `fieldsV1`, in the form that the server sorts by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct KeyField {
    name: String,
    number: Option<i64>,
    text: Option<String>,
}

impl KeyField {
    fn new(name: &str, value: &Value) -> Self {
        Self {
            name: name.to_owned(),
            number: value.as_i64(),
            text: value.as_str().map(str::to_owned),
        }
    }
}

/// What the server sorts a key of `fieldsV1` by: its prefix, and then its fields.
fn server_order(key: &str) -> (Option<usize>, Vec<KeyField>) {
    let (prefix, rest) = key.split_once(':').unwrap_or_default();
    let rank = ["", "f", "k", "v", "i"]
        .iter()
        .position(|known| *known == prefix);
    let fields = match rest.parse::<Value>() {
        Ok(Value::Object(fields)) if prefix != "f" => fields
            .iter()
            .map(|(name, value)| KeyField::new(name, value))
            .collect(),
        Ok(value) if prefix != "f" => vec![KeyField::new("", &value)],
        _ => vec![KeyField::new(rest, &Value::Null)],
    };
    (rank, fields)
}
