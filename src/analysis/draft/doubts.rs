//! Rehearses a draft, and lists what it would refuse for a person to decide.

use std::collections::{BTreeMap, BTreeSet};

use super::Draft;
use crate::analysis::audience::Audience;
use crate::analysis::audit::{self, Purpose};
use crate::analysis::rehearsal::UNTOLD;
use crate::analysis::writers::Writers;
use crate::engine::{self, Action, DefaultOffer, RULES};
use crate::inventory::ClusterInventory;
use crate::k8s::Kind;
use crate::mesh::Host;
use crate::policy::Policy;
use crate::text::{counted, listed, one_line};

const METADATA_SERVICE: &str = "169.254.169.254";

/// The writes that one rule refuses for one field.
#[derive(Default)]
struct Refusals {
    writers: BTreeSet<String>,
    objects: BTreeSet<String>,
    example: String,
}

impl Draft {
    /// Adds a doubt for each thing that `policy`, which is this draft's, would refuse if enforced.
    pub async fn rehearse(
        &mut self,
        mut policy: Policy,
        cluster: ClusterInventory,
        writers: &Writers,
    ) -> anyhow::Result<()> {
        // This lifts the Mesh's `mode`, and leaves advisory rules as they are.
        engine::enforce(&mut policy, |_| false);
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
        // By rule and field.
        let mut refused: BTreeMap<_, Refusals> = BTreeMap::new();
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
                let field = finding.path.to_string().replace(char::is_numeric, "");
                let group = refused.entry((finding.rule, field)).or_default();
                if group.objects.is_empty() {
                    group.example = format!("In {}: {finding}", verdict.id);
                }
                group.objects.insert(verdict.id.to_string());
                group.writers.insert(writer.to_owned());
            }
        }
        for group in refused.into_values() {
            self.doubts.insert(format!(
                "`enforce` would refuse {} on {}. {}",
                listed(group.writers),
                listed(group.objects),
                group.example
            ));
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
                    "The cluster does not say who is behind {keys}. {cure}"
                ))
                .into_owned(),
            );
        }
        self.doubt_unread_kinds();
        self.doubt_metadata_service();
        for (default, documents) in DefaultOffer::places(&report.offers.defaults) {
            self.doubts.insert(format!(
                "With `{default}` in the `rules` of {}, demarc fills in what that rule finds missing.",
                documents.join(", ")
            ));
        }
        self.offers = report.offers.exceptions;
        Ok(())
    }

    fn doubt_metadata_service(&mut self) {
        let service = Host::parse(METADATA_SERVICE);
        let mut names: Vec<&str> = Vec::new();
        for (name, tenant) in &self.tenants {
            if tenant
                .egress
                .iter()
                .any(|it| Host::parse(it).covers(&service))
            {
                names.push(name);
            }
        }
        if !names.is_empty() {
            self.doubts.insert(format!(
                "The `egress` of {} has {METADATA_SERVICE}, where a cloud may hand out the node's \
                 credentials. Remove it, unless those workloads need it.",
                listed(names)
            ));
        }
    }

    fn doubt_unread_kinds(&mut self) {
        let mut grantees: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (name, tenant) in &self.tenants {
            for kind in &tenant.kinds {
                let parsed = Kind::parse(kind);
                if !RULES.iter().any(|rule| rule.spec.kinds.contains(&parsed)) {
                    grantees.entry(kind).or_default().push(name);
                }
            }
        }
        for (kind, names) in grantees {
            self.doubts.insert(format!(
                "{kind} is granted to {}, for the objects that are there. No rule reads that \
                 kind, so a tenant can write anything into one.",
                listed(names)
            ));
        }
    }
}
