//! The problems that `doctor` has found, each once and with its cure.

use crate::cluster::explain;
use crate::source::{Diagnostic, Severity};

#[derive(Default)]
pub struct Problems(pub Vec<Diagnostic>);

impl Problems {
    pub fn error(&mut self, code: &'static str, problem: String, cure: &str) {
        self.add(Severity::Error, code, problem, cure);
    }

    pub fn warn(&mut self, code: &'static str, problem: String, cure: &str) {
        self.add(Severity::Warning, code, problem, cure);
    }

    pub fn note(&mut self, code: &'static str, problem: String, cure: &str) {
        self.add(Severity::Note, code, problem, cure);
    }

    /// Says that `what`, a plural, could not be read.
    pub fn unread(&mut self, code: &'static str, what: &str, error: &anyhow::Error) {
        let problem = format!("{what} were not checked: {}", explain(error));
        self.warn(code, problem, "Run it as a user who may list them.");
    }

    fn add(&mut self, severity: Severity, code: &'static str, problem: String, cure: &str) {
        if self.0.iter().all(|known| known.message != problem) {
            let diagnostic = Diagnostic::new(severity, problem, None);
            self.0.push(Diagnostic {
                code: Some(code),
                help: Some(cure.to_owned()),
                ..diagnostic
            });
        }
    }
}
