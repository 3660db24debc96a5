//! The command line.

mod audit;
mod check;
mod diff;
mod doctor;
mod drift;
mod explain;
mod export;
mod init;
mod lint;
mod map;
mod output;
mod registration;
mod serve;
mod who;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand, ValueHint};

use crate::engine;
use crate::policy::{self, LoadError, Policy};
use crate::source::Diagnostic;

/// Decides at apply time who may change what in a shared Kubernetes cluster and Istio mesh.
#[derive(Parser)]
#[command(name = "demarc", version, max_term_width = 110)]
#[command(
    after_help = "Exit status: 0 clean or warnings only, 1 denials, drift, or policy errors that lint found, 2 could not run."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the admission webhook
    Serve(serve::Args),
    /// Judge manifests as the webhook would, without a cluster
    Check(check::Args),
    /// Report every mistake in a policy, and list where its claims overlap
    Lint(lint::Args),
    /// Judge what is already in a cluster
    Audit(audit::Args),
    /// Show who declares each object, and which boundaries between teams are only assumed
    Map(map::Args),
    /// Say whether Git is in effect: which objects have drifted, and which proxies have converged
    Drift(drift::Args),
    /// Serve the drift and the audit's counts to Prometheus, and the map to a browser
    Export(export::Args),
    /// Show what a change of policy would refuse, admit or hand to another owner
    Diff(diff::Args),
    /// Write a first policy, blank or drafted from a cluster
    Init(init::Args),
    /// Say who owns an object or a field, and by which claim
    Who(who::Args),
    /// List the rules, or explain one
    Explain(explain::Args),
    /// Print the webhook configurations for a policy
    Registration(registration::Args),
    /// Say what is wrong with the installation in a cluster, and how to mend it
    Doctor(doctor::Args),
    /// Print the JSON Schema of policy files, for editors
    Schema,
    /// Print shell completions
    #[command(after_help = "Example:\n  source <(demarc completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::Args)]
struct PolicyFolder {
    /// The folder of policy files
    #[arg(long = "policy", env = "DEMARC_POLICY", value_name = "DIR", value_hint = ValueHint::DirPath)]
    path: PathBuf,
}

impl PolicyFolder {
    fn load(&self) -> Result<Policy, LoadError> {
        policy::load(&self.path, &engine::catalogue()).map(|loaded| loaded.policy)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Clean = 0,
    Refused = 1,
    CouldNotRun = 2,
}

/// Runs the `demarc` command with the process's arguments.
pub fn run() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Serve(args) => serve::run(args),
        Command::Check(args) => check::run(&args),
        Command::Lint(args) => lint::run(&args),
        Command::Audit(args) => audit::run(&args),
        Command::Map(args) => map::run(&args),
        Command::Drift(args) => drift::run(&args),
        Command::Export(args) => export::run(args),
        Command::Diff(args) => diff::run(&args),
        Command::Init(args) => init::run(&args),
        Command::Who(args) => who::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Registration(args) => registration::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Schema => print(&format!("{:#}\n", policy::json_schema(&engine::catalogue()))).map(|()| Exit::Clean),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "demarc", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|()| Exit::Clean)
        }
    };
    let exit = outcome.unwrap_or_else(|error| {
        match error.downcast_ref() {
            Some(LoadError::Invalid(problems)) => {
                note(&format!("{}error: the policy is not valid", rendered(problems)))
            }
            _ => note(&format!("error: {error:#}")),
        }
        Exit::CouldNotRun
    });
    ExitCode::from(exit as u8)
}

fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

fn rendered(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| diagnostic.render(true) + "\n\n").collect()
}

/// Writes to stdout, with colour only on a terminal. A reader that stops early, as `head` does, is no error.
fn print(text: &str) -> anyhow::Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn note_skipped<'a>(skipped: impl IntoIterator<Item = &'a String>) {
    skipped.into_iter().for_each(|skipped| note(&format!("skipped {skipped}")));
}

/// Writes a line to stderr.
fn note(text: &str) {
    // With stderr gone, there is nowhere to say so.
    let _ = writeln!(anstream::stderr(), "{text}");
}
