//! A running `demarc export`.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::{Process, binary, eventually, http};

pub struct Exporter {
    pub address: String,
    /// For the test's own files. `policy.yaml` in it is the policy, unless the arguments name one.
    pub folder: TempDir,
    _process: Process,
}

/// Starts a server, and waits for the address that follows `mark` in its log.
pub fn serve(command: &mut Command, log: &Path, mark: &str) -> (Process, String) {
    let (mut process, mut address) = (Process::spawn(command.stderr(fs::File::create(log).unwrap())), None);
    eventually("it listens", || {
        let log = fs::read_to_string(log).unwrap();
        assert!(process.is_running(), "it exited:\n{log}");
        address = log.split_once(mark).and_then(|(_, rest)| Some(rest.split_once(['"', '\n'])?.0.to_owned()));
        address.is_some()
    });
    (process, address.unwrap())
}

impl Exporter {
    pub fn start(folder: TempDir, arguments: &str) -> Self {
        let mut command = Process::command(binary());
        command.env("DEMARC_POLICY", folder.path().join("policy.yaml"));
        command.args(["export", "--listen=127.0.0.1:0"]).args(arguments.split_whitespace());
        let (_process, address) = serve(&mut command, &folder.path().join("log"), r#""listen":""#);
        Self { address, folder, _process }
    }

    /// The status and the body.
    pub fn get(&self, path: &str) -> (u16, String) {
        http(&self.address, "GET", path, "").unwrap()
    }

    /// All series, once one starts so.
    #[track_caller]
    pub fn series_with(&self, start: &str) -> Vec<String> {
        let mut series = Vec::new();
        eventually(&format!("there is {start}"), || {
            series = self.get("/metrics").1.lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect();
            series.iter().any(|line| line.starts_with(start))
        });
        series
    }
}
