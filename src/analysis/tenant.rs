//! All that a policy says of one tenant.

use anyhow::Context;

use crate::glob::Glob;
use crate::k8s::names::account_user;
use crate::k8s::{Kind, kinds};
use crate::policy::{
    Claim, CustomRule, Exception, Matcher, Mode, Policy, Reach, Settings, Subject, Team, Tenant, Zone,
};
use crate::text::{quoted, suggestion};

pub struct Summary<'p> {
    pub policy: &'p Policy,
    pub team: &'p Team,
    pub tenant: &'p Tenant,
    /// Those that it owns, and those that can apply in its namespaces.
    pub claims: Vec<&'p Claim>,
    /// Those that its own writes can use.
    pub exceptions: Vec<&'p Exception>,
    pub rules: Vec<(&'p CustomRule, Mode)>,
    /// Of the built-in rules about content.
    pub settings: Vec<&'p Settings>,
}

/// By its name, or by one of its namespaces.
pub fn find<'p>(policy: &'p Policy, name: &str) -> anyhow::Result<(&'p Team, &'p Tenant)> {
    let tenant = |team: &'p Team| Some((team, team.tenant.as_ref()?));
    let hint = || suggestion(name, policy.teams().iter().filter_map(tenant).map(|(team, _)| team.name.as_str()));
    let found = policy.team_named(name).and_then(tenant).or_else(|| tenant(policy.zone_team(name)?));
    found.with_context(|| format!("unknown tenant {}. {}", quoted(name), hint()))
}

impl<'p> Summary<'p> {
    pub fn of(policy: &'p Policy, team: &'p Team, tenant: &'p Tenant) -> Self {
        let meets = |globs: &[Glob]| {
            globs.is_empty() || globs.iter().any(|glob| tenant.namespaces.iter().any(|own| own.overlap(glob).is_some()))
        };
        let reaches = |objects: &Matcher| {
            let is_here = |kind: Kind<'_>| {
                if kind == kinds::NAMESPACE { meets(&objects.names) } else { !kind.is_cluster_scoped() }
            };
            meets(&objects.namespaces)
                && (objects.kinds.is_empty() || objects.kinds.iter().any(|it| is_here(Kind::parse(it))))
        };
        let named = policy.members.all.iter().filter(|(_, id)| *id == team.id).map(|(subject, _)| subject.clone());
        let accounts = tenant.namespaces.iter().map(|it| Subject::User(Glob::new(&account_user(it.as_str(), "*"))));
        let subjects = Vec::from_iter(named.chain(accounts));
        let is_for_it =
            |exception: &&Exception| reaches(&exception.objects) && exception.may_be_for(team.id, &subjects);
        let claims = policy.claims.documents.iter().filter(|claim| claim.mode != Some(Mode::Off));
        let zone = Zone::Tenant(team, tenant);
        let rules = policy.custom_rules(zone).filter(|(rule, set)| set.mode != Mode::Off && reaches(&rule.objects));
        let built_in =
            policy.settings(zone).iter().filter(|it| it.rule.reach == Reach::Content && !it.rule.summary.is_empty());
        Self {
            claims: claims.filter(|claim| claim.owner == team.id || reaches(&claim.objects)).collect(),
            exceptions: policy.exceptions.written().filter(is_for_it).collect(),
            rules: rules.map(|(rule, settings)| (rule, settings.mode)).collect(),
            settings: built_in.collect(),
            policy,
            team,
            tenant,
        }
    }
}
