//! Drafts the settings that say how Istio is installed.

use serde_json::{Value, json};

use super::Draft;
use crate::cluster::{Reader, explain};
use crate::inventory::IstioSettings;
use crate::policy::installation::INGRESS_MODE;
use crate::text::{listed, one_line};

impl Draft {
    pub(super) async fn add_istio(&mut self, reader: &Reader) {
        match IstioSettings::read(reader, &self.root).await {
            Ok(istio) => self.add_settings(istio),
            Err(error) => self.doubt(&format!(
                "Istio's settings were not read, so its defaults are assumed: {}",
                explain(&error)
            )),
        }
    }

    fn add_settings(&mut self, istio: IstioSettings) {
        for (switch, value) in istio.switches {
            self.set(switch.rule, switch.name, json!(value));
        }
        if istio.ingress_classes.iter().any(|class| class != "istio") {
            let classes = json!(istio.ingress_classes);
            self.set(INGRESS_MODE.rule, "ingressClasses", classes);
        }
        if istio.trust_domains.len() > 1 {
            self.doubt(&format!(
                "Istio's revisions have the trust domains {}. Put the one that stays in \
                 `trustDomain`.",
                listed(&istio.trust_domains)
            ));
        }
        self.trust_domain = istio.trust_domains.into_iter().next();
        if !istio.cluster_domains.contains(&self.domain)
            && let Some(domain) = istio.cluster_domains.into_iter().next()
        {
            self.domain = domain;
        }
    }

    fn set(&mut self, rule: &'static str, name: &'static str, value: Value) {
        self.parameters.entry(rule).or_default().insert(name, value);
    }

    fn doubt(&mut self, text: &str) {
        self.doubts.insert(one_line(text).into_owned());
    }
}
