//! Integrations: built-in data on what an operator writes, and on where a tenant steers it.

mod format;
mod input;

pub use self::format::Use;
use self::input::globs;
pub use self::input::{Carrier, Input, Steering};
use super::documents::{self, Documents, Parsed};
use super::exception::Exception;
use super::field::{Field, LayeredDocument};
use super::format::{Document, IntegrationChoice};
use super::identity::Subject;
use super::roster::Roster;
use super::rule_spec::RuleSpec;
use super::{schema, shape};
use crate::glob::Glob;
use crate::k8s::{Kind, Node, kinds};
use crate::mesh::pod;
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
    generated: Vec<String>,
    inputs: Vec<Input>,
    pod_templates: Vec<format::PodTemplate>,
}

impl Integration {
    /// The values of an object itself that the operator acts on.
    pub fn steering<'a>(&'a self, kind: Kind<'_>, object: Node<'a>) -> Vec<Steering<'a>> {
        let inputs = self.inputs.iter().filter(|input| input.is_for(kind));
        inputs
            .flat_map(|input| steering(input, Carrier::Object(object)))
            .collect()
    }

    /// The kinds that it has the rules read, whoever writes them.
    pub fn kinds(&self) -> impl Iterator<Item = Kind<'_>> {
        let templates = self.pod_templates.iter();
        let with_inputs = self.inputs.iter().flat_map(Input::kinds);
        with_inputs
            .chain(templates.map(|template| Kind::parse(&template.kind)))
            .filter(|kind| !self.generates(*kind))
    }

    /// The kinds that the rules read only when someone other than the operator writes them.
    pub fn generated_kinds(&self) -> impl Iterator<Item = Kind<'_>> {
        self.generated.iter().map(|kind| Kind::parse(kind))
    }

    pub fn generates(&self, kind: Kind<'_>) -> bool {
        self.generated_kinds().any(|own| own == kind)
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

fn steering<'a>(input: &'a Input, carrier: Carrier<'a>) -> impl Iterator<Item = Steering<'a>> {
    let values = input.values(carrier).into_iter();
    values.map(move |node| Steering { input, node })
}

/// Whether the input reads what istiod copies from a Gateway to its Service and its pods.
fn is_for_gateways_parts(input: &Input) -> bool {
    input.is_for(kinds::SERVICE) || input.is_for_templates()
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

    /// The inputs that read this kind, or what a controller makes from it.
    pub fn inputs(&self, kind: Kind<'_>) -> impl Iterator<Item = &Input> {
        let all = self.0.iter().flat_map(|integration| &integration.inputs);
        all.filter(move |input| {
            input.is_for(kind)
                || (kind == kinds::GATEWAY && is_for_gateways_parts(input))
                || (input.is_for_templates() && self.has_template(kind))
        })
    }

    /// The values of an object that the operators act on. Controllers are not reviewed, so these
    /// include what one copies from a pod template or a Gateway.
    pub fn steering<'a>(&'a self, kind: Kind<'_>, object: Node<'a>) -> Vec<Steering<'a>> {
        let mut found = Vec::new();
        for input in self.inputs(kind) {
            if input.is_for(kind) {
                found.extend(steering(input, Carrier::Object(object)));
            }
            if kind == kinds::GATEWAY && is_for_gateways_parts(input) {
                for keys in ["metadata.annotations", "spec.infrastructure.annotations"] {
                    found.extend(steering(input, Carrier::Annotations(object.at(keys))));
                }
            } else if input.is_for_templates() && self.has_template(kind) {
                let template = match self.pod_template(kind) {
                    Some(keys) => object.at(keys),
                    None => pod::template(kind, object),
                };
                found.extend(steering(input, Carrier::Object(template)));
            }
        }
        found
    }

    /// Whether the kind is Pod, or holds a template for one.
    pub fn is_workload(&self, kind: Kind<'_>) -> bool {
        kinds::WORKLOADS.contains(&kind) || self.pod_template(kind).is_some()
    }

    fn has_template(&self, kind: Kind<'_>) -> bool {
        kind != kinds::POD && self.is_workload(kind)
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
    let inputs = at.each("inputs", &spec.inputs);
    let inputs = inputs.map(|(written, at)| Input::compile(written, &at));
    let generated = at.each("generates", &spec.generates);
    let integration = Integration {
        name: name.to_owned(),
        generated: generated.map(|(kind, at)| at.kind(kind)).collect(),
        inputs: inputs.collect(),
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
