//! Who writes a stored object. Kubernetes keeps no user, so each is worked out from what the
//! cluster does keep.

mod real_writer;

use std::collections::HashMap;

pub use self::real_writer::{Evidence, NamedWriter, RealWriter, User};
use crate::engine::{self, AUTOSCALERS_MANAGER, Act};
use crate::gitops::{self, Loop, Loops, argocd, flux, helm};
use crate::inventory::{ClusterInventory, Installed, LoopUsers};
use crate::k8s::managed_fields::{self, Manager};
use crate::k8s::{FieldSet, Kind, Resource, kinds, pattern};
use crate::policy::{AUTOSCALER, Integration, Integrations, Policy};
use crate::text::non_empty;

/// The field managers of the control plane and of istiod, to which no rule applies.
const CONTROLLERS: [&str; 7] = [
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubelet",
    "pilot-discovery",
    "istio.io/gateway-controller",
    "istio.io/mesh-controller",
];

pub struct Writers {
    pub loops: Loops,
    pub installed: Installed,
    pub loop_users: LoopUsers,
    /// The integrations whose operators are installed or listed in the policy, each with its users.
    pub operators: Vec<(Integration, Vec<String>)>,
    named: Vec<NamedWriter>,
    /// A cache of the operator for each kind of owner and object, since to search the rights is
    /// slow.
    inferred: std::cell::RefCell<HashMap<[String; 2], Option<String>>>,
}

impl Writers {
    pub async fn read(
        cluster: &ClusterInventory,
        loops: Loops,
        policy: &Policy,
        named: &[NamedWriter],
    ) -> Self {
        let installed = Installed::read(cluster).await;
        let loop_users =
            LoopUsers::read(&cluster.reader, &loops, &installed, &policy.provenance).await;
        let mut operators = Vec::new();
        for integration in Integrations::built_in(&engine::catalogue()).0 {
            let listed = policy.integrations.named(&integration.name);
            let mut users = Vec::from_iter(
                installed
                    .users_of(&integration)
                    .into_iter()
                    .map(str::to_owned),
            );
            if users.is_empty() {
                users.extend(listed.unwrap_or(&integration).users().map(str::to_owned));
            }
            if listed.is_some() || installed.has(&integration) {
                operators.push((integration, users));
            }
        }
        Self {
            loops,
            installed,
            loop_users,
            operators,
            named: named.to_vec(),
            inferred: Default::default(),
        }
    }

    /// The object's writers: first those that declare it, then those that only add to it.
    /// Controllers are left out.
    pub fn of(&self, resource: &Resource<'_>) -> Vec<RealWriter> {
        let mut managers = managed_fields::read(resource.json).unwrap_or_default();
        let is_controllers = managers
            .iter()
            .any(|it| it.is_of_object() && CONTROLLERS.contains(&it.manager.as_str()));
        let mut writers = self.loops_of(resource, &mut managers);
        // A copy of istiod's Deployment names the Gateway too, but is the work of whoever made it.
        let is_copy = resource.id.kind() == kinds::DEPLOYMENT
            && resource.has_gateway_owner()
            && resource.root().controlling_owner().is_none()
            && !is_controllers;
        let is_generated = writers.is_empty() && resource.controller().is_some() && !is_copy;
        if is_generated {
            writers.extend(self.owner_of(resource, &mut managers));
        } else if let (true, Some((namespace, release))) =
            (writers.is_empty(), helm::release(resource.root()))
        {
            let fields = take(&mut managers, |it| {
                it.manager == "helm" || gitops::has_tracking_mark(&it.fields())
            });
            writers.push(RealWriter {
                fields,
                ..self.untold(Evidence::Helm, &namespace, &release)
            });
        }
        managers.retain(|it| {
            !CONTROLLERS.contains(&it.manager.as_str())
                || (it.is_scaler() && it.manager == AUTOSCALERS_MANAGER)
        });
        // Whoever has set the most is taken for the author.
        managers.sort_by_cached_key(|it| {
            (
                it.is_scaler(),
                std::cmp::Reverse(
                    serde_json::to_string(&it.fields_v1).map_or(0, |json| json.len()),
                ),
            )
        });
        // An operator that has restored or adopted an object is not its author.
        let mut lacks_author = writers.is_empty() && !is_generated;
        for manager in &managers {
            let is_author = lacks_author
                && manager.is_of_object()
                && self.operator_called(&manager.manager).is_none();
            lacks_author &= !is_author;
            writers.extend(self.manager_of(resource, manager, is_author));
        }
        if lacks_author && !is_controllers && !gitops::is_generated(resource.root()) {
            writers.insert(
                0,
                self.untold(Evidence::Manager, &resource.id.namespace, "unrecorded"),
            );
        }
        writers
    }

