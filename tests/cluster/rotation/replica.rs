//! A `demarc serve` with flags of a test's choosing.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::harness::{Process, binary, eventually, http, json_lines};

pub struct Replica {
    process: Process,
    log: NamedTempFile,
}

impl Replica {
    /// Does not wait, so that several can start at once. `flags` is split at whitespace.
    pub fn start(flags: &str) -> Self {
        let log = NamedTempFile::new().unwrap();
        let mut command = Process::command(binary());
        command.args(["serve", "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0", "--shutdown-delay", "2s"]);
        let process = Process::spawn(command.args(flags.split_whitespace()).stderr(log.reopen().unwrap()));
        Self { process, log }
    }

    /// The lines of its log with this message, so far.
    pub fn logged(&self, message: &str) -> Vec<Value> {
        let log = fs::read_to_string(&self.log).unwrap();
        json_lines(&log).into_iter().filter(|line| line["message"] == message).collect()
    }

    /// `listener` is `listen` or `admin`.
    pub fn address(&self, listener: &str) -> String {
        eventually("demarc listens", || !self.logged("serving").is_empty());
        self.logged("serving")[0][listener].as_str().unwrap().to_owned()
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        http(&self.address("admin"), "GET", path, "").unwrap()
    }

    pub fn metric(&self, series: &str) -> u64 {
        let metrics = self.get("/metrics").1;
        metrics.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok()).expect(series)
    }

    /// Sends SIGTERM, and waits for the exit.
    pub fn terminate(&mut self) {
        assert!(Command::new("sh").args(["-c", &format!("kill {}", self.process.id())]).status().unwrap().success());
        eventually("demarc exits", || !self.process.is_running());
    }
}
