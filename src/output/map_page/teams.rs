//! The order of precedence, and the matrix of where teams meet.

use std::collections::HashMap;

use maud::{Markup, html};

use super::widgets::badge;
use crate::analysis::map::Map;
use crate::analysis::map::Overlap;
use crate::text::counted;

pub fn precedence(map: &Map<'_>) -> Markup {
    html! {
        p.lead { "Where claims overlap, the team that comes first owns the value." }
        ol.ranks {
            @for team in map.authorities() {
                li.card {
                    strong { (team.name) }
                    @for detail in [team.contact, team.repository].into_iter().flatten() { div.faint { (detail) } }
                }
            }
            li.card { strong { "tenants" } div.faint { "level with each other" } }
        }
    }
}

/// Only authorities get a column, so that the matrix grows in one direction with the tenants.
pub fn overlaps(map: &Map<'_>) -> Markup {
    let authorities: Vec<&str> = map.authorities().map(|team| team.name).collect();
    let mut by_team: HashMap<&str, Vec<(&str, &Overlap)>> = HashMap::new();
    for overlap in &map.overlaps {
        by_team.entry(overlap.lower).or_default().push((overlap.higher, overlap));
        by_team.entry(overlap.higher).or_default().push((overlap.lower, overlap));
    }
    let of = |team: &str| by_team.get(team).into_iter().flatten();
    let has_tenant_pairs = map.overlaps.iter().any(|overlap| !authorities.contains(&overlap.higher));
    let mut rows: Vec<_> = map.precedence.iter().filter(|it| !it.is_tenant || by_team.contains_key(it.name)).collect();
    rows.sort_by_key(|team| (team.is_tenant, team.is_tenant && of(team.name).all(|(_, it)| it.assumed == 0)));
    html! {
        p.lead { "The objects on which two teams meet. A tenant that meets nobody has no row." }
        div.card.tall { table.matrix {
            thead { tr {
                td {}
                @for name in &authorities { th scope="col" { (name) } }
                @if has_tenant_pairs { th scope="col" { "other tenants" } }
            } }
            tbody { @for team in rows { tr.item {
                th scope="row" { (team.name) @if team.is_tenant { " " span.faint { "tenant" } } }
                @for column in &authorities {
                    td.itself[*column == team.name] {
                        @for (_, overlap) in of(team.name).filter(|(other, _)| other == column) { (counts(overlap)) }
                    }
                }
                @if has_tenant_pairs { td {
                    @for (other, overlap) in of(team.name).filter(|(it, _)| team.is_tenant && !authorities.contains(it)) {
                        div { (other) " " (counts(overlap)) }
                    }
                } }
            } } }
        } }
    }
}

fn counts(overlap: &Overlap<'_>) -> Markup {
    html! {
        @for (count, kind) in [(overlap.assumed, "assumed"), (overlap.declared, "declared")] {
            @if count > 0 { (badge(kind, &format!("{count} {kind}"))) " " }
        }
        @if overlap.claims > 0 { (badge("", &counted(overlap.claims, "claim overlap"))) }
    }
}
