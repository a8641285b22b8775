//! Designate: DNS zones and their record sets.

pub mod name;
pub mod record;
mod record_set;
mod standard;
mod text;
mod zone;

pub use record_set::RecordSet;
pub use standard::{DesignateKind, LONGEST_DESCRIPTION};
pub use zone::Zone;
