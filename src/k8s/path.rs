//! The path to a value in an object.

use std::fmt::{self, Display, Formatter};

use crate::text::{clipped, one_line};

/// Fields that hold a map, whose keys Kubernetes writes in brackets.
const MAPS: [&str; 9] =
    ["labels", "annotations", "matchLabels", "nodeSelector", "data", "binaryData", "hard", "limits", "requests"];

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub fn of(keys: &[&str]) -> Self {
        Self(keys.iter().map(|key| Step::Key((*key).to_owned())).collect())
    }

    pub fn key(&self, key: &str) -> Self {
        self.then(Step::Key(key.to_owned()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut in_map = false;
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(f, "[{index}]")?,
                // A label's key has up to 317 characters.
                Step::Key(key) if in_map || !is_identifier(key) => write!(f, "[{}]", one_line(&clipped(key, 317)))?,
                Step::Key(key) if position == 0 => f.write_str(key)?,
                Step::Key(key) => write!(f, ".{key}")?,
            }
            in_map = !in_map && matches!(step, Step::Key(key) if MAPS.contains(&key.as_str()));
        }
        Ok(())
    }
}

fn is_identifier(key: &str) -> bool {
    key.len() < 100
        && key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
