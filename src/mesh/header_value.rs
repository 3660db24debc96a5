//! The value of a header that a route adds, which Envoy reads as a format string with commands such
//! as `%REQ(x-id)%`.

mod built_in;
mod cel;
mod command;
mod legacy;
mod tokens;

use self::command::{Call, PERCENT_ADVICE, excerpt};
use self::legacy::{translate_metadata, translate_request_state};
use self::tokens::split_while;

const MAX_LENGTH: usize = 16_384;

/// The names of the commands in the value, with those inside a `COALESCE`, or why Envoy would
/// reject it.
pub fn commands(value: &str) -> Result<Vec<&str>, String> {
    if value.len() > MAX_LENGTH {
        return Err(format!(
            "it has {} bytes, and Envoy takes {MAX_LENGTH}; shorten it",
            value.len()
        ));
    }
    if value.contains(['\0', '\r', '\n']) {
        return Err(
            "it has a line break or a NUL; write it on one line, and in YAML write `>-` for \
             `|` or `>`"
                .into(),
        );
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
            format!(
                "Envoy reads {} as the start of a command; {PERCENT_ADVICE}",
                excerpt(&format!("%{after}"))
            )
        })?;
        command::check(&call, &mut names)?;
        rest = after;
    }
    Ok(names)
}

/// A command in the value that can read the proxy's environment, files or secrets.
///
/// An expression can read `xds.node`, where Istio puts the proxy's configuration and some of its
/// environment. The commands for files and secrets are extensions that a route cannot turn on, so
/// `commands` refuses them.
pub fn disclosing_command(value: &str) -> Option<&'static str> {
    let mut disclosing = ["ENVIRONMENT", "TYPED_CEL", "CEL", "FILE_CONTENT", "SECRET"].into_iter();
    match commands(value) {
        Ok(names) => disclosing.find(|name| names.contains(name)),
        // An Exception can admit a value that demarc cannot read.
        Err(_) => disclosing.find(|name| {
            value.contains(&format!("%{name}(")) || value.contains(&format!("\"{name}\""))
        }),
    }
}

/// Reads what follows the opening `%`.
fn call(text: &str) -> Option<(Call<'_>, &str)> {
    let (name, rest) = split_while(text, |c| {
        c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_'
    });
    if name.is_empty() {
        return None;
    }
    let Some(rest) = rest.strip_prefix('(') else {
        return ending(rest).map(|(length, rest)| {
            (
                Call {
                    name,
                    argument: "",
                    length,
                },
                rest,
            )
        });
    };
    // The argument may hold `)` and `%`. It ends at the first `)` that can end the command.
    rest.match_indices(')').find_map(|(at, _)| {
        let (length, after) = ending(rest.get(at + 1..)?)?;
        Some((
            Call {
                name,
                argument: rest.get(..at)?,
                length,
            },
            after,
        ))
    })
}

