//! Claims: who owns which part of which objects. The platform zone is compiled into some.

use super::format::Mode;
use super::matcher::Matcher;
use super::platform_zone::MESH_LABELS;
use super::team::TeamId;
use crate::gitops::{self, Tool};
use crate::glob::Glob;
use crate::k8s::pattern::{self, Pattern, Segment};
use crate::k8s::{Kind, kinds};
use crate::source::Location;

/// The ids of the rules that guard claims.
pub const ZONE_RULE: &str = "zone/platform";
pub const FIELD_RULE: &str = "ownership/field";
pub const LIFECYCLE_RULE: &str = "ownership/lifecycle";

pub(super) const WHOLE: &str = "the whole object and its lifecycle";

/// What a claim says of the values that one of its patterns matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Cover,
    Except,
    /// Covers, whatever is excepted: changing it would be a way out of the claim.
    Pin,
    /// Pins, on mesh kinds only.
    PinOnMesh,
    /// A tracking mark. It goes with the lifecycle, whoever else covers it, and is always restored.
    Track,
    /// Changing it amounts to deleting the object.
    Lifecycle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ZonePart {
    /// Mesh kinds, workloads and Istio's configuration in a platform namespace.
    Installation,
    PlatformOnlyKind,
    MeshLabels,
    PlatformNamespace,
}

/// The two things that a claim can guard. Each has a rule, and so a mode, of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    /// Labels, annotations and other values.
    Fields,
    /// Creation, deletion and `metadata.ownerReferences`.
    Lifecycle,
}

#[derive(Clone)]
pub struct Claim {
    pub name: String,
    pub owner: TeamId,
    /// The part of the platform zone that it guards. A Claim document has none.
    pub zone: Option<ZonePart>,
    pub objects: Matcher,
    pub patterns: Vec<(Effect, Pattern)>,
    pub lifecycle: bool,
    /// What it owns, as written.
    pub summary: String,
    pub restores: bool,
    /// Whether it has `onCreate: allow`.
    pub first_value_is_free: bool,
    /// Whether it has `when: held`.
    pub binds_where_held: bool,
    pub defaults: Vec<ClaimDefault>,
    /// Its `mode` as written. Ask [`Claim::mode`] what holds.
    pub own_mode: Option<Mode>,
    /// Its own mode, or else that of the rule which guards its fields.
    pub field_mode: Mode,
    /// Its own mode, or else that of the rule which guards its lifecycle.
    pub lifecycle_mode: Mode,
    pub location: Option<Location>,
    /// What holds for Secrets instead, if the claim names `stringData` and matches other kinds too.
    pub on_secrets: Option<Box<Claim>>,
}

/// A label or annotation that is written when another team creates the object.
#[derive(Clone, PartialEq)]
pub struct ClaimDefault {
    /// `labels` or `annotations`.
    pub map: &'static str,
    pub key: String,
    pub value: String,
}

impl Claim {
    /// Adds the patterns that follow from its selector and lifecycle.
    pub(super) fn completed(mut self) -> Self {
        let selected = self
            .objects
            .selector
            .iter()
            .map(|requirement| pattern::label(Glob::literal(&requirement.key)));
        self.patterns
            .extend(selected.map(|pattern| (Effect::Pin, pattern)));
        self.patterns.push((
            Effect::PinOnMesh,
            pattern::label(Glob::literal("istio.io/rev")),
        ));
        if self.lifecycle {
            self.patterns
                .extend(marks(|tool| tool.steering_keys).map(|pattern| (Effect::Cover, pattern)));
            self.patterns
                .extend(marks(|tool| tool.tracking_marks).map(|pattern| (Effect::Track, pattern)));
            self.patterns.push((
                Effect::Lifecycle,
                vec![Segment::name("metadata"), Segment::name("ownerReferences")],
            ));
        }
        self
    }

    /// The claim as it holds for objects of this kind.
    pub fn on(&self, kind: Kind<'_>) -> &Self {
        self.on_secrets
            .as_deref()
            .filter(|_| kind == kinds::SECRET)
            .unwrap_or(self)
    }

