//! The kinds that a policy makes the cache and the exporter read, beyond those that they always do.

use std::collections::BTreeSet;

use serde::Serialize;

use super::cache;
use crate::cluster::registration::names::ResourceNames;
use crate::engine::RULES;
use crate::k8s::{Kind, kinds};
use crate::policy::Policy;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reads {
    pub cache: BTreeSet<Read>,
    pub exporter: BTreeSet<Read>,
    /// The namespace whose ConfigMaps the cache watches for the MeshConfig.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mesh_config_namespace: Option<String>,
    /// The cache would watch Secrets. That right gives their data too, so it is only ever granted
    /// by hand.
    #[serde(skip)]
    pub lacks_secrets: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Read {
    api_group: String,
    resource: String,
}

impl Reads {
    pub fn of(policy: &Policy, names: &ResourceNames) -> Self {
        let read = |kind: Kind<'_>| {
            (kind != kinds::SECRET).then(|| Read {
                api_group: kind.group.to_owned(),
                resource: names.resource(kind).plural,
            })
        };
        let is_always_listed =
            |kind: &Kind<'_>| kind.is_mesh() || RULES.iter().any(|it| it.spec.kinds.contains(kind));
        let listed = policy
            .claims
            .kinds
            .iter()
            .map(|kind| Kind::parse(kind))
            .chain(policy.further_kinds());
        Self {
            cache: cache::claimed_kinds(policy).filter_map(read).collect(),
            exporter: listed
                .filter(|kind| !is_always_listed(kind))
                .filter_map(read)
                .collect(),
            mesh_config_namespace: cache::mesh_config_namespace(policy).map(str::to_owned),
            lacks_secrets: cache::claimed_kinds(policy).any(|kind| kind == kinds::SECRET),
        }
    }
}
