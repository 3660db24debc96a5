//! Several replicas behind one address, whose certificates change while writes go on.

mod load;
mod rotation;
mod self_managed;
mod service;

use std::thread;

use crate::support::Server;

/// Starts them at the same moment, so that they race as the pods of a Deployment do.
fn replicas<const N: usize>(flags: &str) -> [Server; N] {
    let start = || {
        Server::start(&mut Server::command(&format!(
            "--shutdown-delay 2s {flags}"
        )))
    };
    thread::scope(|scope| {
        [(); N]
            .map(|()| scope.spawn(start))
            .map(|thread| thread.join().unwrap())
    })
}
