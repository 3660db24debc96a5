//! The record of which loop declares which fields of an object, kept in its annotation
//! `demarc.dev/declared`.
//!
//! `managedFields` cannot tell, since all loops of one tool share a manager. Nor could demarc keep
//! the record there: Flux skips an apply that changes nothing else.
//!
//! ```json
//! [{"team": "shop", "loop": "Kustomization shop/apps", "since": "2026-01-05T09:00:00Z", "fields": {"f:data": {"f:a": {}}}}]
//! ```

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::engine::prelude::*;
use crate::gitops::{self, Loop, flux, helm};
use crate::k8s::FieldSet;
use crate::k8s::managed_fields::Manager;
use crate::policy::{DECLARED, RELEASE, Team, TeamId};

pub const MAX_LENGTH: usize = 64 << 10;
/// Each entry adds to the cost of settling every field.
pub const MAX_ENTRIES: usize = 32;
/// The API server's limit on all the annotations of an object, keys included.
const MAX_ANNOTATIONS: usize = 256 << 10;
/// The room that is left for the stamps, which are written after the record.
const STAMPS_LENGTH: usize = 512;

/// What stands for the team of a loop whose account is of no team, or is not known.
pub const NO_TEAM: &str = "(unknown)";
const HELM: &str = "Helm";

/// What an entry's fields have come from.
#[derive(Clone, PartialEq)]
pub enum Source {
    Loop(ObjectId),
    /// Helm, run by hand or by a pipeline. Nothing says when its release has gone, so it wins no
    /// field.
    Helm,
    /// Some loop of this kind, which may have set values before there was a record.
    Unidentified(Kind<'static>),
    /// The other writes of a team that owns a held claim.
    Hand,
}

impl Source {
    fn parse(text: Option<&str>) -> Self {
        let Some(text) = text else { return Self::Hand };
        let (kind, name) = text.split_once(' ').unwrap_or((text, ""));
        match (
            gitops::loop_kinds().find(|it| it.name == kind),
            name.split_once('/'),
        ) {
            (Some(kind), Some((namespace, name))) => {
                Self::Loop(ObjectId::new(kind, namespace, name))
            }
            (Some(kind), None) => Self::Unidentified(kind),
            (None, _) => Self::Helm,
        }
    }

    fn text(&self) -> Option<String> {
        match self {
            Self::Loop(id) => Some(id.to_string()),
            Self::Helm => Some(HELM.to_owned()),
            Self::Unidentified(kind) => Some(kind.name.to_owned()),
            Self::Hand => None,
        }
    }

    pub fn as_loop(&self) -> Option<&ObjectId> {
        if let Self::Loop(id) = self {
            Some(id)
        } else {
            None
        }
    }

    /// The field manager under which it applies.
    pub fn manager(&self) -> Option<&'static str> {
        match self {
            Self::Loop(id) => gitops::manager_of(id.kind()),
            Self::Unidentified(kind) => gitops::manager_of(*kind),
            Self::Helm => Some(helm::MANAGER),
            Self::Hand => None,
        }
    }

    /// Whether it deletes what has left its chart, whatever marks the object has.
    pub fn is_helm(&self) -> bool {
        *self == Self::Helm
            || self
                .as_loop()
                .is_some_and(|id| id.kind() == FLUX_HELM_RELEASE)
    }
}

/// Where a loop runs. One that the cache lacks has been deleted, was made up for a hand apply, or
/// is in another cluster.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    #[default]
    Here,
    /// It was not in this cluster when it first applied.
    Unsure,
    /// It has applied again, and is still not in this cluster.
    Elsewhere,
}

impl Place {
    fn is_here(&self) -> bool {
        *self == Self::Here
    }
}

/// One entry of the record.
#[derive(Clone)]
pub struct Declaration<'p> {
    pub team: Option<&'p Team>,
    pub source: Source,
    /// When the loop first applied the object.
    pub since: Option<Timestamp>,
    pub place: Place,
    /// The label by which an Application tracks the object, if it has no annotation for that.
    pub label: Option<String>,
    /// `None` where they are not known.
    pub fields: Option<FieldSet>,
}

impl<'p> Declaration<'p> {
    /// An entry of which nothing is known but its source.
    pub fn presumed(source: Source) -> Self {
        Self {
            team: None,
            source,
            since: None,
            place: Place::Here,
            label: None,
            fields: None,
        }
    }

    /// Whether demarc has seen it write. A presumed loop is known only from its marks or its
    /// inventory.
    pub fn has_written(&self) -> bool {
        self.team.is_some() || self.since.is_some()
    }

    pub fn team_id(&self) -> Option<TeamId> {
        self.team.map(|team| team.id)
    }

