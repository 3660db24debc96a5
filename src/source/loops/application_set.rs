//! The Applications that an ApplicationSet makes.

mod generators;
mod git;
mod template;

use std::collections::HashSet;

use serde_json::{Value, json};

use self::template::Language;
use super::argo;
use super::job::{Build, Context, Job};
use super::settings::parsed;
use crate::source::fields::{at, is_true, items, merge, text};
use crate::source::tool::Failure;

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

pub fn plan(context: &Context<'_>) -> Result<Job, Failure> {
    let mut job = Job {
        namespace: context.namespace.to_owned(),
        ..Job::default()
    };
    let mut names: HashSet<String> = HashSet::new();
    for generator in items(context.spec, "/generators") {
        match applications(context, generator) {
            Ok(all) => {
                for name in all.iter().map(|it| text(it, "/metadata/name")) {
                    if !names.insert(name.to_owned()) {
                        let why: String = format!("it makes two Applications called {name:?}");
                        return Err(Failure::Broken(why));
                    }
                }
                let maker: String = format!("ApplicationSet {}", context.name);
                job.builds.push(Build::Objects(maker, all.into()));
            }
            Err(Failure::Unavailable(why)) => {
                job.gaps.push(why);
                for source in argo::sources(at(context.spec, "/template/spec")) {
                    job.builds.extend(argo::untold_release(context, source));
                }
            }
            Err(failure) => return Err(failure),
        }
    }
    Ok(job)
}

fn applications(context: &Context<'_>, generator: &Value) -> Result<Vec<Value>, Failure> {
    let mut template: Value = at(context.spec, "/template").clone();
    for settings in generator.as_object().into_iter().flat_map(|it| it.values()) {
        override_with(&mut template, at(settings, "/template"));
    }
    let both: Value = json!({"template": template, "patch": text(context.spec, "/templatePatch")});
    let parameters: Vec<Value> = generators::parameters(context, generator)?;
    if parameters.len() > generators::MAX_SETS {
        let why: String = format!("it makes over {} Applications", generators::MAX_SETS);
        return Err(Failure::Broken(why));
    }
    let filled: Vec<Value> = Language::of(context.spec).fill(&both, &parameters)?;
    filled.iter().map(|it| application(context, it)).collect()
}

/// A generator's template wins wherever it is not empty.
fn override_with(template: &mut Value, own: &Value) {
    match (template, own) {
        (Value::Object(map), Value::Object(own)) => {
            for (key, entry) in own {
                override_with(map.entry(key).or_insert(entry.clone()), entry);
            }
        }
        (_, Value::Null | Value::Bool(false)) => {}
        (_, own) if *own == json!("") || *own == json!([]) => {}
        (template, own) => *template = own.clone(),
    }
}

fn application(context: &Context<'_>, filled: &Value) -> Result<Value, Failure> {
    let mut application: Value = at(filled, "/template").clone();
    let mut finalizers: Vec<Value> = items(&application, "/metadata/finalizers").to_vec();
    if finalizers.is_empty() && !is_true(context.spec, "/syncPolicy/preserveResourcesOnDeletion") {
        finalizers.push(FINALIZER.into());
    }
    // A patch cannot change the project, and adds to the finalizers.
    let project: Value = at(&application, "/spec/project").clone();
    let patch: Value = parsed(text(filled, "/patch"), "its templatePatch")?;
    if patch.is_object() {
        json_patch::merge(&mut application, &patch);
        let added: &[Value] = items(&patch, "/metadata/finalizers");
        finalizers.retain(|it| !added.contains(it));
        finalizers.splice(..0, added.iter().cloned());
    }
    let mut fixed = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"namespace": context.namespace},
        "spec": {"project": project},
    });
    if !finalizers.is_empty() {
        merge(&mut fixed, json!({"metadata": {"finalizers": finalizers}}));
    }
    merge(&mut application, fixed);
    Ok(application)
}
