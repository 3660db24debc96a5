//! Whether each GitOps loop writes under an identity of its own. demarc tells writers apart only by
//! identity.

use std::collections::BTreeMap;

use kube::Client;

use super::report::Problems;
use crate::cluster::Reader;
use crate::gitops::{self, Loop, flux};
use crate::k8s::kinds::{FLUX_HELM_RELEASE, FLUX_KUSTOMIZATION};
use crate::k8s::names::service_account;
use crate::k8s::{Kind, Resource};
use crate::policy::{Policy, Zone};
use crate::text::listed;

/// For an account, the sources that are applied with it, and a loop of each.
type Accounts = BTreeMap<String, BTreeMap<String, String>>;

pub async fn check(client: &Client, policy: &Policy, report: &mut Problems) {
    let reader = Reader::new(client.clone());
    let mut accounts = Accounts::new();
    for (kind, controller) in [
        (FLUX_KUSTOMIZATION, "kustomize-controller"),
        (FLUX_HELM_RELEASE, "helm-controller"),
    ] {
        list(&reader, kind, report, |resource| {
            let Some(Loop { label, account, .. }) = gitops::read_loop(&resource) else {
                return;
            };
            let account = account.unwrap_or_else(|| format!("{controller}'s own account"));
            // A HelmRelease has no `sourceRef`, so all the releases of one namespace count as one
            // source.
            accounts
                .entry(account)
                .or_default()
                .entry(flux::source(resource.root()).join("/"))
                .or_insert(label);
        })
        .await;
    }
    for (account, loops) in &accounts {
        let is_one_tenants = service_account(account)
            .is_some_and(|(it, _)| matches!(policy.zone(it), Zone::Tenant(..)));
        let labels = listed(loops.values());
        if loops.len() > 1 && !is_one_tenants {
            let problem = format!(
                "{labels} apply different sources with {account}, so demarc takes them for one \
                 writer"
            );
            let cure = "Give each team's loop a `spec.serviceAccountName` of its own, and name \
                that in its `subjects`.";
            report.warn("shared-account", problem, cure);
        } else if service_account(account).is_some() && policy.teams_of(account).is_empty() {
            let problem =
                format!("{labels} writes as {account}, which is of no team in the policy");
            report.warn(
                "unknown-account",
                problem,
                "Add it to the `subjects` of an Authority or Tenant. If its team has left, delete \
                 the loop.",
            );
        }
    }
}

pub async fn list(
    reader: &Reader,
    kind: Kind<'_>,
    report: &mut Problems,
    each: impl FnMut(Resource<'_>),
) {
    if let Err(error) = reader.each(kind, each).await {
        let problem = format!("loops were not checked: {error:#}");
        report.warn(
            "shared-account",
            problem,
            "Run it as a user who may list them.",
        );
    }
}
