//! The part of JSONPath whose overlaps can be decided: names, `*`, and a filter of one key equal to
//! one literal.

use jsonpath_rust::parser::model::{
    self, Comparable, Comparison, Filter, FilterAtom, Literal, Selector, SingularQuery,
    SingularQuerySegment,
};
use jsonpath_rust::parser::parse_json_path;
use serde_json::Value;

use super::pattern::{self, Pattern, Segment};
use crate::text::quoted;

/// The parser recurses on nesting.
const MAX_LENGTH: usize = 512;

pub fn parse(text: &str) -> Result<Pattern, String> {
    if text.len() > MAX_LENGTH || text.matches(['(', '?']).count() > 8 {
        return Err(format!(
            "a path has at most {MAX_LENGTH} characters and four filters"
        ));
    }
    let query = parse_json_path(text).map_err(|_| {
        format!(
            "{} is not JSONPath. Write it as in $.spec.replicas or $.spec.hard['requests.cpu'].",
            quoted(text)
        )
    })?;
    query
        .segments
        .iter()
        .map(segment)
        .collect::<Result<_, _>>()
        .map_err(|what| {
            format!(
                "a policy cannot use {what}, since its overlaps could not be decided. Use names, \
             `*`, and filters of one \
             key equal to one literal, as in [?@.name=='web']."
            )
        })
}

fn segment(segment: &model::Segment) -> Result<Segment, &'static str> {
    match segment {
        model::Segment::Descendant(_) => Err("`..`"),
        model::Segment::Selectors(_) => Err("several selectors in one bracket"),
        model::Segment::Selector(Selector::Name(name)) => Ok(Segment::name(name)),
        model::Segment::Selector(Selector::Wildcard) => Ok(Segment::Any),
        model::Segment::Selector(Selector::Index(_) | Selector::Slice(..)) => {
            Err("a position in a list")
        }
        model::Segment::Selector(Selector::Filter(written)) => filter(written).ok_or("this filter"),
    }
}

fn filter(written: &Filter) -> Option<Segment> {
    let comparison = match written {
        Filter::Atom(FilterAtom::Filter { expr, not: false }) => return filter(expr),
        Filter::Atom(FilterAtom::Comparison(comparison)) => comparison.as_ref(),
        _ => return None,
    };
    let (Comparison::Eq(
        Comparable::SingularQuery(SingularQuery::Current(query)),
        Comparable::Literal(literal),
    )
    | Comparison::Eq(
        Comparable::Literal(literal),
        Comparable::SingularQuery(SingularQuery::Current(query)),
    )) = comparison
    else {
        return None;
    };
    let [SingularQuerySegment::Name(key)] = query.as_slice() else {
        return None;
    };
    let value: Value = match literal {
        Literal::String(text) => text.as_str().into(),
        Literal::Int(number) => (*number).into(),
        Literal::Float(number) if number.fract() == 0.0 => (*number as i64).into(),
        Literal::Float(number) => (*number).into(),
        Literal::Bool(flag) => (*flag).into(),
        // Null is absent, so this would silently match nothing.
        Literal::Null => return None,
    };
    Some(Segment::Where(Box::new(Segment::name(key)), value))
}

/// Reads one field as a denial writes it, such as `spec.http[0].timeout`. What stands in quotes or
/// is a filter goes to [`parse`], so JSONPath is accepted too.
pub fn parse_field(text: &str) -> Result<Pattern, String> {
    let malformed = || {
        let examples = "spec.http[0].timeout or metadata.labels[a.example/b]";
        format!(
            "cannot read the path {}. Write it as in {examples}.",
            quoted(text)
        )
    };
    let mut field = Pattern::new();
    let mut rest = text.strip_prefix('$').unwrap_or(text);
    while !rest.is_empty() {
        let name = rest.strip_prefix('.').unwrap_or(rest);
        let token = match rest.strip_prefix('[') {
            Some(inside) => inside.split_once(']'),
            None => Some(name.split_at(name.find(['.', '[']).unwrap_or(name.len()))),
        };
        let (token, after) = token
            .filter(|(token, _)| !token.is_empty())
            .ok_or_else(malformed)?;
        field.push(match token.parse() {
            Ok(index) if rest.starts_with('[') => Segment::Index(index),
            _ if token == "*" => Segment::Any,
            _ if token.starts_with(['?', '\'', '"']) => {
                parse(&format!("$[{token}]"))?.pop().ok_or_else(malformed)?
            }
            _ => Segment::name(token),
        });
        rest = after;
    }
    if let ["metadata", map @ ("labels" | "annotations"), _, _, ..] =
        pattern::leading_names(&field).as_slice()
    {
        return Err(format!(
            "a key with dots goes in brackets, as in metadata.{map}[a.example/b]"
        ));
    }
    Ok(field)
}
