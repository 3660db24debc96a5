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

use super::access::is_forbidden;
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
    pub is_namespaced: bool,
}

impl Served {
    pub fn core(kind: Kind<'_>) -> Self {
        let is_namespaced = !kind.is_cluster_scoped();
        let (kind, plural) = (kind.name.to_owned(), kind.plural());
        Self {
            kind,
            group: String::new(),
            api_version: "v1".to_owned(),
            plural,
            has_scale: false,
            is_namespaced,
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

    fn path(&self, namespace: Option<&str>) -> String {
        let root = if self.group.is_empty() { "api" } else { "apis" };
        let scope = namespace.map_or(String::new(), |name| format!("namespaces/{name}/"));
        format!("/{root}/{}/{scope}{}", self.api_version, self.plural)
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
                        is_namespaced: resource.namespaced,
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
        each: impl FnMut(Resource<'_>),
    ) -> Result<()> {
        self.list_in(None, served, params, only_metadata, each)
            .await
    }

    /// Whether the account lacks the right to list a kind in all namespaces.
    pub async fn forbids(&self, served: &Served) -> bool {
        let none = ListParams::default().fields("metadata.namespace=-");
        let listing = self.list(served, none, true, |_| ()).await;
        listing.is_err_and(|error| is_forbidden(&error))
    }

    /// Calls `visit` with an object of a cluster-scoped kind, if it exists.
    pub async fn get(
        &self,
        served: &Served,
        name: &str,
        visit: impl FnOnce(Resource<'_>),
    ) -> Result<()> {
        let request = Request::new(served.path(None)).get(name, &Default::default())?;
        match self.client.request_text(request).await {
            Err(kube::Error::Api(status)) if status.code == 404 => {}
            read => {
                let text = read.with_context(|| format!("cannot read {} {name}", served.kind()))?;
                visit(Resource::stored(served.kind(), &text));
            }
        }
        Ok(())
    }

    /// Calls `each` with every object of one namespace, or of all.
    pub async fn list_in(
        &self,
        namespace: Option<&str>,
        served: &Served,
        params: ListParams,
        only_metadata: bool,
        mut each: impl FnMut(Resource<'_>),
    ) -> Result<()> {
        let mut params = params.limit(PAGE);
        let request = Request::new(served.path(namespace));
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
        let versions = match self.crd_versions(served).await {
            Err(error) if is_forbidden(&error) => {
                return self.published_schema(served).await.ok_or(error);
            }
            versions => versions?,
        };
        let version = versions
            .iter()
            .find(|it| it.get("name").is_some_and(|name| name == served.version()));
        Ok(version
            .and_then(|version| version.pointer("/schema/openAPIV3Schema"))
            .cloned()
            .unwrap_or_default())
    }

    /// The same schema from the API server's OpenAPI document, which every account may read.
    async fn published_schema(&self, served: &Served) -> Option<Value> {
        let path = format!("/openapi/v3/apis/{}", served.api_version);
        let request = http::Request::get(path).body(Vec::new()).ok()?;
        let document: Value = self.client.request(request).await.ok()?;
        let mut schemas = document
            .pointer("/components/schemas")?
            .as_object()?
            .values();
        let is_it = |schema: &&Value| {
            let at =
                |key: &str| schema.pointer(&format!("/x-kubernetes-group-version-kind/0/{key}"));
            at("kind").is_some_and(|kind| *kind == served.kind)
                && at("group").is_some_and(|group| *group == served.group)
        };
        schemas.find(is_it).cloned()
    }

    /// Lists every object of a kind, if the cluster has that kind.
    pub async fn each(&self, kind: Kind<'_>, each: impl FnMut(Resource<'_>)) -> Result<()> {
        match self.find(kind).await? {
            Some(served) => self.list(&served, ListParams::default(), false, each).await,
            None => Ok(()),
        }
    }
}
