//! Keeps one Report in each tenant namespace, and writes it only when it is not as it should be.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use kube::Api;
use kube::api::{ApiResource, DeleteParams, DynamicObject, ListParams, Patch, PatchParams};
use serde_json::Value;

use crate::cluster::{self, Reader, Served};
use crate::k8s::{Kind, Resource};
use crate::output::openreports::{API_VERSION, TENANT_REPORT};

const REPORT: Kind<'static> = Kind {
    name: "Report",
    group: "openreports.io",
};
const MANAGER: &str = "demarc";

/// The kind of a Report, if the cluster has its CRD.
pub async fn served(reader: &Reader) -> Result<Option<Served>> {
    let served = reader.find(REPORT).await?;
    Ok(served.map(|served| Served {
        api_version: API_VERSION.to_owned(),
        ..served
    }))
}

/// Writes the Reports that differ from `wanted`, which is by namespace, and deletes each that
/// `is_left_over`. Returns why any could not be written.
pub async fn keep(
    reader: &Reader,
    served: &Served,
    mut wanted: BTreeMap<String, Value>,
    is_left_over: impl Fn(&str) -> bool,
) -> Result<Vec<String>> {
    let mut left_over: Vec<String> = Vec::new();
    let compare = |stored: Resource<'_>| {
        let namespace = &stored.id.namespace;
        if is_left_over(namespace) {
            left_over.push(namespace.clone());
        } else if wanted
            .get(namespace)
            .is_some_and(|report| is_stored(report, stored.json))
        {
            wanted.remove(namespace);
        }
    };
    let own = ListParams::default().fields(&format!("metadata.name={TENANT_REPORT}"));
    reader.list(served, own, false, compare).await?;

    let resource = ApiResource {
        group: served.group.clone(),
        version: served.version().to_owned(),
        api_version: served.api_version.clone(),
        kind: served.kind.clone(),
        plural: served.plural.clone(),
    };
    let changes = wanted.into_iter().map(|(at, report)| (at, Some(report)));
    let mut errors = Vec::new();
    for (namespace, report) in changes.chain(left_over.into_iter().map(|at| (at, None))) {
        let api = Api::namespaced_with(reader.client.clone(), &namespace, &resource);
        let written = write(&api, report)
            .await
            .with_context(|| format!("cannot write the Report of {namespace}"));
        errors.extend(written.err().as_ref().map(cluster::explain));
    }
    Ok(errors)
}

fn is_stored(report: &Value, json: &str) -> bool {
    let stored: Value = json.parse().unwrap_or_default();
    ["scope", "summary", "results"]
        .iter()
        .all(|key| stored.get(key) == report.get(key))
}

/// Applies the Report, or deletes it if there is none. A namespace that is going needs neither.
async fn write(api: &Api<DynamicObject>, report: Option<Value>) -> kube::Result<()> {
    let written = match report {
        Some(report) => {
            let params = PatchParams::apply(MANAGER).force();
            let patch = Patch::Apply(report);
            api.patch(TENANT_REPORT, &params, &patch).await.map(drop)
        }
        None => {
            let params = DeleteParams::default();
            api.delete(TENANT_REPORT, &params).await.map(drop)
        }
    };
    match written {
        Err(kube::Error::Api(status))
            if status.code == 404 || status.message.contains("is being terminated") =>
        {
            Ok(())
        }
        written => written,
    }
}
