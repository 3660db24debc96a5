use crate::engine::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/missing",
        summary: "The platform's baseline is in the cluster.",
        mode: Mode::Enforce,
        ..RuleSpec::MESH
    },
    explanation: r#"
Only `demarc audit` reports this, once for each part that is missing from the root namespace:

- a PeerAuthentication with no selector and mode `STRICT`;
- a deny-all: an AuthorizationPolicy with no selector that allows nothing, and is no dry run;
- `outboundTrafficPolicy.mode: REGISTRY_ONLY`, in a Sidecar with no selector or else in Istio's MeshConfig.

The other `baseline/*` rules keep tenants from undoing these, and assume that they are there.
"#,
    check: Check::Audit(|| Box::new(Baseline::default())),
};

#[derive(Default)]
struct Baseline {
    is_strict: bool,
    denies_all: bool,
    /// What a mesh-wide Sidecar says. It wins over the MeshConfig.
    is_registry_only: Option<bool>,
}

impl Auditor for Baseline {
    fn visit(
        &mut self,
        cluster: &Cluster<'_>,
        stored: &StoredObject<'_>,
        _: &[Finding],
    ) -> Option<String> {
        let (id, object) = (&stored.resource.id, stored.resource.root());
        let spec = object.peek("spec");
        let is_set = |keys| spec.at(keys).children().next().is_some();
        let is_narrowed = [
            "selector.matchLabels",
            "workloadSelector.labels",
            "targetRef",
            "targetRefs",
        ]
        .into_iter()
        .any(is_set);
        if id.namespace != cluster.policy.root_namespace || is_narrowed {
            return None;
        }
        let outbound = spec.peek("outboundTrafficPolicy");
        match id.kind() {
            PEER_AUTHENTICATION => self.is_strict |= spec.text_at("mtls.mode") == "STRICT",
            AUTHORIZATION_POLICY if !authorization::is_dry_run(object) => {
                self.denies_all |= match spec.text_at("action") {
                    "" | "ALLOW" => !is_set("rules"),
                    "DENY" => spec
                        .each("rules")
                        .any(|rule| rule.children().next().is_none()),
                    _ => false,
                };
            }
            // An empty policy has the zero value of its mode, which is REGISTRY_ONLY.
            SIDECAR if outbound.exists() => {
                self.is_registry_only = Some(matches!(
                    outbound.peek("mode").peek_text(),
                    None | Some("REGISTRY_ONLY")
                ));
            }
            _ => {}
        }
        None
    }

    fn needs_mesh_configs(&self) -> bool {
        self.is_registry_only.is_none()
    }

    /// A part that could not be read is not known to be missing.
    fn finish(
        &self,
        cluster: &Cluster<'_>,
        coverage: &Coverage<'_>,
        _: &[Finding],
    ) -> Vec<(ObjectId, String)> {
        let limits_egress = self
            .is_registry_only
            .or(coverage.mesh_configs.as_deref().map(are_all_registry_only));
        let parts = [
            (self.is_strict, PEER_AUTHENTICATION, NO_STRICT_MTLS),
            (self.denies_all, AUTHORIZATION_POLICY, NO_DENY_ALL),
            (limits_egress != Some(false), SIDECAR, OPEN_EGRESS),
        ];
        let root = &cluster.policy.root_namespace;
        let missing = parts
            .into_iter()
            .filter(|(is_there, kind, _)| !is_there && (coverage.could_list)(*kind));
        missing
            .map(|(.., what)| {
                (
                    ObjectId::new(NAMESPACE, "", root),
                    format!("{what} in {root}."),
                )
            })
            .collect()
    }
}

const NO_STRICT_MTLS: &str = "there is no mesh-wide STRICT PeerAuthentication, so workloads \
    accept plain text. Add one with `mtls: {mode: STRICT}`";
const NO_DENY_ALL: &str = "there is no mesh-wide deny-all, so a workload with no policy \
    accepts every caller. Add an AuthorizationPolicy with `spec: {}`";
const OPEN_EGRESS: &str = "egress is not REGISTRY_ONLY, so pods reach any outside host. Set \
     `outboundTrafficPolicy.mode` in the MeshConfig, or in a Sidecar";

fn are_all_registry_only(mesh_configs: &[String]) -> bool {
    !mesh_configs.is_empty() && mesh_configs.iter().all(|it| is_registry_only(it))
}

fn is_registry_only(mesh_config: &str) -> bool {
    let config: serde_json::Value = serde_saphyr::from_str(mesh_config).unwrap_or_default();
    config
        .pointer("/outboundTrafficPolicy/mode")
        .is_some_and(|mode| mode == "REGISTRY_ONLY")
}
