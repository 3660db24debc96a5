//! A running `demarc serve`. Every test that needs one starts it here.

use std::net::TcpStream;
use std::process::Command;

use serde_json::Value;

use super::{Process, binary, eventually, http};

pub struct Server {
    pub process: Process,
    /// The address for reviews.
    pub listen: String,
    /// The address for probes and metrics.
    pub admin: String,
}

impl Server {
    /// A command to hand to [`Self::start`]. `flags` is split at whitespace, and an address that it leaves out is a
    /// free port on loopback.
    pub fn command(flags: &str) -> Command {
        let mut command = Process::command(binary());
        command
            .arg("serve")
            .args(flags.split_whitespace())
            .env_remove("DEMARC_POLICY");
        for listener in ["--listen", "--admin-listen"] {
            if !flags.contains(listener) {
                command.args([listener, "127.0.0.1:0"]);
            }
        }
        command
    }

    /// Returns once it listens.
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        let [listen, admin] =
            ["listen", "admin"].map(|key| process.logged_after(&format!(r#""{key}":""#)));
        Self {
            process,
            listen,
            admin,
        }
    }

    /// What it has logged so far.
    pub fn log(&self) -> Vec<Value> {
        let parse =
            |line: &str| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
        self.process.stderr().lines().map(parse).collect()
    }

    /// The lines with this message so far.
    pub fn logged(&self, message: &str) -> Vec<Value> {
        self.log()
            .into_iter()
            .filter(|line| line["message"] == message)
            .collect()
    }

    /// A connection to the address for reviews, with no handshake yet.
    pub fn connect(&self) -> TcpStream {
        http::connect(&self.listen).unwrap()
    }

    pub fn connect_to_admin(&self) -> TcpStream {
        http::connect(&self.admin).unwrap()
    }

    /// The status and body of a path on the admin address.
    pub fn get(&self, path: &str) -> (u16, String) {
        http::exchange(&mut self.connect_to_admin(), "GET", path, b"")
    }

    pub fn metrics(&self) -> String {
        self.get("/metrics").1
    }

    /// The value of one series.
    #[track_caller]
    pub fn metric(&self, series: &str) -> u64 {
        self.metrics()
            .lines()
            .find_map(|line| line.strip_prefix(series)?.trim().parse().ok())
            .expect(series)
    }

    /// Waits until the metrics have this line.
    #[track_caller]
    pub fn reports(&self, line: &str) {
        eventually(&format!("the metrics have {line}"), || {
            self.metrics().lines().any(|it| it == line)
        });
    }
}
