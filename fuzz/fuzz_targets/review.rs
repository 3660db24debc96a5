//! Any bytes as an AdmissionReview: both endpoints refuse them, or answer with JSON.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use demarc::Webhook;

static WEBHOOK: LazyLock<Webhook> = LazyLock::new(|| {
    Webhook::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cases/ownership/policy")).unwrap()
});

libfuzzer_sys::fuzz_target!(|review: &[u8]| {
    for answer in [WEBHOOK.mutate(review), WEBHOOK.validate(review)].into_iter().flatten() {
        let answer: serde_json::Value = serde_json::from_slice(&answer).unwrap();
        assert!(answer["response"]["allowed"].is_boolean(), "{answer}");
    }
});
