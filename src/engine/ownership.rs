//! Finds the changes of a write that are someone else's to make, and how to take them back.

mod coverage;
mod walk;

use std::collections::HashSet;

use self::coverage::{ActiveClaim, Coverage};
use self::walk::{Conflict, Walk};
use super::content;
use super::finding::{Action, Finding};
use super::request::Writer;
use super::review::Review;
use super::rule::Rule;
use super::rules::ownership::{field, lifecycle};
use super::rules::zone::platform;
use crate::k8s::diff::{self, Change};
use crate::k8s::patch::Edit;
use crate::k8s::{Extent, Kind, Object, Path, Step};
use crate::policy::{Claim, Effect, Mode, Operation, Policy, Role, Zone, ZonePart};

#[derive(Default)]
pub struct Contest {
    /// Findings of `zone/platform`.
    pub zone: Vec<Finding>,
    /// Findings of the `ownership/*` rules.
    pub claims: Vec<Finding>,
    /// What puts right those that have a remedy.
    pub edits: Vec<(Path, Edit)>,
}

pub fn contest(review: &Review<'_>) -> Contest {
    let active_claims = active_claims(review);
    let mut contest = Contest::default();
    if active_claims.iter().all(|active| active.is_writers) {
        return contest;
    }
    let operation = review.request.operation;
    let mut report = Report { review, contest: &mut contest, whole_objects: HashSet::new() };
    if operation != Operation::Update {
        for active in
            coverage::opponents(active_claims.iter().filter(|it| it.claim.lifecycle).map(|it| (it, false)), true)
        {
            report.add(Conflict { active, path: Path::default(), is_lifecycle: true, is_restored: false, verb: "" });
        }
    }
    let is_refused = report.contest.claims.iter().any(|finding| finding.action == Action::Deny);
    if operation == Operation::Delete || is_refused {
        return contest;
    }
    let (old, new) = (review.old_object().root(), review.new_object().root());
    if let Some(change) = diff::objects(&|keys| review.policy.is_free(review.request.kind, keys), old, new) {
        let is_create = operation == Operation::Create;
        let mut walk = Walk::new(content::written_defaults(review), is_create);
        walk.visit(&change, &Coverage::of(&active_claims, review.request.kind, is_create));
        walk.conflicts.into_iter().for_each(|conflict| report.add(conflict));
        contest.edits = walk.edits;
    }
    contest
}

/// The rule under which a breach of the claim is reported.
fn rule_of(claim: &Claim, is_lifecycle: bool) -> &'static Rule {
    match claim.zone {
        Some(_) => &platform::RULE,
        None if is_lifecycle => &lifecycle::RULE,
        None => &field::RULE,
    }
}

/// The Mesh's mode for claims like this one, which holds unless the claim has its own.
pub fn mode_of_claims(policy: &Policy, claim: &Claim, is_lifecycle: bool) -> Mode {
    let rule = rule_of(claim, is_lifecycle);
    policy.settings(Zone::Platform).iter().find(|it| it.rule.id == rule.spec.id).map_or(rule.spec.mode, |it| it.mode)
}

/// Whether a Claim document is in force on the object.
pub fn is_claimed(review: &Review<'_>) -> bool {
    applicable(review).any(|claim| claim.zone.is_none() && claim.mode != Some(Mode::Off))
}

fn applicable<'a>(review: &Review<'a>) -> impl Iterator<Item = &'a Claim> {
    let request = review.request;
    // Evicting a pod or asking for a token creates nothing that a claim is about.
    let is_beside =
        (request.operation == Operation::Create && !request.subresource.is_empty()) || !request.has_writer();
    let claims = if is_beside { Vec::new() } else { review.policy.claims_on(review.target()) };
    claims.into_iter().filter(move |claim| {
        let objects = &claim.objects;
        let is_selected = || !request.is_scale() && review.versions().any(|one| objects.selects(|key| one.label(key)));
        (claim.zone.is_some() || matches!(request.writer, Writer::User { .. }))
            && (objects.selector.is_empty() || is_selected())
    })
}

