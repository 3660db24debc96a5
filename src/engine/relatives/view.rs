//! The relatives of one write's object: those of the facts, brought up to date by a fresh read.

use super::index::Relatives;
use crate::engine::request::Request;
use crate::engine::review::Review;
use crate::k8s::{Node, ObjectId, Path};
use crate::mesh::relative::Relative;
use crate::policy::{Policy, TeamId, Zone};

/// A finding about an object and one of its relatives.
pub struct Clash {
    /// The relative. It is the object itself where no other is needed.
    pub with: ObjectId,
    pub path: Path,
    pub message: String,
    /// Whether it warns at most.
    pub is_advice: bool,
}

/// No iterator here yields the write's own object.
pub struct View<'a> {
    pub policy: &'a Policy,
    pub request: &'a Request<'a>,
    pub zone: Zone<'a>,
    /// The new object.
    pub object: Node<'a>,
    pub index: &'a Relatives,
    id: &'a ObjectId,
}

impl<'a> View<'a> {
    pub fn new<'r: 'a>(review: &Review<'r>, id: &'a ObjectId) -> Self {
        Self {
            policy: review.policy,
            request: review.request,
            zone: review.zone,
            object: review.new_object().root(),
            index: review.request.relatives(),
            id,
        }
    }

    /// The relatives in the object's own namespace.
    pub fn beside(&self) -> impl Iterator<Item = &'a Relative> {
        self.updated(self.index.in_namespace(&self.id.namespace))
    }

    /// The relatives in all of the tenant's namespaces, of which the object's own is one.
    pub fn of_tenant(&self, team: TeamId) -> impl Iterator<Item = &'a Relative> {
        self.updated(self.index.of_tenant(team))
    }

    /// Whether the facts already have the object as it is, as they do when they come from files.
    pub fn has_as_it_is(&self, relative: &Relative) -> bool {
        self.request.fresh.is_none() && self.index.get(self.id) == Some(relative)
    }

    fn updated(
        &self,
        cached: impl Iterator<Item = &'a Relative>,
    ) -> impl Iterator<Item = &'a Relative> {
        let (kinds, read) = self.request.read_relatives();
        let id = self.id;
        let is_replaced =
            move |it: &ObjectId| it.namespace == id.namespace && kinds.contains(&it.kind());
        cached
            .filter(move |it| !is_replaced(&it.id))
            .chain(read)
            .filter(move |it| it.id != *id)
    }
}
