//! Whether Envoy takes one command, with its argument and length.

use super::built_in::{self, Argument, Length, Signature};
use super::cel;
use super::tokens::Tokens;
use crate::text::{clipped, quoted};

pub const PERCENT_ADVICE: &str = "write `%%` for a percent sign";
const METADATA_SOURCES: &str =
    "DYNAMIC CLUSTER ROUTE UPSTREAM_HOST LISTENER LISTENER_FILTER_CHAIN VIRTUAL_HOST";
const CERTIFICATE_KEYS: &str = "by hash cert chain subject uri dns";

/// `%NAME(argument):length%`. Envoy takes an empty argument for none.
#[derive(Default)]
pub struct Call<'a> {
    pub name: &'a str,
    pub argument: &'a str,
    pub length: Option<&'a str>,
}

/// Adds the command's name to `names`, and those of the commands inside it.
pub fn check(call: &Call, names: &mut Vec<&'static str>) -> Result<(), String> {
    let Some(Signature {
        name,
        argument,
        length,
    }) = built_in::find(call.name)
    else {
        return Err(format!(
            "Envoy has no command {}; {PERCENT_ADVICE}",
            excerpt(&format!("%{}%", call.name))
        ));
    };
    names.push(name);
    if call.length.is_some() && length == Length::Refused {
        return Err(format!(
            "the command {name} takes no length; remove the colon and the number"
        ));
    }
    if call
        .length
        .is_some_and(|digits| digits.parse::<u64>().is_err())
    {
        return Err(format!(
            "the length of the command {name} is too large; remove it"
        ));
    }
    if let Argument::Operators = argument
        && let Some(operators) = operators(call.argument)
    {
        // An operator's argument holds no `"`, so it holds no operators, and the recursion ends.
        return operators
            .iter()
            .try_for_each(|operator| check(operator, names));
    }
    if accepts(argument, call.argument) {
        return Ok(());
    }
    let given = if call.argument.is_empty() {
        String::new()
    } else {
        format!(", not {}", excerpt(call.argument))
    };
    Err(format!(
        "the command {name} takes {}{given}",
        wanted(name, argument)
    ))
}

pub fn excerpt(text: &str) -> String {
    quoted(&clipped(text, 40))
}

fn accepts(argument: Argument, text: &str) -> bool {
    let parts = || text.split(':');
    match argument {
        Argument::None => text.is_empty(),
        Argument::Optional => true,
        Argument::Required => !text.is_empty(),
        Argument::Time => !text.split('%').skip(1).any(is_line_break),
        Argument::Header => {
            !text.is_empty() && text.split('?').count() <= 2 && text.split('?').all(is_header_name)
        }
        Argument::FilterState => match parts().take(3).collect::<Vec<_>>()[..] {
            ["", ..] => false,
            [_, "FIELD", field] => !field.is_empty(),
            [_] | [_, "" | "PLAIN" | "TYPED"] | [_, "" | "PLAIN" | "TYPED", ""] => true,
            _ => false,
        },
        Argument::Metadata => parts()
            .next()
            .is_some_and(|source| is_among(source, METADATA_SOURCES)),
        Argument::Duration => matches!(
            parts().collect::<Vec<_>>()[..],
            [_, _] | [_, _, "ms" | "us" | "ns"]
        ),
        Argument::Certificate => is_among(&text.to_ascii_lowercase(), CERTIFICATE_KEYS),
        Argument::Expression => cel::is_simple(text),
        Argument::Operators => false,
        Argument::Options([choices]) => text.is_empty() || is_among(text, choices),
        Argument::Options(options) => parts()
            .zip(options)
            .all(|(part, choices)| part.is_empty() || is_among(part, choices)),
    }
}

fn wanted(name: &str, argument: Argument) -> String {
    let any_of = |choices: &str| choices.replace(' ', " or ");
    match argument {
        Argument::None => "no argument".to_owned(),
        Argument::Optional | Argument::Required => format!("an argument, as in `%{name}(name)%`"),
        Argument::Time => "a time format without the line break `%n`".to_owned(),
        Argument::Header => format!("a header's name, or two as in `%{name}(x-first?x-second)%`"),
        Argument::FilterState => {
            "`(key)`, `(key:PLAIN)`, `(key:TYPED)` or `(key:FIELD:name)`".to_owned()
        }
        Argument::Metadata => format!(
            "`(SOURCE:namespace:key)`, where the source is {}",
            any_of(METADATA_SOURCES)
        ),
        Argument::Duration => "`(START:END)`, or `(START:END:unit)` with ms, us or ns".to_owned(),
        Argument::Certificate => any_of(CERTIFICATE_KEYS),
        Argument::Expression => {
            "an expression that demarc can check: a short one made of attributes, operators, \
             whole numbers and strings without escapes, such as `request.path`. For a header, \
             `%REQ(x-id)%` is enough"
                .to_owned()
        }
        Argument::Operators => concat!(
            "JSON without escapes, such as ",
            r#"`{"operators": ["PROTOCOL", {"command": "REQ", "param": "x-id"}]}`"#
        )
        .into(),
        Argument::Options(options) => options
            .iter()
            .map(|choices| any_of(choices))
            .collect::<Vec<_>>()
            .join(", and after a colon "),
    }
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// Whether what follows a `%` in a time format is `n`, with any flags, width and modifier.
fn is_line_break(text: &str) -> bool {
    let text = text
        .trim_start_matches(['-', '_', '0', '^', '#'])
        .trim_start_matches(|c| matches!(c, '1'..='9'));
    text.strip_prefix(['E', 'O'])
        .unwrap_or(text)
        .starts_with('n')
}

fn is_header_name(name: &str) -> bool {
    let token = name.strip_prefix(':').unwrap_or(name);
    name != ":"
        && token
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
}

/// The commands in the argument of `COALESCE`. Some other JSON, such as a number, crashes Envoy.
fn operators(text: &str) -> Option<Vec<Call<'_>>> {
    let mut json = Tokens(text);
    ["{", "\"operators\"", ":"]
        .into_iter()
        .try_for_each(|token| json.expect(token))?;
    let operators = json.list("[", "]", operator)?;
    (json.eat("}") && json.rest().is_empty()).then_some(operators)
}

fn operator<'a>(json: &mut Tokens<'a>) -> Option<Call<'a>> {
    if let Some(name) = json.string('"') {
        return Some(Call {
            name,
            ..Call::default()
        });
    }
    let mut call = Call::default();
    let mut keys = Vec::new();
    json.list("{", "}", |json| {
        let key = json.string('"').filter(|key| !keys.contains(key))?;
        keys.push(key);
        json.expect(":")?;
        match key {
            "command" => call.name = json.string('"')?,
            "param" => call.argument = json.string('"')?,
            "max_length" => {
                call.length = Some(
                    Some(json.word())
                        .filter(|n| !n.starts_with('0') && n.parse::<i64>().is_ok())?,
                );
            }
            _ => return None,
        }
        Some(())
    })?;
    Some(call)
}
