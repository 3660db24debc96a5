//! The writers whom the zone rules let write where they do. Those rules refuse anyone else, even a
//! write that changes nothing.

use super::namesakes;
use super::teams::{HAS_FEW_GROUPS, in_namespaces_of, is_member, within};
use crate::cluster::registration::conditions::{all, any, matches_any};
use crate::engine;
use crate::policy::{Policy, Team};

/// CEL that is true only if no zone rule has anything to say to the writer. The tenants take about
/// `room` bytes of it at most, and their loops' accounts get room first.
pub fn may_write_here(policy: &Policy, is_mesh: bool, room: usize) -> String {
    let (tenants, authorities): (Vec<&Team>, Vec<&Team>) =
        policy.teams().iter().partition(|it| it.tenant.is_some());
    let anywhere: String = if is_mesh {
        is_member(policy, &[policy.platform()])
    } else {
        is_member(policy, &authorities)
    };
    let namesakes: String = within(room, &tenants, |some| namesakes::is_at_home(policy, some));
    let room: usize = room.saturating_sub(namesakes.len());
    let unbound: String = Some(is_unbound(policy, is_mesh, &tenants, &authorities))
        .filter(|test| test.len() <= room)
        .unwrap_or_else(|| "false".to_owned());
    let members: String = within(room.saturating_sub(unbound.len()), &tenants, |some| {
        any(some.iter().map(|tenant| is_at_home(policy, tenant)))
    });
    let has_no_namespace: String = "!has(request.namespace)".to_owned();
    all([
        HAS_FEW_GROUPS.to_owned(),
        any([has_no_namespace, namesakes, anywhere, unbound, members]),
    ])
}

/// CEL for a writer that no Tenant confines, outside the places where only the platform may write.
fn is_unbound(policy: &Policy, is_mesh: bool, tenants: &[&Team], authorities: &[&Team]) -> String {
    let is_no_tenant: String = format!("!{}", is_member(policy, tenants));
    if !is_mesh {
        return is_no_tenant;
    }
    let in_platform: String = matches_any("request.namespace", &policy.platform_namespaces);
    let is_unknown: String = if engine::warns_unknown_writers(policy) {
        all([in_platform.clone(), is_no_tenant])
    } else {
        is_no_tenant
    };
    all([
        any([in_platform, in_namespaces_of(tenants)]),
        any([is_member(policy, authorities), is_unknown]),
    ])
}

fn is_at_home(policy: &Policy, tenant: &Team) -> String {
    all([in_namespaces_of(&[tenant]), is_member(policy, &[tenant])])
}
