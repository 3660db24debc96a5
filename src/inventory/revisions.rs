//! Which commit a loop has applied, as Flux and Argo CD report it.

use serde_json::Value;

use crate::json::{items, text, texts};
use crate::k8s::{Kind, kinds};
use crate::text::{clipped, listed};

#[derive(Clone, PartialEq)]
pub struct Revisions {
    /// The loop's own.
    pub namespace: String,
    /// The same for all loops that follow one branch.
    pub source: String,
    pub applied: Option<String>,
    pub attempted: Option<String>,
    /// Flux can fail before it records an attempt, as when its path is gone.
    pub failure: Option<String>,
}

impl Revisions {
    pub(super) fn read(kind: Kind<'_>, object: &Value) -> Option<Self> {
        let at = |pointer: &str| Some(text(object, pointer)).filter(|text| !text.is_empty()).map(str::to_owned);
        let namespace = at("/metadata/namespace")?;
        match kind {
            kinds::FLUX_KUSTOMIZATION if object.pointer("/spec/kubeConfig").is_none() => {
                let part = |key: &str| at(&format!("/spec/sourceRef/{key}"));
                let source = [part("kind"), part("namespace").or(Some(namespace.clone())), part("name")];
                let (applied, attempted) = (at("/status/lastAppliedRevision"), at("/status/lastAttemptedRevision"));
                let is_unready = |it: &&Value| text(it, "/type") == "Ready" && text(it, "/status") == "False";
                let unready = items(object, "/status/conditions").iter().find(is_unready);
                Some(Self {
                    failure: unready.map(|it| {
                        clipped(&format!("{}: {}", text(it, "/reason"), text(it, "/message")), 400).into_owned()
                    }),
                    namespace,
                    source: listed(source.iter().flatten()),
                    attempted: attempted.or(applied.clone()),
                    applied,
                })
            }
            kinds::ARGO_APPLICATION => {
                let source = argo_sources(object)
                    .map(|it| format!("{} {} ", text(it, "/repoURL"), text(it, "/targetRevision")))
                    .collect();
                let several = Vec::from_iter(texts(object, "/status/sync/revisions")).join(",");
                let attempted = at("/status/sync/revision").or((!several.is_empty()).then_some(several));
                let applied = attempted.clone().filter(|_| text(object, "/status/sync/status") == "Synced");
                Some(Self { namespace, source, applied, attempted, failure: None })
            }
            _ => None,
        }
    }
}

/// An Application has one source or a list of them.
pub fn argo_sources(application: &Value) -> impl Iterator<Item = &Value> {
    application.pointer("/spec/source").into_iter().chain(items(application, "/spec/sources"))
}
