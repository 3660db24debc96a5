//! Declared dependencies, with callers on the left and services on the right. Two columns stay legible at any size,
//! and a cycle needs no special care. `search.js` lays out again what a search leaves.

use std::collections::{BTreeMap, HashMap};

use maud::{Markup, html};

use crate::analysis::map::TenantView;
use crate::text::clipped;

const WIDTH: usize = 900;
const NODE_WIDTH: usize = 290;
const NODE_HEIGHT: usize = 28;
const ROW: usize = 36;
/// What fits into a node.
const MAX_LABEL_LENGTH: usize = 36;

pub fn render(tenants: &[TenantView<'_>]) -> Markup {
    let callers: Vec<&TenantView> = tenants.iter().filter(|tenant| !tenant.dependencies.is_empty()).collect();
    let mut services: BTreeMap<(&str, Option<&str>), Vec<usize>> = BTreeMap::new();
    for (row, caller) in callers.iter().enumerate() {
        caller.dependencies.iter().for_each(|it| services.entry((&it.service, it.team)).or_default().push(row));
    }
    // A service that sits level with its callers makes for few crossings.
    let mut services: Vec<_> = services.into_iter().collect();
    services.sort_by_key(|(_, rows)| rows.iter().sum::<usize>() * ROW / rows.len());
    let rows: HashMap<&str, usize> = services.iter().enumerate().map(|(row, ((name, _), _))| (*name, row)).collect();
    let height = ROW * callers.len().max(services.len());
    let middle = |row: usize, of: usize| height * (2 * row + 1) / (2 * of);
    let right = WIDTH - NODE_WIDTH;
    html! {
        p.lead { "What each tenant's policy says that it calls. This is not observed traffic." }
        div.card.tall {
            @if callers.is_empty() { p.empty { "No tenant declares a dependency." } } @else {
                svg viewBox={ "-1 0 " (WIDTH + 2) " " (height) } role="img" aria-label="Tenants and the services that they call" {
                    @for (row, caller) in callers.iter().enumerate() {
                        @for dependency in &caller.dependencies {
                            @let from = middle(row, callers.len());
                            @let target = rows.get(dependency.service.as_str()).copied().unwrap_or(0);
                            @let to = middle(target, services.len());
                            path.edge d=(arrow((NODE_WIDTH, from), (right, to))) data-caller=(row) data-service=(target) {
                                title { (caller.name) " calls " (dependency.service) }
                            }
                        }
                        (node("caller", 0, middle(row, callers.len()), caller.name))
                    }
                    @for (row, ((service, team), _)) in services.iter().enumerate() {
                        @let label = format!("{service} ({})", team.unwrap_or("no zone"));
                        (node("service", right, middle(row, services.len()), &label))
                    }
                }
            }
        }
    }
}

fn arrow((x1, y1): (usize, usize), (x2, y2): (usize, usize)) -> String {
    let bend = x1.midpoint(x2);
    format!("M{x1} {y1}C{bend} {y1} {bend} {y2} {x2} {y2}m-7 -4l7 4l-7 4")
}

fn node(column: &str, x: usize, middle: usize, label: &str) -> Markup {
    html! {
        g.node.(column) transform={ "translate(0 " (middle) ")" } {
            title { (label) }
            rect x=(x) y={ "-" (NODE_HEIGHT / 2) } width=(NODE_WIDTH) height=(NODE_HEIGHT) rx="6" {}
            text x=(x + 10) { (clipped(label, MAX_LABEL_LENGTH)) }
        }
    }
}
