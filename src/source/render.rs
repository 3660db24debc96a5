//! Folders whose files are not what is applied: Kustomize overlays and Helm charts. The user's own
//! tool renders them.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::file::{Dialect, Source};
use super::folder::has_extension;
use super::tree::{Shape, Tree};
use crate::text::clipped;

pub fn is_kustomization(file: &Path) -> bool {
    file.file_name().is_some_and(|name| {
        ["kustomization.yaml", "kustomization.yml", "Kustomization"]
            .iter()
            .any(|it| name == *it)
    })
}

/// The fields of a kustomization that name files or folders. A list on the way stands for its
/// entries.
const PATH_FIELDS: &str = "resources bases components crds configurations generators \
    transformers validators openapi.path \
    patchesStrategicMerge patches patches.path patchesJson6902.path replacements.path helmGlobals.chartHome \
    helmCharts.valuesFile helmCharts.additionalValuesFiles configMapGenerator.files configMapGenerator.envs \
    configMapGenerator.env secretGenerator.files secretGenerator.envs secretGenerator.env";

/// What belongs to a chart, beside its files of values.
const CHART_PARTS: [&str; 7] = [
    "Chart.yaml",
    "templates",
    "charts",
    "crds",
    "files",
    "ci",
    "tests",
];

pub struct Recipe {
    pub folder: PathBuf,
    is_chart: bool,
}

/// What to render among the files of a folder, and which of them are then no manifests of their
/// own.
#[derive(Default)]
pub struct Plan {
    pub recipes: Vec<Recipe>,
    /// Files and folders, with links resolved.
    inputs: BTreeSet<PathBuf>,
}

struct Kustomization {
    folder: PathBuf,
    /// Every file or folder that it names.
    named: Vec<PathBuf>,
    /// It does more than list files below it, which can be read as they are.
    needs_rendering: bool,
}

impl Plan {
    pub fn of<'p>(files: impl Iterator<Item = &'p PathBuf>) -> Self {
        let mut plan = Self::default();
        let mut overlays = Vec::new();
        let mut charts = Vec::new();
        for (file, folder) in files.filter_map(|file| Some((file, file.parent()?))) {
            if is_kustomization(file) {
                overlays.extend(Kustomization::read(file, folder));
            } else if file.ends_with("Chart.yaml") && folder.join("templates").is_dir() {
                charts.push(folder);
            }
        }
        // What an overlay builds on is checked through that overlay. One that is part of a circle
        // is rendered, and fails.
        let mut rendered = Vec::from_iter(overlays.iter().filter(|it| it.needs_rendering));
        let used = inputs_of(rendered.iter().copied(), &overlays);
        let reached = inputs_of(
            rendered
                .iter()
                .copied()
                .filter(|it| !used.contains(&resolved(&it.folder))),
            &overlays,
        );
        rendered.retain(|it| !reached.contains(&resolved(&it.folder)));
        plan.recipes.extend(rendered.iter().map(|it| Recipe {
            folder: it.folder.clone(),
            is_chart: false,
        }));
        plan.inputs = used;
        charts.sort_by_key(|folder| folder.components().count());
        for folder in charts {
            if !plan.covers(folder) {
                let names = resolved(folder)
                    .read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.file_name());
                let is_part =
                    |name: &str| CHART_PARTS.contains(&name) || name.starts_with("values");
                let parts = names.filter(|name| name.to_str().is_some_and(is_part));
                plan.inputs
                    .extend(parts.map(|name| resolved(&folder.join(name))));
                plan.recipes.push(Recipe {
                    folder: folder.to_owned(),
                    is_chart: true,
                });
            }
        }
        plan
    }

    pub fn covers(&self, path: &Path) -> bool {
        !self.inputs.is_empty()
            && resolved(path)
                .ancestors()
                .any(|it| self.inputs.contains(it))
    }
}

