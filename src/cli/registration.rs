//! `demarc registration`.

use anyhow::ensure;
use std::path::Path;

use anyhow::Context;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::prelude::*;
use crate::admission::Phase;
use crate::cluster::registration::Registration;
use crate::cluster::registration::names::ResourceNames;
use crate::inventory::Reads;
use crate::policy::Zone;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("address"))]
#[command(
    after_help = "Example:\n  demarc registration --policy policies --service demarc-system/demarc --ca-file ca.crt"
)]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    /// Where the API server finds a demarc outside the cluster, such as https://127.0.0.1:8443
    #[arg(long, group = "address", value_parser = base_url)]
    url: Option<String>,
    /// The Service in front of demarc, on port 443. Only mesh kinds are judged in its namespace
    #[arg(long, group = "address", value_name = "NAMESPACE/NAME", value_parser = crate::k8s::names::namespaced)]
    service: Option<(String, String)>,
    /// The CA that signed demarc's certificate, as PEM
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// What becomes of a write while demarc cannot be reached. Ignore serves a first rollout
    #[arg(long, value_name = "POLICY", default_value = "Fail", value_parser = ["Fail", "Ignore"])]
    failure_policy: String,
    /// How long the API server waits for an answer
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..=30))]
    timeout: u8,
    /// Call /mutate only where this policy can patch, as helm-values always do. Generate it again whenever the policy changes
    #[arg(long)]
    minimal: bool,
    /// What to print
    #[arg(long, short, value_name = "FORMAT", default_value = "manifests")]
    output: Output,
    /// Look the resource names of claimed custom kinds up in the cluster, and do not guess them
    #[arg(long)]
    cluster: bool,
    #[command(flatten)]
    access: ClusterFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Output {
    /// Both configurations. Needs --url or --service
    Manifests,
    /// The policy's files and the webhooks, for the chart, which adds its own address
    HelmValues,
}

fn base_url(text: &str) -> Result<String, &'static str> {
    let is_base = |uri: http::Uri| {
        uri.scheme_str() == Some("https")
            && uri.host().is_some_and(|host| !host.is_empty())
            && !text.ends_with("/validate")
            && !text.ends_with("/mutate")
            && uri.query().is_none()
            && !text.contains(['@', '#'])
    };
    if !text.parse().is_ok_and(is_base) {
        return Err(
            "expected https://HOST[:PORT], with no query, and without /validate or /mutate",
        );
    }
    Ok(text.trim_end_matches('/').to_owned())
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let has_address = args.url.is_some() || args.service.is_some();
    ensure!(
        has_address || args.output == Output::HelmValues,
        "say where demarc is, with --url or --service"
    );
    let (policy, layers) = flags::load_with_files(&args.policy.folders)?;
    let has_cluster = args.cluster || args.access.is_given();
    let read_ca =
        |path: &Path| ca_bundle(path).with_context(|| format!("cannot use {}", path.display()));
    let ca_bundle = args.ca_file.as_deref().map(read_ca).transpose()?;
    let mut spared_namespaces = vec!["kube-system".to_owned()];
    if let (Some((namespace, _)), Output::Manifests) = (&args.service, args.output) {
        spared_namespaces.push(namespace.clone());
    }
    for namespace in spared_namespaces
        .iter()
        .filter(|namespace| !matches!(policy.zone(namespace), Zone::Unassigned))
    {
        note(&format!(
            "warning: namespace {namespace} is in a zone, but only mesh kinds are judged there, so \
             that demarc can always restart."
        ));
    }
    let discover =
        async { ResourceNames::discover(&policy, args.access.access().client().await?).await };
    let names = if has_cluster {
        block_on(discover)?
    } else {
        ResourceNames::default()
    };
    names
        .warnings(&policy, has_cluster)
        .iter()
        .for_each(|warning| note(&format!("warning: {warning}")));
    let registration = Registration {
        url: args.url.as_deref(),
        service: args.service.as_ref(),
        ca_bundle,
        failure_policy: &args.failure_policy,
        timeout_seconds: args.timeout,
        // The chart's values carry the policy, so the two cannot drift apart.
        is_minimal: args.minimal || args.output == Output::HelmValues,
        spared_namespaces,
    };
    let webhooks = |phase: Phase| registration.webhooks(&policy, &names, phase);
    print(&match args.output {
        Output::Manifests => output::registration::manifests(webhooks)?,
        Output::HelmValues => {
            let reads = Reads::of(&policy, &names);
            if reads.lacks_secrets {
                note(
                    "warning: a Claim owns the lifecycle of Secrets, and `clusterCache` is stale \
                     until you list them under its `claimed`.",
                );
            }
            output::registration::helm_values(&layers, &reads, webhooks)?
        }
    })?;
    Ok(Exit::Clean)
}

fn ca_bundle(path: &Path) -> anyhow::Result<Vec<u8>> {
    let pem = std::fs::read(path)?;
    ensure!(
        matches!(CertificateDer::pem_slice_iter(&pem).next(), Some(Ok(_))),
        "it holds no PEM certificate"
    );
    let has_key = String::from_utf8_lossy(&pem).contains("PRIVATE KEY");
    ensure!(
        !has_key,
        "it holds a private key, which the registration would publish"
    );
    Ok(pem)
}
