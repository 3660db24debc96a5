//! Which objects a claim can reach, the platform zone's claims included. In doubt it reaches them.

use super::claim::{Claim, ZonePart};
use super::compiled::Policy;
use super::matcher::{Matcher, overlap};
use super::platform_zone::{ISTIO_CONFIG_MAPS, PLATFORM_WORKLOADS};
use crate::glob::Glob;
use crate::k8s::{Kind, kinds};

impl Policy {
    /// Whether the claim can be in force on a write to one of these objects.
    pub fn may_reach(&self, claim: &Claim, objects: &Matcher) -> bool {
        if claim.zone.is_none() {
            return claim.objects.may_meet(objects);
        }
        if objects.kinds.is_empty() {
            let one_of_each = [kinds::NAMESPACE, kinds::CONFIG_MAP, kinds::SIDECAR];
            return one_of_each
                .into_iter()
                .any(|kind| self.zone_may_reach(claim, kind, objects));
        }
        objects
            .kinds
            .iter()
            .any(|kind| self.zone_may_reach(claim, Kind::parse(kind), objects))
    }

    /// Whether two claims, of which at most one is the zone's, can be in force on one write.
    pub fn may_meet(&self, a: &Claim, b: &Claim) -> bool {
        match (a.zone, b.zone) {
            (Some(_), Some(_)) => false,
            (Some(_), None) => self.may_reach(a, &b.objects),
            (None, _) => self.may_reach(b, &a.objects),
        }
    }

    fn zone_may_reach(&self, claim: &Claim, kind: Kind<'_>, objects: &Matcher) -> bool {
        let namespaces = objects.namespaces_for(kind);
        let is_in_platform = overlap(namespaces, &self.platform_namespaces);
        match claim.zone {
            Some(ZonePart::Installation) if !claim.objects.selector.is_empty() => {
                kind == kinds::CONFIG_MAP
                    && overlap(namespaces, &[Glob::literal(&self.root_namespace)])
            }
            Some(ZonePart::Installation) if kind == kinds::CONFIG_MAP => {
                is_in_platform && overlap(&objects.names, &ISTIO_CONFIG_MAPS.map(Glob::new))
            }
            Some(ZonePart::Installation) => {
                is_in_platform && (kind.is_mesh() || PLATFORM_WORKLOADS.contains(&kind))
            }
            Some(ZonePart::PlatformOnlyKind) => kind.is_platform_only(),
            Some(ZonePart::MeshLabels) => kind == kinds::NAMESPACE,
            Some(ZonePart::PlatformNamespace) => kind == kinds::NAMESPACE && is_in_platform,
            None => false,
        }
    }
}
