//! The platform's routes that can take requests for a tenant's hosts.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::audience::{Audience, Place, WITHHELD};
use crate::analysis::map::conditions::{Comparison, Condition, Subject};
use crate::analysis::map::handling::Rewrite;
use crate::analysis::map::matches::{PathType, RouteMatch};
use crate::analysis::map::mesh::MeshView;
use crate::analysis::map::routes::RouteView;
use crate::analysis::map::routing::{Parent, Routing};
use crate::mesh::Host;

/// Moves the routes that bear on the tenant from `candidates` to `mesh`.
pub fn share(
    audience: &Audience<'_>,
    gateways: &BTreeSet<String>,
    candidates: &mut MeshView,
    mesh: &mut MeshView,
) {
    let mut shared = Vec::new();
    let mut without_hosts = Vec::new();
    // A delegate has no hosts, and so goes by the paths of the route that leads to it.
    let mut delegated: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (namespace, contents) in &mut candidates.0 {
        for mut routing in std::mem::take(&mut contents.routing) {
            if routing.hosts.is_empty() {
                without_hosts.push((namespace.clone(), routing));
                continue;
            }
            routing.hosts.retain(|host| audience.sees_host(host));
            routing
                .parents
                .retain(|parent| is_used(audience, gateways, parent));
            if routing.hosts.is_empty() || routing.parents.is_empty() {
                continue;
            }
            let paths = own_paths(audience, &routing.hosts);
            narrow(audience, gateways, &paths, &mut routing);
            for delegate in routing
                .routes
                .iter()
                .filter_map(|route| route.delegate.clone())
            {
                delegated
                    .entry(delegate)
                    .or_default()
                    .extend(paths.iter().cloned());
            }
            shared.push((namespace.clone(), routing));
        }
    }
    for (namespace, mut routing) in without_hosts {
        if let Some(paths) = delegated.get(&routing.object) {
            routing
                .parents
                .retain(|parent| is_used(audience, gateways, parent));
            narrow(audience, gateways, paths, &mut routing);
            shared.push((namespace, routing));
        }
    }
    let objects = Vec::from_iter(shared.iter().map(|(_, routing)| routing.object.clone()));
    for (namespace, mut routing) in shared {
        let known = candidates.0.get(&namespace);
        let authors = known.and_then(|it| it.authors.get(&routing.object));
        rename(audience, &objects, &mut routing);
        let contents = mesh.0.entry(namespace).or_default();
        contents.labels = known.and_then(|it| it.labels.clone());
        contents
            .authors
            .insert(routing.object.clone(), authors.cloned().unwrap_or_default());
        contents.routing.push(routing);
    }
}

fn is_used(audience: &Audience<'_>, gateways: &BTreeSet<String>, parent: &Parent) -> bool {
    match &parent.service {
        Some(service) => audience.has_host(service),
        None if parent.gateway.contains('/') => gateways.contains(&parent.gateway),
        None => !audience.names_another(&parent.gateway),
    }
}

/// The paths that the tenant has on any of these hosts. The empty path is all of a host.
fn own_paths(audience: &Audience<'_>, hosts: &[String]) -> Vec<String> {
    let mut paths = Vec::new();
    for grant in audience.only().iter().flat_map(|(_, tenant)| &tenant.hosts) {
        if hosts
            .iter()
            .map(|host| Host::parse(host))
            .any(|host| host.covers(&grant.host) || grant.host.covers(&host))
        {
            paths.extend(
                grant
                    .paths
                    .iter()
                    .cloned()
                    .chain(grant.paths.is_empty().then(String::new)),
            );
        }
    }
    if paths.is_empty()
        || hosts
            .iter()
            .any(|host| host != "*" && audience.policy.is_service_name(host))
    {
        paths.push(String::new());
    }
    paths
}

fn narrow(
    audience: &Audience<'_>,
    gateways: &BTreeSet<String>,
    paths: &[String],
    routing: &mut Routing,
) {
    if let Some(targets) = &mut routing.export_to {
        for target in targets.iter_mut() {
            if target != "~" && audience.place(target) == Place::Foreign {
                *target = WITHHELD.to_owned();
            }
        }
        targets.dedup();
    }
    for parent in &mut routing.parents {
        parent.problems = parent
            .problems
            .iter()
            .map(|problem| audience.text(problem))
            .collect();
    }
    for route in &mut routing.routes {
        route
            .matches
            .retain_mut(|one| narrow_match(audience, gateways, paths, one));
        (route.hosts, route.more_hosts) = (Vec::new(), None);
        withhold_outcome(audience, route);
    }
    routing.routes.retain(|route| !route.matches.is_empty());
}

