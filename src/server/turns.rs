//! Shares the processor between writers. A quick review is answered where it arrives. Others wait
//! for their team's turn and run on a thread of their own, so one team's flood is never ahead of a
//! neighbour.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use rustix::time::{ClockId, clock_gettime};
use tokio::sync::Semaphore;

use super::body::{Refusal, TOO_MANY_OF_ONE};

/// A review up to this size is taken to be quick, until one of its team's has been slow.
const SMALL: usize = 32 << 10;
const SLOW: Duration = Duration::from_millis(2);
/// A slow review keeps its team waiting for turns this many times as long.
const PROBATION: u32 = 100;
/// Answering takes many times a review's size in memory, so only a few run at once.
const MEDIUM: usize = 256 << 10;
const MAX_MEDIUM: usize = 4;
const MAX_LARGE: usize = 2;
/// A third of what all large bodies together may hold.
const MAX_WAITING_BYTES: usize = 32 << 20;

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
    medium: Semaphore,
    large: Semaphore,
}

impl Turns {
    pub fn new() -> Self {
        let medium = Semaphore::new(MAX_MEDIUM);
        let large = Semaphore::new(MAX_LARGE);
        Self {
            started: Instant::now(),
            lanes: ArcSwap::default(),
            slow_until: 0.into(),
            medium,
            large,
        }
    }

    pub async fn take<T>(
        &self,
        size: usize,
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
        if size <= SMALL && !(is_later(&self.slow_until) && is_slow()) {
            return Ok(self.timed(&team, answer));
        }
        let lane = self.lane(&team());
        let ahead = lane.bytes.fetch_add(size, Ordering::Relaxed);
        let _waiting = Waiting(&lane, size);
        if ahead > 0 && ahead + size > MAX_WAITING_BYTES {
            return Err(TOO_MANY_OF_ONE);
        }
        let _own_turn = lane.turn.acquire().await;
        let _room = if size <= MEDIUM {
            &self.medium
        } else {
            &self.large
        }
        .acquire()
        .await;
        Ok(tokio::task::block_in_place(|| {
            if size <= SMALL {
                self.timed(&team, answer)
            } else {
                answer()
            }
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

/// The processor time of this thread. By the time of day, any review is slow on a busy machine.
fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime)
        .try_into()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
    async fn one_teams_flood_neither_delays_nor_crowds_out_a_neighbour() {
        let turns = Arc::new(Turns::new());
        let (release, held) = mpsc::channel::<()>();
        let flooding = turns.clone();
        let waiting = turns.clone();
        let (started, has_started) = tokio::sync::oneshot::channel();
        let hold = move || started.send(()).map(|()| held.recv());
        let first = tokio::spawn(async move {
            flooding
                .take(20 << 20, || "shop".into(), hold)
                .await
                .is_ok()
        });
        has_started.await.unwrap();
        let second =
            tokio::spawn(
                async move { waiting.take(1 << 20, || "shop".into(), || ()).await.is_ok() },
            );

        assert!(turns.take(20 << 20, || "shop".into(), || ()).await.is_err());
        assert!(
            turns
                .take(20 << 20, || "payments".into(), || ())
                .await
                .is_ok()
        );
        assert!(turns.take(100, || "shop".into(), || ()).await.is_ok());
        assert!(!second.is_finished());
        release.send(()).unwrap();
        assert!(first.await.unwrap() && second.await.unwrap());
    }
}
