//! `demarc drift`.

use std::time::{Duration, Instant};

use http::Uri;

use super::prelude::*;
use crate::analysis::drift::{MIN_HASH_LENGTH, NamespaceFilter, Sources};
use crate::cluster;
use crate::cluster::istiod::IstiodAccess;
use crate::cluster::losses::WebhookAccess;
use crate::glob::Glob;
use crate::text::one_line;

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
    #[arg(long, value_name = "DURATION", num_args = 0..=1, default_missing_value = "5m", value_parser = flags::duration)]
    wait: Option<Duration>,
    /// How to print the result
    #[arg(long, short, value_name = "FORMAT", default_value = "table")]
    output: Output,
    #[command(flatten)]
    sources: SourceFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    /// With converged proxies counted by namespace
    Table,
    Json,
}

#[derive(clap::Args)]
pub struct SourceFlags {
    #[command(flatten)]
    pub policy: PolicyFolder,
    #[command(flatten)]
    pub repos: RepoFlags,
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
    access: ClusterFlags,
    #[command(flatten, next_help_heading = "istiod")]
    istiod: IstiodFlags,
    /// How long istiod may sit on a change before it pushes: its PILOT_DEBOUNCE_MAX
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = flags::duration)]
    debounce: Duration,
    /// Let a proxy with no pod in this cluster converge, as on a VM or in another cluster
    #[arg(long)]
    outside_proxies: bool,
    #[command(
        flatten,
        next_help_heading = "The webhook, which lists the values that it has overruled"
    )]
    webhook: WebhookFlags,
}

#[derive(clap::Args)]
struct WebhookFlags {
    /// A replica's admin address, such as http://127.0.0.1:8080; give each. Without it, the registered pods are called
    /// through the API server
    #[arg(long = "webhook", value_name = "URL", value_parser = address)]
    webhook_addresses: Vec<String>,
    /// Call its pods in this namespace at their IPs
    #[arg(long, value_name = "NS", conflicts_with = "webhook_addresses")]
    webhook_namespace: Option<String>,
    /// A token with audience demarc, of an account that may get the non-resource URL /conflicts. A forwarded port
    /// needs none
    #[arg(long, value_name = "FILE")]
    webhook_token_file: Option<PathBuf>,
}

#[derive(clap::Args)]
struct IstiodFlags {
    /// A replica's debug address, such as http://127.0.0.1:15014; give each. Without it, istiod's pods are called at
    /// their IPs
    #[arg(long = "istiod", value_name = "URL", value_parser = address)]
    addresses: Vec<String>,
    /// Where istiod's pods are, if not in the Mesh's root namespace
    #[arg(long, value_name = "NS", conflicts_with = "addresses")]
    istiod_namespace: Option<String>,
    /// A service account token with audience istio-ca. A forwarded port needs none
    #[arg(long, value_name = "FILE")]
    istiod_token_file: Option<PathBuf>,
    /// How long a replica has for one reply
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = flags::duration)]
    istiod_timeout: Duration,
}

fn address(text: &str) -> Result<String, &'static str> {
    let is_plain = |uri: &Uri| {
        uri.scheme_str() == Some("http") && uri.path_and_query().is_none_or(|rest| rest == "/")
    };
    let authority = text
        .parse()
        .ok()
        .filter(is_plain)
        .and_then(|uri| Some(uri.authority()?.to_string()));
    authority
        .filter(|it| !it.contains('@'))
        .ok_or("expected http://HOST:PORT")
}

impl SourceFlags {
    pub fn sources(&self) -> Sources {
        let istiod = IstiodAccess {
            addresses: self.istiod.addresses.clone(),
            namespace: self.istiod.istiod_namespace.clone(),
            token_file: self.istiod.istiod_token_file.clone(),
            timeout: self.istiod.istiod_timeout,
        };
        Sources {
            access: self.access.access(),
            only: NamespaceFilter(self.only.iter().map(|glob| Glob::new(glob)).collect()),
            lists_secrets: !self.no_secrets,
            istiod: (!self.objects_only).then_some(istiod),
            debounce: self.debounce,
            outside_proxies: self.outside_proxies,
            webhook: WebhookAccess {
                addresses: self.webhook.webhook_addresses.clone(),
                namespace: self.webhook.webhook_namespace.clone(),
                token_file: self.webhook.webhook_token_file.clone(),
            },
        }
    }
}

fn commit(text: &str) -> Result<String, &'static str> {
    if text.len() >= MIN_HASH_LENGTH {
        Ok(text.to_owned())
    } else {
        Err("expected at least 7 characters")
    }
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.sources.policy.load()?;
    let repos = args.sources.repos.read(&policy)?;
    let is_final = repos.as_ref().is_some_and(|repos| !repos.errors.is_empty());
    let start = Instant::now();
    let mut said = String::new();
    let report = loop {
        let joined = block_on(args.sources.sources().join(
            &policy,
            repos.as_ref(),
            args.commit.as_deref(),
        ));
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
        Output::Table => output::drift_table::render(&report),
        Output::Json => output::json::pretty(&report)?,
    })?;
    report
        .notes
        .iter()
        .for_each(|it| note(&format!("note: {}", one_line(it))));
    report
        .errors
        .iter()
        .for_each(|error| note(&format!("error: {error}")));
    Ok(match (report.errors.is_empty(), report.in_effect) {
        (false, _) => Exit::CouldNotRun,
        (true, false) => Exit::Refused,
        (true, true) => Exit::Clean,
    })
}
