//! What the commands work out. Each takes a policy and an inventory, and returns values for
//! `output` to render.

pub mod advice;
mod appliers;
pub mod audience;
pub mod audit;
pub mod baseline;
pub mod check;
mod deployed;
pub mod diff;
pub mod doctor;
pub mod draft;
pub mod drift;
pub mod dropped_keys;
pub mod lint;
pub mod map;
pub mod readable;
pub mod rehearsal;
mod replay;
pub mod sample;
pub mod shares;
pub mod tenant;
pub mod test;
mod together;
pub mod trespass;
mod unfounded;
pub mod verdict;
mod versions;
pub mod who;
pub mod writers;
