//! Checks what is already in a cluster. It keeps findings, not objects.

use std::collections::HashMap;

use jiff::Timestamp;

use super::audience::{ANOTHER_TENANT, Audience, Place, WITHHELD};
use super::rehearsal;
use super::rehearsal::offers::Offers;
use super::together::{Moves, Together};
use super::trespass;
use super::verdict::Verdict;
use super::writers::{NamedWriter, Writers};
use crate::baseline::Survey;
use crate::engine::{Action, Audit, Cluster, Coverage, Finding, Grantee};
use crate::gitops::Loops;
use crate::inventory::{ClusterInventory, Repos};
use crate::k8s::{Kind, ObjectId, Resource, kinds};
use crate::mesh::relative;
use crate::policy::Policy;
use crate::source::Diagnostic;

pub struct AuditReport {
    /// The verdicts, sorted by tenant, then by object.
    pub verdicts: Vec<Verdict>,
    /// What would admit the objects that are refused.
    pub offers: Offers,
    pub errors: Vec<Diagnostic>,
    /// For each stored object, how many of its verdict's first findings a tenant's audit has too.
    pub of_objects: HashMap<ObjectId, usize>,
}

/// Both ask the same of each object, so "would be refused" means the same in both.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It reports all that is wrong with the cluster.
    Audit,
    /// It fails only for a write that would be refused, and for a writer that cannot be told.
    Rehearsal,
}

/// Audits the cluster under the policy as it is.
pub async fn audit(
    audience: &Audience<'_>,
    repos: Option<&Repos>,
    cluster: ClusterInventory,
) -> AuditReport {
    audit_for(Purpose::Audit, audience, repos, cluster, &[]).await
}

/// Checks each object as though its real writers edited it, and created it again.
pub async fn audit_for(
    purpose: Purpose,
    audience: &Audience<'_>,
    repos: Option<&Repos>,
    mut cluster: ClusterInventory,
    named: &[NamedWriter],
) -> AuditReport {
    let loops = loops(&mut cluster).await;
    let writers = Writers::read(&cluster, loops, audience.policy, named).await;
    run(audience, repos, cluster, &writers, purpose).await
}

/// A finding of a rehearsal and its writer, who is not named if it is another tenant's.
fn without_user(
    audience: &Audience<'_>,
    mut finding: Finding,
    user: Option<String>,
) -> (Finding, Option<String>) {
    match user {
        Some(user) if !audience.sees_user(&user) => {
            // The message goes on to list the namespaces that the writer does have.
            finding.message = if finding.rule == trespass::RULE {
                format!("{ANOTHER_TENANT} writes this, and may not write in this namespace.")
            } else {
                finding.message.replace(&user, WITHHELD)
            };
            (finding, Some(WITHHELD.to_owned()))
        }
        user => (finding, user),
    }
}

async fn loops(cluster: &mut ClusterInventory) -> Loops {
    let mut loops = cluster.loops().await;
    cluster.add_helm_releases(&mut loops).await;
    loops
}