    pub fn mode(&self, aspect: Aspect) -> Mode {
        match aspect {
            Aspect::Fields => self.field_mode,
            Aspect::Lifecycle => self.lifecycle_mode,
        }
    }

    /// The aspect that describes the claim: its fields, unless it names none.
    pub fn main_aspect(&self) -> Aspect {
        if self.written().next().is_none() {
            Aspect::Lifecycle
        } else {
            Aspect::Fields
        }
    }

    /// Whether it guards nothing, because each of its aspects is off.
    pub fn is_off(&self) -> bool {
        self.field_mode == Mode::Off && (!self.lifecycle || self.lifecycle_mode == Mode::Off)
    }

    pub fn with(&self, wanted: Effect) -> impl Iterator<Item = &Pattern> {
        self.patterns
            .iter()
            .filter(move |(effect, _)| *effect == wanted)
            .map(|(_, pattern)| pattern)
    }

    /// The labels, annotations and fields that it names itself.
    pub fn written(&self) -> impl Iterator<Item = &Pattern> {
        let implied = if self.lifecycle {
            marks(|tool| tool.steering_keys).collect()
        } else {
            Vec::new()
        };
        self.with(Effect::Cover)
            .filter(move |pattern| !implied.contains(pattern))
    }

    /// Whether `/mutate` can patch an object for this claim. One that denies may still restore its
    /// tracking marks.
    pub fn may_patch(&self) -> bool {
        self.restores || self.lifecycle || self.binds_where_held || !self.defaults.is_empty()
    }

    pub fn is_whole(&self) -> bool {
        self.with(Effect::Cover).any(Vec::is_empty)
    }

    /// What it owns of what `other` matches, if anything.
    pub fn part_of(&self, other: &[Segment]) -> Option<Pattern> {
        let is_excepted = |own: &Pattern| {
            self.with(Effect::Except)
                .any(|except| pattern::contains_common(except, own, other))
        };
        let owned = self
            .with(Effect::Cover)
            .filter(|own| !is_excepted(own))
            .chain(self.with(Effect::Pin));
        owned.filter_map(|own| pattern::common(own, other)).next()
    }

    pub fn covers_replicas(&self) -> bool {
        self.part_of(&[Segment::name("spec"), Segment::name("replicas")])
            .is_some()
    }

    pub(super) fn of_zone(part: ZonePart, platform: TeamId, objects: Matcher) -> Self {
        let covers = match part {
            ZonePart::Installation | ZonePart::PlatformOnlyKind => vec![Pattern::new()],
            ZonePart::MeshLabels => MESH_LABELS
                .iter()
                .map(|key| pattern::label(Glob::new(key)))
                .collect(),
            ZonePart::PlatformNamespace => Vec::new(),
        };
        let claim = Self {
            name: ZONE_RULE.to_owned(),
            owner: platform,
            zone: Some(part),
            objects,
            patterns: covers
                .into_iter()
                .map(|pattern| (Effect::Cover, pattern))
                .collect(),
            lifecycle: part != ZonePart::MeshLabels,
            summary: match part {
                ZonePart::Installation | ZonePart::PlatformOnlyKind => WHOLE.to_owned(),
                ZonePart::MeshLabels => format!("labels {}", MESH_LABELS.join(", ")),
                ZonePart::PlatformNamespace => "lifecycle".to_owned(),
            },
            restores: false,
            first_value_is_free: false,
            binds_where_held: false,
            defaults: Vec::new(),
            own_mode: None,
            field_mode: Mode::Enforce,
            lifecycle_mode: Mode::Enforce,
            location: None,
            on_secrets: None,
        };
        claim.completed()
    }
}

/// The keys that `of` picks from each GitOps tool, as labels and as annotations.
fn marks(of: fn(&Tool) -> &'static [&'static str]) -> impl Iterator<Item = Pattern> {
    let keys = gitops::TOOLS.iter().flat_map(move |tool| of(tool));
    keys.flat_map(|key| {
        [
            pattern::label(Glob::new(key)),
            pattern::annotation(Glob::new(key)),
        ]
    })
}
