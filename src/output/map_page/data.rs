//! What the page's script reads: the map, the mesh by namespace, and the policy in words.

mod claims;
mod concerned;
mod objects;

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use serde::Serialize;

use self::claims::{ClaimView, Step};
use self::concerned::{Tenants, is_kept, tenants};
use self::objects::{EntryDetails, KindView};
use crate::analysis::map::traffic::Traffic;
use crate::analysis::map::{Map, MappedLoop, NamespaceView};
use crate::analysis::tenant::{can_use, settings};
use crate::glob::Glob;
use crate::output::words;
use crate::policy::{CustomRule, Exception, Mode, Policy, Subject, Team, TeamId, Zone};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Data<'a> {
    #[serde(flatten)]
    map: &'a Map<'a>,
    platform: &'a str,
    root_namespace: &'a str,
    cluster_domain: &'a str,
    trust_domain: &'a str,
    only: Option<PageTenant<'a>>,
    namespaces: Vec<Namespace<'a>>,
    traffic: Traffic<'a>,
    grants: Vec<Grants<'a>>,
    /// Globs. A tenant's page has none.
    platform_namespaces: Vec<&'a str>,
    loops: &'a [MappedLoop],
    kinds: Vec<KindView<'a>>,
    /// One for each of the map's `objects`.
    entry_details: Vec<EntryDetails<'a>>,
    /// Whom to ask about each of the map's `findings`.
    finding_teams: Vec<Vec<&'a str>>,
    /// The fields that no claim covers.
    free_fields: Vec<Vec<Step>>,
    claims: Vec<ClaimView<'a>>,
    exceptions: Vec<DocumentView<'a>>,
    rules: Vec<DocumentView<'a>>,
}

/// The one tenant that a page is for, and the requests of which it can say what serves them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PageTenant<'a> {
    tenant: &'a str,
    hosts: Vec<OwnHost<'a>>,
    contested_hosts: &'a BTreeSet<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OwnHost<'a> {
    host: String,
    /// The tenant's paths. Empty for all of the host.
    paths: &'a [String],
    /// Whether it is a wildcard below which another tenant has some names.
    has_gaps: bool,
}

#[derive(Serialize)]
struct Namespace<'a> {
    name: &'a str,
    team: Option<&'a str>,
    #[serde(flatten)]
    contents: &'a NamespaceView,
}

#[derive(Serialize)]
struct Grants<'a> {
    tenant: &'a str,
    lists: [(&'static str, String); 8],
    /// The rules that are not enforced as they come.
    settings: Vec<String>,
}

#[derive(Serialize)]
struct DocumentView<'a> {
    name: &'a str,
    text: String,
    tenants: Tenants<'a>,
    /// The Authorities that an Exception names as its writers.
    teams: Vec<&'a str>,
}

impl<'a> Data<'a> {
    pub fn of(map: &'a Map<'a>, now: Timestamp) -> Self {
        let audience = map.audience;
        let policy = map.audience.policy;
        let mut subjects: HashMap<TeamId, Vec<&Subject>> = HashMap::new();
        for (subject, team) in &policy.members.all {
            subjects.entry(*team).or_default().push(subject);
        }
        let subjects_of = |team: &Team| {
            subjects
                .get(&team.id)
                .map(Vec::as_slice)
                .unwrap_or_default()
        };
        let exception = |it: &'a Exception| DocumentView {
            name: audience.name_of_exception(it),
            text: words::exception(audience, it, now),
            tenants: tenants(map, &it.objects, |team| {
                can_use(it, team, subjects_of(team))
            }),
            teams: policy
                .teams()
                .iter()
                .filter(|team| team.tenant.is_none() && audience.includes(team.id))
                .filter(|team| names_writer(it, team, subjects_of(team)))
                .map(|team| team.name.as_str())
                .collect(),
        };
        let namespace = |(name, contents): (&'a String, &'a NamespaceView)| Namespace {
            name,
            team: policy.zone_team(name).map(|team| audience.name(team)),
            contents,
        };
        let exceptions = policy.exceptions.written().map(|it| (it, exception(it)));
        let (written, exceptions): (Vec<_>, Vec<_>) = exceptions
            .filter(|(_, it)| is_kept(map, &it.tenants))
            .unzip();
        Self {
            map,
            platform: &policy.platform().name,
            root_namespace: &policy.root_namespace,
            cluster_domain: &policy.cluster_domain,
            trust_domain: &policy.trust_domain,
            only: PageTenant::of(map),
            namespaces: map.namespaces.iter().map(namespace).collect(),
            traffic: Traffic::of(map),
            grants: policy
                .teams()
                .iter()
                .filter_map(|team| grants(map, team, subjects_of(team)))
                .collect(),
            platform_namespaces: match audience.only() {
                Some(_) => Vec::new(),
                None => policy
                    .platform_namespaces
                    .iter()
                    .map(Glob::as_str)
                    .collect(),
            },
            loops: map.loops,
            kinds: KindView::all(map),
            entry_details: map.objects.iter().map(EntryDetails::of).collect(),
            finding_teams: objects::finding_teams(map),
            free_fields: claims::free_fields(),
            claims: ClaimView::all(map, &written, now),
            exceptions,
            rules: policy
                .custom_rules(Zone::Platform)
                .map(|(rule, _)| rule_view(map, rule))
                .filter(|it| is_kept(map, &it.tenants))
                .collect(),
        }
    }
}

impl<'a> PageTenant<'a> {
    fn of(map: &Map<'a>) -> Option<Self> {
        let (team, tenant) = map.audience.only()?;
        let mut hosts = Vec::new();
        for grant in &tenant.hosts {
            let host = grant.host.to_string();
            let has_gaps = map.audience.policy.hosts.reached(&host, team.id).is_some();
            hosts.push(OwnHost {
                host,
                paths: &grant.paths,
                has_gaps,
            });
        }
        Some(Self {
            tenant: &team.name,
            hosts,
            contested_hosts: map.contested_hosts,
        })
    }
}

/// Whether an Exception is kept to some writers, of whom the team has one.
fn names_writer(exception: &Exception, team: &Team, subjects: &[&Subject]) -> bool {
    let subjects = Vec::from_iter(subjects.iter().copied().cloned());
    !exception.is_for_writer("", &[], &[]) && exception.may_be_for(team.id, &subjects)
}

fn rule_view<'a>(map: &Map<'a>, rule: &'a CustomRule) -> DocumentView<'a> {
    DocumentView {
        name: rule.spec.id,
        text: words::custom_rule(map.audience, rule),
        tenants: tenants(map, &rule.objects, |team| {
            is_on(map.audience.policy, rule, team)
        }),
        teams: Vec::new(),
    }
}

/// Whether a Rule is in any mode but `off` for the team.
fn is_on(policy: &Policy, rule: &CustomRule, team: &Team) -> bool {
    let zone = match &team.tenant {
        Some(tenant) => Zone::Tenant(team, tenant),
        None => Zone::Platform,
    };
    policy
        .custom_rules(zone)
        .any(|(it, settings)| it.name == rule.name && settings.mode != Mode::Off)
}

fn grants<'a>(map: &Map<'a>, team: &'a Team, subjects: &[&Subject]) -> Option<Grants<'a>> {
    let audience = map.audience;
    let tenant = team
        .tenant
        .as_ref()
        .filter(|_| audience.includes(team.id))?;
    let settings = settings(audience.policy, Zone::Tenant(team, tenant))
        .filter_map(|it| words::setting(audience, it))
        .collect();
    Some(Grants {
        tenant: &team.name,
        lists: words::grants(tenant, subjects),
        settings,
    })
}
