//! Changes to what a tenant is granted.

use super::change::{
    Comparison, Doubt, Proof, Verb, Width, is_subset, missing_from, proved_if, side_effect,
    width_of,
};
use super::subjects::title;
use super::{hosts, patches};
use crate::glob::Glob;
use crate::k8s::{Kind, kinds};
use crate::mesh::{DataPlane, Host};
use crate::policy::{GatewayGrant, Matcher, Policy, Team, Tenant};
use crate::text::listed;

static NO_GRANTS: Tenant = Tenant {
    namespaces: Vec::new(),
    shares_namespaces: false,
    hosts: Vec::new(),
    gateways: Vec::new(),
    egress: Vec::new(),
    dependencies: Vec::new(),
    waypoints: Vec::new(),
    kinds: Vec::new(),
    settings: None,
};

pub fn compare(comparison: &mut Comparison<'_>, teams: &[Team]) {
    let old = comparison.old;
    let new = comparison.new;
    for team in teams {
        // `mesh::precedence` compares ranks. Denials only quote the contact and the repository.
        let Team {
            id: _,
            name,
            rank: _,
            contact: _,
            repository: _,
            tenant,
            location: _,
        } = team;
        let was = old.team_named(name);
        if let Some(was) = was {
            comparison.value(&title(team), "kind", [title(was), title(team)], Width::Wide);
        }
        let before = was
            .and_then(|was| was.tenant.as_ref())
            .unwrap_or(&NO_GRANTS);
        grants(
            comparison,
            team,
            before,
            tenant.as_ref().unwrap_or(&NO_GRANTS),
        );
    }
    for team in old
        .teams()
        .iter()
        .filter(|team| new.team_named(&team.name).is_none())
    {
        grants(
            comparison,
            team,
            team.tenant.as_ref().unwrap_or(&NO_GRANTS),
            &NO_GRANTS,
        );
    }
}

fn grants(comparison: &mut Comparison<'_>, team: &Team, old: &Tenant, new: &Tenant) {
    // `rules::settings` compares the settings.
    let Tenant {
        namespaces,
        shares_namespaces,
        hosts,
        gateways,
        egress,
        dependencies,
        waypoints,
        kinds,
        settings: _,
    } = new;
    let who = &title(team);
    let policy = comparison.new;

    for glob in missing_from(&old.namespaces, namespaces) {
        comparison.gains(
            who,
            "namespaces",
            glob,
            width_of(glob),
            proved_if(is_within(glob, &old.namespaces)),
        );
    }
    for glob in missing_from(namespaces, &old.namespaces) {
        let proof = if is_within(glob, namespaces) {
            Ok(())
        } else {
            side_effect("where its rules no longer hold")
        };
        comparison.loses(who, "namespaces", glob, proof);
    }

    if *shares_namespaces && !old.shares_namespaces {
        comparison.value(who, "ownNamespaces", ["separate", "shared"], Width::Narrow);
    } else if old.shares_namespaces && !shares_namespaces {
        let proof = hosts::is_refused_without_grant(policy, &team.name, &Glob::new("*.svc.*"));
        comparison.add(
            who,
            Verb::Changes,
            "ownNamespaces: shared → separate".to_owned(),
            Width::Narrow,
            proof,
        );
    }

    hosts::compare(comparison, team, &old.hosts, hosts);

    for grant in missing_from(&old.gateways, gateways) {
        let proof = gateway_narrows(old.gateway(&grant.namespace, &grant.name), grant);
        comparison.gains(who, "gateways", describe(grant), Width::Narrow, proof);
    }
    for grant in missing_from(gateways, &old.gateways) {
        comparison.loses(who, "gateways", describe(grant), Ok(()));
    }

    for host in missing_from(&old.egress, egress) {
        let is_range =
            matches!(host, Host::Addresses(range) if range.prefix_len() < range.max_prefix_len());
        let width = if is_range {
            width_of(host).min(Width::Wide)
        } else {
            width_of(host)
        };
        comparison.gains(
            who,
            "egress",
            host,
            width,
            proved_if(is_covered(host, &old.egress)),
        );
    }
    for host in missing_from(egress, &old.egress).filter(|host| !is_covered(host, egress)) {
        let names = Glob::new(host.name().unwrap_or("*"));
        let proof = if policy.enrols(DataPlane::Ambient) {
            side_effect("so in ambient mode a neighbour's ServiceEntry for it may now be admitted")
        } else {
            hosts::is_refused_without_grant(policy, &team.name, &names)
        };
        comparison.loses(who, "egress", host, proof);
    }
    for host in missing_from(egress, &old.egress).filter(|host| is_covered(host, egress)) {
        comparison.loses(who, "egress", host, Ok(()));
    }

    for (namespace, name) in missing_from(&old.dependencies, dependencies) {
        comparison.gains(
            who,
            "dependencies",
            format!("{namespace}/{name}"),
            Width::Narrow,
            Err(Doubt::Unproved),
        );
    }
    for (namespace, name) in missing_from(dependencies, &old.dependencies) {
        let service = Glob::new(&format!("{name}.{namespace}.svc.{}", policy.cluster_domain));
        let proof = hosts::is_refused_without_grant(policy, &team.name, &service);
        comparison.loses(who, "dependencies", format!("{namespace}/{name}"), proof);
    }

    // A granted waypoint only ends the check of a waypoint early.
    for (namespace, name) in missing_from(&old.waypoints, waypoints) {
        comparison.gains(
            who,
            "waypoints",
            format!("{namespace}/{name}"),
            Width::Narrow,
            Err(Doubt::Unproved),
        );
    }
    for (namespace, name) in missing_from(waypoints, &old.waypoints) {
        comparison.loses(who, "waypoints", format!("{namespace}/{name}"), Ok(()));
    }

    for kind in missing_from(&old.kinds, kinds) {
        comparison.gains(
            who,
            "kinds",
            kind,
            Width::Wide,
            proved_if(!Kind::parse(kind).is_platform_only()),
        );
    }
    for kind in missing_from(kinds, &old.kinds) {
        comparison.loses(who, "kinds", kind, kind_may_go(policy, old, kind));
    }
}