    /// Whether the object has the tracking marks of this entry's loop.
    pub fn has_marks(&self, policy: &Policy, object: Node<'_>) -> bool {
        let Some(id) = self.source.as_loop() else {
            return false;
        };
        let home = &policy.provenance.argo_namespace;
        let named = match &self.label {
            Some(key) => object
                .label(key)
                .and_then(|value| gitops::argocd::application_named(value, home)),
            None => gitops::marked_loop(object, id.kind(), home),
        };
        named.as_ref() == Some(id)
    }
}

/// One entry as it is written.
#[derive(Serialize, Deserialize)]
struct Written {
    team: String,
    #[serde(rename = "loop", default, skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    since: Option<String>,
    #[serde(default, skip_serializing_if = "Place::is_here")]
    place: Place,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fields: Option<FieldSet>,
}

/// The record's entries, in the order in which they came.
#[derive(Clone, Default)]
pub struct Declarations<'p>(pub Vec<Declaration<'p>>);

/// The annotation's value.
pub struct Text {
    /// `None` if there is nothing to record, or no room for it.
    pub value: Option<String>,
    /// Whether something was left out for lack of room.
    pub is_cut: bool,
}

impl<'p> Declarations<'p> {
    /// The record of a stored object. It is empty if it cannot be read, or was never checked.
    pub fn read(
        policy: &'p Policy,
        kind: Kind<'_>,
        object: Node<'_>,
        managers: &[Manager],
    ) -> Self {
        if !is_checked(object, managers) {
            return Self::default();
        }
        Self::parse(policy, kind, object).completed(policy, kind, object, managers)
    }

    pub fn stored(review: &Review<'p>) -> Self {
        Self::read(
            review.policy,
            review.request.kind,
            review.old_object().root(),
            &review.managers().old,
        )
    }

    /// The record that a write brings, read against the stored object.
    pub fn written(review: &Review<'p>) -> Self {
        let (policy, kind) = (review.policy, review.request.kind);
        let record = Self::parse(policy, kind, review.new_object().root());
        record.completed(
            policy,
            kind,
            review.old_object().root(),
            &review.managers().old,
        )
    }

    fn parse(policy: &'p Policy, kind: Kind<'_>, object: Node<'_>) -> Self {
        let mut entries = Vec::new();
        for written in written_entries(object).unwrap_or_default() {
            entries.push(Declaration {
                team: policy.team_named(&written.team),
                source: Source::parse(written.source.as_deref()),
                since: written.since.and_then(|text| text.parse().ok()),
                place: written.place,
                label: written.label,
                fields: written.fields.map(|fields| as_stored(kind, fields)),
            });
        }
        Self(entries)
    }

    /// Fills in the fields of a lone loop from `managedFields`. Those are its own only while the
    /// marks are: another loop that applies while demarc is down replaces both.
    fn completed(
        mut self,
        policy: &Policy,
        kind: Kind<'_>,
        object: Node<'_>,
        managers: &[Manager],
    ) -> Self {
        if let [lone] = self.0.as_mut_slice()
            && lone.fields.is_none()
            && lone.has_marks(policy, object)
        {
            let applier = managers
                .iter()
                .find(|it| it.is_applier() && Some(&*it.manager) == lone.source.manager());
            lone.fields = Some(recordable(
                policy,
                kind,
                applier.map(Manager::fields).unwrap_or_default(),
            ));
        }
        self
    }

    /// Adds an entry. In a full record it replaces the oldest entry of the team that has the most.
    pub fn admit(&mut self, entry: Declaration<'p>) {
        if self.0.len() >= MAX_ENTRIES {
            let share = |position: &usize| {
                let team = self.0.get(*position).map(Declaration::team_id);
                self.0
                    .iter()
                    .filter(|it| Some(it.team_id()) == team)
                    .count()
            };
            if let Some(position) = (0..self.0.len()).rev().max_by_key(share) {
                self.0.remove(position);
            }
        }
        self.0.push(entry);
    }

    pub fn of_loop(&self, id: &ObjectId) -> Option<&Declaration<'p>> {
        self.0.iter().find(|it| it.source.as_loop() == Some(id))
    }

    /// The team and the fields of each loop of which both are known.
    pub fn by_team(&self) -> impl Iterator<Item = (&'p Team, &FieldSet)> {
        let loops = self.0.iter().filter(|it| it.source.as_loop().is_some());
        loops.filter_map(|it| it.team.zip(it.fields.as_ref()))
    }

    /// The team of a loop. An Application does not name its account, so only the record knows its
    /// team.
    pub fn team_of(&self, policy: &Policy, one: &Loop) -> Option<TeamId> {
        let entry = self
            .0
            .iter()
            .find(|it| it.source.text().as_ref() == Some(&one.label));
        policy
            .team_of_loop(one)
            .or(entry.and_then(Declaration::team_id))
    }

    /// The annotation's value, within `room` bytes. The largest sets of fields are the first to be
    /// left out.
    pub fn text(&self, room: usize) -> Text {
        let mut entries: Vec<Written> = self.0.iter().map(Written::of).collect();
        if entries.is_empty() {
            return Text {
                value: None,
                is_cut: false,
            };
        }
        let whole = json(&entries);
        if whole.len() <= room {
            return Text {
                value: Some(whole),
                is_cut: false,
            };
        }
        let mut excess = whole.len() - room;
        let mut by_size: Vec<(usize, &mut Written)> = Vec::new();
        for entry in &mut entries {
            by_size.push((
                entry.fields.as_ref().map_or(0, |fields| json(fields).len()),
                entry,
            ));
        }
        by_size.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
        for (size, entry) in by_size {
            if excess > 0 {
                entry.fields = None;
                excess = excess.saturating_sub(size);
            }
        }
        Text {
            value: Some(json(&entries)).filter(|text| text.len() <= room),
            is_cut: true,
        }
    }
}

