//! Exceptions: rules lifted for some writers, objects and operations, for some time.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::documents::Parsed;
use super::field::Field;
use super::format::{self, Operation};
use super::identity::Subject;
use super::matcher::{ByNamespace, Matcher};
use super::roster::Roster;
use super::settings::{self, Reach, RuleSpec};
use super::team::TeamId;
use crate::source::Location;
use crate::text::quoted;

pub struct Exception {
    pub name: String,
    pub rules: Vec<&'static str>,
    pub objects: Matcher,
    pub expires: Option<Timestamp>,
    pub location: Location,
    teams: Vec<TeamId>,
    subjects: Vec<Subject>,
    operations: Vec<Operation>,
}

impl Exception {
    fn compile(written: &Parsed<'_, format::Exception>, roster: &Roster<'_>, catalogue: &[&'static RuleSpec]) -> Self {
        let Parsed { spec, at, .. } = written;
        at.key("reason").non_blank(&spec.reason);
        if spec.rules.is_empty() {
            at.key("rules").error("`rules` is empty, so this lifts nothing");
        }
        let has_namespaces = spec.objects.as_ref().is_some_and(|objects| objects.namespaces.is_some());
        if spec.authorities.is_none() && spec.subjects.is_none() && !has_namespaces {
            at.error(
                "any writer can choose a name or label, so an Exception needs `authorities`, `subjects` or \
                 `match.namespaces`",
            );
        }
        let rules = at.each("rules", &spec.rules);
        let rules = rules.flat_map(|(key, at)| settings::matching_rules(key, catalogue, Reach::Mesh, &at));
        let (teams, subjects) =
            (at.narrowing("authorities", &spec.authorities), at.narrowing("subjects", &spec.subjects));
        Self {
            name: written.name.clone(),
            rules: rules.map(|rule| rule.id).collect(),
            objects: spec.objects.as_ref().map(|it| Matcher::compile(it, &at.key("match"))).unwrap_or_default(),
            expires: spec.expires.as_ref().and_then(|text| expiry(text, &at.key("expires"))),
            location: at.key("expires").location(),
            teams: teams.iter().filter_map(|(name, at)| roster.team(name, at)).collect(),
            subjects: subjects.iter().map(|(subject, at)| Subject::compile(subject, at)).collect(),
            operations: at.narrowing("operations", &spec.operations).iter().map(|(it, _)| **it).collect(),
        }
    }

    pub fn is_for_writer(&self, user: &str, groups: &[&str], teams: &[TeamId]) -> bool {
        (self.teams.is_empty() && self.subjects.is_empty())
            || self.teams.iter().any(|team| teams.contains(team))
            || self.subjects.iter().any(|subject| subject.matches(user, groups))
    }

    pub fn is_for_operation(&self, operation: Operation) -> bool {
        self.operations.is_empty() || self.operations.contains(&operation)
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|expires| now >= expires)
    }
}

fn expiry(text: &str, at: &Field<'_>) -> Option<Timestamp> {
    let midnight = || Date::strptime("%Y-%m-%d", text).ok()?.to_zoned(TimeZone::UTC).ok().map(|time| time.timestamp());
    let expiry = text.parse().ok().or_else(midnight).filter(|time| *time > Timestamp::UNIX_EPOCH);
    if expiry.is_none() {
        at.error(format!("{} is no date or time. Write 2030-01-31 or 2030-01-31T12:00:00Z.", quoted(text)));
    }
    expiry
}

pub struct Exceptions {
    pub all: Vec<Exception>,
    by_namespace: ByNamespace,
}

impl Exceptions {
    pub(super) fn compile(
        written: &[Parsed<'_, format::Exception>],
        roster: &Roster<'_>,
        catalogue: &[&'static RuleSpec],
    ) -> Self {
        let mut all: Vec<Exception> = written.iter().map(|one| Exception::compile(one, roster, catalogue)).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        let mut by_namespace = ByNamespace::default();
        all.iter()
            .enumerate()
            .for_each(|(position, exception)| by_namespace.insert(&exception.objects.namespaces, position));
        Self { all, by_namespace }
    }

    /// Those that can apply in a namespace.
    pub fn candidates(&self, namespace: Option<&str>) -> impl Iterator<Item = &Exception> {
        self.by_namespace.candidates(namespace).filter_map(|position| self.all.get(position))
    }
}
