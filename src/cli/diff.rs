//! `demarc diff`.

use super::findings;
use super::prelude::*;
use crate::analysis::diff::Differences;
use crate::analysis::writers::Writers;
use crate::engine;
use crate::k8s::Resource;
use crate::source::Input;

#[derive(clap::Args)]
#[command(after_help = "Exit status 1 means that something would newly be refused.

Examples:
  demarc diff --base main/policies --policy policies
  demarc diff --base main/policies --policy policies rendered/")]
pub struct Args {
    /// The policy as it is
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    base: PathBuf,
    #[command(flatten)]
    policy: PolicyFolder,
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
    let (base, policy) = (crate::policy::load(&args.base, &engine::catalogue())?.policy, args.policy.load()?);
    let mut differences = Differences::default();
    let errors = if args.paths.is_empty() {
        block_on(async {
            let mut cluster = args.access.inventory().await?;
            let kinds = cluster.kinds(&[&base, &policy], &[]).await;
            // Without the loops fewer writers can be told, which the report says.
            let (unread, loops) = (cluster.errors.len(), cluster.loops().await);
            cluster.errors.truncate(unread);
            let writers = Writers::read(&cluster, loops, &policy, &args.writers.named).await;
            cluster.each(&kinds, |resource| differences.compare([&base, &policy], Some(&writers), &resource)).await;
            Ok(cluster.errors)
        })?
    } else {
        let input = Input::read(&args.paths, &args.namespace);
        note_skipped(&input.skipped);
        for manifest in &input.manifests {
            differences.compare([&base, &policy], None, &Resource::declared(manifest.id(), &manifest.json()));
        }
        input.errors
    };
    print(&output::diff::render(&differences, &errors))?;
    Ok(match findings::exit(&[], &errors) {
        Exit::Clean if !differences.refused.is_empty() => Exit::Refused,
        exit => exit,
    })
}
