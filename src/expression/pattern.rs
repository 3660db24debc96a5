//! The patterns of `matches`, `find` and `findAll`, and what they cost.

mod automaton;
mod portable;
mod syntax;
mod tree;

use cel::ExecutionError;
use regex_automata::hybrid::dfa::DFA;
use regex_syntax::hir::{Dot, Hir, Look, Repetition};

use self::automaton::{Direction, Run};
pub use self::portable::Automaton;
use self::syntax::Rewritten;
use self::tree::{count, parse, states};
use super::meter;

const MAX_LENGTH_IF_COMPUTED: usize = 16_384;
/// RE2's limit on a count, and on the product of nested ones.
const MAX_COUNT: usize = 1000;

/// The units for compiling any pattern, for each of its bytes, and for each state that it gives.
const PER_PATTERN: usize = 400;
const PER_BYTE: usize = 8;
const PER_STATE: usize = 8;
/// The units for a class beyond ASCII. To ignore case, each of its characters is looked up.
const PER_WIDE_CLASS: usize = 200;
const PER_FOLDED_CLASS: usize = 100_000;

pub struct Pattern {
    /// Finds where a match ends.
    forward: DFA,
    /// Finds where it starts. `matches` does not need that.
    backward: Option<DFA>,
}

/// What the searches of one expression for one pattern have built so far.
pub struct Runs {
    forward: Run,
    backward: Option<Run>,
}

fn failure(why: String) -> ExecutionError {
    ExecutionError::function_error("pattern", why)
}

impl Pattern {
    /// Only a pattern that `locates` can [`find`](Self::find).
    pub fn compile(written: &str, locates: bool) -> Result<Self, String> {
        Self::build(parse(&syntax::rewrite(written)?.text)?, locates)
    }

    /// Compiles a pattern during an evaluation, which pays for each stage before it.
    pub fn compute(written: &str, locates: bool) -> Result<Self, ExecutionError> {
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
            class_names,
        } = syntax::rewrite(written).map_err(failure)?;
        let per_class: usize = if ignores_case {
            PER_FOLDED_CLASS
        } else {
            PER_WIDE_CLASS
        };
        meter::charge(wide_classes * per_class)?;
        let tree: Hir = parse(&text).map_err(failure)?;
        meter::charge(states(&tree).saturating_mul(PER_STATE << usize::from(locates)))?;
        // The API server refuses these at load if they are written out, so only here can it differ.
        if count(&tree) > MAX_COUNT || !class_names.iter().all(|name| is_in_re2(name)) {
            return Err(failure(format!(
                "RE2 counts up to {MAX_COUNT}, and its classes are categories and scripts"
            )));
        }
        Self::build(tree, locates).map_err(failure)
    }

    fn build(mut tree: Hir, locates: bool) -> Result<Self, String> {
        let backward = locates.then(|| automaton::compile(&tree, Direction::Backward));
        // The library's own search would also start within a character.
        if !tree.properties().look_set_prefix().contains(Look::Start) {
            let skipped = Repetition {
                min: 0,
                max: None,
                greedy: false,
                sub: Box::new(Hir::dot(Dot::AnyChar)),
            };
            tree = Hir::concat(vec![Hir::repetition(skipped), tree]);
        }
        Ok(Self {
            backward: backward.transpose()?,
            forward: automaton::compile(&tree, Direction::Forward)?,
        })
    }

    pub fn runs(&self) -> Result<Runs, ExecutionError> {
        Ok(Runs {
            forward: Run::new(&self.forward)?,
            backward: self.backward.as_ref().map(Run::new).transpose()?,
        })
    }

    pub fn is_match(&self, runs: &mut Runs, text: &str) -> Result<bool, ExecutionError> {
        let length = runs
            .forward
            .length(&self.forward, text.bytes(), [None, None], false)?;
        Ok(length.is_some())
    }

    /// The first `most` matches. An empty one that touches the one before it does not count.
    pub fn find<'t>(
        &self,
        runs: &mut Runs,
        text: &'t str,
        most: usize,
    ) -> Result<Vec<&'t str>, ExecutionError> {
        let (mut found, mut from, mut last_end): (Vec<&str>, usize, Option<usize>) =
            (Vec::new(), 0, None);
        while found.len() < most && from <= text.len() {
            let Some((start, end)) = self.locate(runs, text.as_bytes(), from)? else {
                break;
            };
            if last_end != Some(end) {
                meter::charge_for_text(end - start)?;
                found.extend(text.get(start..end));
            }
            last_end = Some(end);
            from = if end > from {
                end
            } else {
                text.ceil_char_boundary(from + 1).max(from + 1)
            };
        }
        Ok(found)
    }

    /// The start and the end of the first match at or after `from`.
    fn locate(
        &self,
        runs: &mut Runs,
        text: &[u8],
        from: usize,
    ) -> Result<Option<(usize, usize)>, ExecutionError> {
        let (before, rest) = text.split_at(from);
        let before: Option<u8> = before.last().copied();
        let length =
            runs.forward
                .length(&self.forward, rest.iter().copied(), [before, None], true)?;
        let (Some(length), Some(dfa), Some(run)) = (length, &self.backward, &mut runs.backward)
        else {
            return Ok(None);
        };
        let (read, after) = rest.split_at(length);
        let around: [Option<u8>; 2] = [after.first().copied(), before];
        let taken: Option<usize> = run.length(dfa, read.iter().rev().copied(), around, true)?;
        Ok(taken.map(|taken| (from + length - taken, from + length)))
    }
}

/// RE2 knows a script only by its full name, and not by its code of four letters.
fn is_in_re2(class: &str) -> bool {
    const SHORT_SCRIPTS: [&str; 9] = [
        "ahom", "cham", "kawi", "lisu", "miao", "modi", "newa", "thai", "toto",
    ];
    let name: &str = &class.to_ascii_lowercase();
    let is_a = |property: &str| parse(&format!(r"\p{{{property}={name}}}")).is_ok();
    ["any", "ascii", "assigned"].contains(&name)
        || is_a("gc")
        || (is_a("sc") && (name.len() != 4 || SHORT_SCRIPTS.contains(&name)))
}
