//! Rehearses a draft, and lists what it would refuse for a person to decide.

use std::collections::{BTreeMap, BTreeSet};

use super::Draft;
use crate::analysis::audience::Audience;
use crate::analysis::audit::{self, Purpose};
use crate::analysis::rehearsal::UNTOLD;
use crate::analysis::writers::Writers;
use crate::engine::{self, Action, RULES};
use crate::inventory::ClusterInventory;
use crate::k8s::Kind;
use crate::policy::Policy;
use crate::text::{counted, listed, one_line};

impl Draft {
    /// Adds a doubt for each thing that `policy`, which is this draft's, would refuse if enforced.
    pub async fn rehearse(
        &mut self,
        mut policy: Policy,
        cluster: ClusterInventory,
        writers: &Writers,
    ) -> anyhow::Result<()> {
        engine::enforce(&mut policy, |_| true);
        let report = audit::run(
            &Audience::everyone(&policy),
            None,
            cluster,
            writers,
            Purpose::Rehearsal,
        )
        .await;
        if let Some(error) = report.errors.first() {
            anyhow::bail!(
                "the draft cannot be rehearsed on part of the cluster: {}",
                error.message
            );
        }
        // By rule, writer and field: the first finding, and the objects.
        let mut refused: BTreeMap<_, (String, BTreeSet<String>)> = BTreeMap::new();
        let mut untold: BTreeMap<&str, usize> = BTreeMap::new();
        for verdict in &report.verdicts {
            for located in verdict
                .findings
                .iter()
                .filter(|located| located.finding.action == Action::Deny)
            {
                let finding = &located.finding;
                let writer = located.writer.as_deref().unwrap_or("its writer");
                if finding.rule == UNTOLD {
                    *untold.entry(writer).or_default() += 1;
                    continue;
                }
                let group = refused.entry((
                    finding.rule,
                    writer,
                    finding.path.to_string().replace(char::is_numeric, ""),
                ));
                group
                    .or_insert_with(|| (format!("In {}: {finding}", verdict.id), BTreeSet::new()))
                    .1
                    .insert(verdict.id.to_string());
            }
        }
        for ((_, writer, _), (first, objects)) in refused {
            let doubt = format!(
                "`enforce` would refuse {writer} on {}. {first}",
                listed(objects)
            );
            self.doubts.insert(one_line(&doubt).into_owned());
        }
        if !untold.is_empty() {
            let keys = listed(
                untold
                    .iter()
                    .map(|(key, count)| format!("{key} ({})", counted(*count, "object"))),
            );
            let cure = "Run `init` again with `--writer KEY=USER` for each, or add those users to \
                `subjects`.";
            self.doubts.insert(
                one_line(&format!(
                    "the cluster does not say who is behind {keys}. {cure}"
                ))
                .into_owned(),
            );
        }
        for (namespace, tenant) in &self.tenants {
            let is_read = |kind: &&String| {
                RULES
                    .iter()
                    .any(|rule| rule.spec.kinds.contains(&Kind::parse(kind)))
            };
            for kind in tenant.kinds.iter().filter(|kind| !is_read(kind)) {
                let risk = "No rule reads that kind, so the tenant can write anything into one.";
                self.doubts.insert(format!(
                    "{namespace} is granted {kind}, since it has one. {risk}"
                ));
            }
        }
        for default in &report.offers.defaults {
            let doubt = format!("with {default}, demarc fills in what that rule finds missing.");
            self.doubts.insert(doubt);
        }
        self.offers = report.offers.exceptions;
        Ok(())
    }
}
