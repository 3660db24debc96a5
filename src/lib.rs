//! A Kubernetes admission webhook that decides who may change what in a shared Istio mesh.
//!
//! The `demarc` command is the product. [`Webhook`] answers reviews in process, for tests and benchmarks.

// The webhook sits on the cluster's write path, where a panic is an outage.
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing))]

mod cluster;
mod commands;
mod digest;
mod duration;
mod engine;
mod estate;
mod istiod;
mod json;
mod kinds;
mod manifests;
mod names;
mod path;
mod policy;
mod quantity;
mod server;
mod source;
mod text;
mod webhook;
mod x509;

pub use commands::run;
pub use webhook::Webhook;
