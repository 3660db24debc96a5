//! One request under one policy: its objects, its writer, and the modes and exceptions that apply to it.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::finding::{Action, Finding};
use super::request::{Request, Writer};
use super::rule::Rule;
use super::rules::RULES;
use super::rules::request::malformed;
use crate::k8s::{Extent, Node, Object, Path, kinds};
use crate::policy::{Exception, Identity, Mode, ObjectRef, Operation, Policy, Settings, Zone};
use crate::text::{listed, quoted};

/// The new and the old object, each parsed when it is first read.
pub struct Objects<'a> {
    new: Lazy<'a>,
    old: Lazy<'a>,
}

struct Lazy<'a> {
    field: &'static str,
    json: Option<&'a str>,
    is_needed: bool,
    is_scale: bool,
    extent: Extent,
    as_workload: OnceCell<String>,
    parsed: OnceCell<Object<'a>>,
    problem: RefCell<Option<Box<Finding>>>,
}

impl<'a> Objects<'a> {
    pub fn new(policy: &Policy, request: &Request<'a>) -> Self {
        let extent = match request.kind {
            kinds::RESOURCE_QUOTA => Extent::WithStatus,
            kind if policy.may_claim(kind, request.namespace) => Extent::Claimable,
            _ => Extent::Content,
        };
        let lazy = |field: &'static str, json: Option<&'a str>, unless: Operation| Lazy {
            field,
            json,
            is_needed: request.operation != unless,
            is_scale: request.is_scale(),
            extent,
            as_workload: OnceCell::new(),
            parsed: OnceCell::new(),
            problem: RefCell::new(None),
        };
        Self {
            new: lazy("object", request.new, Operation::Delete),
            old: lazy("oldObject", request.old, Operation::Create),
        }
    }

    /// Fails if an object that was read turned out unreadable, or one that the operation needs is missing.
    pub fn verify(&self) -> Result<(), Box<Finding>> {
        let missing =
            |lazy: &Lazy<'_>| (lazy.is_needed && lazy.json.is_none()).then(|| lazy.malformed("it is missing"));
        [&self.new, &self.old]
            .into_iter()
            .find_map(|lazy| lazy.problem.take().or_else(|| missing(lazy)))
            .map_or(Ok(()), Err)
    }
}

impl<'a> Lazy<'a> {
    /// An object that is not there, or cannot be read, is empty.
    fn get(&'a self) -> &'a Object<'a> {
        self.parsed.get_or_init(|| {
            let parsed = self.json.filter(|_| self.is_needed).map(|json| self.parse(json)).transpose();
            parsed.map_err(|problem| self.problem.replace(Some(problem))).ok().flatten().unwrap_or_default()
        })
    }

    fn parse(&'a self, json: &'a str) -> Result<Object<'a>, Box<Finding>> {
        let parse = |json: &'a str| Object::parse(json, self.extent).map_err(|error| self.malformed(&error));
        let object = parse(json)?;
        if !object.root().is_map() {
            return Err(self.malformed("it is not a map"));
        }
        malformed::check_metadata(&object)?;
        if !self.is_scale {
            return Ok(object);
        }
        // A Scale leaves zero replicas out, and only its replicas reach the workload.
        let replicas = Some(object.root().get("spec").get("replicas").to_json()).filter(|replicas| !replicas.is_null());
        malformed::check_types(&object)?;
        parse(
            self.as_workload
                .get_or_init(|| json!({"spec": {"replicas": replicas.unwrap_or(Value::from(0))}}).to_string()),
        )
    }

    fn malformed(&self, why: &str) -> Box<Finding> {
        malformed::finding(Path::default(), format!("the review's `{}` cannot be read: {why}.", self.field))
    }
}

pub struct Review<'a> {
    pub policy: &'a Policy,
    pub request: &'a Request<'a>,
    pub identity: &'a Identity,
    pub zone: Zone<'a>,
    name: Cow<'a, str>,
    objects: &'a Objects<'a>,
    now: Timestamp,
    exceptions: OnceCell<Vec<&'a Exception>>,
    spec_digests: OnceCell<[Option<String>; 2]>,
}

