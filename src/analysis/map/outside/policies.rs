//! The platform's authorization policies, without the callers and hosts of other teams.
//!
//! A value that is left out becomes one that matches nobody, so each rule still decides the same
//! for every caller on the map.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::analysis::audience::{Audience, WITHHELD, meets};
use crate::analysis::map::mesh::MeshView;
use crate::analysis::map::security::Authorization;
use crate::glob::Glob;
use crate::k8s::{ObjectId, Resource};
use crate::policy::Tenant;

/// What a policy of the platform's may name without giving anything away.
pub struct Callers {
    /// The namespaces and service accounts that the tenant's own policies name. An account of `*`
    /// stands for any.
    named: BTreeSet<(String, String)>,
    /// The tenant's hosts, and each name of its Services.
    hosts: Vec<Glob>,
}

impl Callers {
    pub fn named_in(own: &MeshView, tenant: &Tenant) -> Self {
        let rules = own
            .0
            .values()
            .flat_map(|contents| &contents.authorization)
            .flat_map(|policy| &policy.rules);
        let sources = rules
            .flat_map(|rule| items(rule, "from"))
            .filter_map(|from| from.get("source")?.as_object());
        let mut named = BTreeSet::new();
        for (field, values) in sources.flatten() {
            for value in values
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
            {
                named.extend(
                    caller(field, value)
                        .map(|(namespace, account)| (namespace.to_owned(), account.to_owned())),
                );
            }
        }
        let mut hosts = Vec::from_iter(tenant.hosts.iter().map(|it| it.host.to_string()));
        for service in own.0.values().flat_map(|contents| &contents.services) {
            let ends = service.host.match_indices('.').take(3);
            hosts.extend(ends.filter_map(|(end, _)| Some(service.host.get(..end)?.to_owned())));
            hosts.push(service.host.clone());
        }
        let hosts = hosts.iter().map(|host| Glob::new(host)).collect();
        Self { named, hosts }
    }

    fn meets_host(&self, pattern: &str) -> bool {
        let pattern = Glob::new(pattern);
        self.hosts.iter().any(|it| it.overlap(&pattern).is_some())
    }

    fn has(&self, namespace: &Glob, account: &str) -> bool {
        let account = Glob::new(account);
        self.named
            .iter()
            .any(|(own_namespace, own)| namespace.matches(own_namespace) && account.matches(own))
    }
}

/// The policy as the tenant sees it. `None` for a gateway's DENY that is only about other teams'
/// hosts, and for a policy that guards only ServiceEntries, whose names can be other teams' egress.
/// An ALLOW for other hosts stays, since it refuses whatever no other ALLOW matches.
pub fn narrowed(
    audience: &Audience<'_>,
    callers: &Callers,
    id: &ObjectId,
    mut object: Value,
    is_of_root: bool,
) -> Option<Authorization> {
    let action: Option<&str> = object.pointer("/spec/action").and_then(Value::as_str);
    let is_allow: bool = action.is_none_or(|action| action == "ALLOW");
    if let Some(rules) = object
        .pointer_mut("/spec/rules")
        .and_then(Value::as_array_mut)
    {
        for rule in rules.iter_mut() {
            withhold(audience, callers, "", rule);
            reduce(rule);
        }
        rules.dedup();
        if !is_of_root && !is_allow && are_for_other_hosts(rules) {
            return None;
        }
    }
    let json = object.to_string();
    let resource: Resource = Resource::declared(id.clone(), &json);
    let mut policy = Authorization::of(id, resource.root(), &audience.policy.trust_domain);
    let is_entry = |target: &String| target.starts_with("ServiceEntry ");
    if !policy.targets.is_empty() && policy.targets.iter().all(is_entry) {
        return None;
    }
    if audience.names_another(&policy.targets.join(" ")) {
        policy.targets = policy
            .targets
            .iter()
            .map(|target| audience.text(target))
            .collect();
        policy.scope = audience.text(&policy.scope);
    }
    Some(policy)
}

