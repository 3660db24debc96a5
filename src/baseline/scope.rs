//! Whom one namespace of a tenant may call, and who may call it. Its Sidecar and its NetworkPolicy
//! are both made from this, so they agree.

use std::collections::BTreeSet;

use crate::policy::{Policy, Team, Tenant};

/// The namespace and name of the API server's Service.
pub const API_SERVER: (&str, &str) = ("default", "kubernetes");

pub struct Scope<'p> {
    pub policy: &'p Policy,
    pub team: &'p Team,
    pub tenant: &'p Tenant,
    pub namespace: &'p str,
    /// The other namespaces whose services it may all call: the root namespace, which holds istiod
    /// and the mesh's collectors, and those that the tenant shares with it.
    pub imported: BTreeSet<&'p str>,
    /// The namespaces whose pods may connect to it.
    pub callers: BTreeSet<&'p str>,
    /// The namespaces that it reaches through a tunnel, because they hold a waypoint that it calls
    /// or pods that one of its own waypoints serves.
    pub tunnels_to: BTreeSet<&'p str>,
    /// The tenant namespaces that reach it in that way.
    pub tunnels_from: BTreeSet<&'p str>,
    /// Whether its pods have sidecars, or could have for all that is known.
    pub may_have_sidecars: bool,
}

impl Scope<'_> {
    pub fn may_call(&self, namespace: &str, service: &str) -> bool {
        namespace == self.namespace
            || self.imported.contains(namespace)
            || self.tenant.depends_on(namespace, service)
    }
}