/// Returns whether the match can take one of the tenant's requests.
fn narrow_match(
    audience: &Audience<'_>,
    gateways: &BTreeSet<String>,
    paths: &[String],
    one: &mut RouteMatch,
) -> bool {
    let is_on_any_gateway = one.gateways.is_empty();
    one.gateways
        .retain(|name| name == "mesh" || gateways.contains(name));
    let mut is_for_another: bool = false;
    for condition in &mut one.conditions.0 {
        is_for_another |= is_for_other_hosts(audience, condition);
        if audience.names_another(&format!("{} {}", condition.name, condition.value)) {
            *condition = Condition::other(audience.text(&condition.to_string()));
        }
    }
    let start = one.start.as_ref().unwrap_or(&one.path).to_lowercase();
    let meets_a_path = paths.iter().map(|path| path.to_lowercase()).any(|path| {
        path.starts_with(&start) || path.is_empty() || start.starts_with(&format!("{path}/"))
    });
    withhold_path(audience, paths, one);
    meets_a_path && !is_for_another && (is_on_any_gateway || !one.gateways.is_empty())
}

/// Cuts a path off where it begins to tell of another tenant.
fn withhold_path(audience: &Audience<'_>, paths: &[String], one: &mut RouteMatch) {
    let is_secret: bool = shown_part(audience, paths, &one.path) != one.path
        || (one.path_type == PathType::Regex && audience.names_another(&one.path));
    if is_secret {
        let start: String = one.start.take().unwrap_or_else(|| one.path.clone());
        one.path = shown_part(audience, paths, &start);
        one.path_type = PathType::Withheld;
    }
}

/// The segments before the first that names another tenant, or ends one of its paths. Those of the
/// tenant's own `paths` are no secret from it.
fn shown_part(audience: &Audience<'_>, paths: &[String], path: &str) -> String {
    let mut shown = String::new();
    for piece in path.split_inclusive('/') {
        let segment: &str = piece.trim_end_matches('/');
        let before: usize = shown.len();
        let is_own: bool = paths
            .iter()
            .any(|own| own.split('/').any(|it| it == segment));
        shown += piece;
        if audience.is_foreign_path(shown.trim_end_matches('/'))
            || (!is_own && audience.names_another(segment))
        {
            shown.truncate(before);
            break;
        }
    }
    shown
}

fn is_for_other_hosts(audience: &Audience<'_>, condition: &Condition) -> bool {
    let mut names = condition
        .value
        .split(' ')
        .filter_map(|host| host.split(':').next());
    matches!(condition.subject, Subject::Authority | Subject::SniHosts)
        && condition.comparison == Comparison::Exact
        && !names.any(|name| audience.sees_host(name))
}

/// A route that leads to another team keeps its place in the order, since it takes requests from
/// those after it.
fn withhold_outcome(audience: &Audience<'_>, route: &mut RouteView) {
    let mut leads_away = false;
    for backend in route.backends.iter_mut().filter(|it| {
        audience.names_another(&format!(
            "{} {}",
            it.host,
            it.subset.as_deref().unwrap_or_default()
        ))
    }) {
        (backend.host, backend.subset, backend.port) = (WITHHELD.to_owned(), None, None);
        leads_away = true;
    }
    if route
        .delegate
        .as_deref()
        .is_some_and(|delegate| is_foreign(audience, delegate))
    {
        route.delegate = Some(WITHHELD.to_owned());
        leads_away = true;
    }
    route.destinations = route
        .backends
        .iter()
        .map(|backend| backend.host.clone())
        .collect();
    let handling = &mut route.handling;
    handling.answer = handling.answer.as_deref().map(|it| audience.text(it));
    for name in &mut handling.edited_headers {
        *name = audience.text(name);
    }
    if leads_away || handling.effects.iter().any(|it| audience.names_another(it)) {
        handling.rewrite = handling.rewrite.as_ref().map(|_| Rewrite {
            is_unknown: true,
            ..Rewrite::default()
        });
    }
    if leads_away {
        (route.name, handling.effects) = (WITHHELD.to_owned(), Vec::new());
    } else {
        route.name = audience.text(&route.name);
        for effect in &mut handling.effects {
            *effect = audience.text(effect);
        }
    }
}

/// Whether an object, as `KIND NAMESPACE/NAME`, is in a namespace that the tenant does not see.
fn is_foreign(audience: &Audience<'_>, object: &str) -> bool {
    object
        .split([' ', '/'])
        .nth(1)
        .is_none_or(|namespace| audience.place(namespace) == Place::Foreign)
}

fn rename(audience: &Audience<'_>, objects: &[String], routing: &mut Routing) {
    routing.object = shown_name(audience, objects, &routing.object);
    for route in &mut routing.routes {
        route.object.clone_from(&routing.object);
        route.delegate = route
            .delegate
            .as_deref()
            .map(|delegate| shown_name(audience, objects, delegate));
    }
}

fn shown_name(audience: &Audience<'_>, objects: &[String], object: &str) -> String {
    audience.name_of_object(
        object,
        objects
            .iter()
            .position(|it| it == object)
            .unwrap_or(objects.len()),
    )
}
