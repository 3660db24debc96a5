//! One log line for each review that had findings, and one for each change. Neither holds the
//! object, nor a finding's message, which can quote it.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Stderr, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;
use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};

use crate::admission::Decision;
use crate::engine::{Action, ChangeRecord};
use crate::text::listed;

/// A loop that loses a conflict retries the same write at every interval, so each is logged only
/// this often.
const QUIET_SECONDS: u64 = 300;
const SLOTS: usize = 4096;

/// Lines gather for this long, so that a review neither wakes the log's thread nor costs a system
/// call.
const PAUSE: Duration = Duration::from_millis(200);
/// After a batch of this many lines the pause is short, or the queue would fill.
const MANY_LINES: usize = 16;
const SHORT_PAUSE: Duration = Duration::from_millis(10);

struct Batched {
    stderr: BufWriter<Stderr>,
    lines: usize,
}

impl Write for Batched {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.lines += 1;
        self.stderr.write(line)
    }

    /// The queue calls this whenever it has run empty.
    fn flush(&mut self) -> io::Result<()> {
        self.stderr.flush()?;
        match std::mem::take(&mut self.lines) {
            0 => {}
            1..MANY_LINES => std::thread::sleep(PAUSE),
            _ => std::thread::sleep(SHORT_PAUSE),
        }
        Ok(())
    }
}

/// A slow reader of the log must not stall a review, so lines are queued, and dropped if the queue
/// is full.
pub fn start_log() -> (Log, WorkerGuard) {
    let queue = NonBlockingBuilder::default().buffered_lines_limit(8192);
    let (queue, guard) = queue.finish(Batched {
        stderr: BufWriter::with_capacity(64 << 10, io::stderr()),
        lines: 0,
    });
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_writer(queue.clone())
        .init();
    (Log::new(queue), guard)
}

/// The line of a change record. Most writes have one, so it skips `tracing`, which takes several
/// times as long to write the same.
#[derive(Serialize)]
struct ChangeLine<'a> {
    timestamp: String,
    level: &'a str,
    message: &'a str,
    uid: &'a str,
    operation: &'a str,
    object: &'a str,
    actor: &'a str,
    authority: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    digest_before: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    digest_after: Option<&'a str>,
    policy_digest: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    break_glass: bool,
}

pub struct Log {
    queue: NonBlocking,
    started: Instant,
    hasher: RandomState,
    /// For recent conflicts, half of a hash and the second in which it was logged. A collision only
    /// logs one early.
    recent: Vec<AtomicU64>,
}

impl Log {
    fn new(queue: NonBlocking) -> Self {
        let recent: Vec<AtomicU64> = (0..SLOTS).map(|_| AtomicU64::new(0)).collect();
        Self {
            queue,
            started: Instant::now(),
            hasher: RandomState::new(),
            recent,
        }
    }

    pub fn dropped_lines(&self) -> u64 {
        self.queue.error_counter().dropped_lines() as u64
    }

    /// `time` is when the review was answered.
    pub fn review(&self, decision: &Decision, time: Timestamp) {
        if !decision.findings.is_empty() {
            self.findings(decision);
        }
        if let Some(change) = &decision.change {
            self.change(decision, change, time);
        }
    }

    fn change(&self, decision: &Decision, change: &ChangeRecord, time: Timestamp) {
        let line = ChangeLine {
            timestamp: format!("{time:.6}"),
            level: "INFO",
            message: "change",
            uid: &decision.uid,
            operation: decision.operation.into_str(),
            object: &decision.object,
            actor: &decision.user,
            authority: &change.authority,
            commit: change.commit.as_deref(),
            digest_before: change.before.as_deref(),
            digest_after: change.after.as_deref(),
            policy_digest: &change.policy_digest,
            break_glass: decision.breaks_glass(),
        };
        let mut text = Vec::with_capacity(1024);
        if sonic_rs::to_writer(&mut text, &line).is_ok() {
            text.push(b'\n');
            // The queue counts what it drops, and never fails.
            let _ = self.queue.clone().write(&text);
        }
    }

    fn findings(&self, decision: &Decision) {
        // The line is cut short, so what most needs to be logged comes first.
        let mut findings = Vec::from_iter(&decision.findings);
        findings
            .sort_by_key(|finding| (finding.exception.is_none(), finding.action != Action::Deny));
        let findings = listed(findings.iter().map(|finding| {
            let exception = finding
                .exception
                .as_ref()
                .map(|name| format!(" lifted by {name}"))
                .unwrap_or_default();
            let line: String = format!(
                "{} {} {}",
                finding.action.into_str(),
                finding.rule,
                finding.path
            );
            line.trim_end().to_owned() + &exception
        }));
        // A use of an Exception or of `breakGlass` is always logged.
        let is_only_conflict = !decision.breaks_glass()
            && decision
                .findings
                .iter()
                .all(|it| it.rule.starts_with("ownership/") && it.exception.is_none());
        let key = (
            &decision.object,
            &decision.user,
            decision.is_dry_run,
            &findings,
        );
        if is_only_conflict
            && !self.is_due(self.hasher.hash_one(key), self.started.elapsed().as_secs())
        {
            return;
        }
        let verdict = match decision.action() {
            Action::Deny => "denied",
            Action::Patch => "patched",
            Action::Warn => "warned",
            Action::Audit => "recorded",
        };
        let conflicts = decision.conflicts();
        tracing::info!(
            uid = decision.uid,
            operation = decision.operation.into_str(),
            object = decision.object,
            user = decision.user,
            dry_run = decision.is_dry_run,
            findings,
            conflicts = (!conflicts.is_empty()).then(|| listed(conflicts.keys())),
            "{verdict}"
        );
    }

    fn is_due(&self, hash: u64, second: u64) -> bool {
        const LOW: u64 = u32::MAX as u64;
        let Some(slot) = self.recent.get(hash as usize % SLOTS) else {
            return true;
        };
        let last = slot.load(Ordering::Relaxed);
        let is_due = last & !LOW != hash & !LOW || second >= (last & LOW) + QUIET_SECONDS;
        if is_due {
            slot.store(hash & !LOW | second & LOW, Ordering::Relaxed);
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_a_slow_reader_leaves_no_room_for_are_counted() {
        let (reader, writer) = io::pipe().unwrap();
        let (queue, _guard) = NonBlockingBuilder::default()
            .buffered_lines_limit(2)
            .finish(writer);
        let log = Log::new(queue);
        for _ in 0..10 {
            log.queue.clone().write_all(&[0; 1 << 20]).unwrap();
        }
        assert!((7..=8).contains(&log.dropped_lines()));
        drop(reader);
    }

    #[test]
    fn a_conflict_is_logged_again_only_after_the_quiet_time() {
        let log = Log::new(tracing_appender::non_blocking(io::sink()).0);
        let one = 7 << 32;
        let other = 9 << 32 | 1;
        let due = [(one, 10), (one, 11), (other, 11), (one, 309), (one, 310)]
            .map(|(hash, second)| log.is_due(hash, second));
        assert_eq!(due, [true, false, true, false, true]);
    }
}
