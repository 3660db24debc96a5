//! Whether the baseline's NetworkPolicies, on this cluster's addresses, open more than the policy
//! means them to.

mod addresses;

use ipnet::IpNet;
use serde_json::Value;

use self::addresses::Addresses;
use super::report::Problems;
use crate::baseline::Survey;
use crate::cluster::{Reader, pods};
use crate::k8s::{Resource, kinds};
use crate::policy::Policy;
use crate::text::listed;

const CODE: &str = "network";

pub async fn check(reader: &Reader, policy: &Policy, report: &mut Problems) {
    let mut survey = Survey::default();
    let add = |namespace: Resource<'_>| survey.add(&namespace);
    if let Err(error) = reader.each(kinds::NAMESPACE, add).await {
        report.unread(CODE, "Namespaces", &error);
    }
    let mut addresses = Addresses::default();
    if let Err(error) = addresses.read(reader).await {
        report.unread(CODE, "the cluster's addresses", &error);
    }
    // A webhook that is registered by URL has no namespace.
    let home = pods::registered_namespace(reader).await.ok();
    for manifest in survey.plan(policy).manifests() {
        let team = policy.zone_team(&manifest.id.namespace);
        let Some(team) =
            team.filter(|it| it.tenant.is_some() && manifest.id.kind() == kinds::NETWORK_POLICY)
        else {
            continue;
        };
        for peer in open_peers(&manifest.body) {
            if let Some(block) = peer.get("ipBlock") {
                check_block(&team.name, block, &addresses, report);
            } else if let Some(home) = &home {
                check_selector(&team.name, peer, home, report);
            }
        }
    }
}

/// The peers that a NetworkPolicy lets its pods call on every port.
fn open_peers(body: &Value) -> impl Iterator<Item = &Value> {
    items(body, "/spec/egress")
        .filter(|rule| rule.get("ports").is_none())
        .flat_map(|rule| items(rule, "/to"))
}

fn check_block(tenant: &str, block: &Value, addresses: &Addresses, report: &mut Problems) {
    let Some(range) = block.get("cidr").and_then(parse_range) else {
        return;
    };
    let excepted = Vec::from_iter(items(block, "/except").filter_map(parse_range));
    let reached = addresses.within(range, &excepted);
    if reached.is_empty() {
        return;
    }
    let reached = listed(reached);
    if excepted.is_empty() {
        let problem = format!(
            "tenant {tenant} is granted {range}, which takes in addresses of the cluster's \
             {reached}, so its endpoints and ServiceEntries can lead to other teams"
        );
        report.warn(CODE, problem, "Narrow that entry of its `egress`.");
    } else {
        let problem = format!(
            "tenant {tenant} is granted names, which opens every public address to it, and the \
             cluster's {reached} have public ones"
        );
        let cure = "Grant addresses instead, or route the names through an egress gateway that is \
            among its `dependencies`.";
        report.warn(CODE, problem, cure);
    }
}

fn check_selector(tenant: &str, peer: &Value, home: &str, report: &mut Problems) {
    let expressions = items(peer, "/namespaceSelector/matchExpressions");
    let mut names = expressions.flat_map(|it| items(it, "/values"));
    if names.any(|name| name == home) {
        let problem = format!(
            "demarc runs in {home}, which the baseline lets tenant {tenant} call, so it can read \
             other teams' grants out of denials"
        );
        let cure = "Run demarc in a namespace of its own, which is no tenant's dependency.";
        report.warn(CODE, problem, cure);
    }
}

fn items<'a>(value: &'a Value, pointer: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    let list = value.pointer(pointer).and_then(Value::as_array);
    list.into_iter().flatten()
}

fn parse_range(value: &Value) -> Option<IpNet> {
    value.as_str()?.parse().ok()
}
