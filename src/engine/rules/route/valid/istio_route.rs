//! An `http` route of a VirtualService, but for its headers.

use super::values;
use crate::engine::prelude::*;

/// istiod gives a redirect with any other code no action at all. Zero stands for 301.
const REDIRECT_CODES: [f64; 6] = [0.0, 301.0, 302.0, 303.0, 307.0, 308.0];

/// The limit that istiod sets in every route table.
const MAX_BODY_BYTES: usize = 1 << 20;

const CLAIM_PREFIX: &str = "@request.auth.claims";

pub fn check(scan: &Scan<'_>, route: Node<'_>) {
    route.each("match").for_each(|one| check_match(scan, one));
    check_action(scan, route);

    let (rewrite, redirect) = (route.get("rewrite"), route.get("redirect"));
    let by_regex = rewrite.get("uriRegexRewrite");
    if by_regex.exists() {
        values::regex(
            scan,
            by_regex.get("match"),
            by_regex.get("match").text().or(Some("")),
        );
    }
    let of_rewrite = [
        rewrite.get("uri"),
        rewrite.get("authority"),
        by_regex.get("rewrite"),
    ];
    for node in of_rewrite
        .into_iter()
        .chain(["uri", "authority", "prefixRewrite"].map(|key| redirect.get(key)))
    {
        values::single_line(scan, node, node.text());
    }

    values::positive_duration(scan, route.get("retries").get("backoff"));
    values::positive_duration(scan, route.get("fault").get("delay").get("fixedDelay"));
    values::within(
        scan,
        route.get("fault").get("abort").get("httpStatus"),
        200.0..=599.0,
    );
    for origin in route.get("corsPolicy").each("allowOrigins") {
        if origin.entries().next().is_none() {
            values::report(
                scan,
                origin,
                "this origin is empty. Give it `exact`, `prefix` or `regex`.",
            );
        }
        check_string_match(scan, origin);
    }
}

fn check_action(scan: &Scan<'_>, route: Node<'_>) {
    let (redirect, response) = (route.get("redirect"), route.get("directResponse"));
    if !(route.get("route").has_items()
        || redirect.exists()
        || response.exists()
        || route.get("delegate").exists())
    {
        let cure = "Give it `route`, `redirect` or `directResponse`, as in `directResponse: \
             {status: 410}`.";
        values::report(scan, route, &format!("this route has no action. {cure}"));
    }
    let code = redirect.get("redirectCode");
    if let Some(number) = code
        .number()
        .filter(|number| !REDIRECT_CODES.contains(number))
    {
        values::report(
            scan,
            code,
            &format!("Istio cannot redirect with {number}. Write 301, 302, 303, 307 or 308."),
        );
    }
    values::within(scan, response.get("status"), 200.0..=599.0);
    let body = response.get("body").get("string");
    values::max_bytes(scan, body, body.text(), MAX_BODY_BYTES);
}

fn check_match(scan: &Scan<'_>, one: Node<'_>) {
    let path = one.get("uri").get("regex");
    values::regex(scan, path, path.text());
    let headers = one
        .get("headers")
        .entries()
        .chain(one.get("withoutHeaders").entries());
    for header in headers.clone() {
        values::header_name(scan, header, Some(header.key()));
        check_claim(scan, header);
    }
    for parameter in one.get("queryParams").entries() {
        values::query_name(scan, parameter, Some(parameter.key()));
    }
    let of_request = ["method", "scheme", "authority"].map(|key| one.get(key));
    for matcher in headers
        .chain(one.get("queryParams").entries())
        .chain(of_request)
    {
        // istiod turns the regex `*` into a test for presence, except on a JWT claim.
        if matcher.get("regex").text() != Some("*") || claim_path(matcher.key()).is_some() {
            check_string_match(scan, matcher);
        }
    }
}

/// The steps into a JWT, if the header's name is `@request.auth.claims.a.b` or
/// `@request.auth.claims[a][b]`.
fn claim_path(name: &str) -> Option<std::str::Split<'_, &'static str>> {
    let (prefix, rest) = name.split_at_checked(CLAIM_PREFIX.len())?;
    let (steps, separator) = match rest.strip_prefix('.') {
        Some(steps) => (steps, "."),
        None => (rest.strip_prefix('[')?.strip_suffix(']')?, "]["),
    };
    (prefix.eq_ignore_ascii_case(CLAIM_PREFIX) && !steps.is_empty()).then(|| steps.split(separator))
}

fn check_claim(scan: &Scan<'_>, header: Node<'_>) {
    let Some(mut steps) = claim_path(header.key()) else {
        return;
    };
    if steps.any(str::is_empty) {
        values::report(
            scan,
            header,
            &format!(
                "{} has an empty step. Name each claim.",
                quoted(header.key())
            ),
        );
    }
    if header.entries().next().is_none() {
        values::report(
            scan,
            header,
            "a claim cannot be tested for presence. Write `regex: .*` to match any value.",
        );
    }
}

fn check_string_match(scan: &Scan<'_>, matcher: Node<'_>) {
    let (regex, prefix) = (matcher.get("regex"), matcher.get("prefix"));
    values::regex(scan, regex, regex.text());
    if prefix.text() == Some("") {
        values::report(
            scan,
            prefix,
            "this prefix is empty. Write `regex: .*` to match any value.",
        );
    }
}
