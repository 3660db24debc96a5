//! Asks of a stored object whether each of its real writers could edit it, and whether it could be
//! created again.

mod manifest;
pub mod offers;
mod recreation;
mod stage;
mod turns;

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

pub use self::recreation::mark_as_of_recreation;
pub use self::stage::{Part, UNTOLD, UNTOLD_SUMMARY};
use self::stage::{Stage, is_same_place};
pub use self::turns::{TURNS, TURNS_SUMMARY};
use super::writers::Writers;
use crate::engine::{self, Action, Finding};
use crate::k8s::{Path, Resource};
use crate::policy::Policy;

const WHEN_PATCHED: &str = "only when this part is changed, or the object is created again: ";

#[derive(Default)]
pub struct Rehearsal {
    /// One for each of the object's writers, with its authors first.
    pub parts: Vec<Part>,
    /// The warning that several loops take turns on the object.
    turns: Option<Finding>,
}

impl Rehearsal {
    /// Whether some author could not be told, although that may not matter under this policy.
    pub fn has_untold_author(&self) -> bool {
        let mut writers = self.parts.iter().map(|part| &part.writer);
        writers.any(|it| it.is_author() && it.user.is_none())
    }

    /// Leaves the findings as a plain audit has them. A writer that cannot be told is no fault of
    /// the cluster's, nor is a shared object. A default that the object lacks is a warning, since
    /// it does not hold yet.
    pub fn reword_for_audit(&mut self, policy: &Policy, resource: &Resource<'_>, now: Timestamp) {
        let as_stored = LazyCell::new(|| engine::inspect(policy, resource, now));
        for part in &mut self.parts {
            part.findings
                .retain(|it| it.rule != UNTOLD && !engine::is_forecast(it));
            for finding in &mut part.findings {
                if finding.action == Action::Patch
                    && let Some(stored) = as_stored.iter().find(|it| is_same_place(it, finding))
                    && stored.action == Action::Warn
                {
                    finding.clone_from(stored);
                }
            }
        }
    }

    /// Leaves the findings as `--enforce` reports them. To enforce a default changes nothing that is
    /// stored, so each says when it would be written.
    pub fn reword_for_enforce(&mut self) {
        for finding in self.parts.iter_mut().flat_map(|it| &mut it.findings) {
            if finding.action == Action::Patch && engine::is_about_content(finding) {
                finding.message.insert_str(0, WHEN_PATCHED);
            }
        }
        if let Some(part) = self.parts.first_mut() {
            part.findings.splice(0..0, self.turns.take());
        }
    }

    /// Each finding once, with its writer: a user, or for [`UNTOLD`] a key.
    pub fn findings(self) -> Vec<(Finding, Option<String>)> {
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for part in self.parts {
            for it in part.findings.into_iter().chain(part.of_recreation) {
                let writer = match &part.writer.user {
                    _ if it.rule == TURNS => None,
                    Some(user) => Some(user.name.clone()),
                    None => (it.rule == UNTOLD).then(|| part.writer.key.clone()),
                };
                // An approved writer would otherwise be named for each of its fields.
                let is_approved: bool = it.exception.is_some() && it.conflict.is_some();
                let path: Option<Path> = (!is_approved).then(|| it.path.clone());
                if seen.insert((it.rule, it.action, path, it.message.clone())) {
                    all.push((it, writer));
                }
            }
        }
        all
    }
}

pub fn rehearse(
    policy: &Policy,
    writers: &Writers,
    resource: &Resource<'_>,
    now: Timestamp,
) -> Rehearsal {
    let stage = Stage {
        policy,
        resource,
        now,
    };
    let mut parts: Vec<Part> = Vec::new();
    if !stage.is_reviewed() {
        return Rehearsal::default();
    }
    for mut writer in writers.of(resource) {
        if writer.user.is_none() {
            writer.user = stage.lifted_operator(writers, &writer);
        }
        let findings = match &writer.user {
            Some(user) => stage.write(user, &writer),
            None => stage.write_untold(&writer),
        };
        parts.push(Part {
            writer,
            findings,
            of_recreation: Vec::new(),
        });
    }
    recreation::add(&stage, &mut parts);
    if !parts.iter().any(|part| part.writer.is_author())
        && let Some(part) = parts.first_mut()
    {
        stage.add_content(&mut part.findings);
    }
    let turns = turns::correct(&stage, &mut parts);
    Rehearsal { parts, turns }
}

/// Corrects findings for which no writer was named, where an Exception is or is not for the
/// object's real writer.
pub fn correct_exceptions(
    policy: &Policy,
    writers: &Writers,
    resource: &Resource<'_>,
    findings: &mut [Finding],
) {
    if findings.is_empty() || policy.exceptions.all.is_empty() {
        return;
    }
    let real = rehearse(policy, writers, resource, Timestamp::now()).findings();
    let mut strictest: HashMap<(&str, &Path), &Finding> = HashMap::new();
    for (finding, _) in &real {
        let known = strictest.entry((finding.rule, &finding.path));
        let known = known.or_insert(finding);
        if finding.action > known.action {
            *known = finding;
        }
    }
    for finding in findings {
        let real = strictest.get(&(finding.rule, &finding.path));
        if let Some(real) = real.filter(|it| it.exception != finding.exception) {
            *finding = Finding::clone(real);
        }
    }
}
