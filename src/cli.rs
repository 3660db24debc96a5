//! The command line: flags, and nothing else. clap appears only here.

mod audit;
mod baseline;
mod check;
mod diff;
mod doctor;
mod drift;
mod explain;
mod export;
mod findings;
mod flags;
mod init;
mod lint;
mod map;
mod prelude;
mod registration;
mod render;
mod serve;
mod tenant;
mod terminal;
mod test;
mod who;

use self::terminal::print;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::terminal::{Exit, note};
use crate::engine;
use crate::output::human::rendered;
use crate::policy::{self, LoadError};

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
    /// Run cases against a policy, and say which get another verdict than they expect
    Test(test::Args),
    /// Judge what is already in a cluster
    Audit(audit::Args),
    /// Show who declares each object, and which boundaries between teams are only assumed
    Map(map::Args),
    /// Say whether Git is in effect: which objects have drifted, and which proxies have converged
    Drift(drift::Args),
    /// Serve the drift and the audit's counts to Prometheus, and the map to a browser
    Export(export::Args),
    /// Show what a change of policy would grant, refuse, admit or hand to another owner
    Diff(diff::Args),
    /// Write a first policy, blank or drafted from a cluster
    Init(init::Args),
    /// Say who owns an object or a field, and by which claim
    Who(who::Args),
    /// Say what a tenant is granted, what others claim in its namespaces, and whom to ask
    Tenant(tenant::Args),
    /// Print a policy as one stream, with several folders merged
    Render(render::Args),
    /// List the rules, or explain one
    Explain(explain::Args),
    /// Print the webhook configurations for a policy
    Registration(registration::Args),
    /// Print the manifests and istiod's values that stop what a review cannot
    Baseline(baseline::Args),
    /// Say what is wrong with the installation in a cluster, and how to mend it
    Doctor(doctor::Args),
    /// Print the JSON Schema of policy files, for editors
    Schema {
        /// That of files of cases instead
        #[arg(long)]
        cases: bool,
    },
    /// Print shell completions
    #[command(after_help = "Example:\n  source <(demarc completions bash)")]
    Completions { shell: clap_complete::Shell },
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
        Command::Baseline(args) => baseline::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Test(args) => test::run(&args),
        Command::Tenant(args) => tenant::run(&args),
        Command::Render(args) => render::run(&args),
        Command::Schema { cases } => {
            let schema = if cases {
                policy::cases::json_schema()
            } else {
                policy::json_schema(&engine::catalogue())
            };
            print(&format!("{schema:#}\n")).map(|()| Exit::Clean)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "demarc", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|()| Exit::Clean)
        }
    };
    let exit = outcome.unwrap_or_else(|error| {
        match error.downcast_ref::<LoadError>() {
            Some(LoadError::Invalid(problems)) => note(&format!(
                "{}error: the policy is not valid",
                rendered(problems)
            )),
            _ => note(&format!("error: {error:#}")),
        }
        Exit::CouldNotRun
    });
    ExitCode::from(exit as u8)
}
