//! `baseline/missing`.

use anyhow::Context;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use serde_json::Value;

use crate::cluster;
use crate::inventory::{Live, ObjectId, Resource};
use crate::json::{entries, items, text};
use crate::k8s::{Kind, kinds};
use crate::policy::{Policy, is_istio_config_map};
use crate::source::Diagnostic;

#[derive(Default)]
pub struct Baseline {
    is_strict: bool,
    denies_all: bool,
    /// What a mesh-wide Sidecar says. It wins over the MeshConfig.
    sidecar_mode: Option<String>,
}

impl Baseline {
    pub fn see(&mut self, policy: &Policy, resource: &Resource<'_>) {
        if resource.id.namespace != policy.root_namespace || !resource.id.kind().is_mesh() {
            return;
        }
        let object = resource.value();
        let narrows = ["/spec/selector/matchLabels", "/spec/workloadSelector/labels", "/spec/targetRef"];
        if narrows.iter().any(|pointer| entries(object, pointer).next().is_some())
            || !items(object, "/spec/targetRefs").is_empty()
        {
            return;
        }
        match resource.id.kind() {
            kinds::PEER_AUTHENTICATION => self.is_strict |= text(object, "/spec/mtls/mode") == "STRICT",
            kinds::AUTHORIZATION_POLICY if !resource.metadata.is_dry_run() => {
                let rules = items(object, "/spec/rules");
                self.denies_all |= match text(object, "/spec/action") {
                    "" | "ALLOW" => rules.is_empty(),
                    action => action == "DENY" && rules.iter().any(|rule| entries(rule, "").next().is_none()),
                };
            }
            kinds::SIDECAR => {
                // An empty policy has the zero value of its mode, which is REGISTRY_ONLY.
                let mode =
                    |policy: &Value| policy.get("mode").and_then(Value::as_str).unwrap_or("REGISTRY_ONLY").to_owned();
                self.sidecar_mode =
                    object.pointer("/spec/outboundTrafficPolicy").map(mode).or(self.sidecar_mode.take());
            }
            _ => {}
        }
    }

    /// A part whose kind could not be listed is not known to be missing.
    pub async fn missing(self, policy: &Policy, live: &mut Live) -> Vec<(ObjectId, (&'static str, String))> {
        let root = &policy.root_namespace;
        let is_registry_only = match &self.sidecar_mode {
            Some(mode) => mode == "REGISTRY_ONLY",
            None => mesh_config_is_registry_only(live, root).await.unwrap_or_else(|error| {
                live.errors.push(Diagnostic::error(cluster::explain(&error), None));
                true
            }),
        };
        let parts: [(bool, Kind, &str); 3] = [
            (
                self.is_strict,
                kinds::PEER_AUTHENTICATION,
                "there is no mesh-wide STRICT PeerAuthentication, so workloads accept plain text. Add one with `mtls: {mode: STRICT}`",
            ),
            (
                self.denies_all,
                kinds::AUTHORIZATION_POLICY,
                "there is no mesh-wide deny-all, so a workload with no policy accepts every caller. Add an AuthorizationPolicy with `spec: {}`",
            ),
            (
                is_registry_only,
                kinds::SIDECAR,
                "egress is not REGISTRY_ONLY, so pods reach any outside host. Set `outboundTrafficPolicy.mode` in the MeshConfig, or in a Sidecar",
            ),
        ];
        let missing = parts.into_iter().filter(|(is_there, kind, _)| !is_there && live.could_list(*kind));
        missing
            .map(|(.., what)| {
                (ObjectId::new(kinds::NAMESPACE, "", root), ("baseline/missing", format!("{what} in {root}.")))
            })
            .collect()
    }
}

/// Each revision of Istio has its own, and all must say so.
async fn mesh_config_is_registry_only(live: &Live, root: &str) -> anyhow::Result<bool> {
    let maps = Api::<ConfigMap>::namespaced(live.reader.client.clone(), root).list(&Default::default()).await;
    let maps = maps.with_context(|| format!("cannot list the ConfigMaps of {root}"))?;
    let is_istios = |map: &&ConfigMap| map.metadata.name.as_deref().is_some_and(is_istio_config_map);
    let configs: Vec<&String> =
        maps.iter().filter(is_istios).filter_map(|map| map.data.as_ref()?.get("mesh")).collect();
    let says_so = |yaml: &&String| {
        serde_saphyr::from_str(yaml)
            .is_ok_and(|config: Value| text(&config, "/outboundTrafficPolicy/mode") == "REGISTRY_ONLY")
    };
    Ok(!configs.is_empty() && configs.iter().all(says_so))
}
