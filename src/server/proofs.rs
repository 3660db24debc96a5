//! The addresses that have been proven to be the API server's, and what waits for such a proof.
//!
//! Any pod may call the webhook, and gets its verdict. But a review has effects only if the API
//! server sent it.

mod held;

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use tokio::sync::Notify;

pub use self::held::Dropped;
use self::held::{HOLD_TIME, Held};
use super::caller::Caller;
use super::effects::Effects;

/// A proof lapses, because a pod that carries the API server's calls may hand its address on.
const LIFETIME: Duration = Duration::from_secs(600);
/// A call renews a proof of this age, so that a busy API server is never taken for a stranger.
const RENEWAL: Duration = Duration::from_secs(300);
/// How long a request may wait to have its caller checked. `drift` waits a second longer, and the API
/// server three.
pub const MAX_WAIT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(20);
const MAX_WANTED: usize = 1024;

#[derive(Default)]
pub struct Proofs {
    /// When each address was last proven. It changes only under the lock of `waiting`.
    proven: ArcSwap<HashMap<IpAddr, Instant>>,
    waiting: Mutex<Waiting>,
    /// Wakes the prover.
    pub has_work: Notify,
}

#[derive(Default)]
struct Waiting {
    /// When each address that needs a proof last called.
    wanted: HashMap<IpAddr, Instant>,
    held: Held,
}

impl Proofs {
    /// Whether the address is the API server's. It asks for a proof if there is no recent one.
    pub fn check(&self, address: IpAddr, now: Instant) -> bool {
        if self.is_proven(address, RENEWAL, now) {
            return true;
        }
        let mut waiting = self.waiting();
        // The proof may have come while this waited for the lock.
        if !self.is_proven(address, RENEWAL, now) {
            if waiting.wanted.len() < MAX_WANTED {
                waiting.wanted.insert(address, now);
            }
            self.has_work.notify_one();
        }
        self.is_proven(address, LIFETIME, now)
    }

    /// Whether the address is the API server's, given the time that a proof usually takes.
    pub async fn is_proven_soon(&self, address: IpAddr) -> bool {
        let deadline: Instant = Instant::now() + MAX_WAIT;
        while !self.check(address, Instant::now()) {
            if Instant::now() >= deadline {
                return false;
            }
            tokio::time::sleep(POLL).await;
        }
        true
    }

    /// Keeps the effects until their caller is proven, or hands them back if it has been by now.
    pub fn hold(&self, caller: Caller, effects: Effects, now: Instant) -> Option<Effects> {
        let mut waiting = self.waiting();
        if caller.is_relay {
            waiting.held.dropped.add(caller.address);
        } else if self.is_proven(caller.address, LIFETIME, now) {
            return Some(effects);
        } else {
            waiting.held.add(caller.address, effects, now);
        }
        self.has_work.notify_one();
        None
    }

    /// Notes that the API server has called from this address, and returns what was held for it.
    pub fn prove(&self, address: IpAddr, now: Instant) -> Vec<Effects> {
        let mut waiting = self.waiting();
        let mut proven: HashMap<IpAddr, Instant> = HashMap::clone(&self.proven.load());
        proven.retain(|_, time| now.duration_since(*time) < LIFETIME);
        if proven.insert(address, now).is_none() {
            tracing::info!(%address, "the API server calls from this address");
        }
        self.proven.store(proven.into());
        waiting.wanted.remove(&address);
        waiting.held.take(address)
    }

    pub fn is_wanted(&self) -> bool {
        let waiting = self.waiting();
        !waiting.wanted.is_empty() || !waiting.held.is_empty()
    }

    /// Gives up on what has waited too long, and returns all that was dropped since the last call.
    pub fn expire(&self, now: Instant) -> Dropped {
        let Waiting { wanted, held } = &mut *self.waiting();
        wanted.retain(|_, time| now.duration_since(*time) < HOLD_TIME);
        held.drop_overdue(now);
        std::mem::take(&mut held.dropped)
    }

    /// Gives up on all that waits.
    pub fn abandon(&self) -> Dropped {
        self.expire(Instant::now() + HOLD_TIME)
    }

    fn is_proven(&self, address: IpAddr, within: Duration, now: Instant) -> bool {
        let proven = self.proven.load();
        proven
            .get(&address)
            .is_some_and(|time| now.duration_since(*time) < within)
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::admission::{LoopWrite, Phase};
    use crate::k8s::{ObjectId, kinds};

    const API_SERVER: Caller = caller(1);
    const STRANGER: Caller = caller(2);

    const fn caller(host: u8) -> Caller {
        Caller {
            address: IpAddr::V4(std::net::Ipv4Addr::new(10, 0, 0, host)),
            is_relay: false,
        }
    }

    fn effects(user: &str) -> Effects {
        Effects {
            phase: Phase::Mutate,
            time: jiff::Timestamp::UNIX_EPOCH,
            took: Duration::ZERO,
            decision: None,
            loop_write: Some(LoopWrite::Unopposed {
                user: user.to_owned(),
                object: ObjectId::new(kinds::POD, "shop", "web"),
            }),
            notice: None,
            unread_revision: None,
        }
    }

    #[test]
    fn a_proof_is_wanted_only_after_a_call_and_is_renewed_before_it_lapses() {
        let (proofs, start) = (Proofs::default(), Instant::now());
        let address = API_SERVER.address;
        assert!(!proofs.is_wanted());
        assert!(!proofs.check(address, start) && proofs.is_wanted());
        proofs.prove(address, start);
        assert!(proofs.check(address, start + RENEWAL / 2) && !proofs.is_wanted());
        assert!(proofs.check(address, start + RENEWAL) && proofs.is_wanted());
        assert!(!proofs.check(address, start + LIFETIME));
    }

    #[test]
    fn effects_wait_for_their_own_address_and_not_for_ever() {
        let (proofs, start) = (Proofs::default(), Instant::now());
        for caller in [API_SERVER, STRANGER, API_SERVER] {
            proofs.check(caller.address, start);
            assert!(proofs.hold(caller, effects("a"), start).is_none());
        }
        assert_eq!(proofs.prove(API_SERVER.address, start).len(), 2);
        assert!(proofs.hold(API_SERVER, effects("a"), start).is_some());
        assert_eq!(proofs.expire(start + HOLD_TIME / 2).reviews, 0);
        assert!(proofs.is_wanted());

        let dropped = proofs.expire(start + HOLD_TIME);
        assert_eq!(dropped.reviews, 1);
        assert_eq!(Vec::from_iter(dropped.callers), [STRANGER.address]);
        assert!(!proofs.is_wanted());
    }

    #[test]
    fn a_flood_pushes_out_only_its_own_effects() {
        let (proofs, start) = (Proofs::default(), Instant::now());
        proofs.hold(API_SERVER, effects("a"), start);
        for _ in 0..100 {
            proofs.hold(STRANGER, effects(&"a".repeat(1 << 20)), start);
        }
        assert_eq!(proofs.expire(start).reviews, 99);
        assert_eq!(proofs.prove(API_SERVER.address, start).len(), 1);
    }
}
