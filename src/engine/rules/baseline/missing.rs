use crate::engine::rules::prelude::*;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/missing",
        summary: "The platform's baseline is in the cluster.",
        mode: Mode::Enforce,
        reach: Reach::Mesh,
        kinds: &[],
        parameters: &[],
    },
    explanation: r#"
Only `demarc audit` reports this, once for each part that is missing from the root namespace:

- a PeerAuthentication with no selector and mode `STRICT`;
- a deny-all: an AuthorizationPolicy with no selector that allows nothing, and is no dry run;
- `outboundTrafficPolicy.mode: REGISTRY_ONLY`, in a Sidecar with no selector or else in Istio's MeshConfig.

The other `baseline/*` rules keep tenants from undoing these, and assume that they are there.
"#,
    check: Check::Engine,
};
