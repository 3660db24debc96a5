//! `maxMiB` of `isolation/cost`: one budget for all that a tenant makes another team's proxy hold.

use std::borrow::Cow;

use super::view::{Clash, View};
use crate::engine::prelude::*;
use crate::gitops;
use crate::mesh::estimate::{Estimate, Part};
use crate::mesh::relative::{Relative, Shape};
use crate::policy::Team;
use crate::text::counted;

/// The default of `maxMiB`.
pub const DEFAULT_MAX_MIB: u64 = 25;
const MIB: u64 = 1 << 20;
/// How many parts a denial names.
const LARGEST: usize = 3;
/// A loop creates a renamed object before it prunes the old one, so it may pass the limit by this
/// share.
const OVERSHOOT: u64 = 10;
/// A Service with fewer ports, or routes of fewer bytes, can add little before the cache shows
/// them.
const MANY_PORTS: usize = 4;
const MANY_ROUTE_BYTES: u64 = 32 << 10;

/// Reports a write that adds to the tenant's estimate and leaves it above the limit.
pub fn check(
    view: &View<'_>,
    settings: &Settings,
    new: &Relative,
    old: Option<&Relative>,
) -> Option<Clash> {
    let request = view.request;
    let Zone::Tenant(team, _) = view.zone else {
        return None;
    };
    let is_counted = !matches!(new.shape, Shape::Gateway(_) | Shape::Namespace(_))
        && !matches!(&new.shape, Shape::Access(access) if access.targets.is_empty());
    if old == Some(new) || !is_counted {
        return None;
    }
    let with = |object: Option<&Relative>| Estimate::of(view.of_tenant(team.id).chain(object));
    let after = match view
        .index
        .estimate(team.id)
        .filter(|_| view.has_as_it_is(new))
    {
        Some(known) => Cow::Borrowed(known),
        None => Cow::Owned(with(Some(new))),
    };
    let limit = u64::from(settings.count("maxMiB")) * MIB;
    if after.bytes <= limit {
        return None;
    }
    // An audit has no write to blame, and names the largest objects.
    let is_blamed = if request.has_writer() {
        with(old).bytes < after.bytes
    } else {
        after
            .parts
            .iter()
            .take(LARGEST)
            .any(|part| part.id == new.id)
    };
    let is_passing = old.is_none()
        && gitops::is_loops_manager(request.field_manager)
        && after.bytes <= limit + limit / OVERSHOOT;
    is_blamed.then(|| Clash {
        with: new.id.clone(),
        path: Path::of(&["spec"]),
        message: message(view.policy, team, &after, limit),
        is_advice: is_passing,
    })
}

fn message(policy: &Policy, team: &Team, estimate: &Estimate, limit: u64) -> String {
    let largest: Vec<String> = estimate.parts.iter().take(LARGEST).map(describe).collect();
    format!(
        "with this, {} makes each other team's proxy hold about {} MiB, and its limit is {}. The largest parts are {}. \
         Make some smaller, remove some first, keep those that no other namespace calls to their own with `exportTo`, or \
         ask {} to raise `maxMiB`.",
        team.name,
        estimate.bytes.div_ceil(MIB),
        limit / MIB,
        largest.join("; "),
        policy.platform(),
    )
}

fn describe(part: &Part) -> String {
    let what = match part.id.kind() {
        SERVICE | SERVICE_ENTRY => counted(part.copies as usize, "port"),
        AUTHORIZATION_POLICY => format!(
            "its rules, on {} of a shared waypoint",
            counted(part.copies as usize, "port")
        ),
        DESTINATION_RULE => format!(
            "{}, one for each port and subset",
            counted(part.copies as usize, "cluster")
        ),
        _ => format!(
            "its routes, on {}",
            counted(part.copies as usize, "virtual host")
        ),
    };
    format!(
        "{}, {:.1} MiB for {what}",
        part.id,
        part.bytes as f64 / MIB as f64
    )
}

/// The kinds that multiply this object's cost, or whose own it multiplies.
pub fn multiplying_kinds(relative: &Relative) -> Vec<Kind<'static>> {
    let routes = [SERVICE, VIRTUAL_SERVICE, HTTP_ROUTE, GRPC_ROUTE, INGRESS];
    match &relative.shape {
        Shape::Routes(it) if it.bytes >= MANY_ROUTE_BYTES || !it.delegates.is_empty() => {
            routes.to_vec()
        }
        _ if !relative.is_exported => Vec::new(),
        Shape::Service(ports) if ports.len() >= MANY_PORTS => {
            [&routes[..], &[DESTINATION_RULE]].concat()
        }
        Shape::Service(_) => vec![DESTINATION_RULE],
        Shape::Rule(it) if it.subsets > 0 || it.hash_bytes > 0 || it.port_hash_bytes > 0 => {
            vec![SERVICE, DESTINATION_RULE]
        }
        _ => Vec::new(),
    }
}
