//! The exporter's series. A metric whose labels hold names has a fixed cap, and the totals beside
//! it are always whole.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use prometheus_client::encoding::text::{encode, encode_registry};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::analysis::drift::report::{Mesh, ProxyStatus, Report, Status};
use crate::analysis::verdict::Verdict;
use crate::engine::Action;
use crate::server::metrics;
use crate::text::{clipped, one_line};

const MAX_OBJECTS: usize = 500;
const MAX_LOOPS: usize = 500;
const MAX_PROXIES: usize = 200;
const MAX_REPLICAS: usize = 50;
const MAX_TENANT_FINDINGS: usize = 500;
const MAX_VALUE_LENGTH: usize = 400;

type Gauges = Family<Vec<(&'static str, String)>, Gauge>;
type LabelNames<const N: usize> = [&'static str; N];
/// The values of a series' labels, and its number.
type Sample<const N: usize> = ([String; N], usize);

/// The series of one round, ready to be served.
#[derive(Default)]
pub struct Series {
    text: String,
    /// By metric, how many were past its cap.
    omitted: Vec<(String, usize)>,
}

impl Series {
    pub fn of_drift(report: &Report) -> Self {
        let mut series = Self::default();
        series.totals(
            "drift_objects",
            "Mesh objects, by status",
            report.objects.iter().map(|it| it.status),
        );
        let drifted = in_turn(
            report.objects.iter().filter(|it| it.status.is_drift()),
            |it| ((), &it.tenant),
        );
        let drifted = drifted.into_iter().map(|it| {
            let authority = it.authority.clone().unwrap_or_default();
            (
                [
                    it.tenant.clone(),
                    it.id.to_string(),
                    it.status.to_string(),
                    authority,
                ],
                1,
            )
        });
        let labels = ["tenant", "object", "status", "authority"];
        series.capped(
            "drift_object_info",
            "An object that has drifted",
            labels,
            MAX_OBJECTS,
            drifted,
        );

        series.totals(
            "drift_loops",
            "Loops, by status",
            report.loops.iter().map(|it| it.status),
        );
        let loops = report.loops.iter();
        let loops = loops.map(|it| {
            (
                [
                    it.label.clone(),
                    it.applied.clone().unwrap_or_default(),
                    it.status.to_string(),
                ],
                1,
            )
        });
        let labels = ["loop", "revision", "status"];
        series.capped(
            "drift_loop_info",
            "The revision that a loop has applied",
            labels,
            MAX_LOOPS,
            loops,
        );

        if let Some(Mesh {
            replicas, proxies, ..
        }) = &report.mesh
        {
            series.totals(
                "drift_replicas",
                "Replicas of istiod, by status",
                replicas.iter().map(|it| it.status),
            );
            let replicas = replicas
                .iter()
                .map(|it| ([it.replica.clone(), it.status.to_string()], 1));
            series.capped(
                "drift_replica_info",
                "A replica of istiod",
                ["replica", "status"],
                MAX_REPLICAS,
                replicas,
            );

            series.totals(
                "drift_proxies",
                "Proxies, by inferred status",
                proxies.iter().map(|it| it.status),
            );
            let late = in_turn(
                proxies
                    .iter()
                    .filter(|it| it.status != ProxyStatus::Converged),
                |it| (it.status, &it.tenant),
            );
            let late = late.into_iter().map(|it| {
                (
                    [it.tenant.clone(), it.proxy.clone(), it.status.to_string()],
                    1,
                )
            });
            let labels = ["tenant", "proxy", "status"];
            series.capped(
                "drift_proxy_info",
                "A proxy that has not converged",
                labels,
                MAX_PROXIES,
                late,
            );
        }
        series
    }

    pub fn of_audit(verdicts: &[Verdict]) -> Self {
        let mut series = Self::default();
        let mut by_rule = BTreeMap::new();
        let mut by_tenant = BTreeMap::new();
        for verdict in verdicts {
            for finding in verdict.findings.iter().map(|it| &it.finding) {
                *by_rule.entry((finding.action, finding.rule)).or_default() += 1;
                *by_tenant
                    .entry((
                        finding.action,
                        verdict.tenant.as_deref().unwrap_or_default(),
                    ))
                    .or_default() += 1;
            }
        }
        // The gravest action comes first.
        let row = |((action, name), count): ((Action, &str), usize)| {
            ([name, action.into_str()].map(String::from), count)
        };
        let [by_rule, by_tenant] =
            [by_rule, by_tenant].map(|counts| counts.into_iter().rev().map(row));
        series.add(
            "audit_findings",
            "The audit's findings, by rule",
            ["rule", "action"],
            by_rule,
        );
        let help: &str = "The audit's findings, by tenant";
        series.capped(
            "audit_tenant_findings",
            help,
            ["tenant", "action"],
            MAX_TENANT_FINDINGS,
            by_tenant,
        );
        series
    }

    fn add<const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        labels: LabelNames<N>,
        samples: impl Iterator<Item = Sample<N>>,
    ) {
        let mut registry: Registry = Registry::with_prefix("demarc");
        let gauges: Gauges = metrics::add(&mut registry, name, help);
        samples.for_each(|(values, number)| {
            set(
                &gauges,
                labels,
                values.each_ref().map(String::as_str),
                number,
            )
        });
        // Writing to a String cannot fail.
        let _ = encode_registry(&mut self.text, &registry);
    }

    fn totals<S: Status>(&mut self, name: &str, help: &str, all: impl Iterator<Item = S> + Clone) {
        self.add(
            name,
            help,
            ["status"],
            S::tally(all).map(|(status, count)| ([status.to_string()], count)),
        );
    }

    fn capped<const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        labels: LabelNames<N>,
        limit: usize,
        samples: impl ExactSizeIterator<Item = Sample<N>>,
    ) {
        self.omitted.push((
            format!("demarc_{name}"),
            samples.len().saturating_sub(limit),
        ));
        self.add(name, help, labels, samples.take(limit));
    }
}

