//! `demarc map`: what the loops produce together, and which boundaries between them are only assumed.

mod boundary;
mod merge;
mod mesh;
mod page;
mod suggestion;
mod table;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use serde::Serialize;

use self::boundary::{Boundary, Entry};
use self::mesh::{Mesh, TenantView};
use super::output::{self, Located, Row, Verdict};
use super::{Exit, PolicyFolder, note, print};
use crate::cluster::Access;
use crate::engine::{self, Request, Writer};
use crate::estate::{self, Found, Id, Live, Loops, RepoArgs, Repos, Summary};
use crate::kinds;
use crate::policy::{self, Operation, Policy};
use crate::source::Diagnostic;

#[derive(clap::Args)]
#[command(after_help = "Without --repo it reads the cluster.

Examples:
  demarc map --policy policies --output html > map.html
  demarc map --policy policies --repo platform=platform/ --repo security=security/ --repo shop=apps/shop/")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    #[command(flatten)]
    repos: RepoArgs,
    /// With --repo: also judge each quota as an update of the one in the cluster, which knows what is in use
    #[arg(long)]
    cluster: bool,
    /// How to print the map
    #[arg(long, short, value_name = "FORMAT", default_value = "table")]
    output: Output,
    #[command(flatten)]
    access: Access,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Table,
    Json,
    /// One page that needs nothing else
    Html,
}

#[derive(Serialize)]
struct Map<'a> {
    source: &'static str,
    /// Highest first. The tenants are last, and level.
    precedence: Vec<TeamView<'a>>,
    overlaps: Vec<Overlap<'a>>,
    objects: &'a [Entry],
    tenants: Vec<TenantView<'a>>,
    findings: Vec<Row<'a>>,
    /// What could not be read, and so is missing from the map.
    errors: Vec<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TeamView<'a> {
    name: &'a str,
    is_tenant: bool,
    contact: Option<&'a str>,
    repository: Option<&'a str>,
}

/// Where two teams meet.
#[derive(Default, Serialize)]
struct Overlap<'a> {
    higher: &'a str,
    lower: &'a str,
    /// Objects on which a claim decides between them.
    declared: usize,
    /// Objects that both touch, with no claim to decide.
    assumed: usize,
    /// Pairs of their claims that overlap.
    claims: usize,
}

/// All that is read for a map.
#[derive(Default)]
pub(super) struct Survey {
    entries: Vec<Entry>,
    mesh: Mesh,
    verdicts: Vec<Verdict>,
    errors: Vec<Diagnostic>,
    summaries: Vec<Summary>,
    /// Quotas and Namespaces, which are judged once everything else is known.
    seams: Vec<(Id, String)>,
    is_live: bool,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.policy.load()?;
    let survey = match args.repos.read(&policy)? {
        None => super::block_on(Survey::of_cluster(&policy, &args.access))?,
        Some(repos) => {
            repos.skipped.iter().for_each(|skipped| note(&format!("skipped {skipped}")));
            let has_cluster = args.cluster || args.access.is_given();
            let quotas = has_cluster.then(|| super::block_on(live_quotas(&args.access))).transpose()?;
            Survey::of_repos(&policy, repos, &quotas.unwrap_or_default())
        }
    };
    let map = survey.map(&policy);
    print(&match args.output {
        Output::Table => table::render(&map),
        Output::Json => serde_json::to_string_pretty(&map)? + "\n",
        Output::Html => page::render(&map),
    })?;
    Ok(output::exit(&survey.verdicts, &survey.errors))
}

async fn live_quotas(access: &Access) -> anyhow::Result<HashMap<Id, String>> {
    let quotas = Live::connect(access).await?.reader.values(kinds::RESOURCE_QUOTA).await?;
    let with_id = |json: String| (Found::new(kinds::RESOURCE_QUOTA, &json).id, json);
    Ok(quotas.iter().map(|quota| with_id(quota.to_string())).collect())
}

impl Survey {
    pub async fn of_cluster(policy: &Policy, access: &Access) -> anyhow::Result<Self> {
        let (mut survey, mut live) = (Self { is_live: true, ..Self::default() }, Live::connect(access).await?);
        let (loops, kinds) = (live.loops().await, live.kinds(&[policy], &[kinds::LIMIT_RANGE]).await);
        let mut unseen: BTreeSet<&Id> = loops.objects().filter(|id| loops.declaring(id).nth(1).is_some()).collect();
        live.each(&kinds, |found| {
            unseen.remove(&found.id);
            survey.entries.extend(Entry::live(policy, &found, &loops));
            survey.see(policy, &found);
        })
        .await;
        // Two loops can share an object of a kind that demarc has no other reason to read.
        let by_name =
            |id: &Id| Entry::live(policy, &Found { id: id.clone(), metadata: Default::default(), json: "{}" }, &loops);
        survey.entries.extend(unseen.into_iter().filter_map(by_name));
        survey.errors = live.errors;
        Ok(survey.finished(policy, &loops, &HashMap::new()))
    }

