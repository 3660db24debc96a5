//! Asks whether a stored object could be created again. The webhook lets an old violation stay, so
//! an object can pass every edit and still be refused once it has been deleted.

use super::manifest::Manifest;
use super::stage::{Part, Stage, denies, is_same_place};
use crate::analysis::writers::RealWriter;
use crate::engine::{Act, Action, Finding, Writer};
use crate::k8s::Resource;
use crate::policy::Policy;

/// Adds the findings on the object's creation to the parts of its authors. Where several loops
/// declare an object, one that may create it is enough: the others try again, and then edit it.
pub(super) fn add(stage: &Stage<'_>, parts: &mut [Part]) {
    let authors = Vec::from_iter(parts.iter_mut().filter(|it| it.writer.is_author()));
    let teams = Vec::from_iter(authors.iter().map(|it| teams_of(stage.policy, &it.writer)));
    let mut attempts: Vec<(&mut Part, Vec<Finding>)> = Vec::new();
    for part in authors {
        if part.writer.acts.contains(&Act::Create) {
            continue;
        }
        let mut findings = create(stage, &part.writer);
        // Loops share a field manager, so a value that one of them owns is taken to be its own.
        findings.retain(|it| !is_about_value_of(it, &teams));
        attempts.push((part, findings));
    }
    let best = attempts
        .into_iter()
        .min_by_key(|(_, findings)| rank(findings));
    let Some((part, findings)) = best else {
        return;
    };
    for mut finding in findings {
        if part.findings.iter().any(|it| says_as_much(it, &finding)) {
            continue;
        }
        part.findings.retain(|it| !is_same_place(it, &finding));
        mark_as_of_recreation(&mut finding);
        part.of_recreation.push(finding);
    }
}

/// Opens the message with the write that it is about.
pub fn mark_as_of_recreation(finding: &mut Finding) {
    let opening = if finding.action == Action::Deny {
        "could not be created again: "
    } else {
        "when it is created again: "
    };
    finding.message.insert_str(0, opening);
}

fn create(stage: &Stage<'_>, author: &RealWriter) -> Vec<Finding> {
    let stored = stage.resource;
    let manifest = Manifest::of(stored, author.fields.as_ref());
    let declared: Option<Resource<'_>> = manifest.json.as_ref().map(|json| {
        let mut resource = Resource::stored(stored.id.kind(), json);
        resource.is_in_ambient_mode = stored.is_in_ambient_mode;
        resource.namespace_object = stored.namespace_object.clone();
        resource
    });
    let stage = Stage {
        resource: declared.as_ref().unwrap_or(stored),
        ..*stage
    };
    let mut findings = match &author.user {
        Some(user) => stage.act_as(user, author, Act::Create),
        None => stage.act(Writer::Unnamed, author, Act::Create),
    };
    findings.retain(|finding| !manifest.is_anothers(finding));
    for finding in findings.iter_mut().filter(|it| manifest.lacks(it)) {
        finding.message += " The stored object has a value here that another writer has added.";
    }
    findings
}

fn teams_of<'p>(policy: &'p Policy, writer: &RealWriter) -> Vec<&'p str> {
    let Some(user) = &writer.user else {
        return Vec::new();
    };
    let teams = policy.identify(&user.name, &user.group_names()).teams;
    Vec::from_iter(teams.into_iter().map(|id| policy.team(id).name.as_str()))
}

/// Whether the finding is about a claimed value whose owner is one of these authors' teams.
fn is_about_value_of(finding: &Finding, teams: &[Vec<&str>]) -> bool {
    let Some(parties) = finding
        .conflict
        .as_ref()
        .filter(|_| !finding.path.is_empty())
    else {
        return false;
    };
    teams.iter().flatten().any(|team| *team == parties.owner)
}

/// An author who is admitted comes first, and then one who at least is not refused for who it is.
fn rank(findings: &[Finding]) -> (bool, usize) {
    let conflicts = findings.iter().filter(|it| it.conflict.is_some());
    (denies(findings), conflicts.count())
}

/// Whether a finding on an edit makes the one on a creation needless.
fn says_as_much(of_edit: &Finding, of_creation: &Finding) -> bool {
    let is_of_whole =
        of_edit.conflict.is_some() && of_edit.path.is_empty() && of_edit.rule == of_creation.rule;
    (is_of_whole || is_same_place(of_edit, of_creation)) && of_edit.action >= of_creation.action
}
