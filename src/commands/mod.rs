//! The subcommands.

pub mod install;
pub mod sandbox;
