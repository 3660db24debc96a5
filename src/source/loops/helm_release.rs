//! What helm-controller makes of a HelmRelease.

use serde_json::{Value, json};

use super::catalog::data_of;
use super::flux::{referred, source};
use super::job::{Build, Context, Job, absent_path};
use super::sources::{Medium, Named, Repository};
use crate::digest::sha256;
use crate::source::chart::Release;
use crate::source::fields::{at, is_true, items, merge, text, texts};
use crate::source::file::first_document;
use crate::source::folder::inside;
use crate::source::tool::Failure;
use crate::text::non_empty;

const MAX_NAME: usize = 53;

pub fn plan(context: &Context<'_>) -> Result<Job, Failure> {
    let spec = context.spec;
    let (template, source) = chart_template(context)?;
    let path = text(template, "/chart");
    let repository = context.repository_of(&source, path)?;
    let is_packaged = source.medium == Medium::Charts;
    // A supplied folder is the chart itself, or holds it under its name.
    let folders = [
        repository.find(path),
        Some(repository.root.clone()).filter(|_| is_packaged),
    ];
    let mut folders = folders.into_iter().flatten();
    let chart = folders.find(|folder| folder.join("Chart.yaml").is_file());
    let namespace = non_empty(text(spec, "/targetNamespace")).unwrap_or(context.namespace);
    let mut release = Release {
        chart: chart.ok_or_else(|| absent_path(path))?,
        boundary: repository.boundary.clone(),
        name: Some(release_name(context)),
        namespace: namespace.to_owned(),
        ..Release::default()
    };
    if text(spec, "/install/crds") != "Skip" {
        release.flags.push("--include-crds".to_owned());
    }
    if !is_true(spec, "/test/enable") {
        release.flags.push("--skip-tests".to_owned());
    }
    if is_true(spec, "/install/disableHooks") && is_true(spec, "/upgrade/disableHooks") {
        release.flags.push("--no-hooks".to_owned());
    }
    if is_packaged {
        add_defaults(template, &Repository::at(&release.chart), &mut release)?;
    } else {
        add_defaults(template, &repository, &mut release)?;
    }
    let gaps = add_values(context, &mut release);
    let steps = items(spec, "/postRenderers").iter().map(|renderer| {
        let settings = at(renderer, "/kustomize");
        json!({"patches": items(settings, "/patches"), "images": items(settings, "/images")})
    });
    let build = Build::Release(release, steps.collect());
    Ok(Job {
        builds: vec![build],
        namespace: namespace.to_owned(),
        gaps,
        ..Job::default()
    })
}

/// The spec of the release's HelmChart, and the source of that.
fn chart_template<'c>(context: &Context<'c>) -> Result<(&'c Value, Named), Failure> {
    let reference = at(context.spec, "/chartRef");
    if reference.is_null() {
        let template = at(context.spec, "/chart/spec");
        let named = source(context, at(template, "/sourceRef"), context.namespace);
        return Ok((template, named));
    }
    let chart = referred(reference, context.namespace);
    if chart.kind != "HelmChart" {
        let mut named = source(context, reference, context.namespace);
        named.medium = Medium::Charts;
        return Ok((&Value::Null, named));
    }
    let object = context.catalog.find(&chart, context.home);
    let template = at(object.map_err(Failure::Unavailable)?, "/spec");
    let named = source(context, at(template, "/sourceRef"), &chart.namespace);
    Ok((template, named))
}

fn release_name(context: &Context<'_>) -> String {
    let name = match (
        text(context.spec, "/releaseName"),
        text(context.spec, "/targetNamespace"),
    ) {
        ("", "") => context.name.to_owned(),
        ("", namespace) => format!("{namespace}-{}", context.name),
        (name, _) => name.to_owned(),
    };
    if name.len() <= MAX_NAME {
        return name;
    }
    let digest = sha256(name.as_bytes());
    let hash = digest.trim_start_matches("sha256:");
    format!("{name:.40}-{hash:.12}")
}

/// `valuesFiles` take the place of the chart's `values.yaml`.
fn add_defaults(template: &Value, from: &Repository, release: &mut Release) -> Result<(), Failure> {
    for path in texts(template, "/valuesFiles") {
        let Some(file) = inside(&from.root, &from.root, path) else {
            if is_true(template, "/ignoreMissingValuesFiles") {
                continue;
            }
            return Err(Failure::Broken(format!(
                "there is no file of values {path}"
            )));
        };
        let values = first_document(&file).unwrap_or_else(|| json!({}));
        merge(release.defaults.get_or_insert_default(), values);
        release.value_files.push(file);
    }
    Ok(())
}

/// Adds `valuesFrom` and `values`, and returns what could not be read.
fn add_values(context: &Context<'_>, release: &mut Release) -> Vec<String> {
    let mut gaps = Vec::new();
    for written in items(context.spec, "/valuesFrom") {
        let reference = referred(written, context.namespace);
        let key = non_empty(text(written, "/valuesKey")).unwrap_or("values.yaml");
        let found = context.catalog.find(&reference, context.home);
        match found.map(|object| data_of(object, &reference).remove(key)) {
            Ok(Some(Some(values))) => match non_empty(text(written, "/targetPath")) {
                Some(path) => release.flags.push(setting(written, path, &values)),
                None => release.values.push(values),
            },
            Ok(Some(None)) => gaps.push(format!("{reference} is encrypted")),
            Ok(None) if is_true(written, "/optional") => {}
            Ok(None) => gaps.push(format!("{reference} has no key {key}")),
            Err(why) => gaps.push(why),
        }
    }
    let inline = at(context.spec, "/values");
    if inline.is_object() {
        release.values.push(inline.to_string());
    }
    let gaps = gaps
        .iter()
        .map(|why| format!("some values are left out, since {why}"));
    gaps.collect()
}

/// The flag by which Helm sets a `targetPath` as Flux does.
fn setting(written: &Value, path: &str, value: &str) -> String {
    const QUOTES: [char; 2] = ['\'', '"'];
    if is_true(written, "/literal") {
        format!("--set-literal={path}={value}")
    } else if QUOTES
        .iter()
        .any(|it| value.starts_with(*it) && value.ends_with(*it))
    {
        format!("--set-string={path}={}", value.trim_matches(QUOTES))
    } else {
        format!("--set={path}={value}")
    }
}
