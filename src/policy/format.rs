//! The policy as people write it. The JSON Schema, with these comments, is generated from here.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use strum::IntoStaticStr;

pub const API_VERSION: &str = "demarc.dev/v1";

/// Rule id or glob, then the name of a setting.
pub type Rules = BTreeMap<String, BTreeMap<String, Value>>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Document<Spec> {
    #[expect(dead_code, reason = "read before the kind is known")]
    pub api_version: String,
    #[expect(dead_code, reason = "read before the kind is known")]
    pub kind: String,
    pub metadata: Metadata,
    pub spec: Spec,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Metadata {
    pub name: String,
    /// For your own tools. demarc does not read them.
    #[serde(default, rename = "labels")]
    _labels: BTreeMap<String, String>,
    /// For your own tools. demarc does not read them.
    #[serde(default, rename = "annotations")]
    _annotations: BTreeMap<String, String>,
}

/// The mesh as a whole. A policy has exactly one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Mesh {
    /// The highest mode that any rule, Claim or Rule has. It raises none. Default: enforce.
    pub mode: Option<MeshMode>,
    /// People whose writes are never refused or restored, even while demarc is down. Each use is recorded.
    #[serde(default)]
    pub break_glass: Vec<Subject>,
    /// Istio's root namespace, which is always a platform namespace. Default: istio-system.
    pub root_namespace: Option<String>,
    /// The cluster's DNS domain. Default: cluster.local.
    pub cluster_domain: Option<String>,
    /// Istio's trust domain, for the SPIFFE ids that `demarc map` shows. Default: cluster.local.
    pub trust_domain: Option<String>,
    pub platform: Platform,
    /// Every Authority, highest first. Tenants rank below them, level with each other.
    pub precedence: Vec<String>,
    /// With precedence, loops that share an object each keep their unclaimed fields. Default: last-write.
    pub unclaimed: Option<Unclaimed>,
    /// Accounts whose dry runs are only a diff for some other writer, as those of Argo CD's controller are.
    #[serde(default)]
    pub diff_accounts: Vec<Subject>,
    /// Subjects that no rule applies to, beside Kubernetes' own controllers and istiod.
    #[serde(default)]
    pub controllers: Vec<Subject>,
    /// Operators whose usual writes are allowed. `demarc explain 'integration/*'` prints what each does.
    #[serde(default)]
    pub integrations: Vec<IntegrationChoice>,
    /// Sets of labels, any of which puts a namespace in the mesh. Values are globs.
    #[serde(default)]
    pub enrollment: Vec<BTreeMap<String, String>>,
    /// Rule id or glob, to its mode and parameters.
    #[serde(default)]
    pub rules: Rules,
    #[serde(default)]
    pub provenance: Provenance,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MeshMode {
    Audit,
    Warn,
    Enforce,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum IntegrationChoice {
    /// For an operator that runs under its usual account.
    Name(String),
    Installed {
        name: String,
        /// The operator's accounts, in place of the usual ones.
        subjects: Option<Vec<Subject>>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Unclaimed {
    LastWrite,
    Precedence,
}

/// Whether mesh objects say where their spec came from.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Provenance {
    /// Annotate each mesh object with its commit, digest and authority.
    #[serde(default)]
    pub stamp: bool,
    /// The service account that applies a Kustomization with no serviceAccountName: NAMESPACE/NAME, or the NAME given
    /// to Flux's --default-service-account. Default: flux-system/kustomize-controller.
    pub flux_account: Option<String>,
    /// Where Argo CD runs. Default: argocd.
    pub argo_namespace: Option<String>,
}

/// Who runs the platform zone, and where it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Platform {
    /// The name of an Authority.
    pub authority: String,
    /// Names or globs.
    #[serde(default)]
    pub namespaces: Vec<String>,
    /// With restore, another team's change to a Namespace's mesh labels is patched back. Default: deny.
    pub on_conflict: Option<OnConflict>,
}

/// A team and its GitOps loop.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Authority {
    /// The users, groups and service accounts that act as this team.
    #[serde(default)]
    pub subjects: Vec<Subject>,
    /// Whom to ask. Denials quote it.
    pub contact: Option<String>,
    /// Where to send a change. Denials quote it.
    pub repository: Option<String>,
}

/// A team that is confined to its namespaces.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Tenant {
    /// Who acts as this tenant, beside every service account of its namespaces.
    #[serde(default)]
    pub subjects: Vec<Subject>,
    /// Whom to ask. Denials quote it.
    pub contact: Option<String>,
    /// Where to send a change. Denials quote it.
    pub repository: Option<String>,
    /// Names or globs. No namespace is in two zones.
    pub namespaces: Vec<String>,
    /// With shared, its namespaces may route to each other's services. Default: separate.
    pub own_namespaces: Option<OwnNamespaces>,
    /// Public names that it serves, such as shop.example.com or *.shop.example.com.
    #[serde(default)]
    pub hosts: Vec<Host>,
    /// Shared gateways that it may attach routes to.
    #[serde(default)]
    pub gateways: Vec<Gateway>,
    /// Outside names and CIDRs that it may call. "*" is any outside name, but no IP and no cluster name.
    #[serde(default)]
    pub egress: Vec<String>,
    /// Services of others that it calls, as namespace/service.
    #[serde(default)]
    pub dependencies: Vec<String>,
    /// Waypoints outside its namespaces that it may use, as namespace/name.
    #[serde(default)]
    pub waypoints: Vec<String>,
    /// Platform-only kinds that it may write all the same, as Kind.group.
    #[serde(default)]
    pub kinds: Vec<String>,
    /// Overrides of content rules, for objects in its namespaces.
    #[serde(default)]
    pub rules: Rules,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OwnNamespaces {
    Separate,
    Shared,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum Host {
    /// All of it, from any of the tenant's namespaces.
    Whole(String),
    Part {
        host: String,
        /// Only these paths, each with what is below it by whole segments. Other tenants may have others.
        paths: Option<Vec<String>>,
        /// Only from these of the tenant's namespaces. Names or globs.
        namespaces: Option<Vec<String>>,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum Gateway {
    /// namespace/name, for any of the tenant's hosts.
    Whole(String),
    Part {
        /// namespace/name.
        name: String,
        /// Only these of the tenant's hosts.
        hosts: Option<Vec<String>>,
        /// TCP ports that the tenant gets whole.
        #[serde(default)]
        ports: Vec<u16>,
    },
}

/// Gives some objects, or a part of them, one owner.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Claim {
    /// The Authority or Tenant that owns it.
    pub authority: String,
    #[serde(rename = "match")]
    pub objects: Match,
    /// Globs of label keys. With none of labels, annotations, fields and lifecycle, it claims all of them.
    pub labels: Option<Vec<String>>,
    /// Globs of annotation keys.
    pub annotations: Option<Vec<String>>,
    /// JSONPath of names, `*`, and filters such as [?@.name=='web'].
    pub fields: Option<Vec<String>>,
    /// Creation, deletion and ownerReferences, and the marks by which a loop tracks the object.
    pub lifecycle: Option<bool>,
    pub except: Option<Except>,
    /// Default: restore for a part of an object, deny for the whole.
    pub on_conflict: Option<OnConflict>,
    /// With allow, whoever creates the object or list entry gives the first value. Default: deny.
    pub on_create: Option<OnCreate>,
    /// With held, it binds only where its owner has set the value, and never denies. Default: always.
    pub when: Option<When>,
    pub default: Option<Defaults>,
    /// Overrides the mode of the ownership rules, to try this claim out.
    pub mode: Option<Mode>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum When {
    Always,
    Held,
}

/// What is written for the owner when someone else creates the object.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Defaults {
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    #[serde(default)]
    pub annotations: BTreeMap<String, String>,
}

/// What is left out of this claim.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Except {
    pub labels: Option<Vec<String>>,
    pub annotations: Option<Vec<String>>,
    pub fields: Option<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnConflict {
    Restore,
    Deny,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnCreate {
    Deny,
    Allow,
}

/// Lifts some rules for some writes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    /// Rule ids or globs.
    pub rules: Vec<String>,
    /// For writers that act as one of these Authorities or Tenants, or are one of `subjects`.
    pub authorities: Option<Vec<String>>,
    /// For these writers, or those that act as one of `authorities`.
    pub subjects: Option<Vec<Subject>>,
    /// For these objects. The old and the new object must both match.
    #[serde(rename = "match")]
    pub objects: Option<Match>,
    /// For these operations. Default: all.
    pub operations: Option<Vec<Operation>>,
    /// Globs of label keys. With any of labels, annotations and fields, it lifts only findings at or below them.
    pub labels: Option<Vec<String>>,
    /// Globs of annotation keys.
    pub annotations: Option<Vec<String>>,
    /// JSONPath, as in a Claim.
    pub fields: Option<Vec<String>>,
    /// It lifts only findings about such a value. Globs, in which $namespace is the object's. A lone * is itself.
    pub values: Option<Vec<String>>,
    /// Why it exists.
    pub reason: String,
    /// An RFC 3339 time, or a date meaning its 00:00 UTC.
    pub expires: Option<String>,
}

/// A rule of your own, called custom/NAME.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Rule {
    /// It needs `kinds`. Pod also stands for the pod template of each workload that is not listed.
    #[serde(rename = "match")]
    pub objects: Match,
    /// Default: CREATE and UPDATE.
    pub operations: Option<Vec<Operation>>,
    /// Default: enforce, unless the Mesh says otherwise.
    pub mode: Option<Mode>,
    /// Any value, which the expressions read as `params`. Default: null.
    #[serde(default)]
    pub params: Value,
    /// The Rule is skipped where one of these is false.
    #[serde(default)]
    pub match_conditions: Vec<NamedExpression>,
    /// Later variables and the validations read each as variables.NAME.
    #[serde(default)]
    pub variables: Vec<NamedExpression>,
    pub validations: Vec<Validation>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedExpression {
    pub name: String,
    /// CEL. It sees object, oldObject, namespaceObject, request, params and tenant.
    pub expression: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Validation {
    /// CEL that must be true. It sees object, oldObject, namespaceObject, request, params, tenant and variables.
    pub expression: String,
    /// What to write instead.
    pub message: Option<String>,
    /// CEL that gives the message. Where it fails, `message` is used.
    pub message_expression: Option<String>,
    /// The field that a finding points at, such as spec.replicas or metadata.labels[team].
    pub path: Option<String>,
}

/// As in RBAC, with globs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    pub kind: SubjectKind,
    pub name: String,
    /// For a ServiceAccount only.
    pub namespace: Option<String>,
    /// Accepted so that a subject can be pasted from a RoleBinding. demarc does not read it.
    #[serde(rename = "apiGroup")]
    _api_group: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum SubjectKind {
    User,
    Group,
    ServiceAccount,
}

/// Which objects. All parts that are given must hold.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Match {
    /// Kind for the core group, else Kind.group.
    pub kinds: Option<Vec<String>>,
    /// Names or globs. A Namespace counts as being in itself.
    pub namespaces: Option<Vec<String>>,
    /// Names or globs.
    pub names: Option<Vec<String>>,
    pub selector: Option<Selector>,
}

/// A Kubernetes LabelSelector.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Selector {
    #[serde(default)]
    pub match_labels: BTreeMap<String, String>,
    #[serde(default)]
    pub match_expressions: Vec<Requirement>,
}

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    pub key: String,
    pub operator: Operator,
    #[serde(default)]
    pub values: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE", const_into_str)]
pub enum Operation {
    Create,
    Update,
    Delete,
}

/// enforce denies or patches; warn admits with a warning; audit admits and only records.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema, IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Mode {
    Off,
    Audit,
    Warn,
    Enforce,
}
