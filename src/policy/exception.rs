//! Exceptions: rules lifted for some writers, objects, operations and values, for some time.

mod value;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

pub use self::value::ValueGlob;
use super::documents::Parsed;
use super::format::{self, Operation};
use super::identity::Subject;
use super::matcher::{ByNamespace, Matcher};
use super::overrides;
use super::parts::parts;
use super::roster::Roster;
use super::rule_spec::{Reach, RuleSpec};
use super::team::TeamId;
use crate::k8s::Node;
use crate::k8s::pattern::{self, Pattern};
use crate::source::Location;
use crate::text::quoted;

pub struct Exception {
    pub name: String,
    pub reason: String,
    pub rules: Vec<&'static str>,
    pub objects: Matcher,
    pub expires: Option<Timestamp>,
    pub location: Location,
    /// Whether it comes with an integration.
    pub is_built_in: bool,
    /// The values that it allows. With none, it allows any.
    pub values: Vec<ValueGlob>,
    /// The parts of an object that it is kept to. With none, it holds anywhere.
    pub parts: Vec<Pattern>,
    pub teams: Vec<TeamId>,
    pub subjects: Vec<Subject>,
    pub operations: Vec<Operation>,
}

impl Exception {
    /// `operator` has the subjects of the integration that it comes with.
    pub(super) fn compile(
        written: &Parsed<'_, format::Exception>,
        operator: Option<&[Subject]>,
        roster: &Roster<'_>,
        catalogue: &[&'static RuleSpec],
    ) -> Self {
        let Parsed { spec, at, .. } = written;
        at.key("reason").non_blank(&spec.reason);
        if spec.rules.is_empty() {
            at.key("rules")
                .error("`rules` is empty, so this lifts nothing");
        }
        let has_namespaces = spec
            .objects
            .as_ref()
            .is_some_and(|objects| objects.namespaces.is_some());
        let has_writers = spec.authorities.is_some()
            || spec.subjects.is_some()
            || operator.is_some_and(|it| !it.is_empty());
        if !has_writers && !has_namespaces {
            at.error(
                "any writer can choose a name or label, so an Exception needs `authorities`, \
                 `subjects` or \
                 `match.namespaces`",
            );
        }
        let rules = at.each("rules", &spec.rules);
        let rules =
            rules.flat_map(|(key, at)| overrides::matching_rules(key, catalogue, Reach::Mesh, &at));
        let teams = at.narrowing("authorities", &spec.authorities);
        let subjects = at.narrowing("subjects", &spec.subjects);
        let subjects = subjects
            .iter()
            .map(|(subject, at)| Subject::compile(subject, at));
        Self {
            name: written.name.clone(),
            reason: spec.reason.clone(),
            is_built_in: operator.is_some(),
            values: at
                .narrowing("values", &spec.values)
                .iter()
                .map(|(text, _)| ValueGlob::new(text))
                .collect(),
            parts: parts([&spec.labels, &spec.annotations, &spec.fields], at).0,
            rules: rules.map(|rule| rule.id).collect(),
            objects: spec
                .objects
                .as_ref()
                .map(|it| Matcher::compile(it, &at.key("match")))
                .unwrap_or_default(),
            expires: spec.expires.as_ref().and_then(|text| {
                parse_time(text)
                    .map_err(|why| at.key("expires").error(why))
                    .ok()
            }),
            location: at.key("expires").location(),
            teams: teams
                .iter()
                .filter_map(|(name, at)| roster.team(name, at))
                .collect(),
            subjects: subjects
                .chain(operator.unwrap_or_default().iter().cloned())
                .collect(),
            operations: at
                .narrowing("operations", &spec.operations)
                .iter()
                .map(|(it, _)| **it)
                .collect(),
        }
    }

    pub fn is_for_writer(&self, user: &str, groups: &[&str], teams: &[TeamId]) -> bool {
        (self.teams.is_empty() && self.subjects.is_empty())
            || self.teams.iter().any(|team| teams.contains(team))
            || self
                .subjects
                .iter()
                .any(|subject| subject.matches(user, groups))
    }

    /// Whether it names the team, one of the team's subjects, or no writer.
    pub fn may_be_for(&self, team: TeamId, subjects: &[Subject]) -> bool {
        let is_same = |own: &Subject, other: &Subject| match (own, other) {
            (Subject::User(a), Subject::User(b)) | (Subject::Group(a), Subject::Group(b)) => {
                a.overlap(b).is_some()
            }
            _ => false,
        };
        (self.teams.is_empty() && self.subjects.is_empty())
            || self.teams.contains(&team)
            || self
                .subjects
                .iter()
                .any(|own| subjects.iter().any(|other| is_same(own, other)))
    }

    pub fn is_for_operation(&self, operation: Operation) -> bool {
        self.operations.is_empty() || self.operations.contains(&operation)
    }

    /// The teams that it is kept to. Empty if it is for other writers too.
    pub fn only_teams(&self) -> &[TeamId] {
        if self.subjects.is_empty() {
            &self.teams
        } else {
            &[]
        }
    }

    /// Whether it lifts only some of a rule's findings on an object.
    pub fn is_narrow(&self) -> bool {
        !self.parts.is_empty() || !self.values.is_empty()
    }

    /// Whether it names the place of this value, which may be absent.
    pub fn covers(&self, node: Node<'_>) -> bool {
        self.parts.is_empty() || self.parts.iter().any(|part| pattern::covers(part, node))
    }

    /// Whether it names this label or annotation, on whichever `metadata` that is.
    pub fn covers_mark(&self, node: Node<'_>) -> bool {
        node.exists() && self.parts.iter().any(|part| names_mark(part, node))
    }

    /// Whether it names this value or, of a list or map, each one in it. An absent value is the
    /// empty text.
    pub fn allows(&self, node: Node<'_>, namespace: &str) -> bool {
        if self.values.is_empty() {
            true
        } else if node.children().next().is_some() {
            node.children().all(|child| self.allows(child, namespace))
        } else {
            let text = node.plain().unwrap_or_default();
            // Annotations hold lists with commas, and a `*` must not take in a further entry.
            let is_named = |text: &str| {
                self.values
                    .iter()
                    .any(|value| value.matches(text, namespace))
            };
            let mut lists = self.values.iter().filter(|value| value.has_comma());
            lists.any(|value| value.matches(&text, namespace)) || text.split(',').all(is_named)
        }
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|expires| now >= expires)
    }
}

