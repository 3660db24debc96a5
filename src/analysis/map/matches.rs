//! Which requests a route takes.

use serde::Serialize;

use crate::k8s::{Kind, Node, kinds};
use crate::mesh::path_match::PathMatch;
use crate::mesh::virtual_service::resolve_gateway;
use crate::text::clipped;

/// How a match compares a request's path.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum PathType {
    /// It takes every path.
    Any,
    /// The path is this text.
    Exact,
    /// The path starts with this text.
    Prefix,
    /// The path starts with these whole segments.
    Segments,
    /// The path matches this regular expression.
    Regex,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RouteMatch {
    pub path_type: PathType,
    pub path: String,
    /// For a regex, the text with which every path that it takes starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignores_case: bool,
    /// What else must hold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<String>,
    /// The gateways to which the match is confined.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gateways: Vec<String>,
}

impl RouteMatch {
    pub fn of_path(path: &PathMatch<'_>) -> Self {
        let (path_type, text): (PathType, &str) = match path {
            PathMatch::Any | PathMatch::Regex(".*") => (PathType::Any, ""),
            PathMatch::Exact(text) => (PathType::Exact, text),
            PathMatch::Prefix(text) => (PathType::Prefix, text),
            PathMatch::Segments(text) => (PathType::Segments, text),
            PathMatch::Regex(text) => (PathType::Regex, text),
        };
        let start = (path_type == PathType::Regex).then(|| path.start().into_owned());
        Self {
            path_type,
            path: text.to_owned(),
            start,
            ignores_case: false,
            conditions: Vec::new(),
            gateways: Vec::new(),
        }
    }

    /// The matches of a route. A route with none has one that takes everything.
    pub fn all_of(kind: Kind<'_>, route: Node<'_>, namespace: &str) -> Vec<Self> {
        let mut all: Vec<Self> = if kind == kinds::VIRTUAL_SERVICE {
            route
                .each("match")
                .map(|one| Self::of_istio(one, namespace))
                .collect()
        } else {
            route
                .each("matches")
                .map(|one| Self::of_gateway_api(kind, one))
                .collect()
        };
        if all.is_empty() {
            // That is the Gateway API's default, by which the route is ranked.
            let every_path = if kind == kinds::HTTP_ROUTE {
                PathMatch::Segments("/".into())
            } else {
                PathMatch::Any
            };
            all.push(Self::of_path(&every_path));
        }
        all
    }

    fn of_istio(one: Node<'_>, namespace: &str) -> Self {
        let mut conditions = Vec::new();
        for part in one.children() {
            match part.key() {
                "uri" | "name" | "gateways" | "ignoreUriCase" | "statPrefix" => {}
                "headers" | "withoutHeaders" | "queryParams" | "sourceLabels" => {
                    conditions.extend(
                        part.children()
                            .map(|it| format!("{} {} {}", part.key(), it.key(), words(it))),
                    );
                }
                key => conditions.push(format!("{key} {}", words(part))),
            }
        }
        Self {
            conditions,
            ignores_case: one.peek("ignoreUriCase").is_true(),
            gateways: one
                .each("gateways")
                .filter_map(Node::text)
                .map(|it| gateway_name(it, namespace))
                .collect(),
            ..Self::of_path(&PathMatch::of_istio(one))
        }
    }

    fn of_gateway_api(kind: Kind<'_>, one: Node<'_>) -> Self {
        let written = if kind == kinds::GRPC_ROUTE {
            PathMatch::of_grpc(one)
        } else {
            PathMatch::of_http(one)
        };
        let path = match written {
            PathMatch::Any if kind == kinds::HTTP_ROUTE => PathMatch::Segments("/".into()),
            path => path,
        };
        let is_in_path = kind == kinds::GRPC_ROUTE && !matches!(path, PathMatch::Any);
        let method = one.peek("method");
        let mut conditions = Vec::from_iter(
            (method.exists() && !is_in_path).then(|| format!("method {}", words(method))),
        );
        for list in ["headers", "queryParams"] {
            conditions.extend(one.each(list).map(|it| {
                let test = if it.text_at("type") == "RegularExpression" {
                    "regex"
                } else {
                    "exact"
                };
                format!(
                    "{list} {} {test} {}",
                    it.text_at("name"),
                    words(it.peek("value"))
                )
            }));
        }
        Self {
            conditions,
            ..Self::of_path(&path)
        }
    }
}

/// A gateway's full name: `mesh`, or `NAMESPACE/NAME`.
pub fn gateway_name(written: &str, here: &str) -> String {
    let (namespace, name) = resolve_gateway(written, here);
    if written == "mesh" {
        written.to_owned()
    } else {
        format!("{namespace}/{name}")
    }
}

/// A small part of a spec, in the API's own words and of bounded length.
pub fn words(node: Node<'_>) -> String {
    let text = if node.is_map() {
        Vec::from_iter(
            node.children()
                .map(|child| format!("{} {}", child.key(), words(child))),
        )
        .join(", ")
    } else if node.is_list() {
        Vec::from_iter(node.children().map(words)).join(" or ")
    } else {
        node.plain().unwrap_or_default()
    };
    clipped(&text, 300).into_owned()
}
