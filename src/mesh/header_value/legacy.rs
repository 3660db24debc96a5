//! The older spellings of commands, which Envoy rewrites before it reads a value.

use std::borrow::Cow;

use super::command::excerpt;
use super::tokens::Tokens;

/// Envoy first rewrites `%DYNAMIC_METADATA(["a", "b"])%` as `%DYNAMIC_METADATA(a:b)%`, even after
/// another `%`. Only plain keys pass, because an escape or a `%` in one could spell a further
/// command.
pub fn translate_metadata(value: &str) -> Result<Cow<'_, str>, String> {
    const OPENING: &str = "_METADATA(";
    if !value.contains(OPENING) {
        return Ok(Cow::Borrowed(value));
    }
    let mut translated = String::new();
    let mut rest = value;
    while let Some((before, after)) = rest.split_once(OPENING) {
        translated.extend([before, OPENING]);
        rest = after;
        if (before.ends_with("%DYNAMIC") || before.ends_with("%UPSTREAM"))
            && after.trim_start().starts_with('[')
        {
            let mut json = Tokens(after);
            let keys = json.list("[", "]", |json| {
                json.string('"').filter(|key| !key.contains(['%', '[']))
            });
            rest = json.rest();
            let keys = keys.filter(|_| rest.starts_with(")%")).ok_or_else(|| {
                format!(
                    "{} is not a list of plain keys; write them as in `(namespace:key)`",
                    excerpt(after)
                )
            })?;
            translated.push_str(&keys.join(":"));
        }
    }
    Ok(Cow::Owned(translated + rest))
}

/// Rewrites `%PER_REQUEST_STATE(key)%` as `%FILTER_STATE(key:PLAIN)%`, as Envoy does after the
/// metadata.
pub fn translate_request_state(value: &str) -> Cow<'_, str> {
    const OPENING: &str = "%PER_REQUEST_STATE(";
    if !value.contains(OPENING) {
        return Cow::Borrowed(value);
    }
    let mut translated = String::new();
    let mut rest = value;
    while let Some((before, after)) = rest.split_once(OPENING)
        && let Some((end, _)) = after.match_indices(")%").find(|(end, _)| *end > 0)
        && let Some((key, after)) = after.split_at_checked(end)
    {
        translated.extend([
            before,
            "%FILTER_STATE(",
            &key.replace(OPENING, "%FILTER_STATE("),
        ]);
        translated.push_str(&":PLAIN".repeat(1 + key.matches(OPENING).count()));
        rest = after;
    }
    Cow::Owned(translated + rest)
}
