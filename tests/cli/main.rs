//! The `demarc` binary, run as its users run it.

#[path = "../support/mod.rs"]
pub mod support;

#[path = "../cost/shapes.rs"]
pub mod shapes;

mod example;
mod expressions;
mod folder;
mod local_server;
mod reviews;

mod action;
mod ambient;
mod baseline;
mod cases;
mod check;
mod claims;
mod client_certificates;
mod diff;
mod explain;
mod files;
mod grants;
mod help;
mod init;
mod layers;
mod limits;
mod lint;
mod long_values;
mod manual;
mod map;
#[cfg(target_os = "linux")]
mod memory;
mod page;
mod registration;
mod reload;
mod rollout;
mod rules;
mod serve;
mod shutdown;
mod tenant;
mod tenant_privacy;
mod traffic;
mod who;

use serde_json::Value;

use self::folder::{Folder, MESH, Run, SHOP, TEAMS};
use self::support::{assert_has, assert_lacks, committed};

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
