//! `demarc init`.

use anyhow::{Context, bail, ensure};

use super::prelude::*;
use crate::analysis::draft::Draft;
use crate::baseline::survey::Rights;
use crate::source::{self, Source};
use crate::text::counted;
use crate::{engine, policy};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  demarc init policies\n  demarc init policies --cluster --break-glass on-call"
)]
pub struct Args {
    /// Where to write the policy. It must hold no YAML file yet
    #[arg(value_name = "DIR", default_value = "policies", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// Draft it from the cluster's namespaces, loops, operators and routes, and rehearse it there
    #[arg(long)]
    cluster: bool,
    /// A group whose writes are never refused, for use in an incident. Repeatable
    #[arg(long, value_name = "GROUP", value_parser = group)]
    break_glass: Vec<String>,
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
    draft.break_glass.extend(args.break_glass.iter().cloned());
    let has_cluster = args.cluster || args.access.is_given();
    ensure!(
        has_cluster || args.writers.named.is_empty(),
        "--writer counts only with --cluster"
    );
    if has_cluster {
        block_on(fill(&mut draft, args))?;
    } else {
        draft.ask_for_break_glass(&Rights::default());
    }
    std::fs::create_dir_all(&args.folder).with_context(|| format!("cannot make {folder}"))?;
    for Source { name, text } in output::draft::files(&draft) {
        std::fs::write(args.folder.join(&name), text)
            .with_context(|| format!("cannot write {name} in {folder}"))?;
    }
    print(&format!(
        "Wrote a policy in audit mode to {folder}, with {}.\n{}\n{}",
        counted(draft.tenants.len(), "tenant"),
        output::draft::questions(&draft),
        next_steps(args, has_cluster, draft.doubts.is_empty())
    ))?;
    Ok(Exit::Clean)
}

/// Reads the name of a group that is fit for `breakGlass`.
fn group(name: &str) -> Result<String, &'static str> {
    let is_crowd = ["system:authenticated", "system:unauthenticated"].contains(&name)
        || name.starts_with("system:serviceaccounts");
    if name.trim().is_empty() || name.contains(['*', '?']) || is_crowd {
        return Err("name one group of people, such as on-call");
    }
    Ok(name.to_owned())
}

fn next_steps(args: &Args, has_cluster: bool, is_settled: bool) -> String {
    let policy = format!("--policy {}", shell_word(&args.folder.to_string_lossy()));
    if !has_cluster {
        return format!("Next, add your teams to it, and check it:\n  demarc lint {policy}\n");
    }
    let rehearsal = if is_settled {
        "It passes the rehearsal. Next, read it and deploy it:\n".to_owned()
    } else {
        let writers = match args.writers.named.as_slice() {
            [] => "",
            _ => ", with the same --writer flags,",
        };
        format!(
            "Next, settle those, and rehearse{writers} until this passes:\n  \
             demarc audit {policy} --enforce\nThen deploy it:\n"
        )
    };
    format!(
        "{rehearsal}  demarc registration {policy} --output helm-values >policy-values.yaml\n  \
         helm upgrade --install demarc ../demarc/manifests/chart --namespace demarc-system \
         --create-namespace --wait --set image.repository=YOUR_IMAGE -f policy-values.yaml\n"
    )
}

/// The text as one word of a shell command.
fn shell_word(text: &str) -> String {
    if text
        .chars()
        .all(|c| c.is_alphanumeric() || "-_./".contains(c))
    {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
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
                .insert("The draft was not rehearsed, since `demarc lint` refuses it.".to_owned()),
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
