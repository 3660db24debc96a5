//! The baseline: the manifests and settings that stop what a review cannot.
//!
//! A `Plan` makes them from a policy. A `Survey` is what a cluster holds of them, which the rules
//! of an audit compare with the plan.

mod access;
pub mod egress;
mod gateways;
pub mod istiod;
mod manifest;
mod mesh;
mod network;
mod parts;
mod plan;
pub mod quota;
mod scope;
pub mod survey;

pub use self::access::ROLE_NAME;
pub use self::manifest::{Manifest, NAME, Part, SIDECARS_NAME, WAYPOINT, opens_gateway};
pub use self::network::{has_address_grant, has_name_grant, may_call_anywhere};
pub use self::plan::{Modes, Plan};
pub use self::scope::{API_SERVER, Scope};
pub use self::survey::Survey;
