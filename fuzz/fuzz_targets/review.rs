//! Any bytes as an AdmissionReview: both endpoints refuse them, or answer with JSON.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use demarc::Webhook;

/// The first policy has every kind of claim, and the second has `unclaimed: precedence`.
static WEBHOOKS: LazyLock<[Webhook; 2]> = LazyLock::new(|| ["ownership", "precedence"].map(load));

fn load(cases: &str) -> Webhook {
    Webhook::load(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../tests/cases/{cases}/policy")),
    )
    .unwrap()
}

libfuzzer_sys::fuzz_target!(|review: &[u8]| {
    for webhook in WEBHOOKS.iter() {
        for answer in [webhook.mutate(review), webhook.validate(review)]
            .into_iter()
            .flatten()
        {
            let answer: serde_json::Value = serde_json::from_slice(&answer).unwrap();
            assert!(answer["response"]["allowed"].is_boolean(), "{answer}");
        }
    }
});
