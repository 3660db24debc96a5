//! The Applications that an ApplicationSet makes from a list, or from folders in Git.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::argo;
use super::job::{Build, Context, Job};
use crate::source::fields::{at, is_true, items, merge, pairs, text};
use crate::source::folder::entries;
use crate::source::tool::Failure;

/// The values of a template's placeholders, by name.
type Parameters = BTreeMap<String, String>;

pub fn plan(context: &Context<'_>) -> Result<Job, Failure> {
    if context.spec.get("templatePatch").is_some() {
        return Err(unsupported("its templatePatch"));
    }
    let mut job = Job {
        namespace: context.namespace.to_owned(),
        ..Job::default()
    };
    for generator in items(context.spec, "/generators") {
        match applications(context, generator) {
            Ok(all) => job.builds.push(Build::Objects(
                format!("ApplicationSet {}", context.name),
                all,
            )),
            Err(Failure::Unavailable(why)) => job.gaps.push(why),
            Err(failure) => return Err(failure),
        }
    }
    Ok(job)
}

fn unsupported(what: &str) -> Failure {
    Failure::Unavailable(format!("only Argo CD can evaluate {what}"))
}

fn applications(context: &Context<'_>, generator: &Value) -> Result<Value, Failure> {
    let (list, git) = (at(generator, "/list"), at(generator, "/git"));
    let all = if has_only(generator, &["list"]) && has_only(list, &["elements"]) {
        items(list, "/elements").iter().map(of_element).collect()
    } else if has_only(generator, &["git"])
        && has_only(
            git,
            &["repoURL", "revision", "directories", "requeueAfterSeconds"],
        )
    {
        of_directories(context, git)?
    } else {
        return Err(unsupported("one of its generators"));
    };
    let mut applications = Vec::new();
    for parameters in &all {
        let mut application = at(context.spec, "/template").clone();
        fill(&mut application, parameters)?;
        let fixed = json!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {"namespace": context.namespace},
        });
        merge(&mut application, fixed);
        applications.push(application);
    }
    Ok(applications.into())
}

fn has_only(value: &Value, keys: &[&str]) -> bool {
    value
        .as_object()
        .is_some_and(|map| map.keys().all(|key| keys.contains(&key.as_str())))
}

fn of_element(element: &Value) -> Parameters {
    let mut parameters = Parameters::new();
    for (pointer, prefix) in [("", ""), ("/values", "values.")] {
        for (key, value) in pairs(element, pointer) {
            parameters.insert(format!("{prefix}{key}"), value.to_owned());
        }
    }
    parameters
}

fn of_directories(context: &Context<'_>, git: &Value) -> Result<Vec<Parameters>, Failure> {
    let globs = items(git, "/directories");
    let first = globs.first().map_or("", |it| text(it, "/path"));
    let fixed = first.split(['*', '?']).next().unwrap_or_default();
    let repository = context.repository_of(&argo::named(git), fixed)?;
    let (mut included, mut excluded) = (Vec::new(), Vec::new());
    for entry in globs {
        let glob = text(entry, "/path");
        if glob.contains('[') {
            return Err(unsupported(glob));
        }
        let found = folders(&repository.root, glob);
        if is_true(entry, "/exclude") {
            excluded.extend(found);
        } else {
            included.extend(found);
        }
    }
    if included.is_empty() {
        return Err(Failure::Unavailable(format!(
            "no folder of these files matches {first}"
        )));
    }
    included.retain(|path| !excluded.contains(path));
    Ok(included.iter().map(|path| of_folder(path)).collect())
}

/// The folders whose path matches a glob, in which `*` stops at a slash. Hidden ones do not count.
fn folders(root: &Path, glob: &str) -> Vec<String> {
    let mut found = vec![root.to_owned()];
    for segment in glob.split('/').map(WildMatch::new) {
        found = found.iter().flat_map(|folder| entries(folder)).collect();
        found.retain(|entry| {
            let name = entry.file_name().unwrap_or_default().to_string_lossy();
            entry.is_dir()
                && !entry.is_symlink()
                && !name.starts_with('.')
                && segment.matches(&name)
        });
    }
    let below = found.iter().filter_map(|it| it.strip_prefix(root).ok());
    below.map(|path| path.display().to_string()).collect()
}

/// A folder's parameters, under the names of both of Argo CD's kinds of template.
fn of_folder(path: &str) -> Parameters {
    let base = path.rsplit('/').next().unwrap_or(path);
    let is_other = |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.';
    let normalized = base.to_lowercase().replace(is_other, "-");
    let named = [
        ("path", path),
        ("path.path", path),
        ("path.basename", base),
        (
            "path.basenameNormalized",
            normalized.trim_matches(['-', '.']),
        ),
    ];
    let mut parameters = Parameters::from(named.map(|(key, it)| (key.to_owned(), it.to_owned())));
    for (index, segment) in path.split('/').enumerate() {
        parameters.insert(format!("path[{index}]"), segment.to_owned());
        parameters.insert(format!("index .path.segments {index}"), segment.to_owned());
    }
    parameters
}

/// Replaces each `{{NAME}}` and `{{.NAME}}`.
fn fill(value: &mut Value, parameters: &Parameters) -> Result<(), Failure> {
    match value {
        Value::String(text) => *text = filled(text, parameters)?,
        Value::Array(items) => items.iter_mut().try_for_each(|it| fill(it, parameters))?,
        Value::Object(map) => {
            for (key, mut entry) in std::mem::take(map) {
                fill(&mut entry, parameters)?;
                map.insert(filled(&key, parameters)?, entry);
            }
        }
        _ => {}
    }
    Ok(())
}

fn filled(mut text: &str, parameters: &Parameters) -> Result<String, Failure> {
    let mut result = String::new();
    while let Some((before, rest)) = text.split_once("{{")
        && let Some((name, after)) = rest.split_once("}}")
    {
        let Some(value) = parameters.get(name.trim().trim_start_matches('.')) else {
            return Err(unsupported(&format!("{{{{{name}}}}}")));
        };
        result.extend([before, value]);
        text = after;
    }
    Ok(result + text)
}
