//! Helm, which has no loop of its own.

use super::tool::Tool;
use crate::k8s::Node;

pub const MANAGER: &str = "helm";
pub const MARK_PREFIX: &str = "meta.helm.sh/";

pub static TOOL: Tool = Tool {
    loops: &[],
    namespace: None,
    tracking_marks: &["meta.helm.sh/*"],
    steering_keys: &["helm.sh/resource-policy"],
    field_managers: &[],
    manager_prefix: Some(MANAGER),
};

/// Selects the Secrets that hold releases. One that was uninstalled with its history kept has only
/// superseded ones.
pub const RELEASE_SELECTOR: &str = "owner=helm,status notin (uninstalled,superseded)";

/// The namespace and name of the release that an object's annotations name.
pub fn release(object: Node<'_>) -> Option<(String, String)> {
    let namespace = object
        .annotation("meta.helm.sh/release-namespace")
        .plain()?;
    Some((
        namespace,
        object.annotation("meta.helm.sh/release-name").plain()?,
    ))
}
