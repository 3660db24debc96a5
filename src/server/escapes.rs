//! Undoes the escapes that the API server writes for `<`, `>` and `&`. They take six bytes each, and
//! so can make a review of a valid ConfigMap 12 MB.

/// The length of an escape such as `\u003c`.
const LENGTH: usize = 6;

/// Shortens the JSON in `text` from `start` on, which must not lie inside an escape. Returns the
/// start for the next call, once more text has been added.
pub fn shorten(text: &mut Vec<u8>, start: usize) -> usize {
    if !text.get(start..).is_some_and(|rest| rest.contains(&b'\\')) {
        return text.len();
    }
    let (mut read, mut written) = (start, start);
    loop {
        let (byte, length): (u8, usize) = match text.get(read..).unwrap_or_default() {
            [] => break,
            [b'\\', b'u', b'0', b'0', b'3', b'c', ..] => (b'<', LENGTH),
            [b'\\', b'u', b'0', b'0', b'3', b'e', ..] => (b'>', LENGTH),
            [b'\\', b'u', b'0', b'0', b'2', b'6', ..] => (b'&', LENGTH),
            // The rest of this escape may be yet to come.
            [b'\\', rest @ ..] if rest.len() < LENGTH - 1 => break,
            [b'\\', b'\\', ..] => {
                text.copy_within(read..read + 2, written);
                (read, written) = (read + 2, written + 2);
                continue;
            }
            [byte, ..] => (*byte, 1),
        };
        if let Some(place) = text.get_mut(written) {
            *place = byte;
        }
        (read, written) = (read + length, written + 1);
    }
    text.drain(written..read);
    written
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::shorten;

    #[test]
    fn the_json_says_the_same_wherever_its_pieces_end() {
        let json = br#"["\u003c\u003e\u0026","\\u003c","\\\u003c\n\"\u0001\u003d","<\\","end"]"#;
        let short = br#"["<>&","\\u003c","\\<\n\"\u0001\u003d","<\\","end"]"#;
        let value = |json: &[u8]| serde_json::from_slice::<Value>(json).unwrap();
        assert_eq!(value(json), value(short));
        for length in 1..=json.len() {
            let (mut text, mut start) = (Vec::new(), 0);
            for piece in json.chunks(length) {
                text.extend_from_slice(piece);
                start = shorten(&mut text, start);
            }
            assert_eq!(text, short, "in pieces of {length}");
        }
    }
}
