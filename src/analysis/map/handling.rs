//! What an HTTP route does to a request, other than to pick its backend.

use std::time::Duration;

use serde::Serialize;

use super::conditions::words;
use crate::k8s::{Node, duration};
use crate::mesh::gateway_api;
use crate::text::non_empty;

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Handling {
    /// A redirect or a direct response, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// The status with which the proxy itself answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_redirect: bool,
    /// Rewrites, mirrors and faults, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<String>,
    /// The limit that the proxy puts on the whole request.
    pub timeout: Option<String>,
    /// The limit on each try.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub try_timeout: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub abort: Option<Abort>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rewrite: Option<Rewrite>,
    /// The request headers that it sets or removes, in lower case.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edited_headers: Vec<String>,
    /// A part of the route whose effect the page does not know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown: Option<String>,
    /// The fields of a VirtualService's route that are set. A delegate inherits the others.
    #[serde(skip)]
    written: Vec<String>,
}

/// A fault that answers in place of the backend.
#[derive(Clone, Serialize)]
pub struct Abort {
    status: u16,
    percent: f64,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rewrite {
    /// What stands in place of the part of the path that the match took.
    pub prefix: Option<String>,
    /// What stands in place of the whole path.
    pub path: Option<String>,
    pub authority: Option<String>,
    /// Whether the new path comes from a regex, and so is not worked out.
    pub is_unknown: bool,
}

impl Handling {
    pub fn of_istio(route: Node<'_>) -> Self {
        let mut handling = Self {
            timeout: limit(route.peek("timeout")),
            ..Self::default()
        };
        if route.at("retries.attempts").number().unwrap_or(0.0) > 0.0 {
            handling.try_timeout = limit(route.at("retries.perTryTimeout"));
        }
        for part in route.children() {
            handling.written.push(part.key().to_owned());
            match part.key() {
                "redirect" => handling.redirect(part, status(part.peek("redirectCode"), 301)),
                "directResponse" => {
                    handling.answer = Some(in_words(part));
                    handling.status = Some(status(part.peek("status"), 0));
                }
                "rewrite" => {
                    handling.effects.push(in_words(part));
                    handling.rewrite = Some(Rewrite {
                        prefix: text(part, "uri"),
                        path: None,
                        authority: text(part, "authority"),
                        is_unknown: part.peek("uriRegexRewrite").exists(),
                    });
                }
                "fault" => handling.fault(part),
                "mirror" | "mirrors" => handling.effects.push(in_words(part)),
                _ => {}
            }
        }
        for holder in route.each("route").chain([route]) {
            handling.edit_headers(holder.at("headers.request"));
        }
        handling
    }

    /// Istio makes `backendRequest` the timeout of the whole request, unless the rule has a `retry`.
    pub fn of_gateway_api(rule: Node<'_>) -> Self {
        let mut handling = Self::default();
        let request: Option<String> = limit(rule.at("timeouts.request"));
        let backend_request: Option<String> = limit(rule.at("timeouts.backendRequest"));
        if !rule.peek("retry").exists() {
            handling.timeout = backend_request.or(request);
        } else if rule.at("retry.attempts").number() == Some(0.0) {
            handling.timeout = request;
        } else {
            (handling.timeout, handling.try_timeout) = (request, backend_request);
        }
        for filter in gateway_api::filters(rule) {
            let is_of_backend: bool = filter
                .parent()
                .and_then(Node::parent)
                .is_some_and(|holder| holder.id() != rule.id());
            for part in filter.children() {
                handling.filter(part, is_of_backend);
            }
        }
        let has_backend: bool = rule
            .each("backendRefs")
            .any(|it| it.peek("weight").number() != Some(0.0));
        if !has_backend && !handling.is_redirect {
            handling.status = Some(500);
        }
        handling
    }

    fn filter(&mut self, part: Node<'_>, is_of_backend: bool) {
        match part.key() {
            "type" | "responseHeaderModifier" => {}
            "requestHeaderModifier" => self.edit_headers(part),
            "cors" if !is_of_backend => {}
            "requestMirror" if !is_of_backend => self.effects.push(in_words(part)),
            "requestRedirect" if !is_of_backend => {
                self.redirect(part, status(part.peek("statusCode"), 302))
            }
            "urlRewrite" if !is_of_backend => {
                self.effects.push(in_words(part));
                self.rewrite = Some(Rewrite {
                    prefix: part.at("path.replacePrefixMatch").plain(),
                    path: text(part, "path.replaceFullPath"),
                    authority: text(part, "hostname"),
                    is_unknown: false,
                });
            }
            key => self.unknown = Some(format!("the filter {key}")),
        }
    }

    fn redirect(&mut self, part: Node<'_>, status: u16) {
        (self.answer, self.status) = (Some(in_words(part)), Some(status));
        self.is_redirect = true;
    }

    fn fault(&mut self, part: Node<'_>) {
        self.effects.push(in_words(part));
        if part.at("abort.httpStatus").exists() {
            self.abort = Some(Abort {
                status: status(part.at("abort.httpStatus"), 0),
                percent: part.at("abort.percentage.value").number().unwrap_or(0.0),
            });
        } else if part.peek("abort").exists() {
            self.unknown = Some("a fault that is no HTTP status".to_owned());
        }
    }

    /// Reads `set`, `add` and `remove`, which hold a map, a list of names or a list of entries.
    fn edit_headers(&mut self, edits: Node<'_>) {
        for edit in edits.children().flat_map(Node::children) {
            let name: &str = if edit.is_list_entry() {
                edit.peek_text().unwrap_or(edit.text_at("name"))
            } else {
                edit.key()
            };
            self.edited_headers.push(name.to_ascii_lowercase());
        }
    }

    /// Takes from the route that delegates to it each field that it does not set itself. Returns
    /// the names of those that it took.
    pub fn inherit(&mut self, root: &Self) -> Vec<String> {
        let mut inherited: Vec<String> = Vec::new();
        for field in &root.written {
            if self.written.contains(field) {
                continue;
            }
            match field.as_str() {
                "timeout" => self.timeout.clone_from(&root.timeout),
                "retries" => self.try_timeout.clone_from(&root.try_timeout),
                "rewrite" => self.rewrite.clone_from(&root.rewrite),
                "fault" => {
                    self.abort.clone_from(&root.abort);
                    self.unknown = self.unknown.take().or(root.unknown.clone());
                }
                "headers" => self.edited_headers.extend(root.edited_headers.clone()),
                "directResponse" if !self.is_redirect => {
                    (self.answer, self.status) = (root.answer.clone(), root.status)
                }
                "mirror" | "mirrors" => {}
                _ => continue,
            }
            let start: String = format!("{field} ");
            let effects = root.effects.iter().filter(|it| it.starts_with(&start));
            self.effects.extend(effects.cloned());
            inherited.push(field.clone());
        }
        inherited
    }
}

/// A duration as it is written. Zero means that there is no limit.
fn limit(node: Node<'_>) -> Option<String> {
    node.plain()
        .filter(|text| duration::parse(text) != Some(Duration::ZERO))
}

fn status(node: Node<'_>, default: u16) -> u16 {
    let written: Option<u16> = node.number().map(|number| number as u16);
    written.filter(|code| *code != 0).unwrap_or(default)
}

fn text(holder: Node<'_>, keys: &'static str) -> Option<String> {
    non_empty(holder.text_at(keys)).map(str::to_owned)
}

fn in_words(part: Node<'_>) -> String {
    format!("{} {}", part.key(), words(part))
}
