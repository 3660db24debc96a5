//! Everything that talks to the API server or to istiod. The engine never does.

mod access;
pub mod applying;
pub mod argo_projects;
pub mod challenge;
pub mod events;
pub mod istiod;
pub mod losses;
mod plain;
pub mod pods;
mod reader;
pub mod registration;
pub mod relatives;
pub mod tokens;
pub mod x509;

pub use self::access::{Access, block_on, explain, is_forbidden};
pub use self::reader::{Reader, Served, UNFINISHED_PODS};
