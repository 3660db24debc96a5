//! A Kubernetes admission webhook that decides who may change what in a shared Istio mesh.
//!
//! The `demarc` command is the product. [`Webhook`] answers reviews in process, for tests and
//! benchmarks, and [`allowance`] is the memory that the server sets aside for one.
//! [`server_side_apply`] lets a test hold the offline merge against a real API server.

// The webhook sits on the cluster's write path, where a panic is an outage.
#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::indexing_slicing
    )
)]

mod admission;
mod analysis;
mod baseline;
mod cli;
mod cluster;
mod digest;
mod engine;
mod expression;
mod gitops;
mod glob;
mod inventory;
mod k8s;
mod mesh;
mod output;
mod policy;
mod server;
mod source;
mod text;

pub use admission::Webhook;
pub use cli::run;
pub use engine::memory::{MAX_PER_REVIEW, allowance};
pub use k8s::apply::server_side_apply;
