//! The map as one page.

use super::Map;

pub fn render(map: &Map<'_>) -> String {
    maud::html! { pre { (super::table::render(map)) } }.into_string()
}
