//! Traces a value in rendered text back to the file that a person would edit.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::path::PathBuf;
use std::rc::Rc;

use serde_json::Value;

use super::diagnostic::Location;
use super::file::{Dialect, Source};
use super::folder::{has_extension, shown};
use super::tree::{Shape, Tree};
use crate::k8s::{Path, Step};

/// The files that some rendered text was made from. They are read when a finding asks.
pub struct Origin {
    files: Vec<PathBuf>,
    /// The name of the loop that rendered them, and the files that may declare it.
    declared: Option<(String, Rc<Origin>)>,
    parsed: OnceCell<Vec<(Source, Vec<Tree>)>>,
}

impl Origin {
    pub fn new(files: Vec<PathBuf>, declared: Option<(String, Rc<Self>)>) -> Self {
        Self {
            files,
            declared,
            parsed: OnceCell::new(),
        }
    }

    /// Where the value at `path` of a rendered object was written, if that can be told.
    pub fn locate(&self, rendered: &Source, object: &Tree, path: &Path) -> Option<Location> {
        let (value, is_whole) = object.nearest(path);
        let text = match &value.shape {
            Shape::Scalar(Value::String(text)) if is_whole && !text.is_empty() => Some(&**text),
            _ => None,
        };
        let manifests = self.manifests_of(object);
        for (source, tree) in &manifests {
            if let (written, true) = tree.nearest(path)
                && is_whole
                && is_written_as(value, written)
            {
                return Some(source.location(tree.locate(path)));
            }
        }
        let template = self.template_of(rendered, object);
        if let Some(text) = text {
            let literal = template.as_ref().and_then(|it| it.location_of(text, 0));
            let literal = literal.filter(|it| !is_in_comment(it));
            let home: &str = manifests.first().map_or("", |(source, _)| &source.name);
            if let Some(location) = literal.or_else(|| self.setting(text, home)) {
                return Some(location);
            }
        }
        if let Some(template) = template {
            let mut keys = path.0.iter().rev().filter_map(|step| match step {
                Step::Key(key) => Some(format!("{key}:")),
                Step::Index(_) => None,
            });
            return keys.find_map(|key| template.location_of(&key, 0));
        }
        // No manifest has this text, so a transformer gave it.
        if text.is_some() {
            return None;
        }
        // A manifest that lacks the value did not give it, and a patch may lack the field.
        let mut holders = manifests
            .iter()
            .filter(|(_, tree)| tree.nearest(path).1 || !is_whole);
        let (source, tree) = holders.next()?;
        holders
            .next()
            .is_none()
            .then(|| source.location(tree.locate(path)))
    }

    fn documents(&self) -> impl Iterator<Item = (&Source, &Tree)> {
        let parsed = self.parsed.get_or_init(|| {
            let files = self.files.iter();
            let files = files.filter(|file| has_extension(file, &["yaml", "yml", "json"]));
            let mut parsed = Vec::new();
            for source in files.filter_map(|file| open(file)) {
                let (trees, _) = source.documents(Dialect::Manifest);
                parsed.push((source, trees));
            }
            parsed
        });
        parsed
            .iter()
            .flat_map(|(source, trees)| trees.iter().map(move |tree| (source, tree)))
    }

    /// The manifests and patches of an object, which may have got a prefix or a suffix since.
    fn manifests_of(&self, object: &Tree) -> Vec<(&Source, &Tree)> {
        let name = metadata(object, "name").unwrap_or_default();
        let mut found = Vec::from_iter(self.documents().filter(|(_, tree)| {
            tree.text("kind") == object.text("kind")
                && metadata(tree, "name").is_some_and(|written| name.contains(written))
        }));
        let fit = |tree: &Tree| {
            let is_at_home = metadata(tree, "namespace")
                .is_none_or(|written| Some(written) == metadata(object, "namespace"));
            (metadata(tree, "name").map(str::len), is_at_home)
        };
        let best = found.iter().map(|(_, tree)| fit(tree)).max();
        found.retain(|(_, tree)| Some(fit(tree)) == best);
        found
    }

    /// Where the loop, a file of values or a patch has this text. Of several patches, it is the
    /// one nearest to the file `home`.
    fn setting(&self, text: &str, home: &str) -> Option<Location> {
        let loops = self.declared.iter().flat_map(|(name, origin)| {
            let documents = origin.documents();
            documents.filter(move |(_, tree)| metadata(tree, "name") == Some(name))
        });
        let loops = loops.filter_map(|(source, tree)| Some((source, tree.get("spec")?)));
        let settings = self
            .documents()
            .filter(|(_, tree)| tree.get("metadata").is_none());
        let mut settings: Vec<(&Source, &Tree)> = settings.collect();
        settings.sort_by_key(|(source, _)| Reverse(shared_folders(&source.name, home)));
        loops
            .chain(settings)
            .find_map(|(source, tree)| search(source, tree, text))
    }

    /// The template that Helm names in the comment above a document.
    fn template_of(&self, rendered: &Source, object: &Tree) -> Option<Source> {
        let chart = self.files.iter().find(|it| it.ends_with("Chart.yaml"))?;
        let before = rendered.text.get(..rendered.offset(object.at))?;
        let (_, comment) = before.rsplit_once("# Source: ")?;
        let (_, below) = comment.lines().next()?.split_once('/')?;
        if below.contains("..") || below.starts_with('/') {
            return None;
        }
        open(&chart.with_file_name(below))
    }
}

fn shared_folders(first: &str, second: &str) -> usize {
    let pairs = std::path::Path::new(first)
        .iter()
        .zip(std::path::Path::new(second));
    pairs.take_while(|(a, b)| a == b).count()
}

fn is_in_comment(location: &Location) -> bool {
    let before: &str = location
        .excerpt
        .get(..location.marked.start)
        .unwrap_or_default();
    before.contains('#') || before.contains("/*")
}

fn open(file: &std::path::Path) -> Option<Source> {
    let mut source = Source::open(file).ok()?;
    source.name = shown(file);
    Some(source)
}

fn metadata<'t>(tree: &'t Tree, key: &str) -> Option<&'t str> {
    tree.get("metadata")?.text(key)
}

/// Whether a manifest has this value, or a variable in its place.
fn is_written_as(value: &Tree, written: &Tree) -> bool {
    matches!(&written.shape, Shape::Scalar(Value::String(text)) if text.contains("${"))
        || value.to_json() == written.to_json()
}

/// Where `text` is a value below `tree`, or a part of a patch that is written as one value.
fn search(source: &Source, tree: &Tree, text: &str) -> Option<Location> {
    match &tree.shape {
        Shape::Scalar(Value::String(written)) if written == text => Some(source.location(tree.at)),
        Shape::Scalar(Value::String(written))
            if written.contains(": ") && written.contains(text) =>
        {
            source.location_of(text, source.offset(tree.at))
        }
        Shape::Scalar(_) => None,
        Shape::List(items) => items.iter().find_map(|it| search(source, it, text)),
        Shape::Map(entries) => entries.iter().find_map(|(_, it)| search(source, it, text)),
    }
}
