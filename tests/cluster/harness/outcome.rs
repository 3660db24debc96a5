//! What kubectl or another program told its user, and assertions on it.

use std::fmt;
use std::process::Command;

use serde_json::Value;

/// A rule id and the path that it is reported at; `""` for the object as a whole.
type Finding<'a> = (&'a str, &'a str);

pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
    pub code: Option<i32>,
    command: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let program = command.get_program().display().to_string();
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
        Self {
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            code: output.status.code(),
            command: format!("{program} {:?}", command.get_args().collect::<Vec<_>>()),
        }
    }

    /// The output of a successful `-o json`; `null` if it is empty.
    #[track_caller]
    pub fn json(&self) -> Value {
        self.assert_succeeded();
        if self.stdout.is_empty() {
            return Value::Null;
        }
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// The output of `-o json`, whatever the exit status.
    #[track_caller]
    pub fn report(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self}"))
    }

    #[track_caller]
    pub fn assert_succeeded(&self) -> &Self {
        assert_eq!(self.code, Some(0), "{self}");
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Admitted, with no warning from demarc.
    #[track_caller]
    pub fn assert_admitted(&self) -> &Self {
        self.assert_warned(&[])
    }

    /// Admitted, with exactly these warnings from demarc.
    #[track_caller]
    pub fn assert_warned(&self, expected: &[Finding]) -> &Self {
        self.assert_succeeded();
        let lines = self.stderr.lines();
        let warnings = lines.filter_map(|line| finding(line.strip_prefix("Warning: ")?));
        assert_eq!(sorted(warnings), sorted(expected.iter().copied()), "{self}");
        self
    }

    /// Refused by demarc, for exactly these findings.
    #[track_caller]
    pub fn assert_denied(&self, expected: &[Finding]) -> &Self {
        assert_ne!(self.code, Some(0), "admitted: {self}");
        self.assert_says("denied the request");
        let findings = self.stderr.lines().filter_map(finding);
        assert_eq!(sorted(findings), sorted(expected.iter().copied()), "{self}");
        self
    }

    /// Refused by the API server, because demarc did not answer.
    #[track_caller]
    pub fn assert_failed_closed(&self) -> &Self {
        assert_ne!(self.code, Some(0), "admitted: {self}");
        self.assert_says("failed calling webhook")
    }

    #[track_caller]
    pub fn assert_says(&self, words: &str) -> &Self {
        assert!(self.stderr.contains(words), "no {words:?} in {self}");
        self
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n{}{}", self.command, self.stdout, self.stderr)
    }
}

/// Reads `[rule/id] path: message`, in which the path is optional.
fn finding(line: &str) -> Option<Finding<'_>> {
    let (rule, rest) = line.strip_prefix('[')?.split_once("] ")?;
    let first_word = rest.split(' ').next()?;
    Some((rule, first_word.strip_suffix(':').unwrap_or("")))
}

fn sorted<'a>(findings: impl Iterator<Item = Finding<'a>>) -> Vec<Finding<'a>> {
    let mut findings: Vec<_> = findings.collect();
    findings.sort_unstable();
    findings
}
