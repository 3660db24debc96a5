//! The manifests among some documents, and what was passed over.

use std::io;
use std::path::{Path as FilePath, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use super::diagnostic::{Diagnostic, Location, Severity};
use super::file::{Dialect, Source};
use super::origin::Origin;
use super::tool::Failure;
use super::tree::Tree;
use crate::k8s::{Kind, ObjectId, ObjectRef, Path, kinds};
use crate::text::{non_empty, one_line, quoted};

/// Documents of these groups are for a tool to read, and are never applied.
const NOT_APPLIED: [&str; 3] = ["kustomize.config.k8s.io", "demarc.dev", "admission.k8s.io"];

/// How a variable starts that stays in a manifest because its value cannot be told.
pub const UNTOLD: &str = "${";

/// The loop that applies a manifest.
pub struct Applier {
    pub id: ObjectId,
    pub object: Value,
    /// The loop that applies this one.
    pub parent: Option<Rc<Self>>,
}

/// A loop or a folder that could not be rendered here, or not all of it.
pub struct Unrendered {
    pub subject: String,
    pub why: String,
    pub location: Option<Location>,
}

impl Unrendered {
    pub fn diagnostic(&self, severity: Severity) -> Diagnostic {
        let message = format!("{} is not fully rendered: {}", self.subject, self.why);
        Diagnostic::new(severity, message, self.location.clone())
    }
}

pub struct Manifest {
    pub source: Rc<Source>,
    pub tree: Tree,
    pub namespace: String,
    /// Empty with `generateName`.
    pub name: String,
    pub applier: Option<Rc<Applier>>,
    /// Whether it holds variables whose values cannot be told.
    pub has_untold_values: bool,
    /// Its file, overlay or chart, or the file of the first loop that leads to it. It has several
    /// if the loops of several clusters render it alike.
    pub homes: Vec<PathBuf>,
    /// The files that it was rendered from.
    pub(super) origin: Option<Rc<Origin>>,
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

    pub fn is_rendered(&self) -> bool {
        self.origin.is_some()
    }

    /// Where a person would edit this field or, if that cannot be told, where it was rendered.
    pub fn location(&self, path: &Path) -> Location {
        let kind = Path::of(&["kind"]);
        let path = if path.is_empty() { &kind } else { path };
        let origin = self.origin.as_ref();
        let written = origin.and_then(|it| it.locate(&self.source, &self.tree, path));
        written.unwrap_or_else(|| self.source.location(self.tree.locate(path)))
    }
}

/// Whether a document is an object for a cluster.
pub(super) fn is_applied(tree: &Tree) -> bool {
    kind_of(tree).is_some_and(|kind| !NOT_APPLIED.contains(&kind.group))
}

fn kind_of(tree: &Tree) -> Option<Kind<'_>> {
    Some(Kind::of(tree.text("apiVersion")?, tree.text("kind")?))
}

#[derive(Default)]
pub struct Input {
    pub manifests: Vec<Manifest>,
    /// What was passed over, and why.
    pub skipped: Vec<String>,
    /// What needs more than these files to be rendered. Each is in `skipped` too.
    pub unrendered: Vec<Unrendered>,
    /// The objects that a loop renders, and neither applies nor prunes.
    pub held_back: Vec<ObjectId>,
    /// What may be a manifest, but could not be read.
    pub errors: Vec<Diagnostic>,
}

impl Input {
    pub(super) fn extend(&mut self, other: Self) {
        self.manifests.extend(other.manifests);
        self.skipped.extend(other.skipped);
        self.unrendered.extend(other.unrendered);
        self.held_back.extend(other.held_back);
        self.errors.extend(other.errors);
    }

    /// Adds what a tool made of the folder of this name.
    pub(super) fn add_rendered(
        &mut self,
        name: &str,
        text: String,
        namespace: &str,
        origin: Rc<Origin>,
    ) {
        let first = self.manifests.len();
        let name = format!("{name} (rendered)");
        self.add(
            FilePath::new(""),
            Ok(Source { name, text }),
            namespace,
            true,
        );
        for manifest in self.manifests.iter_mut().skip(first) {
            manifest.origin = Some(origin.clone());
        }
    }

    pub(super) fn add_failure(
        &mut self,
        subject: &str,
        failure: Failure,
        location: Option<Location>,
    ) {
        match failure {
            Failure::Unavailable(why) => self.lack(subject, &why, location),
            Failure::Broken(why) | Failure::CannotRun(why) => self.fail(why, location),
        }
    }

    /// Notes that a loop or a folder is not rendered, or not all of it.
    pub(super) fn lack(&mut self, subject: &str, why: &str, location: Option<Location>) {
        let why = one_line(why).into_owned();
        if !self
            .unrendered
            .iter()
            .any(|it| it.subject == subject && it.why == why)
        {
            self.skip(subject, &why);
            self.unrendered.push(Unrendered {
                subject: subject.to_owned(),
                why,
                location,
            });
        }
    }

    pub(super) fn fail(&mut self, message: impl Into<String>, location: Option<Location>) {
        self.errors
            .push(Diagnostic::error(message.into(), location));
    }

    pub(super) fn skip(&mut self, what: &str, why: &str) {
        self.skipped.push(format!("{}: {why}", one_line(what)));
    }

    pub(super) fn add(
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
            applier: None,
            has_untold_values: false,
            homes: vec![PathBuf::from(&source.name)],
            origin: None,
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
