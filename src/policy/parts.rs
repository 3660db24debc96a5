//! The `labels`, `annotations` and `fields` of a Claim or an Exception.

use super::field::Field;
use crate::glob::Glob;
use crate::k8s::pattern::{self, Pattern};
use crate::k8s::{Kind, json_path};

/// The patterns of `labels`, `annotations` and `fields`, and a phrase for each list.
pub(super) fn parts(
    lists: [&Option<Vec<String>>; 3],
    at: &Field<'_>,
) -> (Vec<Pattern>, Vec<String>) {
    let mut patterns = Vec::new();
    let mut phrases = Vec::new();
    for (key, list) in ["labels", "annotations", "fields"].into_iter().zip(lists) {
        phrases.extend(
            list.as_ref()
                .map(|list| format!("{key} {}", list.join(", "))),
        );
        patterns.extend(
            at.narrowing(key, list)
                .into_iter()
                .filter_map(|(text, at)| match key {
                    "labels" => Some(pattern::label(Glob::new(at.non_blank(text)))),
                    "annotations" => Some(pattern::annotation(Glob::new(at.non_blank(text)))),
                    _ => field(text, &at),
                }),
        );
    }
    (patterns, phrases)
}

fn field(text: &str, at: &Field<'_>) -> Option<Pattern> {
    let pattern = json_path::parse(text)
        .map_err(|message| at.error(message))
        .ok()?;
    match pattern::leading_names(&pattern).as_slice() {
        [
            "metadata",
            map @ ("labels" | "annotations"),
            key,
            below @ ..,
        ] if key.contains('*') || !below.is_empty() => {
            at.error(format!(
                "this matches no key. List the key, or a glob of keys, under `{map}`."
            ));
        }
        names if pattern::is_free(Kind::parse(""), names) => {
            at.warn(
                "no claim covers status, finalizers or what the server keeps, so this path \
                has no effect",
            );
        }
        _ => {}
    }
    Some(pattern)
}
