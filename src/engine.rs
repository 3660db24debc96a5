//! The one decision that the webhook and every command share: a pure function of policy, request
//! and clock.
//!
//! `mutate` and `validate` are the two halves of an admission, and `audit` goes over stored
//! objects. Each runs the `rules`, which are one to a file.

mod audit;
mod auditor;
mod ceiling;
mod change;
mod content;
mod custom;
mod facts;
mod finding;
mod generated;
mod liftable;
pub mod memory;
mod modes;
mod mutate;
mod objects;
mod offer;
mod ownership;
mod preexisting;
mod prelude;
mod provenance;
mod rehearsal;
mod relatives;
mod request;
mod review;
mod rule;
mod rules;
mod scan;
mod stamps;
mod tenancy;
mod validate;
mod zones;

pub use self::audit::{Audit, is_of_audit, orphan_exception};
pub use self::auditor::{Cluster, Coverage};
pub use self::change::ChangeRecord;
pub use self::content::has_default;
pub use self::facts::{Contents, Facts, Fresh, Workload};
pub use self::finding::{Action, Finding, Parties, UNCLAIMED};
pub use self::mutate::mutate;
pub use self::offer::default::DefaultOffer;
pub use self::offer::{Grantee, Offer};
pub use self::ownership::held::AUTOSCALERS_MANAGER;
pub use self::ownership::owner::{Ownership, Part, lifecycle_owner, owners};
pub use self::ownership::record::Declarations;
pub use self::rehearsal::{Act, Rehearsed, enforce, is_about_content, is_forecast, rehearse};
pub use self::relatives::budget::DEFAULT_MAX_MIB;
pub use self::relatives::index::Relatives;
pub use self::relatives::query::Query;
pub use self::relatives::stored::{beside, moved};
pub use self::request::{Request, Revision, Writer};
pub use self::rule::Rule;
pub use self::rules::isolation::istiod::holds_settings_back;
pub use self::rules::zone::unknown_writer::warns_unknown_writers;
pub use self::rules::{RULES, catalogue};
pub use self::validate::{admit, inspect, validate, validate_write};

/// Whether the rule judges a namespace as a whole, so that what is missing there can be a finding.
pub fn judges_namespace(id: &str) -> bool {
    RULES
        .iter()
        .any(|it| it.spec.id == id && matches!(it.check, rule::Check::Scene(_)))
}
