//! Finds the claims on an object.

use super::claim::{Claim, ZonePart};
use super::compiled::Policy;
use super::format::Mode;
use super::matcher::Matcher;
use super::platform_zone::{PLATFORM_WORKLOADS, is_istio_config_map};
use super::team::Zone;
use crate::k8s::{Kind, ObjectRef, Resource, kinds};

impl Policy {
    /// Whether any claim could apply. It is quick, and may say yes where none does.
    pub fn may_claim(&self, kind: Kind<'_>, namespace: &str) -> bool {
        // Of the zone's claims only that on Istio's ConfigMaps goes by name, and this name is one
        // of theirs.
        let target = ObjectRef::new(kind, namespace, "istio");
        self.zone_claims(target).next().is_some()
            || self
                .claims
                .candidates(kind, target.namespace)
                .next()
                .is_some()
    }

    /// Whether `unclaimed: precedence` holds for this kind.
    pub fn settles(&self, kind: Kind<'_>) -> bool {
        self.settles_unclaimed
            && (kind == kinds::NAMESPACE || self.claims.kinds.contains(&kind.to_string()))
    }

    /// Whether a write can be admitted without a value that it declares.
    pub fn may_overrule(&self) -> bool {
        let mut claims = self.claims.documents.iter().chain(&self.claims.zone);
        self.settles_unclaimed || claims.any(|claim| claim.restores || claim.binds_where_held)
    }

    /// Whether demarc could keep a record of who declares what on such an object. It may say yes
    /// where it does not.
    pub fn may_record(&self, kind: Kind<'_>, namespace: &str) -> bool {
        self.settles(kind) || (self.claims.has_held && self.may_claim(kind, namespace))
    }

    /// Whether a claim could have a default for such an object. It may say yes where none has.
    pub fn may_give_defaults(&self, kind: Kind<'_>, namespace: &str) -> bool {
        self.claims.has_defaults && self.may_claim(kind, namespace)
    }

    /// The claims in force on an object, highest first. `is_selected` says whether a selector holds
    /// for it.
    pub fn claims_in_force(
        &self,
        target: ObjectRef<'_>,
        is_selected: impl Fn(&Matcher) -> bool,
    ) -> Vec<&Claim> {
        let mut positions: Vec<usize> = self
            .claims
            .candidates(target.kind, target.namespace)
            .collect();
        positions.sort_unstable();
        positions.dedup();
        let documents = positions
            .into_iter()
            .filter_map(|position| self.claims.documents.get(position));
        let documents = documents.map(|claim| claim.on(target.kind)).filter(
            |Claim {
                 own_mode, objects, ..
             }| {
                *own_mode != Some(Mode::Off)
                    && objects.names(target)
                    && (objects.selector.is_empty() || is_selected(objects))
            },
        );
        let is_beside_istiod =
            target.kind == kinds::CONFIG_MAP && target.namespace == Some(&self.root_namespace);
        let defaults = Some(&self.claims.gateway_defaults)
            .filter(|it| is_beside_istiod && is_selected(&it.objects));
        let mut claims: Vec<&Claim> = self
            .zone_claims(target)
            .chain(defaults)
            .chain(documents)
            .collect();
        claims.sort_by_key(|claim| (self.team(claim.owner).rank, claim.restores));
        claims
    }

    pub fn claims_on(&self, resource: &Resource<'_>) -> Vec<&Claim> {
        self.claims_in_force(resource.id.target(), |objects| {
            objects.selects(|key| resource.root().label(key))
        })
    }

    /// The kind behind a `scale` subresource. A Scale names only the resource, whose plural can be
    /// irregular.
    pub fn scaled_kind(&self, group: &str, resource: &str) -> Option<Kind<'_>> {
        let claimed = self.claims.kinds.iter().map(|kind| Kind::parse(kind));
        let in_group = kinds::SCALABLE
            .into_iter()
            .chain(claimed)
            .filter(|kind| kind.group == group);

        let regular = in_group.clone().find(|kind| kind.plural() == resource);
        regular.or_else(|| {
            in_group
                .filter(|kind| is_akin(*kind, resource))
                .max_by_key(|kind| shared_start(*kind, resource))
        })
    }

    pub fn zone_claims(&self, target: ObjectRef<'_>) -> impl Iterator<Item = &Claim> + use<'_> {
        let ObjectRef {
            kind,
            namespace,
            name,
        } = target;
        let zone = namespace.map_or(Zone::Unassigned, |namespace| self.zone(namespace));
        let is_istio_config = kind == kinds::CONFIG_MAP && is_istio_config_map(name);
        let parts: &[ZonePart] = match zone {
            Zone::Platform if kind == kinds::NAMESPACE => {
                &[ZonePart::MeshLabels, ZonePart::PlatformNamespace]
            }
            Zone::Tenant(..) if kind == kinds::NAMESPACE => &[ZonePart::MeshLabels],
            Zone::Platform
                if kind.is_mesh() || PLATFORM_WORKLOADS.contains(&kind) || is_istio_config =>
            {
                &[ZonePart::Installation]
            }
            Zone::Tenant(_, tenant) if !tenant.may_write(kind) => &[ZonePart::PlatformOnlyKind],
            Zone::Unassigned if kind.is_platform_only() => &[ZonePart::PlatformOnlyKind],
            _ => &[],
        };
        self.claims
            .zone
            .iter()
            .filter(move |claim| claim.zone.is_some_and(|part| parts.contains(&part)))
    }
}

/// How many letters a kind's name and a resource's start with alike.
fn shared_start(kind: Kind<'_>, resource: &str) -> usize {
    let letters = kind.name.bytes().zip(resource.bytes());
    letters
        .take_while(|(ours, theirs)| ours.eq_ignore_ascii_case(theirs))
        .count()
}

/// Whether the resource could be an irregular plural of the kind, as in index and indices, or redis
/// and redis: all but the last two letters agree.
fn is_akin(kind: Kind<'_>, resource: &str) -> bool {
    !kind.is_known()
        && shared_start(kind, resource) + 2 >= kind.name.len()
        && resource.len() <= kind.name.len() + 3
}
