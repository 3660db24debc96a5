//! Reads what one loop is applying at this moment. A loop notes that just before it applies, so no
//! cache will do.

use std::collections::HashMap;

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{GetParams, Request};
use kube::{Api, Client};

use super::argo_projects::{self, SETTINGS, Settings};
use crate::gitops::{self, argocd, flux};
use crate::k8s::names::{account_user, is_name};
use crate::k8s::{Kind, Node, ObjectId, Resource, kinds};
use crate::policy::provenance::Provenance;

/// The commit, or a chart's version where its source has none. `None` unless `user` is the loop's
/// own account.
pub async fn revision(
    client: &Client,
    id: &ObjectId,
    user: &str,
    provenance: &Provenance,
) -> Result<Option<String>> {
    let Some(json) = get(client, id.kind(), &id.namespace, &id.name).await? else {
        return Ok(None);
    };
    if id.kind() == kinds::ARGO_APPLICATION {
        return of_application(client, &json, user, &provenance.argo_namespace).await;
    }
    let attempted = read(id.kind(), &json, |object| {
        let is_its_write = !flux::is_remote(object)
            && provenance.applies(user, id, flux::service_account_name(object));
        let revision = flux::attempted_revision(object)
            .filter(|_| is_its_write && !flux::is_rolled_back(object))?;
        Some((revision.to_owned(), flux::helm_chart(object)))
    });
    let Some((revision, chart)) = attempted else {
        return Ok(None);
    };
    let Some((namespace, name)) = chart else {
        return Ok(Some(revision));
    };
    let commit = get(client, kinds::FLUX_HELM_CHART, &namespace, &name)
        .await?
        .and_then(|json| {
            read(kinds::FLUX_HELM_CHART, &json, |chart| {
                flux::commit_of_chart(chart, &revision).map(str::to_owned)
            })
        });
    Ok(commit.or(Some(revision)))
}

pub async fn attempt(client: &Client, id: &ObjectId) -> Result<Option<gitops::Attempt>> {
    let json = get(client, id.kind(), &id.namespace, &id.name).await?;
    Ok(json.and_then(|json| {
        Some(
            gitops::read_loop(&Resource::stored(id.kind(), &json))?
                .running?
                .attempt,
        )
    }))
}

async fn of_application(
    client: &Client,
    json: &str,
    user: &str,
    home: &str,
) -> Result<Option<String>> {
    let (revision, project) = read(kinds::ARGO_APPLICATION, json, |it| {
        (
            argocd::syncing_revision(it).filter(|_| argocd::is_here(it)),
            it.text_at("spec.project").to_owned(),
        )
    });
    if revision.is_none() || user == account_user(home, argocd::ACCOUNT) {
        return Ok(revision);
    }
    let Some(own) = get(client, kinds::ARGO_PROJECT, home, &project).await? else {
        return Ok(None);
    };
    let account_in = |projects: &HashMap<String, String>, settings: &Settings| {
        read(kinds::ARGO_APPLICATION, json, |it| {
            argo_projects::impersonated(it, settings, |name| Some(projects.get(name)?.as_str()))
        })
    };
    let mut projects: HashMap<String, String> = HashMap::from([(project, own.clone())]);
    // The project's own accounts come first, and save the further requests.
    let mut account: Option<String> = account_in(&projects, &Settings::new());
    if account.is_none() {
        let settings = Api::<ConfigMap>::namespaced(client.clone(), home)
            .get_opt(SETTINGS)
            .await;
        let settings = settings.with_context(|| format!("cannot read {SETTINGS}"))?;
        let settings: Settings = settings.and_then(|map| map.data).unwrap_or_default();
        for name in argo_projects::inherited_by(&own, &settings) {
            let global = get(client, kinds::ARGO_PROJECT, home, &name).await?;
            projects.extend(global.map(|json| (name, json)));
        }
        account = account_in(&projects, &settings);
    }
    Ok(revision.filter(|_| account.as_deref() == Some(user)))
}

/// Parses an object for one look at it. A parsed object cannot be held across an `await`.
fn read<T>(kind: Kind<'_>, json: &str, look: impl FnOnce(Node<'_>) -> T) -> T {
    look(Resource::stored(kind, json).root())
}

/// One object as JSON, if it exists. Discovery would cost a second request, so the versions are
/// fixed.
async fn get(
    client: &Client,
    kind: Kind<'_>,
    namespace: &str,
    name: &str,
) -> Result<Option<String>> {
    if !is_name(namespace) || !is_name(name) {
        return Ok(None);
    }
    let version = match kind {
        kinds::FLUX_HELM_RELEASE => "v2",
        kinds::ARGO_APPLICATION | kinds::ARGO_PROJECT => "v1alpha1",
        _ => "v1",
    };
    let path = format!(
        "/apis/{}/{version}/namespaces/{namespace}/{}",
        kind.group,
        kind.plural()
    );
    match client
        .request_text(Request::new(path).get(name, &GetParams::default())?)
        .await
    {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        read => read
            .map(Some)
            .with_context(|| format!("cannot read the {}", kind.name)),
    }
}
