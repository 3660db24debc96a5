//! Prometheus metrics. Every label's values come from demarc or its policy, never from a request.

use std::collections::BTreeSet;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};
use strum::{IntoStaticStr, VariantArray};

use crate::admission::{Decision, Phase};
use crate::engine::{Action, Parties};
use crate::policy::Policy;

type Labels<const N: usize> = [(&'static str, &'static str); N];

/// Why a connection or a body was turned away.
#[derive(Clone, Copy, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Limit {
    BodySize,
    Memory,
    Team,
    ReadTime,
    Connections,
    /// It failed, or the client's certificate was not accepted.
    Handshake,
    HandshakeTime,
}

/// What `serve` takes up again while it runs.
#[derive(Clone, Copy, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Reloadable {
    /// The policy's files.
    Policy,
    /// The server's certificate, or the CA of its clients.
    Certificate,
}

/// How a read of a loop's revision ended.
#[derive(Clone, Copy, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum RevisionRead {
    /// The loop gave a revision for this write.
    Ok,
    /// The loop is missing, is applying nothing, or is not this writer's.
    Unconfirmed,
    /// The API server refused, or did not answer in time.
    Failed,
}

/// Whether a challenge has shown an address of the API server's.
#[derive(Clone, Copy, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum ChallengeResult {
    Answered,
    Failed,
}

