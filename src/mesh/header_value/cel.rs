//! The part of the Common Expression Language that Envoy is sure to compile.

use super::tokens::Tokens;

/// Bounds the recursion here, and keeps within that of Envoy's parser.
const MAX_STEPS: usize = 30;
const OPERATORS: [&str; 14] = [
    "||", "&&", "==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "%", "in ",
];
const FUNCTIONS: [&str; 6] = ["size", "int", "uint", "double", "duration", "timestamp"];
const METHODS: [&str; 3] = ["contains", "startsWith", "endsWith"];
const LITERALS: [&str; 3] = ["true", "false", "null"];
const RESERVED: &str = "as break const continue else for function if import in let loop \
    namespace package return var void while";

pub fn is_simple(expression: &str) -> bool {
    let mut parser = CelParser {
        text: Tokens(expression),
        steps: 0,
    };
    parser.expression().is_some() && parser.text.rest().is_empty()
}

struct CelParser<'a> {
    text: Tokens<'a>,
    steps: usize,
}

impl CelParser<'_> {
    fn expression(&mut self) -> Option<()> {
        self.operation()?;
        while self.text.eat("?") {
            self.operation()?;
            self.text.expect(":")?;
            self.operation()?;
        }
        Some(())
    }

    fn operation(&mut self) -> Option<()> {
        self.operand()?;
        while OPERATORS.iter().any(|operator| self.text.eat(operator)) {
            self.operand()?;
        }
        Some(())
    }

    fn operand(&mut self) -> Option<()> {
        self.step()?;
        self.text.eat("!");
        if self.text.eat("(") {
            self.enclosed(")")?;
        } else if self.text.rest().starts_with('[') {
            self.text.list("[", "]", string)?;
        } else if string(&mut self.text).is_none() {
            let word = self.text.word();
            if word.parse::<i64>().is_ok() || LITERALS.contains(&word) {
                return Some(());
            }
            self.name_or_call(word, &FUNCTIONS)?;
        }
        loop {
            if self.text.eat("[") {
                self.enclosed("]")?;
            } else if self.text.eat(".") {
                self.step()?;
                let word = self.text.word();
                self.name_or_call(word, &METHODS)?;
            } else {
                return Some(());
            }
        }
    }

    fn name_or_call(&mut self, word: &str, callable: &[&str]) -> Option<()> {
        if callable.contains(&word) && self.text.eat("(") {
            return self.enclosed(")");
        }
        let is_keyword = LITERALS
            .into_iter()
            .chain(RESERVED.split(' '))
            .any(|keyword| keyword == word);
        (word.starts_with(|c: char| !c.is_ascii_digit()) && !is_keyword).then_some(())
    }

    fn enclosed(&mut self, close: &str) -> Option<()> {
        self.expression()?;
        self.text.expect(close)
    }

    fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps <= MAX_STEPS).then_some(())
    }
}

fn string<'a>(text: &mut Tokens<'a>) -> Option<&'a str> {
    text.string('\'').or_else(|| text.string('"'))
}
