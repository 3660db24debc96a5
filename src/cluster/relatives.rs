//! Reads the relatives in one namespace as they are at this moment.

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
use kube::Client;
use kube::api::{ListParams, Request};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::engine::Query;
use crate::k8s::names::is_name;
use crate::k8s::{Kind, Resource, kinds};
use crate::mesh::relative::Relative;

#[derive(Deserialize)]
struct List<'a> {
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
}

pub async fn read(client: &Client, query: &Query) -> Result<Vec<Relative>> {
    anyhow::ensure!(is_name(&query.namespace), "the namespace has no valid name");
    let lists = query
        .kinds
        .iter()
        .map(|kind| list(client, *kind, &query.namespace));
    Ok(try_join_all(lists).await?.concat())
}

/// Discovery would cost a second request, and each of these kinds is served as `v1`.
async fn list(client: &Client, kind: Kind<'_>, namespace: &str) -> Result<Vec<Relative>> {
    let root = if kind.group.is_empty() {
        "/api".to_owned()
    } else {
        format!("/apis/{}", kind.group)
    };
    let (path, params) = if kind == kinds::NAMESPACE {
        let params = ListParams::default().fields(&format!("metadata.name={namespace}"));
        (format!("{root}/v1/namespaces"), params)
    } else {
        let path = format!("{root}/v1/namespaces/{namespace}/{}", kind.plural());
        (path, ListParams::default())
    };
    let text = match client.request_text(Request::new(path).list(&params)?).await {
        Err(kube::Error::Api(status)) if status.code == 404 => return Ok(Vec::new()),
        read => read.with_context(|| format!("cannot list {kind}"))?,
    };
    let list: List<'_> = serde_json::from_str(&text)?;
    let resources = list
        .items
        .iter()
        .map(|item| Resource::stored(kind, item.get()));
    Ok(resources
        .filter_map(|resource| Relative::for_rules(&resource))
        .collect())
}
