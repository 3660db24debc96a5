//! Istio's documentation shows some fields in snake case, as `export_to`. The API server drops
//! those, and the object then means something else. The webhook never sees them; a manifest still
//! has them.

use crate::engine::{Action, Finding};
use crate::k8s::Path;
use crate::source::Manifest;
use crate::source::{Shape, Tree};

pub const ID: &str = "check/dropped-key";
pub const SUMMARY: &str =
    "An Istio field is spelt in camel case, since the API server drops any other spelling.";

/// The keys in snake case that the CRDs do have.
const KEPT: [&str; 2] = ["jwks_uri", "mirror_percent"];

/// Fields that narrow or secure an object, so that losing one to a wrong case opens it up.
const GUARDED: &str = "exportTo gateways hosts host selector workloadSelector matchLabels \
    targetRef targetRefs action rules from source principals namespaces serviceAccounts timeout \
    resolution addresses trafficPolicy tls mode match";

/// Fields whose keys are the writer's own.
const FREE_FORM: &str = "labels annotations matchLabels sourceLabels selector headers \
    withoutHeaders queryParams portLevelMtls ports metadata value pluginConfig \
    environmentVariables customTags tagOverrides";

pub fn findings(manifest: &Manifest) -> Vec<Finding> {
    let mut findings = Vec::new();
    // An IstioOperator has no schema, so all of its keys are kept.
    if manifest.kind().is_istio()
        && manifest.kind().group != "install.istio.io"
        && let Some(spec) = manifest.tree.get("spec")
    {
        visit(spec, &Path::of(&["spec"]), &mut findings);
    }
    findings
}

fn visit(tree: &Tree, path: &Path, findings: &mut Vec<Finding>) {
    if let Shape::List(items) = &tree.shape {
        items
            .iter()
            .enumerate()
            .for_each(|(index, item)| visit(item, &path.index(index), findings));
    }
    for (key, value) in tree.entries() {
        let key = key.value.as_str();
        if let Some(meant) = correct_spelling(key) {
            let message =
                format!("the API server drops this key, so it has no effect. Write `{meant}`.");
            findings.push(Finding::new(ID, Action::Warn, path.key(key), message));
        } else if !FREE_FORM.split_whitespace().any(|field| field == key)
            || matches!(value.shape, Shape::List(_))
            || (key == "selector" && value.get("match_labels").is_some())
        {
            visit(value, &path.key(key), findings);
        }
    }
}

/// The spelling that was meant. `None` if the API server keeps the key as it is written.
fn correct_spelling(key: &str) -> Option<String> {
    if key.contains('_') && !KEPT.contains(&key) {
        let starts_word = [false].into_iter().chain(key.chars().map(|c| c == '_'));
        let letters = key.chars().zip(starts_word).filter(|(c, _)| *c != '_');
        return Some(
            letters
                .map(|(c, upper)| if upper { c.to_ascii_uppercase() } else { c })
                .collect(),
        );
    }
    GUARDED
        .split_whitespace()
        .find(|field| field.eq_ignore_ascii_case(key) && *field != key)
        .map(str::to_owned)
}
