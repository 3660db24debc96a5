//! A listener's connections. At its limit an idle one gives way, so that nobody can keep others out
//! by holding them.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::task::AbortHandle;

/// Counts connections and requests, to tell which came later.
static CLOCK: AtomicU64 = AtomicU64::new(0);

#[derive(Clone)]
pub struct Usage(Arc<Counts>);

struct Counts {
    requests: AtomicU64,
    latest: AtomicU64,
}

impl Usage {
    pub fn new() -> Self {
        Self(Arc::new(Counts {
            requests: 0.into(),
            latest: CLOCK.fetch_add(1, Ordering::Relaxed).into(),
        }))
    }

    pub fn note(&self) {
        self.0.requests.fetch_add(1, Ordering::Relaxed);
        self.0
            .latest
            .store(CLOCK.fetch_add(1, Ordering::Relaxed), Ordering::Relaxed);
    }

    pub fn requests(&self) -> u64 {
        self.0.requests.load(Ordering::Relaxed)
    }
}

struct Connection {
    peer: IpAddr,
    usage: Usage,
    task: AbortHandle,
}

#[derive(Default)]
pub struct Open(Vec<Connection>);

impl Open {
    pub fn add(&mut self, peer: IpAddr, usage: Usage, task: AbortHandle) {
        self.0.push(Connection { peer, usage, task });
    }

    /// At the limit, closes the longest unused connection of the address that has the most. Returns
    /// whether it did.
    pub fn make_room(&mut self, limit: usize) -> bool {
        self.0.retain(|it| !it.task.is_finished());
        if self.0.len() < limit {
            return false;
        }
        let mut counts: HashMap<IpAddr, usize> = HashMap::new();
        for Connection { peer, .. } in &self.0 {
            *counts.entry(*peer).or_default() += 1;
        }
        let idlest = self.0.iter().enumerate().min_by_key(|(_, it)| {
            let latest = it.usage.0.latest.load(Ordering::Relaxed);
            (std::cmp::Reverse(counts.get(&it.peer).copied()), latest)
        });
        let Some((position, _)) = idlest else {
            return false;
        };
        self.0.swap_remove(position).task.abort();
        true
    }
}
