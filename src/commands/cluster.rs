//! Reaching a cluster, for the commands that can read one.

use std::path::PathBuf;

use anyhow::Context;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

#[derive(clap::Args)]
#[group(id = "cluster-access")]
pub struct ClusterArgs {
    /// Read the cluster of the current kubeconfig, or the one that demarc runs in
    #[arg(long)]
    cluster: bool,
    /// Read the cluster of this kubeconfig
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Read the cluster of this context
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl ClusterArgs {
    pub fn is_given(&self) -> bool {
        self.cluster || self.kubeconfig.is_some() || self.context.is_some()
    }

    pub async fn client(&self) -> anyhow::Result<Client> {
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        let mut config = match (&self.kubeconfig, &self.context) {
            (Some(file), _) => Config::from_custom_kubeconfig(Kubeconfig::read_from(file)?, &options).await?,
            (None, Some(_)) => Config::from_kubeconfig(&options).await?,
            (None, None) => Config::infer().await?,
        };
        config.read_timeout = Some(std::time::Duration::from_secs(30));
        Client::try_from(config).context("cannot set up a connection to the cluster")
    }
}
