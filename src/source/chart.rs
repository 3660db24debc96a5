//! Renders a Helm chart that is in the files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;

use super::fields::{items, text};
use super::file::first_document;
use super::folder::{entries, files_below, files_of_checkout, inside, link_out_of_checkout, shown};
use super::tool::{self, Failure, Scratch};
use crate::k8s::kinds;

/// How deep charts may depend on each other through `file://`, which can form a circle.
const MAX_DEPTH: usize = 8;

/// The versions that a cluster with Istio and the Gateway API serves of their groups.
const SERVED: [(&str, &[&str]); 5] = [
    ("networking.istio.io", &["v1", "v1beta1", "v1alpha3"]),
    ("security.istio.io", &["v1", "v1beta1"]),
    ("telemetry.istio.io", &["v1", "v1alpha1"]),
    ("extensions.istio.io", &["v1alpha1"]),
    (kinds::GATEWAY_API, &["v1", "v1beta1", "v1alpha2"]),
];

/// A chart, and what it is installed with.
#[derive(Clone, Default)]
pub struct Release {
    /// The chart's folder, resolved.
    pub chart: PathBuf,
    /// The folder outside which no dependency is read.
    pub boundary: PathBuf,
    pub name: Option<String>,
    pub namespace: String,
    /// Take the place of those that a cluster usually serves, if there are any.
    pub api_versions: Vec<String>,
    /// Takes the place of the chart's own `values.yaml`.
    pub defaults: Option<Value>,
    /// Documents of values, of which a later one wins.
    pub values: Vec<String>,
    /// The files that `defaults` and `values` were read from.
    pub value_files: Vec<PathBuf>,
    pub flags: Vec<String>,
    /// The files of the chart that its source leaves out.
    pub dropped: BTreeSet<PathBuf>,
}

impl Release {
    pub fn add_values_file(&mut self, file: PathBuf) -> Result<(), Failure> {
        let values = fs::read_to_string(&file)
            .map_err(|error| Failure::Broken(format!("cannot read {}: {error}", shown(&file))))?;
        self.values.push(values);
        self.value_files.push(file);
        Ok(())
    }

    /// The files that steer the release, the strongest first. A chart's `Chart.yaml` stands for all
    /// of its parts.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs = Vec::from_iter(self.value_files.iter().rev().cloned());
        inputs.extend(["values.yaml", "Chart.yaml"].map(|name| self.chart.join(name)));
        inputs
    }

    /// Whether the text of a file of the chart matches. A packed dependency is not looked into.
    pub fn has_text(&self, is_file: fn(&Path) -> bool, pattern: &str) -> bool {
        let Ok(pattern) = Regex::new(pattern) else {
            return false;
        };
        let mut charts: Vec<PathBuf> = local_dependencies(&self.chart, &self.boundary);
        charts.push(self.chart.clone());
        let files = charts.iter().flat_map(|it| files_of_checkout(it, &[]));
        let mut files = files.flatten().filter(|file| is_file(file));
        files.any(|file| fs::read_to_string(file).is_ok_and(|text| pattern.is_match(&text)))
    }

    pub fn render(&self) -> Result<String, Failure> {
        stays_in_checkout(&self.chart)?;
        let scratch = Scratch::new()?;
        let mut chart = self.chart.clone();
        if self.defaults.is_some()
            || !self.dropped.is_empty()
            || !missing_dependencies(&chart).is_empty()
        {
            chart = scratch.path.join("chart");
            self.copy_with_dependencies(&self.chart, &chart, 0)?;
        }
        if let Some(defaults) = &self.defaults {
            fs::write(chart.join("values.yaml"), defaults.to_string())?;
        }
        let mut versions: Vec<String> = self.api_versions.clone();
        if versions.is_empty() {
            versions = api_versions();
        }
        let mut arguments = vec![
            format!("--namespace={}", self.namespace),
            format!("--api-versions={}", versions.join(",")),
        ];
        for (index, values) in self.values.iter().enumerate() {
            let file = scratch.write(&format!("values-{index}.yaml"), values)?;
            arguments.push(format!("--values={}", file.display()));
        }
        // Helm would fetch a schema that the chart's own refers to.
        if self.has_text(is_schema, r##""\$ref"\s*:\s*"[^#]"##) {
            arguments.push("--skip-schema-validation".to_owned());
        }
        arguments.extend(self.flags.iter().cloned());
        arguments.push("--".to_owned());
        arguments.extend(self.name.clone());
        arguments.push(chart.display().to_string());
        tool::helm(&arguments, &self.chart)
    }

    /// Does what `helm dependency build` does for `file://`, but outside the user's tree.
    fn copy_with_dependencies(&self, from: &Path, to: &Path, depth: usize) -> Result<(), Failure> {
        if depth > MAX_DEPTH {
            return Err(Failure::Broken(format!(
                "the dependencies of {} are over {MAX_DEPTH} deep",
                shown(&self.chart)
            )));
        }
        stays_in_checkout(from)?;
        let ignore = Some(from.join(".helmignore")).filter(|file| file.is_file());
        let files = files_below(from).flatten().chain(ignore);
        for file in files.filter(|file| !self.dropped.contains(file)) {
            let copy = to.join(file.strip_prefix(from).unwrap_or(Path::new("")));
            fs::create_dir_all(copy.parent().unwrap_or(to))?;
            fs::write(copy, fs::read(&file)?)?;
        }
        for (index, dependency) in missing_dependencies(from).iter().enumerate() {
            let Some(folder) = local_folder(dependency, from, &self.boundary) else {
                return Err(Failure::Unavailable(format!(
                    "the chart {}, which {} depends on, is not in these files. Run `helm \
                     dependency build` there",
                    text(dependency, "/name"),
                    shown(from)
                )));
            };
            let copy = to.join(format!("charts/dependency-{index}"));
            self.copy_with_dependencies(&folder, &copy, depth + 1)?;
        }
        Ok(())
    }
}

