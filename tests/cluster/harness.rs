//! A control plane with demarc registered in it.
//!
//! Everything runs in the project's root folder, so relative paths start there.

mod kubectl;
mod outcome;
mod process;
mod webhook;

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{env, thread};

pub use kubectl::{Kubectl, Writer};
use process::Process;
use webhook::Webhook;

use crate::objects;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// How a [`Cluster`] is set up.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The policy folder.
    pub policy: &'a str,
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
        cluster.install_crds();
        cluster.register(options.registration);
        cluster
    }

    pub fn kubectl(&self, writer: Writer) -> Kubectl<'_> {
        Kubectl::new(&self.dir, writer)
    }

    fn install_crds(&self) {
        let admin = self.kubectl(Writer::Admin);
        let crds = env::var("DEMARC_TEST_CRDS").unwrap_or("tests/cluster/crds.yaml".into());
        admin.exec(["create", "-f", &crds], "").assert_succeeded();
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
        admin.exec(["apply", "-f", "-"], &registration).assert_admitted();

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

/// Polls until `holds` does, and panics after a minute.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        thread::sleep(Duration::from_millis(100));
    }
}
