//! One request under one policy: its objects, its writer, and the claims that bind it.

mod exceptions;

use std::borrow::Cow;
use std::cell::OnceCell;

use jiff::Timestamp;

use super::finding::Finding;
use super::objects::Objects;
use super::request::{Request, Writer};
use crate::gitops;
use crate::k8s::managed_fields::Managers;
use crate::k8s::{Node, Object, ObjectId, ObjectRef, canonical};
use crate::mesh::relative::Relative;
use crate::policy::{
    Claim, Exception, Identity, Mode, Operation, Policy, Role, RuleSpec, Settings, Zone,
};
use crate::text::{listed, quoted};

/// The digests of one part of an object, each `None` where there is no such part.
#[derive(Clone, Default)]
pub struct Digests {
    pub before: Option<String>,
    pub after: Option<String>,
}

/// The old and the new object as relatives, each `None` where there is no such object.
pub struct AsRelatives {
    pub id: ObjectId,
    pub old: Option<Relative>,
    pub new: Option<Relative>,
}

pub struct Review<'a> {
    pub policy: &'a Policy,
    pub request: &'a Request<'a>,
    pub identity: &'a Identity,
    pub zone: Zone<'a>,
    name: Cow<'a, str>,
    objects: &'a Objects<'a>,
    pub now: Timestamp,
    exceptions: OnceCell<Vec<&'a Exception>>,
    spec_digests: OnceCell<Digests>,
    as_relatives: OnceCell<AsRelatives>,
    managers: OnceCell<Managers>,
    is_generated: OnceCell<bool>,
    changes_nothing: OnceCell<bool>,
}

impl<'a> Review<'a> {
    pub fn new(
        policy: &'a Policy,
        request: &'a Request<'a>,
        identity: &'a Identity,
        objects: &'a Objects<'a>,
        now: Timestamp,
    ) -> Result<Self, Box<Finding>> {
        let subject = if request.operation == Operation::Delete {
            &objects.old
        } else {
            &objects.new
        };
        let metadata = subject.get().root().peek("metadata");
        objects.verify()?;
        let name = match (
            request.name,
            metadata.peek("name").peek_text(),
            metadata.peek("generateName").peek_text(),
        ) {
            // The server has yet to pick the last five characters.
            ("", None | Some(""), Some(prefix)) => Cow::Owned(format!("{prefix}?????")),
            ("", name, _) => Cow::Borrowed(name.unwrap_or_default()),
            (name, ..) => Cow::Borrowed(name),
        };
        let zone = policy.zone(request.namespace);
        Ok(Self {
            policy,
            request,
            identity,
            zone,
            name,
            objects,
            now,
            exceptions: OnceCell::new(),
            spec_digests: OnceCell::new(),
            as_relatives: OnceCell::new(),
            managers: OnceCell::new(),
            is_generated: OnceCell::new(),
            changes_nothing: OnceCell::new(),
        })
    }

    pub fn new_object(&self) -> &'a Object<'a> {
        self.objects.new.get()
    }

    pub fn old_object(&self) -> &'a Object<'a> {
        self.objects.old.get()
    }

