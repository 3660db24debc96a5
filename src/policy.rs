//! The policy: read from files once, and then immutable.
//!
//! `format` is the written form, `load` and `compile` check it, and `compiled` is what the engine
//! asks.

pub mod cases;
mod claim;
mod claim_document;
mod claim_index;
mod claim_lookup;
mod compile;
mod compiled;
mod custom_rule;
mod documents;
mod exception;
mod field;
mod format;
mod host_grant;
mod hosts;
mod identity;
mod impossible;
pub mod installation;
mod integration;
mod layers;
mod load;
mod matcher;
mod overlap;
mod overrides;
mod parts;
mod platform_zone;
pub mod provenance;
mod reach;
mod roster;
mod rule_spec;
mod schema;
mod settings;
mod shape;
mod spelling;
mod string_data;
mod team;
mod tenant;

pub use self::claim::{
    Aspect, Claim, ClaimDefault, Effect, FIELD_RULE, LIFECYCLE_RULE, ZONE_RULE, ZonePart,
};
pub use self::compiled::{DECLARED, Policy, RELEASE};
pub use self::custom_rule::{CustomRule, Validation};
pub use self::exception::{Exception, ValueGlob, parse_time};
pub use self::format::{Mode, Operation, Operator, Requirement, Selector};
pub use self::host_grant::{HostGrant, MAX_PATH_DEPTH, is_path_segment, is_within};
pub use self::identity::{AUTOSCALER, Identity, Role, Subject};
pub use self::integration::{
    Carrier, INTEGRATION_FILES, Input, Integration, Integrations, Steering, Use,
};
pub use self::layers::{Layers, is_left_out};
pub use self::load::{LoadError, Loaded, load, load_layers, read};
pub use self::matcher::Matcher;
pub use self::overlap::{ClaimOverlap, SharedPart, claim_overlaps};
pub use self::platform_zone::{
    GATEWAY_DEFAULTS_LABEL, ISTIO_CONFIG_MAPS, PLATFORM_WORKLOADS, is_istio_config_map,
    is_mesh_label,
};
pub use self::rule_spec::{CUSTOM, Parameter, ParameterType, Reach, RuleSpec};
pub use self::schema::json_schema;
pub use self::settings::{Setting, Settings};
pub use self::team::{Team, TeamId, Zone};
pub use self::tenant::{GatewayGrant, Tenant};