    /// The users of the operators whose field manager has too common a name to tell them by.
    pub fn nameless_operators(&self) -> impl Iterator<Item = User> {
        let nameless = self
            .operators
            .iter()
            .filter(|(integration, _)| integration.field_managers.is_empty());
        nameless
            .flat_map(|(_, users)| users)
            .map(|user| User::new(user, &[]))
    }

    fn untold(&self, evidence: Evidence, namespace: &str, name: &str) -> RealWriter {
        let key = format!(
            "{}/{}/{name}",
            evidence.into_str(),
            non_empty(namespace).unwrap_or("-")
        );
        RealWriter {
            evidence,
            user: self
                .named
                .iter()
                .find(|named| named.keys.matches(&key))
                .map(|named| named.user.clone()),
            key,
            loop_label: None,
            is_operator: false,
            acts: &[Act::Edit],
            field_manager: String::new(),
            fields: None,
        }
    }

    fn loops_of(&self, resource: &Resource<'_>, managers: &mut Vec<Manager>) -> Vec<RealWriter> {
        let mut loops: Vec<&Loop> = self
            .loops
            .declaring(&resource.id)
            .filter(|one| !one.may_be_elsewhere)
            .collect();
        if loops.is_empty() && resource.controller().is_none() {
            loops.extend(
                self.loops
                    .labelled(resource.root())
                    .filter(|one| one.inventory.is_none()),
            );
        }
        if loops.is_empty() {
            return Vec::new();
        }
        let fields = take(managers, |it| {
            gitops::is_loops_manager(&it.manager) || gitops::has_tracking_mark(&it.fields())
        });
        loops
            .into_iter()
            .filter_map(|one| self.loop_writer(one, fields.clone()))
            .collect()
    }

    /// The controller of the object's owner. `None` where the owner is kept by Kubernetes or
    /// istiod.
    fn owner_of(&self, resource: &Resource<'_>, managers: &mut Vec<Manager>) -> Option<RealWriter> {
        let is_owners = |it: &Manager| it.fields().at(&["metadata", "ownerReferences"]).is_some();
        let is_controllers = managers
            .iter()
            .any(|it| is_owners(it) && CONTROLLERS.contains(&it.manager.as_str()));
        take(managers, is_owners);
        let reference = resource.root().controlling_owner()?;
        let owner = Kind::of(reference.text_at("apiVersion"), reference.text_at("kind"));
        if is_controllers {
            return None;
        }
        let writer = self.untold(Evidence::Owner, &resource.id.namespace, &owner.to_string());
        let user = self
            .operator_of(owner, resource.id.kind())
            .map(|user| User::new(&user, &[]))
            .or(writer.user);
        // An integration's own cases say whether its operator edits what it has made.
        let is_integration = self.integration_of(owner).is_some();
        let acts: &[Act] = if is_integration || is_made_anew(resource) {
            &[Act::Create]
        } else {
            &[Act::Create, Act::Edit]
        };
        Some(RealWriter {
            user,
            is_operator: true,
            acts,
            ..writer
        })
    }

