//! The labels, workloads and ConfigMaps that the platform zone guards.

use std::sync::LazyLock;

use crate::glob::Glob;
use crate::k8s::{Kind, kinds};

/// The labels that put a namespace in the mesh, or take it out.
pub const MESH_LABELS: [&str; 6] = [
    "istio-injection",
    "istio.io/rev",
    "istio.io/dataplane-mode",
    "istio.io/use-waypoint*",
    "istio.io/ingress-use-waypoint",
    "topology.istio.io/network",
];

/// Beside mesh kinds and Istio's ConfigMaps, these are the platform's in a platform namespace.
pub const PLATFORM_WORKLOADS: [Kind; 3] = [kinds::DEPLOYMENT, kinds::DAEMON_SET, kinds::SERVICE];

/// The names of the ConfigMaps that hold Istio's configuration, as globs.
pub const ISTIO_CONFIG_MAPS: [&str; 2] = ["istio", "istio-*"];

/// A ConfigMap of any name with this label, in the root namespace, patches every gateway of a
/// class.
pub const GATEWAY_DEFAULTS_LABEL: &str = "gateway.istio.io/defaults-for-class";

pub fn is_mesh_label(key: &str) -> bool {
    static GLOBS: LazyLock<[Glob; 6]> = LazyLock::new(|| MESH_LABELS.map(Glob::new));
    GLOBS.iter().any(|glob| glob.matches(key))
}

pub fn is_istio_config_map(name: &str) -> bool {
    static GLOBS: LazyLock<[Glob; 2]> = LazyLock::new(|| ISTIO_CONFIG_MAPS.map(Glob::new));
    GLOBS.iter().any(|glob| glob.matches(name))
}
