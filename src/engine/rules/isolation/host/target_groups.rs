//! The target groups of AWS that a tenant has a load balancer fill, or forward to.

use super::references;
use crate::engine::prelude::*;

/// The keys of an action that name a target group. Go reads them in any case.
const KEYS: [&str; 2] = ["targetGroupARN", "targetGroupName"];

/// Judges a name, an ARN, or those in the JSON of an Ingress's action.
pub fn judge(tenancy: Tenancy<'_>, text: &str) -> Option<String> {
    if !text.trim_start().starts_with('{') {
        return target_group(tenancy, text);
    }
    match named_in(text) {
        Some(all) => all.iter().find_map(|one| target_group(tenancy, one)),
        None => Some("this action holds a string that is not valid JSON. Correct it.".to_owned()),
    }
}

fn target_group(tenancy: Tenancy<'_>, text: &str) -> Option<String> {
    // An ARN ends in `:targetgroup/NAME/ID`.
    let name = text.split('/').nth(1).unwrap_or(text);
    if text.is_empty() || references::starts_with_own_namespace(tenancy, name) {
        return None;
    }
    Some(format!(
        "target group {} can be anyone's. Use one whose name starts with your namespace, as in \
         `{}-web`, or ask {} for an Exception.",
        quoted(name),
        tenancy.namespace,
        tenancy.platform()
    ))
}

/// The values under [`KEYS`], at any depth. Go merges the maps under a repeated key, where a parsed
/// tree would keep only one, so this goes through the strings as they are written.
fn named_in(json: &str) -> Option<Vec<String>> {
    let mut found = Vec::new();
    let mut follows_key = false;
    let mut rest = json;
    while let Some(start) = rest.find('"') {
        let (between, from_quote) = rest.split_at_checked(start)?;
        let mut strings = serde_json::Deserializer::from_str(from_quote).into_iter::<String>();
        let text = strings.next()?.ok()?;
        rest = from_quote.get(strings.byte_offset()..)?;

        let is_value = follows_key && between.trim() == ":";
        follows_key = KEYS.iter().any(|key| key.eq_ignore_ascii_case(&text));
        if is_value {
            found.push(text);
        }
    }
    Some(found)
}
