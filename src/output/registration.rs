//! The registration, as manifests or as the chart's values.

use super::json::yaml_stream;
use std::path::Path;

use serde_json::{Value, json};

use crate::admission::Phase;
use crate::cluster::registration::{AKS_OPT_OUT, CONFIGURATIONS, REGISTRATION, WebhookEntry};
use crate::inventory::Reads;
use crate::policy::{self, Layers};

pub fn manifests(webhooks: impl Fn(Phase) -> Vec<WebhookEntry>) -> anyhow::Result<String> {
    yaml_stream(CONFIGURATIONS.into_iter().map(|(phase, kind)| {
        json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": kind,
            "metadata": {
                "name": REGISTRATION,
                "labels": {"app.kubernetes.io/name": "demarc"},
                // Without it, AKS adds selectors by which a label on a Namespace switches the
                // webhooks off.
                "annotations": {AKS_OPT_OUT: "true"},
            },
            "webhooks": webhooks(phase),
        })
    }))
}

pub fn helm_values(
    layers: &Layers,
    reads: &Reads,
    webhooks: impl Fn(Phase) -> Vec<WebhookEntry>,
) -> anyhow::Result<String> {
    let [mutating, validating] = [Phase::Mutate, Phase::Validate].map(|phase| {
        let mut webhooks: Vec<Value> = webhooks(phase)
            .iter()
            .map(|webhook| json!(webhook))
            .collect();
        // The chart adds its own address.
        for webhook in webhooks.iter_mut().filter_map(Value::as_object_mut) {
            webhook.remove("clientConfig");
        }
        webhooks
    });
    let mut registration = serde_json::Map::new();
    registration.extend([
        ("mutating".to_owned(), mutating.into()),
        ("validating".to_owned(), validating.into()),
    ]);
    if !reads.cache.is_empty()
        || !reads.exporter.is_empty()
        || reads.mesh_config_namespace.is_some()
    {
        registration.insert("reads".to_owned(), json!(reads));
    }
    Ok(serde_saphyr::to_string(
        &json!({"policy": {"files": policy_files(layers)?}, "registration": registration}),
    )?)
}

/// The policy's files under flat names, since a ConfigMap has no folders. Several folders are
/// merged into one file.
fn policy_files(layers: &Layers) -> anyhow::Result<Value> {
    let folder = Path::new(&layers.name);
    let mut files = serde_json::Map::new();
    let sources = match layers.folders.as_slice() {
        [sources] if layers.name != "-" => sources,
        _ => return Ok(json!({"policy.yaml": yaml_stream(layers.documents().into_iter())?})),
    };
    for source in sources.iter().filter(|source| !policy::is_left_out(source)) {
        let path = Path::new(&source.name);
        let below: &Path = match path.strip_prefix(folder) {
            Ok(below) if below != "" => below,
            _ => path.file_name().map_or(path, Path::new),
        };
        let mut name = below.to_string_lossy().replace(
            |c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c),
            "_",
        );
        while files.contains_key(&name) {
            name.insert(0, '_');
        }
        files.insert(name, source.text.replace("\r\n", "\n").into());
    }
    Ok(files.into())
}
