//! Runs the rules that judge an object beside its relatives: the Namespaces, Services, routes and
//! other mesh objects that are already there, as the facts have them.

pub mod budget;
pub mod gaps;
pub mod index;
mod moves;
pub mod query;
pub mod scene;
pub mod stored;
pub mod view;

use self::gaps::FindGaps;
use self::scene::Scene;
use self::view::{Clash, View};
use super::facts::Fresh;
use super::finding::ALREADY_THERE;
use super::modes::has_ambient_mode;
use super::prelude::*;
use super::request::Revision;
use super::review::AsRelatives;
use super::rules::{self, baseline, isolation};
use crate::gitops;
use crate::mesh::relative::{self, Relative};

pub fn findings(review: &Review<'_>) -> Vec<Finding> {
    let request = review.request;
    // An object that is already there is judged by `beside`, once all its relatives are known.
    if review.identity.role != Role::Writer
        || !relative::KINDS.contains(&request.kind)
        || !request.subresource.is_empty()
        || !request.has_writer()
    {
        return Vec::new();
    }
    if request.operation == Operation::Delete && !has_ambient_mode(review.policy, request) {
        return Vec::new();
    }
    let AsRelatives { id, old, new } = review.as_relatives();
    let mut findings = judge(review, id, new.as_ref(), old.as_ref());
    if old != new && !request.is_rehearsal {
        findings.extend(new.as_ref().and_then(|new| unchecked(review, new)));
    }
    findings
}

fn judge(
    review: &Review<'_>,
    id: &ObjectId,
    new: Option<&Relative>,
    old: Option<&Relative>,
) -> Vec<Finding> {
    let request = review.request;
    let view = View::new(review, id);
    // A mesh with sidecars alone pays for no scene. A rehearsal has no relatives, and the audit
    // around it reports the gaps.
    let scenes = (has_ambient_mode(review.policy, request) && !request.is_rehearsal)
        .then(|| [old, new].map(|version| Scene::of(review.policy, request).with(id, version)));
    let mut findings = Vec::new();
    for (rule, settings) in rules::enabled(review) {
        let mut clashes = match (rule.check, new, &scenes) {
            (Check::Relatives(check), Some(new), _) => aged(check, &view, new, old),
            (Check::Scene(find), _, Some(scenes)) if rule.spec.kinds.contains(&request.kind) => {
                in_scenes(request, find, scenes.each_ref(), new, old)
            }
            (_, Some(new), _) if std::ptr::eq(rule, &isolation::cost::RULE) => {
                Vec::from_iter(budget::check(&view, settings, new, old))
            }
            _ => continue,
        };
        if let (Some(scenes), Some(_), Some(_)) = (&scenes, old, new)
            && std::ptr::eq(rule, &baseline::effect::RULE)
        {
            clashes.extend(moves::limits(scenes.each_ref()));
        }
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

/// The gaps of the written object, and those that the write opens in others.
fn in_scenes<'a>(
    request: &Request<'_>,
    find: FindGaps,
    scenes: [&Scene<'a>; 2],
    new: Option<&'a Relative>,
    old: Option<&'a Relative>,
) -> Vec<Clash> {
    let mut clashes = Vec::from_iter(
        new.into_iter()
            .flat_map(|new| gaps::of_object(find, scenes, old, new)),
    );
    let Some(changed) = new.or(old).filter(|it| new != old && gaps::may_open(it)) else {
        return clashes;
    };
    // Among files and stored objects, each of the others is asked for its own gaps. A Namespace
    // that comes or goes takes its objects along.
    let are_others_judged =
        old.is_none() && (request.revision == Revision::ToCome || !request.has_writer());
    let is_of_whole = request.kind == NAMESPACE && (old.is_none() || new.is_none());
    if !are_others_judged && !is_of_whole {
        clashes.extend(gaps::opened(find, scenes, &changed.id, "with this change"));
    }
    clashes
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
    let may_crash = new.is_half_of_crash();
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
