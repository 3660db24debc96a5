//! Connects to a cluster.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

/// Which cluster to connect to. With neither field set, it is that of `$KUBECONFIG`, then of
/// `~/.kube/config`, then the one that demarc runs in.
pub struct Access {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

impl Access {
    pub async fn client(&self) -> anyhow::Result<Client> {
        Client::try_from(self.config().await?).context("cannot set up a connection to the cluster")
    }

    pub async fn config(&self) -> anyhow::Result<Config> {
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..Default::default()
        };
        let mut config = match (&self.kubeconfig, &self.context) {
            (Some(file), _) => {
                Config::from_custom_kubeconfig(Kubeconfig::read_from(file)?, &options).await?
            }
            (None, Some(_)) => Config::from_kubeconfig(&options).await?,
            (None, None) => Config::infer().await?,
        };
        // kubectl sends nothing for this machine to the environment's proxy, and kube would.
        let from_environment =
            ["HTTPS_PROXY", "https_proxy"].map(|name| std::env::var(name).ok()?.parse().ok());
        if is_loopback(&config.cluster_url) && from_environment.contains(&config.proxy_url) {
            config.proxy_url = None;
        }
        config.connect_timeout = Some(Duration::from_secs(10));
        config.read_timeout = Some(Duration::from_secs(90));
        Ok(config)
    }
}

fn is_loopback(url: &http::Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse::<std::net::IpAddr>()
            .is_ok_and(|ip| ip.is_loopback())
}

/// What failed and the innermost reason. kube's own text repeats the reason at each level, and
/// dumps the status.
pub fn explain(error: &anyhow::Error) -> String {
    let reason = match error.downcast_ref() {
        Some(kube::Error::Api(status)) => status.message.clone(),
        _ => error.root_cause().to_string(),
    };
    let mut outermost = error.chain().take(1);
    let is_bare: bool = outermost.any(|it| matches!(it.downcast_ref(), Some(kube::Error::Api(_))));
    if is_bare || error.chain().len() == 1 {
        reason
    } else {
        format!("{error}: {reason}")
    }
}

/// Whether the API server refused for lack of rights.
pub fn is_forbidden(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if status.code == 403)
}

pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(work)
}
