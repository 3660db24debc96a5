//! Mutates and then validates each manifest, as the API server would ask for it.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::dropped_keys;
use super::verdict::{Located, Verdict};
use crate::engine::{self, Facts, Finding, Request, Revision, Writer};
use crate::inventory;
use crate::k8s::{ObjectRef, kinds};
use crate::policy::{Operation, Policy};
use crate::source::{Input, Manifest};

/// An object in both inputs is an update. With `prunes`, one that is only in `old` is a deletion.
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
    let mut verdicts: Vec<Verdict> = Vec::new();
    for manifest in &new.manifests {
        let old = before.get(&manifest.target()).copied();
        let operation = if old.is_some() {
            Operation::Update
        } else {
            Operation::Create
        };
        verdicts.push(review(policy, &facts, writer, operation, manifest, old));
    }
    // An object in a file that could not be read is not gone.
    if prunes && new.errors.is_empty() {
        let kept: HashSet<ObjectRef> = new.manifests.iter().map(Manifest::target).collect();
        let gone = named().filter(|manifest| !kept.contains(&manifest.target()));
        verdicts.extend(gone.map(|manifest| {
            review(
                policy,
                &facts,
                writer,
                Operation::Delete,
                manifest,
                Some(manifest),
            )
        }));
    }
    verdicts
}

fn review(
    policy: &Policy,
    facts: &Facts,
    writer: Writer<'_>,
    operation: Operation,
    manifest: &Manifest,
    old: Option<&Manifest>,
) -> Verdict {
    let (id, json, old) = (manifest.id(), manifest.json(), old.map(Manifest::json));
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
    let mut findings = engine::admit(policy, &request, Timestamp::now());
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
