//! The API server folds a Secret's `stringData` into its `data` before it calls a webhook. So what
//! a claim says of the one must hold for the other.

use super::claim::{Claim, Effect};
use crate::k8s::pattern::{Pattern, Segment};
use crate::k8s::{Kind, kinds};

/// Adds the same keys of `data` to each path of `stringData`, and returns whether there was one.
pub(super) fn fold(claim: &mut Claim) -> bool {
    let folded: Vec<(Effect, Pattern)> = claim.patterns.iter().filter_map(in_data).collect();
    let named = &claim.objects.kinds;
    let secrets = named
        .iter()
        .filter(|kind| Kind::parse(kind) == kinds::SECRET)
        .count();
    if folded.is_empty() || (secrets == 0 && !named.is_empty()) {
        return false;
    }
    if secrets > 0 && secrets == named.len() {
        claim.patterns.extend(folded);
    } else {
        // A ConfigMap has `data` too, of which the claim says nothing.
        let mut on_secrets = claim.clone();
        on_secrets.objects.kinds = vec![kinds::SECRET.to_string()];
        on_secrets.patterns.extend(folded);
        claim.on_secrets = Some(Box::new(on_secrets));
    }
    true
}

fn in_data((effect, pattern): &(Effect, Pattern)) -> Option<(Effect, Pattern)> {
    let (first, rest) = pattern.split_first()?;
    (*first == Segment::name("stringData"))
        .then(|| (*effect, [&[Segment::name("data")], rest].concat()))
}
