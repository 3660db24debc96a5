//! What Flux's controllers do to rendered objects before they apply them.

use std::path::Path;

use serde_json::{Value, json};

use crate::k8s::kinds;
use crate::source::chart::Release;
use crate::source::fields::{at, set, text};
use crate::source::file::{Dialect, Source};
use crate::source::manifests::{Applier, Manifest};
use crate::source::tool::{self, Failure, Scratch};
use crate::source::tree::Tree;

/// What `helm template` writes above a file's objects.
const SOURCE: &str = "# Source: ";
const SEPARATOR: &str = "\n---\n";

/// A step between `helm template` and the cluster.
#[derive(Clone)]
pub enum Step {
    /// Drops all but CRDs from the chart's `crds/`.
    KeepOnlyCrds,
    /// A post-renderer's kustomization, and the hooks that it gets.
    Kustomize(Value, Hooks),
}

/// A release's `postRenderStrategy`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hooks {
    Combined,
    Separate,
    Untouched,
}

impl Hooks {
    pub fn of(spec: &Value) -> Self {
        match text(spec, "/postRenderStrategy") {
            "nohooks" => Self::Untouched,
            "separate" => Self::Separate,
            _ => Self::Combined,
        }
    }
}

impl Step {
    /// The CRDs of `crds/` come last, each below the comment that names its file.
    pub fn apply(&self, text: &str, chart: &Path) -> Result<String, Failure> {
        let [mut rest, mut hooks, mut crds]: [String; 3] = Default::default();
        let is_hook_apart: bool =
            matches!(self, Self::Kustomize(_, Hooks::Separate | Hooks::Untouched));
        let mut file: &str = "";
        for document in text.split(SEPARATOR) {
            file = source_of(document).unwrap_or(file);
            if is_in_crds(file) {
                if first_tree(document).is_some_and(|it| is_crd(&it)) {
                    crds += &format!("{SEPARATOR}{SOURCE}{file}\n{}", without_start(document));
                }
            } else if is_hook_apart && first_tree(document).is_some_and(|it| is_hook(&it)) {
                hooks += &format!("{SEPARATOR}{}", without_start(document));
            } else {
                rest += &format!("{SEPARATOR}{}", without_start(document));
            }
        }
        if let Self::Kustomize(kustomization, strategy) = self {
            rest = post_render(&rest, kustomization.clone(), chart)?;
            if *strategy == Hooks::Separate {
                hooks = post_render(&hooks, kustomization.clone(), chart)?;
            }
        }
        Ok(format!("{}{hooks}{crds}\n", rest.trim_start_matches('\n')))
    }
}

fn without_start(document: &str) -> &str {
    document.strip_prefix("---\n").unwrap_or(document)
}

fn post_render(text: &str, mut kustomization: Value, chart: &Path) -> Result<String, Failure> {
    if text.is_empty() {
        return Ok(String::new());
    }
    let scratch = Scratch::new()?;
    scratch.write("release.yaml", &format!("{text}\n"))?;
    set(&mut kustomization, "resources", json!(["release.yaml"]));
    scratch.write("kustomization.yaml", &kustomization.to_string())?;
    let rendered: String = tool::kustomize(&scratch.path, &[], chart)?;
    Ok(format!("{SEPARATOR}{rendered}"))
}

fn source_of(document: &str) -> Option<&str> {
    without_start(document).strip_prefix(SOURCE)?.lines().next()
}

/// Whether a path such as `web/charts/cache/crds/a.yaml` lies in the `crds/` of some chart.
fn is_in_crds(file: &str) -> bool {
    let mut folders = file.split('/').skip(1).step_by(2);
    folders.find(|it| *it != "charts") == Some("crds")
}

fn first_tree(document: &str) -> Option<Tree> {
    let source = Source {
        name: String::new(),
        text: document.to_owned(),
    };
    source.documents(Dialect::Manifest).0.into_iter().next()
}

fn is_crd(object: &Tree) -> bool {
    object.text("kind") == Some("CustomResourceDefinition")
}

fn is_hook(object: &Tree) -> bool {
    entry(object, "annotations", "helm.sh/hook").is_some()
}

fn entry<'t>(object: &'t Tree, map: &str, key: &str) -> Option<&'t str> {
    object.get("metadata")?.get(map)?.text(key)
}

/// Whether the object tells its Kustomization not to apply it.
pub fn is_held_back(applier: &Applier, manifest: &Manifest) -> bool {
    let has = |key: &str, value: &str| {
        let entries = ["labels", "annotations"].map(|map| entry(&manifest.tree, map, key));
        let mut written = entries.into_iter().flatten();
        written.any(|it| it.eq_ignore_ascii_case(value))
    };
    applier.id.kind() == kinds::FLUX_KUSTOMIZATION
        && (has("kustomize.toolkit.fluxcd.io/reconcile", "disabled")
            || has("kustomize.toolkit.fluxcd.io/ssa", "ignore"))
}

/// Adds a loop's `commonMetadata`, and the labels and annotations by which it knows its objects.
pub fn add_metadata(applier: &Applier, release: Option<&Release>, manifest: &mut Manifest) {
    let kind = applier.id.kind();
    if !kinds::FLUX_LOOPS.contains(&kind) {
        return;
    }
    let spec: &Value = at(&applier.object, "/spec");
    let common: &Value = at(spec, "/commonMetadata");
    let marks: Value = json!({"labels": {
        format!("{}/name", kind.group): applier.id.name,
        format!("{}/namespace", kind.group): applier.id.namespace,
    }});
    let layers: &[&Value] = match release {
        Some(_) if is_from_crds(manifest) => &[&marks],
        Some(_) if is_hook(&manifest.tree) => match Hooks::of(spec) {
            Hooks::Untouched => &[],
            Hooks::Combined | Hooks::Separate => &[common, &marks],
        },
        Some(release) => &[common, &marks, &helms_marks(release)],
        // Unlike a release, a Kustomization can overwrite its own marks.
        None => &[&marks, common],
    };
    for layer in layers {
        for map in ["labels", "annotations"] {
            if let Some(entries) = layer.get(map).filter(|it| it.is_object()) {
                let patch: Value = json!({"metadata": {map: entries}});
                manifest.tree.merge(Tree::of(&patch, manifest.tree.at), 0);
            }
        }
    }
}

fn helms_marks(release: &Release) -> Value {
    json!({
        "labels": {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": {
            "meta.helm.sh/release-name": release.name,
            "meta.helm.sh/release-namespace": release.namespace,
        },
    })
}

fn is_from_crds(manifest: &Manifest) -> bool {
    if !is_crd(&manifest.tree) {
        return false;
    }
    let source: &Source = &manifest.source;
    let before: Option<&str> = source.text.get(..source.offset(manifest.tree.at));
    let head = before.and_then(|it| it.rsplit(SEPARATOR).next());
    head.and_then(source_of).is_some_and(is_in_crds)
}
