//! The claims as the page shows them: what each covers, its limits, and which claims it yields to.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;

use super::concerned::{Tenants, is_kept, tenants};
use crate::analysis::map::{Map, claim_id};
use crate::analysis::sample;
use crate::glob::Glob;
use crate::k8s::kinds;
use crate::k8s::pattern::{self, Pattern, Segment};
use crate::output::words;
use crate::policy::{
    self, Aspect, Claim, ClaimOverlap, Effect, Exception, FIELD_RULE, LIFECYCLE_RULE, Matcher,
    Mode, Policy, SharedPart, ZONE_RULE, ZonePart,
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClaimView<'a> {
    id: String,
    owner: &'a str,
    mode: &'static str,
    owns: &'a str,
    objects: String,
    restores: bool,
    /// Where it does not hold although it matches, each as a phrase.
    limits: Vec<String>,
    /// `None` for a part of the platform zone that no `match` describes.
    scope: Option<Scope>,
    covers: Vec<Vec<Step>>,
    excepts: Vec<Vec<Step>>,
    /// The labels that its selector reads, which it covers whatever it excepts.
    pins: Vec<Vec<Step>>,
    yields_to: Vec<Winner>,
    /// The Exceptions in force that can lift it.
    exceptions: Vec<&'a str>,
    tenants: Tenants<'a>,
}

/// A `match` without its selector. An empty list matches anything.
#[derive(Serialize)]
struct Scope {
    kinds: Vec<String>,
    namespaces: Vec<String>,
    names: Vec<String>,
}

/// One step of a pattern.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Step {
    Key { key: String },
    Glob { glob: String },
    Any,
    Where { key: String, value: String },
}

/// Another team's claim, which the engine makes the owner of something that both cover.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Winner {
    claim: String,
    /// Whether it wins values, and not only the lifecycle.
    wins_values: bool,
    /// Whether it matches every object that the loser does.
    matches_all: bool,
    /// Whether it covers all that the loser does.
    takes_all: bool,
    is_held: bool,
}

impl<'a> ClaimView<'a> {
    /// `exceptions` are those on the page.
    pub fn all(map: &Map<'a>, exceptions: &[&'a Exception], now: Timestamp) -> Vec<Self> {
        let audience = map.audience;
        let policy = audience.policy;
        let mut exceptions = exceptions.to_vec();
        exceptions.retain(|it| {
            let rules = [ZONE_RULE, FIELD_RULE, LIFECYCLE_RULE];
            !it.has_expired(now) && rules.iter().any(|rule| it.rules.contains(rule))
        });
        let mut all = Vec::new();
        for claim in &policy.claims.documents {
            if audience.sees_claim(claim) {
                all.push(Self::of(map, claim, &exceptions));
            }
        }
        let zone = policy
            .claims
            .zone
            .iter()
            .map(|it| Self::of(map, it, &exceptions));
        all.extend(zone.filter(|it| is_kept(map, &it.tenants)));

        let positions: HashMap<String, usize> =
            all.iter().map(|it| it.id.clone()).zip(0..).collect();
        for pair in policy::claim_overlaps(policy) {
            for (loser, winner) in contests(policy, &pair) {
                if positions.contains_key(&winner.claim)
                    && let Some(view) = positions
                        .get(&claim_id(loser))
                        .and_then(|at| all.get_mut(*at))
                    && view.yields_to.iter().all(|it| it.claim != winner.claim)
                {
                    view.yields_to.push(winner);
                }
            }
        }
        all
    }

    fn of(map: &Map<'a>, claim: &'a Claim, exceptions: &[&'a Exception]) -> Self {
        let audience = map.audience;
        let matcher = audience.matcher_of_claim(claim);
        let is_for_tenants = !matches!(
            claim.zone,
            Some(ZonePart::Installation | ZonePart::PlatformNamespace)
        );
        Self {
            id: claim_id(claim),
            owner: &audience.policy.team(claim.owner).name,
            mode: claim.mode(claim.main_aspect()).into_str(),
            owns: &claim.summary,
            objects: claim.zone.map_or_else(
                || words::objects(&matcher),
                |it| zone_objects(it).to_owned(),
            ),
            restores: claim.restores,
            limits: limits(claim),
            scope: Scope::of(claim, &matcher),
            covers: claim.written().map(steps).collect(),
            excepts: claim.with(Effect::Except).map(steps).collect(),
            pins: matcher
                .selector
                .iter()
                .map(|it| steps(&pattern::label(Glob::literal(&it.key))))
                .collect(),
            yields_to: Vec::new(),
            exceptions: exceptions
                .iter()
                .filter(|it| can_lift(it, claim))
                .map(|it| audience.name_of_exception(it))
                .collect(),
            tenants: tenants(map, &claim.objects, |_| is_for_tenants),
        }
    }
}

