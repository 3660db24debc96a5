//! The objects that loops read: sources, ConfigMaps and Secrets.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::source::fields::{at, items, pairs, text};
use crate::source::manifests::Manifest;

const KINDS: [&str; 6] = [
    "ConfigMap",
    "Secret",
    "GitRepository",
    "HelmChart",
    "OCIRepository",
    "Bucket",
];

/// The kind, namespace and name of an object.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reference {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Reference {
    pub fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

/// Where an object was found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Written,
    Rendered,
    /// The user has said that the cluster holds it.
    Supplied,
}

/// How well an object fits the loop that asks for it. A repository can describe several clusters,
/// each with its own object of one name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit {
    /// Whether it is as the cluster gets it, and not a file that a loop has yet to render.
    is_final: bool,
    /// How many folders its home shares with the loop's.
    nearness: usize,
    standing: Standing,
}

struct Entry {
    object: Value,
    home: PathBuf,
    standing: Standing,
}

#[derive(Default)]
pub struct Catalog {
    entries: HashMap<Reference, Vec<Entry>>,
    /// The files that some loop applies.
    pub superseded: HashSet<PathBuf>,
}

impl Catalog {
    /// `home` is the file that holds the object, or the first of the loops that lead to it.
    pub fn add(&mut self, manifest: &Manifest, home: &Path, standing: Standing) {
        let kind = manifest.kind().name;
        if KINDS.contains(&kind) {
            let reference = Reference::new(kind, &manifest.namespace, &manifest.name);
            self.entries.entry(reference).or_default().push(Entry {
                object: manifest.tree.to_json(),
                home: home.to_owned(),
                standing,
            });
        } else if kind == "ArtifactGenerator" {
            let generator: Value = manifest.tree.to_json();
            for artifact in items(&generator, "/spec/artifacts") {
                let name: &str = text(artifact, "/name");
                let reference = Reference::new("ExternalArtifact", &manifest.namespace, name);
                self.entries.entry(reference).or_default().push(Entry {
                    object: json!({"sources": at(&generator, "/spec/sources"), "copy": at(artifact, "/copy")}),
                    home: home.to_owned(),
                    standing,
                });
            }
        }
    }

    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = (&Reference, &Value)> {
        let entries = self.entries.iter().filter(move |(it, _)| it.kind == kind);
        entries.flat_map(|(reference, all)| all.iter().map(move |it| (reference, &it.object)))
    }

    pub fn best_fit(&self, reference: &Reference, home: &Path) -> Option<Fit> {
        let entries = self.entries.get(reference)?;
        entries.iter().map(|entry| self.fit(entry, home)).max()
    }

    /// The object as the loop of this home would find it, or else why it cannot be told.
    pub fn find(&self, reference: &Reference, home: &Path) -> Result<&Value, String> {
        let best = self.best_fit(reference, home);
        let entries = self.entries.get(reference).into_iter().flatten();
        let mut found = entries.filter(|entry| Some(self.fit(entry, home)) == best);
        let Some(first) = found.next() else {
            return Err(format!("{reference} is not in these files"));
        };
        if found.any(|other| other.object != first.object) {
            return Err(format!("these files hold several versions of {reference}"));
        }
        Ok(&first.object)
    }

    fn fit(&self, entry: &Entry, home: &Path) -> Fit {
        let shared = entry.home.iter().zip(home).take_while(|(a, b)| a == b);
        Fit {
            is_final: entry.standing != Standing::Written || !self.superseded.contains(&entry.home),
            nearness: match entry.standing {
                Standing::Supplied => usize::MAX,
                _ => shared.count(),
            },
            standing: entry.standing,
        }
    }
}

/// The data of a ConfigMap or Secret. A value that SOPS has encrypted is `None`.
pub fn data_of(object: &Value, reference: &Reference) -> BTreeMap<String, Option<String>> {
    let mut data = BTreeMap::new();
    for (field, is_encoded) in [
        ("/data", reference.kind == "Secret"),
        ("/stringData", false),
    ] {
        for (key, written) in pairs(object, field) {
            let value = if is_encoded {
                let bytes = STANDARD.decode(written.replace('\n', "")).ok();
                bytes.and_then(|bytes| String::from_utf8(bytes).ok())
            } else {
                Some(written.to_owned())
            };
            data.insert(
                key.to_owned(),
                value.filter(|it| !it.contains("ENC[AES256_GCM,")),
            );
        }
    }
    data
}
