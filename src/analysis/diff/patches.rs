//! Whether one of demarc's own patches can clear a denial. A write that is refused for a value is
//! admitted once that value is put back, so a change that brings more patches may allow more.

use super::change::{Proof, side_effect};
use crate::analysis::sample::may_be_on_mesh;
use crate::engine;
use crate::gitops;
use crate::glob::Glob;
use crate::k8s::pattern::{self, Pattern, Segment};
use crate::k8s::{Kind, Step, kinds};
use crate::policy::{
    Claim, CustomRule, Effect, Matcher, Mode, Policy, Reach, Settings, Zone, ZonePart,
};

/// The prefixes of the labels and annotations that built-in rules read on any object but a Pod.
const READ_PREFIXES: [&str; 7] = [
    "istio.io",
    "*.istio.io",
    "*.networking.k8s.io",
    "kubernetes.io",
    "endpointslice.kubernetes.io",
    "multicluster.kubernetes.io",
    "demarc.dev",
];

/// The settings of the Mesh, and of each tenant that has its own.
fn all_settings(policy: &Policy) -> impl Iterator<Item = &Settings> {
    let own = policy
        .teams()
        .iter()
        .filter_map(|team| team.tenant.as_ref()?.settings.as_ref());
    policy.settings(Zone::Platform).iter().chain(own.flatten())
}

/// Whether the rule is enforced anywhere.
pub fn is_enforced(policy: &Policy, id: &str) -> bool {
    all_settings(policy).any(|it| it.rule.id == id && it.mode == Mode::Enforce)
}

/// Proves that what the claim puts back was no cause of a denial. `among` narrows the objects in
/// question.
pub fn of_claim_clear_nothing(policy: &Policy, claim: &Claim, among: Option<&Matcher>) -> Proof {
    if claim.field_mode != Mode::Enforce {
        return Ok(());
    }
    if !claim.defaults.is_empty() {
        return side_effect(format!(
            "and a default of claim {} can supply what a write is refused for",
            claim.name
        ));
    }
    let objects = objects_of(claim, among);
    // The label `istio.io/rev` is pinned on mesh kinds, where no built-in rule reads it.
    let values = Vec::from_iter(
        claim
            .with(Effect::Cover)
            .chain(claim.with(Effect::Pin))
            .filter(|_| claim.restores),
    );
    for value in &values {
        if is_read_by_built_in(policy, &objects, value) {
            let what = pattern::describe(value);
            let name = &claim.name;
            return side_effect(format!(
                "and a write that a rule refuses for {what} passes once {name} puts it back"
            ));
        }
    }
    // Tracking marks say whether an object is generated, and which commit it has. That matters only
    // beside a change to the rest of the object.
    let denies_the_rest =
        claim.is_whole() && !claim.restores && claim.with(Effect::Except).next().is_none();
    let restores_marks = claim.lifecycle || values.iter().copied().any(may_be_loops_mark);
    if restores_marks && !denies_the_rest && may_be_on_mesh(claim) && marks_matter(policy) {
        let name = &claim.name;
        return side_effect(format!(
            "and the marks that {name} puts back can earn a write a default or a commit"
        ));
    }
    let revision = claim
        .with(Effect::PinOnMesh)
        .filter(|_| claim.restores && may_be_on_mesh(claim));
    let mut restored = values
        .into_iter()
        .chain(claim.with(Effect::Track))
        .chain(revision);
    restored.try_for_each(|it| is_unread_by_documents(policy, claim, &objects, it))
}

fn objects_of(claim: &Claim, among: Option<&Matcher>) -> Matcher {
    let mut objects = claim.objects.clone();
    if matches!(
        claim.zone,
        Some(ZonePart::MeshLabels | ZonePart::PlatformNamespace)
    ) {
        objects.kinds = vec![kinds::NAMESPACE.to_string()];
    }
    if let Some(among) = among.filter(|among| !among.kinds.is_empty()) {
        objects.kinds = among
            .kinds
            .iter()
            .filter(|it| objects.kinds.is_empty() || objects.kinds.contains(it))
            .cloned()
            .collect();
    }
    objects
}

