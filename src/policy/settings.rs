//! The mode and parameters that hold for a rule in one zone.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::format::Mode;
use super::rule_spec::RuleSpec;
use crate::glob::Glob;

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
#[derive(Clone)]
pub struct Settings {
    pub rule: &'static RuleSpec,
    /// The mode in force: `own_mode`, or the Mesh's `mode` if that is lower.
    pub mode: Mode,
    /// The mode that is set for the rule, or its default.
    pub own_mode: Mode,
    /// Whether its mode comes from the key `"*"`.
    pub is_set_for_all: bool,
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
