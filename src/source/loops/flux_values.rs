//! Puts a HelmRelease's `valuesFrom` and `values` in the order that helm-controller gives them.

use serde_json::{Value, json};

use super::catalog::{Reference, data_of};
use super::flux::referred;
use super::job::Context;
use crate::source::chart::Release;
use crate::source::fields::{at, is_true, items, merge, text};
use crate::source::file::{Dialect, Source};
use crate::text::non_empty;

/// Adds the values to the release, and returns which optional ones may be missing from it. The
/// error says why values that the release does have cannot be told.
pub fn add_values(context: &Context<'_>, release: &mut Release) -> Result<Vec<String>, String> {
    let inline: &Value = at(context.spec, "/values");
    let mut gaps: Vec<String> = Vec::new();
    let mut settings: Vec<Setting> = Vec::new();
    let mut merged: Value = json!({});
    for written in items(context.spec, "/valuesFrom") {
        let Some(values) = read(context, written, &mut gaps)? else {
            continue;
        };
        if let Some(path) = non_empty(text(written, "/targetPath")) {
            let mut setting = Setting::new(path, flag(written, path, &values));
            setting.is_in_inline = setting.lands_in(inline, &merged);
            if inline.is_object() {
                merge(&mut merged, inline.clone());
            }
            settings.retain(|earlier| earlier.path != path);
            settings.push(setting);
        } else {
            let document: Value = parsed(&values);
            settings.retain(|it| it.is_in_inline || !it.is_replaced_by(&document));
            merge(&mut merged, document);
            release.values.push(values);
        }
    }
    if inline.is_object() {
        settings.retain(|it| it.is_in_inline || !it.is_replaced_by(inline));
        release.values.push(inline.to_string());
    }
    release.flags.extend(settings.into_iter().map(|it| it.flag));
    Ok(gaps)
}

/// The text that an entry of `valuesFrom` names. `None` if it is optional and not there.
fn read(
    context: &Context<'_>,
    written: &Value,
    gaps: &mut Vec<String>,
) -> Result<Option<String>, String> {
    let reference: Reference = referred(written, context.namespace);
    let key: &str = non_empty(text(written, "/valuesKey")).unwrap_or("values.yaml");
    let is_optional: bool = is_true(written, "/optional");
    let object: &Value = match context.catalog.find(&reference, context.home) {
        Ok(object) => object,
        Err(why) if is_optional && context.catalog.best_fit(&reference, context.home).is_none() => {
            gaps.push(format!("optional values are left out, since {why}"));
            return Ok(None);
        }
        Err(why) => return Err(why),
    };
    match data_of(object, &reference).remove(key) {
        Some(Some(values)) => Ok(Some(values)),
        Some(None) => Err(format!("{reference} is encrypted")),
        None if is_optional => Ok(None),
        None => Err(format!("{reference} has no key {key}")),
    }
}

/// Helm reports values that are not valid.
fn parsed(values: &str) -> Value {
    let source = Source {
        name: String::new(),
        text: values.to_owned(),
    };
    let (documents, _) = source.documents(Dialect::Manifest);
    let first: Option<Value> = documents.first().map(|it| it.to_json());
    first.filter(Value::is_object).unwrap_or_else(|| json!({}))
}

/// A value with a `targetPath`. Helm's flags win over all files of values, so one that Flux would
/// overwrite is not passed on.
struct Setting {
    path: String,
    /// The keys of the path, up to its first index.
    keys: Vec<String>,
    has_index: bool,
    flag: String,
    /// Whether Flux writes it into the release's own `values`, which are merged last.
    is_in_inline: bool,
}

impl Setting {
    fn new(path: &str, flag: String) -> Self {
        let mut keys: Vec<String> = Vec::new();
        let mut key: String = String::new();
        let mut has_index: bool = false;
        let mut characters = path.chars();
        while !has_index && let Some(character) = characters.next() {
            match character {
                '[' => has_index = true,
                '.' => keys.push(std::mem::take(&mut key)),
                '\\' => key.extend(characters.next()),
                _ => key.push(character),
            }
        }
        keys.push(key);
        Self {
            path: path.to_owned(),
            keys,
            has_index,
            flag,
            is_in_inline: false,
        }
    }

    fn is_replaced_by(&self, mut later: &Value) -> bool {
        for key in &self.keys {
            match later.get(key) {
                Some(value) if value.is_object() => later = value,
                Some(_) => return true,
                None => return false,
            }
        }
        true
    }

    /// Flux merges `inline` into the earlier values before it sets a path. That copies only the
    /// maps that both have. Any other map or list stays shared with `inline`.
    fn lands_in(&self, mut inline: &Value, mut earlier: &Value) -> bool {
        let containers: usize = self.keys.len() - usize::from(!self.has_index);
        for key in self.keys.iter().take(containers) {
            match (inline.get(key), earlier.get(key)) {
                (Some(own), Some(other)) if own.is_object() && other.is_object() => {
                    (inline, earlier) = (own, other);
                }
                (Some(own), _) => return own.is_object() || own.is_array(),
                (None, _) => return false,
            }
        }
        false
    }
}

/// The flag by which Helm sets a `targetPath` as Flux does.
fn flag(written: &Value, path: &str, value: &str) -> String {
    const QUOTES: [char; 2] = ['\'', '"'];
    if is_true(written, "/literal") {
        let mut escaped: String = value.to_owned();
        for special in ['\\', ',', '[', ']', '{', '}'] {
            escaped = escaped.replace(special, &format!("\\{special}"));
        }
        format!("--set-string={path}={escaped}")
    } else if QUOTES
        .iter()
        .any(|it| value.starts_with(*it) && value.ends_with(*it))
    {
        format!("--set-string={path}={}", value.trim_matches(QUOTES))
    } else {
        format!("--set={path}={value}")
    }
}
