//! Whether the cluster has the baseline. The comparison is the audit's own.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::report::Problems;
use crate::baseline::{Plan, Survey, has_name_grant};
use crate::engine::{Action, Audit, Cluster, Coverage};
use crate::gitops::Loops;
use crate::inventory::{ClusterInventory, Installed, LoopUsers};
use crate::k8s::ObjectId;
use crate::policy::Policy;
use crate::text::listed;

pub async fn check(mut cluster: ClusterInventory, policy: &Policy, report: &mut Problems) {
    let mut survey = Survey::default();
    cluster.finish_survey(&mut survey, &[]).await;
    survey.set_mesh_configs(cluster.mesh_configs(&policy.root_namespace).await);
    let loops = cluster.loops().await;
    let installed = Installed::read(&cluster).await;
    let users = LoopUsers::read(&cluster.reader, &loops, &installed, &policy.provenance).await;
    survey.appliers = users.appliers(&loops);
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
    // By rule, whether it is an error, and message: the objects, since many namespaces often lack
    // the same.
    let mut problems: BTreeMap<(&'static str, bool, String), Vec<ObjectId>> = BTreeMap::new();
    for (id, finding) in audit {
        if let Some(finding) = finding
            && finding.rule.starts_with("baseline/")
            && finding.exception.is_none()
        {
            // In ambient mode, the rules about egress and ServiceEntries hold only with the baseline.
            let is_error = finding.action == Action::Deny && survey.has_ambient();
            let key = (finding.rule, is_error, finding.message);
            problems.entry(key).or_default().push(id);
        }
    }
    for ((rule, is_error, message), objects) in problems {
        let (problem, cure) = message.rsplit_once(". ").unwrap_or((&message, EXPLAINED));
        let problem = format!("{}: {problem}", listed(objects));
        if is_error {
            report.error(rule, problem, cure);
        } else {
            report.warn(rule, problem, cure);
        }
    }
    open_egress(&survey.plan(policy), report);
}

const EXPLAINED: &str = "`demarc explain` describes this rule.";

/// Names the tenants whose sidecars are all that holds them to their names. In ambient mode the
/// egress waypoint does that.
fn open_egress(plan: &Plan<'_>, report: &mut Problems) {
    for team in plan.policy.teams() {
        let mut scopes = plan.scopes.values().filter(|it| it.team.id == team.id);
        let has_sidecars = !plan.has_ambient_tenants || scopes.any(|it| it.may_have_sidecars);
        if has_sidecars && team.tenant.as_ref().is_some_and(has_name_grant) {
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
