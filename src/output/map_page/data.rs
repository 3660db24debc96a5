//! What the page's script reads: the map, the mesh by namespace, and the policy in words.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use serde::Serialize;

use crate::analysis::audience::reaches;
use crate::analysis::map::{Map, NamespaceView, Traffic, claim_id};
use crate::analysis::tenant::{can_use, candidates, settings};
use crate::k8s::pattern::Segment;
use crate::output::words;
use crate::policy::{
    Claim, CustomRule, Exception, Matcher, Mode, Policy, Subject, Team, TeamId, Zone, ZonePart,
};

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

/// The tenants that a document concerns. `None` stands for all, or the page would grow as their
/// product.
type Tenants<'a> = Option<Vec<&'a str>>;

#[derive(Serialize)]
struct ClaimView<'a> {
    id: String,
    owner: &'a str,
    mode: &'static str,
    owns: &'a str,
    objects: String,
    restores: bool,
    /// Globs of the labels and annotations that it covers.
    keys: Vec<&'a str>,
    tenants: Tenants<'a>,
}

#[derive(Serialize)]
struct DocumentView<'a> {
    name: &'a str,
    text: String,
    tenants: Tenants<'a>,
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
        };
        let namespace = |(name, contents): (&'a String, &'a NamespaceView)| Namespace {
            name,
            team: policy.zone_team(name).map(|team| audience.name(team)),
            contents,
        };
        let is_kept = |tenants: &Tenants<'_>| {
            audience.only().is_none() || tenants.as_ref().is_none_or(|it| !it.is_empty())
        };
        let claims = policy
            .claims
            .documents
            .iter()
            .filter(|claim| audience.sees_claim(claim));
        let zone = policy
            .claims
            .zone
            .iter()
            .map(|claim| ClaimView::of(map, claim))
            .filter(|it| is_kept(&it.tenants));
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
            claims: claims
                .map(|claim| ClaimView::of(map, claim))
                .chain(zone)
                .collect(),
            exceptions: policy
                .exceptions
                .written()
                .map(exception)
                .filter(|it| is_kept(&it.tenants))
                .collect(),
            rules: policy
                .custom_rules(Zone::Platform)
                .map(|(rule, _)| rule_view(map, rule))
                .filter(|it| is_kept(&it.tenants))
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

impl<'a> ClaimView<'a> {
    fn of(map: &Map<'a>, claim: &'a Claim) -> Self {
        let objects = match claim.zone {
            None => words::objects(&map.audience.matcher_of_claim(claim)),
            Some(ZonePart::Installation) => {
                "mesh objects, workloads, Services and Istio's ConfigMaps in the platform's \
                 namespaces"
                    .to_owned()
            }
            Some(ZonePart::PlatformOnlyKind) => {
                "mesh objects of a kind that their tenant has not been granted".to_owned()
            }
            Some(ZonePart::MeshLabels) => "every Namespace".to_owned(),
            Some(ZonePart::PlatformNamespace) => "the platform's Namespaces".to_owned(),
        };
        let is_for_tenants = !matches!(
            claim.zone,
            Some(ZonePart::Installation | ZonePart::PlatformNamespace)
        );
        Self {
            id: claim_id(claim),
            owner: &map.audience.policy.team(claim.owner).name,
            mode: claim.mode(claim.main_aspect()).into_str(),
            owns: &claim.summary,
            restores: claim.restores,
            keys: claim.written().filter_map(|it| mark_key(it)).collect(),
            tenants: tenants(map, &claim.objects, |_| is_for_tenants),
            objects,
        }
    }
}

fn tenants<'a>(map: &Map<'a>, objects: &Matcher, applies: impl Fn(&Team) -> bool) -> Tenants<'a> {
    let mut teams = candidates(map.audience.policy, objects);
    teams.retain(|team| {
        map.audience.includes(team.id)
            && team.tenant.as_ref().is_some_and(|it| reaches(objects, it))
            && applies(team)
    });
    (teams.len() < map.tenants.len()).then(|| teams.iter().map(|team| team.name.as_str()).collect())
}

/// The key of the label or annotation that a pattern names, if it names one.
fn mark_key(pattern: &[Segment]) -> Option<&str> {
    match pattern {
        [metadata, _, Segment::Key(key)] if metadata.accepts_key("metadata") => Some(key.as_str()),
        _ => None,
    }
}

fn rule_view<'a>(map: &Map<'a>, rule: &'a CustomRule) -> DocumentView<'a> {
    DocumentView {
        name: rule.spec.id,
        text: words::custom_rule(map.audience, rule),
        tenants: tenants(map, &rule.objects, |team| {
            is_on(map.audience.policy, rule, team)
        }),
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
