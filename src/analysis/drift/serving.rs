//! The proxies of ambient mode that serve the namespaces of `--only` from outside them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use kube::api::ListParams;

use super::scope::NamespaceFilter;
use crate::cluster::{self, Reader, Served};
use crate::k8s::{Resource, kinds};
use crate::mesh::waypoint;

type Namespaces = BTreeSet<String>;

/// By `pod.namespace`, the namespaces that a ztunnel or a waypoint serves.
pub type Serving = HashMap<String, Namespaces>;

/// What the namespaces in scope are served by, and the pods that could be that.
#[derive(Default)]
pub struct Servers {
    /// The namespaces that have a pod which ztunnel captures.
    captured: Namespaces,
    /// By the namespace and name of a waypoint: the namespaces that name it.
    users: BTreeMap<(String, String), Namespaces>,
    /// The `pod.namespace` of each gateway's or waypoint's pod, with its Gateway.
    of_gateways: Vec<(String, (String, String))>,
}

impl Servers {
    /// Takes the metadata of a pod of any namespace.
    pub fn add_pod(&mut self, scope: &NamespaceFilter, pod: &Resource<'_>) {
        let namespace = &pod.id.namespace;
        if let Some(gateway) = pod.root().label(waypoint::GATEWAY_NAME_LABEL) {
            let gateway = (namespace.clone(), gateway.to_owned());
            self.of_gateways.push((proxy_name(pod), gateway));
        }
        if scope.has(namespace) && is_captured(pod) {
            self.captured.insert(namespace.clone());
        }
        self.add_user(scope, pod);
    }

    fn add_user(&mut self, scope: &NamespaceFilter, user: &Resource<'_>) {
        let namespace = &user.id.namespace;
        if scope.has(namespace) {
            for used in waypoint::named(user.root(), namespace) {
                let waypoint = (used.namespace.to_owned(), used.name.to_owned());
                self.users
                    .entry(waypoint)
                    .or_default()
                    .insert(namespace.clone());
            }
        }
    }

    /// Finds the waypoints that the scope names, and the ztunnels on the nodes of its pods.
    pub async fn find(
        mut self,
        reader: &Reader,
        scope: &NamespaceFilter,
    ) -> anyhow::Result<Serving> {
        if scope.0.is_empty() || self.captured.is_empty() {
            return Ok(Serving::new());
        }
        for kind in [kinds::NAMESPACE, kinds::SERVICE, kinds::SERVICE_ENTRY] {
            if let Some(served) = reader.find(kind).await? {
                let labelled = ListParams::default().labels(waypoint::USE_LABEL);
                reader
                    .list(&served, labelled, true, |it| self.add_user(scope, &it))
                    .await?;
            }
        }
        let mut serving = self.ztunnels(reader).await?;
        for (pod, gateway) in self.of_gateways {
            serving.extend(self.users.get(&gateway).map(|users| (pod, users.clone())));
        }
        Ok(serving)
    }

    async fn ztunnels(&self, reader: &Reader) -> anyhow::Result<Serving> {
        let pods = Served::core(kinds::POD);
        let node = |pod: &Resource<'_>| pod.root().text_at("spec.nodeName").to_owned();
        let mut on_node: HashMap<String, Namespaces> = HashMap::new();
        for namespace in &self.captured {
            let fields = format!(
                "{},metadata.namespace={namespace}",
                cluster::UNFINISHED_PODS
            );
            let add = |pod: Resource<'_>| {
                if is_captured(&pod) {
                    on_node
                        .entry(node(&pod))
                        .or_default()
                        .insert(namespace.clone());
                }
            };
            reader
                .list(&pods, ListParams::default().fields(&fields), false, add)
                .await?;
        }
        let mut serving = Serving::new();
        let add = |pod: Resource<'_>| {
            serving.extend(
                on_node
                    .get(&node(&pod))
                    .map(|served| (proxy_name(&pod), served.clone())),
            );
        };
        reader
            .list(
                &pods,
                ListParams::default().labels("app=ztunnel"),
                false,
                add,
            )
            .await?;
        Ok(serving)
    }
}

/// The name by which istiod knows a pod's proxy.
pub fn proxy_name(pod: &Resource<'_>) -> String {
    format!("{}.{}", pod.id.name, pod.id.namespace)
}

/// Istio's CNI marks each pod that it has handed to ztunnel.
fn is_captured(pod: &Resource<'_>) -> bool {
    pod.root()
        .annotation("ambient.istio.io/redirection")
        .peek_text()
        == Some("enabled")
}
