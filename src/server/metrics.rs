//! Prometheus metrics. Every label's values come from demarc or its policy, never from a request.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::engine::{Action, Conflict};
use crate::webhook::{Phase, Record};

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub struct Metrics {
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
        Self { registry, mutate, validate, findings, conflicts }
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
                ("action", action.name()),
                ("dry_run", dry_run),
            ];
            self.conflicts.get_or_create(&labels.map(|(name, value)| (name, value.to_owned()))).inc();
        }
        for finding in &record.findings {
            self.findings
                .get_or_create(&[("rule", finding.rule), ("action", finding.action.name()), ("dry_run", dry_run)])
                .inc();
        }
    }

    pub fn unreadable(&self, phase: Phase) {
        self.of(phase).unreadable.inc();
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).map(|()| text).unwrap_or_default()
    }
}
