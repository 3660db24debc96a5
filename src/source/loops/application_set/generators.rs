//! The sets of parameters that a generator gives, one for each Application.

use std::collections::{BTreeMap, HashMap};
use std::slice;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;
use serde_json::Value;

use super::git;
use super::template::{Language, flattened};
use crate::source::fields::{self, at, items, text, texts};
use crate::source::loops::job::Context;
use crate::source::loops::settings::parsed;
use crate::source::tool::Failure;

/// A matrix multiplies its generators.
pub const MAX_SETS: usize = 10_000;

pub fn parameters(context: &Context<'_>, generator: &Value) -> Result<Vec<Value>, Failure> {
    let mut all: Vec<Value> = Vec::new();
    for (name, settings) in generator.as_object().into_iter().flatten() {
        match name.as_str() {
            "selector" => {}
            "list" => all.extend(of_list(settings, Language::of(context.spec))?),
            "git" => all.extend(git::parameters(context, settings)?),
            "matrix" => all.extend(of_matrix(context, settings)?),
            "merge" => all.extend(of_merge(context, settings)?),
            _ => {
                let why: String = format!("only Argo CD can evaluate its `{name}` generator");
                return Err(Failure::Unavailable(why));
            }
        }
    }
    selected(all, at(generator, "/selector"))
}

fn selected(mut all: Vec<Value>, written: &Value) -> Result<Vec<Value>, Failure> {
    if !written.is_null() {
        let selector = LabelSelector::deserialize(written).ok();
        let selector = selector.and_then(|it| Selector::try_from(it).ok());
        let selector = selector.ok_or_else(|| broken("a generator's selector is not valid"))?;
        all.retain(|it| selector.matches(&flattened(it)));
    }
    Ok(all)
}

fn broken(why: &str) -> Failure {
    Failure::Broken(why.to_owned())
}

fn of_list(list: &Value, language: Language) -> Result<Vec<Value>, Failure> {
    let elements = items(list, "/elements").iter();
    let mut all: Vec<Value> = elements.map(|it| language.parameters_of(it)).collect();
    let more: Value = parsed(text(list, "/elementsYaml"), "its elementsYaml")?;
    all.extend_from_slice(items(&more, ""));
    Ok(all)
}

/// The second generator may use the parameters of the first, which also win over its own.
fn of_matrix(context: &Context<'_>, matrix: &Value) -> Result<Vec<Value>, Failure> {
    let [first, second] = items(matrix, "/generators") else {
        return Err(broken("a matrix takes two generators"));
    };
    let rows: Vec<Value> = parameters(context, first)?;
    let language = Language::of(context.spec);
    // A Git generator's `values` may use its own parameters, so they are filled in later, and
    // its selector has to wait for them.
    let mut second: Value = second.clone();
    let values: Option<Value> = second.pointer_mut("/git/values").map(Value::take);
    let selector = second.get_mut("selector").filter(|_| values.is_some());
    let selector: Value = selector.map(Value::take).unwrap_or_default();
    let mut columns: HashMap<String, Vec<Value>> = HashMap::new();
    let mut all: Vec<Value> = Vec::new();
    for (row, generator) in rows.iter().zip(language.fill(&second, &rows)?) {
        let key: String = generator.to_string();
        if !columns.contains_key(&key) {
            columns.insert(key.clone(), parameters(context, &generator)?);
        }
        for column in columns.get(&key).into_iter().flatten() {
            all.push(overlaid(column, slice::from_ref(row)));
        }
        if all.len() > MAX_SETS {
            return Err(broken(&format!(
                "a matrix makes over {MAX_SETS} Applications"
            )));
        }
    }
    let all: Vec<Value> = language.with_values(&values.unwrap_or_default(), all)?;
    selected(all, &selector)
}

fn of_merge(context: &Context<'_>, merge: &Value) -> Result<Vec<Value>, Failure> {
    let Some((first, others)) = items(merge, "/generators").split_first() else {
        return Err(broken("a merge takes two generators or more"));
    };
    let key_of = |set: &Value| {
        let keys = texts(merge, "/mergeKeys");
        Value::from_iter(keys.map(|key| set.get(key).cloned())).to_string()
    };
    let base: Vec<Value> = parameters(context, first)?;
    let mut overrides: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for generator in others {
        for set in parameters(context, generator)? {
            overrides.entry(key_of(&set)).or_default().push(set);
        }
    }
    let merged =
        |set: &Value| overlaid(set, overrides.get(&key_of(set)).map_or(&[], Vec::as_slice));
    Ok(base.iter().map(merged).collect())
}

fn overlaid(base: &Value, layers: &[Value]) -> Value {
    let mut result: Value = base.clone();
    for layer in layers {
        fields::merge(&mut result, layer.clone());
    }
    result
}
