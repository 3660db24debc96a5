//! The map as one page that needs nothing else. It holds the map as JSON, from which its script
//! draws one view at a time.

mod data;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use regex::Regex;
use serde::Serialize;
use serde_json::json;

use self::data::Data;
use crate::analysis::drift::report::{ObjectState, ObjectStatus, ProxyStatus, Report};
use crate::analysis::map::Map;
use crate::text::listed;

/// The script's modules, in the order in which they import each other.
const MODULES: &[&str] = &[
    include_str!("map_page/dom.js"),
    include_str!("map_page/model.js"),
    include_str!("map_page/widgets.js"),
    include_str!("map_page/traffic/mesh.js"),
    include_str!("map_page/traffic/request.js"),
    include_str!("map_page/traffic/compare.js"),
    include_str!("map_page/traffic/access.js"),
    include_str!("map_page/traffic/table.js"),
    include_str!("map_page/traffic/forward.js"),
    include_str!("map_page/traffic/gateway.js"),
    include_str!("map_page/traffic/sidecar.js"),
    include_str!("map_page/traffic/lookup.js"),
    include_str!("map_page/traffic/callers.js"),
    include_str!("map_page/authors.js"),
    include_str!("map_page/routes.js"),
    include_str!("map_page/callers.js"),
    include_str!("map_page/answers.js"),
    include_str!("map_page/lookup.js"),
    include_str!("map_page/drift.js"),
    include_str!("map_page/attention.js"),
    include_str!("map_page/documents.js"),
    include_str!("map_page/claims.js"),
    include_str!("map_page/objects.js"),
    include_str!("map_page/teams.js"),
    include_str!("map_page/ownership.js"),
    include_str!("map_page/query.js"),
    include_str!("map_page/search.js"),
    include_str!("map_page/place.js"),
    include_str!("map_page/main.js"),
];

/// The modules as one. A browser drops carriage returns before it hashes, and a checkout can add
/// them.
static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let all = MODULES.concat().replace('\r', "");
    Regex::new("(?ms)^import .*?;$").map_or(all.clone(), |imports| {
        imports.replace_all(&all, "").into_owned()
    })
});

/// How every page ends. What [`drift`] gives may be put before it.
pub const END: &str = "</body></html>\n";

const VIEWS: [(&str, &str); 6] = [
    ("attention", "Attention"),
    ("tenants", "Teams"),
    ("route", "Routes"),
    ("services", "Services"),
    ("claims", "Claims"),
    ("objects", "Objects"),
];

pub fn render(map: &Map<'_>, now: Timestamp) -> serde_json::Result<String> {
    let style = include_str!("map_page/style.css").replace('\r', "");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(security_policy(&style, &SCRIPT));
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "demarc map" }
                // Without one, a browser asks the server for it.
                link rel="icon" href="data:,";
                style { (PreEscaped(&style)) }
            }
            body {
                header {
                    div #title {
                        strong { (map.mesh) }
                        span.faint { " mapped from the " (map.source) " on " (now.strftime("%Y-%m-%d at %H:%M UTC")) }
                    }
                    input #search type="search" placeholder="Search (press /)" aria-label="Search" autocomplete="off";
                    nav { @for (name, title) in VIEWS { a href={ "#" (name) } { (title) } } }
                }
                (gaps(map))
                main { noscript { "This page needs JavaScript. `demarc map` also prints a table, \
                    or JSON." } }
                (embedded("map-data", &Data::of(map, now))?)
                script type="module" { (PreEscaped(&*SCRIPT)) }
            }
        }
    };
    Ok(page.into_string() + "\n")
}

#[derive(Serialize)]
struct DriftedObject<'a> {
    #[serde(flatten)]
    state: &'a ObjectState,
    teams: &'a BTreeSet<String>,
}

/// What the exporter adds to the page. It leaves out what is in order, but for the loops.
pub fn drift(report: &Report, now: Timestamp) -> serde_json::Result<String> {
    let objects = Vec::from_iter(
        report
            .objects
            .iter()
            .filter(|it| it.status != ObjectStatus::InSync)
            .map(|state| DriftedObject {
                state,
                teams: &state.teams,
            }),
    );
    let proxies = report
        .mesh
        .iter()
        .flat_map(|mesh| &mesh.proxies)
        .filter(|it| it.status != ProxyStatus::Converged);
    let data = json!({
        "time": now.strftime("%Y-%m-%d at %H:%M:%S UTC").to_string(),
        "obstacles": report.obstacles,
        "notes": Vec::from_iter(report.errors.iter().chain(&report.notes)),
        "loops": report.loops,
        "objects": objects,
        "proxies": report.mesh.is_some().then(|| Vec::from_iter(proxies)),
        "suspects": report.mesh.as_ref().map(|mesh| &mesh.suspects),
    });
    Ok(embedded("drift-data", &data)?.into_string())
}

/// What the exporter adds to the page while it has no drift report.
pub fn no_drift(why: &str) -> String {
    embedded("drift-data", &json!({"failure": why}))
        .map(Markup::into_string)
        .unwrap_or_default()
}

/// JSON in a script element. Only a `<` can end a script element, and JSON has that only within
/// strings.
fn embedded(id: &str, data: &impl Serialize) -> serde_json::Result<Markup> {
    let json = serde_json::to_string(data)?.replace('<', "\\u003c");
    Ok(html! { script id=(id) type="application/json" { (PreEscaped(json)) } })
}

/// Forbids every request, and every script and style but these two.
fn security_policy(style: &str, script: &str) -> String {
    let [style, script] =
        [style, script].map(|text| BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes())));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src \
         data:; base-uri 'none'; form-action 'none'"
    )
}

/// The notice of what the map lacks. It stands above every view, since any answer may lack what was
/// not read.
fn gaps(map: &Map<'_>) -> Markup {
    html! {
        @if !map.errors.is_empty() || !map.unread_teams.is_empty() || !map.partly_read_teams.is_empty() || map.audience.only().is_some() {
            aside #errors {
                strong { "This map is incomplete. " }
                @if let Some((team, _)) = map.audience.only() { "It holds only what " (team.name) " may see. " }
                @if !map.unread_teams.is_empty() { "No manifests were given for " (listed(&map.unread_teams)) ". " }
                @if !map.partly_read_teams.is_empty() { "A loop or chart of " (listed(map.partly_read_teams)) " could not be rendered; `demarc check` says which. " }
                @if !map.errors.is_empty() {
                    details open[map.errors.len() <= 3] {
                        summary { "What could not be read" }
                        ul { @for error in &map.errors { li { (error) } } }
                    }
                }
            }
        }
    }
}
