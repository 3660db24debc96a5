//! Connects to a cluster.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

/// Without either: `$KUBECONFIG`, then `~/.kube/config`, then the cluster that demarc runs in.
pub struct Access {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

impl Access {
    pub async fn client(&self) -> anyhow::Result<Client> {
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        let mut config = match (&self.kubeconfig, &self.context) {
            (Some(file), _) => Config::from_custom_kubeconfig(Kubeconfig::read_from(file)?, &options).await?,
            (None, Some(_)) => Config::from_kubeconfig(&options).await?,
            (None, None) => Config::infer().await?,
        };
        config.connect_timeout = Some(Duration::from_secs(10));
        config.read_timeout = Some(Duration::from_secs(90));
        Client::try_from(config).context("cannot set up a connection to the cluster")
    }
}

/// What failed and the innermost reason. kube's own text repeats the reason at each level, and dumps the status.
pub fn explain(error: &anyhow::Error) -> String {
    let reason = match error.downcast_ref() {
        Some(kube::Error::Api(status)) => status.message.clone(),
        _ => error.root_cause().to_string(),
    };
    if error.chain().len() == 1 { reason } else { format!("{error}: {reason}") }
}

pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}
