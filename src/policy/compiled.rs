//! The compiled policy: immutable and indexed, so that a decision scans no tenants.

use std::collections::HashMap;

use super::claim_index::Claims;
use super::custom_rule::CustomRule;
use super::exception::Exceptions;
use super::format::Mode;
use super::hosts::HostOwners;
use super::identity::{Identity, Role, Subject, Subjects};
use super::integration::Integrations;
use super::provenance::{Provenance, is_stamp};
use super::settings::Settings;
use super::team::{Team, TeamId, Zone};
use super::tenant::Tenant;
use crate::gitops::Loop;
use crate::glob::{Glob, GlobIndex};
use crate::k8s::names::{implied_groups, service_account};
use crate::k8s::{Kind, pattern};
use crate::mesh::data_plane::{DataPlane, MODE_LABEL};
use crate::text::listed;

/// The annotation that says which team declares which fields of an object.
pub const DECLARED: &str = "demarc.dev/declared";
/// An annotation that asks demarc to forget what the named team has declared or holds. It is never
/// stored.
pub const RELEASE: &str = "demarc.dev/release";

pub struct Policy {
    /// The name of the Mesh.
    pub name: String,
    /// The digest of the documents, so that comments, layout and the split into files do not change
    /// it.
    pub digest: String,
    /// The policy's files that hold nothing but white space and `---`.
    pub blank_files: Vec<String>,
    /// The ceiling on every mode. The modes of `settings` and `claims` already keep to it.
    pub mode: Mode,
    /// The subjects whose writes are never refused or restored.
    pub break_glass: Vec<Subject>,
    pub root_namespace: String,
    pub cluster_domain: String,
    pub trust_domain: String,
    pub provenance: Provenance,
    pub platform: TeamId,
    pub platform_namespaces: Vec<Glob>,
    /// Sets of labels, any of which puts a namespace in the mesh.
    pub enrollment: Vec<Vec<(String, Glob)>>,
    /// Whether the Mesh has `unclaimed: precedence`.
    pub settles_unclaimed: bool,
    pub diff_accounts: Vec<Subject>,
    pub controllers: Subjects<Role>,
    pub members: Subjects<TeamId>,
    pub hosts: HostOwners,
    pub exceptions: Exceptions,
    pub integrations: Integrations,
    pub claims: Claims,
    /// The Rule documents. Their settings come last, in this order.
    pub rules: Vec<CustomRule>,
    pub teams: Vec<Team>,
    pub team_ids: HashMap<String, TeamId>,
    pub namespaces: GlobIndex<TeamId>,
    /// The Mesh's settings, in the order of the rule catalogue.
    pub settings: Vec<Settings>,
}

