//! Makes demarc's changes to an object. It never refuses.

use jiff::Timestamp;
use serde_json::value::to_raw_value;

use super::objects::Objects;
use super::ownership::applier::Applier;
use super::ownership::{apply, claims, reinvocation, release, update};
use super::prelude::*;
use super::rules::isolation::istiod;
use super::rules::request::malformed;
use super::{content, generated, provenance, stamps, zones};
use crate::gitops;
use crate::k8s::ObjectId;
use crate::k8s::managed_fields::{Manager, repair};
use crate::k8s::patch::{self, operations};
use crate::policy::Identity;

/// An object with demarc's changes made.
#[derive(Default)]
pub struct Mutation {
    /// As JSON.
    pub after: String,
    /// One for each change but the stamps, with [`Action::Patch`].
    pub findings: Vec<Finding>,
    /// Whose revision would make a difference. With one, there may be no change yet.
    pub source: Option<ObjectId>,
    /// A loop, and the findings about those of its values that are overruled.
    pub loser: Option<(ObjectId, Vec<Finding>)>,
    managers: Option<Vec<Manager>>,
    /// See [`reinvocation::signal`].
    generation: Option<i64>,
}

impl Mutation {
    fn overrules(&self) -> bool {
        self.findings.iter().any(|finding| finding.is_overruled)
    }

    /// The changes from the request's object, as a JSON Patch.
    pub fn patch(&self, request: &Request<'_>) -> serde_json::Result<Option<String>> {
        let mut operations = operations::between(request.new.unwrap_or_default(), &self.after)?;
        if operations.is_empty() {
            return Ok(None);
        }
        // The managers are written whole, since the API server compares them as bytes.
        let managers = self.managers.as_ref().map(to_raw_value).transpose()?;
        let generation = self.generation.as_ref().map(to_raw_value).transpose()?;
        for (key, value) in [("managedFields", &managers), ("generation", &generation)] {
            if let Some(value) = value {
                operations.push(operations::Operation::set_metadata(key, value));
            }
        }
        serde_json::to_string(&operations).map(Some)
    }
}

/// Writes defaults, settles and restores contested values, and stamps. `None` if there is nothing
/// to change, or no sure way to change it: `validate` has the last word.
pub fn mutate(policy: &Policy, request: &Request<'_>, now: Timestamp) -> Option<Mutation> {
    let steps = Steps::of(policy, request)?;
    let identity = request.identity(policy);
    if identity.role == Role::Controller {
        return None;
    }
    let draft = |identity: Identity| Mutator {
        policy,
        request,
        identity,
        now,
        mutation: None,
    };
    if !request.is_diff(policy) {
        return draft(identity).finish(steps);
    }
    // A diff shows what the loop's own apply would do. If the loop would lose a value, it shows the
    // loop's manifest instead, or the loser would seem to be in sync.
    let unknown = draft(identity);
    let entry = unknown
        .review(None, |review| {
            apply::entry_of_diff(review).map(|entry| entry.team_id())
        })
        .flatten();
    let as_team = entry.map(|team| {
        draft(Identity {
            role: Role::Writer,
            teams: Vec::from_iter(team),
        })
        .finish(steps)
    });
    let mutation = match as_team {
        Some(mutation) if !mutation.as_ref().is_some_and(Mutation::overrules) => mutation,
        lost => {
            let shown = unknown.finish(Steps {
                shows_manifest: true,
                restores: false,
                ..steps
            });
            let unchanged = || Mutation {
                after: request.new.unwrap_or_default().to_owned(),
                ..Mutation::default()
            };
            match lost.flatten().and_then(|lost| lost.loser) {
                Some(loser) => Some(Mutation {
                    loser: Some(loser),
                    ..shown.unwrap_or_else(unchanged)
                }),
                None => shown,
            }
        }
    };
    mutation.map(|mutation| Mutation {
        findings: Vec::new(),
        source: None,
        ..mutation
    })
}

/// What there may be to do, as far as can be told without parsing the object.
#[derive(Clone, Copy)]
struct Steps {
    gives_defaults: bool,
    defaults: bool,
    holds_back: bool,
    records: bool,
    /// It is a diff in which the writer's own values stand.
    shows_manifest: bool,
    restores: bool,
    stamps: bool,
}

impl Steps {
    fn of(policy: &Policy, request: &Request<'_>) -> Option<Self> {
        let Request {
            operation,
            kind,
            namespace,
            ..
        } = *request;
        let may_restore: bool = !request.breaks_glass(policy);
        let steps = Self {
            gives_defaults: operation == Operation::Create
                && policy.may_give_defaults(kind, namespace),
            defaults: operation != Operation::Delete && content::may_default(policy, request),
            holds_back: operation != Operation::Delete && istiod::may_hold_back(request),
            records: operation != Operation::Delete && policy.may_record(kind, namespace),
            shows_manifest: false,
            restores: may_restore
                && operation == Operation::Update
                && policy.may_claim(kind, namespace),
            stamps: stamps::are_due(policy, request),
        };
        (steps.gives_defaults
            || steps.defaults
            || steps.holds_back
            || steps.records
            || steps.restores
            || steps.stamps)
            .then_some(steps)
    }
}

/// The mutation so far.
struct Mutator<'a> {
    policy: &'a Policy,
    request: &'a Request<'a>,
    identity: Identity,
    now: Timestamp,
    mutation: Option<Mutation>,
}

