//! Renders loops one after another, and then the loops that those render.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::catalog::{Catalog, Fit, Standing};
use super::declared::{Declared, is_loop};
use super::envsubst::{Absent, Missing};
use super::flux_output::{add_metadata, is_held_back};
use super::job::{Build, Context, Job, substitute};
use super::sources::Sources;
use crate::digest::sha256;
use crate::k8s::kinds;
use crate::source::fields::at;
use crate::source::file::Source;
use crate::source::kustomization::Kustomization;
use crate::source::manifests::{Input, Manifest, UNTOLD};
use crate::source::origin::Origin;
use crate::source::tool::{Failure, Rendered};
use crate::text::listed;

/// Loops can render ever new loops, as one that prefixes its own name does.
const MAX_DEPTH: usize = 16;
const MAX_LOOPS: usize = 10_000;
/// A loop that applies its own manifest settles once that has its patches and variables.
const MAX_RETURNS: usize = 2;

#[derive(Default)]
pub struct Run<'a> {
    pub catalog: Catalog,
    pub sources: Sources,
    /// The paths that the user gave, resolved.
    pub given: Vec<PathBuf>,
    pub default_namespace: &'a str,
    pub pending: VecDeque<Declared>,
    /// The files that the loops so far were rendered from.
    pub applied: HashSet<PathBuf>,
    /// The files below their paths that they pass over.
    pub unread: HashSet<PathBuf>,
    pub output: Input,
    /// The digests of the loops that were rendered, each with its home.
    pub seen_loops: HashSet<(PathBuf, String)>,
    /// The position of each object in `output`, by its digest. Two clusters may get the same from
    /// one loop.
    pub seen_objects: HashMap<String, usize>,
}

