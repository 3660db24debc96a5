//! Joins what Git intends, what the cluster stores, and what istiod and its proxies report.

mod declared;
mod loops;
mod losses;
mod managers;
mod objects;
mod overruled;
mod platform;
mod proxies;
mod replayed;
mod replicas;
pub mod report;
mod scope;
mod serving;
mod suspects;

use std::time::Duration;

pub use self::loops::MIN_HASH_LENGTH;
use self::overruled::Overruled;
use self::report::{Mesh, ProxyStatus, Report};
pub use self::scope::NamespaceFilter;
use crate::cluster::Access;
use crate::cluster::istiod::IstiodAccess;
use crate::cluster::losses::WebhookAccess;
use crate::inventory::secrets::without_quotes;
use crate::inventory::{ClusterInventory, Need, Repos};
use crate::policy::Policy;

/// What is read, and how.
pub struct Sources {
    pub access: Access,
    pub only: NamespaceFilter,
    pub lists_secrets: bool,
    /// How to reach istiod. `None` leaves istiod and the proxies out.
    pub istiod: Option<IstiodAccess>,
    pub debounce: Duration,
    pub outside_proxies: bool,
    pub webhook: WebhookAccess,
}

impl Sources {
    pub async fn connect(&self) -> anyhow::Result<ClusterInventory> {
        let mut cluster = ClusterInventory::connect(&self.access, drop).await?;
        cluster.lists_secrets = self.lists_secrets;
        Ok(cluster)
    }

    /// Reads in the order in which a change travels, so that each stage is at least as new as the
    /// one before.
    pub async fn join(
        &self,
        policy: &Policy,
        repos: Option<&Repos>,
        commit: Option<&str>,
    ) -> anyhow::Result<Report> {
        let mut cluster = self.connect().await?;
        cluster.focus(&self.only.0).await;
        let scope: &NamespaceFilter = &self.only;
        let mut intent = cluster.loops().await;
        if repos.is_none() {
            cluster.add_helm_releases(&mut intent).await;
        }
        let overruled =
            Overruled::find(policy, scope, &intent, repos, &self.webhook, &mut cluster).await;
        let mut objects = objects::survey(policy, scope, &intent, repos, &mut cluster).await;
        let loops = loops::states(scope, &intent);
        let commit = commit.and_then(|commit| loops::awaited(commit, &loops, &objects));
        let mesh = if self.istiod.is_some() && cluster.is_confined().await {
            cluster.miss(
                "istiod and the proxies, which --objects-only leaves out",
                Need::Required,
            );
            None
        } else if let Some(access) = &self.istiod {
            let istiod = access.find(&cluster.reader, &policy.root_namespace).await?;
            let lags = replicas::lags(&istiod, &objects, scope, &cluster).await;
            // istiod does not say since when it has held an object, so the whole debounce has to
            // pass from now.
            if lags.iter().any(|lag| matches!(lag, Ok(None))) {
                tokio::time::sleep(self.debounce).await;
            }
            let (replies, pods) = tokio::join!(
                replicas::ask(&istiod, lags),
                proxies::pods(&cluster.reader, scope)
            );
            let proxies = proxies::join(
                policy,
                scope,
                &objects,
                &replies,
                pods?,
                self.outside_proxies,
            );
            let replicas = replies.into_iter().map(|reply| reply.replica).collect();
            let is_rejected = proxies
                .iter()
                .any(|proxy| proxy.status == ProxyStatus::Rejected);
            let suspects = if is_rejected {
                suspects::find(policy, &mut cluster).await
            } else {
                Vec::new()
            };
            Some(Mesh {
                replicas,
                proxies,
                inference: report::INFERENCE,
                suspects,
            })
        } else {
            None
        };
        overruled.mark(
            policy,
            repos.map_or(&intent, |repos| &repos.loops),
            &mut objects,
        );
        if repos.is_none() && objects::may_have_unseen_loop(&intent, &objects) {
            cluster.miss(
                "the loops that apply these objects, for which --repo can stand in",
                Need::Required,
            );
        }
        let unseen = cluster.take_warning();
        let errors = repos
            .into_iter()
            .flat_map(|repos| &repos.errors)
            .chain(&cluster.errors)
            .map(without_quotes)
            .collect();
        let proxies = mesh
            .iter()
            .flat_map(|mesh| &mesh.proxies)
            .map(|it| report::namespace_of(&it.proxy));
        let declared = intent
            .objects()
            .chain(objects.iter().map(|it| &it.id))
            .map(|id| id.namespace.as_str());
        let homes = intent
            .all
            .iter()
            .filter_map(|one| Some(one.revisions.as_ref()?.namespace.as_str()));
        let unmet = scope.unmet(&proxies.chain(declared).chain(homes).collect());
        let unmet = unmet.filter(|_| cluster.sight.is_enough());
        let report = Report::new(
            unmet.into_iter().chain(commit).collect(),
            loops,
            objects,
            mesh,
            errors,
        );
        Ok(Report {
            notes: overruled.notes.into_iter().chain(unseen).collect(),
            overrulings: overruled.of_loops,
            ..report
        })
    }
}
