//! Reads the cases of `demarc test`.

use std::path::{Path as FilePath, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::field::{Field, LayeredDocument};
use super::layers::is_of_cases;
use super::{schema, shape};
use crate::source::{self, Diagnostic, Dialect, Location, Source, Tree};

/// Writes, each with the verdict that it should get.
#[derive(JsonSchema)]
#[expect(
    dead_code,
    reason = "it gives the schema, and each case is read by itself"
)]
struct CaseFile {
    /// Keys for each case that does not have them.
    defaults: Option<Case>,
    cases: Vec<Case>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Case {
    /// What the case shows.
    pub name: Option<String>,
    #[serde(rename = "as")]
    pub writer: Option<CaseWriter>,
    /// The loop that applies `spec`, `object` or `file`, such as `Kustomization shop/apps`.
    #[serde(rename = "loop")]
    pub through: Option<String>,
    /// What loops applied to the object earlier, in order.
    pub before: Option<Vec<EarlierApply>>,
    pub kind: Option<String>,
    /// The object's namespace.
    #[serde(rename = "in")]
    pub namespace: Option<String>,
    /// The object's name. Default: web.
    pub named: Option<String>,
    /// Common kinds need none.
    pub api_version: Option<String>,
    pub sub_resource: Option<String>,
    /// The spec of an object that is created, or that `loop` applies.
    pub spec: Option<Value>,
    /// An object that is created, or that `loop` applies.
    pub object: Option<Value>,
    /// A manifest, beside this file. With `change` or `delete` it is the stored object, and otherwise the new one.
    pub file: Option<String>,
    /// The stored object.
    pub old: Option<Value>,
    /// A JSON merge patch that updates it.
    pub change: Option<Value>,
    pub delete: Option<Deletion>,
    /// When the write happens: an RFC 3339 time, or a date meaning its 00:00 UTC. Default: now.
    pub at: Option<String>,
    /// Exactly these deny, each as RULE or RULE PATH. Without it, the write is admitted.
    pub deny: Option<Vec<String>>,
    /// Words that the denial holds.
    pub says: Option<Vec<String>>,
    /// Exactly these rules warn. Without it, none does on an admitted write.
    pub warn: Option<Vec<String>>,
    /// What demarc changes in an admitted write, as a JSON merge patch. Default: nothing.
    pub patched: Option<Value>,
    #[serde(skip)]
    own_keys: Vec<String>,
}

impl Case {
    /// The loop whose apply the write is. A loop from `defaults` takes no part in a change or a deletion.
    pub fn applying_loop(&self) -> Option<&str> {
        self.through
            .as_deref()
            .filter(|_| self.change.is_none() && !self.is_deletion())
    }

    pub fn is_deletion(&self) -> bool {
        !matches!(self.delete, None | Some(Deletion::One(false)))
    }

    /// Whether any loop applies the object, and so leaves its marks on it.
    pub fn has_loops(&self) -> bool {
        self.applying_loop().is_some() || self.before.iter().flatten().next().is_some()
    }

    /// Whether the case has this key itself, and not from `defaults`.
    pub fn has_own(&self, key: &str) -> bool {
        self.own_keys.iter().any(|own| own == key)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EarlierApply {
    #[serde(rename = "as")]
    pub writer: CaseWriter,
    /// Such as `Kustomization shop/apps`.
    #[serde(rename = "loop")]
    pub through: String,
    pub spec: Option<Value>,
    pub object: Option<Value>,
    /// A manifest, beside this file.
    pub file: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum CaseWriter {
    /// NAMESPACE/NAME of a service account.
    Account(String),
    User {
        user: String,
        #[serde(default)]
        groups: Vec<String>,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Deletion {
    One(bool),
    /// `collection` sends no name.
    Of(String),
}

pub fn json_schema() -> Value {
    schema::schema_of::<CaseFile>()
}

/// The cases of one file.
pub struct Suite {
    pub path: PathBuf,
    pub cases: Vec<(Case, Location)>,
}

/// In a folder, files with no cases are passed over.
pub fn read(paths: &[PathBuf]) -> (Vec<Suite>, Vec<Diagnostic>) {
    let (mut suites, mut errors) = (Vec::new(), Vec::new());
    for path in paths {
        for file in source::files_below(path) {
            match file {
                Ok(file) if file == *path || source::has_extension(&file, &["yaml", "yml"]) => {
                    suites.extend(suite(&file, file == *path, &mut errors));
                }
                Ok(_) => {}
                Err((file, why)) => errors.push(unreadable(&file, &why)),
            }
        }
    }
    (suites, errors)
}

fn unreadable(file: &FilePath, why: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {why}", file.display()), None)
}

fn suite(path: &FilePath, is_named: bool, errors: &mut Vec<Diagnostic>) -> Option<Suite> {
    let source = Source::open(path)
        .map_err(|why| errors.push(unreadable(path, &why)))
        .ok()?;
    let (mut trees, unread) = source.documents(Dialect::Manifest);
    if is_named || source.text.contains("cases") {
        errors.extend(unread);
    }
    // One with a misspelt `cases` must not pass for some other file.
    let is_misspelt = |tree: &Tree| {
        ["defaults", "Cases", "case"]
            .into_iter()
            .any(|key| tree.get(key).is_some())
    };
    trees.retain(|tree| is_named || is_of_cases(tree) || is_misspelt(tree));
    let cases = Vec::from_iter(
        trees
            .into_iter()
            .flat_map(|tree| cases(&source, tree, errors)),
    );
    (!cases.is_empty()).then(|| Suite {
        path: path.to_owned(),
        cases,
    })
}

fn cases(source: &Source, tree: Tree, errors: &mut Vec<Diagnostic>) -> Vec<(Case, Location)> {
    let origin = LayeredDocument::new(source, tree);
    let root = Field {
        origin: &origin,
        path: Default::default(),
    };
    let file = shape::conform(&origin.tree, &json_schema(), &root);
    let entries = |value: Option<&Value>| {
        value
            .and_then(Value::as_object)
            .cloned()
            .unwrap_or_default()
    };
    let listed = file
        .get("cases")
        .and_then(Value::as_array)
        .filter(|_| !root.has_errors());
    let read = |(written, at): (&Value, Field<'_>)| {
        let filled = Map::from_iter(
            entries(file.get("defaults"))
                .into_iter()
                .chain(entries(Some(written))),
        );
        let case: Case = serde_json::from_value(filled.into())
            .map_err(|error| at.error(error.to_string()))
            .ok()?;
        let own_keys = entries(Some(written)).keys().cloned().collect();
        Some((Case { own_keys, ..case }, at.location()))
    };
    let cases = root
        .each("cases", listed.map(Vec::as_slice).unwrap_or_default())
        .filter_map(read)
        .collect();
    errors.extend(origin.problems.take());
    cases
}
