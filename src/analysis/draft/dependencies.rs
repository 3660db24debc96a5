//! The dependencies without which the baseline would cut a tenant's calls off.

use super::Draft;
use crate::baseline::{API_SERVER, Survey};
use crate::text::listed;

impl Draft {
    pub(super) fn add_dependencies(&mut self, survey: &Survey) {
        for call in survey.allowed_calls(&self.root) {
            if let Some(tenant) = self.tenants.get_mut(call.caller)
                && call.namespace != self.root
            {
                let service = format!("{}/{}", call.namespace, call.service);
                tenant.dependencies.insert(service);
            }
        }
        self.zone_shared_services();
        let (home, service) = API_SERVER;
        let mut clients = Vec::new();
        for (namespace, tenant) in &mut self.tenants {
            for account in survey.api_clients(namespace) {
                tenant.dependencies.insert(format!("{home}/{service}"));
                clients.push(format!("{namespace}/{account}"));
            }
        }
        if !clients.is_empty() {
            self.doubts.insert(format!(
                "Pods run as {}, with rights on the API server. Before you apply the baseline, \
                 find each one's Tenant and add the API server's addresses to its `egress`.",
                listed(clients)
            ));
        }
    }

    /// A namespace that tenants call, and that is no tenant's, is the platform's.
    fn zone_shared_services(&mut self) {
        let services = self.tenants.values().flat_map(|it| &it.dependencies);
        for (namespace, service) in services.filter_map(|it| it.split_once('/')) {
            if (namespace, service) != API_SERVER
                && !namespace.starts_with("kube-")
                && self.namespaces.contains(namespace)
                && !self.tenants.contains_key(namespace)
            {
                self.platform_namespaces.insert(namespace.to_owned());
            }
        }
    }
}
