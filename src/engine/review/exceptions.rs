//! Turns a violation into a finding, under the rule's mode and the Exceptions for the write.

use super::Review;
use crate::engine::finding::{Action, Finding};
use crate::engine::liftable::Liftable;
use crate::engine::request::Writer;
use crate::engine::rules::provenance::orphan;
use crate::engine::tenancy::Tenancy;
use crate::gitops;
use crate::glob::Glob;
use crate::k8s::names::service_account;
use crate::k8s::{Kind, Node, Path};
use crate::mesh::Host;
use crate::policy::{Exception, Mode, Reach, RuleSpec, Subject, Zone};

impl<'a> Review<'a> {
    /// The Exceptions of this rule that are for this write, expired or not, sorted by name.
    fn exceptions(&self, rule: &RuleSpec) -> impl Iterator<Item = &'a Exception> {
        let all = self.exceptions.get_or_init(|| self.find_exceptions());
        all.iter()
            .copied()
            .filter(|exception| exception.rules.contains(&rule.id))
    }

    /// The Exceptions for this write, whichever rules they lift, sorted by name.
    fn find_exceptions(&self) -> Vec<&'a Exception> {
        let candidates = self.policy.exceptions.candidates(self.target().namespace);
        let mut all: Vec<&Exception> = candidates.filter(|it| self.is_within(it)).collect();
        all.sort_by_key(|exception| &exception.name);
        all
    }

    /// Whether the Exception names this operation, writer and object.
    fn is_within(&self, exception: &Exception) -> bool {
        let (user, groups) = self.request.user();
        let objects = &exception.objects;
        exception.is_for_operation(self.request.operation)
            && objects.names(self.target())
            && (exception.is_for_writer(user, groups, &self.identity.teams)
                || self.is_for_likely_writer(exception))
            && (objects.selector.is_empty()
                || self
                    .versions()
                    .all(|one| objects.selects(|key| one.label(key))))
    }

    /// Where the request names no user: whether the Exception is for whoever is likely to write the
    /// object. One that lets some people write anything, as in an incident, approves no object.
    fn is_for_likely_writer(&self, exception: &Exception) -> bool {
        if !matches!(self.request.writer, Writer::Unnamed | Writer::Owner) {
            return false;
        }
        if exception.is_built_in {
            // An orphan is a finding on no write, so it has no writer to compare.
            return exception.rules == [orphan::RULE.spec.id] || self.is_for_generator(exception);
        }
        let names = &exception.objects.names;
        let names_object = !names.is_empty() && names.iter().all(Glob::is_literal);
        names_object
            || exception
                .subjects
                .iter()
                .any(|it| self.is_likely_account(it))
    }

    /// Whether the subject is a service account of the object's team, as its loop's is, or may be
    /// that of the controller that generates it.
    fn is_likely_account(&self, subject: &Subject) -> bool {
        let Subject::User(user) = subject else {
            return false;
        };
        if service_account(user.as_str()).is_none() {
            return false;
        }
        let teams = self.policy.teams_of(user.as_str());
        teams.iter().any(|it| self.identity.teams.contains(it)) || self.is_generated()
    }

    /// Whether the Exception is for the operator of the integration that has the object's owner.
    fn is_for_generator(&self, exception: &Exception) -> bool {
        let Some(owner) = gitops::generator(self.new_object().root()) else {
            return false;
        };
        let kind = Kind::of(owner.text_at("apiVersion"), owner.text_at("kind"));
        let integrations = self.policy.integrations.0.iter();
        integrations
            .filter(|it| it.owners.iter().any(|own| Kind::parse(own) == kind))
            .flat_map(|it| &it.subjects)
            .any(|subject| exception.subjects.contains(subject))
    }

    pub fn live_exceptions(&self, rule: &RuleSpec) -> impl Iterator<Item = &'a Exception> {
        self.exceptions(rule)
            .filter(|exception| !exception.has_expired(self.now))
    }

    /// The Exception that lifts all of a rule's findings.
    pub fn lifted_by(&self, rule: &RuleSpec) -> Option<&'a Exception> {
        self.live_exceptions(rule)
            .find(|exception| !exception.is_narrow())
    }

    /// Applies the mode and the Exceptions to a violation of `rule`.
    pub fn finding(&self, rule: &RuleSpec, mode: Mode, path: Path, message: String) -> Finding {
        let steps = path.0.clone();
        self.finding_at(
            rule,
            mode,
            steps.iter().fold(self.new_object().root(), Node::step),
            path,
            message,
        )
    }

    /// Applies the mode and the Exceptions to a violation at `node`, the new object's value at
    /// `path`.
    pub fn finding_at(
        &self,
        rule: &RuleSpec,
        mode: Mode,
        node: Node<'_>,
        path: Path,
        message: String,
    ) -> Finding {
        let is_about = |exception: &Exception| self.takes_in(exception, rule, node);
        let mut finding = self.finding_under(rule, mode, &is_about, path, message);
        if let Some(liftable) = finding
            .liftable
            .as_mut()
            .filter(|_| rule.reach == Reach::Content)
        {
            liftable.note_values(node);
        }
        finding
    }

    /// Whether the Exception's fields and values take in a violation at `node`.
    fn takes_in(&self, exception: &Exception, rule: &RuleSpec, node: Node<'_>) -> bool {
        let is_covered =
            exception.covers(node) || (rule.reach == Reach::Content && exception.covers_mark(node));
        is_covered
            && exception.allows(node, self.request.namespace)
            && !(exception.is_built_in && self.is_neighbours(node))
    }

    /// Whether the value is another tenant's host. An integration's globs are written with no
    /// policy at hand, and can match one by chance.
    fn is_neighbours(&self, node: Node<'_>) -> bool {
        let Zone::Tenant(team, tenant) = self.zone else {
            return false;
        };
        let tenancy = Tenancy {
            policy: self.policy,
            team,
            tenant,
            namespace: self.request.namespace,
        };
        node.peek_text().is_some_and(|text| {
            tenancy.is_foreign(&Host::parse(text.rsplit('/').next().unwrap_or(text)))
        })
    }

    /// Applies the mode and the Exceptions to a violation. `is_about` says whether an Exception's
    /// fields and values take it in.
    pub fn finding_under(
        &self,
        rule: &RuleSpec,
        mode: Mode,
        is_about: &dyn Fn(&Exception) -> bool,
        path: Path,
        mut message: String,
    ) -> Finding {
        let exception = self
            .live_exceptions(rule)
            .find(|it| is_about(it))
            .map(|exception| exception.name.clone());
        let action = match mode {
            _ if exception.is_some() => Action::Audit,
            Mode::Enforce => Action::Deny,
            Mode::Warn => Action::Warn,
            Mode::Audit | Mode::Off => Action::Audit,
        };
        if let Some(name) = &exception {
            message.push_str(&format!(" Exception {name} lifts this."));
        } else if let Some(Exception {
            name,
            expires: Some(time),
            ..
        }) = self.exceptions(rule).find(|it| is_about(it))
        {
            message.push_str(&format!(" Exception {name} allowed this until {time}."));
        }
        let liftable = (action == Action::Deny && self.gets_offers()).then(Liftable::default);
        Finding {
            exception,
            liftable,
            ..Finding::new(rule.id, action, path, message)
        }
    }
}
