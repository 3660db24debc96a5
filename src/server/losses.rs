//! The writes that loops have lately lost at this replica. A review must have no side effect, so
//! they wait to be read.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;

use crate::admission::Loss;
use crate::k8s::ObjectId;

const MAX_LOSSES: usize = 1000;

/// A write that has lost comes again within this time, in order by then: to `/validate`, and
/// perhaps to `/mutate`.
const SAME_WRITE: Duration = Duration::from_secs(10);

struct TimedLoss {
    loss: Loss,
    time: Instant,
}

impl TimedLoss {
    fn is_of(&self, user: &str, object: &ObjectId) -> bool {
        self.loss.object == *object && self.loss.user == user
    }
}

/// One entry for each writer, loop and object, oldest first.
#[derive(Default)]
pub struct Losses(ArcSwap<Vec<Arc<TimedLoss>>>);

impl Losses {
    pub fn add(&self, loss: Loss) {
        let entry = Arc::new(TimedLoss {
            loss,
            time: Instant::now(),
        });
        self.0.rcu(|all| {
            let Loss {
                user,
                object,
                loser,
                ..
            } = &entry.loss;
            let mut all = without(all, |it| it.is_of(user, object) && it.loss.loser == *loser);
            if all.len() >= MAX_LOSSES
                && let Some(index) = oldest_of_heaviest(&all)
            {
                all.remove(index);
            }
            all.push(entry.clone());
            all
        });
    }

    /// The loop has written the object and lost nothing.
    pub fn end(&self, user: &str, object: &ObjectId) {
        let is_over = |it: &TimedLoss| it.is_of(user, object) && it.time.elapsed() > SAME_WRITE;
        if self.0.load().iter().any(|it| is_over(it)) {
            self.0.rcu(|all| without(all, is_over));
        }
    }

    pub fn to_json(&self) -> String {
        let aged = |it: &Arc<TimedLoss>| Loss {
            age_seconds: it.time.elapsed().as_secs(),
            ..it.loss.clone()
        };
        serde_json::json!({"conflicts": Vec::from_iter(self.0.load().iter().map(aged))}).to_string()
    }
}

fn without(all: &[Arc<TimedLoss>], is_gone: impl Fn(&TimedLoss) -> bool) -> Vec<Arc<TimedLoss>> {
    all.iter().filter(|it| !is_gone(it)).cloned().collect()
}

/// The position of the oldest loss of the team that has the most, so that one team's flood does not
/// push out what another has to hear.
fn oldest_of_heaviest(all: &[Arc<TimedLoss>]) -> Option<usize> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for entry in all {
        *counts.entry(&entry.loss.team).or_default() += 1;
    }
    let most = counts.values().max();
    all.iter()
        .position(|entry| counts.get(entry.loss.team.as_str()) == most)
}
