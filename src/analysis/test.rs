//! Runs cases against a policy, and finds the documents that none of them touches.

mod consistency;
mod history;
mod mismatch;
mod objects;
mod outcome;
mod request;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use self::outcome::CaseOutcome;
use self::request::Write;
use super::verdict::{Located, Verdict};
use crate::admission::Webhook;
use crate::engine::{Action, Finding};
use crate::k8s::{Kind, ObjectId, Resource};
use crate::policy::cases::{Case, Suite};
use crate::policy::{Policy, parse_time};
use crate::source::{Diagnostic, Location};

pub const FAILED: &str = "test/failed";
pub const UNTOUCHED: &str = "test/untouched";

#[derive(Default)]
pub struct TestReport {
    /// A verdict for each case. A failure is a denial.
    pub cases: Vec<Verdict>,
    pub untouched: Vec<Verdict>,
    /// The cases that could not be read.
    pub errors: Vec<Diagnostic>,
}

/// The kind and name of a policy's documents.
type Touched = HashSet<(&'static str, String)>;

impl TestReport {
    pub fn add(&mut self, policy: Policy, suites: &[Suite]) {
        let webhook = Webhook {
            policy: Arc::new(policy),
        };
        let mut touched = Touched::new();
        for suite in suites {
            let folder = suite.path.parent().unwrap_or(Path::new(""));
            for (case, location) in &suite.cases {
                match run(&webhook, case, folder, &mut touched) {
                    Ok(mismatch) => {
                        let name = case
                            .name
                            .clone()
                            .unwrap_or_else(|| format!("on line {}", location.line));
                        let failure = mismatch
                            .map(|why| Finding::new(FAILED, Action::Deny, Default::default(), why));
                        self.cases.push(verdict("Case", &name, location, failure));
                    }
                    Err(why) => self
                        .errors
                        .push(Diagnostic::error(why, Some(location.clone()))),
                }
            }
        }
        let policy = &webhook.policy;
        let claims = policy
            .claims
            .documents
            .iter()
            .filter_map(|it| Some(("Claim", &it.name, it.location.as_ref()?)));
        let exceptions = policy
            .exceptions
            .written()
            .map(|it| ("Exception", &it.name, &it.location));
        let rules = policy
            .rules
            .iter()
            .map(|it| ("Rule", &it.name, &it.location));
        for (kind, name, location) in claims.chain(exceptions).chain(rules) {
            if !touched.contains(&(kind, name.clone())) {
                let finding = Finding::new(
                    UNTOUCHED,
                    Action::Audit,
                    Default::default(),
                    "no case touches it.".to_owned(),
                );
                self.untouched
                    .push(verdict(kind, name, location, Some(finding)));
            }
        }
    }
}

/// Returns how the case fails, if it does.
fn run(
    webhook: &Webhook,
    case: &Case,
    folder: &Path,
    touched: &mut Touched,
) -> Result<Option<String>, String> {
    let now = case
        .at
        .as_deref()
        .map_or(Ok(Timestamp::now()), parse_time)?;
    let Write {
        id,
        request,
        subject,
    } = request::write(&webhook.policy, case, folder, now)?;
    consistency::check(case, &subject)?;
    let facts = objects::facts(&webhook.policy, case, folder, &id);
    let outcome = CaseOutcome::of(webhook, &request, facts.as_ref(), now)?;

    let policy = &webhook.policy;
    let json = subject.to_string();
    let resource = Resource::declared(id, &json);
    touched.extend(
        policy
            .claims_on(&resource)
            .iter()
            .map(|claim| ("Claim", claim.name.clone())),
    );
    touched.extend(
        outcome
            .findings
            .iter()
            .filter_map(|it| Some(("Claim", it.conflict.as_ref()?.claim.clone()))),
    );
    touched.extend(
        outcome
            .findings
            .iter()
            .filter_map(|it| Some(("Exception", it.exception.clone()?))),
    );
    for rule in &policy.rules {
        let subject = rule.subject(resource.id.kind(), resource.root());
        if rule.objects.names(resource.id.target())
            && rule.objects.selects(|key| subject.label(key))
        {
            touched.insert(("Rule", rule.name.clone()));
        }
    }
    Ok(outcome.mismatch(case))
}

fn verdict(kind: &str, name: &str, location: &Location, finding: Option<Finding>) -> Verdict {
    let located = finding.map(|finding| Located {
        finding,
        location: Some(Box::new(location.clone())),
        writer: None,
    });
    let id = ObjectId::new(Kind::parse(kind), "", name);
    Verdict {
        id,
        file: Some(location.file.clone()),
        tenant: None,
        findings: Vec::from_iter(located),
    }
}
