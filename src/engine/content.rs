//! Runs the rules that read an object's content.

use std::collections::{HashMap, HashSet};

use super::finding::ALREADY_THERE;
use super::preexisting;
use super::prelude::*;
use super::rules::request::malformed;
use super::rules::{self, RULES};
use super::scan::{MAX_VIOLATIONS, Scanned, Violation};
use crate::k8s::SlotId;

/// What one rule found.
struct RuleFinding {
    finding: Finding,
    default: Option<serde_json::Value>,
    is_mistyped: bool,
}

pub fn findings(review: &Review<'_>) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    // Several rules may read one value of the wrong type. The first of the strictest reports it.
    let mut mistyped: HashMap<Path, Action> = HashMap::new();
    for (rule, settings) in applicable(review) {
        let first: usize = findings.len();
        for RuleFinding {
            finding,
            is_mistyped,
            ..
        } in run(review, rule, settings)
        {
            if is_mistyped {
                if mistyped
                    .get(&finding.path)
                    .is_some_and(|reported| *reported >= finding.action)
                {
                    continue;
                }
                mistyped.insert(finding.path.clone(), finding.action);
            }
            findings.push(finding);
        }
        if findings.len() > MAX_VIOLATIONS {
            let of_rule: Vec<Finding> = summed_up(findings.drain(first..));
            findings.extend(of_rule);
            mistyped.clear();
        }
    }
    findings
}

/// One finding for each action and Exception among a rule's, which says how many it stands for.
fn summed_up(findings: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let mut kinds: Vec<(Finding, usize)> = Vec::new();
    for finding in findings {
        let is_alike =
            |it: &Finding| it.action == finding.action && it.exception == finding.exception;
        match kinds.iter_mut().find(|(it, _)| is_alike(it)) {
            Some((_, others)) => *others += 1,
            None => kinds.push((finding, 0)),
        }
    }
    let mut summary: Vec<Finding> = Vec::new();
    for (mut finding, others) in kinds {
        if others > 0 {
            finding.message += &format!(" This rule has {others} more, which are not listed.");
        }
        summary.push(finding);
    }
    summary
}

/// Whether a default could be written, as far as can be told without parsing the object.
pub fn may_default(policy: &Policy, request: &Request<'_>) -> bool {
    let zone = policy.zone(request.namespace);
    let mut rules = RULES.iter().zip(policy.settings(zone));
    request.subresource.is_empty()
        && rules.any(|(rule, set)| has_default(set) && reads(policy, rule, request.kind, zone))
}

/// The edits that write missing defaults, and the findings that they put right.
pub fn defaults(review: &Review<'_>) -> Amendment {
    let (mut edits, mut findings) = (Vec::new(), Vec::new());
    for (rule, settings) in applicable(review).filter(|(_, settings)| has_default(settings)) {
        for RuleFinding {
            finding, default, ..
        } in run(review, rule, settings)
        {
            if let (Action::Deny, Some(value)) = (finding.action, default) {
                edits.push((finding.path.clone(), Edit::set(value)));
                findings.push(finding);
            }
        }
    }
    (edits, findings)
}

/// The places at which the rule would write its default, under these settings.
pub fn filled_paths(review: &Review<'_>, rule: &Rule, settings: &Settings) -> HashSet<Path> {
    let violations = scan(review, rule, settings, review.new_object()).violations;
    let filled = violations.into_iter().filter(|it| it.default.is_some());
    filled.map(|it| it.path).collect()
}

/// The values of the new object that a default would have written.
pub fn written_defaults(review: &Review<'_>) -> HashSet<SlotId> {
    let rules = applicable(review)
        .filter(|(rule, settings)| has_default(settings) && review.lifted_by(&rule.spec).is_none());
    rules
        .flat_map(|(rule, settings)| scan(review, rule, settings, review.new_object()).defaults)
        .collect()
}

pub fn has_default(settings: &Settings) -> bool {
    settings.mode == Mode::Enforce && settings.has("default")
}

fn reads(policy: &Policy, rule: &Rule, kind: Kind<'_>, zone: Zone<'_>) -> bool {
    let is_in_scope = match rule.check {
        Check::Tenant(..) => matches!(zone, Zone::Tenant(..)),
        Check::Everywhere(..) => true,
        _ => false,
    };
    is_in_scope && reads_kind(policy, rule, kind)
}

/// Whether the kind is among the rule's own, or among those that an integration adds to them.
fn reads_kind(policy: &Policy, rule: &Rule, kind: Kind<'_>) -> bool {
    let kinds = rule.spec.kinds;
    if kinds.is_empty() {
        return kind.is_mesh();
    }
    let integrations = &policy.integrations;
    kinds.contains(&kind)
        || integrations
            .inputs(kind)
            .any(|input| input.usage.rule() == Some(rule.spec.id))
        || (integrations.pod_template(kind).is_some() && kinds.contains(&POD))
}

