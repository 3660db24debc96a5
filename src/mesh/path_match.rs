//! Which paths a route's match takes, for Istio's API, the Gateway API and Ingresses alike.

use std::borrow::Cow;

use crate::k8s::Node;

pub enum PathMatch<'a> {
    Any,
    Exact(Cow<'a, str>),
    /// Every path that starts with this text.
    Prefix(&'a str),
    /// This path, and those below it.
    Segments(Cow<'a, str>),
    Regex(&'a str),
}

impl<'a> PathMatch<'a> {
    /// The paths that an entry of a VirtualService's `match` takes.
    pub fn of_istio(one: Node<'a>) -> Self {
        let mut set = one
            .get("uri")
            .entries()
            .filter_map(|it| Some((it.key(), it.text()?)));
        match (set.next(), set.next()) {
            (Some(("exact", path)), None) => Self::Exact(path.into()),
            (Some(("prefix", path)), None) => Self::Prefix(path),
            (Some(("regex", regex)), None) => Self::Regex(regex),
            _ => Self::Any,
        }
    }

    /// The paths that an entry of an HTTPRoute's `matches` takes.
    pub fn of_http(one: Node<'a>) -> Self {
        match (
            one.get("path").get("type").text(),
            one.get("path").get("value").text(),
        ) {
            (Some("Exact"), Some(path)) => Self::Exact(path.into()),
            (Some("PathPrefix") | None, Some(path)) => Self::Segments(path.into()),
            (Some("RegularExpression"), Some(regex)) => Self::Regex(regex),
            _ => Self::Any,
        }
    }

    /// The paths that an entry of a GRPCRoute's `matches` takes.
    pub fn of_grpc(one: Node<'a>) -> Self {
        let text = |key: &'a str| one.get("method").get(key).text();
        match (text("type"), text("service"), text("method")) {
            (Some("Exact") | None, Some(service), Some(method)) => {
                Self::Exact(format!("/{service}/{method}").into())
            }
            (Some("Exact") | None, Some(service), None) => {
                Self::Segments(format!("/{service}").into())
            }
            _ => Self::Any,
        }
    }

    /// The paths that an entry of an Ingress's `paths` takes.
    pub fn of_ingress(one: Node<'a>) -> Self {
        match (
            one.get("pathType").text(),
            one.get("path").text().unwrap_or_default(),
        ) {
            (_, "") => Self::Any,
            (Some("Exact"), path) => Self::Exact(path.into()),
            (Some("Prefix"), path) => Self::Segments(path.into()),
            (_, path) => match path.strip_suffix(".*").or(path.strip_suffix("/*")) {
                Some(prefix) => Self::Prefix(prefix),
                None => Self::Exact(path.into()),
            },
        }
    }

    /// Text with which every path that it takes starts.
    pub fn start(&self) -> Cow<'_, str> {
        match self {
            Self::Any => "".into(),
            Self::Exact(path) | Self::Segments(path) => path.as_ref().into(),
            Self::Prefix(path) => (*path).into(),
            Self::Regex(regex) => literal_start(regex).0.into(),
        }
    }

    /// Whether it takes only `outer` and what is below it by whole segments. In doubt it does not.
    pub fn is_within(&self, outer: &str) -> bool {
        let may_end_there = match self {
            Self::Any | Self::Prefix(_) => false,
            Self::Exact(_) | Self::Segments(_) => true,
            Self::Regex(regex) => {
                matches!(
                    literal_start(regex).1.trim_end_matches('$'),
                    "" | "/?" | "(/.*)?" | "(?:/.*)?"
                )
            }
        };
        self.start()
            .strip_prefix(outer)
            .is_some_and(|rest| rest.starts_with('/') || (rest.is_empty() && may_end_there))
    }
}

/// The text with which all that a regex matches starts, and the rest of the regex.
fn literal_start(regex: &str) -> (String, &str) {
    let (mut start, mut rest) = (String::new(), regex.strip_prefix('^').unwrap_or(regex));
    // An alternative can start anywhere.
    if regex.contains('|') {
        return (start, rest);
    }
    loop {
        let mut chars = rest.chars();
        let literal = match chars.next() {
            Some('\\') => chars.next().filter(|c| "./-".contains(*c)),
            next => next.filter(|c| c.is_ascii_alphanumeric() || "/-_~:@".contains(*c)),
        };
        // RE2 skips an empty quotation or a group of flags, and applies a quantifier after it to
        // what stands before.
        let may_be_left_out = ["?", "*", "{", r"\Q", r"\E", "(?"]
            .iter()
            .any(|it| chars.as_str().starts_with(it))
            && !chars.as_str().starts_with("(?:");
        let Some(literal) = literal.filter(|_| !may_be_left_out) else {
            break;
        };
        start.push(literal);
        rest = chars.as_str();
    }
    (start, rest)
}
