//! Shares the processor and the memory between writers. A quick review is answered where it
//! arrives. Others wait for their team's turn and run on a thread of their own, so one team's flood
//! is never ahead of a neighbour. None starts before all the memory that it may take is set aside.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use rustix::time::{ClockId, clock_gettime};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::body::{Held, OVERHEAD, Refusal, TOO_MANY_OF_ONE};
use super::budget::{self, HELD_FOR_TEAM, MAX_LIGHT, MAX_QUICK, MIN_IN_TURN};
use crate::engine::memory;

/// A review up to this size is taken to be quick, until one of its team's has been slow.
const SMALL: usize = 32 << 10;
/// Even to count a review above this size would hold up the others on its thread.
const LONG: usize = 256 << 10;
const SLOW: Duration = Duration::from_millis(2);
/// A slow review keeps its team waiting for turns this many times as long.
const PROBATION: u32 = 100;

/// One team's reviews.
struct Lane {
    turn: Semaphore,
    bytes: AtomicUsize,
    /// In microseconds from the start, as are all times here.
    slow_until: AtomicU64,
}

/// A review's bytes, for as long as they count against its lane.
struct Waiting<'a>(&'a Lane, usize);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.bytes.fetch_sub(self.1, Ordering::Relaxed);
    }
}

pub struct Turns {
    started: Instant,
    lanes: ArcSwap<HashMap<String, Arc<Lane>>>,
    /// The latest of all lanes', so that mostly no review has to look for its own.
    slow_until: AtomicU64,
    /// These three have a permit for each byte of their part of the budget.
    quick: Semaphore,
    in_turn: Semaphore,
    heavy: Semaphore,
}

impl Turns {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            lanes: ArcSwap::default(),
            slow_until: 0.into(),
            quick: Semaphore::new(budget::QUICK),
            in_turn: Semaphore::new(budget::IN_TURN),
            heavy: Semaphore::new(budget::HEAVY),
        }
    }

    pub async fn take<T>(
        &self,
        review: &Held,
        team: impl Fn() -> String,
        answer: impl FnOnce() -> T,
    ) -> Result<T, Refusal> {
        let is_later =
            |time: &AtomicU64| time.load(Ordering::Relaxed) > self.micros(Duration::ZERO);
        let is_slow = || {
            self.lanes
                .load()
                .get(&team())
                .is_some_and(|lane| is_later(&lane.slow_until))
        };
        let size: usize = review.bytes.len();
        if size <= SMALL && !(is_later(&self.slow_until) && is_slow()) {
            let allowance: usize = memory::rough_allowance(&review.bytes);
            if allowance <= MAX_QUICK {
                // A quick review holds its room only while it runs, so this wait is short.
                let _room = reserve(&self.quick, allowance).await;
                return Ok(self.timed(&team, answer));
            }
        }
        let lane = self.lane(&team());
        let ahead = lane.bytes.fetch_add(size + OVERHEAD, Ordering::Relaxed);
        let _waiting = Waiting(&lane, size + OVERHEAD);
        if ahead > 0 && ahead + size + OVERHEAD > HELD_FOR_TEAM {
            return Err(TOO_MANY_OF_ONE);
        }
        let _share = review.waiting()?;
        let _own_turn = lane.turn.acquire().await;
        let allowance: usize = if size <= LONG {
            memory::allowance(&review.bytes)
        } else {
            tokio::task::block_in_place(|| memory::allowance(&review.bytes))
        };
        let is_heavy: bool = allowance > MAX_LIGHT;
        let _heavy = if is_heavy {
            reserve(&self.heavy, allowance).await
        } else {
            None
        };
        let _room = reserve(&self.in_turn, allowance.max(MIN_IN_TURN)).await;
        Ok(tokio::task::block_in_place(|| {
            let answer: T = if size <= SMALL {
                self.timed(&team, answer)
            } else {
                answer()
            };
            if is_heavy {
                budget::release_freed();
            }
            answer
        }))
    }

    fn timed<T>(&self, team: &impl Fn() -> String, answer: impl FnOnce() -> T) -> T {
        let start = thread_time();
        let answer = answer();
        let took = thread_time().saturating_sub(start);
        if took > SLOW {
            let until = self.micros(took * PROBATION);
            self.lane(&team())
                .slow_until
                .fetch_max(until, Ordering::Relaxed);
            self.slow_until.fetch_max(until, Ordering::Relaxed);
        }
        answer
    }

    fn micros(&self, from_now: Duration) -> u64 {
        (self.started.elapsed() + from_now).as_micros() as u64
    }

    /// The team's lane. Lanes that are neither in use nor slow go when another is made.
    fn lane(&self, team: &str) -> Arc<Lane> {
        if let Some(lane) = self.lanes.load().get(team) {
            return lane.clone();
        }
        let now = self.micros(Duration::ZERO);
        let mut lane = Arc::new(Lane {
            turn: Semaphore::new(1),
            bytes: 0.into(),
            slow_until: 0.into(),
        });
        self.lanes.rcu(|all| {
            let mut all = HashMap::clone(all);
            all.retain(|_, it| {
                it.bytes.load(Ordering::Relaxed) > 0 || it.slow_until.load(Ordering::Relaxed) > now
            });
            lane = all.entry(team.to_owned()).or_insert(lane.clone()).clone();
            all
        });
        lane
    }
}

