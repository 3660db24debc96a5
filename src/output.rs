//! One renderer for each format: values in, text out. A command's `--output` flag in `cli` picks
//! one.

pub mod diff;
pub mod draft;
pub mod drift_table;
pub mod github;
pub mod human;
pub mod json;
pub mod junit;
pub mod lint;
pub mod map_page;
pub mod map_table;
pub mod openreports;
pub mod registration;
pub mod rules;
pub mod sarif;
mod table;
pub mod tenant;
mod words;
