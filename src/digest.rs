//! The one form of every digest that demarc writes.

/// `sha256:` and 64 hex digits.
pub fn sha256(bytes: &[u8]) -> String {
    let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, bytes);
    let nibbles = digest.as_ref().iter().flat_map(|byte| [byte >> 4, byte & 15]);
    "sha256:".chars().chain(nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16))).collect()
}
