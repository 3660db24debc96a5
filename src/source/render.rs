//! Folders whose files are not what is applied: Kustomize overlays and Helm charts. The user's own tool renders them.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::file::{Dialect, Source};
use super::tree::{Shape, Tree};
use crate::text::clipped;

pub fn is_kustomization(file: &Path) -> bool {
    file.file_name()
        .is_some_and(|name| ["kustomization.yaml", "kustomization.yml", "Kustomization"].iter().any(|it| name == *it))
}

pub struct Recipe {
    pub folder: PathBuf,
    is_chart: bool,
}

/// What to render among the files of a folder, and which of them are then no manifests of their own.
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
        let (mut plan, mut overlays, mut charts) = (Self::default(), Vec::new(), Vec::new());
        for (file, folder) in files.filter_map(|file| Some((file, file.parent()?))) {
            if is_kustomization(file) {
                overlays.extend(Kustomization::read(file, folder));
            } else if file.ends_with("Chart.yaml") && folder.join("templates").is_dir() {
                charts.push(folder);
            }
        }
        // What an overlay builds on is checked through that overlay.
        let mut pending = Vec::from_iter(overlays.iter().filter(|it| it.needs_rendering).flat_map(|it| &it.named));
        while let Some(path) = pending.pop() {
            if plan.inputs.insert(path.clone()) {
                pending.extend(overlays.iter().filter(|it| resolved(&it.folder) == *path).flat_map(|it| &it.named));
            }
        }
        let roots = overlays.iter().filter(|it| it.needs_rendering && !plan.inputs.contains(&resolved(&it.folder)));
        plan.recipes.extend(roots.map(|it| Recipe { folder: it.folder.clone(), is_chart: false }));
        charts.sort_by_key(|folder| folder.components().count());
        for folder in charts {
            if !plan.covers(folder) {
                plan.inputs.insert(resolved(folder));
                plan.recipes.push(Recipe { folder: folder.to_owned(), is_chart: true });
            }
        }
        plan
    }

    pub fn covers(&self, path: &Path) -> bool {
        !self.inputs.is_empty() && resolved(path).ancestors().any(|it| self.inputs.contains(it))
    }
}

fn resolved(path: &Path) -> PathBuf {
    Path::new(".").join(path).canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Kustomization {
    /// `None` if the file is one of Flux's, or cannot be read. It is then taken for a manifest.
    fn read(file: &Path, folder: &Path) -> Option<Self> {
        let tree = Source::open(file).ok()?.documents(Dialect::Manifest).0.into_iter().next()?;
        if tree.text("apiVersion").is_some_and(|version| !version.starts_with("kustomize.config.k8s.io")) {
            return None;
        }
        let (home, mut texts) = (resolved(folder), Vec::new());
        collect_texts(&tree, &mut texts);
        // A generator names a file as KEY=PATH. Whatever is no path is no file either.
        let paths = texts.iter().filter_map(|text| home.join(text.rsplit('=').next()?).canonicalize().ok());
        let named = Vec::from_iter(paths.filter(|path| !home.starts_with(path)));
        let is_list = tree
            .entries()
            .iter()
            .all(|(key, _)| ["apiVersion", "kind", "metadata", "resources"].contains(&key.value.as_str()));
        let mut resources = Vec::new();
        tree.get("resources").into_iter().for_each(|list| collect_texts(list, &mut resources));
        let is_below = |text: &&str| home.join(text).canonicalize().is_ok_and(|path| path.starts_with(&home));
        // A Component is rendered only by the overlays that use it.
        let is_component = tree.text("kind") == Some("Component");
        let needs_rendering = !(is_component || is_list && resources.iter().all(is_below));
        Some(Self { folder: folder.to_owned(), named, needs_rendering })
    }
}

fn collect_texts<'t>(tree: &'t Tree, texts: &mut Vec<&'t str>) {
    match &tree.shape {
        Shape::Scalar(value) => texts.extend(value.as_str()),
        Shape::List(items) => items.iter().for_each(|item| collect_texts(item, texts)),
        Shape::Map(entries) => entries.iter().for_each(|(_, value)| collect_texts(value, texts)),
    }
}

impl Recipe {
    pub fn render(&self, namespace: &str) -> Result<Source, String> {
        let (folder, namespace) = (self.folder.display(), format!("--namespace={namespace}"));
        let (what, tools): (_, &[(&str, &[&str])]) = if self.is_chart {
            ("a Helm chart", &[("helm", &["template", &namespace])])
        } else {
            ("a Kustomize overlay", &[("kustomize", &["build"]), ("kubectl", &["kustomize"])])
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
                return Err(format!("{program} cannot render {folder}: {}", clipped(why.trim(), 1000)));
            }
            let source = Source::read(format!("{folder} (rendered)"), output.stdout.as_slice());
            return source.map_err(|error| format!("cannot read what {program} makes of {folder}: {error}"));
        }
        let (programs, command) =
            if self.is_chart { ("helm", "helm template") } else { ("kustomize or kubectl", "kustomize build") };
        Err(format!(
            "{folder} is {what}, which must be rendered first. Install {programs}, or pass the output of `{command}`."
        ))
    }
}
