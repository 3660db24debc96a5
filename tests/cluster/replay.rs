//! What demarc works out offline, against what the real API server and the real webhook do.

mod map;
mod stand_in;

use std::sync::LazyLock;

use crate::harness::{Cluster, Options};
use crate::objects::namespace;
use crate::plant::plant;

const POLICY: &str = "tests/cases/precedence/policy";
const APPLY: &str = "apply --server-side --force-conflicts --validate=false";

fn cluster() -> &'static Cluster {
    static SHARED: LazyLock<Cluster> = LazyLock::new(|| {
        let cluster = Cluster::shared(Options {
            policy: POLICY,
            discovery: true,
            registration: &[],
        });
        plant(&cluster, [namespace("books")]);
        cluster
    });
    &SHARED
}
