//! The SPIFFE ids that Istio gives workloads.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::k8s::{Node, ObjectId};
use crate::mesh::pod;

/// One namespace's workloads, by service account.
#[derive(Default)]
pub struct Accounts(BTreeMap<String, BTreeSet<String>>);

#[derive(Serialize)]
pub struct Identity<'a> {
    pub id: String,
    pub workloads: Vec<&'a str>,
}

impl Accounts {
    pub const NONE: Self = Self(BTreeMap::new());

    pub fn see(&mut self, id: &ObjectId, workload: Node<'_>) {
        // The second is deprecated, but the API server still falls back on it.
        let names = ["spec.serviceAccountName", "spec.serviceAccount"]
            .map(|keys| pod::template(id.kind(), workload).text_at(keys));
        let account = names.into_iter().find(|name| !name.is_empty()).unwrap_or("default");
        self.0.entry(account.to_owned()).or_default().insert(id.to_string());
    }

    pub fn identities<'a>(&'a self, trust_domain: &'a str, namespace: &'a str) -> impl Iterator<Item = Identity<'a>> {
        self.0.iter().map(move |(account, workloads)| Identity {
            id: format!("spiffe://{trust_domain}/ns/{namespace}/sa/{account}"),
            workloads: workloads.iter().map(String::as_str).collect(),
        })
    }
}
