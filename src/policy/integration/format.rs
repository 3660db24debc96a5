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
    /// Globs of the images of the workloads that write, by which `init` finds them and their accounts.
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
    #[serde(default)]
    pub hosts: Vec<Hosts>,
    #[serde(default)]
    pub pod_templates: Vec<PodTemplate>,
}

/// Places that `isolation/host` reads too. An annotation holds a list with commas.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hosts {
    pub kinds: Vec<String>,
    pub annotations: Option<Vec<String>>,
    pub fields: Option<Vec<String>>,
    /// They count only on an object that has one of these annotations.
    #[serde(default, rename = "withAnnotations")]
    pub with_annotations: Vec<String>,
    #[serde(rename = "use")]
    pub usage: HostUse,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum HostUse {
    Dns,
    Route,
}

/// A kind that the rules about pods read too.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PodTemplate {
    pub kind: String,
    /// Dotted keys.
    pub field: String,
}
