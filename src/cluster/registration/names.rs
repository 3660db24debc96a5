//! Maps the kinds that a policy names to the resources that a registration names, through discovery.

use std::collections::BTreeMap;

use kube::Client;

use crate::cluster::reader::{Reader, Served};
use crate::k8s::{Kind, kinds};
use crate::policy::Policy;

#[derive(Clone)]
pub struct ResourceName {
    pub plural: String,
    pub has_scale: bool,
}

/// What discovery said of the claimed kinds that demarc does not know by itself.
#[derive(Default)]
pub struct Names {
    discovered: BTreeMap<String, ResourceName>,
    /// Scalable kinds whose replicas are somewhere other than `.spec.replicas`.
    odd_scales: BTreeMap<String, String>,
}

/// Mesh kinds are registered by group, whatever their names are.
fn unknown_kinds(policy: &Policy) -> impl Iterator<Item = Kind<'_>> {
    policy.claims.kinds.iter().map(|kind| Kind::parse(kind)).filter(|kind| !kind.is_known() && !kind.is_mesh())
}

impl Names {
    pub async fn discover(policy: &Policy, client: Client) -> anyhow::Result<Self> {
        let (mut names, reader) = (Self::default(), Reader::new(client));
        reader.groups().await?;
        for kind in unknown_kinds(policy) {
            let Some(served) = reader.find(kind).await? else { continue };
            if served.has_scale
                && let Some(path) = odd_scale(&reader, &served).await
            {
                names.odd_scales.insert(kind.to_string(), path);
            }
            names
                .discovered
                .insert(kind.to_string(), ResourceName { plural: served.plural, has_scale: served.has_scale });
        }
        Ok(names)
    }

    pub fn resource(&self, kind: Kind<'_>) -> ResourceName {
        match self.discovered.get(&kind.to_string()) {
            Some(resource) => resource.clone(),
            // Registering for a subresource that does not exist does no harm.
            None => ResourceName {
                plural: kind.plural(),
                has_scale: kinds::SCALABLE.contains(&kind) || !(kind.is_known() || kind.is_mesh()),
            },
        }
    }

    /// What the registration may fail to guard.
    pub fn warnings(&self, policy: &Policy, has_cluster: bool) -> Vec<String> {
        let mut warnings = Vec::new();
        for kind in unknown_kinds(policy) {
            let (name, ResourceName { plural, has_scale }) = (kind.to_string(), self.resource(kind));
            if !self.discovered.contains_key(&name) {
                let cure = if has_cluster {
                    "The cluster does not serve that kind yet."
                } else {
                    "Pass --cluster to look it up."
                };
                warnings.push(format!("guessed that the resource of {kind} is {plural}. {cure}"));
                continue;
            }
            let mut claims = policy.claims.documents.iter().filter(|claim| claim.objects.kinds.contains(&name));
            let gap = match self.odd_scales.get(&name) {
                _ if !has_scale => continue,
                Some(path) => format!("it writes {path}, and demarc takes it for .spec.replicas"),
                None if policy.scaled_kind(kind.group, &plural) != Some(kind) => {
                    "its name does not show its kind".to_owned()
                }
                None if claims.any(|it| it.covers_replicas() && !it.objects.selector.is_empty()) => {
                    "a Scale has no labels for a selector".to_owned()
                }
                None => continue,
            };
            warnings.push(format!(
                "claims on {kind} do not hold through {plural}/scale: {gap}. Keep it from others with RBAC."
            ));
        }
        warnings
    }
}

/// An aggregated API has no CRD, and not every user may read one. In those cases the usual path is assumed.
async fn odd_scale(reader: &Reader, served: &Served) -> Option<String> {
    let versions = reader.crd_versions(served).await.ok()?;
    let mut paths =
        versions.iter().filter_map(|version| version.pointer("/subresources/scale/specReplicasPath")?.as_str());
    paths.find(|path| !matches!(*path, "" | ".spec.replicas")).map(str::to_owned)
}
