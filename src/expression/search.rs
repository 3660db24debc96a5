//! `matches`, `find` and `findAll`, with a pattern that was compiled at load or is computed.

use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use cel::common::types::{CelBool, CelList, CelString, DYN_TYPE, Type};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env};

use super::call::{CallResult, integer_at, mistyped, text_at};
use super::meter;
use super::pattern::{Pattern, Runs};

thread_local! {
    /// What the running expression has built and paid for. It is not kept for the next, whose cost
    /// would then depend on earlier requests.
    static BUILT: RefCell<Built> = RefCell::default();
}

#[derive(Default)]
struct Built {
    compiled: HashMap<usize, Runs>,
    computed: HashMap<(String, bool), (Pattern, Runs)>,
}

/// Drops what the expression that has just ended built.
pub fn forget() {
    BUILT.take();
}

#[derive(Clone, Copy, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum Search {
    Matches,
    Find,
    FindAll,
}

impl Search {
    /// Whether it takes this many arguments, the text included.
    pub fn takes(self, count: usize) -> bool {
        count == 2 || (count == 3 && matches!(self, Self::FindAll))
    }

    /// Whether it needs to know where a match is.
    pub fn locates(self) -> bool {
        !matches!(self, Self::Matches)
    }

    /// The function that takes the position of a compiled pattern.
    pub fn compiled(self) -> String {
        format!("@{}", <&str>::from(self))
    }

    /// The function that takes the text of a pattern.
    pub fn computed(self) -> String {
        format!("@{}Computed", <&str>::from(self))
    }

    fn run_compiled<'b, 'v>(
        self,
        patterns: &[Pattern],
        built: &mut Built,
        arguments: &[CowVal<'b, 'v>],
    ) -> CallResult<'b, 'v> {
        let position: usize = integer_at(arguments, 1).unwrap_or(-1) as usize;
        let pattern: &Pattern = patterns
            .get(position)
            .ok_or_else(|| mistyped(self.into()))?;
        let runs: &mut Runs = match built.compiled.entry(position) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(pattern.runs()?),
        };
        self.run(pattern, runs, arguments)
    }

    fn run_computed<'b, 'v>(
        self,
        built: &mut Built,
        arguments: &[CowVal<'b, 'v>],
    ) -> CallResult<'b, 'v> {
        let written: &str = text_at(arguments, 1).ok_or_else(|| mistyped(self.into()))?;
        meter::charge_for_text(written.len())?;
        let (pattern, runs) = match built.computed.entry((written.to_owned(), self.locates())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let pattern: Pattern = Pattern::compute(written, self.locates())?;
                let runs: Runs = pattern.runs()?;
                place.insert((pattern, runs))
            }
        };
        self.run(pattern, runs, arguments)
    }

    fn run<'b, 'v>(
        self,
        pattern: &Pattern,
        runs: &mut Runs,
        arguments: &[CowVal<'b, 'v>],
    ) -> CallResult<'b, 'v> {
        let text: &str = text_at(arguments, 0).ok_or_else(|| mistyped(self.into()))?;
        let copy =
            |found: &str| -> Box<dyn Val + 'v> { Box::new(CelString::from(found.to_owned())) };
        Ok(match self {
            Self::Matches => CowVal::owned(CelBool::from(pattern.is_match(runs, text)?)),
            Self::Find => {
                CowVal::Owned(copy(pattern.find(runs, text, 1)?.pop().unwrap_or_default()))
            }
            Self::FindAll => {
                let most: i64 = match arguments.len() {
                    2 => -1,
                    _ => integer_at(arguments, 2).ok_or_else(|| mistyped(self.into()))?,
                };
                let found =
                    pattern.find(runs, text, usize::try_from(most).unwrap_or(usize::MAX))?;
                CowVal::owned(CelList::from(Vec::from_iter(found.into_iter().map(copy))))
            }
        })
    }
}

pub fn declare(env: &mut Env, patterns: Vec<Pattern>) -> Result<(), DeclarationError> {
    let patterns: Arc<Vec<Pattern>> = Arc::new(patterns);
    let forms = [
        (Search::Matches, 2),
        (Search::Find, 2),
        (Search::FindAll, 2),
        (Search::FindAll, 3),
    ];
    for (search, count) in forms {
        let any = || -> Vec<Type> { (0..count).map(|_| DYN_TYPE).collect() };
        let (name, patterns) = (search.compiled(), AssertUnwindSafe(patterns.clone()));
        env.add_overload_with(&name, &format!("{name}{count}"), any(), move |arguments| {
            BUILT.with_borrow_mut(|built| search.run_compiled(&patterns, built, &arguments))
        })?;
        let name: String = search.computed();
        env.add_overload_with(&name, &format!("{name}{count}"), any(), move |arguments| {
            BUILT.with_borrow_mut(|built| search.run_computed(built, &arguments))
        })?;
    }
    Ok(())
}
