//! `matches`, `find` and `findAll`, with a pattern that was compiled at load or is computed.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use cel::common::types::{CelBool, CelList, CelString, DYN_TYPE, Type};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env};

use super::call::{CallResult, integer_at, mistyped, text_at};
use super::pattern::Pattern;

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

    /// The function that takes the position of a compiled pattern.
    pub fn compiled(self) -> String {
        format!("@{}", <&str>::from(self))
    }

    /// The function that takes the text of a pattern.
    pub fn computed(self) -> String {
        format!("@{}Computed", <&str>::from(self))
    }

    fn run<'b, 'v>(self, pattern: &Pattern, arguments: &[CowVal<'b, 'v>]) -> CallResult<'b, 'v> {
        let text: &str = text_at(arguments, 0).ok_or_else(|| mistyped(self.into()))?;
        let copy =
            |found: &str| -> Box<dyn Val + 'v> { Box::new(CelString::from(found.to_owned())) };
        Ok(match self {
            Self::Matches => CowVal::owned(CelBool::from(pattern.is_match(text)?)),
            Self::Find => CowVal::Owned(copy(pattern.find(text, 1)?.pop().unwrap_or_default())),
            Self::FindAll => {
                let most: i64 = match arguments.len() {
                    2 => -1,
                    _ => integer_at(arguments, 2).ok_or_else(|| mistyped(self.into()))?,
                };
                let found = pattern.find(text, usize::try_from(most).unwrap_or(usize::MAX))?;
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
            let pattern = integer_at(&arguments, 1).and_then(|it| patterns.get(it as usize));
            search.run(pattern.ok_or_else(|| mistyped(search.into()))?, &arguments)
        })?;
        let name: String = search.computed();
        env.add_overload_with(&name, &format!("{name}{count}"), any(), move |arguments| {
            let written: &str = text_at(&arguments, 1).ok_or_else(|| mistyped(search.into()))?;
            search.run(&Pattern::compute(written)?, &arguments)
        })?;
    }
    Ok(())
}