fn applicable<'a>(review: &Review<'a>) -> impl Iterator<Item = (&'static Rule, &'a Settings)> {
    let request = review.request;
    let has_content = review.has_content();
    rules::enabled(review).filter(move |(rule, _)| {
        has_content && reads(review.policy, rule, request.kind, review.zone)
    })
}

fn run(review: &Review<'_>, rule: &Rule, settings: &Settings) -> Vec<RuleFinding> {
    let scanned = scan(review, rule, settings, review.new_object());
    // What was not looked at may be new, so none of it counts as already there unless all does.
    if scanned.is_cut_short {
        let message = format!("this object breaks the rule in more than {MAX_VIOLATIONS} places.");
        let mode = if review.changes_nothing() {
            settings.mode.min(Mode::Warn)
        } else {
            settings.mode
        };
        let finding = review.finding(&rule.spec, mode, Path::default(), message);
        return vec![RuleFinding {
            finding,
            default: None,
            is_mistyped: false,
        }];
    }

    let already_there = already_there(review, rule, settings, &scanned.violations);
    let mut found = Vec::with_capacity(scanned.violations.len() + scanned.doubts.len());
    for (mut violation, is_old) in scanned.violations.into_iter().zip(already_there) {
        let mut mode = settings.mode;
        if is_old && mode == Mode::Enforce {
            mode = Mode::Warn;
            violation.message.insert_str(0, ALREADY_THERE);
        }
        let is_mistyped = scanned.mistyped.contains(&violation.slot);
        found.push(RuleFinding {
            is_mistyped,
            ..judge(review, rule, mode, violation)
        });
    }
    for doubt in scanned.doubts {
        found.push(judge(review, rule, settings.mode.min(Mode::Warn), doubt));
    }
    found
}

/// For each violation, whether the old object had it too.
fn already_there(
    review: &Review<'_>,
    rule: &Rule,
    settings: &Settings,
    violations: &[Violation],
) -> Vec<bool> {
    if !violations.is_empty()
        && review.request.operation == Operation::Update
        && let Check::Tenant(_, test) | Check::Everywhere(_, test) = rule.check
    {
        if review.changes_nothing() {
            return vec![true; violations.len()];
        }
        let before = scan(review, rule, settings, review.old_object()).violations;
        return preexisting::already_there(review, test, &before, violations);
    }
    vec![false; violations.len()]
}

/// Applies the mode and the Exceptions to one violation.
fn judge(review: &Review<'_>, rule: &Rule, mode: Mode, mut violation: Violation) -> RuleFinding {
    let message = std::mem::take(&mut violation.message);
    let node = violation.node(review.new_object());
    let mut finding = review.finding_at(&rule.spec, mode, node, violation.path.clone(), message);
    let (default, remedy) = violation.default.map(|it| (it.value, it.remedy)).unzip();
    finding.remedy = remedy;
    RuleFinding {
        finding,
        default,
        is_mistyped: false,
    }
}

/// Runs one rule over one object. A value of the wrong type becomes a violation too.
fn scan(review: &Review<'_>, rule: &Rule, settings: &Settings, object: &Object<'_>) -> Scanned {
    let (policy, request) = (review.policy, review.request);
    let all_settings = policy.settings(review.zone);
    let scan = Scan {
        policy,
        request,
        object: object.root(),
        settings,
        all_settings,
        scanned: Default::default(),
    };
    match (rule.check, review.zone) {
        (Check::Tenant(check, _), Zone::Tenant(team, tenant)) => {
            check(
                &scan,
                Tenancy {
                    policy,
                    team,
                    tenant,
                    namespace: request.namespace,
                },
            );
        }
        (Check::Everywhere(check, _), _) => check(&scan),
        _ => {}
    }
    let mut scanned = scan.scanned.into_inner();
    let mut wrong = object.take_mistyped();
    let mut mistyped = HashSet::new();
    wrong.retain(|(slot, _)| mistyped.insert(*slot));
    scanned.is_cut_short = scanned.violations.len().max(wrong.len()) > MAX_VIOLATIONS;
    if !wrong.is_empty() && !scanned.is_cut_short {
        // What the rule concluded from a value that it could not read would mislead.
        scanned
            .violations
            .retain(|violation| !mistyped.contains(&violation.slot));
        scanned
            .violations
            .extend(wrong.into_iter().map(|(slot, wanted)| {
                let node = object.node(slot);
                Violation {
                    slot,
                    path: node.path(),
                    message: malformed::wrong_type(node, wanted),
                    default: None,
                }
            }));
    }
    scanned.mistyped = mistyped;
    scanned
}
