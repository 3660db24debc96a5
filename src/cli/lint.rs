//! `demarc lint`: a policy's mistakes, and the map of where its claims meet.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Exit, PolicyFolder, print, rendered};
use crate::engine;
use crate::policy::{self, ClaimOverlap, LoadError, Loaded, Policy};
use crate::source::{Diagnostic, Severity};
use crate::text::{counted, one_line};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    /// How to print the problems and the overlaps
    #[arg(long, short, value_name = "FORMAT", default_value = "human")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Overlap {
    winner: String,
    winning_claim: String,
    loser: String,
    losing_claim: String,
    object: String,
    path: String,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let (problems, overlaps, contents) = match crate::policy::load(&args.policy.path, &engine::catalogue()) {
        Ok(Loaded { policy, mut warnings }) => {
            let claim_overlaps = policy::claim_overlaps(&policy);
            warnings.extend(policy::advice(&policy, &claim_overlaps, Timestamp::now()));
            (warnings, claim_overlaps.iter().filter_map(|pair| overlap(&policy, pair)).collect(), contents(&policy))
        }
        Err(LoadError::Invalid(problems)) => (problems, Vec::new(), String::new()),
        Err(error) => return Err(error.into()),
    };
    let count = |severity: Severity| problems.iter().filter(|problem| problem.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    print(&match args.output {
        Format::Json => format!(
            "{:#}\n",
            json!({"problems": problems.iter().map(Diagnostic::to_json).collect::<Value>(), "overlaps": overlaps})
        ),
        Format::Human => {
            let (errors, warnings) = (counted(errors, "error"), counted(warnings, "warning"));
            format!("{}{}{errors} and {warnings}{contents}.\n", rendered(&problems), boundaries(&overlaps))
        }
    })?;
    Ok(if errors > 0 { Exit::Refused } else { Exit::Clean })
}

fn overlap(policy: &Policy, pair: &ClaimOverlap<'_>) -> Option<Overlap> {
    Some(Overlap {
        path: pair.place.clone()?,
        winner: policy.team(pair.higher.owner).name.clone(),
        winning_claim: pair.higher.name.clone(),
        loser: policy.team(pair.lower.owner).name.clone(),
        losing_claim: pair.lower.name.clone(),
        object: pair.object.clone(),
    })
}

fn boundaries(overlaps: &[Overlap]) -> String {
    let line = |Overlap { winner, winning_claim, loser, losing_claim, object, path }: &Overlap| {
        let verdict = if winner == loser {
            format!("{winner} holds both {winning_claim} and {losing_claim}")
        } else {
            format!("{winner} ({winning_claim}) wins over {loser} ({losing_claim})")
        };
        format!("  {verdict}\n    for example on {}: {path}\n", one_line(object))
    };
    if overlaps.is_empty() {
        String::new()
    } else {
        format!("Overlaps:\n{}\n", overlaps.iter().map(line).collect::<String>())
    }
}

fn contents(policy: &Policy) -> String {
    let tenants = counted(policy.teams().iter().filter(|team| team.tenant.is_some()).count(), "tenant");
    let (teams, claims) = (counted(policy.teams().len(), "team"), counted(policy.claims.documents.len(), "claim"));
    format!(" in a policy of {teams} ({tenants}), {claims} and {}", counted(policy.exceptions.all.len(), "exception"))
}
