//! Integrations: built-in data on what an operator writes, and on where a tenant steers it.

mod format;

use self::format::HostUse;
use super::documents::{self, Documents, Parsed};
use super::exception::Exception;
use super::field::{Field, LayeredDocument};
use super::format::{Document, IntegrationChoice};
use super::identity::Subject;
use super::parts::parts;
use super::roster::Roster;
use super::rule_spec::RuleSpec;
use super::{schema, shape};
use crate::glob::Glob;
use crate::k8s::pattern::{self, Pattern};
use crate::k8s::{Kind, Node};
use crate::source::{Dialect, Severity, Source};
use crate::text::{quoted, suggestion};

/// The name and text of each file in `integrations/`.
pub static INTEGRATION_FILES: &[(&str, &str)] =
    include!(concat!(env!("OUT_DIR"), "/integrations.rs"));

pub struct Integration {
    pub name: String,
    pub summary: String,
    pub subjects: Vec<Subject>,
    pub images: Vec<Glob>,
    pub groups: Vec<String>,
    pub owners: Vec<String>,
    pub field_managers: Vec<Glob>,
    hosts: Vec<HostFields>,
    pod_templates: Vec<format::PodTemplate>,
}

impl Integration {
    pub fn host_fields(&self, kind: Kind<'_>) -> impl Iterator<Item = &HostFields> {
        self.hosts
            .iter()
            .filter(move |fields| fields.kinds.iter().any(|own| Kind::parse(own) == kind))
    }

    /// The kinds that it has the rules read.
    pub fn kinds(&self) -> impl Iterator<Item = Kind<'_>> {
        let with_hosts = self.hosts.iter().flat_map(|fields| &fields.kinds);
        with_hosts
            .chain(self.pod_templates.iter().map(|template| &template.kind))
            .map(|kind| Kind::parse(kind))
    }

    pub fn is_run_by(&self, user: &str) -> bool {
        self.subjects
            .iter()
            .any(|subject| subject.matches(user, &[]))
    }

    /// The names of its subjects that are one user each.
    pub fn users(&self) -> impl Iterator<Item = &str> {
        self.subjects.iter().filter_map(|subject| match subject {
            Subject::User(glob) if glob.is_literal() => Some(glob.as_str()),
            _ => None,
        })
    }
}

/// Further places in which a tenant names hosts.
pub struct HostFields {
    kinds: Vec<String>,
    parts: Vec<Pattern>,
    with_annotations: Vec<String>,
    /// They become DNS records, which take all of a host.
    pub are_published: bool,
}

impl HostFields {
    /// The values in an object. Each is a list with commas.
    pub fn values<'a>(&'a self, object: Node<'a>) -> Vec<Node<'a>> {
        let counts = self.with_annotations.is_empty()
            || self
                .with_annotations
                .iter()
                .any(|key| object.annotation(key).exists());
        if counts {
            self.parts
                .iter()
                .flat_map(|part| pattern::select(object, part))
                .collect()
        } else {
            Vec::new()
        }
    }

    pub fn annotations(&self) -> impl Iterator<Item = &str> {
        self.parts
            .iter()
            .filter_map(|part| pattern::leading_names(part).get(2).copied())
    }

    /// Its annotations, and those that make its fields count.
    pub fn read_annotations(&self) -> impl Iterator<Item = &str> {
        self.annotations()
            .chain(self.with_annotations.iter().map(String::as_str))
    }

    /// Whether they are the hosts of a route, where a name with no dot is a service.
    pub fn are_routed(&self) -> bool {
        !self.are_published || !self.with_annotations.is_empty()
    }
}

/// The integrations that the Mesh lists.
#[derive(Default)]
pub struct Integrations(pub Vec<Integration>);

