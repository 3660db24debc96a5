//! The changes for which an audit does not wait for its interval.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use super::rounds::Exporter;
use crate::k8s::{Resource, kinds};
use crate::policy::{Policy, Zone};

pub(super) struct Basis {
    /// The policy's digest.
    policy: String,
    /// The uids of the Namespaces that get a Report.
    namespaces: BTreeSet<String>,
}

impl Exporter {
    pub(super) async fn basis(&self, policy: &Policy) -> Basis {
        let mut namespaces: BTreeSet<String> = BTreeSet::new();
        let visit = |it: Resource<'_>| {
            let name: &str = &it.id.name;
            if self.is_in_scope(name) && matches!(policy.zone(name), Zone::Tenant(..)) {
                namespaces.insert(it.root().text_at("metadata.uid").to_owned());
            }
        };
        // The round itself reports a cluster that cannot be read.
        if self.options.writes_reports
            && !self.lacks_report_crd.load(Ordering::Relaxed)
            && let Ok(cluster) = self.options.sources.connect().await
        {
            _ = cluster.reader.each(kinds::NAMESPACE, visit).await;
        }
        Basis {
            policy: policy.digest.to_string(),
            namespaces,
        }
    }

    pub(super) async fn ask_for_audit_if_outdated(&self, policy: &Policy) {
        let now: Basis = self.basis(policy).await;
        if let Some(audited) = self.audited.load_full()
            && (now.policy != audited.policy || !now.namespaces.is_subset(&audited.namespaces))
        {
            self.is_audit_due.store(true, Ordering::Relaxed);
        }
    }
}
