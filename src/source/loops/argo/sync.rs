//! How what a sync writes differs from what the sources render.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::k8s::{ObjectId, kinds};
use crate::source::fields::{at, merge, text, texts};
use crate::source::loops::job::{Build, Context};
use crate::source::manifests::{Applier, Input, Manifest};
use crate::text::non_empty;

const OPTIONS: &str = "argocd.argoproj.io/sync-options";
const SERVER_SIDE: &str = "ServerSideApply=true";
const HOOK: &str = "argocd.argoproj.io/hook";
const HELM_HOOK: &str = "helm.sh/hook";

/// The hooks that Argo CD runs, under its own names and under Helm's.
const PHASES: &str = "PreSync Sync PostSync SyncFail PreDelete PostDelete";
const HELM_PHASES: &str =
    "pre-install pre-upgrade post-install post-upgrade pre-delete post-delete";

/// The destination's Namespace, where the Application keeps its labels and annotations. Without
/// those it is only written if the cluster lacks it, which the files do not tell.
pub fn managed_namespace(context: &Context<'_>) -> Option<Build> {
    let policy: &Value = at(context.spec, "/syncPolicy");
    let metadata: &Value = policy.get("managedNamespaceMetadata")?;
    let name: &str = non_empty(text(context.spec, "/destination/namespace"))?;
    let mut options = texts(policy, "/syncOptions");
    if !metadata.is_object() || !options.any(|it| it == "CreateNamespace=true") {
        return None;
    }
    let mut namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
    let annotations = json!({OPTIONS: SERVER_SIDE});
    merge(
        &mut namespace,
        json!({"metadata": {"name": name, "annotations": annotations}}),
    );
    let maker: String = format!("Application {}", context.name);
    Some(Build::Objects(maker, json!([namespace])))
}

/// Takes out of an Application's inputs what Argo CD never writes: the hooks that it does not run,
/// and each but the last of the objects with one name.
pub fn drop_unwritten<'a>(inputs: impl DoubleEndedIterator<Item = &'a mut Input>) {
    let mut later: HashSet<ObjectId> = HashSet::new();
    for input in inputs.rev() {
        for manifest in std::mem::take(&mut input.manifests).into_iter().rev() {
            let id: ObjectId = manifest.id();
            if !manifest.name.is_empty() && !later.insert(id.clone()) {
                input.skip(
                    &id.to_string(),
                    "its Application has it again, and applies only the last",
                );
            } else if is_written(&manifest) {
                input.manifests.push(manifest);
            } else {
                input.skip(&id.to_string(), "Argo CD does not run this hook");
            }
        }
        input.manifests.reverse();
    }
}

fn is_written(manifest: &Manifest) -> bool {
    let metadata = manifest.tree.get("metadata");
    let annotation = |key: &str| metadata?.get("annotations")?.text(key);
    let (own, helm) = (annotation(HOOK), annotation(HELM_HOOK));
    if has_one_of(own, PHASES) {
        return true;
    }
    if has_one_of(own, "Skip") {
        return false;
    }
    let is_hook: bool = own.is_some() || helm.is_some_and(|it| it != "crd-install");
    !is_hook || has_one_of(helm, HELM_PHASES)
}

fn has_one_of(written: Option<&str>, names: &str) -> bool {
    let mut hooks = written.unwrap_or_default().split(',');
    hooks.any(|hook| names.split(' ').any(|name| name == hook.trim()))
}

/// Whether another Application applies this loop, or its ApplicationSet, on the client side. That
/// drops each null, so one in `valuesObject` does not unset the chart's value.
pub fn loses_nulls(one: &Applier) -> bool {
    let Some(parent) = one.parent.as_deref() else {
        return false;
    };
    if parent.id.kind() != kinds::ARGO_APPLICATION {
        return parent.id.kind().group == kinds::ARGO_APPLICATION.group && loses_nulls(parent);
    }
    let own = at(&one.object, "/metadata/annotations").get(OPTIONS);
    let own: Option<&str> = own.and_then(Value::as_str);
    let mut options = texts(&parent.object, "/spec/syncPolicy/syncOptions");
    has_one_of(own, "ServerSideApply=false")
        || !(has_one_of(own, SERVER_SIDE) || options.any(|it| it == SERVER_SIDE))
}

pub fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(map) => {
            map.retain(|_, it| !it.is_null());
            map.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}
