//! The rights that no tenant should have.

use crate::baseline::survey::Right;
use crate::engine::prelude::*;
use crate::k8s::names::account_user;
use crate::policy::TeamId;

/// How far a binding reaches, from a tenant's point of view.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// One of the tenant's namespaces.
    Home,
    /// A namespace that is not the tenant's.
    Abroad,
    /// Every namespace, and the objects that are in none.
    Cluster,
}

/// One binding, as one of its subjects holds it.
pub struct Holding<'a> {
    pub policy: &'a Policy,
    /// The subject's tenants. A group that holds every tenant has none of its own.
    pub teams: &'a [TeamId],
    /// The binding's namespace, which is empty for a ClusterRoleBinding.
    pub namespace: &'a str,
    pub extent: Extent,
}

struct Danger {
    /// The least extent at which it does harm.
    from: Extent,
    action: &'static str,
    verbs: &'static [&'static str],
    resources: &'static [&'static str],
}

const WRITE: &[&str] = &["create", "update", "patch", "delete", "deletecollection"];

const DANGERS: [Danger; 15] = [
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
        action: "change or delete CRDs",
        verbs: WRITE,
        resources: &["customresourcedefinitions.apiextensions.k8s.io"],
    },
    Danger {
        from: Extent::Cluster,
        action: "impersonate others",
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
        resources: &["serviceaccounts/token"],
    },
    // A WebSocket is opened with `get`.
    Danger {
        from: Extent::Cluster,
        action: "enter another team's pods",
        verbs: &["get", "create"],
        resources: &["nodes/proxy"],
    },
    Danger {
        from: Extent::Abroad,
        action: "enter another team's pods",
        verbs: &["get", "create"],
        resources: &[
            "pods/exec",
            "pods/attach",
            "pods/portforward",
            "pods/proxy",
            "services/proxy",
        ],
    },
    Danger {
        from: Extent::Abroad,
        action: "evict another team's pods",
        verbs: &["create"],
        resources: &["pods/eviction"],
    },
    Danger {
        from: Extent::Abroad,
        action: "read another team's Secrets",
        verbs: &["get", "list", "watch"],
        resources: &["secrets"],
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
    Danger {
        from: Extent::Home,
        action: "steer an operator unreviewed",
        verbs: &["create", "update", "patch"],
        resources: &[
            "certificaterequests.cert-manager.io",
            "orders.acme.cert-manager.io",
            "challenges.acme.cert-manager.io",
            "targetgroupbindings.elbv2.k8s.aws",
        ],
    },
];

impl Holding<'_> {
    /// What these rights let the subject do that it should not.
    pub fn dangers(&self, rights: &[Right]) -> Vec<&'static str> {
        let mut actions = Vec::new();
        for danger in DANGERS.iter().filter(|danger| danger.from <= self.extent) {
            if rights.iter().any(|right| self.has(danger, right)) {
                actions.push(danger.action);
            }
        }
        if self.extent >= Extent::Abroad && rights.iter().any(writes_unreviewed) {
            actions.push("write another team's objects");
        }
        for claim in self.claims_of_others() {
            if rights.iter().any(|right| evicts_claimed(claim, right)) {
                actions.push("evict claimed Pods");
            }
            if rights.iter().any(|right| scales_claimed(claim, right)) {
                actions.push("scale a claimed custom kind");
            }
        }
        actions
    }

    fn has(&self, danger: &Danger, right: &Right) -> bool {
        danger.resources.iter().any(|resource| {
            let counts = |name: &String| match danger.from {
                Extent::Home => name.starts_with("demarc"),
                _ => !self.is_own_identity(resource, name),
            };
            right.allows(danger.verbs, resource)
                && (right.names.is_empty() || right.names.iter().any(counts))
        })
    }

    /// Whether the named object is a user, group or account that acts only as the subject's tenants.
    fn is_own_identity(&self, resource: &str, name: &str) -> bool {
        let teams = match resource {
            "users" => self.policy.teams_of(name),
            "groups" => self.policy.identify("", &[name]).teams,
            // In a ClusterRoleBinding, the name stands for an account of every namespace.
            "serviceaccounts" | "serviceaccounts/token" if self.extent == Extent::Abroad => {
                self.policy.teams_of(&account_user(self.namespace, name))
            }
            _ => return false,
        };
        !teams.is_empty() && teams.iter().all(|team| self.teams.contains(team))
    }

    /// The Claims that bind the subject where the binding holds.
    fn claims_of_others(&self) -> impl Iterator<Item = &Claim> {
        self.policy.claims.documents.iter().filter(|claim| {
            let namespaces = &claim.objects.namespaces;
            let is_here = self.extent == Extent::Cluster
                || namespaces.is_empty()
                || namespaces.iter().any(|glob| glob.matches(self.namespace));
            is_here
                && !claim.is_off()
                && !claim.binds_where_held
                && !self.teams.contains(&claim.owner)
        })
    }
}

/// Whether it writes something that no zone guards in every namespace, and that holds any state.
fn writes_unreviewed(right: &Right) -> bool {
    let is_harmless = |(group, resource): (&str, &str)| match group {
        "authentication.k8s.io" | "authorization.k8s.io" | "events.k8s.io" => true,
        // A token is judged by whose it is.
        "" => matches!(resource, "namespaces" | "events" | "serviceaccounts/token"),
        _ => MESH_GROUPS.contains(&group),
    };
    right.has_verb(WRITE) && !right.resources().all(is_harmless)
}

/// An eviction deletes a pod with no review of a DELETE.
fn evicts_claimed(claim: &Claim, right: &Right) -> bool {
    claim.lifecycle
        && claim
            .objects
            .kinds
            .iter()
            .any(|kind| Kind::parse(kind) == POD)
        && right.allows(&["create"], "pods/eviction")
}

/// A Scale shows neither the labels nor the kind of its object, nor the field that it sets, so a
/// claim on a custom kind may not hold through it.
fn scales_claimed(claim: &Claim, right: &Right) -> bool {
    let kinds = claim.objects.kinds.iter().map(|kind| Kind::parse(kind));
    let mut custom = kinds.filter(|kind| !kind.is_known() && !kind.is_mesh());
    let is_scaled = |kind: Kind<'_>| {
        right.resources().any(|(group, resource)| {
            (group == "*" || group == kind.group)
                && (resource == "*" || resource.ends_with("/scale"))
        })
    };
    right.has_verb(&["update", "patch"]) && custom.any(is_scaled)
}