impl Mutator<'_> {
    fn finish(mut self, steps: Steps) -> Option<Mutation> {
        // Defaults come first, so that a missing value which one writes anyway is no conflict.
        if steps.gives_defaults {
            self.apply(claims::defaults)?;
        }
        if steps.defaults {
            self.apply(content::defaults)?;
        }
        if steps.holds_back {
            self.apply(istiod::held_back)?;
        }
        let is_recorded = steps.records
            && self.apply(if steps.shows_manifest {
                apply::for_diff
            } else {
                update::edits
            })?;
        let is_restored = steps.restores && self.apply(restorations)?;
        if is_recorded || is_restored {
            // Restoring an absence can leave a gap for a default.
            if steps.defaults {
                self.apply(content::defaults)?;
            }
            // Entries that are paired by position can shift as they are put back. Then there is no
            // sure repair.
            if is_restored && self.apply(restorations)? {
                return None;
            }
        }
        // Stamps come last, since they are of the spec that will be stored.
        if steps.stamps {
            self.stamp(is_recorded || is_restored)?;
        }
        let mut mutation = self.mutation.take()?;
        if mutation.overrules() && gitops::is_loops_manager(self.request.field_manager) {
            let overruled = mutation
                .findings
                .iter()
                .filter(|finding| finding.is_overruled)
                .cloned();
            mutation.loser = self
                .review(None, losing_loop)
                .flatten()
                .map(|id| (id, overruled.collect()));
        }
        if self.request.operation == Operation::Update
            && (is_restored || (is_recorded && !self.request.is_scale()))
        {
            mutation.managers =
                repair::repaired(self.request.old?, self.request.new?, &mutation.after);
            let has_settled: bool = steps.records
                && !self.request.is_scale()
                && (is_recorded || mutation.managers.is_some());
            // A second call would undo a release, since the first takes its annotation away.
            if has_settled
                && (!self.request.field_manager.is_empty()
                    || self.review(None, release::is_asked) == Some(true))
            {
                mutation.generation = self.review(None, reinvocation::signal);
            }
        }
        Some(mutation)
    }

    /// Reviews the object with the edits of `mutation` made. `None` if it is malformed.
    fn review<T>(&self, mutation: Option<&Mutation>, look: impl Fn(&Review<'_>) -> T) -> Option<T> {
        let request = Request {
            new: mutation
                .map(|mutation| mutation.after.as_str())
                .or(self.request.new),
            ..*self.request
        };
        let objects = Objects::new(self.policy, &request, malformed::read);
        let result =
            look(&Review::new(self.policy, &request, &self.identity, &objects, self.now).ok()?);
        objects.verify().ok()?;
        Some(result)
    }

    /// Returns whether the step had anything to edit, and `None` if its edits cannot be made.
    fn apply(&mut self, plan: fn(&Review<'_>) -> Amendment) -> Option<bool> {
        let (edits, findings) = self
            .review(self.mutation.as_ref(), plan)
            .unwrap_or_default();
        if !edits.is_empty() {
            self.edit(&edits)?
                .findings
                .extend(findings.into_iter().map(Finding::patched));
        }
        Some(!edits.is_empty())
    }

    fn stamp(&mut self, is_restored: bool) -> Option<()> {
        let named = |review: &Review<'_>| provenance::source(review, review.new_object().root());
        let named = if is_restored {
            self.review(None, named).flatten()
        } else {
            None
        };
        let plan = |review: &Review<'_>| {
            stamps::edits(review, named.as_ref(), &|| {
                content::written_defaults(review)
            })
        };
        let (edits, source) = self
            .review(self.mutation.as_ref(), plan)
            .unwrap_or_default();
        if !edits.is_empty() || source.is_some() {
            self.edit(&edits)?.source = source;
        }
        Some(())
    }

    fn edit(&mut self, edits: &[(Path, Edit)]) -> Option<&mut Mutation> {
        let after = patch::edited(
            self.mutation
                .as_ref()
                .map(|it| it.after.as_str())
                .or(self.request.new)?,
            edits,
        )?;
        let mutation = self.mutation.get_or_insert_default();
        mutation.after = after;
        Some(mutation)
    }
}

/// The loop whose write this is. An apply may name it by a label, and any other write only by the
/// usual marks.
fn losing_loop(review: &Review<'_>) -> Option<ObjectId> {
    Applier::of(review)
        .and_then(|applier| applier.source.as_loop().cloned())
        .or_else(|| review.named_loop())
}

fn restorations(review: &Review<'_>) -> Amendment {
    if generated::is_by_generator(review) {
        return Amendment::default();
    }
    let mut conflicts = claims::conflicts(review);
    // A Scale says zero by leaving its replicas out.
    if review.request.is_scale()
        && !conflicts.edits.is_empty()
        && review.old_object().root().at("spec.replicas").to_scalar() == 0
    {
        conflicts.edits = vec![(Path::of(&["spec", "replicas"]), Edit::Remove)];
    }
    let (zone, is_refused) = zones::findings(review, conflicts.zone);
    if is_refused {
        return Amendment::default();
    }
    let is_restored =
        |finding: &Finding| finding.action == Action::Deny && finding.remedy.is_some();
    (
        conflicts.edits,
        zone.into_iter()
            .chain(conflicts.claims)
            .chain(conflicts.held)
            .filter(is_restored)
            .collect(),
    )
}
