//! The map as one page that needs nothing else. maud escapes all but the page's own style and script.

mod boundaries;
mod graph;
mod teams;
mod tenants;
mod widgets;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::widgets::{badge, table};
use crate::analysis::map::Boundary;
use crate::analysis::map::Map;

pub fn render(map: &Map<'_>) -> String {
    // A browser drops carriage returns before it hashes, and a checkout can add them.
    let [style, script] =
        [include_str!("map_page/style.css"), include_str!("map_page/search.js")].map(|it| it.replace('\r', ""));
    let sections = [
        ("overlaps", "Overlaps", teams::overlaps(map)),
        ("boundaries", "Boundaries", boundaries::shared(map)),
        ("findings", "Findings", findings(map)),
        ("tenants", "Tenants", tenants::render(map)),
        ("dependencies", "Dependencies", graph::render(&map.tenants)),
        ("objects", "Other objects", boundaries::unshared(map)),
    ];
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(security_policy(&style, &script));
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "demarc map" }
                // Without one, a browser asks the server for it.
                link rel="icon" href="data:,";
                style { (PreEscaped(&style)) }
            }
            body {
                header {
                    h1 { "demarc map " small { "of the " (map.source) } }
                    nav { @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } } }
                    output #matches for="search" {}
                    input #search type="search" placeholder="Search (press /)" aria-label="Search" autocomplete="off";
                }
                main {
                    (errors(map))
                    (totals(map))
                    section #precedence { h2 { "Precedence" } (teams::precedence(map)) }
                    @for (id, title, content) in &sections { section id=(id) { h2 { (title) } (content) } }
                }
                script { (PreEscaped(&script)) }
            }
        }
    };
    page.into_string() + "\n"
}

/// Forbids every request, and every script and style but these two.
fn security_policy(style: &str, script: &str) -> String {
    let [style, script] = [style, script].map(|text| BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes())));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; \
         base-uri 'none'; form-action 'none'"
    )
}

fn errors(map: &Map<'_>) -> Markup {
    html! {
        @if !map.errors.is_empty() {
            div #errors role="alert" {
                strong { "This map is incomplete. These could not be read:" }
                ul { @for error in &map.errors { li { (error) } } }
            }
        }
    }
}

fn totals(map: &Map<'_>) -> Markup {
    let findings = |action: &str| map.findings.iter().filter(|row| row.action == action).count();
    let totals = [
        ("Assumed boundaries", map.with(Boundary::Assumed).count(), "assumed"),
        ("Declared boundaries", map.with(Boundary::Declared).count(), "declared"),
        ("Denials", findings("deny"), "deny"),
        ("Warnings", findings("warn"), "warn"),
        ("Tenants", map.tenants.len(), ""),
        ("Objects", map.objects.len(), ""),
    ];
    html! {
        dl #totals {
            @for (name, count, tone) in totals {
                div.card { dt { (name) } dd class=[(count > 0).then_some(tone)] { (count) } }
            }
        }
    }
}

fn findings(map: &Map<'_>) -> Markup {
    let mut rows: Vec<_> = map.findings.iter().collect();
    rows.sort_by_key(|row| ["deny", "warn", "patch", "audit"].iter().position(|action| *action == row.action));
    let rows = rows.into_iter().map(|row| {
        html! {
            tr.item {
                td { (badge(row.action, row.action)) }
                td.whole { code { (row.rule) } }
                td.whole { (row.tenant.unwrap_or_default()) }
                td.subject { (row.object) br; code.faint { (row.path) } }
                td { (row.message) }
            }
        }
    });
    html! { div.card { (table(&["Action", "Rule", "Zone", "Object", "Message"], rows, "No findings.")) } }
}