/// Helm follows every link of a chart, and a template can print any of its files.
fn stays_in_checkout(chart: &Path) -> Result<(), Failure> {
    match link_out_of_checkout(chart) {
        Some(link) => Err(Failure::Broken(format!(
            "{} is a link that leads out of the repository",
            shown(&link)
        ))),
        None => Ok(()),
    }
}

fn is_schema(file: &Path) -> bool {
    file.ends_with("values.schema.json")
}

pub fn is_template(file: &Path) -> bool {
    !file.ends_with("NOTES.txt") && file.iter().any(|name| name == "templates")
}

/// Whether the folder holds a chart. An umbrella chart has no templates of its own.
pub fn is_chart(folder: &Path) -> bool {
    folder.join("Chart.yaml").is_file()
        && (folder.join("templates").is_dir()
            || folder.join("charts").is_dir()
            || !dependencies(folder).is_empty())
}

pub fn is_library(chart: &Path) -> bool {
    text(&description(chart), "/type") == "library"
}

/// The charts that this one takes from elsewhere in the files.
pub fn local_dependencies(chart: &Path, boundary: &Path) -> Vec<PathBuf> {
    dependencies(chart)
        .iter()
        .filter_map(|dependency| local_folder(dependency, chart, boundary))
        .collect()
}

fn description(chart: &Path) -> Value {
    first_document(&chart.join("Chart.yaml")).unwrap_or_default()
}

fn dependencies(chart: &Path) -> Vec<Value> {
    let legacy = first_document(&chart.join("requirements.yaml")).unwrap_or_default();
    let description = description(chart);
    [&description, &legacy]
        .map(|it| items(it, "/dependencies"))
        .concat()
}

fn local_folder(dependency: &Value, chart: &Path, boundary: &Path) -> Option<PathBuf> {
    let path = text(dependency, "/repository").strip_prefix("file://")?;
    inside(boundary, chart, path)
}

/// The dependencies that `charts/` lacks. One that is listed under several aliases comes once.
fn missing_dependencies(chart: &Path) -> Vec<Value> {
    let vendored = entries(&chart.join("charts"));
    let mut missing = dependencies(chart);
    missing.retain(|it| !vendored.iter().any(|path| holds(path, text(it, "/name"))));
    missing.sort_by(|a, b| text(a, "/name").cmp(text(b, "/name")));
    missing.dedup_by(|a, b| text(a, "/name") == text(b, "/name"));
    missing
}

/// Whether an entry of `charts/`, a folder or an archive, is the chart of this name.
fn holds(entry: &Path, name: &str) -> bool {
    if entry.is_dir() {
        return text(&description(entry), "/name") == name;
    }
    let file = entry.file_name().unwrap_or_default().to_string_lossy();
    file.starts_with(name) && file.ends_with(".tgz")
}

/// What `.Capabilities.APIVersions` has in a cluster and lacks in `helm template`: the mesh's
/// groups, and each kind as `GROUP/VERSION/KIND`.
fn api_versions() -> Vec<String> {
    let mut all = Vec::new();
    for kind in kinds::known() {
        let versions: &[&str] = match SERVED.iter().find(|(group, _)| *group == kind.group) {
            Some((_, versions)) => versions,
            None if kind.group == "autoscaling" => &["v1", "v2"],
            None => &["v1"],
        };
        for version in versions {
            let served = format!("{}/{version}", kind.group);
            let served = served.trim_start_matches('/');
            all.extend([served.to_owned(), format!("{served}/{}", kind.name)]);
        }
    }
    all.sort();
    all.dedup();
    all
}
