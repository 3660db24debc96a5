//! Gathers the resources that a policy guards, each with the conditions under which it does.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::admissionregistration::v1::RuleWithOperations;
use serde_json::json;

use super::pod_status;
use crate::admission::Phase;
use crate::cluster::registration::conditions::any;
use crate::cluster::registration::names::ResourceNames;
use crate::cluster::registration::selection::{
    ALWAYS, in_namespaces, labelled, named, where_matched,
};
use crate::engine::{AUTOSCALERS_MANAGER, RULES};
use crate::glob::Glob;
use crate::k8s::pattern::Segment;
use crate::k8s::{Kind, kinds};
use crate::policy::{
    AUTOSCALER, Claim, GATEWAY_DEFAULTS_LABEL, ISTIO_CONFIG_MAPS, PLATFORM_WORKLOADS, Policy,
};

/// Past this many alternatives, asking demarc is cheaper than the condition that would spare the
/// call.
pub const MAX_ALTERNATIVES: usize = 32;

pub(super) fn rule(groups: &[&str], resources: &[&str], operations: &[&str]) -> RuleWithOperations {
    let list = |texts: &[&str]| Some(texts.iter().map(ToString::to_string).collect());
    RuleWithOperations {
        api_groups: list(groups),
        api_versions: list(&["*"]),
        operations: list(operations),
        resources: list(resources),
        scope: None,
    }
}

pub(super) fn operations(phase: Phase) -> &'static [&'static str] {
    match phase {
        Phase::Mutate => &["CREATE", "UPDATE"],
        Phase::Validate => &["CREATE", "UPDATE", "DELETE"],
    }
}

fn read_kinds(policy: &Policy) -> impl Iterator<Item = Kind<'_>> {
    RULES
        .iter()
        .flat_map(|rule| rule.spec.kinds)
        .copied()
        .chain(policy.integrations.kinds())
}

/// The kinds for which a claim is registered. One that names none holds for those that are reviewed
/// anyway.
fn kinds_of<'a>(policy: &'a Policy, claim: &'a Claim) -> Vec<Kind<'a>> {
    if claim.objects.kinds.is_empty() {
        return read_kinds(policy)
            .chain(policy.claims.kinds.iter().map(|kind| Kind::parse(kind)))
            .collect();
    }
    claim
        .objects
        .kinds
        .iter()
        .map(|kind| Kind::parse(kind))
        .collect()
}

/// A group, and `resource[/subresource]`.
pub(super) type ResourceKey = (String, String);

pub(super) struct Resources<'a> {
    names: &'a ResourceNames,
    /// For each resource, CEL conditions of which any must hold. [`ALWAYS`] is one.
    pub(super) wanted: BTreeMap<ResourceKey, BTreeSet<String>>,
    /// The resources that `/mutate` may also patch when they are created.
    pub(super) created: BTreeSet<ResourceKey>,
}

/// Spares an ingress controller's own updates, so that they go on while demarc is down.
const CHANGES_ANNOTATIONS: &str = "(has(object.metadata.annotations) ? \
    object.metadata.annotations : {}) != \
    (has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {})";

/// Spares an Endpoints object that is only a lock for electing a leader, as Leases are spared.
const HAS_SUBSETS: &str = "(object != null && has(object.subsets)) || \
    (oldObject != null && has(oldObject.subsets))";

/// CEL for the group, resource and subresource of a request.
const REQUESTED: &str = "[request.resource.group, request.resource.resource, \
    has(request.subResource) ? request.subResource : \"\"]";

impl<'a> Resources<'a> {
    pub(super) fn new(names: &'a ResourceNames) -> Self {
        Self {
            names,
            wanted: BTreeMap::new(),
            created: BTreeSet::new(),
        }
    }

    pub(super) fn validated(policy: &Policy, names: &'a ResourceNames) -> Self {
        let mut resources = Self::new(names);
        resources.add_content_rules(policy);
        resources.add_platform_zone(policy);
        for claim in &policy.claims.documents {
            kinds_of(policy, claim)
                .into_iter()
                .for_each(|kind| resources.add_claim(claim, kind, Phase::Validate));
        }
        resources
    }

    pub(super) fn mutated(policy: &Policy, names: &'a ResourceNames) -> Self {
        let mut resources = Self::new(names);
        if policy.claims.zone.iter().any(|claim| claim.restores) {
            resources.add(kinds::NAMESPACE, "", ALWAYS);
        }
        for claim in &policy.claims.documents {
            let patches_new_objects = claim.binds_where_held || !claim.defaults.is_empty();
            if claim.may_patch() {
                for kind in kinds_of(policy, claim) {
                    resources.add_claim(claim, kind, Phase::Mutate);
                    resources
                        .created
                        .extend(patches_new_objects.then(|| resources.key(kind, "")));
                }
            }
        }
        // Precedence takes the writes that are validated anyway, and no others.
        if policy.settles_unclaimed {
            let mut validated = Self::validated(policy, names);
            for kind in policy
                .claims
                .kinds
                .iter()
                .map(|kind| Kind::parse(kind))
                .chain([kinds::NAMESPACE])
            {
                let key = resources.key(kind, "");
                validated
                    .wanted
                    .remove(&key)
                    .iter()
                    .flatten()
                    .for_each(|test| resources.add(kind, "", test));
                resources.created.insert(key);
            }
        }
        resources
    }

    pub(super) fn key(&self, kind: Kind<'_>, subresource: &str) -> ResourceKey {
        let name = format!("{}/{subresource}", self.names.resource(kind).plural);
        (kind.group.to_owned(), name.trim_end_matches('/').to_owned())
    }

