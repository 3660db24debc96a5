//! What a content rule is given to look at, and the violations that it reports.

use std::cell::RefCell;
use std::collections::HashSet;

use serde_json::Value;

use super::generated;
use super::request::Request;
use super::tenancy::{Tenancy, Wanted};
use crate::k8s::{Node, Object, Path, SlotId};
use crate::mesh::{WrittenHost, pod};
use crate::policy::{Policy, RuleSpec, Settings, Steering, Use};

/// Bounds the memory that one rule's findings take.
pub(super) const MAX_VIOLATIONS: usize = 5_000;

/// A value that demarc can write where one is missing.
pub(super) struct DefaultValue {
    pub value: Value,
    /// What to tell the writer once it has been written.
    pub remedy: String,
}

/// One place where an object breaks a rule.
pub(super) struct Violation {
    pub slot: SlotId,
    pub path: Path,
    pub message: String,
    /// What demarc can write at `path` to put it right.
    pub default: Option<DefaultValue>,
}

impl Violation {
    /// The value that it is about, which may be absent.
    pub fn node<'a>(&'a self, object: &'a Object<'a>) -> Node<'a> {
        let nearest = object.node(self.slot);
        self.path
            .0
            .iter()
            .skip(nearest.lineage().count())
            .fold(nearest, Node::step)
    }
}

#[derive(Default)]
pub(super) struct Scanned {
    pub violations: Vec<Violation>,
    /// The violations that warn at most, since they may do no harm.
    pub doubts: Vec<Violation>,
    /// Values that the rule's default would have written, had they been absent.
    pub defaults: Vec<SlotId>,
    /// Whether there were more than [`MAX_VIOLATIONS`] violations.
    pub is_cut_short: bool,
    /// The values that were of the wrong type. Each is among the violations.
    pub mistyped: HashSet<SlotId>,
}

/// One content rule's view of one object, and where it reports.
pub(super) struct Scan<'a> {
    pub policy: &'a Policy,
    pub request: &'a Request<'a>,
    pub object: Node<'a>,
    pub settings: &'a Settings,
    pub all_settings: &'a [Settings],
    pub scanned: RefCell<Scanned>,
}

impl<'a> Scan<'a> {
    pub fn spec(&self) -> Node<'a> {
        self.object.get("spec")
    }

    /// Whether the object is of a kind that the tenant is not granted, and is the platform's work
    /// or taken to be.
    pub fn is_platforms_own(&self, tenancy: Tenancy<'_>) -> bool {
        !tenancy.tenant.may_write(self.request.kind)
            && (!self.request.has_writer()
                || self
                    .request
                    .identity(self.policy)
                    .teams
                    .contains(&self.policy.platform))
    }

    pub fn pod_template(&self) -> Node<'a> {
        match self.policy.integrations.pod_template(self.request.kind) {
            Some(keys) => keys.split('.').fold(self.object, Node::get),
            None => pod::template(self.request.kind, self.object),
        }
    }

    /// Whether the object is a Pod, or holds a template for one.
    pub fn is_workload(&self) -> bool {
        self.policy.integrations.is_workload(self.request.kind)
    }

    /// The values of the object that the policy's operators act on.
    pub fn steering(&self) -> Vec<Steering<'a>> {
        let integrations = &self.policy.integrations;
        integrations.steering(self.request.kind, self.object)
    }

    /// The values that an operator puts to this use.
    pub fn used_as(&self, usage: Use) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let all = self.steering().into_iter();
        all.filter(move |it| it.input.usage == usage)
            .map(|it| it.node)
    }

    pub fn settings_of(&self, rule: &RuleSpec) -> &'a Settings {
        self.all_settings
            .iter()
            .find(|settings| settings.rule.id == rule.id)
            .unwrap_or(self.settings)
    }

    pub fn report(&self, at: Node<'_>, message: impl Into<String>) {
        self.add(at, message.into(), None);
    }

    /// Reports a missing value. A generated object gets no default, and its writer is told where to
    /// set one.
    pub fn report_missing(&self, at: Node<'_>, message: String, default: Option<DefaultValue>) {
        if self.is_generated() {
            return self.report(at, message + &generated::advice(self.object));
        }
        self.add(at, message, default);
    }

    fn is_generated(&self) -> bool {
        generated::is_generated(self.request, self.object)
    }

    fn add(&self, at: Node<'_>, message: String, default: Option<DefaultValue>) {
        let violations = &mut self.scanned.borrow_mut().violations;
        if violations.len() <= MAX_VIOLATIONS {
            violations.push(Violation {
                slot: at.id(),
                path: at.path(),
                message,
                default,
            });
        }
    }

    /// Reports what does harm only in some installations, or none but to mislead. It never refuses.
    pub fn warn(&self, at: Node<'_>, message: impl Into<String>) {
        let doubts = &mut self.scanned.borrow_mut().doubts;
        if doubts.len() < MAX_VIOLATIONS {
            doubts.push(Violation {
                slot: at.id(),
                path: at.path(),
                message: message.into(),
                default: None,
            });
        }
    }

    /// Reports a host that is of none of the `wanted` classes.
    pub fn require(
        &self,
        tenancy: Tenancy<'_>,
        at: Node<'_>,
        host: Option<WrittenHost<'_>>,
        wanted: Wanted,
    ) {
        if let Some(host) = host.filter(|host| !tenancy.admits(host, wanted)) {
            self.report(at, tenancy.explain(&host, wanted));
        }
    }

    pub fn saw_default(&self, at: Node<'_>) {
        if !self.is_generated() {
            self.scanned.borrow_mut().defaults.push(at.id());
        }
    }
}
