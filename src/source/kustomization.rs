//! A `kustomization.yaml`, and the files that it names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::fields::{items, text};
use super::file::{Dialect, Source, first_document};
use super::folder::{cleaned, resolved};
use crate::text::non_empty;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The fields of a kustomization that name files or folders. A list on the way stands for its
/// entries.
const PATH_FIELDS: &str = "resources bases components crds configurations generators \
    transformers validators openapi.path \
    patchesStrategicMerge patches patches.path patchesJson6902.path replacements.path helmGlobals.chartHome \
    helmCharts.valuesFile helmCharts.additionalValuesFiles configMapGenerator.files configMapGenerator.envs \
    configMapGenerator.env secretGenerator.files secretGenerator.envs secretGenerator.env";

/// The fields that hold or name the configurations of plugins.
const PLUGIN_FIELDS: &str = "generators transformers validators";

/// The fields by which the configuration of a built-in plugin names files.
const PLUGIN_PATH_FIELDS: &str = "path paths files envs env replacements.path targetFilePath";

pub fn is_kustomization(file: &Path) -> bool {
    file.file_name()
        .is_some_and(|name| FILE_NAMES.iter().any(|it| name == *it))
}

/// Whether Kustomize would fetch this, also as `user@host:path`.
pub fn is_remote(path: &str) -> bool {
    let path: String = path.to_lowercase();
    let start: &str = path.split('/').next().unwrap_or_default();
    path.contains("://")
        || start.contains('@')
        || path.starts_with("github.com")
        || path.starts_with("git::")
}

