//! The value of a header that a route adds, which Envoy reads as a format string with commands such as `%REQ(x-id)%`.

mod built_in;
mod cel;
mod command;
mod reader;

use std::borrow::Cow;

use self::command::{Call, PERCENT_ADVICE, excerpt};
use self::reader::{Reader, split_while};

const MAX_LENGTH: usize = 16_384;

/// The names of the commands in the value, with those inside a `COALESCE`, or why Envoy would reject it.
pub fn commands(value: &str) -> Result<Vec<&str>, String> {
    if value.len() > MAX_LENGTH {
        return Err(format!("it has {} bytes, and Envoy takes {MAX_LENGTH}; shorten it", value.len()));
    }
    if value.contains(['\0', '\r', '\n']) {
        return Err("it has a line break or a NUL; write it on one line, and in YAML write `>-` for `|` or `>`".into());
    }
    let value = translate_metadata(value)?;
    let value = translate_request_state(&value);
    let mut names = Vec::new();
    let mut rest: &str = &value;
    while let Some((_, after)) = rest.split_once('%') {
        if let Some(after) = after.strip_prefix('%') {
            rest = after;
            continue;
        }
        let (call, after) = call(after).ok_or_else(|| {
            format!("Envoy reads {} as the start of a command; {PERCENT_ADVICE}", excerpt(&format!("%{after}")))
        })?;
        command::check(&call, &mut names)?;
        rest = after;
    }
    Ok(names)
}

/// Whether the command can read the proxy's environment, files or secrets.
///
/// An expression can read `xds.node`, where Istio puts the proxy's configuration and some of its environment. The
/// commands for files and secrets are extensions that a route cannot turn on, so `commands` refuses them.
pub fn reads_proxy_state(command: &str) -> bool {
    matches!(command, "ENVIRONMENT" | "CEL" | "TYPED_CEL" | "FILE_CONTENT" | "SECRET")
}

/// Reads what follows the opening `%`.
fn call(text: &str) -> Option<(Call<'_>, &str)> {
    let (name, rest) = split_while(text, |c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    if name.is_empty() {
        return None;
    }
    let Some(rest) = rest.strip_prefix('(') else {
        return ending(rest).map(|(length, rest)| (Call { name, argument: "", length }, rest));
    };
    // The argument may hold `)` and `%`. It ends at the first `)` that can end the command.
    rest.match_indices(')').find_map(|(at, _)| {
        let (length, after) = ending(rest.get(at + 1..)?)?;
        Some((Call { name, argument: rest.get(..at)?, length }, after))
    })
}

/// Reads `%`, or a length such as `:10%`.
fn ending(text: &str) -> Option<(Option<&str>, &str)> {
    match text.strip_prefix(':').map(|rest| split_while(rest, |c| c.is_ascii_digit())) {
        None => Some((None, text.strip_prefix('%')?)),
        Some(("", _)) => None,
        Some((length, rest)) => Some((Some(length), rest.strip_prefix('%')?)),
    }
}

/// Envoy first rewrites `%DYNAMIC_METADATA(["a", "b"])%` as `%DYNAMIC_METADATA(a:b)%`, even after another `%`.
/// Only plain keys pass, because an escape or a `%` in one could spell a further command.
fn translate_metadata(value: &str) -> Result<Cow<'_, str>, String> {
    const OPENING: &str = "_METADATA(";
    if !value.contains(OPENING) {
        return Ok(Cow::Borrowed(value));
    }
    let mut translated = String::new();
    let mut rest = value;
    while let Some((before, after)) = rest.split_once(OPENING) {
        translated.extend([before, OPENING]);
        rest = after;
        if (before.ends_with("%DYNAMIC") || before.ends_with("%UPSTREAM")) && after.trim_start().starts_with('[') {
            let mut json = Reader(after);
            let keys = json.list("[", "]", |json| json.string('"').filter(|key| !key.contains(['%', '['])));
            rest = json.rest();
            let keys = keys.filter(|_| rest.starts_with(")%")).ok_or_else(|| {
                format!("{} is not a list of plain keys; write them as in `(namespace:key)`", excerpt(after))
            })?;
            translated.push_str(&keys.join(":"));
        }
    }
    Ok(Cow::Owned(translated + rest))
}

/// It then rewrites `%PER_REQUEST_STATE(key)%` as `%FILTER_STATE(key:PLAIN)%`.
fn translate_request_state(value: &str) -> Cow<'_, str> {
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
        translated.extend([before, "%FILTER_STATE(", &key.replace(OPENING, "%FILTER_STATE(")]);
        translated.push_str(&":PLAIN".repeat(1 + key.matches(OPENING).count()));
        rest = after;
    }
    Cow::Owned(translated + rest)
}
