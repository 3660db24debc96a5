//! Checks that an answer is the right one. A wrong answer can be had at any speed.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

#[derive(Clone, Copy, Debug)]
pub enum Verdict {
    /// With no warning and no patch.
    Admitted,
    /// By this rule, among others.
    Denied(&'static str),
    /// With a patch that holds this text.
    Patched(&'static str),
}

impl Verdict {
    pub fn check(self, review: &[u8], answer: &[u8]) -> Result<()> {
        let wrong = || {
            format!(
                "expected {self:?}, but the answer is {}",
                String::from_utf8_lossy(answer)
            )
        };
        let review: Value = serde_json::from_slice(review)?;
        let envelope: Value = serde_json::from_slice(answer).with_context(wrong)?;
        let response = &envelope["response"];
        let text = |pointer| {
            response
                .pointer(pointer)
                .and_then(Value::as_str)
                .unwrap_or_default()
        };
        let patch = String::from_utf8(STANDARD.decode(text("/patch"))?)?;
        let is_expected = match self {
            Self::Admitted => {
                response["allowed"] == true && patch.is_empty() && response["warnings"].is_null()
            }
            Self::Denied(rule) => {
                response["allowed"] == false && text("/status/message").contains(rule)
            }
            Self::Patched(part) => response["allowed"] == true && patch.contains(part),
        };
        let is_its_answer = response["uid"] == review["request"]["uid"]
            && ["apiVersion", "kind"]
                .iter()
                .all(|key| envelope[key] == review[key]);
        ensure!(is_expected && is_its_answer, wrong());
        Ok(())
    }
}
