//! A rule's `default` as the cure for a denial. It comes before an Exception, since the rule goes
//! on holding.

use std::collections::BTreeMap;

use serde_json::json;

use crate::engine::content;
use crate::engine::prelude::*;
use crate::engine::rules;
use crate::k8s::duration;
use crate::policy::Setting;

/// A `default` to set in the `rules` of a Tenant, or of the Mesh.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct DefaultOffer {
    kind: &'static str,
    name: String,
    rule: &'static str,
    value: String,
}

impl DefaultOffer {
    /// The default that would put a rehearsal's denial right, if one would.
    pub fn of(policy: &Policy, namespace: &str, finding: &Finding) -> Option<Self> {
        let value = finding.liftable.as_ref()?.default.clone()?;
        let (kind, name) = match policy.zone(namespace) {
            Zone::Tenant(team, _) => ("Tenant", &team.name),
            _ => ("Mesh", &policy.name),
        };
        Some(Self {
            kind,
            name: name.clone(),
            rule: finding.rule,
            value,
        })
    }

    /// The offers, which must be sorted, as one partial document for each Tenant and the Mesh.
    pub fn documents(offers: &[Self]) -> String {
        let mut text = String::new();
        let mut last = None;
        for offer in offers {
            let Self { kind, name, .. } = offer;
            if last.replace((kind, name)) != Some((kind, name)) {
                text += &format!(
                    "---\napiVersion: demarc.dev/v1\nkind: {kind}\nmetadata: {{name: {}}}\n\
                     spec:\n  rules:\n",
                    json!(name)
                );
            }
            text += &format!("    {}\n", offer.entry());
        }
        text
    }

    /// Each default once, with the documents that need it.
    pub fn places(offers: &[Self]) -> BTreeMap<String, Vec<String>> {
        let mut places: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for offer in offers {
            let document: String = format!("{} {}", offer.kind, offer.name);
            places.entry(offer.entry()).or_default().push(document);
        }
        places
    }

    fn entry(&self) -> String {
        format!("{}: {{default: {}}}", self.rule, self.value)
    }
}

/// Notes on each denial the default that would put it right, by asking its rule again with one.
pub fn note_defaults(review: &Review<'_>, findings: &mut [Finding]) {
    for (rule, settings) in rules::enabled(review) {
        let is_denial = |it: &Finding| it.rule == rule.spec.id && it.liftable.is_some();
        if settings.has("default") || !findings.iter().any(is_denial) {
            continue;
        }
        let Some(default) = candidate(review, settings) else {
            continue;
        };
        let value: String = default.describe();
        let mut tried: Settings = settings.clone();
        tried.values.push(("default", default));
        let filled = content::filled_paths(review, rule, &tried);
        for finding in findings.iter_mut() {
            if finding.rule == rule.spec.id
                && filled.contains(&finding.path)
                && let Some(liftable) = &mut finding.liftable
            {
                liftable.default = Some(value.clone());
            }
        }
    }
}

/// The value to offer. A duration is the rule's `max`, which cuts short no request that the policy
/// allows.
fn candidate(review: &Review<'_>, settings: &Settings) -> Option<Setting> {
    let mut parameters = settings.rule.parameters.iter();
    match parameters.find(|it| it.name == "default")?.of_type {
        ParameterType::OneOf(words) => words.first().map(|word| Setting::Word(word)),
        ParameterType::Duration => {
            let (max, text) = match review.zone {
                Zone::Tenant(..) => settings.duration("max")?,
                _ => lowest_max(review.policy, settings.rule)?,
            };
            duration::is_portable(text).then(|| Setting::Duration(max, text.to_owned()))
        }
        _ => None,
    }
}

/// Tenants inherit the Mesh's default, so it must be within the `max` of each.
fn lowest_max<'p>(policy: &'p Policy, rule: &RuleSpec) -> Option<(std::time::Duration, &'p str)> {
    let tenants = policy.teams().iter().filter_map(|it| it.tenant.as_ref());
    let own = tenants.filter_map(|it| it.settings.as_ref()).flatten();
    own.chain(&policy.settings)
        .filter(|it| it.rule.id == rule.id)
        .filter_map(|it| it.duration("max"))
        .min()
}
