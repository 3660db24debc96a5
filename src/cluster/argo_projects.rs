//! The account as which Argo CD applies an Application, by its settings and its AppProjects.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;

use crate::gitops::argocd;
use crate::k8s::names::account_user;
use crate::k8s::{Node, Resource, kinds};

/// The ConfigMap with Argo CD's settings.
pub const SETTINGS: &str = "argocd-cm";
/// The key in it that lists the global projects.
const GLOBAL_PROJECTS: &str = "globalProjects";
/// The key in it that is "false" if Argo CD applies as itself where no project names an account.
const ENFORCED: &str = "application.sync.impersonation.enforced";

/// The data of that ConfigMap.
pub type Settings = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct GlobalProject {
    project_name: String,
    label_selector: LabelSelector,
}

/// The user who applies an Application, where Argo CD runs in `home`. `project` finds an AppProject's
/// JSON by its name.
pub fn user<'p>(
    application: Node<'_>,
    home: &str,
    settings: &Settings,
    project: impl Fn(&str) -> Option<&'p str>,
) -> Option<String> {
    let is = |key: &str, value: &str| settings.get(key).is_some_and(|it| it == value);
    let controller: String = account_user(home, argocd::ACCOUNT);
    if !is(argocd::IMPERSONATION, "true") {
        return Some(controller);
    }
    project(application.text_at("spec.project"))?;
    impersonated(application, settings, project).or(is(ENFORCED, "false").then_some(controller))
}

/// The account that the Application's project names for it, or else one of the global projects.
pub fn impersonated<'p>(
    application: Node<'_>,
    settings: &Settings,
    project: impl Fn(&str) -> Option<&'p str>,
) -> Option<String> {
    let own: &str = project(application.text_at("spec.project"))?;
    let names: Vec<String> = inherited_by(own, settings);
    let inherited = names.iter().map_while(|name| project(name));
    [own].into_iter().chain(inherited).find_map(|json| {
        let project = Resource::stored(kinds::ARGO_PROJECT, json);
        argocd::impersonated(application, project.root())
    })
}

/// The names of the projects that this AppProject inherits from, in their order. Argo CD ignores a
/// setting that it cannot read, and stops at a selector that it cannot.
pub fn inherited_by(project_json: &str, settings: &Settings) -> Vec<String> {
    let setting: &str = settings.get(GLOBAL_PROJECTS).map_or("", String::as_str);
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
