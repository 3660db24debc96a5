//! Reads the small languages in a command's argument, token by token.

pub fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    let rest = text.trim_start_matches(belongs);
    (text.strip_suffix(rest).unwrap_or_default(), rest)
}

/// The text that is still to be read.
pub struct Tokens<'a>(pub &'a str);

impl<'a> Tokens<'a> {
    pub fn rest(&self) -> &'a str {
        self.0.trim_start_matches([' ', '\t'])
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.expect(token).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Option<()> {
        self.0 = self.rest().strip_prefix(token)?;
        Some(())
    }

    /// A name or a number, which is empty if neither is next.
    pub fn word(&mut self) -> &'a str {
        let word;
        (word, self.0) = split_while(self.rest(), |c| c.is_ascii_alphanumeric() || c == '_');
        word
    }

    /// A string without escapes.
    pub fn string(&mut self, quote: char) -> Option<&'a str> {
        let (text, rest) = split_while(self.rest().strip_prefix(quote)?, |c| {
            c != quote && c != '\\' && c >= ' '
        });
        self.0 = rest.strip_prefix(quote)?;
        Some(text)
    }

    /// One or more items with commas between them.
    pub fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        self.expect(open)?;
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        self.expect(close).map(|()| items)
    }
}
