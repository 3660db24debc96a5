//! What helm-controller makes of a HelmRelease.

use std::path::Path;

use serde_json::{Value, json};

use super::flux::{ignore_of, referred, source};
use super::flux_ignore::Ignore;
use super::flux_output::{Hooks, Step};
use super::flux_values::add_values;
use super::job::{Build, Context, Job, absent_path};
use super::sources::{Medium, Named, Repository};
use crate::digest::sha256;
use crate::source::chart::{Release, is_template};
use crate::source::fields::{at, is_true, items, merge, text, texts};
use crate::source::file::first_document;
use crate::source::folder::{files_below, inside};
use crate::source::tool::Failure;
use crate::text::non_empty;

const MAX_NAME: usize = 53;

pub fn plan(context: &Context<'_>) -> Result<Job, Failure> {
    let spec = context.spec;
    let (template, namespace, source) = chart_template(context)?;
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
    let ignore = (!is_packaged)
        .then(|| ignore_of(context, at(template, "/sourceRef"), &namespace, &repository));
    let ignore: Option<&Ignore> = ignore.as_deref();
    let chart = chart.filter(|it| !is_dropped(ignore, &it.join("Chart.yaml")));
    let namespace = non_empty(text(spec, "/targetNamespace")).unwrap_or(context.namespace);
    let mut release = Release {
        chart: chart.ok_or_else(|| absent_path(path))?,
        boundary: repository.boundary.clone(),
        name: Some(release_name(context)),
        namespace: namespace.to_owned(),
        ..Release::default()
    };
    let files = files_below(&release.chart).flatten();
    release.dropped = files.filter(|file| is_dropped(ignore, file)).collect();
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
        add_defaults(
            template,
            &Repository::at(&release.chart),
            ignore,
            &mut release,
        )?;
    } else {
        add_defaults(template, &repository, ignore, &mut release)?;
    }
    let mut steps: Vec<Step> = vec![Step::KeepOnlyCrds];
    for renderer in items(spec, "/postRenderers") {
        let settings = at(renderer, "/kustomize");
        let edits =
            json!({"patches": items(settings, "/patches"), "images": items(settings, "/images")});
        steps.push(Step::Kustomize(edits, Hooks::of(spec)));
    }
    // Any value can change any field, so no finding on the other values alone would be certain.
    let (builds, gaps) = match add_values(context, &mut release) {
        Ok(mut gaps) => {
            if release.has_text(is_template, r#"\{\{[^}]*\blookup\s+["$.(]"#) {
                gaps.push("its chart calls `lookup`, which finds nothing here".to_owned());
            }
            (install_and_upgrade(release, steps), gaps)
        }
        Err(why) => {
            let why = format!("its objects are left out, since {why}");
            (vec![Build::UntoldRelease(release)], vec![why])
        }
    };
    Ok(Job {
        builds,
        namespace: namespace.to_owned(),
        gaps,
        ..Job::default()
    })
}

/// A release is installed once and upgraded ever after, and a chart can tell the two apart.
fn install_and_upgrade(release: Release, steps: Vec<Step>) -> Vec<Build> {
    if !release.has_text(is_template, r"\.Release\.Is(Upgrade|Install)") {
        return vec![Build::Release(release, steps)];
    }
    let mut upgrade: Release = release.clone();
    upgrade.flags.push("--is-upgrade".to_owned());
    vec![
        Build::Release(release, steps.clone()),
        Build::Release(upgrade, steps),
    ]
}

fn is_dropped(ignore: Option<&Ignore>, file: &Path) -> bool {
    ignore.is_some_and(|it| it.drops(file))
}

/// The spec, the namespace and the source of the release's HelmChart.
fn chart_template<'c>(context: &Context<'c>) -> Result<(&'c Value, String, Named), Failure> {
    let reference = at(context.spec, "/chartRef");
    if reference.is_null() {
        let template = at(context.spec, "/chart/spec");
        let named = source(context, at(template, "/sourceRef"), context.namespace);
        return Ok((template, context.namespace.to_owned(), named));
    }
    let chart = referred(reference, context.namespace);
    if chart.kind != "HelmChart" {
        let mut named = source(context, reference, context.namespace);
        named.medium = Medium::Charts;
        return Ok((&Value::Null, chart.namespace, named));
    }
    let object = context.catalog.find(&chart, context.home);
    let template = at(object.map_err(Failure::Unavailable)?, "/spec");
    let named = source(context, at(template, "/sourceRef"), &chart.namespace);
    Ok((template, chart.namespace, named))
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
fn add_defaults(
    template: &Value,
    from: &Repository,
    ignore: Option<&Ignore>,
    release: &mut Release,
) -> Result<(), Failure> {
    for path in texts(template, "/valuesFiles") {
        let file = inside(&from.root, &from.root, path);
        let Some(file) = file.filter(|it| !is_dropped(ignore, it)) else {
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
