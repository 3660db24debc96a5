//! The condition under which the API server does not call demarc for a write that changes nothing.
//!
//! A loop dry-runs every object at every interval. Without this condition that is nearly all that
//! demarc would be asked, and its outage would stop loops that have nothing to do.

mod namesakes;
mod patches;
mod teams;
mod writers;

use std::collections::BTreeSet;

use serde_json::json;

use super::conditions::any;
use super::scope::{MAX_ALTERNATIVES, MESH, WebhookScope};
use super::selection::where_matched;
use crate::admission::Phase;
use crate::k8s::{Kind, kinds};
use crate::policy::{Aspect, Claim, Matcher, Mode, Policy};

/// The name of the condition.
pub const CHANGED: &str = "changed";

/// The bytes that a list of teams may take. A configuration holds up to four copies and three for
/// repair, and `kubectl apply` keeps all of it in an annotation of at most 256 KiB.
const ROOM: usize = 32 << 10;
const ROOM_FOR_REPAIR: usize = 4 << 10;

/// CEL for [`crate::k8s::unchanged::is_unchanged`]. The limits on sizes keep it within the API
/// server's limit of cost, past which the write would fail. The status comes first, since most
/// writes in a cluster change only that.
const IS_UNCHANGED: &str = "request.operation == \"UPDATE\" \
    && object.size() <= 32 && object.size() == oldObject.size() \
    && object.?status == oldObject.?status \
    && object.all(k, k in [\"status\", \"metadata\"] || object[?k] == oldObject[?k]) \
    && oldObject.metadata.all(k, k in object.metadata || k == \"creationTimestamp\") \
    && object.metadata.all(k, k in [\"managedFields\", \"creationTimestamp\"] \
    || object.metadata[?k] == oldObject.metadata[?k]) \
    && object.metadata.?managedFields.orValue([]).size() <= 16 \
    && object.metadata.?managedFields.orValue([]).size() == oldObject.metadata.?managedFields.orValue([]).size() \
    && object.metadata.?managedFields.orValue([]).all(n, oldObject.metadata.managedFields.exists(o, \
    [\"manager\", \"operation\", \"subresource\", \"apiVersion\", \"fieldsType\", \"fieldsV1\"].all(k, n[?k] == o[?k])))";

/// CEL that is false for a write that changes nothing, and that demarc would neither patch nor
/// refuse. It is `None` where every write is to be reviewed.
pub fn condition(policy: &Policy, scope: &WebhookScope, phase: Phase) -> Option<String> {
    let is_mesh: bool = scope.name == MESH;
    let room: usize = if scope.is_for_repair() {
        ROOM_FOR_REPAIR
    } else {
        ROOM
    };
    let needs_review: String = match phase {
        Phase::Mutate => patches::may_be_patched(policy, is_mesh, room),
        // The warn stage is there to show each loop what `enforce` will say to it.
        Phase::Validate if policy.claims.zone.iter().any(is_on_trial) => return None,
        Phase::Validate => any([
            format!("!{}", writers::may_write_here(policy, is_mesh, room)),
            is_judged_by_writer(policy),
        ]),
    };
    Some(any([format!("!({IS_UNCHANGED})"), needs_review]))
}

/// Whether the claim warns an unchanged write of what its writer's first edit will meet.
fn is_on_trial(claim: &Claim) -> bool {
    claim.mode(Aspect::Fields) == Mode::Warn
}

/// CEL for the objects on which the answer depends on who writes, whatever is written. No audit of
/// the stored objects can stand in for those reviews.
fn is_judged_by_writer(policy: &Policy) -> String {
    let claims = policy.claims.documents.iter().filter(|it| is_on_trial(it));
    let rules = policy.rules.iter().filter(|rule| {
        let mut validations = rule.validations.iter();
        validations.any(|it| rule.reads_writer(it))
    });
    is_matched(
        claims
            .map(|claim| &claim.objects)
            .chain(rules.map(|rule| &rule.objects)),
    )
}

/// CEL that holds for all that the matchers match, and perhaps for more.
fn is_matched<'a>(matchers: impl IntoIterator<Item = &'a Matcher>) -> String {
    let mut by_kind: BTreeSet<String> = BTreeSet::new();
    let mut by_name: BTreeSet<String> = BTreeSet::new();
    for matcher in matchers {
        let named: Vec<Kind<'_>> = matcher.kinds.iter().map(|it| Kind::parse(it)).collect();
        let is_of_kind: String = is_of_kinds(&named);
        // A Namespace is matched whatever `namespaces` says, and so is the widest case.
        let widest: Kind<'_> = match named.first() {
            Some(kind) if !named.contains(&kinds::NAMESPACE) => *kind,
            _ => kinds::NAMESPACE,
        };
        by_name.insert(format!(
            "{is_of_kind} && {}",
            where_matched(matcher, widest)
        ));
        by_kind.insert(is_of_kind);
    }
    any(if by_name.len() <= MAX_ALTERNATIVES {
        by_name
    } else {
        by_kind
    })
}

/// CEL for a write of one of these kinds, or of any if there are none. A Scale may be of any kind.
fn is_of_kinds(kinds: &[Kind<'_>]) -> String {
    if kinds.is_empty() {
        return "true".to_owned();
    }
    let names: BTreeSet<&str> = kinds.iter().map(|it| it.name).chain(["Scale"]).collect();
    format!("request.kind.kind in {}", json!(names))
}