impl Policy {
    #[expect(
        clippy::indexing_slicing,
        reason = "only this policy makes its ids, and it has at least one team"
    )]
    pub fn team(&self, id: TeamId) -> &Team {
        &self.teams[id.0]
    }

    pub fn teams(&self) -> &[Team] {
        &self.teams
    }

    /// The kind, name and file of each document but the Mesh.
    pub fn documents(&self) -> impl Iterator<Item = (&'static str, &str, &str)> {
        let teams = self.teams().iter().map(|it| {
            (
                if it.tenant.is_some() {
                    "Tenant"
                } else {
                    "Authority"
                },
                &it.name,
                &it.location,
            )
        });
        let claims = self
            .claims
            .documents
            .iter()
            .filter_map(|it| Some(("Claim", &it.name, it.location.as_ref()?)));
        let exceptions = self
            .exceptions
            .written()
            .map(|it| ("Exception", &it.name, &it.location));
        let rules = self.rules.iter().map(|it| ("Rule", &it.name, &it.location));
        teams
            .chain(claims)
            .chain(exceptions)
            .chain(rules)
            .map(|(kind, name, at)| (kind, name.as_str(), at.file.as_str()))
    }

    /// The kinds that its integrations and Rule documents read.
    pub fn further_kinds(&self) -> impl Iterator<Item = Kind<'_>> {
        self.integrations.kinds().chain(
            self.rules
                .iter()
                .flat_map(|rule| &rule.objects.kinds)
                .map(|it| Kind::parse(it)),
        )
    }

    /// Each Rule document, with its settings in a zone.
    pub fn custom_rules<'p>(
        &'p self,
        zone: Zone<'p>,
    ) -> impl Iterator<Item = (&'p CustomRule, &'p Settings)> {
        let settings = self.settings(zone);
        self.rules.iter().zip(
            settings
                .iter()
                .skip(settings.len().saturating_sub(self.rules.len())),
        )
    }

    pub fn team_named(&self, name: &str) -> Option<&Team> {
        self.team_ids.get(name).map(|id| self.team(*id))
    }

    pub fn platform(&self) -> &Team {
        self.team(self.platform)
    }

    pub fn zone(&self, namespace: &str) -> Zone<'_> {
        match self.namespaces.first(namespace).map(|id| self.team(*id)) {
            Some(team) => team
                .tenant
                .as_ref()
                .map_or(Zone::Platform, |tenant| Zone::Tenant(team, tenant)),
            None => Zone::Unassigned,
        }
    }

    /// The team whose zone a namespace is in.
    pub fn zone_team(&self, namespace: &str) -> Option<&Team> {
        match self.zone(namespace) {
            Zone::Tenant(team, _) => Some(team),
            Zone::Platform => Some(self.platform()),
            Zone::Unassigned => None,
        }
    }

    /// The name of the team that answers for what is in a namespace, or in none.
    pub fn zone_owner(&self, namespace: &str) -> &str {
        let team = self
            .zone_team(namespace)
            .or(namespace.is_empty().then(|| self.platform()));
        team.map_or("(no zone)", |team| &team.name)
    }

    /// The highest of these teams.
    pub fn highest<'t>(&self, teams: impl IntoIterator<Item = &'t TeamId>) -> Option<&Team> {
        teams
            .into_iter()
            .map(|id| self.team(*id))
            .min_by_key(|team| team.rank)
    }

    /// Whether a name ends like a Service's, or is a wildcard that could match one.
    pub fn is_service_name(&self, name: &str) -> bool {
        ["svc", self.cluster_domain.as_str(), "clusterset.local"]
            .into_iter()
            .any(|domain| {
                let is_below = name
                    .strip_suffix(domain)
                    .is_some_and(|rest| rest.ends_with('.'));
                // Istio reads `*x` as any name that ends in x.
                is_below
                    || name
                        .rsplit_once('*')
                        .is_some_and(|(_, end)| domain.ends_with(end))
            })
    }

    /// The `enrollment` sets that a namespace with these labels carries.
    pub fn enrollments<'v>(
        &self,
        label: impl Fn(&str) -> Option<&'v str>,
    ) -> impl Iterator<Item = &Vec<(String, Glob)>> {
        let is_carried =
            move |(key, glob): &(String, Glob)| label(key).is_some_and(|value| glob.matches(value));
        self.enrollment
            .iter()
            .filter(move |set| set.iter().all(&is_carried))
    }

    /// Whether a set of `enrollment` puts a namespace in this mode. A mesh with no `enrollment` is
    /// taken to have sidecars.
    pub fn enrols(&self, mode: DataPlane) -> bool {
        let is_ambient = |set: &Vec<(String, Glob)>| {
            set.iter()
                .any(|(key, value)| key == MODE_LABEL && value.matches("ambient"))
        };
        match mode {
            DataPlane::Ambient => self.enrollment.iter().any(is_ambient),
            DataPlane::Sidecar => {
                self.enrollment.is_empty() || !self.enrollment.iter().all(is_ambient)
            }
        }
    }

    pub fn describe_enrollment(&self) -> String {
        let describe = |set: &Vec<(String, Glob)>| {
            listed(set.iter().map(|(key, value)| format!("{key}: {value}")))
        };
        listed(
            self.enrollment
                .iter()
                .map(|set| format!("`{{{}}}`", describe(set))),
        )
    }

    /// Each rule's settings for objects in `zone`, in the order of the catalogue.
    pub fn settings<'p>(&'p self, zone: Zone<'p>) -> &'p [Settings] {
        match zone {
            Zone::Tenant(
                _,
                Tenant {
                    settings: Some(own),
                    ..
                },
            ) => own,
            _ => &self.settings,
        }
    }

    fn all_settings(&mut self) -> impl Iterator<Item = &mut Settings> {
        let of_tenants = self
            .teams
            .iter_mut()
            .filter_map(|team| team.tenant.as_mut()?.settings.as_mut())
            .flatten();
        self.settings.iter_mut().chain(of_tenants)
    }

    /// Gives each rule and claim the mode that is set for it, or the Mesh's if that is lower.
    pub(super) fn resolve_modes(&mut self) {
        let ceiling: Mode = self.mode;
        for settings in self.all_settings() {
            settings.mode = settings.own_mode.min(ceiling);
        }
        self.claims.resolve_modes(&self.settings, ceiling);
    }

    /// Makes this the policy of a rollout's last stage: the Mesh's `mode` is `enforce`, and no `"*"`
    /// holds a rule below its default. `raise` gives a rule's mode from that one, unless it is off.
    /// With `claims`, every claim is enforced too.
    pub fn enforce(&mut self, raise: impl Fn(&Settings, Mode) -> Mode, claims: bool) {
        self.mode = Mode::Enforce;
        for settings in self.all_settings().filter(|it| it.own_mode != Mode::Off) {
            let mut mode: Mode = settings.own_mode;
            if settings.is_set_for_all {
                mode = mode.max(settings.rule.mode);
            }
            settings.own_mode = raise(settings, mode);
        }
        let documents = self.claims.documents.iter_mut();
        for mode in documents.filter_map(|claim| claim.own_mode.as_mut()) {
            if claims && *mode != Mode::Off {
                *mode = Mode::Enforce;
            }
        }
        self.resolve_modes();
    }

    pub fn has_authority(&self, teams: &[TeamId]) -> bool {
        teams.iter().any(|id| self.team(*id).tenant.is_none())
    }

    /// The teams of a user who is known only by name, as a loop's service account is.
    pub fn teams_of(&self, user: &str) -> Vec<TeamId> {
        self.identify(
            user,
            &implied_groups(user)
                .iter()
                .map(String::as_str)
                .collect::<Vec<_>>(),
        )
        .teams
    }

    pub fn identify(&self, user: &str, groups: &[&str]) -> Identity {
        let mut teams: Vec<TeamId> = self.members.matching(user, groups).collect();
        // The strictest role wins, so that a wide glob under `controllers` does not free the
        // autoscaler.
        let controller = self.controllers.matching(user, groups).max();
        // A controller that a team names is an ordinary writer. The autoscaler is named only to
        // give it a Claim.
        let controller = controller.filter(|role| teams.is_empty() || *role == Role::Autoscaler);
        if let Some(Zone::Tenant(team, _)) =
            service_account(user).map(|(namespace, _)| self.zone(namespace))
        {
            teams.push(team.id);
        }
        teams.sort_unstable();
        teams.dedup();
        Identity {
            role: controller.unwrap_or(Role::Writer),
            teams,
        }
    }

    /// The highest team that a loop acts as.
    pub fn team_of_loop(&self, one: &Loop) -> Option<TeamId> {
        let team = match &one.team {
            Some(name) => self.team_named(name),
            None => self.highest(&self.teams_of(one.account.as_ref()?)),
        };
        Some(team?.id)
    }

    pub fn stamps(&self, kind: Kind<'_>) -> bool {
        self.provenance.stamps && kind.is_mesh()
    }

    pub fn is_diff_account(&self, user: &str, groups: &[&str]) -> bool {
        self.diff_accounts
            .iter()
            .any(|subject| subject.matches(user, groups))
    }

    /// Whether no claim covers the value at these keys from the root. Some annotations are demarc's
    /// own.
    pub fn is_free(&self, kind: Kind<'_>, keys: &[&str]) -> bool {
        match keys {
            ["metadata", "annotations", DECLARED] => self.settles_unclaimed || self.claims.has_held,
            ["metadata", "annotations", key] if is_stamp(key) => self.stamps(kind),
            _ => pattern::is_free(kind, keys),
        }
    }
}