    fn of_repos(policy: &Policy, repos: Repos, live_quotas: &HashMap<Id, String>) -> Self {
        let mut survey = Self::default();
        for (id, declared) in &repos.objects {
            let merged = merge::merge(policy, id, declared);
            let json = merged.object.to_string();
            survey.see(policy, &Found { id: id.clone(), metadata: estate::Metadata::of(&json), json: &json });
            survey.entries.push(Entry::declared(policy, id, declared, &merged));
        }
        survey.errors = repos.errors;
        survey.finished(policy, &repos.loops, live_quotas)
    }

    fn see(&mut self, policy: &Policy, found: &Found<'_>) {
        self.mesh.see(found);
        self.summaries.push(Summary::of(found));
        if [kinds::RESOURCE_QUOTA, kinds::NAMESPACE].contains(&found.id.kind()) {
            return self.seams.push((found.id.clone(), found.json.to_owned()));
        }
        self.record(
            policy,
            &found.id,
            engine::admit(policy, &found.id.creation(Writer::Unrecorded, found.json), Timestamp::now()),
        );
    }

    fn record(&mut self, policy: &Policy, id: &Id, findings: Vec<engine::Finding>) {
        if !findings.is_empty() {
            let findings = findings.into_iter().map(|finding| Located { finding, spot: None }).collect();
            self.verdicts.push(Verdict::in_cluster(policy, id, findings));
        }
    }

    fn finished(mut self, policy: &Policy, loops: &Loops, live_quotas: &HashMap<Id, String>) -> Self {
        let (facts, now) = (estate::facts(policy, loops, &self.summaries), Timestamp::now());
        for (id, json) in std::mem::take(&mut self.seams) {
            let request = Request { facts: Some(&facts), ..id.creation(Writer::Unrecorded, &json) };
            let old = live_quotas.get(&id).map(String::as_str);
            let operation = if old.is_some() { Operation::Update } else { Operation::Create };
            let mut findings = engine::admit(policy, &Request { operation, old, ..request }, now);
            if id.kind() == kinds::NAMESPACE {
                // Nobody is deleting it, so this is for information.
                let deletion = Request { operation: Operation::Delete, old: request.new, new: None, ..request };
                let recorded = |finding: engine::Finding| finding.with_action(engine::Action::Audit);
                findings.extend(engine::judge(policy, &deletion, now).into_iter().map(recorded));
            }
            self.record(policy, &id, findings);
        }
        self.verdicts.sort_by(|a, b| (&a.tenant, &a.id).cmp(&(&b.tenant, &b.id)));
        self.entries.sort_by(|a, b| (a.boundary, &a.id).cmp(&(b.boundary, &b.id)));
        self
    }

    fn map<'a>(&'a self, policy: &'a Policy) -> Map<'a> {
        let mut teams: Vec<_> = policy.teams().iter().collect();
        teams.sort_by_key(|team| (team.rank, &team.name));
        let view = |team: &&'a policy::Team| TeamView {
            name: &team.name,
            is_tenant: team.tenant.is_some(),
            contact: team.contact.as_deref(),
            repository: team.repository.as_deref(),
        };
        Map {
            source: if self.is_live { "cluster" } else { "repositories" },
            precedence: teams.iter().map(view).collect(),
            overlaps: self.overlaps(policy),
            objects: &self.entries,
            tenants: teams
                .iter()
                .filter_map(|team| Some(self.mesh.view(policy, team, team.tenant.as_ref()?)))
                .collect(),
            findings: output::rows(&self.verdicts),
            errors: self.errors.iter().map(|error| error.message.as_str()).collect(),
        }
    }

    fn overlaps<'a>(&self, policy: &'a Policy) -> Vec<Overlap<'a>> {
        let mut overlaps = BTreeMap::new();
        let mut count = |a, b, add: fn(&mut Overlap<'_>)| {
            let mut pair = [policy.team(a), policy.team(b)].map(|team| (team.rank, team.name.as_str()));
            pair.sort_unstable();
            let [(_, higher), (_, lower)] = pair;
            if a != b {
                add(overlaps.entry(pair).or_insert(Overlap { higher, lower, ..Overlap::default() }));
            }
        };
        for meeting in policy::meetings(policy).iter().filter(|meeting| meeting.place.is_some()) {
            count(meeting.higher.owner, meeting.lower.owner, |overlap| overlap.claims += 1);
        }
        for entry in &self.entries {
            for (a, b) in
                entry.teams.iter().flat_map(|a| entry.teams.iter().filter(move |b| a < *b).map(move |b| (*a, *b)))
            {
                match entry.boundary {
                    Boundary::Assumed => count(a, b, |overlap| overlap.assumed += 1),
                    Boundary::Declared => count(a, b, |overlap| overlap.declared += 1),
                    Boundary::None => {}
                }
            }
        }
        overlaps.into_values().collect()
    }
}
