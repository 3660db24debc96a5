//! Asks of a stored object whether each of its real writers could edit it, and whether it could be
//! created again.

mod manifest;
mod offers;
mod recreation;

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

pub use self::offers::Offers;
pub use self::recreation::mark_as_of_recreation;
use super::deployed;
use super::writers::{Evidence, RealWriter, User, Writers};
use crate::engine::{self, Act, Action, Finding, RULES, Rehearsed, Writer};
use crate::k8s::{FieldSet, Path, Resource, kinds};
use crate::policy::{Policy, Zone};

pub const UNTOLD: &str = "rehearsal/unknown-writer";
pub const UNTOLD_SUMMARY: &str =
    "The rehearsal can tell who writes each object that a rule or claim is about.";

#[derive(Default)]
pub struct Rehearsal {
    /// One for each of the object's writers, with its authors first.
    pub parts: Vec<Part>,
}

/// What one writer would be told.
pub struct Part {
    pub writer: RealWriter,
    /// The findings on its next write.
    pub findings: Vec<Finding>,
    /// The further findings on creating the object again.
    pub of_recreation: Vec<Finding>,
}

impl Rehearsal {
    /// Whether some author could not be told, although that may not matter under this policy.
    pub fn has_untold_author(&self) -> bool {
        let mut writers = self.parts.iter().map(|part| &part.writer);
        writers.any(|it| it.is_author() && it.user.is_none())
    }

    /// Leaves the findings as a plain audit has them. A writer that cannot be told is no fault of
    /// the cluster's. A default that the object lacks is a warning, since it does not hold yet.
    pub fn reword_for_audit(&mut self, policy: &Policy, resource: &Resource<'_>, now: Timestamp) {
        let as_stored = LazyCell::new(|| engine::inspect(policy, resource, now));
        for part in &mut self.parts {
            part.findings.retain(|finding| finding.rule != UNTOLD);
            for finding in &mut part.findings {
                if finding.action == Action::Patch
                    && let Some(stored) = as_stored.iter().find(|it| is_same_place(it, finding))
                    && stored.action == Action::Warn
                {
                    finding.clone_from(stored);
                }
            }
        }
    }

    /// Each finding once, with its writer: a user, or for [`UNTOLD`] a key.
    pub fn findings(self) -> Vec<(Finding, Option<String>)> {
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for part in self.parts {
            for it in part.findings.into_iter().chain(part.of_recreation) {
                let writer = match &part.writer.user {
                    Some(user) => Some(user.name.clone()),
                    None => (it.rule == UNTOLD).then(|| part.writer.key.clone()),
                };
                if seen.insert((it.rule, it.action, it.path.clone(), it.message.clone())) {
                    all.push((it, writer));
                }
            }
        }
        all
    }
}

pub fn rehearse(
    policy: &Policy,
    writers: &Writers,
    resource: &Resource<'_>,
    now: Timestamp,
) -> Rehearsal {
    let stage = Stage {
        policy,
        resource,
        now,
    };
    let mut parts: Vec<Part> = Vec::new();
    if !stage.is_reviewed() {
        return Rehearsal::default();
    }
    for mut writer in writers.of(resource) {
        if writer.user.is_none() {
            writer.user = stage.lifted_operator(writers, &writer);
        }
        let findings = match &writer.user {
            Some(user) => stage.write(user, &writer),
            None => stage.write_untold(&writer),
        };
        parts.push(Part {
            writer,
            findings,
            of_recreation: Vec::new(),
        });
    }
    recreation::add(&stage, &mut parts);
    if !parts.iter().any(|part| part.writer.is_author())
        && let Some(part) = parts.first_mut()
    {
        stage.add_content(&mut part.findings);
    }
    Rehearsal { parts }
}

/// Corrects findings for which no writer was named, where an Exception is or is not for the
/// object's real writer.
pub fn correct_exceptions(
    policy: &Policy,
    writers: &Writers,
    resource: &Resource<'_>,
    findings: &mut [Finding],
) {
    if findings.is_empty() || policy.exceptions.all.is_empty() {
        return;
    }
    let real = rehearse(policy, writers, resource, Timestamp::now()).findings();
    let mut strictest: HashMap<(&str, &Path), &Finding> = HashMap::new();
    for (finding, _) in &real {
        let known = strictest.entry((finding.rule, &finding.path));
        let known = known.or_insert(finding);
        if finding.action > known.action {
            *known = finding;
        }
    }
    for finding in findings {
        let real = strictest.get(&(finding.rule, &finding.path));
        if let Some(real) = real.filter(|it| it.exception != finding.exception) {
            *finding = Finding::clone(real);
        }
    }
}

