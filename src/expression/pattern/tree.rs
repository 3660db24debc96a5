//! A pattern's syntax tree, and how large an automaton it gives.

use regex_syntax::hir::{Class, Hir, HirKind};

const MAX_NESTING: u32 = 100;

pub fn parse(text: &str) -> Result<Hir, String> {
    let mut parser = regex_syntax::ParserBuilder::new()
        .nest_limit(MAX_NESTING)
        .build();
    parser
        .parse(text)
        .map_err(|error| last_line(&error.to_string()))
}

/// The largest product of nested counts.
pub fn count(tree: &Hir) -> usize {
    let inner: usize = tree.kind().subs().iter().map(count).max().unwrap_or(1);
    match tree.kind() {
        HirKind::Repetition(it) => inner.saturating_mul(it.max.unwrap_or(it.min).max(1) as usize),
        _ => inner,
    }
}

/// About how many states the compiled pattern has.
pub fn states(tree: &Hir) -> usize {
    match tree.kind() {
        HirKind::Class(Class::Unicode(class)) if !class.is_ascii() => 8 + class.ranges().len() / 2,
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
