//! The values that a team declares and does not get. The cluster shows no trace of them, so they
//! come from the webhook's lists or from the repositories.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;

use super::losses::current;
use super::replayed::{lost_by, schema_of};
use super::report::{ConfirmedLoss, ObjectState, ObjectStatus, blank};
use super::scope::NamespaceFilter;
use crate::admission::LostFields;
use crate::cluster::explain;
use crate::cluster::losses::WebhookAccess;
use crate::gitops::Loops;
use crate::inventory::secrets::is_secret;
use crate::inventory::{ClusterInventory, Need, Repos};
use crate::k8s::{ObjectId, Resource};
use crate::policy::Policy;
use crate::source::Diagnostic;

#[derive(Default)]
pub struct Overruled {
    pub of_loops: Vec<ConfirmedLoss>,
    pub notes: Vec<String>,
    losers: BTreeMap<ObjectId, Losers>,
}

/// Those who are overruled on one object.
#[derive(Default)]
struct Losers {
    teams: BTreeSet<String>,
    /// A sentence for each loop or file.
    details: Vec<String>,
}

impl Losers {
    fn add(&mut self, team: &str, loser: &impl Display, lost: &LostFields) {
        self.teams.insert(team.to_owned());
        self.details.push(format!("{loser} is overruled: {lost}"));
    }

    fn mark(&self, object: &mut ObjectState) {
        object.status = ObjectStatus::Overruled;
        object.detail = Some(self.details.join(". "));
        object.teams.clone_from(&self.teams);
    }
}

impl Overruled {
    pub async fn find(
        policy: &Policy,
        scope: &NamespaceFilter,
        loops: &Loops,
        repos: Option<&Repos>,
        webhook: &WebhookAccess,
        cluster: &mut ClusterInventory,
    ) -> Self {
        let mut found = Self::default();
        if webhook.is_given() || (repos.is_none() && policy.may_overrule()) {
            let (lists, failures) = webhook.lists(&cluster.reader).await;
            found.of_loops = current(policy, lists.conflicts, scope, loops);
            for why in failures {
                if webhook.is_given() {
                    cluster.errors.push(Diagnostic::error(why, None));
                } else if cluster.sight.is_narrowed() {
                    cluster.miss("the values that the webhook has overruled", Need::Optional);
                } else {
                    found.notes.push(format!(
                        "overruled values may be missing: {why}. Give --webhook or --repo."
                    ));
                }
            }
        }
        if let Some(repos) = repos {
            found.compare(policy, scope, loops, repos, cluster).await;
        } else {
            for loss in &found.of_loops {
                let losers = found.losers.entry(loss.object.clone()).or_default();
                losers.add(&loss.team, &loss.loser.id, &loss.lost);
            }
        }
        found
    }

    async fn compare(
        &mut self,
        policy: &Policy,
        scope: &NamespaceFilter,
        loops: &Loops,
        repos: &Repos,
        cluster: &mut ClusterInventory,
    ) {
        let is_contested = |id: &&ObjectId| {
            let is_claimable =
                policy.may_claim(id.kind(), &id.namespace) || policy.settles(id.kind());
            is_claimable && scope.has(&id.namespace) && !is_secret(id)
        };
        for kind in BTreeSet::from_iter(
            repos
                .objects
                .keys()
                .filter(is_contested)
                .map(ObjectId::kind),
        ) {
            let schema = schema_of(kind, cluster).await;
            let visit = |stored: Resource<'_>| {
                let Some(declared) = repos.objects.get(&stored.id) else {
                    return;
                };
                if !scope.has(&stored.id.namespace) {
                    return;
                }
                for (team, manifest) in declared {
                    if let Some(lost) = lost_by(policy, loops, *team, manifest, &stored, &schema) {
                        let losers = self.losers.entry(stored.id.clone()).or_default();
                        losers.add(&policy.team(*team).name, &manifest.source.name, &lost);
                    }
                }
            };
            if let Err(error) = cluster.each_of(kind, Need::Required, visit).await {
                self.notes.push(format!(
                    "overruled values may be missing: {}",
                    explain(&error)
                ));
            }
        }
    }

    /// Marks the overruled objects, and keeps `objects` gravest first.
    pub fn mark(&self, policy: &Policy, intent: &Loops, objects: &mut Vec<ObjectState>) {
        let mut unmarked: HashMap<&ObjectId, &Losers> = self.losers.iter().collect();
        for object in objects.iter_mut() {
            if let Some(losers) = unmarked
                .remove(&object.id)
                .filter(|_| object.status > ObjectStatus::Differs)
            {
                losers.mark(object);
            }
        }
        for (id, losers) in unmarked {
            let mut object = blank(policy, id, intent);
            losers.mark(&mut object);
            objects.push(object);
        }
        objects.sort_by(|a, b| (a.status, &a.id).cmp(&(b.status, &b.id)));
    }
}
