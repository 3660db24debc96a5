//! Objects that a controller generates. It compares them with what it meant to write, and undoes
//! whatever else it finds, so demarc does not patch them. A canary, for one, starts again with each
//! such rewrite.

use super::request::Request;
use super::review::Review;
use crate::gitops;
use crate::k8s::Node;
use crate::k8s::names::service_account;
use crate::text::quoted;

/// Whether a controller keeps the object. A loop's write does not count: a loop may apply an object
/// that has an owner, and minds no patch.
pub fn is_generated(request: &Request<'_>, object: Node<'_>) -> bool {
    gitops::is_generated(object) && !gitops::is_loops_manager(request.field_manager)
}

/// Whether the object is generated both before and after the write, so that a write cannot excuse
/// itself by making up an owner.
pub fn stays_generated(review: &Review<'_>) -> bool {
    is_generated(review.request, review.new_object().root())
        && review
            .versions()
            .all(|object| is_generated(review.request, object))
}

/// Whether the writer could be the controller. What a person changes can be put back, which upsets
/// no controller.
pub fn is_by_generator(review: &Review<'_>) -> bool {
    service_account(review.request.user().0).is_some() && stays_generated(review)
}

/// A sentence that says where to make the change.
pub fn advice(object: Node<'_>) -> String {
    let owner = |owner: Node<'_>| quoted(&["kind", "name"].map(|key| owner.text_at(key)).join(" "));
    let owner = gitops::generator(object).map_or("its controller's settings".to_owned(), owner);
    format!(" Set it in {owner}, which generates this object.")
}
