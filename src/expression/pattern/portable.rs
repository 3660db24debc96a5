//! A pattern as a list of states, which a script can run on ASCII text in linear time.

use std::collections::HashMap;

use regex_automata::nfa::thompson::{Compiler, Config, NFA, State, Transition, WhichCaptures};
use regex_automata::util::look::Look;
use regex_automata::util::primitives::StateID;
use serde::Serialize;

use super::syntax;
use super::tree::{parse, states};

/// Istio refuses a longer regex.
const MAX_LENGTH: usize = 1024;
const MAX_STATES: usize = 5000;
/// What a class beyond ASCII takes of the budget where case is ignored, for the time to build it.
const PER_FOLDED_CLASS: usize = 500;

/// The first state is the start. A text matches if all of it leads to one that `is_final`.
#[derive(Serialize)]
pub struct Automaton(Vec<PortableState>);

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct PortableState {
    /// The first and the last byte of each range, and the state that it leads to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ranges: Vec<(u8, u8, usize)>,
    /// The states that it leads to without reading anything.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    next: Vec<usize>,
    /// The edge of the text at which alone it leads on.
    #[serde(skip_serializing_if = "Option::is_none")]
    only_at: Option<Edge>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_final: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Edge {
    Start,
    End,
}

/// The states that ASCII text can reach, in the order in which they were found.
#[derive(Default)]
struct Numbering {
    found: Vec<StateID>,
    numbers: HashMap<StateID, usize>,
}

impl Automaton {
    /// `None` if the pattern is not valid, looks for the edge of a word or a line, or has more
    /// states than are left of `budget`.
    pub fn of(written: &str, budget: &mut usize) -> Option<Self> {
        if written.len() > MAX_LENGTH || *budget == 0 {
            return None;
        }
        let rewritten = syntax::rewrite(written).ok()?;
        if rewritten.ignores_case {
            *budget = budget.checked_sub(rewritten.wide_classes * PER_FOLDED_CLASS)?;
        }
        let tree = parse(&rewritten.text).ok()?;
        if states(&tree) > 20 * MAX_STATES {
            return None;
        }
        let config = Config::new().which_captures(WhichCaptures::None);
        let nfa: NFA = Compiler::new()
            .configure(config)
            .build_from_hir(&tree)
            .ok()?;
        let mut numbering = Numbering::default();
        numbering.number(nfa.start_anchored());
        let mut all: Vec<PortableState> = Vec::new();
        while let Some(id) = numbering.found.get(all.len()) {
            *budget = budget.checked_sub(1)?;
            all.push(numbering.convert(nfa.state(*id))?);
        }
        (all.len() <= MAX_STATES).then_some(Self(all))
    }
}

impl Numbering {
    fn number(&mut self, id: StateID) -> usize {
        *self.numbers.entry(id).or_insert_with(|| {
            self.found.push(id);
            self.found.len() - 1
        })
    }

    fn ranges(&mut self, transitions: &[Transition]) -> Vec<(u8, u8, usize)> {
        let ascii = transitions.iter().filter(|it| it.start.is_ascii());
        ascii
            .map(|it| (it.start, it.end, self.number(it.next)))
            .collect()
    }

    fn convert(&mut self, state: &State) -> Option<PortableState> {
        let mut portable = PortableState::default();
        match state {
            State::ByteRange { trans } => portable.ranges = self.ranges(&[*trans]),
            State::Sparse(sparse) => portable.ranges = self.ranges(&sparse.transitions),
            State::Union { alternates } => {
                portable.next = alternates.iter().map(|it| self.number(*it)).collect()
            }
            State::BinaryUnion { alt1, alt2 } => {
                portable.next = vec![self.number(*alt1), self.number(*alt2)]
            }
            State::Look { look, next } => {
                portable.only_at = Some(match look {
                    Look::Start => Edge::Start,
                    Look::End => Edge::End,
                    _ => return None,
                });
                portable.next = vec![self.number(*next)];
            }
            State::Match { .. } => portable.is_final = true,
            State::Fail => {}
            State::Dense(_) | State::Capture { .. } => return None,
        }
        Some(portable)
    }
}
