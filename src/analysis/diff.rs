//! What a change of policy would do to the objects that exist. `grants` has what it allows.

pub mod change;
mod claims;
mod displacement;
mod exceptions;
pub mod grants;
mod growth;
mod hosts;
mod mesh;
mod patches;
mod rules;
mod subjects;
mod tenants;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::rehearsal::{self, UNTOLD};
use super::together::Together;
use super::writers::Writers;
use crate::engine::{self, Action, Finding, Request, Writer};
use crate::k8s::pattern::{self, Pattern};
use crate::k8s::{Path, Resource, fields, kinds};
use crate::policy::Policy;

#[derive(Default)]
pub struct Differences {
    pub objects: usize,
    /// The stored objects whose author cannot be told, and is taken to be the team of their
    /// namespace.
    pub assumed: usize,
    pub refused: Vec<FindingChange>,
    pub admitted: Vec<FindingChange>,
    /// Findings that come, go or change their action, with no denial on either side.
    pub otherwise: Vec<FindingChange>,
    /// The objects on which each change of owner takes place.
    pub owners: BTreeMap<OwnerChange, BTreeSet<String>>,
    /// What would stop holding in the namespaces that may now move to the other mode.
    pub moves: Vec<FindingChange>,
    together: Together,
}

/// A finding on which the two policies differ.
pub struct FindingChange {
    pub object: String,
    pub rule: &'static str,
    pub path: String,
    /// The message of a new denial, or else the change of action, such as `deny → warn`.
    pub detail: String,
}

/// A field that passes from one team to another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct OwnerChange {
    /// A path, `(lifecycle)` or `(zone)`.
    pub field: String,
    pub old_owner: String,
    pub new_owner: String,
}

fn action_name(action: Option<Action>) -> &'static str {
    action.map_or("nothing", |action| action.into_str())
}

/// The strictest finding of each rule at each path, and whether the object's author had to be
/// assumed.
fn findings(
    policy: &Policy,
    writers: Option<&Writers>,
    resource: &Resource<'_>,
) -> (BTreeMap<(&'static str, String), Finding>, bool) {
    let now = Timestamp::now();
    let mut all = Vec::new();
    let admit =
        |writer: Writer<'static>| engine::admit(policy, &Request::recreate(writer, resource), now);
    let rehearsed = writers.map(|writers| rehearsal::rehearse(policy, writers, resource, now));
    let is_assumed = rehearsed
        .as_ref()
        .is_none_or(rehearsal::Rehearsal::has_untold_author);
    // A Namespace is as likely to be the platform's work as its tenant's.
    if is_assumed && resource.id.kind() != kinds::NAMESPACE {
        all.extend(
            admit(Writer::Owner)
                .into_iter()
                .filter(|finding| finding.rule.starts_with("zone/")),
        );
    }
    let real = rehearsed
        .into_iter()
        .flat_map(rehearsal::Rehearsal::findings);
    all.extend(
        real.filter(|(finding, writer)| writer.is_some() && finding.rule != UNTOLD)
            .map(|(it, _)| it),
    );
    if is_assumed {
        all.extend(admit(Writer::Unnamed));
    }
    all.sort_by_key(|finding| finding.action);
    (
        all.into_iter()
            .map(|finding| ((finding.rule, finding.path.to_string()), finding))
            .collect(),
        is_assumed,
    )
}

impl Differences {
    /// Adds what changes for one object. `writers` is `None` for a manifest.
    pub fn compare(
        &mut self,
        policies: [&Policy; 2],
        writers: Option<&Writers>,
        resource: &Resource<'_>,
    ) {
        self.objects += 1;
        self.together.add(resource);
        let [(before, _), (after, is_assumed)] =
            policies.map(|policy| findings(policy, writers, resource));
        self.assumed += usize::from(is_assumed && writers.is_some());
        for key @ (rule, path) in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let from = before.get(key).map(|finding| finding.action);
            let to = after.get(key).map(|finding| finding.action);
            if from == to {
                continue;
            }
            let mut change = FindingChange {
                object: resource.id.to_string(),
                rule,
                path: path.clone(),
                detail: format!("{} → {}", action_name(from), action_name(to)),
            };
            if let Some(denial) = after.get(key).filter(|it| it.action == Action::Deny) {
                change.detail.clone_from(&denial.message);
                self.refused.push(change);
            } else if from == Some(Action::Deny) {
                self.admitted.push(change);
            } else {
                self.otherwise.push(change);
            }
        }
        self.compare_owners(policies, resource);
        let [was, is] = policies.map(|policy| {
            policy
                .zone_team(&resource.id.namespace)
                .map_or("nobody", |team| &team.name)
        });
        if was != is && !resource.id.namespace.is_empty() {
            self.add_owner_change(resource, "(zone)".to_owned(), was, is);
        }
    }

    /// Adds what shows only once every object is compared.
    pub fn finish(&mut self, policies: [&Policy; 2]) {
        for (id, findings) in self.together.moves(policies, Timestamp::now()) {
            self.moves
                .extend(findings.into_iter().map(|finding| FindingChange {
                    object: id.to_string(),
                    rule: finding.rule,
                    path: finding.path.to_string(),
                    detail: finding.message,
                }));
        }
    }

    fn add_owner_change(&mut self, resource: &Resource<'_>, field: String, was: &str, is: &str) {
        let change = OwnerChange {
            field,
            old_owner: was.to_owned(),
            new_owner: is.to_owned(),
        };
        self.owners
            .entry(change)
            .or_default()
            .insert(resource.id.to_string());
    }

    fn compare_owners(&mut self, policies: [&Policy; 2], resource: &Resource<'_>) {
        let [old, new] = policies.map(|policy| (policy, policy.claims_on(resource)));
        if old.1.is_empty() && new.1.is_empty() {
            return;
        }
        let leaves = fields::leaves(resource.root(), &|keys| {
            new.0.is_free(resource.id.kind(), keys)
        });
        let mut patterns: Vec<Pattern> = leaves.into_iter().map(|(field, _)| field).collect();
        // A field changes its owner even where it has no value yet.
        let named = old
            .1
            .iter()
            .chain(&new.1)
            .filter(|claim| claim.zone.is_none())
            .flat_map(|claim| claim.written());
        let plain = named
            .filter(|path| !path.is_empty() && pattern::leading_names(path).len() == path.len());
        let unset: Vec<_> = plain
            .filter(|path| !patterns.iter().any(|field| pattern::contains(path, field)))
            .collect();
        patterns.extend(unset.into_iter().cloned());
        let mut object = resource.root().to_json();
        let paths: Vec<Path> = patterns
            .iter()
            .map(|field| fields::set(&mut object, field, None))
            .collect();
        let json = object.to_string();
        let filled = Resource::declared(resource.id.clone(), &json);
        let [before, after] = [old, new].map(|(policy, claims)| {
            let parts = paths
                .iter()
                .map(engine::Part::Value)
                .chain([engine::Part::Lifecycle]);
            let owners = engine::owners(policy, &claims, resource.id.kind(), filled.root(), parts);
            let winners = owners.iter().map(engine::Ownership::owner);
            Vec::from_iter(
                winners.map(|claim| claim.map_or("nobody", |claim| &policy.team(claim.owner).name)),
            )
        });
        let fields = patterns
            .iter()
            .map(|field| pattern::describe(field))
            .chain(["(lifecycle)".to_owned()]);
        for (field, (was, is)) in fields
            .zip(before.into_iter().zip(after))
            .filter(|(_, (was, is))| was != is)
        {
            self.add_owner_change(resource, field, was, is);
        }
    }
}
