//! A write, as the engine is asked about it.

use std::sync::LazyLock;

use super::facts::{Facts, Fresh};
use super::relatives::index::Relatives;
use crate::k8s::{Kind, ObjectId, ObjectRef, Resource, kinds, unchanged};
use crate::mesh::DataPlane;
use crate::mesh::relative::Relative;
use crate::policy::{Identity, Operation, Policy, Role, TeamId, Zone};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub writer: Writer<'a>,
    pub operation: Operation,
    /// The object's kind. For the `scale` subresource, it is the kind that is scaled.
    pub kind: Kind<'a>,
    pub subresource: &'a str,
    /// The object's namespace, which is empty for a cluster-scoped object. A Namespace is in
    /// itself.
    pub namespace: &'a str,
    /// The object's name. Where the API server has not said, it is empty and the object's own is
    /// used.
    pub name: &'a str,
    /// The new object, as JSON text. Only what the rules read is parsed.
    pub new: Option<&'a str>,
    pub old: Option<&'a str>,
    /// The field manager, which is empty unless the client names one, as every server-side apply
    /// does.
    pub field_manager: &'a str,
    pub is_dry_run: bool,
    /// Whether the request stands for a write of a stored object that has yet to come.
    pub is_rehearsal: bool,
    pub facts: Option<&'a Facts>,
    /// The relatives that the caller has read since the engine asked for them.
    pub fresh: Option<&'a Fresh>,
    /// The mode of the object's namespace, from a caller that has no other facts.
    pub mode: Option<DataPlane>,
    /// The object's Namespace as a Rule reads it, from such a caller.
    pub namespace_object: Option<&'a str>,
    pub revision: Revision<'a>,
}

#[derive(Clone, Copy)]
pub enum Writer<'a> {
    /// An authenticated user, as the API server names it.
    User {
        name: &'a str,
        groups: &'a [&'a str],
    },
    /// Whoever owns the object's namespace, for checks that name no writer. Claim documents do not
    /// apply.
    Owner,
    /// A team's loop that declares every field of the new object, for asking what would become of
    /// its manifest.
    Team(TeamId),
    /// Nobody, for an object that is already there. Only its content and its seams are checked.
    Unnamed,
}

impl<'a> Request<'a> {
    /// Asks whether `writer` could create the object as it is.
    pub fn create(writer: Writer<'a>, id: &'a ObjectId, json: &'a str) -> Self {
        Self {
            writer,
            operation: Operation::Create,
            kind: id.kind(),
            subresource: "",
            namespace: &id.namespace,
            name: &id.name,
            new: Some(json),
            old: None,
            field_manager: "",
            is_dry_run: false,
            is_rehearsal: false,
            facts: None,
            fresh: None,
            mode: None,
            namespace_object: None,
            revision: Revision::Unread,
        }
    }

    pub fn recreate(writer: Writer<'a>, resource: &'a Resource<'_>) -> Self {
        let revision = if resource.is_stored {
            Revision::Unread
        } else {
            Revision::ToCome
        };
        Self {
            revision,
            mode: resource.is_in_ambient_mode.map(DataPlane::ambient_if),
            namespace_object: resource.namespace_object.as_deref(),
            ..Self::create(writer, &resource.id, resource.json)
        }
    }

    pub fn identity(&self, policy: &Policy) -> Identity {
        if let Writer::User { name, groups } = self.writer {
            return policy.identify(name, groups);
        }
        let teams = match policy.zone(self.namespace) {
            _ if let Writer::Team(team) = self.writer => vec![team],
            Zone::Tenant(team, _) => vec![team.id],
            Zone::Unassigned if !self.namespace.is_empty() => Vec::new(),
            _ => vec![policy.platform],
        };
        Identity {
            role: Role::Writer,
            teams,
        }
    }

    /// The relatives of the facts, of which there may be none.
    pub(super) fn relatives(&self) -> &'a Relatives {
        static NONE: LazyLock<Relatives> = LazyLock::new(Relatives::default);
        self.facts.map_or(&*NONE, |facts| &facts.relatives)
    }

    /// The kinds that were read afresh in the object's namespace, and all that there is of them.
    pub(super) fn read_relatives(&self) -> (&'a [Kind<'static>], &'a [Relative]) {
        match self.fresh {
            Some(Fresh::Read { kinds, relatives }) => (kinds, relatives),
            _ => Default::default(),
        }
    }

    /// The object's Namespace, if the facts have it.
    pub(super) fn home(&self) -> Option<&'a Relative> {
        let mut read = self.read_relatives().1.iter();
        read.find(|it| it.id.kind() == kinds::NAMESPACE)
            .or_else(|| self.relatives().namespace(self.namespace))
    }

    pub fn user(&self) -> (&'a str, &'a [&'a str]) {
        match self.writer {
            Writer::User { name, groups } => (name, groups),
            _ => ("", &[]),
        }
    }

    pub fn has_writer(&self) -> bool {
        !matches!(self.writer, Writer::Unnamed)
    }

    /// Whether the writer is one of the Mesh's `breakGlass` subjects.
    pub fn breaks_glass(&self, policy: &Policy) -> bool {
        let Writer::User { name, groups } = self.writer else {
            return false;
        };
        policy.break_glass.iter().any(|it| it.matches(name, groups))
    }

    /// Whether it only works out a diff for some other writer.
    pub fn is_diff(&self, policy: &Policy) -> bool {
        let Writer::User { name, groups } = self.writer else {
            return false;
        };
        self.is_dry_run && policy.is_diff_account(name, groups)
    }

    /// Whether it is an update that leaves the object as it is. The API server seldom asks about
    /// one, so only who writes can be a reason to refuse it.
    pub(super) fn changes_nothing(&self) -> bool {
        match (self.operation, self.old, self.new) {
            (Operation::Update, Some(old), Some(new)) => {
                !self.is_rehearsal && unchanged::is_unchanged(old, new)
            }
            _ => false,
        }
    }

    pub fn is_scale(&self) -> bool {
        self.subresource == "scale"
    }

    pub fn target<'t>(&self, name: &'t str) -> ObjectRef<'t>
    where
        'a: 't,
    {
        ObjectRef::new(self.kind, self.namespace, name)
    }
}

/// What is known of the revision that a loop is applying. Reading it is I/O, and so is the caller's
/// part.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Revision<'a> {
    /// The revision has not been read.
    Unread,
    /// The revision of the loop that the engine asked for, whose own account the writer is.
    Read(&'a str),
    /// The object is a manifest, which a loop may yet apply.
    ToCome,
}

impl<'a> Revision<'a> {
    pub(super) fn text(self) -> Option<&'a str> {
        if let Self::Read(revision) = self {
            Some(revision)
        } else {
            None
        }
    }
}
