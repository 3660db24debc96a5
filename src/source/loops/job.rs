//! What a loop has to render, whichever tool it belongs to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::catalog::Catalog;
use super::envsubst::Variables;
use super::sources::{Named, Repository, Sources};
use crate::source::chart::Release;
use crate::source::fields::{at, set, text};
use crate::source::file::{Dialect, Source};
use crate::source::folder::shown;
use crate::source::kustomization::Kustomization;
use crate::source::overlay::Overlay;
use crate::source::tool::{self, Failure, Rendered, Scratch};

/// The label or annotation by which an object opts out of substitution, as a JSON pointer has it.
const SUBSTITUTE: &str = "kustomize.toolkit.fluxcd.io~1substitute";

/// A loop, and what it can read.
pub struct Context<'a> {
    pub spec: &'a Value,
    pub name: &'a str,
    pub namespace: &'a str,
    /// The file that holds the loop, or the first of the loops that lead to it.
    pub home: &'a Path,
    pub repository: Option<&'a Repository>,
    pub catalog: &'a Catalog,
    pub sources: &'a Sources,
    /// The paths that the user gave, resolved.
    pub given: &'a [PathBuf],
    /// The namespace of objects that neither they nor the loop name.
    pub default_namespace: &'a str,
}

impl Context<'_> {
    pub fn repository_of(&self, source: &Named, path: &str) -> Result<Repository, Failure> {
        let found = self.sources.repository(source, path, self.repository);
        found.map_err(Failure::Unavailable)
    }

    pub fn overlay(&self, top: Kustomization, repository: &Repository, namespace: &str) -> Overlay {
        Overlay {
            may_fetch: self.given.iter().any(|it| top.file.starts_with(it)),
            top,
            boundary: repository.boundary.clone(),
            namespace: namespace.to_owned(),
        }
    }
}

pub fn absent_path(path: &str) -> Failure {
    Failure::Unavailable(format!("the path {path} is not in these files"))
}

pub enum Build {
    Overlay(Overlay),
    /// A release, and the kustomizations that its output then goes through.
    Release(Release, Vec<Value>),
    /// Manifests that are applied as they are.
    File(PathBuf),
    /// A list of objects, after the name of what made it.
    Objects(String, Value),
}

#[derive(Default)]
pub struct Job {
    pub builds: Vec<Build>,
    /// The namespace of objects that name none.
    pub namespace: String,
    pub variables: Option<Variables>,
    /// Why some of the variables cannot be told.
    pub unread_variables: Vec<String>,
    /// What else the loop would read and these files lack, each with the reason.
    pub gaps: Vec<String>,
    /// The files below its path that it passes over.
    pub unread: Vec<PathBuf>,
}

impl Job {
    pub fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        self.builds.iter().flat_map(Build::inputs)
    }
}

impl Build {
    pub fn inputs(&self) -> Vec<PathBuf> {
        match self {
            Self::Overlay(overlay) => overlay.inputs(),
            Self::Release(release, _) => release.inputs(),
            Self::File(file) => vec![file.clone()],
            Self::Objects(..) => Vec::new(),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Overlay(overlay) => shown(overlay.top.folder()),
            Self::Release(release, _) => shown(&release.chart),
            Self::File(file) => shown(file),
            Self::Objects(name, _) => name.clone(),
        }
    }

    pub fn render(&self) -> Result<Rendered, Failure> {
        let text = match self {
            Self::Overlay(overlay) => return overlay.render(),
            Self::Release(release, steps) => {
                let mut text = release.render()?;
                for step in steps {
                    text = post_render(&text, step.clone(), &release.chart)?;
                }
                text
            }
            Self::Objects(_, objects) => format!("{objects:#}"),
            Self::File(file) => match Source::open(file) {
                Ok(source) => source.text,
                Err(error) => {
                    let why = format!("cannot read {}: {error}", shown(file));
                    return Err(Failure::Broken(why));
                }
            },
        };
        let gaps = Vec::new();
        Ok(Rendered { text, gaps })
    }
}

fn post_render(text: &str, mut kustomization: Value, chart: &Path) -> Result<String, Failure> {
    let scratch = Scratch::new()?;
    scratch.write("release.yaml", text)?;
    set(&mut kustomization, "resources", json!(["release.yaml"]));
    scratch.write("kustomization.yaml", &kustomization.to_string())?;
    tool::kustomize(&scratch.path, &[], chart)
}

/// Fills variables into Kustomize's output. Flux does that on the same text, an object at a time.
pub fn substitute(
    text: &str,
    variables: &Variables,
    untold: &mut BTreeSet<String>,
) -> Result<String, String> {
    let mut documents = Vec::new();
    for document in text.split("\n---\n") {
        if document.contains('$') && !opts_out(document) {
            documents.push(variables.substitute(document, untold)?);
        } else {
            documents.push(document.to_owned());
        }
    }
    Ok(documents.join("\n---\n"))
}

fn opts_out(document: &str) -> bool {
    let source = Source {
        name: String::new(),
        text: document.to_owned(),
    };
    let (trees, _) = source.documents(Dialect::Manifest);
    let object = trees.first().map(|it| it.to_json()).unwrap_or_default();
    ["labels", "annotations"]
        .iter()
        .any(|map| text(at(&object, "/metadata"), &format!("/{map}/{SUBSTITUTE}")) == "disabled")
}
