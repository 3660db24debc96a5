//! What a change of policy would do to the objects that exist.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::engine::{self, Action, Finding, Request, Writer};
use crate::k8s::pattern::{self, Pattern};
use crate::k8s::{Path, Resource, fields};
use crate::policy::Policy;

#[derive(Default)]
pub struct Differences {
    pub objects: usize,
    pub refused: Vec<[String; 4]>,
    pub admitted: Vec<[String; 4]>,
    /// Findings that come, go or change their action, with no denial on either side.
    pub otherwise: Vec<[String; 4]>,
    /// By field, old owner and new owner: the objects.
    pub owners: BTreeMap<[String; 3], BTreeSet<String>>,
}

/// Reviews as the namespace's owner for the zone rules, then with no writer, since a zone's denial hides the rest.
fn findings(policy: &Policy, resource: &Resource<'_>) -> BTreeMap<(&'static str, String), Finding> {
    let admit = |writer: Writer<'static>| engine::admit(policy, &Request::recreate(writer, resource), Timestamp::now());
    let of_zones = admit(Writer::Owner).into_iter().filter(|finding| finding.rule.starts_with("zone/"));
    let all = of_zones.chain(admit(Writer::Unrecorded));
    all.map(|finding| ((finding.rule, finding.path.to_string()), finding)).collect()
}

impl Differences {
    pub fn compare(&mut self, policies: [&Policy; 2], resource: &Resource<'_>) {
        self.objects += 1;
        let [before, after] = policies.map(|policy| findings(policy, resource));
        for key @ (rule, path) in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let (was, is) = (before.get(key), after.get(key));
            let row = |last: String| [resource.id.to_string(), (*rule).to_owned(), path.clone(), last];
            let [from, to] = [was, is].map(|finding| finding.map(|finding| finding.action));
            let change = || [from, to].map(|action| action.map_or("nothing", |action| action.into_str())).join(" → ");
            match (from, to) {
                _ if from == to => {}
                (_, Some(Action::Deny)) => self.refused.extend(is.map(|finding| row(finding.message.clone()))),
                (Some(Action::Deny), _) => self.admitted.push(row(change())),
                _ => self.otherwise.push(row(change())),
            }
        }
        self.compare_owners(policies, resource);
        let [was, is] =
            policies.map(|policy| policy.zone_team(&resource.id.namespace).map_or("nobody", |team| &team.name));
        if was != is && !resource.id.namespace.is_empty() {
            self.owners.entry(["(zone)", was, is].map(str::to_owned)).or_default().insert(resource.id.to_string());
        }
    }

    fn compare_owners(&mut self, policies: [&Policy; 2], resource: &Resource<'_>) {
        let [old, new] = policies.map(|policy| (policy, policy.claims_on(resource)));
        if old.1.is_empty() && new.1.is_empty() {
            return;
        }
        let leaves = fields::leaves(resource.root(), &|keys| new.0.is_free(resource.id.kind(), keys));
        let mut patterns: Vec<Pattern> = leaves.into_iter().map(|(field, _)| field).collect();
        // A field changes its owner even where it has no value yet.
        let named = old.1.iter().chain(&new.1).filter(|claim| claim.zone.is_none()).flat_map(|claim| claim.written());
        let plain = named.filter(|path| !path.is_empty() && pattern::leading_names(path).len() == path.len());
        let unset: Vec<_> = plain.filter(|path| !patterns.iter().any(|field| pattern::contains(path, field))).collect();
        patterns.extend(unset.into_iter().cloned());
        let mut object = resource.root().to_json();
        let paths: Vec<Path> = patterns.iter().map(|field| fields::set(&mut object, field, None)).collect();
        let json = object.to_string();
        let filled = Resource::declared(resource.id.clone(), &json);
        let [before, after] = [old, new].map(|(policy, claims)| {
            let fields = engine::covering(policy, &claims, resource.id.kind(), filled.root(), &paths);
            let lifecycle = claims.iter().find(|claim| claim.lifecycle);
            let winners = fields.iter().map(|covering| covering.first()).chain([lifecycle]);
            Vec::from_iter(winners.map(|claim| claim.map_or("nobody", |claim| &policy.team(claim.owner).name)))
        });
        let fields = patterns.iter().map(|field| pattern::describe(field)).chain(["(lifecycle)".to_owned()]);
        for (field, (was, is)) in fields.zip(before.into_iter().zip(after)).filter(|(_, (was, is))| was != is) {
            self.owners.entry([field, was.to_owned(), is.to_owned()]).or_default().insert(resource.id.to_string());
        }
    }
}