pub struct Metrics {
    registry: Registry,
    mutate: PhaseMetrics,
    validate: PhaseMetrics,
    findings: Family<Labels<3>, Counter>,
    conflicts: Family<[(&'static str, String); 5], Counter>,
    revision_reads: Family<Labels<1>, Counter>,
    challenges: Family<Labels<1>, Counter>,
    pub unproven: Counter,
    policy: Family<[(&'static str, String); 1], Gauge>,
    exception_expiry: Family<[(&'static str, String); 1], Gauge>,
    exception_uses: Family<[(&'static str, String); 1], Counter>,
    break_glass: Counter,
    reloads: Family<Labels<2>, Counter>,
    failing: Family<Labels<1>, Gauge>,
    pub expiry: Gauge,
    pub cache_stale: Gauge,
    pub dropped_lines: Counter,
    removed: Family<Labels<1>, Counter>,
    refusals: Family<Labels<1>, Counter>,
}

/// One webhook's series, held directly so that a review with no finding looks nothing up.
struct PhaseMetrics {
    allowed: Counter,
    denied_or_patched: Counter,
    unreadable: Counter,
    seconds: Histogram,
}

impl PhaseMetrics {
    fn new(
        phase: Phase,
        reviews: &Family<Labels<2>, Counter>,
        seconds: &Family<Labels<1>, Histogram>,
    ) -> Self {
        let webhook = ("webhook", phase.into_str());
        let count = |verdict| reviews.get_or_create_owned(&[webhook, ("verdict", verdict)]);
        Self {
            allowed: count("allowed"),
            denied_or_patched: count(match phase {
                Phase::Mutate => "patched",
                Phase::Validate => "denied",
            }),
            unreadable: count("unreadable"),
            seconds: seconds.get_or_create_owned(&[webhook]),
        }
    }
}

pub fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric: M = M::default();
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry: Registry = Registry::with_prefix("demarc");
        let build: Family<Labels<1>, Gauge> =
            add(&mut registry, "build_info", "The running version");
        build
            .get_or_create(&[("version", env!("CARGO_PKG_VERSION"))])
            .set(1);
        let reviews: Family<Labels<2>, Counter> =
            add(&mut registry, "reviews", "Reviews, by webhook and verdict");
        let seconds = Family::<Labels<1>, Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.000_025, 4.0, 9))
        });
        registry.register(
            "review_duration_seconds",
            "Time from a review's last byte to its answer",
            seconds.clone(),
        );
        let metrics: Self = Self {
            mutate: PhaseMetrics::new(Phase::Mutate, &reviews, &seconds),
            validate: PhaseMetrics::new(Phase::Validate, &reviews, &seconds),
            findings: add(&mut registry, "findings", "Findings, by rule and action"),
            conflicts: add(
                &mut registry,
                "conflicts",
                "Writes to what another team has claimed",
            ),
            revision_reads: add(
                &mut registry,
                "revision_reads",
                "Reads of a loop, for a commit",
            ),
            challenges: add(
                &mut registry,
                "challenges",
                "Dry runs that asked from which address the API server calls",
            ),
            unproven: add(
                &mut registry,
                "unproven_reviews",
                "Reviews that were not recorded, because their caller was not proven",
            ),
            policy: add(
                &mut registry,
                "policy_info",
                "The digest of the policy in force",
            ),
            exception_expiry: add(
                &mut registry,
                "exception_expiry_timestamp_seconds",
                "When an Exception expires",
            ),
            exception_uses: add(
                &mut registry,
                "exception_uses",
                "Writes that were admitted with a finding that this Exception lifted",
            ),
            break_glass: add(
                &mut registry,
                "break_glass_writes",
                "Writes that only breakGlass let through",
            ),
            reloads: add(
                &mut registry,
                "reloads",
                "Reloads of the policy or certificate",
            ),
            failing: add(
                &mut registry,
                "reload_failing",
                "1 while the last good one is kept",
            ),
            expiry: add(
                &mut registry,
                "certificate_expiry_timestamp_seconds",
                "When the certificate in use expires",
            ),
            cache_stale: add(
                &mut registry,
                "cache_stale",
                "1 while the cache of --cluster cannot be relied on",
            ),
            dropped_lines: add(
                &mut registry,
                "log_dropped_lines",
                "Lines and change records that the log had no room for",
            ),
            removed: add(
                &mut registry,
                "policy_removed_documents",
                "Documents that a reload took out of the policy",
            ),
            refusals: add(
                &mut registry,
                "refusals",
                "Connections and bodies turned away, by limit",
            ),
            registry,
        };
        // Series start at zero, so that an alert on their increase sees the first.
        for what in Reloadable::VARIANTS {
            let what: &str = what.into();
            metrics.failing.get_or_create_owned(&[("what", what)]);
            metrics
                .reloads
                .get_or_create_owned(&[("what", what), ("result", "ok")]);
            metrics
                .reloads
                .get_or_create_owned(&[("what", what), ("result", "failed")]);
        }
        for kind in ["Authority", "Tenant", "Claim", "Exception", "Rule"] {
            metrics.removed.get_or_create_owned(&[("kind", kind)]);
        }
        for limit in Limit::VARIANTS {
            metrics
                .refusals
                .get_or_create_owned(&[("limit", limit.into())]);
        }
        for result in RevisionRead::VARIANTS {
            metrics
                .revision_reads
                .get_or_create_owned(&[("result", result.into())]);
        }
        for result in ChallengeResult::VARIANTS {
            metrics
                .challenges
                .get_or_create_owned(&[("result", result.into())]);
        }
        metrics
    }

    fn of(&self, phase: Phase) -> &PhaseMetrics {
        if phase == Phase::Mutate {
            &self.mutate
        } else {
            &self.validate
        }
    }

    pub fn answered(&self, phase: Phase, decision: Option<&Decision>, took: Duration) {
        let metrics = self.of(phase);
        metrics.seconds.observe(took.as_secs_f64());
        let is_allowed: bool = decision.is_none_or(|decision| decision.action() < Action::Patch);
        let verdicts: &Counter = if is_allowed {
            &metrics.allowed
        } else {
            &metrics.denied_or_patched
        };
        verdicts.inc();
        let Some(decision) = decision else { return };
        if !decision.is_dry_run && decision.action() < Action::Patch {
            self.admitted(decision);
        }
        let dry_run = if decision.is_dry_run { "true" } else { "false" };
        for (
            Parties {
                claim,
                owner,
                writer,
            },
            action,
        ) in decision.conflicts()
        {
            let labels = [
                ("claim", claim.as_str()),
                ("owner", owner),
                ("writer", writer),
                ("action", action.into_str()),
                ("dry_run", dry_run),
            ];
            self.conflicts
                .get_or_create(&labels.map(|(name, value)| (name, value.to_owned())))
                .inc();
        }
        for finding in &decision.findings {
            let labels: Labels<3> = [
                ("rule", finding.rule),
                ("action", finding.action.into_str()),
                ("dry_run", dry_run),
            ];
            self.findings.get_or_create(&labels).inc();
        }
    }

    fn admitted(&self, decision: &Decision) {
        if decision.breaks_glass() {
            self.break_glass.inc();
        }
        let lifting = decision.findings.iter().flat_map(|it| &it.exception);
        for name in BTreeSet::from_iter(lifting) {
            self.exception_uses
                .get_or_create(&[("exception", name.clone())])
                .inc();
        }
    }

    pub fn unreadable(&self, phase: Phase) {
        self.of(phase).unreadable.inc();
    }

    pub fn refused(&self, limit: Limit) {
        self.refusals
            .get_or_create(&[("limit", limit.into())])
            .inc();
    }

    pub fn read_revision(&self, result: RevisionRead) {
        self.revision_reads
            .get_or_create(&[("result", result.into())])
            .inc();
    }

    pub fn challenged(&self, result: ChallengeResult) {
        self.challenges
            .get_or_create(&[("result", result.into())])
            .inc();
    }

    pub fn set_policy(&self, policy: &Policy) {
        self.exception_expiry.clear();
        for (name, expires) in policy
            .exceptions
            .written()
            .filter_map(|it| Some((&it.name, it.expires?)))
        {
            self.exception_expiry
                .get_or_create(&[("exception", name.clone())])
                .set(expires.as_second());
        }
        // A series starts at zero, so that its increase shows the first use.
        for exception in &policy.exceptions.all {
            self.exception_uses
                .get_or_create_owned(&[("exception", exception.name.clone())]);
        }
        self.policy.clear();
        self.policy
            .get_or_create(&[("digest", policy.digest.clone())])
            .set(1);
    }

    pub fn removed(&self, kind: &'static str, count: usize) {
        self.removed
            .get_or_create(&[("kind", kind)])
            .inc_by(count as u64);
    }

    pub fn reloaded(&self, what: Reloadable, is_ok: bool) {
        let what: &str = what.into();
        self.reloads
            .get_or_create(&[
                ("what", what),
                ("result", if is_ok { "ok" } else { "failed" }),
            ])
            .inc();
        self.failing
            .get_or_create(&[("what", what)])
            .set(i64::from(!is_ok));
    }

    /// A self-managed certificate can be renewed while its CA cannot, so this leaves
    /// `reload_failing` as it is.
    pub fn renewed(&self) {
        self.reloads
            .get_or_create(&[("what", "certificate"), ("result", "ok")])
            .inc();
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .map(|()| text)
            .unwrap_or_default()
    }
}
