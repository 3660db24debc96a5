//! The new and the old object of a request, each parsed when it is first read.

use std::cell::OnceCell;

use serde_json::json;

use super::finding::Finding;
use super::request::Request;
use crate::k8s::{Extent, Object, kinds};
use crate::policy::{Operation, Policy};

/// Parses the `object` or `oldObject` of a review, or says why it is malformed.
pub type ParseObject =
    for<'a> fn(&str, Option<&'a str>, &Request<'_>, Extent) -> Result<Object<'a>, Box<Finding>>;

pub struct Objects<'a> {
    pub new: LazyObject<'a>,
    pub old: LazyObject<'a>,
}

pub struct LazyObject<'a> {
    request: Request<'a>,
    field: &'static str,
    json: Option<&'a str>,
    is_needed: bool,
    extent: Extent,
    read: ParseObject,
    as_workload: OnceCell<String>,
    parsed: OnceCell<Result<Object<'a>, Box<Finding>>>,
    empty: Object<'a>,
}

impl<'a> Objects<'a> {
    pub fn new(policy: &Policy, request: &Request<'a>, read: ParseObject) -> Self {
        let extent = match request.kind {
            kinds::RESOURCE_QUOTA => Extent::WithStatus,
            // These have no `spec`.
            kinds::ENDPOINTS | kinds::ENDPOINT_SLICE => Extent::Claimable,
            kind if policy.may_claim(kind, request.namespace) || policy.settles(kind) => {
                Extent::Claimable
            }
            _ => Extent::Content,
        };
        let lazy = |field: &'static str, json: Option<&'a str>, unless: Operation| LazyObject {
            request: *request,
            field,
            json,
            is_needed: request.operation != unless,
            extent,
            read,
            as_workload: OnceCell::new(),
            parsed: OnceCell::new(),
            empty: Object::default(),
        };
        Self {
            new: lazy("object", request.new, Operation::Delete),
            old: lazy("oldObject", request.old, Operation::Create),
        }
    }

    /// Fails if an object that was read is malformed, or one that the operation needs is missing.
    pub fn verify(&'a self) -> Result<(), Box<Finding>> {
        for lazy in [&self.new, &self.old] {
            if lazy.json.is_none() {
                lazy.get();
            }
            if let Some(Err(finding)) = lazy.parsed.get() {
                return Err(finding.clone());
            }
        }
        Ok(())
    }
}

impl<'a> LazyObject<'a> {
    /// The parsed object. One that is not there, or cannot be read, is empty.
    pub fn get(&'a self) -> &'a Object<'a> {
        if !self.is_needed {
            return &self.empty;
        }
        self.parsed
            .get_or_init(|| self.parse())
            .as_ref()
            .unwrap_or(&self.empty)
    }

    fn parse(&'a self) -> Result<Object<'a>, Box<Finding>> {
        let object = (self.read)(self.field, self.json, &self.request, self.extent)?;
        if !self.request.is_scale() {
            return Ok(object);
        }
        // A Scale leaves zero replicas out, and only its replicas reach the workload.
        let replicas = object.root().at("spec.replicas");
        let replicas = if replicas.exists() {
            replicas.to_scalar()
        } else {
            json!(0)
        };
        let workload = self
            .as_workload
            .get_or_init(|| json!({"spec": {"replicas": replicas}}).to_string());
        (self.read)(self.field, Some(workload), &self.request, self.extent)
    }
}
