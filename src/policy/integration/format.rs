//! The first document of a file in `integrations/`. The others are Exceptions for its subjects.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::policy::format::Subject;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Integration {
    pub summary: String,
    /// The accounts of the usual installations.
    #[serde(default)]
    pub subjects: Vec<Subject>,
    /// Globs of the images of the workloads that write, by which `init` finds their accounts.
    #[serde(default)]
    pub images: Vec<String>,
    /// API groups that show an operator which runs outside the cluster.
    #[serde(default)]
    pub groups: Vec<String>,
    /// The kinds that control the objects which it generates.
    #[serde(default)]
    pub owners: Vec<String>,
    /// Globs of its names in `managedFields`.
    #[serde(default)]
    pub field_managers: Vec<String>,
    /// Kinds that it makes from objects which were reviewed, and that a tenant does not need. Their
    /// inputs count only when someone other than the operator or the platform writes one.
    #[serde(default)]
    pub generates: Vec<String>,
    #[serde(default)]
    pub inputs: Vec<Input>,
    #[serde(default)]
    pub pod_templates: Vec<PodTemplate>,
}

/// Where a tenant steers the operator.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Input {
    pub kinds: Vec<String>,
    pub reads: Places,
    /// The input counts only on an object that has a value in one of these places.
    pub when: Option<Places>,
    /// The input does not count on an object that has a value in one of these places.
    pub unless: Option<Places>,
    /// An input for Pods counts only on pod templates, since the operator writes it on the Pod.
    #[serde(default)]
    pub templates_only: bool,
    #[serde(rename = "use")]
    pub usage: Use,
    /// A sentence on what the operator does with a value that is `refused`.
    #[serde(default)]
    pub effect: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Places {
    /// Globs of keys.
    #[serde(default)]
    pub annotations: Vec<String>,
    pub fields: Option<Vec<String>>,
    /// The keys to read, in any case, of the maps or `{name, value}` lists at `fields`.
    #[serde(default)]
    pub keys: Vec<String>,
    /// Globs of the values that count. With none, all do.
    #[serde(default)]
    pub values: Vec<String>,
}

/// What an operator does with a value.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Use {
    /// It makes a DNS record for each name of a list with commas.
    Dns,
    /// It routes some paths of the host.
    Route,
    /// It changes something for all paths of a route's host.
    WholeRoute,
    /// It gives the names that a listener serves the address of that gateway.
    Listener,
    /// It has the name signed.
    Certificate,
    /// It has the distinguished name signed.
    Subject,
    /// It has the names in the encoded request signed.
    SigningRequest,
    /// It acts in the namespace.
    Namespace,
    /// It acts on the object `name` or `name.namespace`.
    DottedName,
    /// It reads a template or a provider from the namespace.
    Library,
    /// It calls the URL or `host:port`.
    Address,
    /// It calls the pods of the service that the first two labels of the URL's host name.
    Pods,
    /// It sends its own credentials to the URL.
    Login,
    /// It puts all objects with this value behind one load balancer.
    Group,
    /// It fills or forwards to the target group: a name, an ARN, or those in an action's JSON.
    TargetGroup,
    /// It attaches a route to the gateway, which is a name or a parent reference.
    Gateway,
    /// It copies the map's `labels` and `annotations` to pods.
    PodMetadata,
    /// It does what no grant covers.
    Refused,
}

/// A kind that the rules about pods read too.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PodTemplate {
    pub kind: String,
    /// Dotted keys.
    pub field: String,
}
