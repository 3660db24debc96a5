//! What an author would send to create a stored object again: the object without what others have
//! added to it. A value that no field manager has stays, since the API server or a webhook would
//! fill it in again.

use serde_json::Value;

use crate::engine::Finding;
use crate::k8s::managed_fields::{self, Manager};
use crate::k8s::{FieldSet, Node, Path, Resource, Step};

#[derive(Default)]
pub struct Manifest {
    /// The object's JSON, where it differs from the stored one.
    pub json: Option<String>,
    /// The values that only other writers have set, and that `json` still has.
    kept: Vec<Path>,
    removed: Vec<Path>,
}

impl Manifest {
    /// `own` has the fields that the author manages. Without it, the author declares everything.
    pub fn of(resource: &Resource<'_>, own: Option<&FieldSet>) -> Self {
        let Some(own) = own else {
            return Self::default();
        };
        let managers = managed_fields::read(resource.json).unwrap_or_default();
        let mut manifest = Self {
            kept: foreign(resource, own, managers.iter()),
            ..Self::default()
        };
        // Only a server-side apply records all that its writer declares. Any other write records
        // what it changed, so a value that another manager has may be in the manifest too.
        let is_applied = managers
            .iter()
            .any(|it| it.is_applier() && it.fields().contains(own));
        if !is_applied {
            return manifest;
        }
        // The replicas stay, since the API server gives a new workload some.
        let removed = foreign(
            resource,
            own,
            managers.iter().filter(|it| it.is_of_object()),
        );
        if let Some(json) = without(resource.json, &removed) {
            manifest.kept.retain(|path| !removed.contains(path));
            (manifest.json, manifest.removed) = (Some(json), removed);
        }
        manifest
    }

    /// Whether the finding is a claim's, on a value that the author does not write.
    pub fn is_anothers(&self, finding: &Finding) -> bool {
        finding.conflict.is_some() && self.kept.iter().any(|it| finding.path.0.starts_with(&it.0))
    }

    /// Whether the finding is about a place at which the stored object has another writer's value.
    pub fn lacks(&self, finding: &Finding) -> bool {
        let path = &finding.path.0;
        let overlaps = |it: &Path| it.0.starts_with(path) || path.starts_with(&it.0);
        !path.is_empty() && self.removed.iter().any(overlaps)
    }
}

/// The values that these managers have and `own` has not, in the order of the object.
fn foreign<'m>(
    resource: &Resource<'_>,
    own: &FieldSet,
    managers: impl Iterator<Item = &'m Manager>,
) -> Vec<Path> {
    let all = Vec::from_iter(managers.map(Manager::fields));
    let mut paths = Vec::new();
    collect(
        resource.root(),
        Some(own),
        &FieldSet::union(&all),
        &mut paths,
    );
    paths
}

fn collect(node: Node<'_>, own: Option<&FieldSet>, all: &FieldSet, paths: &mut Vec<Path>) {
    for (key, child) in all.keyed(node) {
        let Some(below) = all.get(&key) else {
            continue;
        };
        let own = own.and_then(|it| it.get(&key));
        if own.is_none() && (below.is_empty() || child.is_list_entry()) {
            paths.push(child.path());
        } else if !below.is_empty() {
            collect(child, own, below, paths);
        }
    }
}

/// The JSON without these values. `None` if there are none to remove.
fn without(json: &str, paths: &[Path]) -> Option<String> {
    if paths.is_empty() {
        return None;
    }
    let mut object: Value = serde_json::from_str(json).ok()?;
    // From the last, so that the positions in a list stay right.
    for path in paths.iter().rev() {
        remove(&mut object, &path.0);
    }
    Some(object.to_string())
}

fn remove(value: &mut Value, path: &[Step]) -> Option<Value> {
    match (path, value) {
        ([Step::Key(key)], Value::Object(map)) => map.remove(key.as_str()),
        ([Step::Index(index)], Value::Array(list)) if *index < list.len() => {
            Some(list.remove(*index))
        }
        ([Step::Key(key), rest @ ..], value) => remove(value.get_mut(key.as_str())?, rest),
        ([Step::Index(index), rest @ ..], value) => remove(value.get_mut(*index)?, rest),
        ([], _) => None,
    }
}
