use std::collections::HashSet;

use super::departure;
use crate::engine::modes::has_ambient_mode;
use crate::engine::ownership::claims::walk::ClaimConflict;
use crate::engine::prelude::*;
use crate::glob::Glob;
use crate::k8s::names::service_account;
use crate::mesh::waypoint;
use crate::policy::{ZONE_RULE, ZonePart, is_mesh_label};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: ZONE_RULE,
        summary: "Only the platform authority writes the mesh's own configuration.",
        mode: Mode::Enforce,
        ..RuleSpec::MESH
    },
    explanation: r#"
Refuses anyone but the platform authority who writes:

- in a platform namespace: a mesh kind, Deployment, DaemonSet or Service, or the ConfigMap `istio` or `istio-*`;
- in the root namespace: a ConfigMap with the label `gateway.istio.io/defaults-for-class`, which patches every gateway
  of that class;
- anywhere: a platform-only kind, unless that namespace's Tenant lists it under `kinds`, or a loop
  [deletes its own](#zoneunassigned) in a namespace of no zone;
- on a Namespace of either zone: the labels `istio-injection`, `istio.io/rev`, `istio.io/dataplane-mode`,
  `istio.io/use-waypoint*`, `istio.io/ingress-use-waypoint` and `topology.istio.io/network`, except to create a tenant
  Namespace with one of the Mesh's `enrollment` sets, to which it may add `istio.io/ingress-use-waypoint: "true"`;
- the creation or deletion of a platform Namespace.

With `platform.onConflict: restore`, a change to those labels is patched back instead, so that a second loop on a
Namespace need not repeat them.

One such object can switch off mTLS, the deny-all or the egress limit for the whole mesh.

Mesh kinds are all kinds of `*.istio.io` and the Gateway API. Of those, tenants write VirtualService,
DestinationRule, ServiceEntry, AuthorizationPolicy, HTTPRoute, GRPCRoute, TCPRoute, TLSRoute and ReferenceGrant.
Every other one, known today or not, is platform-only. In a mesh with ambient mode, a tenant also writes its own waypoints: Gateways of
class `istio-waypoint` with only `HBONE` listeners and no `addresses`.

In a remote cluster, istiod writes as the root namespace's `istio-reader-service-account`. That account may create and
update the ConfigMaps `istio-ca-root-cert`, `istio-ca-crl` and `istio-namespace-controller-election`.

The zone is a claim of the platform authority. A higher authority's claim takes over what it covers, and what no
claim covers, such as finalizers and status, is free.
"#,
    check: Check::Claim(message),
};

/// Whether the claim is the zone's, and lets this writer through although it is not the platform.
pub fn exempts(review: &Review<'_>, claim: &Claim) -> bool {
    match claim.zone {
        Some(_) if review.identity.role == Role::Autoscaler => true,
        Some(ZonePart::MeshLabels) => is_enrollment(review),
        Some(ZonePart::PlatformOnlyKind) => {
            is_own_waypoint(review)
                || departure::is_pruning(review)
                || departure::is_finalizing(review)
        }
        Some(ZonePart::Installation) => {
            claim.objects.selector.is_empty() && is_remote_istiod(review)
        }
        _ => false,
    }
}

/// Whether a tenant writes a Gateway that is only a waypoint, before the write and after it.
fn is_own_waypoint(review: &Review<'_>) -> bool {
    review.request.kind == GATEWAY
        && matches!(review.zone, Zone::Tenant(team, _) if review.identity.teams.contains(&team.id))
        && has_ambient_mode(review.policy, review.request)
        && review.versions().all(waypoint::is_plain)
}

/// Whether a remote istiod writes one of its own ConfigMaps. Its account is no controller, since
/// its token is kept in another cluster.
fn is_remote_istiod(review: &Review<'_>) -> bool {
    let request = review.request;
    request.kind == CONFIG_MAP
        && request.operation != Operation::Delete
        && [
            "istio-ca-root-cert",
            "istio-ca-crl",
            "istio-namespace-controller-election",
        ]
        .contains(&review.target().name)
        && service_account(request.user().0)
            == Some((
                &review.policy.root_namespace,
                "istio-reader-service-account",
            ))
}

/// One finding says all about an object that is wholly the platform's, so further conflicts with
/// that part are left out.
pub fn is_repeat(conflict: &ClaimConflict<'_>, reported: &mut HashSet<(ZonePart, bool)>) -> bool {
    let Some(part) = conflict.active.claim.zone else {
        return false;
    };
    part != ZonePart::MeshLabels
        && !conflict.is_restored
        && !reported.insert((part, conflict.is_lifted))
}

fn message(review: &Review<'_>, claim: &Claim, _: Verb) -> String {
    let part = claim.zone.unwrap_or(ZonePart::Installation);
    let request = review.request;
    let platform = review.policy.platform();
    let writer = review.writer();
    let what = match part {
        ZonePart::Installation => format!("this {} is in the platform zone", request.kind.name),
        ZonePart::PlatformOnlyKind => format!("{} is a platform-only kind", request.kind),
        ZonePart::MeshLabels => "this label decides how the namespace joins the mesh".to_owned(),
        ZonePart::PlatformNamespace => "this namespace is in the platform zone".to_owned(),
    };
    let advice = match (part, review.zone) {
        _ if request.breaks_glass(review.policy) => {
            "Afterwards, have them commit the change or undo it.".into()
        }
        (ZonePart::PlatformOnlyKind, Zone::Tenant(..)) => {
            "Ask them to make the change, or to list it under this tenant's `kinds`.".into()
        }
        (ZonePart::MeshLabels, Zone::Tenant(..)) if request.operation == Operation::Create => {
            if review.policy.enrollment.is_empty() {
                "Leave it out, and ask them to add it.".into()
            } else {
                format!(
                    "A new namespace takes exactly one of: {}.",
                    review.policy.describe_enrollment()
                )
            }
        }
        (ZonePart::MeshLabels, _) => "Leave it as it is, or ask them to make the change.".into(),
        _ => "Ask them to make the change.".to_owned(),
    };
    let verb = request.operation.into_str().to_lowercase();
    let verb = if part == ZonePart::MeshLabels {
        "write"
    } else {
        &verb
    };
    format!("{what}, so only {platform} may {verb} it, not {writer}. {advice}")
}

/// Whether the write creates a tenant Namespace whose mesh labels are just one `enrollment` set.
fn is_enrollment(review: &Review<'_>) -> bool {
    let namespace = review.new_object().root();

    review.request.operation == Operation::Create
        && matches!(review.zone, Zone::Tenant(..))
        && review
            .policy
            .enrollments(|key| namespace.label(key))
            .any(|set| has_only(namespace, set))
}

/// Whether the Namespace has no mesh label outside the set, but for one that only tightens it.
fn has_only(namespace: Node<'_>, set: &[(String, Glob)]) -> bool {
    let labels = namespace.peek("metadata").peek("labels").children();
    labels
        .filter(|label| !only_tightens(*label))
        .map(Node::key)
        .all(|key| !is_mesh_label(key) || set.iter().any(|(wanted, _)| wanted == key))
}

fn only_tightens(label: Node<'_>) -> bool {
    label.key() == "istio.io/ingress-use-waypoint" && label.peek_text() == Some("true")
}
