//! Whether the cluster has the baseline. The comparison is the audit's own.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::report::Problems;
use crate::baseline::{Survey, has_name_grant};
use crate::engine::{Audit, Cluster, Coverage};
use crate::gitops::Loops;
use crate::inventory::ClusterInventory;
use crate::k8s::ObjectId;
use crate::policy::Policy;
use crate::text::listed;

pub async fn check(mut cluster: ClusterInventory, policy: &Policy, report: &mut Problems) {
    let mut survey = Survey::default();
    cluster.finish_survey(&mut survey, &[]).await;
    survey.set_mesh_configs(cluster.mesh_configs(&policy.root_namespace).await);
    let audit = Audit::new(Cluster {
        policy,
        now: Timestamp::now(),
        loops: &Loops::default(),
        repos: None,
    })
    .finish(&Coverage {
        is_complete: false,
        survey: &survey,
    });
    // By rule and message: the objects, since many namespaces often lack the same.
    let mut problems: BTreeMap<(&'static str, String), Vec<ObjectId>> = BTreeMap::new();
    for (id, finding) in audit {
        if let Some(finding) = finding
            && finding.rule.starts_with("baseline/")
            && finding.exception.is_none()
        {
            let objects = problems.entry((finding.rule, finding.message)).or_default();
            objects.push(id);
        }
    }
    for ((rule, message), objects) in problems {
        let (problem, cure) = message.rsplit_once(". ").unwrap_or((&message, EXPLAINED));
        report.warn(rule, format!("{}: {problem}", listed(objects)), cure);
    }
    open_egress(policy, report);
}

const EXPLAINED: &str = "`demarc explain` describes this rule.";

fn open_egress(policy: &Policy, report: &mut Problems) {
    for team in policy.teams() {
        if team.tenant.as_ref().is_some_and(has_name_grant) {
            let problem = format!(
                "tenant {} is granted names, which a NetworkPolicy cannot tell apart, so a pod of \
                 its that gets round its proxy reaches every public address",
                team.name
            );
            let cure = "To close that, grant addresses instead, or take the names out of `egress` \
                and route them through an egress gateway that is among its `dependencies`.";
            report.note("open-egress", problem, cure);
        }
    }
}
