//! The path to a value in an object.

use std::fmt::{self, Display, Formatter};

use crate::text::{clipped, one_line};

/// Fields that hold a map, whose keys Kubernetes writes in brackets.
const MAPS: [&str; 9] = [
    "labels",
    "annotations",
    "matchLabels",
    "nodeSelector",
    "data",
    "binaryData",
    "hard",
    "limits",
    "requests",
];

/// The greatest length of a label's key.
const MAX_KEY_LENGTH: usize = 317;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub fn of(keys: &[&str]) -> Self {
        Self(
            keys.iter()
                .map(|key| Step::Key((*key).to_owned()))
                .collect(),
        )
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

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        let of_step = |step: &Step| match step {
            Step::Key(key) => 48 + key.len(),
            Step::Index(_) => 24,
        };
        self.0.iter().map(of_step).sum()
    }
}

impl Step {
    /// A key as a report shows it. No key of Kubernetes' own is cut, and a long one is not copied
    /// whole for each value below it.
    pub fn reported(key: &str) -> Self {
        Self::Key(clipped(key, MAX_KEY_LENGTH).into_owned())
    }
}

/// Where a walk through an object is. It hands out only so many paths, since an object can have one
/// for every two bytes.
#[derive(Default)]
pub struct Trail {
    path: Path,
    spent: usize,
}

impl Trail {
    /// The bytes that the paths may take: enough for about 5,000 ordinary findings.
    const BUDGET: usize = 4 << 20;

    pub fn enter(&mut self, step: &Step) {
        self.path.0.push(if let Step::Key(key) = step {
            Step::reported(key)
        } else {
            step.clone()
        });
    }

    pub fn leave(&mut self) {
        self.path.0.pop();
    }

    pub fn depth(&self) -> usize {
        self.path.0.len()
    }

    /// The path to where the walk is, until the budget is spent.
    pub fn path(&mut self) -> Option<Path> {
        if self.spent > Self::BUDGET {
            return None;
        }
        self.spent += 600 + self.path.size();
        Some(self.path.clone())
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut in_map = false;
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Key(key) if in_map || !is_identifier(key) => {
                    write!(f, "[{}]", one_line(&clipped(key, MAX_KEY_LENGTH)))?
                }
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
