//! How a claim has grown between two policies.

use super::change::{Doubt, is_subset, proved_if};
use crate::k8s::pattern::{self, Pattern, Segment};
use crate::policy::{Claim, Effect, Mode, Policy};

/// What is new about a claim that is not weaker than it was.
pub enum Growth {
    None,
    /// It denies what it restored.
    Denial,
    /// It covers the same, in a stricter mode, so its team could already write all of it.
    Mode,
    /// It also covers these values of the same objects.
    Values(Vec<Pattern>),
    /// It is judged as a new claim.
    All,
}

/// How the claim has grown. Fails if it is weaker in any way. Each version comes with its policy.
pub fn growth(
    (old, was): (&Policy, &Claim),
    (new, is): (&Policy, &Claim),
) -> Result<Growth, Doubt> {
    let Claim {
        // These identify or describe it.
        name: _,
        zone: _,
        summary: _,
        location: _,
        own_mode,
        // This is compared as a claim of its own.
        on_secrets,
        owner,
        objects,
        patterns,
        lifecycle,
        restores,
        first_value_is_free,
        binds_where_held,
        defaults,
        field_mode,
        lifecycle_mode,
    } = is;
    let modes = [
        (was.field_mode, *field_mode),
        (was.lifecycle_mode, *lifecycle_mode),
    ];
    let modes = if was.lifecycle {
        &modes[..]
    } else {
        &modes[..1]
    };
    proved_if(new.team(*owner).name == old.team(was.owner).name)?;
    proved_if(modes.iter().all(|(was, is)| is >= was))?;
    // Those modes do not show one that is lowered above the Mesh's.
    let is_capped: bool = old.mode.min(new.mode) < Mode::Enforce;
    proved_if(!is_capped || *own_mode == was.own_mode || *own_mode == Some(Mode::Enforce))?;
    proved_if(
        objects.contains(&was.objects) && covers_all(is, was) && (*lifecycle || !was.lifecycle),
    )?;
    proved_if(
        on_secrets.is_some()
            || was
                .on_secrets
                .as_deref()
                .is_none_or(|was| covers_all(is, was)),
    )?;
    proved_if(*restores <= was.restores && *first_value_is_free <= was.first_value_is_free)?;
    proved_if(*binds_where_held == was.binds_where_held && *defaults == was.defaults)?;

    let added = Vec::from_iter(patterns.iter().filter(|it| !was.patterns.contains(it)));
    let keeps_terms = was.objects.contains(objects)
        && is_subset(
            &Vec::from_iter(was.with(Effect::Except)),
            &Vec::from_iter(is.with(Effect::Except)),
        )
        && (*lifecycle, *first_value_is_free) == (was.lifecycle, was.first_value_is_free);
    let keeps_modes = modes.iter().all(|(was, is)| was == is);
    Ok(match (keeps_terms, added.is_empty(), keeps_modes) {
        (true, true, true) if *restores == was.restores => Growth::None,
        (true, true, true) => Growth::Denial,
        (true, true, false) if modes.iter().all(|(was, _)| *was != Mode::Off) => Growth::Mode,
        (true, false, true) => Growth::Values(
            added
                .into_iter()
                .map(|(_, pattern)| pattern.clone())
                .collect(),
        ),
        _ => Growth::All,
    })
}

/// Whether `outer` covers every value that `inner` does.
fn covers_all(outer: &Claim, inner: &Claim) -> bool {
    // A filter also covers the key that it tests, so a path with one is kept only by itself or from
    // above the filter.
    let is_covered = |own: &Pattern| {
        outer
            .with(Effect::Cover)
            .any(|it| it == own || (is_plain(it) && pattern::contains(it, own)))
    };
    let is_excepted = |own: &Pattern| {
        inner
            .with(Effect::Except)
            .any(|it| pattern::contains(it, own))
    };
    let is_pinned = |own: &Pattern| {
        outer.with(Effect::Pin).any(|it| it == own)
            || (is_covered(own) && outer.with(Effect::Except).next().is_none())
    };
    // Where a selector is dropped, its label is no longer a way out of the claim, but it is no
    // longer guarded either.
    inner.with(Effect::Cover).all(is_covered)
        && outer.with(Effect::Except).all(is_excepted)
        && inner.with(Effect::Pin).all(is_pinned)
}

/// Whether the pattern names only keys of maps.
pub fn is_plain(pattern: &[Segment]) -> bool {
    pattern::leading_names(pattern).len() == pattern.len()
}