impl Written {
    fn of(entry: &Declaration<'_>) -> Self {
        Self {
            team: entry.team.map_or(NO_TEAM, |team| &team.name).to_owned(),
            source: entry.source.text(),
            since: entry.since.map(|time| format!("{time:.0}")),
            place: entry.place,
            label: entry.label.clone(),
            fields: entry.fields.clone(),
        }
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn written_entries(object: Node<'_>) -> Option<Vec<Written>> {
    let text = object
        .annotation(DECLARED)
        .peek_text()
        .filter(|text| text.len() <= MAX_LENGTH)?;
    serde_json::from_str(text).ok()
}

/// Whether the stored object has a record that counts, be it an empty one.
pub fn exists(review: &Review<'_>) -> bool {
    let old = review.old_object().root();
    is_checked(old, &review.managers().old) && written_entries(old).is_some()
}

/// Whether the stored record names any field itself, and does not leave all to `managedFields`.
pub fn spells_out_fields(review: &Review<'_>) -> bool {
    let entries = written_entries(review.old_object().root()).unwrap_or_default();
    entries.iter().any(|entry| {
        entry
            .fields
            .as_ref()
            .is_some_and(|fields| !fields.is_empty())
    })
}

/// How many bytes the record may take. A restore can bring any stored annotation back, so those
/// count too.
pub fn room(review: &Review<'_>) -> usize {
    let mut lengths: HashMap<&str, usize> = HashMap::new();
    for annotation in review
        .versions()
        .flat_map(|object| object.at("metadata.annotations").children())
    {
        let length = lengths.entry(annotation.key()).or_default();
        *length = annotation.peek_text().map_or(0, str::len).max(*length);
    }
    lengths.insert(DECLARED, STAMPS_LENGTH);
    let taken: usize = lengths.iter().map(|(key, length)| key.len() + length).sum();
    MAX_ANNOTATIONS.saturating_sub(taken).min(MAX_LENGTH)
}

pub fn path() -> Path {
    Path::of(&["metadata", "annotations", DECLARED])
}

/// The edit that gives the new object this record, unless it has it.
pub fn edit(review: &Review<'_>, text: Option<String>) -> Option<(Path, Edit)> {
    if review.new_object().root().annotation(DECLARED).plain() == text {
        return None;
    }
    Some((path(), text.map_or(Edit::Remove, Edit::set)))
}

/// A manager's fields, without those that no team can keep for itself.
pub fn recordable(policy: &Policy, kind: Kind<'_>, fields: FieldSet) -> FieldSet {
    as_stored(kind, fields).without(&|keys| {
        policy.is_free(kind, keys)
            || gitops::is_tracking_mark(keys)
            || matches!(
                keys,
                ["metadata", "ownerReferences"] | ["metadata", "annotations", RELEASE]
            )
    })
}

/// The API server credits a Secret's `stringData` to its manager under that name, and stores it
/// under `data`.
fn as_stored(kind: Kind<'_>, fields: FieldSet) -> FieldSet {
    if kind == SECRET {
        fields.renamed("stringData", "data")
    } else {
        fields
    }
}

/// Whether the stored record names one loop and no more: a Kustomization of this cluster and of the
/// writer's team, whose marks the object has, and whose fields are those in `managedFields`.
pub fn has_only_writer(review: &Review<'_>) -> bool {
    let (policy, object) = (review.policy, review.old_object().root());
    let record = Declarations::parse(policy, review.request.kind, object);
    let [lone] = record.0.as_slice() else {
        return false;
    };
    lone.source.manager() == Some(flux::MANAGER)
        && lone.place == Place::Here
        && lone.fields.is_none()
        && lone.has_marks(policy, object)
        && lone
            .team_id()
            .is_some_and(|team| review.identity.teams.contains(&team))
}

/// Whether demarc has checked the object's record. A controller may copy annotations into what it
/// generates, so a record there counts only once a loop applies the object.
pub fn is_checked(object: Node<'_>, managers: &[Manager]) -> bool {
    !gitops::is_generated(object)
        || managers
            .iter()
            .any(|it| gitops::is_loops_manager(&it.manager))
}
