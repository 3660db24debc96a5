//! Argo CD: Applications.

use super::tool::{Loop, Revisions, Tool};
use crate::k8s::{Kind, Node, ObjectId, kinds};
use crate::text::non_empty;

pub const MANAGER: &str = "argocd-controller";
pub const NAMESPACE: &str = "argocd";
const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";

pub static TOOL: Tool = Tool {
    loops: &[(kinds::ARGO_APPLICATION, application)],
    namespace: Some(NAMESPACE),
    tracking_marks: &[TRACKING_ID],
    steering_keys: &["argocd.argoproj.io/*"],
    field_managers: &[MANAGER],
    manager_prefix: Some("argocd"),
};

/// Reads `[NAMESPACE_]APPLICATION:…`. An Application in `home`, where Argo CD runs, is written without its namespace.
pub(super) fn tracked_by<'a>(object: Node<'a>, home: &'a str) -> Option<(&'a str, &'a str)> {
    let (application, _) = object.annotation(TRACKING_ID).peek_text()?.split_once(':')?;
    Some(application.split_once('_').unwrap_or((home, application)))
}

/// An Application has one source or a list of them.
pub fn sources(application: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let all = [application.at("spec.source")].into_iter().chain(application.at("spec.sources").children());
    all.filter(|source| source.exists())
}

fn application(object: Node<'_>) -> Loop {
    let id = |entry: Node<'_>| {
        let kind = Kind { name: entry.text_at("kind"), group: entry.text_at("group") };
        ObjectId::new(kind, entry.text_at("namespace"), entry.text_at("name"))
    };
    // Argo CD also lists what has left Git and is not pruned yet.
    let resources = object.at("status.resources");
    let in_git = resources.children().filter(|entry| !entry.peek("requiresPruning").is_true());
    let is_here = matches!(object.text_at("spec.destination.name"), "" | "in-cluster")
        && matches!(object.text_at("spec.destination.server"), "" | "https://kubernetes.default.svc");
    Loop {
        may_be_elsewhere: !is_here,
        inventory: resources.exists().then(|| in_git.map(id).collect()),
        revisions: is_here.then(|| revisions(object)),
        ..Loop::default()
    }
}

fn revisions(object: Node<'_>) -> Revisions {
    let sync = object.at("status.sync");
    let several = Vec::from_iter(sync.peek("revisions").children().filter_map(Node::peek_text)).join(",");
    let attempted = non_empty(sync.text_at("revision")).or(non_empty(&several)).map(str::to_owned);
    let source = |it: Node<'_>| format!("{} {} ", it.text_at("repoURL"), it.text_at("targetRevision"));
    Revisions {
        namespace: object.text_at("metadata.namespace").to_owned(),
        source: sources(object).map(source).collect(),
        applied: if sync.text_at("status") == "Synced" { attempted.clone() } else { None },
        attempted,
        failure: None,
    }
}
