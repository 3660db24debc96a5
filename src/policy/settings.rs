//! Each rule's mode and parameters, looked up in the Tenant, then the Mesh, then the rule's defaults.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::field::Field;
use super::format::{Mode, Rules};
use crate::glob::Glob;
use crate::k8s::{Kind, duration};
use crate::text::{quoted, suggestion};

/// How the id of a Rule document starts.
pub const CUSTOM: &str = "custom/";

/// What the policy needs to know of a rule.
pub struct RuleSpec {
    pub id: &'static str,
    pub summary: &'static str,
    pub mode: Mode,
    /// A Rule document has set the mode, and a bare `*` does not override that.
    pub has_own_mode: bool,
    pub reach: Reach,
    /// The kinds whose content it reads. Empty for a rule that is not about particular kinds.
    pub kinds: &'static [Kind<'static>],
    pub parameters: &'static [Parameter],
}

impl RuleSpec {
    /// A rule that a Tenant may set, and that has no parameters.
    pub const CONTENT: Self = Self {
        id: "",
        summary: "",
        mode: Mode::Warn,
        has_own_mode: false,
        reach: Reach::Content,
        kinds: &[],
        parameters: &[],
    };
    /// The same for a rule that only the Mesh may set.
    pub const MESH: Self = Self {
        reach: Reach::Mesh,
        ..Self::CONTENT
    };
}

/// Who may set a rule.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// The Mesh, and a Tenant for its own namespaces.
    Content,
    /// The Mesh only.
    Mesh,
    /// Nobody, and no Exception lifts it.
    Fixed,
}

pub struct Parameter {
    pub name: &'static str,
    pub of_type: ParameterType,
    /// As JSON.
    pub default: Option<&'static str>,
    pub meaning: &'static str,
}

#[derive(Clone, Copy)]
pub enum ParameterType {
    Duration,
    Count,
    OneOf(&'static [&'static str]),
    Globs,
    ValuesByKey,
}

#[derive(Clone, PartialEq)]
pub enum Setting {
    Mode(Mode),
    Duration(Duration, String),
    Count(u32),
    Word(&'static str),
    Globs(Vec<Glob>),
    ValuesByKey(BTreeMap<String, Vec<String>>),
}

impl Setting {
    pub fn describe(&self) -> String {
        match self {
            Self::Mode(mode) => mode.into_str().to_owned(),
            Self::Duration(_, text) => text.clone(),
            Self::Count(count) => count.to_string(),
            Self::Word(word) => (*word).to_owned(),
            Self::Globs(globs) => Value::from_iter(globs.iter().map(Glob::as_str)).to_string(),
            Self::ValuesByKey(map) => serde_json::json!(map).to_string(),
        }
    }
}

/// One rule's settings in one zone.
pub struct Settings {
    pub rule: &'static RuleSpec,
    pub mode: Mode,
    /// Whether its mode is set under its own id, and not only under a glob.
    pub is_named: bool,
    pub values: Vec<(&'static str, Setting)>,
}

impl Settings {
    pub fn get(&self, name: &str) -> Option<&Setting> {
        self.values
            .iter()
            .find(|(parameter, _)| *parameter == name)
            .map(|(_, value)| value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Each parameter that has a value.
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, String)> {
        self.values
            .iter()
            .map(|(name, value)| (*name, value.describe()))
    }

    /// The value, and how it was written.
    pub fn duration(&self, name: &str) -> Option<(Duration, &str)> {
        if let Setting::Duration(value, text) = self.get(name)? {
            Some((*value, text))
        } else {
            None
        }
    }

    pub fn count(&self, name: &str) -> u32 {
        if let Some(Setting::Count(count)) = self.get(name) {
            *count
        } else {
            0
        }
    }

    pub fn word(&self, name: &str) -> Option<&'static str> {
        if let Setting::Word(word) = self.get(name)? {
            Some(word)
        } else {
            None
        }
    }

    pub fn globs(&self, name: &str) -> &[Glob] {
        if let Some(Setting::Globs(globs)) = self.get(name) {
            globs
        } else {
            &[]
        }
    }

    pub fn values(&self, name: &str, key: &str) -> &[String] {
        if let Some(Setting::ValuesByKey(map)) = self.get(name) {
            map.get(key).map_or(&[], Vec::as_slice)
        } else {
            &[]
        }
    }
}

/// The `rules` of one document: for a rule id and a setting's name, the value under the longest matching key.
#[derive(Default)]
pub(super) struct Layer<'a>(BTreeMap<(&'static str, &'static str), Entry<'a>>);

struct Entry<'a> {
    key: String,
    value: Setting,
    at: Field<'a>,
}

impl<'a> Layer<'a> {
    pub fn compile(
        written: &Rules,
        spec: &Field<'a>,
        catalogue: &[&'static RuleSpec],
        reach: Reach,
    ) -> Self {
        let mut layer = Self::default();
        let mut keys: Vec<_> = written.iter().collect();
        keys.sort_by_key(|(key, _)| std::cmp::Reverse(key.len()));
        for (key, settings) in keys {
            let at = spec.key("rules").key(key);
            let rules = matching_rules(key, catalogue, reach, &at);
            for (name, value) in settings
                .iter()
                .filter(|(_, value)| !value.is_null() && !rules.is_empty())
            {
                layer.set(key, &rules, name, value, &at.key(name));
            }
        }
        layer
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
            let entry = Entry {
                key: key.to_owned(),
                value: value.clone(),
                at: at.clone(),
            };
            let winner = self.0.entry((rule.id, name)).or_insert(entry);
            if winner.key.len() == key.len() && winner.value != value {
                let (id, other) = (rule.id, quoted(&winner.key));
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

/// Settings for each rule of the catalogue. Earlier layers win.
pub(super) fn resolve(catalogue: &[&'static RuleSpec], layers: &[&Layer<'_>]) -> Vec<Settings> {
    let resolve_rule = |rule: &'static RuleSpec| {
        let written = |name: &'static str| {
            layers
                .iter()
                .find_map(|layer| layer.0.get(&(rule.id, name)))
        };
        let values = rule.parameters.iter().filter_map(|parameter| {
            let default = || parse(parameter.of_type, &parameter.default?.parse().ok()?).ok();
            Some((
                parameter.name,
                written(parameter.name)
                    .map(|entry| entry.value.clone())
                    .or_else(default)?,
            ))
        });
        let mode = if let Some(Entry {
            value: Setting::Mode(mode),
            ..
        }) = written("mode")
        {
            *mode
        } else {
            rule.mode
        };
        let is_named = layers.iter().any(|layer| {
            layer
                .0
                .get(&(rule.id, "mode"))
                .is_some_and(|it| it.key == rule.id)
        });
        let settings = Settings {
            rule,
            mode,
            is_named,
            values: values.collect(),
        };
        let here = ["default", "max"]
            .iter()
            .find_map(|name| layers.first()?.0.get(&(rule.id, name)));
        if let (Some((default, text)), Some(entry)) = (settings.duration("default"), here) {
            if let Some((_, max)) = settings.duration("max").filter(|(max, _)| default > *max) {
                entry.at.error(format!(
                    "{}: the default of {text} is above the max of {max}",
                    rule.id
                ));
            } else if !duration::is_portable(text) {
                entry.at.error(format!(
                    "the Gateway API refuses {text}. Use whole h, m, s and ms, as in 1s500ms."
                ));
            }
        }
        settings
    };
    catalogue.iter().copied().map(resolve_rule).collect()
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
