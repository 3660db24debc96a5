//! What the running pods say: which policy they have, and what they cannot read.

use kube::Client;

use super::report::Problems;
use crate::cluster::pods::{self, StatusReply};
use crate::cluster::{Reader, explain};
use crate::policy::Policy;
use crate::text::{listed, one_line};

const CODE: &str = "pods";
const UNASKED: &str = "It asks through the API server. Run it as a user who may list those pods \
    and get pods/proxy, and name the API server in the chart's `networkPolicy.metricsFrom`.";

/// Asks each ready pod for its status. A webhook that is registered by URL has no pods to find.
pub async fn check(client: &Client, policy: &Policy, report: &mut Problems) {
    let reader = Reader::new(client.clone());
    let Ok(namespace) = pods::registered_namespace(&reader).await else {
        return;
    };
    for component in [pods::WEBHOOK, pods::EXPORTER] {
        let all = match pods::ready(&reader, component, &namespace, false).await {
            Ok(all) => all,
            Err(error) => {
                return report.warn(
                    CODE,
                    format!("the pods were not asked: {}", explain(&error)),
                    UNASKED,
                );
            }
        };
        for (pod, reply) in all
            .iter()
            .zip(pods::ask::<StatusReply>(&reader, &all, "/status", None).await)
        {
            match reply {
                Ok(status) => judge(policy, &pod.name, &status, report),
                Err(failure) => report.warn(CODE, failure, UNASKED),
            }
        }
    }
}

fn judge(policy: &Policy, pod: &str, status: &StatusReply, report: &mut Problems) {
    if status.policy != policy.digest {
        let problem = format!(
            "pod {pod} has the policy {}, and this one is {}",
            one_line(&status.policy),
            policy.digest
        );
        let cure = "A change takes a minute or two to reach a pod. If it stays so, the pod's log \
            says why it was not loaded.";
        report.error(CODE, problem, cure);
    }
    let problem = |errors: &[&String]| {
        format!(
            "pod {pod} cannot read all that it needs: {}",
            one_line(&listed(errors))
        )
    };
    let (forbidden, others): (Vec<_>, Vec<_>) = status
        .errors
        .iter()
        .partition(|error| error.contains("is forbidden"));
    if !forbidden.is_empty() {
        let cure = "Generate the chart's values again with `demarc registration --cluster --output \
            helm-values`. They grant what the policy needs. For the exporter to read Istio's \
            ConfigMaps, `exporter.rootNamespace` must name a namespace that exists.";
        report.error(CODE, problem(&forbidden), cure);
    }
    if !others.is_empty() {
        report.warn(
            CODE,
            problem(&others),
            "Just after a start, that passes by itself. If it stays so, read the pod's log.",
        );
    }
}
