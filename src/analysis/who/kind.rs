//! The kind that a user means by what they typed.

use anyhow::bail;

use crate::k8s::{Kind, kinds};
use crate::policy::Policy;
use crate::text::{listed, quoted, suggestion};

const SHORT_NAMES: [(&str, &str); 30] = [
    ("ns", "Namespace"),
    ("deploy", "Deployment"),
    ("sts", "StatefulSet"),
    ("ds", "DaemonSet"),
    ("svc", "Service"),
    ("cm", "ConfigMap"),
    ("quota", "ResourceQuota"),
    ("netpol", "NetworkPolicy"),
    ("vs", "VirtualService"),
    ("dr", "DestinationRule"),
    ("po", "Pod"),
    ("rs", "ReplicaSet"),
    ("rc", "ReplicationController"),
    ("cj", "CronJob"),
    ("sa", "ServiceAccount"),
    ("ep", "Endpoints"),
    ("ing", "Ingress"),
    ("limits", "LimitRange"),
    ("pv", "PersistentVolume"),
    ("pvc", "PersistentVolumeClaim"),
    ("hpa", "HorizontalPodAutoscaler"),
    ("pdb", "PodDisruptionBudget"),
    ("crd", "CustomResourceDefinition"),
    ("se", "ServiceEntry"),
    ("ap", "AuthorizationPolicy"),
    ("pa", "PeerAuthentication"),
    ("gw", "Gateway.networking.istio.io"),
    ("gtw", "Gateway.gateway.networking.k8s.io"),
    ("ks", "Kustomization.kustomize.toolkit.fluxcd.io"),
    ("hr", "HelmRelease.helm.toolkit.fluxcd.io"),
];

/// The names that stand for a kind, in lower case and without its group.
pub fn spellings(kind: Kind<'_>) -> Vec<String> {
    let mut all = vec![kind.name.to_lowercase(), kind.plural()];
    for (short, long) in SHORT_NAMES {
        if long == kind.name || Kind::parse(long) == kind {
            all.push(short.to_owned());
        }
    }
    all
}

/// Takes a kind in any case, singular or plural, and without its group where that is clear.
pub fn resolve_kind<'a>(
    policy: &'a Policy,
    typed: &'a str,
    warn: fn(&str),
) -> anyhow::Result<Kind<'a>> {
    let wanted = Kind::parse(
        SHORT_NAMES
            .iter()
            .find(|(short, _)| *short == typed)
            .map_or(typed, |(_, long)| long),
    );
    let mut all: Vec<Kind> = policy
        .claims
        .kinds
        .iter()
        .map(|kind| Kind::parse(kind))
        .collect();
    all.extend(kinds::known());
    all.sort_unstable();
    all.dedup();
    let is_named = |kind: &Kind<'_>| spellings(*kind).contains(&wanted.name.to_lowercase());
    let is_in_group = |kind: &Kind<'_>| wanted.group.is_empty() || wanted.group == kind.group;
    let named: Vec<Kind> = all
        .iter()
        .copied()
        .filter(is_named)
        .filter(is_in_group)
        .collect();
    match (
        named.iter().find(|kind| kind.group == wanted.group),
        named.as_slice(),
    ) {
        (Some(kind), _) | (None, [kind]) => Ok(*kind),
        (None, []) if wanted.group.contains('.') => {
            if let Some(namesake) = all.iter().find(|kind| is_named(kind)) {
                warn(&format!(
                    "warning: nothing in the policy names {}. Did you mean `{namesake}`?",
                    quoted(typed)
                ));
            }
            Ok(wanted)
        }
        (None, []) => bail!(
            "unknown kind {}. {}",
            quoted(typed),
            suggestion(typed, all.iter().map(|kind| kind.name))
        ),
        (None, _) => bail!("{} can be any of {}", quoted(typed), listed(named)),
    }
}
