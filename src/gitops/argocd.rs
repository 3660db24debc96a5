//! Argo CD: Applications.

use super::tool::{Activity, DrySource, Loop, Revisions, Running, Tool};
use crate::glob::shell::{Flavour, ShellGlob};
use crate::k8s::names::{account_user, is_name};
use crate::k8s::{Kind, Node, ObjectId, kinds};
use crate::text::non_empty;

pub const MANAGER: &str = "argocd-controller";
pub const NAMESPACE: &str = "argocd";
/// The account that applies where Argo CD impersonates nobody, and that makes every diff.
pub const ACCOUNT: &str = "argocd-application-controller";
/// The account that writes the Applications of an ApplicationSet.
pub const SET_ACCOUNT: &str = "argocd-applicationset-controller";
/// The key in `argocd-cm` that switches impersonation on.
pub const IMPERSONATION: &str = "application.sync.impersonation.enabled";
/// The annotation with the paths outside which no commit concerns an Application.
const OWN_PATHS: &str = "argocd.argoproj.io/manifest-generate-paths";
const THIS_CLUSTER: &str = "https://kubernetes.default.svc";
pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
/// The usual keys of the label that names the Application, where Argo CD tracks by label. The last
/// is its default.
pub const TRACKING_LABELS: [&str; 2] =
    ["argocd.argoproj.io/instance", "app.kubernetes.io/instance"];

pub static TOOL: Tool = Tool {
    loops: &[(kinds::ARGO_APPLICATION, application)],
    namespace: Some(NAMESPACE),
    tracking_marks: &[TRACKING_ID],
    steering_keys: &["argocd.argoproj.io/*"],
    field_managers: &[MANAGER],
    manager_prefix: Some("argocd"),
};

/// The Application that an object's tracking annotation names.
pub(super) fn tracked_by(object: Node<'_>, home: &str) -> Option<ObjectId> {
    let (application, _) = object
        .annotation(TRACKING_ID)
        .peek_text()?
        .split_once(':')?;
    application_named(application, home)
}

/// Reads `[NAMESPACE_]APPLICATION`. An Application in `home`, where Argo CD runs, is written
/// without its namespace.
pub fn application_named(text: &str, home: &str) -> Option<ObjectId> {
    let (namespace, name) = text.split_once('_').unwrap_or((home, text));
    (is_name(namespace) && is_name(name))
        .then(|| ObjectId::new(kinds::ARGO_APPLICATION, namespace, name))
}

/// An Application has one source, a list of them, or a dry source that the hydrator renders.
pub fn sources(application: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let all = ["spec.source", "spec.sourceHydrator.drySource"]
        .into_iter()
        .map(move |path| application.at(path))
        .chain(application.at("spec.sources").children());
    all.filter(|source| source.exists())
}

pub fn is_here(application: Node<'_>) -> bool {
    matches!(
        application.text_at("spec.destination.name"),
        "" | "in-cluster"
    ) && matches!(
        application.text_at("spec.destination.server"),
        "" | THIS_CLUSTER
    )
}

/// The user that Argo CD impersonates for an Application: its AppProject's first entry for the
/// destination.
pub fn impersonated(application: Node<'_>, project: Node<'_>) -> Option<String> {
    let destination = application.text_at("spec.destination.namespace");
    let is_for_it = |entry: &Node<'_>| {
        ShellGlob::new(entry.text_at("server"), Flavour::Text).matches(THIS_CLUSTER)
            && ShellGlob::new(entry.text_at("namespace"), Flavour::Text).matches(destination)
    };
    let account = project
        .at("spec.destinationServiceAccounts")
        .children()
        .find(is_for_it)?
        .text_at("defaultServiceAccount");
    let namespace = non_empty(destination).unwrap_or(application.text_at("metadata.namespace"));
    let (namespace, name) = account.split_once(':').unwrap_or((namespace, account));
    Some(account_user(namespace, name))
}

/// Whether an object stays in the cluster when its Application no longer has it.
pub fn outlives(object: Node<'_>, id: &ObjectId, application: Node<'_>) -> bool {
    let options = object.annotation("argocd.argoproj.io/sync-options");
    let mut options = options.peek_text().unwrap_or_default().split(',');
    let is_managed_namespace: bool = id.kind() == kinds::NAMESPACE
        && id.name == application.text_at("spec.destination.namespace")
        && application
            .at("spec.syncPolicy.managedNamespaceMetadata")
            .exists();
    is_managed_namespace || options.any(|it| it.trim() == "Prune=false")
}

/// The `revision` of a sync, or the `revisions` of one with several sources.
fn revision_of(sync: Node<'_>) -> Option<String> {
    let several = Vec::from_iter(
        sync.peek("revisions")
            .children()
            .filter_map(Node::peek_text),
    )
    .join(",");
    non_empty(sync.text_at("revision"))
        .or(non_empty(&several))
        .map(str::to_owned)
}

