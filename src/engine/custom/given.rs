//! What a Rule is given beside the objects, as JSON.

use serde_json::{Value, json};

use crate::engine::review::Review;
use crate::k8s::{Kind, Node, kinds};
use crate::policy::Operation;
use crate::text::non_empty;

/// The creation of a Pod from a workload's template.
pub struct Given {
    /// What a controller adds to the template.
    pub pod: String,
    /// The variable `request`.
    pub about: String,
}

/// The variable `request`. Nothing in it but the writer differs between two writes that change
/// nothing, which the registration relies on.
pub fn request(review: &Review<'_>, object: Node<'_>) -> String {
    let request = review.request;
    let version: Option<&str> = object.text_at("apiVersion").rsplit('/').next();
    describe(
        review,
        request.operation,
        request.kind,
        version,
        request.name,
    )
}

/// The Pod bears the workload's name, since its own is yet to be picked.
pub fn pod(review: &Review<'_>, workload: Node<'_>) -> Given {
    let name: &str = review.target().name;
    let owner: Kind<'_> = match review.request.kind {
        kinds::DEPLOYMENT => kinds::REPLICA_SET,
        kinds::CRON_JOB => kinds::JOB,
        other => other,
    };
    let owner: Value = json!({
        "apiVersion": workload.text_at("apiVersion"),
        "kind": owner.name,
        "name": name,
        "controller": true,
    });
    let metadata: Value = json!({
        "name": name,
        "generateName": format!("{name}-"),
        "namespace": non_empty(review.request.namespace),
        "ownerReferences": [owner],
    });
    Given {
        pod: json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}).to_string(),
        about: describe(review, Operation::Create, kinds::POD, Some("v1"), name),
    }
}

fn describe(
    review: &Review<'_>,
    operation: Operation,
    kind: Kind<'_>,
    version: Option<&str>,
    name: &str,
) -> String {
    let request = review.request;
    let (username, groups) = request.user();
    let resource: Value =
        json!({"group": kind.group, "version": version, "resource": kind.plural()});
    let kind: Value = json!({"group": kind.group, "version": version, "kind": kind.name});
    let options: &str = match operation {
        Operation::Create => "CreateOptions",
        Operation::Update => "UpdateOptions",
        Operation::Delete => "DeleteOptions",
    };
    let about: Value = json!({
        "operation": operation.into_str(),
        "kind": kind,
        "requestKind": kind,
        "resource": resource,
        "requestResource": resource,
        "subResource": non_empty(request.subresource),
        "requestSubResource": non_empty(request.subresource),
        "namespace": non_empty(request.namespace),
        "name": non_empty(name),
        "options": {"apiVersion": "meta.k8s.io/v1", "kind": options},
        "userInfo": {"username": username, "groups": groups},
    });
    about.to_string()
}
