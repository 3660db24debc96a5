//! The platform's settings that bear on a tenant's proxies, and on its gateways'.

use std::mem::take;

use crate::analysis::audience::{Audience, Place};
use crate::analysis::map::mesh::MeshView;

/// Moves them from `candidates` to `mesh`, which already has the tenant's gateways.
pub fn share(audience: &Audience<'_>, candidates: &mut MeshView, mesh: &mut MeshView) {
    for (namespace, contents) in &mut candidates.0 {
        let is_root: bool = *namespace == audience.policy.root_namespace;
        if !is_root && !mesh.0.contains_key(namespace) {
            continue;
        }
        let mut settings = take(&mut contents.settings);
        settings.reference_grants.clear();
        settings.entry_hosts.retain(|host| audience.has_host(host));
        settings
            .sidecars
            .retain(|it| is_root && it.selector.is_empty());
        for (number, sidecar) in settings.sidecars.iter_mut().enumerate() {
            sidecar.object = audience.name_of_object(&sidecar.object, number);
            sidecar.imports.retain(|(from, host)| {
                let is_seen: bool = matches!(from.as_str(), "*" | "." | "~")
                    || audience.place(from) != Place::Foreign;
                is_seen && audience.sees_host(host)
            });
        }
        settings
            .destination_rules
            .retain(|it| audience.sees_host(&it.host));
        for (number, rule) in settings.destination_rules.iter_mut().enumerate() {
            rule.object = audience.name_of_object(&rule.object, number);
            rule.subsets.retain(|name, _| !audience.names_another(name));
        }
        for (number, extension) in settings.extensions.iter_mut().enumerate() {
            extension.object = audience.name_of_object(&extension.object, number);
        }
        mesh.0.entry(namespace.clone()).or_default().settings = settings;
    }
}
