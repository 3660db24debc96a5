//! Drops the findings that may come only of what an account could not see.

use super::verdict::Verdict;
use crate::engine::{self, Finding};
use crate::inventory::Sight;
use crate::k8s::kinds;
use crate::mesh::relative;

pub fn drop_from(verdicts: &mut [Verdict], sight: &Sight) {
    if !sight.is_narrowed() {
        return;
    }
    for Verdict { id, findings, .. } in verdicts {
        findings.retain(|it| !is_unfounded(&it.finding, &id.namespace, sight));
    }
}

fn is_unfounded(finding: &Finding, namespace: &str, sight: &Sight) -> bool {
    match finding.rule {
        // The one line on what was not seen says this for every object.
        "provenance/orphan" => finding.message.starts_with("unknown: "),
        "seam/quota" => sight.lacks(kinds::LIMIT_RANGE, namespace),
        rule => {
            let mut kinds = relative::KINDS.iter();
            engine::judges_namespace(rule) && kinds.any(|kind| sight.lacks(*kind, namespace))
        }
    }
}
