//! CEL expressions with which the API server decides, by itself, not to call demarc.

use serde_json::json;

use crate::glob::Glob;
use crate::policy::{Policy, Role, Subject};

/// The names of the conditions that follow from the policy.
pub const NOT_A_CONTROLLER: &str = "not-a-controller";
pub const GUARDED: &str = "guarded";

/// The API server evaluates the expression on every write, so it must stay small.
const MAX_NAMED_SUBJECTS: usize = 200;

/// Whether the CEL string `value` matches any of `globs`. A JSON string is a CEL string too.
pub fn matches_any<'a>(value: &str, globs: impl IntoIterator<Item = &'a Glob>) -> String {
    let (names, patterns): (Vec<&Glob>, Vec<&Glob>) =
        globs.into_iter().partition(|glob| glob.is_literal());
    let names: Vec<&str> = names.into_iter().map(Glob::as_str).collect();
    let patterns: Vec<String> = patterns.into_iter().map(regex).collect();
    let tests = [
        (!names.is_empty()).then(|| format!("{value} in {}", json!(names))),
        (!patterns.is_empty()).then(|| {
            format!(
                "{value}.matches({})",
                json!(format!("^(?s:{})$", patterns.join("|")))
            )
        }),
    ];
    any(tests.into_iter().flatten())
}

fn regex(glob: &Glob) -> String {
    let part = |c: char| match c {
        '*' => ".*".to_owned(),
        '?' => ".".to_owned(),
        _ if r"\.+()|[]{}^$".contains(c) => format!(r"\{c}"),
        _ => c.to_string(),
    };
    glob.as_str().chars().map(part).collect()
}

pub fn any(tests: impl IntoIterator<Item = String>) -> String {
    let tests: Vec<String> = tests.into_iter().filter(|test| test != "false").collect();
    if tests.is_empty() {
        "false".to_owned()
    } else {
        format!("({})", tests.join(" || "))
    }
}

pub fn all(tests: impl IntoIterator<Item = String>) -> String {
    let tests: Vec<String> = tests.into_iter().filter(|test| test != "true").collect();
    if tests.iter().any(|test| test == "false") {
        "false".to_owned()
    } else if tests.is_empty() {
        "true".to_owned()
    } else {
        format!("({})", tests.join(" && "))
    }
}

pub fn is_any_of(subjects: &[&Subject]) -> String {
    let (mut users, mut groups): (Vec<&Glob>, Vec<&Glob>) = (Vec::new(), Vec::new());
    for subject in subjects {
        match subject {
            Subject::User(glob) => users.push(glob),
            Subject::Group(glob) => groups.push(glob),
        }
    }
    let mut tests: Vec<String> = vec![matches_any("request.userInfo.username", users)];
    if !groups.is_empty() {
        let test: String = matches_any("g", groups);
        tests.push(format!(
            "(has(request.userInfo.groups) && request.userInfo.groups.exists(g, {test}))"
        ));
    }
    any(tests)
}

/// Controllers are skipped, so that pods are still made and scheduled while demarc is down.
///
/// A subject that a team names is never a controller, so those that could be one are taken out
/// again. A controller that would take too many of them with it is left for the webhook to
/// recognise.
pub fn not_a_controller(policy: &Policy) -> String {
    let mut skipped = Vec::new();
    let mut reviewed = Vec::new();
    let with_role = |wanted: Role| {
        policy
            .controllers
            .all
            .iter()
            .filter(move |(_, role)| *role == wanted)
            .map(|(subject, _)| subject)
    };
    for controller in with_role(Role::Controller) {
        let named = policy
            .members
            .all
            .iter()
            .map(|(subject, _)| subject)
            .chain(with_role(Role::Autoscaler));
        let more: Vec<&Subject> = named
            .filter(|subject| subject.may_coincide(controller) && !reviewed.contains(subject))
            .collect();
        if reviewed.len() + more.len() <= MAX_NAMED_SUBJECTS {
            skipped.push(controller);
            reviewed.extend(more);
        }
    }
    any([format!("!{}", is_any_of(&skipped)), is_any_of(&reviewed)])
}
