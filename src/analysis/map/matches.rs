//! Which requests a route takes.

use serde::Serialize;

use super::conditions::Conditions;
use crate::k8s::{Kind, Node, kinds};
use crate::mesh::path_match::PathMatch;
use crate::mesh::virtual_service::resolve_gateway;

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
    /// The path starts with this text, and what else the match asks of it is not for this audience.
    Withheld,
}

#[derive(Clone, Serialize)]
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
    #[serde(flatten)]
    pub conditions: Conditions,
    /// The gateways to which the match is confined.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gateways: Vec<String>,
}

impl RouteMatch {
    pub fn of_path(path: &PathMatch<'_>) -> Self {
        let (path_type, text): (PathType, &str) = match path {
            PathMatch::Any => (PathType::Any, ""),
            PathMatch::Regex(text @ ".*") => (PathType::Any, text),
            PathMatch::Exact(text) => (PathType::Exact, text),
            PathMatch::Prefix(text) => (PathType::Prefix, text),
            PathMatch::Segments(text) => (PathType::Segments, text),
            PathMatch::Regex(text) => (PathType::Regex, text),
        };
        let start = matches!(path, PathMatch::Regex(_)).then(|| path.start().into_owned());
        Self {
            path_type,
            path: text.to_owned(),
            start,
            ignores_case: false,
            conditions: Conditions::default(),
            gateways: Vec::new(),
        }
    }

    pub fn path_match(&self) -> PathMatch<'_> {
        match self.path_type {
            PathType::Any => PathMatch::Any,
            PathType::Exact => PathMatch::Exact(self.path.as_str().into()),
            PathType::Prefix | PathType::Withheld => PathMatch::Prefix(&self.path),
            PathType::Segments => PathMatch::Segments(self.path.as_str().into()),
            PathType::Regex => PathMatch::Regex(&self.path),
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
        Self {
            conditions: Conditions::of_istio(one),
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
        Self {
            conditions: Conditions::of_gateway_api(one, is_in_path),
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
