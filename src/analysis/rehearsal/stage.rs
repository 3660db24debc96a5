//! Asks the engine about one write of a stored object, by one of its writers.

use jiff::Timestamp;

use crate::analysis::deployed;
use crate::analysis::writers::{Evidence, RealWriter, User, Writers};
use crate::engine::{self, Act, Action, Finding, RULES, Rehearsed, Writer};
use crate::k8s::{FieldSet, Path, Resource, kinds};
use crate::policy::{Policy, Zone};

pub const UNTOLD: &str = "rehearsal/unknown-writer";
pub const UNTOLD_SUMMARY: &str =
    "The rehearsal can tell who writes each object that a rule or claim is about.";

/// The field manager of `kubectl rollout restart`.
const RESTART_MANAGER: &str = "kubectl-rollout";

/// What one writer would be told.
pub struct Part {
    pub writer: RealWriter,
    /// The findings on its next write.
    pub findings: Vec<Finding>,
    /// The further findings on creating the object again.
    pub of_recreation: Vec<Finding>,
}

#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub policy: &'a Policy,
    pub resource: &'a Resource<'a>,
    pub now: Timestamp,
}

impl Stage<'_> {
    /// Whether the registration sends demarc its writes.
    pub fn is_reviewed(&self) -> bool {
        let id = &self.resource.id;
        let is_read = RULES
            .iter()
            .any(|rule| rule.spec.kinds.contains(&id.kind()))
            || self.policy.further_kinds().any(|kind| kind == id.kind());
        let is_spared = id.namespace == "kube-system" && id.kind() != kinds::NAMESPACE;
        id.kind().is_mesh()
            || (!is_spared && (is_read || !self.policy.claims_on(self.resource).is_empty()))
    }

    pub fn act(&self, writer: Writer<'_>, real: &RealWriter, act: Act) -> Vec<Finding> {
        let write = Rehearsed {
            writer,
            field_manager: &real.field_manager,
            act,
            fields: real.fields.as_ref(),
        };
        engine::rehearse(self.policy, write, self.resource, self.now)
    }

    pub fn act_as(&self, user: &User, real: &RealWriter, act: Act) -> Vec<Finding> {
        let writer = Writer::User {
            name: &user.name,
            groups: &user.group_names(),
        };
        self.act(writer, real, act)
    }

    /// The findings of the first of the writer's acts that is refused, or else of the first.
    pub fn write(&self, user: &User, real: &RealWriter) -> Vec<Finding> {
        let all = real.acts.iter().map(|act| self.act_as(user, real, *act));
        all.min_by_key(|findings| !denies(findings))
            .unwrap_or_default()
    }

    /// Adds what is wrong with an object that a controller made and another writer has changed.
    /// Nobody would be refused for it, so it warns at most.
    pub fn add_content(&self, findings: &mut Vec<Finding>) {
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
    pub fn lifted_operator(&self, writers: &Writers, real: &RealWriter) -> Option<User> {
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
    pub fn write_untold(&self, real: &RealWriter) -> Vec<Finding> {
        let mut findings = Vec::new();
        let is_tenants = matches!(
            self.policy.zone(&self.resource.id.namespace),
            Zone::Tenant(..)
        );
        let of_stranger = self.write(&User::new("(unknown)", &[]), real);
        if (is_tenants && real.is_author()) || denies(&of_stranger) {
            // A restart leaves its field manager for good, and no manifest could take it over.
            let is_restart = !real.is_author() && real.field_manager == RESTART_MANAGER;
            let action = if is_restart {
                Action::Warn
            } else {
                Action::Deny
            };
            let finding = Finding::new(UNTOLD, action, Path::default(), untold(real));
            findings.push(finding);
        }
        if let Some(act) = real.acts.first().filter(|_| real.is_author()) {
            findings.extend(self.act(Writer::Unnamed, real, *act));
        }
        findings
    }
}

pub fn is_same_place(a: &Finding, b: &Finding) -> bool {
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

pub fn denies(findings: &[Finding]) -> bool {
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
