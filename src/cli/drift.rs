//! `demarc drift`: joins what Git intends, what the cluster stores, and what istiod and its proxies report.

mod declared;
mod loops;
mod managers;
mod objects;
mod proxies;
mod replicas;
pub(super) mod report;
mod table;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use self::report::{Mesh, Report};
use super::{Exit, PolicyFolder, note, print};
use crate::cluster::istiod::IstiodArgs;
use crate::cluster::{self, Access};
use crate::glob::Glob;
use crate::inventory::secrets::without_quotes;
use crate::inventory::{Live, RepoArgs, Repos};
use crate::k8s::duration;
use crate::policy::Policy;
use crate::text::{listed, one_line};

const POLL: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[command(
    after_help = "A proxy's commits are an inference: istiod does not say which objects a proxy has acknowledged.
Exit status: 0 all is in effect, 1 it is not, 2 the cluster or a repository could not be read.

Examples:
  demarc drift --policy policies --objects-only
  demarc drift --policy policies --istiod http://127.0.0.1:15014 --only shop --commit 9fceb02 --wait"
)]
pub struct Args {
    /// Also require that this commit has been applied: a hash of at least 7 characters, or Flux's whole revision
    #[arg(long, value_name = "HASH", value_parser = commit)]
    commit: Option<String>,
    /// Look again until all is in effect, for at most this long
    #[arg(long, value_name = "DURATION", num_args = 0..=1, default_missing_value = "5m", value_parser = duration::flag)]
    wait: Option<Duration>,
    /// How to print the result
    #[arg(long, short, value_name = "FORMAT", default_value = "table")]
    output: Output,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    /// With converged proxies counted by namespace
    Table,
    Json,
}

/// What a join reads.
#[derive(clap::Args)]
pub struct Sources {
    #[command(flatten)]
    pub policy: PolicyFolder,
    #[command(flatten)]
    pub repos: RepoArgs,
    /// Only the loops, objects and proxies of this namespace or glob; may be repeated
    #[arg(long, value_name = "NS")]
    only: Vec<String>,
    /// Leave istiod and the proxies out
    #[arg(long)]
    objects_only: bool,
    /// List no Secrets, and take Helm's annotations at their word
    #[arg(long)]
    no_secrets: bool,
    #[command(flatten)]
    access: Access,
    #[command(flatten, next_help_heading = "istiod")]
    istiod: IstiodArgs,
    /// How long istiod may sit on a change before it pushes: its PILOT_DEBOUNCE_MAX
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = duration::flag)]
    debounce: Duration,
    /// Let a proxy with no pod in this cluster converge, as on a VM or in another cluster
    #[arg(long)]
    outside_proxies: bool,
}

fn commit(text: &str) -> Result<String, &'static str> {
    (text.len() >= loops::MIN_HASH_LENGTH).then(|| text.to_owned()).ok_or("expected at least 7 characters")
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.sources.policy.load()?;
    let repos = args.sources.repos.read(&policy)?;
    super::note_skipped(repos.iter().flat_map(|repos| &repos.skipped));
    let is_final = repos.as_ref().is_some_and(|repos| !repos.errors.is_empty());
    let (start, mut said) = (Instant::now(), String::new());
    let report = loop {
        let joined = super::block_on(args.sources.join(&policy, repos.as_ref(), args.commit.as_deref()));
        let is_over = is_final || start.elapsed() >= args.wait.unwrap_or_default();
        let state = match joined {
            Ok(report) if report.in_effect || is_over => break report,
            Err(error) if is_over => return Err(error),
            Ok(report) => report.obstacles.join("; "),
            Err(error) => cluster::explain(&error),
        };
        if state != said {
            note(&format!("waiting: {}", one_line(&state)));
            said = state;
        }
        std::thread::sleep(POLL);
    };
    print(&match args.output {
        Output::Table => table::render(&report),
        Output::Json => serde_json::to_string_pretty(&report)? + "\n",
    })?;
    report.errors.iter().for_each(|error| note(&format!("error: {error}")));
    Ok(match (report.errors.is_empty(), report.in_effect) {
        (false, _) => Exit::CouldNotRun,
        (true, false) => Exit::Refused,
        (true, true) => Exit::Clean,
    })
}

/// The namespaces that a join is about.
struct Scope(Vec<Glob>);

impl Scope {
    fn has(&self, namespace: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|glob| glob.matches(namespace))
    }

    /// A misspelt namespace must not open a pipeline's gate. A glob may match nothing, if something else does.
    fn unmet(&self, seen: &HashSet<&str>) -> Option<String> {
        let is_empty = !seen.iter().any(|namespace| self.has(namespace));
        let is_unmet = |glob: &&Glob| is_empty || (glob.is_literal() && !seen.contains(glob.as_str()));
        let unmet: Vec<&Glob> = self.0.iter().filter(is_unmet).collect();
        (!unmet.is_empty()).then(|| format!("there is nothing in {}", listed(unmet)))
    }
}

impl Sources {
    pub async fn connect(&self) -> anyhow::Result<Live> {
        let mut live = Live::connect(&self.access).await?;
        (live.is_quiet, live.lists_secrets) = (true, !self.no_secrets);
        Ok(live)
    }

    /// Reads in the order in which a change travels, so that each stage is at least as new as the one before.
    pub async fn join(&self, policy: &Policy, repos: Option<&Repos>, commit: Option<&str>) -> anyhow::Result<Report> {
        let (mut live, scope) = (self.connect().await?, Scope(self.only.iter().map(|it| Glob::new(it)).collect()));
        let mut intent = live.loops().await;
        if repos.is_none() {
            live.add_helm_releases(&mut intent).await;
        }
        let objects = objects::survey(policy, &scope, &intent, repos, &mut live).await;
        let loops = loops::states(&scope, &intent);
        let commit = commit.and_then(|commit| loops::awaited(commit, &loops, &objects));
        let mesh = if self.objects_only {
            None
        } else {
            let istiod = self.istiod.find(&live.reader, &policy.root_namespace).await?;
            let lags = replicas::lags(&istiod, &objects, &scope, &live).await;
            // istiod does not say since when it has held an object, so the whole debounce has to pass from now.
            if lags.iter().any(|lag| matches!(lag, Ok(None))) {
                tokio::time::sleep(self.debounce).await;
            }
            let (heard, pods) = tokio::join!(replicas::hear(&istiod, lags), proxies::pods(&live.reader, &scope));
            let proxies = proxies::join(policy, &scope, &objects, &heard, pods?, self.outside_proxies);
            Some(Mesh::new(heard.into_iter().map(|heard| heard.replica).collect(), proxies))
        };
        let errors =
            repos.into_iter().flat_map(|repos| &repos.errors).chain(&live.errors).map(without_quotes).collect();
        let proxies = mesh.iter().flat_map(|mesh| &mesh.proxies).map(|it| report::namespace_of(&it.proxy));
        let declared = intent.objects().chain(objects.iter().map(|it| &it.id)).map(|id| id.namespace.as_str());
        let homes = intent.all.iter().filter_map(|one| Some(one.revisions.as_ref()?.namespace.as_str()));
        let nothing = scope.unmet(&proxies.chain(declared).chain(homes).collect());
        Ok(Report::new(nothing.into_iter().chain(commit).collect(), loops, objects, mesh, errors))
    }
}
