//! What the watches have seen, and the facts that follow. Only the namespaces that changed are
//! worked out again.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use crate::engine::{Facts, Relatives};
use crate::gitops::{self, Loop, Loops};
use crate::inventory::facts::{Summary, contents};
use crate::k8s::ObjectId;
use crate::mesh::relative::{self, Relative};
use crate::policy::Policy;

#[derive(PartialEq)]
pub enum Kept {
    Object(Box<Summary>),
    Loop(Box<Loop>),
}

impl Kept {
    fn relative(&self) -> Option<&Arc<Relative>> {
        match self {
            Self::Object(summary) => summary.relative.as_ref(),
            Self::Loop(_) => None,
        }
    }
}

pub enum WatchEvent {
    Listed(HashMap<ObjectId, Kept>),
    /// The cluster has no such kind.
    Unserved,
    Changed(ObjectId, Option<Kept>),
    Failed(String),
}

#[derive(Default)]
pub struct Stores {
    /// Each kind's objects, or why there are none to trust.
    kinds: HashMap<String, Result<HashMap<ObjectId, Kept>, String>>,
    unserved: HashSet<String>,
    /// The index of the loops, which is dropped when one changes.
    loops: Option<Arc<Loops>>,
    /// Whether `facts` has the relatives as the watches do.
    has_relatives: bool,
    facts: Facts,
    /// The digest of the policy under which `facts` hold. `None` if none of them does.
    built_for: Option<String>,
    changed: HashSet<String>,
}

impl Stores {
    pub fn new(kinds: &BTreeSet<String>) -> Self {
        let unfilled = |kind: &String| (kind.clone(), Err("it is still being filled".to_owned()));
        Self {
            kinds: kinds.iter().map(unfilled).collect(),
            ..Self::default()
        }
    }

    /// Takes in one event of a watch. Most are about a status, and change nothing.
    pub fn apply(&mut self, kind: &str, event: WatchEvent) {
        let Some(store) = self.kinds.get_mut(kind) else {
            return;
        };
        match (event, &mut *store) {
            (WatchEvent::Changed(id, new), Ok(objects)) if objects.get(&id) != new.as_ref() => {
                let old = objects.remove(&id);
                self.has_relatives &=
                    old.as_ref().and_then(Kept::relative) == new.as_ref().and_then(Kept::relative);
                for kept in old.iter().chain(&new) {
                    if let Kept::Loop(one) = kept {
                        self.loops = None;
                        self.changed.extend(
                            one.inventory
                                .iter()
                                .flatten()
                                .map(|id| id.namespace.clone()),
                        );
                    }
                }
                self.changed.insert(id.namespace.clone());
                objects.extend(new.map(|new| (id, new)));
                return;
            }
            (WatchEvent::Listed(objects), _) => {
                self.unserved.remove(kind);
                *store = Ok(objects);
            }
            (WatchEvent::Unserved, store) if store.is_err() || !self.unserved.contains(kind) => {
                self.unserved.insert(kind.to_owned());
                *store = Ok(HashMap::new());
            }
            (WatchEvent::Failed(why), store) if store.as_ref().err() != Some(&why) => {
                tracing::warn!(kind, error = why, "the cluster cache is stale");
                *store = Err(why);
            }
            _ => return,
        }
        (self.built_for, self.loops) = (None, None);
    }

    /// The facts, if they may have changed since the last call.
    pub fn changed_facts(&mut self, policy: &Policy) -> Option<Facts> {
        let is_all = self.built_for.as_ref() != Some(&policy.digest);
        let changed = std::mem::take(&mut self.changed);
        if !is_all && changed.is_empty() {
            return None;
        }
        self.built_for = Some(policy.digest.clone());
        self.facts.stale = self
            .kinds
            .values()
            .filter_map(|store| store.as_ref().err())
            .min()
            .cloned();
        let is_changed = |namespace: &str| is_all || changed.contains(namespace);
        self.facts
            .namespaces
            .retain(|namespace, _| !is_changed(namespace));
        let all = || self.kinds.values().flatten().flatten();
        let loops = self.loops.get_or_insert_with(|| {
            let mut loops = Loops::default();
            for (_, kept) in all() {
                if let Kept::Loop(one) = kept {
                    loops.add(Loop::clone(one));
                }
            }
            Arc::new(loops)
        });
        // Loops are known kind by kind, so that a failed watch of another kind does not hide them.
        let is_listed = |kind: &String| {
            self.kinds.get(kind).is_some_and(Result::is_ok) && !self.unserved.contains(kind)
        };
        self.facts.loop_kinds = gitops::loop_kinds()
            .filter(|kind| is_listed(&kind.to_string()))
            .collect();
        let is_stale = |kind: &String| {
            self.kinds.get(kind).is_some_and(Result::is_err) && !self.unserved.contains(kind)
        };
        self.facts.stale_loop_kinds = gitops::loop_kinds()
            .filter(|kind| is_stale(&kind.to_string()))
            .collect();
        self.facts.loops = loops.clone();
        if is_all || !self.has_relatives {
            let relatives = all().filter_map(|(_, kept)| kept.relative().cloned());
            self.facts.relatives = Arc::new(Relatives::new(policy, relatives));
            let stores = relative::KINDS
                .iter()
                .filter_map(|kind| self.kinds.get(&kind.to_string()));
            self.facts.relatives_stale = stores
                .filter_map(|store| store.as_ref().err())
                .min()
                .cloned();
            self.has_relatives = true;
        }
        if self.facts.stale.is_none() {
            let objects = all().filter_map(|(_, kept)| {
                if let Kept::Object(it) = kept {
                    Some(it.as_ref())
                } else {
                    None
                }
            });
            self.facts
                .namespaces
                .extend(contents(policy, loops, objects, &is_changed));
        }
        Some(self.facts.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::k8s::{Resource, kinds};

    fn scaled(namespace: &str, replicas: u32) -> (ObjectId, Kept) {
        let json =
            serde_json::json!({"metadata": {"namespace": namespace, "name": "web"}, "spec": {"replicas": replicas}})
                .to_string();
        let resource = Resource::stored(kinds::DEPLOYMENT, &json);
        (
            resource.id.clone(),
            Kept::Object(Box::new(Summary::of(&resource))),
        )
    }

    #[test]
    fn a_change_rebuilds_only_its_own_namespace() {
        let policy = crate::policy::load(&["policies".into()], &crate::engine::catalogue())
            .unwrap()
            .policy;
        let mut stores = Stores::new(&["Deployment".to_owned()].into());
        stores.apply(
            "Deployment",
            WatchEvent::Listed([scaled("shop", 1), scaled("payments", 1)].into()),
        );
        let before = stores.changed_facts(&policy).unwrap();
        let mut change = |(id, kept): (ObjectId, Kept), is_there: bool| {
            stores.apply(
                "Deployment",
                WatchEvent::Changed(id, is_there.then_some(kept)),
            );
            stores.changed_facts(&policy)
        };
        assert!(change(scaled("shop", 1), true).is_none());
        let after = change(scaled("shop", 2), true).unwrap();
        assert_eq!(after.namespaces["shop"].workloads[0].0.replicas, 2);
        assert!(Arc::ptr_eq(
            &before.namespaces["payments"],
            &after.namespaces["payments"]
        ));
        assert!(
            !change(scaled("shop", 2), false)
                .unwrap()
                .namespaces
                .contains_key("shop")
        );
    }
}
