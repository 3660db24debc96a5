//! How much JSON text holds, told without building any of it.

use std::ops::Add;

/// The size of some JSON. For text that is no JSON, it covers all that a parser reads before it
/// fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub bytes: usize,
    /// Each map and list counts as one, beside the values in it.
    pub values: usize,
    /// How many of the values are maps with something in them.
    pub maps: usize,
}

impl Size {
    pub fn of(json: &[u8]) -> Self {
        let mut size = Self {
            bytes: json.len(),
            values: 1,
            maps: 0,
        };
        let mut rest: &[u8] = json;
        while let [byte, after @ ..] = rest {
            rest = after;
            match (byte, after) {
                (b'"', _) => rest = past_string(after),
                (b'{' | b'[', [b'}' | b']', ..]) => {}
                (b'{', _) => (size.values, size.maps) = (size.values + 1, size.maps + 1),
                (b'[' | b',', _) => size.values += 1,
                _ => {}
            }
        }
        size
    }

    /// No less than [`Self::of`], in a fraction of its time: it counts inside strings too.
    pub fn at_most(json: &[u8]) -> Self {
        let maps: usize = count(json, b'{');
        Self {
            bytes: json.len(),
            values: 1 + maps + count(json, b'[') + count(json, b','),
            maps,
        }
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            values: self.values + other.values,
            maps: self.maps + other.maps,
        }
    }
}

fn count(text: &[u8], wanted: u8) -> usize {
    let mut total: usize = 0;
    // A sum that fits in a byte lets the compiler compare many bytes at once.
    for chunk in text.chunks(128) {
        let found: u8 = chunk.iter().map(|byte| u8::from(*byte == wanted)).sum();
        total += usize::from(found);
    }
    total
}

/// What follows the closing quote of a string whose opening quote has been read.
fn past_string(mut rest: &[u8]) -> &[u8] {
    loop {
        match rest {
            [b'"', after @ ..] => return after,
            [b'\\', _, after @ ..] | [_, after @ ..] => rest = after,
            [] => return rest,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Size;

    #[test]
    fn each_value_counts_once_and_text_in_a_string_not_at_all() {
        for (json, values, maps) in [
            ("1", 1, 0),
            ("{}", 1, 0),
            ("[1,2,[]]", 4, 0),
            (r#"{"a":{"b":{}},"c":[null]}"#, 5, 2),
            (r#"["[1,2,{3}]"]"#, 2, 0),
            (r#"["\",\\",1]"#, 3, 0),
            (r#"["\"#, 2, 0),
        ] {
            let (exact, rough) = (Size::of(json.as_bytes()), Size::at_most(json.as_bytes()));
            assert_eq!((exact.values, exact.maps), (values, maps), "{json}");
            assert!(rough.values >= values && rough.maps >= maps, "{json}");
        }
    }
}
