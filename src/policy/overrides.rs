//! Reads a document's `rules`. A setting is looked up in the Tenant, then the Mesh, then the rule's
//! defaults.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::field::Field;
use super::format::{Mode, Rules};
use super::rule_spec::{CUSTOM, Parameter, ParameterType, Reach, RuleSpec};
use super::settings::{Setting, Settings};
use crate::glob::Glob;
use crate::k8s::duration;
use crate::text::{quoted, suggestion};

/// The `rules` of one document: for a rule id and a setting's name, the value under the longest
/// matching key.
#[derive(Default)]
pub(super) struct Overrides<'a>(BTreeMap<(&'static str, &'static str), Override<'a>>);

struct Override<'a> {
    key: String,
    value: Setting,
    at: Field<'a>,
}

impl<'a> Overrides<'a> {
    pub fn compile(
        written: &Rules,
        spec: &Field<'a>,
        catalogue: &[&'static RuleSpec],
        reach: Reach,
    ) -> Self {
        let mut overrides = Self::default();
        let mut keys: Vec<_> = written.iter().collect();
        keys.sort_by_key(|(key, _)| std::cmp::Reverse(key.len()));
        for (key, settings) in keys {
            let at = spec.key("rules").key(key);
            let rules = matching_rules(key, catalogue, reach, &at);
            for (name, value) in settings
                .iter()
                .filter(|(_, value)| !value.is_null() && !rules.is_empty())
            {
                overrides.set(key, &rules, name, value, &at.key(name));
            }
        }
        overrides
    }

    fn set(
        &mut self,
        key: &str,
        rules: &[&'static RuleSpec],
        name: &str,
        value: &Value,
        at: &Field<'a>,
    ) {
        let mut is_taken = false;
        for rule in rules {
            let (name, value) = match rule
                .parameters
                .iter()
                .find(|parameter| parameter.name == name)
            {
                Some(parameter) => (parameter.name, parse(parameter.of_type, value)),
                None if name == "mode" => ("mode", parse_mode(value)),
                None => continue,
            };
            is_taken = true;
            let value = match value {
                Ok(value) => value,
                Err(message) => return at.error(format!("{} `{name}`: {message}", rule.id)),
            };
            if rule.has_own_mode && !key.starts_with(CUSTOM) {
                continue;
            }
            let entry = Override {
                key: key.to_owned(),
                value: value.clone(),
                at: at.clone(),
            };
            let winner = self.0.entry((rule.id, name)).or_insert(entry);
            if winner.key.len() == key.len() && winner.value != value {
                let id = rule.id;
                let other = quoted(&winner.key);
                return at.error(format!(
                    "{other} is as long a key, and gives {id} another `{name}`"
                ));
            }
        }
        if !is_taken {
            let names = rules
                .iter()
                .flat_map(|rule| rule.parameters)
                .map(|parameter| parameter.name)
                .chain(["mode"]);
            at.error(format!(
                "{key} has no setting {}. {}",
                quoted(name),
                suggestion(name, names)
            ));
        }
    }
}

/// The rules that an id or glob names, among those within `reach`.
pub(super) fn matching_rules(
    key: &str,
    catalogue: &[&'static RuleSpec],
    reach: Reach,
    at: &Field<'_>,
) -> Vec<&'static RuleSpec> {
    let glob = Glob::new(key);
    let named = || {
        catalogue
            .iter()
            .copied()
            .filter(|rule| glob.matches(rule.id))
    };
    let rules: Vec<&RuleSpec> = named().filter(|rule| rule.reach <= reach).collect();
    match named().next().map(|rule| rule.reach) {
        _ if !rules.is_empty() => {}
        Some(Reach::Fixed) => at.error(format!("{key} is always enforced")),
        Some(_) => at.error(format!(
            "a Tenant overrides only content rules. Set {key} in the Mesh, or write an Exception."
        )),
        None => at.error(format!(
            "unknown rule {}. {}",
            quoted(key),
            suggestion(key, catalogue.iter().map(|it| it.id))
        )),
    }
    rules
}

/// The settings of each rule of the catalogue. Earlier documents win.
pub(super) fn resolve(
    catalogue: &[&'static RuleSpec],
    documents: &[&Overrides<'_>],
) -> Vec<Settings> {
    catalogue
        .iter()
        .map(|rule| resolve_rule(rule, documents))
        .collect()
}

fn resolve_rule(rule: &'static RuleSpec, documents: &[&Overrides<'_>]) -> Settings {
    let written = |name| documents.iter().find_map(|it| it.0.get(&(rule.id, name)));
    let mut values = Vec::new();
    for parameter in rule.parameters {
        let value = written(parameter.name).map(|it| it.value.clone());
        if let Some(value) = value.or_else(|| default_of(parameter)) {
            values.push((parameter.name, value));
        }
    }
    let mut mode = match written("mode").map(|it| &it.value) {
        Some(Setting::Mode(mode)) => *mode,
        _ => rule.mode,
    };
    let is_named = documents
        .iter()
        .filter_map(|it| it.0.get(&(rule.id, "mode")))
        .any(|it| it.key == rule.id);
    if rule.is_enforced_only_by_name && !is_named {
        mode = mode.min(Mode::Warn);
    }
    let settings = Settings {
        rule,
        mode,
        own_mode: mode,
        is_set_for_all: written("mode").is_some_and(|it| it.key == "*"),
        is_named,
        values,
    };
    if let Some(own) = documents.first() {
        check_default_duration(&settings, own);
    }
    settings
}

fn default_of(parameter: &Parameter) -> Option<Setting> {
    parse(parameter.of_type, &parameter.default?.parse().ok()?).ok()
}

/// Reports a `default` that could not be written into a route, if this document sets it or `max`.
fn check_default_duration(settings: &Settings, own: &Overrides<'_>) {
    let id = settings.rule.id;
    let Some(written) = own.0.get(&(id, "default")).or(own.0.get(&(id, "max"))) else {
        return;
    };
    let Some((default, text)) = settings.duration("default") else {
        return;
    };
    if let Some((_, max)) = settings.duration("max").filter(|(max, _)| default > *max) {
        written.at.error(format!(
            "{id}: the default of {text} is above the max of {max}"
        ));
    } else if !duration::is_portable(text) {
        written.at.error(format!(
            "the Gateway API refuses {text}. Use whole h, m, s and ms, as in 1s500ms."
        ));
    }
}

fn parse_mode(value: &Value) -> Result<Setting, String> {
    let hint = || {
        suggestion(
            value.as_str().unwrap_or_default(),
            ["enforce", "warn", "audit", "off"],
        )
    };
    Mode::deserialize(value)
        .map(Setting::Mode)
        .map_err(|_| format!("unknown mode {value}. {}", hint()))
}

fn parse(of_type: ParameterType, value: &Value) -> Result<Setting, String> {
    let (setting, expected) = match of_type {
        ParameterType::Duration => {
            let parse = |text: &str| {
                Some(Setting::Duration(
                    duration::parse(text).filter(|d| !d.is_zero())?,
                    text.into(),
                ))
            };
            (
                value.as_str().and_then(parse),
                "a duration above zero, such as 15s or 5m",
            )
        }
        ParameterType::Count => (
            u32::deserialize(value).ok().map(Setting::Count),
            "a whole number, 0 or more",
        ),
        ParameterType::OneOf(words) => {
            let word = words
                .iter()
                .find(|word| value == *word)
                .map(|word| Setting::Word(word));
            return word
                .ok_or_else(|| format!("expected {}, but found {value}", words.join(" or ")));
        }
        ParameterType::Globs => {
            let globs =
                |texts: Vec<&str>| Setting::Globs(texts.into_iter().map(Glob::new).collect());
            (Vec::deserialize(value).ok().map(globs), "a list of text")
        }
        ParameterType::ValuesByKey => (
            BTreeMap::deserialize(value).ok().map(Setting::ValuesByKey),
            "lists of quoted values, as in {key: [\"5432\"]}",
        ),
    };
    setting.ok_or_else(|| format!("expected {expected}, but found {value}"))
}
