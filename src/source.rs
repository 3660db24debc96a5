//! Reads files into documents, and points back into them with diagnostics.

mod chart;
mod diagnostic;
mod fields;
mod file;
mod folder;
mod kustomization;
mod loops;
mod manifests;
mod mirror;
mod origin;
mod overlay;
mod read;
mod render;
mod revision;
mod tool;
mod tree;
mod units;

pub use self::diagnostic::{Diagnostic, Location, Severity};
pub use self::file::{Dialect, Source, UNPARSED};
pub use self::folder::{files_below, has_extension};
pub use self::kustomization::is_kustomization;
pub use self::loops::Supplied;
pub use self::manifests::{Applier, Input, Manifest, UNTOLD, Unrendered};
pub use self::revision::Checkout;
pub use self::tree::{Shape, Tree};
