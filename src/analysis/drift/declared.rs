//! The spec that the repositories would give an object, once the API server and demarc have written their defaults.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use serde_json::Value;

use crate::cluster::Served;
use crate::engine::{self, Request, Writer};
use crate::inventory::merge::merge;
use crate::inventory::{ClusterInventory, Repos};
use crate::k8s::apply::fill_from_schema;
use crate::k8s::{Path, Resource, canonical};
use crate::policy::{Operation, Policy};

pub struct Declared<'a> {
    policy: &'a Policy,
    pub repos: &'a Repos,
    /// By kind.
    schemas: HashMap<String, Value>,
}

impl<'a> Declared<'a> {
    pub async fn new(policy: &'a Policy, repos: &'a Repos, kinds: &[Served], cluster: &mut ClusterInventory) -> Self {
        let (wanted, mut schemas) = (BTreeSet::from_iter(repos.objects.keys().map(|id| id.kind())), HashMap::new());
        for served in kinds.iter().filter(|served| wanted.contains(&served.kind())) {
            schemas.insert(served.kind().to_string(), cluster.schema(served).await);
        }
        Self { policy, repos, schemas }
    }

    /// The first path at which the stored spec, which has this digest, is not the declared one.
    pub fn difference(&self, resource: &Resource<'_>, digest: Option<&str>) -> Option<Path> {
        let id = &resource.id;
        let mut object = merge(self.policy, id, self.repos.objects.get(id)?).object;
        fill_from_schema(&mut object, self.schemas.get(&id.kind().to_string()).unwrap_or(&Value::Null));
        let json = object.to_string();
        // As an update, since a route that is older than a default does not get it.
        let request = Request::create(Writer::Unrecorded, id, &json);
        let request = Request { operation: Operation::Update, old: Some(resource.json), ..request };
        let mutation = engine::mutate(self.policy, &request, Timestamp::now());
        let object = mutation.and_then(|mutation| mutation.after.parse().ok()).unwrap_or(object);
        let expected = canonical::of_spec(Resource::declared(id.clone(), &object.to_string()).root());
        (expected.as_deref() != digest).then(|| {
            let (stored, spec) = (resource.root().peek("spec").to_json(), Path::of(&["spec"]));
            first_difference(child(&object, "spec"), &stored, &spec).unwrap_or(spec)
        })
    }
}

fn child<'v>(value: &'v Value, key: &str) -> &'v Value {
    value.get(key).unwrap_or(&Value::Null)
}

fn first_difference(a: &Value, b: &Value, path: &Path) -> Option<Path> {
    match (a, b) {
        _ if a == b => None,
        (Value::Object(ours), Value::Object(theirs)) => {
            let mut keys = ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key)));
            keys.find_map(|key| first_difference(child(a, key), child(b, key), &path.key(key)))
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            ours.iter().zip(theirs).enumerate().find_map(|(index, (a, b))| first_difference(a, b, &path.index(index)))
        }
        (Value::Number(ours), Value::Number(theirs)) if ours.as_f64() == theirs.as_f64() => None,
        _ => Some(path.clone()),
    }
}
