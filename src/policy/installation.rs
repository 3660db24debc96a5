//! The parameters of rules that say how Istio is installed.

/// A parameter with two values, of which only one is true of an installation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Switch {
    pub rule: &'static str,
    pub name: &'static str,
    /// The value under which the rule refuses more.
    pub strict: &'static str,
    pub lax: &'static str,
}

pub const INGRESS_MODE: Switch = Switch {
    rule: "isolation/host",
    name: "ingressControllerMode",
    strict: "DEFAULT",
    lax: "STRICT",
};

pub const SELECTOR_SCOPE: Switch = Switch {
    rule: "isolation/gateway",
    name: "selectorScope",
    strict: "mesh",
    lax: "namespace",
};

pub const OUTBOUND_MODE: Switch = Switch {
    rule: "baseline/egress",
    name: "meshConfigMode",
    strict: "ALLOW_ANY",
    lax: "REGISTRY_ONLY",
};

pub const CNI: Switch = Switch {
    rule: "baseline/capture",
    name: "cni",
    strict: "absent",
    lax: "installed",
};

pub const PLATFORM: Switch = Switch {
    rule: "baseline/capture",
    name: "platform",
    strict: "openshift",
    lax: "other",
};

pub const SWITCHES: [Switch; 5] = [INGRESS_MODE, SELECTOR_SCOPE, OUTBOUND_MODE, CNI, PLATFORM];
