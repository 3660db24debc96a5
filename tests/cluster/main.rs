//! demarc behind a real kube-apiserver, driven with kubectl.
//!
//! `make test` finds or installs the control plane and runs these; `cargo test` reports them as
//! ignored. `DEMARC_TEST_CRDS` names a folder of CRDs to use in place of `crds.yaml`, and `DEMARC`
//! a binary to use in place of the one just built.

#[path = "../support/mod.rs"]
pub mod support;

mod harness;
mod inventory;
mod objects;
mod plant;
mod starter;

mod ambient;
mod audit;
mod baseline;
mod cert_manager;
mod certificates;
mod chart;
mod claims;
mod controller_manager;
mod doctor;
mod evidence;
mod incident;
mod init;
mod installation;
mod manifests;
mod map;
mod minimal;
mod offboarding;
mod outage;
mod proxy;
mod reach;
mod rehearsal;
mod relatives;
mod replay;
mod rules;
mod seams;
mod self_service;
mod settling;
mod subresources;
mod surroundings;
mod tenant_privacy;
mod traffic;
mod unchanged;
mod velero;
mod writes;
mod zones;
