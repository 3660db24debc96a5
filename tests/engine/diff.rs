//! If `demarc diff` finds no widening, no write goes from denied to admitted.

mod dice;
mod policies;
mod writes;

use std::path::Path;
use std::process::Command;

use demarc::Webhook;
use serde_json::Value;
use tempfile::TempDir;

use self::dice::Dice;
use self::policies::{Policy, Topic};
use crate::api_server::{patched, response, review};

/// A widening needs no check, but a few writes show that the generated ones can find one.
const WRITES_PER_WIDENING: usize = 10;
const CHANGES_PER_POLICY: usize = 4;

/// How much a run has tried, which shows that it did not hold for want of cases.
#[derive(Debug, Default)]
struct Tally {
    changes: usize,
    harmless: usize,
    /// Writes that the old policy denied, under a harmless change.
    denied: usize,
    /// Changes that were called a widening, and for which a write proved it.
    confirmed: usize,
}

struct Loaded {
    policy: Policy,
    folder: TempDir,
    webhook: Webhook,
}

/// `None` if the policy is not valid.
fn load(policy: Policy) -> Option<Loaded> {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("policy.yaml"), policy.text()).unwrap();
    let webhook = Webhook::load(folder.path()).ok()?;
    Some(Loaded {
        policy,
        folder,
        webhook,
    })
}

/// Whether `diff` calls the change harmless, and its report.
fn diff(old: &Path, new: &Path) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_demarc"));
    command
        .args(["diff", "--grants-only", "--fail-on-widening", "--base"])
        .arg(old)
        .arg("--policy")
        .arg(new);
    let output = command.output().unwrap();
    assert!(
        matches!(output.status.code(), Some(0 | 1)),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    (
        output.status.success(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

fn verdict(webhook: &Webhook, request: &Value) -> Value {
    let mutation = response(webhook.mutate(&review(request)));
    response(webhook.validate(&review(&patched(request, &mutation))))
}

fn try_change(
    old: &Loaded,
    new: &Loaded,
    topic: Topic,
    writes: usize,
    dice: &mut Dice,
    tally: &mut Tally,
) {
    let (is_harmless, report) = diff(old.folder.path(), new.folder.path());
    tally.changes += 1;
    tally.harmless += usize::from(is_harmless);
    for _ in 0..if is_harmless {
        writes
    } else {
        WRITES_PER_WIDENING
    } {
        let request = writes::random(dice, topic);
        let denial = verdict(&old.webhook, &request);
        if denial["allowed"] == true {
            continue;
        }
        tally.denied += usize::from(is_harmless);
        if verdict(&new.webhook, &request)["allowed"] == true {
            let (old, new, why) = (
                old.policy.text(),
                new.policy.text(),
                &denial["status"]["message"],
            );
            assert!(
                !is_harmless,
                "{report}\nold:\n{old}\nnew:\n{new}\nnow admitted: {request}\nwas: {why}"
            );
            tally.confirmed += 1;
            return;
        }
    }
}

#[test]
fn a_change_with_no_widening_admits_no_write_that_was_denied() {
    // A longer search sets proptest's own variable, as in `PROPTEST_CASES=3000`.
    let (changes, writes) = match std::env::var("PROPTEST_CASES") {
        Ok(count) => (count.parse().unwrap(), 200),
        Err(_) => (80, 60),
    };
    let (mut dice, mut tally) = (Dice::new(), Tally::default());
    while tally.changes < changes {
        let Some(base) = load(Policy::random(&mut dice)) else {
            continue;
        };
        for _ in 0..CHANGES_PER_POLICY {
            let (policy, topic) = base.policy.changed(&mut dice);
            let Some(changed) = load(policy) else {
                continue;
            };
            try_change(&base, &changed, topic, writes, &mut dice, &mut tally);
            try_change(&changed, &base, topic, writes, &mut dice, &mut tally);
        }
    }
    println!("{tally:?}");
    assert!(tally.harmless * 6 > tally.changes, "{tally:?}");
    assert!(tally.denied > tally.harmless * 10, "{tally:?}");
    assert!(tally.confirmed * 30 > tally.changes, "{tally:?}");
}
