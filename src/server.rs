//! The listeners of `demarc serve` and `demarc export`.

mod address;
mod admin;
mod body;
mod budget;
mod caller;
mod connections;
mod effects;
mod escapes;
mod exporter;
mod log;
mod losses;
mod metrics;
mod own_ca;
mod proofs;
mod prover;
mod readers;
mod reads;
mod reload;
mod reviews;
mod self_managed;
mod state;
mod strangers;
mod tls;
mod turns;
mod webhook;

pub use self::address::ListenAddress;
pub use self::exporter::{ExporterOptions, export};
pub use self::log::start_log;
pub use self::self_managed::SelfManaged;
pub use self::tls::{Certificate, ClientCheck};
pub use self::webhook::{Certificates, Options, serve};
