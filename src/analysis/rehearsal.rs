//! Asks of a stored object whether each of its real writers could edit it.

use std::collections::HashSet;

use jiff::Timestamp;

use super::writers::{Evidence, RealWriter, User, Writers};
use crate::engine::{self, Act, Action, Finding, Offer, RULES, Rehearsed, Writer};
use crate::k8s::{FieldSet, Path, Resource, kinds};
use crate::policy::{Policy, Zone};

pub const UNTOLD: &str = "rehearsal/unknown-writer";
pub const UNTOLD_SUMMARY: &str =
    "The rehearsal can tell who writes each object that a rule or claim is about.";

#[derive(Default)]
pub struct Rehearsal {
    /// The findings, each with its writer: a user, or for [`UNTOLD`] a key.
    pub findings: Vec<(Finding, Option<String>)>,
    pub offers: Vec<Offer>,
    /// Whether some author could not be told, although that may not matter under this policy.
    pub has_untold_author: bool,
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
    let mut rehearsal = Rehearsal::default();
    if !stage.is_reviewed() {
        return rehearsal;
    }
    for writer in writers.of(resource) {
        let Some(user) = writer
            .user
            .clone()
            .or_else(|| stage.lifted_operator(writers, &writer))
        else {
            rehearsal.has_untold_author |= writer.is_author();
            stage.add_untold(&writer, &mut rehearsal);
            continue;
        };
        let findings = stage.write(&user, &writer);
        // Where a team's own loop is refused for who it is, the cure is a subject or a grant.
        let liftable = findings
            .iter()
            .filter(|finding| writer.is_operator || engine::is_about_content(finding));
        let mut offers = Offer::all(&user.name, &resource.id, liftable);
        if writer.evidence == Evidence::Owner {
            offers.iter_mut().for_each(|offer| offer.names.clear());
        }
        rehearsal.offers.extend(offers);
        rehearsal.findings.extend(
            findings
                .into_iter()
                .map(|finding| (finding, Some(user.name.clone()))),
        );
    }
    let mut seen = HashSet::new();
    rehearsal
        .findings
        .retain(|(it, _)| seen.insert((it.rule, it.action, it.path.clone(), it.message.clone())));
    rehearsal
}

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

    /// The findings of the first of the writer's acts that is refused, or else of the first.
    fn write(&self, user: &User, real: &RealWriter) -> Vec<Finding> {
        let groups = Vec::from_iter(user.groups.iter().map(String::as_str));
        let writer = Writer::User {
            name: &user.name,
            groups: &groups,
        };
        let all = real.acts.iter().map(|act| self.act(writer, real, *act));
        all.min_by_key(|findings| !denies(findings))
            .unwrap_or_default()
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

    /// Adds the findings on a writer who cannot be told, and who passes only where it does not
    /// matter who writes.
    fn add_untold(&self, real: &RealWriter, rehearsal: &mut Rehearsal) {
        let is_tenants = matches!(
            self.policy.zone(&self.resource.id.namespace),
            Zone::Tenant(..)
        );
        let of_stranger = self.write(&User::new("(unknown)", &[]), real);
        if (is_tenants && real.is_author()) || denies(&of_stranger) {
            let finding = Finding::new(UNTOLD, Action::Deny, Path::default(), untold(real));
            rehearsal.findings.push((finding, Some(real.key.clone())));
        }
        if real.is_author() {
            let content = real
                .acts
                .iter()
                .take(1)
                .flat_map(|act| self.act(Writer::Unnamed, real, *act));
            rehearsal
                .findings
                .extend(content.map(|finding| (finding, None)));
        }
    }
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