/// The commit or chart version of the sync that is running. One that was asked for by a branch's
/// name has none at first.
pub fn syncing_revision(application: Node<'_>) -> Option<String> {
    let state = application.at("status.operationState");
    let revision = revision_of(state.peek("syncResult"))
        .or_else(|| revision_of(state.at("operation.sync")))?;
    let is_hash = |text: &str| {
        text.len() >= 40
            && text
                .rsplit(':')
                .next()
                .is_some_and(|it| it.bytes().all(|c| c.is_ascii_hexdigit()))
    };
    let is_exact = revision
        .split(',')
        .zip(sources(application))
        .all(|(it, source)| is_hash(it) || source.peek("chart").exists());
    (is_exact && state.text_at("phase") == "Running").then_some(revision)
}

fn application(object: Node<'_>) -> Loop {
    let id = |entry: Node<'_>| {
        let kind = Kind {
            name: entry.text_at("kind"),
            group: entry.text_at("group"),
        };
        ObjectId::new(kind, entry.text_at("namespace"), entry.text_at("name"))
    };
    // Argo CD also lists what has left Git and is not pruned yet. When it cannot read Git, it says
    // that of every object, so only a comparison that has succeeded is believed.
    let has_compared = object.text_at("status.sync.status") != "Unknown";
    let resources = object.at("status.resources");
    let in_git = resources
        .children()
        .filter(|entry| !(has_compared && entry.peek("requiresPruning").is_true()));
    let is_here = is_here(object);
    // Its generation moves with its status, so that says nothing about its manifests.
    let attempt = revision_of(object.at("status.sync")).unwrap_or_default();
    Loop {
        may_be_elsewhere: !is_here,
        // Argo CD lists its resources when it compares, which is before it applies.
        activity: Activity::of(object, has_compared),
        corrects_drift: object.at("spec.syncPolicy.automated.selfHeal").is_true(),
        may_be_pruning: object.at("operation").exists(),
        inventory: resources.exists().then(|| in_git.map(id).collect()),
        revisions: is_here.then(|| revisions(object)),
        running: Some(Running::new(kinds::ARGO_APPLICATION, object, attempt, None)),
        ..Loop::default()
    }
}

fn revisions(object: Node<'_>) -> Revisions {
    let sync = object.at("status.sync");
    let attempted = revision_of(sync);
    let applied = attempted
        .clone()
        .filter(|_| sync.text_at("status") == "Synced");
    let mut revisions = Revisions {
        namespace: object.text_at("metadata.namespace").to_owned(),
        source: sources(object).map(branch).collect(),
        applied,
        attempted,
        origin: None,
        dry: None,
        is_suspended: false,
        failure: None,
    };
    if object.at("spec.sourceHydrator").exists() {
        follow_hydrator(object, &mut revisions);
    }
    revisions
}

fn branch(source: Node<'_>) -> String {
    format!(
        "{} {} ",
        source.text_at("repoURL"),
        source.text_at("targetRevision")
    )
}

/// The hydrator renders each commit of the dry source into a commit on another branch, which the
/// Application then syncs.
fn follow_hydrator(object: Node<'_>, revisions: &mut Revisions) {
    let (spec, status) = (
        object.at("spec.sourceHydrator"),
        object.at("status.sourceHydrator"),
    );
    let repository: &str =
        non_empty(spec.text_at("syncSource.repoURL")).unwrap_or(spec.text_at("drySource.repoURL"));
    revisions.source = format!("{repository} {} ", spec.text_at("syncSource.targetBranch"));

    let hydrated: &str = status.text_at("lastSuccessfulOperation.drySHA");
    let compared: &str = status.text_at("lastComparedDryRevision");
    revisions.dry = Some(DrySource {
        source: branch(spec.peek("drySource")),
        seen: joined(&[
            hydrated,
            compared,
            status.text_at("currentOperation.drySHA"),
        ]),
    });
    if revisions.applied.as_deref() == Some(status.text_at("lastSuccessfulOperation.hydratedSHA")) {
        // A commit outside the Application's own paths is compared, and not hydrated. Any other is
        // also noted as compared a while before its hydration starts.
        let is_idle: bool = matches!(status.text_at("currentOperation.phase"), "" | "Hydrated");
        let may_skip: bool = is_idle && object.annotation(OWN_PATHS).exists();
        revisions.origin = joined(&[hydrated, if may_skip { compared } else { "" }]);
    }
}

/// The distinct commits, with commas between them, as for an Application with several sources.
fn joined(commits: &[&str]) -> Option<String> {
    let mut commits: Vec<&str> = commits.iter().copied().filter_map(non_empty).collect();
    commits.dedup();
    non_empty(&commits.join(",")).map(str::to_owned)
}
