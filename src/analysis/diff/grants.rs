//! Who gains or loses what between two policies. It needs no objects.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::glob::Glob;
use crate::mesh::Host;
use crate::policy::{Mode, Policy, Settings, Zone, parse_time};

/// How much more a change allows. The widest come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    /// Every rule, host or address, or the platform's own rights.
    Everything,
    /// A wildcard, a range, a kind or a whole rule.
    Wide,
    Narrow,
    /// It allows less than before, or only what was allowed already.
    Nothing,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct GrantChange {
    pub width: Width,
    pub who: String,
    pub verb: &'static str,
    pub what: String,
}

/// A policy, and its merged documents.
pub type Side<'a> = (&'a Policy, &'a [Value]);

/// The lists of a team in which each entry allows something.
const TEAM_GRANTS: [&str; 8] =
    ["subjects", "namespaces", "hosts", "gateways", "egress", "dependencies", "waypoints", "kinds"];
const MESH_GRANTS: [&str; 4] = ["controllers", "diffAccounts", "integrations", "enrollment"];

pub fn changes(old: Side<'_>, new: Side<'_>) -> Vec<GrantChange> {
    let (before, after) = (specs(old.1), specs(new.1));
    let mut changes = Changes { all: Vec::new(), after: &after };
    for key @ (kind, name) in BTreeSet::from_iter(before.keys().chain(after.keys())) {
        let (was, is, who) = (before.get(key).copied(), after.get(key).copied(), format!("{kind} {name}"));
        match *kind {
            _ if was == is => {}
            "Mesh" => changes.of_mesh(was, is),
            "Authority" | "Tenant" => changes.of_team(&who, *name == new.0.platform().name, was, is),
            "Exception" => changes.of_exception(&who, was, is),
            _ => changes.of_guard(&who, *kind == "Claim", was, is),
        }
    }
    changes.of_settings(old.0, new.0);
    changes.all.sort();
    changes.all
}

/// By kind and name. There is one Mesh, whatever it is called.
type Specs<'a> = BTreeMap<(&'a str, &'a str), &'a Value>;

fn specs(documents: &[Value]) -> Specs<'_> {
    let entry = |document| {
        let text = |pointer: &str| Value::pointer(document, pointer)?.as_str();
        let name = if text("/kind")? == "Mesh" { "" } else { text("/metadata/name")? };
        Some(((text("/kind")?, name), document.get("spec")?))
    };
    documents.iter().filter_map(entry).collect()
}

fn at<'v>(spec: Option<&'v Value>, key: &str) -> Option<&'v Value> {
    spec?.pointer(&format!("/{}", key.replace('.', "/"))).filter(|value| !value.is_null())
}

fn items<'v>(spec: Option<&'v Value>, key: &str) -> &'v [Value] {
    at(spec, key).and_then(Value::as_array).map(Vec::as_slice).unwrap_or_default()
}

