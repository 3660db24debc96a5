//! The objects: a card for each that teams share, and a row for each of the rest.

use maud::{Markup, html};

use super::widgets::{MAX_OPEN_CARDS, badge, table};
use crate::analysis::map::Map;
use crate::analysis::map::{Boundary, Declarer, Entry, FieldView, Owner};
use crate::text::{counted, listed};

pub fn shared(map: &Map<'_>) -> Markup {
    let [assumed, declared] = [Boundary::Assumed, Boundary::Declared].map(|it| map.with(it).collect::<Vec<_>>());
    html! {
        p.lead {
            "On a declared boundary a claim decides. On an assumed one none does, so the loops can undo each other's work."
        }
        @for entry in &assumed { (card(entry, assumed.len() <= MAX_OPEN_CARDS)) }
        @for entry in &declared { (card(entry, assumed.len() + declared.len() <= MAX_OPEN_CARDS)) }
        @if assumed.is_empty() && declared.is_empty() { div.card { p.empty { "No two teams share an object." } } }
    }
}

fn card(entry: &Entry, is_open: bool) -> Markup {
    let boundary = &entry.boundary.to_string();
    html! {
        details.card.item open[is_open] {
            summary {
                (badge(boundary, boundary)) " " strong { (entry.object) } " "
                span.faint { (listed(entry.declared_by.iter().map(Declarer::name))) }
            }
            dl.facts {
                dt { "Declared by" } dd { (declarers(entry)) }
                @if let Some(lifecycle) = &entry.lifecycle { dt { "Lifecycle" } dd { (owner(lifecycle)) } }
            }
            (table(&["Field", "Owner", "Merged value", "Declared values"], entry.fields.iter().map(field), ""))
            @if let Some(claim) = &entry.suggested_claim {
                h3 { "To declare this boundary, add to the policy" }
                pre { (claim) }
            }
        }
    }
}

fn field(field: &FieldView) -> Markup {
    html! {
        tr {
            td { code { (field.path) } }
            td { (field.owner.as_ref().map_or_else(|| badge("assumed", "nobody"), owner)) }
            td { code.faint[field.value.is_none()] { (field.merged()) } }
            td { @for (team, value) in &field.declared { div { span.faint { (team) ": " } code { (value) } } } }
        }
    }
}

fn owner(owner: &Owner) -> Markup {
    html! { (owner.team) " " span.faint { "by " (owner.claim) } }
}

fn declarers(entry: &Entry) -> Markup {
    html! {
        @for it in &entry.declared_by {
            div { @if let Some(team) = &it.team { (team) " " } code.faint { (it.through) } }
        }
        @if entry.declared_by.is_empty() { span.faint { "no loop" } }
    }
}

pub fn unshared(map: &Map<'_>) -> Markup {
    let count = map.with(Boundary::None).count();
    let row = |entry: &Entry| {
        html! {
            tr.item {
                td { (entry.object) }
                td { (declarers(entry)) }
                td { @if let Some(lifecycle) = &entry.lifecycle { (owner(lifecycle)) } }
            }
        }
    };
    html! {
        details.card {
            summary { (counted(count, "object")) " that no two teams share" }
            (table(&["Object", "Declared by", "Lifecycle"], map.with(Boundary::None).map(row), "None."))
        }
    }
}
