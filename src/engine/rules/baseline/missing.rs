use crate::baseline::Survey;
use crate::baseline::istiod::REGISTRY_ONLY;
use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/missing",
        summary: "The platform's baseline is in the cluster.",
        mode: Mode::Enforce,
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` and `demarc doctor` report this, once for each part that is missing from the root namespace:

- a PeerAuthentication with no selector and mode `STRICT`;
- a deny-all: an AuthorizationPolicy with no selector that allows nothing, and is no dry run;
- `outboundTrafficPolicy.mode: REGISTRY_ONLY`, in a Sidecar with no selector or else in Istio's MeshConfig.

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
            (!has_open_egress(survey, root), SIDECAR, OPEN_EGRESS),
        ];
        let id = ObjectId::new(NAMESPACE, "", root);
        parts
            .into_iter()
            .filter(|(is_there, kind, _)| !is_there && survey.has_read(*kind))
            .map(|(.., what)| (id.clone(), format!("{what} in {root}.")))
            .collect()
    }
}

const NO_STRICT_MTLS: &str = "there is no mesh-wide STRICT PeerAuthentication, so workloads \
    accept plain text. Add one with `mtls: {mode: STRICT}`";
const NO_DENY_ALL: &str = "there is no mesh-wide deny-all, so a workload with no policy \
    accepts every caller. Add an AuthorizationPolicy with `spec: {}`";
const OPEN_EGRESS: &str = "egress is not REGISTRY_ONLY, so pods reach any outside host. Set \
     `outboundTrafficPolicy.mode` in the MeshConfig, or in a Sidecar";

/// Whether egress is known to be open. A mesh-wide Sidecar wins over the MeshConfig.
fn has_open_egress(survey: &Survey, root: &str) -> bool {
    let sidecar = survey.default_sidecar(root);
    if let Some(is_registry_only) = sidecar.and_then(|it| it.is_registry_only) {
        return !is_registry_only;
    }
    let configs = survey.mesh_configs.as_deref();
    configs.is_some_and(|all| all.is_empty() || !all.iter().all(|it| REGISTRY_ONLY.is_in(it)))
}
