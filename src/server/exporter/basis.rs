//! The changes for which an audit does not wait for its interval.

use std::collections::BTreeSet;

use crate::analysis::drift::Sources;
use crate::k8s::{Resource, kinds};
use crate::policy::{Policy, Zone};

pub(super) struct Basis {
    /// The policy's digest.
    policy: String,
    /// The uids of the Namespaces that get a Report.
    namespaces: BTreeSet<String>,
}

impl Basis {
    pub async fn read(policy: &Policy, sources: &Sources, has_reports: bool) -> Self {
        let mut namespaces: BTreeSet<String> = BTreeSet::new();
        let visit = |it: Resource<'_>| {
            let name: &str = &it.id.name;
            if sources.only.has(name) && matches!(policy.zone(name), Zone::Tenant(..)) {
                namespaces.insert(it.root().text_at("metadata.uid").to_owned());
            }
        };
        // The round itself reports a cluster that cannot be read.
        if has_reports && let Ok(cluster) = sources.connect().await {
            _ = cluster.reader.each(kinds::NAMESPACE, visit).await;
        }
        Self {
            policy: policy.digest.to_string(),
            namespaces,
        }
    }

    /// Whether an audit that began from this basis leaves nothing of `now` out.
    pub fn covers(&self, now: &Self) -> bool {
        self.policy == now.policy && now.namespaces.is_subset(&self.namespaces)
    }
}
