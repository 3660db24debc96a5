//! What nearly every rule's file needs.

pub(super) use crate::engine::auditor::{Auditor, Cluster, Coverage, Stored};
pub(super) use crate::engine::review::Review;
pub(super) use crate::engine::rule::{AlreadyThere, Check, Rule, Scan};
pub(super) use crate::engine::tenancy::{Tenancy, Wanted};
pub(super) use crate::k8s::Node;
pub(super) use crate::k8s::kinds::*;
pub(super) use crate::k8s::{ObjectId, Path};
pub(super) use crate::mesh::WrittenHost;
pub(super) use crate::policy::{Mode, Parameter, ParameterType, Reach, RuleSpec, Zone};
pub(super) use crate::text::{listed, quoted};
