//! etcd and kube-apiserver with the CRDs installed, from `scripts/control-plane`.

use std::path::PathBuf;
use std::{env, fs};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Kubectl, Writer};
use crate::support::{Process, ROOT, eventually, http};

/// Its processes and files go when the test process ends.
pub struct ControlPlane {
    pub dir: PathBuf,
    /// etcd's revision once the CRDs were served. Every key that was created later is a test's.
    clean_revision: u64,
    _script: Process,
}

impl ControlPlane {
    pub fn start() -> Self {
        let mut command =
            Process::command_ended_by("TERM", format!("{ROOT}/scripts/control-plane"));
        // The state is thrown away, and processor time is scarcer than memory.
        let mut script = Process::spawn(
            command
                .env("ETCD_UNSAFE_NO_FSYNC", "true")
                .env("GOGC", "200"),
        );
        let mut plane = Self {
            dir: script.first_line().into(),
            clean_revision: 0,
            _script: script,
        };
        plane.install_crds();
        let header = &plane.etcd("range", &json!({"key": STANDARD.encode("/")}))["header"];
        plane.clean_revision = header["revision"].as_str().unwrap().parse().unwrap();
        plane
    }

    /// Removes every object that a test created, and lets every user do everything again.
    ///
    /// It deletes in etcd, because admission, finalizers and the lack of a namespace controller would each stop a
    /// deletion through the API server. The API server follows etcd, so its caches stay right.
    pub fn reset(&self) {
        let query = json!({
            "key": STANDARD.encode("/registry/"),
            // `0` is the character after `/`, so this is every key with that prefix.
            "range_end": STANDARD.encode("/registry0"),
            "min_create_revision": self.clean_revision + 1,
            "keys_only": true,
        });
        for entry in self.etcd("range", &query)["kvs"]
            .as_array()
            .into_iter()
            .flatten()
        {
            self.etcd("deleterange", &json!({"key": entry["key"]}));
        }
        let everyone = json!({
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "ClusterRoleBinding",
            "metadata": {"name": "everyone"},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"apiGroup": "rbac.authorization.k8s.io", "kind": "Group", "name": "system:authenticated"}],
        });
        Kubectl::new(&self.dir, Writer::Admin)
            .send("apply --server-side", &everyone)
            .assert_succeeded();
    }

    fn install_crds(&self) {
        let admin = Kubectl::new(&self.dir, Writer::Admin);
        let crds = env::var("DEMARC_TEST_CRDS").unwrap_or("tests/cluster/crds.yaml".into());
        let created = admin.exec(
            [
                "create",
                "-o=name",
                "-f",
                &crds,
                "-f",
                "tests/cluster/custom-crds.yaml",
            ],
            "",
        );
        created.assert_succeeded();
        eventually("every CRD is served", || {
            let served = admin.run("api-resources -o name").stdout;
            let mut names = created
                .stdout
                .lines()
                .map(|line| line.split_once('/').unwrap().1);
            names.all(|name| served.lines().any(|line| line == name))
        });
    }

    /// Calls etcd's JSON gateway, which needs no etcdctl.
    fn etcd(&self, method: &str, request: &Value) -> Value {
        let address = fs::read_to_string(self.dir.join("etcd.address")).unwrap();
        let path = format!("/v3/kv/{method}");
        let (status, body) =
            http::request(address.trim(), "POST", &path, &request.to_string()).unwrap();
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }
}
