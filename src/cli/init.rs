//! `demarc init`.

use anyhow::bail;

use anyhow::Context;

use super::prelude::*;
use crate::analysis::draft::Draft;
use crate::source;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  demarc init policies\n  demarc init policies --cluster")]
pub struct Args {
    /// Where to write the policy. It must hold no YAML file yet
    #[arg(value_name = "DIR", default_value = "policies", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// Draft it from the cluster's namespaces, Flux accounts, hosts, gateways and egress
    #[arg(long)]
    cluster: bool,
    /// Istio's root namespace
    #[arg(long, value_name = "NS", default_value = "istio-system")]
    root_namespace: String,
    /// The cluster's DNS domain
    #[arg(long, value_name = "DOMAIN", default_value = "cluster.local")]
    cluster_domain: String,
    #[command(flatten)]
    access: ClusterFlags,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let folder = args.folder.display();
    let is_yaml = |file: &PathBuf| source::has_extension(file, &["yaml", "yml"]);
    if let Some(file) = source::files_below(&args.folder).flatten().find(is_yaml) {
        bail!("{} is already there, and would become part of the policy. Name an empty folder.", file.display());
    }
    let mut draft = Draft::new(&args.root_namespace, &args.cluster_domain);
    if args.cluster || args.access.is_given() {
        block_on(async { draft.fill(args.access.inventory().await?).await })?;
    }
    std::fs::create_dir_all(&args.folder).with_context(|| format!("cannot make {folder}"))?;
    for (name, text) in output::draft::files(&draft) {
        std::fs::write(args.folder.join(name), text).with_context(|| format!("cannot write {name} in {folder}"))?;
    }
    draft.doubts.iter().for_each(|doubt| note(&format!("note: {doubt}")));
    print(&format!(
        "Wrote a policy in audit mode to {folder}. Read it, then:\n  demarc lint --policy {folder}\n  demarc audit --policy {folder}\n"
    ))?;
    Ok(Exit::Clean)
}
