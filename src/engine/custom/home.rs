//! The Namespace of a write's object, for the Rules that read `namespaceObject`.

use serde_json::{Value, json};

use crate::engine::facts::Fresh;
use crate::engine::request::Request;
use crate::expression::Constant;
use crate::k8s::kinds;

pub struct Home {
    /// The variable's value. Of a Namespace that is not known, it has only the name.
    pub value: Constant,
    /// Why the Namespace is not known.
    pub unknown: Option<String>,
}

impl Home {
    /// `is_read` says whether any Rule reads more than the name.
    pub fn of(request: &Request<'_>, is_read: bool) -> Self {
        if !is_in_namespace(request) {
            return Self::known(&Value::Null);
        }
        let named: Value = json!({"metadata": {"name": request.namespace}});
        if !is_read {
            return Self::known(&named);
        }
        let text: Option<&str> = request
            .namespace_object
            .or_else(|| request.home()?.namespace_object.as_deref());
        match text.and_then(|text| serde_json::from_str(text).ok()) {
            Some(object) => Self::known(&object),
            None => Self {
                value: Constant::of(&named),
                unknown: Some(why_unknown(request)),
            },
        }
    }

    fn known(object: &Value) -> Self {
        Self {
            value: Constant::of(object),
            unknown: None,
        }
    }
}

/// A Namespace is in itself for demarc, but not for `namespaceObject`.
pub fn is_in_namespace(request: &Request<'_>) -> bool {
    !request.namespace.is_empty() && request.kind != kinds::NAMESPACE
}

fn why_unknown(request: &Request<'_>) -> String {
    match request.fresh {
        Some(Fresh::Failed(why)) => format!("it could not be read: {why}"),
        Some(Fresh::Read { .. }) => "the cluster does not have it".to_owned(),
        None => "it is not among the files, nor in a cache of the cluster".to_owned(),
    }
}
