//! What a cluster or a set of repositories holds, and which loop declares it. Everything here only
//! reads.

mod cache;
mod facts;
mod installed;
mod istio;
mod live;
mod loop_users;
mod modes;
mod narrowing;
mod reads;
mod repos;
pub mod secrets;
mod sight;
mod survey;
mod workload;

pub use self::cache::keep_facts;
pub use self::facts::{Summary, declared_relative, facts, of_relatives};
pub use self::installed::Installed;
pub use self::istio::IstioSettings;
pub use self::live::{ClusterInventory, Progress};
pub use self::loop_users::LoopUsers;
pub use self::modes::NamespaceModes;
pub use self::reads::Reads;
pub use self::repos::{RepoPaths, Repos};
pub use self::sight::{Need, Sight, UNSEEN};