impl Scope {
    fn of(claim: &Claim, matcher: &Matcher) -> Option<Self> {
        let kinds = match claim.zone {
            None => matcher.kinds.clone(),
            Some(ZonePart::MeshLabels) => vec![kinds::NAMESPACE.to_string()],
            Some(_) => return None,
        };
        Some(Self {
            kinds,
            namespaces: matcher.namespaces.iter().map(Glob::to_string).collect(),
            names: matcher.names.iter().map(Glob::to_string).collect(),
        })
    }
}

fn zone_objects(part: ZonePart) -> &'static str {
    match part {
        ZonePart::Installation => {
            "mesh objects, workloads, Services and Istio's ConfigMaps in the platform's namespaces"
        }
        ZonePart::PlatformOnlyKind => {
            "mesh objects of a kind that their tenant has not been granted"
        }
        ZonePart::MeshLabels => "the Namespaces of the platform and of tenants",
        ZonePart::PlatformNamespace => "the platform's Namespaces",
    }
}

fn limits(claim: &Claim) -> Vec<String> {
    let mut limits = Vec::new();
    if claim.binds_where_held {
        limits.push("only where its owner has set the value".to_owned());
    }
    if claim.first_value_is_free {
        limits.push("whoever creates the object sets the first value".to_owned());
    }
    let lifecycle = claim.mode(Aspect::Lifecycle);
    if claim.lifecycle && lifecycle != claim.mode(claim.main_aspect()) {
        limits.push(match lifecycle {
            Mode::Enforce => "its lifecycle is enforced".to_owned(),
            mode => format!("its lifecycle is not enforced: {}", mode.into_str()),
        });
    }
    limits
}

fn can_lift(exception: &Exception, claim: &Claim) -> bool {
    let lifts = |rule: &'static str| exception.rules.contains(&rule);
    let has_rule = if claim.zone.is_some() {
        lifts(ZONE_RULE)
    } else {
        (claim.main_aspect() == Aspect::Fields && lifts(FIELD_RULE))
            || (claim.lifecycle && lifts(LIFECYCLE_RULE))
    };
    let parts = &exception.parts;
    has_rule
        && exception.objects.may_meet(&claim.objects)
        && (parts.is_empty() || parts.iter().any(|part| claim.part_of(part).is_some()))
}

/// The loser and the winner of each part that two teams' claims both cover, values first.
fn contests<'p>(policy: &Policy, pair: &ClaimOverlap<'p>) -> Vec<(&'p Claim, Winner)> {
    let ClaimOverlap { higher, lower, .. } = *pair;
    let mut all = Vec::new();
    if higher.owner == lower.owner {
        return all;
    }
    for part in pair.shared_parts().iter().rev() {
        let ownership = sample::owners(policy, &[higher, lower], part);
        let owner = ownership
            .filter(|it| it.claims.len() > 1)
            .and_then(|it| it.owner());
        // The lower claim wins where only it is enforced.
        let is_upset = owner.is_some_and(|owner| std::ptr::eq(owner, lower));
        let (winner, loser) = if is_upset {
            (lower, higher)
        } else {
            (higher, lower)
        };
        let matches_all = if is_upset {
            lower.zone.is_none() && lower.objects.contains(&higher.objects)
        } else {
            pair.matches_all
        };
        let winner = Winner {
            claim: claim_id(winner),
            wins_values: matches!(part, SharedPart::Value(_)),
            matches_all,
            takes_all: pair.takes_all && !is_upset,
            is_held: winner.binds_where_held,
        };
        all.push((loser, winner));
    }
    all
}

pub fn free_fields() -> Vec<Vec<Step>> {
    let top = ["apiVersion", "kind", "status"].map(|key| vec![Segment::name(key)]);
    let metadata =
        pattern::FREE_METADATA.map(|key| vec![Segment::name("metadata"), Segment::name(key)]);
    top.iter().chain(&metadata).map(steps).collect()
}

fn steps(pattern: &Pattern) -> Vec<Step> {
    pattern.iter().map(Step::of).collect()
}

impl Step {
    fn of(segment: &Segment) -> Self {
        match segment {
            Segment::Key(key) if key.is_literal() => Self::Key {
                key: key.to_string(),
            },
            Segment::Key(glob) => Self::Glob {
                glob: glob.to_string(),
            },
            Segment::Where(key, value) => Self::Where {
                key: pattern::leading_names(std::slice::from_ref(key)).concat(),
                value: value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned),
            },
            // A claim cannot name a position.
            Segment::Any | Segment::Index(_) => Self::Any,
        }
    }
}
