//! Runs the three rules that guard claims. The platform zone is compiled into claims, so all three
//! are one mechanism.

pub mod coverage;
pub mod defaults;
pub mod next_edit;
pub mod walk;

use std::cell::LazyCell;
use std::collections::HashSet;

use self::coverage::{ActiveClaim, takes_in};
use self::defaults::Due;
use self::walk::ClaimConflict;
use super::held;
use crate::engine::finding::{Parties, placed};
use crate::engine::prelude::*;
use crate::engine::rules::ownership::{field, lifecycle};
use crate::engine::rules::zone::platform;
use crate::engine::{content, generated};
use crate::policy::{Aspect, Exception, ZonePart};

#[derive(Default)]
pub struct ClaimFindings {
    /// Findings of `zone/platform`.
    pub zone: Vec<Finding>,
    /// Findings of the `ownership/*` rules.
    pub claims: Vec<Finding>,
    /// Those of held claims, which restore but never deny.
    pub held: Vec<Finding>,
    /// What puts right those that have a remedy.
    pub edits: Vec<(Path, Edit)>,
}

pub fn conflicts(review: &Review<'_>) -> ClaimFindings {
    let (claims, mut found) = (active_claims(review), ClaimFindings::default());
    if claims.iter().all(|active| active.permits_writer) {
        return found;
    }
    let forewarnings = next_edit::forewarnings(review, &claims);
    if !forewarnings.is_empty() {
        found = ClaimFindings::of(review, forewarnings);
        for finding in found.zone.iter_mut().chain(&mut found.claims) {
            finding.message.insert_str(
                0,
                "nothing changes now, but under `enforce` the first edit is refused: ",
            );
            finding.conflict = None;
        }
        return found;
    }
    let mut reported = HashSet::new();
    found.report(review, lifecycle::conflicts(review, &claims), &mut reported);
    if found
        .claims
        .iter()
        .all(|finding| finding.action != Action::Deny)
    {
        let defaults = || {
            let mut defaults = content::written_defaults(review);
            defaults.extend(defaults::written(review, &claims));
            defaults
        };
        let (conflicts, edits) = field::conflicts(review, &claims, &defaults);
        found.report(review, conflicts, &mut reported);
        found.edits = edits;
    }
    found
}

/// The edits that write the claims' missing defaults, and the findings that they put right.
pub fn defaults(review: &Review<'_>) -> Amendment {
    let Request {
        operation,
        kind,
        namespace,
        ..
    } = *review.request;
    let (mut edits, mut findings) = (Vec::new(), Vec::new());
    if operation != Operation::Create || !review.policy.may_give_defaults(kind, namespace) {
        return (edits, findings);
    }
    let object = review.new_object().root();
    for Due {
        claim,
        default,
        node,
    } in defaults::due(review, &active_claims(review))
    {
        if node.exists() {
            continue;
        }
        let path = Path::of(&["metadata", default.map, &default.key]);
        let (message, remedy) = field::missing_default(review, claim, &default.value);
        let mut finding = review.finding(&field::RULE.spec, Mode::Enforce, path.clone(), message);
        if generated::is_generated(review.request, object) {
            finding.message += &generated::advice(object);
        } else {
            finding.remedy = Some(remedy);
            edits.push((path, Edit::set(default.value.clone())));
        }
        findings.push(finding);
    }
    (edits, findings)
}

/// The rule under which a conflict of the claim is reported.
fn rule_of(claim: &Claim, aspect: Aspect) -> &'static Rule {
    match (claim.zone, aspect) {
        (Some(_), _) => &platform::RULE,
        (None, Aspect::Lifecycle) => &lifecycle::RULE,
        (None, Aspect::Fields) => &field::RULE,
    }
}

