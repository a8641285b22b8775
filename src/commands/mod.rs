//! The subcommands.

pub mod check;
mod connect;
pub mod docs;
pub mod install;
pub mod migrate;
pub mod orphans;
mod output;
pub mod sandbox;
