//! Runs the rules that judge an object beside its relatives: the Services, ServiceEntries,
//! DestinationRules and routes that are already there.
//!
//! The relatives come from the facts. A loop applies a commit's objects milliseconds apart, which
//! is faster than any cache, so [`to_read`] names the ones that the caller should read afresh.

pub mod budget;
pub mod index;
pub mod view;

use jiff::Timestamp;

use self::view::{Clash, View};
use super::content::ALREADY_THERE;
use super::facts::{Facts, Fresh};
use super::objects::Objects;
use super::prelude::*;
use super::rules::request::malformed;
use super::rules::{self, isolation};
use crate::gitops;
use crate::k8s::Extent;
use crate::mesh::relative::{self, Relative, Shape};

/// Relatives that are to be read from the API server, all in one namespace.
pub struct Query {
    pub namespace: String,
    pub kinds: Vec<Kind<'static>>,
}

pub fn findings(review: &Review<'_>) -> Vec<Finding> {
    let request = review.request;
    // An object that is already there is judged by `beside`, once all its relatives are known.
    if !review.has_content() || !is_of_relative(request) || !request.has_writer() {
        return Vec::new();
    }
    let id = ObjectId::new(request.kind, request.namespace, review.target().name);
    let Some(new) = Relative::of(&id, review.new_object().root()) else {
        return Vec::new();
    };
    let old = review.old_object().root();
    let old = if old.exists() {
        Relative::of(&id, old)
    } else {
        None
    };
    let mut findings = judge(review, &new, old.as_ref());
    if old.as_ref() != Some(&new) && !request.is_rehearsal {
        findings.extend(unchecked(review, &new));
    }
    findings
}

/// The findings on an object that is already there, among all its relatives. `metadata` is the
/// object as JSON, of which only the labels are read.
pub fn beside(
    policy: &Policy,
    facts: &Facts,
    relative: &Relative,
    metadata: &str,
    now: Timestamp,
) -> Vec<Finding> {
    let request = Request {
        facts: Some(facts),
        ..Request::create(Writer::Unnamed, &relative.id, metadata)
    };
    let identity = request.identity(policy);
    let objects = Objects::new(policy, &request, malformed::read);
    let review = Review::new(policy, &request, &identity, &objects, now);
    review
        .map(|review| judge(&review, relative, None))
        .unwrap_or_default()
}

fn judge(review: &Review<'_>, new: &Relative, old: Option<&Relative>) -> Vec<Finding> {
    let request = review.request;
    let view = View::new(review, &new.id);
    let mut findings = Vec::new();
    for (rule, settings) in rules::enabled(review) {
        let clashes = match rule.check {
            Check::Relatives(check) => aged(check, &view, new, old),
            _ if std::ptr::eq(rule, &isolation::cost::RULE) => {
                Vec::from_iter(budget::check(&view, settings, new, old))
            }
            _ => continue,
        };
        for clash in clashes {
            // Flux tries a whole commit before it applies any of it, so its dry run of one object
            // does not show what the commit does to the others. Its real apply is judged.
            let is_trial = request.is_dry_run && gitops::is_loops_manager(request.field_manager);
            let mode = if clash.is_advice || is_trial {
                settings.mode.min(Mode::Warn)
            } else {
                settings.mode
            };
            findings.push(review.finding(&rule.spec, mode, clash.path, clash.message));
        }
    }
    findings
}

/// The clashes of the new object. One that the old object had too only warns.
fn aged(
    check: fn(&View<'_>, &Relative) -> Vec<Clash>,
    view: &View<'_>,
    new: &Relative,
    old: Option<&Relative>,
) -> Vec<Clash> {
    let mut clashes = check(view, new);
    let Some(old) = old.filter(|_| !clashes.is_empty()) else {
        return clashes;
    };
    let earlier = check(view, old);
    for clash in clashes.iter_mut().filter(|clash| !clash.is_advice) {
        if earlier.iter().any(|it| it.with == clash.with) {
            clash.message.insert_str(0, ALREADY_THERE);
            clash.is_advice = true;
        }
    }
    clashes
}

/// The warning for an object that could not be compared with all its relatives.
fn unchecked(review: &Review<'_>, new: &Relative) -> Option<Finding> {
    let request = review.request;
    let may_crash = isolation::istiod::other_kind(new).is_some();
    let rule = if may_crash {
        &isolation::istiod::RULE
    } else {
        &isolation::cost::RULE
    };
    let why = match (request.fresh, request.facts) {
        (Some(Fresh::Failed(why)), _) => format!("they could not be read: {why}"),
        (None, Some(facts)) if new.is_exported || may_crash => {
            format!(
                "demarc's cache of the cluster is stale: {}",
                facts.relatives_stale.as_ref()?
            )
        }
        // A DestinationRule that can be half of a crash is too common to warn of, and its other
        // half is rare.
        (None, None) if may_crash && request.kind == SERVICE_ENTRY => {
            "demarc runs without its cache of the cluster".to_owned()
        }
        _ => return None,
    };
    let mode = review.mode(&rule.spec).min(Mode::Warn);
    let message =
        format!("this may not have been compared with all the objects beside it, since {why}.");
    (mode != Mode::Off).then(|| review.finding(&rule.spec, mode, Path::default(), message))
}

fn is_of_relative(request: &Request<'_>) -> bool {
    relative::KINDS.contains(&request.kind) && request.subresource.is_empty()
}

/// The relatives that the cache may be too slow to show for this write. `None` if the write changes
/// nothing that depends on them.
pub fn to_read(policy: &Policy, request: &Request<'_>) -> Option<Query> {
    if !is_of_relative(request)
        || request.identity(policy).role != Role::Writer
        || request.is_diff(policy)
    {
        return None;
    }
    let id = ObjectId::new(request.kind, request.namespace, request.name);
    let relative =
        |json: &str| Relative::of(&id, Object::parse(json, Extent::Content).ok()?.root());
    let new = relative(request.new?)?;
    let zone = policy.zone(request.namespace);
    let is_on = |rule: &Rule| {
        policy
            .settings(zone)
            .iter()
            .any(|it| it.rule.id == rule.spec.id && it.mode != Mode::Off)
    };

    let mut kinds = Vec::new();
    if is_on(&isolation::istiod::RULE) {
        kinds.extend(isolation::istiod::partner_kinds(&new));
    }
    if matches!(zone, Zone::Tenant(..))
        && is_on(&isolation::cost::RULE)
        && !matches!(new.shape, Shape::Entry(_))
    {
        kinds.extend(budget::multiplying_kinds(&new));
    }
    if kinds.is_empty() || request.old.and_then(relative).as_ref() == Some(&new) {
        return None;
    }
    Some(Query {
        namespace: request.namespace.to_owned(),
        kinds,
    })
}
