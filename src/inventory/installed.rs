//! What runs in a cluster, under which accounts, and what those may write everywhere.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::live::ClusterInventory;
use crate::cluster::Reader;
use crate::gitops::flux;
use crate::k8s::names::account_user;
use crate::k8s::names::image_name;
use crate::k8s::{Kind, Node, Resource, kinds};
use crate::policy::Integration;
use crate::text::non_empty;

const RBAC: &str = "rbac.authorization.k8s.io";
const INJECTORS: Kind = Kind {
    name: "MutatingWebhookConfiguration",
    group: "admissionregistration.k8s.io",
};

/// One container of a workload.
pub struct Program {
    pub user: String,
    image: String,
    /// The value of Flux's `--default-service-account`.
    pub default_account: Option<String>,
}

/// A rule of a ClusterRole.
#[derive(Clone)]
struct Right {
    groups: Vec<String>,
    resources: Vec<String>,
    verbs: Vec<String>,
}

#[derive(Default)]
pub struct Installed {
    pub programs: Vec<Program>,
    /// The revisions and tags of Istio, but for `default`.
    pub revisions: BTreeSet<String>,
    /// The namespaces in which demarc itself runs.
    pub own_namespaces: BTreeSet<String>,
    groups: BTreeSet<String>,
    /// By service account: what ClusterRoleBindings give it.
    rights: BTreeMap<String, Vec<Right>>,
}

impl Installed {
    /// Reads the cluster's workloads and rights. What cannot be listed is left out. Fewer writers
    /// can then be told, which the rehearsal says for each.
    pub async fn read(cluster: &ClusterInventory) -> Self {
        let reader = &cluster.reader;
        let mut installed = Self::default();
        installed.groups.extend(
            reader
                .groups()
                .await
                .unwrap_or_default()
                .iter()
                .map(|group| group.name.clone()),
        );
        for kind in [kinds::DEPLOYMENT, kinds::STATEFUL_SET, kinds::DAEMON_SET] {
            _ = reader
                .each(kind, |workload| installed.add_workload(&workload))
                .await;
        }
        _ = reader
            .each(INJECTORS, |injector| {
                installed.add_revision(injector.root())
            })
            .await;
        _ = installed.read_rights(reader).await;
        installed
    }

    /// Reads only the Deployments' programs, which Flux's controllers are among.
    pub async fn read_deployments(reader: &Reader) -> anyhow::Result<Self> {
        let mut installed = Self::default();
        reader
            .each(kinds::DEPLOYMENT, |it| installed.add_workload(&it))
            .await?;
        Ok(installed)
    }

    fn add_workload(&mut self, workload: &Resource<'_>) {
        let pod = workload.root().at("spec.template.spec");
        let account = non_empty(pod.text_at("serviceAccountName")).unwrap_or("default");
        for container in pod.peek("containers").children() {
            let default_account = flag(container, "--default-service-account");
            self.programs.push(Program {
                user: account_user(&workload.id.namespace, account),
                image: container.text_at("image").to_owned(),
                default_account: default_account.and_then(non_empty).map(str::to_owned),
            });
        }
        if workload.root().label("app.kubernetes.io/name") == Some("demarc") {
            self.own_namespaces.insert(workload.id.namespace.clone());
        }
        if workload.root().label("app") == Some("istiod") {
            self.add_revision(workload.root());
        }
    }

    fn add_revision(&mut self, object: Node<'_>) {
        let names = ["istio.io/rev", "istio.io/tag"]
            .into_iter()
            .filter_map(|key| object.label(key));
        self.revisions
            .extend(names.filter(|name| *name != "default").map(str::to_owned));
    }

