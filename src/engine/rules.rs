//! The registry. To add a rule, write its file, then declare it and list it here.
//!
//! A rule that guards against a proven harm defaults to `enforce`, so that a policy which sets
//! nothing is safe. What a stored object already had only warns.

use super::review::Review;
use super::rule::Rule;
use crate::policy::{Mode, RuleSpec, Settings};

/// Every built-in rule, in the order in which findings are reported.
pub static RULES: &[&Rule] = &[
    &zone::platform::RULE,
    &zone::unassigned::RULE,
    &zone::tenant::RULE,
    &zone::unknown_writer::RULE,
    &ownership::lifecycle::RULE,
    &ownership::field::RULE,
    &ownership::unclaimed::RULE,
    &isolation::host::RULE,
    &isolation::export::RULE,
    &isolation::gateway::RULE,
    &isolation::destination::RULE,
    &isolation::service::RULE,
    &isolation::endpoints::RULE,
    &isolation::loops::RULE,
    &isolation::internal::RULE,
    &isolation::cost::RULE,
    &isolation::istiod::RULE,
    &isolation::namespace::RULE,
    &isolation::port::RULE,
    &isolation::entry::RULE,
    &isolation::waypoint::RULE,
    &baseline::mtls::RULE,
    &baseline::egress::RULE,
    &baseline::authz_scope::RULE,
    &baseline::authz_source::RULE,
    &baseline::enrollment::RULE,
    &baseline::injection::RULE,
    &baseline::waypoint::RULE,
    &baseline::network::RULE,
    &baseline::effect::RULE,
    &baseline::capture::RULE,
    &baseline::privileges::RULE,
    &baseline::proxy::RULE,
    &route::timeout::RULE,
    &route::grpc::RULE,
    &route::weight::RULE,
    &route::retries::RULE,
    &route::subsets::RULE,
    &route::valid::RULE,
    &provenance::commit::RULE,
    &provenance::stamp::RULE,
    &seam::quota::RULE,
    &seam::namespace::RULE,
    &baseline::missing::RULE,
    &baseline::differs::RULE,
    &baseline::cut_off::RULE,
    &baseline::rbac::RULE,
    &zone::leftover::RULE,
    &zone::outside::RULE,
    &provenance::orphan::RULE,
    &ownership::unset::RULE,
    &ownership::abandoned::RULE,
    &exception::unused::RULE,
    &request::malformed::RULE,
];

pub fn catalogue() -> Vec<&'static RuleSpec> {
    RULES.iter().map(|rule| &rule.spec).collect()
}

/// The rules that are not off for this review.
pub(super) fn enabled<'a>(
    review: &Review<'a>,
) -> impl Iterator<Item = (&'static Rule, &'a Settings)> + use<'a> {
    RULES
        .iter()
        .copied()
        .zip(review.policy.settings(review.zone))
        .filter(|(_, settings)| settings.mode != Mode::Off)
}

pub(super) mod zone {
    mod departure;
    pub mod leftover;
    pub mod outside;
    pub mod platform;
    pub mod tenant;
    pub mod unassigned;
    pub mod unknown_writer;
}

pub(super) mod ownership {
    pub mod abandoned;
    pub mod field;
    pub mod lifecycle;
    pub mod unclaimed;
    pub mod unset;
}

pub(super) mod isolation {
    pub mod cost;
    pub mod destination;
    pub mod endpoints;
    pub mod entry;
    pub mod export;
    pub mod gateway;
    pub mod host;
    pub mod internal;
    pub mod istiod;
    pub mod loops;
    pub mod namespace;
    pub mod port;
    pub mod service;
    pub mod waypoint;
}

pub(super) mod baseline {
    pub mod authz_scope;
    pub mod authz_source;
    pub mod capture;
    pub mod cut_off;
    pub mod differs;
    pub mod effect;
    pub mod egress;
    pub mod enrollment;
    pub mod injection;
    pub mod missing;
    pub mod mtls;
    pub mod network;
    mod pod_settings;
    pub mod privileges;
    pub mod proxy;
    pub mod rbac;
    pub mod waypoint;
}

pub(super) mod route {
    pub mod grpc;
    pub mod retries;
    pub mod subsets;
    pub mod timeout;
    pub mod valid;
    pub mod weight;
}

mod seam {
    pub mod namespace;
    pub mod quota;
}

pub(super) mod provenance {
    pub mod commit;
    pub mod orphan;
    pub mod stamp;
}

mod exception {
    pub mod unused;
}

pub(super) mod request {
    pub mod malformed;
}