impl<'a> Review<'a> {
    pub fn new(
        policy: &'a Policy,
        request: &'a Request<'a>,
        identity: &'a Identity,
        objects: &'a Objects<'a>,
        now: Timestamp,
    ) -> Result<Self, Box<Finding>> {
        let subject = if request.operation == Operation::Delete { &objects.old } else { &objects.new };
        let metadata = subject.get().root().peek("metadata");
        objects.verify()?;
        let name = match (request.name, metadata.peek("name").peek_text(), metadata.peek("generateName").peek_text()) {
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
        [self.old_object().root(), self.new_object().root()].into_iter().filter(|object| object.exists())
    }

    /// Of the old and the new spec. The stamps and the change record both need them.
    pub fn spec_digests(&self) -> &[Option<String>; 2] {
        self.spec_digests
            .get_or_init(|| [self.old_object(), self.new_object()].map(|it| crate::k8s::canonical::of_spec(it.root())))
    }

    pub fn target(&self) -> ObjectRef<'_> {
        self.request.target(&self.name)
    }

    /// The rules that are not off.
    pub fn rules(&self) -> impl Iterator<Item = (&'static Rule, &'a Settings)> + use<'a> {
        RULES.iter().copied().zip(self.policy.settings(self.zone)).filter(|(_, settings)| settings.mode != Mode::Off)
    }

    pub fn mode(&self, rule: &Rule) -> Mode {
        self.rules().find(|(other, _)| std::ptr::eq(*other, rule)).map_or(Mode::Off, |(_, settings)| settings.mode)
    }

    pub fn is_platform(&self) -> bool {
        self.identity.teams.contains(&self.policy.platform)
    }

    /// The highest team that the writer acts as.
    pub fn authority(&self) -> &'a str {
        self.policy.highest(&self.identity.teams).map_or("(unknown)", |team| &team.name)
    }

    /// The writer, as messages name it.
    pub fn writer(&self) -> String {
        let teams = listed(self.identity.teams.iter().map(|id| &self.policy.team(*id).name));
        match (self.request.writer, self.identity.teams.is_empty()) {
            (Writer::User { name, .. }, true) => format!("{} (of no team in the policy)", quoted(name)),
            (Writer::User { name, .. }, false) => format!("{} (of {teams})", quoted(name)),
            (_, true) => "a writer of no team".to_owned(),
            (_, false) => teams,
        }
    }

    /// The Exceptions that are for this write, expired or not, by name.
    fn exceptions(&self, rule: &Rule) -> impl Iterator<Item = &'a Exception> {
        let all = self.exceptions.get_or_init(|| {
            let ((user, groups), target) = (self.request.user(), self.target());
            let is_for_this = |exception: &&Exception| {
                let objects = &exception.objects;
                exception.is_for_operation(self.request.operation)
                    && exception.is_for_writer(user, groups, &self.identity.teams)
                    && objects.names(target)
                    && (objects.selector.is_empty() || self.versions().all(|one| objects.selects(|key| one.label(key))))
            };
            let mut all: Vec<&Exception> =
                self.policy.exceptions.candidates(target.namespace).filter(is_for_this).collect();
            all.sort_by_key(|exception| &exception.name);
            all
        });
        all.iter().copied().filter(|exception| exception.rules.contains(&rule.spec.id))
    }

    pub fn lifted_by(&self, rule: &Rule) -> Option<&'a Exception> {
        self.exceptions(rule).find(|exception| !exception.has_expired(self.now))
    }

    /// Applies the mode and the Exceptions to a breach of `rule`.
    pub fn finding(&self, rule: &Rule, mode: Mode, path: Path, mut message: String) -> Finding {
        let exception = self.lifted_by(rule).map(|exception| exception.name.clone());
        let action = match mode {
            _ if exception.is_some() => Action::Audit,
            Mode::Enforce => Action::Deny,
            Mode::Warn => Action::Warn,
            Mode::Audit | Mode::Off => Action::Audit,
        };
        if let Some(name) = &exception {
            message.push_str(&format!(" Exception {name} lifts this."));
        } else if let Some(Exception { name, expires: Some(time), .. }) = self.exceptions(rule).next() {
            message.push_str(&format!(" Exception {name} allowed this until {time}."));
        }
        Finding { exception, ..Finding::new(rule.spec.id, action, path, message) }
    }
}
