//! Who owns each part of an object, and what becomes of another team's write to it.

pub(super) mod claims;
pub(super) mod held;
pub(super) mod owner;
pub(super) mod precedence;
pub(super) mod record;
pub(super) mod recording;
