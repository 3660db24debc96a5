//! What kustomize-controller makes of a Kustomization.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::{Value, json};

use super::catalog::{Reference, data_of};
use super::edits;
use super::envsubst::{Absent, Variables};
use super::flux_artifact::copied_from;
use super::flux_ignore::Ignore;
use super::job::{Build, Context, Job, absent_path};
use super::sources::{Medium, Named, Repository};
use crate::source::chart::is_chart;
use crate::source::fields::{at, is_true, items, pairs, set, text};
use crate::source::file::{Dialect, Source};
use crate::source::folder::{entries, shown};
use crate::source::kustomization::Kustomization;
use crate::source::manifests::is_applied;
use crate::source::render::is_chart_part;
use crate::source::tool::Failure;
use crate::text::{non_empty, quoted};

pub fn plan(context: &Context<'_>) -> Result<Job, Failure> {
    let spec = context.spec;
    let (written, path) = traced(context)?;
    let path: &str = &path;
    let source = source(context, &written, context.namespace);
    let repository = context.repository_of(&source, path)?;
    let folder = repository.find(path).filter(|found| found.is_dir());
    let folder = folder.ok_or_else(|| absent_path(path))?;
    let ignore: Rc<Ignore> = ignore_of(context, &written, context.namespace, &repository);
    let mut scan = Scan {
        ignore: &ignore,
        resources: Vec::new(),
        unread: Vec::new(),
    };
    let own = if scan.has_kustomization(&folder) {
        edits::open(&folder)?
    } else {
        None
    };
    let mut top = own.unwrap_or_else(|| scan.generate(&folder));
    if !items(spec, "/buildMetadata").is_empty() {
        set(
            &mut top.spec,
            "buildMetadata",
            items(spec, "/buildMetadata"),
        );
    }
    edits::replace(&mut top, "namespace", text(spec, "/targetNamespace"));
    edits::replace(&mut top, "namePrefix", text(spec, "/namePrefix"));
    edits::replace(&mut top, "nameSuffix", text(spec, "/nameSuffix"));
    edits::add_patches_and_components(&mut top, spec);
    for image in items(spec, "/images") {
        edits::set_image(&mut top, image);
    }
    require_in_source(&top, &ignore)?;
    let namespace = non_empty(text(spec, "/targetNamespace")).unwrap_or(context.default_namespace);
    let build = Build::Overlay(context.overlay(top, &repository, namespace));
    let mut job = Job {
        builds: vec![build],
        namespace: namespace.to_owned(),
        unread: scan.unread,
        ..Job::default()
    };
    add_variables(context, &mut job)?;
    Ok(job)
}

/// A Kustomization's `sourceRef` and `path` or, where those name a generated artifact, the ones
/// that lead to the same files in the generator's source.
fn traced(context: &Context<'_>) -> Result<(Value, String), Failure> {
    let (written, path) = (at(context.spec, "/sourceRef"), text(context.spec, "/path"));
    let reference = referred(written, context.namespace);
    let is_generated: bool = reference.kind == "ExternalArtifact"
        && context.catalog.best_fit(&reference, context.home).is_some();
    if !is_generated
        || context
            .sources
            .supplied(&source(context, written, context.namespace))
            .is_some()
    {
        return Ok((written.clone(), path.to_owned()));
    }
    let artifact: &Value = context
        .catalog
        .find(&reference, context.home)
        .map_err(Failure::Unavailable)?;
    let Some((mut origin, path)) = copied_from(artifact, path) else {
        return Err(Failure::Unavailable(format!(
            "{reference} is not made of whole folders of one source, as they lie there"
        )));
    };
    let namespace: String = referred(&origin, &reference.namespace).namespace;
    set(&mut origin, "namespace", namespace);
    Ok((origin, path.display().to_string()))
}

/// What the source of a `sourceRef` leaves out. `namespace` is that of the object that holds it.
pub fn ignore_of(
    context: &Context<'_>,
    source: &Value,
    namespace: &str,
    repository: &Repository,
) -> Rc<Ignore> {
    let reference: Reference = referred(source, namespace);
    let object = context.catalog.find(&reference, context.home);
    let written: &str = object.map_or("", |it| text(it, "/spec/ignore"));
    context.sources.ignores.of(&repository.root, written)
}

/// Flux cannot build a kustomization that names a file which the source has left out.
fn require_in_source(top: &Kustomization, ignore: &Ignore) -> Result<(), Failure> {
    let (all, files) = top.closure();
    let mut needed = all.iter().skip(1).map(|it| &it.file).chain(&files);
    match needed.find(|file| file.is_file() && ignore.drops(file)) {
        Some(file) => Err(Failure::Broken(format!(
            "its kustomization needs {}, which its source ignores",
            shown(file)
        ))),
        None => Ok(()),
    }
}

