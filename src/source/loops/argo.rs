//! What Argo CD makes of an Application.

mod chart;
mod directory;
mod environment;
mod overlay;
pub mod sync;

use std::path::{Path, PathBuf};

use serde_json::Value;

use self::environment::Environment;
use super::edits;
use super::job::{Build, Context, Job, absent_path};
use super::settings::parsed;
use super::sources::Named;
use crate::source::chart::{Release, is_chart};
use crate::source::fields::{at, items, text};
use crate::source::file::Source;
use crate::source::folder::{inside, shown};
use crate::source::kustomization::Kustomization;
use crate::source::manifests::Applier;
use crate::source::tool::Failure;
use crate::text::non_empty;

#[derive(Clone, Copy)]
enum Tool {
    Helm,
    Kustomize,
    Directory,
    Plugin,
}

/// The sources of an Application's spec. `sources` takes the place of `source`, and the hydrator's
/// that of both.
pub fn sources(spec: &Value) -> Vec<&Value> {
    if let Some(dry) = spec.pointer("/sourceHydrator/drySource") {
        return vec![dry];
    }
    match items(spec, "/sources") {
        [] => Vec::from_iter(spec.get("source")),
        several => several.iter().collect(),
    }
}

pub fn plan(context: &Context<'_>, application: &Applier) -> Result<Job, Failure> {
    let namespace = non_empty(text(context.spec, "/destination/namespace"));
    let mut job = Job {
        namespace: namespace.unwrap_or(context.default_namespace).to_owned(),
        ..Job::default()
    };
    job.builds.extend(sync::managed_namespace(context));
    for source in sources(context.spec) {
        let is_only_referred_to = source.get("ref").is_some()
            && text(source, "/path").is_empty()
            && text(source, "/chart").is_empty();
        if is_only_referred_to {
            continue;
        }
        let mut source: Value = source.clone();
        if sync::loses_nulls(application) {
            sync::drop_nulls(&mut source);
        }
        match add_source(context, &source, &mut job) {
            Err(Failure::Unavailable(why)) => {
                job.gaps.push(why);
                job.builds.extend(untold_release(context, &source));
            }
            result => result?,
        }
    }
    Ok(job)
}

/// The chart of a source that cannot be rendered. With only its own values it is not what the
/// cluster gets, so it is not read alone either.
pub fn untold_release(context: &Context<'_>, source: &Value) -> Option<Build> {
    let path: &str = non_empty(text(source, "/path"))?;
    let repository = context.repository_of(&Named::by_argo(source), path).ok()?;
    let chart: PathBuf = repository.find(path).filter(|it| is_chart(it))?;
    Some(Build::UntoldRelease(Release {
        chart,
        ..Release::default()
    }))
}

fn add_source(context: &Context<'_>, written: &Value, job: &mut Job) -> Result<(), Failure> {
    let path = non_empty(text(written, "/chart")).unwrap_or(text(written, "/path"));
    let repository = context.repository_of(&Named::by_argo(written), path)?;
    let folder = repository.find(path).ok_or_else(|| absent_path(path))?;
    let overrides: Vec<PathBuf> = [String::new(), format!("-{}", context.name)]
        .iter()
        .filter_map(|it| {
            inside(
                &repository.boundary,
                &folder,
                &format!(".argocd-source{it}.yaml"),
            )
        })
        .filter(|file| file.is_file())
        .collect();
    let source: Value = overridden(written, &overrides)?;
    let environment = Environment::new(context, written);
    let lacks = |file: &str| Failure::Broken(format!("{} has no {file}", shown(&folder)));
    match tool_of(&source, &folder)? {
        Tool::Helm => {
            if !folder.join("Chart.yaml").is_file() {
                return Err(lacks("Chart.yaml"));
            }
            let settings = chart::Settings {
                context,
                helm: at(&source, "/helm"),
                repository: &repository,
                environment: &environment,
            };
            let mut release = settings.release(folder, job)?;
            release.value_files.extend(overrides);
            job.builds.push(Build::Release(release, Vec::new()));
        }
        Tool::Kustomize => {
            let mut top = edits::open(&folder)?.ok_or_else(|| lacks("kustomization"))?;
            overlay::edit(&mut top, at(&source, "/kustomize"), &environment);
            let overlay = context.overlay(top, &repository, &job.namespace);
            job.builds.push(Build::Overlay(overlay));
            job.unread.push(folder.join("Chart.yaml"));
        }
        Tool::Directory => directory::add(&folder, at(&source, "/directory"), &repository, job),
        Tool::Plugin => {
            // These may build on what only the plugin makes.
            job.unread.extend(Kustomization::file_in(&folder));
            job.unread.push(folder.join("Chart.yaml"));
            job.gaps.push(format!("a plugin renders {path}"));
        }
    }
    job.gaps.extend(environment.gap());
    Ok(())
}

/// The source with the files of its folder merged over it.
fn overridden(written: &Value, files: &[PathBuf]) -> Result<Value, Failure> {
    let mut source: Value = written.clone();
    // Argo CD drops a tool's settings if all are empty, and then tells the tool from the files.
    if let Some(fields) = source.as_object_mut() {
        fields.retain(|key, value| key == "plugin" || !is_empty(value));
    }
    for file in files {
        let name: String = shown(file);
        let read = Source::open(file)
            .map_err(|error| Failure::Broken(format!("cannot read {name}: {error}")))?;
        let mut patch: Value = parsed(&read.text, &name)?;
        // A null unsets one of Helm's values, and no other setting.
        if let Some(values) = patch.pointer("/helm/valuesObject")
            && let Some(own) = source.pointer_mut("/helm/valuesObject")
        {
            json_patch::merge(own, values);
        }
        sync::drop_nulls(&mut patch);
        if patch.is_object() {
            json_patch::merge(&mut source, &patch);
        }
    }
    Ok(source)
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => {
            let mut fields = map.iter();
            fields.all(|(key, it)| is_empty(it) && (key != "valuesObject" || it.is_null()))
        }
        _ => false,
    }
}

fn tool_of(source: &Value, folder: &Path) -> Result<Tool, Failure> {
    let mut named = vec![
        ("/helm", Tool::Helm),
        ("/kustomize", Tool::Kustomize),
        ("/directory", Tool::Directory),
        ("/plugin", Tool::Plugin),
    ];
    named.retain(|(pointer, _)| !at(source, pointer).is_null());
    match named.as_slice() {
        [(_, tool)] => Ok(*tool),
        [] if Kustomization::file_in(folder).is_some() => Ok(Tool::Kustomize),
        [] if folder.join("Chart.yaml").is_file() => Ok(Tool::Helm),
        [] => Ok(Tool::Directory),
        _ => Err(Failure::Broken(
            "a source may have only one of helm, kustomize, directory and plugin".to_owned(),
        )),
    }
}
