//! What RBAC grants, and to whom.

use std::collections::{HashMap, HashSet};

use crate::k8s::names::account_user;
use crate::k8s::{Kind, Node, ObjectId, kinds};
use crate::text::non_empty;

#[derive(Default)]
pub struct Rights {
    roles: HashMap<ObjectId, Vec<Right>>,
    pub bindings: Vec<Binding>,
    /// The users that some binding names.
    bound_users: HashSet<String>,
}

/// A RoleBinding or a ClusterRoleBinding.
pub struct Binding {
    pub id: ObjectId,
    pub role: ObjectId,
    pub grantees: Vec<Grantee>,
}

/// A subject of a binding. A service account is a user with a reserved name.
pub enum Grantee {
    User(String),
    Group(String),
}

/// A rule of a role.
pub struct Right {
    groups: Vec<String>,
    resources: Vec<String>,
    verbs: Vec<String>,
    /// The objects that it is limited to, if any.
    pub names: Vec<String>,
}

impl Rights {
    pub(super) fn add_role(&mut self, id: &ObjectId, role: Node<'_>) {
        let rights = role.peek("rules").children().map(Right::of);
        self.roles.insert(id.clone(), rights.collect());
    }

    pub(super) fn add_binding(&mut self, id: &ObjectId, binding: Node<'_>) {
        let name = binding.text_at("roleRef.name");
        let role = if binding.text_at("roleRef.kind") == kinds::ROLE.name {
            ObjectId::new(kinds::ROLE, &id.namespace, name)
        } else {
            ObjectId::new(kinds::CLUSTER_ROLE, "", name)
        };
        let subjects = binding.peek("subjects").children();
        let grantees = Vec::from_iter(subjects.map(|it| Grantee::of(it, &id.namespace)));
        for grantee in &grantees {
            if let Grantee::User(user) = grantee {
                self.bound_users.insert(user.clone());
            }
        }
        self.bindings.push(Binding {
            id: id.clone(),
            role,
            grantees,
        });
    }

    pub fn of(&self, binding: &Binding) -> &[Right] {
        self.roles.get(&binding.role).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_bound(&self, namespace: &str, account: &str) -> bool {
        self.bound_users.contains(&account_user(namespace, account))
    }
}

impl Grantee {
    fn of(subject: Node<'_>, home: &str) -> Self {
        let name = subject.text_at("name");
        match subject.text_at("kind") {
            "Group" => Self::Group(name.to_owned()),
            "ServiceAccount" => {
                let namespace = non_empty(subject.text_at("namespace")).unwrap_or(home);
                Self::User(account_user(namespace, name))
            }
            _ => Self::User(name.to_owned()),
        }
    }
}

impl Right {
    /// The right that a loop needs to apply a kind.
    pub fn to_apply(kind: Kind<'_>) -> Self {
        Self {
            groups: vec![kind.group.to_owned()],
            resources: vec![kind.plural()],
            verbs: ["create", "patch", "delete"].map(str::to_owned).into(),
            names: Vec::new(),
        }
    }

    fn of(rule: Node<'_>) -> Self {
        Self {
            groups: texts(rule, "apiGroups"),
            resources: texts(rule, "resources"),
            verbs: texts(rule, "verbs"),
            names: texts(rule, "resourceNames"),
        }
    }

    /// Whether it allows one of the verbs on a resource, which is written as in
    /// `endpointslices.discovery.k8s.io` or `pods/exec`.
    pub fn allows(&self, verbs: &[&str], resource: &str) -> bool {
        let (resource, group) = resource.split_once('.').unwrap_or((resource, ""));
        let of_any_resource = resource
            .split_once('/')
            .is_some_and(|(_, subresource)| has(&self.resources, &format!("*/{subresource}")));
        has(&self.groups, group)
            && (has(&self.resources, resource) || of_any_resource)
            && self.has_verb(verbs)
    }

    pub fn has_verb(&self, verbs: &[&str]) -> bool {
        verbs.iter().any(|verb| has(&self.verbs, verb))
    }

    /// Each group and resource as it is written, so either may be `*`.
    pub fn resources(&self) -> impl Iterator<Item = (&str, &str)> {
        self.groups.iter().flat_map(|group| {
            let resources = self.resources.iter();
            resources.map(move |resource| (group.as_str(), resource.as_str()))
        })
    }
}

fn has(list: &[String], wanted: &str) -> bool {
    list.iter().any(|entry| entry == wanted || entry == "*")
}

fn texts(rule: Node<'_>, key: &'static str) -> Vec<String> {
    rule.peek(key).children().filter_map(Node::plain).collect()
}
