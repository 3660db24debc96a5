//! Parts that several sections of the page use.

use maud::{Markup, html};

/// A list of more cards than this starts out folded.
pub const MAX_OPEN_CARDS: usize = 12;

pub fn badge(tone: &str, text: &str) -> Markup {
    html! { span class={ "badge " (tone) } { (text) } }
}

pub fn table(head: &[&str], rows: impl Iterator<Item = Markup>, if_empty: &str) -> Markup {
    let mut rows = rows.peekable();
    html! {
        @if rows.peek().is_some() {
            div.wide { table {
                thead { tr { @for name in head { th scope="col" { (name) } } } }
                tbody { @for row in rows { (row) } }
            } }
        } @else if !if_empty.is_empty() {
            p.empty { (if_empty) }
        }
    }
}

/// Each on a line of its own.
pub fn lines<T: AsRef<str>>(items: &[T], if_empty: &str) -> Markup {
    html! {
        @for item in items { div { code { (item.as_ref()) } } }
        @if items.is_empty() { span.faint { (if_empty) } }
    }
}
