//! Judges objects that are already there, once all their relatives are known.

use jiff::Timestamp;

use super::scene::Scene;
use super::{gaps, judge, moves};
use crate::engine::facts::Facts;
use crate::engine::modes::Modes;
use crate::engine::objects::Objects;
use crate::engine::prelude::*;
use crate::engine::rules::request::malformed;
use crate::engine::rules::{self, baseline};
use crate::k8s::Extent;
use crate::mesh::relative::Relative;
use crate::mesh::{DataPlane, conditions};

/// The findings on an object among all its relatives. `summary` is the object as JSON, of which
/// only the labels and the status are read.
pub fn beside(
    policy: &Policy,
    facts: &Facts,
    relative: &Relative,
    summary: &str,
    now: Timestamp,
) -> Vec<Finding> {
    let request = Request {
        facts: Some(facts),
        ..Request::create(Writer::Unnamed, &relative.id, summary)
    };
    reviewed(policy, &request, now, |review| {
        let mut findings = judge(review, &relative.id, Some(relative), None);
        let rule = &baseline::effect::RULE.spec;
        if findings.iter().all(|finding| finding.rule != rule.id) {
            findings.extend(of_istiod(review, summary));
        }
        findings
    })
}

/// What istiod itself says that it could not apply.
fn of_istiod(review: &Review<'_>, summary: &str) -> Option<Finding> {
    let rule = &baseline::effect::RULE.spec;
    let mode = review.mode(rule).min(Mode::Warn);
    let object = Object::parse(summary, Extent::WithStatus).ok()?;
    let condition = conditions::unmet(object.root()).next()?;
    let name = condition.text_at("type");
    // istiod also says what ztunnel would make of a policy that only sidecars and gateways get.
    let is_for_ztunnel = Modes::of(review.policy, review.request).ambient;
    if mode == Mode::Off || (name == conditions::ZTUNNEL_ACCEPTED && !is_for_ztunnel) {
        return None;
    }
    let message = format!(
        "istiod does not apply all of this. Its condition {name} says {}.",
        quoted(condition.text_at("message"))
    );
    Some(review.finding(rule, mode, Path::default(), message))
}

/// Warns of all that would stop holding if the Namespace `id` moved out of this mode.
pub fn moved(
    policy: &Policy,
    facts: &Facts,
    id: &ObjectId,
    from: DataPlane,
    now: Timestamp,
) -> Vec<Finding> {
    let request = Request {
        facts: Some(facts),
        ..Request::create(Writer::Unnamed, id, "{}")
    };
    let scenes = [from, from.other()].map(|mode| {
        let mut scene = Scene::of(policy, &request);
        scene.modes = Modes::only(mode);
        scene
    });
    reviewed(policy, &request, now, |review| {
        let mut findings = Vec::new();
        for (rule, settings) in rules::enabled(review) {
            let Check::Scene(find) = rule.check else {
                continue;
            };
            let mut clashes = gaps::opened(find, scenes.each_ref(), id, "after a move");
            if std::ptr::eq(rule, &baseline::effect::RULE) {
                clashes.extend(moves::limits(scenes.each_ref()));
            }
            let mode = settings.mode.min(Mode::Warn);
            let finding = |it: super::Clash| review.finding(&rule.spec, mode, it.path, it.message);
            findings.extend(clashes.into_iter().map(finding));
        }
        findings
    })
}

fn reviewed(
    policy: &Policy,
    request: &Request<'_>,
    now: Timestamp,
    find: impl FnOnce(&Review<'_>) -> Vec<Finding>,
) -> Vec<Finding> {
    let identity = request.identity(policy);
    let objects = Objects::new(policy, request, malformed::read);
    let review = Review::new(policy, request, &identity, &objects, now);
    review.map(|review| find(&review)).unwrap_or_default()
}
