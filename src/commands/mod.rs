//! The subcommands.

pub mod docs;
pub mod install;
pub mod orphans;
pub mod sandbox;
