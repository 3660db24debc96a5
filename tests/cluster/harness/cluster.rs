//! A control plane with demarc registered in it.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::pool::Lease;
use super::registered_server::RegisteredServer;
use super::{Kubectl, Writer, run};
use crate::objects;
use crate::support::{Process, eventually};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The policy folder.
    pub policy: &'a str,
    /// Whether `demarc registration` reads the cluster's discovery, as it must for a claim on a custom kind.
    pub discovery: bool,
    /// Further arguments for `demarc registration`.
    pub registration: &'a [&'a str],
}

/// RBAC allows every user everything, so that only demarc refuses.
pub struct Cluster {
    pub demarc: RegisteredServer,
    plane: Lease,
}

impl Cluster {
    /// A cluster for one test alone, which may stop demarc or change the registration or RBAC.
    /// A test must not hold two, since it could wait for itself.
    pub fn exclusive(options: Options) -> Self {
        Self::on(Lease::borrow(), options)
    }

    /// A cluster to keep in a static, for tests that run on it side by side. Each call starts a control plane.
    pub fn shared(options: Options) -> Self {
        Self::on(Lease::permanent(), options)
    }

    /// Returns once the API server calls both webhooks.
    fn on(plane: Lease, options: Options) -> Self {
        let cluster = Self {
            demarc: RegisteredServer::start(options.policy, &plane.dir),
            plane,
        };
        let (admin, kubeconfig) = (cluster.kubectl(Writer::Admin), cluster.kubeconfig_flag());
        let mut arguments = options.registration.to_vec();
        if options.discovery {
            arguments.push(&kubeconfig);
        }
        let registration = cluster.demarc.registration(&arguments);
        admin
            .exec(
                ["apply", "-f", "-"],
                &registration.assert_succeeded().stdout,
            )
            .assert_admitted();

        // The metrics show the calls, whatever verdict the policy gives.
        let probe = objects::route("default", "probe");
        let is_called = |webhook| {
            cluster.demarc.metric(&format!(
                "demarc_review_duration_seconds_count{{webhook=\"{webhook}\"}}"
            )) > 0
        };
        eventually("the API server calls both webhooks", || {
            admin.send("create --dry-run=server", &probe);
            is_called("mutate") && is_called("validate")
        });
        cluster
    }

    pub fn kubectl(&self, writer: Writer) -> Kubectl<'_> {
        Kubectl::new(&self.plane.dir, writer)
    }

    /// The admin's.
    pub fn kubeconfig(&self) -> PathBuf {
        self.plane.dir.join("kubeconfig")
    }

    pub fn kubeconfig_flag(&self) -> String {
        format!("--kubeconfig={}", self.kubeconfig().display())
    }

    /// Restarts demarc with its cache of this cluster, and waits until that is filled.
    pub fn start_cache(&mut self) {
        let flags = format!("--cluster {}", self.kubeconfig_flag());
        self.demarc.restart(&flags);
        eventually("the cache is filled", || {
            self.demarc.metrics().contains("\ndemarc_cache_stale 0\n")
        });
    }

    /// Writes a kubeconfig that acts as `user`, and returns the flag for it.
    pub fn kubeconfig_flag_of(&self, user: &str) -> String {
        let mut config = self
            .kubectl(Writer::Admin)
            .run("config view --raw --flatten -o json")
            .json();
        config["users"][0]["user"]["as"] = json!(user);
        let path = self
            .plane
            .dir
            .join(format!("{}.kubeconfig", user.replace(':', "-")));
        fs::write(&path, config.to_string()).unwrap();
        format!("--kubeconfig={}", path.display())
    }

    /// The API server's audit events so far, one for each write. It logs one only after it has answered.
    pub fn audit_log(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.plane.dir.join("audit.log")).unwrap();
        // The last line may be only half written.
        log.lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    /// Replaces the registration with one for this cluster's policy. `flags` is split at whitespace.
    pub fn register(&self, flags: &str, ca_pem: Option<&str>) {
        let mut command = format!("registration --policy {} {flags}", self.demarc.policy);
        let file = NamedTempFile::new().unwrap();
        if let Some(pem) = ca_pem {
            fs::write(&file, pem).unwrap();
            command += &format!(" --ca-file {}", file.path().display());
        }
        self.kubectl(Writer::Admin)
            .exec(["replace", "-f", "-"], &run(&command).stdout)
            .assert_succeeded();
    }

    /// Runs kube-controller-manager until the result is dropped.
    /// Each controller writes as its own service account, as in a real cluster. No port is opened.
    pub fn start_controller_manager(&self) -> Process {
        let flags = "--kubeconfig controller-manager.kubeconfig --root-ca-file pki/apiserver.crt \
            --use-service-account-credentials --service-account-private-key-file sa.key \
            --flex-volume-plugin-dir volume-plugins --leader-elect=false --bind-address 127.0.0.1 --secure-port 0";
        let mut command = Process::command("kube-controller-manager");
        let process = Process::spawn(
            command
                .current_dir(&self.plane.dir)
                .args(flags.split_whitespace()),
        );
        eventually("the controllers run", || {
            !self
                .kubectl(Writer::Admin)
                .get("serviceaccount default")
                .is_null()
        });
        process
    }
}
