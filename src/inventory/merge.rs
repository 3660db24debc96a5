//! What becomes of an object that several teams declare.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use crate::engine::{self, Request, Writer};
use crate::k8s::fields::{leaves, set};
use crate::k8s::pattern::{Pattern, Segment};
use crate::k8s::{Extent, Object, ObjectId, Path, Resource, Step, kinds, list};
use crate::policy::{Claim, Policy, TeamId, Zone, ZonePart};
use crate::source::Manifest;

pub struct Merged<'p> {
    pub object: Value,
    pub fields: Vec<MergedField<'p>>,
    /// Those in force on the object, highest first.
    pub claims: Vec<&'p Claim>,
}

pub struct MergedField<'p> {
    pub pattern: Pattern,
    /// Highest team first.
    pub declared: Vec<(TeamId, Value)>,
    pub owner: Option<&'p Claim>,
    /// It has an owner whose claim is enforced.
    pub is_kept: bool,
    /// A label of the platform's that the creator of a tenant's Namespace may set.
    pub is_enrollment: bool,
    path: Path,
}

impl MergedField<'_> {
    pub fn is_disputed(&self) -> bool {
        let mut values = self.declared.iter().map(|(_, value)| value);
        values.next().is_some_and(|first| values.any(|value| value != first && !self.is_same_amount(first, value)))
    }

    fn is_same_amount(&self, a: &Value, b: &Value) -> bool {
        let [a, b] = [a, b].map(|value| {
            let mut object = json!({});
            set(&mut object, &self.pattern, Some(value.clone()));
            object.to_string()
        });
        let [a, b] = [&a, &b].map(|json| Object::parse(json, Extent::Claimable).unwrap_or_default());
        list::are_same(a.root(), b.root())
    }

    /// The value that ends up stored. Where nothing keeps it and teams differ, the loops take turns; this is the highest's.
    pub fn value(&self) -> Option<&Value> {
        let of_owner = |claim: &Claim| self.declared.iter().find(|(team, _)| *team == claim.owner);
        let declared = match self.owner.filter(|_| self.is_kept) {
            Some(claim) if claim.first_value_is_free || claim.binds_where_held || self.is_enrollment => {
                of_owner(claim).or(self.declared.last())
            }
            Some(claim) => of_owner(claim),
            None => self.declared.first(),
        };
        declared.map(|(_, value)| value)
    }
}

pub fn merge<'p>(policy: &'p Policy, id: &ObjectId, declared: &[(TeamId, Manifest)]) -> Merged<'p> {
    let (union, mut fields) = unite(policy, id, declared);
    let json = union.to_string();
    let resource = Resource::declared(id.clone(), &json);
    let claims = policy.claims_on(&resource);
    let paths: Vec<Path> = fields.iter().map(|field| field.path.clone()).collect();
    // Where the platform declares the Namespace too, its applies decide which mesh labels stay.
    let may_enrol = declared.iter().all(|(team, _)| *team != policy.platform) && is_enrollment(policy, id, &json);
    let ownerships = engine::owners(policy, &claims, id.kind(), resource.root(), paths.iter().map(engine::Part::Value));
    for (field, ownership) in fields.iter_mut().zip(ownerships) {
        field.owner = ownership.owner();
        field.is_kept = ownership.enforced().is_some();
        field.is_enrollment = may_enrol
            && !field.is_disputed()
            && field.owner.is_some_and(|claim| claim.zone == Some(ZonePart::MeshLabels));
    }
    let object = match declared {
        // What one team alone declares is checked as written, even if it will be refused.
        [(_, manifest)] => manifest.tree.to_json(),
        _ => {
            let values = fields.iter().map(|field| (&field.path, field.value())).collect();
            let mut object = settled(&union, &Path::default(), &values).unwrap_or(json!({}));
            set(&mut object, &["metadata", "name"].map(Segment::name), Some(json!(id.name)));
            object
        }
    };
    Merged { object, fields, claims }
}

/// An object with every field that any team declares, and who declares what there.
fn unite<'p>(policy: &Policy, id: &ObjectId, declared: &[(TeamId, Manifest)]) -> (Value, Vec<MergedField<'p>>) {
    let (mut union, mut fields) = (json!({}), Vec::<MergedField>::new());
    let mut positions: HashMap<Path, usize> = HashMap::new();
    let is_blank = |value: &Value| value.as_object().is_some_and(Map::is_empty);
    // The lowest team's manifest is usually the whole object, so it gives the order of the lists.
    for (team, manifest) in declared.iter().rev() {
        let json = manifest.json();
        let resource: Resource = Resource::declared(id.clone(), &json);
        for (pattern, value) in leaves(resource.root(), &|keys| policy.is_free(id.kind(), keys)) {
            let path = set(&mut union, &pattern, (!is_blank(&value)).then(|| value.clone()));
            let position = *positions.entry(path.clone()).or_insert(fields.len());
            if position == fields.len() {
                fields.push(MergedField {
                    pattern,
                    declared: Vec::new(),
                    owner: None,
                    is_kept: false,
                    is_enrollment: false,
                    path,
                });
            }
            fields.get_mut(position).into_iter().for_each(|field| field.declared.insert(0, (*team, value.clone())));
        }
    }
    // A stub's `spec: {}` says nothing against what another team puts there.
    let is_filled = |path: &Path| positions.keys().any(|other| other != path && other.0.starts_with(&path.0));
    fields.retain(|field| !(field.declared.iter().all(|(_, value)| is_blank(value)) && is_filled(&field.path)));
    (union, fields)
}

fn is_enrollment(policy: &Policy, id: &ObjectId, json: &str) -> bool {
    let findings = || engine::validate(policy, &Request::create(Writer::Owner, id, json), Timestamp::now());
    id.kind() == kinds::NAMESPACE
        && matches!(policy.zone(&id.namespace), Zone::Tenant(..))
        && findings().iter().all(|finding| finding.conflict.is_none())
}

/// `union` with the values that hold, and without the maps and list entries in which none does.
fn settled(union: &Value, path: &Path, values: &HashMap<&Path, Option<&Value>>) -> Option<Value> {
    if let Some(value) = values.get(path) {
        return value.cloned();
    }
    match union {
        Value::Object(map) => {
            let kept = map.iter().filter_map(|(key, it)| Some((key.clone(), settled(it, &path.key(key), values)?)));
            let mut kept: Map<String, Value> = kept.collect();
            if kept.is_empty() {
                return None;
            }
            // The name of a list entry is part of its pattern, and no field.
            if matches!(path.0.last(), Some(Step::Index(_))) && !values.contains_key(&path.key("name")) {
                kept.extend(map.get("name").map(|name| ("name".to_owned(), name.clone())));
            }
            Some(kept.into())
        }
        Value::Array(entries) => {
            let kept = entries.iter().enumerate().filter_map(|(index, it)| settled(it, &path.index(index), values));
            let kept: Vec<Value> = kept.collect();
            (!kept.is_empty()).then(|| kept.into())
        }
        _ => None,
    }
}
