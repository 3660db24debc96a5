//! What kustomize-controller makes of a Kustomization.

use std::path::Path;

use serde_json::{Value, json};

use super::catalog::{Reference, data_of};
use super::edits;
use super::envsubst::{Absent, Variables};
use super::job::{Build, Context, Job, absent_path};
use super::sources::{Medium, Named};
use crate::source::chart::is_chart;
use crate::source::fields::{at, is_true, items, pairs, text};
use crate::source::file::{Dialect, Source};
use crate::source::folder::{entries, has_extension};
use crate::source::kustomization::Kustomization;
use crate::source::manifests::is_applied;
use crate::source::render::is_chart_part;
use crate::source::tool::Failure;
use crate::text::non_empty;

/// The folders that Flux leaves out of every source.
const IGNORED: [&str; 3] = [".git", ".github", ".circleci"];

pub fn plan(context: &Context<'_>) -> Result<Job, Failure> {
    let spec = context.spec;
    let path = text(spec, "/path");
    let source = source(context, at(spec, "/sourceRef"), context.namespace);
    let repository = context.repository_of(&source, path)?;
    let folder = repository.find(path).filter(|found| found.is_dir());
    let folder = folder.ok_or_else(|| absent_path(path))?;
    let mut top = edits::open(&folder)?.unwrap_or_else(|| generated(&folder));
    edits::replace(&mut top, "namespace", text(spec, "/targetNamespace"));
    edits::replace(&mut top, "namePrefix", text(spec, "/namePrefix"));
    edits::replace(&mut top, "nameSuffix", text(spec, "/nameSuffix"));
    edits::add_patches_and_components(&mut top, spec);
    for image in items(spec, "/images") {
        edits::set_image(&mut top, image);
    }
    let namespace = non_empty(text(spec, "/targetNamespace")).unwrap_or(context.default_namespace);
    let build = Build::Overlay(context.overlay(top, &repository, namespace));
    let mut job = Job {
        builds: vec![build],
        namespace: namespace.to_owned(),
        ..Job::default()
    };
    add_variables(context, &mut job);
    Ok(job)
}

/// What a `sourceRef` names. `namespace` is that of the object that holds it.
pub fn source(context: &Context<'_>, written: &Value, namespace: &str) -> Named {
    let reference = referred(written, namespace);
    let object = context.catalog.find(&reference, context.home).ok();
    Named {
        label: reference.to_string(),
        url: object.map(|it| text(it, "/spec/url").to_owned()),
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

/// The kustomization that Flux writes for a folder that has none.
fn generated(folder: &Path) -> Kustomization {
    let mut resources = Vec::new();
    list_resources(folder, Path::new("."), &mut resources);
    Kustomization {
        file: folder.join("kustomization.yaml"),
        spec: json!({"resources": resources}),
        is_changed: true,
    }
}

fn list_resources(folder: &Path, relative: &Path, resources: &mut Vec<String>) {
    let is_chart = is_chart(folder);
    for entry in entries(folder) {
        let name = entry.file_name().unwrap_or_default();
        if IGNORED.iter().any(|it| name == *it) || (is_chart && is_chart_part(&entry)) {
            continue;
        }
        let path = relative.join(name);
        if !entry.is_dir() {
            if has_extension(&entry, &["yaml", "yml"]) && may_hold_manifests(&entry) {
                resources.push(path.display().to_string());
            }
        } else if Kustomization::file_in(&entry).is_some() {
            resources.push(path.display().to_string());
        } else if !entry.is_symlink() {
            list_resources(&entry, &path, resources);
        }
    }
}

/// Other YAML would fail the loop, so its source must be ignoring it.
fn may_hold_manifests(file: &Path) -> bool {
    let Ok(source) = Source::open(file) else {
        return true;
    };
    let (documents, errors) = source.documents(Dialect::Manifest);
    documents.iter().any(is_applied) || (!errors.is_empty() && source.text.contains("apiVersion"))
}

fn add_variables(context: &Context<'_>, job: &mut Job) {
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
    // With no variables at all, Flux leaves even the defaults as they are written.
    let has_none = variables.values.is_empty() && variables.absent == Absent::Nothing;
    if !has_none || text(settings, "/substituteStrategy") == "Always" {
        job.variables = Some(variables);
    }
}
