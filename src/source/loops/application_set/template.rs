//! Fills parameters into a template, in either of an ApplicationSet's languages.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Number, Value, json};

use crate::source::fields::{is_true, merge, pairs, set, texts};
use crate::source::tool::{self, Failure, Scratch};

/// Helm has Go's templates and Sprig's functions, as Argo CD does. This chart fills each set of
/// parameters into each text, and adds Argo CD's `normalize`.
const CHART: &str = r#"
{{- define "normalize" }}
  {{- regexReplaceAll "^[-.]+|[-.]+$" (regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253) "" }}
{{- end }}
{{- $filled := list }}
kind: Filled
filled: [{{ range $set := .Values.sets }}{{ range until (int $.Values.count) -}}
  {{ include (printf "set/templates/_%d" .) $set | toJson }},
{{- end }}{{ end }}""]
"#;

/// A call of `normalize`, at the start of an action, in brackets or in a pipeline.
static NORMALIZE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(\{\{-?(?:[^}]*[|(=])?\s*)normalize\b").ok());

/// What Go prints for a parameter that does not exist.
const NO_VALUE: &str = "<no value>";

#[derive(Clone, Copy)]
pub enum Language {
    /// `{{NAME}}`. Parameters are a flat map of text.
    Plain,
    Go {
        needs_every_key: bool,
    },
}

impl Language {
    pub fn of(spec: &Value) -> Self {
        if !is_true(spec, "/goTemplate") {
            return Self::Plain;
        }
        let mut options = texts(spec, "/goTemplateOptions");
        Self::Go {
            needs_every_key: options.any(|it| it == "missingkey=error"),
        }
    }

    pub fn parameters_of(self, content: &Value) -> Value {
        match self {
            Self::Plain => json!(flattened(content)),
            Self::Go { .. } => content.clone(),
        }
    }

    /// Adds a generator's `values` to each set. They are templates themselves.
    pub fn with_values(self, values: &Value, mut sets: Vec<Value>) -> Result<Vec<Value>, Failure> {
        if pairs(values, "").is_empty() {
            return Ok(sets);
        }
        let filled: Vec<Value> = self.fill(values, &sets)?;
        for (parameters, values) in sets.iter_mut().zip(filled) {
            let added: Value = self.parameters_of(&json!({"values": values}));
            merge(parameters, added);
        }
        Ok(sets)
    }

    /// The template once for each set of parameters.
    pub fn fill(self, template: &Value, sets: &[Value]) -> Result<Vec<Value>, Failure> {
        let mut texts: BTreeSet<String> = BTreeSet::new();
        rewritten(template, &mut |text| {
            texts.insert(text.to_owned());
            String::new()
        });
        let mut results: Vec<String> = Vec::new();
        match self {
            _ if texts.is_empty() || sets.is_empty() => {}
            Self::Plain => {
                for parameters in sets {
                    results.extend(texts.iter().map(|text| filled(text, parameters)));
                }
            }
            Self::Go { needs_every_key } => {
                results = executed(&texts, sets)?;
                let mut all = texts.iter().cycle().zip(&results);
                if needs_every_key && let Some((text, _)) = all.find(|it| it.1.contains(NO_VALUE)) {
                    return Err(Failure::Broken(format!(
                        "a parameter of {text:?} is missing"
                    )));
                }
            }
        }
        let mut results = results.into_iter();
        let mut all: Vec<Value> = Vec::new();
        for _ in sets {
            let own: BTreeMap<&str, String> =
                texts.iter().map(String::as_str).zip(&mut results).collect();
            all.push(rewritten(template, &mut |it| {
                own.get(it).cloned().unwrap_or_default()
            }));
        }
        Ok(all)
    }
}

/// A copy in which `change` has replaced each key and text that has a placeholder.
fn rewritten(value: &Value, change: &mut impl FnMut(&str) -> String) -> Value {
    match value {
        Value::String(text) if text.contains("{{") => change(text).into(),
        Value::Array(items) => items.iter().map(|it| rewritten(it, change)).collect(),
        Value::Object(map) => {
            let mut copy = Value::Object(Map::new());
            for (key, entry) in map {
                let key: String = if key.contains("{{") {
                    change(key)
                } else {
                    key.clone()
                };
                set(&mut copy, &key, rewritten(entry, change));
            }
            copy
        }
        other => other.clone(),
    }
}

/// A placeholder that names no parameter stays.
fn filled(mut text: &str, parameters: &Value) -> String {
    let mut result = String::new();
    while let Some((before, rest)) = text.split_once("{{")
        && let Some((name, after)) = rest.split_once("}}")
    {
        match parameters.get(name.trim()).and_then(Value::as_str) {
            Some(value) => result.extend([before, value]),
            None => result.extend([before, "{{", name, "}}"]),
        }
        text = after;
    }
    result + text
}

/// Each of the Go templates for the first set, then each for the second, and so on.
fn executed(texts: &BTreeSet<String>, sets: &[Value]) -> Result<Vec<String>, Failure> {
    let scratch = Scratch::new()?;
    fs::create_dir(scratch.path.join("templates"))?;
    scratch.write("Chart.yaml", "{apiVersion: v2, name: set, version: 1.0.0}")?;
    scratch.write(
        "values.yaml",
        &json!({"sets": sets, "count": texts.len()}).to_string(),
    )?;
    scratch.write("templates/all.yaml", CHART)?;
    for (index, text) in texts.iter().enumerate() {
        scratch.write(&format!("templates/_{index}"), &with_includes(text))?;
    }
    let unsupported = |why: &str| {
        Failure::Unavailable(format!("only Argo CD can evaluate its Go template: {why}"))
    };
    let output: String = match tool::helm(&[scratch.path.display().to_string()], Path::new(".")) {
        Ok(output) => output,
        // Helm lacks a few of Argo CD's functions, so the template may be right.
        Err(Failure::Broken(why)) => return Err(unsupported(cause(&why))),
        Err(_) => return Err(unsupported("helm, which can too, could not be run")),
    };
    let line = output.lines().find_map(|it| it.strip_prefix("filled: "));
    serde_json::from_str(line.unwrap_or_default()).map_err(|error| unsupported(&error.to_string()))
}

/// Helm's message without the names of the temporary files, which come first.
fn cause(message: &str) -> &str {
    let message: &str = message.split("\n\nUse --debug").next().unwrap_or(message);
    let last: &str = message.rsplit("set/templates/").next().unwrap_or(message);
    last.split_once(char::is_whitespace)
        .map_or(last, |(_, why)| why.trim())
}

fn with_includes(text: &str) -> String {
    match NORMALIZE.as_ref() {
        Some(call) => call
            .replace_all(text, "${1}include \"normalize\"")
            .into_owned(),
        None => text.to_owned(),
    }
}

/// Every scalar as text, under its keys and positions with dots between them.
pub fn flattened(value: &Value) -> BTreeMap<String, String> {
    let mut flat: BTreeMap<String, String> = BTreeMap::new();
    let mut pending: Vec<(String, &Value)> = vec![(String::new(), value)];
    while let Some((path, value)) = pending.pop() {
        let text: String = match value {
            Value::Object(map) => {
                pending.extend(map.iter().map(|(key, it)| (format!("{path}.{key}"), it)));
                continue;
            }
            Value::Array(items) => {
                let items = items.iter().enumerate();
                pending.extend(items.map(|(index, it)| (format!("{path}.{index}"), it)));
                continue;
            }
            Value::String(text) => text.clone(),
            Value::Number(number) => printed(number),
            Value::Bool(flag) => flag.to_string(),
            Value::Null => "<nil>".to_owned(),
        };
        flat.insert(path.get(1..).unwrap_or_default().to_owned(), text);
    }
    flat
}

/// A number as Go prints it, which reads every number of JSON as floating point.
fn printed(number: &Number) -> String {
    let number: f64 = number.as_f64().unwrap_or_default();
    let scientific: String = format!("{number:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    match exponent.parse::<i32>().unwrap_or_default() {
        -4..6 => number.to_string(),
        exponent => format!("{digits}e{exponent:+03}"),
    }
}
