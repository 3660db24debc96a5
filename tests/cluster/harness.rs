//! A control plane with demarc registered in it.
//!
//! Everything runs in the project's root folder, so relative paths start there.

mod exporter;
mod kubectl;
mod outcome;
mod process;
mod webhook;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::Value;

pub use exporter::{Exporter, serve};
pub use kubectl::{Kubectl, Writer};
pub use outcome::Outcome;
pub use process::Process;
use webhook::Webhook;

use crate::objects;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// How a [`Cluster`] is set up.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The policy folder.
    pub policy: &'a str,
    /// A file of further CRDs. With one, `demarc registration` reads the cluster's discovery.
    pub custom_kinds: Option<&'a str>,
    /// Further arguments for `demarc registration`.
    pub registration: &'a [&'a str],
    /// Whether kube-controller-manager runs too.
    pub controller_manager: bool,
}

/// RBAC allows every user everything, so that only demarc refuses.
/// Processes and files go when this is dropped, or when the test process ends.
pub struct Cluster {
    pub demarc: Webhook,
    dir: PathBuf,
    _control_plane: Process,
}

impl Cluster {
    /// Returns once the API server calls both webhooks.
    pub fn start(options: Options) -> Self {
        let mut command = Process::command(format!("{ROOT}/scripts/control-plane"));
        command.args(options.controller_manager.then_some("--controller-manager"));
        let mut control_plane = Process::spawn(command.stdout(Stdio::piped()));
        let dir: PathBuf = BufReader::new(control_plane.stdout())
            .lines()
            .next()
            .expect("the control plane did not start; `make test` finds or installs its programs")
            .unwrap()
            .into();
        let cluster = Self { demarc: Webhook::start(options.policy, &dir), dir, _control_plane: control_plane };
        cluster.install_crds(options.custom_kinds);
        let kubeconfig = cluster.kubeconfig_flag();
        let discovery = options.custom_kinds.map(|_| kubeconfig.as_str());
        cluster.register(&[options.registration, discovery.as_slice()].concat());
        cluster
    }

    pub fn kubectl(&self, writer: Writer) -> Kubectl<'_> {
        Kubectl::new(&self.dir, writer)
    }

    pub fn kubeconfig_flag(&self) -> String {
        format!("--kubeconfig={}", self.dir.join("kubeconfig").display())
    }

    /// The API server's audit events so far, one for each write. It logs one only after it has answered.
    pub fn audit_log(&self) -> Vec<Value> {
        json_lines(&fs::read_to_string(self.dir.join("audit.log")).unwrap())
    }

    /// The admin's.
    pub fn kubeconfig(&self) -> PathBuf {
        self.dir.join("kubeconfig")
    }

    fn install_crds(&self, further: Option<&str>) {
        let admin = self.kubectl(Writer::Admin);
        let crds = env::var("DEMARC_TEST_CRDS").unwrap_or("tests/cluster/crds.yaml".into());
        for path in [crds.as_str()].into_iter().chain(further) {
            admin.exec(["create", "-f", path], "").assert_succeeded();
        }
        let names = admin.run("get crds -o jsonpath={.items[*].metadata.name}");
        names.assert_succeeded();
        eventually("every CRD is served", || {
            let served = admin.run("api-resources -o name").stdout;
            let mut names = names.stdout.split_whitespace();
            names.all(|name| served.lines().any(|line| line == name))
        });
    }

    fn register(&self, arguments: &[&str]) {
        let admin = self.kubectl(Writer::Admin);
        let registration = self.demarc.registration(arguments);
        admin.exec(["apply", "-f", "-"], &registration.assert_succeeded().stdout).assert_admitted();

        // The API server's own metrics show the calls, whatever verdict the policy gives.
        let probe = objects::route("default", "probe");
        eventually("the API server calls both webhooks", || {
            admin.send("create --dry-run=server", &probe);
            let metrics = admin.run("get --raw /metrics").stdout;
            [r#"type="admit""#, r#"type="validating""#].iter().all(|phase| {
                metrics
                    .lines()
                    .any(|line| line.starts_with("apiserver_admission_webhook_request_total") && line.contains(phase))
            })
        });
    }
}

pub fn binary() -> OsString {
    env::var_os("DEMARC").unwrap_or(env!("CARGO_BIN_EXE_demarc").into())
}

pub fn demarc() -> Command {
    let mut command = Command::new(binary());
    command.current_dir(ROOT);
    command
}

pub fn read(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// One plain HTTP request.
pub fn http(address: &str, method: &str, path: &str, body: &str) -> io::Result<(u16, String)> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(Duration::from_secs(60)))?;
    let head = format!("{method} {path} HTTP/1.0\r\nhost: localhost\r\ncontent-type: application/json");
    stream.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    let mut response = String::new();
    stream.read_to_string(&mut response)?;
    let (head, body) = response.split_once("\r\n\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok((head[9..12].parse().unwrap(), body.to_owned()))
}

/// Leaves out a line that is still being written.
pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Polls until `holds` does, and panics after a minute.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        thread::sleep(Duration::from_millis(100));
    }
}
