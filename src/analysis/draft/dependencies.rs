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
        let (home, service) = API_SERVER;
        for (namespace, tenant) in &mut self.tenants {
            let accounts = survey.api_clients(namespace);
            if !accounts.is_empty() {
                tenant.dependencies.insert(format!("{home}/{service}"));
                self.doubts.insert(format!(
                    "pods of {namespace} run as {}, with rights on the API server. Before you \
                     apply the baseline, add the API server's addresses to its `egress`.",
                    listed(accounts)
                ));
            }
        }
    }
}
