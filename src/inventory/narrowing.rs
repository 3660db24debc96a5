//! Lists a kind in a report's own namespaces, where listing it across the cluster is forbidden.

use std::collections::BTreeSet;

use anyhow::Result;
use kube::api::ListParams;

use super::live::ClusterInventory;
use super::sight::{Need, Sight, UNSEEN};
use crate::cluster::{Served, is_forbidden};
use crate::glob::Glob;
use crate::k8s::{Resource, kinds};
use crate::source::Severity;

impl ClusterInventory {
    /// Says that the report is about these namespaces only. An account that may not list Namespaces
    /// finds those behind a wildcard in its context, and in its loops' inventories.
    pub async fn focus(&mut self, globs: &[Glob]) {
        if globs.is_empty() {
            return;
        }
        let mut sight = Sight::of(globs);
        let mut found = BTreeSet::new();
        let add = |it: Resource<'_>| {
            if sight.is_wanted(&it.id.name) {
                found.insert(it.id.name);
            }
        };
        let all = Served::core(kinds::NAMESPACE);
        let listing = self.reader.list(&all, ListParams::default(), true, add);
        if listing.await.is_ok() {
            sight.namespaces = found;
            sight.knows_every_namespace = true;
        }
        sight.learn(self.reader.client.default_namespace());
        self.sight = sight;
    }

    /// Lists a kind across the cluster, or else in each of the report's namespaces. `need` says
    /// whether the report is incomplete where that is forbidden too.
    pub(super) async fn list(
        &mut self,
        served: &Served,
        params: ListParams,
        only_metadata: bool,
        need: Need,
        mut each: impl FnMut(Resource<'_>),
    ) -> Result<()> {
        let whole = self
            .reader
            .list(served, params.clone(), only_metadata, &mut each);
        match whole.await {
            Err(error) if self.sight.can_narrow() && is_forbidden(&error) => {}
            listing => return listing,
        }
        let kind = served.kind();
        self.sight.narrow(kind);
        let mut outcome = Ok(());
        for namespace in self.sight.namespaces.clone() {
            let listing = if kind == kinds::NAMESPACE {
                self.reader.get(served, &namespace, &mut each).await
            } else if served.is_namespaced {
                let params = params.clone();
                self.reader
                    .list_in(Some(&namespace), served, params, only_metadata, &mut each)
                    .await
            } else {
                break;
            };
            match listing {
                Ok(()) => self.sight.enter(&namespace),
                Err(error) if !is_forbidden(&error) => outcome = Err(error),
                Err(_) if need == Need::Required => self.sight.forbid(kind, &namespace),
                Err(_) => {}
            }
        }
        self.restate_unseen();
        outcome
    }

    /// Whether the report is about some namespaces, and the account may not list the others' pods.
    pub async fn is_confined(&mut self) -> bool {
        let is_confined =
            self.sight.can_narrow() && self.reader.forbids(&Served::core(kinds::POD)).await;
        if is_confined {
            self.sight.narrow(kinds::POD);
            self.restate_unseen();
        }
        is_confined
    }

    /// Adds to the line on what the account could not see, if there is one.
    pub fn miss(&mut self, what: &str, need: Need) {
        self.sight.miss(what, need);
        self.restate_unseen();
    }

    /// Takes that line out of the errors, if it is only a warning.
    pub fn take_warning(&mut self) -> Option<String> {
        let position = self
            .errors
            .iter()
            .position(|it| it.code == Some(UNSEEN) && it.severity == Severity::Warning)?;
        Some(self.errors.remove(position).message)
    }

    fn restate_unseen(&mut self) {
        self.errors.retain(|error| error.code != Some(UNSEEN));
        self.errors.extend(self.sight.diagnostic());
    }
}
