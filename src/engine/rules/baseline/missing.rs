use crate::baseline::istiod::{REGISTRY_ONLY, VISIBILITY};
use crate::baseline::{Survey, may_call_anywhere};
use crate::engine::prelude::*;
use crate::mesh::DataPlane;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/missing",
        summary: "The platform's baseline is in the cluster.",
        mode: Mode::Enforce,
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` and `demarc doctor` report this, once for each part that is missing.

| Needed | Part |
|---|---|
| Always | In the root namespace, a PeerAuthentication with no selector and mode `STRICT`. |
| Always | There too, a deny-all: an AuthorizationPolicy with no selector that allows nothing, and is no dry run. |
| Unless the whole mesh is in ambient mode | `outboundTrafficPolicy.mode: REGISTRY_ONLY`, in a Sidecar of the root namespace with no selector, or else in Istio's MeshConfig. |
| If a namespace is in ambient mode | A second deny-all, whose target is the GatewayClass `istio-waypoint`. A waypoint ignores the first. |
| If a namespace is in ambient mode | `serviceEntryVisibility.defaultVisibility: NAMESPACE` in the MeshConfig. ztunnel ignores `exportTo`. |
| In each tenant namespace in ambient mode | A NetworkPolicy that limits the egress of all pods, and none that opens every public address unless the tenant is granted that. ztunnel ignores `REGISTRY_ONLY`. |

The other `baseline/*` rules keep tenants from undoing these, and assume that they are there. `demarc baseline`
prints them.
"#,
    check: Check::Audit(|| Box::new(Missing)),
};

struct Missing;

impl Auditor for Missing {
    /// A part that could not be read is not known to be missing.
    fn finish(
        &self,
        cluster: &Cluster<'_>,
        coverage: &Coverage<'_>,
        _: &[Finding],
    ) -> Vec<(ObjectId, String)> {
        let survey = coverage.survey;
        let root = &cluster.policy.root_namespace;
        let parts = [
            (
                survey.strict.contains(root),
                PEER_AUTHENTICATION,
                NO_STRICT_MTLS,
            ),
            (
                survey.denying_all.contains(root),
                AUTHORIZATION_POLICY,
                NO_DENY_ALL,
            ),
            (
                survey.is_all_ambient() || !has_open_egress(survey, root),
                SIDECAR,
                OPEN_EGRESS,
            ),
            (
                !survey.has_ambient() || survey.denying_at_waypoints.contains(root),
                AUTHORIZATION_POLICY,
                OPEN_WAYPOINTS,
            ),
        ];
        let id = ObjectId::new(NAMESPACE, "", root);
        let mut found: Vec<_> = parts
            .into_iter()
            .filter(|(is_there, kind, _)| !is_there && survey.has_read(*kind))
            .map(|(.., what)| (id.clone(), format!("{what} in {root}.")))
            .collect();
        if survey.has_ambient() && survey.lacks(&VISIBILITY) {
            found.push((id, PUBLIC_ENTRIES.to_owned()));
        }
        if survey.has_read(NETWORK_POLICY) {
            found.extend(open_namespaces(cluster.policy, survey));
        }
        found
    }
}

const NO_STRICT_MTLS: &str = "there is no mesh-wide STRICT PeerAuthentication, so workloads \
    accept plain text. Add one with `mtls: {mode: STRICT}`";
const NO_DENY_ALL: &str = "there is no mesh-wide deny-all, so a workload with no policy \
    accepts every caller. Add an AuthorizationPolicy with `spec: {}`";
const OPEN_EGRESS: &str = "egress is not REGISTRY_ONLY, so pods reach any outside host. Set \
     `outboundTrafficPolicy.mode` in the MeshConfig, or in a Sidecar";
const OPEN_WAYPOINTS: &str = "there is no deny-all for waypoints, so a Service behind one accepts \
    every caller. Add an AuthorizationPolicy with no rules, whose target is the GatewayClass \
    istio-waypoint,";
const PUBLIC_ENTRIES: &str = "ztunnel gives each ServiceEntry to every namespace, so one tenant's \
    takes over another's calls. Install istiod with `demarc baseline --output istio-values`.";
const NO_NETWORK_POLICY: &str = "it is in ambient mode and no NetworkPolicy limits its egress, so \
    its pods reach any outside host. Apply the output of `demarc baseline --cluster`.";
const OPEN_NETWORK_POLICY: &str = "it opens every public address to pods in ambient mode, which \
    nothing else holds to their tenant's `egress`. Replace it with the output of `demarc baseline \
    --cluster`.";

/// The tenant namespaces in ambient mode whose egress is open, or the NetworkPolicies that open it.
fn open_namespaces(policy: &Policy, survey: &Survey) -> Vec<(ObjectId, String)> {
    let mut found = Vec::new();
    for (namespace, scope) in survey.plan(policy).scopes {
        if !survey.is_in(namespace, DataPlane::Ambient) {
            continue;
        }
        if !survey.egress.limited.contains(namespace) {
            let id = ObjectId::new(NAMESPACE, "", namespace);
            found.push((id, NO_NETWORK_POLICY.to_owned()));
        } else if !may_call_anywhere(scope.tenant) {
            let open = survey
                .egress
                .open
                .iter()
                .filter(|id| id.namespace == namespace);
            found.extend(open.map(|id| (id.clone(), OPEN_NETWORK_POLICY.to_owned())));
        }
    }
    found
}

/// Whether egress is known to be open. A mesh-wide Sidecar wins over the MeshConfig.
fn has_open_egress(survey: &Survey, root: &str) -> bool {
    let sidecar = survey.default_sidecar(root);
    if let Some(is_registry_only) = sidecar.and_then(|it| it.is_registry_only) {
        return !is_registry_only;
    }
    survey.lacks(&REGISTRY_ONLY)
}
