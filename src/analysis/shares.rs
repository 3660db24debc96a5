//! Divides an audit of the whole estate among the tenants, so that the cluster is read only once.

use std::collections::BTreeMap;

use super::audience::Audience;
use super::audit::AuditReport;
use super::verdict::Verdict;
use crate::gitops::Loops;
use crate::inventory::secrets::is_secret;

/// The verdicts that the audience's tenant may read, by namespace. The audit must have had no
/// repositories, since its messages would name their files.
pub fn of_tenant(
    audience: &Audience<'_>,
    audit: &AuditReport,
    loops: &Loops,
) -> BTreeMap<String, Vec<Verdict>> {
    let mut shares: BTreeMap<String, Vec<Verdict>> = BTreeMap::new();
    let Some((team, _)) = audience.only() else {
        return shares;
    };
    let is_own = |verdict: &&Verdict| verdict.tenant.as_ref() == Some(&team.name);
    for verdict in audit.verdicts.iter().filter(is_own) {
        let id = &verdict.id;
        let Some(count) = audit.of_objects.get(id) else {
            continue;
        };
        let mut findings = Vec::from_iter(verdict.findings().take(*count).cloned());
        // The object is gone by now, so a name is withheld even if the object itself has it.
        audience.reword(&mut findings, "", loops);
        // A namespace's viewers may read this, and may not read its Secrets.
        for finding in findings.iter_mut().filter(|_| is_secret(id)) {
            finding.message = "`demarc check` says what is wrong here.".to_owned();
        }
        let share = shares.entry(id.namespace.clone()).or_default();
        share.push(Verdict::in_cluster(audience.policy, id, findings));
    }
    shares
}