fn marks_matter(policy: &Policy) -> bool {
    all_settings(policy).any(engine::has_default) || is_enforced(policy, "provenance/commit")
}

fn may_be_loops_mark(value: &Pattern) -> bool {
    let keys = gitops::TOOLS
        .iter()
        .flat_map(|tool| tool.tracking_marks.iter().chain(tool.steering_keys));
    let mut marks = keys.flat_map(|key| {
        [
            pattern::label(Glob::new(key)),
            pattern::annotation(Glob::new(key)),
        ]
    });
    marks.any(|mark| pattern::common(&mark, value).is_some())
        || pattern::common(&["metadata", "ownerReferences"].map(Segment::name), value).is_some()
}

/// Proves that no Rule and no Exception's selector reads the value.
fn is_unread_by_documents(
    policy: &Policy,
    claim: &Claim,
    objects: &Matcher,
    value: &Pattern,
) -> Proof {
    let meets = |other: &Matcher| objects.may_meet(other) && policy.may_reach(claim, other);
    for rule in policy
        .rules
        .iter()
        .filter(|rule| meets(&rule.objects) && is_enforced(policy, rule.spec.id))
    {
        if may_read(rule, value) {
            return side_effect(format!(
                "and what {} puts back can satisfy {}",
                claim.name, rule.spec.id
            ));
        }
    }
    match policy
        .exceptions
        .all
        .iter()
        .find(|it| meets(&it.objects) && selects_by(&it.objects, value))
    {
        Some(it) => side_effect(format!(
            "and a label that {} puts back can select exception {}",
            claim.name, it.name
        )),
        None => Ok(()),
    }
}

fn selects_by(objects: &Matcher, value: &Pattern) -> bool {
    objects
        .selector
        .iter()
        .any(|it| pattern::common(&pattern::label(Glob::literal(&it.key)), value).is_some())
}

/// A Rule spares an object that is unchanged outside `metadata`, so any value there matters to it.
fn may_read(rule: &CustomRule, value: &Pattern) -> bool {
    let is_metadata = pattern::leading_names(value).first() == Some(&"metadata");
    !is_metadata
        || selects_by(&rule.objects, value)
        || rule.validations.iter().any(|validation| {
            matches!(validation.path.0.first(), Some(Step::Key(key)) if key == "metadata")
                || rule.sources(validation).any(may_read_metadata)
        })
}

/// An expression cannot read `metadata` if it names another field after each `object` and
/// `oldObject`.
fn may_read_metadata(expression: &str) -> bool {
    ["labels", "annotations", "ownerReferences"]
        .iter()
        .any(|word| expression.contains(word))
        || ["object", "oldObject"]
            .iter()
            .any(|variable| !expression.split(variable).skip(1).all(names_another_field))
}

/// Whether an enforced built-in rule reads objects of this kind.
fn is_checked(policy: &Policy, kind: Kind<'_>) -> bool {
    let reads = |settings: &Settings| {
        let rule = settings.rule;
        let is_custom = policy.rules.iter().any(|own| own.spec.id == rule.id);
        let of_all_mesh_kinds = rule.kinds.is_empty() && rule.reach == Reach::Content && !is_custom;
        rule.kinds.contains(&kind) || (of_all_mesh_kinds && kind.is_mesh())
    };
    policy.integrations.kinds().any(|own| own == kind)
        || policy
            .integrations
            .0
            .iter()
            .any(|it| it.generated_kinds().any(|own| own == kind))
        || all_settings(policy).any(|settings| settings.mode == Mode::Enforce && reads(settings))
}

/// Whether any rule, built in or not, can refuse an object of this kind for its content.
pub fn has_rules(policy: &Policy, kind: &String) -> bool {
    is_checked(policy, Kind::parse(kind))
        || policy
            .rules
            .iter()
            .any(|rule| rule.objects.kinds.contains(kind) && is_enforced(policy, rule.spec.id))
}

