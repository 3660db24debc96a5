//! `demarc init`.

use anyhow::{Context, bail, ensure};

use super::prelude::*;
use crate::analysis::draft::Draft;
use crate::source::{self, Source};
use crate::text::counted;
use crate::{engine, policy};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  demarc init policies\n  demarc init policies --cluster")]
pub struct Args {
    /// Where to write the policy. It must hold no YAML file yet
    #[arg(value_name = "DIR", default_value = "policies", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// Draft it from the cluster's namespaces, loops, operators and routes, and rehearse it there
    #[arg(long)]
    cluster: bool,
    /// Istio's root namespace
    #[arg(long, value_name = "NS", default_value = "istio-system")]
    root_namespace: String,
    /// The cluster's DNS domain
    #[arg(long, value_name = "DOMAIN", default_value = "cluster.local")]
    cluster_domain: String,
    #[command(flatten)]
    writers: WriterFlags,
    #[command(flatten)]
    access: ClusterFlags,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let folder = args.folder.display();
    let is_yaml = |file: &PathBuf| source::has_extension(file, &["yaml", "yml"]);
    if let Some(file) = source::files_below(&args.folder).flatten().find(is_yaml) {
        bail!(
            "{} is already there, and would become part of the policy. Name an empty folder.",
            file.display()
        );
    }
    let mut draft = Draft::new(&args.root_namespace, &args.cluster_domain);
    let has_cluster = args.cluster || args.access.is_given();
    ensure!(
        has_cluster || args.writers.named.is_empty(),
        "--writer counts only with --cluster"
    );
    if has_cluster {
        block_on(fill(&mut draft, args))?;
    }
    std::fs::create_dir_all(&args.folder).with_context(|| format!("cannot make {folder}"))?;
    for Source { name, text } in output::draft::files(&draft) {
        std::fs::write(args.folder.join(&name), text)
            .with_context(|| format!("cannot write {name} in {folder}"))?;
    }
    draft
        .doubts
        .iter()
        .for_each(|doubt| note(&format!("note: {doubt}")));
    let outcome = match draft.doubts.len() {
        _ if !has_cluster => String::new(),
        0 => " It passes the rehearsal.".to_owned(),
        count => format!(
            " tenants.yaml starts with {} to decide.",
            counted(count, "thing")
        ),
    };
    print(&format!(
        "Wrote a policy in audit mode to {folder}.{outcome} Read it, then:\n  \
         demarc lint --policy {folder}\n  demarc audit --policy {folder} --enforce\n"
    ))?;
    Ok(Exit::Clean)
}

async fn fill(draft: &mut Draft, args: &Args) -> anyhow::Result<()> {
    let inventory = async || anyhow::Ok(args.access.inventory().await?.without_secrets());
    let writers = draft
        .fill(inventory().await?, &load(draft)?, &args.writers.named)
        .await?;
    match load(draft) {
        Ok(policy) => draft.rehearse(policy, inventory().await?, &writers).await?,
        Err(_) => drop(
            draft
                .doubts
                .insert("the draft was not rehearsed, since `demarc lint` refuses it.".to_owned()),
        ),
    }
    Ok(())
}

fn load(draft: &Draft) -> Result<policy::Policy, policy::LoadError> {
    let layers = policy::Layers {
        name: "the draft".to_owned(),
        folders: vec![output::draft::files(draft)],
    };
    let loaded = policy::load_layers(&layers, &engine::catalogue());
    loaded.map(|loaded| loaded.policy)
}
