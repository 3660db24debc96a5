//! The writes that loops have lately lost or been warned of at this replica. A review must have no
//! side effect, so they wait to be read.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;

use crate::admission::{Loss, Notice};
use crate::k8s::ObjectId;

const MAX_ENTRIES: usize = 1000;

/// A write that has lost comes again within this time, in order by then: to `/validate`, and
/// perhaps to `/mutate`.
const SAME_WRITE: Duration = Duration::from_secs(10);

/// This is less than the time after which an Event is renewed, so only a further write renews one.
const NOTICE_LIFETIME: Duration = Duration::from_secs(25 * 60);

/// Each list has its own room, so that warnings do not push out losses.
#[derive(Default)]
pub struct Losses {
    /// One for each writer, loop and object.
    lost: Recent<Loss>,
    /// One for each writer, loop, object and reason.
    notices: Recent<Notice>,
}

impl Losses {
    pub fn add(&self, loss: Loss) {
        let team = loss.team.clone();
        self.lost.add(team, loss, |old, new| {
            (&old.object, &old.user, &old.loser) == (&new.object, &new.user, &new.loser)
        });
    }

    pub fn add_notice(&self, notice: Notice) {
        let team = notice.team.clone();
        self.notices.add(team, notice, |old, new| {
            (&old.object, &old.user, &old.marked, old.reason)
                == (&new.object, &new.user, &new.marked, new.reason)
        });
    }

    /// The loop has written the object and lost nothing.
    pub fn end(&self, user: &str, object: &ObjectId) {
        self.lost.remove(|it| {
            it.item.object == *object && it.item.user == user && it.time.elapsed() > SAME_WRITE
        });
    }

    pub fn to_json(&self) -> String {
        self.notices
            .remove(|it| it.time.elapsed() > NOTICE_LIFETIME);
        let conflicts = Vec::from_iter(self.lost.0.load().iter().map(|it| Loss {
            age_seconds: it.time.elapsed().as_secs(),
            ..it.item.clone()
        }));
        let notices = Vec::from_iter(self.notices.0.load().iter().map(|it| Notice {
            age_seconds: it.time.elapsed().as_secs(),
            ..it.item.clone()
        }));
        serde_json::json!({"conflicts": conflicts, "notices": notices}).to_string()
    }
}

struct Entry<T> {
    item: T,
    team: String,
    time: Instant,
}

/// A list of bounded length, oldest first, for which no request waits.
struct Recent<T>(ArcSwap<Vec<Arc<Entry<T>>>>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(ArcSwap::default())
    }
}

impl<T> Recent<T> {
    /// Adds an item, in place of any that `is_same` as it.
    fn add(&self, team: String, item: T, is_same: fn(&T, &T) -> bool) {
        let time = Instant::now();
        let entry = Arc::new(Entry { item, team, time });
        self.0.rcu(|all| {
            let mut all = without(all, |it| is_same(&it.item, &entry.item));
            if all.len() >= MAX_ENTRIES
                && let Some(index) = oldest_of_heaviest(&all)
            {
                all.remove(index);
            }
            all.push(entry.clone());
            all
        });
    }

    fn remove(&self, is_gone: impl Fn(&Entry<T>) -> bool) {
        if self.0.load().iter().any(|it| is_gone(it)) {
            self.0.rcu(|all| without(all, &is_gone));
        }
    }
}

fn without<T>(all: &[Arc<Entry<T>>], is_gone: impl Fn(&Entry<T>) -> bool) -> Vec<Arc<Entry<T>>> {
    all.iter().filter(|it| !is_gone(it)).cloned().collect()
}

/// The position of the oldest entry of the team that has the most, so that one team's flood does
/// not push out what another has to hear.
fn oldest_of_heaviest<T>(all: &[Arc<Entry<T>>]) -> Option<usize> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for entry in all {
        *counts.entry(&entry.team).or_default() += 1;
    }
    let most = counts.values().max();
    all.iter()
        .position(|entry| counts.get(entry.team.as_str()) == most)
}