impl Integrations {
    /// Reads the chosen integrations, and the Exceptions that come with them.
    pub(super) fn compile(
        chosen: &[IntegrationChoice],
        mesh: &Field<'_>,
        catalogue: &[&'static RuleSpec],
    ) -> (Self, Vec<Exception>) {
        let mut all = Vec::<Integration>::new();
        let mut exceptions = Vec::new();
        for (choice, at) in mesh.each("integrations", chosen) {
            let (name, subjects, name_at) = match choice {
                IntegrationChoice::Name(name) => (name, &None, at.clone()),
                IntegrationChoice::Installed { name, subjects } => (name, subjects, at.key("name")),
            };
            let subjects = at
                .narrowing("subjects", subjects)
                .into_iter()
                .map(|(it, at)| Subject::compile(it, &at));
            match read(name, subjects.collect(), catalogue) {
                Ok(_) if all.iter().any(|earlier| earlier.name == *name) => {
                    name_at.error(format!(
                        "{} is listed twice. One entry can have several `subjects`.",
                        quoted(name)
                    ));
                }
                Ok((integration, own)) => {
                    all.push(integration);
                    exceptions.extend(own);
                }
                Err(message) => name_at.error(message),
            }
        }
        (Self(all), exceptions)
    }

    /// Every one that is built in, with its usual subjects.
    pub fn built_in(catalogue: &[&'static RuleSpec]) -> Self {
        Self(
            INTEGRATION_FILES
                .iter()
                .filter_map(|(name, _)| Some(read(name, Vec::new(), catalogue).ok()?.0))
                .collect(),
        )
    }

    pub fn named(&self, name: &str) -> Option<&Integration> {
        self.0.iter().find(|integration| integration.name == name)
    }

    pub fn host_fields(&self, kind: Kind<'_>) -> impl Iterator<Item = &HostFields> {
        self.0
            .iter()
            .flat_map(move |integration| integration.host_fields(kind))
    }

    /// The dotted keys that lead to the pod template of a custom kind.
    pub fn pod_template(&self, kind: Kind<'_>) -> Option<&str> {
        let mut all = self
            .0
            .iter()
            .flat_map(|integration| &integration.pod_templates);
        all.find(|template| Kind::parse(&template.kind) == kind)
            .map(|template| template.field.as_str())
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind<'_>> {
        self.0.iter().flat_map(Integration::kinds)
    }
}

/// Reads one built-in integration and its Exceptions. With no `subjects`, it has the usual ones.
fn read(
    name: &str,
    mut subjects: Vec<Subject>,
    catalogue: &[&'static RuleSpec],
) -> Result<(Integration, Vec<Exception>), String> {
    let Some((_, text)) = INTEGRATION_FILES.iter().find(|(known, _)| *known == name) else {
        let hint = suggestion(name, INTEGRATION_FILES.iter().map(|(known, _)| *known));
        return Err(format!("unknown integration {}. {hint}", quoted(name)));
    };
    let source = Source {
        name: format!("integration/{name}"),
        text: (*text).to_owned(),
    };
    let (trees, unread) = source.documents(Dialect::Policy);
    let origins: Vec<LayeredDocument> = trees
        .into_iter()
        .map(|tree| LayeredDocument::new(&source, tree))
        .collect();
    let mut roots = origins.iter().map(|origin| Field {
        origin,
        path: Default::default(),
    });
    let head = roots.next().and_then(|root| {
        let value = shape::conform(
            &root.origin.tree,
            &schema::schema_of::<Document<format::Integration>>(),
            &root,
        );
        documents::typed::<format::Integration>(value, &root)
    });
    let Parsed { spec, at, .. } =
        head.ok_or_else(|| format!("{} does not start with an Integration", source.name))?;
    if subjects.is_empty() {
        subjects.extend(
            at.each("subjects", &spec.subjects)
                .map(|(subject, at)| Subject::compile(subject, &at)),
        );
    }

    let mut documents = Documents::default();
    let schemas = [schema::of_exception()];
    roots.for_each(|root| _ = documents.add(&root, &schemas));
    let roster = Roster::new(&documents, true);
    let exception = |written: &Parsed<'_, super::format::Exception>| {
        let mut exception = Exception::compile(written, Some(&subjects), &roster, catalogue);
        exception.name = format!("{}/{}", source.name, written.name);
        exception
    };
    let exceptions = documents.exceptions.iter().map(exception).collect();
    let hosts = at
        .each("hosts", &spec.hosts)
        .map(|(written, at)| HostFields {
            kinds: at
                .each("kinds", &written.kinds)
                .map(|(kind, at)| at.kind(kind))
                .collect(),
            parts: parts([&None, &written.annotations, &written.fields], &at).0,
            with_annotations: written.with_annotations.clone(),
            are_published: written.usage == HostUse::Dns,
        });
    let globs = |texts: &[String]| texts.iter().map(|text| Glob::new(text)).collect();
    let integration = Integration {
        name: name.to_owned(),
        hosts: hosts.collect(),
        images: globs(&spec.images),
        field_managers: globs(&spec.field_managers),
        summary: spec.summary,
        groups: spec.groups,
        owners: spec.owners,
        pod_templates: spec.pod_templates,
        subjects,
    };
    let mut problems = unread
        .into_iter()
        .chain(origins.iter().flat_map(|origin| origin.problems.take()));
    match problems.find(|problem| problem.severity == Severity::Error) {
        Some(problem) => Err(problem.render(false)),
        None => Ok((integration, exceptions)),
    }
}
