//! What each loop is to be told of its own writes. Anyone can put a loop's marks on a write, so the
//! writer must be the loop's account.

use std::collections::HashSet;

use jiff::Timestamp;

use crate::admission::Notice;
use crate::analysis::drift::report::ConfirmedLoss;
use crate::gitops::{Loop, Loops, Running, argocd};
use crate::inventory::{ClusterInventory, Installed, LoopUsers};
use crate::k8s::names::{account_user, service_account};
use crate::k8s::{ObjectId, kinds};
use crate::policy::{Policy, Zone};

/// How far the API server's clock may be ahead of the exporter's.
const CLOCK_SKEW_SECONDS: i64 = 30;

/// The content of one Event.
pub struct News {
    pub on: Running,
    pub reason: &'static str,
    pub object: ObjectId,
    pub message: String,
}

/// The cluster's loops, and who writes for each.
pub struct Recipients<'p> {
    policy: &'p Policy,
    loops: Loops,
    users: LoopUsers,
}

impl<'p> Recipients<'p> {
    pub async fn read(policy: &'p Policy, cluster: &mut ClusterInventory) -> Self {
        let loops = cluster.loops().await;
        // To find Flux's own flags, each round would have to list every Deployment.
        let installed = Installed::default();
        let users = LoopUsers::read(&cluster.reader, &loops, &installed, &policy.provenance).await;
        Self {
            policy,
            loops,
            users,
        }
    }

    /// The losses first, and then the newest notice of each loop, object and reason.
    pub fn news(&self, losses: &[ConfirmedLoss], mut notices: Vec<Notice>) -> Vec<News> {
        notices.sort_by_key(|notice| notice.age_seconds);
        let of_losses = losses.iter().filter_map(|loss| self.of_loss(loss));
        let of_notices = notices.iter().filter_map(|notice| self.of_notice(notice));
        let mut seen = HashSet::new();
        of_losses
            .chain(of_notices)
            .filter(|it| seen.insert((it.on.uid.clone(), it.object.clone(), it.reason)))
            .collect()
    }

    fn of_loss(&self, loss: &ConfirmedLoss) -> Option<News> {
        let ConfirmedLoss {
            loser,
            user,
            object,
            lost,
            ..
        } = loss;
        let one = self.loops.named(&loser.id.to_string())?;
        // One account makes the diffs of all Applications.
        let is_diff = loser.id.kind() == kinds::ARGO_APPLICATION
            && (self.policy.is_diff_account(user, &[])
                || *user == account_user(&self.policy.provenance.argo_namespace, argocd::ACCOUNT));
        (is_diff || self.writes_as(one, user)).then(|| News {
            on: loser.clone(),
            reason: "Overruled",
            object: object.clone(),
            message: format!(
                "{object} is not as this loop declares it: {lost}. Leave that out of the \
                 manifest, or agree on it with its owner."
            ),
        })
    }

    fn of_notice(&self, notice: &Notice) -> Option<News> {
        let more = (notice.omitted > 0).then(|| format!("And {} more.", notice.omitted));
        let lines = Vec::from_iter(notice.lines.iter().cloned().chain(more));
        let on: Running = self.writer_of(notice)?.running.clone()?;
        if is_of_predecessor(notice.age_seconds, on.created, Timestamp::now()) {
            return None;
        }
        Some(News {
            on,
            reason: notice.reason.into(),
            object: notice.object.clone(),
            message: format!("{}: {}", notice.object, lines.join(" ")),
        })
    }

    fn writer_of(&self, notice: &Notice) -> Option<&Loop> {
        let mut declaring = self
            .loops
            .declaring(&notice.object)
            .filter(|one| self.writes_as(one, &notice.user));
        let Some(marked) = &notice.marked else {
            // Argo CD may track by a label of any key.
            let only = declaring.next()?;
            return declaring.next().is_none().then_some(only);
        };
        let one = self.loops.named(&marked.to_string())?;
        // An account that the loop does not name may be that of other teams' loops too.
        let is_its_object = one.account.is_some()
            || one.inventory.is_none()
            || declaring.any(|it| it.label == one.label);
        (is_its_object && self.writes_as(one, &notice.user)).then_some(one)
    }

    fn writes_as(&self, one: &Loop, user: &str) -> bool {
        if self.users.by_loop.get(&one.label).map(String::as_str) == Some(user) {
            return true;
        }
        // Under Flux's `--default-service-account`, it is some account of the loop's namespace.
        let Some((id, (home, _))) = one.id.as_ref().zip(service_account(user)) else {
            return false;
        };
        one.account.is_none()
            && home == id.namespace
            && matches!(self.policy.zone(home), Zone::Tenant(..))
    }
}

/// Whether a write is older than the loop, and so was made by a deleted one of the same name.
fn is_of_predecessor(age_seconds: u64, created: Option<Timestamp>, now: Timestamp) -> bool {
    let Some(created) = created else {
        return false;
    };
    let loops_age: i64 = now.duration_since(created).as_secs() + CLOCK_SKEW_SECONDS;
    i64::try_from(age_seconds).is_ok_and(|age| age > loops_age)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rebuilt_loop_hears_nothing_of_its_predecessors_writes() {
        let created = "2026-01-01T12:00:00Z".parse().ok();
        let now = "2026-01-01T12:01:00Z".parse().unwrap();
        assert!(is_of_predecessor(400, created, now));
        assert!(!is_of_predecessor(65, created, now));
        assert!(!is_of_predecessor(400, None, now));
    }
}