fn is_within(glob: &Glob, others: &[Glob]) -> bool {
    others.iter().any(|other| other.contains(glob))
}

fn is_covered(host: &Host<'_>, grants: &[Host<'_>]) -> bool {
    grants.iter().any(|grant| grant.covers(host))
}

fn describe(grant: &GatewayGrant) -> String {
    let mut text = grant.to_string();
    if !grant.hosts.is_empty() && grant.hosts != [Host::parse("*")] {
        text += &format!(" for [{}]", listed(&grant.hosts));
    }
    if !grant.ports.is_empty() {
        text += &format!(" on ports [{}]", listed(&grant.ports));
    }
    text
}

fn gateway_narrows(old: Option<&GatewayGrant>, new: &GatewayGrant) -> Proof {
    let GatewayGrant {
        namespace: _,
        name: _,
        hosts,
        ports,
    } = new;
    let old = old.ok_or(Doubt::Unproved)?;
    proved_if(
        hosts.iter().all(|host| is_covered(host, &old.hosts)) && is_subset(ports, &old.ports),
    )?;
    if hosts.is_empty() && !old.hosts.is_empty() && !is_covered(&Host::parse("*"), &old.hosts) {
        return side_effect("where a TCP route may then name any of the tenant's hosts");
    }
    Ok(())
}

/// The kind falls back to the platform zone, which is a new claim on these objects.
fn kind_may_go(policy: &Policy, tenant: &Tenant, kind: &str) -> Proof {
    if !Kind::parse(kind).is_platform_only() {
        return Ok(());
    }
    if [
        kinds::ISTIO_GATEWAY,
        kinds::GATEWAY,
        kinds::LISTENER_SET,
        kinds::X_LISTENER_SET,
    ]
    .contains(&Kind::parse(kind))
    {
        return side_effect(
            "so the platform's own objects of that kind are no longer held to the tenant's hosts",
        );
    }
    let objects = Matcher {
        kinds: vec![kind.to_owned()],
        namespaces: tenant.namespaces.clone(),
        ..Matcher::default()
    };
    if let Some(claim) = policy
        .claims
        .documents
        .iter()
        .find(|it| !it.is_off() && it.objects.may_meet(&objects))
    {
        return side_effect(format!(
            "so the platform zone may take such objects from claim {}",
            claim.name
        ));
    }
    let mut of_zone = policy
        .claims
        .all()
        .filter(|claim| claim.zone.is_some() && policy.may_reach(claim, &objects));
    of_zone.try_for_each(|claim| patches::of_claim_clear_nothing(policy, claim, Some(&objects)))
}
