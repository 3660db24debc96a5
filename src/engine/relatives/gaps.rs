//! Runs the rules that judge a namespace as a whole. A write answers for the gaps of its own
//! object, and for those that it opens in others.

use std::collections::HashSet;

use super::scene::Scene;
use super::view::Clash;
use crate::engine::finding::ALREADY_THERE;
use crate::k8s::{ObjectId, Path};
use crate::mesh::relative::{Relative, Shape};
use crate::text::listed;

/// How many gaps in other objects one write is told of.
const MAX_NAMED: usize = 10;

pub type FindGaps = for<'a> fn(&Scene<'a>, &'a Relative) -> Vec<Gap>;

/// A way in which an object does not do what it says, or does harm, among its relatives.
pub struct Gap {
    /// Tells it from the object's other gaps, in either version of the namespace.
    pub cause: String,
    pub path: Path,
    pub message: String,
    pub refuses: Refuses,
}

/// Which write a gap refuses. It warns the others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refuses {
    Nothing,
    /// That of the object itself.
    Itself,
    /// Whichever opens it.
    Opener,
}

impl Gap {
    pub fn warning(cause: impl ToString, path: Path, message: String) -> Self {
        Self {
            cause: cause.to_string(),
            path,
            message,
            refuses: Refuses::Nothing,
        }
    }

    pub fn refusing(self, refuses: Refuses) -> Self {
        Self { refuses, ..self }
    }
}

/// The gaps of the written object. One that its old version had too only warns.
pub fn of_object<'a>(
    find: FindGaps,
    [before, after]: [&Scene<'a>; 2],
    old: Option<&'a Relative>,
    new: &'a Relative,
) -> Vec<Clash> {
    let gaps = find(after, new);
    let old = old.filter(|_| gaps.iter().any(|gap| gap.refuses != Refuses::Nothing));
    let earlier = old.map(|old| causes(find(before, old))).unwrap_or_default();
    let clash = |mut gap: Gap| {
        if gap.refuses != Refuses::Nothing && earlier.contains(&gap.cause) {
            gap.message.insert_str(0, ALREADY_THERE);
            gap.refuses = Refuses::Nothing;
        }
        Clash {
            with: new.id.clone(),
            path: gap.path,
            message: gap.message,
            is_advice: gap.refuses == Refuses::Nothing,
        }
    };
    gaps.into_iter().map(clash).collect()
}

/// The gaps that a change to `id` opens in the namespace's other objects, the gravest first.
/// `when` opens each message.
pub fn opened(
    find: FindGaps,
    [before, after]: [&Scene<'_>; 2],
    id: &ObjectId,
    when: &str,
) -> Vec<Clash> {
    let mut found = Vec::new();
    for other in after.members().into_iter().filter(|it| it.id != *id) {
        let gaps = find(after, other);
        if gaps.is_empty() {
            continue;
        }
        let earlier = causes(find(before, other));
        let opened = gaps.into_iter().filter(|gap| !earlier.contains(&gap.cause));
        found.extend(opened.map(|gap| Clash {
            with: other.id.clone(),
            path: Path::default(),
            message: format!("{when}, in {}: {}", other.id, gap.message),
            is_advice: gap.refuses != Refuses::Opener,
        }));
    }
    found.sort_by_key(|clash| clash.is_advice);
    if found.len() > MAX_NAMED + 1 {
        let rest = found.split_off(MAX_NAMED);
        found.push(Clash {
            with: id.clone(),
            path: Path::default(),
            message: format!(
                "{when}, there is more of this in {}.",
                listed(rest.iter().map(|clash| &clash.with))
            ),
            is_advice: true,
        });
    }
    found
}

/// Whether a write of this object can open a gap in another.
pub fn may_open(relative: &Relative) -> bool {
    match &relative.shape {
        // A VirtualService with no hosts is a delegate, which may be on a gateway.
        Shape::Routes(routes) => routes.is_on_gateway || routes.targets.is_empty(),
        Shape::Service(_) | Shape::Entry(_) | Shape::Gateway(_) | Shape::Namespace(_) => true,
        _ => false,
    }
}

fn causes(gaps: Vec<Gap>) -> HashSet<String> {
    gaps.into_iter().map(|gap| gap.cause).collect()
}
