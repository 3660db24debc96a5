//! What `lint` has found.

use serde_json::{Value, json};

use super::human::{count_problems, rendered};
use crate::analysis::lint::{Lint, OverlapRow};
use crate::policy::Policy;
use crate::source::Diagnostic;
use crate::text::{counted, one_line};

pub fn json(lint: &Lint) -> String {
    let Lint {
        problems,
        overlaps,
        policy,
    } = lint;
    let problems: Value = problems.iter().map(Diagnostic::to_json).collect();
    format!(
        "{:#}\n",
        json!({
            "problems": problems,
            "overlaps": overlaps,
            "digest": policy.as_ref().map(|it| &it.digest),
        })
    )
}

pub fn human(lint: &Lint) -> String {
    let Lint {
        problems,
        overlaps,
        policy,
    } = lint;
    let contents = policy.as_ref().map(contents).unwrap_or_default();
    let digest = policy
        .as_ref()
        .map(|policy| format!("Digest: {}\n", policy.digest))
        .unwrap_or_default();
    format!(
        "{}{}{digest}{}{contents}.\n",
        rendered(problems),
        boundaries(overlaps),
        count_problems(problems)
    )
}

fn boundaries(overlaps: &[OverlapRow]) -> String {
    if overlaps.is_empty() {
        String::new()
    } else {
        format!(
            "Overlaps:\n{}\n",
            overlaps.iter().map(describe).collect::<String>()
        )
    }
}

fn contents(policy: &Policy) -> String {
    let tenants = counted(
        policy
            .teams()
            .iter()
            .filter(|team| team.tenant.is_some())
            .count(),
        "tenant",
    );
    let teams = counted(policy.teams().len(), "team");
    let claims = counted(policy.claims.documents.len(), "claim");
    let rules = if policy.rules.is_empty() {
        String::new()
    } else {
        format!(", {}", counted(policy.rules.len(), "rule"))
    };
    format!(
        " in a policy of {teams} ({tenants}), {claims}{rules} and {}",
        counted(policy.exceptions.written().count(), "exception")
    )
}

fn describe(row: &OverlapRow) -> String {
    let OverlapRow {
        winner,
        winning_claim,
        loser,
        losing_claim,
        object,
        path,
    } = row;
    let verdict = if winner == loser {
        format!("{winner} holds both {winning_claim} and {losing_claim}")
    } else {
        format!("{winner} ({winning_claim}) wins over {loser} ({losing_claim})")
    };
    format!(
        "  {verdict}\n    for example on {}: {path}\n",
        one_line(object)
    )
}
