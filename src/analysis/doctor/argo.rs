//! Whether Argo CD is set up so that an owner's change lands, a patched object is Synced, and a
//! loser is not.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::ConfigMap;
use kube::{Api, Client};

use super::loops::list;
use super::report::Problems;
use crate::cluster::argo_projects::SETTINGS;
use crate::cluster::{Reader, explain};
use crate::gitops::{self, Loops, argocd};
use crate::k8s::kinds::{ARGO_APPLICATION, NAMESPACE};
use crate::k8s::names::{account_user, implied_groups};
use crate::k8s::{Node, Resource, duration};
use crate::policy::Policy;
use crate::text::{listed, non_empty};

const SETUP: &str = "argo-setup";

/// One Argo CD, and its Applications by what they lack.
#[derive(Default)]
struct Installation {
    repositories: BTreeSet<String>,
    /// The Applications that do not say how to diff, and so follow the controller's setting.
    with_default_diff: Vec<String>,
    with_other_diff: Vec<String>,
    with_other_apply: Vec<String>,
}

pub async fn check(client: &Client, policy: &Policy, report: &mut Problems) {
    let (mut installations, mut loops) =
        (BTreeMap::<String, Installation>::new(), Loops::default());
    let visit = |application: Resource<'_>| {
        let home = non_empty(application.root().text_at("status.controllerNamespace"));
        installations
            .entry(home.unwrap_or(&application.id.namespace).to_owned())
            .or_default()
            .add(&application);
        gitops::read_loop(&application)
            .into_iter()
            .filter(|one| !one.may_be_elsewhere)
            .for_each(|one| loops.add(one));
    };
    list(
        &Reader::new(client.clone()),
        ARGO_APPLICATION,
        report,
        visit,
    )
    .await;
    for (namespace, installation) in installations {
        let settings = Api::<ConfigMap>::namespaced(client.clone(), &namespace);
        check_impersonation(&settings, &namespace, &installation, report).await;
        if !loops.all.is_empty() {
            check_options(&settings, installation, report).await;
            check_policy(policy, &namespace, report);
            if policy.settles(NAMESPACE) {
                check_refresh(&settings, &namespace, report).await;
            }
        }
    }
    let shared = BTreeSet::from_iter(
        loops
            .objects()
            .filter(|id| loops.declaring(id).nth(1).is_some()),
    );
    let unsettled = Vec::from_iter(shared.into_iter().filter(|id| !policy.settles(id.kind())));
    if !unsettled.is_empty() {
        let problem = format!(
            "several Applications declare {}, and each will show the others' fields as a \
             difference",
            listed(unsettled)
        );
        report.warn(
            SETUP,
            problem,
            "Set `unclaimed: precedence` in the Mesh, and name the kind in a Claim.",
        );
    }
}

impl Installation {
    fn add(&mut self, application: &Resource<'_>) {
        let object = application.root();
        let name = application.id.to_string();
        let in_git = argocd::sources(object).filter(|source| !source.peek("chart").exists());
        self.repositories
            .extend(in_git.map(|source| source.text_at("repoURL").to_owned()));
        if !argocd::is_here(object) {
            return;
        }
        let options = object
            .annotation("argocd.argoproj.io/compare-options")
            .peek_text()
            .unwrap_or_default();
        let has = |option: &str| options.split(',').any(|it| it.trim() == option);
        if !has("IncludeMutationWebhook=true") || has("ServerSideDiff=false") {
            self.with_other_diff.push(name.clone());
        } else if !has("ServerSideDiff=true") {
            self.with_default_diff.push(name.clone());
        }
        let is_server_side = |option: Node<'_>| option.peek_text() == Some("ServerSideApply=true");
        if !object
            .at("spec.syncPolicy.syncOptions")
            .children()
            .any(is_server_side)
        {
            self.with_other_apply.push(name);
        }
    }
}

async fn setting(settings: &Api<ConfigMap>, name: &str, key: &str) -> anyhow::Result<String> {
    let mut data = settings
        .get_opt(name)
        .await?
        .and_then(|map| map.data)
        .unwrap_or_default();
    Ok(data.remove(key).unwrap_or_default())
}

