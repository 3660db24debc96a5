//! Runs a lazy DFA, and charges for the text that it reads and the states that it builds.

use std::collections::HashSet;

use cel::ExecutionError;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::Hir;

use crate::expression::meter::{self, BYTES_PER_UNIT};

const MAX_BYTES: usize = 32 << 20;
/// More than the cost limit lets a run build, so no state is ever dropped.
const MAX_CACHE: usize = 256 << 20;
/// The bytes of a state that are built for one unit.
const STATE_BYTES_PER_UNIT: usize = 8;
/// How many bytes a step out of a matching state counts for, since it is looked up twice.
const BYTES_PER_MATCHING_STEP: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

pub fn compile(tree: &Hir, direction: Direction) -> Result<DFA, String> {
    let is_backward: bool = direction == Direction::Backward;
    let limits = thompson::Config::new()
        .which_captures(WhichCaptures::None)
        .nfa_size_limit(Some(MAX_BYTES))
        .reverse(is_backward);
    let nfa = thompson::Compiler::new()
        .configure(limits)
        .build_from_hir(tree);
    let nfa = nfa.map_err(|_| format!("it compiles to more than {} MiB", MAX_BYTES >> 20))?;
    let kind: MatchKind = if is_backward {
        MatchKind::All
    } else {
        MatchKind::LeftmostFirst
    };
    let config = DFA::config()
        .match_kind(kind)
        .cache_capacity(MAX_CACHE)
        .minimum_cache_clear_count(Some(0));
    DFA::builder()
        .configure(config)
        .build_from_nfa(nfa)
        .map_err(|error| error.to_string())
}

/// The states of one automaton that an expression has paid for.
pub struct Run {
    cache: Cache,
    /// The steps that were taken out of matching states, about which the cache cannot be asked.
    taken: HashSet<(LazyStateID, u8)>,
    /// The bytes of the cache, and of its largest state. A new step costs as much as that state.
    size: usize,
    largest: usize,
}

fn gave_up<E>(_: E) -> ExecutionError {
    ExecutionError::function_error("pattern", "the search needs too much memory")
}

impl Run {
    pub fn new(dfa: &DFA) -> Result<Self, ExecutionError> {
        meter::charge(dfa.get_nfa().states().len() / 8)?;
        let cache: Cache = dfa.create_cache();
        Ok(Self {
            size: cache.memory_usage(),
            cache,
            taken: HashSet::new(),
            largest: 0,
        })
    }

    /// The number of `bytes` that the match at their start takes. `around` has the bytes before
    /// and after them. Unless `is_whole`, the first length that matches will do.
    pub fn length(
        &mut self,
        dfa: &DFA,
        bytes: impl Iterator<Item = u8>,
        around: [Option<u8>; 2],
        is_whole: bool,
    ) -> Result<Option<usize>, ExecutionError> {
        let start = start::Config::new()
            .anchored(Anchored::Yes)
            .look_behind(around[0]);
        let mut state: LazyStateID = dfa.start_state(&mut self.cache, &start).map_err(gave_up)?;
        self.charge_if_grown()?;
        let (mut found, mut unpaid): (Option<usize>, usize) = (None, BYTES_PER_UNIT);
        // A match shows one step after its end.
        for (length, byte) in bytes.map(Some).chain([around[1]]).enumerate() {
            unpaid += if state.is_tagged() {
                BYTES_PER_MATCHING_STEP
            } else {
                1
            };
            if unpaid >= BYTES_PER_UNIT {
                meter::charge(1)?;
                unpaid -= BYTES_PER_UNIT;
            }
            state = self.step(dfa, state, byte)?;
            if state.is_match() {
                found = Some(length);
            }
            if state.is_dead() || (found.is_some() && !is_whole) {
                break;
            }
        }
        Ok(found)
    }

    fn step(
        &mut self,
        dfa: &DFA,
        state: LazyStateID,
        byte: Option<u8>,
    ) -> Result<LazyStateID, ExecutionError> {
        let Some(byte) = byte else {
            let last: LazyStateID = dfa
                .next_eoi_state(&mut self.cache, state)
                .map_err(gave_up)?;
            return self.charge_if_grown().map(|()| last);
        };
        let is_new: bool = if state.is_tagged() {
            self.taken.insert((state, dfa.byte_classes().get(byte)))
        } else {
            let known: LazyStateID = dfa.next_state_untagged(&self.cache, state, byte);
            if !known.is_unknown() {
                return Ok(known);
            }
            true
        };
        let next: LazyStateID = dfa
            .next_state(&mut self.cache, state, byte)
            .map_err(gave_up)?;
        if is_new {
            self.charge_for_step()?;
        }
        Ok(next)
    }

    fn charge_if_grown(&mut self) -> Result<(), ExecutionError> {
        if self.cache.memory_usage() > self.size {
            self.charge_for_step()?;
        }
        Ok(())
    }

    fn charge_for_step(&mut self) -> Result<(), ExecutionError> {
        let size: usize = self.cache.memory_usage();
        self.largest = self.largest.max(size.saturating_sub(self.size));
        self.size = size;
        meter::charge(1 + self.largest / STATE_BYTES_PER_UNIT)
    }
}
