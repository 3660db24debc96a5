//! From a folder of files to typed documents, and on to a [`Policy`].

use std::cell::RefCell;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::field::{Field, Origin};
use super::format::{self, API_VERSION, Document};
use super::settings::RuleSpec;
use super::{Policy, compile, schema, shape};
use crate::source::{self, Diagnostic, Dialect, Severity, Source};
use crate::text::{quoted, suggestion};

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

/// A document whose shape is right.
pub(super) struct Parsed<'a, Spec> {
    pub name: String,
    pub spec: Spec,
    /// The site of `spec`.
    pub at: Field<'a>,
    pub name_at: Field<'a>,
}

#[derive(Default)]
pub(super) struct Documents<'a> {
    pub meshes: Vec<Parsed<'a, format::Mesh>>,
    pub authorities: Vec<Parsed<'a, format::Authority>>,
    pub tenants: Vec<Parsed<'a, format::Tenant>>,
    pub claims: Vec<Parsed<'a, format::Claim>>,
    pub exceptions: Vec<Parsed<'a, format::Exception>>,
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

    let mut problems = Vec::new();
    let mut origins = Vec::new();
    for source in &sources {
        match source.documents(Dialect::Policy) {
            Ok(trees) => origins.extend(trees.into_iter().map(|tree| Origin {
                source,
                tree,
                problems: RefCell::default(),
                replaced: RefCell::default(),
            })),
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
            Ok(Loaded {
                policy: Policy { digest: crate::digest::sha256(documents.concat().as_bytes()), ..policy },
                warnings: problems,
            })
        }
        _ => Err(LoadError::Invalid(problems)),
    }
}

impl<'a> Documents<'a> {
    /// Returns whether the document is of a known kind.
    fn add(&mut self, root: &Field<'a>, schemas: &[(&str, Value)]) -> bool {
        let tree = &root.origin.tree;
        let kind = tree.text("kind").unwrap_or_default();
        let schema = schemas.iter().find(|(name, _)| *name == kind);
        if tree.text("apiVersion") != Some(API_VERSION) {
            let advice = if schema.is_none() { ". Keep other files outside the policy's folder." } else { "" };
            root.key("apiVersion").error(format!("every document of a policy has `apiVersion: {API_VERSION}`{advice}"));
            root.origin.replaced.borrow_mut().push(root.path.key("apiVersion"));
        } else if schema.is_none() {
            let hint = suggestion(kind, schemas.iter().map(|(name, _)| *name));
            root.key("kind").error(format!("unknown kind of document {}. {hint}", quoted(kind)));
        }
        let Some((_, schema)) = schema else { return false };
        let value = shape::conform(tree, schema, root);
        match kind {
            "Mesh" => self.meshes.extend(typed(value, root)),
            "Authority" => self.authorities.extend(typed(value, root)),
            "Tenant" => self.tenants.extend(typed(value, root)),
            "Claim" => self.claims.extend(typed(value, root)),
            _ => self.exceptions.extend(typed(value, root)),
        }
        true
    }
}

fn typed<'a, Spec: DeserializeOwned>(value: Value, root: &Field<'a>) -> Option<Parsed<'a, Spec>> {
    let document: Document<Spec> = serde_json::from_value(value).map_err(|error| root.error(error.to_string())).ok()?;
    let (name, name_at) = (document.metadata.name, root.key("metadata").key("name"));
    if name.is_empty() || name.len() > 253 || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) {
        name_at.error("a name has 1 to 253 letters, digits, `-`, `.` and `_`");
    }
    Some(Parsed { name, spec: document.spec, at: root.key("spec"), name_at })
}
