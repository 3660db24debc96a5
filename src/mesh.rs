//! The one view each of hosts, routes, traffic policies and pod settings, for Istio's API and the
//! Gateway API alike.

pub mod authorization;
pub mod conditions;
pub mod data_plane;
pub mod destination_rule;
pub mod estimate;
pub mod export;
pub mod footprint;
pub mod gateway_api;
pub mod header_value;
pub mod headers;
mod host;
pub mod ingress;
pub mod path_match;
pub mod pod;
pub mod pod_keys;
pub mod rbac;
pub mod re2;
pub mod relative;
pub mod route;
pub mod service_entry;
pub mod virtual_service;
pub mod waypoint;

pub use self::data_plane::DataPlane;
pub use self::host::{Host, WrittenHost};
