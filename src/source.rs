//! Reads files into documents, and points back into them with diagnostics.

mod diagnostic;
mod file;
mod folder;
mod manifests;
mod render;
mod revision;
mod tree;

pub use self::diagnostic::{Diagnostic, Location, Severity};
pub use self::file::{Dialect, Source, UNPARSED};
pub use self::folder::{files_below, has_extension};
pub use self::manifests::{Input, Manifest};
pub use self::render::is_kustomization;
pub use self::revision::Checkout;
pub use self::tree::{Shape, Tree};
