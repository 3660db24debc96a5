//! How Istio is installed, as far as the policy has to agree with it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ListParams;
use kube::{Api, ResourceExt};
use serde_json::Value;

use crate::cluster::Reader;
use crate::k8s::kinds;
use crate::mesh::DataPlane;
use crate::policy::installation::{
    CNI, INGRESS_MODE, OUTBOUND_MODE, PLATFORM, SELECTOR_SCOPE, Switch,
};
use crate::policy::is_istio_config_map;
use crate::text::non_empty;

const DEFAULT_DOMAIN: &str = "cluster.local";

/// The settings of all revisions together. What the cluster does not show is left out.
#[derive(Default)]
pub struct IstioSettings {
    pub trust_domains: BTreeSet<String>,
    pub cluster_domains: BTreeSet<String>,
    /// The Ingress classes that Istio serves, as globs.
    pub ingress_classes: BTreeSet<String>,
    /// Each switch with its value. That is the strict one if any revision needs it.
    pub switches: Vec<(Switch, &'static str)>,
}

/// The environment of one istiod.
type Environment = BTreeMap<String, String>;

impl IstioSettings {
    pub async fn read(reader: &Reader, root: &str) -> anyhow::Result<Self> {
        let maps = Api::<ConfigMap>::namespaced(reader.client.clone(), root)
            .list(&ListParams::default())
            .await
            .with_context(|| format!("cannot list the ConfigMaps of {root}"))?;
        let istiods = Api::<Deployment>::namespaced(reader.client.clone(), root)
            .list(&ListParams::default().labels("app=istiod"))
            .await
            .with_context(|| format!("cannot list the Deployments of {root}"))?;
        let environments = Vec::from_iter(istiods.into_iter().map(environment));
        let mut settings = Self::of(&maps.items, &environments);
        let groups = reader.groups().await?;
        if groups.iter().any(|it| it.name == "security.openshift.io") {
            settings.note(PLATFORM, true);
        }
        reader
            .each(kinds::INGRESS_CLASS, |class| {
                if class.root().text_at("spec.controller") == "istio.io/ingress-controller" {
                    settings.ingress_classes.insert(class.id.name.clone());
                }
            })
            .await?;
        if is_all_ambient(reader).await {
            let of_sidecars = [CNI, OUTBOUND_MODE];
            settings
                .switches
                .retain(|(it, _)| !of_sidecars.contains(it));
        }
        Ok(settings)
    }

    fn of(maps: &[ConfigMap], istiods: &[Environment]) -> Self {
        let mut settings = Self::default();
        for istiod in istiods {
            let scope = istiod.get("PILOT_SCOPE_GATEWAY_TO_NAMESPACE");
            settings.note(SELECTOR_SCOPE, !scope.is_some_and(|it| is_true(it)));
        }
        let shared_names = istiods.iter().filter_map(|it| it.get("SHARED_MESH_CONFIG"));
        let shared_names = BTreeSet::from_iter(shared_names);
        let (shared, own): (Vec<_>, Vec<_>) = maps
            .iter()
            .partition(|map| shared_names.contains(&map.name_any()));
        let shared = Vec::from_iter(shared.into_iter().filter_map(|map| entry(map, "mesh")));
        for map in own {
            let name = map.name_any();
            if name.starts_with("istio-sidecar-injector") {
                if let Some(values) = entry(map, "values") {
                    settings.add_injector(&values);
                }
            } else if is_istio_config_map(&name)
                && let Some(config) = entry(map, "mesh")
            {
                settings.add_mesh_config(&Vec::from_iter([&config].into_iter().chain(&shared)));
            }
        }
        settings
    }

    /// Adds one revision's MeshConfig. The first of its layers that sets a field decides it.
    fn add_mesh_config(&mut self, layers: &[&Value]) {
        let domain = text(layers, "/trustDomain").unwrap_or(DEFAULT_DOMAIN);
        self.trust_domains.insert(domain.to_owned());
        let outbound = text(layers, "/outboundTrafficPolicy/mode");
        self.note(OUTBOUND_MODE, outbound != Some("REGISTRY_ONLY"));
        let serves_any = text(layers, "/ingressControllerMode") == Some("DEFAULT");
        self.note(INGRESS_MODE, serves_any);
        let class = text(layers, "/ingressClass").unwrap_or("istio");
        // In that mode Istio also serves an Ingress whose class names no IngressClass.
        let class = if serves_any { "*" } else { class };
        self.ingress_classes.insert(class.to_owned());
    }

