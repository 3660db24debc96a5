//! Renders a kustomization. What differs from the files is written to a mirror of them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::chart::Release;
use super::fields::{append, at, is_true, items, set, text, texts};
use super::folder::{inside, shown};
use super::kustomization::{Kustomization, is_remote};
use super::mirror::Mirror;
use super::tool::{self, Failure, Rendered};
use crate::text::non_empty;

/// Flux builds with this too. `Overlay::render` keeps the files inside the repository.
const UNRESTRICTED: &str = "--load-restrictor=LoadRestrictionsNone";

/// The fields in which a kustomization can name a URL.
const REMOTE_FIELDS: [&str; 3] = ["resources", "bases", "components"];

pub struct Overlay {
    pub top: Kustomization,
    /// The folder outside which no file is read.
    pub boundary: PathBuf,
    /// The namespace of a chart that is given none.
    pub namespace: String,
    /// Whether Kustomize may fetch remote bases, as it does in a folder that the user has named.
    pub may_fetch: bool,
}

impl Overlay {
    /// The files that it is made from. A chart's `Chart.yaml` stands for all of its parts.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let (kustomizations, files) = self.top.closure();
        let mut inputs = Vec::from_iter(kustomizations.into_iter().map(|it| it.file));
        for path in files {
            if path.is_dir() {
                inputs.extend(["values.yaml", "Chart.yaml"].map(|name| path.join(name)));
            } else {
                inputs.push(path);
            }
        }
        inputs
    }

    pub fn render(&self) -> Result<Rendered, Failure> {
        let (mut all, files) = self.top.closure();
        let folder = self.top.folder();
        if let Some(url) = all.iter().find_map(Kustomization::remote_file) {
            return Err(Failure::Unavailable(format!("{url} is not in these files")));
        }
        let written = Vec::from_iter(all.iter().flat_map(Kustomization::written_paths));
        let folders = all.iter().map(Kustomization::folder);
        let mut paths = folders.chain(files.iter().chain(&written).map(PathBuf::as_path));
        if let Some(outside) = paths.find(|path| !path.starts_with(&self.boundary)) {
            if self.top.is_changed || !self.may_fetch {
                return Err(Failure::Broken(format!(
                    "cannot render {}: {} is outside the repository",
                    shown(folder),
                    outside.display()
                )));
            }
            let text = tool::kustomize(folder, &[], folder)?;
            let gaps = Vec::new();
            return Ok(Rendered { text, gaps });
        }
        let mut made = BTreeMap::new();
        let mut gaps = Vec::new();
        for kustomization in &mut all {
            self.inflate(kustomization, &mut made, &mut gaps)?;
        }
        let mut local = all.clone();
        let remote = Vec::from_iter(local.iter_mut().flat_map(drop_remote_bases));
        if self.may_fetch
            && !remote.is_empty()
            && let Ok(text) = self.build(&all, made.clone())
        {
            return Ok(Rendered { text, gaps });
        }
        for url in remote {
            gaps.push(format!("the base {url} is not in these files"));
        }
        match self.build(&local, made) {
            Ok(text) => Ok(Rendered { text, gaps }),
            Err(failure) => Err(failure.despite(&gaps)),
        }
    }

    fn build(
        &self,
        all: &[Kustomization],
        mut made: BTreeMap<PathBuf, String>,
    ) -> Result<String, Failure> {
        let folder = self.top.folder();
        for changed in all.iter().filter(|it| it.is_changed) {
            made.insert(changed.file.clone(), changed.spec.to_string());
        }
        // Where the files cannot be checked beforehand, Kustomize's own restriction has to hold.
        if let Some(hiding) = all.iter().find(|it| it.hides_files()) {
            if made.is_empty() {
                return tool::kustomize(folder, &[], folder);
            }
            return Err(Failure::Unavailable(format!(
                "the bases or plugins of {} may read files outside the repository",
                shown(hiding.folder())
            )));
        }
        if made.is_empty() {
            return tool::kustomize(folder, &[UNRESTRICTED], folder);
        }
        let folders = Vec::from_iter(all.iter().map(Kustomization::folder));
        let mirror = Mirror::new(&self.boundary, &folders, &made)?;
        match tool::kustomize(&mirror.path_of(folder), &[UNRESTRICTED], folder) {
            Err(Failure::Broken(why)) => Err(Failure::Broken(mirror.reworded(&why))),
            result => result,
        }
    }

    /// Turns `helmCharts` into resources. Kustomize's own `--enable-helm` would pull charts into
    /// the repository, and does not work with Helm 4 before Kustomize 5.8.
    fn inflate(
        &self,
        kustomization: &mut Kustomization,
        made: &mut BTreeMap<PathBuf, String>,
        gaps: &mut Vec<String>,
    ) -> Result<(), Failure> {
        let charts = items(&kustomization.spec, "/helmCharts").to_vec();
        for (index, chart) in charts.iter().enumerate() {
            let mut resources = Vec::new();
            match self
                .release(kustomization, chart)
                .and_then(|it| it.render())
            {
                Ok(text) => {
                    let name = format!(".demarc-chart-{index}.yaml");
                    made.insert(kustomization.folder().join(&name), text);
                    resources.push(json!(name));
                }
                Err(Failure::Unavailable(why)) => gaps.push(why),
                Err(failure) => return Err(failure),
            }
            append(&mut kustomization.spec, "resources", &resources);
            set(&mut kustomization.spec, "helmCharts", json!([]));
            kustomization.is_changed = true;
        }
        Ok(())
    }

    fn release(&self, kustomization: &Kustomization, entry: &Value) -> Result<Release, Failure> {
        let Some(chart) = kustomization.local_chart(entry) else {
            let name = text(entry, "/name");
            let why = format!("the chart {name} is not in these files");
            return Err(Failure::Unavailable(why));
        };
        let namespace = non_empty(text(entry, "/namespace"))
            .or(non_empty(text(&kustomization.spec, "/namespace")))
            .unwrap_or(&self.namespace);
        let mut release = Release {
            boundary: self.boundary.clone(),
            name: non_empty(text(entry, "/releaseName")).map(str::to_owned),
            namespace: namespace.to_owned(),
            chart,
            ..Release::default()
        };
        let inline = at(entry, "/valuesInline");
        let inline = inline.is_object().then(|| inline.to_string());
        let base = match non_empty(text(entry, "/valuesFile")) {
            Some(path) => Some(self.values_file(kustomization.folder(), path)?),
            None => Some(release.chart.join("values.yaml")).filter(|file| file.is_file()),
        };
        let mode = text(entry, "/valuesMerge");
        if let Some(file) = base.filter(|_| mode != "replace" || inline.is_none()) {
            release.add_values_file(file)?;
        }
        release.values.extend(inline);
        // With `merge`, the file wins over the inline values.
        if mode == "merge" {
            release.values.reverse();
        }
        for path in texts(entry, "/additionalValuesFiles") {
            release.add_values_file(self.values_file(kustomization.folder(), path)?)?;
        }
        for (field, flag) in [
            ("/includeCRDs", "--include-crds"),
            ("/skipTests", "--skip-tests"),
            ("/skipHooks", "--no-hooks"),
        ] {
            if is_true(entry, field) {
                release.flags.push(flag.to_owned());
            }
        }
        let versions = texts(entry, "/apiVersions").map(|it| format!("--api-versions={it}"));
        release.flags.extend(versions);
        if let Some(version) = non_empty(text(entry, "/kubeVersion")) {
            release.flags.push(format!("--kube-version={version}"));
        }
        Ok(release)
    }

    fn values_file(&self, folder: &Path, path: &str) -> Result<PathBuf, Failure> {
        inside(&self.boundary, folder, path).ok_or_else(|| {
            let why = format!("the values in {path} are not in these files");
            if is_remote(path) {
                Failure::Unavailable(why)
            } else {
                Failure::Broken(format!("cannot render {}: {why}", shown(folder)))
            }
        })
    }
}

/// Takes the URLs out of a kustomization, and returns them.
fn drop_remote_bases(kustomization: &mut Kustomization) -> Vec<String> {
    let mut urls = Vec::new();
    for field in REMOTE_FIELDS {
        let (remote, local): (Vec<String>, Vec<String>) =
            texts(&kustomization.spec, &format!("/{field}"))
                .map(str::to_owned)
                .partition(|path| is_remote(path));
        if !remote.is_empty() {
            set(&mut kustomization.spec, field, local);
            kustomization.is_changed = true;
            urls.extend(remote);
        }
    }
    urls
}
