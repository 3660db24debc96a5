//! Requests to the API server with no kubectl in between, for tests that make thousands.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde_json::Value;
use tokio::runtime::Runtime;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

#[derive(Clone)]
pub struct Api(Client);

#[derive(Debug)]
pub struct Refusal {
    pub code: u16,
    pub message: String,
}

impl Api {
    /// Each user keeps one connection.
    pub fn new(kubeconfig: &Path, user: &str) -> Self {
        static ALL: LazyLock<Mutex<HashMap<(PathBuf, String), Api>>> =
            LazyLock::new(Mutex::default);
        let key = (kubeconfig.to_owned(), user.to_owned());
        ALL.lock()
            .unwrap()
            .entry(key)
            .or_insert_with(|| Self::connect(kubeconfig, user))
            .clone()
    }

    fn connect(kubeconfig: &Path, user: &str) -> Self {
        RUNTIME.block_on(async {
            let file = Kubeconfig::read_from(kubeconfig).unwrap();
            let mut config = Config::from_custom_kubeconfig(file, &KubeConfigOptions::default())
                .await
                .unwrap();
            config.auth_info.impersonate = Some(user.to_owned());
            config.proxy_url = None;
            Self(Client::try_from(config).unwrap())
        })
    }

    /// The stored object, or `null` if there is none.
    pub fn get(&self, path: &str) -> Value {
        match self.send("GET", path, "application/json", &Value::Null) {
            Err(refusal) if refusal.code == 404 => Value::Null,
            answer => answer.unwrap(),
        }
    }

    /// A forced server-side apply. `query` names the field manager.
    pub fn apply(&self, path: &str, query: &str, object: &Value) -> Result<Value, Refusal> {
        self.send(
            "PATCH",
            &format!("{path}?force=true&{query}"),
            "application/apply-patch+yaml",
            object,
        )
    }

    pub fn create(&self, collection: &str, object: &Value) -> Result<Value, Refusal> {
        self.send("POST", collection, "application/json", object)
    }

    pub fn patch(&self, path: &str, patch: &Value) -> Result<Value, Refusal> {
        self.send("PATCH", path, "application/merge-patch+json", patch)
    }

    pub fn delete(&self, path: &str) -> Result<Value, Refusal> {
        self.send("DELETE", path, "application/json", &Value::Null)
    }

    fn send(
        &self,
        method: &str,
        path: &str,
        content_type: &str,
        body: &Value,
    ) -> Result<Value, Refusal> {
        let body = if body.is_null() {
            Vec::new()
        } else {
            body.to_string().into_bytes()
        };
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header("Content-Type", content_type);
        match RUNTIME.block_on(self.0.request(request.body(body).unwrap())) {
            Err(kube::Error::Api(status)) => Err(Refusal {
                code: status.code,
                message: status.message,
            }),
            answer => Ok(answer.unwrap()),
        }
    }
}
