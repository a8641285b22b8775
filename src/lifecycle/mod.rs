//! What every resource gets: its create, read, update, delete and import, its data source, list and orphan search.
//!
//! A resource implements [`Resource`] and tells only its own story. It writes what it learns into the state as it
//! goes, and that state is saved however the operation ends.

mod applying;
mod budget;
mod creating;
pub mod data_source;
pub mod ephemeral;
mod filter;
mod list;
mod managed;
pub mod members;
mod membership;
pub mod migration;
mod operation;
mod planning;
mod quota;
mod reading;
mod references;
mod registered;
mod report;
mod resource;
mod run;
mod settling;
mod spelling;
mod state;
mod upgrade;

pub use budget::Needs;
pub use creating::{create, create_in_free_place};
pub use filter::Filter;
pub use membership::Membership;
pub use migration::Migration;
pub use operation::{Context, Operation, READ_TIME};
pub use references::{keep_if_respelled, known, require_for_replacement, resolve_at_plan, respell};
pub use registered::{Holdings, Recovers, Registered, Stamped};
pub use report::report;
pub use resource::{Companion, Recognition, Resource};
pub use run::{Displaced, PlannedAction};
pub use state::{State, duration, parse_duration};