/// The claims that apply, in the order in which they take precedence.
fn active_claims<'a>(review: &Review<'a>) -> Vec<ActiveClaim<'a>> {
    let mut claims = applicable(review).peekable();
    if claims.peek().is_none() {
        return Vec::new();
    }
    let terms = |rule: &Rule| (review.mode(rule), review.lifted_by(rule).is_some());
    let [zone, field, lifecycle] = [&platform::RULE, &field::RULE, &lifecycle::RULE].map(terms);
    let active = |claim: &'a Claim| {
        let (field, lifecycle) = if claim.zone.is_some() { (zone, zone) } else { (field, lifecycle) };
        ActiveClaim {
            claim,
            rank: review.policy.team(claim.owner).rank,
            field_mode: claim.mode.unwrap_or(field.0),
            lifecycle_mode: claim.mode.unwrap_or(lifecycle.0),
            is_lifted: field.1,
            is_writers: review.identity.teams.contains(&claim.owner)
                || (claim.zone.is_some() && review.identity.role == Role::Autoscaler)
                || (claim.zone == Some(ZonePart::MeshLabels) && platform::is_enrollment(review)),
        }
    };
    let mut active_claims: Vec<ActiveClaim> = claims.map(active).collect();
    active_claims.sort_by_key(ActiveClaim::precedence);
    active_claims
}

/// Those of `claims` that cover the value at each of `paths` in an object. The first is its owner's.
pub fn covering<'p>(
    policy: &Policy,
    claims: &[&'p Claim],
    kind: Kind<'_>,
    object: &str,
    paths: &[Path],
) -> Vec<Vec<&'p Claim>> {
    if claims.is_empty() {
        return vec![Vec::new(); paths.len()];
    }
    let active = |claim: &&'p Claim| {
        let (rank, mode) = (policy.team(claim.owner).rank, claim.mode.unwrap_or(Mode::Enforce));
        ActiveClaim { claim, rank, field_mode: mode, lifecycle_mode: mode, is_lifted: false, is_writers: false }
    };
    let mut active_claims: Vec<ActiveClaim<'p>> =
        claims.iter().map(active).filter(|it| it.field_mode != Mode::Off).collect();
    active_claims.sort_by_key(ActiveClaim::precedence);
    let object = Object::parse(object, Extent::Claimable).unwrap_or_default();
    let at = |path: &Path| {
        let (mut coverage, mut place) = (Coverage::of(&active_claims, kind, false), Change::at(object.root()));
        for step in &path.0 {
            place = Change::at(match step {
                Step::Key(key) => place.new.peek(key),
                Step::Index(index) => place.new.children().nth(*index).unwrap_or(place.new.absent("")),
            });
            coverage = coverage.step(&place);
        }
        let as_lifecycle = coverage.mode_of(Effect::Lifecycle) == Mode::Enforce;
        let covering: Vec<&ActiveClaim> = coverage.covering(&place, as_lifecycle).map(|(active, _)| active).collect();
        active_claims
            .iter()
            .filter(|active| covering.iter().any(|it| std::ptr::eq(*it, *active)))
            .map(|it| it.claim)
            .collect()
    };
    paths.iter().map(at).collect()
}

/// Turns conflicts into findings.
struct Report<'r, 'a> {
    review: &'r Review<'a>,
    contest: &'r mut Contest,
    /// Parts of the platform zone that are already reported. One finding says all about a whole object.
    whole_objects: HashSet<ZonePart>,
}

impl Report<'_, '_> {
    fn add(&mut self, conflict: Conflict<'_>) {
        let (review, claim) = (self.review, conflict.active.claim);
        let mode: Mode = conflict.active.mode(conflict.is_lifecycle);
        let message = match claim.zone {
            Some(part) if part != ZonePart::MeshLabels && !conflict.is_restored && !self.whole_objects.insert(part) => {
                return;
            }
            Some(part) => platform::message(review, part),
            None if conflict.is_lifecycle => lifecycle::message(review, claim),
            None => field::message(review, claim, conflict.verb),
        };
        let mut finding = review.finding(rule_of(claim, conflict.is_lifecycle), mode, conflict.path, message);
        finding.conflict = Some(super::Conflict {
            claim: claim.name.clone(),
            owner: review.policy.team(claim.owner).name.clone(),
            writer: review.authority().to_owned(),
        });
        finding.remedy = conflict.is_restored.then(|| field::remedy(review, claim, conflict.verb));
        if claim.zone.is_some() { &mut self.contest.zone } else { &mut self.contest.claims }.push(finding);
    }
}
