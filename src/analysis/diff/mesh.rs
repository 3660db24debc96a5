//! Changes to the Mesh's own lists.

use super::change::{
    Comparison, Doubt, Proof, Verb, Width, is_subset, missing_from, proved_if, side_effect,
};
use super::exceptions;
use crate::glob::Glob;
use crate::policy::provenance::Provenance;
use crate::policy::{Integration, Mode, Policy, Team};
use crate::text::listed;

type LabelSet = Vec<(String, Glob)>;

/// Whether two lists of globs surely match the same namespaces.
pub fn is_same_zone(old: &[Glob], new: &[Glob]) -> bool {
    contains(old, new) && contains(new, old)
}

/// A rule or claim on which a higher mode has a side effect gets a row of its own.
pub fn mode(comparison: &mut Comparison<'_>, new: Mode) {
    let old: Mode = comparison.old.mode;
    if old != new {
        let what = format!("mode: {} → {}", old.into_str(), new.into_str());
        comparison.add(
            "Mesh",
            Verb::Changes,
            what,
            Width::Everything,
            proved_if(new > old),
        );
    }
}

pub fn provenance(comparison: &mut Comparison<'_>, new: &Provenance) {
    let Provenance {
        stamps,
        flux_namespace,
        flux_account,
        argo_namespace,
    } = new;
    let old = &comparison.old.provenance;
    let accounts = [
        account(&old.flux_namespace, &old.flux_account),
        account(flux_namespace, flux_account),
    ];
    comparison.value(
        "Mesh",
        "provenance.stamp",
        [old.stamps, *stamps],
        Width::Narrow,
    );
    comparison.value("Mesh", "provenance.fluxAccount", accounts, Width::Narrow);
    comparison.value(
        "Mesh",
        "provenance.argoNamespace",
        [&old.argo_namespace, argo_namespace],
        Width::Narrow,
    );
}

fn account(namespace: &Option<String>, name: &str) -> String {
    namespace
        .as_ref()
        .map_or(name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

pub fn enrollment(comparison: &mut Comparison<'_>, new: &[LabelSet]) {
    let old = comparison.old.enrollment.as_slice();
    let policy = comparison.new;
    // A tenant may create a Namespace with any of the sets, so even the first one grants something.
    for set in missing_from(old, new) {
        comparison.gains(
            "Mesh",
            "enrollment",
            describe(set),
            Width::Narrow,
            Err(Doubt::Unproved),
        );
    }
    for set in missing_from(new, old) {
        comparison.loses("Mesh", "enrollment", describe(set), set_may_go(policy, set));
    }
}

fn describe(set: &LabelSet) -> String {
    format!(
        "{{{}}}",
        listed(set.iter().map(|(key, value)| format!("{key}: {value}")))
    )
}

/// The engine also reads which keys enrol a namespace, and whether all sets are ambient. Neither
/// changes while a set with the same keys and the same data plane stays.
fn set_may_go(policy: &Policy, lost: &LabelSet) -> Proof {
    if !policy.enrollment.iter().any(|kept| is_alike(kept, lost)) {
        return side_effect(
            "and no set with the same labels stays, so they are no longer required",
        );
    }
    if policy
        .claims
        .documents
        .iter()
        .any(|claim| !claim.defaults.is_empty())
    {
        return side_effect("so a Claim's default may enrol such a namespace instead");
    }
    Ok(())
}

fn is_alike(a: &LabelSet, b: &LabelSet) -> bool {
    a.len() == b.len()
        && a.iter()
            .zip(b)
            .all(|(a, b)| a.0 == b.0 && (a.0 != "istio.io/dataplane-mode" || a.1 == b.1))
}

pub fn integrations(comparison: &mut Comparison<'_>, new: &[Integration]) {
    let old = comparison.old;
    let policy = comparison.new;
    // All of an integration but its subjects is built in, and so the same on both sides.
    for is in new {
        match old.integrations.named(&is.name) {
            None => comparison.gains(
                "Mesh",
                "integrations",
                &is.name,
                Width::Wide,
                Err(Doubt::Unproved),
            ),
            Some(was) if was.subjects == is.subjects => {}
            Some(was) => {
                let is_narrower = !is.subjects.is_empty() && is_subset(&is.subjects, &was.subjects);
                let proof =
                    proved_if(is_narrower).and_then(|()| exceptions_may_go(old, policy, was));
                let what = format!(
                    "subjects of {}: {} → {}",
                    is.name,
                    listed(&was.subjects),
                    listed(&is.subjects)
                );
                comparison.add("Mesh", Verb::Changes, what, Width::Wide, proof);
            }
        }
    }
    for was in old
        .integrations
        .0
        .iter()
        .filter(|was| policy.integrations.named(&was.name).is_none())
    {
        let proof = match was.kinds().next() {
            Some(_) => side_effect("and the checks that it adds"),
            None => exceptions_may_go(old, policy, was),
        };
        comparison.loses("Mesh", "integrations", &was.name, proof);
    }
}

fn exceptions_may_go(old: &Policy, new: &Policy, integration: &Integration) -> Proof {
    let prefix = format!("integration/{}/", integration.name);
    let mut own = old
        .exceptions
        .all
        .iter()
        .filter(|exception| exception.name.starts_with(&prefix));
    own.try_for_each(|exception| exceptions::may_go(old, new, exception))
}

/// Only the order of the Authorities that are on both sides matters. A new one has what its
/// subjects and Claims give it.
pub fn precedence(comparison: &mut Comparison<'_>, new: &[Team]) {
    let before = ranked(comparison.old.teams());
    let after = ranked(new);
    if before != after {
        let keeps_order = before
            .iter()
            .filter(|it| after.contains(it))
            .eq(after.iter().filter(|it| before.contains(it)));
        let what = format!("precedence: {} → {}", before.join(", "), after.join(", "));
        comparison.add(
            "Mesh",
            Verb::Changes,
            what,
            Width::Wide,
            proved_if(keeps_order),
        );
    }
}

fn ranked(teams: &[Team]) -> Vec<&str> {
    let mut authorities = Vec::from_iter(teams.iter().filter(|team| team.tenant.is_none()));
    authorities.sort_by_key(|team| team.rank);
    authorities
        .into_iter()
        .map(|team| team.name.as_str())
        .collect()
}

fn contains(outer: &[Glob], inner: &[Glob]) -> bool {
    inner
        .iter()
        .all(|it| outer.iter().any(|wide| wide.contains(it)))
}
