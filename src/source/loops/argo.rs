//! What Argo CD makes of an Application.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::edits;
use super::job::{Build, Context, Job, absent_path};
use super::sources::{Medium, Named, Repository};
use crate::source::chart::Release;
use crate::source::fields::{append, at, is_true, items, merge, text, texts};
use crate::source::file::Source;
use crate::source::folder::{entries, has_extension, inside, shown};
use crate::source::kustomization::Kustomization;
use crate::source::tool::Failure;
use crate::text::non_empty;

/// A file that holds this text is no manifest to Argo CD.
const SKIP_FILE: &str = "+argocd:skip-file-rendering";

/// The sources of an Application's spec. `sources` takes the place of `source`.
pub fn sources(spec: &Value) -> Vec<&Value> {
    let several = items(spec, "/sources");
    if !several.is_empty() {
        return several.iter().collect();
    }
    let single = spec.pointer("/sourceHydrator/drySource");
    Vec::from_iter(single.or(spec.get("source")))
}

pub fn plan(context: &Context<'_>) -> Result<Job, Failure> {
    let namespace = non_empty(text(context.spec, "/destination/namespace"));
    let mut job = Job {
        namespace: namespace.unwrap_or(context.default_namespace).to_owned(),
        ..Job::default()
    };
    for source in sources(context.spec) {
        let is_only_referred_to = source.get("ref").is_some()
            && text(source, "/path").is_empty()
            && text(source, "/chart").is_empty();
        if is_only_referred_to {
            continue;
        }
        match add_source(context, source, &mut job) {
            Err(Failure::Unavailable(why)) => job.gaps.push(why),
            result => result?,
        }
    }
    Ok(job)
}

pub fn named(source: &Value) -> Named {
    let url = text(source, "/repoURL");
    let (label, medium) = match non_empty(text(source, "/chart")) {
        Some(chart) => (format!("the chart {chart} of {url}"), Medium::Charts),
        None => (url.to_owned(), Medium::Git),
    };
    Named {
        label,
        keys: Vec::new(),
        url: Some(url.to_owned()),
        medium,
    }
}

fn add_source(context: &Context<'_>, source: &Value, job: &mut Job) -> Result<(), Failure> {
    let path = non_empty(text(source, "/chart")).unwrap_or(text(source, "/path"));
    let repository = context.repository_of(&named(source), path)?;
    let folder = repository.find(path).ok_or_else(|| absent_path(path))?;
    if source.get("plugin").is_some() {
        return Err(Failure::Unavailable(format!("a plugin renders {path}")));
    }
    let is_detected = ["helm", "kustomize", "directory"]
        .iter()
        .all(|it| at(source, &format!("/{it}")).is_null());
    let is_for = |tool: &str| is_detected || source.get(tool).is_some();
    let builds = if is_for("helm") && folder.join("Chart.yaml").is_file() {
        let mut release = Release {
            chart: folder,
            boundary: repository.boundary.clone(),
            namespace: job.namespace.clone(),
            ..Release::default()
        };
        configure(context, at(source, "/helm"), &repository, &mut release)?;
        vec![Build::Release(release, Vec::new())]
    } else if is_for("kustomize")
        && let Some(mut top) = edits::open(&folder)?
    {
        edit(&mut top, at(source, "/kustomize"));
        let overlay = context.overlay(top, &repository, &job.namespace);
        vec![Build::Overlay(overlay)]
    } else {
        let files = directory(&folder, &folder, at(source, "/directory"), &mut job.gaps);
        let files = files.iter().filter_map(|it| it.canonicalize().ok());
        let files = files.filter(|file| file.starts_with(&repository.boundary));
        files.map(Build::File).collect()
    };
    job.builds.extend(builds);
    Ok(())
}

fn configure(
    context: &Context<'_>,
    settings: &Value,
    repository: &Repository,
    release: &mut Release,
) -> Result<(), Failure> {
    let name = non_empty(text(settings, "/releaseName")).unwrap_or(context.name);
    release.name = Some(name.to_owned());
    if let Some(namespace) = non_empty(text(settings, "/namespace")) {
        namespace.clone_into(&mut release.namespace);
    }
    for path in texts(settings, "/valueFiles") {
        match value_file(context, path, repository, &release.chart)? {
            Some(file) => release.add_values_file(file)?,
            None if is_true(settings, "/ignoreMissingValueFiles") => {}
            None => return Err(absent_path(path)),
        }
    }
    match at(settings, "/valuesObject") {
        Value::Null => release.values.push(text(settings, "/values").to_owned()),
        values => release.values.push(values.to_string()),
    }
    for parameter in items(settings, "/parameters") {
        let flag = if is_true(parameter, "/forceString") {
            "--set-string"
        } else {
            "--set"
        };
        let (name, value) = (text(parameter, "/name"), text(parameter, "/value"));
        let is_list = value.starts_with('{') && value.ends_with('}');
        let value = if is_list {
            value.to_owned()
        } else {
            value.replace("\\,", ",").replace(',', "\\,")
        };
        release.flags.push(format!("{flag}={name}={value}"));
    }
    for parameter in items(settings, "/fileParameters") {
        let (name, path) = (text(parameter, "/name"), text(parameter, "/path"));
        let file = value_file(context, path, repository, &release.chart)?;
        let values = Source::open(&file.ok_or_else(|| absent_path(path))?)?.text;
        release.flags.push(format!("--set-literal={name}={values}"));
    }
    if !is_true(settings, "/skipCrds") {
        release.flags.push("--include-crds".to_owned());
    }
    // Argo CD never runs a chart's tests.
    release.flags.push("--skip-tests".to_owned());
    let versions = texts(settings, "/apiVersions").map(|it| format!("--api-versions={it}"));
    release.flags.extend(versions);
    if let Some(version) = non_empty(text(settings, "/kubeVersion")) {
        release.flags.push(format!("--kube-version={version}"));
    }
    Ok(())
}