/// Reads `%`, or a length such as `:10%`.
fn ending(text: &str) -> Option<(Option<&str>, &str)> {
    match text
        .strip_prefix(':')
        .map(|rest| split_while(rest, |c| c.is_ascii_digit()))
    {
        None => Some((None, text.strip_prefix('%')?)),
        Some(("", _)) => None,
        Some((length, rest)) => Some((Some(length), rest.strip_prefix('%')?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_what_envoy_accepts_and_names_the_commands() {
        for (value, names) in [
            ("", ""),
            ("100%% of a%%20b", ""),
            ("%%%PROTOCOL()%%%", "PROTOCOL"),
            (
                "%DOWNSTREAM_REMOTE_ADDRESS%/%REQ(x-id?:path):8%",
                "DOWNSTREAM_REMOTE_ADDRESS REQ",
            ),
            (
                "%START_TIME(%s.%3f)% %START_TIME((%H):%M)%",
                "START_TIME START_TIME",
            ),
            (
                "%PATH(NQ:ORIG):9% %GRPC_STATUS(NUMBER)% %XFCC_VALUE(URI)%",
                "PATH GRPC_STATUS XFCC_VALUE",
            ),
            (
                "%FILTER_STATE(key:FIELD:name)% %PER_REQUEST_STATE(key)%",
                "FILTER_STATE FILTER_STATE",
            ),
            (
                "%METADATA(ROUTE:a:b)% %COMMON_DURATION(DS_RX_BEG:DS_RX_END:us)%",
                "METADATA COMMON_DURATION",
            ),
            (r#"%UPSTREAM_METADATA( ["a", "b"] )%"#, "UPSTREAM_METADATA"),
            (
                "%CEL(request.headers['x-id'].startsWith('a') ? size(request.path) : 0)%",
                "CEL",
            ),
            (
                r#"%COALESCE({"operators": ["PROTOCOL", {"command": "ENVIRONMENT", "param": "A", "max_length": 8}]})%"#,
                "COALESCE PROTOCOL ENVIRONMENT",
            ),
        ] {
            assert_eq!(
                commands(value).map(|names| names.join(" ")),
                Ok(names.to_owned()),
                "{value}"
            );
        }
        assert_eq!(commands(&"a".repeat(MAX_LENGTH)), Ok(vec![]));
    }

    #[test]
    fn rejects_what_envoy_rejects_and_says_why() {
        for (values, advice) in [
            (
                "100% %%% a%20b%20c a%20%20b %USER% %req(a)% %REQ(a) %REQ(a):% %SECRET(a)%",
                "write `%%`",
            ),
            ("%PER_REQUEST_STATE% %PER_REQUEST_STATE(a):3%", "no command"),
            ("%PROTOCOL(a)%", "no argument"),
            (
                "%PROTOCOL:3% %START_TIME(%s):3% %UPSTREAM_METADATA(a):3%",
                "no length",
            ),
            ("%REQ(a):99999999999999999999%", "too large"),
            (
                r#"%ENVIRONMENT% %ENVIRONMENT()% %UPSTREAM_METADATA([""])%"#,
                "an argument",
            ),
            (
                "%REQ% %REQ(a?b?c)% %REQ(a:b)% %REQ(:)% %RESP(é)%",
                "header's name",
            ),
            ("%START_TIME(%n)% %EMIT_TIME(%-3En)%", "line break"),
            (
                "%FILTER_STATE(:PLAIN)% %FILTER_STATE(a:b)% %FILTER_STATE(a:FIELD)% %PER_REQUEST_STATE(a:b)%",
                "key:PLAIN",
            ),
            ("%METADATA(a:b)%", "DYNAMIC or"),
            ("%COMMON_DURATION(a)% %COMMON_DURATION(a:b:s)%", "START:END"),
            ("%PATH(a)% %PATH(WQ:a)%", "WQ or NQ"),
            ("%XFCC_VALUE(a)%", "by or hash"),
            (
                "%CEL% %CEL(a?b)% %CEL(f(a))% %CEL(string(1))% %CEL(if)%",
                "an expression",
            ),
            (r#"%COALESCE(8)% %COALESCE({"operators":[]})%"#, "JSON"),
            (r#"%COALESCE({"operators":["REQ"]})%"#, "header's name"),
            ("a\nb a\rb a\0b", "one line"),
            (&"é".repeat(MAX_LENGTH / 2 + 1), "16384"),
        ] {
            for value in values.split(' ') {
                assert!(
                    commands(value).is_err_and(|error| error.contains(advice)),
                    "{value}: {:?}",
                    commands(value)
                );
            }
        }
    }

    /// Envoy decodes the JSON first, and then finds `ENVIRONMENT`.
    #[test]
    fn no_escape_hides_a_command() {
        let in_keys = r#"%DYNAMIC_METADATA(["a)\u0025 \u0025ENVIRONMENT(A"])%"#;
        assert!(commands(in_keys).unwrap_err().contains("plain keys"));
        let in_operators =
            r#"%COALESCE({"operators": [{"command": "\u0045NVIRONMENT", "param": "A"}]})%"#;
        assert!(
            commands(in_operators)
                .unwrap_err()
                .contains("without escapes")
        );
    }

    #[test]
    fn bounds_the_depth_of_an_expression() {
        let nested = format!("%CEL({}a{})%", "(".repeat(8000), ")".repeat(8000));
        assert!(commands(&nested).unwrap_err().contains("a short one"));
    }

    #[test]
    fn tells_the_proxys_state_from_the_requests() {
        let values = [
            "%ENVIRONMENT(POD_NAME)%",
            "%REQ(x-id)% %START_TIME%",
            "%CEL(xds.node)%",
            "%NEW% %ENVIRONMENT(A)%",
        ];
        assert_eq!(
            values.map(disclosing_command),
            [Some("ENVIRONMENT"), None, Some("CEL"), Some("ENVIRONMENT")]
        );
    }
}
