//! Whose object makes a proxy reject its configuration. Envoy's error seldom says.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::report::Suspect;
use crate::engine::{self, Request, Writer};
use crate::inventory::ClusterInventory;
use crate::k8s::{ObjectId, Resource, kinds, managed_fields};
use crate::policy::Policy;

const RULE: &str = "route/valid";
const MAX_INVALID: usize = 20;
const MAX_RECENT: usize = 5;

/// The suspects, latest change first. They are of the whole cluster, since a shared gateway serves
/// every namespace.
pub async fn find(policy: &Policy, cluster: &mut ClusterInventory) -> Vec<Suspect> {
    let mut kinds = cluster.kinds(&[], &[]).await;
    kinds.retain(|served| served.kind().is_mesh() || served.kind() == kinds::INGRESS);
    let mut all: Vec<(Reverse<String>, ObjectId, Option<String>)> = Vec::new();
    let visit = |resource: Resource<'_>| {
        let findings = engine::validate(
            policy,
            &Request::recreate(Writer::Unnamed, &resource),
            Timestamp::now(),
        );
        let fault = findings.into_iter().find(|finding| finding.rule == RULE);
        let fault = fault.map(|finding| format!("[{RULE}] {}: {}", finding.path, finding.message));
        all.push((Reverse(changed(&resource)), resource.id, fault));
    };
    cluster.each(&kinds, visit).await;
    all.sort();
    if all.iter().any(|(.., fault)| fault.is_some()) {
        all.retain(|(.., fault)| fault.is_some());
        all.truncate(MAX_INVALID);
    } else {
        all.truncate(MAX_RECENT);
    }
    let suspect =
        |(Reverse(time), id, fault): (Reverse<String>, ObjectId, Option<String>)| Suspect {
            object: id.to_string(),
            tenant: policy.zone_owner(&id.namespace).to_owned(),
            reason: fault.unwrap_or_else(|| format!("it changed at {time}")),
        };
    all.into_iter().map(suspect).collect()
}

/// When the object last changed. The time is in UTC and to the second, so it sorts as text.
fn changed(resource: &Resource<'_>) -> String {
    let managers = managed_fields::read(resource.json).unwrap_or_default();
    let last = managers
        .iter()
        .filter_map(managed_fields::Manager::changed_object_at)
        .max();
    last.unwrap_or(resource.root().text_at("metadata.creationTimestamp"))
        .to_owned()
}
