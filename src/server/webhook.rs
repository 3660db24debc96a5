//! Starts the webhook's HTTPS listener and the plain one for probes and metrics, and stops them.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arc_swap::{ArcSwap, ArcSwapOption};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{oneshot, watch};

use super::address::ListenAddress;
use super::connections::{accept_plain, accept_tls};
use super::log::Log;
use super::losses::Losses;
use super::metrics::{Limit, Metrics, Reloadable};
use super::prover::Prover;
use super::reads::ClusterReader;
use super::reload::{self, Watched};
use super::self_managed::SelfManaged;
use super::state::Server;
use super::tls::{Certificate, ClientCheck};
use super::turns::Turns;
use super::{admin, reviews};
use crate::cluster::Access;
use crate::engine::Facts;
use crate::inventory;

/// How long reviews in flight get to finish. The API server has given up on them by then.
const DRAIN_TIME: Duration = Duration::from_secs(10);

pub struct Options {
    pub policy: Vec<PathBuf>,
    pub listen: ListenAddress,
    pub admin_listen: ListenAddress,
    pub certificates: Certificates,
    pub client_check: Option<ClientCheck>,
    pub shutdown_delay: Duration,
    pub log: Log,
    /// The cluster to keep facts about, to read revisions from, and to prove callers with.
    pub cluster: Option<Access>,
}

pub enum Certificates {
    Files { cert: PathBuf, key: PathBuf },
    Fixed(Certificate),
    SelfManaged(Box<SelfManaged>),
}

pub async fn serve(options: Options) -> anyhow::Result<()> {
    super::budget::release_large_blocks_at_once();
    let client: Option<kube::Client> = match &options.cluster {
        Some(access) => Some(access.client().await?),
        None => None,
    };
    let policy = Watched::new(Reloadable::Policy, options.policy.clone());
    let state = Arc::new(Server {
        webhook: ArcSwap::from_pointee(reload::policy(&options.policy)?),
        tls: ArcSwapOption::empty(),
        certificate: Mutex::new(None),
        facts: ArcSwapOption::empty(),
        reader: client.clone().map(ClusterReader::new),
        proofs: client.is_some().then(Arc::default),
        losses: Losses::default(),
        client_check: options.client_check,
        is_stopping: AtomicBool::new(false),
        turns: Turns::new(),
        metrics: Metrics::new(),
        log: options.log,
    });
    state.announce_policy();
    policy.follow(&state, move |state| reload_policy(state, &options.policy));
    provide_certificates(&state, options.certificates)?;
    if let Some(access) = &options.cluster {
        keep_facts(&state, access.config().await?)?;
    }
    let (stop_proving, stop) = oneshot::channel::<()>();
    let proving = (state.proofs.clone().zip(options.cluster))
        .map(|(proofs, access)| tokio::spawn(Prover::new(state.clone(), proofs, access).run(stop)));

    let listener = options.listen.bind().await?;
    let admin_listener = options.admin_listen.bind().await?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    tracing::info!(listen = %listener.local_addr()?, admin = %admin_listener.local_addr()?, "serving");
    let (drain, _) = watch::channel(());
    let accepting = tokio::spawn(accept_tls(
        listener,
        reviews::routes(state.clone()),
        state.clone(),
        drain.clone(),
    ));
    let counter = state.clone();
    let refused = move |limit: Limit| counter.metrics.refused(limit);
    tokio::spawn(accept_plain(
        admin_listener,
        admin::routes(state.clone()),
        refused,
    ));

    let delay = tokio::select! {
        _ = terminate.recv() => options.shutdown_delay,
        _ = interrupt.recv() => Duration::ZERO,
    };
    // The API server goes on calling this replica until it has seen it leave the Service's
    // endpoints.
    state.is_stopping.store(true, Ordering::Relaxed);
    tracing::info!(delay = ?delay, "stopping");
    let _ = tokio::time::timeout(delay, interrupt.recv()).await;
    accepting.abort();
    // A connection accepted after the call to drain would never hear it.
    let _ = accepting.await;
    drain.send_replace(());
    if tokio::time::timeout(DRAIN_TIME, drain.closed())
        .await
        .is_err()
    {
        tracing::warn!(
            connections = drain.receiver_count(),
            "stopped with connections still open"
        );
    }
    drop(stop_proving);
    if let Some(proving) = proving {
        proving.await?;
    }
    Ok(())
}

fn provide_certificates(state: &Arc<Server>, certificates: Certificates) -> anyhow::Result<()> {
    let client_ca = state
        .client_check
        .as_ref()
        .map(|check| check.ca_file.clone());
    if let Some(file) = client_ca.clone()
        && !matches!(certificates, Certificates::Files { .. })
    {
        Watched::new(Reloadable::Certificate, vec![file]).follow(state, Server::present_again);
    }
    match certificates {
        Certificates::Fixed(certificate) => state.present(certificate)?,
        Certificates::SelfManaged(controller) => drop(tokio::spawn(controller.run(state.clone()))),
        Certificates::Files { cert, key } => {
            let files = Watched::new(
                Reloadable::Certificate,
                [cert.clone(), key.clone()]
                    .into_iter()
                    .chain(client_ca)
                    .collect(),
            );
            let load = move |state: &Server| state.present(Certificate::read(&cert, &key)?);
            load(state)?;
            files.follow(state, load);
        }
    }
    Ok(())
}

fn reload_policy(state: &Server, folders: &[PathBuf]) -> anyhow::Result<()> {
    let old = state.webhook.load_full();
    let new = Arc::new(reload::policy(folders)?);
    reload::refuse_emptied_files(&old.policy, &new.policy)?;
    state.webhook.store(new.clone());
    reload::report_removals(&old.policy, &new.policy, &state.metrics);
    state.announce_policy();
    Ok(())
}

/// Keeps the facts current on a thread of its own, since a large list takes seconds to read.
fn keep_facts(state: &Arc<Server>, config: kube::Config) -> anyhow::Result<()> {
    state.metrics.cache_stale.set(1);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    // A client's connections run where it was made. Here, a watch wakes no thread of the reviews.
    let client = {
        let _inside = runtime.enter();
        kube::Client::try_from(config)
    };
    let client = match client {
        Ok(client) => client,
        Err(error) => {
            runtime.shutdown_background();
            return Err(error.into());
        }
    };
    let reader = state.clone();
    let writer = state.clone();
    let keep = inventory::keep_facts(
        client,
        move || reader.webhook.load().policy.clone(),
        move |facts: Facts| {
            writer.metrics.cache_stale.set(facts.stale.is_some().into());
            writer.facts.store(Some(Arc::new(facts)));
        },
    );
    std::thread::spawn(move || runtime.block_on(keep));
    Ok(())
}
