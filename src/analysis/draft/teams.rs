//! Which namespaces are tenants', and which team each writer is of.

use std::collections::BTreeSet;

use super::{Draft, Footprint, PLATFORM, TenantDraft};
use crate::analysis::writers::Writers;
use crate::gitops;
use crate::k8s::names::service_account;
use crate::k8s::{Kind, ObjectId, Resource, kinds};
use crate::mesh::waypoint;
use crate::policy::PLATFORM_WORKLOADS;
use crate::text::{listed, quoted};

/// An account that may create one of these in every namespace is an operator's.
const OPERATED: [Kind; 8] = [
    kinds::VIRTUAL_SERVICE,
    kinds::AUTHORIZATION_POLICY,
    kinds::HTTP_ROUTE,
    kinds::SERVICE,
    kinds::DEPLOYMENT,
    kinds::STATEFUL_SET,
    kinds::POD,
    kinds::NAMESPACE,
];

/// The namespace in which the manual installs demarc. It can exist before demarc runs there.
const USUAL_HOME: &str = "demarc-system";

impl Draft {
    pub(super) fn add_footprints(&mut self, resource: &Resource<'_>, writers: &Writers) {
        let namespace = &resource.id.namespace;
        let kind = resource.id.kind();
        if kind.is_mesh() {
            self.with_mesh_objects.insert(namespace.clone());
            if has_undeclared_owner(resource, writers) {
                self.of_untold.insert(namespace.clone());
            }
        }
        // A tenant needs no grant for a waypoint of its own.
        let is_waypoint = kind == kinds::GATEWAY && waypoint::is_plain(resource.root());
        for writer in writers
            .of(resource)
            .into_iter()
            .filter(|writer| !writer.is_operator)
        {
            let user = writer.user.as_ref().map(|user| user.name.clone());
            if let Some(tenant) = self
                .tenants
                .get_mut(namespace)
                .filter(|_| kind.is_platform_only() && !is_waypoint)
                && writer.is_author()
            {
                tenant.authored.insert((kind.to_string(), user.clone()));
            }
            if user.is_none() && writer.is_author() && kind != kinds::NAMESPACE {
                self.of_untold.insert(namespace.clone());
            }
            if let Some(footprint) = user.map(|user| self.footprints.entry(user).or_default()) {
                footprint.namespaces.insert(namespace.clone());
                if writer.is_author() && (kind.is_mesh() || PLATFORM_WORKLOADS.contains(&kind)) {
                    footprint.guarded.insert(namespace.clone());
                }
            }
        }
    }

    /// Every account of a tenant's namespace acts as that tenant, and is refused in all others. So
    /// no Tenant gets a namespace in which demarc, an operator or a GitOps tool runs. Nor does one
    /// get an unused `default`.
    pub(super) fn settle_zones(&mut self, writers: &Writers) {
        let installed = &writers.installed;
        let of_integrations = writers
            .operators
            .iter()
            .flat_map(|(it, _)| installed.users_of(it));
        let running = BTreeSet::from_iter(
            installed
                .programs
                .iter()
                .map(|program| program.user.as_str()),
        );
        let others = running.into_iter().filter(|user| {
            OPERATED
                .iter()
                .any(|kind| installed.may_create(user, *kind))
        });
        let of_flux = gitops::loop_kinds()
            .filter_map(|kind| installed.flux(kind))
            .map(|it| it.user.as_str());
        let mut homes = BTreeSet::from_iter(
            of_integrations
                .chain(of_flux)
                .filter_map(service_account)
                .map(|it| it.0),
        );
        homes.insert(USUAL_HOME);
        homes.extend(installed.own_namespaces.iter().map(String::as_str));
        if !writers.loops.all.is_empty() {
            homes.extend(gitops::TOOLS.iter().filter_map(|tool| tool.namespace));
            homes.extend(writers.loop_users.argo_namespace.as_deref());
        }
        let mut operators = Vec::new();
        for (namespace, name) in others.filter_map(service_account) {
            if self.tenants.contains_key(namespace) && homes.insert(namespace) {
                operators.push(format!("{namespace}/{name}"));
            }
        }
        if !operators.is_empty() {
            self.doubts.insert(format!(
                "No Tenant is drafted where an account runs with rights in every namespace: {}. \
                 If a team works there, move that operator out or narrow its rights, and add \
                 the Tenant.",
                listed(operators)
            ));
        }
        for home in homes {
            if self.tenants.remove(home).is_some() && self.with_mesh_objects.contains(home) {
                self.platform_namespaces.insert(home.to_owned());
            }
        }
        let is_used = self.with_mesh_objects.contains("default")
            || self
                .tenants
                .get("default")
                .is_some_and(|it| !it.served.is_empty() || !it.egress.is_empty());
        if !is_used && !self.labels.contains_key("default") {
            self.tenants.remove("default");
        }
    }

