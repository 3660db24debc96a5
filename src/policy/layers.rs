//! The files of a policy: one folder, or several of which each patches those before it.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value;

use super::field::LayeredDocument;
use super::format::API_VERSION;
use crate::source::{self, Diagnostic, Dialect, Source, Tree};

pub struct Layers {
    /// What messages call the policy.
    pub name: String,
    pub folders: Vec<Vec<Source>>,
}

/// A policy may be loaded again, and standard input can be read only once.
static STANDARD_INPUT: LazyLock<io::Result<Source>> =
    LazyLock::new(|| Source::read("<stdin>".to_owned(), io::stdin()));

impl Layers {
    /// Reads the files of each folder. `-` is standard input.
    pub fn read(paths: &[PathBuf]) -> Result<Self, String> {
        let name =
            Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(" and ");
        Ok(Self {
            name,
            folders: paths
                .iter()
                .map(|path| files(path))
                .collect::<Result<_, _>>()?,
        })
    }

    /// The documents, merged, and what kept others from being read.
    pub(super) fn origins(&self) -> (Vec<LayeredDocument<'_>>, Vec<Diagnostic>) {
        let mut origins = Vec::<LayeredDocument>::new();
        let mut problems = Vec::new();
        // By kind and name: the position of the document, and the last folder that had it.
        let mut known: HashMap<[String; 2], (usize, usize)> = HashMap::new();
        for (folder, source) in self
            .folders
            .iter()
            .enumerate()
            .flat_map(|(at, all)| all.iter().map(move |it| (at, it)))
        {
            let (trees, errors) = source.documents(Dialect::Policy);
            problems.extend(errors);
            for tree in trees
                .into_iter()
                .filter(|tree| !is_for_another_tool(source, tree))
            {
                let name = tree
                    .get("metadata")
                    .and_then(|metadata| metadata.text("name"));
                let key = [tree.text("kind"), name].map(|text| text.unwrap_or_default().to_owned());
                let (position, last) = known.entry(key).or_insert((origins.len(), folder));
                match origins
                    .get_mut(*position)
                    .filter(|_| std::mem::replace(last, folder) < folder)
                {
                    Some(earlier) => earlier.patch(source, tree),
                    None => origins.push(LayeredDocument::new(source, tree)),
                }
            }
        }
        (origins, problems)
    }

    /// The merged documents of a policy that has loaded.
    pub fn documents(&self) -> Vec<Value> {
        self.origins()
            .0
            .iter()
            .map(|origin| origin.tree.to_json())
            .collect()
    }
}

fn files(path: &Path) -> Result<Vec<Source>, String> {
    if path.as_os_str() == "-" {
        let Source { name, text } = STANDARD_INPUT
            .as_ref()
            .map_err(|error| format!("standard input: {error}"))?;
        // This is what a failed `kustomize build` leaves in a pipe.
        if text.trim().is_empty() {
            return Err("standard input is empty".to_owned());
        }
        return Ok(vec![Source {
            name: name.clone(),
            text: text.clone(),
        }]);
    }
    let files: Result<Vec<_>, _> = source::files_below(path).collect();
    let mut files = files.map_err(|(path, why)| format!("{}: {why}", path.display()))?;
    files.retain(|file| source::has_extension(file, &["yaml", "yml"]));
    if files.is_empty() {
        return Err(format!("{} holds no .yaml or .yml file", path.display()));
    }
    files
        .iter()
        .map(|file| Source::open(file).map_err(|error| format!("{}: {error}", file.display())))
        .collect()
}

/// Whether it is cases for `demarc test`.
pub fn is_of_cases(tree: &Tree) -> bool {
    tree.get("cases").is_some() && tree.get("apiVersion").is_none()
}

fn is_for_another_tool(source: &Source, tree: &Tree) -> bool {
    is_of_cases(tree)
        || (source::is_kustomization(Path::new(&source.name))
            && tree.text("apiVersion") != Some(API_VERSION))
}

/// Whether the policy would be the same without this file, although the file has documents.
pub fn is_left_out(source: &Source) -> bool {
    let (trees, _) = source.documents(Dialect::Policy);
    !trees.is_empty() && trees.iter().all(|tree| is_for_another_tool(source, tree))
}
