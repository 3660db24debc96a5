//! Subjects, and the controllers that are built in.

use super::field::Field;
use super::format::{self, SubjectKind};
use super::team::TeamId;
use crate::glob::{Glob, GlobIndex};
use crate::k8s::names::{account_user, implied_groups, service_account};

const CONTROL_PLANE_USERS: [&str; 4] = [
    "system:apiserver",
    "system:kube-scheduler",
    "system:kube-controller-manager",
    "system:node:*",
];

pub const AUTOSCALER: &str = "system:serviceaccount:kube-system:horizontal-pod-autoscaler";

/// The controller manager's accounts. They go by name because others keep accounts in kube-system
/// too.
const CONTROLLER_ACCOUNTS: &str = "\
    attachdetach-controller bootstrap-signer certificate-controller clusterrole-aggregation-controller \
    cronjob-controller daemon-set-controller deployment-controller device-taint-eviction-controller \
    disruption-controller endpoint-controller endpointslice-controller endpointslicemirroring-controller \
    ephemeral-volume-controller expand-controller generic-garbage-collector job-controller \
    kube-controller-manager legacy-service-account-token-cleaner namespace-controller node-controller \
    persistent-volume-binder pod-garbage-collector pv-protection-controller pvc-protection-controller \
    replicaset-controller replication-controller resource-claim-controller resourcequota-controller \
    root-ca-cert-publisher route-controller selinux-warning-controller service-account-controller \
    service-cidrs-controller service-controller statefulset-controller token-cleaner \
    ttl-after-finished-controller ttl-controller validatingadmissionpolicy-status-controller \
    volumeattributesclass-protection-controller \
    kube-apiserver-serving-clustertrustbundle-publisher podcertificaterequestcleaner \
    storage-version-garbage-collector storage-version-migrator-controller";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// No rule applies.
    Controller,
    /// Only Claim documents apply: a tenant can aim the autoscaler.
    Autoscaler,
    Writer,
}

pub struct Identity {
    pub role: Role,
    /// The writer's teams, sorted and without repeats. An unknown writer has none.
    pub teams: Vec<TeamId>,
}

/// A user or a group. A service account is a user with a reserved name.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    User(Glob),
    Group(Glob),
}

impl Subject {
    fn account(namespace: &str, name: &str) -> Self {
        Self::User(Glob::new(&account_user(namespace, name)))
    }

    pub(super) fn compile(written: &format::Subject, at: &Field<'_>) -> Self {
        let name = at.key("name").non_blank(&written.name);
        match (written.kind, &written.namespace) {
            (SubjectKind::ServiceAccount, None) => {
                at.error("a ServiceAccount subject needs a `namespace`")
            }
            (SubjectKind::User | SubjectKind::Group, Some(_)) => {
                at.key("namespace")
                    .error("only a ServiceAccount subject has a `namespace`");
            }
            (SubjectKind::ServiceAccount, Some(namespace)) => {
                drop(at.key("namespace").namespace_glob(namespace))
            }
            _ => {}
        }
        match written.kind {
            SubjectKind::User => Self::User(Glob::new(name)),
            SubjectKind::Group => Self::Group(Glob::new(name)),
            SubjectKind::ServiceAccount => {
                Self::account(written.namespace.as_deref().unwrap_or_default(), name)
            }
        }
    }

    /// Whether one writer could be both. Kubernetes' own users are only in its own groups, and the
    /// reverse.
    pub fn may_coincide(&self, other: &Self) -> bool {
        let is_systems = |glob: &Glob| glob.prefix().starts_with("system:");
        let may_be = |glob: &Glob, pattern: &str| glob.overlap(&Glob::new(pattern)).is_some();
        match (self, other) {
            (Self::User(a), Self::User(b)) => a.overlap(b).is_some(),
            (Self::User(user), Self::Group(group)) | (Self::Group(group), Self::User(user)) => {
                match service_account(user.as_str()) {
                    Some(_) => implied_groups(user.as_str())
                        .iter()
                        .any(|pattern| may_be(group, pattern)),
                    None if is_systems(user) => {
                        may_be(group, "system:*")
                            && !group.prefix().starts_with("system:serviceaccounts")
                    }
                    None => true,
                }
            }
            (Self::Group(a), Self::Group(b)) => {
                [a, b].iter().all(|glob| may_be(glob, "system:*"))
                    || !(is_systems(a) || is_systems(b))
                    || [a, b]
                        .iter()
                        .any(|glob| glob.matches("system:authenticated"))
            }
        }
    }

    /// Whether it matches every writer that `other` does. In doubt it does not.
    pub fn contains(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::User(a), Self::User(b)) | (Self::Group(a), Self::Group(b)) => a.contains(b),
            _ => false,
        }
    }

    pub fn matches(&self, user: &str, groups: &[&str]) -> bool {
        match self {
            Self::User(glob) => glob.matches(user),
            Self::Group(glob) => groups.iter().any(|group| glob.matches(group)),
        }
    }
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::User(name) => write!(f, "User {name}"),
            Self::Group(name) => write!(f, "Group {name}"),
        }
    }
}

pub struct Subjects<T> {
    pub all: Vec<(Subject, T)>,
    users: GlobIndex<T>,
    groups: GlobIndex<T>,
}

impl<T: Copy> FromIterator<(Subject, T)> for Subjects<T> {
    fn from_iter<I: IntoIterator<Item = (Subject, T)>>(subjects: I) -> Self {
        let all: Vec<(Subject, T)> = subjects.into_iter().collect();
        let mut users = GlobIndex::default();
        let mut groups = GlobIndex::default();
        for (subject, value) in &all {
            match subject {
                Subject::User(glob) => users.insert(glob.clone(), *value),
                Subject::Group(glob) => groups.insert(glob.clone(), *value),
            }
        }
        Self { all, users, groups }
    }
}

impl<T: Copy> Subjects<T> {
    pub(super) fn matching(&self, user: &str, groups: &[&str]) -> impl Iterator<Item = T> {
        self.users
            .matching(user)
            .chain(groups.iter().flat_map(|group| self.groups.matching(group)))
            .copied()
    }
}

pub(super) fn built_in_controllers(root_namespace: &str) -> impl Iterator<Item = (Subject, Role)> {
    let users = CONTROL_PLANE_USERS
        .into_iter()
        .map(|user| Subject::User(Glob::new(user)));
    let accounts = CONTROLLER_ACCOUNTS
        .split_whitespace()
        .map(|name| Subject::account("kube-system", name));
    let others = [
        Subject::Group(Glob::new("system:nodes")),
        Subject::account(root_namespace, "istiod*"),
    ];
    let autoscaler = (Subject::User(Glob::new(AUTOSCALER)), Role::Autoscaler);
    users
        .chain(accounts)
        .chain(others)
        .map(|subject| (subject, Role::Controller))
        .chain([autoscaler])
}
