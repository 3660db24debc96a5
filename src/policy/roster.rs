//! Resolves the names of teams.

use std::collections::HashMap;

use super::documents::{Documents, Parsed};
use super::field::Field;
use super::team::TeamId;
use crate::text::{quoted, suggestion};

pub(super) struct Roster<'a> {
    /// Authorities, then tenants: a team's position is its id.
    pub names: Vec<&'a str>,
    ids: HashMap<&'a str, TeamId>,
    authorities: usize,
    is_complete: bool,
}

impl<'a> Roster<'a> {
    pub fn new(documents: &'a Documents<'a>, is_complete: bool) -> Self {
        let teams =
            || document_names(&documents.authorities).chain(document_names(&documents.tenants));
        require_distinct("Authority or Tenant", teams());
        let names: Vec<&str> = teams().map(|(name, _)| name).collect();
        let ids = names
            .iter()
            .enumerate()
            .rev()
            .map(|(index, name)| (*name, TeamId(index)))
            .collect();
        Self {
            names,
            ids,
            authorities: documents.authorities.len(),
            is_complete,
        }
    }

    pub fn team(&self, name: &str, at: &Field<'_>) -> Option<TeamId> {
        self.find(name, at, self.names.len())
    }

    pub fn authority(&self, name: &str, at: &Field<'_>) -> Option<TeamId> {
        self.find(name, at, self.authorities)
    }

    fn find(&self, name: &str, at: &Field<'_>, among: usize) -> Option<TeamId> {
        match self.ids.get(name) {
            Some(id) if id.0 < among => return Some(*id),
            Some(_) => at.error(format!(
                "{} is a Tenant, and only an Authority can stand here",
                quoted(name)
            )),
            None if self.is_complete => {
                let hint = suggestion(name, self.names.iter().take(among).copied());
                at.error(format!("unknown authority {}. {hint}", quoted(name)));
            }
            None => {}
        }
        None
    }
}

pub(super) fn document_names<'a, Spec>(
    documents: &'a [Parsed<'a, Spec>],
) -> impl Iterator<Item = (&'a str, &'a Field<'a>)> {
    documents
        .iter()
        .map(|written| (written.name.as_str(), &written.name_at))
}

pub(super) fn file_and_line(at: &Field<'_>) -> String {
    let location = at.location();
    format!("{}:{}", location.file, location.line)
}

pub(super) fn require_distinct<'a>(
    kind: &str,
    names: impl Iterator<Item = (&'a str, &'a Field<'a>)>,
) {
    let mut seen = HashMap::new();
    for (name, at) in names {
        if let Some(first) = seen.insert(name, at) {
            at.error(format!(
                "another {kind} is called {}, at {}",
                quoted(name),
                file_and_line(first)
            ));
        }
    }
}
