//! What a rule is made of, and what it is given to look at.

use std::cell::RefCell;
use std::collections::HashSet;

use serde_json::Value;

use super::auditor::{Auditor, Cluster, Stored};
use super::generated;
use super::request::Request;
use super::review::Review;
use super::tenancy::{Tenancy, Wanted};
use crate::k8s::kinds::WORKLOADS;
use crate::k8s::{Node, Object, Path, SlotId};
use crate::mesh::{WrittenHost, pod};
use crate::policy::{Claim, Policy, RuleSpec, Settings};

/// Finds the values of the new object that demarc's own defaults would have written.
pub(super) type Defaults<'a> = &'a dyn Fn() -> HashSet<SlotId>;

type Trace = fn(&Cluster<'_>, &Stored<'_>) -> Option<String>;

pub struct Rule {
    pub spec: RuleSpec,
    /// Markdown, for `demarc explain` and the manual.
    pub explanation: &'static str,
    pub(super) check: Check,
}

#[derive(Clone, Copy)]
pub(super) enum Check {
    /// Reads the review's objects, before any other rule.
    Parse,
    /// Checks the writer, and returns why it is refused.
    Writer(fn(&Review<'_>) -> Option<String>),
    /// Reads objects of the rule's kinds, or of all mesh kinds if it names none, in tenant namespaces.
    Tenant(fn(&Scan<'_>, Tenancy<'_>), AlreadyThere),
    /// Reads objects of the rule's kinds in every namespace.
    Everywhere(fn(&Scan<'_>), AlreadyThere),
    /// Looks at what a write of the rule's kinds does to other teams.
    /// The second function, if there is one, looks for the traces of such a write in an audit.
    Seam(fn(&Review<'_>) -> Vec<Seam>, Option<Trace>),
    /// Gives the message for a write that conflicts with a claim, from the claim and what the write does to it.
    /// `ownership` finds the conflicts of all claims in one comparison.
    Claim(fn(&Review<'_>, &Claim, &str) -> String),
    /// Checks demarc's own annotations in a write that nothing else denies.
    Stamps(fn(&Review<'_>, Defaults<'_>) -> Vec<(Path, String)>),
    /// Is shown every stored object by `demarc audit`, and takes no part in admission.
    Audit(fn() -> Box<dyn Auditor>),
}

/// When a violation that the old object had too counts as older than this write, and so only warns.
#[derive(Clone, Copy)]
pub(super) enum AlreadyThere {
    /// Its route is unchanged but for weights. For a violation outside any route, the whole `spec` is unchanged.
    Route,
    /// As for `Route`, and the offending value is unchanged too.
    RouteAndValue,
    /// The same key has the same value, on the same container. For a name, so has all that it names.
    Key,
    /// `spec` and these labels and annotations are unchanged.
    Spec(&'static [&'static str]),
    /// `Key` for a label or annotation. For anything else, `spec` is unchanged.
    KeyOrSpec,
    /// `spec` is unchanged but for what a rollout changes: weights, and the labels of subsets.
    Rollout,
    /// The labels of the Mesh's `enrollment` are unchanged.
    Enrollment,
}

/// A finding about what a write does to another team.
pub(super) struct Seam {
    pub path: Path,
    pub message: String,
    /// An estimate, which warns at most.
    pub is_advice: bool,
}

impl Seam {
    pub fn breach(path: Path, message: String) -> Self {
        Self {
            path,
            message,
            is_advice: false,
        }
    }

    pub fn advice(path: Path, message: String) -> Self {
        Self {
            path,
            message,
            is_advice: true,
        }
    }

    /// Says what was not checked, if the facts are stale.
    pub fn stale(review: &Review<'_>, unchecked: &str) -> Option<Self> {
        let why = review.request.facts?.stale.as_ref()?;
        let message = format!(
            "{unchecked} was not checked, since demarc's cache of the cluster is stale: {why}."
        );
        Some(Self::advice(Path::default(), message))
    }
}

/// Bounds the memory that one rule's findings take.
pub(super) const MAX_VIOLATIONS: usize = 5_000;

pub(super) struct Violation {
    pub slot: SlotId,
    pub path: Path,
    pub message: String,
    /// The value to write at `path`, and what to say about it.
    pub default: Option<(Value, String)>,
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
    /// What warns at most, since it may do no harm.
    pub doubts: Vec<Violation>,
    /// Values that the rule's default would have written, had they been absent.
    pub defaults: Vec<SlotId>,
    /// There were more than [`MAX_VIOLATIONS`].
    pub is_cut_short: bool,
}

/// One content rule's view of one object, and where it reports.
pub(super) struct Scan<'a> {
    pub policy: &'a Policy,
    pub request: &'a Request<'a>,
    pub object: Node<'a>,
    pub settings: &'a Settings,
    pub all_settings: &'a [Settings],
    pub outcome: RefCell<Scanned>,
}

impl<'a> Scan<'a> {
    pub fn spec(&self) -> Node<'a> {
        self.object.get("spec")
    }

    /// Whether the object is of a kind that the tenant is not granted, and is the platform's work or taken to be.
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
        WORKLOADS.contains(&self.request.kind)
            || self
                .policy
                .integrations
                .pod_template(self.request.kind)
                .is_some()
    }

    pub fn settings_of(&self, rule: &Rule) -> &'a Settings {
        self.all_settings
            .iter()
            .find(|settings| settings.rule.id == rule.spec.id)
            .unwrap_or(self.settings)
    }

    pub fn report(&self, at: Node<'_>, message: impl Into<String>) {
        self.add(at, message.into(), None);
    }

    /// Reports a missing value. A generated object gets no default, and its writer is told where to set one.
    pub fn report_missing(&self, at: Node<'_>, message: String, default: Option<(Value, String)>) {
        if self.is_generated() {
            return self.report(at, message + &generated::advice(self.object));
        }
        self.add(at, message, default);
    }

    fn is_generated(&self) -> bool {
        generated::is_generated(self.request, self.object)
    }

    fn add(&self, at: Node<'_>, message: String, default: Option<(Value, String)>) {
        let violations = &mut self.outcome.borrow_mut().violations;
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
        let doubts = &mut self.outcome.borrow_mut().doubts;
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
            self.outcome.borrow_mut().defaults.push(at.id());
        }
    }
}
