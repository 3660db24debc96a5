//! Finds the manifests in files, folders and standard input.

use std::io;
use std::path::{Path as FilePath, PathBuf};
use std::rc::Rc;

use super::diagnostic::{Diagnostic, Location};
use super::file::{Dialect, Source};
use super::folder::{files_below, has_extension};
use super::render::{Plan, is_kustomization};
use super::tree::Tree;
use crate::k8s::{Kind, ObjectId, ObjectRef, Path, kinds};
use crate::text::{non_empty, one_line, quoted};

/// Documents of these groups are for a tool to read, and are never applied.
const NOT_APPLIED: [&str; 3] = ["kustomize.config.k8s.io", "demarc.dev", "admission.k8s.io"];

pub struct Manifest {
    pub source: Rc<Source>,
    pub tree: Tree,
    /// The object's name, which is empty with `generateName`.
    pub namespace: String,
    /// Empty with `generateName`.
    pub name: String,
}

impl Manifest {
    pub fn kind(&self) -> Kind<'_> {
        kind_of(&self.tree).unwrap_or(Kind::parse(""))
    }

    pub fn target(&self) -> ObjectRef<'_> {
        ObjectRef::new(self.kind(), &self.namespace, &self.name)
    }

    /// The object's id. One with no name goes by its `generateName`.
    pub fn id(&self) -> ObjectId {
        let prefix = || self.tree.get("metadata")?.text("generateName");
        ObjectId::new(
            self.kind(),
            &self.namespace,
            non_empty(&self.name).or_else(prefix).unwrap_or("(unnamed)"),
        )
    }

    pub fn json(&self) -> String {
        self.tree.to_json().to_string()
    }

    pub fn location(&self, path: &Path) -> Location {
        let at = if path.is_empty() {
            self.tree.locate(&Path::of(&["kind"]))
        } else {
            self.tree.locate(path)
        };
        self.source.location(at)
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
                input.add(
                    path,
                    Source::read("<stdin>".to_owned(), io::stdin()),
                    default_namespace,
                    true,
                );
            } else if path.is_dir() {
                input.add_folder(path, default_namespace);
            } else if let Some(folder) = path.parent().filter(|_| {
                is_kustomization(path) && !Plan::of([path].into_iter()).recipes.is_empty()
            }) {
                input.add_folder(&FilePath::new(".").join(folder), default_namespace);
            } else {
                input.add(path, Source::open(path), default_namespace, true);
            }
        }
        input
    }

    fn add_folder(&mut self, folder: &FilePath, default_namespace: &str) {
        let is_candidate = |file: &FilePath| has_extension(file, &["yaml", "yml", "json"]);
        let files = Vec::from_iter(files_below(folder));
        let plan = Plan::of(files.iter().flatten());
        for recipe in &plan.recipes {
            match recipe.render(default_namespace) {
                Ok(source) => self.add(&recipe.folder, Ok(source), default_namespace, true),
                Err(why) => self.fail(why, None),
            }
        }
        for file in files {
            match file {
                Ok(file) if plan.covers(&file) => {}
                Ok(file) if is_candidate(&file) => {
                    self.add(&file, Source::open(&file), default_namespace, false)
                }
                Ok(file) => self.skip(
                    &file.display().to_string(),
                    "not a .yaml, .yml or .json file",
                ),
                Err((link, why)) if link.is_symlink() && !is_candidate(&link) => {
                    self.skip(&link.display().to_string(), &why)
                }
                Err((path, why)) => {
                    self.fail(format!("cannot read {}: {why}", path.display()), None)
                }
            }
        }
    }

    fn fail(&mut self, message: impl Into<String>, location: Option<Location>) {
        self.errors
            .push(Diagnostic::error(message.into(), location));
    }

    fn skip(&mut self, what: &str, why: &str) {
        self.skipped.push(format!("{}: {why}", one_line(what)));
    }

    fn add(
        &mut self,
        path: &FilePath,
        source: io::Result<Source>,
        default_namespace: &str,
        is_named: bool,
    ) {
        let source = match source {
            Ok(source) => Rc::new(source),
            Err(error) => {
                return self.fail(format!("cannot read {}: {error}", path.display()), None);
            }
        };
        // This is what a failed `kustomize build` leaves in a pipe.
        if path.as_os_str() == "-" && source.text.trim().is_empty() {
            return self.fail("standard input is empty", None);
        }
        let (trees, errors) = source.documents(Dialect::Manifest);
        trees
            .into_iter()
            .for_each(|tree| self.add_document(&source, tree, default_namespace));
        // A broken manifest must not pass for some other file.
        if is_named || source.text.contains("apiVersion") {
            self.errors.extend(errors);
        } else if !errors.is_empty() {
            self.skip(&source.name, "neither valid YAML nor a manifest");
        }
    }

    fn add_document(&mut self, source: &Rc<Source>, tree: Tree, default_namespace: &str) {
        let location = |path: &[&str]| source.location(tree.locate(&Path::of(path)));
        let position = || format!("{}:{}", source.name, location(&[]).line);
        let Some(kind) = kind_of(&tree) else {
            let has = |key: &str| {
                tree.entries()
                    .iter()
                    .any(|(written, _)| written.value.eq_ignore_ascii_case(key))
            };
            if has("metadata") && (has("kind") || has("apiVersion")) {
                return self.fail(
                    "a manifest needs both `apiVersion` and `kind`, spelt just so",
                    Some(location(&[])),
                );
            }
            return self.skip(
                &position(),
                "not a manifest, since it has no apiVersion and kind",
            );
        };
        if NOT_APPLIED.contains(&kind.group) {
            return self.skip(
                &position(),
                &format!(
                    "the kind {} is not applied to a cluster",
                    one_line(kind.name)
                ),
            );
        }
        if let Some(message) = misspelling(kind, tree.text("apiVersion").unwrap_or_default()) {
            return self.fail(message, Some(location(&["kind"])));
        }
        let metadata = tree.get("metadata");
        let text = |key: &str| metadata.and_then(|metadata| non_empty(metadata.text(key)?));
        let namespace = metadata.and_then(|metadata| metadata.get("namespace"));
        if namespace
            .is_some_and(|namespace| !namespace.is_null() && !namespace.to_json().is_string())
        {
            return self.fail(
                "a namespace is text; put it in quotes",
                Some(location(&["metadata", "namespace"])),
            );
        }
        let name = text("name").unwrap_or_default().to_owned();
        let namespace = match kind {
            kinds::NAMESPACE => name.clone(),
            _ if kind.is_cluster_scoped() && (kind.is_known() || text("namespace").is_none()) => {
                String::new()
            }
            _ => text("namespace").unwrap_or(default_namespace).to_owned(),
        };
        self.manifests.push(Manifest {
            source: source.clone(),
            tree,
            namespace,
            name,
        });
    }
}

/// No rule would read a misspelt kind, so it would pass here and fail in the cluster.
fn misspelling(kind: Kind<'_>, api_version: &str) -> Option<String> {
    let is_meant = |known: &Kind<'_>| {
        known.name.eq_ignore_ascii_case(kind.name)
            && (kind.group.is_empty() || kind.group == known.group)
    };
    if kind.is_known() {
        return None;
    }
    let meant = kinds::known().find(is_meant)?;
    let version = if meant.group.is_empty() {
        "v1".to_owned()
    } else {
        format!("{}/<version>", meant.group)
    };
    let kind = quoted(kind.name);
    let api_version = quoted(api_version);
    Some(format!(
        "there is no {kind} in {api_version}. Write `kind: {}` and `apiVersion: {version}`.",
        meant.name
    ))
}
