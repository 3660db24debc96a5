mod dangers;

use std::collections::BTreeSet;

use self::dangers::{Extent, Holding};
use crate::baseline::survey::{Binding, Grantee, Right};
use crate::baseline::{Plan, Survey};
use crate::engine::prelude::*;
use crate::k8s::Kind;
use crate::policy::TeamId;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/rbac",
        summary: "RBAC gives no tenant a way round a review or the baseline.",
        is_enforced_only_by_name: true,
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` and `demarc doctor` report this. They read every RoleBinding and ClusterRoleBinding whose subject acts
as a tenant and as no Authority, or is a group that holds every service account. A person or group of no team that is bound
in a tenant's namespace counts as that tenant, unless it is under `breakGlass`.

| Where | A tenant may not |
|---|---|
| In any namespace | Create bare Pods, or write a pod's status or binding; write EndpointSlices, Endpoints, NetworkPolicies or ResourceQuotas; `bind` or `escalate` a role; write cert-manager's requests, orders or challenges, or TargetGroupBindings. |
| Where another team has a Claim | Evict Pods whose lifecycle is claimed, or use `scale` in the API group of a claimed custom kind. |
| Outside its namespaces | Write anything but mesh kinds, Namespaces and Events; read Secrets; evict, enter or connect to a pod; get a token for another team's service account, or impersonate one. |
| In the cluster | Write webhook configurations or CRDs; call a kubelet; impersonate a user or a group that is not its own. |

The platform zone, `kube-system` and demarc's own namespace are outside every tenant's. So this covers the policy, the platform's
tokens, and a ConfigMap that a shared Gateway names in `parametersRef`.

Kubernetes' own `edit` and `admin` roles grant some of these. The baseline's Role `demarc-tenant` grants none. In the first
row, a rule with `resourceNames` counts only if one of them starts with `demarc`.

If a loop applies kinds through the binding that the baseline's Role lacks, the finding names them. Settle those before you
take the binding away, or the loop fails.

A glob such as `baseline/*` raises this rule to `warn` at most, so name it to enforce it.
"#,
    check: Check::Audit(|| Box::new(Bindings)),
};

/// The groups that hold the service accounts of every tenant.
const EVERYONE: [&str; 2] = ["system:authenticated", "system:serviceaccounts"];

struct Bindings;

impl Auditor for Bindings {
    fn finish(
        &self,
        cluster: &Cluster<'_>,
        coverage: &Coverage<'_>,
        _: &[Finding],
    ) -> Vec<(ObjectId, String)> {
        let survey = coverage.survey;
        let plan = survey.plan(cluster.policy);
        let mut found = Vec::new();
        for binding in &survey.rights.bindings {
            let message = check(&plan, survey, binding);
            found.extend(message.map(|message| (binding.id.clone(), message)));
        }
        found
    }
}

fn check(plan: &Plan<'_>, survey: &Survey, binding: &Binding) -> Option<String> {
    let (policy, rights) = (plan.policy, survey.rights.of(binding));
    let mut holders = BTreeSet::new();
    let mut actions = Vec::new();
    for grantee in &binding.grantees {
        let Some((holder, teams)) =
            holder(policy, grantee).or_else(|| guest(policy, binding, grantee))
        else {
            continue;
        };
        let holding = Holding {
            policy,
            teams: &teams,
            namespace: &binding.id.namespace,
            extent: extent(policy, binding, &teams),
        };
        for action in holding.dangers(rights) {
            holders.insert(holder.clone());
            if !actions.contains(&action) {
                actions.push(action);
            }
        }
    }
    if actions.is_empty() {
        return None;
    }
    let mut message = format!(
        "through {}, it lets {} {}. {}",
        binding.role,
        listed(holders),
        actions.join(", "),
        cure(plan, survey, binding)
    );
    let others = survey.authorities_with(plan, binding);
    if !others.is_empty() {
        message += &format!(
            " Keep this binding for {}, and take only the tenants out of it.",
            listed(others)
        );
    }
    Some(message)
}

/// How to do without the binding, so that no loop fails.
fn cure(plan: &Plan<'_>, survey: &Survey, binding: &Binding) -> String {
    let mut loops = Vec::new();
    let (mut to_move, mut to_grant) = (BTreeSet::new(), BTreeSet::new());
    for (id, needs) in survey.relying_on(plan, binding) {
        loops.push(id);
        for (namespace, kind) in needs {
            if is_safe_to_grant(plan, namespace, kind) {
                to_grant.insert(kind.to_string());
            } else {
                to_move.insert(kind.to_string());
            }
        }
    }
    if loops.is_empty() {
        return "Bind the baseline's Role in the tenant's namespaces instead.".to_owned();
    }
    // Every kind is named, since one that is left out would stop the loop.
    let mut steps = Vec::new();
    if !to_move.is_empty() {
        steps.push(format!(
            "move each {} to the platform's repository, with pruning turned off for it",
            Vec::from_iter(to_move).join(", ")
        ));
    }
    if !to_grant.is_empty() {
        let kinds = Vec::from_iter(to_grant).join(", ");
        steps.push(format!("give the loop a further Role for {kinds}"));
    }
    format!(
        "With the baseline's Role alone, {} would fail. First {}, and then bind the baseline's \
         Role instead.",
        listed(loops),
        steps.join(", and ")
    )
}

/// Whether a tenant could have a Role for this kind, and this rule would not report it.
fn is_safe_to_grant(plan: &Plan<'_>, namespace: &str, kind: Kind<'_>) -> bool {
    let Some(scope) = plan.scopes.get(namespace) else {
        return false;
    };
    let holding = Holding {
        policy: plan.policy,
        teams: &[scope.team.id],
        namespace,
        extent: Extent::Home,
    };
    let rights = [Right::to_apply(kind)];
    kind != NAMESPACE && holding.dangers(&rights).is_empty()
}

/// The words for a grantee that acts as tenants only, and those tenants.
fn holder(policy: &Policy, grantee: &Grantee) -> Option<(String, Vec<TeamId>)> {
    let (name, teams) = match grantee {
        Grantee::Group(group) if EVERYONE.contains(&group.as_str()) => {
            let holder = format!("{} (every tenant)", quoted(group));
            return Some((holder, Vec::new()));
        }
        Grantee::Group(group) => (group, teams_of_group(policy, group)),
        Grantee::User(user) => (user, policy.teams_of(user)),
    };
    if teams.is_empty() || policy.has_authority(&teams) {
        return None;
    }
    let names = listed(teams.iter().map(|id| &policy.team(*id).name));
    let holder = format!("{} (of {names})", quoted(name));
    Some((holder, teams))
}

/// The same for a person or group of no team, who is taken for the tenant that has the binding.
fn guest(policy: &Policy, binding: &Binding, grantee: &Grantee) -> Option<(String, Vec<TeamId>)> {
    let Zone::Tenant(team, _) = policy.zone(&binding.id.namespace) else {
        return None;
    };
    let (name, user, groups) = match grantee {
        Grantee::User(user) => (user, user.as_str(), Vec::new()),
        Grantee::Group(group) => (group, "", vec![group.as_str()]),
    };
    let is_known = name.starts_with("system:")
        || !policy.identify(user, &groups).teams.is_empty()
        || policy
            .break_glass
            .iter()
            .any(|it| it.matches(user, &groups));
    (!is_known).then(|| (format!("{} (of no team)", quoted(name)), vec![team.id]))
}

fn teams_of_group(policy: &Policy, group: &str) -> Vec<TeamId> {
    let mut teams = policy.identify("", &[group]).teams;
    if let Some(namespace) = group.strip_prefix("system:serviceaccounts:")
        && let Zone::Tenant(team, _) = policy.zone(namespace)
        && !teams.contains(&team.id)
    {
        teams.push(team.id);
    }
    teams
}

fn extent(policy: &Policy, binding: &Binding, teams: &[TeamId]) -> Extent {
    match policy.zone(&binding.id.namespace) {
        _ if binding.id.kind() == CLUSTER_ROLE_BINDING => Extent::Cluster,
        Zone::Tenant(team, _) if teams.contains(&team.id) => Extent::Home,
        _ => Extent::Abroad,
    }
}
