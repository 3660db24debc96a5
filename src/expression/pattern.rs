//! The patterns of `matches`, `find` and `findAll`, and what they cost.

mod syntax;

use cel::ExecutionError;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use self::syntax::Rewritten;
use super::meter::{self, BYTES_PER_UNIT};

/// The most that a pattern may take if it is written out, and if an expression computes it.
const MAX_BYTES: usize = 4 << 20;
const MAX_BYTES_IF_COMPUTED: usize = 1 << 20;
const MAX_CACHE_IF_COMPUTED: usize = 256 << 10;
const MAX_LENGTH_IF_COMPUTED: usize = 4096;
const MAX_NESTING: u32 = 100;

/// The units for compiling any pattern, for each of its bytes, and for each state that it gives.
const PER_PATTERN: usize = 400;
const PER_BYTE: usize = 8;
const PER_STATE: usize = 8;
/// The units for a class beyond ASCII. To ignore case, each of its characters is looked up.
const PER_WIDE_CLASS: usize = 200;
const PER_FOLDED_CLASS: usize = 100_000;

pub struct Pattern {
    regex: Regex,
    /// The most places in the pattern that a search can be at, at one time.
    width: usize,
}

impl Pattern {
    pub fn compile(written: &str) -> Result<Self, String> {
        let text: String = syntax::rewrite(written)?.text;
        Self::build(
            &parse(&text)?,
            RegexBuilder::new(&text).size_limit(MAX_BYTES),
        )
    }

    /// Compiles a pattern during an evaluation, which pays for each stage before it.
    pub fn compute(written: &str) -> Result<Self, ExecutionError> {
        let failure = |why: String| ExecutionError::function_error("pattern", why);
        if written.len() > MAX_LENGTH_IF_COMPUTED {
            return Err(failure(format!(
                "it is longer than {MAX_LENGTH_IF_COMPUTED} bytes"
            )));
        }
        meter::charge(PER_PATTERN + PER_BYTE * written.len())?;
        let Rewritten {
            text,
            wide_classes,
            ignores_case,
        } = syntax::rewrite(written).map_err(failure)?;
        let per_class: usize = if ignores_case {
            PER_FOLDED_CLASS
        } else {
            PER_WIDE_CLASS
        };
        meter::charge(wide_classes * per_class)?;
        let tree: Hir = parse(&text).map_err(failure)?;
        meter::charge(states(&tree).saturating_mul(PER_STATE))?;
        let mut builder = RegexBuilder::new(&text);
        builder
            .size_limit(MAX_BYTES_IF_COMPUTED)
            .dfa_size_limit(MAX_CACHE_IF_COMPUTED);
        Self::build(&tree, &builder).map_err(failure)
    }

    fn build(tree: &Hir, builder: &RegexBuilder) -> Result<Self, String> {
        let is_anchored: bool = tree.properties().look_set_prefix().contains(Look::Start);
        Ok(Self {
            regex: builder
                .build()
                .map_err(|error| last_line(&error.to_string()))?,
            width: width(tree, is_anchored),
        })
    }

    pub fn is_match(&self, text: &str) -> Result<bool, ExecutionError> {
        self.charge_for_search(text.len())?;
        Ok(self.regex.is_match(text))
    }

    /// The first `most` matches. The search for each may read all that is left of the text.
    pub fn find<'t>(&self, text: &'t str, most: usize) -> Result<Vec<&'t str>, ExecutionError> {
        let (mut found, mut left): (Vec<&str>, usize) = (Vec::new(), text.len());
        let mut matches = self.regex.find_iter(text);
        while found.len() < most {
            self.charge_for_search(left)?;
            let Some(next) = matches.next() else { break };
            found.push(next.as_str());
            left = text.len() - next.end();
        }
        Ok(found)
    }

    fn charge_for_search(&self, bytes: usize) -> Result<(), ExecutionError> {
        meter::charge((1 + bytes / BYTES_PER_UNIT).saturating_mul(self.width))
    }
}

fn parse(text: &str) -> Result<Hir, String> {
    let mut parser = regex_syntax::ParserBuilder::new()
        .nest_limit(MAX_NESTING)
        .build();
    parser
        .parse(text)
        .map_err(|error| last_line(&error.to_string()))
}

/// The most places in `tree` that a search is at, at one time. A part that is entered at one
/// position of the text only, as after `^`, is walked through one place at a time.
fn width(tree: &Hir, is_entered_once: bool) -> usize {
    match tree.kind() {
        HirKind::Literal(literal) if !is_entered_once => literal.0.len(),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) | HirKind::Literal(_) => 1,
        HirKind::Capture(group) => width(&group.sub, is_entered_once),
        HirKind::Alternation(parts) => total(parts.iter().map(|it| width(it, is_entered_once))),
        HirKind::Concat(parts) => {
            let (mut sum, mut is_once): (usize, bool) = (0, is_entered_once);
            for part in parts {
                sum = sum.saturating_add(width(part, is_once));
                is_once = is_once && length(part).is_some();
            }
            sum
        }
        HirKind::Repetition(it) if is_entered_once && length(&it.sub).is_some_and(|n| n > 0) => {
            width(&it.sub, true).saturating_add(1)
        }
        HirKind::Repetition(it) => {
            let copies: u32 = it.max.unwrap_or(it.min).max(1);
            width(&it.sub, false)
                .saturating_mul(copies as usize)
                .saturating_add(1)
        }
    }
}

/// The number of characters that `tree` matches, if that is always the same.
fn length(tree: &Hir) -> Option<usize> {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => Some(0),
        HirKind::Class(_) => Some(1),
        HirKind::Literal(literal) => Some(str::from_utf8(&literal.0).ok()?.chars().count()),
        HirKind::Capture(group) => length(&group.sub),
        HirKind::Concat(parts) => parts
            .iter()
            .try_fold(0, |sum: usize, it| sum.checked_add(length(it)?)),
        HirKind::Alternation(parts) => parts
            .iter()
            .map(length)
            .reduce(|a, b| a.filter(|_| a == b))?,
        HirKind::Repetition(it) if it.max == Some(it.min) => {
            length(&it.sub)?.checked_mul(it.min as usize)
        }
        HirKind::Repetition(_) => None,
    }
}

/// About how many states the compiled pattern has.
fn states(tree: &Hir) -> usize {
    match tree.kind() {
        HirKind::Class(Class::Unicode(class)) if !class.is_ascii() => 8 + 2 * class.ranges().len(),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Capture(group) => states(&group.sub),
        HirKind::Concat(parts) | HirKind::Alternation(parts) => total(parts.iter().map(states)),
        HirKind::Repetition(it) => {
            let copies: u32 = it.max.unwrap_or(it.min).max(1);
            states(&it.sub)
                .saturating_add(1)
                .saturating_mul(copies as usize)
        }
    }
}

fn total(counts: impl Iterator<Item = usize>) -> usize {
    counts.fold(0, usize::saturating_add)
}

fn last_line(text: &str) -> String {
    text.lines().last().unwrap_or_default().to_owned()
}
