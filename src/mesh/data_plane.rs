//! The two ways in which a pod joins the mesh.

use crate::k8s::Node;

/// The label that puts a Namespace or a pod in ambient mode.
pub const MODE_LABEL: &str = "istio.io/dataplane-mode";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataPlane {
    Sidecar,
    Ambient,
}

impl DataPlane {
    pub fn ambient_if(is_ambient: bool) -> Self {
        if is_ambient {
            Self::Ambient
        } else {
            Self::Sidecar
        }
    }

    pub fn other(self) -> Self {
        Self::ambient_if(self == Self::Sidecar)
    }

    /// The mode that a Namespace's labels give its pods. A pod with a sidecar is not captured by
    /// ztunnel, so injection wins where a Namespace asks for both.
    pub fn of_namespace(namespace: Node<'_>) -> Option<Self> {
        let injects = match namespace.label("istio-injection") {
            Some(value) => value == "enabled",
            None => namespace.label("istio.io/rev").is_some(),
        };
        if injects {
            return Some(Self::Sidecar);
        }
        (namespace.label(MODE_LABEL) == Some("ambient")).then_some(Self::Ambient)
    }
}