fn is_read_by_built_in(policy: &Policy, objects: &Matcher, value: &Pattern) -> bool {
    objects.kinds.is_empty()
        || objects
            .kinds
            .iter()
            .map(|kind| Kind::parse(kind))
            .any(|kind| is_checked(policy, kind) && is_read(policy, kind, value))
}

/// Whether the rules that check this kind may read the value. In doubt they do.
fn is_read(policy: &Policy, kind: Kind<'_>, value: &Pattern) -> bool {
    // All of a Gateway's labels and annotations are judged as a pod's.
    if kind == kinds::POD
        || kind == kinds::GATEWAY
        || policy.integrations.pod_template(kind).is_some()
    {
        return true;
    }
    match (pattern::leading_names(value).as_slice(), value.get(2)) {
        (["metadata", "labels" | "annotations", _], Some(Segment::Key(key))) => {
            is_read_key(policy, kind, key)
        }
        (["spec", field, ..], _) if kinds::WORKLOADS.contains(&kind) => {
            matches!(*field, "template" | "jobTemplate")
        }
        _ => true,
    }
}

fn is_read_key(policy: &Policy, kind: Kind<'_>, key: &Glob) -> bool {
    let has_read_prefix = match key.as_str().split_once('/') {
        Some((prefix, _)) => READ_PREFIXES
            .iter()
            .any(|read| Glob::new(read).overlap(&Glob::new(prefix)).is_some()),
        None => !key.is_literal() || key.as_str().starts_with("istio"),
    };
    let inputs = policy.integrations.inputs(kind);
    let mut of_operators = inputs.flat_map(|input| input.annotations());
    has_read_prefix
        || policy
            .enrollment
            .iter()
            .flatten()
            .any(|(own, _)| key.matches(own))
        || of_operators.any(|own| key.overlap(own).is_some())
}

/// Proves that the rule's default, once it is written into these objects, clears no denial but the
/// rule's own.
pub fn of_default_clear_nothing(policy: &Policy, id: &str, objects: &Matcher) -> Proof {
    let Some(settings) =
        all_settings(policy).find(|it| it.rule.id == id && engine::has_default(it))
    else {
        return Ok(());
    };
    let mut objects = objects.clone();
    let is_named = |kind: &String| objects.kinds.is_empty() || objects.kinds.contains(kind);
    objects.kinds = settings
        .rule
        .kinds
        .iter()
        .map(Kind::to_string)
        .filter(is_named)
        .collect();
    if objects.kinds.is_empty() {
        return Ok(());
    }
    if let Some(claim) = policy
        .claims
        .all()
        .find(|claim| !claim.is_off() && policy.may_reach(claim, &objects))
    {
        return side_effect(format!(
            "and anyone may write the default of {id}, even under claim {}",
            claim.name
        ));
    }
    if let Some(rule) = policy
        .rules
        .iter()
        .find(|it| it.objects.may_meet(&objects) && is_enforced(policy, it.spec.id))
    {
        return side_effect(format!(
            "and the default of {id} can then satisfy {}",
            rule.spec.id
        ));
    }
    // No other built-in rule reads a timeout that is missing. A tenant with some paths of a host
    // has all of it in a private object.
    let mut hosts = policy
        .teams()
        .iter()
        .filter_map(|team| team.tenant.as_ref())
        .flat_map(|tenant| &tenant.hosts);
    if id != "route/timeout" && hosts.any(|grant| !grant.paths.is_empty()) {
        return side_effect(format!(
            "and the default of {id} can then satisfy isolation/host"
        ));
    }
    Ok(())
}

/// Whether the text after a variable selects a field other than `metadata`, and calls no method.
fn names_another_field(rest: &str) -> bool {
    let field = rest.strip_prefix('.').unwrap_or_default();
    let length = field
        .find(|c: char| !c.is_ascii_alphanumeric())
        .unwrap_or(field.len());
    let (name, after) = field.split_at(length);
    !name.is_empty() && name != "metadata" && !after.trim_start().starts_with('(')
}
