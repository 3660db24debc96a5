//! An object that several loops apply under one field manager. Each apply removes what the other
//! loop has set, so the stored object shows only the manifest of the last.

use super::stage::{Part, Stage, is_same_place};
use crate::analysis::writers::Evidence;
use crate::engine::{self, Action, DefaultOffer, Finding};
use crate::k8s::{Path, kinds};
use crate::text::listed;

pub const TURNS: &str = "rehearsal/several-loops";
pub const TURNS_SUMMARY: &str = "No two loops overwrite each other on an object.";

const ENROLLMENT: &str = "baseline/enrollment";

/// Corrects the denials of content, which may hold for only one of the manifests. Returns the
/// warning that the loops take turns, if they do.
pub(super) fn correct(stage: &Stage<'_>, parts: &mut [Part]) -> Option<Finding> {
    let managers = Vec::from_iter(loops(parts).map(|it| it.writer.field_manager.clone()));
    let is_shared = |name: &String| managers.iter().filter(|it| *it == name).count() > 1;
    let mut rivals = Vec::from_iter(loops(parts).filter(|it| is_shared(&it.writer.field_manager)));
    // Under a Claim, demarc keeps each team's values, so the loops are meant to share the object.
    if rivals.is_empty()
        || (stage.resource.id.kind() != kinds::NAMESPACE
            && !stage.policy.claims_on(stage.resource).is_empty())
    {
        return None;
    }
    let mut names = Vec::from_iter(rivals.iter().filter_map(|it| it.writer.loop_label.clone()));
    names.sort();
    let cause = format!(
        "{} each apply this object, and overwrite each other where their manifests differ",
        listed(names)
    );
    let has_platform = rivals.iter().any(|it| is_platforms(stage, it));
    let mut unenrolled: Option<Finding> = None;
    for part in &mut rivals {
        for finding in part.findings.iter_mut().chain(&mut part.of_recreation) {
            if finding.action != Action::Deny || !engine::is_about_content(finding) {
                continue;
            }
            if has_platform && finding.rule == ENROLLMENT {
                unenrolled = Some(finding.clone());
            }
            finding.message += &format!(" {cause}, so this may be in only one of those.");
            // An Exception would be for a team that may never have written this.
            if DefaultOffer::of(stage.policy, &stage.resource.id.namespace, finding).is_none() {
                finding.liftable = None;
            }
        }
    }
    // The platform's manifest may well have the label, and then no other loop can remove it.
    if let Some(denial) = unenrolled {
        let message = format!(
            "it is not enrolled at the moment, and {cause}. See that the platform's \
             manifest has one of: {}. Under `enforce`, that label stays.",
            stage.policy.describe_enrollment()
        );
        for part in &mut rivals {
            part.findings.retain(|it| !is_same_place(it, &denial));
            part.of_recreation.retain(|it| !is_same_place(it, &denial));
        }
        let warning = Finding::new(ENROLLMENT, Action::Warn, denial.path, message);
        let other = rivals.iter_mut().min_by_key(|it| is_platforms(stage, it));
        other?.findings.push(warning);
    }
    let message = format!(
        "{cause}. Only the last one's manifest can be rehearsed. Keep the object in one \
         loop, and turn pruning off for it before you take it out of another."
    );
    Some(Finding::new(TURNS, Action::Warn, Path::default(), message))
}

fn loops(parts: &mut [Part]) -> impl Iterator<Item = &mut Part> {
    let all = parts.iter_mut();
    all.filter(|part| part.writer.evidence == Evidence::Loop)
}

fn is_platforms(stage: &Stage<'_>, part: &Part) -> bool {
    part.writer.user.as_ref().is_some_and(|user| {
        let identity = stage.policy.identify(&user.name, &user.group_names());
        identity.teams.contains(&stage.policy.platform().id)
    })
}
