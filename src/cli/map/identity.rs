//! The SPIFFE ids that Istio gives workloads.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use crate::inventory::ObjectId;
use crate::json::text;
use crate::k8s::kinds;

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

    pub fn see(&mut self, id: &ObjectId, workload: &Value) {
        let pod = match id.kind() {
            kinds::POD => "/spec",
            kinds::CRON_JOB => "/spec/jobTemplate/spec/template/spec",
            _ => "/spec/template/spec",
        };
        // The second is deprecated, but the API server still falls back on it.
        let names = ["serviceAccountName", "serviceAccount"].map(|key| text(workload, &format!("{pod}/{key}")));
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
