//! Whether each GitOps loop writes under an identity of its own. demarc can tell apart nothing else.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::ConfigMap;
use kube::{Api, Client};
use serde_json::Value;

use super::Report;
use crate::cluster::Reader;
use crate::inventory::{Loop, argo_sources};
use crate::json::text;
use crate::k8s::Kind;
use crate::k8s::kinds::{ARGO_APPLICATION, FLUX_HELM_RELEASE, FLUX_KUSTOMIZATION};
use crate::policy::{Policy, Zone, service_account};
use crate::source::Severity;
use crate::text::listed;

/// For an account, the sources that are applied with it, and a loop of each.
type Accounts = BTreeMap<String, BTreeMap<String, String>>;

pub async fn check(client: &Client, policy: &Policy, report: &mut Report) {
    let (reader, mut accounts) = (Reader::new(client.clone()), Accounts::new());
    for (kind, controller) in [(FLUX_KUSTOMIZATION, "kustomize-controller"), (FLUX_HELM_RELEASE, "helm-controller")] {
        for one in list(&reader, kind, report).await {
            let (Loop { label, account, .. }, namespace) = (Loop::read(kind, &one), text(&one, "/metadata/namespace"));
            let account = account.unwrap_or_else(|| format!("{controller}'s own account"));
            // One team's releases come from many charts, so their namespace is the better sign of whose they are.
            let source_namespace =
                Some(text(&one, "/spec/sourceRef/namespace")).filter(|it| !it.is_empty()).unwrap_or(namespace);
            let source = format!("{source_namespace}/{}", text(&one, "/spec/sourceRef/name"));
            accounts.entry(account).or_default().entry(source).or_insert(label);
        }
    }
    for (account, loops) in &accounts {
        let is_one_tenants =
            service_account(account).is_some_and(|(it, _)| matches!(policy.zone(it), Zone::Tenant(..)));
        if loops.len() > 1 && !is_one_tenants {
            let problem = format!(
                "{} apply different sources with {account}, so demarc takes them for one writer",
                listed(loops.values())
            );
            report.add(
                Severity::Warning,
                "shared-account",
                problem,
                "Give each team's loop a `spec.serviceAccountName` of its own, and name that in its `subjects`.",
            );
        } else if service_account(account).is_some() && policy.teams_of(account).is_empty() {
            let problem = format!("{} writes as {account}, which is of no team in the policy", listed(loops.values()));
            report.add(
                Severity::Warning,
                "unknown-account",
                problem,
                "Add it to the `subjects` of an Authority or Tenant.",
            );
        }
    }
    check_argo(client, &list(&reader, ARGO_APPLICATION, report).await, report).await;
}

async fn check_argo(client: &Client, applications: &[Value], report: &mut Report) {
    let sources = applications.iter().flat_map(argo_sources);
    let repositories: BTreeSet<&str> =
        sources.filter(|source| source.get("chart").is_none()).map(|source| text(source, "/repoURL")).collect();
    if repositories.len() < 2 {
        return;
    }
    let home = |one: &'_ Value| {
        Some(text(one, "/status/controllerNamespace"))
            .filter(|it| !it.is_empty())
            .unwrap_or(text(one, "/metadata/namespace"))
            .to_owned()
    };
    for namespace in applications.iter().map(home).collect::<BTreeSet<_>>() {
        let config = Api::<ConfigMap>::namespaced(client.clone(), &namespace)
            .get("argocd-cm")
            .await
            .ok()
            .and_then(|map| map.data);
        if config
            .is_none_or(|data| data.get("application.sync.impersonation.enabled").is_none_or(|value| value != "true"))
        {
            let problem = format!(
                "Argo CD in {namespace} shows no sign of impersonation, so it applies {} as one writer",
                listed(&repositories)
            );
            let cure = "Set application.sync.impersonation.enabled in argocd-cm, and destinationServiceAccounts in each AppProject.";
            report.add(Severity::Warning, "shared-account", problem, cure);
        }
    }
}

async fn list(reader: &Reader, kind: Kind<'_>, report: &mut Report) -> Vec<Value> {
    reader.values(kind).await.unwrap_or_else(|error| {
        report.add(
            Severity::Warning,
            "shared-account",
            format!("loops were not checked: {error:#}"),
            "Run it as a user who may list them.",
        );
        Vec::new()
    })
}
