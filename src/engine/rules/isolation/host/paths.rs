//! Keeps a tenant inside its paths of a host that it shares.

use crate::engine::prelude::*;
use crate::mesh::export::is_private;
use crate::mesh::path_match::PathMatch;

/// A host of the object, of which the tenant has only these paths.
struct Share<'a> {
    tenancy: Tenancy<'a>,
    host: &'a str,
    paths: Vec<&'a str>,
}

/// The tenant's shares of these hosts: one for each grant, however many of the hosts it covers.
fn shares<'a>(tenancy: Tenancy<'a>, hosts: impl Iterator<Item = Node<'a>>) -> Vec<Share<'a>> {
    let mut shares: Vec<Share> = Vec::new();
    if tenancy
        .tenant
        .hosts
        .iter()
        .all(|grant| grant.paths.is_empty())
    {
        return shares;
    }
    for written in hosts.filter_map(WrittenHost::full) {
        let is_inside = written.text != "*"
            && tenancy.is_cluster_name(&written)
            && !tenancy.is_public(&written);
        if let Some(name) = written.host.name().filter(|_| !is_inside)
            && let Some((grantees, paths)) =
                tenancy.policy.hosts.grantees(name).zip(tenancy.paths(name))
            && shares.iter().all(|share| share.host != grantees.name)
        {
            shares.push(Share {
                tenancy,
                host: &grantees.name,
                paths,
            });
        }
    }
    shares
}

impl Share<'_> {
    fn describe(&self) -> String {
        format!("{} is yours only under {}", self.host, listed(&self.paths))
    }

    /// What is wrong with a match. `cure` shows a right one for a path.
    fn objection(&self, taken: &PathMatch<'_>, cure: fn(&str) -> String) -> Option<String> {
        if self.paths.iter().any(|path| taken.is_within(path)) {
            return None;
        }
        let (policy, start) = (self.tenancy.policy, taken.start());
        let prefix = Some(&*start).filter(|_| !matches!(taken, PathMatch::Exact(_)));
        let other = policy
            .hosts
            .grantees(self.host)
            .and_then(|it| it.other(&start, prefix, self.tenancy.team.id));
        let reach = match other {
            Some((path, owner)) => format!("reaches into {path} of tenant {}", policy.team(owner)),
            None => "can take other paths".to_owned(),
        };
        let nearest = self
            .paths
            .iter()
            .find(|path| start.starts_with(**path))
            .or(self.paths.first())?;
        Some(format!(
            "{}, and this {reach}. Match only your own, as with {}.",
            self.describe(),
            cure(nearest)
        ))
    }
}

pub fn check_virtual_service(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let spec = scan.spec();
    let shares = shares(tenancy, virtual_service::hosts(spec).map(|(node, _)| node));
    let Some(first) = shares.first() else { return };
    let is_private = is_private(VIRTUAL_SERVICE, spec, tenancy.namespace);
    if is_private && virtual_service::is_local(spec) {
        return;
    }
    if !is_private && !virtual_service::matches_on(spec, "http", |name| name == "mesh").is_empty() {
        let problem = "and on `mesh` this would take all of it from everyone's sidecars";
        scan.report(
            spec.get("gateways"),
            format!("{}, {problem}. Name only a gateway here.", first.describe()),
        );
    }
    for list in ["tcp", "tls"]
        .map(|key| spec.get(key))
        .into_iter()
        .filter(|list| list.has_items())
    {
        scan.report(
            list,
            format!(
                "{}, and these routes take all of it. Write `http` routes.",
                first.describe()
            ),
        );
    }
    let cure =
        |path: &str| format!("`match: [{{uri: {{exact: {path}}}}}, {{uri: {{prefix: {path}/}}}}]`");
    for route in spec.each("http") {
        if route.get("delegate").exists() {
            let message = format!(
                "{}, and a delegate's matches cannot be seen. Write its routes here.",
                first.describe()
            );
            scan.report(route.get("delegate"), message);
        }
        for one in matches(route.get("match")) {
            if let Some(message) = shares
                .iter()
                .find_map(|share| share.objection(&PathMatch::of_istio(one), cure))
            {
                scan.report(if one.exists() { one.get("uri") } else { one }, message);
            } else if one.get("ignoreUriCase").is_true() {
                let message = format!(
                    "{}, and this takes other spellings too. Remove it.",
                    first.describe()
                );
                scan.report(one.get("ignoreUriCase"), message);
            }
        }
    }
}

pub fn check_route(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let shares = shares(tenancy, scan.spec().each("hostnames"));
    let kind = scan.request.kind;
    if shares.is_empty() || kind == TLS_ROUTE {
        return;
    }
    for one in matches(scan.spec().get("rules")).flat_map(|rule| matches(rule.get("matches"))) {
        let (taken, cure): (_, fn(&str) -> String) = if kind == GRPC_ROUTE {
            (PathMatch::of_grpc(one), |path| {
                format!("`method: {{service: {}}}`", path.trim_start_matches('/'))
            })
        } else {
            (PathMatch::of_http(one), |path| {
                format!("`path: {{type: PathPrefix, value: {path}}}`")
            })
        };
        if let Some(message) = shares
            .iter()
            .find_map(|share| share.objection(&taken, cure))
        {
            scan.report(one, message);
        }
    }
}

pub fn check_ingress(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let cure = |path: &str| format!("`path: {path}` and `pathType: Prefix`");
    for rule in scan.spec().each("rules") {
        for share in shares(tenancy, std::iter::once(rule.get("host"))) {
            for one in rule.get("http").each("paths") {
                if let Some(message) = share.objection(&PathMatch::of_ingress(one), cure) {
                    scan.report(one.get("path"), message);
                }
            }
        }
    }
}

/// The entries of a list of matches. A list with none matches everything, and so gives one empty
/// entry.
fn matches(list: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let stand_in = if list.exists() { list.absent("") } else { list };
    list.items().chain((!list.has_items()).then_some(stand_in))
}