pub(super) async fn run(
    audience: &Audience<'_>,
    repos: Option<&Repos>,
    mut cluster: ClusterInventory,
    writers: &Writers,
    purpose: Purpose,
) -> AuditReport {
    let (policy, loops) = (audience.policy, &writers.loops);
    let is_rehearsal = purpose == Purpose::Rehearsal;
    // Istio's ConfigMaps have no content rule, but are the platform's to write.
    let guarded: &[Kind] = if is_rehearsal {
        &[kinds::CONFIG_MAP]
    } else {
        &[]
    };
    let kinds = cluster.kinds(&[policy], guarded).await;
    let now = Timestamp::now();
    let mut audit = Audit::new(Cluster {
        policy,
        now,
        loops,
        repos: repos.map(|it| &it.loops),
    });
    let mut verdicts = Vec::new();
    let mut offers = Offers::default();
    // The authors of the objects that are judged again at the end, beside their relatives.
    let mut authors: HashMap<ObjectId, Grantee> = HashMap::new();
    let mut survey = Survey::default();
    // In a rehearsal a denial is of a write, and what only an audit finds refuses none.
    let ceiling = if is_rehearsal {
        Action::Warn
    } else {
        Action::Deny
    };
    let capped = |finding: Finding| Finding {
        action: finding.action.min(ceiling),
        ..finding
    };
    let mut together = Together::default();
    let visit = |resource: Resource<'_>| {
        together.add(&resource);
        if audience.place(&resource.id.namespace) != Place::Own {
            return;
        }
        survey.add(&resource);
        if guarded.contains(&resource.id.kind()) && is_of_no_concern(policy, &resource) {
            return;
        }
        let mut rehearsal = rehearsal::rehearse(policy, writers, &resource, now);
        if is_rehearsal {
            offers.add(audience, &resource.id, &rehearsal.parts);
            if relative::KINDS.contains(&resource.id.kind())
                && let Some(author) = Offers::author(audience, &resource.id, &rehearsal.parts)
            {
                authors.insert(resource.id.clone(), author);
            }
            rehearsal.reword_for_enforce();
        } else {
            rehearsal.reword_for_audit(policy, &resource, now);
        }
        let (mut findings, users): (Vec<_>, Vec<_>) = rehearsal
            .findings()
            .into_iter()
            .map(|(finding, user)| without_user(audience, finding, user))
            .unzip();
        let manifests = repos
            .and_then(|repos| repos.objects.get(&resource.id))
            .map(Vec::as_slice)
            .unwrap_or_default();
        let of_admission = findings.len();
        audit.visit(&resource, manifests, &mut findings);
        let of_audit = findings.split_off(of_admission);
        findings.extend(of_audit.into_iter().map(capped));
        audience.reword(&mut findings, resource.json, loops);
        let mut verdict = Verdict::in_cluster(policy, &resource.id, findings);
        for (located, user) in verdict.findings.iter_mut().zip(users) {
            located.writer = user;
        }
        verdicts.push(verdict);
    };
    cluster.each(&kinds, visit).await;
    let moves = if is_rehearsal {
        Moves::Possible
    } else {
        Moves::Forced
    };
    for (id, mut findings) in together.findings(audience, loops, moves, now) {
        for denial in findings.iter_mut().filter(|it| it.action == Action::Deny) {
            rehearsal::mark_as_of_recreation(denial);
            if let Some(author) = authors.get(&id) {
                offers.add_whole(author, &id, denial);
            }
        }
        verdicts.push(Verdict::in_cluster(policy, &id, findings));
    }
    super::unfounded::drop_from(&mut verdicts, &cluster.sight);
    let mut of_objects: HashMap<ObjectId, usize> = HashMap::new();
    for verdict in &verdicts {
        *of_objects.entry(verdict.id.clone()).or_default() += verdict.findings.len();
    }
    // What shows only at the end is about the baseline and the policy's documents. Those are the
    // platform's, and name other tenants.
    if audience.only().is_none() {
        cluster.finish_survey(&mut survey, &kinds).await;
        survey.appliers = writers.loop_users.appliers(loops);
        let root = &policy.root_namespace;
        let errors_before = cluster.errors.len();
        survey.set_mesh_configs(cluster.mesh_configs(root).await);
        // Where a Sidecar limits egress and nothing is in ambient mode, no denial depends on the
        // MeshConfig, and the survey's warning that it was not read is enough.
        let sidecar = survey.default_sidecar(root);
        if !survey.has_ambient() && sidecar.is_some_and(|it| it.is_registry_only.is_some()) {
            cluster.errors.truncate(errors_before);
        }
        let coverage = Coverage {
            is_complete: cluster.errors.is_empty(),
            survey: &survey,
        };
        for (id, finding) in audit.finish(&coverage) {
            verdicts.push(Verdict::in_cluster(
                policy,
                &id,
                Vec::from_iter(finding.map(capped)),
            ));
        }
    }
    verdicts.sort_by(|a, b| (&a.tenant, &a.id).cmp(&(&b.tenant, &b.id)));
    verdicts.dedup_by(|later, first| {
        let is_same_object = later.id == first.id;
        if is_same_object {
            first.findings.append(&mut later.findings);
        }
        is_same_object
    });
    let errors = repos
        .into_iter()
        .flat_map(|repos| repos.errors.clone())
        .chain(cluster.errors)
        .collect();
    AuditReport {
        verdicts,
        offers: offers.merged(),
        errors,
        of_objects,
    }
}

/// Whether no claim is on the object, and no Rule or integration reads its kind.
fn is_of_no_concern(policy: &Policy, resource: &Resource<'_>) -> bool {
    policy.claims_on(resource).is_empty()
        && !policy
            .further_kinds()
            .any(|kind| kind == resource.id.kind())
}