    fn add(&mut self, kind: Kind<'_>, subresource: &str, condition: &str) {
        if !kind.is_mesh() && !kind.is_never_reviewed() {
            self.wanted
                .entry(self.key(kind, subresource))
                .or_default()
                .insert(condition.to_owned());
        }
    }

    fn add_content_rules(&mut self, policy: &Policy) {
        read_kinds(policy)
            .filter(|kind| *kind != kinds::ENDPOINTS)
            .for_each(|kind| self.add(kind, "", ALWAYS));
        self.add(kinds::ENDPOINTS, "", HAS_SUBSETS);
        super::generated::register(policy, |kind, test| self.add(kind, "", test));
        for objects in policy.rules.iter().map(|rule| &rule.objects) {
            objects
                .kinds
                .iter()
                .map(|kind| Kind::parse(kind))
                .for_each(|kind| self.add(kind, "", &where_matched(objects, kind)));
        }
        // Labels and annotations can be changed through these too.
        self.add(kinds::SERVICE, "status", ALWAYS);
        self.add(kinds::INGRESS, "status", CHANGES_ANNOTATIONS);
        self.add(kinds::POD, "status", &pod_status::condition(policy));
        self.add(kinds::POD, "ephemeralcontainers", ALWAYS);
    }

    fn add_platform_zone(&mut self, policy: &Policy) {
        let in_zone = in_namespaces(&policy.platform_namespaces);
        self.add(kinds::NAMESPACE, "status", ALWAYS);
        self.add(kinds::NAMESPACE, "finalize", ALWAYS);
        // The zone does not bind the autoscaler, which can then scale a gateway while demarc is
        // down.
        let is_not_autoscaler = format!("request.userInfo.username != {}", json!(AUTOSCALER));
        self.add(
            kinds::DEPLOYMENT,
            "scale",
            &format!("{in_zone} && {is_not_autoscaler}"),
        );
        PLATFORM_WORKLOADS
            .into_iter()
            .for_each(|kind| self.add(kind, "status", &in_zone));
        self.add(
            kinds::CONFIG_MAP,
            "",
            &format!("{in_zone} && {}", named(&ISTIO_CONFIG_MAPS.map(Glob::new))),
        );
        let in_root = in_namespaces(&[Glob::literal(&policy.root_namespace)]);
        self.add(
            kinds::CONFIG_MAP,
            "",
            &format!("{in_root} && {}", labelled(GATEWAY_DEFAULTS_LABEL)),
        );
    }

    fn add_claim(&mut self, claim: &Claim, kind: Kind<'_>, phase: Phase) {
        let objects = &claim.objects;
        let condition = where_matched(objects, kind);
        let covers = |field: &str| claim.part_of(&[Segment::name(field)]).is_some();
        let covers_scale = self.names.resource(kind).has_scale
            && claim.covers_replicas()
            && objects.selector.is_empty();
        // A held claim only notes who scales. The autoscaler is known without that, and so works
        // while demarc is down.
        if covers_scale && claim.binds_where_held && phase == Phase::Mutate {
            let managers = "object.metadata.managedFields";
            let is_autoscaler = format!(
                "has({managers}) && {managers}.exists(m, m.manager == {})",
                json!(AUTOSCALERS_MANAGER)
            );
            self.add(kind, "scale", &format!("{condition} && !({is_autoscaler})"));
        }
        let subresources = [
            ("", true),
            ("status", kind.has_status() && covers("metadata")),
            ("finalize", kind == kinds::NAMESPACE && covers("metadata")),
            ("scale", covers_scale && !claim.binds_where_held),
            ("ephemeralcontainers", kind == kinds::POD && covers("spec")),
            ("resize", kind == kinds::POD && covers("spec")),
        ];
        for (subresource, _) in subresources
            .into_iter()
            .filter(|(_, is_guarded)| *is_guarded)
        {
            self.add(kind, subresource, &condition);
        }
    }

    /// A copy that has only some of the resources.
    pub(super) fn only(&self, is_kept: fn(&ResourceKey) -> bool) -> Self {
        let mut wanted = self.wanted.clone();
        wanted.retain(|key, _| is_kept(key));
        Self {
            names: self.names,
            wanted,
            created: self.created.clone(),
        }
    }

    /// The rules for all of the resources. `/mutate` gets a CREATE only where it may patch one.
    pub(super) fn rules_of(&self, phase: Phase) -> Vec<RuleWithOperations> {
        if phase == Phase::Validate {
            return self.rules(operations(phase), |_| true);
        }
        let updated = self.rules(&["UPDATE"], |key| !self.created.contains(key));
        let created = self.rules(operations(phase), |key| self.created.contains(key));
        [updated, created].concat()
    }

    pub(super) fn rules(
        &self,
        operations: &[&str],
        is_wanted: impl Fn(&ResourceKey) -> bool,
    ) -> Vec<RuleWithOperations> {
        let mut by_group: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (group, resource) in self.wanted.keys().filter(|key| is_wanted(key)) {
            by_group.entry(group).or_default().push(resource);
        }
        by_group
            .iter()
            .map(|(group, resources)| rule(&[group], resources, operations))
            .collect()
    }

    /// CEL that is false for a write to a resource that is guarded only in some namespaces or under
    /// some names, and is outside them.
    pub(super) fn condition(&self) -> Option<String> {
        let mut clauses = Vec::new();
        for ((group, name), tests) in &self.wanted {
            if tests.contains(ALWAYS) || tests.len() > MAX_ALTERNATIVES {
                continue;
            }
            let (resource, subresource) = name.split_once('/').unwrap_or((name, ""));
            let is_another = format!("{REQUESTED} != {}", json!([group, resource, subresource]));
            clauses.push(any([is_another].into_iter().chain(tests.iter().cloned())));
        }
        (!clauses.is_empty()).then(|| clauses.join(" && "))
    }
}
