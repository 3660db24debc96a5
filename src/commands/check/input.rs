//! Finds the manifests in files, folders and standard input.

use std::io;
use std::path::{Path as FilePath, PathBuf};
use std::rc::Rc;

use crate::kinds::{self, Kind};
use crate::path::Path;
use crate::source::{self, Diagnostic, Dialect, Source, Spot, Tree};
use crate::text::one_line;

/// Documents of these groups configure a tool, and are never applied.
const NOT_APPLIED: [&str; 2] = ["kustomize.config.k8s.io", "demarc.dev"];

pub struct Manifest {
    pub source: Rc<Source>,
    pub tree: Tree,
    /// Empty for a cluster-scoped object.
    namespace: String,
    /// Empty with `generateName`.
    pub name: String,
}

impl Manifest {
    pub fn kind(&self) -> Kind<'_> {
        kind_of(&self.tree).unwrap_or(Kind::parse(""))
    }

    pub fn key(&self) -> (Kind<'_>, &str, &str) {
        (self.kind(), &self.namespace, &self.name)
    }

    pub fn shown_name(&self) -> &str {
        let prefix = || self.tree.get("metadata")?.text("generateName");
        if self.name.is_empty() { prefix().unwrap_or("(unnamed)") } else { &self.name }
    }

    pub fn json(&self) -> String {
        self.tree.to_json().to_string()
    }

    pub fn spot(&self, path: &Path) -> Spot {
        self.source.spot(if path.is_empty() { self.tree.locate(&Path::of(&["kind"])) } else { self.tree.locate(path) })
    }
}

fn kind_of(tree: &Tree) -> Option<Kind<'_>> {
    Some(Kind::of(tree.text("apiVersion")?, tree.text("kind")?))
}

#[derive(Default)]
pub struct Input {
    pub manifests: Vec<Manifest>,
    /// What was passed over, and why.
    pub skipped: Vec<String>,
    /// What may be a manifest, but could not be read.
    pub errors: Vec<Diagnostic>,
}

impl Input {
    pub fn read(paths: &[PathBuf], default_namespace: &str) -> Self {
        let mut input = Self::default();
        for path in paths {
            if path.as_os_str() == "-" {
                input.add(path, Source::read("<stdin>".to_owned(), io::stdin()), default_namespace, true);
            } else if path.is_dir() {
                input.add_folder(path, default_namespace);
            } else {
                input.add(path, Source::open(path), default_namespace, true);
            }
        }
        input
    }

    fn add_folder(&mut self, folder: &FilePath, default_namespace: &str) {
        match source::files_below(folder) {
            Err(error) => self.errors.push(Diagnostic::error(error.to_string(), None)),
            Ok(files) => {
                for file in files {
                    if source::has_extension(&file, &["yaml", "yml", "json"]) {
                        self.add(&file, Source::open(&file), default_namespace, false);
                    } else {
                        self.skip(&file.display().to_string(), "not a .yaml, .yml or .json file");
                    }
                }
            }
        }
    }

    fn skip(&mut self, what: &str, why: &str) {
        self.skipped.push(format!("{}: {why}", one_line(what)));
    }

    fn add(&mut self, path: &FilePath, source: io::Result<Source>, default_namespace: &str, is_named: bool) {
        let source = match source {
            Ok(source) => Rc::new(source),
            Err(error) => {
                return self.errors.push(Diagnostic::error(format!("cannot read {}: {error}", path.display()), None));
            }
        };
        if !is_named && is_chart_template(path) {
            return self.skip(&source.name, "a Helm template; check the output of `helm template`");
        }
        match source.documents(Dialect::Manifest) {
            Ok(trees) => trees.into_iter().for_each(|tree| self.add_document(&source, tree, default_namespace)),
            // A broken manifest must not pass for some other file.
            Err(error) if is_named || source.text.contains("apiVersion") => self.errors.push(*error),
            Err(_) => self.skip(&source.name, "neither valid YAML nor a manifest"),
        }
    }

    fn add_document(&mut self, source: &Rc<Source>, tree: Tree, default_namespace: &str) {
        let spot = |path: &[&str]| source.spot(tree.locate(&Path::of(path)));
        let place = || format!("{}:{}", source.name, spot(&[]).line);
        let Some(kind) = kind_of(&tree) else {
            if tree.get("metadata").is_some() && (tree.get("kind").is_some() || tree.get("apiVersion").is_some()) {
                return self
                    .errors
                    .push(Diagnostic::error("a manifest needs both `apiVersion` and `kind`".into(), Some(spot(&[]))));
            }
            return self.skip(&place(), "not a manifest, since it has no apiVersion and kind");
        };
        if NOT_APPLIED.contains(&kind.group) {
            return self.skip(&place(), &format!("a {} is not applied to a cluster", one_line(kind.name)));
        }
        let metadata = tree.get("metadata");
        let text = |key: &str| metadata.and_then(|metadata| metadata.text(key)).filter(|text| !text.is_empty());
        let namespace = metadata.and_then(|metadata| metadata.get("namespace"));
        if namespace.is_some_and(|namespace| !namespace.is_null() && !namespace.to_json().is_string()) {
            return self.errors.push(Diagnostic::error(
                "a namespace is text; put it in quotes".into(),
                Some(spot(&["metadata", "namespace"])),
            ));
        }
        let name = text("name").unwrap_or_default().to_owned();
        let namespace = match kind {
            kinds::NAMESPACE => name.clone(),
            _ if kind.is_cluster_scoped() && (kind.is_known() || text("namespace").is_none()) => String::new(),
            _ => text("namespace").unwrap_or(default_namespace).to_owned(),
        };
        self.manifests.push(Manifest { source: source.clone(), tree, namespace, name });
    }
}

fn is_chart_template(file: &FilePath) -> bool {
    file.ancestors().any(|folder| folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file())
}
