//! `demarc lint`.

use jiff::Timestamp;

use super::{Exit, PolicyFolder, print, rendered};
use crate::engine;
use crate::policy::{self, LoadError};
use crate::source::Severity;
use crate::text::counted;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let (problems, contents) = match engine::load_policy(&args.policy.path) {
        Ok(mut loaded) => {
            let policy = &loaded.policy;
            loaded.warnings.extend(policy::advice(policy, Timestamp::now()));
            let tenants = policy.teams().iter().filter(|team| team.tenant.is_some()).count();
            let (teams, exceptions) =
                (counted(policy.teams().len(), "team"), counted(policy.exceptions.all.len(), "exception"));
            (loaded.warnings, format!(" in a policy of {teams} ({}) and {exceptions}", counted(tenants, "tenant")))
        }
        Err(LoadError::Invalid(problems)) => (problems, String::new()),
        Err(error) => return Err(error.into()),
    };
    let count = |severity: Severity| problems.iter().filter(|problem| problem.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    print(&format!(
        "{}{} and {}{contents}.\n",
        rendered(&problems),
        counted(errors, "error"),
        counted(warnings, "warning")
    ))?;
    Ok(if errors > 0 { Exit::Refused } else { Exit::Clean })
}
