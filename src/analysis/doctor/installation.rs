//! Whether Istio and Flux are installed as the policy says.

use std::collections::BTreeSet;

use kube::Client;
use serde_json::json;

use super::report::Problems;
use crate::cluster::Reader;
use crate::glob::Glob;
use crate::inventory::{Installed, IstioSettings};
use crate::k8s::kinds::FLUX_LOOPS;
use crate::policy::installation::INGRESS_MODE;
use crate::policy::{Policy, Settings, Zone};
use crate::text::listed;

const CODE: &str = "installation";

pub async fn check(client: &Client, policy: &Policy, report: &mut Problems) {
    let reader = Reader::new(client.clone());
    match IstioSettings::read(&reader, &policy.root_namespace).await {
        Ok(istio) => check_istio(policy, &istio, report),
        Err(error) => report.unread(CODE, "Istio's settings", &error),
    }
    match Installed::read_deployments(&reader).await {
        Ok(installed) => check_flux(policy, &installed, report),
        Err(error) => report.unread(CODE, "Flux's settings", &error),
    }
}

fn check_istio(policy: &Policy, istio: &IstioSettings, report: &mut Problems) {
    let domains = [
        ("trustDomain", &policy.trust_domain, &istio.trust_domains),
        (
            "clusterDomain",
            &policy.cluster_domain,
            &istio.cluster_domains,
        ),
    ];
    for (key, ours, installed) in domains {
        if !installed.is_empty() && !installed.contains(ours) {
            let problem = format!(
                "the policy's {key} is {ours}, and Istio's is {}",
                listed(installed)
            );
            report.error(
                CODE,
                problem,
                &format!("Set `{key}` in the Mesh to Istio's."),
            );
        }
    }
    // A problem is reported once, so a Tenant adds one only where it differs from the Mesh.
    let of_tenants = policy
        .teams()
        .iter()
        .filter_map(|team| team.tenant.as_ref()?.settings.as_ref());
    let of_mesh = policy.settings(Zone::Platform);
    for settings in of_mesh.iter().chain(of_tenants.flatten()) {
        check_switches(settings, istio, report);
        if settings.rule.id == INGRESS_MODE.rule {
            check_classes(settings, &istio.ingress_classes, report);
        }
    }
}

fn check_switches(settings: &Settings, istio: &IstioSettings, report: &mut Problems) {
    let rule = settings.rule.id;
    for (switch, installed) in istio.switches.iter().filter(|(it, _)| it.rule == rule) {
        let name = switch.name;
        let Some(ours) = settings.word(name).filter(|ours| ours != installed) else {
            continue;
        };
        let difference = format!("{rule} has {name}: {ours}, and the cluster has {installed}");
        let cure = format!(
            "If Istio is meant to be so, write `{rule}: {{{name}: {installed}}}` under `rules`, in \
             the Mesh and in each Tenant that sets it. Otherwise put Istio's setting back."
        );
        if ours == switch.lax {
            let problem = format!("{difference}, so the rule admits what does harm here");
            report.error(CODE, problem, &cure);
        } else {
            let problem = format!("{difference}, so the rule refuses what is harmless here");
            report.warn(CODE, problem, &cure);
        }
    }
}

fn check_classes(settings: &Settings, served: &BTreeSet<String>, report: &mut Problems) {
    let read = settings.globs("ingressClasses");
    let unread = served
        .iter()
        .filter(|class| !read.iter().any(|glob| glob.contains(&Glob::new(class))));
    let unread = Vec::from_iter(unread);
    if !unread.is_empty() {
        let rule = settings.rule.id;
        let problem = format!(
            "Istio serves Ingresses of the classes {}, which {rule} does not read",
            json!(unread)
        );
        let cure = format!(
            "Write `{rule}: {{ingressClasses: {}}}` under `rules`.",
            json!(served)
        );
        report.error(CODE, problem, &cure);
    }
}

/// Compares `provenance.fluxAccount` with each controller's `--default-service-account`.
fn check_flux(policy: &Policy, installed: &Installed, report: &mut Problems) {
    let provenance = &policy.provenance;
    let expected = provenance
        .flux_namespace
        .is_none()
        .then_some(&provenance.flux_account);
    for kind in FLUX_LOOPS {
        let Some(controller) = installed.flux(kind) else {
            continue;
        };
        let applies = format!("Flux applies a {} with no account as", kind.name);
        match (expected, &controller.default_account) {
            (Some(expected), None) => report.error(
                CODE,
                format!("{applies} its own controller, although the policy says {expected}"),
                &format!(
                    "Start that controller with --default-service-account={expected}, or remove \
                     `provenance.fluxAccount` from the Mesh."
                ),
            ),
            (_, Some(found)) if expected != Some(found) => report.warn(
                CODE,
                format!(
                    "{applies} the account {found} of its namespace, which the policy does not say"
                ),
                &format!(
                    "Once both of Flux's controllers have that flag, write `provenance: \
                     {{fluxAccount: {found}}}` in the Mesh."
                ),
            ),
            _ => {}
        }
    }
}