    /// Adds the Helm values from which one revision injects.
    fn add_injector(&mut self, values: &Value) {
        let has_cni = ["/pilot/cni/enabled", "/istio_cni/enabled"]
            .iter()
            .any(|pointer| values.pointer(pointer) == Some(&Value::Bool(true)));
        self.note(CNI, !has_cni);
        let platform = text(&[values], "/global/platform");
        self.note(PLATFORM, platform == Some("openshift"));
        let domain = text(&[values], "/global/proxy/clusterDomain").unwrap_or(DEFAULT_DOMAIN);
        self.cluster_domains.insert(domain.to_lowercase());
    }

    fn note(&mut self, switch: Switch, is_strict: bool) {
        let value = if is_strict { switch.strict } else { switch.lax };
        match self.switches.iter_mut().find(|(it, _)| *it == switch) {
            Some((_, known)) if is_strict => *known = value,
            Some(_) => {}
            None => self.switches.push((switch, value)),
        }
    }
}

/// Whether some namespace is in ambient mode, and none has sidecars. In doubt it is not so.
async fn is_all_ambient(reader: &Reader) -> bool {
    let mut modes = Vec::new();
    let listing = reader.each(kinds::NAMESPACE, |it| {
        modes.extend(DataPlane::of_namespace(it.root()))
    });
    listing.await.is_ok() && !modes.is_empty() && !modes.contains(&DataPlane::Sidecar)
}

fn environment(istiod: Deployment) -> Environment {
    let pod = istiod.spec.template.spec;
    let containers = pod.into_iter().flat_map(|pod| pod.containers);
    containers
        .flat_map(|container| container.env.unwrap_or_default())
        .filter_map(|variable| Some((variable.name, variable.value?)))
        .collect()
}

/// Whether Go reads the text as true.
fn is_true(text: &str) -> bool {
    matches!(text, "1" | "t" | "T" | "true" | "True" | "TRUE")
}

/// The YAML or JSON under one key of a ConfigMap.
fn entry(map: &ConfigMap, key: &str) -> Option<Value> {
    let text = map.data.as_ref()?.get(key)?;
    Some(serde_saphyr::from_str(text).unwrap_or_default())
}

fn text<'a>(layers: &[&'a Value], pointer: &str) -> Option<&'a str> {
    layers
        .iter()
        .find_map(|layer| non_empty(layer.pointer(pointer)?.as_str()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map(name: &str, key: &str, text: &str) -> ConfigMap {
        let mut map = ConfigMap::default();
        map.metadata.name = Some(name.to_owned());
        map.data = Some([(key.to_owned(), text.to_owned())].into());
        map
    }

    fn value(settings: &IstioSettings, switch: Switch) -> Option<&str> {
        let found = settings.switches.iter().find(|(it, _)| *it == switch);
        found.map(|(_, value)| *value)
    }

    #[test]
    fn the_stricter_revision_decides_in_either_order() {
        let closed = map(
            "istio",
            "mesh",
            "outboundTrafficPolicy: {mode: REGISTRY_ONLY}",
        );
        let open = map("istio-canary", "mesh", "{}");
        for maps in [[closed.clone(), open.clone()], [open, closed]] {
            let settings = IstioSettings::of(&maps, &[]);
            assert_eq!(value(&settings, OUTBOUND_MODE), Some("ALLOW_ANY"));
            assert_eq!(value(&settings, CNI), None);
        }
    }

    #[test]
    fn a_shared_mesh_config_fills_in_what_a_revision_leaves_out() {
        let shared = "{trustDomain: shared.example, outboundTrafficPolicy: {mode: REGISTRY_ONLY}}";
        let maps = [
            map("istio", "mesh", "trustDomain: own.example"),
            map("istio-shared", "mesh", shared),
        ];
        let istiod = [("SHARED_MESH_CONFIG".to_owned(), "istio-shared".to_owned())].into();
        let settings = IstioSettings::of(&maps, &[istiod]);
        assert_eq!(value(&settings, OUTBOUND_MODE), Some("REGISTRY_ONLY"));
        assert_eq!(Vec::from_iter(settings.trust_domains), ["own.example"]);
    }
}
