//! One OpenReports `Report` for each namespace. demarc prints them, and never writes one itself.

use super::json::yaml_stream;
use crate::text::non_empty;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::analysis::verdict::Verdict;
use crate::engine::{Action, Finding};
use crate::policy::Policy;
use crate::source::Diagnostic;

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
        .map(|(namespace, verdicts)| report(namespace, verdicts, errors));
    yaml_stream(documents)
}

fn report(namespace: &str, verdicts: &[&Verdict], errors: &[Diagnostic]) -> Value {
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
        "apiVersion": "openreports.io/v1alpha1",
        "kind": "Report",
        "metadata": {
            "name": "demarc",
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
