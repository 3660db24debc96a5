//! Each tenant's `maxMiB`, from what it makes other teams' proxies hold today.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::DEFAULT_MAX_MIB;
use crate::k8s::Resource;
use crate::mesh::estimate::Estimate;
use crate::mesh::relative::Relative;

/// The relatives of each namespace.
#[derive(Default)]
pub struct Budgets(BTreeMap<String, Vec<Relative>>);

impl Budgets {
    pub fn add(&mut self, resource: &Resource<'_>) {
        if let Some(relative) = Relative::of(&resource.id, resource.root()) {
            self.0
                .entry(resource.id.namespace.clone())
                .or_default()
                .push(relative);
        }
    }

    /// A limit with a quarter to spare. `None` where the default leaves as much.
    pub fn max_mib(&self, namespaces: &BTreeSet<String>) -> Option<u64> {
        let relatives = namespaces.iter().filter_map(|it| self.0.get(it)).flatten();
        let bytes = Estimate::of(relatives).bytes;
        Some(bytes.saturating_add(bytes / 4).div_ceil(1 << 20)).filter(|mib| *mib > DEFAULT_MAX_MIB)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::k8s::kinds;

    #[test]
    fn only_a_tenant_near_the_default_gets_a_limit_of_its_own() {
        let mut budgets = Budgets::default();
        for (namespace, services) in [("small", 3), ("large", 5)] {
            for index in 0..services {
                let ports = Value::from_iter((1..=100).map(|port| json!({"port": port})));
                let metadata = json!({"namespace": namespace, "name": format!("web-{index}")});
                let json = json!({"metadata": metadata, "spec": {"ports": ports}}).to_string();
                budgets.add(&Resource::stored(kinds::SERVICE, &json));
            }
        }
        assert_eq!(
            ["small", "large", "empty"].map(|it| budgets.max_mib(&[it.to_owned()].into())),
            [None, Some(37), None]
        );
    }

    #[test]
    fn the_default_is_the_rules() {
        let rule = crate::engine::catalogue()
            .into_iter()
            .find(|it| it.id == "isolation/cost")
            .unwrap();
        let parameter = rule
            .parameters
            .iter()
            .find(|it| it.name == "maxMiB")
            .unwrap();
        assert_eq!(
            parameter.default,
            Some(DEFAULT_MAX_MIB.to_string().as_str())
        );
    }
}
