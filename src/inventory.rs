//! What a cluster or a set of repositories holds, and which loop declares it. Everything here only reads.

mod cache;
mod facts;
mod live;
pub mod merge;
mod repos;
pub mod secrets;

pub use self::cache::keep_facts;
pub use self::facts::{Summary, facts};
pub use self::live::{ClusterInventory, Progress};
pub use self::repos::{RepoPaths, Repos};
