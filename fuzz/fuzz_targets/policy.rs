//! Any bytes as the one file of a policy: it is refused with a reason, or loads and can answer a review.

#![no_main]

use demarc::Webhook;

const REVIEW: &[u8] = include_bytes!("../../manifests/examples/review.json");

libfuzzer_sys::fuzz_target!(|policy: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("policy.yaml"), policy).unwrap();
    match Webhook::load(folder.path()) {
        Ok(webhook) => drop((
            webhook.mutate(REVIEW).unwrap(),
            webhook.validate(REVIEW).unwrap(),
        )),
        Err(reason) => assert!(!reason.is_empty()),
    }
});
