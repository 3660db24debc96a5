//! Claims: who owns which part of which objects. The platform zone is compiled into some.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use super::format::{Mode, OnConflict, Operator, Requirement};
use super::matcher::{ByNamespace, Matcher};
use super::settings::Settings;
use super::team::TeamId;
use crate::gitops::{self, Tool};
use crate::glob::Glob;
use crate::k8s::pattern::{self, Pattern, Segment};
use crate::k8s::{Kind, kinds};
use crate::source::Location;

/// The labels that put a namespace in the mesh, or take it out.
pub const MESH_LABELS: [&str; 6] = [
    "istio-injection",
    "istio.io/rev",
    "istio.io/dataplane-mode",
    "istio.io/use-waypoint*",
    "istio.io/ingress-use-waypoint",
    "topology.istio.io/network",
];

/// Beside mesh kinds and Istio's ConfigMaps, these are the platform's in a platform namespace.
pub const PLATFORM_WORKLOADS: [Kind; 3] = [kinds::DEPLOYMENT, kinds::DAEMON_SET, kinds::SERVICE];

/// The names of the ConfigMaps that hold Istio's configuration, as globs.
pub const ISTIO_CONFIG_MAPS: [&str; 2] = ["istio", "istio-*"];

/// A ConfigMap of any name with this label, in the root namespace, patches every gateway of a class.
pub const GATEWAY_DEFAULTS_LABEL: &str = "gateway.istio.io/defaults-for-class";

pub fn is_mesh_label(key: &str) -> bool {
    static GLOBS: LazyLock<[Glob; 6]> = LazyLock::new(|| MESH_LABELS.map(Glob::new));
    GLOBS.iter().any(|glob| glob.matches(key))
}

pub fn is_istio_config_map(name: &str) -> bool {
    static GLOBS: LazyLock<[Glob; 2]> = LazyLock::new(|| ISTIO_CONFIG_MAPS.map(Glob::new));
    GLOBS.iter().any(|glob| glob.matches(name))
}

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
    /// `None` for a Claim document.
    pub zone: Option<ZonePart>,
    pub objects: Matcher,
    pub patterns: Vec<(Effect, Pattern)>,
    pub lifecycle: bool,
    /// What it owns, as written.
    pub summary: String,
    pub restores: bool,
    /// `onCreate: allow`.
    pub first_value_is_free: bool,
    /// `when: held`.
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

    /// One that denies may still restore its tracking marks.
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

    fn of_zone(part: ZonePart, platform: TeamId, objects: Matcher) -> Self {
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

pub struct Claims {
    pub documents: Vec<Claim>,
    pub zone: [Claim; 4],
    /// The one part of the installation that goes by a label.
    pub(super) gateway_defaults: Claim,
    /// Each kind that a document names.
    pub kinds: BTreeSet<String>,
    pub has_held: bool,
    pub(super) has_defaults: bool,
    /// By the name of a kind. Claims that name no kind are under the empty name.
    by_kind: HashMap<String, ByNamespace>,
}

impl Claims {
    pub(super) fn new(
        mut documents: Vec<Claim>,
        platform: TeamId,
        on_conflict: Option<OnConflict>,
    ) -> Self {
        documents.sort_by(|a, b| a.name.cmp(&b.name));
        let mut by_kind: HashMap<String, ByNamespace> = HashMap::new();
        for (position, claim) in documents.iter().enumerate() {
            let kinds = claim.objects.kinds.iter().map(String::as_str);
            for kind in kinds
                .chain(claim.objects.kinds.is_empty().then_some(""))
                .map(Kind::parse)
            {
                by_kind
                    .entry(kind.name.to_owned())
                    .or_default()
                    .insert(claim.objects.namespaces_for(kind), position);
            }
        }
        let parts = [
            ZonePart::Installation,
            ZonePart::PlatformOnlyKind,
            ZonePart::MeshLabels,
            ZonePart::PlatformNamespace,
        ];
        let kinds = documents
            .iter()
            .flat_map(|claim| claim.objects.kinds.clone())
            .collect();
        let zone = parts.map(|part| Claim {
            restores: part == ZonePart::MeshLabels && on_conflict == Some(OnConflict::Restore),
            ..Claim::of_zone(part, platform, Matcher::default())
        });
        let label = Requirement {
            key: GATEWAY_DEFAULTS_LABEL.to_owned(),
            operator: Operator::Exists,
            values: Vec::new(),
        };
        let labelled = Matcher {
            selector: vec![label],
            ..Matcher::default()
        };
        let gateway_defaults = Claim::of_zone(ZonePart::Installation, platform, labelled);
        let has_held = documents.iter().any(|claim| claim.binds_where_held);
        let has_defaults = documents.iter().any(|claim| !claim.defaults.is_empty());
        Self {
            kinds,
            documents,
            zone,
            gateway_defaults,
            has_held,
            has_defaults,
            by_kind,
        }
    }

    /// Gives each claim without a mode of its own that of its rule, from the Mesh's settings.
    pub(super) fn resolve_modes(&mut self, settings: &[Settings]) {
        for claim in self
            .documents
            .iter_mut()
            .chain(&mut self.zone)
            .chain([&mut self.gateway_defaults])
        {
            let (fields, lifecycle) = if claim.zone.is_some() {
                (ZONE_RULE, ZONE_RULE)
            } else {
                (FIELD_RULE, LIFECYCLE_RULE)
            };
            claim.field_mode = claim.own_mode.unwrap_or(mode_of_rule(settings, fields));
            claim.lifecycle_mode = claim.own_mode.unwrap_or(mode_of_rule(settings, lifecycle));
            if let Some(on_secrets) = &mut claim.on_secrets {
                on_secrets.own_mode = claim.own_mode;
                on_secrets.field_mode = claim.field_mode;
                on_secrets.lifecycle_mode = claim.lifecycle_mode;
            }
        }
    }

    /// Every claim that the engine can meet: the zone's, the documents', and their forms for Secrets.
    pub fn all(&self) -> impl Iterator<Item = &Claim> {
        let on_secrets = self
            .documents
            .iter()
            .filter_map(|claim| claim.on_secrets.as_deref());
        self.zone
            .iter()
            .chain([&self.gateway_defaults])
            .chain(&self.documents)
            .chain(on_secrets)
    }

    pub(super) fn candidates(
        &self,
        kind: Kind<'_>,
        namespace: Option<&str>,
    ) -> impl Iterator<Item = usize> {
        let indexes = [kind.name, ""]
            .into_iter()
            .filter_map(|name| self.by_kind.get(name));
        // A Namespace is indexed by its name, which the server may have yet to generate.
        let namespace = if kind == kinds::NAMESPACE {
            namespace.or(Some(""))
        } else {
            namespace
        };
        indexes.flat_map(move |index| index.candidates(namespace))
    }
}

fn mode_of_rule(settings: &[Settings], id: &str) -> Mode {
    settings
        .iter()
        .find(|it| it.rule.id == id)
        .map_or(Mode::Enforce, |it| it.mode)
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
