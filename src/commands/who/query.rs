//! The field that `who` is asked about.

use anyhow::Context;
use serde_json::{Value, json};

use crate::path::{Path, Step};
use crate::policy::json_path;
use crate::policy::pattern::{self, Pattern, Segment};
use crate::text::quoted;

pub struct Query {
    pub text: String,
    /// A position in a list is [`Segment::Any`] here.
    pub pattern: Pattern,
    positions: Vec<Option<usize>>,
}

impl Query {
    /// Reads `spec.http[0].timeout` and `metadata.labels[a.example/b]`, and JSONPath as claims write it.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let (mut pattern, mut positions) = (Pattern::new(), Vec::new());
        let mut rest = text.strip_prefix('$').unwrap_or(text);
        while !rest.is_empty() {
            let malformed = || {
                format!(
                    "cannot read the path {}. Write it as in spec.http[0].timeout or metadata.labels[a.example/b].",
                    quoted(text)
                )
            };
            let (token, after) = match rest.strip_prefix('[') {
                Some(inside) => inside.split_once(']').with_context(malformed)?,
                None => {
                    let name = rest.strip_prefix('.').unwrap_or(rest);
                    name.split_at(name.find(['.', '[']).unwrap_or(name.len()))
                }
            };
            anyhow::ensure!(!token.is_empty(), malformed());
            let position = token.parse().ok().filter(|_| rest.starts_with('['));
            pattern.extend(match token {
                _ if position.is_some() || token == "*" => vec![Segment::Any],
                _ if token.starts_with(['?', '\'', '"']) => {
                    json_path::parse(&format!("$[{token}]")).map_err(anyhow::Error::msg)?
                }
                name => vec![Segment::name(name)],
            });
            positions.push(position);
            rest = after;
        }
        if let ["metadata", map @ ("labels" | "annotations"), _, _, ..] = pattern::leading_names(&pattern).as_slice() {
            anyhow::bail!("a key with dots goes in brackets, as in metadata.{map}[a.example/b]");
        }
        Ok(Self { text: text.to_owned(), pattern, positions })
    }

    /// The object with the field in it, made if it was not there, and the field's path.
    pub fn place_in(&self, mut object: Value) -> (Value, Path) {
        let mut path = Path::default();
        let mut value = Some(&mut object);
        for (segment, position) in self.pattern.iter().zip(&self.positions) {
            let Some((step, below)) = value.and_then(|value| descend(value, segment, *position)) else { break };
            path.0.push(step);
            value = Some(below);
        }
        (object, path)
    }
}

fn descend<'v>(value: &'v mut Value, segment: &Segment, position: Option<usize>) -> Option<(Step, &'v mut Value)> {
    if let Segment::Key(key) = segment {
        if !value.is_object() {
            *value = json!({});
        }
        return Some((Step::Key(key.to_string()), value.as_object_mut()?.entry(key.as_str()).or_insert(json!({}))));
    }
    if !value.is_array() {
        *value = json!([]);
    }
    let list = value.as_array_mut()?;
    let (found, blank) = match segment {
        Segment::Where(key, wanted) => {
            let key = *pattern::leading_names(std::slice::from_ref(key)).first()?;
            (list.iter().position(|entry| entry.get(key) == Some(wanted)), json!({key: wanted}))
        }
        _ => (position.filter(|position| *position < list.len()), json!({})),
    };
    let index = found.unwrap_or(list.len());
    list.extend(found.is_none().then_some(blank));
    Some((Step::Index(index), list.get_mut(index)?))
}
