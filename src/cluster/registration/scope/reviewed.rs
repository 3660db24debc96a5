//! Asks the registration what the API server asks it: whether demarc is called for a write.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::resources::{MAX_ALTERNATIVES, ResourceKey, Resources};
use crate::cluster::registration::names::ResourceNames;
use crate::engine::{Request, Writer};
use crate::expression::{Compiler, Constant, Expression, Interpreter, Variables};
use crate::k8s::{ObjectId, Resource, kinds};
use crate::policy::Policy;
use crate::text::non_empty;

/// The writes that the validating webhooks are registered for.
pub struct Reviewed {
    /// The namespaces in which only mesh kinds are reviewed.
    spared: Vec<String>,
    /// The conditions of each resource, of which one must hold. `None` stands for all writes.
    conditions: BTreeMap<ResourceKey, Option<Vec<Expression>>>,
    interpreter: Interpreter,
}

impl Reviewed {
    /// `homes` are the namespaces that demarc is known to run in.
    pub fn new(policy: &Policy, homes: Vec<String>) -> Self {
        let names: ResourceNames = ResourceNames::default();
        let mut compiler: Compiler = Compiler::default();
        let mut conditions = BTreeMap::new();
        for (key, tests) in Resources::validated(policy, &names).wanted {
            let mut compiled: Option<Vec<Expression>> = None;
            if tests.len() <= MAX_ALTERNATIVES {
                compiled = tests.iter().map(|it| compiler.compile(it).ok()).collect();
            }
            conditions.insert(key, compiled);
        }
        Self {
            spared: [homes, vec!["kube-system".to_owned()]].concat(),
            conditions,
            interpreter: compiler.finish(Constant::of(&Value::Null)),
        }
    }

    /// Whether the API server sends this write of the object `id`. A condition that cannot be
    /// evaluated here is taken to hold.
    pub fn has(&self, id: &ObjectId, request: &Request<'_>) -> bool {
        let kind = id.kind();
        if kind.is_mesh() || kind == kinds::NAMESPACE {
            return true;
        }
        if self.spared.contains(&id.namespace) {
            return false;
        }
        let tests: &[Expression] =
            match self.conditions.get(&(kind.group.to_owned(), kind.plural())) {
                None => return false,
                Some(None) => return true,
                Some(Some(tests)) => tests,
            };
        let about: String = described(request).to_string();
        let [new, old, about] = [request.new, request.old, Some(about.as_str())]
            .map(|json| Resource::declared(id.clone(), json.unwrap_or("null")));
        let variables = Variables::new(new.root(), old.root(), about.root(), "");
        let no_namespace = Constant::of(&Value::Null);
        self.interpreter
            .evaluate(&variables, &no_namespace, |evaluation| {
                tests.iter().any(|it| evaluation.holds(it).unwrap_or(true))
            })
    }
}

/// What the conditions read of a request. The API server leaves out what is empty.
fn described(request: &Request<'_>) -> Value {
    let mut fields = serde_json::Map::new();
    for (key, text) in [("namespace", request.namespace), ("name", request.name)] {
        if let Some(text) = non_empty(text) {
            fields.insert(key.to_owned(), json!(text));
        }
    }
    if let Writer::User { name, groups } = request.writer {
        let user: Value = json!({"username": name, "groups": groups});
        fields.insert("userInfo".to_owned(), user);
    }
    Value::Object(fields)
}
