//! From Claim documents to claims.

use super::claim::{Claim, ClaimDefault, Effect, WHOLE};
use super::documents::Parsed;
use super::field::Field;
use super::format::{self, Mode, OnConflict, OnCreate, When};
use super::matcher::Matcher;
use super::parts::parts;
use super::roster::Roster;
use super::team::Team;
use super::{overlap, string_data};
use crate::glob::Glob;
use crate::k8s::pattern::{self, Pattern};
use crate::k8s::{Kind, kinds, names};

type ClaimDocument<'a> = Parsed<'a, format::Claim>;

pub(super) fn compile(
    written: &[ClaimDocument<'_>],
    roster: &Roster<'_>,
    teams: &[Team],
) -> Vec<Claim> {
    let (mut claims, documents): (Vec<Claim>, Vec<&ClaimDocument<'_>>) = written
        .iter()
        .filter_map(|one| Some((claim(one, roster)?, one)))
        .unzip();
    for (document, message) in tenant_ties(claims.iter(), &documents, teams) {
        document.name_at.error(message);
    }
    let mut is_folded = false;
    for claim in &mut claims {
        is_folded |= string_data::fold(claim);
    }
    if is_folded {
        for (document, message) in tenant_ties(
            claims.iter().map(|it| it.on(kinds::SECRET)),
            &documents,
            teams,
        ) {
            document.name_at.lint_error(message);
        }
    }
    claims
}

/// Finds the claims of two tenants that cover one value, each with the second's document.
fn tenant_ties<'c, 'd, 'a>(
    claims: impl Iterator<Item = &'c Claim>,
    documents: &[&'d ClaimDocument<'a>],
    teams: &[Team],
) -> Vec<(&'d ClaimDocument<'a>, String)> {
    let is_tenants = |claim: &Claim| {
        teams
            .get(claim.owner.0)
            .is_some_and(|team| team.tenant.is_some())
    };
    let mut level: Vec<(&Claim, &ClaimDocument<'_>)> =
        claims.zip(documents.iter().copied()).collect();
    // A claim with a mistake in it may cover more than was meant.
    level.retain(|(claim, document)| {
        is_tenants(claim) && claim.own_mode != Some(Mode::Off) && !document.at.has_errors()
    });
    let mut ties = Vec::new();
    for ((a, _), (b, document)) in overlap::candidate_pairs(&level, |(claim, _)| claim) {
        if a.owner != b.owner
            && let Some(object) = overlap::shared_object(a, b)
            && let Some(path) = overlap::shared_parts(a, b).first()
        {
            let message = format!(
                "claims {} and {} are both a tenant's, so neither outranks the other, and both \
                 can cover {path} of \
                 {object}. Narrow a `match`, or add an `except`.",
                a.name, b.name
            );
            ties.push((*document, message));
        }
    }
    ties
}

fn claim(written: &Parsed<'_, format::Claim>, roster: &Roster<'_>) -> Option<Claim> {
    let Parsed { spec, at, .. } = written;
    let objects = Matcher::compile(&spec.objects, &at.key("match"));
    let names_no_part = [&spec.labels, &spec.annotations, &spec.fields]
        .iter()
        .all(|part| part.is_none());
    if names_no_part && spec.lifecycle == Some(false) {
        at.key("lifecycle").error(
            "this claims nothing. For all of an object but its lifecycle, add `fields: [$]`.",
        );
    }
    let is_everything = names_no_part && spec.lifecycle.is_none();
    let (mut covers, mut summary) = parts([&spec.labels, &spec.annotations, &spec.fields], at);
    if is_everything {
        covers.push(Pattern::new());
        summary.push(WHOLE.to_owned());
    } else if spec.lifecycle == Some(true) {
        summary.push("lifecycle".to_owned());
    }
    let except =
        |it: &format::Except| parts([&it.labels, &it.annotations, &it.fields], &at.key("except"));
    let (excepts, excepted) = spec.except.as_ref().map(except).unwrap_or_default();
    summary.extend(excepted.iter().map(|part| format!("except {part}")));

    let is_whole = covers.iter().any(Vec::is_empty);
    let covers = covers.into_iter().map(|it| (Effect::Cover, it));
    let excepts = excepts.into_iter().map(|it| (Effect::Except, it));
    let claim = Claim {
        name: written.name.clone(),
        owner: roster.team(&spec.authority, &at.key("authority"))?,
        zone: None,
        objects,
        patterns: covers.chain(excepts).collect(),
        lifecycle: spec.lifecycle.unwrap_or(is_everything),
        summary: summary.join("; "),
        restores: spec
            .on_conflict
            .map_or(!is_whole, |on_conflict| on_conflict == OnConflict::Restore),
        first_value_is_free: spec.on_create == Some(OnCreate::Allow),
        binds_where_held: spec.when == Some(When::Held),
        defaults: spec
            .default
            .as_ref()
            .map(|written| defaults(written, &at.key("default")))
            .unwrap_or_default(),
        own_mode: spec.mode,
        field_mode: Mode::Enforce,
        lifecycle_mode: Mode::Enforce,
        location: Some(written.name_at.location()),
        on_secrets: None,
    };
    check_reach(&claim, &at.key("match"));
    if claim.binds_where_held && (claim.lifecycle || !claim.restores) {
        at.key("when").error(
            "a held claim only restores, so it cannot have a lifecycle or deny. Name its \
             `labels`, `annotations` or \
             `fields`, with `onConflict: restore`.",
        );
    }
    Some(claim.completed())
}

fn defaults(written: &format::Defaults, at: &Field<'_>) -> Vec<ClaimDefault> {
    let mut defaults = Vec::new();
    for (map, entries) in [
        ("labels", &written.labels),
        ("annotations", &written.annotations),
    ] {
        for (key, value) in entries {
            // The API server would refuse every object that got it.
            if !names::is_label_key(key) {
                at.key(map)
                    .key(key)
                    .error("expected one key, such as example.com/tier, and no glob");
            } else if map == "labels" && !names::is_label_value(value) {
                at.key(map).key(key).error(
                    "a label's value has at most 63 letters, digits, `-`, \
                    `_` and `.`, and a letter or digit at each end",
                );
            }
            defaults.push(ClaimDefault {
                map,
                key: key.clone(),
                value: value.clone(),
            });
        }
    }
    defaults
}

/// Reports what a claim seems to guard, and cannot.
fn check_reach(claim: &Claim, at: &Field<'_>) {
    let objects = &claim.objects;
    let is_scalable = objects.kinds.is_empty()
        || objects
            .kinds
            .iter()
            .any(|kind| kinds::SCALABLE.contains(&Kind::parse(kind)));
    // Whether a custom kind can be scaled is not known here, but a claim that names its replicas
    // says so.
    let names_replicas = claim
        .with(Effect::Cover)
        .any(|path| pattern::leading_names(path) == ["spec", "replicas"]);
    let guards_scale = claim.covers_replicas() && !claim.binds_where_held;
    if (is_scalable || names_replicas) && !objects.selector.is_empty() && guards_scale {
        at.key("selector").error(
            "a Scale has no labels, so `kubectl scale` would get round this selector. Match by \
             `names`, or add \
             `except: {fields: [$.spec.replicas]}`.",
        );
    }
    if objects.kinds.is_empty() {
        at.warn(
            "without `kinds`, this holds only for the kinds that demarc is registered for anyway",
        );
    }
    for (kind, at) in at.each("kinds", &objects.kinds) {
        let kind = Kind::parse(kind);
        if kind.is_never_reviewed() {
            at.warn(format!(
                "demarc is never asked about {kind}, so this has no effect. Use RBAC."
            ));
        } else if kind.is_known()
            && kind.is_cluster_scoped()
            && kind != kinds::NAMESPACE
            && !objects.namespaces.is_empty()
        {
            at.warn(format!(
                "a {kind} is in no namespace, so with `namespaces` this matches none"
            ));
        } else if !kind.is_mesh() && objects.namespaces.contains(&Glob::new("kube-system")) {
            at.warn(format!(
                "in kube-system demarc is asked only about mesh kinds, and not about {kind}"
            ));
        }
    }
}
