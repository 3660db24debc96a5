use std::collections::BTreeSet;

use crate::baseline::survey::{Binding, Grantee, Right};
use crate::engine::prelude::*;
use crate::policy::TeamId;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/rbac",
        summary: "RBAC gives no tenant a way round a review or the baseline.",
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` and `demarc doctor` report this. They read every RoleBinding and ClusterRoleBinding whose subject acts
as a tenant and as no Authority, or is a group that holds every service account.

| Where | A tenant may not |
|---|---|
| In any namespace | Create bare Pods, or write a pod's status or binding; write EndpointSlices, Endpoints, NetworkPolicies or ResourceQuotas; `bind` or `escalate` a role. |
| Outside its namespaces | Read or write Secrets; write ConfigMaps, Deployments or RoleBindings; enter a pod; get a token for a service account, or impersonate one. |
| In the cluster | Write webhook configurations or ClusterRoleBindings; impersonate a user or a group. |

Kubernetes' own `edit` and `admin` roles grant some of these. The baseline's Role `demarc-tenant` grants none. A rule with
`resourceNames` counts only if one of them starts with `demarc`.

A glob such as `baseline/*` raises this rule to `warn` at most, so name it to enforce it.
"#,
    check: Check::Audit(|| Box::new(Bindings)),
};

/// How far a binding reaches, from a tenant's point of view.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    /// One of the tenant's namespaces.
    Home,
    /// A namespace that is not the tenant's.
    Abroad,
    /// Every namespace, and the objects that are in none.
    Cluster,
}

/// A right that no tenant should have.
struct Danger {
    /// The least extent at which it does harm.
    from: Extent,
    action: &'static str,
    verbs: &'static [&'static str],
    resources: &'static [&'static str],
}

const WRITE: &[&str] = &["create", "update", "patch", "delete", "deletecollection"];

const DANGERS: [Danger; 11] = [
    Danger {
        from: Extent::Cluster,
        action: "switch webhooks off",
        verbs: WRITE,
        resources: &[
            "mutatingwebhookconfigurations.admissionregistration.k8s.io",
            "validatingwebhookconfigurations.admissionregistration.k8s.io",
        ],
    },
    Danger {
        from: Extent::Cluster,
        action: "impersonate any user",
        verbs: &["impersonate"],
        resources: &["users", "groups"],
    },
    Danger {
        from: Extent::Abroad,
        action: "act as another team's account",
        verbs: &["impersonate"],
        resources: &["serviceaccounts"],
    },
    Danger {
        from: Extent::Abroad,
        action: "act as another team's account",
        verbs: &["create"],
        resources: &["serviceaccounts/token", "pods/exec", "pods/attach"],
    },
    Danger {
        from: Extent::Abroad,
        action: "read another team's Secrets",
        verbs: &["get", "list", "watch"],
        resources: &["secrets"],
    },
    Danger {
        from: Extent::Abroad,
        action: "write another team's objects",
        verbs: WRITE,
        resources: &[
            "secrets",
            "configmaps",
            "deployments.apps",
            "rolebindings.rbac.authorization.k8s.io",
            "clusterrolebindings.rbac.authorization.k8s.io",
        ],
    },
    Danger {
        from: Extent::Home,
        action: "create bare Pods",
        verbs: &["create"],
        resources: &["pods"],
    },
    Danger {
        from: Extent::Home,
        action: "set a pod's address or node",
        verbs: &["create", "update", "patch"],
        resources: &["pods/status", "pods/binding"],
    },
    Danger {
        from: Extent::Home,
        action: "write EndpointSlices or Endpoints",
        verbs: &["create", "update", "patch"],
        resources: &["endpointslices.discovery.k8s.io", "endpoints"],
    },
    Danger {
        from: Extent::Home,
        action: "undo NetworkPolicies or quotas",
        verbs: WRITE,
        resources: &["networkpolicies.networking.k8s.io", "resourcequotas"],
    },
    Danger {
        from: Extent::Home,
        action: "grant itself more",
        verbs: &["bind", "escalate"],
        resources: &[
            "roles.rbac.authorization.k8s.io",
            "clusterroles.rbac.authorization.k8s.io",
        ],
    },
];

/// The groups that hold the service accounts of every tenant.
const EVERYONE: [&str; 2] = ["system:authenticated", "system:serviceaccounts"];

struct Bindings;

impl Auditor for Bindings {
    fn is_enforced_only_by_name(&self) -> bool {
        true
    }

    fn finish(
        &self,
        cluster: &Cluster<'_>,
        coverage: &Coverage<'_>,
        _: &[Finding],
    ) -> Vec<(ObjectId, String)> {
        let rights = &coverage.survey.rights;
        let mut found = Vec::new();
        for binding in &rights.bindings {
            let message = check(cluster.policy, binding, rights.of(binding));
            found.extend(message.map(|message| (binding.id.clone(), message)));
        }
        found
    }
}

fn check(policy: &Policy, binding: &Binding, rights: &[Right]) -> Option<String> {
    let mut holders = BTreeSet::new();
    let mut actions = Vec::new();
    for grantee in &binding.grantees {
        let Some((holder, extent)) = holder(policy, binding, grantee) else {
            continue;
        };
        for danger in DANGERS.iter().filter(|danger| danger.from <= extent) {
            if rights.iter().any(|right| danger.is_in(right)) {
                holders.insert(holder.clone());
                if !actions.contains(&danger.action) {
                    actions.push(danger.action);
                }
            }
        }
    }
    (!actions.is_empty()).then(|| {
        format!(
            "through {}, it lets {} {}. Bind the baseline's Role in the tenant's namespaces \
             instead.",
            binding.role,
            listed(holders),
            actions.join(", ")
        )
    })
}

/// The words for a grantee that acts as tenants only, and how far the binding takes it.
fn holder(policy: &Policy, binding: &Binding, grantee: &Grantee) -> Option<(String, Extent)> {
    let (name, teams) = match grantee {
        Grantee::Group(group) if EVERYONE.contains(&group.as_str()) => {
            let holder = format!("{} (every tenant)", quoted(group));
            return Some((holder, extent(policy, binding, &[])));
        }
        Grantee::Group(group) => (group, teams_of_group(policy, group)),
        Grantee::User(user) => (user, policy.teams_of(user)),
    };
    if teams.is_empty() || teams.iter().any(|id| policy.team(*id).tenant.is_none()) {
        return None;
    }
    let names = listed(teams.iter().map(|id| &policy.team(*id).name));
    let holder = format!("{} (of {names})", quoted(name));
    Some((holder, extent(policy, binding, &teams)))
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

impl Danger {
    fn is_in(&self, right: &Right) -> bool {
        let names = &right.names;
        let is_wide = names.is_empty() || names.iter().any(|name| name.starts_with("demarc"));
        is_wide && self.resources.iter().any(|it| right.allows(self.verbs, it))
    }
}
