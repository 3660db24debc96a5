//! Prometheus metrics. Every label's values come from demarc or its policy, never from a request.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::admission::{Phase, Record};
use crate::engine::{Action, Conflict};

type Labels<const N: usize> = [(&'static str, &'static str); N];

/// Why a connection or a body was turned away.
#[derive(Clone, Copy)]
pub enum Limit {
    BodySize,
    Memory,
    ReadTime,
    Connections,
    /// It failed, or the client's certificate was not accepted.
    Handshake,
    HandshakeTime,
}

impl Limit {
    const ALL: [Self; 6] =
        [Self::BodySize, Self::Memory, Self::ReadTime, Self::Connections, Self::Handshake, Self::HandshakeTime];

    fn labels(self) -> Labels<1> {
        let name = match self {
            Self::BodySize => "body_size",
            Self::Memory => "memory",
            Self::ReadTime => "read_time",
            Self::Connections => "connections",
            Self::Handshake => "handshake",
            Self::HandshakeTime => "handshake_time",
        };
        [("limit", name)]
    }
}

/// The state of the server itself.
#[derive(Default)]
struct Health {
    policy: Family<[(&'static str, String); 1], Gauge>,
    reloads: Family<Labels<2>, Counter>,
    failing: Family<Labels<1>, Gauge>,
    certificate_expiry: Gauge,
    cache_stale: Gauge,
    refusals: Family<Labels<1>, Counter>,
    revision_reads: Family<Labels<1>, Counter>,
}

impl Health {
    /// Series start at zero, so that an alert on their increase sees the first.
    fn register(registry: &mut Registry) -> Self {
        let health = Self::default();
        for what in ["policy", "certificate"] {
            health.failing.get_or_create_owned(&[("what", what)]);
            ["ok", "failed"]
                .iter()
                .for_each(|result| drop(health.reloads.get_or_create_owned(&[("what", what), ("result", result)])));
        }
        Limit::ALL.iter().for_each(|limit| drop(health.refusals.get_or_create_owned(&limit.labels())));
        for result in ["ok", "unconfirmed", "failed"] {
            health.revision_reads.get_or_create_owned(&[("result", result)]);
        }
        registry.register("revision_reads", "Reads of a Kustomization, for a commit", health.revision_reads.clone());
        registry.register("policy_info", "The digest of the policy in force", health.policy.clone());
        registry.register("reloads", "Reloads of the policy or certificate", health.reloads.clone());
        registry.register("reload_failing", "1 while the last good one is kept", health.failing.clone());
        registry.register(
            "certificate_expiry_timestamp_seconds",
            "When the certificate in use expires",
            health.certificate_expiry.clone(),
        );
        registry.register(
            "cache_stale",
            "1 while the cache of --cluster cannot be relied on",
            health.cache_stale.clone(),
        );
        registry.register("refusals", "Connections and bodies turned away, by limit", health.refusals.clone());
        health
    }
}

pub struct Metrics {
    health: Health,
    registry: Registry,
    mutate: PhaseMetrics,
    validate: PhaseMetrics,
    findings: Family<Labels<3>, Counter>,
    conflicts: Family<[(&'static str, String); 5], Counter>,
}

/// Held directly, so that a review with no finding looks nothing up.
struct PhaseMetrics {
    allowed: Counter,
    refused_or_patched: Counter,
    unreadable: Counter,
    seconds: Histogram,
}

impl Metrics {
    pub fn new() -> Self {
        let reviews = Family::<Labels<2>, Counter>::default();
        let seconds = Family::<Labels<1>, Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.000_025, 4.0, 9))
        });
        let (findings, conflicts) = (Family::default(), Family::default());
        let build = Family::<Labels<1>, Gauge>::default();
        build.get_or_create(&[("version", env!("CARGO_PKG_VERSION"))]).set(1);
        let of = |phase: Phase, otherwise: &'static str| {
            let count =
                |verdict: &'static str| reviews.get_or_create_owned(&[("webhook", phase.name()), ("verdict", verdict)]);
            PhaseMetrics {
                allowed: count("allowed"),
                refused_or_patched: count(otherwise),
                unreadable: count("unreadable"),
                seconds: seconds.get_or_create_owned(&[("webhook", phase.name())]),
            }
        };
        let (mutate, validate) = (of(Phase::Mutate, "patched"), of(Phase::Validate, "denied"));
        let mut registry = Registry::with_prefix("demarc");
        registry.register("build_info", "The running version", build);
        registry.register("reviews", "Reviews, by webhook and verdict", reviews);
        registry.register("review_duration_seconds", "Time from a review's last byte to its answer", seconds);
        registry.register("findings", "Findings, by rule and action", findings.clone());
        registry.register("conflicts", "Writes to what another team has claimed", conflicts.clone());
        Self { health: Health::register(&mut registry), registry, mutate, validate, findings, conflicts }
    }

    fn of(&self, phase: Phase) -> &PhaseMetrics {
        if phase == Phase::Mutate { &self.mutate } else { &self.validate }
    }

    pub fn answered(&self, phase: Phase, record: Option<&Record>, took: Duration) {
        let metrics = self.of(phase);
        metrics.seconds.observe(took.as_secs_f64());
        if record.is_some_and(|record| record.action() >= Action::Patch) {
            &metrics.refused_or_patched
        } else {
            &metrics.allowed
        }
        .inc();
        let Some(record) = record else { return };
        let dry_run = if record.is_dry_run { "true" } else { "false" };
        for (Conflict { claim, owner, writer }, action) in record.conflicts() {
            let labels = [
                ("claim", claim.as_str()),
                ("owner", owner),
                ("writer", writer),
                ("action", action.into_str()),
                ("dry_run", dry_run),
            ];
            self.conflicts.get_or_create(&labels.map(|(name, value)| (name, value.to_owned()))).inc();
        }
        for finding in &record.findings {
            self.findings
                .get_or_create(&[("rule", finding.rule), ("action", finding.action.into_str()), ("dry_run", dry_run)])
                .inc();
        }
    }

    pub fn unreadable(&self, phase: Phase) {
        self.of(phase).unreadable.inc();
    }

    pub fn refused(&self, limit: Limit) {
        self.health.refusals.get_or_create(&limit.labels()).inc();
    }

    pub fn read_revision(&self, result: &'static str) {
        self.health.revision_reads.get_or_create(&[("result", result)]).inc();
    }

    pub fn set_policy(&self, digest: &str) {
        self.health.policy.clear();
        self.health.policy.get_or_create(&[("digest", digest.to_owned())]).set(1);
    }

    pub fn set_cache_stale(&self, is_stale: bool) {
        self.health.cache_stale.set(is_stale.into());
    }

    pub fn set_certificate_expiry(&self, expiry: jiff::Timestamp) {
        self.health.certificate_expiry.set(expiry.as_second());
    }

    pub fn reloaded(&self, what: &'static str, is_ok: bool) {
        self.health.reloads.get_or_create(&[("what", what), ("result", if is_ok { "ok" } else { "failed" })]).inc();
        self.health.failing.get_or_create(&[("what", what)]).set(i64::from(!is_ok));
    }

    /// A self-managed certificate can be renewed while its CA cannot, so this leaves `reload_failing` as it is.
    pub fn renewed(&self) {
        self.health.reloads.get_or_create(&[("what", "certificate"), ("result", "ok")]).inc();
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).map(|()| text).unwrap_or_default()
    }
}