/// The name under which the tenant sees a policy. The number keeps withheld names apart.
pub fn name(audience: &Audience<'_>, policy: &Authorization, number: usize) -> String {
    if are_for_other_hosts(&policy.rules) {
        let namespace: &str = &policy.namespace;
        return format!("AuthorizationPolicy {namespace}/(withheld {})", number + 1);
    }
    audience.name_of_object(&policy.object, number)
}

fn are_for_other_hosts(rules: &[Value]) -> bool {
    !rules.is_empty() && rules.iter().all(is_for_other_hosts)
}

/// Withholds values below `value`, which stands under the key `field`.
fn withhold(audience: &Audience<'_>, callers: &Callers, field: &str, value: &mut Value) {
    match value {
        Value::Object(map) => {
            // The values of a `when` condition are of the field that its key names.
            let condition = map.get("key").and_then(Value::as_str).map(str::to_owned);
            for (key, inner) in map {
                withhold(
                    audience,
                    callers,
                    condition.as_deref().filter(|_| key != "key").unwrap_or(key),
                    inner,
                );
            }
        }
        Value::Array(list) => {
            list.iter_mut()
                .for_each(|inner| withhold(audience, callers, field, inner));
            list.dedup();
        }
        Value::String(text) if !is_shown(audience, callers, field, text) => {
            *text = WITHHELD.to_owned()
        }
        _ => {}
    }
}

fn is_shown(audience: &Audience<'_>, callers: &Callers, field: &str, value: &str) -> bool {
    if let (Some((namespace, account)), Some((_, tenant))) = (caller(field, value), audience.only())
    {
        let namespace = Glob::new(namespace);
        let is_platforms = audience
            .policy
            .platform_namespaces
            .iter()
            .any(|glob| glob.overlap(&namespace).is_some());
        return meets(&namespace, tenant)
            || callers.has(&namespace, account)
            || (is_platforms && !audience.names_another(account));
    }
    match field {
        "hosts" | "notHosts" | "connection.sni" => {
            let host: String = value
                .split(':')
                .next()
                .unwrap_or(value)
                .to_ascii_lowercase();
            audience.sees_host(&host)
                || (callers.meets_host(&host) && !audience.names_another(&host))
        }
        _ => !audience.names_another(value),
    }
}

/// The namespace and the service account that a value names, each of which may be a glob.
fn caller<'v>(field: &str, value: &'v str) -> Option<(&'v str, &'v str)> {
    match field {
        "namespaces" | "notNamespaces" | "source.namespace" => Some((value, "*")),
        "serviceAccounts" | "notServiceAccounts" | "source.serviceAccount" => value.split_once('/'),
        "principals" | "notPrincipals" | "source.principal" => {
            let (_, rest) = value.split_once("/ns/")?;
            Some(
                rest.split_once("/sa/")
                    .unwrap_or((rest.split('/').next()?, "*")),
            )
        }
        _ => None,
    }
}

/// A rule that holds only for other teams' callers or hosts is cut down to say just that.
fn reduce(rule: &mut Value) {
    if are_all_withheld(
        items(rule, "from"),
        "source",
        &["namespaces", "principals", "serviceAccounts"],
    ) {
        *rule = json!({"from": [{"source": {"namespaces": [WITHHELD]}}]});
    } else if is_for_other_hosts(rule)
        && let Some(map) = rule.as_object_mut()
    {
        map.insert(
            "to".to_owned(),
            json!([{"operation": {"hosts": [WITHHELD]}}]),
        );
    }
}

fn is_for_other_hosts(rule: &Value) -> bool {
    are_all_withheld(items(rule, "to"), "operation", &["hosts"])
}

/// Whether in each entry one of the fields has no value left.
fn are_all_withheld(entries: &[Value], part: &str, fields: &[&str]) -> bool {
    let is_withheld = |entry: &Value| {
        entry
            .get(part)
            .is_some_and(|part| fields.iter().any(|field| items(part, field) == [WITHHELD]))
    };
    !entries.is_empty() && entries.iter().all(is_withheld)
}

fn items<'v>(holder: &'v Value, key: &str) -> &'v [Value] {
    holder
        .get(key)
        .and_then(Value::as_array)
        .map(Vec::as_slice)
        .unwrap_or_default()
}
