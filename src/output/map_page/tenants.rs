//! A card for each tenant's part of the mesh.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::widgets::{MAX_OPEN_CARDS, badge, lines, table};
use crate::analysis::map::Identity;
use crate::analysis::map::{Authorization, Mtls, RouteView, TenantView};
use crate::analysis::map::{Map, TeamView};
use crate::text::counted;

const POLICY_HEAD: [&str; 4] = ["Authorization policy", "Action", "Applies to", "From"];

pub fn render(map: &Map<'_>) -> Markup {
    let is_open = map.tenants.len() <= MAX_OPEN_CARDS;
    let teams = map.precedence.iter().filter(|team| team.is_tenant);
    html! {
        @if !map.mesh_authorization.is_empty() {
            details.card.item open {
                summary { strong { "Every tenant" } " " span.faint { "from the root namespace" } }
                (table(&POLICY_HEAD, map.mesh_authorization.iter().map(policy), ""))
            }
        }
        @for (team, tenant) in teams.zip(&map.tenants) { (card(team, tenant, is_open)) }
        @if map.tenants.is_empty() { div.card { p.empty { "The policy has no tenants." } } }
    }
}

fn card(team: &TeamView<'_>, tenant: &TenantView<'_>, is_open: bool) -> Markup {
    let modes: BTreeSet<&str> = tenant.mtls.iter().map(|mtls| mtls.mode).collect();
    let calls: Vec<&str> = tenant.dependencies.iter().map(|it| it.service.as_str()).collect();
    html! {
        details.card.item open[is_open] {
            summary {
                strong { (tenant.name) } " "
                @for it in modes { (mode(it)) " " }
                span.faint { (counted(tenant.hosts.len(), "host")) ", " (counted(tenant.routes.len(), "route")) }
            }
            dl.facts {
                @if let Some(contact) = team.contact { dt { "Contact" } dd { (contact) } }
                @if let Some(repository) = team.repository { dt { "Repository" } dd { (repository) } }
                dt { "Namespaces" } dd { (lines(&tenant.namespaces, "none")) }
                dt { "Hosts" } dd { (lines(&tenant.hosts, "none")) }
                dt { "Depends on" } dd { (lines(&calls, "nothing")) }
                @if !tenant.mtls.is_empty() { dt { "Mutual TLS" } dd { @for it in &tenant.mtls { (mtls(it)) } } }
            }
            (table(&["Route", "Hosts", "Destinations", "Timeout"], tenant.routes.iter().copied().map(route), "No routes."))
            (table(&POLICY_HEAD, tenant.authorization.iter().copied().map(policy), "No authorization policies."))
            (table(&["Identity", "Workloads"], tenant.identities.iter().map(identity), "No workloads."))
        }
    }
}

fn mode(mode: &str) -> Markup {
    badge(if mode == "STRICT" { "declared" } else { "warn" }, mode)
}

fn mtls(mtls: &Mtls<'_>) -> Markup {
    html! {
        div { code { (mtls.namespace) } " " (mode(mtls.mode)) " " span.faint { "from " (mtls.from) } }
        @for it in mtls.overrides { div { span.faint { "but for " } code { (it) } } }
    }
}

fn route(route: &RouteView) -> Markup {
    html! {
        tr {
            td { (route.object) " " code.faint { (route.name) } }
            td {
                (lines(&route.hosts, "any"))
                @if let Some(more) = route.more_hosts { span.faint { "and " (more) " more, as above" } }
            }
            td { (lines(&route.destinations, "none")) }
            td { (route.timeout.as_ref().map_or_else(|| badge("warn", "none"), |it| html! { code { (it) } })) }
        }
    }
}

fn policy(policy: &Authorization) -> Markup {
    html! {
        tr {
            td { (policy.object) }
            td { (policy.action) @if policy.is_dry_run { " " (badge("warn", "dry run")) } }
            td { (policy.scope) }
            td { (lines(&policy.sources, "nobody")) }
        }
    }
}

fn identity(identity: &Identity<'_>) -> Markup {
    html! {
        tr {
            td { code { (identity.id) } }
            td { @for workload in identity.workloads { div { (workload) } } }
        }
    }
}
