//! The parameters that the Git generator makes of folders and files.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::template::Language;
use crate::glob::shell::{Flavour, ShellGlob};
use crate::source::fields::{at, is_true, items, set, text};
use crate::source::file::Source;
use crate::source::loops::job::{Context, absent_path};
use crate::source::loops::listing;
use crate::source::loops::settings::parsed;
use crate::source::loops::sources::{Named, Repository};
use crate::source::tool::Failure;

pub fn parameters(context: &Context<'_>, git: &Value) -> Result<Vec<Value>, Failure> {
    let (globs, flavour) = match items(git, "/directories") {
        [] => (items(git, "/files"), Flavour::Git),
        directories => (directories, Flavour::Path),
    };
    let first: &str = globs.first().map_or("", |it| text(it, "/path"));
    let repository = context.repository_of(&Named::by_argo(git), listing::split(first).0)?;
    let paths: BTreeSet<String> = matching(&repository, globs, flavour);
    if paths.is_empty() {
        let why: String = format!("nothing in these files matches {first}");
        return Err(Failure::Unavailable(why));
    }
    let language = Language::of(context.spec);
    let mut all: Vec<Value> = Vec::new();
    for path in &paths {
        let (contents, place) = if flavour == Flavour::Path {
            (vec![json!({})], place_of(path, None))
        } else {
            let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
            (
                contents_of(&repository, path)?,
                place_of(folder, Some(name)),
            )
        };
        for content in &contents {
            let mut parameters: Value = language.parameters_of(content);
            add_place(
                &mut parameters,
                &place,
                text(git, "/pathParamPrefix"),
                language,
            );
            all.push(parameters);
        }
    }
    language.with_values(at(git, "/values"), all)
}

fn matching(repository: &Repository, globs: &[Value], flavour: Flavour) -> BTreeSet<String> {
    let (mut included, mut excluded) = (BTreeSet::new(), BTreeSet::new());
    for entry in globs {
        let mut written: &str = text(entry, "/path");
        let mut found: Vec<String> = if flavour == Flavour::Path {
            let (start, rest) = listing::split(written);
            listing::folders(&repository.root, start, rest.split('/').count())
        } else {
            written = written.trim_start_matches("./").trim_end_matches('/');
            listing::files(&repository.root, listing::split(written).0)
        };
        let glob = ShellGlob::new(written, flavour);
        found.retain(|path| glob.matches(path));
        if is_true(entry, "/exclude") {
            excluded.extend(found);
        } else {
            included.extend(found);
        }
    }
    &included - &excluded
}

/// A file holds one set of parameters, or a list of them.
fn contents_of(repository: &Repository, path: &str) -> Result<Vec<Value>, Failure> {
    let file = repository.find(path).ok_or_else(|| absent_path(path))?;
    let source = Source::open(&file)
        .map_err(|error| Failure::Broken(format!("cannot read {path}: {error}")))?;
    match parsed(&source.text, path)? {
        Value::Array(all) => Ok(all),
        Value::Null => Ok(vec![json!({})]),
        one @ Value::Object(_) => Ok(vec![one]),
        _ => Err(Failure::Broken(format!(
            "{path} holds neither a map nor a list"
        ))),
    }
}

fn place_of(folder: &str, file: Option<&str>) -> Value {
    let base: &str = folder.rsplit('/').next().unwrap_or(folder);
    let mut place: Value = json!({
        "path": folder,
        "basename": base,
        "basenameNormalized": normalized(base),
        "segments": Vec::from_iter(folder.split('/')),
    });
    if let Some(file) = file {
        set(&mut place, "filename", file);
        set(&mut place, "filenameNormalized", normalized(file));
    }
    place
}

fn normalized(name: &str) -> String {
    let is_other = |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.';
    let replaced: String = name.to_lowercase().replace(is_other, "-");
    replaced.trim_matches(['-', '.']).to_owned()
}

fn add_place(parameters: &mut Value, place: &Value, prefix: &str, language: Language) {
    let name: String = match (language, prefix) {
        (Language::Go { .. }, "") => return set(parameters, "path", place.clone()),
        (Language::Go { .. }, _) => return set(parameters, prefix, json!({"path": place})),
        (Language::Plain, "") => "path".to_owned(),
        (Language::Plain, _) => format!("{prefix}.path"),
    };
    for (key, value) in place.as_object().into_iter().flatten() {
        match key.as_str() {
            "path" => set(parameters, &name, value.clone()),
            "segments" => {
                for (index, segment) in items(value, "").iter().enumerate() {
                    set(parameters, &format!("{name}[{index}]"), segment.clone());
                }
            }
            _ => set(parameters, &format!("{name}.{key}"), value.clone()),
        }
    }
}
