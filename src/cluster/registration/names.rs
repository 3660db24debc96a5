//! Maps the kinds that a policy names to the resources that a registration names, through
//! discovery.

use std::collections::{BTreeMap, BTreeSet};

use kube::Client;

use crate::cluster::reader::{Reader, Served};
use crate::k8s::{Kind, kinds};
use crate::policy::{Claim, Policy};

#[derive(Clone)]
pub struct ResourceName {
    pub plural: String,
    pub has_scale: bool,
    /// Where `scale` writes the replicas, if not to `.spec.replicas`.
    replicas_path: Option<String>,
}

/// What discovery said of the claimed kinds that demarc does not know by itself.
#[derive(Default)]
pub struct ResourceNames {
    discovered: BTreeMap<String, ResourceName>,
}

/// Mesh kinds are registered by group, whatever their names are.
fn unknown_kinds(policy: &Policy) -> impl Iterator<Item = Kind<'_>> {
    let named = policy
        .claims
        .kinds
        .iter()
        .chain(policy.rules.iter().flat_map(|rule| &rule.objects.kinds));
    BTreeSet::from_iter(named)
        .into_iter()
        .map(|kind| Kind::parse(kind))
        .filter(|kind| !kind.is_known() && !kind.is_mesh())
}

impl ResourceNames {
    pub async fn discover(policy: &Policy, client: Client) -> anyhow::Result<Self> {
        let mut names = Self::default();
        let reader = Reader::new(client);
        reader.groups().await?;
        for kind in unknown_kinds(policy) {
            let Some(served) = reader.find(kind).await? else {
                continue;
            };
            let replicas_path = if served.has_scale {
                custom_replicas_path(&reader, &served).await
            } else {
                None
            };
            let Served {
                plural, has_scale, ..
            } = served;
            names.discovered.insert(
                kind.to_string(),
                ResourceName {
                    plural,
                    has_scale,
                    replicas_path,
                },
            );
        }
        Ok(names)
    }

    pub fn resource(&self, kind: Kind<'_>) -> ResourceName {
        if let Some(resource) = self.discovered.get(&kind.to_string()) {
            return resource.clone();
        }
        // Registering for a subresource that does not exist does no harm.
        let has_scale: bool =
            kinds::SCALABLE.contains(&kind) || !(kind.is_known() || kind.is_mesh());
        ResourceName {
            plural: kind.plural(),
            has_scale,
            replicas_path: None,
        }
    }

    /// What the registration may fail to guard.
    pub fn warnings(&self, policy: &Policy, has_cluster: bool) -> Vec<String> {
        let hint: &str = if has_cluster {
            "The cluster does not serve that kind yet."
        } else {
            "Pass --cluster to look it up."
        };
        let mut warnings = Vec::new();
        for kind in unknown_kinds(policy) {
            let name = kind.to_string();
            let ResourceName {
                plural,
                has_scale,
                replicas_path,
            } = self.resource(kind);
            if !self.discovered.contains_key(&name) {
                warnings.push(format!(
                    "guessed that the resource of {kind} is {plural}. {hint}"
                ));
                continue;
            }
            let mut claims = policy
                .claims
                .documents
                .iter()
                .filter(|claim| claim.objects.kinds.contains(&name));
            let has_selector =
                |claim: &Claim| claim.covers_replicas() && !claim.objects.selector.is_empty();
            let is_recognised: bool = policy.scaled_kind(kind.group, &plural) == Some(kind);
            let gap: &str = match replicas_path {
                _ if !has_scale || !policy.claims.kinds.contains(&name) => continue,
                Some(path) => &format!("it writes {path}, and demarc takes it for .spec.replicas"),
                None if !is_recognised => "its name does not show its kind",
                None if claims.any(has_selector) => "a Scale has no labels for a selector",
                None => continue,
            };
            let hint: &str = "Keep it from others with RBAC.";
            warnings.push(format!(
                "claims on {kind} do not hold through {plural}/scale: {gap}. {hint}"
            ));
        }
        warnings
    }
}

/// An aggregated API has no CRD, and not every user may read one. In those cases the usual path is
/// assumed.
async fn custom_replicas_path(reader: &Reader, served: &Served) -> Option<String> {
    let versions = reader.crd_versions(served).await.ok()?;
    let mut paths = versions.iter().filter_map(|version| {
        version
            .pointer("/subresources/scale/specReplicasPath")?
            .as_str()
    });
    paths
        .find(|path| !matches!(*path, "" | ".spec.replicas"))
        .map(str::to_owned)
}
