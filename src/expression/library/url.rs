//! Kubernetes' library of URLs. It reads them as Go does, which normalizes nothing but the scheme.

use std::collections::HashMap;
use std::net::Ipv6Addr;
use std::sync::Arc;

use cel::common::types::{CelBool, CelList, CelMap, CelMapKey, CelString};
use cel::common::value::Val;
use cel::{DeclarationError, Env, ExecutionError};
use percent_encoding::{percent_decode_str, percent_encode_byte};

use super::text::quoted;
use crate::expression::meter;
use crate::expression::opaque::opaque;

/// What may stand unescaped in each part, beside letters and digits.
const IN_USER: &[u8] = b"-._:~!$&'()*+,;=%@";
const IN_HOST: &[u8] = b"-._:~!$&'()*+,;=%[]<>\"";
const IN_WRITTEN_PATH: &[u8] = b"-._:~!$&'()*+,;=%@[]/";
const IN_ESCAPED_PATH: &[u8] = b"-._:~$&+,;=@/";

#[derive(Clone, Debug)]
pub struct Url(Arc<Parts>);

opaque!(Url, "kubernetes.URL");

#[derive(Debug, Default, PartialEq)]
struct Parts {
    length: usize,
    scheme: String,
    user: Option<String>,
    /// What follows a scheme with no slash, as in `mailto:a@example.com`.
    opaque: String,
    host: String,
    path: String,
    query: Option<String>,
    fragment: String,
}

impl Url {
    fn is_equal(&self, other: &dyn Val) -> bool {
        let other: Option<&Self> = other.downcast_ref();
        self.parts()
            .is_ok_and(|parts| other.is_some_and(|other| *parts == *other.0))
    }

    /// The parts, once reading them is paid for.
    fn parts(&self) -> Result<&Parts, ExecutionError> {
        meter::charge_for_text(self.0.length)?;
        Ok(&self.0)
    }
}

/// Whether it is an absolute URL or an absolute path, as the target of a request is.
fn is_valid(text: &str) -> bool {
    parse(text, true).is_ok()
}

/// Why it is not valid, in Go's words, which an expression can read.
pub fn fault(text: &str) -> Option<String> {
    let why: String = parse(text, true).err()?;
    Some(format!("parse {}: {why}", quoted(text)))
}

