//! All that the exporter writes to the cluster: Events on loops, and the tenants' Reports.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use anyhow::Result;

use super::news::Recipients;
use super::reports;
use super::rounds::Exporter;
use crate::analysis::audience::Audience;
use crate::analysis::audit::{AuditReport, audit};
use crate::analysis::drift::report::ConfirmedLoss;
use crate::analysis::shares;
use crate::analysis::tenant::TenantSummary;
use crate::cluster;
use crate::output::openreports;
use crate::policy::{Policy, Zone};
use crate::text::listed;

impl Exporter {
    /// Logs and counts what could not be written. That does not make the round's result wrong.
    pub(super) fn account_for(&self, part: &str, outcome: Result<Vec<String>>) {
        let errors = outcome.unwrap_or_else(|error| vec![cluster::explain(&error)]);
        if !errors.is_empty() {
            tracing::error!(part, errors = listed(&errors), "not all was written");
        }
        self.health.set_errors(part, errors.len());
    }

    pub(super) async fn tell_loops(
        &self,
        policy: &Policy,
        losses: &[ConfirmedLoss],
    ) -> Result<Vec<String>> {
        let sources = &self.options.sources;
        let mut cluster = sources.connect().await?;
        let (lists, mut errors) = sources.webhook.lists(&cluster.reader).await;
        // The drift round has counted these.
        if sources.webhook.is_given() {
            errors.clear();
        }
        let mut notices = lists.notices;
        notices.retain(|notice| sources.only.has(&notice.object.namespace));
        if !losses.is_empty() || !notices.is_empty() {
            let news = Recipients::read(policy, &mut cluster)
                .await
                .news(losses, notices);
            let mut events = self.events.lock().await;
            errors.extend(events.write(&cluster.reader.client, &news).await);
        }
        Ok(errors)
    }

    /// `of_cluster` is the round's audit, unless that had repositories.
    pub(super) async fn keep_reports(
        &self,
        policy: &Policy,
        of_cluster: Option<&AuditReport>,
    ) -> Result<Vec<String>> {
        let sources = &self.options.sources;
        let mut cluster = sources.connect().await?;
        let served = reports::served(&cluster.reader).await?;
        let was_missing = self
            .lacks_report_crd
            .swap(served.is_none(), Ordering::Relaxed);
        let Some(served) = served else {
            if !was_missing {
                tracing::warn!(
                    "tenants get no Reports until the cluster has the CRD reports.openreports.io"
                );
            }
            return Ok(Vec::new());
        };
        let audit = match of_cluster {
            Some(audit) => audit,
            None => &audit(&Audience::everyone(policy), None, sources.connect().await?).await,
        };
        let loops = cluster.loops().await;
        let mut wanted = BTreeMap::new();
        for team in policy.teams() {
            let Some(tenant) = &team.tenant else { continue };
            let summary = TenantSummary::of(policy, team, tenant);
            for (namespace, verdicts) in shares::of_tenant(&summary.audience, audit, &loops) {
                if sources.only.has(&namespace) {
                    let is_complete = audit.errors.is_empty();
                    let report =
                        openreports::of_tenant(&summary, &namespace, &verdicts, is_complete);
                    wanted.insert(namespace, report);
                }
            }
        }
        let is_left_over = |namespace: &str| {
            sources.only.has(namespace) && !matches!(policy.zone(namespace), Zone::Tenant(..))
        };
        reports::keep(&cluster.reader, &served, wanted, is_left_over).await
    }
}
