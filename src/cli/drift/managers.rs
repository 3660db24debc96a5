//! What `managedFields` adds to the stamps. A writer chooses its manager's name, so this never shows a spec to be Git's.

use serde::Deserialize;
use serde_json::Value;

use crate::json::entries;
use crate::k8s::Path;
use crate::policy::provenance::{COMMIT, FLUX_MANAGER};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Managers {
    managed_fields: Vec<Manager>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manager {
    manager: String,
    fields_v1: Value,
}

impl Managers {
    fn of_spec(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.managed_fields.iter().filter_map(|it| Some((it.manager.as_str(), it.fields_v1.get("f:spec")?)))
    }

    /// A field of the spec that Flux does not declare, and who set it. Flux undoes such a field only for kubectl.
    pub fn beside_flux(&self) -> Option<(Path, &str)> {
        let (_, declared) = self.of_spec().find(|(name, _)| *name == FLUX_MANAGER)?;
        let mut others = self.of_spec().filter(|(name, _)| *name != FLUX_MANAGER);
        others.find_map(|(name, fields)| Some((first_outside(fields, declared, &Path::of(&["spec"]))?, name)))
    }

    /// Whether only Helm or Argo CD has written the spec, and without ever naming a commit.
    pub fn is_pipeline_without_commit(&self) -> bool {
        let names_commit = |it: &Manager| {
            entries(&it.fields_v1, "/f:metadata/f:annotations").any(|(key, _)| key.strip_prefix("f:") == Some(COMMIT))
        };
        let mut names = self.of_spec().map(|(name, _)| name).peekable();
        names.peek().is_some()
            && names.all(|name| name.starts_with("helm") || name.starts_with("argocd"))
            && !self.managed_fields.iter().any(names_commit)
    }
}

fn first_outside(fields: &Value, declared: &Value, path: &Path) -> Option<Path> {
    entries(fields, "").filter(|(key, _)| *key != ".").find_map(|(key, below)| {
        let path = path.key(key.split_once(':').map_or(key, |(_, name)| name));
        declared.get(key).map_or(Some(path.clone()), |declared| first_outside(below, declared, &path))
    })
}
