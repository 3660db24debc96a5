//! One OpenReports `Report` for each namespace. `audit` prints them, and the exporter keeps
//! those of the tenants.

use super::json::yaml_stream;
use super::words::grants;
use crate::text::non_empty;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::analysis::tenant::TenantSummary;
use crate::analysis::verdict::Verdict;
use crate::engine::{Action, Finding};
use crate::policy::Policy;
use crate::source::Diagnostic;

pub const API_VERSION: &str = "openreports.io/v1alpha1";
/// The name of the Report that the exporter keeps. It leaves alone what `audit` has printed.
pub const TENANT_REPORT: &str = "demarc-tenant";

/// Small enough for the annotation in which `kubectl apply` keeps a copy. The summary still counts
/// everything.
const MAX_RESULT_BYTES: usize = 200 << 10;

fn result_of(finding: &Finding) -> &'static str {
    match finding.action {
        Action::Deny => "fail",
        _ if finding.exception.is_some() => "skip",
        _ => "warn",
    }
}

pub fn render(
    policy: &Policy,
    verdicts: &[Verdict],
    errors: &[Diagnostic],
) -> anyhow::Result<String> {
    let mut by_namespace: BTreeMap<&str, Vec<&Verdict>> = BTreeMap::new();
    for verdict in verdicts {
        // Cluster-scoped objects are the platform's, so they are reported in the root namespace.
        let namespace = non_empty(&verdict.id.namespace).unwrap_or(&policy.root_namespace);
        by_namespace.entry(namespace).or_default().push(verdict);
    }
    let documents = by_namespace
        .iter()
        .map(|(namespace, verdicts)| report("demarc", namespace, verdicts, errors));
    yaml_stream(documents)
}

/// The Report of one of a tenant's namespaces. Its first result has the tenant's grants.
pub fn of_tenant(
    summary: &TenantSummary<'_>,
    namespace: &str,
    verdicts: &[Verdict],
    is_complete: bool,
) -> Value {
    let platform = summary.audience.policy.platform();
    // The audit's own errors may name other teams.
    let error = (!is_complete).then(|| {
        let message = format!(
            "A part of the cluster could not be read, so findings may be missing. Ask {platform}."
        );
        Diagnostic::error(message, None)
    });
    let mut report = report(
        TENANT_REPORT,
        namespace,
        &Vec::from_iter(verdicts),
        error.as_slice(),
    );
    let granted = json!({
        "source": "demarc",
        "policy": "grants",
        "result": "pass",
        "message": format!("What tenant {} is granted. For more, ask {platform}.", summary.team.name),
        "properties": BTreeMap::from(grants(summary.tenant, &summary.subjects)),
    });
    if let Some(Value::Array(results)) = report.get_mut("results") {
        results.insert(0, granted);
    }
    if let Value::Object(fields) = &mut report {
        let scope = json!({"apiVersion": "v1", "kind": "Namespace", "name": namespace});
        fields.insert("scope".to_owned(), scope);
    }
    report
}

fn report(name: &str, namespace: &str, verdicts: &[&Verdict], errors: &[Diagnostic]) -> Value {
    let mut findings: Vec<(&Verdict, &Finding)> = verdicts
        .iter()
        .flat_map(|it| it.findings().map(|finding| (*it, finding)))
        .collect();
    findings.sort_by_key(|(_, finding)| std::cmp::Reverse(finding.action));
    let failures = errors.iter().map(|error| {
        json!({
            "source": "demarc",
            "policy": "audit",
            "result": "error",
            "message": error.message,
        })
    });
    let results = findings.iter().map(|(verdict, finding)| {
        let target = verdict.id.target();
        json!({
            "source": "demarc",
            "policy": finding.rule,
            "category": finding.rule.split('/').next(),
            "result": result_of(finding),
            "message": finding.message,
            "resources": [{
                "kind": target.kind.name,
                "namespace": verdict.id.namespace,
                "name": target.name,
                "fieldPath": finding.path.to_string(),
            }],
        })
    });
    let mut size = 0;
    let fits = |result: &Value| {
        size += result.to_string().len();
        size <= MAX_RESULT_BYTES
    };
    let results: Vec<Value> = failures.chain(results).take_while(fits).collect();
    let count = |result: &str| {
        findings
            .iter()
            .filter(|(_, finding)| result_of(finding) == result)
            .count()
    };
    let passed = verdicts
        .iter()
        .filter(|verdict| verdict.findings.is_empty())
        .count();
    let left_out = errors.len() + findings.len() - results.len();
    json!({
        "apiVersion": API_VERSION,
        "kind": "Report",
        "metadata": {
            "name": name,
            "namespace": namespace,
            "labels": {"app.kubernetes.io/managed-by": "demarc"},
            "annotations": {"demarc.dev/results-left-out": left_out.to_string()},
        },
        "source": "demarc",
        "summary": {
            "pass": passed,
            "fail": count("fail"),
            "warn": count("warn"),
            "skip": count("skip"),
            "error": errors.len(),
        },
        "results": results,
    })
}
