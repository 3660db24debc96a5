//! Reaching a cluster. The engine never does.

pub mod istiod;
mod reader;
pub mod x509;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};

pub use self::reader::{Reader, Served};

/// The name of both webhook configurations.
pub const REGISTRATION: &str = "demarc";
pub const MUTATING: &str = "MutatingWebhookConfiguration";
pub const VALIDATING: &str = "ValidatingWebhookConfiguration";

/// A field selector.
pub const UNFINISHED_PODS: &str = "status.phase!=Succeeded,status.phase!=Failed";

/// Without either flag: `$KUBECONFIG`, then `~/.kube/config`, then the cluster that demarc runs in.
#[derive(clap::Args)]
pub struct Access {
    /// The kubeconfig to use
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context of the kubeconfig to use
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Access {
    pub fn is_given(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some()
    }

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

/// Untyped, so that an update loses no field that a newer server has.
pub fn webhook_configurations(client: &Client, kind: &str) -> Api<DynamicObject> {
    let kind = GroupVersionKind::gvk("admissionregistration.k8s.io", "v1", kind);
    Api::all_with(client.clone(), &ApiResource::from_gvk(&kind))
}

/// What failed and the innermost reason. kube's own text repeats the reason at each level, and dumps the status.
pub fn explain(error: &anyhow::Error) -> String {
    let reason = match error.downcast_ref() {
        Some(kube::Error::Api(status)) => status.message.clone(),
        _ => error.root_cause().to_string(),
    };
    if error.chain().len() == 1 { reason } else { format!("{error}: {reason}") }
}