fn shown(value: Option<&Value>) -> String {
    value.map_or("unset".to_owned(), |value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

fn name_of(entry: &Value) -> Option<&str> {
    entry.as_str().or_else(|| entry.get("host").or(entry.get("name"))?.as_str())
}

fn keys<'v>(was: Option<&'v Value>, is: Option<&'v Value>) -> BTreeSet<&'v str> {
    [was, is]
        .into_iter()
        .flatten()
        .filter_map(Value::as_object)
        .flat_map(|spec| spec.keys())
        .map(String::as_str)
        .collect()
}

/// Whether one entry of a list allows all that another does.
fn covers(list: &str, outer: &Value, inner: &Value) -> bool {
    match (list, outer.as_str(), name_of(inner)) {
        _ if outer == inner => true,
        // The most specific grant owns a host, so only the same one is sure to give no more.
        ("hosts", Some(outer), Some(inner)) => Host::parse(outer) == Host::parse(inner),
        ("gateways", Some(outer), Some(name)) => outer == name && inner.get("ports").is_none(),
        ("egress", Some(outer), Some(inner)) => Host::parse(outer).covers(&Host::parse(inner)),
        ("namespaces", Some(outer), Some(inner)) => Glob::new(outer).contains(&Glob::new(inner)),
        _ => false,
    }
}

fn width_of(list: &str, entry: &Value) -> Width {
    let text = shown(Some(entry));
    if list == "controllers" || text == "*" || text.ends_with("/0") {
        Width::Everything
    } else if matches!(list, "kinds" | "integrations" | "diffAccounts")
        || text.contains('*')
        || (list == "egress" && text.contains('/'))
    {
        Width::Wide
    } else {
        Width::Narrow
    }
}

struct Changes<'a> {
    all: Vec<GrantChange>,
    after: &'a Specs<'a>,
}

impl Changes<'_> {
    fn add(&mut self, width: Width, who: &str, verb: &'static str, what: String) {
        self.all.push(GrantChange { width, who: who.to_owned(), verb, what });
    }

    /// `widest` is the least that a new entry counts as.
    fn of_list(&mut self, who: &str, list: &str, widest: Width, was: Option<&Value>, is: Option<&Value>) {
        let (before, after) = (items(was, list), items(is, list));
        for entry in after.iter().filter(|entry| !before.contains(entry)) {
            let was_covered = before.iter().any(|old| covers(list, old, entry));
            let width = if was_covered { Width::Nothing } else { width_of(list, entry).min(widest) };
            self.add(width, who, "gains", format!("{list}: {}", shown(Some(entry))));
        }
        for entry in before.iter().filter(|entry| !after.contains(entry)) {
            let is_covered = after.iter().any(|new| covers(list, new, entry));
            let what = format!("{list}: {}", shown(Some(entry)));
            match self.risk_of_losing(who, list, entry).filter(|_| !is_covered) {
                Some(risk) => self.add(Width::Narrow, who, "loses", format!("{what}, {risk}")),
                None => self.add(Width::Nothing, who, "loses", what),
            }
        }
    }

    /// Some entries also hold someone back.
    fn risk_of_losing(&self, who: &str, list: &str, entry: &Value) -> Option<&'static str> {
        let falls_to_another = || {
            let others = self.after.iter().filter(|((kind, name), _)| format!("{kind} {name}") != who);
            let mut grants = others.flat_map(|(_, spec)| items(Some(spec), "hosts")).filter_map(name_of);
            name_of(entry).is_some_and(|lost| grants.any(|grant| Host::parse(grant).covers(&Host::parse(lost))))
        };
        let has_controllers = !items(self.after.get(&("Mesh", "")).copied(), "controllers").is_empty();
        match list {
            "hosts" if falls_to_another() => Some("which another tenant's grant covers"),
            "namespaces" => Some("where its rules no longer hold"),
            "integrations" => Some("and the checks that it adds"),
            "subjects" if has_controllers => Some("who may then count as one of the controllers"),
            _ => None,
        }
    }

    fn of_value(&mut self, width: Width, who: &str, key: &str, was: Option<&Value>, is: Option<&Value>) {
        if at(was, key) != at(is, key) {
            self.add(width, who, "changes", format!("{key}: {} → {}", shown(at(was, key)), shown(at(is, key))));
        }
    }

    fn of_team(&mut self, who: &str, is_platform: bool, was: Option<&Value>, is: Option<&Value>) {
        for list in TEAM_GRANTS {
            self.of_list(who, list, if is_platform { Width::Everything } else { Width::Narrow }, was, is);
        }
        let is_shared = at(is, "ownNamespaces").is_some_and(|value| value == "shared");
        self.of_value(if is_shared { Width::Narrow } else { Width::Nothing }, who, "ownNamespaces", was, is);
    }

    fn of_mesh(&mut self, was: Option<&Value>, is: Option<&Value>) {
        for list in MESH_GRANTS {
            self.of_list("Mesh", list, Width::Narrow, was, is);
        }
        // No set of labels means that a namespace needs none.
        if items(is, "enrollment").is_empty() && !items(was, "enrollment").is_empty() {
            self.add(Width::Wide, "Mesh", "drops", "enrollment".to_owned());
        }
        // A namespace that leaves the zone is open to others, and one that joins it is free of the tenants' rules.
        self.of_value(Width::Wide, "Mesh", "platform.namespaces", was, is);
        self.of_value(Width::Everything, "Mesh", "platform.authority", was, is);
        let others =
            keys(was, is).into_iter().filter(|key| !MESH_GRANTS.contains(key) && !matches!(*key, "platform" | "rules"));
        others.chain(["platform.onConflict"]).for_each(|key| self.of_value(Width::Narrow, "Mesh", key, was, is));
    }

    fn of_exception(&mut self, who: &str, was: Option<&Value>, is: Option<&Value>) {
        let terms = |spec: Option<&Value>| {
            let mut terms = spec?.clone();
            json_patch::merge(&mut terms, &json!({"reason": null}));
            Some(terms)
        };
        let (before, after) = (terms(was), terms(is));
        let Some(terms) = &after else { return self.add(Width::Nothing, who, "is removed", shown(before.as_ref())) };
        let lifts = |pattern: fn(&str) -> bool| items(is, "rules").iter().filter_map(Value::as_str).any(pattern);
        let is_narrow = ["labels", "annotations", "fields", "values"].iter().any(|key| at(is, key).is_some());
        let width = match () {
            () if before.as_ref().is_some_and(|before| is_within(terms, before)) => Width::Nothing,
            () if is_narrow => Width::Narrow,
            () if lifts(|rule| rule.starts_with('*')) => Width::Everything,
            () => Width::Wide,
        };
        let lasting = if at(is, "expires").is_none() { ", with no expiry" } else { "" };
        match before {
            None => self.add(width, who, "is new", format!("{terms}{lasting}")),
            Some(before) if before != *terms => self.add(width, who, "changes", format!("{before} → {terms}")),
            Some(_) => {}
        }
    }

    /// A new Rule only refuses more. A new Claim gives its owner what was another's, or nobody's.
    fn of_guard(&mut self, who: &str, is_claim: bool, was: Option<&Value>, is: Option<&Value>) {
        match (was, is) {
            (None, _) => self.add(if is_claim { Width::Narrow } else { Width::Nothing }, who, "is new", shown(is)),
            (_, None) => self.add(Width::Wide, who, "is removed", shown(was)),
            _ => {
                // A Rule's mode is among the settings.
                for key in keys(was, is).into_iter().filter(|key| is_claim || *key != "mode") {
                    let is_stricter = match key {
                        "mode" => at(is, key) == Some(&json!("enforce")) && at(was, key) != Some(&json!("off")),
                        "validations" => items(was, key).iter().all(|old| items(is, key).contains(old)),
                        _ => false,
                    };
                    self.of_value(if is_stricter { Width::Nothing } else { Width::Narrow }, who, key, was, is);
                }
            }
        }
    }

    /// A tenant's are listed only where they change otherwise than the Mesh's.
    fn of_settings(&mut self, old: &Policy, new: &Policy) {
        let of_mesh = setting_changes(old.settings(Zone::Platform), new.settings(Zone::Platform));
        for (team, tenant) in new.teams().iter().filter_map(|team| Some((team, team.tenant.as_ref()?))) {
            let earlier = old.team_named(&team.name).and_then(|team| Some(Zone::Tenant(team, team.tenant.as_ref()?)));
            let own = setting_changes(
                old.settings(earlier.unwrap_or(Zone::Platform)),
                new.settings(Zone::Tenant(team, tenant)),
            );
            for (width, what) in own.into_iter().filter(|change| !of_mesh.contains(change)) {
                self.add(width, &format!("Tenant {}", team.name), "changes", what);
            }
        }
        of_mesh.into_iter().for_each(|(width, what)| self.add(width, "Mesh", "changes", what));
    }
}