impl Run<'_> {
    pub fn plan(&self, one: &Declared) -> Result<Job, Failure> {
        one.plan(&Context {
            spec: one.spec(),
            name: &one.applier.id.name,
            namespace: &one.applier.id.namespace,
            home: &one.home,
            repository: one.repository.as_ref(),
            catalog: &self.catalog,
            sources: &self.sources,
            given: &self.given,
            default_namespace: self.default_namespace,
        })
    }

    pub fn finish_pending(&mut self) {
        while let Some(one) = self.take_readiest() {
            let identity = sha256(format!("{} {}", one.applier.id, one.spec()).as_bytes());
            let is_superseded = one.depth == 0 && self.applied.contains(&one.home);
            if is_superseded || !self.seen_loops.insert((one.home.clone(), identity)) {
                continue;
            }
            if one.returns() > MAX_RETURNS {
                let why: &str = "it renders itself, and is different each time";
                self.pending.clear();
                return self.fail(&one, Failure::Broken(why.to_owned()));
            }
            if one.depth > MAX_DEPTH || self.seen_loops.len() > MAX_LOOPS {
                let why = format!(
                    "loops render loops over {MAX_DEPTH} deep, or over {MAX_LOOPS} of them"
                );
                self.pending.clear();
                return self.fail(&one, Failure::Broken(why));
            }
            match self.plan(&one) {
                Ok(job) => self.render(&one, &job),
                Err(failure) => self.fail(&one, failure),
            }
        }
    }

    /// Takes the first loop that reads no object or else the one whose objects fit best, since
    /// another loop may yet render what the rest read.
    fn take_readiest(&mut self) -> Option<Declared> {
        let mut loops = self.pending.iter();
        let index = loops
            .position(|one| one.references().next().is_none())
            .or_else(|| {
                let loops = self.pending.iter().enumerate().rev();
                Some(loops.max_by_key(|(_, one)| self.worst_fit(one))?.0)
            })?;
        self.pending.remove(index)
    }

    fn worst_fit(&self, one: &Declared) -> Option<Fit> {
        let fits = one
            .references()
            .map(|it| self.catalog.best_fit(&it, &one.home));
        fits.min().flatten()
    }

    fn fail(&mut self, one: &Declared, failure: Failure) {
        let (label, location) = (one.applier.id.to_string(), Some(one.location.clone()));
        let failure = match failure {
            Failure::Broken(why) => Failure::Broken(format!("{label}: {why}")),
            failure => failure,
        };
        self.output.add_failure(&label, failure, location);
    }

    fn lack(&mut self, one: &Declared, why: String) {
        self.fail(one, Failure::Unavailable(why));
    }

    fn render(&mut self, one: &Declared, job: &Job) {
        let mut missing = Missing::default();
        self.unread.extend(job.unread.iter().cloned());
        let mut suspects = job.gaps.clone();
        if one.has_untold_values {
            suspects.push("some of its own variables cannot be told".to_owned());
        }
        for why in &job.gaps {
            self.lack(one, why.clone());
        }
        let mut inputs: Vec<(&Build, Input)> = Vec::new();
        for build in &job.builds {
            let files = build.inputs();
            self.applied.extend(files.iter().cloned());
            let Rendered { mut text, gaps } = match build.render() {
                Ok(rendered) => rendered,
                Err(failure) if matches!(build, Build::Release(..)) => {
                    self.fail(one, failure.despite(&suspects));
                    continue;
                }
                Err(failure) => {
                    self.fail(one, failure);
                    continue;
                }
            };
            gaps.into_iter().for_each(|why| self.lack(one, why));
            if let Some(variables) = &job.variables {
                match substitute(&text, variables, &mut missing) {
                    Ok(substituted) => text = substituted,
                    Err(why) => return self.fail(one, Failure::Broken(why)),
                }
            }
            let mut input = Input::default();
            let name = build.name();
            if let Build::File(file) = build {
                input.add(file, Ok(Source { name, text }), &job.namespace, false);
            } else {
                let declared = (one.applier.id.name.clone(), one.origin.clone());
                let origin = Rc::new(Origin::new(files, Some(declared)));
                input.add_rendered(&name, text, &job.namespace, origin);
            }
            inputs.push((build, input));
        }
        if one.applier.id.kind() == kinds::ARGO_APPLICATION {
            super::argo::sync::drop_unwritten(inputs.iter_mut().map(|(_, input)| input));
        }
        for (build, input) in inputs {
            self.adopt(
                one,
                build,
                input,
                one.has_untold_values || !missing.untold.is_empty(),
            );
        }
        let Missing { untold, unset } = missing;
        if !unset.is_empty() {
            let names = listed(unset.iter().map(|name| format!("${{{name}}}")));
            let why = format!(
                "nothing sets {names}. That is checked as empty text, and fails the loop from \
                 kustomize-controller 1.9 on"
            );
            self.lack(one, why);
        }
        let causes = job.unread_variables.join(", and ");
        if !untold.is_empty() {
            let names = listed(untold.iter().map(|name| format!("${{{name}}}")));
            self.lack(
                one,
                format!("the fields with {names} are left out, since {causes}"),
            );
        } else if job
            .variables
            .as_ref()
            .is_some_and(|it| it.absent == Absent::Required)
        {
            self.lack(
                one,
                format!("variables may have other values, since {causes}"),
            );
        }
    }

    /// Takes what a loop has rendered into the output, and queues the loops among it.
    fn adopt(&mut self, one: &Declared, build: &Build, mut input: Input, may_be_untold: bool) {
        for mut manifest in std::mem::take(&mut input.manifests) {
            if is_held_back(&one.applier, &manifest) {
                let id = manifest.id();
                input.skip(&id.to_string(), "it tells Flux not to apply it");
                input.held_back.push(id);
                continue;
            }
            add_metadata(&one.applier, build.release(), &mut manifest);
            let json = manifest.json();
            manifest.applier = Some(one.applier.clone());
            manifest.has_untold_values = may_be_untold && json.contains(UNTOLD);
            self.catalog.add(&manifest, &one.home, Standing::Rendered);
            if is_loop(&manifest) {
                let mut next = Declared::new(&manifest, &one.home, one.depth + 1);
                next.repository = one.repository.clone();
                if let Build::File(file) = build {
                    next.origin = Rc::new(Origin::new(vec![file.clone()], None));
                }
                self.pending.push_back(next);
            }
            let account = at(one.spec(), "/serviceAccountName");
            let identity = format!("{} {account} {} {json}", one.applier.id, manifest.namespace);
            self.keep(manifest, sha256(identity.as_bytes()), &one.home);
        }
        self.output.extend(input);
    }

    fn keep(&mut self, mut manifest: Manifest, digest: String, home: &Path) {
        let manifests: &mut Vec<Manifest> = &mut self.output.manifests;
        let position: usize = *self.seen_objects.entry(digest).or_insert(manifests.len());
        if let Some(same) = manifests.get_mut(position) {
            same.homes.push(home.to_owned());
        } else {
            manifest.homes = vec![home.to_owned()];
            manifests.push(manifest);
        }
    }

    /// Whether a loop builds the kustomization beside this file.
    pub fn builds_beside(&self, file: &Path) -> bool {
        let own = file.parent().and_then(Kustomization::file_in);
        own.is_some_and(|own| self.applied.contains(&own))
    }
}
