//! Who gains or loses what between two policies. It needs no objects.
//!
//! A change may allow more unless it comes with a proof that holds in the engine. The compiled
//! policies are compared, since they are all that the engine reads. Each type is taken apart field
//! by field, with no `..`, so that a new field does not compile until it is classified.

use super::change::{Comparison, Doubt, GrantChange, Side, Verb, Width};
use super::{claims, exceptions, mesh, rules, subjects, tenants};
use crate::policy::Policy;
use crate::text::listed;

pub fn changes(old: Side<'_>, new: Side<'_>) -> Vec<GrantChange> {
    let mut comparison = Comparison::new(old, new);
    let old = old.0;
    let new = new.0;
    let Policy {
        // These name the policy, and decide nothing.
        name: _,
        digest: _,
        blank_files: _,
        // These are indexes of `teams`.
        team_ids: _,
        namespaces: _,
        hosts: _,
        mode,
        break_glass,
        root_namespace,
        cluster_domain,
        trust_domain,
        provenance,
        platform,
        platform_namespaces,
        enrollment,
        settles_unclaimed,
        diff_accounts,
        controllers,
        members,
        exceptions,
        integrations,
        claims,
        rules,
        teams,
        settings,
    } = new;
    comparison.value(
        "Mesh",
        "rootNamespace",
        [&old.root_namespace, root_namespace],
        Width::Wide,
    );
    comparison.value(
        "Mesh",
        "clusterDomain",
        [&old.cluster_domain, cluster_domain],
        Width::Narrow,
    );
    comparison.value(
        "Mesh",
        "trustDomain",
        [&old.trust_domain, trust_domain],
        Width::Narrow,
    );
    let authorities = [&old.platform().name, &new.team(*platform).name];
    comparison.value("Mesh", "platform.authority", authorities, Width::Everything);
    let unclaimed = [old.settles_unclaimed, *settles_unclaimed]
        .map(|it| if it { "precedence" } else { "last-write" });
    comparison.value("Mesh", "unclaimed", unclaimed, Width::Narrow);
    if !mesh::is_same_zone(&old.platform_namespaces, platform_namespaces) {
        // A namespace that leaves the zone is open to others, and one that joins it is free of the
        // tenants' rules.
        let what = format!(
            "platform.namespaces: {} → {}",
            listed(&old.platform_namespaces),
            listed(platform_namespaces)
        );
        comparison.add(
            "Mesh",
            Verb::Changes,
            what,
            Width::Wide,
            Err(Doubt::Unproved),
        );
    }
    mesh::mode(&mut comparison, *mode);
    subjects::exempt(
        &mut comparison,
        "breakGlass",
        [&old.break_glass, break_glass],
        Width::Everything,
    );
    mesh::provenance(&mut comparison, provenance);
    mesh::enrollment(&mut comparison, enrollment);
    mesh::integrations(&mut comparison, &integrations.0);
    mesh::precedence(&mut comparison, teams);
    subjects::exempt(
        &mut comparison,
        "diffAccounts",
        [&old.diff_accounts, diff_accounts],
        Width::Wide,
    );
    let [before, after] = [&old.controllers, controllers]
        .map(|it| Vec::from_iter(it.all.iter().map(|it| it.0.clone())));
    subjects::exempt(
        &mut comparison,
        "controllers",
        [&before, &after],
        Width::Everything,
    );
    subjects::members(&mut comparison, &members.all);
    tenants::compare(&mut comparison, teams);
    claims::compare(&mut comparison, claims.all());
    exceptions::compare(&mut comparison, &exceptions.all);
    rules::documents(&mut comparison, rules);
    rules::settings(&mut comparison, settings);
    comparison.changes.sort();
    comparison.changes.dedup();
    comparison.changes
}
