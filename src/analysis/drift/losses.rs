//! Which of the losses in the webhook's lists still hold.

use std::collections::HashMap;
use std::time::Duration;

use super::report::ConfirmedLoss;
use super::scope::NamespaceFilter;
use crate::admission::Loss;
use crate::gitops::{Loop, Loops, Running};
use crate::k8s::names::service_account;
use crate::k8s::{ObjectId, kinds};
use crate::policy::Policy;

/// How long a loss counts where its loop would not repeat the write, or its attempt could not be
/// read.
const LONGEST: Duration = Duration::from_secs(3600);

const GRACE: Duration = Duration::from_secs(60);

/// The newest loss of each loop and object, if it still holds.
pub fn current(
    policy: &Policy,
    mut losses: Vec<Loss>,
    scope: &NamespaceFilter,
    loops: &Loops,
) -> Vec<ConfirmedLoss> {
    let running = loops
        .all
        .iter()
        .filter_map(|one| Some((one, one.running.as_ref()?)));
    let by_id: HashMap<&ObjectId, (&Loop, &Running)> = running.map(|it| (&it.1.id, it)).collect();
    losses.sort_by(|a, b| {
        (&a.loser, &a.object, a.age_seconds).cmp(&(&b.loser, &b.object, b.age_seconds))
    });
    let mut all: Vec<ConfirmedLoss> = losses
        .into_iter()
        .filter_map(|loss| confirmed(policy, scope, loops, &by_id, loss))
        .collect();
    all.dedup_by(|a, b| (&a.loser.id, &a.object) == (&b.loser.id, &b.object));
    all
}

/// The write that puts a loss right may go to another replica or, if it changes nothing, to none.
/// So a loss lapses unless the loop repeats it.
fn is_fresh(loss: &Loss, running: &Running) -> bool {
    let lifetime = running.interval.map_or(LONGEST, |interval| {
        interval.saturating_mul(2).saturating_add(GRACE)
    });
    let age = Duration::from_secs(loss.age_seconds);
    match &loss.attempt {
        Some(attempt) => {
            attempt.manifests == running.attempt.manifests
                && !running.attempt.has_passed_again_since(attempt)
                && age < lifetime
        }
        None => age < lifetime.min(LONGEST),
    }
}

/// The loss with its loop, if that loop really made the write and still loses.
fn confirmed(
    policy: &Policy,
    scope: &NamespaceFilter,
    loops: &Loops,
    by_id: &HashMap<&ObjectId, (&Loop, &Running)>,
    loss: Loss,
) -> Option<ConfirmedLoss> {
    let (one, running) = *by_id.get(&loss.loser)?;
    // Anyone can put a loop's marks on a write.
    let is_its_account: bool = match &one.account {
        Some(account) => *account == loss.user,
        None => service_account(&loss.user).is_some(),
    };
    let is_its_write = is_its_account
        && (one.inventory.is_none()
            || loops
                .declaring(&loss.object)
                .any(|it| it.label == one.label));
    let is_in_scope = scope.has(&loss.object.namespace) || scope.has(&loss.loser.namespace);
    // Its own diff says that it no longer loses.
    let is_synced = loss.loser.kind() == kinds::ARGO_APPLICATION
        && !policy.diff_accounts.is_empty()
        && one
            .revisions
            .as_ref()
            .is_some_and(|it| it.applied.is_some());
    (is_its_write && !is_synced && is_in_scope && is_fresh(&loss, running)).then(|| ConfirmedLoss {
        loser: running.clone(),
        user: loss.user,
        team: loss.team,
        object: loss.object,
        lost: loss.lost,
    })
}