/// The claims that apply, in the order in which they take precedence.
pub fn active_claims<'a>(review: &Review<'a>) -> Vec<ActiveClaim<'a>> {
    let activate = |claim: &'a Claim| {
        let permits_writer =
            review.identity.teams.contains(&claim.owner) || platform::exempts(review, claim);
        ActiveClaim {
            exceptions: review
                .live_exceptions(&rule_of(claim, Aspect::Fields).spec)
                .collect(),
            namespace: review.request.namespace,
            permits_writer,
            held: (claim.binds_where_held && !permits_writer)
                .then(|| held::values(review, claim.owner)),
            ..ActiveClaim::new(review.policy, claim)
        }
    };
    let mut claims: Vec<ActiveClaim> = review.claims().into_iter().map(activate).collect();
    claims.sort_by_key(ActiveClaim::precedence);
    claims
}

impl ClaimFindings {
    pub fn of(review: &Review<'_>, conflicts: Vec<ClaimConflict<'_>>) -> Self {
        let mut found = Self::default();
        found.report(review, conflicts, &mut HashSet::new());
        found
    }

    fn report(
        &mut self,
        review: &Review<'_>,
        conflicts: Vec<ClaimConflict<'_>>,
        reported: &mut HashSet<(ZonePart, bool)>,
    ) {
        // The API server fills in what an apply leaves out, such as one replica.
        let declared = LazyCell::new(|| {
            review
                .managers()
                .applied(review.request.field_manager)
                .map(|it| it.slots(review.new_object().root()))
        });
        let mut summed_up = HashSet::new();
        // An offer names each field that the operator changes.
        let is_itemised = || review.request.operation == Operation::Update && review.gets_offers();
        for conflict in conflicts
            .into_iter()
            .filter(|conflict| !platform::is_repeat(conflict, reported) || is_itemised())
        {
            let is_declared = || {
                conflict
                    .written
                    .is_some_and(|slot| declared.as_ref().is_none_or(|all| all.contains(&slot)))
            };
            let class = || {
                (
                    &conflict.active.claim.name,
                    conflict.aspect,
                    conflict.is_restored,
                    conflict.is_lifted,
                    is_declared(),
                )
            };
            if conflict.path.is_none() && !summed_up.insert(class()) {
                continue;
            }
            let (claim, mode) = (
                conflict.active.claim,
                conflict.active.claim.mode(conflict.aspect),
            );
            let Rule {
                spec,
                check: Check::Claim(message),
                ..
            } = rule_of(claim, conflict.aspect)
            else {
                continue;
            };
            let mut message = message(review, claim, conflict.verb);
            if conflict.is_ambiguous {
                message += field::AMBIGUOUS;
            } else if conflict.is_restored && generated::is_by_generator(review) {
                message += &generated::advice(review.new_object().root());
            }
            let (path, further) = placed(conflict.path.clone());
            let [old, new] = conflict.sides;
            let [old, new] =
                [(old, review.old_object()), (new, review.new_object())].map(|(slot, object)| {
                    slot.map_or(object.root().absent(""), |slot| object.node(slot))
                });
            let is_about = |exception: &Exception| {
                !exception.is_narrow()
                    || ((old.exists() || new.exists())
                        && takes_in(exception, old, new, review.request.namespace))
            };
            let mut finding =
                review.finding_under(spec, mode, &is_about, path, format!("{further}{message}"));
            finding.conflict = Some(Parties {
                claim: claim.name.clone(),
                owner: review.policy.team(claim.owner).name.clone(),
                writer: review.authority().to_owned(),
            });
            finding.remedy = conflict
                .is_restored
                .then(|| further.to_owned() + &field::remedy(review, claim, conflict.verb));
            finding.is_overruled = (conflict.is_restored
                || (finding.action == Action::Deny && conflict.aspect == Aspect::Fields))
                && is_declared();
            if claim.zone.is_some() {
                self.zone.push(finding);
            } else if claim.binds_where_held {
                self.held.push(finding);
            } else {
                self.claims.push(finding);
            }
        }
    }
}
