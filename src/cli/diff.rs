//! `demarc diff`.

use anyhow::Context;

use super::findings;
use super::prelude::*;
use crate::analysis::diff::Differences;
use crate::analysis::diff::change::Width;
use crate::analysis::diff::grants;
use crate::analysis::writers::Writers;
use crate::inventory::NamespaceModes;
use crate::k8s::Resource;
use crate::source::{Checkout, Input};

#[derive(clap::Args)]
#[command(
    after_help = "Exit status 1 means that something would newly be refused or, with --fail-on-widening, that a grant is wider.

Examples:
  demarc diff --base main/policies --policy policies
  demarc diff --base main/policies --policy policies --grants-only --fail-on-widening
  demarc diff --base main/policies --policy policies rendered/"
)]
pub struct Args {
    /// The policy as it is; may be repeated, as --policy may
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, required_unless_present = "since")]
    base: Vec<PathBuf>,
    /// Take the policy as it is from this Git revision, such as HEAD or origin/main, in place of --base
    #[arg(long, value_name = "REVISION", conflicts_with = "base")]
    since: Option<String>,
    #[command(flatten)]
    policy: PolicyFolder,
    /// Compare only the two policies, and read no cluster
    #[arg(long, conflicts_with_all = ["paths", "kubeconfig", "context", "named"])]
    grants_only: bool,
    /// Exit with 1 if the change may allow more
    #[arg(long)]
    fail_on_widening: bool,
    /// The namespace of objects in the files that name none
    #[arg(long, short, value_name = "NS", default_value = "default")]
    namespace: String,
    /// Manifests to judge, or - for standard input. Without any, the cluster is read
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath, conflicts_with_all = ["kubeconfig", "context", "named"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    writers: WriterFlags,
    #[command(flatten)]
    access: ClusterFlags,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let checkout: Option<Checkout> = args.since.as_deref().map(Checkout::of).transpose()?;
    let mut folders: Vec<PathBuf> = args.base.clone();
    if let Some(checkout) = &checkout {
        for folder in &args.policy.folders {
            folders.extend(checkout.earlier(folder)?);
        }
    }
    if folders.is_empty() {
        note("The policy is newer than that revision, so there is nothing to compare it with.");
        // All that a first policy grants is new.
        return Ok(if args.fail_on_widening {
            Exit::Refused
        } else {
            Exit::Clean
        });
    }
    let (base, old) = flags::load_with_files(&folders)?;
    let (policy, new) = flags::load_with_files(&args.policy.folders)?;
    let grants = grants::changes((&base, &old.documents()), (&policy, &new.documents()));
    let mut differences = Differences::default();
    let errors = if args.grants_only {
        Vec::new()
    } else if args.paths.is_empty() {
        block_on(async {
            let mut cluster = args
                .access
                .inventory()
                .await
                .context("cannot read a cluster; --grants-only needs none")?;
            let kinds = cluster.kinds(&[&base, &policy], &[]).await;
            // Without the loops fewer writers can be told, which the report says.
            let unread = cluster.errors.len();
            let loops = cluster.loops().await;
            cluster.errors.truncate(unread);
            let writers = Writers::read(&cluster, loops, &policy, &args.writers.named).await;
            cluster
                .each(&kinds, |resource| {
                    differences.compare([&base, &policy], Some(&writers), &resource)
                })
                .await;
            Ok(cluster.errors)
        })?
    } else {
        let input = Input::read(&args.paths, &args.namespace);
        note_skipped(&input.skipped);
        let modes = NamespaceModes::of_manifests(&input.manifests);
        for manifest in &input.manifests {
            differences.compare(
                [&base, &policy],
                None,
                &modes.place(Resource::declared(manifest.id(), &manifest.json())),
            );
        }
        input.errors
    };
    differences.finish([&base, &policy]);
    print(&output::diff::render(
        &grants,
        (!args.grants_only).then_some(&differences),
        &errors,
    ))?;
    let is_too_wide =
        args.fail_on_widening && grants.iter().any(|change| change.width != Width::Nothing);
    Ok(match findings::exit(&[], &errors) {
        Exit::Clean if is_too_wide || !differences.refused.is_empty() => Exit::Refused,
        exit => exit,
    })
}
