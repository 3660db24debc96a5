//! What is wrong with an installation, and how to put it right. It changes nothing.

mod argo;
mod baseline;
mod coverage;
mod flux;
mod installation;
mod istio;
mod loops;
mod network;
mod report;
mod running;
mod trust;
mod versions;

use crate::cluster::registration::scope;
use anyhow::Context;
use kube::api::DynamicObject;
use serde::Deserialize;

use self::report::Problems;
use crate::cluster::registration::names::ResourceNames;
use crate::cluster::registration::{self, CONFIGURATIONS, REGISTRATION, WebhookEntry};
use crate::cluster::{Access, Reader};
use crate::inventory::ClusterInventory;
use crate::policy::Policy;
use crate::source::Diagnostic;

pub async fn examine(
    policy: &Policy,
    access: &Access,
    tls_secret: Option<&(String, String)>,
) -> anyhow::Result<Vec<Diagnostic>> {
    let client = access.client().await?;
    let names = ResourceNames::discover(policy, client.clone()).await?;
    let mut report = Problems::default();
    let mut webhooks = Vec::new();
    for (phase, kind) in CONFIGURATIONS {
        let found = registration::configurations(&client, kind)
            .get_opt(REGISTRATION)
            .await;
        let found = found.with_context(|| format!("cannot read {kind} {REGISTRATION}"))?;
        let registered = found.map(entries).transpose()?;
        let is_minimal = registered.as_deref().is_some_and(coverage::is_minimal);
        coverage::check(
            policy,
            scope::scopes(policy, &names, phase, is_minimal),
            (phase, kind),
            registered.as_deref(),
            &mut report,
        );
        webhooks.extend(registered.into_iter().flatten());
    }
    let reader = Reader::new(client.clone());
    coverage::check_groups(reader.groups().await?, &webhooks, &mut report);
    versions::check(&reader, policy, &mut report).await;
    trust::check(&client, &webhooks, tls_secret, &mut report).await;
    running::check(&client, policy, &mut report).await;
    installation::check(&client, policy, &mut report).await;
    istio::check(&reader, policy, &mut report).await;
    flux::check(&reader, policy, &mut report).await;
    network::check(&reader, policy, &mut report).await;
    loops::check(&client, policy, &mut report).await;
    argo::check(&client, policy, &mut report).await;
    let inventory = ClusterInventory::connect(access, drop).await?;
    baseline::check(inventory, policy, &mut report).await;
    Ok(report.0)
}

/// The webhooks of a configuration.
fn entries(found: DynamicObject) -> serde_json::Result<Vec<WebhookEntry>> {
    found
        .data
        .get("webhooks")
        .map_or(Ok(Vec::new()), Vec::<WebhookEntry>::deserialize)
}