/// What a `sourceRef` names. `namespace` is that of the object that holds it.
pub fn source(context: &Context<'_>, written: &Value, namespace: &str) -> Named {
    let reference = referred(written, namespace);
    let object = context.catalog.find(&reference, context.home).ok();
    Named {
        label: reference.to_string(),
        url: object
            .and_then(|it| non_empty(text(it, "/spec/url")))
            .map(str::to_owned),
        medium: match reference.kind.as_str() {
            "GitRepository" => Medium::Git,
            "HelmRepository" => Medium::Charts,
            _ => Medium::Artifact,
        },
        keys: vec![
            format!("{}/{}", reference.namespace, reference.name),
            reference.name,
        ],
    }
}

pub fn referred(written: &Value, namespace: &str) -> Reference {
    let namespace = non_empty(text(written, "/namespace")).unwrap_or(namespace);
    Reference::new(text(written, "/kind"), namespace, text(written, "/name"))
}

/// Flux's search for the manifests of a folder that has no kustomization.
struct Scan<'a> {
    ignore: &'a Ignore,
    resources: Vec<String>,
    unread: Vec<PathBuf>,
}

impl Scan<'_> {
    fn has_kustomization(&self, folder: &Path) -> bool {
        Kustomization::file_in(folder).is_some_and(|file| !self.ignore.drops(&file))
    }

    /// The kustomization that Flux writes.
    fn generate(&mut self, folder: &Path) -> Kustomization {
        self.list(folder, Path::new("."));
        Kustomization {
            file: Kustomization::file_in(folder)
                .unwrap_or_else(|| folder.join("kustomization.yaml")),
            spec: json!({"resources": self.resources}),
            is_changed: true,
        }
    }

    fn list(&mut self, folder: &Path, relative: &Path) {
        let is_chart: bool = is_chart(folder) && !self.ignore.drops(&folder.join("Chart.yaml"));
        for entry in entries(folder) {
            let name = entry.file_name().unwrap_or_default();
            if name == ".git" || entry.is_symlink() || (is_chart && is_chart_part(&entry)) {
                continue;
            }
            let path: PathBuf = relative.join(name);
            let is_yaml: bool = entry
                .extension()
                .is_some_and(|it| it == "yaml" || it == "yml");
            if entry.is_dir() && self.has_kustomization(&entry) {
                self.resources.push(path.display().to_string());
            } else if entry.is_dir() {
                self.list(&entry, &path);
            } else if !is_yaml || self.ignore.drops(&entry) {
                self.unread.push(entry);
            } else if may_hold_manifests(&entry) {
                self.resources.push(path.display().to_string());
            }
        }
    }
}

/// Other YAML would fail the loop, so it is taken for ignored by a source that is not here.
fn may_hold_manifests(file: &Path) -> bool {
    let Ok(source) = Source::open(file) else {
        return true;
    };
    let (documents, errors) = source.documents(Dialect::Manifest);
    documents.iter().any(is_applied) || (!errors.is_empty() && source.text.contains("apiVersion"))
}

fn add_variables(context: &Context<'_>, job: &mut Job) -> Result<(), Failure> {
    let settings = at(context.spec, "/postBuild");
    let mut variables = Variables::default();
    for written in items(settings, "/substituteFrom") {
        let reference = referred(written, context.namespace);
        match context.catalog.find(&reference, context.home) {
            Ok(object) => {
                let data = data_of(object, &reference);
                if data.values().any(Option::is_none) {
                    let why = format!("{reference} is encrypted");
                    job.unread_variables.push(why);
                }
                variables.values.extend(data);
            }
            Err(why) => {
                let absent = if is_true(written, "/optional") {
                    Absent::Optional
                } else {
                    Absent::Required
                };
                variables.absent = variables.absent.max(absent);
                job.unread_variables.push(why);
            }
        }
    }
    for (name, value) in pairs(settings, "/substitute") {
        let value = Some(value.to_owned());
        variables.values.insert(name.to_owned(), value);
    }
    for value in variables.values.values_mut().flatten() {
        value.retain(|c| c != '\n');
    }
    if let Some(name) = variables.values.keys().filter(|it| !is_variable(it)).min() {
        let why = format!("Flux refuses {} as the name of a variable", quoted(name));
        return Err(Failure::Broken(why));
    }
    // With no variables at all, Flux leaves even the defaults as they are written.
    let has_none = variables.values.is_empty() && variables.absent == Absent::Nothing;
    if !has_none || text(settings, "/substituteStrategy") == "Always" {
        job.variables = Some(variables);
    }
    Ok(())
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
