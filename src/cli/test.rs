//! `demarc test`.

use std::collections::BTreeMap;

use super::findings::{self, Format};
use super::prelude::*;
use crate::analysis::test::TestReport;
use crate::policy::cases::{self, Suite};
use crate::source::Diagnostic;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  demarc test --policy policies\n  demarc test --policy base --policy clusters/east cases/"
)]
pub struct Args {
    /// The folder of policy files; may be repeated. Default: the folder `policy` beside each file of cases
    #[arg(long = "policy", env = "DEMARC_POLICY", value_name = "DIR", value_hint = ValueHint::DirPath)]
    folders: Vec<PathBuf>,
    /// How to print the failures
    #[arg(long, short, value_name = "FORMAT", default_value = "human")]
    output: Format,
    /// Files of cases, or folders of them. Default: the policy's own folders
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath, required_unless_present = "folders")]
    paths: Vec<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<Exit> {
    let own = Vec::from_iter(
        args.folders
            .iter()
            .filter(|folder| folder.as_os_str() != "-")
            .cloned(),
    );
    let (suites, errors) = cases::read(if args.paths.is_empty() {
        &own
    } else {
        &args.paths
    });
    let mut report = TestReport {
        errors,
        ..TestReport::default()
    };
    let mut by_policy: BTreeMap<Vec<PathBuf>, Vec<Suite>> = BTreeMap::new();
    for suite in suites {
        let folders = if args.folders.is_empty() {
            vec![suite.path.with_file_name("policy")]
        } else {
            args.folders.clone()
        };
        by_policy.entry(folders).or_default().push(suite);
    }
    for (folders, suites) in by_policy {
        report.add(flags::load_with_files(&folders)?.0, &suites);
    }
    if report.cases.is_empty() && report.errors.is_empty() {
        report.errors.push(Diagnostic::error(
            "there is no file with `cases`".to_owned(),
            None,
        ));
    }
    let text = match args.output {
        Format::Human => output::human::tests(&report),
        Format::Junit => output::junit::render("demarc test", &report.cases, &report.errors, &[])?,
        format => {
            report.cases.append(&mut report.untouched);
            format.render(&report.cases, &report.errors)?
        }
    };
    print(&text)?;
    Ok(findings::exit(&report.cases, &report.errors))
}
