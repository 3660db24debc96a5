//! What istiod's debug endpoints say, as `pilot/pkg/xds/debug.go` writes it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::k8s::{Kind, Node, ObjectId, Resource, Text};
use crate::text::clipped;

/// Envoy's errors can quote a whole listener.
const MAX_ERROR_LENGTH: usize = 2000;

/// The label by which an object, or a replica, belongs to one revision of the control plane.
pub(super) const REVISION_LABEL: &str = "istio.io/rev";

/// What istiod's copy of an object is compared by.
pub struct Version {
    /// The object's uid. Before Istio 1.26, istiod gives neither this nor the generation.
    pub uid: String,
    pub generation: i64,
    pub resource_version: String,
    pub revision: Option<String>,
}

impl Version {
    pub fn of(object: Node<'_>) -> Self {
        Self {
            uid: object.text_at("metadata.uid").to_owned(),
            generation: object
                .at("metadata.generation")
                .number()
                .unwrap_or_default() as i64,
            resource_version: object.text_at("metadata.resourceVersion").to_owned(),
            revision: object.label(REVISION_LABEL).map(str::to_owned),
        }
    }
}

pub struct Connection {
    /// The proxy's name, as `pod.namespace`.
    pub proxy: String,
    pub delivery: Delivery,
}

pub enum Delivery {
    Acknowledged,
    /// These types of configuration are on their way.
    Awaited(Vec<String>),
    /// Envoy has refused a type of configuration: that type, and its error.
    Rejected(String, String),
}

pub fn store(reply: &[u8]) -> serde_json::Result<Vec<(ObjectId, Version)>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Config<'a> {
        api_version: String,
        kind: String,
        #[serde(borrow)]
        metadata: &'a RawValue,
    }
    let mut all = Vec::new();
    for config in serde_json::from_slice::<Vec<Config>>(reply)? {
        let json = format!(r#"{{"metadata":{}}}"#, config.metadata);
        let resource = Resource::stored(Kind::of(&config.api_version, &config.kind), &json);
        all.push((resource.id.clone(), Version::of(resource.root())));
    }
    // What istiod derives from an HTTPRoute, an Ingress or a WasmPlugin has no uid, and before 1.26
    // no resource version.
    let has_uids = all.iter().any(|(_, version)| !version.uid.is_empty());
    all.retain(|(_, version)| {
        if has_uids {
            !version.uid.is_empty()
        } else {
            !version.resource_version.is_empty()
        }
    });
    Ok(all)
}

#[derive(Deserialize)]
struct ProxySync<'a> {
    proxy: String,
    #[serde(borrow, default)]
    resources: BTreeMap<Text<'a>, SyncState<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SyncState<'a> {
    #[serde(borrow)]
    sent: Cow<'a, str>,
    #[serde(borrow)]
    acked: Cow<'a, str>,
    /// Envoy's reason for a rejection, which stays until the next acknowledgement.
    #[serde(borrow)]
    last_error: Cow<'a, str>,
}

pub fn connections(reply: &[u8]) -> serde_json::Result<Vec<Connection>> {
    let connection = |status: ProxySync<'_>| Connection {
        delivery: status.delivery(),
        proxy: status.proxy,
    };
    Ok(serde_json::from_slice::<Vec<ProxySync>>(reply)?
        .into_iter()
        .map(connection)
        .collect())
}

impl ProxySync<'_> {
    fn delivery(&self) -> Delivery {
        let resources = || {
            self.resources
                .iter()
                .map(|(url, it)| (url.0.rsplit('.').next().unwrap_or_default(), it))
        };
        if let Some((name, resource)) =
            resources().find(|(_, resource)| !resource.last_error.is_empty())
        {
            return Delivery::Rejected(
                name.to_owned(),
                clipped(&resource.last_error, MAX_ERROR_LENGTH).into_owned(),
            );
        }
        // Every proxy is sent clusters and listeners. Of the other types, there may be nothing to
        // send.
        let is_awaited = |(name, resource): &(&str, &SyncState<'_>)| match resource.sent.as_ref() {
            "" => matches!(*name, "Cluster" | "Listener"),
            sent => sent != resource.acked,
        };
        let awaited: Vec<String> = resources()
            .filter(is_awaited)
            .map(|(name, _)| name.to_owned())
            .collect();
        if awaited.is_empty() && resources().any(|(_, resource)| !resource.sent.is_empty()) {
            Delivery::Acknowledged
        } else {
            Delivery::Awaited(awaited)
        }
    }
}
