//! Spares an operator's writes of the kinds that it generates. Certificates must be renewed, and
//! load balancers must follow their pods, while demarc is down.

use crate::cluster::registration::conditions::is_any_of;
use crate::k8s::Kind;
use crate::policy::Policy;

/// Calls `add` with each generated kind, and CEL that is false for a write by its operator.
pub fn register(policy: &Policy, mut add: impl FnMut(Kind<'_>, &str)) {
    for integration in &policy.integrations.0 {
        let is_another = format!("!{}", is_any_of(&Vec::from_iter(&integration.subjects)));
        for kind in integration.generated_kinds() {
            add(kind, &is_another);
        }
    }
}
