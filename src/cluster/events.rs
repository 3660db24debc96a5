//! Writes a Warning Event on a loop.

use anyhow::{Context, Result};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Event;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client};
use serde_json::json;

use crate::gitops::Running;

const COMPONENT: &str = "demarc";

pub struct Warning<'a> {
    /// Writing under the same name again renews the Event.
    pub name: &'a str,
    pub on: &'a Running,
    pub reason: &'a str,
    pub message: &'a str,
    pub since: Timestamp,
    pub count: u32,
}

pub async fn write(client: &Client, warning: &Warning<'_>) -> Result<()> {
    let Running {
        id,
        api_version,
        uid,
        ..
    } = warning.on;
    let event = json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": warning.name, "namespace": id.namespace},
        "involvedObject": {
            "apiVersion": api_version, "kind": id.kind().name, "namespace": id.namespace, "name": id.name, "uid": uid,
        },
        "type": "Warning",
        "reason": warning.reason,
        "message": warning.message,
        "source": {"component": COMPONENT},
        "firstTimestamp": format!("{:.0}", warning.since),
        "lastTimestamp": format!("{:.0}", Timestamp::now()),
        "count": warning.count,
    });
    let events = Api::<Event>::namespaced(client.clone(), &id.namespace);
    let written = events
        .patch(
            warning.name,
            &PatchParams::apply(COMPONENT).force(),
            &Patch::Apply(event),
        )
        .await;
    written
        .map(drop)
        .with_context(|| format!("cannot write an Event on {id}"))
}
