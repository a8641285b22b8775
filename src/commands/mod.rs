//! The subcommands.

pub mod install;
pub mod orphans;
pub mod sandbox;
