//! One place in an object, named so that it can be found in another version of that object too.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};

use serde_json::{Value, json};

use super::Policy;
use crate::k8s::pattern::{self, Pattern, Segment};
use crate::k8s::{Kind, Path, Step, json_path};
use crate::text::quoted;

#[derive(Clone, Default)]
pub struct Place {
    /// A position in a list is [`Segment::Any`] here.
    pub pattern: Pattern,
    positions: Vec<Option<usize>>,
}

impl Place {
    pub fn of(pattern: Pattern) -> Self {
        Self { positions: vec![None; pattern.len()], pattern }
    }

    /// Reads `spec.http[0].timeout` and `metadata.labels[a.example/b]`, and JSONPath as claims write it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let malformed = || {
            format!(
                "cannot read the path {}. Write it as in spec.http[0].timeout or metadata.labels[a.example/b].",
                quoted(text)
            )
        };
        let mut place = Self::default();
        let mut rest = text.strip_prefix('$').unwrap_or(text);
        while !rest.is_empty() {
            let name = rest.strip_prefix('.').unwrap_or(rest);
            let token = match rest.strip_prefix('[') {
                Some(inside) => inside.split_once(']'),
                None => Some(name.split_at(name.find(['.', '[']).unwrap_or(name.len()))),
            };
            let (token, after) = token.filter(|(token, _)| !token.is_empty()).ok_or_else(malformed)?;
            let position = token.parse().ok().filter(|_| rest.starts_with('['));
            let segment = match token {
                _ if position.is_some() || token == "*" => Segment::Any,
                _ if token.starts_with(['?', '\'', '"']) => {
                    json_path::parse(&format!("$[{token}]"))?.pop().ok_or_else(malformed)?
                }
                name => Segment::name(name),
            };
            (place, rest) = (place.then(segment, position), after);
        }
        if let ["metadata", map @ ("labels" | "annotations"), _, _, ..] =
            pattern::leading_names(&place.pattern).as_slice()
        {
            return Err(format!("a key with dots goes in brackets, as in metadata.{map}[a.example/b]"));
        }
        Ok(place)
    }

    fn then(&self, segment: Segment, position: Option<usize>) -> Self {
        let mut below = self.clone();
        below.pattern.push(segment);
        below.positions.push(position);
        below
    }

    /// Every value of an object that can be claimed. A list of plain values is one value.
    pub fn leaves(policy: &Policy, kind: Kind<'_>, object: &Value) -> Vec<(Self, Value)> {
        let mut leaves = Vec::new();
        Self::default().collect(policy, kind, object, &mut leaves);
        leaves
    }

    fn collect(&self, policy: &Policy, kind: Kind<'_>, value: &Value, leaves: &mut Vec<(Self, Value)>) {
        let names = pattern::leading_names(&self.pattern);
        match value {
            _ if value.is_null() || policy.is_free(kind, &names) => {}
            // Null is absent. A list entry with nothing else still holds its position.
            Value::Object(map) if map.values().all(Value::is_null) => {
                if !matches!(names[..], [] | ["metadata"] | ["metadata", _]) {
                    leaves.push((self.clone(), json!({})));
                }
            }
            Value::Object(map) => {
                // The name of a list entry is part of its place.
                let is_named = matches!(self.pattern.last(), Some(Segment::Where(..)))
                    && map.values().filter(|value| !value.is_null()).count() > 1;
                for (key, value) in map.iter().filter(|(key, _)| !(is_named && *key == "name")) {
                    self.then(Segment::name(key), None).collect(policy, kind, value, leaves);
                }
            }
            Value::Array(entries) if !entries.is_empty() && entries.iter().all(Value::is_object) => {
                let names: HashSet<&str> = entries.iter().filter_map(|entry| entry.get("name")?.as_str()).collect();
                for (index, entry) in entries.iter().enumerate() {
                    match entry.get("name").filter(|_| names.len() == entries.len()) {
                        Some(name) => self.then(Segment::Where(Box::new(Segment::name("name")), name.clone()), None),
                        None => self.then(Segment::Any, Some(index)),
                    }
                    .collect(policy, kind, entry, leaves);
                }
            }
            _ => leaves.push((self.clone(), value.clone())),
        }
    }

    /// Makes the place in `object` if it is not there, writes `value` to it if there is one, and returns its path.
    pub fn set(&self, object: &mut Value, value: Option<Value>) -> Path {
        let mut path = Path::default();
        let place = self.pattern.iter().zip(&self.positions).try_fold(object, |parent, (segment, position)| {
            let (step, below) = descend(parent, segment, *position)?;
            path.0.push(step);
            Some(below)
        });
        place.zip(value).into_iter().for_each(|(place, value)| *place = value);
        path
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let step = |(segment, position): (&Segment, &Option<usize>)| {
            position.map_or_else(|| Step::Key(segment.describe()), Step::Index)
        };
        Path(self.pattern.iter().zip(&self.positions).map(step).collect()).fmt(f)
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
