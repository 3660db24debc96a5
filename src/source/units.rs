//! Reads files and folders as they stand, with no regard to the loops that apply them.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::chart::Release;
use super::file::Source;
use super::folder::{Listed, boundary_of, files_of_checkout, has_extension, resolved};
use super::kustomization::is_kustomization;
use super::manifests::Input;
use super::origin::Origin;
use super::overlay::Overlay;
use super::render::{Method, Plan, Recipe};
use super::tool::Rendered;

/// One file, overlay or chart, and what it holds.
pub struct Unit {
    /// The file, the `kustomization.yaml` or the `Chart.yaml`, resolved. It is empty for standard
    /// input.
    pub path: PathBuf,
    pub input: Input,
}

/// Of a folder, what lies in one of the paths `apart` below it is not read.
pub fn read(path: &Path, namespace: &str, apart: &[PathBuf]) -> Vec<Unit> {
    if path.as_os_str() == "-" {
        let mut input = Input::default();
        let source = Source::read("<stdin>".to_owned(), io::stdin());
        input.add(path, source, namespace, true);
        let path = PathBuf::new();
        return vec![Unit { path, input }];
    }
    if path.is_dir() {
        return read_folder(path, namespace, apart);
    }
    if let Some(folder) = path.parent()
        && is_kustomization(path)
        && !Plan::of([path.to_owned()].iter()).recipes.is_empty()
    {
        return read_folder(&Path::new(".").join(folder), namespace, apart);
    }
    let mut input = Input::default();
    input.add(path, Source::open(path), namespace, true);
    let path = resolved(path);
    vec![Unit { path, input }]
}

fn is_candidate(file: &Path) -> bool {
    has_extension(file, &["yaml", "yml", "json"])
}

fn read_folder(folder: &Path, namespace: &str, apart: &[PathBuf]) -> Vec<Unit> {
    let files: Vec<Listed> = files_of_checkout(folder, apart);
    let plan = Plan::of(files.iter().flatten());
    let boundary = boundary_of(folder);
    let recipes = plan.recipes.iter();
    let mut units = Vec::from_iter(recipes.map(|it| follow(it, &boundary, namespace)));
    for file in files {
        let mut input = Input::default();
        match &file {
            Ok(file) if plan.covers(file) => continue,
            Ok(file) if is_candidate(file) => input.add(file, Source::open(file), namespace, false),
            Ok(file) => input.skip(
                &file.display().to_string(),
                "not a .yaml, .yml or .json file",
            ),
            Err((link, why)) if link.is_symlink() && !is_candidate(link) => {
                input.skip(&link.display().to_string(), why)
            }
            Err((path, why)) => input.fail(format!("cannot read {}: {why}", path.display()), None),
        }
        let path = resolved(&file.unwrap_or_else(|(path, _)| path));
        units.push(Unit { path, input });
    }
    units
}

fn follow(recipe: &Recipe, boundary: &Path, namespace: &str) -> Unit {
    let name = recipe.folder.display().to_string();
    let mut input = Input::default();
    let (result, files) = match &recipe.method {
        Method::Overlay(kustomization) => {
            let overlay = Overlay {
                top: kustomization.clone(),
                boundary: boundary.to_owned(),
                namespace: namespace.to_owned(),
                may_fetch: true,
            };
            (overlay.render(), overlay.inputs())
        }
        Method::Chart => {
            let release = Release {
                chart: resolved(&recipe.folder),
                boundary: boundary.to_owned(),
                namespace: namespace.to_owned(),
                ..Release::default()
            };
            let gaps = Vec::new();
            let result = release.render().map(|text| Rendered { text, gaps });
            (result, release.inputs())
        }
        Method::Component(_) => {
            input.skip(&name, "a Component that nothing here uses");
            (Ok(Rendered::default()), Vec::new())
        }
        Method::Library => {
            input.skip(&name, "a library chart, which applies nothing");
            (Ok(Rendered::default()), Vec::new())
        }
    };
    match result {
        Ok(Rendered { text, gaps }) => {
            input.add_rendered(&name, text, namespace, Rc::new(Origin::new(files, None)));
            gaps.iter().for_each(|why| input.lack(&name, why, None));
        }
        Err(failure) => input.add_failure(&name, failure, None),
    }
    let path = match &recipe.method {
        Method::Overlay(it) | Method::Component(it) => it.file.clone(),
        Method::Chart | Method::Library => resolved(&recipe.folder).join("Chart.yaml"),
    };
    Unit { path, input }
}
