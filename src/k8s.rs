//! Kubernetes objects and the ways to point into them, with no cluster and no policy.

pub mod apply;
pub mod canonical;
pub mod defaults;
pub mod diff;
pub mod duration;
mod field_set;
pub mod fields;
mod fields_v1;
pub mod json_path;
pub mod kinds;
pub mod list;
pub mod managed_fields;
pub mod names;
pub mod namespace_object;
mod object;
mod parse;
pub mod patch;
mod path;
pub mod pattern;
pub mod quantity;
mod reference;
mod resource;
mod size;
pub mod unchanged;

pub use self::field_set::FieldSet;
pub use self::fields_v1::FieldsV1;
pub use self::kinds::Kind;
pub use self::object::{Content, Node, Object, SlotId};
pub use self::parse::{Extent, Text};
pub use self::path::{Path, Step, Trail};
pub use self::reference::{ObjectId, ObjectRef};
pub use self::resource::Resource;
pub use self::size::Size;
