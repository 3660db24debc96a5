//! The engine, asked in process exactly as the API server would ask it.

mod api_server;
mod claims;
mod diff;
mod hosts;
mod patches;
mod provenance;
mod reviews;
mod seeds;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0xde_3a_2c),
        failure_persistence: None,
        ..Config::default()
    }
}
