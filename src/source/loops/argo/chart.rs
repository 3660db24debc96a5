//! The `helm template` command that Argo CD runs for a source.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::environment::Environment;
use crate::glob::shell::{Flavour, ShellGlob};
use crate::source::chart::Release;
use crate::source::fields::{at, is_true, items, text, texts};
use crate::source::file::Source;
use crate::source::folder::inside;
use crate::source::loops::job::{Context, Job, absent_path};
use crate::source::loops::listing;
use crate::source::loops::sources::{Named, Repository};
use crate::source::tool::Failure;
use crate::text::non_empty;

/// A path with one of these is a glob.
const WILDCARDS: [char; 3] = ['*', '?', '['];

pub struct Settings<'a> {
    pub context: &'a Context<'a>,
    pub helm: &'a Value,
    pub repository: &'a Repository,
    pub environment: &'a Environment<'a>,
}

impl Settings<'_> {
    pub fn release(&self, chart: PathBuf, job: &mut Job) -> Result<Release, Failure> {
        let helm: &Value = self.helm;
        let name = non_empty(text(helm, "/releaseName")).unwrap_or(self.context.name);
        let namespace = non_empty(text(helm, "/namespace")).unwrap_or(&job.namespace);
        let mut release = Release {
            chart,
            boundary: self.repository.boundary.clone(),
            name: Some(name.to_owned()),
            namespace: namespace.to_owned(),
            api_versions: texts(helm, "/apiVersions").map(str::to_owned).collect(),
            ..Release::default()
        };
        for file in self.value_files(&release.chart, &mut job.gaps)? {
            release.add_values_file(file)?;
        }
        match at(helm, "/valuesObject") {
            Value::Null => release.values.push(text(helm, "/values").to_owned()),
            values => release.values.push(values.to_string()),
        }
        for parameter in items(helm, "/parameters") {
            release.flags.push(self.flag_of(parameter));
        }
        for parameter in items(helm, "/fileParameters") {
            let (name, path) = (text(parameter, "/name"), text(parameter, "/path"));
            let file = self.files(path, &release.chart)?.pop();
            let values = Source::open(&file.ok_or_else(|| absent_path(path))?)?.text;
            release.flags.push(format!("--set-literal={name}={values}"));
        }
        for (flag, is_set) in [
            ("--include-crds", !is_true(helm, "/skipCrds")),
            ("--skip-tests", is_true(helm, "/skipTests")),
            (
                "--skip-schema-validation",
                is_true(helm, "/skipSchemaValidation"),
            ),
        ] {
            if is_set {
                release.flags.push(flag.to_owned());
            }
        }
        if let Some(version) = non_empty(text(helm, "/kubeVersion")) {
            release.flags.push(format!("--kube-version={version}"));
        }
        Ok(release)
    }

    fn flag_of(&self, parameter: &Value) -> String {
        let flag = if is_true(parameter, "/forceString") {
            "--set-string"
        } else {
            "--set"
        };
        let mut value: String = self.environment.expand(text(parameter, "/value"));
        let is_list: bool = value.starts_with('{') && value.ends_with('}');
        if !is_list {
            value = value.replace("\\,", ",").replace(',', "\\,");
        }
        format!("{flag}={}={value}", text(parameter, "/name"))
    }

    /// Each file counts once: where it is first named in full, or else where a glob first has it.
    fn value_files(&self, chart: &Path, gaps: &mut Vec<String>) -> Result<Vec<PathBuf>, Failure> {
        let mut found: Vec<(PathBuf, bool)> = Vec::new();
        for path in texts(self.helm, "/valueFiles") {
            if path.contains("://") {
                gaps.push(format!("the values in {path} are not in these files"));
                continue;
            }
            let files: Vec<PathBuf> = self.files(path, chart)?;
            if files.is_empty() && !is_true(self.helm, "/ignoreMissingValueFiles") {
                return Err(absent_path(path));
            }
            found.extend(files.into_iter().map(|it| (it, path.contains(WILDCARDS))));
        }
        let in_full = found.iter().filter(|(_, is_glob)| !is_glob);
        let in_full: HashSet<PathBuf> = in_full.map(|(file, _)| file.clone()).collect();
        let mut seen: HashSet<PathBuf> = HashSet::new();
        found.retain(|(file, is_glob)| {
            !(*is_glob && in_full.contains(file)) && seen.insert(file.clone())
        });
        Ok(found.into_iter().map(|(file, _)| file).collect())
    }

    /// Files of the chart's source or, as `$REF/PATH`, of the source with that `ref`.
    fn files(&self, path: &str, chart: &Path) -> Result<Vec<PathBuf>, Failure> {
        if let Some((name, below)) = path.strip_prefix('$').and_then(|it| it.split_once('/')) {
            let mut sources = items(self.context.spec, "/sources").iter();
            if let Some(source) = sources.find(|it| text(it, "/ref") == name) {
                let below: String = self.environment.expand(below);
                let other = self
                    .context
                    .repository_of(&Named::by_argo(source), &below)?;
                return Ok(matching(&other.root, &other.root, &below));
            }
        }
        let path: String = self.environment.expand(path);
        Ok(matching(&self.repository.root, chart, &path))
    }
}

fn matching(root: &Path, folder: &Path, path: &str) -> Vec<PathBuf> {
    if !path.contains(WILDCARDS) {
        return Vec::from_iter(inside(root, folder, path));
    }
    let (start, glob) = listing::split(path);
    let Some(start) = inside(root, folder, start) else {
        return Vec::new();
    };
    let glob = ShellGlob::new(glob, Flavour::Tree);
    let mut files: Vec<String> = listing::files(&start, "");
    files.retain(|file| glob.matches(file));
    // A folder's own files come before those of its subfolders.
    files.sort_by_cached_key(|file| Path::new(file).parent().map(Path::to_owned));
    let files = files.iter().filter_map(|file| inside(root, &start, file));
    files.collect()
}
