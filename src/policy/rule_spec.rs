//! What a rule tells the policy of itself: its id, who may set it, and its parameters.

use super::format::Mode;
use crate::k8s::Kind;

/// How the id of a Rule document starts.
pub const CUSTOM: &str = "custom/";

/// What the policy needs to know of a rule.
pub struct RuleSpec {
    pub id: &'static str,
    pub summary: &'static str,
    pub mode: Mode,
    /// A Rule document has set the mode, and a bare `*` does not override that.
    pub has_own_mode: bool,
    /// A glob raises its mode no higher than `warn`.
    pub is_enforced_only_by_name: bool,
    pub reach: Reach,
    /// The kinds whose content it reads. Empty for a rule that is not about particular kinds.
    pub kinds: &'static [Kind<'static>],
    pub parameters: &'static [Parameter],
}

impl RuleSpec {
    /// A rule that a Tenant may set, and that has no parameters.
    pub const CONTENT: Self = Self {
        id: "",
        summary: "",
        mode: Mode::Warn,
        has_own_mode: false,
        is_enforced_only_by_name: false,
        reach: Reach::Content,
        kinds: &[],
        parameters: &[],
    };
    /// A rule that only the Mesh may set, and that has no parameters.
    pub const MESH: Self = Self {
        reach: Reach::Mesh,
        ..Self::CONTENT
    };
}

/// Who may set a rule.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// The Mesh, and a Tenant for its own namespaces.
    Content,
    /// The Mesh only.
    Mesh,
    /// Nobody, and no Exception lifts it.
    Fixed,
}

pub struct Parameter {
    pub name: &'static str,
    pub of_type: ParameterType,
    /// The value that holds where no document sets one, as JSON.
    pub default: Option<&'static str>,
    pub meaning: &'static str,
}

#[derive(Clone, Copy)]
pub enum ParameterType {
    Duration,
    Count,
    OneOf(&'static [&'static str]),
    Globs,
    ValuesByKey,
}