    /// Adds each loop's inventory to its user's footprint.
    pub(super) fn add_loops(&mut self, writers: &Writers) {
        let mut unnamed = Vec::new();
        for one in writers.loops.all.iter().filter(|one| !one.may_be_elsewhere) {
            let user = writers.loop_users.by_loop.get(&one.label);
            if let Some(user) = user {
                let namespaces = one
                    .inventory
                    .iter()
                    .flatten()
                    .map(|id| id.namespace.clone());
                self.footprints
                    .entry(user.clone())
                    .or_default()
                    .namespaces
                    .extend(namespaces);
            }
            if user.is_none_or(|user| is_of_controller(user, writers)) {
                unnamed.push(quoted(&one.label));
            }
        }
        if unnamed.len() > 1 {
            let doubt =
                "have no service account of their own, so their writes cannot be told apart.";
            self.doubts.insert(format!("{} {doubt}", listed(unnamed)));
        }
    }

    /// Whether the user writes what only the platform may, or is a GitOps controller's own.
    pub(super) fn is_platforms(
        &self,
        user: &str,
        footprint: &Footprint,
        writers: &Writers,
    ) -> bool {
        let mut guarded = footprint.guarded.iter();
        guarded.any(|it| it.is_empty() || self.platform_namespaces.contains(it))
            || is_of_controller(user, writers)
    }

    /// The tenant whose namespaces hold the user's account, or else all that it writes.
    fn tenant_of(&mut self, user: &str, footprint: &Footprint) -> Option<&mut TenantDraft> {
        let home = service_account(user).map(|(namespace, _)| namespace);
        let is_home = |tenant: &TenantDraft| home.is_some_and(|it| tenant.namespaces.contains(it));
        let has_home = self.tenants.values().any(is_home);
        let written = &footprint.namespaces;
        self.tenants.values_mut().find(|tenant| {
            if has_home {
                is_home(tenant)
            } else {
                !written.is_empty() && written.is_subset(&tenant.namespaces)
            }
        })
    }

    /// A user that keeps to one tenant's namespaces is that tenant's, and one that writes in the
    /// platform zone is the platform's. Any other is an Authority of its own.
    pub(super) fn settle_teams(&mut self, writers: &Writers) {
        for (user, footprint) in std::mem::take(&mut self.footprints) {
            if !is_of_controller(&user, writers)
                && let Some(tenant) = self.tenant_of(&user, &footprint)
            {
                tenant.users.insert(user);
                continue;
            }
            let is_platforms = self.is_platforms(&user, &footprint, writers);
            let account = service_account(&user);
            let name = account
                .map_or(user.as_str(), |(_, name)| name)
                .to_lowercase();
            let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            let authority = if is_platforms {
                PLATFORM
            } else {
                name.trim_matches('-')
            };
            self.authorities
                .entry(authority.to_owned())
                .or_default()
                .insert(user);
        }
        self.grant_kinds();
    }

    /// A tenant gets the platform-only kinds that it writes, or may be writing, today.
    fn grant_kinds(&mut self) {
        for tenant in self.tenants.values_mut() {
            let is_own = |user: &Option<String>| {
                user.as_ref().is_none_or(|user| tenant.users.contains(user))
            };
            tenant.kinds.extend(
                tenant
                    .authored
                    .iter()
                    .filter(|(_, user)| is_own(user))
                    .map(|(kind, _)| kind.clone()),
            );
        }
    }
}

/// Whether an operator made the object at the request of someone other than a loop.
fn has_undeclared_owner(resource: &Resource<'_>, writers: &Writers) -> bool {
    let Some(owner) = resource.root().controlling_owner() else {
        return false;
    };
    let kind = Kind::of(owner.text_at("apiVersion"), owner.text_at("kind"));
    let id = ObjectId::new(kind, &resource.id.namespace, owner.text_at("name"));
    writers.loops.declaring(&id).next().is_none()
}

/// Whether it is the own account of Flux's or Argo CD's controller.
fn is_of_controller(user: &str, writers: &Writers) -> bool {
    let names = [
        gitops::flux::MANAGER,
        gitops::flux::HELM_MANAGER,
        gitops::argocd::ACCOUNT,
    ];
    service_account(user).is_some_and(|(_, name)| names.contains(&name))
        || gitops::loop_kinds()
            .filter_map(|kind| writers.installed.flux(kind))
            .any(|it| it.user == user)
}
