//! Whether each GitOps loop writes under an identity of its own. demarc tells writers apart only by identity.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::ConfigMap;
use kube::{Api, Client};

use super::report::Report;
use crate::cluster::Reader;
use crate::gitops::{self, Loop, argocd, flux};
use crate::k8s::kinds::{ARGO_APPLICATION, FLUX_HELM_RELEASE, FLUX_KUSTOMIZATION};
use crate::k8s::names::service_account;
use crate::k8s::{Kind, Resource};
use crate::policy::{Policy, Zone};
use crate::text::{listed, non_empty};

/// For an account, the sources that are applied with it, and a loop of each.
type Accounts = BTreeMap<String, BTreeMap<String, String>>;

pub async fn check(client: &Client, policy: &Policy, report: &mut Report) {
    let (reader, mut accounts) = (Reader::new(client.clone()), Accounts::new());
    for (kind, controller) in [(FLUX_KUSTOMIZATION, "kustomize-controller"), (FLUX_HELM_RELEASE, "helm-controller")] {
        list(&reader, kind, report, |resource| {
            let Some(Loop { label, account, .. }) = gitops::read_loop(&resource) else { return };
            let account = account.unwrap_or_else(|| format!("{controller}'s own account"));
            // A HelmRelease has no `sourceRef`, so all the releases of one namespace count as one source.
            accounts.entry(account).or_default().entry(flux::source(resource.root()).join("/")).or_insert(label);
        })
        .await;
    }
    for (account, loops) in &accounts {
        let is_one_tenants =
            service_account(account).is_some_and(|(it, _)| matches!(policy.zone(it), Zone::Tenant(..)));
        let labels = listed(loops.values());
        if loops.len() > 1 && !is_one_tenants {
            let problem =
                format!("{labels} apply different sources with {account}, so demarc takes them for one writer");
            let cure = "Give each team's loop a `spec.serviceAccountName` of its own, and name that in its `subjects`.";
            report.warn("shared-account", problem, cure);
        } else if service_account(account).is_some() && policy.teams_of(account).is_empty() {
            let problem = format!("{labels} writes as {account}, which is of no team in the policy");
            report.warn("unknown-account", problem, "Add it to the `subjects` of an Authority or Tenant.");
        }
    }
    check_argo(&reader, report).await;
}

async fn check_argo(reader: &Reader, report: &mut Report) {
    let (mut repositories, mut namespaces) = (BTreeSet::new(), BTreeSet::new());
    list(reader, ARGO_APPLICATION, report, |application| {
        let in_git = argocd::sources(application.root()).filter(|source| !source.peek("chart").exists());
        repositories.extend(in_git.map(|source| source.text_at("repoURL").to_owned()));
        let home = non_empty(application.root().text_at("status.controllerNamespace"));
        namespaces.insert(home.unwrap_or(&application.id.namespace).to_owned());
    })
    .await;
    if repositories.len() < 2 {
        return;
    }
    for namespace in namespaces {
        let config = Api::<ConfigMap>::namespaced(reader.client.clone(), &namespace).get("argocd-cm").await;
        let data = config.ok().and_then(|map| map.data).unwrap_or_default();
        if data.get("application.sync.impersonation.enabled").is_none_or(|value| value != "true") {
            let all = listed(&repositories);
            let problem =
                format!("Argo CD in {namespace} shows no sign of impersonation, so it applies {all} as one writer");
            let cure = "Set application.sync.impersonation.enabled in argocd-cm, and destinationServiceAccounts in each AppProject.";
            report.warn("shared-account", problem, cure);
        }
    }
}

async fn list(reader: &Reader, kind: Kind<'_>, report: &mut Report, each: impl FnMut(Resource<'_>)) {
    if let Err(error) = reader.each(kind, each).await {
        let problem = format!("loops were not checked: {error:#}");
        report.warn("shared-account", problem, "Run it as a user who may list them.");
    }
}
