//! The one form of every digest that demarc writes.

/// `sha256:` and 64 hex digits.
pub fn sha256(bytes: &[u8]) -> String {
    let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, bytes);
    let mut text = String::with_capacity(71);
    text.push_str("sha256:");
    for byte in digest.as_ref() {
        text.extend(
            [byte >> 4, byte & 15]
                .into_iter()
                .filter_map(|nibble| char::from_digit(nibble.into(), 16)),
        );
    }
    text
}
