//! A control plane with demarc registered in it, and the programs that tests run against it.
//!
//! Everything runs in the project's root folder, so relative paths start there.

mod api;
mod cluster;
mod control_plane;
mod exporter;
mod kubectl;
mod outcome;
mod pool;
mod registered_server;

use std::process::Command;

pub use api::{Api, Refusal};
pub use cluster::{Cluster, Options};
pub use exporter::Exporter;
pub use kubectl::{Kubectl, LAZY_GC, Writer};
pub use outcome::Outcome;
pub use pool::Lease;

use crate::support::{ROOT, binary};

pub fn demarc() -> Command {
    let mut command = Command::new(binary());
    command.current_dir(ROOT);
    command
}

/// Runs demarc. `arguments` is split at whitespace.
pub fn run(arguments: &str) -> Outcome {
    Outcome::of(demarc().args(arguments.split_whitespace()))
}
