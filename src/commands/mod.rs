//! The subcommands.

pub mod check;
mod connect;
pub mod docs;
pub mod install;
pub mod migrate;
pub mod orphans;
pub mod sandbox;
