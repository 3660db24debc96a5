//! From a folder of files to a [`Policy`].

use std::path::PathBuf;

use super::compiled::Policy;
use super::documents::Documents;
use super::field::Field;
use super::layers::Layers;
use super::rule_spec::RuleSpec;
use super::{compile, impossible, schema};
use crate::source::{Diagnostic, Severity};

pub struct Loaded {
    pub policy: Policy,
    /// The problems that let the policy load. Those that are errors fail `lint`.
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read the policy: {0}")]
    Unreadable(String),
    /// The policy has errors. The list holds its warnings too.
    #[error("the policy is not valid\n\n{}", .0.iter().map(|problem| problem.render(false)).collect::<Vec<_>>().join("\n\n"))]
    Invalid(Vec<Diagnostic>),
}

pub fn read(folders: &[PathBuf]) -> Result<Layers, LoadError> {
    Layers::read(folders).map_err(LoadError::Unreadable)
}

pub fn load(folders: &[PathBuf], catalogue: &[&'static RuleSpec]) -> Result<Loaded, LoadError> {
    load_layers(&read(folders)?, catalogue)
}

pub fn load_layers(layers: &Layers, catalogue: &[&'static RuleSpec]) -> Result<Loaded, LoadError> {
    let (origins, mut problems) = layers.origins();
    let schemas = schema::documents();
    let mut documents = Documents::default();
    let unknown = origins.iter().filter(|origin| {
        !documents.add(
            &Field {
                origin,
                path: Default::default(),
            },
            &schemas,
        )
    });

    // The Mesh, or a name that others refer to, may be in what could not be read.
    let all_parsed = unknown.count() == 0 && problems.is_empty();
    if all_parsed && documents.meshes.is_empty() {
        problems.push(Diagnostic::error(
            format!("{} has no Mesh; a policy needs exactly one", layers.name),
            None,
        ));
    }
    let policy = compile::policy(&documents, catalogue, all_parsed);
    impossible::report(&documents);
    problems.extend(origins.iter().flat_map(|origin| origin.problems.take()));
    let is_valid = problems
        .iter()
        .all(|problem| problem.severity != Severity::Error);
    problems.extend(origins.iter().flat_map(|origin| origin.lint_errors.take()));
    problems.sort_by_cached_key(|problem| {
        problem
            .location
            .as_ref()
            .map(|at| (at.file.clone(), at.line, at.column))
    });
    match policy {
        Some(policy) if is_valid => {
            let mut documents: Vec<String> = origins
                .iter()
                .map(|origin| origin.tree.to_json().to_string())
                .collect();
            documents.sort_unstable();
            let digest = crate::digest::sha256(documents.concat().as_bytes());
            let blank_files = layers
                .folders
                .iter()
                .flatten()
                .filter(|it| it.text.split_whitespace().all(|word| word == "---"))
                .map(|it| it.name.clone())
                .collect();
            Ok(Loaded {
                policy: Policy {
                    digest,
                    blank_files,
                    ..policy
                },
                warnings: problems,
            })
        }
        _ => Err(LoadError::Invalid(problems)),
    }
}
