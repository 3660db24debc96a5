//! A running `demarc export`.

use tempfile::TempDir;

use crate::support::{Process, binary, eventually, http};

pub struct Exporter {
    pub address: String,
    /// For the test's own files. `policy.yaml` in it is the policy, unless the arguments name one.
    pub folder: TempDir,
    process: Process,
}

impl Exporter {
    pub fn start(folder: TempDir, arguments: &str) -> Self {
        let mut command = Process::command(binary());
        command.env("DEMARC_POLICY", folder.path().join("policy.yaml"));
        command
            .args(["export", "--listen=127.0.0.1:0"])
            .args(arguments.split_whitespace());
        let mut process = Process::spawn(&mut command);
        Self {
            address: process.logged_after(r#""listen":""#),
            folder,
            process,
        }
    }

    pub fn log(&self) -> String {
        self.process.stderr()
    }

    /// The status and the body.
    pub fn get(&self, path: &str) -> (u16, String) {
        http::request(&self.address, "GET", path, "").unwrap()
    }

    /// All series, once one starts so.
    #[track_caller]
    pub fn series_with(&self, start: &str) -> Vec<String> {
        let mut series = Vec::new();
        eventually(&format!("there is {start}"), || {
            series = self
                .get("/metrics")
                .1
                .lines()
                .filter(|line| !line.starts_with('#'))
                .map(str::to_owned)
                .collect();
            series.iter().any(|line| line.starts_with(start))
        });
        series
    }
}