#[derive(Clone, Copy)]
struct Stage<'a> {
    policy: &'a Policy,
    resource: &'a Resource<'a>,
    now: Timestamp,
}

impl Stage<'_> {
    /// Whether the registration sends demarc its writes.
    fn is_reviewed(&self) -> bool {
        let id = &self.resource.id;
        let is_read = RULES
            .iter()
            .any(|rule| rule.spec.kinds.contains(&id.kind()))
            || self.policy.further_kinds().any(|kind| kind == id.kind());
        let is_spared = id.namespace == "kube-system" && id.kind() != kinds::NAMESPACE;
        id.kind().is_mesh()
            || (!is_spared && (is_read || !self.policy.claims_on(self.resource).is_empty()))
    }

    fn act(&self, writer: Writer<'_>, real: &RealWriter, act: Act) -> Vec<Finding> {
        let write = Rehearsed {
            writer,
            field_manager: &real.field_manager,
            act,
            fields: real.fields.as_ref(),
        };
        engine::rehearse(self.policy, write, self.resource, self.now)
    }

    fn act_as(&self, user: &User, real: &RealWriter, act: Act) -> Vec<Finding> {
        let writer = Writer::User {
            name: &user.name,
            groups: &user.group_names(),
        };
        self.act(writer, real, act)
    }

    /// The findings of the first of the writer's acts that is refused, or else of the first.
    fn write(&self, user: &User, real: &RealWriter) -> Vec<Finding> {
        let all = real.acts.iter().map(|act| self.act_as(user, real, *act));
        all.min_by_key(|findings| !denies(findings))
            .unwrap_or_default()
    }

    /// Adds what is wrong with an object that a controller made and another writer has changed.
    /// Nobody would be refused for it, so it warns at most.
    fn add_content(&self, findings: &mut Vec<Finding>) {
        if deployed::is_istiods(self.resource) {
            return;
        }
        for mut finding in engine::inspect(self.policy, self.resource, self.now) {
            if !findings.iter().any(|it| is_same_place(it, &finding)) {
                finding.action = finding.action.min(Action::Warn);
                findings.push(finding);
            }
        }
    }

    /// An operator that has an Exception for just what this writer has set.
    fn lifted_operator(&self, writers: &Writers, real: &RealWriter) -> Option<User> {
        if real.is_author() {
            return None;
        }
        let has_only_finalizers = real.fields.as_ref().is_some_and(FieldSet::is_empty);
        writers.nameless_operators().find(|user| {
            let findings = self.write(user, real);
            !denies(&findings)
                && findings
                    .iter()
                    .filter_map(|finding| finding.exception.as_ref())
                    .any(|name| is_operators_own(self.policy, name, has_only_finalizers))
        })
    }

    /// The findings on a writer who cannot be told, and who passes only where it does not
    /// matter who writes.
    fn write_untold(&self, real: &RealWriter) -> Vec<Finding> {
        let mut findings = Vec::new();
        let is_tenants = matches!(
            self.policy.zone(&self.resource.id.namespace),
            Zone::Tenant(..)
        );
        let of_stranger = self.write(&User::new("(unknown)", &[]), real);
        if (is_tenants && real.is_author()) || denies(&of_stranger) {
            let finding = Finding::new(UNTOLD, Action::Deny, Path::default(), untold(real));
            findings.push(finding);
        }
        if let Some(act) = real.acts.first().filter(|_| real.is_author()) {
            findings.extend(self.act(Writer::Unnamed, real, *act));
        }
        findings
    }
}

fn is_same_place(a: &Finding, b: &Finding) -> bool {
    a.rule == b.rule && a.path == b.path
}

fn untold(writer: &RealWriter) -> String {
    let why = match writer.evidence {
        Evidence::Loop => "its loop's account could not be read",
        Evidence::Owner => "no single running account has the rights of its owner's controller",
        Evidence::Helm => "Helm does not record who runs it",
        Evidence::Manager if writer.is_author() => "no loop, owner or Helm release declares it",
        Evidence::Manager => "a field manager has added to it, and such a name is no user's",
    };
    format!(
        "who writes this cannot be told: {why}. Say so with `--writer '{}=USER'`.",
        writer.key
    )
}

fn denies(findings: &[Finding]) -> bool {
    findings
        .iter()
        .any(|finding| finding.action == Action::Deny)
}

/// Whether the Exception is built in, and narrow enough to tell its operator by.
fn is_operators_own(policy: &Policy, name: &str, has_only_finalizers: bool) -> bool {
    let exception = policy
        .exceptions
        .all
        .iter()
        .find(|exception| exception.name == *name);
    exception.is_some_and(|it| it.is_built_in && (it.is_narrow() || has_only_finalizers))
}
