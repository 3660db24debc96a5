//! Whether a namespace's pods have sidecars or are in ambient mode.

use super::request::Request;
use crate::mesh::DataPlane;
use crate::mesh::relative::{Relative, Shape};
use crate::policy::{Policy, Zone};

/// The modes that pods may be in. Where it is both, the facts do not say which.
#[derive(Clone, Copy, PartialEq)]
pub struct Modes {
    pub sidecar: bool,
    pub ambient: bool,
}

impl Modes {
    pub fn only(mode: DataPlane) -> Self {
        Self {
            sidecar: mode == DataPlane::Sidecar,
            ambient: mode == DataPlane::Ambient,
        }
    }

    /// The mode that a Namespace's labels give. Where those are not known, it is any mode that
    /// `baseline/enrollment` lets a tenant's namespace be in.
    pub fn of_namespace(policy: &Policy, name: &str, labelled: Option<DataPlane>) -> Self {
        match (labelled, policy.zone(name)) {
            (Some(mode), _) => Self::only(mode),
            (None, Zone::Tenant(..)) => Self {
                sidecar: policy.enrols(DataPlane::Sidecar),
                ambient: policy.enrols(DataPlane::Ambient),
            },
            (None, _) => Self::only(DataPlane::Sidecar),
        }
    }

    pub fn of(policy: &Policy, request: &Request<'_>) -> Self {
        Self::of_namespace(policy, request.namespace, labelled_mode(request))
    }

    pub fn is_only(self, mode: DataPlane) -> bool {
        self == Self::only(mode)
    }
}

/// The mode that the labels of the request's Namespace give it.
pub fn labelled_mode(request: &Request<'_>) -> Option<DataPlane> {
    request.mode.or_else(|| mode_in(request.home()?))
}

pub fn mode_in(namespace: &Relative) -> Option<DataPlane> {
    match namespace.shape {
        Shape::Namespace(mode) => mode,
        _ => None,
    }
}

/// Whether any namespace of the mesh may be in ambient mode.
pub fn has_ambient_mode(policy: &Policy, request: &Request<'_>) -> bool {
    policy.enrols(DataPlane::Ambient)
        || request.mode == Some(DataPlane::Ambient)
        || request
            .facts
            .is_some_and(|facts| facts.relatives.has_ambient_namespace)
}
