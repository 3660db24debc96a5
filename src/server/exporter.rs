//! Serves the latest drift, the audit's counts and the map. A request never reads the cluster.

mod basis;
mod events;
mod news;
mod reports;
mod rounds;
mod routes;
mod series;
mod writes;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arc_swap::{ArcSwap, ArcSwapOption};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Mutex;

use self::rounds::Exporter;
pub use self::rounds::ExporterOptions;
use self::routes::routes;
use self::series::Health;
use super::connections::accept_plain;
use super::log::start_log;

use crate::cluster::block_on;
use crate::engine;
use crate::policy;

pub fn export(options: ExporterOptions) -> anyhow::Result<()> {
    let policy = ArcSwap::from_pointee(policy::load(&options.policy, &engine::catalogue())?.policy);
    options.repos.read(&policy.load())?;
    let _flush_on_exit = start_log();
    let ExporterOptions {
        listen,
        interval,
        audit_interval,
        ..
    } = options;
    let drift = ArcSwapOption::empty();
    let audit = ArcSwapOption::empty();
    let state = Arc::new(Exporter {
        options,
        policy,
        drift,
        audit,
        health: Health::new(),
        events: Mutex::default(),
        lacks_report_crd: AtomicBool::new(false),
        is_audit_due: AtomicBool::new(false),
        audited: ArcSwapOption::empty(),
    });
    block_on(async {
        let listener = listen.bind().await?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        tracing::info!(listen = %listener.local_addr()?, "serving");
        let joiner = state.clone();
        let auditor = state.clone();
        std::thread::spawn(move || {
            let never = AtomicBool::new(false);
            joiner.repeat("drift", &joiner.drift, interval, &never, Exporter::join)
        });
        std::thread::spawn(move || {
            auditor.repeat(
                "audit",
                &auditor.audit,
                audit_interval,
                &auditor.is_audit_due,
                Exporter::audit,
            )
        });
        tokio::select! {
            () = accept_plain(listener, routes(state), |_| ()) => {}
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        Ok(())
    })
}
