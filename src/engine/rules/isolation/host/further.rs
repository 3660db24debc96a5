//! What an operator takes from a tenant's object, as its integration names it.

use std::collections::HashSet;

use super::{published, references, signed, target_groups};
use crate::engine::prelude::*;
use crate::policy::{Carrier, Input, Steering, Use};

pub fn check(scan: &Scan<'_>, tenancy: Tenancy<'_>) {
    let all = scan.steering();
    if all.is_empty() || is_generated(scan) {
        return;
    }
    let mut reported: HashSet<_> = scan
        .scanned
        .borrow()
        .violations
        .iter()
        .map(|violation| violation.slot)
        .collect();
    // An input's values follow one another, so its causes are looked up once.
    for group in all.chunk_by(|a, b| std::ptr::eq(a.input, b.input)) {
        let mut causes = None;
        for &Steering { input, node } in group {
            let at = if input.usage == Use::Listener && node.is_map() {
                node.get("hostname")
            } else {
                node
            };
            if let Some(problem) = problem(scan, tenancy, input, node)
                && reported.insert(at.id())
            {
                let causes = causes.get_or_insert_with(|| describe_causes(scan, input));
                scan.report(at, problem + causes);
            }
        }
    }
}

/// Whether the object is of a kind that an operator generates, and that operator or the platform
/// writes it. What it was made from has been judged, with its own Exceptions.
fn is_generated(scan: &Scan<'_>) -> bool {
    let (policy, request) = (scan.policy, scan.request);
    let mut integrations = policy.integrations.0.iter();
    let Some(integration) = integrations.find(|it| it.generates(request.kind)) else {
        return false;
    };
    let (user, groups) = request.user();
    let mut subjects = integration.subjects.iter();
    subjects.any(|subject| subject.matches(user, groups))
        || request.identity(policy).teams.contains(&policy.platform)
}

/// What is wrong with a value, and what to write instead.
fn problem(scan: &Scan<'_>, tenancy: Tenancy<'_>, input: &Input, node: Node<'_>) -> Option<String> {
    match input.usage {
        Use::Dns => published::record(tenancy, node.text()?),
        Use::Route => published::route(tenancy, node.text()?, Wanted::PUBLIC),
        Use::WholeRoute => published::route(tenancy, node.text()?, Wanted::WHOLE),
        // A gateway of a kind that the tenant is not granted is the platform's.
        Use::Listener if !tenancy.tenant.may_write(scan.request.kind) => None,
        Use::Listener => published::listener(tenancy, node),
        Use::Certificate => published::certificate(tenancy, node.text()?),
        Use::Subject => signed::subject(tenancy, node.text()?),
        Use::SigningRequest => signed::request(tenancy, node.text()?),
        Use::Namespace => references::namespace(tenancy, node.text()?),
        Use::DottedName => references::dotted_name(tenancy, node.text()?),
        Use::Library => references::library(tenancy, node.text()?),
        Use::Address => references::addresses(tenancy, node.text()?),
        Use::Pods => references::pods(tenancy, node.text()?),
        Use::Login => references::login(tenancy, node.text()?),
        Use::Group => references::group(tenancy, node.text()?),
        Use::TargetGroup => target_groups::judge(tenancy, node.text()?),
        Use::Refused => Some(format!(
            "{} Remove it, or ask {} for an Exception.",
            input.effect,
            tenancy.platform()
        )),
        Use::Gateway | Use::PodMetadata => None,
    }
}

/// A sentence that names the values for which the input counts, if it has a condition.
fn describe_causes(scan: &Scan<'_>, input: &Input) -> String {
    let causes = input.causes(Carrier::Object(scan.object));
    if causes.is_empty() {
        return String::new();
    }
    let settings = listed(causes.into_iter().map(setting));
    format!(" This holds because the object sets {settings}.")
}

fn setting(node: Node<'_>) -> String {
    let value = node.peek_text().unwrap_or_default();
    format!("{} to {}", quoted(node.key()), quoted(value))
}
