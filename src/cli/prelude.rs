//! What most commands import.

pub(super) use std::path::PathBuf;

pub(super) use clap::ValueHint;

pub(super) use super::flags::{
    self, ClusterFlags, PolicyFolder, RepoFlags, TenantFlag, WriterFlags,
};
pub(super) use super::terminal::{Exit, note, note_skipped, print};
pub(super) use crate::cluster::block_on;
pub(super) use crate::output;
