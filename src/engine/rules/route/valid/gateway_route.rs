//! A rule of an HTTPRoute or GRPCRoute, but for its headers. istiod validates none of it, so only
//! the CRD's schema does.

use super::values;
use crate::engine::prelude::*;

pub fn check(scan: &Scan<'_>, rule: Node<'_>) {
    rule.each("matches").for_each(|one| check_match(scan, one));
    for filter in gateway_api::filters(rule) {
        for path in ["urlRewrite", "requestRedirect"].map(|key| filter.get(key).get("path")) {
            for node in ["replaceFullPath", "replacePrefixMatch"].map(|key| path.get(key)) {
                values::single_line(scan, node, node.text());
            }
        }
    }
    values::positive_duration(scan, rule.get("retry").get("backoff"));
}

fn is_regex(matcher: Node<'_>) -> bool {
    matcher.get("type").text() == Some("RegularExpression")
}

fn check_match(scan: &Scan<'_>, one: Node<'_>) {
    let path = one.get("path");
    if is_regex(path) {
        values::regex(scan, path.get("value"), path.get("value").text());
    }
    for matcher in one
        .each("headers")
        .chain(one.each("queryParams"))
        .filter(|matcher| is_regex(*matcher))
    {
        // istiod turns the regex `*` into a test for presence.
        values::regex(
            scan,
            matcher.get("value"),
            matcher.get("value").text().filter(|text| *text != "*"),
        );
    }
    let method = one.get("method");
    if scan.request.kind == GRPC_ROUTE && is_regex(method) {
        // istiod joins the two into one regex of the path.
        let service = method.get("service").text().unwrap_or("[^/]+");
        values::regex(
            scan,
            method,
            Some(&format!(
                "/{service}/{}",
                method.get("method").text().unwrap_or(".+")
            )),
        );
    }
}