    fn loop_writer(&self, one: &Loop, fields: Option<FieldSet>) -> Option<RealWriter> {
        let id = &one.running.as_ref()?.id;
        let field_manager = match id.kind() {
            kinds::FLUX_KUSTOMIZATION => flux::MANAGER,
            kinds::FLUX_HELM_RELEASE => flux::HELM_MANAGER,
            _ => argocd::MANAGER,
        };
        let writer = self.untold(Evidence::Loop, &id.namespace, &id.name);
        let user = self
            .loop_users
            .by_loop
            .get(&one.label)
            .map(|user| User::new(user, &[]))
            .or(writer.user);
        Some(RealWriter {
            user,
            loop_label: Some(one.label.clone()),
            field_manager: field_manager.to_owned(),
            fields,
            ..writer
        })
    }

    fn integration_of(&self, owner: Kind<'_>) -> Option<&(Integration, Vec<String>)> {
        self.operators
            .iter()
            .find(|(it, _)| it.owners.iter().any(|own| Kind::parse(own) == owner))
    }

    fn operator_of(&self, owner: Kind<'_>, kind: Kind<'_>) -> Option<String> {
        self.inferred
            .borrow_mut()
            .entry([owner, kind].map(|it| it.to_string()))
            .or_insert_with(|| self.infer_operator(owner, kind))
            .clone()
    }

    /// The user that makes objects of `kind` for this kind of owner, by its integration or its
    /// rights.
    fn infer_operator(&self, owner: Kind<'_>, kind: Kind<'_>) -> Option<String> {
        let by_rights = self.installed.operators(owner, kind);
        if let Some((_, users)) = self.integration_of(owner) {
            return users
                .iter()
                .find(|user| by_rights.contains(user.as_str()))
                .or(users.first())
                .cloned();
        }
        by_rights
            .first()
            .filter(|_| by_rights.len() == 1 && !owner.is_known())
            .map(ToString::to_string)
    }

    fn operator_called(&self, manager: &str) -> Option<&str> {
        match self
            .operators
            .iter()
            .find(|(it, _)| it.field_managers.iter().any(|glob| glob.matches(manager)))
        {
            Some((_, users)) => users.first().map(String::as_str),
            None => (manager == AUTOSCALERS_MANAGER).then_some(AUTOSCALER),
        }
    }

    /// A field manager as a writer. `None` if it has set nothing that a rule or claim could be
    /// about.
    fn manager_of(
        &self,
        resource: &Resource<'_>,
        manager: &Manager,
        is_author: bool,
    ) -> Option<RealWriter> {
        let kind = resource.id.kind();
        let all = manager.fields();
        let has_finalizer = all.at(&["metadata", "finalizers"]).is_some();
        let fields = all.without(&|keys| pattern::is_free(kind, keys) || is_stamp(keys));
        if fields.is_empty() && !has_finalizer && !is_author {
            return None;
        }
        let operator = self.operator_called(&manager.manager);
        let acts: &[Act] = match is_author {
            false => &[Act::Touch],
            true if is_made_anew(resource) => &[Act::Create],
            true => &[Act::Edit],
        };
        let writer = self.untold(Evidence::Manager, &resource.id.namespace, &manager.manager);
        Some(RealWriter {
            user: operator.map(|user| User::new(user, &[])).or(writer.user),
            is_operator: operator.is_some(),
            acts,
            field_manager: manager.manager.clone(),
            fields: Some(fields),
            ..writer
        })
    }
}

/// Whether its writer replaces it, and never edits it.
fn is_made_anew(resource: &Resource<'_>) -> bool {
    [kinds::POD, kinds::JOB].contains(&resource.id.kind())
}

/// Removes the managers that are picked, and returns their fields.
fn take(managers: &mut Vec<Manager>, is_picked: impl Fn(&Manager) -> bool) -> Option<FieldSet> {
    let picked = Vec::from_iter(
        managers
            .extract_if(.., |it| is_picked(it))
            .map(|it| it.fields()),
    );
    (!picked.is_empty()).then(|| FieldSet::union(&picked))
}

fn is_stamp(keys: &[&str]) -> bool {
    matches!(keys, [_, "annotations", key] if key.starts_with("demarc.dev/"))
}