/// Sorts by rank, with tenants taking turns within a rank, so that none can crowd the others out at
/// a cap.
fn in_turn<'a, T, Rank: Copy + Ord>(
    all: impl Iterator<Item = &'a T>,
    key: impl Fn(&'a T) -> (Rank, &'a String),
) -> Vec<&'a T> {
    let mut turns: HashMap<&String, usize> = HashMap::new();
    let mut numbered = Vec::new();
    for item in all {
        let (rank, tenant) = key(item);
        let turn = turns.entry(tenant).or_default();
        numbered.push(((rank, *turn), item));
        *turn += 1;
    }
    numbered.sort_by_key(|(order, _)| *order);
    numbered.into_iter().map(|(_, item)| item).collect()
}

fn set<const N: usize>(gauges: &Gauges, names: LabelNames<N>, values: [&str; N], number: usize) {
    let values = values.map(|value| clipped(&one_line(value), MAX_VALUE_LENGTH).into_owned());
    gauges
        .get_or_create(&names.into_iter().zip(values).collect())
        .set(number.try_into().unwrap_or(i64::MAX));
}

/// The series about the exporter itself, which outlast a round.
pub struct Health {
    registry: Registry,
    errors: Gauges,
    last_success: Gauges,
    omitted: Gauges,
}

impl Health {
    pub fn new() -> Self {
        let mut registry: Registry = Registry::with_prefix("demarc_export");
        let mut add =
            |name: &str, help: &str| -> Gauges { metrics::add(&mut registry, name, help) };
        let errors: Gauges = add("errors", "What could not be read in the last round");
        let last_success: Gauges = add(
            "last_success_timestamp_seconds",
            "When a round last ended with no error",
        );
        let omitted: Gauges = add("omitted_series", "Series left out at a metric's cap");
        for part in ["drift", "audit"] {
            set(&errors, ["part"], [part], 0);
            set(&last_success, ["part"], [part], 0);
        }
        Self {
            registry,
            errors,
            last_success,
            omitted,
        }
    }

    pub fn set_errors(&self, part: &str, count: usize) {
        set(&self.errors, ["part"], [part], count);
    }

    pub fn ended(&self, part: &str, errors: usize, series: &Series) {
        self.set_errors(part, errors);
        series
            .omitted
            .iter()
            .for_each(|(metric, count)| set(&self.omitted, ["metric"], [metric], *count));
        if errors == 0 {
            set(
                &self.last_success,
                ["part"],
                [part],
                Timestamp::now().as_second().try_into().unwrap_or_default(),
            );
        }
    }

    /// The whole reply to a scrape.
    pub fn encode<'s>(&self, parts: impl Iterator<Item = &'s Series>) -> String {
        let mut text: String = parts.map(|part| part.text.as_str()).collect();
        encode(&mut text, &self.registry)
            .map(|()| text)
            .unwrap_or_default()
    }
}
