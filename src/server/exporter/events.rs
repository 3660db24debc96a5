//! Tells each loop what it has lost, with few enough Events that they cannot burden the cluster.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::analysis::drift::report::ConfirmedLoss;
use crate::cluster;
use crate::cluster::events::{self, Warning};
use crate::digest::sha256;
use crate::text::clipped;

/// The API server keeps an Event for an hour.
const RENEWAL: Duration = Duration::from_secs(30 * 60);
const MAX_IN_A_ROUND: usize = 20;
const MAX_FOR_A_LOOP: usize = 5;
const MAX_MESSAGE_LENGTH: usize = 1000;

struct SentEvent {
    message: String,
    since: Timestamp,
    count: u32,
    time: Instant,
}

struct DueEvent<'a> {
    name: String,
    loss: &'a ConfirmedLoss,
    message: String,
}

/// What has been written, by the Event's name.
#[derive(Default)]
pub struct EventWriter(HashMap<String, SentEvent>);

impl EventWriter {
    /// Writes the Events that are due, and returns why any could not be written. What a round has
    /// no room for comes in the next.
    pub async fn write(&mut self, client: &kube::Client, all: &[ConfirmedLoss]) -> Vec<String> {
        self.0
            .retain(|_, written| written.time.elapsed() < 2 * RENEWAL);
        let mut errors = Vec::new();
        for DueEvent {
            name,
            loss,
            message,
        } in self.due(all)
        {
            let (since, count) = self
                .0
                .get(&name)
                .map_or((Timestamp::now(), 1), |it| (it.since, it.count + 1));
            let warning = Warning {
                name: &name,
                on: &loss.loser,
                reason: "Overruled",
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
    fn due<'a>(&self, all: &'a [ConfirmedLoss]) -> Vec<DueEvent<'a>> {
        let mut turns = HashMap::<&str, usize>::new();
        let mut due = Vec::new();
        for loss in all {
            let name = name(loss);
            let message = message(loss);
            if self
                .0
                .get(&name)
                .is_none_or(|it| it.message != message || it.time.elapsed() >= RENEWAL)
            {
                let turn = turns.entry(&loss.loser.uid).or_default();
                *turn += 1;
                due.push((
                    *turn,
                    DueEvent {
                        name,
                        loss,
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

/// The Event's name: one for each loop and object, also after a restart.
fn name(ConfirmedLoss { loser, object, .. }: &ConfirmedLoss) -> String {
    let digest = sha256(format!("{} {} {object}", loser.uid, object.kind()).as_bytes());
    format!("demarc-overruled-{}", digest.get(7..27).unwrap_or_default())
}

fn message(ConfirmedLoss { object, lost, .. }: &ConfirmedLoss) -> String {
    let message = format!(
        "{object} is not as this loop declares it: {lost}. Leave that out of the manifest, or \
         agree on it with its owner."
    );
    clipped(&message, MAX_MESSAGE_LENGTH).into_owned()
}
