//! Replaces the files that a loop of Flux or Argo CD applies with what the loop makes of them.

mod application_set;
mod argo;
mod catalog;
mod declared;
mod edits;
mod envsubst;
mod flux;
mod flux_artifact;
mod flux_ignore;
mod flux_output;
mod flux_values;
mod helm_release;
mod job;
mod listing;
mod run;
mod settings;
mod sources;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use self::catalog::{Catalog, Standing};
use self::declared::{Declared, is_loop};
use self::run::Run;
use self::sources::{Repository, Sources, shortened};
use super::fields::text;
use super::folder::{checkout_of, resolved, shown};
use super::kustomization::is_kustomization;
use super::manifests::{Input, Manifest};
use super::units::Unit;

/// The namespace and name of the source that `flux bootstrap` makes for the repository itself.
const BOOTSTRAP: &str = "flux-system";

/// What the user says beside the paths to read.
#[derive(Default)]
pub struct Supplied {
    /// The folder that holds each source, by its name or URL.
    pub sources: Vec<(String, PathBuf)>,
    /// ConfigMaps and Secrets.
    pub objects: Vec<Manifest>,
    /// Paths that are no part of a folder that holds them, as a checkout of another branch is not.
    pub apart: Vec<PathBuf>,
}

/// What the cluster gets from the units of each path that was given.
pub fn follow(given: Vec<(&Path, Vec<Unit>)>, namespace: &str, supplied: &Supplied) -> Input {
    let loops = Vec::from_iter(
        given
            .iter()
            .flat_map(|(path, units)| declared_in(path, units)),
    );
    let mut run = Run {
        given: given.iter().map(|(path, _)| resolved(path)).collect(),
        default_namespace: namespace,
        ..Run::default()
    };
    let units = Vec::from_iter(given.into_iter().flat_map(|(_, units)| units));
    if !loops.is_empty() {
        for unit in &units {
            for manifest in &unit.input.manifests {
                run.catalog.add(manifest, &unit.path, Standing::Written);
            }
        }
        for manifest in &supplied.objects {
            run.catalog.add(manifest, Path::new(""), Standing::Supplied);
        }
        run.sources = Sources::new(&supplied.sources, &own_urls(&loops, &run.catalog));
        render_outermost_first(&mut run, loops);
    }
    let mut input = Input::default();
    for unit in units {
        if run.applied.contains(&unit.path) {
            continue;
        }
        if is_left_out(&unit, &run) {
            let why = "the kustomization that a loop builds here does not list it";
            input.skip(&shown(&unit.path), why);
        } else if is_unread(&unit, &run) {
            let why = "the loop of its folder does not read it, or the loop's source ignores it";
            input.skip(&shown(&unit.path), why);
        } else {
            input.extend(unit.input);
        }
    }
    input.extend(run.output);
    input
}

fn declared_in(given: &Path, units: &[Unit]) -> Vec<Declared> {
    let mut loops = Vec::new();
    for unit in units {
        let manifests = unit.input.manifests.iter().filter(|it| is_loop(it));
        loops.extend(manifests.map(|manifest| Declared::new(manifest, &unit.path, 0)));
    }
    if loops.is_empty() || given.as_os_str() == "-" {
        return loops;
    }
    let paths = Vec::from_iter(loops.iter().flat_map(Declared::paths));
    let around = Repository::around(given, &paths);
    let given = resolved(given);
    for one in &mut loops {
        let nested = checkout_of(&one.home).filter(|it| it.starts_with(&given) && *it != given);
        one.repository = Some(nested.map_or_else(|| around.clone(), Repository::at));
    }
    loops
}

/// The URLs by which the files name their own repository. A remote that no source names, as a
/// fork's, tells nothing.
fn own_urls(loops: &[Declared], catalog: &Catalog) -> Vec<String> {
    let mut own = Vec::new();
    let mut named =
        HashSet::<String>::from_iter(loops.iter().flat_map(Declared::urls).map(shortened));
    for (reference, source) in catalog.of_kind("GitRepository") {
        let url = text(source, "/spec/url");
        named.insert(shortened(url));
        if reference.namespace == BOOTSTRAP && reference.name == BOOTSTRAP {
            own.push(url.to_owned());
        }
    }
    let repositories = loops.iter().filter_map(|one| one.repository.as_ref());
    let by_root = HashMap::<_, _>::from_iter(repositories.map(|it| (&it.root, it)));
    let remotes = by_root.values().flat_map(|it| it.remotes());
    own.extend(remotes.filter(|url| named.contains(&shortened(url))));
    own
}

/// A loop in a file that another applies counts as that one renders it, with its patches and
/// variables. It is taken as written only if that never happens, as in a circle.
fn render_outermost_first(run: &mut Run<'_>, loops: Vec<Declared>) {
    let mut appliers: HashMap<PathBuf, HashSet<usize>> = HashMap::new();
    for (index, one) in loops.iter().enumerate() {
        if let Ok(job) = run.plan(one) {
            for file in job.inputs() {
                appliers.entry(file).or_default().insert(index);
            }
        }
    }
    run.catalog.superseded = appliers.keys().cloned().collect();
    let mut inner = Vec::new();
    for (index, one) in loops.into_iter().enumerate() {
        let all = appliers.get(&one.home).into_iter().flatten();
        match all.filter(|other| **other != index).count() {
            0 => run.pending.push_back(one),
            others => inner.push((others, one)),
        }
    }
    run.finish_pending();
    inner.sort_by_key(|(others, _)| *others);
    for (_, one) in inner {
        run.pending.push_back(one);
        run.finish_pending();
    }
}

/// Whether the unit holds manifests below a loop's path that the loop passes over.
fn is_unread(unit: &Unit, run: &Run<'_>) -> bool {
    let manifests = &unit.input.manifests;
    run.unread.contains(&unit.path)
        && !(manifests.is_empty() && unit.input.errors.is_empty())
        && !manifests.iter().any(is_loop)
}

/// Whether the unit is a file of manifests that lies beside a loop's kustomization, unlisted. One
/// that holds a loop may be how that loop was started.
fn is_left_out(unit: &Unit, run: &Run<'_>) -> bool {
    let manifests = &unit.input.manifests;
    let may_hold_manifests: bool = !manifests.is_empty() || !unit.input.errors.is_empty();
    !run.applied.is_empty()
        && may_hold_manifests
        && !is_kustomization(&unit.path)
        && !manifests.iter().any(is_loop)
        && run.builds_beside(&unit.path)
}
