//! What demarc knows of each GitOps tool.

pub mod argocd;
pub mod flux;
pub mod helm;
mod loops;
mod marks;
mod played;
mod tool;

use std::sync::LazyLock;

pub use self::loops::{Loops, Unmanaged};
pub use self::marks::{
    declares_marks, generator, is_generated, is_mark_of, manager_of, marked_loop, named_loop,
};
pub use self::played::PlayedLoop;
pub use self::tool::{Activity, Attempt, DrySource, Loop, Running, Tool};
use crate::glob::Glob;
use crate::k8s::{FieldSet, Kind, Resource};

pub static TOOLS: &[&Tool] = &[&flux::TOOL, &argocd::TOOL, &helm::TOOL];

/// The kinds whose objects are loops.
pub fn loop_kinds() -> impl Iterator<Item = Kind<'static>> {
    TOOLS
        .iter()
        .flat_map(|tool| tool.loops)
        .map(|(kind, _)| *kind)
}

/// `None` if the resource is not a loop.
pub fn read_loop(resource: &Resource<'_>) -> Option<Loop> {
    let (_, read) = TOOLS
        .iter()
        .flat_map(|tool| tool.loops)
        .find(|(kind, _)| *kind == resource.id.kind())?;
    Some(Loop {
        label: resource.id.to_string(),
        id: Some(resource.id.clone()),
        ..read(resource.root())
    })
}

pub fn is_loops_manager(manager: &str) -> bool {
    TOOLS
        .iter()
        .any(|tool| tool.field_managers.contains(&manager))
}

/// Whether these keys from the root lead to a label or annotation by which a loop knows what it may
/// prune.
pub fn is_tracking_mark(keys: &[&str]) -> bool {
    static MARKS: LazyLock<Vec<Glob>> = LazyLock::new(|| {
        TOOLS
            .iter()
            .flat_map(|tool| tool.tracking_marks)
            .map(|key| Glob::new(key))
            .collect()
    });
    matches!(keys, ["metadata", "labels" | "annotations", key] if MARKS.iter().any(|mark| mark.matches(key)))
}

pub fn has_tracking_mark(fields: &FieldSet) -> bool {
    ["labels", "annotations"].into_iter().any(|map| {
        let mut keys = fields
            .at(&["metadata", map])
            .into_iter()
            .flat_map(FieldSet::names);
        keys.any(|key| is_tracking_mark(&["metadata", map, key]))
    })
}
