//! Who owns an object or a field, by which claim, and whom that outranks.

mod kind;

use serde_json::{Value, json};

pub use self::kind::{resolve_kind, spellings};
use crate::engine::{self, Ownership, Part};
use crate::k8s::pattern::{self, Pattern, Segment};
use crate::k8s::{Extent, Object, ObjectRef, fields};
use crate::policy::{Aspect, Claim, Mode, Policy, Zone};
use crate::text::{listed, one_line};

pub struct OwnerQuery<'a> {
    pub policy: &'a Policy,
    pub target: ObjectRef<'a>,
    /// `None` where only its name is known.
    pub object: Option<Value>,
}

impl<'a> OwnerQuery<'a> {
    /// The claims that apply, highest first. Without the object, those with a selector may or may
    /// not.
    fn claims(&self) -> Vec<&'a Claim> {
        let labels = self
            .object
            .as_ref()
            .map(|object| object.pointer("/metadata/labels"));
        self.policy.claims_in_force(self.target, |objects| {
            labels.is_none_or(|labels| objects.selects(|key| labels?.get(key)?.as_str()))
        })
    }

    fn is_certain(&self, claim: &Claim) -> bool {
        self.object.is_some() || claim.objects.selector.is_empty()
    }

    pub fn answer(&self, query: Option<&Pattern>) -> String {
        let path = query
            .map(|field| pattern::to_path(field))
            .unwrap_or_default();
        let mut lines: Vec<String> = vec![format!("{} {path}", self.target).trim_end().to_owned()];
        lines.extend(query.map_or_else(|| self.whole(), |query| self.field(query)));
        lines
            .iter()
            .map(|line| format!("{}\n", one_line(line)))
            .collect()
    }

    fn whole(&self) -> Vec<String> {
        let claims = self.claims();
        let certain: Vec<&Claim> = claims
            .iter()
            .copied()
            .filter(|claim| self.is_certain(claim))
            .collect();
        let mut lines = self.ranking(&engine::lifecycle_owner(self.policy, &certain));
        if !claims.is_empty() {
            lines.push("  claims, highest first:".to_owned());
        }
        lines.extend(claims.iter().map(|claim| {
            format!(
                "    {}: {}",
                self.describe(claim, Aspect::Fields),
                claim.summary
            )
        }));
        lines
    }

    fn field(&self, query: &[Segment]) -> Vec<String> {
        if self
            .policy
            .is_free(self.target.kind, &pattern::leading_names(query))
        {
            return vec![
                "  owner: nobody. No claim covers status, finalizers or what the server or demarc \
                 keeps."
                    .to_owned(),
            ];
        }
        let claims = self.claims();
        let certain: Vec<&Claim> = claims
            .iter()
            .copied()
            .filter(|claim| self.is_certain(claim))
            .collect();
        let mut object = self.object.clone().unwrap_or(json!({}));
        let path = fields::set(&mut object, query, None);
        let json = object.to_string();
        let object = Object::parse(&json, Extent::Claimable).unwrap_or_default();
        let mut answers = engine::owners(
            self.policy,
            &certain,
            self.target.kind,
            object.root(),
            [Part::Value(&path)],
        );
        let Some(ownership) = answers.pop() else {
            return Vec::new();
        };
        let owners = &ownership.claims;

        let general: Pattern = query.iter().map(any_entry).collect();
        let mut others = Vec::new();
        for claim in claims
            .iter()
            .filter(|claim| !owners.iter().any(|owner| std::ptr::eq(*owner, **claim)))
        {
            let Some(part) = claim.part_of(&general) else {
                continue;
            };
            // With the object at hand, the engine has already answered for this very field.
            if self.object.is_none() || part.len() > query.len() {
                let claim = self.describe(claim, Aspect::Fields);
                let part = pattern::describe(&part);
                others.push(format!("  in part, or perhaps: {claim}: {part}"));
            }
        }
        if owners.is_empty() && !others.is_empty() {
            return [
                vec!["  owner: no claim is sure to cover all of it.".to_owned()],
                others,
            ]
            .concat();
        }
        [self.ranking(&ownership), others].concat()
    }

    fn ranking(&self, ownership: &Ownership<'_>) -> Vec<String> {
        let aspect = ownership.aspect;
        let what = if aspect == Aspect::Lifecycle {
            "lifecycle"
        } else {
            "owner"
        };
        let Some(owner) = ownership.owner() else {
            let free = match self
                .target
                .namespace
                .map(|namespace| self.policy.zone(namespace))
            {
                Some(Zone::Tenant(team, _)) => format!("It is in the zone of tenant {team}."),
                _ => "It is left to RBAC.".to_owned(),
            };
            return vec![format!("  {what}: unclaimed. {free}")];
        };
        let mut lines = vec![format!(
            "  {what}: {}, by claim {}",
            self.policy.team(owner.owner),
            self.terms(owner, aspect)
        )];
        let mut is_above = true;
        for claim in &ownership.claims {
            if std::ptr::eq(*claim, owner) {
                is_above = false;
                continue;
            }
            let relation = if claim.owner == owner.owner {
                "also as"
            } else if is_above {
                "may also be written by"
            } else {
                "outranks"
            };
            lines.push(format!("    {relation} {}", self.describe(claim, aspect)));
        }
        lines
    }

    fn describe(&self, claim: &Claim, aspect: Aspect) -> String {
        format!(
            "{}, by claim {}",
            self.policy.team(claim.owner).name,
            self.terms(claim, aspect)
        )
    }

    fn terms(&self, claim: &Claim, aspect: Aspect) -> String {
        let mut terms: Vec<String> = vec![
            if claim.restores && aspect == Aspect::Fields {
                "restores"
            } else {
                "denies"
            }
            .into(),
        ];
        if claim.first_value_is_free {
            terms.push("onCreate: allow".to_owned());
        }
        if claim.binds_where_held {
            terms.push("only where its owner has set the value".to_owned());
        }
        let mode = claim.mode(aspect);
        if claim.own_mode.is_some() || mode != Mode::Enforce {
            terms.push(format!("mode: {}", mode.into_str()));
        }
        if !self.is_certain(claim) {
            let keys = listed(
                claim
                    .objects
                    .selector
                    .iter()
                    .map(|requirement| &requirement.key),
            );
            terms.push(format!("only if its selector on {keys} matches; -f tells"));
        }
        format!("{} ({})", claim.name, listed(terms))
    }
}

/// The segment with any entry in place of a position, which a claim cannot name.
fn any_entry(segment: &Segment) -> Segment {
    if let Segment::Index(_) = segment {
        Segment::Any
    } else {
        segment.clone()
    }
}
