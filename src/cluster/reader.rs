//! Lists the objects of a kind a page at a time. kube's `Api` would build a tree of every page, so
//! they stay text.

use anyhow::{Context, Result};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroup, ListMeta};
use kube::Client;
use kube::api::{ListParams, Request};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::OnceCell;

use crate::k8s::{Kind, Resource};

const PAGE: u32 = 500;

/// The field selector for pods that have neither succeeded nor failed.
pub const UNFINISHED_PODS: &str = "status.phase!=Succeeded,status.phase!=Failed";

pub struct Reader {
    pub client: Client,
    groups: OnceCell<Vec<APIGroup>>,
}

/// A kind, as the cluster serves it.
#[derive(Clone)]
pub struct Served {
    pub kind: String,
    pub group: String,
    pub api_version: String,
    pub plural: String,
    /// Whether any version of the kind has a `scale` subresource.
    pub has_scale: bool,
}

impl Served {
    pub fn core(kind: Kind<'_>) -> Self {
        let (kind, plural) = (kind.name.to_owned(), kind.plural());
        Self {
            kind,
            group: String::new(),
            api_version: "v1".to_owned(),
            plural,
            has_scale: false,
        }
    }

    pub fn kind(&self) -> Kind<'_> {
        Kind {
            name: &self.kind,
            group: &self.group,
        }
    }

    pub fn version(&self) -> &str {
        self.api_version.rsplit('/').next().unwrap_or_default()
    }

    fn path(&self) -> String {
        format!(
            "/{}/{}/{}",
            if self.group.is_empty() { "api" } else { "apis" },
            self.api_version,
            self.plural
        )
    }
}

#[derive(Deserialize)]
struct Page<'a> {
    metadata: ListMeta,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

impl Reader {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            groups: OnceCell::new(),
        }
    }

    pub async fn groups(&self) -> Result<&[APIGroup]> {
        let read = async || self.client.list_api_groups().await.map(|list| list.groups);
        Ok(self
            .groups
            .get_or_try_init(read)
            .await
            .context("cannot read the cluster's API groups")?)
    }

    /// Each kind of a group that can be listed, in the best version that has it.
    pub async fn kinds_of(&self, group: &str) -> Result<Vec<Served>> {
        let known = self
            .groups()
            .await?
            .iter()
            .filter(|it| it.name == group)
            .flat_map(|it| &it.versions);
        let versions: Vec<&str> = if group.is_empty() {
            vec!["v1"]
        } else {
            known.map(|it| it.group_version.as_str()).collect()
        };
        let mut served: Vec<Served> = Vec::new();
        for api_version in versions {
            let resources = match group {
                "" => self.client.list_core_api_resources(api_version).await,
                _ => self.client.list_api_group_resources(api_version).await,
            };
            let resources = resources
                .with_context(|| format!("cannot discover {api_version}"))?
                .resources;
            for resource in resources
                .iter()
                .filter(|it| it.verbs.iter().any(|verb| verb == "list"))
            {
                let has_scale = resources
                    .iter()
                    .any(|it| it.name.strip_suffix("/scale") == Some(&resource.name));
                match served.iter_mut().find(|known| known.kind == resource.kind) {
                    Some(known) => known.has_scale |= has_scale,
                    None => served.push(Served {
                        kind: resource.kind.clone(),
                        group: group.to_owned(),
                        api_version: api_version.to_owned(),
                        plural: resource.name.clone(),
                        has_scale,
                    }),
                }
            }
        }
        Ok(served)
    }

    /// The kind as the cluster serves it, if it does.
    pub async fn find(&self, kind: Kind<'_>) -> Result<Option<Served>> {
        Ok(self
            .kinds_of(kind.group)
            .await?
            .into_iter()
            .find(|served| served.kind == kind.name))
    }

    /// Calls `each` with every object, in all namespaces.
    pub async fn list(
        &self,
        served: &Served,
        params: ListParams,
        only_metadata: bool,
        mut each: impl FnMut(Resource<'_>),
    ) -> Result<()> {
        let mut params = params.limit(PAGE);
        let request = Request::new(served.path());
        loop {
            let request = if only_metadata {
                request.list_metadata(&params)
            } else {
                request.list(&params)
            }?;
            let text = self
                .client
                .request_text(request)
                .await
                .with_context(|| format!("cannot list {}", served.kind()))?;
            let page: Page = serde_json::from_str(&text)
                .with_context(|| format!("cannot read the list of {}", served.kind()))?;
            page.items
                .into_iter()
                .flatten()
                .for_each(|item| each(Resource::stored(served.kind(), item.get())));
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(());
            }
        }
    }

    /// Each version in the CRD of a custom kind.
    pub async fn crd_versions(&self, served: &Served) -> Result<Vec<Value>> {
        let name = format!("{}.{}", served.plural, served.group);
        let crds = Request::new("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
        let crd = self
            .client
            .request::<Value>(crds.get(&name, &Default::default())?)
            .await;
        let crd = crd.with_context(|| format!("cannot read the CRD {name}"))?;
        Ok(crd
            .pointer("/spec/versions")
            .and_then(Value::as_array)
            .cloned()
            .unwrap_or_default())
    }

    /// The OpenAPI schema of a custom kind, in the version that is listed.
    pub async fn schema(&self, served: &Served) -> Result<Value> {
        let versions = self.crd_versions(served).await?;
        let version = versions
            .iter()
            .find(|it| it.get("name").is_some_and(|name| name == served.version()));
        Ok(version
            .and_then(|version| version.pointer("/schema/openAPIV3Schema"))
            .cloned()
            .unwrap_or_default())
    }

    /// Lists every object of a kind, if the cluster has that kind.
    pub async fn each(&self, kind: Kind<'_>, each: impl FnMut(Resource<'_>)) -> Result<()> {
        match self.find(kind).await? {
            Some(served) => self.list(&served, ListParams::default(), false, each).await,
            None => Ok(()),
        }
    }
}
