//! Changes to who acts as which team, and to whom no rule applies.

use std::collections::BTreeMap;

use super::change::{Comparison, Proof, Width, missing_from, proved_if, side_effect, width_of};
use super::{exceptions, patches};
use crate::glob::Glob;
use crate::k8s::names::service_account;
use crate::policy::{Policy, Subject, Team, TeamId};

/// Compares `controllers` or `diffAccounts`. Nothing was refused to one that goes, so that can only
/// restrict.
pub fn exempt(
    comparison: &mut Comparison<'_>,
    list: &str,
    [old, new]: [&[Subject]; 2],
    width: Width,
) {
    for subject in missing_from(old, new) {
        comparison.gains(
            "Mesh",
            list,
            subject,
            width,
            proved_if(is_among(subject, old)),
        );
    }
    for subject in missing_from(new, old) {
        comparison.loses("Mesh", list, subject, Ok(()));
    }
}

pub fn members(comparison: &mut Comparison<'_>, members: &[(Subject, TeamId)]) {
    let old = comparison.old;
    let new = comparison.new;
    let before = by_team(old, &old.members.all);
    let after = by_team(new, members);
    for team in new.teams() {
        let was = of_team(&before, team);
        let is = of_team(&after, team);
        for subject in missing_from(was, is) {
            let width = if team.id == new.platform {
                Width::Everything
            } else {
                width_of(subject)
            };
            let was_member = old
                .team_named(&team.name)
                .is_some_and(|team| acts_as(old, subject, team, was));
            comparison.gains(
                &title(team),
                "subjects",
                subject,
                width,
                proved_if(was_member),
            );
        }
    }
    for team in old.teams() {
        let was = of_team(&before, team);
        let is = of_team(&after, team);
        for subject in missing_from(is, was) {
            let is_member = new
                .team_named(&team.name)
                .is_some_and(|team| acts_as(new, subject, team, is));
            let proof = if is_member {
                Ok(())
            } else {
                may_leave(old, new, subject, team)
            };
            comparison.loses(&title(team), "subjects", subject, proof);
        }
    }
}

pub fn title(team: &Team) -> String {
    format!(
        "{} {}",
        if team.tenant.is_some() {
            "Tenant"
        } else {
            "Authority"
        },
        team.name
    )
}

fn by_team<'p>(
    policy: &'p Policy,
    members: &[(Subject, TeamId)],
) -> BTreeMap<&'p str, Vec<Subject>> {
    let mut teams: BTreeMap<&str, Vec<Subject>> = BTreeMap::new();
    for (subject, team) in members {
        teams
            .entry(&policy.team(*team).name)
            .or_default()
            .push(subject.clone());
    }
    teams
}

fn of_team<'s>(subjects: &'s BTreeMap<&str, Vec<Subject>>, team: &Team) -> &'s [Subject] {
    subjects
        .get(team.name.as_str())
        .map(Vec::as_slice)
        .unwrap_or_default()
}

fn is_among(subject: &Subject, others: &[Subject]) -> bool {
    others.iter().any(|other| other.contains(subject))
}

/// Whether all that the subject matches acts as the team, given the team's `subjects`.
fn acts_as(policy: &Policy, subject: &Subject, team: &Team, subjects: &[Subject]) -> bool {
    let is_own_account = match subject {
        Subject::User(user) if user.is_literal() => {
            service_account(user.as_str()).is_some_and(|(namespace, _)| {
                team.tenant.is_some()
                    && policy
                        .zone_team(namespace)
                        .is_some_and(|home| home.id == team.id)
            })
        }
        _ => false,
    };
    is_among(subject, subjects) || (is_own_account && !may_be_controller(policy, subject))
}

/// Membership also holds a writer back, and spares it demarc's patches.
fn may_leave(old: &Policy, new: &Policy, subject: &Subject, team: &Team) -> Proof {
    if team.tenant.is_some() {
        return side_effect("who is then no longer confined to the tenant's namespaces");
    }
    if may_be_controller(new, subject) {
        return side_effect("who may then count as one of the controllers");
    }
    if new.settles_unclaimed {
        return side_effect("whose applies then no longer give way to a higher team's");
    }
    for claim in new
        .claims
        .all()
        .filter(|claim| new.team(claim.owner).name == team.name)
    {
        patches::of_claim_clear_nothing(new, claim, None)?;
    }
    let mut for_team = old
        .exceptions
        .all
        .iter()
        .filter(|exception| exception.teams.contains(&team.id));
    for_team.try_for_each(|exception| exceptions::may_go(old, new, exception))
}

fn may_be_controller(policy: &Policy, subject: &Subject) -> bool {
    policy
        .controllers
        .all
        .iter()
        .any(|(controller, _)| match (subject, controller) {
            // Only kubelets are in this group.
            (Subject::User(user), Subject::Group(group)) if group.as_str() == "system:nodes" => {
                user.overlap(&Glob::new("system:node:*")).is_some()
            }
            _ => subject.may_coincide(controller),
        })
}
