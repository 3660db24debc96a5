//! `demarc who`.

use anyhow::{Context, bail};

use super::prelude::*;
use crate::analysis::who::{OwnerQuery, resolve_kind};
use crate::k8s::pattern::Pattern;
use crate::k8s::{ObjectRef, json_path, kinds};
use crate::source::Input;

#[derive(clap::Args)]
#[command(
    override_usage = "demarc who --policy DIR KIND/NAME [-n NS] [PATH]\n       demarc who --policy DIR -f FILE [PATH]"
)]
#[command(after_help = "Examples:
  demarc who --policy policies Namespace/shop 'metadata.labels[pod-security.kubernetes.io/enforce]'
  demarc who --policy policies Deployment/search -n shop \"$.spec.template.spec.containers[?@.name=='model'].resources\"
  kubectl get resourcequota -n shop -o yaml | demarc who --policy policies -f -")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    /// KIND/NAME, unless -f is given; then a field, as a denial writes it or as JSONPath
    #[arg(value_name = "KIND/NAME, PATH", num_args = 0..=2, required_unless_present = "file")]
    words: Vec<String>,
    /// The namespace of an object that names none
    #[arg(long, short, value_name = "NS", default_value = "default")]
    namespace: String,
    /// Manifests to answer for, or - for standard input. Their labels and list entries settle selectors and filters
    #[arg(long = "filename", short = 'f', value_name = "FILE")]
    file: Option<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.policy.load()?;
    let answers: Vec<String> = match (&args.file, args.words.as_slice()) {
        (Some(file), [] | [_]) => {
            let input = Input::read_without_loops(std::slice::from_ref(file), &args.namespace);
            let query = parse_query(args.words.first())?;
            if let Some(error) = input.errors.first() {
                bail!(error.to_line());
            }
            anyhow::ensure!(
                !input.manifests.is_empty(),
                "{} holds no manifest",
                file.display()
            );
            let subjects = input.manifests.iter().map(|manifest| OwnerQuery {
                policy: &policy,
                target: manifest.target(),
                object: Some(manifest.tree.to_json()),
            });
            subjects
                .map(|subject| subject.answer(query.as_ref()))
                .collect()
        }
        (None, [object, ..]) => {
            let parts = object.split_once('/').filter(|(_, name)| !name.is_empty());
            let (kind, name) = parts.context("expected KIND/NAME, such as Deployment/web")?;
            let kind = resolve_kind(&policy, kind, note)?;
            let namespace = match kind {
                kinds::NAMESPACE => name,
                _ if kind.is_cluster_scoped() => "",
                _ => &args.namespace,
            };
            let owners = OwnerQuery {
                policy: &policy,
                target: ObjectRef::new(kind, namespace, name),
                object: None,
            };
            vec![owners.answer(parse_query(args.words.get(1))?.as_ref())]
        }
        _ => bail!("give KIND/NAME or -f FILE, but not both"),
    };
    print(&answers.join("\n")).map(|()| Exit::Clean)
}

fn parse_query(word: Option<&String>) -> anyhow::Result<Option<Pattern>> {
    word.map(|text| json_path::parse_field(text).map_err(anyhow::Error::msg))
        .transpose()
}
