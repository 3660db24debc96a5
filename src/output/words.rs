//! A policy's grants and documents in words, for `tenant` and for the map's page.

use std::fmt::Display;

use jiff::Timestamp;

use crate::analysis::audience::{Audience, WITHHELD};
use crate::k8s::pattern;
use crate::policy::{
    CustomRule, Exception, GatewayGrant, Matcher, Mode, Operator, Requirement, Settings, Subject,
    Tenant,
};

/// The items with commas between them, however many there are, or `none`.
pub(super) fn joined<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let all = Vec::from_iter(items.into_iter().map(|item| item.to_string()));
    if all.is_empty() {
        "none".to_owned()
    } else {
        all.join(", ")
    }
}

pub(super) fn grants(tenant: &Tenant, subjects: &[&Subject]) -> [(&'static str, String); 8] {
    let subjects = subjects.iter().copied().map(subject);
    let sharing = if tenant.shares_namespaces {
        ", which may route to each other"
    } else {
        ""
    };
    [
        ("namespaces", joined(&tenant.namespaces) + sharing),
        (
            "writers",
            joined(
                ["every service account there".to_owned()]
                    .into_iter()
                    .chain(subjects),
            ),
        ),
        ("hosts", joined(&tenant.hosts)),
        ("gateways", joined(tenant.gateways.iter().map(gateway))),
        ("egress", joined(&tenant.egress)),
        ("dependencies", pairs(&tenant.dependencies)),
        ("waypoints", pairs(&tenant.waypoints)),
        ("further kinds", joined(&tenant.kinds)),
    ]
}

fn subject(subject: &Subject) -> String {
    match subject {
        Subject::User(glob) => glob.to_string(),
        Subject::Group(glob) => format!("group {glob}"),
    }
}

pub(super) fn exception(audience: &Audience<'_>, it: &Exception, now: Timestamp) -> String {
    let until = it.expires.map(|at| {
        if it.has_expired(now) {
            format!(", and expired at {at}")
        } else {
            format!(", until {at}")
        }
    });
    format!(
        "lifts {} on {}{}{}. {}",
        joined(&it.rules),
        objects(&audience.matcher(&it.objects)),
        exception_limits(audience, it),
        until.unwrap_or_default(),
        audience
            .reason(it)
            .unwrap_or("It also serves others, so its reason is withheld.")
    )
}

/// The writers, operations, fields and values that an Exception is kept to, each after a comma.
fn exception_limits(audience: &Audience<'_>, it: &Exception) -> String {
    let teams = it.teams.iter().filter(|team| audience.includes(**team));
    let subjects = it.subjects.iter().filter(|it| audience.sees_subject(it));
    let writers = teams
        .map(|team| audience.policy.team(*team).name.clone())
        .chain(subjects.map(|it| audience.text(&subject(it))));
    let operations = it.operations.iter().map(|it| it.into_str().to_owned());
    let parts = it
        .parts
        .iter()
        .map(|it| audience.text(&pattern::describe(it)));
    let mut values = Vec::from_iter(it.values.iter().map(|value| format!("\"{value}\"")));
    // The values of an Exception that also serves others may be theirs.
    if !values.is_empty() && audience.reason(it).is_none() {
        values = vec![WITHHELD.to_owned()];
    }
    let mut text = String::new();
    for (words, items) in [
        ("for", writers.collect()),
        ("on", operations.collect()),
        ("at", parts.collect()),
        ("with the value", values),
    ] {
        if !items.is_empty() {
            text += &format!(", only {words} {}", items.join(" or "));
        }
    }
    text
}

pub(super) fn custom_rule(audience: &Audience<'_>, rule: &CustomRule) -> String {
    let messages = rule.validations.iter().map(|it| audience.text(&it.message));
    format!(
        "on {}: {}",
        objects(&audience.matcher(&rule.objects)),
        joined(messages)
    )
}

fn gateway(grant: &GatewayGrant) -> String {
    let hosts = grant
        .hosts
        .iter()
        .map(ToString::to_string)
        .filter(|host| host != "*");
    let parts = Vec::from_iter(hosts.chain(grant.ports.iter().map(|port| format!("port {port}"))));
    if parts.is_empty() {
        grant.to_string()
    } else {
        format!("{grant} ({})", joined(parts))
    }
}

pub(super) fn objects(objects: &Matcher) -> String {
    let mut text = if objects.kinds.is_empty() {
        "any object".to_owned()
    } else {
        joined(&objects.kinds)
    };
    for (word, globs) in [("named", &objects.names), ("in", &objects.namespaces)] {
        if !globs.is_empty() {
            text += &format!(" {word} {}", joined(globs));
        }
    }
    if !objects.selector.is_empty() {
        let requirements = Vec::from_iter(objects.selector.iter().map(requirement));
        text += &format!(" whose label {}", requirements.join(" and whose label "));
    }
    text
}

fn requirement(it: &Requirement) -> String {
    let key = &it.key;
    match it.operator {
        Operator::In => format!("{key} is {}", it.values.join(" or ")),
        Operator::NotIn => format!("{key} is absent or is not {}", it.values.join(" or ")),
        Operator::Exists => format!("{key} is set"),
        Operator::DoesNotExist => format!("{key} is absent"),
    }
}

/// A rule's mode and parameters. `None` for an enforced rule whose parameters are the defaults.
pub(super) fn setting(audience: &Audience<'_>, settings: &Settings) -> Option<String> {
    let own = settings
        .parameters()
        .filter(|(name, value)| !is_default(settings, name, value));
    let own: String = own
        .map(|(name, value)| format!(", {name}: {}", audience.text(&value)))
        .collect();
    (settings.mode != Mode::Enforce || !own.is_empty())
        .then(|| format!("{} ({}){own}", settings.rule.id, settings.mode.into_str()))
}

/// Whether a parameter has its rule's default value.
fn is_default(settings: &Settings, name: &str, value: &str) -> bool {
    let default = settings
        .rule
        .parameters
        .iter()
        .find(|it| it.name == name)
        .and_then(|it| it.default);
    let default: Option<serde_json::Value> = default.and_then(|json| json.parse().ok());
    default.is_some_and(|default| default == value || value.parse().ok() == Some(default))
}

/// A list of `NAMESPACE/NAME`.
fn pairs(all: &[(String, String)]) -> String {
    joined(
        all.iter()
            .map(|(namespace, name)| format!("{namespace}/{name}")),
    )
}