fn is_web_address(text: &str) -> bool {
    let scheme: &str = text.split_once(':').map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

#[derive(Clone)]
pub struct Kustomization {
    /// The file, in a resolved folder. One that a loop generates does not exist.
    pub file: PathBuf,
    pub spec: Value,
    /// Whether `spec` differs from the file.
    pub is_changed: bool,
}

impl Kustomization {
    /// Reads a kustomization. A file that is one of Flux's, or cannot be read, gives `None`, and is
    /// then taken for a manifest.
    pub fn read(file: &Path) -> Option<Self> {
        let spec = first_document(file)?;
        let version = text(&spec, "/apiVersion");
        if !version.is_empty() && !version.starts_with("kustomize.config.k8s.io") {
            return None;
        }
        Some(Self {
            file: resolved(file.parent()?).join(file.file_name()?),
            spec,
            is_changed: false,
        })
    }

    /// The folder's file that has a kustomization's name, whatever it holds.
    pub fn file_in(folder: &Path) -> Option<PathBuf> {
        let files = FILE_NAMES.map(|name| folder.join(name));
        files.into_iter().find(|file| file.is_file())
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    pub fn is_component(&self) -> bool {
        text(&self.spec, "/kind") == "Component"
    }

    /// Kustomize takes a `..` out of a relative path, even after a folder that does not exist.
    fn path_of(&self, written: &str) -> PathBuf {
        if Path::new(written).is_absolute() {
            return resolved(Path::new(written));
        }
        cleaned(&self.folder().join(written))
    }

    /// The texts that Kustomize may take for a path or a URL.
    fn references(&self) -> Vec<String> {
        let plugins = self.plugins();
        let mut texts = texts_in(&self.spec, PATH_FIELDS);
        for plugin in &plugins {
            texts.extend(texts_in(plugin, PLUGIN_PATH_FIELDS));
        }
        // A generator names a file as KEY=PATH. Whatever is no path is no file either.
        let keyed = texts.iter().filter_map(|it| Some(it.split_once('=')?.1));
        keyed
            .chain(texts.iter().copied())
            .map(str::to_owned)
            .collect()
    }

    /// Where its paths lead, whether or not anything is there.
    pub fn written_paths(&self) -> Vec<PathBuf> {
        let references = self.references().into_iter();
        references.map(|it| self.path_of(&it)).collect()
    }

    /// A URL that it names other than as a base. Kustomize would put the response into an object.
    pub fn remote_file(&self) -> Option<String> {
        let bases: Vec<&str> = texts_in(&self.spec, "resources bases components");
        let is_base = |url: &str| {
            let keyed = |base: &&str| base.split_once('=').is_some_and(|(_, it)| it == url);
            bases.contains(&url) || bases.iter().any(keyed)
        };
        let mut references = self.references().into_iter();
        references.find(|it| is_web_address(it) && !is_base(it))
    }

    /// Every file or folder that it names and that exists, resolved.
    pub fn named(&self) -> Vec<PathBuf> {
        let paths = self.written_paths().into_iter();
        let mut named = Vec::from_iter(paths.filter_map(|path| path.canonicalize().ok()));
        let charts = items(&self.spec, "/helmCharts").iter();
        named.extend(charts.filter_map(|chart| self.local_chart(chart)));
        named.retain(|path| !self.folder().starts_with(path));
        named
    }

    /// Whether it can name files that [`Self::named`] does not see: through a base that is remote
    /// or unreadable, or through plugins that another kustomization makes.
    pub fn hides_files(&self) -> bool {
        let is_hidden_base = |entry: &str| {
            let path: PathBuf = self.path_of(entry);
            let is_unreadable =
                Self::file_in(&path).is_some_and(|file| Self::read(&file).is_none());
            is_unreadable || is_remote(entry)
        };
        let is_hidden_plugin = |entry: &str| {
            let is_inline: bool = entry.contains('\n');
            self.path_of(entry).is_dir() || (!is_inline && is_remote(entry))
        };
        texts_in(&self.spec, "resources bases components")
            .into_iter()
            .any(is_hidden_base)
            || texts_in(&self.spec, PLUGIN_FIELDS)
                .into_iter()
                .any(is_hidden_plugin)
    }

    fn plugins(&self) -> Vec<Value> {
        let mut plugins = Vec::new();
        for entry in texts_in(&self.spec, PLUGIN_FIELDS) {
            let source = Source::open(&self.path_of(entry)).unwrap_or_else(|_| Source {
                name: String::new(),
                text: entry.to_owned(),
            });
            let (documents, _) = source.documents(Dialect::Manifest);
            plugins.extend(documents.iter().map(|tree| tree.to_json()));
        }
        plugins
    }

    /// The folder of an entry of `helmCharts`, if Kustomize would not have to pull it.
    pub fn local_chart(&self, chart: &Value) -> Option<PathBuf> {
        let home = non_empty(text(&self.spec, "/helmGlobals/chartHome")).unwrap_or("charts");
        let mut home = self.folder().join(home);
        let (name, version) = (text(chart, "/name"), text(chart, "/version"));
        if !version.is_empty() && !text(chart, "/repo").is_empty() {
            home.push(format!("{name}-{version}"));
        }
        let folder = home.join(name).canonicalize().ok()?;
        folder.join("Chart.yaml").is_file().then_some(folder)
    }

    /// It and the kustomizations that it builds on, and all else that those name.
    pub fn closure(&self) -> (Vec<Self>, Vec<PathBuf>) {
        let mut seen = HashSet::from([self.folder().to_owned()]);
        let (mut all, mut files) = (vec![self.clone()], Vec::new());
        let mut next = 0;
        while let Some(named) = all.get(next).map(Self::named) {
            next += 1;
            for path in named.into_iter().filter(|it| seen.insert(it.clone())) {
                match Self::file_in(&path).and_then(|file| Self::read(&file)) {
                    Some(base) => all.push(base),
                    None => files.push(path),
                }
            }
        }
        (all, files)
    }
}

fn texts_in<'v>(value: &'v Value, fields: &str) -> Vec<&'v str> {
    let fields = fields.split_whitespace();
    fields.flat_map(|field| texts_at(value, field)).collect()
}

fn texts_at<'v>(value: &'v Value, field: &str) -> Vec<&'v str> {
    let (key, rest) = field.split_once('.').unwrap_or((field, ""));
    match value {
        Value::String(text) if field.is_empty() => vec![text],
        Value::Array(items) => items.iter().flat_map(|it| texts_at(it, field)).collect(),
        // Kustomize reads a key in any case.
        Value::Object(map) => {
            let fitting = map
                .iter()
                .filter(|(name, _)| name.to_uppercase().to_lowercase() == key.to_lowercase());
            fitting.flat_map(|(_, it)| texts_at(it, rest)).collect()
        }
        _ => Vec::new(),
    }
}
