//! The spec that the repositories would give an object, once the API server and demarc have written
//! their defaults.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use serde_json::Value;

use crate::analysis::replay::rounds::Rounds;
use crate::cluster::Served;
use crate::engine::{self, Request, Writer};
use crate::inventory::{ClusterInventory, Repos};
use crate::k8s::apply::fill_from_schema;
use crate::k8s::{ObjectId, Path, Resource, canonical};
use crate::policy::{Operation, Policy};

pub struct Declared<'a> {
    policy: &'a Policy,
    pub repos: &'a Repos,
    /// The CRDs' schemas, by kind.
    schemas: HashMap<String, Value>,
}

impl<'a> Declared<'a> {
    pub async fn new(
        policy: &'a Policy,
        repos: &'a Repos,
        kinds: &[Served],
        cluster: &mut ClusterInventory,
    ) -> Self {
        let wanted = BTreeSet::from_iter(repos.objects.keys().map(|id| id.kind()));
        let mut schemas = HashMap::new();
        for served in kinds
            .iter()
            .filter(|served| wanted.contains(&served.kind()))
        {
            schemas.insert(served.kind().to_string(), cluster.schema(served).await);
        }
        Self {
            policy,
            repos,
            schemas,
        }
    }

    /// The first path at which the stored spec, which has this digest, is not the declared one.
    pub fn difference(&self, resource: &Resource<'_>, digest: Option<&str>) -> Option<Path> {
        let id = &resource.id;
        let rounds = Rounds::play(self.policy, id, self.repos.objects.get(id)?);
        let mut object = rounds.object(self.policy).clone();
        fill_from_schema(
            &mut object,
            self.schemas
                .get(&id.kind().to_string())
                .unwrap_or(&Value::Null),
        );
        // As an update, since a route that is older than a default does not get it.
        let object = self
            .with_defaults(id, &object.to_string(), Some(resource.json))
            .unwrap_or(object);
        let expected = spec_digest(id, &object);
        if expected.as_deref() == digest {
            return None;
        }
        // A replay starts from nothing, so what it has merged has every default.
        if rounds.manifests.len() > 1
            && self
                .with_defaults(id, resource.json, None)
                .is_some_and(|stored| spec_digest(id, &stored) == expected)
        {
            return None;
        }
        let stored = resource.root().peek("spec").to_json();
        let spec = Path::of(&["spec"]);
        Some(first_difference(child(&object, "spec"), &stored, &spec).unwrap_or(spec))
    }

    /// The object with demarc's defaults. `None` if demarc would change nothing.
    fn with_defaults(&self, id: &ObjectId, json: &str, old: Option<&str>) -> Option<Value> {
        let operation = if old.is_some() {
            Operation::Update
        } else {
            Operation::Create
        };
        let request = Request {
            operation,
            old,
            ..Request::create(Writer::Unnamed, id, json)
        };
        engine::mutate(self.policy, &request, Timestamp::now())?
            .after
            .parse()
            .ok()
    }
}

fn spec_digest(id: &ObjectId, object: &Value) -> Option<String> {
    canonical::of_spec(Resource::declared(id.clone(), &object.to_string()).root())
}

fn child<'v>(value: &'v Value, key: &str) -> &'v Value {
    value.get(key).unwrap_or(&Value::Null)
}

fn first_difference(a: &Value, b: &Value, path: &Path) -> Option<Path> {
    match (a, b) {
        _ if a == b => None,
        (Value::Object(ours), Value::Object(theirs)) => {
            let mut keys = ours
                .keys()
                .chain(theirs.keys().filter(|key| !ours.contains_key(*key)));
            keys.find_map(|key| first_difference(child(a, key), child(b, key), &path.key(key)))
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => ours
            .iter()
            .zip(theirs)
            .enumerate()
            .find_map(|(index, (a, b))| first_difference(a, b, &path.index(index))),
        (Value::Number(ours), Value::Number(theirs)) if ours.as_f64() == theirs.as_f64() => None,
        _ => Some(path.clone()),
    }
}