/// All that these name, themselves or through other kustomizations.
fn inputs_of<'k>(
    first: impl Iterator<Item = &'k Kustomization>,
    all: &'k [Kustomization],
) -> BTreeSet<PathBuf> {
    let mut inputs = BTreeSet::new();
    let mut pending = Vec::from_iter(first.flat_map(|it| &it.named));
    while let Some(path) = pending.pop() {
        if inputs.insert(path.clone()) {
            pending.extend(
                all.iter()
                    .filter(|it| resolved(&it.folder) == *path)
                    .flat_map(|it| &it.named),
            );
        }
    }
    inputs
}

fn resolved(path: &Path) -> PathBuf {
    Path::new(".")
        .join(path)
        .canonicalize()
        .unwrap_or_else(|_| path.to_owned())
}

impl Kustomization {
    /// Reads a kustomization. A file that is one of Flux's, or cannot be read, gives `None`, and is
    /// then taken for a manifest.
    fn read(file: &Path, folder: &Path) -> Option<Self> {
        let tree = Source::open(file)
            .ok()?
            .documents(Dialect::Manifest)
            .0
            .into_iter()
            .next()?;
        if tree
            .text("apiVersion")
            .is_some_and(|version| !version.starts_with("kustomize.config.k8s.io"))
        {
            return None;
        }
        let home = resolved(folder);
        let texts = Vec::from_iter(
            PATH_FIELDS
                .split_whitespace()
                .flat_map(|field| texts_at(&tree, field)),
        );
        // A generator names a file as KEY=PATH. Whatever is no path is no file either.
        let paths = texts
            .iter()
            .filter_map(|text| home.join(text.rsplit('=').next()?).canonicalize().ok());
        let named = Vec::from_iter(paths.filter(|path| !home.starts_with(path)));
        let is_list = tree.entries().iter().all(|(key, _)| {
            ["apiVersion", "kind", "metadata", "resources"].contains(&key.value.as_str())
        });

        // A Component is rendered only by the overlays that use it.
        let is_component = tree.text("kind") == Some("Component");
        let needs_rendering = !(is_component
            || is_list
                && texts_at(&tree, "resources")
                    .iter()
                    .all(|text| is_read_anyway(&home, text)));
        Some(Self {
            folder: folder.to_owned(),
            named,
            needs_rendering,
        })
    }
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

fn texts_at<'t>(tree: &'t Tree, field: &str) -> Vec<&'t str> {
    let (key, rest) = field.split_once('.').unwrap_or((field, ""));
    match &tree.shape {
        Shape::Scalar(value) => Vec::from_iter(value.as_str().filter(|_| field.is_empty())),
        Shape::List(items) => items
            .iter()
            .flat_map(|item| texts_at(item, field))
            .collect(),
        Shape::Map(_) => tree
            .get(key)
            .map(|value| texts_at(value, rest))
            .unwrap_or_default(),
    }
}

impl Recipe {
    pub fn render(&self, namespace: &str) -> Result<Source, String> {
        let folder = self.folder.display();
        let namespace = format!("--namespace={namespace}");
        let (what, tools): (_, &[(&str, &[&str])]) = if self.is_chart {
            ("a Helm chart", &[("helm", &["template", &namespace])])
        } else {
            (
                "a Kustomize overlay",
                &[("kustomize", &["build"]), ("kubectl", &["kustomize"])],
            )
        };
        for (program, arguments) in tools {
            // An absolute path is never taken for a flag, a URL or a chart's name.
            let output = match Command::new(program)
                .args(*arguments)
                .arg(resolved(&self.folder))
                .stdin(Stdio::null())
                .output()
            {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                output => output.map_err(|error| format!("cannot run {program}: {error}"))?,
            };
            if !output.status.success() {
                let why = String::from_utf8_lossy(&output.stderr);
                return Err(format!(
                    "{program} cannot render {folder}: {}",
                    clipped(why.trim(), 1000)
                ));
            }
            let source = Source::read(format!("{folder} (rendered)"), output.stdout.as_slice());
            return source
                .map_err(|error| format!("cannot read what {program} makes of {folder}: {error}"));
        }
        let (programs, command) = if self.is_chart {
            ("helm", "helm template")
        } else {
            ("kustomize or kubectl", "kustomize build")
        };
        Err(format!(
            "{folder} is {what}, which must be rendered first. Install {programs}, or pass the \
             output of `{command}`."
        ))
    }
}
