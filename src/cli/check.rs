//! `demarc check`.

use super::prelude::*;
use crate::analysis::check::check;

use super::findings::{self, Format};
use crate::analysis::verdict::{Verdict, all_findings};
use crate::engine::{Action, Writer};
use crate::k8s::names::implied_groups;
use crate::source::{Diagnostic, Input, Severity, Supplied};
use crate::text::one_line;

const DEFAULT_NAMESPACE: &str = "default";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  demarc check --policy policies apps/shop
  kustomize build apps/shop | demarc check --policy policies --output github -
  demarc check --policy policies --as system:serviceaccount:shop:flux --old base/ head/")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFolder,
    /// The writer, such as system:serviceaccount:shop:flux. Without it, an object's writer is the account of the
    /// loop that applies it, or else the owner of its namespace, for whom claims are skipped
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// A group of that writer; may be repeated
    #[arg(long = "as-group", value_name = "GROUP", requires = "user")]
    groups: Vec<String>,
    /// The namespace of objects that name none
    #[arg(long, short, value_name = "NS", default_value = DEFAULT_NAMESPACE)]
    namespace: String,
    /// The manifests as they were before. An object in both is judged as an update, and one that is only here as a
    /// deletion; may be repeated
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    old: Vec<PathBuf>,
    /// Do not take an object that is only in --old for a deletion
    #[arg(long, requires = "old")]
    no_prune: bool,
    /// The folder that holds a source from elsewhere, by its name in Flux or its URL; may be repeated
    #[arg(long = "source", value_name = "NAME=DIR", value_parser = name_and_folder)]
    sources: Vec<(String, PathBuf)>,
    /// ConfigMaps and Secrets that loops take values from. They are not checked; may be repeated
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    values_from: Vec<PathBuf>,
    /// Exit with 2 if a loop or a chart needs something that is not in the files
    #[arg(long)]
    fail_on_unrendered: bool,
    /// How to print the findings
    #[arg(long, short, value_name = "FORMAT", default_value = "human")]
    output: Format,
    /// YAML or JSON files, folders of them, or - for standard input
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
}

fn name_and_folder(text: &str) -> Result<(String, PathBuf), &'static str> {
    match text.split_once('=') {
        Some((name, folder)) if !name.is_empty() && std::path::Path::new(folder).is_dir() => {
            Ok((name.to_owned(), folder.into()))
        }
        _ => Err("expected NAME=DIR, where DIR is a folder"),
    }
}

fn is_refused_in_default(verdicts: &[Verdict]) -> bool {
    all_findings(verdicts).any(|(verdict, finding, _)| {
        verdict.id.namespace == DEFAULT_NAMESPACE
            && finding.action == Action::Deny
            && finding.rule.starts_with("zone/")
    })
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let policy = args.policy.load()?;
    let values = Input::read_without_loops(&args.values_from, &args.namespace);
    let mut supplied = Supplied {
        sources: args.sources.clone(),
        objects: values.manifests,
        apart: args.paths.clone(),
    };
    let old = Input::read_with(&args.old, &args.namespace, &supplied);
    supplied.apart.clone_from(&args.old);
    let new = Input::read_with(&args.paths, &args.namespace, &supplied);
    let groups = args
        .user
        .as_deref()
        .map(|user| [args.groups.clone(), implied_groups(user)].concat())
        .unwrap_or_default();
    let groups: Vec<&str> = groups.iter().map(String::as_str).collect();
    let writer = args
        .user
        .as_deref()
        .map_or(Writer::Owner, |name| Writer::User {
            name,
            groups: &groups,
        });

    if let Writer::User { name, groups } = writer
        && policy.identify(name, groups).teams.is_empty()
        && policy.teams().iter().any(|team| team.name == name)
    {
        note(&format!(
            "warning: --as takes a user, and {name} is a team. Name one of its subjects."
        ));
    }

    let verdicts = check(&policy, writer, &old, &new, !args.no_prune);
    note_skipped(old.skipped.iter().chain(&new.skipped));
    if args.namespace == DEFAULT_NAMESPACE && is_refused_in_default(&verdicts) {
        note(
            "note: an object that names no namespace is in `default`. If its loop puts it elsewhere, pass --namespace.",
        );
    }
    // A change that mends a broken manifest must be able to pass.
    let mut errors: Vec<Diagnostic> = old.errors;
    if args.old.iter().all(|path| path.exists()) {
        for error in errors.drain(..) {
            let why: String = error.to_line();
            note(&format!(
                "warning: a part of --old is left out: {}",
                one_line(&why)
            ));
        }
    }
    errors.extend([values.errors, new.errors].concat());
    if args.fail_on_unrendered {
        errors.extend(
            new.unrendered
                .iter()
                .map(|it| it.diagnostic(Severity::Error)),
        );
    }
    print(
        &args
            .output
            .render_with(&verdicts, &errors, &new.unrendered)?,
    )?;
    Ok(findings::exit(&verdicts, &errors))
}
