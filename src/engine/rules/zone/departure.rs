//! What the zone rules let through in a namespace of no zone, so that a tenant which has left the
//! policy can still be cleared away.

use crate::engine::prelude::*;
use crate::gitops::{self, Loop};
use crate::glob::Glob;
use crate::k8s::names::{account_user, service_account};
use crate::policy::Subject;

/// Whether a loop deletes, in a namespace of no zone, an object that it applied. The object's marks
/// can be trusted, since the same rules keep a tenant from changing them there.
pub fn is_pruning(review: &Review<'_>) -> bool {
    let request = review.request;
    if request.operation != Operation::Delete
        || request.namespace.is_empty()
        || !matches!(review.zone, Zone::Unassigned)
    {
        return false;
    }
    let argo_namespace = &review.policy.provenance.argo_namespace;
    let Some(id) = gitops::named_loop(review.old_object().root(), "", argo_namespace) else {
        return false;
    };
    let known = request.facts.and_then(|it| it.loops.named(&id.to_string()));
    match known.and_then(|one| account_of(review.policy, one)) {
        Some(account) => account == request.user().0,
        None => may_be_account_of(review, &id),
    }
}

/// The user as which a Flux loop writes. An Application names none.
pub fn account_of(policy: &Policy, one: &Loop) -> Option<String> {
    let id = one
        .id
        .as_ref()
        .filter(|it| FLUX_LOOPS.contains(&it.kind()))?;
    let (namespace, name) = policy.provenance.default_account(id);
    let own = one.account.clone();
    Some(own.unwrap_or_else(|| account_user(namespace, name)))
}

/// Whether the writer can be a departed tenant's account for a loop whose account is not known.
fn may_be_account_of(review: &Review<'_>, id: &ObjectId) -> bool {
    let request = review.request;
    let Some((home, _)) = service_account(request.user().0) else {
        return false;
    };
    // Where the cache would know the account, there is no such loop.
    let is_watched = request
        .facts
        .is_some_and(|it| it.loop_kinds.contains(&id.kind()));
    home == id.namespace
        && FLUX_LOOPS.contains(&id.kind())
        && review.identity.teams.is_empty()
        && !is_watched
        && !request.kind.is_platform_only()
        && !has_members(review.policy, home)
}

/// Whether a team has an account in the namespace, so that a loop there may be that team's.
fn has_members(policy: &Policy, namespace: &str) -> bool {
    let accounts = Glob::new(&account_user(namespace, "*"));
    policy.members.all.iter().any(|(subject, _)| match subject {
        Subject::User(user) => {
            user.prefix().starts_with("system:") && user.overlap(&accounts).is_some()
        }
        Subject::Group(group) => group.matches(&format!("system:serviceaccounts:{namespace}")),
    })
}

/// Whether the write only lets an object go that is already being deleted, as the removal of a
/// finalizer does.
pub fn is_finalizing(review: &Review<'_>) -> bool {
    if review.request.operation != Operation::Update || !matches!(review.zone, Zone::Unassigned) {
        return false;
    }
    let (old, new) = (review.old_object().root(), review.new_object().root());
    old.at("metadata.deletionTimestamp").exists()
        && ["spec", "metadata.labels", "metadata.annotations"]
            .into_iter()
            .all(|keys| old.at(keys).to_json() == new.at(keys).to_json())
}
