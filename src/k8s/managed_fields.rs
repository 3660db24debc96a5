//! Reads `managedFields`, which says which manager has set which field.

pub mod repair;

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::field_set::FieldSet;
use super::fields_v1::FieldsV1;

/// The most entries that are read from `managedFields`. An object has one for each of its appliers,
/// and ten for all other writers.
pub const MAX_MANAGERS: usize = 1_000;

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
    pub fields_v1: FieldsV1,
    #[serde(skip_serializing_if = "String::is_empty")]
    subresource: String,
    #[serde(skip)]
    set: SharedSet,
}

/// An entry's fields as a set, which is made once for all who ask. It follows from the rest of the
/// entry, and so plays no part in a comparison.
#[derive(Clone, Default)]
struct SharedSet(OnceLock<FieldSet>);

impl PartialEq for SharedSet {
    fn eq(&self, _: &Self) -> bool {
        true
    }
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
            fields_v1: FieldsV1::only(&["f:spec", "f:replicas"]),
            subresource: "scale".into(),
            set: SharedSet::default(),
        }
    }

    /// When this manager last changed the object. A write of the status does not count.
    pub fn changed_object_at(&self) -> Option<&str> {
        self.time
            .as_deref()
            .filter(|_| self.subresource != "status")
    }

    fn with(&self, fields_v1: FieldsV1) -> Self {
        Self {
            manager: self.manager.clone(),
            operation: self.operation.clone(),
            api_version: self.api_version.clone(),
            time: self.time.clone(),
            fields_type: self.fields_type.clone(),
            fields_v1,
            subresource: self.subresource.clone(),
            set: SharedSet::default(),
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
        self.set
            .0
            .get_or_init(|| FieldSet::of(&self.fields_v1))
            .clone()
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
    /// Whether one side's managers are missing, since they are malformed or past [`MAX_MANAGERS`].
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
pub fn applied_by(manager: &str, old: &str, new: &str) -> Option<FieldsV1> {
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
    let Some(list) = stored.metadata.and_then(|it| it.managers) else {
        return Some(Vec::new());
    };
    let entries: Vec<&RawValue> = serde_json::from_str(list.get()).ok()?;
    if entries.len() > MAX_MANAGERS {
        return None;
    }
    let mut managers: Vec<Manager> = Vec::with_capacity(entries.len());
    for entry in entries {
        managers.push(serde_json::from_str(entry.get()).ok()?);
    }
    Some(managers)
}
