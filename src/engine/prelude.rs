//! What the rules, and the files that run them, nearly all need.

pub(super) use super::auditor::{Auditor, Cluster, Coverage, StoredObject};
pub(super) use super::finding::{Action, Amendment, Finding, Verb};
pub(super) use super::request::{Request, Writer};
pub(super) use super::review::Review;
pub(super) use super::rule::{AlreadyThere, Check, FindDefaults, Rule, Seam};
pub(super) use super::scan::{DefaultValue, Scan};
pub(super) use super::tenancy::{Tenancy, Wanted};
pub(super) use crate::k8s::kinds::*;
pub(super) use crate::k8s::patch::Edit;
pub(super) use crate::k8s::{Node, Object, ObjectId, Path, Resource};
pub(super) use crate::mesh::{
    WrittenHost, authorization, destination_rule, gateway_api, pod, virtual_service,
};
pub(super) use crate::policy::{
    Claim, Mode, Operation, Parameter, ParameterType, Policy, Reach, Role, RuleSpec, Settings, Zone,
};
pub(super) use crate::text::{listed, quoted};
