//! The user that each loop writes as, also where the loop names none.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;

use super::installed::Installed;
use crate::cluster::Reader;
use crate::cluster::argo_projects::{self, SETTINGS, Settings};
use crate::gitops::Loops;
use crate::k8s::names::account_user;
use crate::k8s::{ObjectId, Resource, kinds};
use crate::policy::provenance::Provenance;
use crate::text::non_empty;

#[derive(Default)]
pub struct LoopUsers {
    /// Each loop's user, by the loop's label. A loop whose user cannot be told is missing.
    pub by_loop: HashMap<String, String>,
    /// Where Argo CD runs, if it has an Application.
    pub argo_namespace: Option<String>,
}

impl LoopUsers {
    /// Works out each loop's user. What runs in the cluster counts before what the policy says of
    /// it.
    pub async fn read(
        reader: &Reader,
        loops: &Loops,
        installed: &Installed,
        provenance: &Provenance,
    ) -> Self {
        let mut users = Self::default();
        for one in &loops.all {
            let of_flux = one
                .running
                .as_ref()
                .filter(|running| running.id.kind() != kinds::ARGO_APPLICATION);
            let user = one
                .account
                .clone()
                .or_else(|| Some(flux_user(&of_flux?.id, installed, provenance)));
            users
                .by_loop
                .extend(user.map(|user| (one.label.clone(), user)));
        }
        _ = users.read_argo(reader, &provenance.argo_namespace).await;
        users
    }

    async fn read_argo(&mut self, reader: &Reader, usual_home: &str) -> anyhow::Result<()> {
        let mut applications = Vec::new();
        let mut projects = HashMap::new();
        reader
            .each(kinds::ARGO_APPLICATION, |it| {
                applications.push(it.json.to_owned())
            })
            .await?;
        if !applications.is_empty() {
            reader
                .each(kinds::ARGO_PROJECT, |it| {
                    drop(projects.insert(it.id.clone(), it.json.to_owned()))
                })
                .await?;
        }
        let mut settings: HashMap<String, Settings> = HashMap::new();
        for json in &applications {
            let application = Resource::stored(kinds::ARGO_APPLICATION, json);
            let object = application.root();
            let home =
                non_empty(object.text_at("status.controllerNamespace")).unwrap_or(usual_home);
            if !settings.contains_key(home) {
                let all = Api::<ConfigMap>::namespaced(reader.client.clone(), home);
                let data = all.get_opt(SETTINGS).await?.and_then(|map| map.data);
                settings.insert(home.to_owned(), data.unwrap_or_default());
            }
            let project = |name: &str| {
                let id = ObjectId::new(kinds::ARGO_PROJECT, home, name);
                projects.get(&id).map(String::as_str)
            };
            let user: Option<String> = settings
                .get(home)
                .and_then(|it| argo_projects::user(object, home, it, project));
            self.by_loop
                .extend(user.map(|user| (application.id.to_string(), user)));
            self.argo_namespace = Some(home.to_owned());
        }
        Ok(())
    }
}

fn flux_user(id: &ObjectId, installed: &Installed, provenance: &Provenance) -> String {
    let Some(controller) = installed.flux(id.kind()) else {
        let (namespace, name) = provenance.default_account(id);
        return account_user(namespace, name);
    };
    controller
        .default_account
        .as_ref()
        .map_or(controller.user.clone(), |name| {
            account_user(&id.namespace, name)
        })
}
