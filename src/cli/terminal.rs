//! Standard output, standard error and the exit status.

use std::io::{ErrorKind, IsTerminal, Write};

use crate::inventory::Progress;
use crate::source::{Diagnostic, Severity};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Clean = 0,
    Refused = 1,
    CouldNotRun = 2,
}

impl Exit {
    pub fn of(problems: &[Diagnostic]) -> Self {
        if problems
            .iter()
            .any(|problem| problem.severity == Severity::Error)
        {
            Self::Refused
        } else {
            Self::Clean
        }
    }
}

/// Writes to stdout, with colour only on a terminal. A reader that stops early, as `head` does, is no error.
pub fn print(text: &str) -> anyhow::Result<()> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn note_skipped<'a>(skipped: impl IntoIterator<Item = &'a String>) {
    skipped
        .into_iter()
        .for_each(|skipped| note(&format!("skipped {skipped}")));
}

/// Writes a line to stderr.
pub fn note(text: &str) {
    // With stderr gone, there is nowhere to say so.
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn show_notes(progress: Progress) {
    if let Progress::Done(line) = progress
        && line.starts_with("note: ")
    {
        note(&line);
    }
}

pub fn show_progress(progress: Progress) {
    let mut stderr = std::io::stderr();
    // With stderr gone, there is nowhere to say so.
    let _ = match (progress, stderr.is_terminal()) {
        (Progress::Counting(line), true) => write!(stderr, "\r\x1b[K{line}"),
        (Progress::Counting(_), false) => Ok(()),
        (Progress::Done(line), true) => writeln!(stderr, "\r\x1b[K{line}"),
        (Progress::Done(line), false) => writeln!(stderr, "{line}"),
    };
}
