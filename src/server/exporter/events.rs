//! Tells each loop its news, with few enough Events that they cannot burden the cluster.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::news::News;
use crate::cluster;
use crate::cluster::events::{self, Warning};
use crate::digest::sha256;
use crate::text::clipped;

/// The API server keeps an Event for an hour.
const RENEWAL: Duration = Duration::from_secs(30 * 60);
const MAX_IN_A_ROUND: usize = 20;
const MAX_FOR_A_LOOP: usize = 5;
const MAX_MESSAGE_LENGTH: usize = 2000;

struct SentEvent {
    message: String,
    since: Timestamp,
    count: u32,
    time: Instant,
}

struct DueEvent<'a> {
    name: String,
    news: &'a News,
    message: String,
}

/// What has been written, by the Event's name.
#[derive(Default)]
pub struct EventWriter(HashMap<String, SentEvent>);

impl EventWriter {
    /// Writes the Events that are due, and returns why any could not be written. What a round has
    /// no room for comes in the next.
    pub async fn write(&mut self, client: &kube::Client, all: &[News]) -> Vec<String> {
        self.0
            .retain(|_, written| written.time.elapsed() < 2 * RENEWAL);
        let mut errors = Vec::new();
        for DueEvent {
            name,
            news,
            message,
        } in self.due(all)
        {
            let (since, count) = self
                .0
                .get(&name)
                .map_or((Timestamp::now(), 1), |it| (it.since, it.count + 1));
            let warning = Warning {
                name: &name,
                on: &news.on,
                reason: news.reason,
                message: &message,
                since,
                count,
            };
            match events::write(client, &warning).await {
                Ok(()) => drop(self.0.insert(
                    name,
                    SentEvent {
                        message,
                        since,
                        count,
                        time: Instant::now(),
                    },
                )),
                Err(error) => errors.push(cluster::explain(&error)),
            }
        }
        errors
    }

    /// The Events to write in this round. Every loop gets its first before any gets its second.
    fn due<'a>(&self, all: &'a [News]) -> Vec<DueEvent<'a>> {
        let mut turns = HashMap::<&str, usize>::new();
        let mut due = Vec::new();
        for news in all {
            let name = name(news);
            let message = clipped(&news.message, MAX_MESSAGE_LENGTH).into_owned();
            if self
                .0
                .get(&name)
                .is_none_or(|it| it.message != message || it.time.elapsed() >= RENEWAL)
            {
                let turn = turns.entry(&news.on.uid).or_default();
                *turn += 1;
                due.push((
                    *turn,
                    DueEvent {
                        name,
                        news,
                        message,
                    },
                ));
            }
        }
        due.retain(|(turn, _)| *turn <= MAX_FOR_A_LOOP);
        due.sort_by_key(|(turn, _)| *turn);
        due.into_iter()
            .take(MAX_IN_A_ROUND)
            .map(|(_, event)| event)
            .collect()
    }
}

/// The Event's name: one for each loop, object and reason, also after a restart.
fn name(
    News {
        on, reason, object, ..
    }: &News,
) -> String {
    let digest = sha256(format!("{} {} {object}", on.uid, object.kind()).as_bytes());
    let reason = reason.to_ascii_lowercase();
    format!("demarc-{reason}-{}", digest.get(7..27).unwrap_or_default())
}
