//! All that a policy says of one tenant.

use anyhow::Context;

use super::audience::{Audience, reaches};
use crate::glob::Glob;
use crate::k8s::kinds;
use crate::k8s::names::account_user;
use crate::policy::{
    Claim, CustomRule, Exception, Matcher, Mode, Policy, Reach, Settings, Subject, Team, Tenant,
    Zone,
};
use crate::text::{quoted, suggestion};

pub struct TenantSummary<'p> {
    pub audience: Audience<'p>,
    pub team: &'p Team,
    pub tenant: &'p Tenant,
    pub subjects: Vec<&'p Subject>,
    /// The claims that it owns, and those that can apply in its namespaces.
    pub claims: Vec<&'p Claim>,
    /// The Exceptions that its own writes can use.
    pub exceptions: Vec<&'p Exception>,
    pub rules: Vec<(&'p CustomRule, Mode)>,
    pub settings: Vec<&'p Settings>,
}

/// Finds a tenant by its name, or by one of its namespaces.
pub fn find<'p>(policy: &'p Policy, name: &str) -> anyhow::Result<(&'p Team, &'p Tenant)> {
    let tenant = |team: &'p Team| Some((team, team.tenant.as_ref()?));
    let tenants = policy.teams().iter().filter_map(tenant);
    let names = tenants.map(|(team, _)| team.name.as_str());
    let found = policy
        .team_named(name)
        .and_then(tenant)
        .or_else(|| tenant(policy.zone_team(name)?));
    found.with_context(|| {
        format!(
            "unknown tenant {}. {}",
            quoted(name),
            suggestion(name, names)
        )
    })
}

impl<'p> TenantSummary<'p> {
    pub fn of(policy: &'p Policy, team: &'p Team, tenant: &'p Tenant) -> Self {
        let subjects = Vec::from_iter(
            policy
                .members
                .all
                .iter()
                .filter(|(_, id)| *id == team.id)
                .map(|(it, _)| it),
        );
        let claims = policy
            .claims
            .documents
            .iter()
            .filter(|claim| !claim.is_off());
        let audience = Audience::tenant(policy, team, tenant);
        let zone = Zone::Tenant(team, tenant);
        let rules = policy
            .custom_rules(zone)
            .filter(|(rule, set)| set.mode != Mode::Off && reaches(&rule.objects, tenant));
        Self {
            claims: claims.filter(|claim| audience.sees_claim(claim)).collect(),
            exceptions: policy
                .exceptions
                .written()
                .filter(|it| can_use(it, team, &subjects))
                .collect(),
            rules: rules
                .map(|(rule, settings)| (rule, settings.mode))
                .collect(),
            settings: settings(policy, zone).collect(),
            subjects,
            audience,
            team,
            tenant,
        }
    }
}

/// The settings of the built-in rules about content.
pub fn settings<'p>(policy: &'p Policy, zone: Zone<'p>) -> impl Iterator<Item = &'p Settings> {
    policy
        .settings(zone)
        .iter()
        .filter(|it| it.rule.reach == Reach::Content && !it.rule.summary.is_empty())
}

/// The teams that a `match` may reach. Names without a wildcard are looked up, so that most
/// documents cost no scan of the tenants.
pub fn candidates<'p>(policy: &'p Policy, objects: &Matcher) -> Vec<&'p Team> {
    let is_of_namespaces =
        objects.namespaces.is_empty() && objects.kinds == [kinds::NAMESPACE.name];
    let globs = if is_of_namespaces {
        &objects.names
    } else {
        &objects.namespaces
    };
    if globs.is_empty() || !globs.iter().all(Glob::is_literal) {
        return policy.teams().iter().collect();
    }
    let mut teams = Vec::from_iter(
        globs
            .iter()
            .filter_map(|glob| policy.zone_team(glob.as_str())),
    );
    teams.sort_by_key(|team| team.id);
    teams.dedup_by_key(|team| team.id);
    teams
}

/// Whether the writes of a tenant with these subjects can use the Exception.
pub fn can_use(exception: &Exception, team: &Team, subjects: &[&Subject]) -> bool {
    team.tenant
        .as_ref()
        .filter(|tenant| reaches(&exception.objects, tenant))
        .is_some_and(|tenant| {
            let accounts = tenant
                .namespaces
                .iter()
                .map(|it| Subject::User(Glob::new(&account_user(it.as_str(), "*"))));
            exception.may_be_for(
                team.id,
                &Vec::from_iter(subjects.iter().copied().cloned().chain(accounts)),
            )
        })
}
