//! The applies that are timed, and the checks that they were judged.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use super::contender::{Contender, LABEL};
use crate::client::{self, Connection, TIMEOUT};
use crate::cluster::Cluster;
use crate::workload::route::{FAULTS, Fault, Write};
use crate::workload::{GATEWAY, MANAGER, Tenant};

/// How many of the tenants have a namespace under each contender, and take turns to write.
pub const WRITERS: usize = 20;
const DRY_RUN: &str = "&dryRun=All";

#[derive(Clone, Copy)]
pub enum Apply {
    /// A write that moves a weight, and is stored.
    Changed,
    /// A dry run of what is already stored, as Flux makes of each object at each interval.
    Unchanged,
}

/// Applies VirtualServices as the tenants' Flux loops would.
pub struct Writer {
    connection: Connection,
    authorization: String,
    tenants: Vec<Tenant>,
    written: usize,
    tried: usize,
    /// Each tenant's last write, and the object that it left.
    stored: Vec<(Write, Vec<u8>)>,
}

impl Writer {
    /// Creates the namespaces and the objects, so that every later write is an UPDATE.
    pub async fn new(
        cluster: &Cluster,
        contender: &Contender,
        tenants: Vec<Tenant>,
    ) -> Result<Self> {
        cluster.on(
            &tenants
                .iter()
                .map(|tenant| namespace(*tenant, contender.label))
                .collect::<String>(),
            &["create"],
        )?;
        let (connection, authorization) = (
            cluster.endpoint()?.connect().await?,
            cluster.authorization(),
        );
        let (mut writer, start) = (
            Self {
                connection,
                authorization,
                stored: Vec::from_iter(tenants.iter().map(|it| (Write::by(*it), Vec::new()))),
                tenants,
                written: 0,
                tried: 0,
            },
            Instant::now(),
        );
        // The API server takes a moment to act on a change of admission.
        while let Err(error) = writer.check(contender).await {
            ensure!(start.elapsed() < TIMEOUT, error);
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        for _ in 0..WRITERS {
            writer.write_next(201).await?;
        }
        Ok(writer)
    }

    /// Tries every fault in a dry run, which also shows that no other contender guards these namespaces.
    async fn check(&mut self, contender: &Contender) -> Result<()> {
        for (fault, rule) in FAULTS {
            let request = self.apply(Write::by(self.tenants[0]).with(fault), DRY_RUN);
            let (status, body) = self.connection.send(&request).await?;
            let body = String::from_utf8_lossy(body);
            let is_patched = body.contains(r#""timeout":"15s""#);
            let is_expected = match contender.signature {
                None => status == 201 && !is_patched,
                Some(_) if contender.patches && fault == Fault::NoTimeout => {
                    status == 201 && is_patched
                }
                Some(signature) => status >= 400 && body.contains(rule) && body.contains(signature),
            };
            ensure!(is_expected, "on the fault {fault:?}, got {status} {body}");
        }
        Ok(())
    }

    /// Makes the next tenant's apply, and returns how long it took.
    pub async fn next(&mut self, apply: Apply) -> Result<Duration> {
        match apply {
            Apply::Changed => self.write_next(200).await,
            Apply::Unchanged => self.try_next().await,
        }
    }

    /// Each write moves the canary's weight, or the API server would store nothing.
    async fn write_next(&mut self, expected: u16) -> Result<Duration> {
        let position = self.written % WRITERS;
        let write = Write {
            canary: 1 + self.written / WRITERS % 50,
            ..Write::by(self.tenants[position])
        };
        self.written += 1;
        let (took, object) = self.send(&self.apply(write, ""), expected).await?;
        self.stored[position] = (write, object);
        Ok(took)
    }

    async fn try_next(&mut self) -> Result<Duration> {
        let position = self.tried % WRITERS;
        self.tried += 1;
        let request = self.apply(self.stored[position].0, DRY_RUN);
        let (took, object) = self.send(&request, 200).await?;
        ensure!(
            object == self.stored[position].1,
            "a dry run changed the object to {}",
            String::from_utf8_lossy(&object)
        );
        Ok(took)
    }

    async fn send(&mut self, request: &[u8], expected: u16) -> Result<(Duration, Vec<u8>)> {
        let sent = Instant::now();
        let (status, body) = self.connection.send(request).await?;
        let took = sent.elapsed();
        ensure!(
            status == expected,
            "an apply got {status} {}",
            String::from_utf8_lossy(body)
        );
        Ok((took, body.to_vec()))
    }

    fn apply(&self, write: Write, options: &str) -> Vec<u8> {
        let path = format!(
            "/apis/networking.istio.io/v1/namespaces/{}/virtualservices/web",
            write.tenant.namespace()
        );
        let headers = [
            ("Authorization", self.authorization.as_str()),
            ("Impersonate-User", &write.writer().user()),
            ("Content-Type", "application/apply-patch+yaml"),
        ];
        let target = format!("PATCH {path}?fieldManager={MANAGER}&force=true{options}");
        client::request(&target, &headers, write.manifest().to_string().as_bytes())
    }
}

/// A tenant's Namespace, with the grants that the policies in CEL read.
fn namespace(tenant: Tenant, contender: &str) -> String {
    let grants = json!({
        "users": tenant.user(),
        "group-prefix": format!("{tenant}-"),
        "hosts": tenant.hosts().join(","),
        "gateways": GATEWAY,
    });
    let metadata =
        json!({"name": tenant.namespace(), "labels": {LABEL: contender}, "annotations": grants});
    format!(
        "---\n{}\n",
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    )
}
