//! What the policy provides for and nothing uses: `ownership/unset` and `exception/unused`.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde_json::Value;

use crate::engine::{Finding, RULES};
use crate::inventory::{ObjectId, Repos, Resource};
use crate::k8s::Kind;
use crate::k8s::pattern::{self, Segment};
use crate::policy::{Claim, Policy, Reach};
use crate::text::{counted, listed};

#[derive(Default)]
pub struct Usage {
    /// The names of those that something needs.
    pub exceptions: HashSet<String>,
    /// By claim and path: how many objects lack a value from the owner, and the first few.
    unset: BTreeMap<(String, String), (usize, Vec<String>)>,
}

impl Usage {
    pub fn see(
        &mut self,
        policy: &Policy,
        resource: &Resource<'_>,
        claims: &[&Claim],
        findings: &[Finding],
        repos: Option<&Repos>,
    ) {
        // Who wrote the object is not on record, so an Exception for any writer counts as used.
        let target = resource.id.target();
        for exception in policy.exceptions.candidates(target.namespace).filter(|_| !findings.is_empty()) {
            let matches =
                exception.objects.names(target) && exception.objects.selects(|key| resource.metadata.label(key));
            if matches && findings.iter().any(|finding| exception.rules.contains(&finding.rule)) {
                self.exceptions.insert(exception.name.clone());
            }
        }
        let mut documents = claims
            .iter()
            .filter(|claim| claim.zone.is_none() && !resource.id.namespace.starts_with("kube-"))
            .peekable();
        let Some(object) = documents.peek().is_some().then(|| resource.value()) else { return };
        for claim in documents {
            let declared = repos.filter(|repos| repos.has(claim.owner)).map(|repos| {
                let declared =
                    repos.objects.get(&resource.id).into_iter().flatten().filter(|(team, _)| *team == claim.owner);
                declared.map(|(_, manifest)| manifest.tree.to_json()).collect::<Vec<Value>>()
            });
            for path in claim.written().filter(|path| !path.is_empty() && has_room_for(object, path)) {
                let is_declared =
                    declared.as_ref().is_none_or(|all| all.iter().any(|manifest| selects(manifest, path)));
                if !(selects(object, path) && is_declared) {
                    let (count, examples) =
                        self.unset.entry((claim.name.clone(), pattern::describe(path))).or_default();
                    *count += 1;
                    examples.extend((examples.len() < 3).then(|| resource.id.to_string()));
                }
            }
        }
    }

    pub fn remarks(
        self,
        policy: &Policy,
        now: Timestamp,
        saw_everything: bool,
    ) -> Vec<(ObjectId, (&'static str, String))> {
        let document = |kind: &str, name: &str| ObjectId::new(Kind { name: kind, group: "demarc.dev" }, "", name);
        let unset = self.unset.into_iter().map(|((claim, path), (count, examples))| {
            let (objects, examples) = (counted(count, "object"), listed(examples));
            let message = format!("its owner has not set {path} on {objects}, such as {examples}, and nobody else may. Set it, or narrow the claim.");
            (document("Claim", &claim), ("ownership/unset", message))
        });
        let is_content = |id: &&str| RULES.iter().any(|rule| rule.spec.id == *id && rule.spec.reach == Reach::Content);
        let is_about_objects = |id: &&str| is_content(id) || matches!(*id, "baseline/missing" | "provenance/orphan");
        let unused = policy.exceptions.all.iter().filter_map(|exception| {
            let message = if exception.has_expired(now) {
                "it has expired, and lifts nothing. Remove it."
            } else if saw_everything
                && exception.rules.iter().all(is_about_objects)
                && !self.exceptions.contains(&exception.name)
            {
                "no object in the cluster needs it now. Remove it, unless it is for objects that come and go."
            } else {
                return None;
            };
            Some((document("Exception", &exception.name), ("exception/unused", message.to_owned())))
        });
        unset.chain(unused).collect()
    }
}

/// Whether the list entries that a path leads through exist. A claim on a container says nothing where there is none.
fn has_room_for(object: &Value, path: &[Segment]) -> bool {
    let through = path.iter().rposition(|segment| !matches!(segment, Segment::Key(_)));
    through.and_then(|last| path.get(..=last)).is_none_or(|entries| selects(object, entries))
}

fn selects(value: &Value, path: &[Segment]) -> bool {
    let Some((segment, rest)) = path.split_first() else {
        return !value.is_null() && *value != Value::Object(Default::default());
    };
    let keyed = value.as_object().into_iter().flatten().map(|(key, value)| (Some(key), value));
    let mut children = keyed.chain(value.as_array().into_iter().flatten().map(|value| (None, value)));
    children.any(|(key, child)| {
        let passes = match segment {
            Segment::Key(glob) => key.is_some_and(|key| glob.matches(key)),
            Segment::Any => true,
            Segment::Where(name, wanted) => {
                child.as_object().into_iter().flatten().any(|(key, value)| name.accepts_key(key) && value == wanted)
            }
        };
        passes && selects(child, rest)
    })
}
