//! Tells of one object what the registration tells the API server: whether demarc is asked.

use super::resources::{kinds_of, read_kinds};
use crate::glob::Glob;
use crate::k8s::{Kind, Resource, kinds};
use crate::policy::{GATEWAY_DEFAULTS_LABEL, Matcher, Policy, is_istio_config_map};

/// Whether the API server sends a write of this object to the validating webhook.
pub fn is_reviewed(policy: &Policy, resource: &Resource<'_>) -> bool {
    let kind = resource.id.kind();
    if kind.is_mesh() || kind == kinds::NAMESPACE {
        return true;
    }
    if kind.is_never_reviewed() || resource.id.namespace == "kube-system" {
        return false;
    }
    let mut rules = policy.rules.iter().map(|rule| &rule.objects);
    let mut claims = policy.claims.documents.iter();
    read_kinds(policy).any(|read| read == kind)
        || policy.integrations.0.iter().any(|it| it.generates(kind))
        || (kind == kinds::CONFIG_MAP && configures_istio(policy, resource))
        || rules.any(|objects| {
            objects.kinds.iter().any(|it| Kind::parse(it) == kind) && is_named(objects, resource)
        })
        || claims.any(|it| is_named(&it.objects, resource) && kinds_of(policy, it).contains(&kind))
}

fn is_named(objects: &Matcher, resource: &Resource<'_>) -> bool {
    let fits = |globs: &[Glob], name: &str| globs.is_empty() || matches(globs, name);
    let has_no_name = resource.root().text_at("metadata.name").is_empty();
    fits(&objects.namespaces, &resource.id.namespace)
        && (has_no_name || fits(&objects.names, &resource.id.name))
}

fn configures_istio(policy: &Policy, map: &Resource<'_>) -> bool {
    let is_mesh_config = matches(&policy.platform_namespaces, &map.id.namespace)
        && is_istio_config_map(&map.id.name);
    let is_gateway_defaults = map.id.namespace == policy.root_namespace
        && map.root().label(GATEWAY_DEFAULTS_LABEL).is_some();
    is_mesh_config || is_gateway_defaults
}

fn matches(globs: &[Glob], name: &str) -> bool {
    globs.iter().any(|glob| glob.matches(name))
}
