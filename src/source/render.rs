//! Finds the folders whose files are not what is applied: Kustomize overlays and Helm charts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::chart::{is_chart, is_library, local_dependencies};
use super::fields::texts;
use super::folder::{boundary_of, entries, has_extension, resolved};
use super::kustomization::{Kustomization, is_kustomization};

/// What belongs to a chart, beside its files of values.
const CHART_PARTS: [&str; 9] = [
    "Chart.yaml",
    "Chart.lock",
    "requirements.yaml",
    "templates",
    "charts",
    "crds",
    "files",
    "ci",
    "tests",
];

pub struct Recipe {
    /// The folder, as the user wrote it.
    pub folder: PathBuf,
    pub method: Method,
}

pub enum Method {
    Overlay(Kustomization),
    Chart,
    /// A Component that no overlay uses. It applies nothing.
    Component(Kustomization),
    /// A library chart. It applies nothing.
    Library,
}

/// What to render among the files of a folder, and which of them are then no manifests of their
/// own.
#[derive(Default)]
pub struct Plan {
    pub recipes: Vec<Recipe>,
    /// Files and folders, with links resolved.
    inputs: BTreeSet<PathBuf>,
    /// The files that a kustomization only lists. Each is a manifest, even among a chart's parts.
    listed: BTreeSet<PathBuf>,
}

struct Found<'p> {
    folder: &'p Path,
    kustomization: Kustomization,
    /// Every file or folder that it names.
    named: Vec<PathBuf>,
}

impl Plan {
    pub fn of<'p>(files: impl Iterator<Item = &'p PathBuf>) -> Self {
        let mut plan = Self::default();
        let mut overlays = Vec::new();
        let mut charts = Vec::new();
        for (file, folder) in files.filter_map(|file| Some((file, file.parent()?))) {
            if is_kustomization(file) {
                overlays.extend(Kustomization::read(file).map(|kustomization| Found {
                    folder,
                    named: kustomization.named(),
                    kustomization,
                }));
            } else if file.ends_with("Chart.yaml") && is_chart(folder) {
                charts.push(folder);
            }
        }
        plan.add_overlays(&overlays);
        let lists = overlays.iter().filter(|it| is_list(&it.kustomization));
        let listed = lists.flat_map(|it| &it.named).filter(|it| !plan.covers(it));
        plan.listed = listed.cloned().collect();
        plan.add_charts(charts);
        plan
    }

    /// What an overlay builds on is checked through that overlay. One that is part of a circle is
    /// rendered, and fails.
    fn add_overlays(&mut self, all: &[Found<'_>]) {
        let mut rendered = Vec::from_iter(all.iter().filter(|it| !is_list(&it.kustomization)));
        self.inputs = inputs_of(rendered.iter().copied(), all);
        let outermost = rendered
            .iter()
            .filter(|it| !self.inputs.contains(it.kustomization.folder()));
        let reached = inputs_of(outermost.copied(), all);
        rendered.retain(|it| !reached.contains(it.kustomization.folder()));
        for found in rendered {
            let kustomization = found.kustomization.clone();
            self.recipes.push(Recipe {
                folder: found.folder.to_owned(),
                method: if kustomization.is_component() {
                    Method::Component(kustomization)
                } else {
                    Method::Overlay(kustomization)
                },
            });
        }
    }

    /// A chart that another depends on is checked through that one.
    fn add_charts(&mut self, mut charts: Vec<&Path>) {
        charts.sort_by_key(|folder| folder.components().count());
        let mut used = BTreeSet::new();
        let mut users = BTreeSet::new();
        for folder in &charts {
            let dependencies = local_dependencies(&resolved(folder), &boundary_of(folder));
            if !dependencies.is_empty() {
                users.insert(resolved(folder));
            }
            used.extend(dependencies);
        }
        // In a circle every chart is used. They are then all rendered, and fail.
        if users.is_subset(&used) {
            used.clear();
        }
        for folder in charts {
            if self.covers(folder) {
                continue;
            }
            let parts = entries(folder).into_iter().filter(|it| is_chart_part(it));
            self.inputs.extend(parts.map(|part| resolved(&part)));
            if !used.contains(&resolved(folder)) {
                self.recipes.push(Recipe {
                    folder: folder.to_owned(),
                    method: if is_library(folder) {
                        Method::Library
                    } else {
                        Method::Chart
                    },
                });
            }
        }
    }

    pub fn covers(&self, path: &Path) -> bool {
        if self.inputs.is_empty() {
            return false;
        }
        let path: PathBuf = resolved(path);
        !self.listed.contains(&path) && path.ancestors().any(|it| self.inputs.contains(it))
    }
}

pub fn is_chart_part(entry: &Path) -> bool {
    let name = entry.file_name().unwrap_or_default().to_string_lossy();
    CHART_PARTS.contains(&&*name) || name.starts_with("values")
}

/// All that these name, themselves or through other kustomizations.
fn inputs_of<'k>(
    first: impl Iterator<Item = &'k Found<'k>>,
    all: &'k [Found<'k>],
) -> BTreeSet<PathBuf> {
    let mut inputs = BTreeSet::new();
    let mut pending = Vec::from_iter(first.flat_map(|it| &it.named));
    while let Some(path) = pending.pop() {
        if inputs.insert(path.clone()) {
            pending.extend(
                all.iter()
                    .filter(|it| it.kustomization.folder() == path)
                    .flat_map(|it| &it.named),
            );
        }
    }
    inputs
}

/// Whether it only lists files below it, which can be read as they are.
fn is_list(kustomization: &Kustomization) -> bool {
    let spec = &kustomization.spec;
    let mut keys = spec.as_object().into_iter().flat_map(|map| map.keys());
    !kustomization.is_component()
        && keys.all(|key| ["apiVersion", "kind", "metadata", "resources"].contains(&key.as_str()))
        && texts(spec, "/resources").all(|it| is_read_anyway(kustomization.folder(), it))
}

/// Whether a walk of the folder `home` finds this resource without the kustomization.
fn is_read_anyway(home: &Path, resource: &str) -> bool {
    let Ok(path) = home.join(resource).canonicalize() else {
        return false;
    };
    let Ok(below) = path.strip_prefix(home) else {
        return false;
    };
    let is_hidden = below
        .iter()
        .any(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden && (path.is_dir() || has_extension(&path, &["yaml", "yml", "json"]))
}
