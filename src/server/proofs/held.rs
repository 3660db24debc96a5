//! The effects of reviews whose callers have yet to be proven, within a limit on time and memory.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::net::IpAddr;
use std::time::{Duration, Instant};

use crate::server::budget::UNPROVEN;
use crate::server::effects::Effects;

pub const HOLD_TIME: Duration = Duration::from_secs(60);
/// As many as a log line lists.
const MAX_NAMED: usize = 8;

struct HeldReview {
    effects: Effects,
    bytes: usize,
    since: Instant,
}

/// One address's reviews, oldest first.
#[derive(Default)]
struct Queue {
    reviews: VecDeque<HeldReview>,
    bytes: usize,
}

/// The reviews whose effects were given up.
#[derive(Default)]
pub struct Dropped {
    pub reviews: u64,
    /// The first few of their callers.
    pub callers: BTreeSet<IpAddr>,
}

impl Dropped {
    pub fn add(&mut self, address: IpAddr) {
        self.reviews += 1;
        self.name(address);
    }

    pub fn absorb(&mut self, other: Self) {
        self.reviews += other.reviews;
        for address in other.callers {
            self.name(address);
        }
    }

    fn name(&mut self, address: IpAddr) {
        if self.callers.len() < MAX_NAMED {
            self.callers.insert(address);
        }
    }
}

#[derive(Default)]
pub struct Held {
    queues: HashMap<IpAddr, Queue>,
    bytes: usize,
    pub dropped: Dropped,
}

impl Held {
    pub fn is_empty(&self) -> bool {
        self.queues.is_empty()
    }

    /// Past the limit, the address that holds the most gives way. A stranger's flood thus pushes
    /// out its own reviews, and not the API server's.
    pub fn add(&mut self, address: IpAddr, mut effects: Effects, now: Instant) {
        effects.shrink();
        let bytes: usize = effects.bytes();
        let queue: &mut Queue = self.queues.entry(address).or_default();
        queue.reviews.push_back(HeldReview {
            effects,
            bytes,
            since: now,
        });
        queue.bytes += bytes;
        self.bytes += bytes;
        while self.bytes > UNPROVEN
            && let Some((heaviest, _)) = self.queues.iter().max_by_key(|(_, queue)| queue.bytes)
        {
            self.drop_oldest(*heaviest);
        }
    }

    /// The address's effects, oldest first.
    pub fn take(&mut self, address: IpAddr) -> Vec<Effects> {
        let queue: Queue = self.queues.remove(&address).unwrap_or_default();
        self.bytes -= queue.bytes;
        queue.reviews.into_iter().map(|it| it.effects).collect()
    }

    pub fn drop_overdue(&mut self, now: Instant) {
        let mut overdue: Vec<IpAddr> = Vec::new();
        for (address, queue) in &self.queues {
            let reviews = queue.reviews.iter();
            let old = reviews.take_while(|it| now.duration_since(it.since) >= HOLD_TIME);
            overdue.extend(old.map(|_| *address));
        }
        for address in overdue {
            self.drop_oldest(address);
        }
    }

    fn drop_oldest(&mut self, address: IpAddr) {
        let Some(queue) = self.queues.get_mut(&address) else {
            return;
        };
        if let Some(review) = queue.reviews.pop_front() {
            queue.bytes -= review.bytes;
            self.bytes -= review.bytes;
            self.dropped.add(address);
        }
        if queue.reviews.is_empty() {
            self.queues.remove(&address);
        }
    }
}