/// A file of the chart's source or, as `$REF/PATH`, of the source with that `ref`.
fn value_file(
    context: &Context<'_>,
    path: &str,
    repository: &Repository,
    chart: &Path,
) -> Result<Option<PathBuf>, Failure> {
    let Some((name, below)) = path.strip_prefix('$').and_then(|it| it.split_once('/')) else {
        return Ok(inside(&repository.root, chart, path));
    };
    let sources = sources(context.spec);
    let source = sources.iter().find(|it| text(it, "/ref") == name);
    let source = source.ok_or_else(|| absent_path(path))?;
    Ok(context.repository_of(&named(source), below)?.find(below))
}

fn edit(top: &mut Kustomization, settings: &Value) {
    for key in ["namespace", "namePrefix", "nameSuffix"] {
        edits::replace(top, key, text(settings, &format!("/{key}")));
    }
    edits::add_patches_and_components(top, settings);
    for image in texts(settings, "/images") {
        edits::set_image(top, &image_entry(image));
    }
    for replicas in items(settings, "/replicas") {
        let count = at(replicas, "/count");
        let count = count.as_u64().or(text(count, "").parse().ok());
        let entry = json!({"name": text(replicas, "/name"), "count": count});
        append(&mut top.spec, "replicas", &[entry]);
    }
    if let Some(labels) = settings.get("commonLabels") {
        let entry = json!({
            "pairs": labels,
            "includeSelectors": !is_true(settings, "/labelWithoutSelector"),
            "includeTemplates": is_true(settings, "/labelIncludeTemplates"),
        });
        append(&mut top.spec, "labels", &[entry]);
    }
    if let Some(annotations) = settings.get("commonAnnotations") {
        merge(&mut top.spec, json!({"commonAnnotations": annotations}));
    }
}

/// Reads `[NAME=]IMAGE[:TAG][@DIGEST]`, as `kustomize edit set image` does.
fn image_entry(written: &str) -> Value {
    let (name, image) = written.split_once('=').unwrap_or(("", written));
    let (image, digest) = image.split_once('@').unwrap_or((image, ""));
    let tagged = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let (image, tag) = tagged.unwrap_or((image, ""));
    let (name, new_name) = if name.is_empty() {
        (image, "")
    } else {
        (name, image)
    };
    json!({"name": name, "newName": new_name, "newTag": tag, "digest": digest})
}

/// The manifests of a plain directory.
fn directory(top: &Path, folder: &Path, settings: &Value, gaps: &mut Vec<String>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in entries(folder) {
        if entry.is_dir() {
            if is_true(settings, "/recurse") && !entry.is_symlink() && !entry.ends_with(".git") {
                files.extend(directory(top, &entry, settings, gaps));
            }
            continue;
        }
        let below = entry.strip_prefix(top).unwrap_or(&entry).to_string_lossy();
        let include = non_empty(text(settings, "/include")).unwrap_or("*");
        if !matches(include, &below) || matches(text(settings, "/exclude"), &below) {
            continue;
        }
        if has_extension(&entry, &["jsonnet"]) {
            gaps.push(format!("{} is Jsonnet", shown(&entry)));
        } else if has_extension(&entry, &["yaml", "yml", "json"])
            && Source::open(&entry).is_ok_and(|it| is_for_argo(&it.text))
        {
            files.push(entry);
        }
    }
    files
}

fn is_for_argo(text: &str) -> bool {
    text.contains("apiVersion") && !text.contains(SKIP_FILE)
}

/// Matches a glob that may have one list of alternatives, as `{a.yaml,b/*}`.
fn matches(glob: &str, path: &str) -> bool {
    let Some((before, rest)) = glob.split_once('{') else {
        return WildMatch::new(glob).matches(path);
    };
    let (choices, after) = rest.split_once('}').unwrap_or((rest, ""));
    choices
        .split(',')
        .any(|choice| WildMatch::new(&format!("{before}{choice}{after}")).matches(path))
}
