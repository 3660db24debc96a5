//! Checks what is already in a cluster. It keeps findings, not objects.

use crate::k8s::Resource;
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

pub async fn audit(policy: &Policy, repos: Option<&Repos>, mut cluster: ClusterInventory) -> AuditReport {
    let mut loops = cluster.loops().await;
    cluster.add_helm_releases(&mut loops).await;
    let kinds = cluster.kinds(&[policy], &[]).await;
    let mut audit =
        Audit::new(Cluster { policy, now: Timestamp::now(), loops: &loops, repos: repos.map(|it| &it.loops) });
    let mut verdicts = Vec::new();
    let visit = |resource: Resource<'_>| {
        let manifests = repos.and_then(|repos| repos.objects.get(&resource.id)).map(Vec::as_slice).unwrap_or_default();
        verdicts.push(Verdict::in_cluster(policy, &resource.id, audit.visit(&resource, manifests)));
    };
    cluster.each(&kinds, visit).await;
    let mesh_configs =
        if audit.needs_mesh_configs() { cluster.mesh_configs(&policy.root_namespace).await } else { None };
    let coverage =
        Coverage { is_complete: cluster.errors.is_empty(), could_list: &|kind| cluster.could_list(kind), mesh_configs };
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
    let errors = repos.into_iter().flat_map(|repos| repos.errors.clone()).chain(cluster.errors).collect();
    AuditReport { verdicts, errors }
}
