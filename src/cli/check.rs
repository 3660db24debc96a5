//! `demarc check`: patch, then verdict, on each document, as the API server would ask for them.

pub(super) mod dropped_keys;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use clap::ValueHint;
use jiff::Timestamp;

use super::output::{self, Format, Located, Verdict};
use super::{Exit, PolicyFolder, note, print};
use crate::engine::{self, Finding, Request, Revision, Writer};
use crate::policy::{Operation, Policy, implied_groups};
use crate::source::{Input, Manifest};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  demarc check --policy policies apps/shop
  kustomize build apps/shop | demarc check --policy policies --output github -
  demarc check --policy policies --as system:serviceaccount:shop:flux --old base/ head/")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    /// The writer, such as system:serviceaccount:shop:flux. Without it, each object's writer is the owner of its
    /// namespace, and claims are skipped
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// A group of that writer; may be repeated
    #[arg(long = "as-group", value_name = "GROUP", requires = "user")]
    groups: Vec<String>,
    /// The namespace of objects that name none
    #[arg(long, short, value_name = "NS", default_value = "default")]
    namespace: String,
    /// The manifests as they were before. An object in both is judged as an update, and one that is only here as a
    /// deletion; may be repeated
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    old: Vec<PathBuf>,
    /// Do not take an object that is only in --old for a deletion
    #[arg(long, requires = "old")]
    no_prune: bool,
    /// How to print the findings
    #[arg(long, short, value_name = "FORMAT", default_value = "human")]
    output: Format,
    /// YAML or JSON files, folders of them, or - for standard input
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.policy.load()?;
    let (old, new) = (Input::read(&args.old, &args.namespace), Input::read(&args.paths, &args.namespace));
    let groups =
        args.user.as_deref().map(|user| [args.groups.clone(), implied_groups(user)].concat()).unwrap_or_default();
    let groups: Vec<&str> = groups.iter().map(String::as_str).collect();
    let writer = args.user.as_deref().map_or(Writer::Owner, |name| Writer::User { name, groups: &groups });

    if let Writer::User { name, groups } = writer
        && policy.identify(name, groups).teams.is_empty()
        && policy.teams().iter().any(|team| team.name == name)
    {
        note(&format!("warning: --as takes a user, and {name} is a team. Name one of its subjects."));
    }

    let before: HashMap<_, &Manifest> =
        old.manifests.iter().filter(|it| !it.name.is_empty()).map(|it| (it.key(), it)).collect();
    let kept: HashSet<_> = new.manifests.iter().map(Manifest::key).collect();
    let written = new
        .manifests
        .iter()
        .map(|manifest| check_manifest(&policy, writer, manifest, before.get(&manifest.key()).copied(), false));
    // An object in a file that could not be read is not gone.
    let prunes = !args.no_prune && new.errors.is_empty();
    let gone =
        old.manifests.iter().filter(|manifest| prunes && !manifest.name.is_empty() && !kept.contains(&manifest.key()));
    let verdicts: Vec<Verdict> =
        written.chain(gone.map(|manifest| check_manifest(&policy, writer, manifest, Some(manifest), true))).collect();

    super::note_skipped(old.skipped.iter().chain(&new.skipped));
    let errors = [old.errors, new.errors].concat();
    print(&args.output.render(&verdicts, &errors)?)?;
    Ok(output::exit(&verdicts, &errors))
}

fn check_manifest(
    policy: &Policy,
    writer: Writer<'_>,
    manifest: &Manifest,
    old: Option<&Manifest>,
    is_gone: bool,
) -> Verdict {
    let (kind, namespace, name) = manifest.key();
    let (new_json, old_json) = ((!is_gone).then(|| manifest.json()), old.map(Manifest::json));
    let operation = match old {
        _ if is_gone => Operation::Delete,
        Some(_) => Operation::Update,
        None => Operation::Create,
    };
    let request = Request {
        writer,
        operation,
        kind,
        subresource: "",
        namespace,
        name,
        new: new_json.as_deref(),
        old: old_json.as_deref(),
        facts: None,
        revision: Revision::ToCome,
    };
    let mut findings = engine::admit(policy, &request, Timestamp::now());
    if !is_gone {
        findings.extend(dropped_keys::findings(manifest));
    }
    let locate = |finding: Finding| Located { location: Some(Box::new(manifest.location(&finding.path))), finding };
    Verdict {
        id: manifest.id(),
        file: Some(manifest.source.name.clone()),
        tenant: None,
        findings: findings.into_iter().map(locate).collect(),
    }
}
