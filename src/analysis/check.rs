//! Mutates and then validates each manifest, as the API server would ask for it.

use std::collections::HashSet;

use jiff::Timestamp;

use super::appliers::{Accounts, is_kept_by_argo, is_kept_by_flux};
use super::dropped_keys;
use super::verdict::{Located, Verdict};
use super::versions::Versions;
use crate::cluster::registration::scope::{MESH, Reviewed, webhook_name};
use crate::engine::{self, Facts, Finding, Request, Revision, Writer};
use crate::inventory;
use crate::k8s::names::implied_groups;
use crate::k8s::{ObjectRef, kinds};
use crate::policy::{Operation, Policy, Zone};
use crate::source::{Input, Manifest, UNTOLD};

/// What the files tell of the cluster.
struct Cluster {
    facts: Facts,
    reviewed: Reviewed,
}

/// An object in both inputs is an update. With `prunes`, one that is only in `old` is a deletion.
/// With `Writer::Owner`, an object that a loop applies is written by that loop's account.
pub fn check(
    policy: &Policy,
    writer: Writer<'_>,
    old: &Input,
    new: &Input,
    prunes: bool,
) -> Vec<Verdict> {
    // An old object stays beside the new ones, unless it is pruned. The new version of one replaces
    // it.
    let named = old.manifests.iter().filter(|it| !it.name.is_empty());
    let staying = named.filter(|_| !prunes).chain(&new.manifests);
    let facts = inventory::of_relatives(policy, staying.filter_map(inventory::declared_relative));
    let accounts = Accounts::new(policy, old.manifests.iter().chain(&new.manifests));
    let reviewed = Reviewed::new(policy, own_namespaces(policy, new));
    let cluster = Cluster { facts, reviewed };
    let mut verdicts: Vec<Verdict> = Vec::new();
    let versions = Versions::of(&old.manifests, &new.manifests);
    for (manifest, earlier) in new.manifests.iter().zip(versions.earlier) {
        for old in earlier {
            let operation = if old.is_some() {
                Operation::Update
            } else {
                Operation::Create
            };
            verdicts.push(review(
                policy, &cluster, &accounts, writer, operation, manifest, old,
            ));
        }
    }
    // An object in a file that could not be read is not gone.
    if prunes && new.errors.is_empty() {
        let held_back = new.held_back.iter();
        let kept: HashSet<ObjectRef> = held_back
            .map(|id| ObjectRef::new(id.kind(), &id.namespace, &id.name))
            .collect();
        let gone = versions
            .gone
            .into_iter()
            .filter(|manifest| !kept.contains(&manifest.target()) && is_pruned(manifest, new));
        verdicts.extend(gone.map(|manifest| {
            review(
                policy,
                &cluster,
                &accounts,
                writer,
                Operation::Delete,
                manifest,
                Some(manifest),
            )
        }));
    }
    verdicts
}

/// The namespaces of no zone in which the files' own registration says that demarc runs.
fn own_namespaces(policy: &Policy, input: &Input) -> Vec<String> {
    let mut namespaces: Vec<String> = Vec::new();
    for manifest in &input.manifests {
        if manifest.kind().name != "ValidatingWebhookConfiguration" {
            continue;
        }
        let object = manifest.tree.to_json();
        let webhooks = object.get("webhooks").and_then(|it| it.as_array());
        for webhook in webhooks.into_iter().flatten() {
            let text = |pointer: &str| webhook.pointer(pointer)?.as_str();
            if text("/name") == Some(&webhook_name(MESH, ""))
                && let Some(namespace) = text("/clientConfig/service/namespace")
                && matches!(policy.zone(namespace), Zone::Unassigned)
            {
                namespaces.push(namespace.to_owned());
            }
        }
    }
    namespaces
}

/// Whether an old object that the new input lacks is deleted. It is not if its loop does not prune,
/// and may not be if what rendered it can no longer be rendered here.
fn is_pruned(manifest: &Manifest, new: &Input) -> bool {
    let mut unrendered = new.unrendered.iter();
    let Some(applier) = &manifest.applier else {
        return !(manifest.is_rendered() && unrendered.any(|it| it.location.is_none()));
    };
    let loops = std::iter::successors(Some(applier), |it| it.parent.as_ref());
    let labels = Vec::from_iter(loops.map(|it| it.id.to_string()));
    applier.object.pointer("/spec/prune") != Some(&false.into())
        && !is_kept_by_argo(manifest)
        && !is_kept_by_flux(manifest)
        && !unrendered.any(|it| labels.contains(&it.subject))
}

/// Whether a finding may only be due to a variable whose value cannot be told.
fn is_about_untold_value(manifest: &Manifest, finding: &Finding) -> bool {
    let (value, is_there) = manifest.tree.nearest(&finding.path);
    let is_field = is_there && !finding.path.is_empty();
    manifest.namespace.contains(UNTOLD)
        || (is_field
            && value
                .to_json()
                .as_str()
                .is_some_and(|it| it.contains(UNTOLD)))
        || finding.message.contains(UNTOLD)
}

fn review(
    policy: &Policy,
    cluster: &Cluster,
    accounts: &Accounts<'_>,
    writer: Writer<'_>,
    operation: Operation,
    manifest: &Manifest,
    old: Option<&Manifest>,
) -> Verdict {
    let (id, json, old) = (manifest.id(), manifest.json(), old.map(Manifest::json));
    let account = match writer {
        Writer::Owner => accounts.of(manifest),
        _ => None,
    };
    let groups = account.as_deref().map(implied_groups).unwrap_or_default();
    let groups = Vec::from_iter(groups.iter().map(String::as_str));
    let writer = match &account {
        Some(name) => Writer::User {
            name,
            groups: &groups,
        },
        None => writer,
    };
    let home = cluster.facts.relatives.namespace(&manifest.namespace);
    let request = Request {
        operation,
        namespace: &manifest.namespace,
        name: &manifest.name,
        new: (operation != Operation::Delete).then_some(&json),
        old: old.as_deref(),
        // What a quota is judged by is of a cluster, and files have only relatives.
        facts: Some(&cluster.facts).filter(|_| id.kind() != kinds::RESOURCE_QUOTA),
        namespace_object: home.and_then(|it| it.namespace_object.as_deref()),
        revision: Revision::ToCome,
        ..Request::create(writer, &id, &json)
    };
    let mut findings = Vec::new();
    if cluster.reviewed.has(&id, &request) {
        findings = engine::admit(policy, &request, Timestamp::now());
    }
    if manifest.has_untold_values {
        findings.retain(|finding| !is_about_untold_value(manifest, finding));
    }
    if operation != Operation::Delete {
        findings.extend(dropped_keys::findings(manifest));
    }
    let locate = |finding: Finding| Located {
        location: Some(Box::new(manifest.location(&finding.path))),
        finding,
        writer: None,
    };
    let findings: Vec<Located> = findings.into_iter().map(locate).collect();
    Verdict {
        id,
        file: Some(manifest.source.name.clone()),
        tenant: None,
        findings,
    }
}