/// Reads a time, or a date, which means its 00:00 UTC.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    let time = text
        .parse()
        .ok()
        .or_else(|| midnight(text))
        .filter(|time| *time > Timestamp::UNIX_EPOCH);
    time.ok_or_else(|| {
        format!(
            "{} is no date or time. Write 2030-01-31 or 2030-01-31T12:00:00Z.",
            quoted(text)
        )
    })
}

fn midnight(date: &str) -> Option<Timestamp> {
    let date = Date::strptime("%Y-%m-%d", date).ok()?;
    Some(date.to_zoned(TimeZone::UTC).ok()?.timestamp())
}

/// Whether the pattern names one label or annotation, and the path to `node` ends in that.
fn names_mark(part: &Pattern, node: Node<'_>) -> bool {
    let names = pattern::leading_names(part);
    if part.len() != 3 || !matches!(names[..], ["metadata", "labels" | "annotations", _]) {
        return false;
    }
    let steps = node.lineage().zip(part.iter().rev());
    steps.filter(|(it, segment)| segment.matches(*it)).count() == 3
}

pub struct Exceptions {
    pub all: Vec<Exception>,
    by_namespace: ByNamespace,
}

impl Exceptions {
    pub(super) fn new(mut all: Vec<Exception>) -> Self {
        all.sort_by(|a, b| a.name.cmp(&b.name));
        let mut by_namespace = ByNamespace::default();
        all.iter().enumerate().for_each(|(position, exception)| {
            by_namespace.insert(&exception.objects.namespaces, position)
        });
        Self { all, by_namespace }
    }

    /// The Exceptions of the policy's own files.
    pub fn written(&self) -> impl Iterator<Item = &Exception> {
        self.all.iter().filter(|exception| !exception.is_built_in)
    }

    /// The Exceptions that can apply in a namespace.
    pub fn candidates(&self, namespace: Option<&str>) -> impl Iterator<Item = &Exception> {
        self.by_namespace
            .candidates(namespace)
            .filter_map(|position| self.all.get(position))
    }
}
