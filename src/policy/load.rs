//! From a folder of files to a [`Policy`].

use std::path::Path;

use super::compiled::Policy;
use super::documents::Documents;
use super::field::{Field, Origin};
use super::settings::RuleSpec;
use super::{compile, schema};
use crate::source::{self, Diagnostic, Dialect, Severity, Source};

pub struct Loaded {
    pub policy: Policy,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read the policy: {0}")]
    Unreadable(String),
    /// Holds the warnings too.
    #[error("the policy is not valid\n\n{}", .0.iter().map(|problem| problem.render(false)).collect::<Vec<_>>().join("\n\n"))]
    Invalid(Vec<Diagnostic>),
}

/// The files of a policy.
pub fn sources(folder: &Path) -> Result<Vec<Source>, LoadError> {
    let files: Result<Vec<_>, _> = source::files_below(folder).collect();
    let files = files.map_err(|(path, why)| LoadError::Unreadable(format!("{}: {why}", path.display())))?;
    let open = |file: &Path| Source::open(file).map_err(|e| LoadError::Unreadable(format!("{}: {e}", file.display())));
    files.iter().filter(|file| source::has_extension(file, &["yaml", "yml"])).map(|file| open(file)).collect()
}

pub fn load(folder: &Path, catalogue: &[&'static RuleSpec]) -> Result<Loaded, LoadError> {
    let sources = sources(folder)?;
    if sources.is_empty() {
        return Err(LoadError::Unreadable(format!("{} holds no .yaml or .yml file", folder.display())));
    }
    load_sources(&sources, folder, catalogue)
}

/// `folder` is only for messages.
pub fn load_sources(sources: &[Source], folder: &Path, catalogue: &[&'static RuleSpec]) -> Result<Loaded, LoadError> {
    let mut problems = Vec::new();
    let mut origins = Vec::new();
    for source in sources {
        match source.documents(Dialect::Policy) {
            Ok(trees) => origins.extend(trees.into_iter().map(|tree| Origin::new(source, tree))),
            Err(problem) => problems.push(*problem),
        }
    }
    let schemas = schema::documents();
    let mut documents = Documents::default();
    let unknown = origins.iter().filter(|origin| !documents.add(&Field { origin, path: Default::default() }, &schemas));

    // The Mesh, or a name that others refer to, may be in what could not be read.
    let all_parsed = unknown.count() == 0 && problems.is_empty();
    if all_parsed && documents.meshes.is_empty() {
        problems.push(Diagnostic::error(format!("{} has no Mesh; a policy needs exactly one", folder.display()), None));
    }
    let policy = compile::policy(&documents, catalogue, all_parsed);
    problems.extend(origins.iter().flat_map(|origin| origin.problems.take()));
    problems.sort_by_cached_key(|problem| problem.location.as_ref().map(|at| (at.file.clone(), at.line, at.column)));
    match policy {
        Some(policy) if problems.iter().all(|problem| problem.severity != Severity::Error) => {
            let mut documents: Vec<String> = origins.iter().map(|origin| origin.tree.to_json().to_string()).collect();
            documents.sort_unstable();
            let digest = crate::digest::sha256(documents.concat().as_bytes());
            let blank_files = sources
                .iter()
                .filter(|it| it.text.split_whitespace().all(|word| word == "---"))
                .map(|it| it.name.clone())
                .collect();
            Ok(Loaded { policy: Policy { digest, blank_files, ..policy }, warnings: problems })
        }
        _ => Err(LoadError::Invalid(problems)),
    }
}
