//! What `managedFields` adds to the stamps. A writer chooses its manager's name, so this never
//! shows a spec to be Git's.

use crate::gitops::{self, flux};
use crate::k8s::managed_fields::Manager;
use crate::k8s::{FieldsV1, Path};
use crate::policy::provenance::COMMIT;

fn of_spec(managers: &[Manager]) -> impl Iterator<Item = (&str, &FieldsV1)> {
    managers
        .iter()
        .filter_map(|it| Some((it.manager.as_str(), it.fields_v1.get("f:spec")?)))
}

/// A field of the spec that Flux does not declare, and who set it. Flux undoes such a field only
/// for kubectl.
pub fn beside_flux(managers: &[Manager]) -> Option<(Path, &str)> {
    let (_, declared) = of_spec(managers).find(|(name, _)| *name == flux::MANAGER)?;
    let mut others = of_spec(managers).filter(|(name, _)| *name != flux::MANAGER);
    others.find_map(|(name, fields)| {
        Some((first_outside(fields, declared, &Path::of(&["spec"]))?, name))
    })
}

/// Whether only a pipeline's tool has written the spec, and without ever naming a commit.
pub fn is_pipeline_without_commit(managers: &[Manager]) -> bool {
    let mut annotations = managers
        .iter()
        .filter_map(|it| it.fields_v1.at(&["f:metadata", "f:annotations"]));
    of_spec(managers).next().is_some()
        && of_spec(managers).all(|(name, _)| is_pipeline(name))
        && annotations.all(|keys| keys.get(&format!("f:{COMMIT}")).is_none())
}

fn first_outside(fields: &FieldsV1, declared: &FieldsV1, path: &Path) -> Option<Path> {
    fields
        .entries()
        .iter()
        .filter(|(key, _)| &**key != ".")
        .find_map(|(key, below)| {
            let path = path.key(key.split_once(':').map_or(&**key, |(_, name)| name));
            declared.get(key).map_or(Some(path.clone()), |declared| {
                first_outside(below, declared, &path)
            })
        })
}

/// Whether a field manager is that of a loop, or of a pipeline's tool.
pub fn is_installer(name: &str) -> bool {
    gitops::is_loops_manager(name) || is_pipeline(name)
}

/// Whether a field manager is that of a pipeline's tool.
fn is_pipeline(name: &str) -> bool {
    gitops::TOOLS
        .iter()
        .filter_map(|tool| tool.manager_prefix)
        .any(|start| name.starts_with(start))
}