    /// The old and the new object, where there is one.
    pub fn versions(&self) -> impl Iterator<Item = Node<'a>> {
        [self.old_object().root(), self.new_object().root()]
            .into_iter()
            .filter(|object| object.exists())
    }

    /// The digests of the old and the new spec. The stamps and the change record both need them.
    pub fn spec_digests(&self) -> &Digests {
        self.spec_digests.get_or_init(|| Digests {
            before: canonical::of_spec(self.old_object().root()),
            after: canonical::of_spec(self.new_object().root()),
        })
    }

    /// The rules that judge an object beside its relatives need these, and so does the choice of
    /// which relatives to read.
    pub fn as_relatives(&self) -> &AsRelatives {
        self.as_relatives.get_or_init(|| {
            let id = ObjectId::new(self.request.kind, self.request.namespace, &self.name);
            let [new, old] = [self.new_object().root(), self.old_object().root()]
                .map(|object| Relative::of(&id, Some(object).filter(|it| it.exists())?));
            AsRelatives { id, old, new }
        })
    }

    pub fn managers(&self) -> &Managers {
        self.managers
            .get_or_init(|| Managers::of(self.request.old, self.request.new))
    }

    /// See [`Request::changes_nothing`].
    pub fn changes_nothing(&self) -> bool {
        *self
            .changes_nothing
            .get_or_init(|| self.request.changes_nothing())
    }

    /// Whether the rules about content apply.
    pub fn has_content(&self) -> bool {
        self.request.operation != Operation::Delete
            && !self.request.is_scale()
            && self.identity.role == Role::Writer
    }

    /// Whether the new object says that a controller keeps it.
    pub fn is_generated(&self) -> bool {
        *self
            .is_generated
            .get_or_init(|| gitops::is_generated(self.new_object().root()))
    }

    /// Whether a denial comes with an Exception to paste: the writer is an operator, or it is a
    /// rehearsal.
    pub fn gets_offers(&self) -> bool {
        self.request.is_rehearsal || self.is_by_operator()
    }

    fn is_by_operator(&self) -> bool {
        self.request.user().0.starts_with("system:")
            && !gitops::is_loops_manager(self.request.field_manager)
            && (self.identity.teams.is_empty() || self.is_generated())
    }

    /// The loop that the new object's marks name.
    pub fn named_loop(&self) -> Option<ObjectId> {
        gitops::named_loop(
            self.new_object().root(),
            self.request.field_manager,
            &self.policy.provenance.argo_namespace,
        )
    }

    pub fn target(&self) -> ObjectRef<'_> {
        self.request.target(&self.name)
    }

    pub fn settings(&self, rule: &RuleSpec) -> Option<&'a Settings> {
        self.policy
            .settings(self.zone)
            .iter()
            .find(|settings| std::ptr::eq(settings.rule, rule))
    }

    pub fn mode(&self, rule: &RuleSpec) -> Mode {
        self.settings(rule)
            .map_or(Mode::Off, |settings| settings.mode)
    }

    /// The claims that bind this write, highest first.
    pub fn claims(&self) -> Vec<&'a Claim> {
        let request = self.request;
        // Evicting a pod or asking for a token creates nothing that a claim is about.
        if !request.has_writer()
            || (request.operation == Operation::Create && !request.subresource.is_empty())
        {
            return Vec::new();
        }
        let mut claims = self.policy.claims_in_force(self.target(), |objects| {
            !request.is_scale()
                && self
                    .versions()
                    .any(|one| objects.selects(|key| one.label(key)))
        });
        claims.retain(|claim| claim.zone.is_some() || !matches!(request.writer, Writer::Owner));
        claims
    }

    /// Whether a Claim document binds this write.
    pub fn is_claimed(&self) -> bool {
        self.claims().iter().any(|claim| claim.zone.is_none())
    }

    pub fn is_platform(&self) -> bool {
        self.identity.teams.contains(&self.policy.platform)
    }

    /// The highest team that the writer acts as.
    pub fn authority(&self) -> &'a str {
        self.policy
            .highest(&self.identity.teams)
            .map_or("(unknown)", |team| &team.name)
    }

    /// The writer, as messages name it.
    pub fn writer(&self) -> String {
        let teams = listed(
            self.identity
                .teams
                .iter()
                .map(|id| &self.policy.team(*id).name),
        );
        match (self.request.writer, self.identity.teams.is_empty()) {
            (Writer::User { name, .. }, true) => {
                format!("{} (of no team in the policy)", quoted(name))
            }
            (Writer::User { name, .. }, false) => format!("{} (of {teams})", quoted(name)),
            (_, true) => "a writer of no team".to_owned(),
            (_, false) => teams,
        }
    }
}
