//! What the baseline needs of istiod. A Sidecar scopes only sidecars, and these settings do the
//! same for gateways.

use serde_json::{Map, Value, json};

use super::egress;
use super::network::by_name;
use super::plan::Plan;

/// A setting, and what happens without it.
pub struct Setting {
    /// An environment variable, or dotted keys of the MeshConfig.
    pub name: &'static str,
    /// The value, as JSON.
    json: &'static str,
    pub otherwise: &'static str,
}

const ENVIRONMENT: [Setting; 2] = [
    Setting {
        name: "PILOT_FILTER_GATEWAY_CLUSTER_CONFIG",
        json: "true",
        otherwise: "every gateway holds every tenant's services",
    },
    Setting {
        name: "PILOT_SCOPE_GATEWAY_TO_NAMESPACE",
        json: "true",
        otherwise: "a Gateway's selector reaches pods in every namespace",
    },
];

/// Istio leaves this off because the caller picks the server name. The baseline's policy on each
/// wildcard holds that name to the grant.
const WILDCARD_TLS: Setting = Setting {
    name: "ENABLE_WILDCARD_HOST_SERVICE_ENTRIES_FOR_TLS",
    json: "true",
    otherwise: "the egress waypoint passes no TLS to a granted wildcard",
};

pub const REGISTRY_ONLY: Setting = Setting {
    name: "outboundTrafficPolicy.mode",
    json: "\"REGISTRY_ONLY\"",
    otherwise: "a Sidecar with no outbound policy opens all egress",
};

pub const VISIBILITY: Setting = Setting {
    name: "serviceEntryVisibility.defaultVisibility",
    json: "\"NAMESPACE\"",
    otherwise: "a tenant's ServiceEntry can reach other teams' proxies",
};

pub const MESH_CONFIG: [Setting; 3] = [
    REGISTRY_ONLY,
    VISIBILITY,
    Setting {
        name: "serviceEntryVisibility.applyToSidecars",
        json: "true",
        otherwise: "only ambient mode keeps a ServiceEntry to its namespace",
    },
];

impl Setting {
    pub fn value(&self) -> Value {
        serde_json::from_str(self.json).unwrap_or_default()
    }

    /// Whether a MeshConfig has this setting.
    pub fn is_in(&self, mesh_config: &Value) -> bool {
        let found = self.name.split('.').try_fold(mesh_config, Value::get);
        found == Some(&self.value())
    }

    /// A MeshConfig with this setting alone.
    fn nested(&self) -> Value {
        let keys = self.name.rsplit('.');
        keys.fold(self.value(), |inner, key| json!({key: inner}))
    }
}

/// The variables that istiod needs.
pub fn environment(plan: &Plan<'_>) -> Vec<Setting> {
    let mut settings = Vec::from(ENVIRONMENT);
    if egress::names(plan).iter().any(|name| name.starts_with('*')) {
        settings.push(WILDCARD_TLS);
    }
    settings
}

/// The values for Istio's `istiod` chart. The platform's own ServiceEntries stay public.
pub fn helm_values(plan: &Plan<'_>) -> Value {
    let rule = json!({"namespaceSelector": by_name(&plan.platform)});
    let public = json!({"visibility": "PUBLIC", "matchingRules": [rule]});
    let mut mesh_config = json!({"serviceEntryVisibility": {"policies": [public]}});
    for setting in &MESH_CONFIG {
        json_patch::merge(&mut mesh_config, &setting.nested());
    }
    let environment = environment(plan)
        .into_iter()
        .map(|setting| (setting.name.to_owned(), setting.json.into()));
    json!({"meshConfig": mesh_config, "pilot": {"env": Map::from_iter(environment)}})
}
