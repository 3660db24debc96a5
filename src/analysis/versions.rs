//! Pairs each manifest with its earlier version. A repository can describe several clusters, each
//! with its own object of one name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use crate::k8s::ObjectRef;
use crate::source::Manifest;

/// The copies of one object, each as the position of its manifest, by the file that leads to it.
type Copies<'m> = BTreeMap<&'m Path, usize>;

pub struct Versions<'m> {
    /// For each new manifest, what each cluster that gets it has stored.
    pub earlier: Vec<Vec<Option<&'m Manifest>>>,
    /// The old manifests that have no later version.
    pub gone: Vec<&'m Manifest>,
}

impl<'m> Versions<'m> {
    pub fn of(old: &'m [Manifest], new: &'m [Manifest]) -> Self {
        let (before, after) = (copies(old), copies(new));
        let mut earlier_at: HashMap<(ObjectRef<'_>, &Path), usize> = HashMap::new();
        let mut gone: Vec<usize> = Vec::new();
        for (target, olds) in &before {
            let Some(news) = after.get(target) else {
                gone.extend(olds.values());
                continue;
            };
            let pairs: HashMap<&Path, &Path> = closest_pairs(olds, news);
            for (home, position) in olds {
                if let Some(new_home) = pairs.get(home) {
                    earlier_at.insert((*target, new_home), *position);
                } else if old.get(*position).is_some_and(is_of_one_cluster) {
                    gone.push(*position);
                }
            }
        }
        gone.sort_unstable();
        gone.dedup();
        let earlier_of = |manifest: &'m Manifest| {
            let homes = manifest.homes.iter();
            let mut positions: Vec<Option<&usize>> = homes
                .map(|home| earlier_at.get(&(manifest.target(), home.as_path())))
                .collect();
            positions.sort_unstable();
            positions.dedup();
            Vec::from_iter(positions.into_iter().map(|it| old.get(*it?)))
        };
        Self {
            earlier: new.iter().map(earlier_of).collect(),
            gone: gone.iter().filter_map(|it| old.get(*it)).collect(),
        }
    }
}

/// Whether a loop or an overlay made it. Two plain files may declare one cluster's object twice.
fn is_of_one_cluster(manifest: &Manifest) -> bool {
    manifest.applier.is_some() || manifest.is_rendered()
}

fn copies(manifests: &[Manifest]) -> HashMap<ObjectRef<'_>, Copies<'_>> {
    let mut all: HashMap<ObjectRef<'_>, Copies<'_>> = HashMap::new();
    for (position, manifest) in manifests.iter().enumerate() {
        if !manifest.name.is_empty() {
            let homes = manifest.homes.iter().map(|home| (home.as_path(), position));
            all.entry(manifest.target()).or_default().extend(homes);
        }
    }
    all
}

/// The new home of each old one that has one. Those whose paths are most alike pair first.
fn closest_pairs<'m>(olds: &Copies<'m>, news: &Copies<'m>) -> HashMap<&'m Path, &'m Path> {
    let mut candidates: Vec<(&Path, &Path)> = Vec::new();
    for old in olds.keys() {
        candidates.extend(news.keys().map(|new| (*old, *new)));
    }
    candidates.sort_by_cached_key(|(old, new)| Reverse(likeness(old, new)));
    let mut pairs: HashMap<&Path, &Path> = HashMap::new();
    let mut taken: HashSet<&Path> = HashSet::new();
    for (old, new) in candidates {
        if !pairs.contains_key(old) && taken.insert(new) {
            pairs.insert(old, new);
        }
    }
    pairs
}

/// How many names two paths share anywhere, and how many they end with.
fn likeness(a: &Path, b: &Path) -> (usize, usize) {
    let anywhere = a.iter().filter(|name| b.iter().any(|it| it == *name));
    let at_end = a
        .iter()
        .rev()
        .zip(b.iter().rev())
        .take_while(|(a, b)| a == b);
    (anywhere.count(), at_end.count())
}