    async fn read_rights(&mut self, reader: &Reader) -> anyhow::Result<()> {
        let mut roles: HashMap<String, Vec<Right>> = HashMap::new();
        let add_role = |role: Resource<'_>| {
            roles.insert(
                role.id.name.clone(),
                role.root()
                    .peek("rules")
                    .children()
                    .map(Right::of)
                    .collect(),
            );
        };
        reader
            .each(
                Kind {
                    name: "ClusterRole",
                    group: RBAC,
                },
                add_role,
            )
            .await?;
        let bind = |binding: Resource<'_>| self.add_binding(binding.root(), &roles);
        reader
            .each(
                Kind {
                    name: "ClusterRoleBinding",
                    group: RBAC,
                },
                bind,
            )
            .await
    }

    /// Gives each service account of a ClusterRoleBinding the rights of its role.
    fn add_binding(&mut self, binding: Node<'_>, roles: &HashMap<String, Vec<Right>>) {
        let rights = roles
            .get(binding.text_at("roleRef.name"))
            .map(Vec::as_slice)
            .unwrap_or_default();
        for subject in binding.peek("subjects").children() {
            if subject.text_at("kind") == "ServiceAccount" {
                let user = account_user(subject.text_at("namespace"), subject.text_at("name"));
                self.rights
                    .entry(user)
                    .or_default()
                    .extend_from_slice(rights);
            }
        }
    }

    /// The program whose image has this name, in any registry.
    pub fn program(&self, name: &str) -> Option<&Program> {
        self.programs
            .iter()
            .find(|it| image_name(&it.image) == name)
    }

    /// The controller of Flux that applies loops of this kind.
    pub fn flux(&self, kind: Kind<'_>) -> Option<&Program> {
        self.program(if kind == kinds::FLUX_HELM_RELEASE {
            flux::HELM_MANAGER
        } else {
            flux::MANAGER
        })
    }

    /// The users under which an integration's operator runs here.
    pub fn users_of(&self, integration: &Integration) -> BTreeSet<&str> {
        let is_its = |program: &&Program| {
            integration
                .images
                .iter()
                .any(|glob| glob.matches(&program.image))
                || integration.is_run_by(&program.user)
        };
        self.programs
            .iter()
            .filter(is_its)
            .map(|program| program.user.as_str())
            .collect()
    }

    pub fn has(&self, integration: &Integration) -> bool {
        integration
            .groups
            .iter()
            .any(|group| self.groups.contains(group))
            || !self.users_of(integration).is_empty()
    }

    /// Whether the account may create this kind in every namespace.
    pub fn may_create(&self, user: &str, kind: Kind<'_>) -> bool {
        let has = |list: &[String], wanted: &str| list.iter().any(|it| it == wanted || it == "*");
        let plural = kind.plural();
        let rights = self.rights.get(user);
        let allows = |it: &Right| {
            has(&it.verbs, "create") && has(&it.groups, kind.group) && has(&it.resources, &plural)
        };
        rights.into_iter().flatten().any(allows)
    }

    /// The running accounts that may create `kind`, and that may update `owner` by a right that
    /// names its group, as its controller does. An administrator's `*` does not count.
    pub fn operators(&self, owner: Kind<'_>, kind: Kind<'_>) -> BTreeSet<&str> {
        // The plural is a guess. Where no right has it, any resource of the group will do.
        let plural = owner.plural();
        let mut rights = self.rights.values().flatten();
        let is_right_plural =
            owner.is_known() || rights.any(|right| right.resources.contains(&plural));
        let plural = is_right_plural.then_some(plural.as_str());
        let is_operator = |(user, rights): &(&String, &Vec<Right>)| {
            rights
                .iter()
                .any(|right| right.updates(owner.group, plural))
                && self.may_create(user, kind)
                && self.programs.iter().any(|it| it.user == **user)
        };
        self.rights
            .iter()
            .filter(is_operator)
            .map(|(user, _)| user.as_str())
            .collect()
    }
}

/// The value of a container's flag, written as `--flag=value` or as two arguments.
fn flag<'a>(container: Node<'a>, name: &str) -> Option<&'a str> {
    let mut arguments = container
        .peek("args")
        .children()
        .filter_map(Node::peek_text);
    match arguments.find_map(|it| it.strip_prefix(name))? {
        "" => arguments.next(),
        rest => rest.strip_prefix('='),
    }
}

impl Right {
    /// Whether it names the group, and lets its holder update that resource or, with none, any.
    fn updates(&self, group: &str, plural: Option<&str>) -> bool {
        self.groups.iter().any(|own| own == group)
            && plural.is_none_or(|plural| self.names_resource(plural))
            && self
                .verbs
                .iter()
                .any(|verb| matches!(verb.as_str(), "update" | "patch" | "*"))
    }

    /// Whether it holds for the resource, or for one of its subresources.
    fn names_resource(&self, plural: &str) -> bool {
        self.resources.iter().any(|resource| {
            let rest = resource.strip_prefix(plural);
            resource == "*" || rest.is_some_and(|it| it.is_empty() || it.starts_with('/'))
        })
    }

    fn of(rule: Node<'_>) -> Self {
        let texts = |key: &'static str| rule.peek(key).children().filter_map(Node::plain).collect();
        Self {
            groups: texts("apiGroups"),
            resources: texts("resources"),
            verbs: texts("verbs"),
        }
    }
}