/// In the target of a request, `#` is a plain character, and only a scheme is followed by a host.
fn parse(whole: &str, is_target: bool) -> Result<Parts, String> {
    let (text, fragment) = match whole.split_once('#') {
        Some(halves) if !is_target => halves,
        _ => (whole, ""),
    };
    if text.bytes().any(|c| c.is_ascii_control()) {
        return Err("net/url: invalid control character in URL".to_owned());
    }
    if text.is_empty() {
        return Err("empty url".to_owned());
    }
    if text.starts_with(':') {
        return Err("missing protocol scheme".to_owned());
    }
    decode(fragment)?;
    let (scheme, rest) = match text.split_once(':') {
        Some((scheme, rest)) if is_scheme(scheme) => (scheme, rest),
        _ => ("", text),
    };
    let (mut path, query) = match rest.split_once('?') {
        Some((path, query)) => (path, Some(query.to_owned())),
        None => (rest, None),
    };
    let mut parts = Parts {
        length: whole.len() - usize::from(!is_target && fragment.is_empty() && whole != text),
        scheme: scheme.to_ascii_lowercase(),
        query,
        fragment: fragment.to_owned(),
        ..Parts::default()
    };
    if !path.starts_with('/') && text != "*" {
        parts.opaque = path.to_owned();
        return (!scheme.is_empty())
            .then_some(parts)
            .ok_or_else(|| "invalid URI for request".to_owned());
    }
    if let Some(rest) = path.strip_prefix("//")
        && (!scheme.is_empty() || (!is_target && !rest.starts_with('/')))
    {
        let authority: &str;
        (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let user: Option<(&str, &str)> = authority.rsplit_once('@');
        parts.host = host(user.map_or(authority, |(_, host)| host))?;
        if let Some((user, _)) = user {
            if !user.bytes().all(|c| is_among(c, IN_USER)) {
                return Err("net/url: invalid userinfo".to_owned());
            }
            decode(user)?;
            parts.user = Some(user.to_owned());
        }
    }
    parts.path = escaped(path)?;
    Ok(parts)
}

fn is_among(byte: u8, others: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || others.contains(&byte)
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.bytes().all(|c| is_among(c, b"+-."))
}

fn is_port(text: &str) -> bool {
    text.bytes().all(|c| c.is_ascii_digit())
}

/// The bytes that the text stands for. It fails if a `%` lacks its two digits.
fn decode(text: &str) -> Result<Vec<u8>, String> {
    for (at, _) in text.match_indices('%') {
        check_escape(&text[at..], false)?;
    }
    Ok(percent_decode_str(text).collect())
}

/// In a host, only `%` itself and what is beyond ASCII may be escaped.
fn check_escape(rest: &str, is_in_host: bool) -> Result<(), String> {
    let escape: &str = &rest[..rest.ceil_char_boundary(3)];
    let has_digits: bool = escape.bytes().filter(u8::is_ascii_hexdigit).count() == 2;
    if has_digits && (!is_in_host || escape == "%25" || escape >= "%8") {
        return Ok(());
    }
    Err(format!("invalid URL escape {}", quoted(escape)))
}

fn host(text: &str) -> Result<String, String> {
    let (address, port): (Option<&str>, &str) = match text.strip_prefix('[') {
        Some(rest) => {
            let (address, port) = rest.rsplit_once(']').ok_or("missing ']' in host")?;
            (address.split("%25").next(), port)
        }
        None => (None, text.rfind(':').map_or("", |at| &text[at..])),
    };
    if !port.is_empty() && !port.strip_prefix(':').is_some_and(is_port) {
        return Err(format!("invalid port {} after host", quoted(port)));
    }
    for (at, c) in text.char_indices() {
        if c == '%' {
            check_escape(&text[at..], true)?;
        } else if c.is_ascii() && !is_among(c as u8, IN_HOST) {
            return Err(format!(
                "invalid character {} in host name",
                quoted(&c.to_string())
            ));
        }
    }
    if address.is_some_and(|it| it.parse::<Ipv6Addr>().is_err()) {
        return Err("invalid IP-literal".to_owned());
    }
    Ok(String::from_utf8_lossy(&decode(text)?).into_owned())
}

fn escaped(path: &str) -> Result<String, String> {
    let bytes: Vec<u8> = decode(path)?;
    if path.bytes().all(|c| is_among(c, IN_WRITTEN_PATH)) {
        return Ok(path.to_owned());
    }
    let mut text = String::new();
    for byte in bytes {
        if is_among(byte, IN_ESCAPED_PATH) {
            text.push(byte.into());
        } else {
            text += percent_encode_byte(byte);
        }
    }
    Ok(text)
}

fn name_and_port(host: &str) -> (&str, &str) {
    let halves = host.rsplit_once(':').filter(|(_, port)| is_port(port));
    let (name, port) = halves.unwrap_or((host, ""));
    let address = name.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
    (address.unwrap_or(name), port)
}

pub fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    cel::add_overload!(env, fn url: (CelString) -> Result<Url>)?;
    cel::add_overload!(env, fn is_url: (CelString) -> CelBool, name = "isURL")?;
    cel::add_member_overload!(env, fn get_scheme: (Url) -> Result<CelString>)?;
    cel::add_member_overload!(env, fn get_host: (Url) -> Result<CelString>)?;
    cel::add_member_overload!(env, fn get_hostname: (Url) -> Result<CelString>)?;
    cel::add_member_overload!(env, fn get_port: (Url) -> Result<CelString>)?;
    cel::add_member_overload!(env, fn get_escaped_path: (Url) -> Result<CelString>)?;
    cel::add_member_overload!(env, fn get_query: (Url) -> Result<CelMap>)
}

fn url(text: &CelString<'_>) -> Result<Url, ExecutionError> {
    match parse(text.inner(), false) {
        Ok(parts) if is_valid(text.inner()) => Ok(Url(Arc::new(parts))),
        _ => Err(ExecutionError::function_error("url", "no URL")),
    }
}

fn is_url(text: &CelString<'_>) -> CelBool {
    is_valid(text.inner()).into()
}

fn get_scheme(this: &Url) -> Result<CelString<'static>, ExecutionError> {
    Ok(this.parts()?.scheme.clone().into())
}

fn get_host(this: &Url) -> Result<CelString<'static>, ExecutionError> {
    Ok(this.parts()?.host.clone().into())
}

fn get_hostname(this: &Url) -> Result<CelString<'static>, ExecutionError> {
    Ok(name_and_port(&this.parts()?.host).0.to_owned().into())
}

fn get_port(this: &Url) -> Result<CelString<'static>, ExecutionError> {
    Ok(name_and_port(&this.parts()?.host).1.to_owned().into())
}

fn get_escaped_path(this: &Url) -> Result<CelString<'static>, ExecutionError> {
    Ok(this.parts()?.path.clone().into())
}

/// A pair that has a semicolon or a broken escape is left out.
fn get_query(this: &Url) -> Result<CelMap<'static>, ExecutionError> {
    let read = |text: &str| {
        Some(String::from_utf8_lossy(&decode(&text.replace('+', " ")).ok()?).into_owned())
    };
    let mut lists: HashMap<String, Vec<Box<dyn Val>>> = HashMap::new();
    for pair in this
        .parts()?
        .query
        .as_deref()
        .unwrap_or_default()
        .split('&')
    {
        meter::charge(8)?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        if !pair.is_empty()
            && !pair.contains(';')
            && let (Some(key), Some(value)) = (read(key), read(value))
        {
            let value: Box<dyn Val> = Box::new(CelString::from(value));
            lists.entry(key).or_default().push(value);
        }
    }
    let mut map: HashMap<CelMapKey<'static>, Box<dyn Val>> = HashMap::new();
    for (key, values) in lists {
        map.insert(key.into(), Box::new(CelList::from(values)));
    }
    Ok(map.into())
}
