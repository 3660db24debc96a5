//! Mutates and then validates each manifest, as the API server would ask for it.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::appliers::{Accounts, is_kept_by_argo};
use super::dropped_keys;
use super::verdict::{Located, Verdict};
use crate::cluster::registration::scope::is_reviewed;
use crate::engine::{self, Facts, Finding, Request, Revision, Writer};
use crate::inventory;
use crate::k8s::names::implied_groups;
use crate::k8s::{ObjectRef, Resource, kinds};
use crate::policy::{Operation, Policy};
use crate::source::{Input, Manifest, UNTOLD};

/// An object in both inputs is an update. With `prunes`, one that is only in `old` is a deletion.
/// With `Writer::Owner`, an object that a loop applies is written by that loop's account.
pub fn check(
    policy: &Policy,
    writer: Writer<'_>,
    old: &Input,
    new: &Input,
    prunes: bool,
) -> Vec<Verdict> {
    let named = || {
        old.manifests
            .iter()
            .filter(|manifest| !manifest.name.is_empty())
    };
    let before: HashMap<ObjectRef, &Manifest> = named()
        .map(|manifest| (manifest.target(), manifest))
        .collect();
    // An old object stays beside the new ones, unless it is pruned. The new version of one replaces
    // it.
    let staying = named().filter(|_| !prunes).chain(&new.manifests);
    let facts = inventory::of_relatives(policy, staying.filter_map(inventory::declared_relative));
    let accounts = Accounts::new(policy, old.manifests.iter().chain(&new.manifests));
    let mut verdicts: Vec<Verdict> = Vec::new();
    for manifest in &new.manifests {
        let old = before.get(&manifest.target()).copied();
        let operation = if old.is_some() {
            Operation::Update
        } else {
            Operation::Create
        };
        verdicts.push(review(
            policy, &facts, &accounts, writer, operation, manifest, old,
        ));
    }
    // An object in a file that could not be read is not gone.
    if prunes && new.errors.is_empty() {
        let kept: HashSet<ObjectRef> = new.manifests.iter().map(Manifest::target).collect();
        let gone = named()
            .filter(|manifest| !kept.contains(&manifest.target()) && is_pruned(manifest, new));
        verdicts.extend(gone.map(|manifest| {
            review(
                policy,
                &facts,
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
    facts: &Facts,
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
    let request = Request {
        operation,
        namespace: &manifest.namespace,
        name: &manifest.name,
        new: (operation != Operation::Delete).then_some(&json),
        old: old.as_deref(),
        // What a quota is judged by is of a cluster, and files have only relatives.
        facts: Some(facts).filter(|_| id.kind() != kinds::RESOURCE_QUOTA),
        revision: Revision::ToCome,
        ..Request::create(writer, &id, &json)
    };
    let mut findings = Vec::new();
    if [Some(&json), old.as_ref()]
        .into_iter()
        .flatten()
        .any(|json| is_reviewed(policy, &Resource::declared(id.clone(), json)))
    {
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