async fn is_on(settings: &Api<ConfigMap>, name: &str, key: &str) -> anyhow::Result<bool> {
    Ok(setting(settings, name, key).await? == "true")
}

/// A Synced Application reuses its last diff until a hard refresh, so it sends demarc no request.
async fn check_refresh(settings: &Api<ConfigMap>, namespace: &str, report: &mut Problems) {
    let Ok(interval) = setting(settings, SETTINGS, "timeout.hard.reconciliation").await else {
        return;
    };
    if duration::parse(&interval).is_none_or(|interval| interval.is_zero()) {
        let problem = format!(
            "Argo CD in {namespace} makes no periodic hard refresh, so an Application does not \
             take over an object from a loop that has gone"
        );
        let cure = "Set timeout.hard.reconciliation in argocd-cm, to no more than \
            timeout.reconciliation.";
        report.warn(SETUP, problem, cure);
    }
}

async fn check_impersonation(
    settings: &Api<ConfigMap>,
    namespace: &str,
    installation: &Installation,
    report: &mut Problems,
) {
    if installation.repositories.len() < 2 {
        return;
    }
    match is_on(settings, SETTINGS, argocd::IMPERSONATION).await {
        Ok(true) => {}
        Ok(false) => {
            let all = listed(&installation.repositories);
            let problem = format!(
                "Argo CD in {namespace} shows no sign of impersonation, so it applies {all} as one \
                 writer"
            );
            let cure = "Set application.sync.impersonation.enabled in argocd-cm, and \
                destinationServiceAccounts in each AppProject.";
            report.warn("shared-account", problem, cure);
        }
        Err(error) => {
            let problem = format!(
                "whether Argo CD in {namespace} impersonates was not checked: {}",
                explain(&error)
            );
            report.warn(
                "shared-account",
                problem,
                "Run it as a user who may read argocd-cm.",
            );
        }
    }
}

async fn check_options(
    settings: &Api<ConfigMap>,
    mut installation: Installation,
    report: &mut Problems,
) {
    if !is_on(
        settings,
        "argocd-cmd-params-cm",
        "controller.diff.server.side",
    )
    .await
    .unwrap_or(false)
    {
        installation
            .with_other_diff
            .append(&mut installation.with_default_diff);
    }
    if !installation.with_other_diff.is_empty() {
        let problem = format!(
            "the diff of {} leaves out demarc's patches, so a defaulted object is never Synced",
            listed(installation.with_other_diff)
        );
        let cure = "Annotate each with `argocd.argoproj.io/compare-options: \
            ServerSideDiff=true,IncludeMutationWebhook=true`.";
        report.warn(SETUP, problem, cure);
    }
    if !installation.with_other_apply.is_empty() {
        let problem = format!(
            "{} applies on the client, so demarc cannot tell which fields it declares",
            listed(installation.with_other_apply)
        );
        report.warn(
            SETUP,
            problem,
            "Add `ServerSideApply=true` to `spec.syncPolicy.syncOptions`.",
        );
    }
}

fn check_policy(policy: &Policy, namespace: &str, report: &mut Problems) {
    let user = account_user(namespace, argocd::ACCOUNT);
    let groups = implied_groups(&user);
    if !policy.is_diff_account(&user, &Vec::from_iter(groups.iter().map(String::as_str))) {
        let problem = format!(
            "Argo CD makes its diffs as {user}, and demarc takes them for writes, so an \
             Application can be Synced while its change has not landed"
        );
        report.warn(
            SETUP,
            problem,
            "Name that account in the Mesh's `diffAccounts`.",
        );
    }
    if policy.provenance.argo_namespace != namespace {
        let problem = format!(
            "Argo CD runs in {namespace}, and the policy looks for its Applications in {}",
            policy.provenance.argo_namespace
        );
        report.warn(
            SETUP,
            problem,
            "Set `provenance.argoNamespace` in the Mesh.",
        );
    }
}
