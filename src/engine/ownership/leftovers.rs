//! Removes the values that no loop declares any more, where the API server will not.
//!
//! An apply removes only what no other field manager holds. So after a move from a HelmRelease to a
//! Kustomization, whatever the HelmRelease once declared would stay for ever.

use std::collections::HashSet;

use super::precedence::leave_claimed;
use super::record::{Declaration, Declarations, recordable};
use super::standing::{self, Standing};
use crate::engine::prelude::*;
use crate::gitops;
use crate::k8s::managed_fields::Manager;
use crate::k8s::patch::{self, Entry};
use crate::k8s::{Extent, FieldSet, Step};

/// The fields that the `departed` loops leave. Where a tool's last loop has gone, that is all that
/// its manager holds.
pub fn of_departed(
    review: &Review<'_>,
    departed: &[Declaration<'_>],
    record: &Declarations<'_>,
) -> FieldSet {
    let mut fields = FieldSet::union(departed.iter().filter_map(|entry| entry.fields.as_ref()));
    for manager in &review.managers().old {
        let is_its = |entry: &Declaration<'_>| entry.source.manager() == Some(&manager.manager);
        if departed
            .iter()
            .any(|entry| is_its(entry) && entry.has_written())
            && !record.0.iter().any(is_its)
        {
            fields.add(&recordable(
                review.policy,
                review.request.kind,
                manager.fields(),
            ));
        }
    }
    fields
}

/// The edits, to follow the `earlier` ones, that remove those of the `dropped` fields that nobody
/// else wants.
pub fn removals(
    review: &Review<'_>,
    dropped: &FieldSet,
    record: &Declarations<'_>,
    earlier: &[(Path, Edit)],
) -> Option<Vec<(Path, Edit)>> {
    if dropped.is_empty() {
        return None;
    }
    let declared = FieldSet::union(record.0.iter().filter_map(|entry| entry.fields.as_ref()));
    let managers = review
        .managers()
        .old
        .iter()
        .filter(|manager| !is_described(review, record, manager));
    let held = FieldSet::union(&Vec::from_iter(managers.map(Manager::fields)));

    let json = patch::edited(review.request.new?, earlier)?;
    let object = Object::parse(&json, Extent::Claimable).ok()?;
    let mut edits = Vec::new();
    for keys in removable(review.request.kind, object.root(), &declared) {
        let Some(dropped) = dropped.at(keys) else {
            continue;
        };
        let node = keys.iter().fold(object.root(), |node, key| node.peek(key));
        let mut below = Vec::new();
        collect(node, dropped, declared.at(keys), held.at(keys), &mut below);
        if !below.is_empty() {
            edits.push((Path::of(keys), Edit::Below(below)));
        }
    }
    leave_claimed(review, &json, &object, &mut edits)?;
    let after = patch::edited(&json, &edits)?;
    if !unbacked_mounts(Object::parse(&after, Extent::Claimable).ok()?.root())
        .is_subset(&unbacked_mounts(object.root()))
    {
        // A container that someone else keeps needs a volume that would go.
        edits.retain(|(path, _)| path.0.first() == Some(&Step::Key("metadata".to_owned())));
    }
    Some(edits)
}

/// The names of the volumes that a pod template's containers use, and that it lacks.
fn unbacked_mounts(object: Node<'_>) -> HashSet<&str> {
    let pod = object.at("spec.template.spec");
    let mut names = HashSet::new();
    for container in ["containers", "initContainers"]
        .into_iter()
        .flat_map(|key| pod.peek(key).children())
    {
        let mounts = ["volumeMounts", "volumeDevices"]
            .into_iter()
            .flat_map(|key| container.peek(key).children());
        names.extend(mounts.map(|mount| mount.text_at("name")));
    }
    for volume in pod.peek("volumes").children() {
        names.remove(volume.text_at("name"));
    }
    names
}

/// Whether a field manager is a tool's, and the record says what each loop of that tool declares.
fn is_described(review: &Review<'_>, record: &Declarations<'_>, manager: &Manager) -> bool {
    let unrecorded = standing::unrecorded(review, record);
    let mut loops = record
        .0
        .iter()
        .chain(&unrecorded)
        .filter(|entry| entry.source.manager() == Some(&manager.manager));
    // A loop that applies on the client has an entry with no fields.
    gitops::is_loops_manager(&manager.manager)
        && loops.all(|entry| {
            entry
                .fields
                .as_ref()
                .is_some_and(|fields| !fields.is_empty() || !Standing::of(review, entry).is_live())
        })
}

/// The maps from which a value can safely be removed. Elsewhere a field may be required or fixed
/// for life. The API server would then refuse every apply, and a loop with `force` would delete the
/// object.
fn removable(
    kind: Kind<'_>,
    object: Node<'_>,
    declared: &FieldSet,
) -> Vec<&'static [&'static str]> {
    let mut maps: Vec<&[&str]> = vec![&["metadata", "labels"], &["metadata", "annotations"]];
    let is_fixed = object.peek("immutable").to_scalar() == true;
    match kind {
        CONFIG_MAP if !is_fixed => maps.extend([&["data"][..], &["binaryData"]]),
        SECRET if !is_fixed && object.text_at("type") == "Opaque" => maps.push(&["data"]),
        RESOURCE_QUOTA => maps.push(&["spec", "hard"]),
        // A manifest with a selector is a whole one, and so has all that a pod needs.
        DEPLOYMENT | STATEFUL_SET | DAEMON_SET if declared.at(&["spec", "selector"]).is_some() => {
            maps.push(&["spec", "template"]);
        }
        _ if kind.is_mesh() && declared.at(&["spec"]).is_some() => maps.push(&["spec"]),
        _ => {}
    }
    maps
}

/// Collects the edits below a map or list, with paths that start there. `declared` is what the
/// loops still declare, and `held` what other managers hold.
fn collect(
    node: Node<'_>,
    dropped: &FieldSet,
    declared: Option<&FieldSet>,
    held: Option<&FieldSet>,
    edits: &mut Vec<(Path, Edit)>,
) {
    let mut kept = Vec::new();
    for (key, child) in dropped.keyed(node) {
        let step = if node.is_list() {
            Step::Index(child.index())
        } else {
            Step::Key(child.key().to_owned())
        };
        let [declared, held] = [declared, held].map(|set| set?.get(&key));
        match (dropped.get(&key), declared, held) {
            (Some(_), None, None) if node.is_list() => continue,
            (Some(_), None, None) => edits.push((Path(vec![step]), Edit::Remove)),
            (Some(dropped), Some(_), _) if !dropped.is_empty() => {
                let first = edits.len();
                collect(child, dropped, declared, held, edits);
                patch::nest(edits, first, step);
            }
            _ => {}
        }
        kept.push(Entry::Kept(child.index()));
    }
    if kept.len() < node.children().count() {
        edits.push((Path::default(), Edit::Rebuild(kept)));
    }
}
