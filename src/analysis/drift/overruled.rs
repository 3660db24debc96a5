//! The values that a team declares and does not get. The cluster shows no trace of them, so they come from the
//! webhook's lists or from the repositories.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::objects::blank;
use super::report::{ConfirmedLoss, ObjectState, ObjectStatus};
use super::scope::Scope;
use crate::admission::{Loss, LostFields};
use crate::analysis::replay::LoopApply;
use crate::cluster::explain;
use crate::cluster::losses::WebhookAccess;
use crate::engine::{Declarations, Writer};
use crate::gitops::{Loop, Loops, PlayedLoop, Running};
use crate::inventory::secrets::is_secret;
use crate::inventory::{ClusterInventory, Repos};
use crate::k8s::{Kind, ObjectId, Resource, kinds, managed_fields};
use crate::policy::{Policy, TeamId};
use crate::source::{Diagnostic, Manifest};

/// How long a loss counts where its loop would not repeat the write, or its attempt could not be read.
const LONGEST: Duration = Duration::from_secs(3600);
const GRACE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Overruled {
    pub of_loops: Vec<ConfirmedLoss>,
    pub notes: Vec<String>,
    /// A sentence for each loser.
    details: BTreeMap<ObjectId, Vec<String>>,
}

impl Overruled {
    pub async fn find(
        policy: &Policy,
        scope: &Scope,
        loops: &Loops,
        repos: Option<&Repos>,
        webhook: &WebhookAccess,
        cluster: &mut ClusterInventory,
    ) -> Self {
        let mut found = Self::default();
        if webhook.is_given() || (repos.is_none() && policy.may_overrule()) {
            let (losses, failures) = webhook.losses(&cluster.reader).await;
            found.of_loops = current(policy, losses, scope, loops);
            for why in failures {
                if webhook.is_given() {
                    cluster.errors.push(Diagnostic::error(why, None));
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
            for ConfirmedLoss {
                loser,
                object,
                lost,
            } in &found.of_loops
            {
                found
                    .details
                    .entry(object.clone())
                    .or_default()
                    .push(detail(&loser.id, lost));
            }
        }
        found
    }

    async fn compare(
        &mut self,
        policy: &Policy,
        scope: &Scope,
        loops: &Loops,
        repos: &Repos,
        cluster: &ClusterInventory,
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
                for (team, manifest) in repos
                    .objects
                    .get(&stored.id)
                    .filter(|_| scope.has(&stored.id.namespace))
                    .into_iter()
                    .flatten()
                {
                    if let Some(lost) = lost_by(policy, loops, *team, manifest, &stored, &schema) {
                        self.details
                            .entry(stored.id.clone())
                            .or_default()
                            .push(detail(&manifest.source.name, &lost));
                    }
                }
            };
            if let Err(error) = cluster.reader.each(kind, visit).await {
                self.notes.push(format!(
                    "overruled values may be missing: {}",
                    explain(&error)
                ));
            }
        }
    }

    /// Keeps `objects` gravest first.
    pub fn mark(&self, policy: &Policy, intent: &Loops, objects: &mut Vec<ObjectState>) {
        let mut details: HashMap<&ObjectId, String> = self
            .details
            .iter()
            .map(|(id, all)| (id, all.join(". ")))
            .collect();
        for object in objects.iter_mut() {
            if let Some(detail) = details
                .remove(&object.id)
                .filter(|_| object.status > ObjectStatus::Differs)
            {
                (object.status, object.detail) = (ObjectStatus::Overruled, Some(detail));
            }
        }
        for (id, detail) in details {
            objects.push(ObjectState {
                status: ObjectStatus::Overruled,
                detail: Some(detail),
                ..blank(policy, id, intent)
            });
        }
        objects.sort_by(|a, b| (a.status, &a.id).cmp(&(b.status, &b.id)));
    }
}

fn detail(loser: &impl Display, lost: &LostFields) -> String {
    format!("{loser} is overruled: {lost}")
}

/// The newest loss of each loop and object, if it still holds.
fn current(
    policy: &Policy,
    mut losses: Vec<Loss>,
    scope: &Scope,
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
    let confirmed = |loss: Loss| {
        let (one, running) = *by_id.get(&loss.loser)?;
        // Anyone can put a loop's marks on a write.
        let is_its_write = one
            .account
            .as_ref()
            .is_none_or(|account| *account == loss.user)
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
        (is_its_write && !is_synced && is_in_scope && is_fresh(&loss, running)).then(|| {
            ConfirmedLoss {
                loser: running.clone(),
                object: loss.object,
                lost: loss.lost,
            }
        })
    };
    let mut all: Vec<ConfirmedLoss> = losses.into_iter().filter_map(confirmed).collect();
    all.dedup_by(|a, b| (&a.loser.id, &a.object) == (&b.loser.id, &b.object));
    all
}

/// The write that puts a loss right may go to another replica, so a loss lapses unless the loop repeats it.
fn is_fresh(loss: &Loss, running: &Running) -> bool {
    let lifetime = running.interval.map_or(LONGEST, |interval| {
        interval.saturating_mul(2).saturating_add(GRACE)
    });
    let age = Duration::from_secs(loss.age_seconds);
    match &loss.attempt {
        Some(attempt) => *attempt == running.attempt && age < lifetime,
        None => age < lifetime.min(LONGEST),
    }
}

/// A custom kind's schema. It is null where the CRD cannot be read, and the kind's defaults are then not known.
async fn schema_of(kind: Kind<'_>, cluster: &ClusterInventory) -> Value {
    if !kind.is_built_in()
        && let Ok(Some(served)) = cluster.reader.find(kind).await
    {
        return cluster.reader.schema(&served).await.unwrap_or_default();
    }
    Value::Null
}

/// What the team would lose if its loop applied the manifest now.
fn lost_by(
    policy: &Policy,
    loops: &Loops,
    team: TeamId,
    manifest: &Manifest,
    stored: &Resource<'_>,
    schema: &Value,
) -> Option<LostFields> {
    let (writer, manifest) = (Writer::Team(team), manifest.tree.to_json());
    let object: Value = stored.json.parse().ok()?;
    let mut lost = None;
    // A repository does not say which of its team's loops applies it, so a loss counts only if each would have one.
    for applier in &loops_of(policy, loops, team, stored) {
        let apply = LoopApply {
            policy,
            id: &stored.id,
            writer,
            applier,
            manifest: &manifest,
            schema,
        };
        lost = Some(LostFields::of(
            &apply.onto(Some(&object), Timestamp::now()).findings,
        )?);
    }
    lost
}

/// The loops through which the team applies the object, as demarc's record or else the loops' inventories say.
fn loops_of(
    policy: &Policy,
    loops: &Loops,
    team: TeamId,
    stored: &Resource<'_>,
) -> Vec<PlayedLoop> {
    let managers = managed_fields::read(stored.json).unwrap_or_default();
    let record = Declarations::read(policy, stored.id.kind(), stored.root(), &managers);
    let recorded = record
        .0
        .iter()
        .filter(|entry| entry.team_id() == Some(team));
    let mut ids: Vec<&ObjectId> = recorded
        .filter_map(|entry| entry.source.as_loop())
        .collect();
    if ids.is_empty() {
        let listed = loops
            .declaring(&stored.id)
            .filter(|one| policy.team_of_loop(one) == Some(team));
        ids.extend(listed.filter_map(|one| one.id.as_ref()));
    }
    if ids.is_empty() {
        return vec![PlayedLoop::of_repository(0)];
    }
    ids.into_iter().cloned().map(PlayedLoop).collect()
}
