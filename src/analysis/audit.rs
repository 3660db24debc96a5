//! Checks what is already in a cluster. It keeps findings, not objects.

use jiff::Timestamp;

use super::verdict::Verdict;
use crate::engine::{Audit, Cluster, Coverage};
use crate::inventory::{ClusterInventory, Repos};
use crate::policy::Policy;
use crate::source::Diagnostic;

pub struct AuditReport {
    /// By tenant, then by object.
    pub verdicts: Vec<Verdict>,
    pub errors: Vec<Diagnostic>,
}

pub async fn audit(policy: &Policy, repos: Option<&Repos>, mut live: ClusterInventory) -> AuditReport {
    let mut loops = live.loops().await;
    live.add_helm_releases(&mut loops).await;
    let kinds = live.kinds(&[policy], &[]).await;
    let mut audit =
        Audit::new(Cluster { policy, now: Timestamp::now(), loops: &loops, repos: repos.map(|it| &it.loops) });
    let mut verdicts = Vec::new();
    live.each(&kinds, |resource| {
        let manifests = repos.and_then(|repos| repos.objects.get(&resource.id)).map(Vec::as_slice).unwrap_or_default();
        verdicts.push(Verdict::in_cluster(policy, &resource.id, audit.visit(&resource, manifests)));
    })
    .await;
    let mesh_configs = if audit.needs_mesh_configs() { live.mesh_configs(&policy.root_namespace).await } else { None };
    let coverage =
        Coverage { is_complete: live.errors.is_empty(), could_list: &|kind| live.could_list(kind), mesh_configs };
    for (id, finding) in audit.finish(&coverage) {
        verdicts.push(Verdict::in_cluster(policy, &id, Vec::from_iter(finding)));
    }
    verdicts.sort_by(|a, b| (&a.tenant, &a.id).cmp(&(&b.tenant, &b.id)));
    verdicts.dedup_by(|later, first| {
        let is_same_object = later.id == first.id;
        if is_same_object {
            first.findings.append(&mut later.findings);
        }
        is_same_object
    });
    let errors = repos.into_iter().flat_map(|repos| repos.errors.clone()).chain(live.errors).collect();
    AuditReport { verdicts, errors }
}