/// Waits for this many bytes of a part of the budget.
async fn reserve(part: &Semaphore, bytes: usize) -> Option<SemaphorePermit<'_>> {
    // No allowance is larger than its part, and no part is ever closed.
    part.acquire_many(bytes as u32).await.ok()
}

/// The processor time of this thread. By the time of day, any review is slow on a busy machine.
fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime)
        .try_into()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    fn spaces(size: usize) -> Held {
        let mut review = Held::default();
        review.bytes = vec![b' '; size].into();
        review
    }

    fn digits(count: usize) -> Held {
        let mut review = Held::default();
        review.bytes = b"0,".repeat(count).into();
        review
    }

    /// Starts a review that runs until the sender is dropped.
    async fn running(turns: &Arc<Turns>, team: &'static str, review: Held) -> mpsc::Sender<()> {
        let (release, held) = mpsc::channel::<()>();
        let (started, has_started) = tokio::sync::oneshot::channel();
        let hold = move || started.send(()).map(|()| held.recv());
        let turns = turns.clone();
        tokio::spawn(async move { turns.take(&review, || team.into(), hold).await.is_ok() });
        has_started.await.unwrap();
        release
    }

    async fn is_answered(turns: &Turns, team: &str, review: Held) -> bool {
        turns.take(&review, || team.into(), || ()).await.is_ok()
    }

    #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
    async fn one_teams_flood_neither_delays_nor_crowds_out_a_neighbour() {
        let turns = Arc::new(Turns::new());
        let release = running(&turns, "shop", spaces(7 << 20)).await;
        let mut second = Box::pin(is_answered(&turns, "shop", spaces(1 << 20)));
        assert!(second.as_mut().now_or_never().is_none());

        assert!(!is_answered(&turns, "shop", spaces(7 << 20)).await);
        assert!(is_answered(&turns, "payments", spaces(7 << 20)).await);
        assert!(is_answered(&turns, "shop", spaces(100)).await);
        drop(release);
        assert!(second.await);
    }

    #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
    async fn the_heaviest_review_keeps_only_heavy_ones_waiting() {
        let turns = Arc::new(Turns::new());
        let release = running(&turns, "shop", digits(1 << 20)).await;
        let mut heavy = Box::pin(is_answered(&turns, "search", digits(100_000)));
        assert!(heavy.as_mut().now_or_never().is_none());

        assert!(is_answered(&turns, "payments", digits(15_000)).await);
        assert!(is_answered(&turns, "payments", digits(100)).await);
        assert!(heavy.as_mut().now_or_never().is_none());
        drop(release);
        assert!(heavy.await);
    }
}
