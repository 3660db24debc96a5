//! The settings of Istio under which a harmless object does harm, and which no review sees.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ListParams;
use kube::{Api, ResourceExt};
use serde_json::Value;

use super::report::Problems;
use crate::cluster::Reader;
use crate::k8s::{Resource, kinds};
use crate::policy::{Policy, Zone, is_istio_config_map};
use crate::text::{listed, quoted};

const CODE: &str = "istio-setup";
const DISTRIBUTION: &str = "networking.istio.io/traffic-distribution";
const CRASH: &str = "so a tenant's DNS ServiceEntry with endpoints in several localities can crash \
    istiod";

/// The stock templates from which tenants' pods, gateways and waypoints are made.
const STOCK_TEMPLATES: [&str; 3] = ["sidecar", "kube-gateway", "waypoint"];

pub async fn check(reader: &Reader, policy: &Policy, report: &mut Problems) {
    let maps = Api::<ConfigMap>::namespaced(reader.client.clone(), &policy.root_namespace);
    match maps.list(&ListParams::default()).await {
        Ok(maps) => maps.iter().for_each(|map| check_config_map(map, report)),
        Err(error) => report.unread(CODE, "Istio's ConfigMaps", &error.into()),
    }
    if let Err(error) = check_namespaces(reader, policy, report).await {
        report.unread(CODE, "Namespaces", &error);
    }
}

fn check_config_map(map: &ConfigMap, report: &mut Problems) {
    let name = map.name_any();
    let entry = |key: &str| -> Value {
        let text = map.data.as_ref().and_then(|data| data.get(key));
        text.and_then(|text| serde_saphyr::from_str(text).ok())
            .unwrap_or_default()
    };
    if name.starts_with("istio-sidecar-injector") {
        check_opt_out(&name, &entry("config"), report);
        check_templates(&name, &entry("values"), report);
    } else if is_istio_config_map(&name) {
        check_failover(&name, &entry("mesh"), report);
    }
}

fn check_failover(name: &str, mesh: &Value, report: &mut Problems) {
    for key in ["localityLbSetting", "zoneAwareLbSetting"] {
        let Some(setting) = mesh.get(key) else {
            continue;
        };
        let is_off = setting.get("enabled") == Some(&Value::Bool(false));
        if !is_off && !list(setting, "/failoverPriority").is_empty() {
            let problem = format!("ConfigMap {name} sets {key}.failoverPriority, {CRASH}");
            let cure =
                "Move it to the DestinationRules that need it, where isolation/istiod sees it.";
            report.error(CODE, problem, cure);
        }
    }
}

fn check_opt_out(name: &str, config: &Value, report: &mut Problems) {
    let cure = "Take that out of istiod's values, and give the pods that need no sidecar an \
        Exception from baseline/injection.";
    if !list(config, "/neverInjectSelector").is_empty() {
        let problem = format!(
            "ConfigMap {name} has a neverInjectSelector, so a tenant's pod with those labels gets \
             no sidecar"
        );
        report.warn(CODE, problem, cure);
    }
    if config.get("policy").is_some_and(|it| it == "disabled") {
        let problem = format!(
            "ConfigMap {name} has `policy: disabled`, so a tenant's pod gets a sidecar only if it \
             asks for one"
        );
        report.warn(CODE, problem, cure);
    }
}

/// Names the installation's own templates that a tenant's pod gets without asking for them.
fn check_templates(name: &str, values: &Value, report: &mut Problems) {
    let defaults = list(values, "/sidecarInjectorWebhook/defaultTemplates");
    let own = values.pointer("/sidecarInjectorWebhook/templates");
    for template in own
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(|it| it.keys())
    {
        if STOCK_TEMPLATES.contains(&template.as_str()) || defaults.iter().any(|it| it == template)
        {
            let problem = format!(
                "ConfigMap {name} injects from a template of your own, {}, and baseline/proxy knows \
                 only what the stock ones paste",
                quoted(template)
            );
            let cure = "Quote each label and annotation that it pastes, or bound them with a Rule.";
            report.note(CODE, problem, cure);
        }
    }
}

/// Finds the annotations that are older than `isolation/namespace`, or that an Exception lets in.
async fn check_namespaces(
    reader: &Reader,
    policy: &Policy,
    report: &mut Problems,
) -> anyhow::Result<()> {
    let mut annotated = Vec::new();
    let visit = |namespace: Resource<'_>| {
        let name = &namespace.id.name;
        if namespace.root().annotation(DISTRIBUTION).exists()
            && matches!(policy.zone(name), Zone::Tenant(..))
        {
            annotated.push(name.clone());
        }
    };
    reader.each(kinds::NAMESPACE, visit).await?;
    if !annotated.is_empty() {
        let names = listed(annotated);
        let problem = format!("{DISTRIBUTION} is on the Namespace {names}, {CRASH}");
        let cure = "Move it to the Services that need it.";
        report.error(CODE, problem, cure);
    }
    Ok(())
}

fn list<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    let found = value.pointer(pointer).and_then(Value::as_array);
    found.map_or(&[], Vec::as_slice)
}
