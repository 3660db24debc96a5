use std::collections::{BTreeMap, BTreeSet};

use super::{departure, unassigned};
use crate::baseline::Survey;
use crate::engine::prelude::*;
use crate::gitops::Loop;
use crate::glob::Glob;
use crate::k8s::Kind;
use crate::mesh::{Host, ingress, route};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "zone/leftover",
        summary: "A tenant that has gone leaves nothing behind.",
        mode: Mode::Warn,
        is_enforced_only_by_name: true,
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` reports this.

| What has gone | What is reported |
|---|---|
| The Tenant | In a namespace of no zone: each mesh object, each Ingress on a tenant's host, the baseline's objects, and a loop of no team that applies mesh objects there. A route's finding names the tenants whose hosts it serves. What the platform's loop declares is no leftover, unless it is the baseline's. |
| The Namespace | A Tenant that lists it or depends on it, and a Claim or Exception that matches no other namespace. |
"#,
    check: Check::Audit(|| Box::new(Leftovers)),
};

const POLICY_TENANT: Kind = Kind {
    name: "Tenant",
    group: POLICY_CLAIM.group,
};

const CURE: &str = "Delete it, or add the namespace to a zone.";

struct Leftovers;

impl Auditor for Leftovers {
    fn visit(
        &mut self,
        cluster: &Cluster<'_>,
        stored: &StoredObject<'_>,
        findings: &[Finding],
    ) -> Option<String> {
        let (policy, id) = (cluster.policy, &stored.resource.id);
        let mut declaring = cluster.loops.declaring(id);
        if !(id.kind().is_mesh() || id.kind() == INGRESS)
            || !is_outside(policy, &id.namespace)
            || declaring.any(|one| is_platforms(policy, one))
        {
            return None;
        }
        let taken = granted_hosts(policy, stored.resource);
        if !taken.is_empty() {
            return Some(format!(
                "it is in a namespace of no zone, and still serves {}. {CURE}",
                listed(taken)
            ));
        }
        let is_named = findings
            .iter()
            .any(|it| it.rule == unassigned::RULE.spec.id);
        (id.kind().is_mesh() && !is_named && stored.resource.controller().is_none())
            .then(|| format!("it is in a namespace of no zone, and Istio still honours it. {CURE}"))
    }

    fn finish(
        &self,
        cluster: &Cluster<'_>,
        coverage: &Coverage<'_>,
        _: &[Finding],
    ) -> Vec<(ObjectId, String)> {
        let (policy, survey) = (cluster.policy, coverage.survey);
        let mut found = baseline_objects(policy, survey);
        found.extend(
            cluster
                .loops
                .all
                .iter()
                .filter_map(|it| of_loop(policy, it)),
        );
        if survey.has_read(NAMESPACE) {
            found.extend(tenants(policy, survey));
            found.extend(claims_and_exceptions(policy, survey));
        }
        found
    }
}

fn is_outside(policy: &Policy, namespace: &str) -> bool {
    !namespace.is_empty() && matches!(policy.zone(namespace), Zone::Unassigned)
}

fn is_platforms(policy: &Policy, one: &Loop) -> bool {
    let account = departure::account_of(policy, one);
    account.is_some_and(|user| policy.teams_of(&user).contains(&policy.platform))
}

/// The hosts of a route that are a tenant's, each with that tenant.
fn granted_hosts(policy: &Policy, resource: &Resource<'_>) -> BTreeSet<String> {
    let (kind, spec) = (resource.id.kind(), resource.root().peek("spec"));
    let nodes: Vec<Node<'_>> = match kind {
        INGRESS => ingress::rule_hosts(spec).collect(),
        _ => route::hosts(kind, spec).collect(),
    };
    let mut taken = BTreeSet::new();
    for written in nodes.into_iter().filter_map(Node::peek_text) {
        let host = Host::parse(written);
        for team in policy.teams() {
            let mut grants = team.tenant.iter().flat_map(|tenant| &tenant.hosts);
            if grants.any(|it| it.host.covers(&host) || host.covers(&it.host)) {
                taken.insert(format!("{} of tenant {team}", quoted(written)));
            }
        }
    }
    taken
}

fn baseline_objects(policy: &Policy, survey: &Survey) -> Vec<(ObjectId, String)> {
    let mut by_namespace: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for id in survey.bodies.keys() {
        let is_tenants = matches!(policy.zone(&id.namespace), Zone::Tenant(..));
        if is_outside(policy, &id.namespace) || (id.kind() == ROLE_BINDING && !is_tenants) {
            let names = by_namespace.entry(&id.namespace).or_default();
            names.insert(format!("{} {}", id.kind().name, id.name));
        }
    }
    let mut found = Vec::new();
    for (namespace, names) in by_namespace {
        let message = format!(
            "no Tenant has it any more, but it holds the baseline's {}. Print the baseline \
             again, and delete the Namespace or those objects.",
            listed(names)
        );
        found.push((ObjectId::new(NAMESPACE, "", namespace), message));
    }
    found
}

fn of_loop(policy: &Policy, one: &Loop) -> Option<(ObjectId, String)> {
    let account = departure::account_of(policy, one)?;
    let objects = one.inventory.iter().flatten();
    let outside = objects.filter(|id| id.kind().is_mesh() && is_outside(policy, &id.namespace));
    let namespaces = BTreeSet::from_iter(outside.map(|id| &id.namespace));
    if namespaces.is_empty() || !policy.teams_of(&account).is_empty() {
        return None;
    }
    let message = format!(
        "its account {} is of no team, and it applies mesh objects in {}, of no zone. It may \
         still prune them. Delete it, or add its Tenant.",
        quoted(&account),
        listed(namespaces)
    );
    Some((one.id.clone()?, message))
}

fn is_absent(survey: &Survey, namespace: &Glob) -> bool {
    namespace.is_literal() && !survey.namespaces.contains_key(namespace.as_str())
}

fn tenants(policy: &Policy, survey: &Survey) -> Vec<(ObjectId, String)> {
    let mut found = Vec::new();
    for team in policy.teams() {
        let Some(tenant) = &team.tenant else {
            continue;
        };
        let id = ObjectId::new(POLICY_TENANT, "", &team.name);
        let absent = Vec::from_iter(tenant.namespaces.iter().filter(|it| is_absent(survey, it)));
        if !absent.is_empty() {
            let message = format!(
                "the cluster has no namespace {}, so no loop can apply the baseline there. If \
                 the team has left, remove that from the policy. Until then, print the baseline \
                 with `--cluster`.",
                listed(absent)
            );
            found.push((id.clone(), message));
        }
        for (namespace, service) in &tenant.dependencies {
            if !survey.namespaces.contains_key(namespace) {
                let message = format!(
                    "its dependency {namespace}/{service} is in a namespace that the cluster \
                     lacks. Remove it, if that has gone for good."
                );
                found.push((id.clone(), message));
            }
        }
    }
    found
}

fn claims_and_exceptions(policy: &Policy, survey: &Survey) -> Vec<(ObjectId, String)> {
    let claims = policy.claims.documents.iter();
    let claims = claims.map(|it| (POLICY_CLAIM, &it.name, &it.objects));
    let exceptions = policy.exceptions.written();
    let exceptions = exceptions.map(|it| (POLICY_EXCEPTION, &it.name, &it.objects));
    let mut found = Vec::new();
    for (kind, name, objects) in claims.chain(exceptions) {
        let namespaces = objects.only_namespaces();
        if !namespaces.is_empty() && namespaces.iter().all(|it| is_absent(survey, it)) {
            let message = format!(
                "it matches only in {}, which the cluster lacks. Remove it, or it will hold for \
                 whoever next has that name.",
                listed(namespaces)
            );
            found.push((ObjectId::new(kind, "", name), message));
        }
    }
    found
}
