//! Kubernetes' library of semantic versions.

use std::cmp::Ordering;
use std::sync::Arc;

use cel::common::types::{CelBool, CelInt, CelString};
use cel::common::value::Val;
use cel::{DeclarationError, Env, ExecutionError};

use crate::expression::meter;
use crate::expression::opaque::opaque;

#[derive(Clone, Debug)]
pub struct Semver {
    numbers: [u64; 3],
    /// The pre-release, which is empty for a release.
    stage: Arc<str>,
}

opaque!(Semver, "kubernetes.Semver");

/// A part of a pre-release. Numbers come before words.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    Number(u64),
    Word(&'a str),
}

impl Semver {
    fn parse(text: &str) -> Option<Self> {
        let (text, build) = text.split_once('+').unwrap_or((text, "0"));
        let (core, stage) = match text.split_once('-') {
            Some((core, stage)) if stage.split('.').all(|it| part(it).is_some()) => (core, stage),
            Some(_) => return None,
            None => (text, ""),
        };
        let mut parts = core.split('.').map(number);
        let numbers: [u64; 3] = [parts.next()??, parts.next()??, parts.next()??];
        (parts.next().is_none() && build.split('.').all(is_word)).then(|| Self {
            numbers,
            stage: stage.into(),
        })
    }

    /// Also takes a leading `v`, leading zeros, and a version that lacks its last numbers.
    fn parse_loosely(text: &str) -> Option<Self> {
        let mut parts: Vec<String> = Vec::new();
        for part in text.strip_prefix('v').unwrap_or(text).splitn(3, '.') {
            let trimmed: &str = part.trim_start_matches('0');
            let needs_zero = !part.is_empty() && !trimmed.starts_with(|c: char| c.is_ascii_digit());
            parts.push(format!("{}{trimmed}", if needs_zero { "0" } else { "" }));
        }
        if parts.len() < 3 && text.contains(['+', '-']) {
            return None;
        }
        parts.resize(3, "0".to_owned());
        Self::parse(&parts.join("."))
    }

    pub fn precedence(&self, other: &Self) -> Ordering {
        if meter::charge_for_text(self.stage.len() + other.stage.len()).is_err() {
            return Ordering::Equal;
        }
        let [ours, theirs] = [self, other].map(|it| it.stage.split('.').map(part));
        (self.numbers, self.stage.is_empty())
            .cmp(&(other.numbers, other.stage.is_empty()))
            .then_with(|| ours.cmp(theirs))
    }

    fn is_equal(&self, other: &dyn Val) -> bool {
        let other: Option<&Self> = other.downcast_ref();
        other.is_some_and(|other| self.precedence(other).is_eq())
    }
}

fn number(text: &str) -> Option<u64> {
    let is_plain: bool = text == "0" || !text.starts_with(['0', '+']);
    text.parse().ok().filter(|_| is_plain)
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-')
}

fn part(text: &str) -> Option<Part<'_>> {
    if text.bytes().all(|c| c.is_ascii_digit()) {
        return number(text).map(Part::Number);
    }
    is_word(text).then_some(Part::Word(text))
}

pub fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    cel::add_overload!(env, fn semver: (CelString) -> Result<Semver>)?;
    cel::add_overload!(env, fn read: (CelString, CelBool) -> Result<Semver>, name = "semver")?;
    cel::add_overload!(env, fn is_semver: (CelString) -> CelBool)?;
    cel::add_overload!(env, fn can_read: (CelString, CelBool) -> CelBool, name = "isSemver")?;
    cel::add_member_overload!(env, fn major: (Semver) -> CelInt)?;
    cel::add_member_overload!(env, fn minor: (Semver) -> CelInt)?;
    cel::add_member_overload!(env, fn patch: (Semver) -> CelInt)
}

fn read(text: &CelString<'_>, is_loose: &CelBool) -> Result<Semver, ExecutionError> {
    let version: Option<Semver> = if *is_loose.inner() {
        Semver::parse_loosely(text.inner())
    } else {
        Semver::parse(text.inner())
    };
    version.ok_or_else(|| ExecutionError::function_error("semver", "no semantic version"))
}

fn can_read(text: &CelString<'_>, is_loose: &CelBool) -> CelBool {
    read(text, is_loose).is_ok().into()
}

fn semver(text: &CelString<'_>) -> Result<Semver, ExecutionError> {
    read(text, &false.into())
}

fn is_semver(text: &CelString<'_>) -> CelBool {
    semver(text).is_ok().into()
}

fn major(this: &Semver) -> CelInt {
    (this.numbers[0] as i64).into()
}

fn minor(this: &Semver) -> CelInt {
    (this.numbers[1] as i64).into()
}

fn patch(this: &Semver) -> CelInt {
    (this.numbers[2] as i64).into()
}
