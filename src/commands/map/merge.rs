//! What becomes of an object that several teams declare.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::engine;
use crate::estate::{Id, Metadata};
use crate::manifests::Manifest;
use crate::path::Path;
use crate::policy::{Claim, Place, Policy, TeamId};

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
            Some(claim) => of_owner(claim).or(self.declared.last().filter(|_| claim.first_value_is_free)),
            None => self.declared.first(),
        };
        declared.map(|(_, value)| value)
    }
}

pub fn merge<'p>(policy: &'p Policy, id: &Id, declared: &[(TeamId, Manifest)]) -> Merged<'p> {
    let (mut union, mut fields, mut paths) = (json!({}), Vec::<Field>::new(), Vec::<Path>::new());
    let mut positions: HashMap<Path, usize> = HashMap::new();
    // The lowest team's manifest is usually the whole object, so it gives the order of the lists.
    for (team, manifest) in declared.iter().rev() {
        for (place, value) in Place::leaves(id.kind(), &manifest.tree.to_json()) {
            let path = place.set(&mut union, Some(value.clone()));
            let position = *positions.entry(path.clone()).or_insert(fields.len());
            if position == fields.len() {
                fields.push(Field { place, declared: Vec::new(), owner: None });
                paths.push(path);
            }
            fields.get_mut(position).into_iter().for_each(|field| field.declared.insert(0, (*team, value.clone())));
        }
    }
    let json = union.to_string();
    let claims = id.claims(policy, &Metadata::of(&json));
    let mut object = json!({"metadata": {"name": id.name}});
    for (field, covering) in fields.iter_mut().zip(engine::covering(policy, &claims, id.kind(), &json, &paths)) {
        field.owner = covering.first().copied();
        // What one team alone declares is judged as written, even if it will be refused.
        if let Some(value) =
            if declared.len() == 1 { field.declared.first().map(|(_, value)| value) } else { field.value() }
        {
            field.place.set(&mut object, Some(value.clone()));
        }
    }
    Merged { object, fields, claims }
}
