//! The subcommands.
pub mod install;
