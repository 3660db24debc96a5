//! What becomes of an object that several teams declare.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{Id, Metadata};
use crate::engine::{self, Writer};
use crate::kinds;
use crate::manifests::Manifest;
use crate::path::{Path, Step};
use crate::policy::pattern::Segment;
use crate::policy::{Claim, Place, Policy, TeamId, Zone, ZonePart};

pub struct Merged<'p> {
    pub object: Value,
    pub fields: Vec<Field<'p>>,
    /// Those in force on the object, highest first.
    pub claims: Vec<&'p Claim>,
}

pub struct Field<'p> {
    pub place: Place,
    /// Highest team first.
    pub declared: Vec<(TeamId, Value)>,
    pub owner: Option<&'p Claim>,
    /// A label of the platform's that the creator of a tenant's Namespace may set.
    pub is_enrolment: bool,
    path: Path,
}

impl Field<'_> {
    pub fn is_disputed(&self) -> bool {
        let mut values = self.declared.iter().map(|(_, value)| value);
        values.next().is_some_and(|first| values.any(|value| value != first))
    }

    /// The value that holds. Where nobody owns it and teams differ, it is the highest's half of the time.
    pub fn value(&self) -> Option<&Value> {
        let of_owner = |claim: &Claim| self.declared.iter().find(|(team, _)| *team == claim.owner);
        let declared = match self.owner {
            Some(claim) => {
                of_owner(claim).or(self.declared.last().filter(|_| claim.first_value_is_free || self.is_enrolment))
            }
            None => self.declared.first(),
        };
        declared.map(|(_, value)| value)
    }
}

pub fn merge<'p>(policy: &'p Policy, id: &Id, declared: &[(TeamId, Manifest)]) -> Merged<'p> {
    let (union, mut fields) = unite(policy, id, declared);
    let json = union.to_string();
    let claims = id.claims(policy, &Metadata::of(&json));
    let paths: Vec<Path> = fields.iter().map(|field| field.path.clone()).collect();
    // Where the platform declares the Namespace too, its applies decide which mesh labels stay.
    let may_enrol = declared.iter().all(|(team, _)| *team != policy.platform) && is_enrolment(policy, id, &json);
    for (field, covering) in fields.iter_mut().zip(engine::covering(policy, &claims, id.kind(), &json, &paths)) {
        field.owner = covering.first().copied();
        field.is_enrolment = may_enrol
            && !field.is_disputed()
            && field.owner.is_some_and(|claim| claim.zone == Some(ZonePart::MeshLabels));
    }
    let object = match declared {
        // What one team alone declares is judged as written, even if it will be refused.
        [(_, manifest)] => manifest.tree.to_json(),
        _ => {
            let values = fields.iter().map(|field| (&field.path, field.value())).collect();
            let mut object = settled(&union, &Path::default(), &values).unwrap_or(json!({}));
            let name = ["metadata", "name"].map(Segment::name);
            Place::of(name.into()).set(&mut object, Some(json!(id.name)));
            object
        }
    };
    Merged { object, fields, claims }
}

/// An object with every place that any team declares, and who declares what there.
fn unite<'p>(policy: &Policy, id: &Id, declared: &[(TeamId, Manifest)]) -> (Value, Vec<Field<'p>>) {
    let (mut union, mut fields) = (json!({}), Vec::<Field>::new());
    let mut positions: HashMap<Path, usize> = HashMap::new();
    let is_blank = |value: &Value| value.as_object().is_some_and(Map::is_empty);
    // The lowest team's manifest is usually the whole object, so it gives the order of the lists.
    for (team, manifest) in declared.iter().rev() {
        for (place, value) in Place::leaves(policy, id.kind(), &manifest.tree.to_json()) {
            let path = place.set(&mut union, Some(value.clone()).filter(|value| !is_blank(value)));
            let position = *positions.entry(path.clone()).or_insert(fields.len());
            if position == fields.len() {
                fields.push(Field { place, declared: Vec::new(), owner: None, is_enrolment: false, path });
            }
            fields.get_mut(position).into_iter().for_each(|field| field.declared.insert(0, (*team, value.clone())));
        }
    }
    // A stub's `spec: {}` says nothing against what another team puts there.
    let is_filled = |path: &Path| positions.keys().any(|other| other != path && other.0.starts_with(&path.0));
    fields.retain(|field| !(field.declared.iter().all(|(_, value)| is_blank(value)) && is_filled(&field.path)));
    (union, fields)
}

fn is_enrolment(policy: &Policy, id: &Id, json: &str) -> bool {
    let findings = || engine::judge(policy, &id.creation(Writer::Owner, json), Timestamp::now());
    id.kind() == kinds::NAMESPACE
        && matches!(policy.zone(&id.namespace), Zone::Tenant(..))
        && findings().iter().all(|finding| finding.rule != "zone/platform")
}

/// `union` with the values that hold, and without the maps and list entries in which none does.
fn settled(union: &Value, path: &Path, values: &HashMap<&Path, Option<&Value>>) -> Option<Value> {
    if let Some(value) = values.get(path) {
        return value.cloned();
    }
    match union {
        Value::Object(map) => {
            let mut kept: Map<_, _> = map
                .iter()
                .filter_map(|(key, value)| Some((key.clone(), settled(value, &path.key(key), values)?)))
                .collect();
            if kept.is_empty() {
                return None;
            }
            // The name of a list entry is part of its place, and no field.
            if matches!(path.0.last(), Some(Step::Index(_))) && !values.contains_key(&path.key("name")) {
                kept.extend(map.get("name").map(|name| ("name".to_owned(), name.clone())));
            }
            Some(kept.into())
        }
        Value::Array(entries) => {
            let kept = entries.iter().enumerate().filter_map(|(index, it)| settled(it, &path.index(index), values));
            Some(kept.collect::<Vec<_>>()).filter(|kept| !kept.is_empty()).map(Value::from)
        }
        _ => None,
    }
}
