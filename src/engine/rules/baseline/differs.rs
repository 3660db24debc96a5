use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::baseline::survey::Sidecar;
use crate::baseline::{
    Manifest, Part, Plan, ROLE_NAME, SIDECARS_NAME, Survey, istiod, opens_gateway,
};
use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/differs",
        summary: "The cluster has what `demarc baseline` prints.",
        is_enforced_only_by_name: true,
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` and `demarc doctor` report this. They compare the cluster with `demarc baseline --cluster`:

| Part | Differs if |
|---|---|
| Sidecar | A tenant's namespace has none without a selector, or that one imports other hosts or opens egress. So does the mesh-wide one. A Sidecar with a selector may import less. |
| NetworkPolicy | It is absent or has another `spec`. Policies add up, so any other that allows egress in a tenant's namespace differs too. |
| Egress waypoint | Its Gateway or NetworkPolicy, or the ServiceEntry or AuthorizationPolicy of a name, is absent or has changed. An entry may have further ports. One that outlasts its grant differs too. |
| Shared gateway | The policy that keeps it open has changed, or is still there after the gateway has got a policy of its own or lost its grants. |
| ResourceQuota | It is absent or leaves a kind uncounted. Its numbers are yours to change. |
| Role, RoleBinding | It is absent, or has other rules or subjects. |
| istiod | A revision lacks a setting of `--output istio-values`. |

It also says which kinds could not be listed. A glob such as `baseline/*` raises this rule to `warn` at most, so name it to
enforce it.
"#,
    check: Check::Audit(|| Box::new(Differences)),
};

const APPLY: &str = "Apply the output of `demarc baseline --cluster`.";
const INSTALL: &str = "Install istiod with `demarc baseline --output istio-values`.";

const SPARE_OPENING: &str = "it lets every caller in, and the baseline no longer has it. Delete it \
    once the gateway's own policies allow all that should reach it.";

struct Differences;

impl Auditor for Differences {
    fn finish(
        &self,
        cluster: &Cluster<'_>,
        coverage: &Coverage<'_>,
        _: &[Finding],
    ) -> Vec<(ObjectId, String)> {
        let survey = coverage.survey;
        let root = ObjectId::new(NAMESPACE, "", &cluster.policy.root_namespace);
        let plan = survey.plan(cluster.policy);
        let mut found = objects(&plan, survey);
        found.extend(left_over(&plan, survey));
        found.extend(further_egress(cluster.policy, survey));
        found.extend(istiod_environment(&plan, &root, survey));
        found.extend(mesh_config(survey).map(|message| (root.clone(), message)));
        if !survey.unread.is_empty() {
            let message = format!(
                "part of the baseline was not compared, since {} could not be listed. Run this \
                 as a user who may list them.",
                listed(&survey.unread)
            );
            found.push((root, message));
        }
        found
    }
}

fn objects(plan: &Plan<'_>, survey: &Survey) -> Vec<(ObjectId, String)> {
    let mut found = Vec::new();
    // By namespace: the kinds of the objects that are not there.
    let mut absent: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    let manifests = plan.manifests();
    for wanted in &manifests {
        let id = &wanted.id;
        if !survey.namespaces.contains_key(&id.namespace) || !survey.has_read(id.kind()) {
            continue;
        }
        let is_there = if id.kind() == SIDECAR {
            for stored in survey.sidecars_in(&id.namespace) {
                found.extend(sidecar(wanted, stored).map(|it| (stored.id.clone(), it)));
            }
            survey.default_sidecar(&id.namespace).is_some()
        } else if let Some(stored) = survey.bodies.get(id) {
            found.extend(body(wanted, stored).map(|message| (id.clone(), message)));
            true
        } else {
            // `baseline/missing` looks for STRICT and the deny-alls, under any name. The
            // waypoint's ConfigMap holds only numbers that are the platform's to change.
            wanted.part == Part::Mesh || id.kind() == CONFIG_MAP
        };
        if !is_there {
            let kind = id.kind().name;
            // These kinds come several to a namespace.
            let is_named = wanted.part == Part::Egress
                || id.name == SIDECARS_NAME
                || (wanted.part == Part::Access && id.name != ROLE_NAME);
            let lacking = if is_named {
                format!("{kind} {}", id.name)
            } else {
                kind.to_owned()
            };
            absent.entry(&id.namespace).or_default().push(lacking);
        }
    }
    for (namespace, kinds) in absent {
        let message = format!("it lacks the baseline's {}. {APPLY}", listed(kinds));
        found.push((ObjectId::new(NAMESPACE, "", namespace), message));
    }
    found
}

/// The objects that open egress or a gateway under a name of the baseline's, and that it no longer has.
fn left_over(plan: &Plan<'_>, survey: &Survey) -> Vec<(ObjectId, String)> {
    let wanted = BTreeSet::from_iter(plan.manifests().into_iter().map(|it| it.id));
    let spare = BTreeMap::from_iter(plan.spare_manifests().map(|it| (it.id, it.body)));
    let mut found = Vec::new();
    for (id, stored) in &survey.bodies {
        let opens_egress = match id.kind() {
            SERVICE_ENTRY | AUTHORIZATION_POLICY => id.namespace == plan.policy.root_namespace,
            NETWORK_POLICY => plan.scopes.contains_key(id.namespace.as_str()),
            _ => false,
        };
        if opens_gateway(id) {
            if survey.has_read_gateways() && !wanted.contains(id) {
                found.push((id.clone(), SPARE_OPENING.to_owned()));
            }
        } else if opens_egress && !wanted.contains(id) && spare.get(id) != Some(stored) {
            found.push((
                id.clone(),
                "the baseline no longer has it. Delete it.".to_owned(),
            ));
        }
    }
    found.sort();
    found
}

fn sidecar(wanted: &Manifest, stored: &Sidecar) -> Option<String> {
    let hosts = wanted.body.pointer("/spec/egress/0/hosts")?.as_array()?;
    let hosts = BTreeSet::from_iter(hosts.iter().filter_map(Value::as_str));
    let home = &wanted.id.namespace;
    let mut faults = Vec::new();
    let further = Vec::from_iter(
        stored
            .hosts
            .iter()
            .filter(|it| !is_within(it, &hosts, home)),
    );
    if !further.is_empty() {
        let hosts = listed(further.into_iter().map(|host| quoted(host)));
        faults.push(format!("imports {hosts}, which the baseline does not"));
    }
    let own = BTreeSet::from_iter(stored.hosts.iter().map(String::as_str));
    let lacking = Vec::from_iter(hosts.iter().filter(|it| !is_within(it, &own, home)));
    if stored.is_default && !lacking.is_empty() {
        faults.push(format!("does not import {}", listed(lacking)));
    }
    if stored.is_registry_only == Some(false) {
        faults.push("is not REGISTRY_ONLY".to_owned());
    }
    let cure = if stored.is_default && stored.id.name == wanted.id.name {
        APPLY
    } else {
        "Change it to match, or delete it and apply the baseline."
    };
    (!faults.is_empty()).then(|| format!("it {}. {cure}", faults.join(", and ")))
}

/// Whether a Sidecar in `home` that has the hosts `imports` imports all of `host`.
fn is_within(host: &str, imports: &BTreeSet<&str>, home: &str) -> bool {
    let (namespace, name) = split_import(host, home);
    // A namespace that starts with `~` takes hosts away.
    namespace.starts_with('~')
        || imports.iter().any(|import| {
            let (from, names) = split_import(import, home);
            (from == "*" || from == namespace) && (names == "*" || names == name)
        })
}

/// The namespace and the name in a Sidecar's host.
fn split_import<'a>(host: &'a str, home: &'a str) -> (&'a str, &'a str) {
    match host.split_once('/').unwrap_or(("*", host)) {
        (".", name) => (home, name),
        parts => parts,
    }
}

fn body(wanted: &Manifest, stored: &Value) -> Option<String> {
    if wanted.part != Part::Quota {
        let stored = without_further_ports(wanted, stored);
        return (wanted.body != stored).then(|| format!("it is not the baseline's. {APPLY}"));
    }
    let counts = wanted.body.pointer("/spec/hard")?.as_object()?.keys();
    let hard = stored.pointer("/spec/hard").unwrap_or(&Value::Null);
    let uncounted = Vec::from_iter(counts.filter(|key| hard.get(key).is_none()));
    (!uncounted.is_empty()).then(|| format!("it does not bound {}. {APPLY}", listed(uncounted)))
}

/// The stored body, less the ports that the platform has added to a ServiceEntry.
fn without_further_ports(wanted: &Manifest, stored: &Value) -> Value {
    let mut stored = stored.clone();
    if let Some(Value::Array(own)) = wanted.body.pointer("/spec/ports")
        && let Some(Value::Array(ports)) = stored.pointer_mut("/spec/ports")
    {
        ports.retain(|port| own.contains(port));
    }
    stored
}

fn further_egress(policy: &Policy, survey: &Survey) -> Vec<(ObjectId, String)> {
    let message = "it allows egress beside the baseline's, and NetworkPolicies add up. Grant that \
        in the Tenant's `egress` or `dependencies`, and remove it here.";
    survey
        .egress
        .further
        .iter()
        .filter(|id| matches!(policy.zone(&id.namespace), Zone::Tenant(..)))
        .map(|id| (id.clone(), message.to_owned()))
        .collect()
}

fn istiod_environment(
    plan: &Plan<'_>,
    root: &ObjectId,
    survey: &Survey,
) -> Vec<(ObjectId, String)> {
    let mut found = Vec::new();
    let istiods = survey.workloads.istiods.iter();
    let istiods = Vec::from_iter(istiods.filter(|(id, _)| id.namespace == root.name));
    if istiods.is_empty() && survey.has_read(DEPLOYMENT) {
        let message = "no Deployment of istiod is here, so its environment was not compared.";
        found.push((root.clone(), message.to_owned()));
    }
    let settings = istiod::environment(plan);
    for (id, environment) in istiods {
        let lacking = settings.iter().filter(|setting| {
            let value = environment.get(setting.name);
            !value.is_some_and(|value| is_go_true(value))
        });
        found.extend(lacking.map(|setting| (id.clone(), without("it", setting))));
    }
    found
}

/// Whether Go's `ParseBool` reads the text as true.
fn is_go_true(text: &str) -> bool {
    matches!(text, "1" | "t" | "T" | "true" | "True" | "TRUE")
}

fn mesh_config(survey: &Survey) -> impl Iterator<Item = String> {
    let configs = survey.mesh_configs.as_deref().unwrap_or_default();
    istiod::MESH_CONFIG
        .iter()
        .filter(|setting| setting.name != istiod::REGISTRY_ONLY.name || !survey.is_all_ambient())
        // In ambient mode, `baseline/missing` asks for this one.
        .filter(|setting| setting.name != istiod::VISIBILITY.name || !survey.has_ambient())
        .filter(|setting| !configs.iter().all(|config| setting.is_in(config)))
        .map(|setting| without("the MeshConfig", setting))
}

fn without(subject: &str, setting: &istiod::Setting) -> String {
    let (name, value) = (setting.name, setting.value());
    format!(
        "{subject} does not set {name} to {value}, so {}. {INSTALL}",
        setting.otherwise
    )
}
