//! Argo CD's global projects, whose accounts an AppProject inherits after its own.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;

use crate::k8s::{Resource, kinds};

/// The ConfigMap with Argo CD's settings.
pub const SETTINGS: &str = "argocd-cm";
/// The key in it that lists the global projects.
pub const GLOBAL_PROJECTS: &str = "globalProjects";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct GlobalProject {
    project_name: String,
    label_selector: LabelSelector,
}

/// The names of the projects that this AppProject inherits from, in their order. Argo CD ignores a
/// setting that it cannot read, and stops at a selector that it cannot.
pub fn inherited_by(project_json: &str, setting: &str) -> Vec<String> {
    let project = Resource::stored(kinds::ARGO_PROJECT, project_json);
    let mut labels: BTreeMap<String, String> = BTreeMap::new();
    for label in project.root().at("metadata.labels").children() {
        let value: &str = label.peek_text().unwrap_or_default();
        labels.insert(label.key().to_owned(), value.to_owned());
    }
    let mut names: Vec<String> = Vec::new();
    for global in serde_saphyr::from_str::<Vec<GlobalProject>>(setting).unwrap_or_default() {
        if global.project_name == project.id.name {
            continue;
        }
        let Ok(selector) = Selector::try_from(global.label_selector) else {
            break;
        };
        if selector.matches(&labels) {
            names.push(global.project_name);
        }
    }
    names
}
