//! What the page needs of objects beyond the map: whom to ask, and the names by which to find them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use crate::analysis::map::{Map, MappedObject};
use crate::analysis::who::spellings;
use crate::k8s::{Kind, kinds};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EntryDetails<'a> {
    /// The API group of its kind.
    group: &'a str,
    ask: Vec<&'a str>,
    is_open: bool,
    labels: &'a BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct KindView<'a> {
    name: &'a str,
    group: &'a str,
    spellings: Vec<String>,
}

impl<'a> EntryDetails<'a> {
    pub fn of(entry: &'a MappedObject) -> Self {
        Self {
            group: entry.id.kind().group,
            ask: entry.whom_to_ask(),
            is_open: entry.is_open(),
            labels: &entry.labels,
        }
    }
}

impl<'a> KindView<'a> {
    /// The kinds that demarc knows, and those of the page's objects and claims.
    pub fn all(map: &Map<'a>) -> Vec<Self> {
        let mut all: BTreeSet<Kind<'a>> = kinds::known().collect();
        all.extend(kinds::FLUX_LOOPS);
        all.insert(kinds::ARGO_APPLICATION);
        all.extend(map.objects.iter().map(|entry| entry.id.kind()));
        for claim in &map.audience.policy.claims.documents {
            if map.audience.sees_claim(claim) {
                all.extend(claim.objects.kinds.iter().map(|kind| Kind::parse(kind)));
            }
        }
        let views = all.into_iter().map(|kind| Self {
            name: kind.name,
            group: kind.group,
            spellings: spellings(kind),
        });
        views.collect()
    }
}

/// For each finding: the team whose write it refuses, or else whom to ask about its field.
pub fn finding_teams<'a>(map: &Map<'a>) -> Vec<Vec<&'a str>> {
    let entries: HashMap<&str, &'a MappedObject> = map
        .objects
        .iter()
        .map(|it| (it.object.as_str(), it))
        .collect();
    let mut all = Vec::new();
    for finding in &map.findings {
        let mut teams = match (finding.writer, entries.get(finding.object.as_str())) {
            (Some(writer), _) => vec![writer],
            (None, Some(entry)) => entry.whom_to_ask_about(&finding.path),
            (None, None) => Vec::new(),
        };
        if teams.is_empty() {
            teams.extend(finding.tenant);
        }
        all.push(teams);
    }
    all
}
