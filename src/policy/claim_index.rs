//! All of a policy's claims, indexed by kind and namespace.

use std::collections::{BTreeSet, HashMap};

use super::claim::{Claim, FIELD_RULE, LIFECYCLE_RULE, ZONE_RULE, ZonePart};
use super::format::{Mode, OnConflict, Operator, Requirement};
use super::matcher::{ByNamespace, Matcher};
use super::platform_zone::GATEWAY_DEFAULTS_LABEL;
use super::settings::Settings;
use super::team::TeamId;
use crate::k8s::{Kind, kinds};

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
    pub(super) fn resolve_modes(&mut self, settings: &[Settings], ceiling: Mode) {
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
            let own: Option<Mode> = claim.own_mode.map(|mode| mode.min(ceiling));
            claim.field_mode = own.unwrap_or(mode_of_rule(settings, fields));
            claim.lifecycle_mode = own.unwrap_or(mode_of_rule(settings, lifecycle));
            if let Some(on_secrets) = &mut claim.on_secrets {
                on_secrets.own_mode = claim.own_mode;
                on_secrets.field_mode = claim.field_mode;
                on_secrets.lifecycle_mode = claim.lifecycle_mode;
            }
        }
    }

    /// Every claim that the engine can meet: the zone's, the documents', and their forms for
    /// Secrets.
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