fn setting_changes(before: &[Settings], after: &[Settings]) -> Vec<(Width, String)> {
    let mut changes = Vec::new();
    for (old, new) in after.iter().filter_map(|new| Some((before.iter().find(|old| old.rule.id == new.rule.id)?, new)))
    {
        if old.mode != new.mode {
            let width = match (old.mode, new.mode) {
                (old, new) if new > old => Width::Nothing,
                (Mode::Enforce, _) => Width::Wide,
                _ => Width::Narrow,
            };
            changes.push((width, format!("{}: {} → {}", new.rule.id, old.mode.into_str(), new.mode.into_str())));
        }
        for (name, [was, is], is_tighter) in new.changes(old) {
            changes.push((
                if is_tighter { Width::Nothing } else { Width::Narrow },
                format!("{} {name}: {was} → {is}", new.rule.id),
            ));
        }
    }
    changes
}

/// Whether an Exception's terms surely lift no more than they did.
fn is_within(new: &Value, old: &Value) -> bool {
    let (new, old) = (Some(new), Some(old));
    // The lists of one group are alternatives. With none of them, anything goes.
    let groups: [&[&str]; 8] = [
        &["rules"],
        &["authorities", "subjects"],
        &["labels", "annotations", "fields"],
        &["values"],
        &["operations"],
        &["match.kinds"],
        &["match.namespaces"],
        &["match.names"],
    ];
    let is_narrower = |group: &[&str]| {
        let has = |spec: Option<&Value>| group.iter().any(|key| at(spec, key).is_some());
        !has(old)
            || (has(new) && group.iter().all(|key| items(new, key).iter().all(|entry| items(old, key).contains(entry))))
    };
    let expiry = |spec: Option<&Value>| parse_time(at(spec, "expires")?.as_str()?).ok();
    groups.into_iter().all(is_narrower)
        && at(old, "match.selector").is_none_or(|selector| at(new, "match.selector") == Some(selector))
        && expiry(old).is_none_or(|old| expiry(new).is_some_and(|new| new <= old))
}
