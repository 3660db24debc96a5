//! Which writes demarc is called for: those that a rule or claim reads, and subresources only where one is guarded.

mod patchable;
mod pod_status;

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::admissionregistration::v1::RuleWithOperations;
use serde_json::json;

use super::conditions::{any, matches_any};
use super::names::Names;
use crate::admission::Phase;
use crate::engine::{AUTOSCALERS_MANAGER, RULES};
use crate::glob::Glob;
use crate::k8s::pattern::Segment;
use crate::k8s::{Kind, kinds};
use crate::policy::{
    AUTOSCALER, Claim, GATEWAY_DEFAULTS_LABEL, ISTIO_CONFIG_MAPS, Matcher, PLATFORM_WORKLOADS,
    Policy,
};

/// Past this many alternatives, asking demarc is cheaper than the condition that would spare the call.
const MAX_ALTERNATIVES: usize = 32;

/// The suffix of a webhook's twin, which reviews the bypass groups.
pub const BYPASS: &str = "-bypass";

pub fn webhook_name(scope: &str, suffix: &str) -> String {
    format!("{scope}{suffix}.demarc.dev")
}

/// One webhook of a configuration.
pub struct Scope {
    pub name: &'static str,
    pub rules: Vec<RuleWithOperations>,
    /// CEL that narrows the rules.
    pub condition: Option<String>,
    /// Mesh kinds are reviewed even in kube-system and in demarc's own namespace.
    pub is_mesh: bool,
}

/// With `is_minimal`, `/mutate` gets only the mesh objects that this policy can patch.
pub fn scopes(policy: &Policy, names: &Names, phase: Phase, is_minimal: bool) -> Vec<Scope> {
    let (operations, others): (&[&str], _) = match phase {
        Phase::Mutate => (&["CREATE", "UPDATE"], Resources::mutated(policy, names)),
        Phase::Validate => (
            &["CREATE", "UPDATE", "DELETE"],
            Resources::validated(policy, names),
        ),
    };
    let (mesh, condition) = match (is_minimal && phase == Phase::Mutate)
        .then(|| patchable::mesh(policy, names))
        .flatten()
    {
        Some(resources) => (resources.rules(operations, |_| true), resources.condition()),
        None => (vec![rule(&kinds::MESH_GROUPS, &["*"], operations)], None),
    };
    let rules = match phase {
        Phase::Mutate => {
            let is_created = |resource: &ResourceKey| others.created.contains(resource);
            [
                others.rules(&["UPDATE"], |it| !is_created(it)),
                others.rules(operations, is_created),
            ]
            .concat()
        }
        Phase::Validate => others.rules(operations, |_| true),
    };
    let scopes = [
        Scope {
            name: "mesh",
            rules: mesh,
            condition,
            is_mesh: true,
        },
        Scope {
            name: "cluster",
            rules,
            condition: others.condition(),
            is_mesh: false,
        },
    ];
    scopes
        .into_iter()
        .filter(|scope| !scope.rules.is_empty())
        .collect()
}

fn rule(groups: &[&str], resources: &[&str], operations: &[&str]) -> RuleWithOperations {
    let list = |texts: &[&str]| Some(texts.iter().map(ToString::to_string).collect());
    RuleWithOperations {
        api_groups: list(groups),
        api_versions: list(&["*"]),
        operations: list(operations),
        resources: list(resources),
        scope: None,
    }
}

fn read_kinds(policy: &Policy) -> impl Iterator<Item = Kind<'_>> {
    RULES
        .iter()
        .flat_map(|rule| rule.spec.kinds)
        .copied()
        .chain(policy.integrations.kinds())
}

/// The kinds for which a claim is registered. One that names none holds for those that are reviewed anyway.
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
type ResourceKey = (String, String);

struct Resources<'a> {
    names: &'a Names,
    /// CEL of which any must hold. [`ALWAYS`] is one.
    wanted: BTreeMap<ResourceKey, BTreeSet<String>>,
    /// Those that `/mutate` may also patch when they are created.
    created: BTreeSet<ResourceKey>,
}

const ALWAYS: &str = "true";

/// Spares an ingress controller's own updates, so that they go on while demarc is down.
const CHANGES_ANNOTATIONS: &str = "(has(object.metadata.annotations) ? object.metadata.annotations : {}) != \
    (has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {})";

impl<'a> Resources<'a> {
    fn new(names: &'a Names) -> Self {
        Self {
            names,
            wanted: BTreeMap::new(),
            created: BTreeSet::new(),
        }
    }

    fn validated(policy: &Policy, names: &'a Names) -> Self {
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

    fn mutated(policy: &Policy, names: &'a Names) -> Self {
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

    fn key(&self, kind: Kind<'_>, subresource: &str) -> ResourceKey {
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
        read_kinds(policy).for_each(|kind| self.add(kind, "", ALWAYS));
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
        // The zone does not bind the autoscaler, which can then scale a gateway while demarc is down.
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
        // A held claim only notes who scales. The autoscaler is known without that, and so works while demarc is down.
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

    fn rules(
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

    /// False for a write to a resource that is guarded only in some namespaces or under some names, and is outside them.
    fn condition(&self) -> Option<String> {
        let narrowed = self
            .wanted
            .iter()
            .filter(|(_, tests)| !tests.contains(ALWAYS) && tests.len() <= MAX_ALTERNATIVES);
        let clauses = narrowed.map(|((group, name), tests)| {
            let (resource, subresource) = name.split_once('/').unwrap_or((name, ""));
            let written = r#"[request.resource.group, request.resource.resource, has(request.subResource) ? request.subResource : ""]"#;
            any([format!("{written} != {}", json!([group, resource, subresource]))].into_iter().chain(tests.iter().cloned()))
        });
        Some(clauses.collect::<Vec<_>>().join(" && ")).filter(|condition| !condition.is_empty())
    }
}

fn where_matched(objects: &Matcher, kind: Kind<'_>) -> String {
    let mut tests = Vec::new();
    if !objects.namespaces.is_empty() && kind != kinds::NAMESPACE {
        tests.push(in_namespaces(&objects.namespaces));
    }
    if !objects.names.is_empty() {
        tests.push(named(&objects.names));
    }
    if tests.is_empty() {
        ALWAYS.to_owned()
    } else {
        tests.join(" && ")
    }
}

fn in_namespaces(globs: &[Glob]) -> String {
    format!(
        "has(request.namespace) && {}",
        matches_any("request.namespace", globs)
    )
}

/// The request has no name for an item of a deleted collection, nor for an object with `generateName`.
fn named(globs: &[Glob]) -> String {
    format!(
        "(!has(request.name) || {})",
        matches_any("request.name", globs)
    )
}

fn labelled(key: &str) -> String {
    let has_label = |side: &str| {
        format!(
            "{side} != null && has({side}.metadata.labels) && {} in {side}.metadata.labels",
            json!(key)
        )
    };
    any(["object", "oldObject"].map(has_label))
}
