//! A loop that some manifest declares.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use super::catalog::Reference;
use super::job::{Context, Job};
use super::sources::Repository;
use super::{application_set, argo, flux, helm_release};
use crate::k8s::{Kind, Path as FieldPath, kinds};
use crate::source::diagnostic::Location;
use crate::source::fields::{at, items, text};
use crate::source::manifests::{Applier, Manifest};
use crate::source::origin::Origin;
use crate::source::tool::Failure;

const APPLICATION_SET: Kind = Kind {
    name: "ApplicationSet",
    group: "argoproj.io",
};

pub fn is_loop(manifest: &Manifest) -> bool {
    let kind = manifest.kind();
    kinds::FLUX_LOOPS.contains(&kind) || kind == kinds::ARGO_APPLICATION || kind == APPLICATION_SET
}

pub struct Declared {
    pub applier: Rc<Applier>,
    pub location: Location,
    /// The files that it was written in.
    pub origin: Rc<Origin>,
    /// The file that holds it, or the first of the loops that lead to it.
    pub home: PathBuf,
    pub repository: Option<Repository>,
    /// How many loops lead to it.
    pub depth: usize,
    /// Whether it holds variables whose values cannot be told.
    pub has_untold_values: bool,
}

impl Declared {
    pub fn new(manifest: &Manifest, home: &Path, depth: usize) -> Self {
        let own_file = || Rc::new(Origin::new(vec![home.to_owned()], None));
        Self {
            applier: Rc::new(Applier {
                id: manifest.id(),
                object: manifest.tree.to_json(),
                parent: manifest.applier.clone(),
            }),
            location: manifest.location(&FieldPath::default()),
            origin: manifest.origin.clone().unwrap_or_else(own_file),
            home: home.to_owned(),
            repository: None,
            depth,
            has_untold_values: manifest.has_untold_values,
        }
    }

    pub fn spec(&self) -> &Value {
        at(&self.applier.object, "/spec")
    }

    /// How often it is among the loops that lead to it.
    pub fn returns(&self) -> usize {
        let above = std::iter::successors(self.applier.parent.as_ref(), |it| it.parent.as_ref());
        above.filter(|it| it.id == self.applier.id).count()
    }

    /// The paths that it names in its sources.
    pub fn paths(&self) -> Vec<String> {
        let spec = self.spec();
        let mut paths = vec![text(spec, "/path"), text(spec, "/chart/spec/chart")];
        paths.extend(argo::sources(spec).iter().map(|it| text(it, "/path")));
        paths.into_iter().map(str::to_owned).collect()
    }

    /// The repositories that an Application or an ApplicationSet names.
    pub fn urls(&self) -> Vec<&str> {
        let mut sources = argo::sources(self.spec());
        sources.extend(argo::sources(at(self.spec(), "/template/spec")));
        sources.iter().map(|it| text(it, "/repoURL")).collect()
    }

    /// The ConfigMaps and Secrets that it reads.
    pub fn references(&self) -> impl Iterator<Item = Reference> {
        let lists = ["/postBuild/substituteFrom", "/valuesFrom"].map(|it| items(self.spec(), it));
        let written = lists.into_iter().flatten();
        written.map(|it| flux::referred(it, &self.applier.id.namespace))
    }

    pub fn plan(&self, context: &Context<'_>) -> Result<Job, Failure> {
        match self.applier.id.kind() {
            kinds::FLUX_KUSTOMIZATION => flux::plan(context),
            kinds::FLUX_HELM_RELEASE => helm_release::plan(context),
            kinds::ARGO_APPLICATION => argo::plan(context, &self.applier),
            _ => application_set::plan(context),
        }
    }
}
